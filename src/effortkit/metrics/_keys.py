"""`order_by` and `groups`: values of any type, as numbers that keep their order and ties."""

from typing import Any

import numpy as np

from .._checks import Floats, Ints, is_pandas, read_only
from .._jit import helper, kernel


def as_key(values: Any, name: str) -> Floats:
    """Numbers, dates, text or categories as floats in the same order. Missing ones are NaN."""
    if is_pandas(values) and values.ndim == 1 and values.dtype.kind not in "fiu":
        codes = values.factorize(sort=True)[0]
        return np.where(codes < 0, np.nan, codes)
    if hasattr(values, "to_physical") and values.dtype.base_type().__name__ == "Enum":
        values = values.to_physical()
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name} must hold one value a project, but its shape is {array.shape}")
    if array.dtype.kind in "US" and isinstance(values, list | tuple):
        array = np.array(values, dtype=object).ravel()  # or a NaN among text would become "nan"
    if array.dtype.kind in "fb":
        key = array.astype(np.float64)
    elif array.dtype.kind == "O":
        key = _object_codes(array.tolist(), name)
    else:  # through codes, since floats cannot tell large ids or nanosecond times apart
        key = np.unique(array, return_inverse=True)[1].astype(np.float64)
        key[array != array] = np.nan
    if np.ma.is_masked(values):
        key[np.ma.getmaskarray(values).ravel()] = np.nan
    return key


def _object_codes(values: list[Any], name: str) -> Floats:
    try:
        present = sorted(v for v in set(values) if v is not None and (v == v) in (True,))
    except TypeError as error:
        raise ValueError(f"{name} must hold values of one kind, without gaps: {error}") from None
    codes = {value: float(code) for code, value in enumerate(present)}
    return np.array([codes.get(value, np.nan) for value in values])


@helper
def write_leans(key: Floats, order: Ints, leans: Floats) -> None:
    """2 rank - n - 1 for each project, given the order that sorts `key`. Ties share their mean."""
    n = len(key)
    start = 0
    while start < n:
        stop = start + 1
        while stop < n and key[order[stop]] == key[order[start]]:
            stop += 1
        for position in range(start, stop):
            leans[order[position]] = start + stop - n
        start = stop


@kernel
def _write_leans(key: Floats, order: Ints, leans: Floats) -> None:
    write_leans(key, order, leans)


def leans_of(key: Floats) -> Floats:
    leans = np.empty(len(key))
    _write_leans(read_only(key), key.argsort(), leans)
    return leans
