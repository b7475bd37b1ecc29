"""Routes: groups of trips that all lie within a distance of one typical trip."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints, means_by
from ..progress import Progress, part, silent
from ..table import Table
from ..tracks.modes import trip_modes
from ..tracks.tracks import Tracks
from ..tracks.trips import trip_table
from .distances import SHAPE_POINTS, Ruler
from .neighbours import PoolIndex

COMPANY = 16  # Neighbours by which a trip is judged typical.


@dataclass(frozen=True)
class Routes:
    trips: Tracks
    typical: Ints  # One trip for each route: by pool, then the most travelled first.
    number: Ints  # Of each route, from 1 in each pool.
    # One for each trip:
    route: Ints
    distance_m: Floats
    opposite: Bools

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.route, minlength=len(self.typical))

    def table(self) -> Table:
        trips, count = self.trips, len(self.typical)
        began, ended = trips.time[trips.first], trips.time[trips.last]
        start, end = np.full(count, np.inf), np.full(count, -np.inf)
        np.minimum.at(start, self.route, began)
        np.maximum.at(end, self.route, ended)
        columns = {
            **trips.names(self.typical),
            "route": self.number,
            "trips": self.sizes,
            "start_time": start,
            "end_time": end,
            "length_m": trips.length_m[self.typical],
            "mean_duration_s": means_by(self.route, ended - began, count),
            "mean_distance_m": means_by(self.route, self.distance_m, count),
        }
        return Table(columns, trips.lines(trips.first[self.typical], trips.last[self.typical]))

    def members(self) -> Table:
        table = trip_table(self.trips, trip_modes(self.trips))
        columns = {
            "route": self.number[self.route],
            "route_trips": self.sizes[self.route],
            "typical": self.typical[self.route] == np.arange(len(self.trips)),
            "distance_m": self.distance_m,
            "opposite": self.opposite,
        }
        return Table({**table.columns, **columns}, table.shapes)


def group_routes(trips: Tracks, ruler: Ruler, pool: Ints, distance_m: float, progress: Progress = silent) -> Routes:
    """The trip in the closest company founds a route, and takes all free trips within the distance; and so on."""
    apart, _ = PoolIndex(ruler.shapes, pool).about_nearest(COMPANY, part(progress, 0, 0.1))
    free = np.argsort(np.minimum(apart, distance_m * SHAPE_POINTS**0.5).sum(axis=1), kind="stable")
    leader, metres, opposite = np.full(len(trips), -1), np.zeros(len(trips)), np.zeros(len(trips), dtype=bool)
    index = PoolIndex(ruler.bounds.keys, pool)
    while len(free):
        stage = part(progress, 1 - 0.9 * len(free) / len(trips), 1 - 0.9 * len(free) / len(trips))
        founders, one, other = _founders(ruler, index, free, distance_m, stage)
        found = ruler.between(one, other, distance_m * ruler.scale(one, other), stage)
        found = found.take(np.isfinite(found.metres))
        found = found.take(np.unique(found.other, return_index=True)[1])
        leader[founders] = founders
        leader[found.other], metres[found.other], opposite[found.other] = found.one, found.metres, found.opposite
        free = free[leader[free] < 0]
    typical, route, sizes = np.unique(leader, return_inverse=True, return_counts=True)
    order = np.lexsort((-sizes, pool[typical]))
    pools = pool[typical[order]]
    number = np.arange(len(order)) - np.searchsorted(pools, pools) + 1
    return Routes(trips, typical[order], number, np.argsort(order)[route], metres, opposite)


def _founders(
    ruler: Ruler, index: PoolIndex, free: Ints, distance_m: float, progress: Progress
) -> tuple[Ints, Ints, Ints]:
    """The free trips that no earlier founder may take, and the pairs to measure, so that many go into one batch."""
    is_free, claimed = np.zeros((2, ruler.count), dtype=bool)
    is_free[free] = True
    reach = distance_m * ruler.scale(free, np.full(len(free), ruler.curves.counts.argmax())).max(keepdims=True)
    founders, candidates = [], []
    for trip in free.tolist():
        if claimed[trip]:
            continue
        progress(0)
        is_free[trip] = False
        one, other = index.within(np.array([trip]), reach)
        one, other = one[is_free[other]], other[is_free[other]]
        if len(other):
            limit_m = distance_m * ruler.scale(one, other)
            other = np.unique(other[ruler.at_least_m(one, other, limit_m, progress) <= limit_m])
            claimed[other] = True
        founders.append(trip)
        candidates.append(other)
    return np.array(founders), np.repeat(founders, list(map(len, candidates))), np.concatenate(candidates)
