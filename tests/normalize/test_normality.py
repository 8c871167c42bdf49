import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

import effortkit as ek
from effortkit.normalize import mahalanobis_outliers, mardia_test, pearson_test


def test_distances_agree_with_scipy():
    data = np.random.default_rng(0).normal(size=(50, 3))
    data[7] = [4, -4, 4]
    inverse = np.linalg.inv(np.cov(data.T, bias=True))
    expected = cdist(data, [data.mean(axis=0)], "mahalanobis", VI=inverse).ravel() ** 2
    found = mahalanobis_outliers(data)
    np.testing.assert_allclose(found.distances, expected)
    assert found.rows.tolist() == list(found.to_frame().index) == [7]


def test_the_papers_limit():
    found = mahalanobis_outliers(ek.datasets.mobile38().drop(columns="app"))
    assert found.limit == pytest.approx(14.86, abs=0.005)
    assert len(found.rows) == 0
    assert "0 of 38" in repr(found)


@pytest.mark.parametrize("shape", [(12, 4), (150, 3), (500, 20)])
def test_mardia_against_the_sum_over_pairs(shape):
    data = np.random.default_rng(0).gamma(9, size=shape)
    n, k = shape
    centered = data - data.mean(axis=0)
    products = centered @ np.linalg.inv(centered.T @ centered / n) @ centered.T
    result = mardia_test(data)
    assert result.skewness == pytest.approx(np.mean(products**3))
    assert result.kurtosis == pytest.approx(np.mean(products.diagonal() ** 2))
    degrees = k * (k + 1) * (k + 2) / 6
    assert result.skewness_p_value == pytest.approx(stats.chi2.sf(n * result.skewness / 6, degrees))
    excess = abs(result.kurtosis - k * (k + 2)) / np.sqrt(8 * k * (k + 2) / n)
    assert result.kurtosis_p_value == pytest.approx(2 * stats.norm.sf(excess))


def test_pearson_against_scipy():
    values = np.random.default_rng(0).gamma(5, size=200)
    edges = stats.norm.ppf(np.linspace(0, 1, 11), values.mean(), values.std(ddof=1))
    expected = stats.chisquare(np.histogram(values, edges)[0], ddof=2)
    result = pearson_test(values, bins=10)
    assert (result.statistic, result.p_value) == pytest.approx(tuple(expected))
    assert result.skewness == pytest.approx(stats.skew(values, bias=False))
    assert result.kurtosis == pytest.approx(stats.kurtosis(values, fisher=False, bias=False))


def test_pearson_holds_its_level():
    samples = np.random.default_rng(0).normal(size=(600, 40))
    assert 0.03 < np.mean([pearson_test(sample).p_value < 0.05 for sample in samples]) < 0.09


@pytest.mark.parametrize(
    ("function", "data", "message"),
    [
        (pearson_test, [1, 2, 3], "at least 4"),
        (pearson_test, [2] * 9, "differ"),
        (pearson_test, [1, 2, 3, np.inf], "row 3"),
        (mardia_test, np.eye(3), "at least 4 rows"),
        (mahalanobis_outliers, [[1, 2], [2, 4], [3, 6], [5, 10]], "'x1'"),
    ],
)
def test_refusals(function, data, message):
    with pytest.raises(ValueError, match=message):
        function(data)
