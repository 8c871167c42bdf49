"""The automatically transformed linear model, a baseline."""

import numpy as np

from .._checks import Floats, Ints
from .._linalg import LinearFit, least_squares
from ._base import EffortRegressor
from ._ranges import Ranges
from ._scales import (
    LOG,
    NONE,
    SCALE_NAMES,
    SQRT,
    UNDECIDED,
    changes_domain,
    least_skewed,
    rescale,
    restore,
)

# With no term left out or shrunk, a rare mix of drivers can be priced at many times any past
# project. So the ceiling lies just above the largest effort, actual or fitted.
_HEADROOM = 1.25


class ATLM(EffortRegressor):
    """Least squares after each column, effort too, is put on its least skewed scale.

    The scales are none, log and sqrt. Categories become indicator columns, and a column that
    earlier ones explain is passed over. After Whigham, Owen and MacDonell (2015).

    Attributes
    ----------
    scales_ : {driver: "none", "log" or "sqrt"}
    effort_scale_ : the same for effort.
    coef_, intercept_ : on those scales, for the columns in ``encoding_.design_names()``.

    Examples
    --------
    >>> model = ATLM().fit([[1], [2], [4], [8], [16]], [10, 20, 40, 80, 160])
    >>> model.scales_, model.predict([[5]]).round(1)
    ({'x0': 'log'}, array([50.]))
    """

    @property
    def scales_(self) -> dict[str, str]:
        self._fitted()
        names = self.encoding_.names
        return {name: SCALE_NAMES[self._scales[j]] for j, name in enumerate(names)}

    def _fit(self, X: Floats, y: Floats) -> None:
        table = np.column_stack([X, y])
        self._scales = least_skewed(table, self._candidates())[0]
        self._plane, design, _ = self._regress(table, self._scales)
        fitted = restore(self._plane.predict(design).max(keepdims=True), self._scales[-1])
        ranges = Ranges.of(self.encoding_, y)
        most = np.maximum(ranges.most_effort, fitted)
        self._ranges = ranges._replace(most_effort=most, headroom=_HEADROOM)
        self.effort_scale_ = SCALE_NAMES[self._scales[-1]]
        self.coef_, self.intercept_ = self._plane.coef, self._plane.intercept

    def _predict(self, X: Floats) -> Floats:
        design = self.encoding_.design(rescale(X, self._scales, self.encoding_.low))
        return self._ranges.limit(restore(self._plane.predict(design), self._scales[-1]), X)

    def _leave_one_out(self, X: Floats, y: Floats) -> Floats:
        """Folds that choose the same scales share one fit, and its hat matrix."""
        table, ranges = np.column_stack([X, y]), Ranges.without_each(X, y)
        choices = least_skewed(table, self._candidates(), without_each=True)
        waiting = ~changes_domain(X, ranges.low) & (choices != UNDECIDED).all(axis=1)
        held_out = np.full(len(y), np.nan)
        rows = np.flatnonzero(waiting)
        while len(rows):
            scales = choices[rows[0]]
            alike = (choices[rows] == scales).all(axis=1)
            group, rows = rows[alike], rows[~alike]
            plane, design, target = self._regress(table, scales)
            held_out[group] = restore(plane.leave_one_out(design[group], target[group]), scales[-1])
        # Only a refit can tell the largest fitted effort, and so the ceiling.
        held_out[held_out > _HEADROOM * ranges.most_effort[:, 0]] = np.nan
        return ranges.limit(held_out, X)

    def _candidates(self) -> Ints:
        return np.outer([NONE, LOG, SQRT], np.append(~self.encoding_.nominal, True))

    def _regress(self, table: Floats, scales: Ints) -> tuple[LinearFit, Floats, Floats]:
        rescaled = rescale(table, scales, np.zeros(len(scales)))
        design, target = self.encoding_.design(rescaled[:, :-1].copy()), rescaled[:, -1].copy()
        return least_squares(design, target), design, target
