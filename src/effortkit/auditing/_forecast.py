"""What to promise: a log's finished rows as the track record, its open rows as the backlog."""

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._checks import Floats
from .._random import Rng, draw_seed
from .._render import Table
from .._results import Result
from ..tables import EstimateLog
from ..uncertainty import Backtest, Total, TrackRecord, backtest
from ..uncertainty.totals import PROMISES
from ._backlog import Backlog, open_rows
from ._logs import unestimated_effort
from ._result import sentences
from ._wording import amount, percent, times

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TYPICAL_COUNTS = (1, 20, 100)
_MOST_TASKS_SHOWN = 20
_KEYS = ("p50", "p80", "p90")


@dataclass(frozen=True, repr=False, eq=False)
class Forecast(Result):
    """The outcome of `forecast_log`.

    Attributes
    ----------
    backlog, quantiles, total : the tasks to be done, each one's remaining P50, P80 and P90, and
        their sum. The last two are None if there are no such tasks.
    typical : the totals of 1, 20 and 100 typical tasks.
    unestimated : the effort that went on unestimated work, for each unit on estimated work.
    backtest : None if the history is too short, and then `no_backtest` says so.
    """

    backlog: Backlog
    quantiles: Floats | None
    total: Total | None
    typical: dict[int, Total]
    budget: float | None
    unestimated: float
    backtest: Backtest | None
    no_backtest: str | None
    unit: str | None
    in_points: bool

    @property
    def main_total(self) -> Total:
        """The backlog's total, or else that of 20 typical tasks."""
        return self.total or self.typical[20]

    @property
    def sentences(self) -> list[str]:
        """The forecast in words."""
        lines = [self._promise(), self._fit(), *self.backlog.notes]
        if self.unestimated >= 0.005:
            share = self.unestimated / (1 + self.unestimated)
            lines.append(
                f"Work that was never estimated took {percent(share)} of past effort, and is not "
                f"in these figures: add {percent(self.unestimated)} to allow for it."
            )
        return [line for line in [*lines, self._record()] if line]

    def _promise(self) -> str:
        total = self.main_total
        even, likely, safe = total.quantile(PROMISES)
        estimated = amount(total.estimate, "points" if self.in_points else self.unit)
        if self.total is None:
            subject = f"There is no backlog. Twenty typical tasks, estimated at {estimated}, need"
        else:
            subject = (
                "The task to do" if total.n_tasks == 1 else f"The {total.n_tasks:,} tasks to do"
            )
            subject += f", estimated at {estimated}"
            if logged := self.backlog.spent.sum():
                subject += f" and with {amount(logged, self.unit)} logged so far"
            subject += f", {'still ' * bool(logged)}need{'s' * (total.n_tasks == 1)}"
        return (
            f"{subject} at most {amount(likely, self.unit)} with an 80% chance (P80). Even odds "
            f"(P50) are {amount(even)}; for 90% (P90), allow {amount(safe)}."
        )

    def _fit(self) -> str | None:
        if self.budget is None:
            return None
        total = self.main_total
        line = f"The chance of fitting a budget of {amount(self.budget, self.unit)} is "
        line += _chance(total.chance_within(self.budget))
        if self.unestimated >= 0.005:
            left = self.budget / (1 + self.unestimated)
            line += f", or {_chance(total.chance_within(left))} if it must cover unestimated work"
        return f"{line}."

    def _record(self) -> str:
        if self.backtest is None:
            return f"These forecasts are untested: {self.no_backtest}."
        tasks, totals = self.backtest.tasks, self.backtest.totals
        line = f"Replayed on this history, P80 held for {percent(tasks.held[0.8])} of "
        line += f"{tasks.n_forecasts:,} tasks"
        if self.backtest.batch > 1:
            held = round(totals.held[0.8] * totals.n_forecasts)
            line += f" and for {held} of {totals.n_forecasts} totals of {self.backtest.batch} tasks"
        return f"{line}."

    def table(self, most: int | None = None) -> Table:
        """Each task (or the `most` largest) and the total; without a backlog, the multipliers."""
        if self.total is None or self.quantiles is None:
            return self._multiplier_table()
        backlog, notes = self.backlog, ["Quantiles do not add up: the total has its own."]
        shown = np.arange(len(backlog.names))
        if most is not None and len(shown) > most:
            notes.append(f"The {most} largest of {len(shown):,} tasks are listed.")
            shown = np.argsort(-self.quantiles[:, 1], kind="stable")[:most]
        numbers = np.column_stack([backlog.estimates, backlog.spent, self.quantiles])[shown]
        rows = [
            (name, *row) for name, row in zip(backlog.names[shown], numbers.tolist(), strict=True)
        ]
        sums = self.total.estimate, float(backlog.spent.sum())
        rows.append(("total", *sums, *self.total.quantile(PROMISES).tolist()))
        title = "Effort still to go" + f", in {self.unit}" * bool(self.unit)
        return Table(("task", "estimate", "logged", "P50", "P80", "P90"), rows, title, notes)

    def _multiplier_table(self) -> Table:
        rows = [list(row.values()) for row in self._multipliers()]
        headers = ["tasks", "estimate", "P50", "P80", "P90"]
        headers += ["chance within budget"] * (self.budget is not None)
        title = "Multiply the summed estimates of typical tasks by"
        if self.in_points:
            title = (
                f"{(self.unit or 'effort').capitalize()} to allow for each point of typical tasks"
            )
        example = f"For an 80% chance on 20 tasks, allow {times(rows[1][3])} times their estimates."
        return Table(headers, rows, title, [example] * (not self.in_points))

    def _multipliers(self) -> list[dict[str, float]]:
        return [
            {"tasks": count, "estimate": total.estimate}
            | dict(zip(_KEYS, (total.quantile(PROMISES) / total.estimate).tolist(), strict=True))
            | ({} if self.budget is None else {"chance": total.chance_within(self.budget)})
            for count, total in self.typical.items()
        ]

    def tables(self) -> list[Table]:
        replay = [] if self.backtest is None else [self.backtest.table()]
        words = sentences("Forecast", [f"- {line}" for line in self.sentences])
        return [words, self.table(_MOST_TASKS_SHOWN), *replay]

    def to_dict(self) -> dict[str, Any]:
        """Everything, in plain dicts and lists."""
        tasks, total, chance = [], None, None
        if self.total is not None:
            keys = ("task", "estimate", "logged", *_KEYS)
            *tasks, total = (dict(zip(keys, row, strict=True)) for row in self.table().rows)
            total = {"tasks": len(tasks)} | {key: total[key] for key in keys[1:]}
            chance = None if self.budget is None else self.total.chance_within(self.budget)
        return {
            "summary": self.sentences,
            "total": total,
            "budget": self.budget,
            "chance_within_budget": chance,
            "tasks": tasks,
            "multipliers": self._multipliers(),
            "unestimated_share": self.unestimated / (1 + self.unestimated),
            "backtest": self.backtest and dataclasses.asdict(self.backtest),
        }

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The distribution of `main_total`."""
        return self.main_total.plot(ax, budget=self.budget)


def forecast_log(
    log: EstimateLog, backlog: Backlog | None = None, *, budget: float | None = None, rng: Rng = 0
) -> Forecast:
    """Forecast the open rows of `effortkit.tables.estimate_log`, or another `backlog`, from its
    finished rows, and backtest such forecasts on them.

    Examples
    --------
    >>> from effortkit.tables import estimate_log
    >>> columns = {"estimate": [4, 8, 2, 4, 8, 6], "actual": [5, 8, 3, 4, 12, None]}
    >>> forecast_log(estimate_log(pd.DataFrame(columns))).total.n_tasks
    1
    """
    log.require_rows()
    seed, used = draw_seed(rng), log.used
    backlog = open_rows(log) if backlog is None else backlog
    order = None if log.order is None else log.order[used]
    history = TrackRecord(random_state=seed).fit(log.actual[used], log.estimate[used], order)
    quantiles = total = None
    if len(backlog.names):
        quantiles = history.predict_quantiles(backlog.estimates, spent=backlog.spent)
        total = history.total(backlog.estimates, spent=backlog.spent)
    typical = {count: history.total(history.typical_estimates(count)) for count in TYPICAL_COUNTS}
    if budget is not None:
        typical[1].chance_within(budget)  # refuses a bad budget now, not when printing
    replay, no_replay = None, None
    try:
        replay = _backtest(log, seed)
    except ValueError as error:
        no_replay = str(error)
    unestimated = float(unestimated_effort(log).sum() / log.actual[used].sum())
    return Forecast(
        backlog,
        quantiles,
        total,
        typical,
        budget,
        unestimated,
        replay,
        no_replay,
        log.unit,
        log.in_points,
    )


def _backtest(log: EstimateLog, seed: int) -> Backtest:
    dates = log.completed if log.started is None else log.started
    rows = log.used if dates is None else log.used & pd.notna(dates)
    started, completed = (None if d is None else d[rows] for d in (log.started, log.completed))
    actual, estimate = log.actual[rows], log.estimate[rows]
    return backtest(actual, estimate, order_by=started, completed=completed, rng=seed)


def _chance(value: float) -> str:
    return "over 99%" if value > 0.99 else "under 1%" if value < 0.01 else f"{value:.0%}"
