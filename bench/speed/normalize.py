"""The Johnson regression, and the transforms and tests on their own."""

import numpy as np

import effortkit as ek

from ..harness import Case
from . import _johnson_reference as reference

SCIPY = "NumPy and SciPy's L-BFGS-B with the analytic gradient"


def skewed(n, k):
    return np.exp(np.random.default_rng(0).normal(size=(n, k)) @ (0.5 * np.eye(k) + 0.15))


def pruning():
    data = ek.datasets.mobile38().drop(columns="app").to_numpy(float)
    X, y = data[:, 1:].copy(), data[:, 0].copy()
    model = ek.models.NormalizingRegression(prune=True, min_kept=None)
    return lambda: model.fit(X, y), lambda: reference.prune(X, y)


def joint_transform():
    data = skewed(100_000, 4)
    return lambda: ek.normalize.johnson_sb(data), lambda: reference.johnson_bounds(data)


def outliers():
    from sklearn.covariance import EmpiricalCovariance

    data, peer = skewed(100_000, 4), EmpiricalCovariance()
    return lambda: ek.normalize.mahalanobis_outliers(data), lambda: peer.fit(data).mahalanobis(data)


def mardia():
    data = skewed(1000, 4)

    def over_pairs():
        centered = data - data.mean(axis=0)
        products = centered @ np.linalg.inv(centered.T @ centered / len(data)) @ centered.T
        return np.vdot(products * products, products), np.mean(products.diagonal() ** 2)

    return lambda: ek.normalize.mardia_test(data), over_pairs


def pearson():
    from scipy import stats

    values = skewed(1000, 1).ravel()

    def by_scipy():
        edges = stats.norm.ppf(np.linspace(0, 1, 12), values.mean(), values.std(ddof=1))
        return stats.chisquare(np.histogram(values, edges)[0], ddof=2)

    return lambda: ek.normalize.pearson_test(values), by_scipy


def cases():
    yield Case("NormalizingRegression with pruning, 38 apps", SCIPY, 20, pruning)
    yield Case("johnson_sb, 100,000 x 4", SCIPY, 1, joint_transform)
    yield Case("mahalanobis_outliers, 100,000 x 4", "EmpiricalCovariance", 1, outliers)
    yield Case("mardia_test, 1,000 x 4", "NumPy over all pairs", 1, mardia)
    yield Case("pearson_test, 1,000 values", "scipy.stats.chisquare", 1, pearson)
