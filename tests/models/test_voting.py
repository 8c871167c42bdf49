"""Who votes, and what comes of it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.tree import ExtraTreeRegressor

from effortkit import models
from effortkit.models import Voting


def always(effort):
    return DummyRegressor(strategy="constant", constant=effort)


@pytest.fixture
def history():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"size": rng.lognormal(4, 1, 60), "team": rng.choice(list("abc"), 60)})
    return frame, frame["size"] * np.where(frame["team"] == "a", 8, 5) * rng.lognormal(0, 0.3, 60)


@pytest.mark.parametrize(("tolerance", "expected"), [(0, 100), (0.1, 101), (1, 103)])
def test_members_within_the_tolerance_of_the_base_are_averaged(history, tolerance, expected):
    members = [always(effort) for effort in (110, 93, 89, 123)]
    model = Voting(always(100), members, tolerance).fit(*history)
    np.testing.assert_allclose(model.predict(history[0]), expected)
    assert len(model.models_) == 5


def test_it_shows_who_voted(history):
    model = Voting(always(100), {"near": always(95), "far": always(50)}).fit(*history)
    row = model.explain(history[0].head(1)).to_frame().iloc[0]
    assert (row["estimate"], row["far"], row["voted"]) == (97.5, 50, "DummyRegressor, near")


def test_default_members_are_the_paper_s_five_as_they_fit_alone(history):
    frame, y = history
    votes = Voting().fit(frame, y).explain(frame)
    assert votes.names == ("ANFIS", "StepwiseLogLinear", "Mamdani", "GRNN", "MultipleRegression")
    alone = [getattr(models, name)().fit(frame, y).predict(frame) for name in votes.names]
    np.testing.assert_allclose(votes.estimates.T, alone)
    assert 0 < votes.voted[:, 1:].mean() < 1


def test_members_are_copied_and_seeded(history):
    member = ExtraTreeRegressor(max_depth=3)
    first, second = (Voting(member, [], random_state=3).fit(*history) for _ in range(2))
    np.testing.assert_array_equal(first.predict(history[0]), second.predict(history[0]))
    assert member.random_state is None
    assert not hasattr(member, "tree_")


@pytest.mark.parametrize("bad", [{"tolerance": -1}, {"members": "GRNN"}, {"base": "ANFIS"}])
def test_bad_parameters_are_named(history, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        Voting(**bad).fit(*history)
