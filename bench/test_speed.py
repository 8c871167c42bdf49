"""The same cases under pytest-benchmark: ``pytest bench``."""

import pytest

from bench.harness import all_cases

CASES = {f"{subject}: {case.work} vs {case.peer}": case for subject, case in all_cases()}


@pytest.mark.parametrize("side", ["effortkit", "peer"])
@pytest.mark.parametrize("name", CASES)
def test_speed(benchmark, name, side):
    try:
        ours, theirs = CASES[name].prepare()
    except (ImportError, FileNotFoundError) as error:
        pytest.skip(str(error))
    call = ours if side == "effortkit" else theirs
    call()
    benchmark.group = name
    benchmark(call)
