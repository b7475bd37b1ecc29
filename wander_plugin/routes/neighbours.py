"""All pairs of trips, or each trip's exact nearest ones. Trips are compared within their pool, such as a person."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

import numpy as np

from ..arrays import Floats, Ints, batches, offsets_from_counts, ranges
from ..errors import WanderError
from ..progress import Progress, part, silent
from ..table import Table
from ..tracks.tracks import Tracks
from .distances import Distances, Ruler

MAX_PAIRS = 5_000_000
POOLS_APART_M = 1e15
QUERY_ROWS = 200


class PoolIndex:
    """A search tree over a row of numbers for each of a ruler's curves, in which other pools are out of reach."""

    def __init__(self, rows: Floats, pool: Ints) -> None:
        from scipy.spatial import cKDTree

        self.count = len(pool)
        self.rows = np.column_stack((rows, np.resize(pool, len(rows)) * POOLS_APART_M))
        self.tree = cKDTree(self.rows)

    def about_nearest(self, count: int, progress: Progress) -> tuple[Floats, Ints]:
        """Roughly the nearest rows of each trip, itself included. Where there are too few, they are infinitely far."""
        apart, found = np.empty((self.count, count)), np.empty((self.count, count), dtype=np.int64)
        for start in range(0, self.count, QUERY_ROWS):
            progress(start / self.count)
            rows = slice(start, min(start + QUERY_ROWS, self.count))
            apart[rows], found[rows] = self.tree.query(
                self.rows[rows], list(range(1, count + 1)), eps=1, distance_upper_bound=POOLS_APART_M / 2
            )
        return apart, found % max(self.count, 1)

    def within(self, trips: Ints, reach: Floats) -> tuple[Ints, Ints]:
        """Each of the trips with every trip from which none of its numbers differs by more than its reach."""
        found = self.tree.query_ball_point(self.rows[trips], reach, p=np.inf, return_sorted=False)
        others = np.fromiter(chain.from_iterable(found), dtype=np.int64)
        return np.repeat(trips, list(map(len, found))), others % self.count


def all_pairs(ruler: Ruler, pool: Ints, progress: Progress = silent) -> Distances:
    """Each pair once, the earlier trip first. `pool` never falls."""
    trip = np.arange(len(pool))
    later = np.searchsorted(pool, pool, side="right") - trip - 1
    if later.sum() > MAX_PAIRS:
        raise WanderError(f"There are {later.sum():,} pairs of trips; the limit is {MAX_PAIRS:,}. Set NEAREST.")
    return ruler.between(np.repeat(trip, later), ranges(trip + 1, later), progress=progress)


def nearest(ruler: Ruler, pool: Ints, count: int, progress: Progress = silent) -> Distances:
    """Each trip's nearest, in order; of two that are equally near, the earlier.

    Trips of like shape are measured first. That gives each trip a reach, which shrinks as the other candidates are
    measured in the order of their lower bounds.
    """
    others = np.bincount(pool)[pool] - 1
    wanted = np.minimum(count, others)
    if wanted.sum() > MAX_PAIRS:
        raise WanderError(f"This makes {wanted.sum():,} rows; the limit is {MAX_PAIRS:,}. Lower NEAREST.")
    if (wanted == others).all():
        return _best(all_pairs(ruler, pool, progress).both_ways(), count)
    apart, alike = PoolIndex(ruler.shapes, pool).about_nearest((count + 1) * ruler.turns, part(progress, 0, 0.05))
    tried = _pair_keys(np.nonzero(np.isfinite(apart))[0], alike[np.isfinite(apart)], len(pool))
    best = _best(ruler.between(*np.divmod(tried, len(pool)), progress=part(progress, 0.05, 0.3)).both_ways(), count)
    one, other, bound = _candidates(ruler, pool, _reach(best, len(pool)), part(progress, 0.3, 0.4))
    rank = _ranks(one)
    for step, due in enumerate((rank < 2 * count, rank < 8 * count, rank >= 0)):
        reach = _reach(best, len(pool))
        due = due & (bound <= reach[one])
        keys = np.setdiff1d(_pair_keys(one[due], other[due], len(pool)), tried, assume_unique=True)
        a, b = np.divmod(keys, len(pool))
        found = ruler.between(a, b, np.maximum(reach[a], reach[b]), part(progress, 0.4 + step / 5, 0.6 + step / 5))
        best, tried = _best(best.plus(found.take(np.isfinite(found.metres)).both_ways()), count), np.append(tried, keys)
    return best


def distance_table(trips: Tracks, found: Distances, *, ranked: bool) -> Table:
    names = trips.names(found.other)
    columns = {
        **trips.names(found.one),
        "start_time": trips.time[trips.first[found.one]],
        "other_person": names["person"],
        "other_trip": names["trip"],
        "other_start_time": trips.time[trips.first[found.other]],
        "rank": _ranks(found.one) + 1 if ranked else np.full(len(found.one), np.nan),
        "distance_m": found.metres,
        "opposite": found.opposite,
    }
    return Table(columns)


def _candidates(ruler: Ruler, pool: Ints, reach: Floats, progress: Progress) -> tuple[Ints, Ints, Floats]:
    """Each trip's others that may be within its reach, by rising lower bound."""
    index, found, total = PoolIndex(ruler.bounds.keys, pool), [], 0
    for trips in _query_batches(pool):
        stage = part(progress, trips[0] / len(pool), (trips[-1] + 1) / len(pool))
        stage(0)
        one, other = index.within(trips, reach[trips])
        bound = ruler.at_least_m(one, other, reach[one], stage)
        near = np.flatnonzero(bound <= reach[one])
        near = near[np.lexsort((bound[near], one[near]))]
        found.append((one[near], other[near], bound[near]))
        if (total := total + len(near)) > 2 * MAX_PAIRS:
            raise WanderError(
                f"Over {MAX_PAIRS:,} pairs of trips are too alike to rank without measuring each. Compare fewer trips "
                "at a time, or ask for ROUTES alone."
            )
    one, other, bound = map(np.concatenate, zip(*found))
    return one, other, bound


def _query_batches(pool: Ints) -> Iterator[Ints]:
    for start, stop in batches(offsets_from_counts(np.bincount(pool)[pool]), 1_000_000):
        yield np.arange(start, stop)


def _pair_keys(one: Ints, other: Ints, trips: int) -> Ints:
    """One number for each distinct pair of different trips."""
    return np.unique((np.minimum(one, other) * trips + np.maximum(one, other))[one != other])


def _ranks(one: Ints) -> Ints:
    return np.arange(len(one)) - np.searchsorted(one, one)


def _best(found: Distances, count: int) -> Distances:
    found = found.take(np.lexsort((found.other, found.metres, found.one)))
    return found.take(_ranks(found.one) < count)


def _reach(best: Distances, trips: int) -> Floats:
    reach = np.zeros(trips)
    np.maximum.at(reach, best.one, best.metres)
    return reach
