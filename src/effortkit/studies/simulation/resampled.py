"""A real table as a population."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._checks import (
    Floats,
    as_column,
    as_floats,
    is_pandas,
    require_aligned,
    require_finite,
    whole_number,
)
from ..._jit import kernel
from ._draws import MAX_PROJECTS, Draw, set_fields
from ._tiles import LANES, to_tiles


@dataclass(frozen=True, eq=False)
class Resampled:
    """A real table. Each replicate draws `n_projects` of its rows, with replacement, in order.

    Fixed estimates are given for the table's rows and are drawn with them. `drivers`, one row a
    project, is for rivals that are refitted; the first is the size for rsd. If one is, all are
    scored on draws from the rows that its training sample lacks.
    """

    actual: Any
    drivers: Any = None
    n_projects: Any = None

    def __post_init__(self) -> None:
        require_aligned(actual=self.actual, drivers=self.drivers)
        actual, drivers = as_column(self.actual, "actual").copy(), None
        if len(actual) == 0:
            raise ValueError("actual is empty: there is nothing to resample")
        require_finite(actual, "actual")
        if self.drivers is not None:
            drivers = as_floats(self.drivers, "drivers")
            if drivers.ndim > 2 or len(drivers) != len(actual):
                raise ValueError(
                    f"drivers has the shape {drivers.shape} for {len(actual)} projects"
                )
            require_finite(drivers, "drivers")
            drivers = drivers.reshape(len(actual), -1).copy()
        n = len(actual) if self.n_projects is None else self.n_projects
        n_projects = whole_number(n, "n_projects", 1, MAX_PROJECTS)
        labelled = self.actual if is_pandas(self.actual) else None  # to check rivals' indexes
        set_fields(self, actual=actual, drivers=drivers, n_projects=n_projects, _labelled=labelled)

    def _draw(self, rng: np.random.Generator, out: Floats) -> Draw:
        return self._take(self._sorted_rows(rng, len(self.actual), out), out)

    def _draw_apart(
        self, rng: np.random.Generator, training: Floats, out: Floats
    ) -> tuple[Draw, Draw]:
        """A training sample that lacks at least one row, and a sample of the rows it lacks."""
        n_rows = len(self.actual)
        if n_rows < 2:
            raise ValueError("a refitted rival needs a table of at least 2 rows")
        seen = self._sorted_rows(rng, n_rows - 1, out)
        seen += seen >= rng.integers(n_rows, size=(len(seen), 1))
        unseen = _rows_left_out(seen, np.sort(rng.random(seen.shape)), n_rows)
        return self._take(seen, training), self._take(unseen, out)

    def _sorted_rows(self, rng: np.random.Generator, n_rows: int, out: Floats) -> Any:
        drawn = rng.integers(n_rows, size=(len(out) * LANES, self.n_projects), dtype=np.int32)
        drawn.sort()
        return drawn

    def _take(self, drawn: Any, out: Floats) -> Draw:
        rows = to_tiles(drawn)
        self.actual.take(rows, out=out, mode="clip")
        if self.drivers is None:
            return Draw(out, None, rows)
        return Draw(out, np.stack([column.take(rows) for column in self.drivers.T], axis=1), rows)

    def with_projects(self, n_projects: int) -> "Resampled":
        return dataclasses.replace(self, n_projects=n_projects)

    def _rows_for(self, n_projects: int) -> Any:
        return slice(None)


@kernel
def _rows_left_out(seen: Any, places: Floats, n_rows: int) -> Any:
    """The rows at `places`, from 0 to 1, among those not `seen`. Both come sorted."""
    rows, n = np.empty_like(seen), seen.shape[1]
    for r in range(len(seen)):
        left = n_rows - 1
        for i in range(1, n):
            left -= seen[r, i] != seen[r, i - 1]
        passed = skipped = 0
        for i in range(n):
            place = min(int(places[r, i] * left), left - 1)
            while passed < n and seen[r, passed] <= place + skipped:
                skipped += passed == n - 1 or seen[r, passed] != seen[r, passed + 1]
                passed += 1
            rows[r, i] = place + skipped
    return rows
