import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import binomtest, bootstrap

from effortkit.auditing._inference import cut_blocks, share, skewed_ratio, slope


def test_the_share_of_independent_tasks_gets_wilsons_interval():
    for hits in (0, 8):
        expected = binomtest(hits, 8).proportion_ci(method="wilson")
        assert share(np.arange(8) < hits, np.arange(8), 0.95)[1:3] == pytest.approx(expected)


def test_runs_of_hits_widen_the_interval():
    hits, blocks = np.arange(1600) // 80 % 2 == 0, cut_blocks(1600, True)
    expected = binomtest(20, 40).proportion_ci(method="wilson")  # forty blocks, each of one mind
    assert share(hits, blocks, 0.95)[1:3] == pytest.approx(expected, abs=0.003)


def test_the_slope_within_groups_against_statsmodels():
    rng = np.random.default_rng(0)
    blocks, group = cut_blocks(1600, True), rng.integers(3, size=1600)
    x = np.arange(1600) / 1600 + group
    y = 0.5 * x - 2 * group + rng.normal(size=40)[blocks] + rng.normal(size=1600)
    model = sm.OLS(y, np.column_stack([x, np.eye(3)[group]]))
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": blocks}, use_t=True)
    expected = (fit.params[0], *fit.conf_int()[0])
    assert slope(y, x, blocks, 0.95, group)[:3] == pytest.approx(expected, abs=0.003)


def test_the_ratio_of_many_even_blocks_against_scipys_bca():
    rng = np.random.default_rng(1)
    bottom = rng.uniform(8, 12, 300)
    top = bottom * rng.lognormal(0, 1, 300)
    expected = bootstrap(
        (top, bottom), lambda a, b, axis: a.sum(axis) / b.sum(axis), paired=True, rng=rng
    ).confidence_interval
    assert skewed_ratio(top, bottom, 0.95, 0)[1:3] == pytest.approx(expected, rel=0.02)
