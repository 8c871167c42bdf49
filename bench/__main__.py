"""Print a table of ratios to peers for each subject: ``python -m bench [SUBJECT [WORD ...]]``.

A subject is a module of ``bench/speed``. Words select the cases whose description holds them all.
"""

import sys

from .harness import all_cases, time_side_by_side
from .speed import SUBJECTS


def show_time(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "us")
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def main(subject: str | None = None, *words: str) -> None:
    if subject is not None and subject not in SUBJECTS:
        sys.exit(f"unknown subject {subject!r}. Choose from: {', '.join(SUBJECTS)}")
    for name in SUBJECTS if subject is None else [subject]:
        print(f"### {SUBJECTS[name]}\n")
        print_table(name, words)
        print()


def print_table(subject: str, words: tuple[str, ...]) -> None:
    print("| Work | Peer | effortkit | Peer's time | Ratio | Goal |")
    print("|---|---|--:|--:|--:|--:|")
    for _, case in all_cases(subject):
        if not all(word.lower() in case.work.lower() for word in words):
            continue
        try:
            calls = case.prepare()
        except (ImportError, FileNotFoundError) as error:
            print(f"skipped {case.work}: {error}", file=sys.stderr)
            continue
        ours, theirs = time_side_by_side(*calls)
        ratio = theirs / ours
        goal = "" if case.goal is None else f"{case.goal:g}x" + " (missed)" * (ratio < case.goal)
        times = f"{show_time(ours)} | {show_time(theirs)}"
        shown = f"{ratio:,.{2 if ratio < 2 else 1 if ratio < 100 else 0}f}x"
        print(f"| {case.work} | {case.peer} | {times} | {shown} | {goal} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
