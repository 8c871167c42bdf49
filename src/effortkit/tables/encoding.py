"""What an estimator learns about its drivers from the training rows, and the matrices it gets."""

import contextvars
import functools
import math
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._checks import (
    ExtrapolationWarning,
    Floats,
    Ints,
    Mask,
    as_column,
    describe_rows,
    require_aligned,
    require_positive,
)
from .._jit import kernel
from .drivers import DATE, NOMINAL, UNSEEN, Column, Drivers, read_drivers

MAX_INDICATORS = 2000

_quiet = contextvars.ContextVar("quiet", default=False)


class Quiet:
    """A block in which this thread gives no `ExtrapolationWarning`. Other threads still do."""

    def __enter__(self) -> None:
        self._token = _quiet.set(True)

    def __exit__(self, *error: object) -> None:
        _quiet.reset(self._token)


def warn_extrapolation(message: str) -> None:
    """An `ExtrapolationWarning` at the user's own line, unless inside `Quiet`."""
    if _quiet.get():
        return
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("effortkit."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, ExtrapolationWarning, stacklevel=level)


def read_effort(y: Any, X: Any, n_rows: int) -> Floats:
    """A checked copy of the efforts that go with the `n_rows` rows of X."""
    if type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "fiu":
        effort = y.astype(np.float64)
    elif y is None:
        raise ValueError("fitting requires y to be passed, but the target y is None")
    else:
        require_aligned(X=X, y=y)
        effort = as_column(y, "y").copy()
    if len(effort) != n_rows:
        raise ValueError(f"X has {n_rows:,} rows, but y has {len(effort):,}")
    if not _all_positive(effort):
        require_positive(effort, "y")
    return effort


def warn_of_column_vector(y: Any) -> None:
    """The warning that scikit-learn expects of `fit` for a y of shape (n, 1)."""
    if getattr(y, "ndim", 1) == 2:
        from sklearn.exceptions import DataConversionWarning

        message = "A column-vector y was passed when a 1d array was expected"
        warnings.warn(message, DataConversionWarning, stacklevel=3)


