"""Whole commands, and the reading of files."""

import atexit
import functools
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import effortkit as ek

from ..harness import Case

# The table of `effortkit score`, as someone who knows pandas and SciPy would get it: every
# measure from one vectorised set of resamples.
PEER_SCRIPT = """
import sys
import numpy as np
import pandas as pd
from scipy.stats import bootstrap

def measures(actual, estimate, axis=-1):
    n = actual.shape[-1]
    error = np.abs(actual - estimate)
    mre, sign, rank = error / actual, np.sign(estimate - actual), np.arange(1, n + 1)
    mae = error.mean(-1)
    guessing = 2 * (np.sort(actual) @ (2 * rank - n - 1.0)) / (n * (n - 1))
    weights = 2 * rank / (n * (n + 1))
    return np.stack([
        mre.mean(-1), np.median(mre, -1), (mre <= 0.25).mean(-1), mae, 1 - mae / guessing,
        sign.mean(-1), sign @ weights[::-1], sign @ weights,
    ])

table = pd.read_csv(sys.argv[1])
actual = table["actual"].to_numpy()
for name in table.filter(regex="model|estimate"):
    pair = actual, table[name].to_numpy()
    low, high = bootstrap(pair, measures, paired=True, batch=500, rng=0).confidence_interval
    print(name, pd.DataFrame({"value": measures(*pair), "low": low, "high": high}))
"""


@functools.cache
def _folder():
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    return folder


@functools.cache
def _log_file(n):
    random = np.random.default_rng(n)
    actual = (random.lognormal(2, 1, n) + 0.25).round(2)
    table = {
        "id": np.arange(n),
        "team": random.choice(["core", "web", "data", "ops"], n),
        "created": np.datetime64("2015-01-01") + np.sort(random.integers(0, 3000, n)),
        "estimate": np.ceil(actual * random.lognormal(0, 0.5, n)),
        "actual": actual,
    }
    pd.DataFrame(table).to_csv(path := Path(_folder(), f"{n}.csv"), index=False)
    return path


def _score(locate):
    # Both sides keep their bytecode, as they do once pip has installed them.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": _folder()}

    def process(*arguments):
        command = [sys.executable, *arguments]
        return lambda: subprocess.run(command, env=environment, check=True, capture_output=True)

    path = locate()
    return process("-m", "effortkit", "score", path), process("-c", PEER_SCRIPT, path)


def _read(n, engine):
    path = _log_file(n)
    # Arrow finds the dates itself, and is fastest when its columns are not converted.
    options = {"parse_dates": ["created"]} if engine == "c" else {"dtype_backend": "pyarrow"}
    return lambda: ek.read_table(path), lambda: pd.read_csv(path, engine=engine, **options)


def cases():
    for work, locate in [
        ("28 projects, 8 estimates", lambda: ek.datasets.path("ucp28")),
        ("700 tasks", lambda: _log_file(700)),
    ]:
        prepare = functools.partial(_score, locate)
        yield Case(f"effortkit score, whole process, {work}", "pandas + SciPy", 1, prepare)
    for n, engine in [(100, "c"), (1_000_000, "c"), (1_000_000, "pyarrow")]:
        prepare = functools.partial(_read, n, engine)
        yield Case(f"read_table, {n:,} rows", f"pandas.read_csv, {engine} engine", None, prepare)
