import numpy as np
import pandas as pd
import pytest

import effortkit as ek


@pytest.fixture
def rivals():
    random = np.random.default_rng(3)
    actual = random.lognormal(3, 0.5, 40)
    errors = {"model_rough": 0.8, "model_close": 0.05}
    columns = {name: actual * random.lognormal(0, sd, 40) for name, sd in errors.items()}
    return pd.DataFrame({"team": ["solo"] + ["web"] * 39, "actual": actual, **columns})


def test_the_better_estimate_comes_first(run, rivals):
    document = run.json("compare", "-", "--metric", "mmre", input=rivals.to_csv(index=False))
    assert (document["best"], document["metric"]) == ("model_close", "mmre")
    assert [entry["rank"] for entry in document["estimates"].values()] == [1, 2]
    estimates = {name: rivals[name] for name in ("model_rough", "model_close")}
    expected = ek.compare(rivals["actual"], estimates, "mmre", rng=0)
    (pair,) = document["pairs"]
    expected_pair = expected.pair(pair["first"], pair["second"])
    assert pair["difference"] == pytest.approx(expected_pair.difference)
    assert pair["p_value"] == expected_pair.p_value < 0.01


def test_rivals_are_compared_on_the_same_rows(run, rivals):
    rivals.loc[3, "model_rough"] = np.nan
    document = run.json("compare", "-", input=rivals.to_csv(index=False))
    assert (document["rows_used"], document["skipped"]) == (39, {"no estimate": 1})


def test_a_tiny_group_does_not_hide_the_others(run, rivals):
    text = rivals.to_csv(index=False)
    groups = run.json("compare", "-", "--by", "team", "--metric", "sa", input=text)["groups"]
    assert groups["web"]["best"] == "model_close"
    assert groups["solo"]["best"] is None
    assert "web" in run("compare", "-", "--by", "team", input=text).stdout


@pytest.mark.parametrize("output_format", ["table", "csv", "markdown", "latex"])
def test_with_no_file_it_compares_the_papers_models(run, output_format):
    result = run("compare", "--format", output_format, "--resamples", 199)
    assert result.exit_code == 0
    assert "10.6" in result.stdout


def test_one_estimate_is_not_a_comparison(run):
    result = run("compare", "--estimate", "model_1")
    assert result.exit_code == 2
    assert "two or more estimates" in result.stderr
