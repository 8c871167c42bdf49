"""Least squares, refitted in every replicate of a tile at once."""

import numpy as np

from ..._checks import Floats
from ..._jit import helper, kernel
from ..._linalg import cholesky, solve_upper
from ..._vectormath import exp, log
from ._tiles import aligned


@helper
def _copy_on_scale(source: Floats, logged: bool, out: Floats) -> None:
    values, target = source.reshape(-1), out.reshape(-1)
    for i in range(len(values)):
        target[i] = log(values[i]) if logged else values[i]


@helper
def _center(column: Floats, means: Floats) -> None:
    """Measured from the first project, a constant column becomes exactly zero."""
    n, lanes = column.shape
    for lane in range(lanes):
        means[lane] = 0.0
    for i in range(n):
        for lane in range(lanes):
            means[lane] += column[i, lane] - column[0, lane]
    for lane in range(lanes):
        means[lane] = means[lane] / n + column[0, lane]
    for i in range(n):
        for lane in range(lanes):
            column[i, lane] -= means[lane]


@kernel
def refit(
    train_drivers: Floats, train_actual: Floats, drivers: Floats, logged: bool, out: Floats
) -> None:
    """Fits each replicate's training sample, on logarithms or not, and estimates its `drivers`."""
    p, n, lanes = drivers.shape[1:]
    columns, new = aligned((p + 1, n, lanes)), aligned((p, n, lanes))
    means, slopes = np.empty((p + 1, lanes)), np.empty((p, lanes))
    grams, gram, solved = np.empty((p + 1, p + 1, lanes)), np.empty((p + 1, p + 1)), np.empty(p)
    for t in range(len(out)):
        if t < len(drivers):  # fixed drivers are prepared once
            _copy_on_scale(drivers[t], logged, new)
            _copy_on_scale(train_drivers[t], logged, columns[:p])
            for j in range(p):
                _center(columns[j], means[j])
        _copy_on_scale(train_actual[t : t + 1], logged, columns[p:])
        _center(columns[p], means[p])
        for j in range(p + 1):
            for k in range(j + 1):
                for lane in range(lanes):
                    grams[j, k, lane] = 0.0
                for i in range(n):
                    for lane in range(lanes):
                        grams[j, k, lane] += columns[j, i, lane] * columns[k, i, lane]
        for lane in range(lanes):
            for j in range(p + 1):
                for k in range(j + 1):
                    gram[j, k] = grams[j, k, lane]
            cholesky(gram, p + 1)
            for j in range(p):
                solved[j] = gram[p, j]
            solve_upper(gram, solved, p)
            for j in range(p):
                slopes[j, lane] = solved[j]
        for i in range(n):
            for lane in range(lanes):
                out[t, i, lane] = means[p, lane]
            for j in range(p):
                for lane in range(lanes):
                    out[t, i, lane] += slopes[j, lane] * (new[j, i, lane] - means[j, lane])
        if logged:
            estimates = out[t].reshape(-1)
            for i in range(len(estimates)):
                estimates[i] = exp(estimates[i])
