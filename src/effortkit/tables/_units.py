"""Actuals and estimates brought to one unit."""

from typing import Any

import numpy as np
import pandas as pd

from .._checks import Floats
from ._durations import HOURS_IN
from .columns import unit_of

_LARGEST_MISMATCH = 30  # of typical values; minutes against hours would show as 60


def unify_units(
    table: pd.DataFrame, amounts: dict[Any, Floats], hours_per_day: float | None
) -> tuple[str | None, list[str]]:
    """Convert the columns in `amounts` where their units differ. Returns the unit, and notes."""
    units = {name: unit_of(table, name) for name in amounts}
    known = {name: unit for name, unit in units.items() if unit}
    if len(set(known.values())) <= 1:
        converted = [name for name in known if name in table.attrs.get("units", {})]
        bare = [name for name in units if name not in known] if converted else []
        notes = [_assume_unit(amounts, name, converted[0], known[converted[0]]) for name in bare]
        return next(iter(known.values()), None), notes

    hours_in = dict(HOURS_IN)
    if hours_per_day:
        hours_in |= {"days": hours_per_day, "weeks": 5 * hours_per_day}
    described = ", ".join(f"{name!r} is in {units[name] or 'no stated unit'}" for name in units)
    if not all(unit in hours_in for unit in units.values()):
        needs_day = all(unit in (*HOURS_IN, "days", "weeks") for unit in units.values())
        fix = "Give --hours-per-day" if needs_day else "They must be in one unit"
        raise ValueError(f"{described}. {fix}")
    for name, unit in known.items():
        amounts[name] = amounts[name] * round(3600 * hours_in[unit]) / 3600
    return "hours", [f"Turned everything into hours: {described}."]


def _assume_unit(amounts: dict[Any, Floats], name: Any, other: Any, unit: str) -> str:
    """The note that `name` is taken to be in the unit of `other`, if its values allow that."""
    both = (amounts[name] > 0) & (amounts[other] > 0)
    ratio = np.median(amounts[name][both] / amounts[other][both]) if both.any() else 1.0
    if not 1 / _LARGEST_MISMATCH < ratio < _LARGEST_MISMATCH:
        raise ValueError(
            f"the column {other!r} is in {unit}, but {name!r} is typically {ratio:.4g} times as "
            f"large. Put its unit in its name, as in '{name} (minutes)'"
        )
    return f"Took {name!r}, which has no unit, to be in {unit} like {other!r}."
