"""A study, checked and cut into tasks whose outcome depends on the study and its seed alone."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from ..._checks import Floats, as_floats, one_of, require_positive, whole_number
from ...metrics._measure import (
    POSITIVE_ACTUAL,
    POSITIVE_ESTIMATE,
    SIZE,
    Measure,
    get_measure,
    get_measures,
)
from ...metrics._plan import plan_for
from ._draws import Draw
from ._rivals import CompiledRefit, Fixed, PythonRefit, Rival, as_rival
from ._scoring import Estimates, parts_of_tiles
from ._tally import Tally
from ._tiles import LANES, aligned, one_tile, to_rows
from .populations import FromFunction, Population, PowerLaw, as_population
from .resampled import Resampled

MAX_REPLICATES = 10**11
MAX_RIVALS = 100
MAX_RAW_VALUES = 2**28

# These two fix which random numbers a replicate gets. Checkpoints depend on them.
_DRAWS_IN_BLOCK = 2**17
_BLOCKS_IN_TASK = 4

_DIRECTIONS = {"lower": 1, "higher": -1, "zero": 0}


@dataclass(frozen=True)
class CustomMeasure:
    """``function(actual, estimate)`` takes two arrays (replicates, n) and returns (replicates,).

    A bare function in `metrics` is one of these, under its own name, for which lower is better.
    """

    name: str
    function: Callable[[Floats, Floats], Any]
    better: Literal["lower", "higher", "zero"] = "lower"

    def __post_init__(self) -> None:
        one_of(self.better, "direction", _DIRECTIONS)


class Outcome(NamedTuple):
    tally: Tally
    raw: Floats | None  # (measures, rivals, replicates)


@dataclass(frozen=True, eq=False)
class Design:
    population: Population
    rivals: dict[Any, Rival]
    measures: tuple[Measure | CustomMeasure, ...]
    n_replicates: int
    keep_raw: bool
    seed: int

    @classmethod
    def checked(
        cls,
        population: Any,
        rivals: Any,
        metrics: Any,
        n_replicates: Any,
        keep_raw: bool,
        seed: int,
    ) -> "Design":
        population = as_population(population)
        if hasattr(rivals, "columns"):
            rivals = {name: rivals[name] for name in rivals.columns}
        if not isinstance(rivals, Mapping) or not 1 <= len(rivals) <= MAX_RIVALS:
            raise ValueError(
                f"rivals must map 1 to {MAX_RIVALS} names to their estimates or models"
            )
        design = cls(
            population,
            {name: as_rival(name, rival, population) for name, rival in rivals.items()},
            as_measures(metrics),
            whole_number(n_replicates, "n_replicates", 1, MAX_REPLICATES),
            bool(keep_raw),
            seed,
        )
        if keep_raw and design.n_replicates * len(rivals) * len(design.measures) > MAX_RAW_VALUES:
            raise ValueError(
                f"keep_raw can hold {MAX_RAW_VALUES:,} values: ask for fewer replicates"
            )
        for name, rival in design.rivals.items():
            if isinstance(rival, Fixed) and (users := design._needing(POSITIVE_ESTIMATE)):
                require_positive(rival.estimates, f"for {users[0]}, rival {name!r}")
        return design

    def _needing(self, bit: int) -> list[str]:
        return [m.name for m in self.measures if isinstance(m, Measure) and m.needs & bit]

    @property
    def calls_python(self) -> bool:
        """Whether Python code runs for every replicate, which makes a replicate slow."""
        return any(isinstance(rival, PythonRefit) for rival in self.rivals.values())

    @property
    def _tiles_in_block(self) -> int:
        fitting = _DRAWS_IN_BLOCK // (max(self.population.n_projects, 16) * LANES)
        return 1 if self.calls_python else max(1, fitting)

    @property
    def task_size(self) -> int:
        return LANES * self._tiles_in_block * (1 if self.calls_python else _BLOCKS_IN_TASK)

    @property
    def n_tasks(self) -> int:
        return -(-self.n_replicates // self.task_size)

    def fingerprint(self) -> str:
        """A digest of all that can be spelled out. Code cannot: it is known by what it gives."""

        def spelled(thing: Any) -> Any:
            if isinstance(thing, np.ndarray):  # rounded, since other CPUs differ in the last digits
                return hashlib.sha256(np.char.mod("%.10g", thing).tobytes()).hexdigest()
            if isinstance(thing, PowerLaw | Resampled | Fixed | CompiledRefit):
                return {field.name: spelled(getattr(thing, field.name)) for field in fields(thing)}
            return "code" if isinstance(thing, FromFunction | PythonRefit) else thing

        rivals = [[str(name), spelled(rival)] for name, rival in self.rivals.items()]
        measures = [[measure.name, measure.better] for measure in self.measures]
        whole = [spelled(self.population), rivals, measures, self.n_replicates, self.keep_raw]
        return hashlib.sha256(json.dumps(whole).encode()).hexdigest()

    def run_tasks(self, tasks: range) -> list[Outcome]:
        n_tiles, n = self._tiles_in_block, self.population.n_projects
        is_table = isinstance(self.population, Resampled)
        step = np.array(
            [is_table or not isinstance(r, Fixed) for r in self.rivals.values()], np.int64
        )
        counts = np.where(step, n_tiles, 1)
        estimates = Estimates(aligned((counts.sum(), n, LANES)), counts.cumsum() - counts, step)
        for k, rival in enumerate(self.rivals.values()):
            if isinstance(rival, Fixed) and not is_table:
                estimates.of(k, 1)[:] = one_tile(rival.estimates)
        space = aligned((2, n_tiles, n, LANES))
        return [self._run_task(task, space, estimates) for task in tasks]

    def _run_task(self, task: int, space: Floats, estimates: Estimates) -> Outcome:
        count = min(self.task_size, self.n_replicates - task * self.task_size)
        tally = Tally.empty(len(self.measures), len(self.rivals))
        raw = np.empty((*tally.centre.shape, count)) if self.keep_raw else None
        rng = np.random.default_rng([self.seed, task])
        refits = not all(isinstance(rival, Fixed) for rival in self.rivals.values())
        # A stream of its own, so that adding a refitted rival leaves the actuals as they were.
        training_rng = np.random.default_rng([self.seed, task, 1]) if refits else rng
        block = self._tiles_in_block * LANES
        for start in range(0, count, block):
            size = min(block, count - start)
            actual, train_actual = space[:, : -(-size // LANES)]
            if refits and isinstance(self.population, Resampled):
                training, draw = self.population._draw_apart(rng, train_actual, actual)
            else:
                draw = self.population._draw(rng, actual)
                training = self.population._draw(training_rng, train_actual) if refits else draw
            self._estimate(training, draw, training_rng, estimates)
            for m, values in enumerate(self._score(draw, estimates)):
                tally.take(m, _DIRECTIONS[self.measures[m].better], values, size)
                if raw is not None:
                    raw[m, :, start : start + size] = values[:, :size]
        return Outcome(tally, raw)

    def _estimate(self, training: Draw, draw: Draw, rng: Any, estimates: Estimates) -> None:
        for k, (name, rival) in enumerate(self.rivals.items()):
            out = estimates.of(k, len(draw.actual))
            if isinstance(rival, Fixed):
                if draw.rows is not None:
                    rival.estimates.take(draw.rows, out=out, mode="clip")
            elif draw.drivers is None and isinstance(rival, CompiledRefit):
                raise ValueError(f"rival {name!r} is refitted, so the population needs drivers")
            else:
                rival.estimate(training, draw, rng, out)

    def _score(self, draw: Draw, estimates: Estimates) -> list[Floats]:
        """Each measure's (rivals, replicates) values; not finite where it is undefined."""
        actual, n_tiles, sizes = draw.actual, len(draw.actual), draw.actual
        values: dict[str, Floats] = {}
        if built_in := tuple(m for m in self.measures if isinstance(m, Measure)):
            plan = plan_for(built_in)
            is_certain = isinstance(self.population, PowerLaw)
            if plan.needs & POSITIVE_ACTUAL and not is_certain and actual.min() <= 0:
                name = self._needing(POSITIVE_ACTUAL)[0]
                raise ValueError(f"{name} needs actuals above zero, but the population has others")
            if plan.needs & SIZE:
                if draw.drivers is None or draw.drivers[:, 0].min() <= 0:
                    raise ValueError("rsd needs sizes above zero, as the population's first driver")
                sizes = np.ascontiguousarray(draw.drivers[:, 0])
            parts = parts_of_tiles(plan.parts, actual, sizes, estimates)
            values = plan.finish(parts, np.float64(actual.shape[1]))
            for k, rival in enumerate(self.rivals.values()):
                if plan.needs & POSITIVE_ESTIMATE and not isinstance(rival, Fixed):
                    refused = estimates.of(k, n_tiles).min(axis=1).reshape(-1) <= 0
                    for name in self._needing(POSITIVE_ESTIMATE):
                        values[name][k, refused] = np.nan
        for measure in self.measures:
            if isinstance(measure, CustomMeasure):
                own = [estimates.of(k, n_tiles) for k in range(len(self.rivals))]
                values[measure.name] = np.stack([_custom(measure, actual, tiles) for tiles in own])
        return [values[measure.name] for measure in self.measures]


