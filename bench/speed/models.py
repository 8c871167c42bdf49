"""The voting ensemble's models and the baselines."""

from functools import partial

import numpy as np

from effortkit import models
from effortkit.fuzzy import memberships

from ..harness import Case

EPOCHS = 50


def projects(n, d, seed=0):
    """Skewed drivers of falling importance, and effort with multiplicative noise."""
    rng = np.random.default_rng(seed)
    X = rng.lognormal(3, 0.7, (n, d))
    return X, np.exp(np.log(X) @ 0.5 ** np.arange(d) + rng.normal(0, 0.4, n))


def standardised(X):
    return (X - X.mean(axis=0)) / X.std(axis=0)


def anfis_fit():
    from anfis_toolbox import ANFISRegressor

    X, y = projects(300, 3)
    ours = models.ANFIS(n_sets=3, max_epochs=EPOCHS, early_stopping=False)
    theirs = ANFISRegressor(n_mfs=3, optimizer="hybrid", epochs=EPOCHS)
    return partial(ours.fit, X, y), partial(theirs.fit, standardised(np.log(X)), np.log(y))


def grnn_predict(d):
    from sklearn.metrics.pairwise import rbf_kernel

    X, y = projects(1000, d)
    new = np.clip(projects(1000, d, seed=1)[0], X.min(axis=0), X.max(axis=0))
    ours = models.GRNN().fit(X, y)
    past, queries = standardised(np.log(X)), standardised(np.log(new))
    sums = np.column_stack([np.log(y), np.ones(len(y))])

    def theirs():
        weighted, total = (rbf_kernel(queries, past, gamma=0.5 / ours.bandwidth_**2) @ sums).T
        return np.exp(weighted / total)

    return partial(ours.predict, new), theirs


def lp4ee_fit():
    from scipy.optimize import linprog

    X, y = projects(500, 10)
    # The dual has ten constraints, and is several times quicker to solve than the primal.
    theirs = partial(linprog, -y, A_ub=X.T, b_ub=np.zeros(10), bounds=(-1, 1))
    return partial(models.LP4EE().fit, X, y), theirs


def analogy(n, d):
    from sklearn.neighbors import KNeighborsRegressor

    X, y = projects(n, d)
    new = np.clip(projects(n, d, seed=1)[0], X.min(axis=0), X.max(axis=0))
    width = np.ptp(X, axis=0)
    peer = KNeighborsRegressor(3, algorithm="kd_tree", n_jobs=-1 if n > 5000 else None)
    return (
        lambda: models.Analogy().fit(X, y).predict(new),
        lambda: peer.fit(X / width, y).predict(new / width),
    )


def fit_and_predict(name, make_peer):
    X, y = projects(500, 10)
    ours, peer = getattr(models, name)(), make_peer()
    return lambda: ours.fit(X, y).predict(X), lambda: peer.fit(np.log(X), np.log(y)).predict(
        np.log(X)
    )


def linear():
    from sklearn.linear_model import LinearRegression

    return LinearRegression()


def lasso():
    from sklearn.linear_model import LassoLarsIC

    return LassoLarsIC("aic")


def vote():
    """A selected line, a plain line and two smooth nonlinear models: no library has the paper's."""
    from sklearn.ensemble import VotingRegressor
    from sklearn.neighbors import KNeighborsRegressor
    from sklearn.svm import SVR

    members = [lasso(), linear(), KNeighborsRegressor(weights="distance"), SVR()]
    return VotingRegressor([(type(member).__name__, member) for member in members])


def fuzzy_analogy_predict():
    X, y = projects(1000, 6)
    model = models.FuzzyAnalogy(alpha=2, log_skewed=False).fit(X, y)
    partitions, importances = model.partitions_.values(), np.array([*model.importances_.values()])

    def degrees(rows):
        return [memberships(x, p.sets).T for x, p in zip(rows.T, partitions, strict=True)]

    past, new = degrees(X), X[:200]

    def theirs():
        pairs = zip(degrees(new), past, strict=True)
        each = np.stack([np.minimum(a[..., None], b[:, None]).max(axis=0) for a, b in pairs], -1)
        order = np.argsort(-each)
        steps = np.diff(np.cumsum(importances[order], -1) ** 2, prepend=0)
        overall = np.vecdot(np.take_along_axis(each, order, -1), steps)
        weights = overall * (overall >= np.partition(overall, -5)[:, -5, None] * (1 - 1e-9))
        return weights @ y / weights.sum(axis=1)

    np.testing.assert_allclose(model.predict(new), theirs())
    return partial(model.predict, new), theirs


def cases():
    yield Case(f"ANFIS fit, 300 x 3, 27 rules, {EPOCHS} epochs", "anfis-toolbox", 10, anfis_fit)
    work = "GRNN prediction, 1,000 x 1,000, 20 drivers"
    yield Case(work, "scikit-learn's rbf_kernel", 2, partial(grnn_predict, 20))
    work = "FuzzyAnalogy prediction, 200 x 1,000, 6 drivers"
    yield Case(work, "the formula in NumPy", 1, fuzzy_analogy_predict)
    yield Case("LP4EE fit, 500 x 10", "SciPy's linprog (HiGHS)", 1, lp4ee_fit)
    work = "Analogy fit and prediction, 50,000 x 5"
    yield Case(work, "KNeighborsRegressor", 1, partial(analogy, 50_000, 5))
    for name, peer, make_peer in [
        ("ATLM", "LinearRegression", linear),
        ("StepwiseLogLinear", "LassoLarsIC", lasso),
        ("MultipleRegression", "LassoLarsIC", lasso),
        ("Mamdani", "LassoLarsIC (a simpler model)", lasso),
        ("Voting", "VotingRegressor of four (other models)", vote),
    ]:
        prepare = partial(fit_and_predict, name, make_peer)
        yield Case(f"{name} fit and prediction, 500 x 10", peer, 1, prepare)
