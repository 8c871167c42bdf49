import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import effortkit as ek
from tests.metrics.reference import all_measures, random_projects

ALL = ek.measure_names()
efforts = st.integers(1, 100_000).map(lambda cents: cents / 100)
tables = st.lists(st.tuples(efforts, efforts), min_size=2, max_size=70).map(
    lambda rows: np.array(rows).T.copy()
)
varied_tables = tables.filter(lambda table: np.ptp(table[0]) > 0)


def single(name, actual, estimate):
    if name == "rsd":
        return ek.rsd(actual, estimate, size=actual)
    return getattr(ek, {"pred25": "pred", "pinball50": "pinball"}.get(name, name))(actual, estimate)


@given(varied_tables)
def test_single_fused_and_batched_agree_with_the_reference(table):
    actual, estimate = table
    expected = all_measures(actual, estimate)
    assert sorted(expected) == ALL
    fused = ek.score(actual, estimate, ALL, size=actual)
    batch = ek.score(actual, np.stack([actual * 2, estimate]), ALL, size=actual)
    for name in ALL:
        alone = single(name, actual, estimate)
        assert type(alone) is float
        assert alone == pytest.approx(expected[name], rel=1e-10, abs=1e-12), name
        assert fused[name] == pytest.approx(alone, rel=1e-12, abs=1e-12), name
        assert batch[name][1] == pytest.approx(alone, rel=1e-12, abs=1e-12), name


def test_the_papers_table():
    table = ek.datasets.ucp28()
    scores = ek.score(table["actual"], table.filter(like="model"))
    expected = {
        "sig_left": [0.9015, -0.9261, -0.4877, 0.5271, 0.0591, -0.0296, -0.1724, -0.1084],
        "sig_right": [0.9557, -0.9310, 0.3448, -0.3842, 0.2266, 0.1724, -0.1133, -0.0345],
        "sig": [0.9286, -0.9286, -0.0714, 0.0714, 0.1429, 0.0714, -0.1429, -0.0714],
        "mmre": [0.1633, 0.1790, 0.1754, 0.1560, 0.1627, 0.1862, 0.1748, 0.1746],
        "pred25": np.array([23, 23, 22, 23, 22, 22, 21, 22]) / 28,
    }
    for name, values in expected.items():
        np.testing.assert_allclose(scores[name], values, atol=5e-5)
    assert list(scores["mmre"].index) == [f"model_{i}" for i in range(1, 9)]


def test_the_textbooks_telecom_values(public_data):
    table = ek.read_table(public_data("public/Telecom1.csv"))
    fitted = np.polyval(np.polyfit(table["size"], table["effort"], 1), table["size"])
    scores = ek.score(table["effort"], fitted)
    assert scores["mae"] == pytest.approx(124.77, abs=0.005)
    assert scores["pred25"] == pytest.approx(0.444, abs=0.0005)
    assert scores["mae"] / (1 - scores["sa"]) == pytest.approx(271.0, abs=0.05)


def test_the_textbooks_china_values(public_data):
    train, test = (
        ek.read_table(public_data(f"public/china3AttSelectedAFP{part}.arff"))
        for part in ("Train", "Test")
    )
    line = np.polyfit(np.log(train["AFP"]), np.log(train["Effort"]), 1)
    scores = ek.score(test["Effort"], np.exp(np.polyval(line, np.log(test["AFP"]))))
    assert scores["mae"] == pytest.approx(1866.82, abs=0.005)
    relative = [scores[name] for name in ("mmre", "mdmre", "pred25")]
    assert relative == pytest.approx([1.151, 0.551, 0.186], abs=0.0005)


def test_pred_includes_its_boundary_and_no_more():
    assert ek.pred([0.4, 0.4, 1.1], [0.3, 0.5, 1.375]) == 1
    assert ek.pred([0.4], [0.3 - 1e-12]) == 0
    assert ek.pred([10, 10], [10, 13], 0) == 0.5
    assert ek.score([10, 10], [13, 14], ["pred30"])["pred30"] == 0.5


def test_pred_on_a_real_log(public_data):
    table = ek.read_table(public_data("public/sip-tasks.csv"))
    assert round(ek.pred(table["HoursActual"], table["HoursEstimate"]) * len(table)) == 5051


@given(tables)
def test_lemma_1_and_the_sig_identities(table):
    actual, estimate = table
    sig, left, right = (f(actual, estimate) for f in (ek.sig, ek.sig_left, ek.sig_right))
    assert np.sign(sig) == np.sign((estimate > actual).sum() - (estimate < actual).sum())
    assert sig == pytest.approx((left + right) / 2, abs=1e-15)
    assert ek.sig_left(actual[::-1], estimate[::-1]) == right
    assert all(-1 <= value <= 1 for value in (sig, left, right))


@given(tables, st.integers(0))
def test_lemma_2(table, row):
    actual, below = table
    row %= len(actual)
    above = below.copy()
    below[row], above[row] = actual[row] / 2, actual[row] * 2
    assert ek.sig_left(actual, above) > ek.sig_left(actual, below)
    assert ek.sig_right(actual, above) > ek.sig_right(actual, below)


def test_alternating_signs_take_sig_to_zero():
    assert ek.sig(np.full(1001, 2.0), np.resize([1.0, 3.0], 1001)) == -1 / 1001


