"""Cases, and how they are timed."""

import importlib
import time
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from . import speed

THIRD_PARTY_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

_SECONDS_A_CASE = 2.0  # slow cases get fewer rounds

Call = Callable[[], object]


@dataclass(frozen=True)
class Case:
    """One job, done by effortkit and by a peer.

    `prepare` makes the input, imports the peer and returns the two calls, ours first.
    `goal` is the least ratio of the peer's time to ours that the project aims for.
    """

    work: str
    peer: str
    goal: float | None
    prepare: Callable[[], tuple[Call, Call]]


def all_cases(subject: str | None = None) -> Iterator[tuple[str, Case]]:
    """The cases of one subject or of all, each with the name of its subject."""
    for name in speed.SUBJECTS if subject is None else [subject]:
        for case in importlib.import_module(f"{speed.__name__}.{name}").cases():
            yield name, case


def time_side_by_side(*calls: Call, rounds: int = 7) -> list[float]:
    """Each call's best time in seconds, warm, over rounds in which the calls take turns."""
    timers = [timeit.Timer(call) for call in calls]
    for timer in timers:
        timer.timeit(1)
    best = [timer.timeit(1) for timer in timers]
    repeats = [max(1, min(20_000, int(0.03 / seconds))) for seconds in best]
    for _ in range(max(1, min(rounds, int(_SECONDS_A_CASE / sum(best))))):
        for i, timer in enumerate(timers):
            _wait_until_idle()
            best[i] = min(best[i], timer.timeit(repeats[i]) / repeats[i])
    return best


def _wait_until_idle() -> None:
    """OpenBLAS's and OpenMP's threads spin after a call, and would take a core from the next."""
    for _ in range(100):
        used = time.process_time()
        time.sleep(0.005)
        if time.process_time() - used < 0.001:
            return
