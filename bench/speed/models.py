"""The voting ensemble's models and the baselines."""

import warnings
from functools import partial

import numpy as np

from effortkit import models
from effortkit._checks import ExtrapolationWarning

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


def leave_one_out(name, n, d):
    """The peer refits the same estimator, so both give the same estimates."""
    from sklearn.model_selection import LeaveOneOut, cross_val_predict

    import effortkit as ek

    X, y = projects(n, d)
    model = getattr(models, name)()

    def theirs():
        with warnings.catch_warnings(action="ignore", category=ExtrapolationWarning):
            return cross_val_predict(model, X, y, cv=LeaveOneOut())

    return lambda: ek.evaluate(X, y, {name: model}, cv="loo").predictions[name], theirs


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


def atlm_fit():
    from sklearn.linear_model import LinearRegression

    X, y = projects(500, 10)
    return partial(models.ATLM().fit, X, y), partial(LinearRegression().fit, np.log(X), np.log(y))


def stepwise_fit():
    from sklearn.linear_model import LassoLarsIC

    X, y = projects(500, 10)
    theirs = partial(LassoLarsIC("aic").fit, np.log(X), np.log(y))
    return partial(models.StepwiseLogLinear().fit, X, y), theirs


def cases():
    yield Case(f"ANFIS fit, 300 x 3, 27 rules, {EPOCHS} epochs", "anfis-toolbox", 10, anfis_fit)
    for d in (6, 20):
        work = f"GRNN prediction, 1000 x 1000, {d} drivers"
        yield Case(work, "scikit-learn rbf_kernel", 2, partial(grnn_predict, d))
    for name in ("Analogy", "ATLM", "LP4EE", "StepwiseLogLinear", "MultipleRegression"):
        prepare = partial(leave_one_out, name, 200, 6)
        yield Case(f"Leave-one-out of {name}, 200 x 6", "cross_val_predict", 30, prepare)
    yield Case("LP4EE fit, 500 x 10", "SciPy linprog (HiGHS)", 2, lp4ee_fit)
    yield Case("ATLM fit, 500 x 10", "scikit-learn LinearRegression", 2, atlm_fit)
    yield Case("StepwiseLogLinear fit, 500 x 10", "scikit-learn LassoLarsIC", 2, stepwise_fit)
    for n in (500, 50_000):
        work = f"Analogy fit and prediction, {n:,} x 5"
        yield Case(work, "scikit-learn KNeighborsRegressor", 2, partial(analogy, n, 5))
