"""`effortkit score`: every measure with its interval, for each estimate and group."""

from typing import TYPE_CHECKING, Any

import click

from ._options import LogSource, log_options, split_names
from ._output import describe_log, emit
from ._score_tables import long_table, readable_tables
from ._scoring import ORDERED_MEASURES, Plan, make_plan, scoring_options

if TYPE_CHECKING:
    from .._checks import Ints
    from ..tables import EstimateLog


@click.command("score")
@log_options
@click.option("--metrics", metavar="A,B", help="The measures, such as mmre,pred30,total_bias.")
@scoring_options
def command(
    source: LogSource, metrics: str | None, by: str | None, output_format: str, **options: Any
) -> None:
    """Measure how good estimates were, with intervals.

    Finds the actual and estimate columns of FILE by their names, and uses the finished rows that
    have both. With no FILE, scores eight models on a bundled table of 28 projects.
    """
    import numpy as np

    from ..metrics import DEFAULT_MEASURES, get_measure

    asked = split_names(metrics) if metrics is not None else DEFAULT_MEASURES
    measures = list(dict.fromkeys(get_measure(name.lower()).name for name in asked))
    if not measures:
        raise ValueError("--metrics needs at least one measure, such as mmre")
    log = source.load(several=True)
    log.require_rows()
    plan = make_plan(log, measures, **options)
    if plan.order_problem and metrics is not None:
        raise ValueError(plan.order_problem)
    groups = log.groups(by) if by is not None else None

    document = describe_log(log) | plan.describe()
    document |= _score_rows(log, np.flatnonzero(log.used), measures, plan)
    if groups is not None:
        scored = {label: _score_rows(log, rows, measures, plan) for label, rows in groups.items()}
        document |= {"by": by, "groups": scored}

    if output_format == "json":
        tables = []
    elif output_format == "csv":
        tables = [long_table(document, plan)]
    else:
        tables = readable_tables(document, plan, narrow=output_format == "table")
    emit(output_format, tables, document)


def _score_rows(
    log: "EstimateLog", rows: "Ints", measures: list[str], plan: Plan
) -> dict[str, Any]:
    """The part of the JSON for one set of rows."""
    from ..metrics import sig_correction

    actual = log.actual[rows]
    part: dict[str, Any] = {"rows_used": len(rows), "estimates": {}, "pile_up": {}}
    for name, column in log.estimates.items():
        estimate = column[rows]
        part["estimates"][name] = _intervals(log, name, rows, measures, plan)
        exact = actual == estimate
        if _is_pile_up(count := int(exact.sum()), len(rows)):
            others = _intervals(log, name, rows[~exact], measures, plan)
            part["pile_up"][name] = {"rows": count, "share": count / len(rows), "without": others}
        if "sig" in measures:
            correction = sig_correction(actual, estimate)
            corrections = part.setdefault("sig_correction", {})
            corrections[name] = {"shift": correction.shift, "factor": correction.factor}
    return part


def _is_pile_up(exact: int, rows: int) -> bool:
    """More exact hits than round numbers explain."""
    return exact >= 3 and exact >= rows / 10


def _intervals(
    log: "EstimateLog", name: str, rows: "Ints", measures: list[str], plan: Plan
) -> dict[str, Any]:
    from ..studies import bootstrap

    if not len(rows):
        return {measure: _undefined("no rows are left") for measure in measures}
    reasons = dict.fromkeys(ORDERED_MEASURES, plan.order_problem) if plan.order_problem else {}
    wanted = [measure for measure in measures if measure not in reasons]
    result = bootstrap(log.actual[rows], log.estimates[name][rows], wanted, **plan.arguments(rows))
    reasons |= result.undefined
    return {
        measure: _undefined(reasons[measure])
        if measure in reasons
        else {key: getattr(result[measure], key) for key in ("value", "low", "high", "method")}
        for measure in measures
    }


def _undefined(reason: str) -> dict[str, Any]:
    return {"value": None, "low": None, "high": None, "reason": reason}
