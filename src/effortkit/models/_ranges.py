"""Ranges of the training rows, and the limits that they set on an estimate."""

from typing import NamedTuple, Self

import numpy as np

from .._checks import Floats
from .._jit import kernel
from ..tables.encoding import Encoding

# An estimate may pass the efforts seen by this factor before any driver passes its range.
_SLACK = 3.0
# A driver counts as no smaller than this share of its smallest value in training.
LEAST_SHARE = 0.1


class Ranges(NamedTuple):
    """Lowest and highest drivers (rows, d) and efforts (rows, 1): one row, or one for each fold."""

    low: Floats
    high: Floats
    least_effort: Floats
    most_effort: Floats
    headroom: float = _SLACK

    @classmethod
    def of(cls, encoding: Encoding, y: Floats) -> Self:
        efforts = y.min(keepdims=True)[None], y.max(keepdims=True)[None]
        return cls(encoding.low[None].copy(), encoding.high[None].copy(), *efforts)

    @classmethod
    def without_each(cls, X: Floats, y: Floats) -> Self:
        """Row i holds the ranges of all projects but i."""
        return cls(*_ranges_without_each(X), *_ranges_without_each(y.reshape(-1, 1)))

    def limit(self, estimates: Floats, X: Floats) -> Floats:
        """Hold `estimates`, in place, to a third of the least effort and three times the most.

        The limits move in proportion to the driver that lies furthest beyond its range. So a
        project ten times as large can cost ten times as much, but not e^10 times. A smaller
        `headroom` replaces the three within the range, and rises to it beyond.
        """
        _limit(estimates, X, *self)
        return estimates


@kernel
def _ranges_without_each(X: Floats) -> tuple[Floats, Floats]:
    n, d = X.shape
    low, high = np.empty((n, d)), np.empty((n, d))
    for j in range(d):
        least = next_least = np.inf
        most = next_most = -np.inf
        for i in range(n):
            least, next_least = min(least, X[i, j]), min(next_least, max(least, X[i, j]))
            most, next_most = max(most, X[i, j]), max(next_most, min(most, X[i, j]))
        for i in range(n):
            low[i, j] = next_least if X[i, j] == least else least
            high[i, j] = next_most if X[i, j] == most else most
    return low, high


@kernel
def _limit(
    estimates: Floats,
    X: Floats,
    low: Floats,
    high: Floats,
    least: Floats,
    most: Floats,
    headroom: float,
) -> None:
    for i in range(len(X)):
        fold = min(i, len(low) - 1)
        floor, ceiling = least[fold, 0] / _SLACK, most[fold, 0] * headroom
        if floor <= estimates[i] <= ceiling:
            continue
        shrink = growth = 1.0
        for j in range(X.shape[1]):
            growth = max(growth, abs(X[i, j]) / max(-low[fold, j], high[fold, j]))
            if low[fold, j] > 0:
                shrink = min(shrink, max(X[i, j] / low[fold, j], LEAST_SHARE))
        floor *= shrink
        ceiling *= growth * min(growth, _SLACK / headroom)
        if estimates[i] < floor:
            estimates[i] = floor
        elif estimates[i] > ceiling:
            estimates[i] = ceiling
