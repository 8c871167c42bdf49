"""Least squares for small problems, by a Cholesky factor that passes over collinear columns.

A column that the earlier ones explain gets a zero column in the factor and a zero coefficient,
as in R's ``lm``. The `helper` functions are for other kernels; `least_squares` is for Python.
"""

import math
from typing import NamedTuple

import numpy as np

from ._checks import Floats, Mask
from ._jit import helper, kernel

# A column is collinear when less than this share of its sum of squares is its own.
COLLINEAR = 1e-11


@helper
def cholesky(gram: Floats, size: int) -> int:
    """Turn the lower triangle of ``gram[:size, :size]`` into its factor L; return the rank."""
    rank = 0
    for i in range(size):
        own = gram[i, i]
        for j in range(i):
            total = gram[i, j]
            for k in range(j):
                total -= gram[i, k] * gram[j, k]
            gram[i, j] = total / gram[j, j] if gram[j, j] > 0.0 else 0.0
            own -= gram[i, j] * gram[i, j]
        if own > COLLINEAR * gram[i, i]:
            gram[i, i] = math.sqrt(own)
            rank += 1
        else:
            gram[i, i] = 0.0
    return rank


@helper
def solve_lower(factor: Floats, vector: Floats, size: int) -> float:
    """Replace `vector` with L^-1 vector; return its squared length, v' (L L')^-1 v."""
    squares = 0.0
    for i in range(size):
        total = vector[i]
        for k in range(i):
            total -= factor[i, k] * vector[k]
        vector[i] = total / factor[i, i] if factor[i, i] > 0.0 else 0.0
        squares += vector[i] * vector[i]
    return squares


@helper
def solve_upper(factor: Floats, vector: Floats, size: int) -> None:
    """Replace `vector` with L'^-1 vector. After `solve_lower` this solves L L' x = v."""
    for i in range(size - 1, -1, -1):
        vector[i] = vector[i] / factor[i, i] if factor[i, i] > 0.0 else 0.0
        for k in range(i):
            vector[k] -= factor[i, k] * vector[i]


class LinearFit(NamedTuple):
    """A fitted plane. `rank` counts the columns that were kept, without the intercept."""

    coef: Floats
    intercept: float
    rank: int
    factor: Floats
    center: Floats
    center_leverage: float

    @property
    def kept(self) -> Mask:
        """Which columns are neither constant nor collinear with earlier ones."""
        return self.factor.diagonal()[:-1] > 0

    def predict(self, X: Floats) -> Floats:
        return X @ self.coef + self.intercept

    def leverage(self, X: Floats) -> Floats:
        """x' (X' W X)^-1 x for each row, with the intercept's 1/n but not the row's weight."""
        return quadratic_forms(_writable(X), self.center, self.factor) + self.center_leverage

    def leave_one_out(self, X: Floats, y: Floats) -> Floats:
        """Each training row's prediction without it; NaN where only a refit can tell."""
        return y - self._deleted_residuals(X, y)

    def predict_without_each(self, X: Floats, y: Floats, new: Floats) -> Floats:
        """(n, m): the predictions for `new` of the n fits that each lack one training row."""
        size = len(self.coef)
        whitened = [whiten(_writable(rows), self.center, self.factor, size) for rows in (X, new)]
        influence = whitened[0] @ whitened[1].T + self.center_leverage
        return self.predict(new) - self._deleted_residuals(X, y)[:, None] * influence

    def _deleted_residuals(self, X: Floats, y: Floats) -> Floats:
        slack = 1.0 - self.leverage(X)
        slack[slack < 1e-6] = np.nan
        return (y - self.predict(X)) / slack


def least_squares(
    X: Floats,
    y: Floats,
    *,
    intercept: bool = True,
    weights: Floats | None = None,
    ridge: Floats | float | None = None,
) -> LinearFit:
    """Minimise sum(w r^2) + sum(ridge coef^2). The intercept is never penalised.

    The leave-one-out methods of the result hold for unweighted fits.
    """
    n, p = X.shape
    weights = np.ones(n) if weights is None else _writable(weights)
    columns, center, total = _centered_columns(_writable(X), _writable(y), weights, intercept)
    gram = columns @ columns.T
    if ridge is not None:
        gram.reshape(-1)[: -1 : p + 2] += ridge
    _factorise(gram)
    coef, offset, rank = _last_on_the_others(gram, center)
    return LinearFit(coef, offset, rank, gram, center[:p], intercept / total)


def plane_from_factor(factor: Floats, mean: Floats, n: int) -> LinearFit:
    """The regression of the last variable on the others, from their covariance's factor."""
    coef, offset, rank = _last_on_the_others(factor, mean)
    return LinearFit(coef, offset, rank, factor * math.sqrt(n), mean[:-1], 1 / n)


def _writable(array: Floats) -> Floats:
    """The one array type that the kernels are compiled for."""
    flags = array.flags
    if flags.writeable and flags.c_contiguous and array.dtype.char == "d":
        return array
    return np.array(array, dtype=np.float64, order="C")


@kernel
def _centered_columns(
    X: Floats, y: Floats, weights: Floats, intercept: bool
) -> tuple[Floats, Floats, float]:
    n, p = X.shape
    columns, center = np.empty((p + 1, n)), np.empty(p + 1)
    total = 0.0
    for i in range(n):
        for j in range(p):
            columns[j, i] = X[i, j]
        columns[p, i] = y[i]
        total += weights[i]
    for j in range(p + 1):
        # Measured from the first value, a constant column comes out as exact zeros.
        first, mean = columns[j, 0] if intercept else 0.0, 0.0
        if intercept:
            for i in range(n):
                columns[j, i] -= first
                mean += weights[i] * columns[j, i]
            mean /= total
        for i in range(n):
            columns[j, i] = (columns[j, i] - mean) * math.sqrt(weights[i])
        center[j] = first + mean
    return columns, center, total


@kernel
def _factorise(gram: Floats) -> None:
    cholesky(gram, len(gram))


@kernel
def _last_on_the_others(factor: Floats, center: Floats) -> tuple[Floats, float, int]:
    p = len(center) - 1
    coef = np.empty(p)
    for j in range(p):
        coef[j] = factor[p, j]
    solve_upper(factor, coef, p)
    offset, rank = center[p], 0
    for j in range(p):
        offset -= coef[j] * center[j]
        rank += factor[j, j] > 0.0
    return coef, offset, rank


@kernel
def whiten(X: Floats, center: Floats, factor: Floats, size: int) -> Floats:
    """L^-1 (x - center) for each row x."""
    whitened, row = np.empty((len(X), size)), np.empty(size)
    for i in range(len(X)):
        for j in range(size):
            row[j] = X[i, j] - center[j]
        solve_lower(factor, row, size)
        for j in range(size):
            whitened[i, j] = row[j]
    return whitened


def quadratic_forms(X: Floats, center: Floats, factor: Floats) -> Floats:
    """(x - center)' (L L')^-1 (x - center) for each row x."""
    whitened = whiten(X, center, factor, len(center))
    return np.vecdot(whitened, whitened)