@given(varied_tables, st.sampled_from([1 / 3600, 1 / 152, 8, 3600]))
def test_units_do_not_matter(table, factor):
    actual, estimate = table
    before = ek.score(actual, estimate, ALL, size=actual)
    after = ek.score(actual * factor, estimate * factor, ALL, size=actual * factor)
    powers = dict.fromkeys(["mae", "mdae", "rmse", "sd", "pinball50"], 1) | {"mse": 2}
    for name in ALL:
        expected = before[name] * factor ** powers.get(name, 0)
        assert after[name] == pytest.approx(expected, rel=1e-8, abs=1e-12), name


@pytest.mark.parametrize("kind", [float, str, "datetime64[D]"])
def test_tied_keys_share_their_mean_rank(kind):
    actual, estimate = random_projects(40)
    key = np.random.default_rng(1).integers(0, 6, 40)
    expected = all_measures(actual, estimate, order_by=key)
    for name in ("sig_left", "sig_right"):
        assert getattr(ek, name)(actual, estimate, key.astype(kind)) == pytest.approx(
            expected[name]
        )


def test_long_columns_take_threads_and_give_the_same():
    actual, estimate = random_projects(1_000_003)
    n, scores = len(actual), ek.score(actual, estimate)
    guessing = np.sort(actual) @ np.arange(1.0 - n, n, 2) * 2 / (n * (n - 1))
    expected = {
        "mmre": np.mean(abs(actual - estimate) / actual),
        "mdmre": np.median(abs(actual - estimate) / actual),
        "sa": 1 - np.mean(abs(actual - estimate)) / guessing,
        "sig_left": np.sign(estimate - actual) @ np.arange(n, 0.0, -1) * 2 / (n * (n + 1)),
    }
    batch = ek.score(actual, np.stack([actual, estimate]))
    for name, value in expected.items():
        found = [scores[name], batch[name][1], single(name, actual, estimate)]
        assert found == pytest.approx([value] * 3, rel=1e-11)
    estimate[-1] = np.nan
    with pytest.raises(ValueError, match="row 1000002"):
        ek.mmre(actual, estimate)


def test_means_allocate_nothing_of_size_n():
    actual, estimate = random_projects(300_000)
    means = [name for name in ek.DEFAULT_MEASURES if name not in ("mdmre", "sa")]
    ek.score(actual, estimate, means), ek.mmre(actual, estimate)
    tracemalloc.start()
    ek.score(actual, estimate, means), ek.mmre(actual, estimate)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30_000


def test_leading_axes_broadcast():
    actual, estimate = random_projects(3, 1, 20)[0], random_projects(4, 20, seed=1)[1]
    scores = ek.score(actual, estimate)
    for name, values in scores.items():
        looped = [[single(name, y[0], e) for e in estimate] for y in actual]
        np.testing.assert_allclose(values, looped, rtol=1e-12)
    assert ek.mre(actual, estimate).shape == (3, 4, 20)


def test_repeats_average_each_projects_losses():
    actual, estimate = random_projects(21)
    repeats = np.stack([estimate, 2 * actual - estimate])  # their mean would be perfect
    scores = ek.score(actual, repeats, repeats=True)
    for name in ("mmre", "mdmre", "mae", "sa"):
        assert scores[name] == pytest.approx(single(name, actual, estimate))
    assert scores["sig_left"] == 0


def test_per_project_values():
    assert ek.mre([10, 20], [12, 15]).tolist() == [0.2, 0.25]
    assert ek.mer([10, 20], [8, 25]).tolist() == [0.25, 0.2]
    assert ek.z_ratio([10, 20], [12, 15]).tolist() == [1.2, 0.75]
    assert ek.mre(3000, 1000) == pytest.approx(2 / 3)


def test_pinball_is_least_at_its_quantile():
    actual = np.arange(1.0, 102.0)
    assert ek.pinball(actual, np.repeat(actual[:, None], 101, axis=1), 0.8).argmin() == 80


def test_sa_against_another_pool():
    actual, estimate = random_projects(15)
    pool = random_projects(40, seed=2)[0]
    expected = 1 - ek.mae(actual, estimate) / np.abs(actual[:, None] - pool).mean()
    assert ek.sa(actual, estimate, pool=pool) == pytest.approx(expected)
    assert ek.sa(actual, [estimate, actual], pool=pool) == pytest.approx([expected, 1])


def test_r2_of_large_and_close_actuals():
    actual, estimate = (1e9 + values for values in random_projects(50))
    assert ek.r2(actual, estimate) == pytest.approx(all_measures(actual, estimate)["r2"], rel=1e-11)


def test_z_summary():
    actual, estimate = random_projects(50)
    z, summary = estimate / actual, ek.z_summary(actual, estimate)
    expected = z.mean(), np.median(z), z.std(ddof=1), stats.skew(z), stats.kurtosis(z) + 3
    assert summary.to_frame()["value"].tolist() == pytest.approx(expected)


def test_the_corrections_bring_sig_to_zero():
    actual, estimate = random_projects(50)
    correction = ek.sig_correction(actual, estimate * 0.5)
    assert ek.sig(actual, estimate * 0.5 + correction.shift) == 0
    assert ek.sig(actual, estimate * 0.5 * correction.factor) == 0
