from pathlib import Path

import matplotlib
import pytest
from hypothesis import HealthCheck, settings

matplotlib.use("Agg")

# Seeded and quick; the first example of a property may have to wait for the compiler.
settings.register_profile(
    "effortkit",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("effortkit")

THIRD_PARTY_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def public_data():
    """public_data("public/china.arff") is that file's path, or skips the test."""

    def locate(name):
        if not (THIRD_PARTY_DATA / name).exists():
            pytest.skip(f"third-party table {name} is not in ../shared/data")
        return THIRD_PARTY_DATA / name

    return locate
