"""Measures of every rival in every replicate, from the same terms as everywhere else."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..._checks import Floats, Ints
from ..._jit import specialised
from ...metrics._kernels import SLOTS, fuse, quantile_position, read_quantile, term_writer
from ...metrics._measure import Kind, Part, Project, Term
from ._tiles import LANES, aligned, sort_projects


class Estimates(NamedTuple):
    """All rivals' tiles. For tile t of the actuals, rival k's is ``first[k] + step[k] * t``."""

    tiles: Floats
    first: Ints
    step: Ints

    def of(self, rival: int, n_tiles: int) -> Floats:
        start = self.first[rival]
        return self.tiles[start : start + (n_tiles if self.step[rival] else 1)]


@functools.cache
def _tile_summer(terms: tuple[Term, ...]) -> Callable[..., None]:
    fused = fuse(terms, 0)
    terms_of, used = fused.terms_of, len(terms)

    @specialised(fused.name)
    def sum_tiles(
        actual: Floats,
        sizes: Floats,
        estimates: Floats,
        first: Ints,
        step: Ints,
        v: Floats,
        out: Floats,
    ) -> None:
        n = actual.shape[1]
        levels = (v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7])
        sums = aligned((SLOTS * LANES,))  # one array at fixed offsets: no doubt about overlaps
        for t in range(len(actual)):
            s = min(t, len(sizes) - 1)
            for k in range(len(first)):
                own = np.uint64(first[k] + step[k] * t)
                for cell in range(used * LANES):
                    sums[cell] = 0.0
                for i in range(n):
                    for lane in range(LANES):
                        y, e = actual[t, i, lane], estimates[own, i, lane]
                        p = Project(y, e, sizes[s, i, lane], 2.0 * i + 1 - n, actual[t, 0, lane])
                        values = terms_of(p, levels)
                        # Written out: around a loop over slots, LLVM peels off the first lane.
                        sums[lane] += values[0]
                        if used > 1:
                            sums[1 * LANES + lane] += values[1]
                        if used > 2:
                            sums[2 * LANES + lane] += values[2]
                        if used > 3:
                            sums[3 * LANES + lane] += values[3]
                        if used > 4:
                            sums[4 * LANES + lane] += values[4]
                        if used > 5:
                            sums[5 * LANES + lane] += values[5]
                        if used > 6:
                            sums[6 * LANES + lane] += values[6]
                        if used > 7:
                            sums[7 * LANES + lane] += values[7]
                for slot in range(used):
                    for lane in range(LANES):
                        out[slot, k, t, lane] = sums[slot * LANES + lane]

    return sum_tiles


@functools.cache
def _tile_writer(term: Term) -> Callable[..., None]:
    write_terms = term_writer(term, 0)

    @specialised(term.__name__)
    def write_tiles(actual: Floats, estimates: Floats, out: Floats) -> None:
        for t in range(len(actual)):
            y, e = actual[t].reshape(-1), estimates[min(t, len(estimates) - 1)].reshape(-1)
            write_terms(y, e, y, 0.0, out[t].reshape(-1))

    return write_tiles


def _sums(
    parts: list[Part], actual: Floats, sizes: Floats, estimates: Estimates
) -> dict[Part, Any]:
    sums: dict[Part, Any] = {}
    for start in range(0, len(parts), SLOTS):
        some = parts[start : start + SLOTS]
        levels = np.array([part.level for part in some] + [0.0] * SLOTS)
        out = np.empty((len(some), len(estimates.first), len(actual), LANES))
        _tile_summer(tuple(part.term for part in some))(actual, sizes, *estimates, levels, out)
        sums.update(zip(some, out.reshape(*out.shape[:2], -1), strict=True))
    return sums


def parts_of_tiles(
    parts: list[Part], actual: Floats, sizes: Floats, estimates: Estimates
) -> dict[Part, Floats]:
    """Each part's value, (rivals or 1, replicates)."""
    n = actual.shape[1]
    values = _sums([p for p in parts if p.kind in (Kind.SUM, Kind.TREND)], actual, sizes, estimates)
    if spreads := [part for part in parts if part.kind is Kind.SPREAD]:
        ordered = aligned(actual.shape)
        ordered[:] = actual
        sort_projects(ordered, range(n))
        itself = Estimates(ordered, np.zeros(1, np.int64), np.ones(1, np.int64))
        values |= _sums(spreads, ordered, sizes, itself)
    quantiles = [part for part in parts if part.kind is Kind.QUANTILE]
    values |= {part: np.empty((len(estimates.first), len(actual) * LANES)) for part in quantiles}
    for term in dict.fromkeys(part.term for part in quantiles):
        of_term = [part for part in quantiles if part.term is term]
        wanted = [i for part in of_term for i in quantile_position(n, part.level)[:2]]
        terms = aligned(actual.shape)
        for rival in range(len(estimates.first)):
            _tile_writer(term)(actual, estimates.of(rival, len(actual)), terms)
            sort_projects(terms, wanted)
            for part in of_term:
                values[part][rival] = read_quantile(terms.swapaxes(0, 1), part.level).reshape(-1)
    return values
