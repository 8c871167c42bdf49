import pytest

from effortkit import datasets


def low_beats_true(study):
    (pair,) = (
        pair
        for pair in study["pairs"]
        if (pair["measure"], pair["rival"], pair["against"]) == ("mmre", "low", "true")
    )
    return pair["wins"]


def test_with_nothing_it_runs_the_study_of_foss(run):
    document = run.json("simulate")
    assert low_beats_true(document["studies"][0]) == pytest.approx(0.771, abs=0.004)
    assert document["rewarded_multiple_of_median"]["mmer"] == pytest.approx(1.42, abs=0.02)
    result = run("simulate")
    assert "Foss" in result.stderr
    assert "an underestimate" in result.stdout
    assert run("simulate", "--workers", "1").stdout == result.stdout


def test_a_study_file_equals_its_flags_and_yields_to_them(run, tmp_path):
    path = tmp_path / "study.toml"
    text = "replicates = 2e3\nseed = 3\nsigma = [0.3, 0.6]\n"
    text += '[rivals]\ntrue = "median"\nlow = "0.6*median"'
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    flags = ["--replicates", "2000", "--sigma", "0.3,0.6", "--rival", "true=median"]
    flags += ["--rival", "low=0.6*median"]
    assert run.json("simulate", path) == run.json("simulate", *flags, "--seed", "3")
    assert run.json("simulate", path, "--seed", "0") == run.json("simulate", *flags)
    assert [study["sigma"] for study in run.json("simulate", path)["studies"]] == [0.3, 0.6]


def test_a_fitted_population_a_checkpoint_and_a_figure(run, tmp_path):
    flags = ["--fit", datasets.path("mobile38"), "--size", "screens", "--replicates", "500"]
    files = ["--checkpoint", tmp_path / "progress", "--plot", tmp_path / "figure.png"]
    document = run.json("simulate", *flags, *files)
    assert document["studies"][0]["projects"] == 38
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")
    assert run.json("simulate", *flags, *files[:2]) == document
    assert "different study" in run("simulate", *files[:2]).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sigam = 1", "Did you mean 'sigma'"),
        ("sigma = ", "not a TOML study file"),
        ("sigma = 'wide'", "sigma must be a number"),
        ("sigma = -1", "sigma must be a number from 0"),
        ("replicates = 1e15", "n_replicates must be"),
        ("[rivals]\na = 'median'\nseed = 4", "move seed above"),
        ("[rivals]\na = {b = 1}", "rival 'a' must hold only numbers"),
        ("rivals = 3", "rivals must be"),
        ("metrics = 3", "unknown measure"),
        ("seed = 'x'", "a seed must be"),
    ],
)
def test_a_bad_study_file_gets_one_message(run, tmp_path, text, message):
    (tmp_path / "study.toml").write_text(text)
    result = run("simulate", tmp_path / "study.toml")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
