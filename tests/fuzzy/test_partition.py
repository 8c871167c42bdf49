import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import differential_evolution

from effortkit.fuzzy import cmeans, fit_partition, memberships

RNG = np.random.default_rng(0)
SAMPLES = {"skewed": RNG.lognormal(size=60).round(1), "even": RNG.uniform(0, 100, 150)}


def squared_errors(genes, shape, x, targets):
    """For a population of genes, one column each."""
    genes, c = genes.reshape(len(genes), -1, 1), len(targets)
    if shape == "gaussian":
        degrees = np.exp(-0.5 * ((x - genes[:c]) / genes[c:]) ** 2)
    else:
        knots = np.sort(genes, axis=0)
        left, right = (knots[::2], knots[1::2]) if shape == "trapezoid" else (knots[:-1], knots[1:])
        edges = np.clip((x - left) / (right - left + 1e-100), 0, 1)
        degrees = -np.diff(edges, axis=0, prepend=1, append=0)
    return ((degrees - targets[:, None]) ** 2).sum(axis=(0, 2))


@pytest.mark.parametrize("shape", ["trapezoid", "triangle", "gaussian"])
@pytest.mark.parametrize(("sample", "c"), [("skewed", 2), ("skewed", 4), ("even", 3)])
def test_loss_is_no_worse_than_differential_evolution(shape, sample, c):
    x = SAMPLES[sample]
    partition = fit_partition(x, c, shape=shape, rng=0)
    targets = memberships(x, partition.curves())
    assert partition.loss == pytest.approx(((memberships(x, partition) - targets) ** 2).sum())
    bounds = [(x.min(), x.max())] * (2 * c - 2 if shape == "trapezoid" else c)
    bounds += [(0.01, np.ptp(x))] * c * (shape == "gaussian")
    options = {"vectorized": True, "updating": "deferred", "polish": False, "maxiter": 200}
    peer = differential_evolution(
        squared_errors, bounds, (shape, x, targets.T), tol=1e-8, rng=0, **options
    )
    assert partition.loss <= peer.fun + 1e-9


@given(
    st.lists(st.floats(-1e6, 1e6), min_size=2, max_size=30).filter(lambda x: len(set(x)) > 1),
    st.sampled_from(["trapezoid", "triangle", "cmeans"]),
)
def test_memberships_sum_to_one_everywhere(x, shape):
    partition = fit_partition(x, shape=shape, rng=0)
    everywhere = np.append(x, np.linspace(-2e6, 2e6, 41))
    np.testing.assert_allclose(memberships(everywhere, partition).sum(axis=1), 1, atol=1e-12)


def test_centres_are_those_of_cmeans_on_the_repeated_values():
    x = np.repeat([0, 1, 2, 10, 11, 12, 20, 21, 22], [9, 1, 1, 1, 5, 1, 2, 2, 7])
    partition = fit_partition(x, rng=0)
    expected = cmeans(x, len(partition), n_init=10, tol=1e-10, rng=0).centers[:, 0]
    np.testing.assert_allclose(partition.centers, expected, atol=1e-5)


def test_a_rating_gets_one_set_for_each_level():
    partition = fit_partition([1, 1, 2, 4, 4], rng=0)
    assert memberships([1, 2, 3, 4], partition)[:, 1].tolist() == [0, 1, 0.5, 0]
    assert partition.loss == 0
    assert fit_partition([1, 1, 2, 4, 4], shape="gaussian", rng=0).loss < 1e-9


def test_it_prints_plots_and_repeats():
    partition = fit_partition(SAMPLES["even"], 3, rng=5)
    assert partition.sets == fit_partition(SAMPLES["even"], 3, rng=5).sets
    assert "Trapezoid(-inf, -inf" in str(partition)
    assert len(partition.plot().lines) == 6


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([1, 1, 1], {}, "distinct points"),
        ([], {}, "empty"),
        ([1, np.nan], {}, "row 1"),
        ([1, 2], {"shape": "triangel"}, "Did you mean 'triangle'"),
        ([1, 2], {"n_sets": 51}, "n_sets"),
    ],
)
def test_bad_input_is_refused(x, options, message):
    with pytest.raises(ValueError, match=message):
        fit_partition(x, **options)
