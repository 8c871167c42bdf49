"""The stepwise model and the regression on its effects, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from effortkit.models import MultipleRegression, StepwiseLogLinear


def projects(seed=0, n=80):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.lognormal(3, 0.7, (n, 4)), columns=["size", "skill", "a", "b"])
    frame["proxy"] = frame["size"] / frame["skill"] ** 0.5 * rng.lognormal(0, 0.25, n)
    frame["language"] = rng.choice(["c", "go", "java", "sql"], n)
    y = frame["size"] / frame["skill"] ** 0.5 * frame["a"] ** 0.07
    return frame, 9 * y * np.where(frame["language"] == "sql", 0.6, 1) * rng.lognormal(0, 0.3, n)


def candidates(frame):
    logs = np.log(frame.drop(columns="language")).rename(columns="ln({})".format)
    return logs.join(pd.get_dummies(frame[["language"]], prefix_sep="=", dtype=float))


def regress(terms, names, y):
    return sm.OLS(np.log(y), terms[sorted(names)].assign(const=1.0)).fit()


def slow_stepwise(terms, y, significance):
    chosen = set()
    while True:
        moves = [chosen, *(chosen ^ {name} for name in terms)]
        best = min(moves, key=lambda names: round(regress(terms, names, y).aic, 7))
        if best == chosen:
            break
        chosen = best
    while (p := regress(terms, chosen, y).pvalues.drop("const")).max() > significance:
        chosen.remove(p.idxmax())
    return regress(terms, chosen, y)


@pytest.mark.parametrize(("seed", "significance"), [(0, 0.05), (1, 0.05), (2, 0.001), (3, 0.9)])
def test_terms_are_chosen_by_aic_and_then_by_f(seed, significance):
    frame, y = projects(seed)
    model = StepwiseLogLinear(significance).fit(frame, y)
    reference = slow_stepwise(candidates(frame), y, significance)
    assert {**model.terms_, "const": model.intercept_} == pytest.approx(dict(reference.params))
    np.testing.assert_allclose(model.predict(frame), np.exp(reference.fittedvalues))


def test_summary_and_parametric_interval():
    frame, y = projects()
    model = StepwiseLogLinear().fit(frame, y)
    reference, summary = regress(candidates(frame), model.terms_, y), model.summary().to_frame()
    np.testing.assert_allclose(summary["standard error"], reference.bse[summary.index])
    np.testing.assert_allclose(summary["F"], reference.tvalues[summary.index] ** 2)
    np.testing.assert_allclose(summary["p"], reference.pvalues[summary.index])
    np.testing.assert_allclose(
        model.predict_interval(frame, 0.9, method="parametric"),
        np.exp(reference.get_prediction().conf_int(obs=True, alpha=0.1)),
    )


def test_effects_split_the_terms_by_sign():
    frame, y = projects()
    model = StepwiseLogLinear().fit(frame, y)
    coefficients = pd.Series(model.terms_)
    parts = candidates(frame)[coefficients.index] * coefficients
    direct, inverse = model.effects(frame).T
    assert coefficients["ln(size)"] > 0 > coefficients["language=sql"]
    np.testing.assert_allclose(direct, parts.loc[:, coefficients > 0].sum(axis=1))
    np.testing.assert_allclose(inverse, parts.loc[:, coefficients < 0].sum(axis=1))
    np.testing.assert_allclose(model.explain(frame).to_frame()["inverse effect"], inverse)


def test_without_a_useful_term_the_estimate_is_the_geometric_mean():
    X, y = [[1], [2], [1], [2]], [10, 10, 40, 40]
    model = StepwiseLogLinear().fit(X, y)
    assert model.terms_ == {}
    assert model.summary().to_frame().empty
    np.testing.assert_allclose(model.predict(X), 20)
    low, high = model.predict_interval(X, method="parametric")[0]
    assert low * high == pytest.approx(400)
    np.testing.assert_allclose(MultipleRegression().fit(X, y).predict(X), 25)


def test_zeros_and_negative_drivers_keep_their_place():
    rng = np.random.default_rng(0)
    X = np.c_[rng.integers(0, 9, 40), rng.normal(0, 1, 40)]
    model = StepwiseLogLinear().fit(X, (1 + X[:, 0]) ** 2 * np.exp(-X[:, 1]))
    assert model.terms_ == pytest.approx({"ln(1 + x0)": 2, "x1": -1})


@pytest.mark.parametrize("inputs", ["effects", "log-effects", "drivers"])
def test_multiple_regression_is_ordinary_least_squares(inputs):
    frame, y = projects()
    effects = StepwiseLogLinear().fit(frame, y).effects(frame)
    effects -= effects.mean(axis=0)
    design = {
        "effects": np.exp(effects),
        "log-effects": effects,
        "drivers": pd.get_dummies(frame, drop_first=True, dtype=float),
    }[inputs]
    reference = sm.OLS(y, sm.add_constant(design)).fit()
    model = MultipleRegression(inputs).fit(frame, y)
    np.testing.assert_allclose([model.intercept_, *model.coef_], reference.params)
    floor = StepwiseLogLinear().fit(frame, y).predict(frame) / 3 if inputs == "effects" else 0
    floored = np.maximum(reference.fittedvalues, floor)
    np.testing.assert_allclose(model.predict(frame), floored)


@pytest.mark.parametrize("model", [StepwiseLogLinear(5), MultipleRegression("effect")])
def test_bad_parameters_are_named(model):
    with pytest.raises(ValueError, match=r"significance must|Did you mean 'effects'"):
        model.fit(*projects())
