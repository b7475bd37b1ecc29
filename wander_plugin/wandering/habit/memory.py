"""What a person's earlier trips say about the ground under a path."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Floats, Ints, changes, group_quantiles, offsets_from_starts, ranges, ratio, reduce_groups
from ..history import History
from .ground import DIRECTIONS, Lanes, Passes
from .path import Path
from .stretches import Stretches

LANE_LENGTH = 2  # Tolerances.
LATEST_PASSES = 100  # Only these are listed for a lane, so that time does not grow with the square of history.


@dataclass(frozen=True)
class Followers:
    """Each stretch beside each earlier trip that went along some of it, and that share of its length."""

    stretch: Ints
    trip: Ints
    share: Floats


@dataclass(frozen=True)
class Memory:
    """What the points `remembered` of the past say about the `points` of the path."""

    history: History
    path: Path
    points: Ints
    past: Path
    remembered: Ints

    @cached_property
    def count(self) -> Ints:
        """For each point of the path, the earlier trips that went along its lane, either way."""
        _, low, high = self._found
        return high - low

    def followers(self, stretches: Stretches) -> Followers:
        lane, low, high = self._found
        offsets = offsets_from_starts(changes(lane[stretches.points], stretches.stretch))
        heads = stretches.points[offsets[:-1]]
        head, passed = self._listed(low[heads], high[heads])
        pairs, pair = np.unique(self._pairs(stretches.stretch[offsets[:-1]][head], passed), return_inverse=True)
        stretch, trip = np.divmod(pairs, len(self.past.offsets))
        metres = np.bincount(pair, reduce_groups(np.add, stretches.step_m, offsets)[head])
        return Followers(stretch, trip, ratio(metres, stretches.length_m[stretch], 0))

    def usual_way(self, stretches: Stretches) -> tuple[Ints, Floats]:
        """How many earlier trips passed both ends of each stretch, and a short length that they took between them."""
        (pairs, here), (others, there) = self._passers(stretches.first), self._passers(stretches.last)
        pairs, i, j = np.intersect1d(pairs, others, assume_unique=True, return_indices=True)
        stretch = pairs // len(self.past.offsets)
        offsets = offsets_from_starts(changes(stretch))
        usual_m, known = self.path.chord_m(stretches.first, stretches.last), stretch[offsets[:-1]]
        # The lower quartile, so that a detour that recurs does not soon become the measure.
        short_m = group_quantiles(np.abs(self.past.length_m(here[i], there[j])), offsets, 0.25)
        usual_m[known] = np.maximum(usual_m[known], short_m)
        return np.bincount(stretch, minlength=len(stretches)), usual_m

    @cached_property
    def _past_lanes(self) -> Lanes:
        person = self.history.trips.person
        return _lanes(self.past, self.remembered, np.searchsorted(person, person))

    @cached_property
    def _passes(self) -> Passes:
        return Passes(self._past_lanes, once_a_trip=True)

    @cached_property
    def _found(self) -> tuple[Ints, Ints, Ints]:
        """Each point's lane, and the range of its earlier passes."""
        points = self.points
        same = self.past is self.path and self.remembered is points
        lane, low, high = np.zeros((3, len(self.path.time)), dtype=np.int64)
        lane[points] = own = (self._past_lanes if same else _lanes(self.path, points, self.history.first)).own()
        asked = changes(own, self.path.track[points])
        each = np.cumsum(asked) - 1
        low[points], high[points] = (found[each] for found in self._earlier(own[asked], points[asked]))
        return lane, low, high

    def _earlier(self, lanes: Ints, points: Ints) -> tuple[Ints, Ints]:
        trip, starts = self.path.track[points], self.past.offsets
        return self._passes.between(lanes, starts[self.history.first[trip]], starts[self.history.stop[trip]])

    def _passers(self, points: Ints) -> tuple[Ints, Ints]:
        """The earlier trips that passed each point in any direction, as pairs, and where they did."""
        lanes, ways = _lanes(self.path, points, self.history.first), DIRECTIONS // 2
        turned = np.concatenate([lanes.own(turn / DIRECTIONS) for turn in range(ways)])
        asked, passed = self._listed(*self._earlier(turned, np.tile(points, ways)))
        pairs, once = np.unique(self._pairs(asked % max(len(points), 1), passed), return_index=True)
        return pairs, passed[once]

    def _listed(self, low: Ints, high: Ints) -> tuple[Ints, Ints]:
        """Each range's number, beside each of its latest past points."""
        counts = np.minimum(high - low, LATEST_PASSES)
        return np.repeat(np.arange(len(low)), counts), self._passes.points(ranges(high - counts, counts))

    def _pairs(self, numbers: Ints, passed: Ints) -> Ints:
        return numbers * len(self.past.offsets) + self.past.track[passed]


def _lanes(path: Path, points: Ints, person: Ints) -> Lanes:
    """`person` has, for each trip, the first past trip of its person."""
    return Lanes(path, points, person[path.track[points]], LANE_LENGTH * path.scale.tolerance_m, directed=False)
