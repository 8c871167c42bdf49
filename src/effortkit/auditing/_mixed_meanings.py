"""A column that says, row by row, what each estimate was meant as."""

from typing import Any

import numpy as np
import pandas as pd

from .._checks import Mask
from ..tables import EstimateLog, label_column, locate, name_key
from ..tables.columns import EMPTY_LABEL
from ..tables.roles import find_named
from ._meaning import name_meaning

_MEANING_COLUMNS = "meaning estimatemeaning meaningofestimate"


def find_meaning_column(log: EstimateLog, meaning: str | None) -> Any:
    if meaning is None:
        return find_named(log.table, _MEANING_COLUMNS)
    return next((name for name in log.table.columns if name_key(name) == name_key(meaning)), None)


def meanings(log: EstimateLog, column: Any) -> np.ndarray:
    """Each row's meaning by its usual name; None in unused rows that state none."""
    codes, labels = pd.factorize(label_column(log.table, column))
    names = np.full(len(labels), None, object)
    for code, text in enumerate(labels):
        try:
            names[code] = name_meaning(text)
        except ValueError as error:
            if (rows := log.used & (codes == code)).any():
                cause = "the meaning is missing" if text == EMPTY_LABEL else error
                place = locate(log.table, int(np.argmax(rows)), column)
                raise ValueError(f"{place}: {cause}") from None
    return names[codes]


def rows_by_meaning(log: EstimateLog, meaning: str | None) -> dict[str, Mask]:
    """The used rows of each meaning if they are mixed; otherwise all, under ""."""
    column = find_meaning_column(log, meaning)
    if column is None or len(names := sorted(set((each := meanings(log, column))[log.used]))) < 2:
        return {"": log.used}
    return {name: log.used & (each == name) for name in names}
