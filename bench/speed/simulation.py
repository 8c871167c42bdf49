"""Simulation studies beside vectorised NumPy, in the chunk size that suits NumPy best."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import effortkit as ek

from ..harness import Case, time_side_by_side

POPULATION = ek.studies.PowerLaw(np.arange(50, 1501, 50))
RIVALS = {multiple: multiple * POPULATION.median for multiple in (0.6, 0.8, 1.0, 1.19, 1.4)}
MEANS = ["mmre", "mmer", "pred25", "mae", "rmse", "sig"]
HARDER = ["mmre", "mmer", "pred25", "mae", "mdmre", "lsd"]


def six_means(y, e):
    error = e - y
    absolute = np.abs(error)
    relative = absolute / y
    return (
        relative.mean(-1),
        (absolute / e).mean(-1),
        -(relative <= 0.25).mean(-1),
        absolute.mean(-1),
        np.sqrt(np.einsum("...i,...i", error, error) / y.shape[-1]),
        np.abs(np.sign(error).mean(-1)),
    )


def six_with_median_and_log(y, e):
    absolute = np.abs(e - y)
    relative, logs = absolute / y, np.log(y) - np.log(e)
    shifted = logs + logs.var(-1, ddof=1, keepdims=True) / 2
    return (
        relative.mean(-1),
        (absolute / e).mean(-1),
        -(relative <= 0.25).mean(-1),
        absolute.mean(-1),
        np.sort(relative)[..., 14:16].mean(-1),
        np.sqrt(np.einsum("...i,...i", shifted, shifted) / (y.shape[-1] - 1)),
    )


def numpy_study(measures, n_replicates, chunk, refitted):
    """Pairwise wins only: effortkit also tallies ties, first places and four moments."""
    rng, wins, median = np.random.default_rng(0), 0, POPULATION.median
    estimates = np.array(list(RIVALS.values()))[:, None]
    design = np.c_[np.ones(30), np.log(POPULATION.sizes)]
    hat = design @ np.linalg.pinv(design)
    for _ in range(n_replicates // chunk):
        y = median * np.exp(POPULATION.sigma * rng.standard_normal((chunk, 30)))
        values = np.array(measures(y, estimates[: 5 - refitted]))
        if refitted:
            training = np.log(median) + POPULATION.sigma * rng.standard_normal((chunk, 30))
            values = np.hstack([values, measures(y, np.exp(training @ hat)[None])])
        wins += (values[:, :, None] < values[:, None]).sum(-1)
    return wins


def ours(metrics, n_replicates, rivals=RIVALS, **options):
    return partial(
        ek.simulate, POPULATION, rivals, metrics, n_replicates=n_replicates, rng=0, **options
    )


def beside_numpy(metrics, measures, refitted=False):
    chunks = [100, 250, 500, 2000]
    trials = [partial(numpy_study, measures, 10_000, chunk, refitted) for chunk in chunks]
    chunk = chunks[np.argmin(time_side_by_side(*trials, rounds=2))]
    rivals = RIVALS | ({1.4: "log-linear"} if refitted else {})
    return ours(metrics, 300_000, rivals), partial(numpy_study, measures, 300_000, chunk, refitted)


def on_a_table():
    table = ek.datasets.ucp28()
    actual, rivals = table["actual"].to_numpy(), table.filter(like="model").iloc[:, :5]
    estimates = rivals.to_numpy().T.copy()

    def theirs():
        rng, wins = np.random.default_rng(0), 0
        for _ in range(400):
            rows = rng.integers(28, size=(250, 28))
            values = np.array(six_means(actual[rows], estimates.take(rows, axis=1)))
            wins += (values[:, :, None] < values[:, None]).sum(-1)

    population = ek.studies.Resampled(actual)
    return partial(ek.simulate, population, rivals, MEANS, n_replicates=100_000, rng=0), theirs


def sweep_of_noise():
    options = {"sigma": [0.2, 0.4, 0.6, 0.8], "n_replicates": 25_000, "rng": 0}
    return (
        partial(ek.studies.sweep, POPULATION, RIVALS, MEANS, **options),
        partial(numpy_study, six_means, 100_000, 250, False),
    )


def cases() -> Iterator[Case]:
    work = "simulate 300,000 x 30 projects x 5 rivals"
    yield Case(f"{work}, 6 means", "NumPy", 10, partial(beside_numpy, MEANS, six_means))
    harder = partial(beside_numpy, HARDER, six_with_median_and_log)
    yield Case(f"{work}, with MdMRE and LSD", "NumPy", 10, harder)
    yield Case(f"{work}, one refitted", "NumPy", 2, partial(beside_numpy, MEANS, six_means, True))
    yield Case("simulate 100,000 resamples of a table, 5 rivals", "NumPy", 1, on_a_table)
    yield Case("sweep of 4 noise levels x 25,000", "NumPy, as many replicates", 1, sweep_of_noise)
    yield Case(
        "simulate 2,000,000 on two cores",
        "effortkit on one",
        1.7,
        lambda: (ours(MEANS, 2_000_000, workers=2), ours(MEANS, 2_000_000, workers=1)),
    )
