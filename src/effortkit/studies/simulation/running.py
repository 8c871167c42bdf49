"""Running a study: on threads or an executor, and on from a checkpoint."""

import contextlib
import dataclasses
import os
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor
from typing import Any

import numpy as np

from ..._parallel import count_workers, progress_bar, stream
from ..._random import Rng, draw_seed
from ._checkpoint import Checkpoint, Progress
from ._design import Design, Outcome
from ._tally import Tally
from .study import Study


def simulate(
    population: Any,
    rivals: Any,
    metrics: Any = None,
    *,
    n_replicates: int,
    rng: Rng = None,
    workers: int | None = None,
    executor: Executor | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    keep_raw: bool = False,
    progress: bool | None = None,
) -> Study:
    """Draws actuals again and again, scores the rivals, and counts which each measure prefers.

    Parameters
    ----------
    population
        A `PowerLaw`, a `Resampled` table, or ``function(rng, count)`` that returns actuals of
        shape (count, n), or a tuple (drivers, actuals).
    rivals
        Name -> fixed estimates; a multiple of the truth such as ``"0.6*median"`` or ``"mean"``;
        or something refitted on a fresh training sample in each replicate: ``"least-squares"``,
        ``"log-linear"``, a scikit-learn regressor, or ``function(X_train, y_train, X)``.
    metrics
        Names of measures, vectorised functions, or `CustomMeasure` objects.
    workers, executor
        A number of threads, or any ``concurrent.futures.Executor``. Neither changes the result.
    checkpoint
        A file in which progress is kept, and from which the same study resumes.
    keep_raw
        Keep every replicate's values for `Study.raw`. Otherwise memory does not grow.

    >>> from effortkit.studies import PowerLaw
    >>> rivals = {"true": "median", "low": "0.6*median"}
    >>> study = simulate(PowerLaw(range(50, 1501, 50)), rivals, "mmre", n_replicates=100_000, rng=0)
    >>> round(study.win_rate("mmre", "low", "true"), 2)
    0.77
    """
    design = Design.checked(population, rivals, metrics, n_replicates, keep_raw, draw_seed(rng))
    # Threads gain nothing while Python code holds the GIL.
    workers = 1 if workers is None and design.calls_python else count_workers(workers)
    store = None if checkpoint is None else Checkpoint(checkpoint)
    stored = store.load() if store else None
    if stored and rng is None:
        design = dataclasses.replace(design, seed=stored.seed)
    state = _starting_point(design, store, stored)

    def n_done() -> int:
        return min(state.tasks_done * design.task_size, design.n_replicates)

    def save() -> None:
        if store:
            store.save(state, n_done())

    outcomes = _outcomes(design, state.tasks_done, workers, executor)
    bar = progress_bar(design.n_replicates, "replicates", progress, n_done())
    with bar, contextlib.closing(outcomes):
        for tally, raw in _saving_on_failure(outcomes, save):
            start = n_done()
            state.tally.add(tally)
            state.tasks_done += 1
            if state.raw is not None:
                state.raw[..., start : n_done()] = raw
            bar.update(n_done() - start)
            if store and (store.is_due or state.tasks_done == design.n_tasks):
                save()
    return Study(
        tuple(measure.name for measure in design.measures),
        tuple(design.rivals),
        design.n_replicates,
        design.population.n_projects,
        state.tally,
        state.raw,
    )


def _saving_on_failure(outcomes: Iterator[Outcome], save: Callable[[], Any]) -> Iterator[Outcome]:
    """Saves if waiting for an outcome fails. Elsewhere, one could be half taken in."""
    try:
        yield from outcomes
    except (Exception, KeyboardInterrupt):
        save()
        raise


def _starting_point(design: Design, store: Checkpoint | None, stored: Progress | None) -> Progress:
    shape = len(design.measures), len(design.rivals)
    raw = np.empty((*shape, design.n_replicates)) if design.keep_raw else None
    fresh = Progress("", design.seed, np.empty(0), 0, Tally.empty(*shape), raw)
    if store is None:
        return fresh
    fresh.fingerprint = design.fingerprint()
    if stored and (stored.fingerprint, stored.seed) != (fresh.fingerprint, fresh.seed):
        raise store.refusal("is the checkpoint of a different study, or of another seed")
    fresh.first_means = design.run_tasks(range(1))[0].tally.moments()[0]
    if stored is None:
        return fresh
    if not np.allclose(stored.first_means, fresh.first_means, 1e-9, 1e-300, equal_nan=True):
        raise store.refusal(
            "is the checkpoint of a different study: its functions gave other values"
        )
    if raw is not None and stored.raw is not None:
        raw[..., : stored.raw.shape[-1]] = stored.raw
    return dataclasses.replace(stored, raw=raw)


def _outcomes(
    design: Design, first: int, workers: int, executor: Executor | None
) -> Generator[Outcome, None, None]:
    """Each remaining task's outcome, in order. Tasks travel in batches, which changes nothing."""
    left = design.n_tasks - first
    largest = 1 if design.calls_python or design.population.n_projects > 2048 else 4
    size = max(1, min(largest * (8 if executor else 1), left // (16 * workers)))
    batches = (range(i, min(i + size, design.n_tasks)) for i in range(first, design.n_tasks, size))
    for outcomes in stream(design.run_tasks, batches, workers=workers, executor=executor):
        yield from outcomes