class Encoding:
    """The drivers that vary in the training rows, with their ranges, levels and fills.

    Attributes
    ----------
    matrix : (n, d) the training rows, one column a kept driver, without gaps.
    columns, names, kinds : one for each kept driver. A nominal driver holds codes from 0 into
        its `levels`, and -1 for a category not seen in training.
    low, high : (d,) ranges in training.
    kept : positions of the kept drivers in X. Constant columns go, and so do categories that
        differ in every row, such as names.
    has_gaps : whether a gap was filled, with the column's median or commonest category.
    """

    def __init__(self, drivers: Drivers) -> None:
        self.drivers = drivers
        values, columns = drivers.values, drivers.columns
        self.matrix, self.low, self.high, n_gaps, regular = _scan(values)
        self.has_gaps = n_gaps > 0
        self._recodings: dict[int, Floats] = {}
        self._dates: list[int] = []
        self.kept: Any = range(len(columns))
        self.columns = columns
        for column in columns:
            if column[1] == NOMINAL or column[1] == DATE:
                regular = False
                break
        if not regular:
            self._learn_irregular()

    def _learn_irregular(self) -> None:
        values = self.drivers.values
        if np.isinf(self.low).any() or np.isinf(self.high).any():
            _refuse_infinity(self.drivers)
        kept, columns = [], []
        for j in np.flatnonzero(self.low < self.high).tolist():
            column = self.drivers.columns[j]
            if column.kind == NOMINAL:
                counts = _count_levels(values, j, len(column.levels))
                seen = counts.nonzero()[0]
                if len(seen) < 2 or counts.max() == 1:
                    continue
                recoding = np.full(len(counts) + 1, UNSEEN)
                recoding[seen] = np.arange(len(seen))
                self._recodings[len(kept)] = recoding
                self.low[j], self.high[j] = 0, len(seen) - 1
                if len(seen) < len(counts):
                    column = Column(column.name, NOMINAL, tuple(column.levels[k] for k in seen))
            elif column.kind == DATE:
                self._dates.append(len(kept))
            kept.append(j)
            columns.append(column)
        self.kept, self.columns = np.array(kept, dtype=np.int64), tuple(columns)
        self.low, self.high = self.low[self.kept], self.high[self.kept]
        self.matrix = self._encode(values)[0]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def kinds(self) -> list[str]:
        return [column.kind for column in self.columns]

    @functools.cached_property
    def nominal(self) -> Mask:
        """Which kept drivers are categories: their codes are equal or not, never near."""
        return np.array([column.kind == NOMINAL for column in self.columns], dtype=np.bool_)

    @functools.cached_property
    def _fills(self) -> Floats:
        fills = np.empty(len(self.columns))
        for k, j in enumerate(self.kept):
            if k in self._recodings:
                counts = _count_levels(self.drivers.values, j, len(self._recodings[k]) - 1)
                fills[k] = counts.argmax()
            else:
                ordered = np.sort(self.drivers.values[:, j])  # gaps come last
                count = ordered.searchsorted(np.nan)
                fills[k] = (ordered[(count - 1) // 2] + ordered[count // 2]) / 2
        return fills

    def transform(self, X: Any, owner: str = "effortkit") -> Floats:
        """New rows, encoded like `matrix`. Dates are held to the training period.

        Warns of rows beyond the training range, unless X is a `Drivers` (an inner call).
        """
        drivers = read_drivers(X, self.drivers, owner)
        matrix, n_outside = self._encode(drivers.values)
        if n_outside:
            if np.isinf(matrix).any():
                _refuse_infinity(Drivers(matrix, self.columns))
            if type(X) is not Drivers and not _quiet.get():
                outside = (matrix < self.low) | (matrix > self.high)
                names = ", ".join(repr(self.names[j]) for j in outside.any(axis=0).nonzero()[0])
                warn_extrapolation(
                    f"{names}: outside the range or categories of the training rows in "
                    f"{describe_rows(outside.any(axis=1))}"
                )
        return matrix

    def _encode(self, values: Floats) -> tuple[Floats, int]:
        all_kept = len(self.kept) == values.shape[1]
        matrix = values.copy() if all_kept else values.take(self.kept, axis=1)
        n_gaps, n_outside = _count_odd(matrix, self.low, self.high)
        if n_gaps:
            np.copyto(matrix, self._fills, where=np.isnan(matrix))
        for k, recoding in self._recodings.items():
            matrix[:, k] = recoding[matrix[:, k].astype(np.int64)]
        for k in self._dates:
            matrix[:, k] = np.minimum(np.maximum(matrix[:, k], self.low[k]), self.high[k])
        if self._recodings or self._dates:
            n_outside = _count_odd(matrix, self.low, self.high)[1]
        return matrix, n_outside

    def as_drivers(self, matrix: Floats) -> Drivers:
        """An encoded matrix with its kinds, to hand to an inner estimator."""
        return Drivers(np.ascontiguousarray(matrix), self.columns)

    def design(self, matrix: Floats, drop_first: bool = True) -> Floats:
        """`matrix` with indicator columns in place of each category; `matrix` itself if none.

        An unseen category gets each level's share of the training rows.
        """
        if not self._recodings:
            return matrix
        source, level, share = self._indicators[drop_first]
        return _expand(np.ascontiguousarray(matrix), source, level, share)

    def design_names(self, drop_first: bool = True) -> list[str]:
        """'size', 'language=java', ...: one for each column of `design`."""
        return [
            f"{name}={level}" if kind == NOMINAL else name
            for name, kind, levels in self.columns
            for level in (levels[drop_first:] if kind == NOMINAL else [""])
        ]

    def design_sources(self, drop_first: bool = True) -> Ints:
        """For each column of `design`, the column of `matrix` that it comes from."""
        return self._indicators[drop_first][0] if self._recodings else np.arange(len(self.columns))

    @functools.cached_property
    def _indicators(self) -> list[tuple[Ints, Floats, Floats]]:
        """Source, level (NaN if not an indicator) and share: with, then without, first levels."""
        source, level, share = [], [], []
        for k, column in enumerate(self.columns):
            size = len(column.levels) if k in self._recodings else 1
            if size > MAX_INDICATORS:
                raise ValueError(
                    f"column {column.name!r} has {size:,} categories, and the limit for a linear "
                    f"model is {MAX_INDICATORS:,}. Leave it out, or merge its rare categories"
                )
            source += [k] * size
            if k in self._recodings:
                level += range(size)
                share += (_count_levels(self.matrix, k, size) / len(self.matrix)).tolist()
            else:
                level.append(math.nan)
                share.append(0.0)
        sources, levels, shares = np.array(source), np.array(level, np.float64), np.array(share)
        later = levels != 0
        return [(sources, levels, shares), (sources[later], levels[later], shares[later])]

    def graded(self) -> Mask:
        """Which drivers take more than two values in training."""
        return _any_between(self.matrix, self.low, self.high)

    def pivotal_rows(self) -> Mask:
        """Rows without which the encoding would differ, other than in its ranges and fills."""
        n = len(self.matrix)
        pivotal = _lone_dissenters(self.matrix, self.low, self.high)
        for k in self._recodings:
            codes = self.matrix[:, k].astype(np.int64)
            counts = np.bincount(codes)
            pivotal |= (counts[codes] == 1) | (len(counts) == n - 1)
        for k in self._dates:
            pivotal[[self.matrix[:, k].argmin(), self.matrix[:, k].argmax()]] = True
        return pivotal

    def fillings_without_each(self) -> Iterator[tuple[Ints, Drivers]]:
        """Groups of training rows, each with the table as it is filled when one of them is absent.

        A median moves to one of three values at most, so the groups are few. Lone rows, for which
        a refit costs no more, are passed over.
        """
        gaps = np.isnan(self.drivers.values[:, self.kept])
        gappy = np.flatnonzero(gaps.any(axis=0))
        fills = np.tile(self._fills[gappy], (len(gaps), 1))
        for fill, k in zip(fills.T, gappy, strict=True):
            known = np.flatnonzero(~gaps[:, k])
            values = self.matrix[known, k]
            if k in self._recodings:
                counts = np.bincount(values.astype(np.int64))
                if len(known) == len(counts) + 1:
                    return  # without one row the column may only name the others
                mode = counts.argmax()
                counts[mode] -= 1
                fill[known[values == mode]] = counts.argmax()
            else:
                order, left = np.argsort(values), len(known) - 1
                ranks = np.arange(len(known))
                middle = [values[order[at + (ranks <= at)]] for at in ((left - 1) // 2, left // 2)]
                fill[known[order]] = (middle[0] + middle[1]) / 2
        groups: dict[tuple[float, ...], list[int]] = {}
        for row, key in enumerate(fills.tolist()):
            groups.setdefault(tuple(key), []).append(row)
        for key, rows in groups.items():
            if len(rows) > 1:
                matrix = self.matrix.copy()
                matrix[:, gappy] = np.where(gaps[:, gappy], key, matrix[:, gappy])
                yield np.array(rows), self.as_drivers(matrix)


def _refuse_infinity(drivers: Drivers) -> None:
    infinite = np.isinf(drivers.values)
    if infinite.any():
        j = infinite.any(axis=0).argmax()
        name = drivers.columns[j].name
        raise ValueError(f"column {name!r} of X is infinite in {describe_rows(infinite[:, j])}")


@kernel
def _all_positive(values: Floats) -> bool:
    good = 0
    for i in range(len(values)):
        good += (values[i] > 0.0) & (values[i] < math.inf)
    return good == len(values)


@kernel
def _scan(values: Floats) -> tuple[Floats, Floats, Floats, int, bool]:
    """A copy, the ranges, the count of gaps, and whether all is finite, whole and varying."""
    n, d = values.shape
    copy, low, high = np.empty((n, d)), np.empty(d), np.empty(d)
    for j in range(d):
        low[j], high[j] = math.inf, -math.inf
    n_gaps = 0
    for i in range(n):
        for j in range(d):
            value = copy[i, j] = values[i, j]
            low[j] = value if value < low[j] else low[j]
            high[j] = value if value > high[j] else high[j]
            n_gaps += value != value
    regular = n_gaps == 0
    for j in range(d):
        regular &= -math.inf < low[j] < high[j] < math.inf
    return copy, low, high, n_gaps, regular


@kernel
def _count_odd(matrix: Floats, low: Floats, high: Floats) -> tuple[int, int]:
    n_gaps = n_outside = 0
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            value = matrix[i, j]
            n_gaps += value != value
            n_outside += (value < low[j]) | (value > high[j])
    return n_gaps, n_outside


@kernel
def _any_between(matrix: Floats, low: Floats, high: Floats) -> Mask:
    found = np.empty(len(low), dtype=np.bool_)
    for j in range(len(low)):
        i = 0
        while i < len(matrix) and not low[j] < matrix[i, j] < high[j]:
            i += 1
        found[j] = i < len(matrix)
    return found


@kernel
def _count_levels(values: Floats, column: int, n_levels: int) -> Floats:
    counts = np.empty(n_levels)
    for level in range(n_levels):
        counts[level] = 0.0
    for i in range(len(values)):
        if 0.0 <= values[i, column] < n_levels:
            counts[int(values[i, column])] += 1.0
    return counts


@kernel
def _expand(matrix: Floats, source: Ints, level: Floats, share: Floats) -> Floats:
    design = np.empty((len(matrix), len(source)))
    for i in range(len(matrix)):
        for j in range(len(source)):
            value = matrix[i, source[j]]
            if level[j] == level[j]:
                value = share[j] if value < 0.0 else 1.0 if value == level[j] else 0.0
            design[i, j] = value
    return design


def _lone_dissenters(matrix: Floats, low: Floats, high: Floats) -> Mask:
    """Rows without which some column would be constant."""
    at_low, at_high = matrix == low, matrix == high
    others = len(matrix) - 1
    lone = (at_high & (at_low.sum(axis=0) == others)) | (at_low & (at_high.sum(axis=0) == others))
    return lone.any(axis=1)
