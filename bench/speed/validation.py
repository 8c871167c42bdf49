"""Cross-validation and conformal intervals."""

import warnings

import numpy as np

import effortkit as ek

from ..harness import Case


def projects(n, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.lognormal(3, 0.6, (n, 4))
    return X, X @ [4, 3, 2, 1] * rng.lognormal(0, 0.3, n)


def against_cross_val_predict(n, cv, own, frame=False):
    import pandas as pd
    from sklearn.linear_model import LinearRegression
    from sklearn.model_selection import KFold, cross_val_predict

    X, y = projects(n)
    X = pd.DataFrame(X).add_prefix("driver") if frame else X
    peer, folds = LinearRegression(), KFold(n if cv == "loo" else cv)
    model = ek.models.NormalizingRegression("none") if own else peer
    return (
        lambda: ek.evaluate(X, y, model, cv=cv, rng=0),
        lambda: cross_val_predict(peer, X, y, cv=folds),
    )


def against_mapie(n, m, own=False):
    from mapie.regression import CrossConformalRegressor
    from sklearn.linear_model import LinearRegression
    from sklearn.model_selection import LeaveOneOut

    (X, y), new = projects(n), projects(m, seed=1)[0]

    def ours():
        if own:
            model = ek.models.NormalizingRegression("none")
        else:
            model = ek.uncertainty.Conformal(LinearRegression())
        with warnings.catch_warnings(action="ignore"):
            return model.fit(X, y).predict_interval(new)

    def peer():
        cv = LeaveOneOut() if n <= 100 else 10
        model = CrossConformalRegressor(LinearRegression(), 0.8, cv=cv, random_state=0)
        return model.fit_conformalize(X, y).predict_interval(new)

    return ours, peer


def cases():
    for work, goal, arguments in [
        ("leave-one-out of our linear model, 100 rows", 30, (100, "loo", True)),
        ("10 folds of our linear model, 500 rows", 2, (500, 10, True)),
        ("10 folds of LinearRegression, 500 rows in pandas", 2, (500, 10, False, True)),
        ("10 folds of LinearRegression, 500 rows", None, (500, 10, False)),
    ]:
        yield Case(
            work, "cross_val_predict", goal, lambda a=arguments: against_cross_val_predict(*a)
        )
    for work, goal, arguments in [
        ("jackknife+ of our linear model, 60 rows, 20 new", 2, (60, 20, True)),
        ("jackknife+ of LinearRegression, 60 rows, 20 new", 2, (60, 20)),
        ("CV+ of LinearRegression, 2,000 rows, 2,000 new", 2, (2000, 2000)),
    ]:
        yield Case(work, "MAPIE", goal, lambda a=arguments: against_mapie(*a))
