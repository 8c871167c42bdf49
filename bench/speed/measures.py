"""Measures beside the NumPy and polars one-liners."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import effortkit as ek

from ..harness import Case, time_side_by_side

SEVEN = ["mmre", "pred25", "mmer", "mae", "rmse", "sig", "sig_left"]


def projects(*shape):
    rng = np.random.default_rng(0)
    actual = rng.lognormal(6, 1, shape)
    return actual, actual * rng.lognormal(0, 0.5, shape)


def numpy_sig_left(y, e):
    n = y.shape[-1]
    return np.sign(e - y) @ np.arange(n, 0.0, -1) * 2 / (n * (n + 1))


def numpy_ordered_sig_left(y, e):
    order = e.argsort()
    return numpy_sig_left(y[order], e[order])


def numpy_sa(y, e):
    n = len(y)
    return 1 - np.mean(np.abs(y - e)) * n * (n - 1) / (np.sort(y) @ np.arange(1.0 - n, n, 2) * 2)


def numpy_seven(y, e):
    n = len(y)
    error = e - y
    absolute, signs = np.abs(error), np.sign(error)
    relative = absolute / y
    return (
        relative.mean(),
        np.count_nonzero(relative <= 0.25) / n,
        (absolute / e).mean(),
        absolute.mean(),
        np.sqrt(error @ error / n),
        signs.mean(),
        signs @ np.arange(n, 0.0, -1) * 2 / (n * (n + 1)),
    )


ONE_LINERS = {
    "mmre": (4, lambda y, e: np.mean(np.abs(y - e) / y)),
    "pred": (4, lambda y, e: np.mean(np.abs(y - e) / y <= 0.25)),
    "mae": (4, lambda y, e: np.mean(np.abs(y - e))),
    "sig": (4, lambda y, e: np.mean(np.sign(e - y))),
    "sig_left": (4, numpy_sig_left),
    "mdmre": (2, lambda y, e: np.median(np.abs(y - e) / y)),
    "log_bias": (1, lambda y, e: np.mean(np.log(e / y))),
    "sa": (1, numpy_sa),
}
ALONG_AXIS = {
    "mmre": lambda y, e: np.mean(np.abs(y - e) / y, axis=-1),
    "mae": lambda y, e: np.mean(np.abs(y - e), axis=-1),
    "mdmre": lambda y, e: np.median(np.abs(y - e) / y, axis=-1),
}


def beside(ours, theirs, *shape, convert=np.asarray):
    def prepare():
        y, e = map(convert, projects(*shape))
        return partial(ours, y, e), partial(theirs, y, e)

    return prepare


def beside_polars(n):
    import polars as pl

    frame = pl.DataFrame(dict(zip("ye", projects(n), strict=True)))
    mmre = ((pl.col("y") - pl.col("e")).abs() / pl.col("y")).mean()
    query = frame.lazy().select(mmre)
    engines = [partial(query.collect, engine=engine) for engine in ("in-memory", "streaming")]
    times = time_side_by_side(*engines)
    return partial(ek.mmre, frame["y"], frame["e"]), engines[times.index(min(times))]


def in_njit():
    from numba import njit

    @njit
    def ours(y, e):
        return sum([ek.mmre(y[i], e[i]) for i in range(len(y))])

    @njit
    def theirs(y, e):
        return sum([np.mean(np.abs(y[i] - e[i]) / y[i]) for i in range(len(y))])

    return beside(ours, theirs, 1000, 100)()


def as_series(values):
    import pandas as pd

    return pd.Series(values)


def as_type(dtype, values):
    return np.ceil(values).astype(dtype)


def cases() -> Iterator[Case]:
    for name, (goal, one_liner) in ONE_LINERS.items():
        for n in (30, 1000, 100_000, 10_000_000):
            yield Case(f"{name}, n = {n:,}", "NumPy", goal, beside(getattr(ek, name), one_liner, n))
    for n in (1_000_000, 10_000_000):
        yield Case(f"mmre of polars columns, n = {n:,}", "polars", 2, partial(beside_polars, n))
    mmre = ONE_LINERS["mmre"][1]
    yield Case(
        "mmre of Series, n = 1,000", "pandas", 4, beside(ek.mmre, mmre, 1000, convert=as_series)
    )
    of_lists = beside(
        ek.mmre, lambda y, e: mmre(np.array(y), np.array(e)), 30, convert=np.ndarray.tolist
    )
    yield Case("mmre of lists, n = 30", "NumPy", 1, of_lists)
    for dtype in ("float32", "int64"):
        typed = beside(ek.mmre, mmre, 1_000_000, convert=partial(as_type, dtype))
        yield Case(f"mmre of {dtype}, n = 1,000,000", "NumPy", 2, typed)
    ordered = beside(lambda y, e: ek.sig_left(y, e, order_by=e), numpy_ordered_sig_left, 100_000)
    yield Case("sig_left with order_by, n = 100,000", "NumPy, ignoring ties", 1, ordered)
    yield Case("mmre inside @njit, 1,000 x 100", "NumPy inside @njit", 2, in_njit)
    for name, along_axis in ALONG_AXIS.items():
        batches = beside(getattr(ek, name), along_axis, 100_000, 30)
        yield Case(f"{name}, 100,000 batches of 30", "NumPy along an axis", 6, batches)
    for n, goal in (30, 5), (1000, 5), (1_000_000, 20), (10_000_000, 20):
        seven = beside(lambda y, e: ek.score(y, e, SEVEN), numpy_seven, n)
        yield Case(f"score of 7 measures, n = {n:,}", "NumPy, sharing temporaries", goal, seven)
