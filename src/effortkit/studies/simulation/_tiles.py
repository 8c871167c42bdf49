"""Replicates lie side by side in tiles of shape (projects, `LANES`).

Loops then vectorise across replicates, whatever the number of projects, and a tile of a usual
study stays in the first-level cache. An array of one tile stands for all tiles alike.
"""

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._checks import Floats
from ..._jit import helper, kernel

LANES = 64
_NETWORK_LIMIT = 1024  # projects. Past it, NumPy's n log n sort wins


@helper
def aligned(shape: Any) -> Floats:
    """An empty array that starts on a cache line. Vector stores across two take twice as long."""
    size = 1
    for length in shape:
        size *= length
    space = np.empty(size + 7)
    start = -np.int64(space.ctypes.data // 8) % 8
    return space[start : start + size].reshape(shape)


def to_tiles(rows: Any) -> Floats:
    """(replicates, ...) -> (tiles, ..., LANES)."""
    return np.moveaxis(rows.reshape(-1, LANES, *rows.shape[1:]), 1, -1).copy()


def one_tile(values: Floats) -> Floats:
    """The same values in every replicate."""
    return np.repeat(values[None, ..., None], LANES, axis=-1)


def to_rows(tiles: Floats, n_tiles: int) -> Floats:
    """(tiles or 1, ..., LANES) -> (replicates, ...), in memory of its own."""
    every = np.broadcast_to(tiles, (n_tiles, *tiles.shape[1:]))
    return np.moveaxis(every, -1, 1).copy().reshape(n_tiles * LANES, *tiles.shape[1:-1])


def sort_projects(tiles: Floats, wanted: Iterable[int]) -> None:
    """Sorts each replicate's finite values in place, at least at the `wanted` positions."""
    if tiles.shape[1] <= _NETWORK_LIMIT:
        _exchange(tiles, _sorting_network(tiles.shape[1], frozenset(wanted)))
    else:
        tiles.sort(axis=1)


@functools.lru_cache(maxsize=64)
def _sorting_network(n: int, wanted: frozenset[int]) -> NDArray[np.uint64]:
    """Batcher's merge exchange, less the comparisons that cannot reach a wanted position.

    A network makes the same comparisons for any data, so it vectorises across replicates.
    """
    pairs = []
    p = top = 1 << max((n - 1).bit_length() - 1, 0)
    while p > 0:
        q, r, d = top, 0, p
        while d > 0:
            pairs += [(i, i + d) for i in range(n - d) if i & p == r]
            d, q, r = q - p, q // 2, p
        p //= 2
    needed, kept = set(wanted), []
    for pair in reversed(pairs):
        if needed.intersection(pair):
            needed.update(pair)
            kept.append(pair)
    return np.array(kept[::-1], np.uint64).reshape(-1, 2)


@kernel
def _exchange(tiles: Floats, pairs: NDArray[np.uint64]) -> None:
    for t in range(len(tiles)):
        tile = tiles[t].reshape(-1)
        for k in range(len(pairs)):
            low, high = pairs[k, 0] * np.uint64(LANES), pairs[k, 1] * np.uint64(LANES)
            for lane in range(np.uint64(LANES)):
                a, b = tile[low + lane], tile[high + lane]
                tile[low + lane] = a if a < b else b
                tile[high + lane] = b if a < b else a
