import itertools
import pickle

import numpy as np
import pandas as pd
import pytest

from effortkit.fuzzy import (
    ClusterCurve,
    Gaussian,
    MamdaniSystem,
    Trapezoid,
    Triangle,
)

THREE = [Triangle(0, 0, 5, name="low"), Triangle(0, 5, 10), Triangle(5, 10, 10, name="high")]
TWO_RULES = [((0,), 0), ((1,), 1)]


def by_integration(system, X, low, high):
    """Clip, aggregate and integrate on a fine grid whose cells end on multiples of 1/2."""
    y = low + (np.arange((high - low) * 2000) + 0.5) / 2000
    outputs = [shape(y) for shape in system.output]
    centroids = []
    for row in X:
        levels = np.zeros(len(outputs))
        for conditions, k in system.rules:
            terms = zip(system.inputs, conditions, row, strict=True)
            strength = min(sets[i](x) for sets, i, x in terms if i is not None)
            levels[k] = max(levels[k], strength)
        aggregate = np.minimum(levels[:, None], outputs).max(axis=0)
        centroids.append((aggregate * y).sum() / aggregate.sum())
    return centroids


def random_set(rng, kind):
    if kind == "gaussian" or (kind == "mixed" and rng.random() < 0.5):
        return Gaussian(rng.uniform(0, 10), rng.uniform(0.2, 2))
    corners = np.sort(rng.integers(0, 20, 4)) / 2  # ties make upright edges and triangles
    return Trapezoid(*corners[:3], corners[3] + 0.5 * (corners[0] == corners[3]))


@pytest.mark.parametrize("kind", ["straight", "gaussian", "mixed"])
@pytest.mark.parametrize("n_inputs", [1, 2, 3, 4])
def test_centroid_matches_fine_integration(kind, n_inputs):
    rng = np.random.default_rng(n_inputs)
    inputs = [THREE, [Gaussian(mean, 2) for mean in (0, 5, 10)]] * 2
    grid = itertools.product(range(3), repeat=n_inputs)
    rules = [(conditions, rng.integers(6)) for conditions in grid]
    system = MamdaniSystem(inputs[:n_inputs], [random_set(rng, kind) for _ in range(6)], rules)
    X = rng.uniform(0, 10, (300, n_inputs))
    expected = by_integration(system, X[::60], -18, 28)
    assert system.evaluate(X)[::60] == pytest.approx(expected, abs=2e-6)


def test_bounds_any_input_shape_and_left_out_variables():
    curves = [ClusterCurve((2, 7), index) for index in (0, 1)]
    output = [Trapezoid(-np.inf, -np.inf, 2, 6), Gaussian(9, 2)]
    rules = [((0, None), 0), ((None, 0), 1), ((1, 0), 1)]
    system = MamdaniSystem([curves, [lambda x: np.sin(x) ** 2]], output, rules, bounds=(0, 10))
    X = np.random.default_rng(0).uniform(0, 10, (5, 2))
    assert system.evaluate(X) == pytest.approx(by_integration(system, X, 0, 10), abs=1e-6)


def test_faint_rules_keep_their_precision():
    output = [Gaussian(100, 5), Triangle(0, 1, 4)]
    system = MamdaniSystem([[Gaussian(0, 1), Gaussian(1000, 1)]], output, TWO_RULES)
    assert system.evaluate([30, 970]) == pytest.approx([100, 2], rel=1e-12)


def test_a_long_batch_equals_its_rows():
    system = MamdaniSystem([THREE], THREE, [((k,), k) for k in range(3)])
    x = np.random.default_rng(0).uniform(0, 10, 200_001)
    one_by_one = [system.evaluate(value)[0] for value in x[::10_000]]
    assert system.evaluate(x)[::10_000] == pytest.approx(one_by_one, rel=1e-13)


def test_rows_that_fire_no_rule():
    sets = [Triangle(0, 1, 2), Triangle(8, 9, 10)]
    system = MamdaniSystem([sets], [Triangle(0, 3, 3), Triangle(10, 20, 30)], TWO_RULES)
    x = [1, 4, 9, 50]
    with pytest.raises(ValueError, match="no rule fires for rows 1, 3"):
        system.evaluate(x)
    assert np.isnan(system.evaluate(x, unfired="nan")).tolist() == [False, True, False, True]
    assert system.nearest_rule(x).tolist() == [0, 0, 1, 1]
    assert system.evaluate(x, unfired="nearest") == pytest.approx([2, 2, 20, 20])


def test_rules_print_fire_and_survive_pickling():
    rules = [((0, 2), 0), ((None, 1), 2)]
    system = MamdaniSystem([THREE] * 2, THREE, rules, input_names=["size", "<b>"])
    assert system.describe_rules() == [
        "IF size IS low AND <b> IS high THEN output IS low",
        "IF <b> IS set 1 THEN output IS high",
    ]
    assert "size IS low" in str(system)
    assert "<b>" not in system._repr_html_()
    assert system.strengths([[1, 8]])[0] == pytest.approx([0.6, 0.4])
    swapped = pd.DataFrame({"<b>": [8], "size": [1]})
    assert pickle.loads(pickle.dumps(system)).evaluate(swapped) == system.evaluate([1, 8])
    assert system.plot(variable=0).get_xlabel() == "size"


@pytest.mark.parametrize(
    ("inputs", "output", "rules", "message"),
    [
        (THREE, THREE, TWO_RULES, "list of sets for each variable"),
        ([THREE], THREE, [], "at least one rule"),
        ([THREE], THREE, [((0, 1), 0)], "rule 0 must be"),
        ([THREE], THREE, [((3,), 0)], "index in rule 0"),
        ([THREE], THREE, [((0,), -1)], "index in rule 0"),
        ([THREE], [Triangle(1, 1, 1)], [((0,), 0)], "no area"),
        ([THREE], [Trapezoid(0, 1, np.inf, np.inf)], [((0,), 0)], "needs bounds"),
        ([THREE], [ClusterCurve((0, 1), 0)], [((0,), 0)], "Trapezoid, Triangle or Gaussian"),
        ([THREE] * 15, THREE, [((0,) * 15, 0)] * 100_001, "at most 100,000"),
    ],
)
def test_bad_systems_are_refused(inputs, output, rules, message):
    with pytest.raises(ValueError, match=message):
        MamdaniSystem(inputs, output, rules)


def test_bad_rows_are_refused():
    system = MamdaniSystem([THREE] * 2, THREE, [((0, 0), 0)])
    with pytest.raises(ValueError, match="not finite in row 1"):
        system.evaluate([[1, 1], [1, np.nan]])
    with pytest.raises(ValueError, match=r"shape \(n, 2\)"):
        system.evaluate([[1, 1, 1]])
