from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.special import entr, xlogy

from effortkit.fuzzy import ClusterCurve, Gaussian, Trapezoid, Triangle, entropy


def closed_form(x, corners, radius):
    a, b, c, d = corners

    def up_to(t):
        rising, falling = np.clip((t - a) / (b - a), 0, 1), np.clip((d - t) / (d - c), 0, 1)
        areas = [u * u / 4 - xlogy(u * u / 2, u) for u in (rising, falling)]
        return (b - a) * areas[0] - (d - c) * areas[1]

    return up_to(x + radius) - up_to(x - radius)


def by_quad(x, sets, radius, corners):
    ends = sorted({x - radius, x + radius, *(c for c in corners if abs(c - x) < radius)})
    return sum(
        quad(lambda t, shape=shape: entr(shape(t)), a, b, epsabs=1e-11, epsrel=0, limit=200)[0]
        for shape in sets
        for a, b in pairwise(ends)
    )


@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
@pytest.mark.parametrize("radius", [1e-5, 0.03, 0.7, 50])
def test_trapezoids_match_the_closed_form(scale, radius):
    rng = np.random.default_rng(0)
    corners = np.sort(rng.uniform(0, 10, (5, 4))) * scale
    x = np.append(rng.uniform(-1, 11, 25_000) * scale, corners)
    expected = sum(closed_form(x, four, radius * scale) for four in corners)
    found = entropy(x, [Trapezoid(*four) for four in corners], radius * scale)
    np.testing.assert_allclose(found, expected, rtol=0, atol=min(1e-9, 1e-11 * scale))


@pytest.mark.parametrize(
    "sets",
    [
        [Gaussian(2, 0.05), Gaussian(5, 3), Triangle(1, 5, 9)],
        [ClusterCurve((1, 2, 9), k) for k in range(3)],
        [ClusterCurve((1, 5), k, m=1.02) for k in range(2)],
        [ClusterCurve((1, 5), k, m=6) for k in range(2)],
        [lambda x: np.interp(x, [1, 2, 5, 9], [0, 0.8, 0.3, 1]), lambda x: 0.5 * (x > 2)],
    ],
)
def test_any_shape_matches_quad(sets):
    x = [-4, 1.1, 2.3, 8.9]
    expected = [by_quad(value, sets, 1.5, [1, 2, 3, 5, 9]) for value in x]
    np.testing.assert_allclose(entropy(x, sets, 1.5), expected, rtol=0, atol=1e-9)


def test_a_far_value_does_not_spoil_the_near_ones():
    sets = [ClusterCurve((1, 5), k) for k in range(2)]
    assert entropy([-1e12, 2, 1e12], sets, 1)[1] == pytest.approx(entropy(2, sets, 1), abs=1e-12)


@given(st.lists(st.floats(-99, 99), min_size=4, max_size=4), st.floats(-200, 200), st.floats(0, 50))
def test_never_negative_and_zero_where_memberships_are_crisp(corners, x, radius):
    a, b, c, d = sorted(corners)
    found = entropy(x, [Trapezoid(a, b, c, d)], radius)
    assert found >= 0
    low, high = x - radius, x + radius
    if high <= a or low >= d or b <= low <= high <= c:
        assert found == 0


def test_touching_an_edge_adds_exactly_nothing():
    sets = [Trapezoid(0, 1, 3, 4), Trapezoid(3, 4, 6, 7)]
    assert entropy([-1, 2, 5, 8], sets, 1).tolist() == [0, 0, 0, 0]


def test_shapes_and_radii():
    shape = Triangle(0, 1, 2)
    assert entropy(1, shape, 5) == pytest.approx(0.5)
    assert entropy([[1, 1]], shape, [[5, 0]]) == pytest.approx(np.array([[0.5, 0]]))
    assert entropy([], shape, 1).shape == (0,)


@pytest.mark.parametrize(
    ("x", "sets", "radius", "message"),
    [
        ([1, np.inf], [Gaussian(0, 1)], 1, "x is missing or not finite in row 1"),
        ([1], [Gaussian(0, 1)], -1, "radius"),
        ([1], [Gaussian(0, 1)], np.nan, "radius"),
        ([1], [Gaussian(0, 1)], [1, 2], "radius"),
        ([1], [], 1, "sets"),
        ([1], [lambda x: np.random.default_rng(0).random(len(x))], 1, "too irregular"),
    ],
)
def test_bad_input_is_refused(x, sets, radius, message):
    with pytest.raises(ValueError, match=message):
        entropy(x, sets, radius)
