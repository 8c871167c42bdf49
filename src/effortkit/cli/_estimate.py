"""`effortkit estimate`: estimates of new projects, with intervals and reasons."""

import dataclasses
from typing import TYPE_CHECKING, Any

import click

from .._render import Table
from ._history import History, describe_selection, history_options, load_estimator, reporting_faults
from ._options import confidence_option, format_option, seed_option
from ._output import emit, note

if TYPE_CHECKING:
    import pandas as pd

    from .._checks import Floats
    from ..validation import DriverSelection

_DEMO_PROJECTS = 3
_NAME_COLUMNS = "name issuekey key id project task title summary"


@click.command("estimate")
@click.argument("past_file", metavar="[HISTORY]", required=False)
@click.argument("new_file", metavar="[NEW]", required=False)
@click.option(
    "--model",
    metavar="NAME",
    default="AutoEstimator",
    show_default=True,
    help="A built-in estimator, or your own as MODULE:OBJECT.",
)
@click.option(
    "--explain",
    "n_explained",
    type=click.IntRange(min=0),
    default=100,
    show_default=True,
    metavar="N",
    help="Explain the first N estimates.",
)
@history_options
@confidence_option(0.8)
@seed_option
@format_option
def command(
    past_file: str | None,
    new_file: str | None,
    model: str,
    n_explained: int,
    history: History,
    confidence: float,
    seed: int,
    output_format: str,
) -> None:
    """Estimate new projects from past ones, with intervals and reasons.

    NEW needs the drivers of HISTORY. Without NEW, estimates the rows of HISTORY that are open or
    have no effort. With no file, estimates three apps of a bundled table from the other 35.
    """
    from .._checks import fraction
    from ..models import AutoEstimator

    confidence = fraction(confidence, "--confidence")
    name, estimator = load_estimator(model)
    chosen, new = _read(history, past_file, new_file)
    X = chosen.prepare(new)
    with reporting_faults(name):
        estimates, bounds, estimator = _estimate(estimator, chosen, X, confidence, seed)
    names, cautions = _row_names(new, chosen), _cautions(chosen, X)
    columns = names, estimates.tolist(), *bounds.T.tolist(), cautions
    headers = ["project", "estimate", "low", "high", "caution"]
    rows = list(zip(*columns, strict=True))
    entries = [dict(zip(headers, row, strict=True)) for row in rows]

    width = len(headers) if any(cautions) or output_format == "csv" else -1
    unit = f" ({chosen.unit})" if chosen.unit else ""
    title = f"{chosen.effort_column}{unit} by {name}, from {len(chosen.y):,} past projects"
    remark = f"Intervals should hold {100 * confidence:g}% of actual efforts."
    tables = [Table(headers[:width], [row[:width] for row in rows], title, [remark])]
    document = describe_selection(chosen) | {"estimator": name, "confidence": confidence}

    if isinstance(estimator, AutoEstimator) and n_explained and output_format != "csv":
        if len(X) > n_explained:
            note(f"Explaining the first {n_explained:,} of {len(X):,}; --explain N changes that.")
        past = _row_names(chosen.source[chosen.used], chosen)
        why = dataclasses.replace(
            _explain(estimator, X[:n_explained]), names=names, past_names=past
        )
        tables += why.tables()
        document["typical_estimate"] = why.typical_estimate
        for row, entry in enumerate(entries[:n_explained]):
            entry["effects"] = _records("driver value typical factor", why.effects(row))
            entry["closest"] = _records("project effort distance", why.analogies(row))
    emit(output_format, tables, document | {"estimates": entries})


def _read(
    history: History, past_file: str | None, new_file: str | None
) -> "tuple[DriverSelection, pd.DataFrame]":
    from ..tables import number_column
    from ..tables._status import classify

    if past_file == new_file == "-":
        raise ValueError("only one of the two files can be standard input")
    table = history.reader.read(past_file)
    if past_file is None:
        note(f"Estimating its last {_DEMO_PROJECTS} apps from the others.")
        return history.select(table[:-_DEMO_PROJECTS]), table[-_DEMO_PROJECTS:]
    if new_file is not None:
        # --sheet names a sheet of the history.
        new = dataclasses.replace(history.reader, sheet=None).read(new_file)
        if not len(new):
            raise ValueError(f"{new_file} has a header but no rows")
        return history.select(table), new
    chosen = history.select(table)
    progress = classify(table, history.finished)
    no_effort = ~(number_column(chosen.source, chosen.effort_column) > 0)
    waiting = ~chosen.used & ~progress.cancelled & (progress.open if progress.known else no_effort)
    if not waiting.any():
        raise ValueError("no row of HISTORY is waiting for an estimate: give a file NEW as well")
    return chosen, table[waiting]


def _estimate(
    estimator: Any, chosen: "DriverSelection", X: "pd.DataFrame", confidence: float, seed: int
) -> "tuple[Floats, Floats, Any]":
    """Estimates, bounds and the fitted estimator."""
    from ..models import EffortRegressor
    from ..tables.encoding import Quiet
    from ..uncertainty import Conformal

    if not isinstance(estimator, EffortRegressor):
        estimator = Conformal(estimator, random_state=seed)
    elif "random_state" in estimator.get_params():
        estimator.set_params(random_state=seed)
    with Quiet():  # the cautions say it, project by project
        estimator.fit(chosen.X, chosen.y)
        return estimator.predict(X), estimator.predict_interval(X, confidence), estimator


def _explain(estimator: Any, X: "pd.DataFrame") -> Any:
    from ..tables.encoding import Quiet

    with Quiet():
        return estimator.explain(X)


def _cautions(chosen: "DriverSelection", X: "pd.DataFrame") -> list[str | None]:
    """For each new project, the drivers that are empty or unlike any in the history."""
    import numpy as np

    from ..tables.drivers import read_drivers
    from ..tables.encoding import Encoding

    encoding = Encoding(read_drivers(chosen.X))
    drivers = read_drivers(X, encoding.drivers)
    matrix, names = encoding.transform(drivers), np.array(encoding.names)
    flags = {
        "outside the history": (matrix < encoding.low) | (matrix > encoding.high),
        "empty, taken as typical": np.isnan(drivers.values[:, encoding.kept]),
    }
    cautions: list[str | None] = [None] * len(X)
    for what, flagged in flags.items():
        for row in np.flatnonzero(flagged.any(axis=1)):
            caution = f"{what}: {', '.join(names[flagged[row]])}"
            cautions[row] = "; ".join(filter(None, [cautions[row], caution]))
    return cautions


def _row_names(table: "pd.DataFrame", chosen: "DriverSelection") -> list[str]:
    """Each row's id or name, or else its line."""
    from ..tables import label_column, line_numbers, name_key, roles
    from ..validation._name_hints import ID

    keys = [name_key(name) for name, reason in chosen.left_out.items() if reason == ID]
    drivers = set(map(name_key, chosen.X.columns))
    keys += [key for key in _NAME_COLUMNS.split() if key not in drivers]
    if (column := roles.find_named(table, " ".join(keys))) is not None:
        return label_column(table, column).tolist()
    return [f"{table.attrs.get('line_word', 'row')} {line}" for line in line_numbers(table)]


def _records(fields: str, rows: list[Any]) -> list[dict[str, Any]]:
    return [dict(zip(fields.split(), row, strict=True)) for row in rows]
