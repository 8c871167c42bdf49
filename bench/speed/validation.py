"""Cross-validation, leak detection, and intervals around any regressor.

In cross-validation the peer refits the same estimator, so both give the same estimates.
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict

import effortkit as ek

from ..harness import THIRD_PARTY_DATA, Case
from .models import projects


def quietly(call):
    def run():
        with warnings.catch_warnings(action="ignore"):
            return call()

    return run


def leave_one_out(name, file=None):
    if file is None:
        X, y = projects(200, 6)
    else:
        chosen = ek.validation.select_drivers(_public_table(file))
        X, y = chosen.X, chosen.y
    model = getattr(ek.models, name)()
    theirs = partial(cross_val_predict, model, X, y, cv=LeaveOneOut())
    return partial(ek.evaluate, X, y, model, cv="loo"), quietly(theirs)


def _public_table(file):
    return ek.read_table((THIRD_PARTY_DATA / "public" / file).resolve(strict=True))


def across_tables():
    tables = {f"table {seed}": projects(300, 4, seed) for seed in range(5)}
    rivals = {"line": LinearRegression(), "ridge": Ridge()}

    def theirs():
        for X, y in tables.values():
            for model in rivals.values():
                np.abs(y - cross_val_predict(model, X, y, cv=KFold(10))).mean()

    return partial(ek.validation.benchmark, tables, rivals, cv=10, rng=0), theirs


def ten_folds():
    X, y = projects(500, 4)
    theirs = partial(cross_val_predict, Ridge(), X, y, cv=KFold(10))
    return partial(ek.evaluate, X, y, Ridge(), cv=10, rng=0), theirs


def leaks():
    X, y = projects(5000, 20)
    frame, effort = pd.DataFrame(X).add_prefix("driver"), pd.Series(y)
    theirs = partial(frame.corrwith, effort, method="spearman")
    return partial(ek.validation.find_leaks, frame, effort), theirs


def against_mapie(wrapper, regressor, n, m):
    from mapie.regression import CrossConformalRegressor

    (X, y), new = projects(n, 4), projects(m, 4, seed=1)[0]

    def theirs():
        cv = LeaveOneOut() if n <= 100 else 10
        model = CrossConformalRegressor(regressor(), 0.8, cv=cv, random_state=0)
        return model.fit_conformalize(X, y).predict_interval(new)

    return quietly(lambda: wrapper(regressor()).fit(X, y).predict_interval(new)), theirs


def cases():
    peer = "cross_val_predict"
    for name in ("Analogy", "ATLM", "LP4EE", "StepwiseLogLinear", "MultipleRegression"):
        yield Case(f"leave-one-out of {name}, 200 x 6", peer, 30, partial(leave_one_out, name))
    for name, file in [("LP4EE", "UCP_Dataset.csv"), ("MultipleRegression", "albrecht.arff")]:
        work = f"leave-one-out of {name}, {file}"
        yield Case(work, peer, 30, partial(leave_one_out, name, file))
    yield Case("evaluate, 10 folds of Ridge, 500 x 4", peer, 1, ten_folds)
    work = "benchmark, 2 regressors on 5 tables"
    yield Case(work, f"{peer}, without the tests", None, across_tables)
    yield Case("find_leaks, 5,000 x 20", "pandas: rank correlations alone", None, leaks)
    conformal, entropy = ek.uncertainty.Conformal, ek.uncertainty.EntropyErrorModel
    for work, *arguments in [
        ("jackknife+ of LinearRegression, 60 rows, 20 new", conformal, LinearRegression, 60, 20),
        ("jackknife+ of Ridge, 60 rows, 20 new", conformal, Ridge, 60, 20),
        ("CV+ of Ridge, 2,000 rows, 2,000 new", conformal, Ridge, 2000, 2000),
        ("EntropyErrorModel of Ridge, 60 rows, 20 new", entropy, Ridge, 60, 20),
    ]:
        yield Case(work, "MAPIE", 1, partial(against_mapie, *arguments))
