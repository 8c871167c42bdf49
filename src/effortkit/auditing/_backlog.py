"""The tasks still to be done: a log's open rows, a table of their own, or bare estimates."""

import contextlib
import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._checks import Floats, Mask, as_column
from ..tables import EstimateLog, estimate_log, find_effort, name_key
from ..tables._status import classify
from ..tables.names import counted


@dataclass(frozen=True, eq=False)
class Backlog:
    """Tasks to forecast, with the time logged on each so far."""

    names: np.ndarray
    estimates: Floats
    spent: Floats
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, estimates: Any) -> "Backlog":
        """New tasks, named by their position."""
        column = as_column(estimates, "estimates")
        names = np.array([f"new {i}" for i in range(1, len(column) + 1)], dtype=object)
        return cls(names, column, np.zeros(len(column)))

    @classmethod
    def from_table(cls, table: pd.DataFrame, like: EstimateLog, **options: Any) -> "Backlog":
        """The unfinished rows of a table, whose estimates must be of the same kind as in `like`.

        `options` are passed on to `effortkit.tables.estimate_log`.
        """
        by_key = {name_key(name): name for name in table.columns}
        actual = by_key.get(name_key(like.actual_column))
        if actual is None:
            with contextlib.suppress(ValueError):
                actual = find_effort(table)
        if actual is None:  # nothing has been logged yet
            actual, table = like.actual_column, table.copy()
            table[actual] = np.nan
        same = [by_key[key] for key in map(name_key, like.estimates) if key in by_key]
        log = estimate_log(table, actual=actual, estimates=same, points=True, **options)
        ours, theirs = (("points" if each.in_points else each.unit) for each in (log, like))
        if log.in_points != like.in_points or (ours and theirs and ours != theirs):
            raise ValueError(
                f"the backlog is estimated in {ours or 'no stated unit'}, but the history in "
                f"{theirs or 'no stated unit'}"
            )
        is_marked = classify(table).known
        backlog = _rows(log, log.open if is_marked else np.ones(len(table), bool))
        if not len(backlog.names):
            raise ValueError("the backlog holds no unfinished task with an estimate")
        return backlog


def open_rows(log: EstimateLog) -> Backlog:
    return _rows(log, log.backlog & ~log.used)


def _rows(log: EstimateLog, wanted: Mask) -> Backlog:
    rows = wanted & (log.estimate > 0)
    lacking = int(wanted.sum() - rows.sum())
    notes = (f"Left out for want of an estimate: {counted(lacking, 'open task')}.",) * (lacking > 0)
    names = np.empty(0, object)
    if rows.any():  # naming every row of a long log would take longer than forecasting
        names = dataclasses.replace(log, table=log.table[rows]).names
    return Backlog(names, log.estimate[rows], np.nan_to_num(log.actual[rows]), notes)