def _custom(measure: CustomMeasure, actual: Floats, estimate: Floats) -> Floats:
    y, e = to_rows(actual, len(actual)), to_rows(estimate, len(actual))
    values = as_floats(measure.function(y, e), f"the measure {measure.name!r}")
    if values.shape != (len(y),):
        raise ValueError(
            f"the measure {measure.name!r} must reduce the last axis of arrays of shape {y.shape} "
            f"to one value a replicate, but returned the shape {values.shape}"
        )
    return values


def as_measures(metrics: Any) -> tuple[Measure | CustomMeasure, ...]:
    if metrics is None or isinstance(metrics, str):
        return get_measures(metrics)
    if isinstance(metrics, Mapping):
        measures = [_as_measure(metric, str(name)) for name, metric in metrics.items()]
    else:
        measures = list(map(_as_measure, metrics if isinstance(metrics, Iterable) else [metrics]))
    names = [measure.name for measure in measures]
    if not names or len(set(names)) < len(names):
        raise ValueError(
            f"metrics needs at least one measure, and a name for each of its own: {names}"
        )
    return tuple(measures)


def _as_measure(metric: Any, name: str | None = None) -> Measure | CustomMeasure:
    if isinstance(metric, CustomMeasure):
        return replace(metric, name=name or metric.name)
    if callable(metric) and not str(getattr(metric, "__module__", "")).startswith("effortkit."):
        return CustomMeasure(name or getattr(metric, "__name__", "custom"), metric)
    measure = get_measure(metric)
    return replace(measure, name=name) if name else measure
