"""Running the study that `effortkit simulate` was given, and printing it."""

import contextlib
import dataclasses
import io
from collections.abc import Iterator
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import numpy as np

from .._checks import one_of
from .._files import write_whole
from .._render import Table
from ..studies import PowerLaw, Study, Sweep, rewarded_multiples, sweep
from ._options import Reader
from ._output import emit, note
from ._study_file import Settings

_FOSS_SIZES = range(50, 1501, 50)
_REWARD_DRAWS = 600_000  # projects, over all replicates
_NEAR = 0.05  # on the log scale


def run_and_print(
    settings: Settings,
    reader: Reader,
    workers: int | None,
    scheduler: str | None,
    checkpoint: str | None,
    plot: str | None,
    pairs: bool,
    output_format: str,
) -> None:
    if plot is not None:  # before the work, not after it
        one_of(Path(plot).suffix.lower(), "kind of picture", (".png", ".pdf", ".svg"))
        if not Path(plot).parent.is_dir():
            raise ValueError(f"cannot write {plot}: its folder does not exist")
    population = _population(settings, reader)
    with _executor(scheduler) as executor:
        studies = sweep(
            population,
            settings.rivals,
            settings.metrics,
            n_projects=settings.projects,
            sigma=settings.sigma,
            n_replicates=settings.replicates,
            rng=settings.seed,
            workers=workers,
            executor=executor,
            checkpoint=checkpoint,
        )
    (n_projects, sigma), first = next(iter(studies.items()))
    population = dataclasses.replace(population, sigma=sigma)
    result: Study | Sweep = first if len(studies) == 1 else studies
    tables = [result.pairs_table() if pairs else result.table()]
    document = {
        "replicates": first.n_replicates,
        "seed": settings.seed,
        "population": dataclasses.asdict(population),
        "studies": [_describe(*cell, study) for cell, study in studies.items()],
    }
    if result is first:
        count = min(first.n_replicates, _REWARD_DRAWS // n_projects)
        sized = population.with_projects(n_projects)
        rewards = rewarded_multiples(sized, settings.metrics, n_replicates=count, rng=settings.seed)
        tables += [_leader_table(first)] * (not pairs and len(first.rivals) > 1)
        tables.append(_rewards_table(rewards, float(population.mean[0] / population.median[0])))
        document["rewarded_multiple_of_median"] = rewards
    emit(output_format, tables, document)
    if plot is not None:
        _save_figure(result, plot)


def _population(settings: Settings, reader: Reader) -> PowerLaw:
    options = settings.population_options()
    if settings.fit is None:
        if settings.size is not None or settings.actual is not None:
            raise ValueError("size and actual name columns of the table given with --fit")
        return PowerLaw(_FOSS_SIZES if settings.sizes is None else settings.sizes, **options)
    from ..tables import find_column, find_effort, number_column

    table = reader.read(settings.fit)
    if settings.size is None or settings.sizes is not None:
        columns = ", ".join(map(repr, table.columns))
        raise ValueError(f"--fit takes its sizes from the column that --size names: {columns}")
    names = find_column(table, str(settings.size)), find_effort(table, settings.actual)
    size, effort = (number_column(table, name) for name in names)
    usable = (size > 0) & (effort > 0)
    if not usable.all():
        note(f"Skipped {np.count_nonzero(~usable)} rows without a size and an effort above zero.")
    population = PowerLaw.fit(size[usable], effort[usable], **options)
    note(
        f"ln {names[1]} = {population.intercept:.2f} + {population.exponent:.2f} ln {names[0]}, "
        f"sigma {population.sigma:.2f}, on {population.n_projects} projects."
    )
    return population


@contextlib.contextmanager
def _executor(scheduler: str | None) -> Iterator[Executor | None]:
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise ValueError(
            "--scheduler needs Dask: install effortkit with its extra [dask]"
        ) from None
    with Client(scheduler, timeout=10, set_as_default=False) as client:
        yield client.get_executor(pure=False)


def _describe(n_projects: int, sigma: float, study: Study) -> dict[str, Any]:
    def records(table: Table) -> list[dict[str, Any]]:
        return [dict(zip(table.headers, row, strict=True)) for row in table.rows]

    results, pairs = records(study.table()), records(study.pairs_table())
    for row in results:
        row["undefined"] = study.undefined_rate(row["measure"], row["rival"])
    return {"projects": n_projects, "sigma": sigma, "results": results, "pairs": pairs}


def _leader_table(study: Study) -> Table:
    first, *others = study.rivals
    rates = {m: [study.win_rate(m, rival, first) for rival in others] for m in study.metrics}
    worst_error = max(rate.se for row in rates.values() for rate in row)
    return Table(
        ["measure", *others],
        [[metric, *row] for metric, row in rates.items()],
        f"How often each rival beats {first}",
        [f"Standard errors are at most {worst_error:.2g}. --pairs prints all pairs, with ties."],
    )


def _rewards_table(rewards: dict[str, float], mean: float) -> Table:
    def in_words(multiple: float) -> str:
        gaps = {"the median": abs(np.log(multiple)), "the mean": abs(np.log(multiple / mean))}
        nearest = min(gaps, key=gaps.__getitem__)
        if gaps[nearest] < _NEAR:
            return f"about {nearest}"
        if multiple < 1:
            return "an underestimate"
        return "an overestimate" if multiple > mean else "between the median and the mean"

    return Table(
        ["measure", "times the median", "that is"],
        [[name, f"{multiple:.2f}", in_words(multiple)] for name, multiple in rewards.items()],
        "What each measure rewards",
        [f"The true mean is {mean:.2f} times the true median."],
    )


def _save_figure(result: Study | Sweep, path: str) -> None:
    from matplotlib.figure import Figure

    figure, content = Figure(figsize=(7, 4), layout="constrained"), io.BytesIO()
    result.plot(figure.subplots())
    figure.savefig(content, format=Path(path).suffix[1:].lower(), dpi=110)
    write_whole(path, content.getvalue())
