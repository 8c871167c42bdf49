"""Real coverage of bootstrap intervals, and false alarms of `compare`, on simulated projects.

Run ``python -m bench.accuracy.resampling``.
"""

import numpy as np

import effortkit as ek

MEASURES = [*ek.DEFAULT_MEASURES[:6], "total_bias", "rmse"]
SAMPLES, RESAMPLES = 1000, 999


def projects(rng, n):
    estimate = rng.lognormal(4, 1, n)
    return estimate * rng.lognormal(0.1, 0.5, n), estimate


def coverage(rng, n, truth):
    covered = []
    for _ in range(SAMPLES):
        found = ek.bootstrap(*projects(rng, n), MEASURES, n_resamples=RESAMPLES, rng=rng)
        covered.append([found[name].low <= truth[name] <= found[name].high for name in MEASURES])
    return np.mean(covered, axis=0)


def false_alarms(rng, n):
    alarms = []
    for _ in range(SAMPLES):
        actual = rng.lognormal(4, 1, n)
        twins = {name: actual * rng.lognormal(0.1, 0.5, n) for name in "ab"}
        guess = {"guess": actual[(np.arange(n) + rng.integers(1, n, n)) % n]}
        pair = ek.compare(actual, twins, n_resamples=RESAMPLES, rng=rng).pair("a", "b")
        p_guess = ek.compare(actual, guess, n_resamples=RESAMPLES, rng=rng).versus_guessing["guess"]
        alarms.append([pair.p_value <= 0.05, p_guess <= 0.05, not pair.low <= 0 <= pair.high])
    return np.mean(alarms, axis=0)


def show(title, headers, shares_of):
    print(f"\n{title}\n\n| Projects | {' | '.join(headers)} |\n|--:|{'--:|' * len(headers)}")
    for n in (10, 30, 100, 1000):
        print(f"| {n:,} | {' | '.join(f'{share:.1%}' for share in shares_of(n))} |", flush=True)


def main():
    rng = np.random.default_rng(0)
    truth = ek.score(*projects(rng, 10_000_000), MEASURES)
    show("Coverage of 95% BCa intervals", MEASURES, lambda n: coverage(rng, n, truth))
    alarms = [
        "equal rivals differ",
        "a guesser beats guessing",
        "equal rivals: interval leaves out 0",
    ]
    show("False alarms of compare by MAE, at 5%", alarms, lambda n: false_alarms(rng, n))


if __name__ == "__main__":
    main()
