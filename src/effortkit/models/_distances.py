"""Squared distances between projects, a cache-sized block of past projects at a time."""

import math

import numpy as np

from .._checks import Floats, Ints, Mask
from .._jit import helper, inline

# Vector loops run 32 values at a time; a block that is a multiple of it has no scalar tail.
_LANES = 32
_GROUP = 4


class Layout:
    """Columns in the order that `block_distances` reads: numbers, padding, then categories."""

    def __init__(self, is_category: Mask) -> None:
        n_numbers = len(is_category) - int(is_category.sum())
        self.n_numbers = math.ceil(n_numbers / _GROUP) * _GROUP
        self.width = self.n_numbers + len(is_category) - n_numbers
        self._places = (
            np.where(is_category, self.n_numbers + is_category.cumsum(), (~is_category).cumsum())
            - 1
        )

    def arrange(self, rows: Floats) -> Floats:
        """`rows` with their columns in place."""
        arranged = np.zeros((len(rows), self.width))
        arranged[:, self._places] = rows
        return arranged


@helper
def aligned_empty(size: int) -> Floats:
    """An array that starts on a cache line. Vector loads that straddle two take twice as long."""
    spare = np.empty(size + 8)
    skip = -(np.int64(spare.ctypes.data) // 8) % 8
    return spare[skip : skip + size]


def aligned(array: Floats) -> Floats:
    """A C-ordered copy that starts on a cache line."""
    copy = aligned_empty(array.size).reshape(array.shape)
    copy[...] = array
    return copy


def block_length(n_projects: int, longest: int) -> int:
    """The length of the fewest equal blocks, none above `longest`, that hold the projects."""
    return _LANES * math.ceil(n_projects / math.ceil(n_projects / longest) / _LANES)


def cut_into_blocks(rows: Floats, order: Ints, length: int) -> tuple[Floats, Floats]:
    """Values (blocks, columns, length), and each place's distance before any column is added.

    The last block is filled with copies of its last project, infinitely far away.
    """
    n_blocks = math.ceil(len(order) / length)
    places = np.arange(n_blocks * length).reshape(n_blocks, length)
    values = rows[order[np.minimum(places, len(order) - 1)]].transpose(0, 2, 1)
    return aligned(values), aligned(np.where(places < len(order), 0.0, np.inf))


@inline
def block_distances(
    block: Floats, start: Floats, query: Floats, scale: Floats, n_numbers: int, out: Floats
) -> None:
    """out = start + the squared scaled differences + 1 for each category that differs."""
    for i in range(len(out)):
        out[i] = start[i]
    for j in range(0, n_numbers, _GROUP):
        x0, x1, x2, x3 = block[j], block[j + 1], block[j + 2], block[j + 3]
        q0, q1, q2, q3 = query[j], query[j + 1], query[j + 2], query[j + 3]
        s0, s1, s2, s3 = scale[j], scale[j + 1], scale[j + 2], scale[j + 3]
        for i in range(len(out)):
            a, b = (x0[i] - q0) * s0, (x1[i] - q1) * s1
            c, d = (x2[i] - q2) * s2, (x3[i] - q3) * s3
            out[i] += a * a + b * b + c * c + d * d
    for j in range(n_numbers, len(query)):
        codes, code = block[j], query[j]
        for i in range(len(out)):
            out[i] += 1.0 if codes[i] != code else 0.0
