"""AutoEstimator, against the forest that most users would otherwise reach for."""

import warnings
from functools import partial

import numpy as np

from effortkit import models

from ..harness import Case
from .models import projects


def forest(n):
    from sklearn.ensemble import RandomForestRegressor

    return RandomForestRegressor(
        max_features=0.5,
        min_samples_leaf=2,
        max_samples=min(n, 8192) if n > 8192 else None,  # as many rows a tree as ours take
        n_jobs=-1 if n > 2000 else None,
        random_state=0,
    )


def fit(n, d):
    X, y = projects(n, d)
    return partial(models.AutoEstimator().fit, X, y), partial(forest(n).fit, X, np.log(y))


def predict(n, m):
    X, y = projects(n, 10)
    new = np.clip(projects(m, 10, seed=1)[0], X.min(axis=0), X.max(axis=0))
    ours, theirs = models.AutoEstimator().fit(X, y), forest(n).fit(X, np.log(y))
    theirs.set_params(n_jobs=-1)
    return partial(ours.predict, new), partial(theirs.predict, new)


def intervals():
    from mapie.regression import CrossConformalRegressor

    X, y = projects(500, 10)

    def theirs():
        with warnings.catch_warnings(action="ignore"):
            peer = CrossConformalRegressor(forest(500), confidence_level=0.8, cv=10)
            return peer.fit_conformalize(X, np.log(y)).predict_interval(X[:50])

    return lambda: models.AutoEstimator().fit(X, y).predict_interval(X[:50]), theirs


def cases():
    peer = "RandomForestRegressor"
    yield Case("fit 500 x 10", peer, 1, partial(fit, 500, 10))
    yield Case("fit 100,000 x 10", peer, 1, partial(fit, 100_000, 10))
    yield Case("20,000 estimates", peer, 1, partial(predict, 500, 20_000))
    yield Case("fit 500 x 10 with intervals", "MAPIE, random forest", 1, intervals)
