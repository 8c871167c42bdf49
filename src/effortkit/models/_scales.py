"""The scale on which each column is modelled: as it is, its logarithm or its root."""

import numpy as np

from .._checks import Floats, Ints, Mask
from .._jit import inline, kernel
from .._vectormath import log
from ..tables.drivers import NUMBER
from ..tables.encoding import Encoding
from ._ranges import LEAST_SHARE

NONE, LOG, SQRT, LOG1P = range(4)
SCALE_NAMES = ("none", "log", "sqrt", "log1p")
UNDECIDED = -1

_LARGEST_EXPONENT = 700.0
# Far enough that every model has levelled off or met its limit, and safe to square.
_FURTHEST = 1e100
_EQUAL_SKEWNESS = 1e-9


def rescale(X: Floats, scales: Ints, low: Floats) -> Floats:
    """Each column on its scale. Values below a scale's domain are raised into it."""
    rescaled = np.empty(X.shape)
    _rescale(X, scales, low, rescaled)
    return rescaled


def restore(values: Floats, scale: int) -> Floats:
    """Efforts, from their values on a scale."""
    if scale == LOG:
        return np.exp(np.minimum(values, _LARGEST_EXPONENT))
    return np.maximum(values, 0.0) ** 2 if scale == SQRT else values


def changes_domain(X: Floats, low_without: Floats) -> Mask:
    """Rows that `rescale` would raise, or that rule out a scale, were they not in training."""
    return np.asarray(((LEAST_SHARE * low_without > X) & (low_without >= 0)).any(axis=1))


def ratio_scales(encoding: Encoding) -> Ints:
    """Logarithms for amounts, of 1 + x where there are zeros; none for the other drivers."""
    return np.array(
        [
            NONE if column.kind != NUMBER or low < 0 else LOG if low > 0 else LOG1P
            for column, low in zip(encoding.columns, encoding.low.tolist(), strict=True)
        ]
    )


def least_skewed(X: Floats, candidates: Ints, without_each: bool = False) -> Ints:
    """For each column, that one of its `candidates` (c, d) which leaves it least skewed.

    Scales whose domain the column leaves are passed over, and the first wins a tie. The result is
    (1, d), or (n, d) for the choices without each row; those may be `UNDECIDED`.
    """
    chosen = np.empty((X.shape[1], len(X) if without_each else 1), dtype=np.int64)
    _choose_scales(X, candidates, without_each, chosen)
    return np.ascontiguousarray(chosen.T)


class Standardiser:
    """Drivers and effort for the local models: logged where that lessens their skew, then
    centred and divided by their standard deviation. Category codes stay as they are.
    """

    def __init__(self, encoding: Encoding, y: Floats) -> None:
        table = np.column_stack([encoding.matrix, y])
        candidates = np.zeros((2, table.shape[1]), dtype=np.int64)
        candidates[1, :-1], candidates[1, -1] = ratio_scales(encoding), LOG
        scales, low = least_skewed(table, candidates)[0], np.append(encoding.low, 0.0)
        table = rescale(table, scales, low)
        centre, spread = table.mean(axis=0), table.std(axis=0)
        codes = np.flatnonzero(encoding.nominal)
        centre[codes], spread[codes] = 0.0, 1.0
        spread[spread == 0] = 1.0
        table = (table - centre) / spread
        self.inputs, self.target = table[:, :-1].copy(), table[:, -1].copy()
        self.scales, self.centre, self.spread = scales[:-1], centre[:-1], spread[:-1]
        self.effort_scale, self._effort = int(scales[-1]), (centre[-1], spread[-1])
        self._low = low[:-1]

    def transform(self, X: Floats) -> Floats:
        inputs = rescale(X, self.scales, self._low)
        inputs -= self.centre
        inputs /= self.spread
        # A million deviations away, differences between past projects still show in distances.
        return np.clip(inputs, -1e6, 1e6, out=inputs)

    def effort(self, target: Floats) -> Floats:
        return restore(self._effort[0] + self._effort[1] * target, self.effort_scale)


@inline
def _rescale_column(X: Floats, j: int, scale: int, floor: float, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = min(max(X[i, j], floor), _FURTHEST)
    if scale == SQRT:
        for i in range(len(out)):
            out[i] = np.sqrt(out[i])
    elif scale != NONE:
        shift = 1.0 if scale == LOG1P else 0.0
        for i in range(len(out)):
            out[i] = log(out[i] + shift)


@kernel
def _rescale(X: Floats, scales: Ints, low: Floats, out: Floats) -> None:
    buffer = np.empty(256)
    for first in range(0, len(X), len(buffer)):
        rows = X[first : first + len(buffer)]
        column = buffer[: len(rows)]
        for j in range(X.shape[1]):
            floor = -_FURTHEST if scales[j] == NONE else max(LEAST_SHARE * low[j], 0.0)
            _rescale_column(rows, j, scales[j], floor, column)
            for i in range(len(rows)):
                out[first + i, j] = column[i]


@kernel
def _choose_scales(X: Floats, candidates: Ints, without_each: bool, chosen: Ints) -> None:
    n, n_folds = len(X), chosen.shape[1]
    values, least = np.empty(n), np.empty(n_folds)
    count, taken = n - without_each, 1.0 * without_each
    for j in range(X.shape[1]):
        for i in range(n_folds):
            chosen[j, i], least[i] = NONE, np.inf
        for scale in candidates[:, j]:
            _rescale_column(X, j, scale, -_FURTHEST, values)
            mean = squares = cubes = 0.0
            for i in range(n):
                mean += values[i] / n
            for i in range(n):
                values[i] -= mean
                squares += values[i] * values[i]
                cubes += values[i] * values[i] * values[i]
            for i in range(n_folds):
                own = taken * values[i]
                shift = -own / count
                second = squares - own * own + own * shift
                third = cubes - own**3 - 3 * shift * second - count * shift**3
                skewness = abs(third) * np.sqrt(count / second) / second  # NaN out of domain
                if second < 1e-3 * squares:  # one outlier held the sums; what is left is rounding
                    chosen[j, i], least[i] = UNDECIDED, -1.0
                elif skewness < least[i] - _EQUAL_SKEWNESS:
                    chosen[j, i], least[i] = scale, skewness
