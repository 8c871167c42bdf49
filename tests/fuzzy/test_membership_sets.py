import numpy as np
import pytest

from effortkit.fuzzy import ClusterCurve, Gaussian, Trapezoid, Triangle, memberships, plot_sets


def test_shapes_match_their_formulas():
    x = np.linspace(-1, 9, 101)
    sets = [Trapezoid(0, 2, 4, 8), Triangle(1, 2, 6), Gaussian(3, 2), ClusterCurve((2.05, 7.05), 0)]
    expected = [
        np.interp(x, [0, 2, 4, 8], [0, 1, 1, 0]),
        np.interp(x, [1, 2, 6], [0, 1, 0]),
        np.exp(-((x - 3) ** 2) / 8),
        1 / (1 + ((x - 2.05) / (x - 7.05)) ** 2),
    ]
    np.testing.assert_allclose(memberships(x, sets).T, expected, atol=1e-14)
    assert [shape(5) for shape in sets] == pytest.approx([row[60] for row in expected])


def test_upright_and_open_sides():
    x = [-1e300, -1e-9, 0, 1, 1 + 1e-9, 1e300]
    assert Trapezoid(0, 0, 1, 1)(x).tolist() == [0, 0, 1, 1, 0, 0]
    assert Trapezoid(-np.inf, -np.inf, 1, 1)(x).tolist() == [1, 1, 1, 1, 0, 0]
    assert Trapezoid(0, 0, np.inf, np.inf)(x).tolist() == [0, 0, 1, 1, 1, 1]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Trapezoid(0, 2, 1, 3), "must not fall"),
        (lambda: Trapezoid(-np.inf, 0, 1, 3), "open side"),
        (lambda: Triangle(0, np.nan, 1), "b must be a number"),
        (lambda: Gaussian(0, 0), "sd above zero"),
        (lambda: ClusterCurve((1, 1), 0), "distinct"),
        (lambda: ClusterCurve((1, 2), 2), "index"),
        (lambda: Gaussian(0, 1)([0, np.nan]), "row 1"),
        (lambda: memberships([1], [lambda x: x + 1]), "from 0 to 1"),
        (lambda: memberships([1], [(0, 1, 2)]), "fuzzy sets"),
    ],
)
def test_bad_sets_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_plot_keeps_names_as_text():
    ax = plot_sets([Triangle(0, 1, 2, name="$low$"), Gaussian(2, 1)])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [r"\$low\$", "set 1"]
    assert ax.lines[0].get_ydata().max() == 1
