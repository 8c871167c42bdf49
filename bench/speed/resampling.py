"""The bootstrap and `compare` beside foostrap and SciPy, each with 9,999 resamples."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import effortkit as ek

from ..harness import Case
from .measures import projects

SIX = ["mmre", "mdmre", "pred25", "mmer", "mae", "sig"]


def bca_of_mmre(n):
    from foostrap import foostrap

    y, e = projects(n)
    return (
        partial(ek.bootstrap, y, e, ["mmre"], rng=0),
        lambda: foostrap(np.abs(y - e) / y, boot_samples=9999, random_state=0),
    )


def bca_of_six(n):
    from scipy import stats

    def six(y, e, axis):
        absolute = np.abs(e - y)
        relative = absolute / y
        means = [relative, relative <= 0.25, absolute / e, absolute, np.sign(e - y)]
        return np.stack([np.median(relative, axis), *(terms.mean(axis) for terms in means)])

    y, e = projects(n)
    return (
        partial(ek.bootstrap, y, e, SIX, rng=0),
        partial(stats.bootstrap, (y, e), six, paired=True, vectorized=True, batch=100, rng=0),
    )


def two_rivals(n):
    from scipy import stats

    y, e = projects(n)
    other = y * np.random.default_rng(1).lognormal(0, 0.55, n)

    def theirs():
        gaps = (np.abs(y - e) - np.abs(y - other),)
        stats.bootstrap(gaps, np.mean, batch=100, rng=0)
        stats.permutation_test(gaps, np.mean, permutation_type="samples", batch=100, rng=0)

    return partial(ek.compare, y, {"a": e, "b": other}, rng=0), theirs


def holm():
    p_values = np.random.default_rng(0).random(66)

    def theirs():
        order, corrected = p_values.argsort(), np.empty(66)
        corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(66, 0, -1))
        return np.minimum(corrected, 1)

    return partial(ek.studies.holm, p_values), theirs


def cases() -> Iterator[Case]:
    yield Case("BCa of MMRE, n = 30", "foostrap", 1, partial(bca_of_mmre, 30))
    yield Case("BCa of MMRE, n = 1,000", "foostrap", 4, partial(bca_of_mmre, 1000))
    six = partial(bca_of_six, 1000)
    yield Case("BCa of 6 measures, n = 1,000", "scipy.stats.bootstrap", 30, six)
    yield Case("compare 2 rivals, n = 1,000", "scipy.stats", 1, partial(two_rivals, 1000))
    yield Case("holm, 66 p-values", "NumPy, without checks", None, holm)
