"""How often each check of the audit fires on generated logs, with its fault planted and without.

Run: python -m bench.accuracy.audit_checks
"""

import numpy as np

import effortkit as ek

from ..generated_logs import FAULTS, audited

SIZES = (100, 500)
N_PLANTED, N_SOUND = 40, 1000


def audits(fault: str | None, n: int, count: int) -> list:
    rng = np.random.default_rng(1)
    return [ek.audit(**audited(fault, n, rng)) for _ in range(count)]


def main() -> None:
    sound = {n: audits(None, n, N_SOUND) for n in SIZES}
    print("| Check |" + "".join(f" Found, {n} tasks | False alarms, {n} |" for n in SIZES))
    print("|---|" + "--:|--:|" * len(SIZES))
    for fault in FAULTS:
        runs = [each for n in SIZES for each in (audits(fault, n, N_PLANTED), sound[n])]
        rates = [np.mean([result[fault].flagged for result in each]) for each in runs]
        print(f"| `{fault}` | " + " | ".join(f"{rate:.0%}" for rate in rates) + " |", flush=True)


if __name__ == "__main__":
    main()
