"""Parts of a path that may be episodes, and how far each can be believed."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import (
    Array,
    Bools,
    Floats,
    Ints,
    changes,
    covered,
    dot,
    group_argmax,
    group_means,
    group_medians,
    offsets_from_counts,
    owners,
    ramp,
    ranges,
    ratio,
)
from .path import Path

EVEN_PACE = 1.6  # A step is even if its speed is within this factor of the stretch's median.
EVEN_SHARE = (0.55, 0.75)  # Of the length. Most real walking and cycling is above this range, and most drift below.
DOUBTFUL_SHARE = (0.2, 0.5)
DOUBTFUL_SCORE = 0.5  # The most that an uneven stretch can score.
MOVING_SHARE = (0.3, 0.6)  # Of the time.
REST_TICKS, MAIN_BOUT = 40, 0.75  # Between steps that take this long lies this share of the length.
SHORTEST_TICKS = (6, 14)


@dataclass(frozen=True)
class Stretches:
    """Each is the steps from point `first` to point `last` of one trip, and has one at least. They may overlap."""

    path: Path
    first: Ints
    last: Ints

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, chosen: Ints | Bools) -> Stretches:
        return Stretches(self.path, self.first[chosen], self.last[chosen])

    def __add__(self, others: Stretches) -> Stretches:
        return Stretches(self.path, np.append(self.first, others.first), np.append(self.last, others.last))

    def widened(self, by: int) -> Stretches:
        return Stretches(self.path, self.path.shifted(self.first, -by), self.path.shifted(self.last, by))

    def walked(self) -> Stretches:
        """From the first step at a walking pace to the last. Indoors, one slow step can hold a whole rest."""
        walking = self.path.speed_mps[self.points] >= self.path.scale.slowest_mps
        # A little jitter on the far side of a rest does not make the rest a part of it.
        bout = np.cumsum(changes(self.stretch) | (self.path.step_s[self.points] > REST_TICKS * self.path.scale.tick_s))
        main = np.bincount(bout, self.step_m)[bout] >= MAIN_BOUT * self.length_m[self.stretch]
        walking &= main | (self.total(main) == 0)[self.stretch]
        first, last = (self.points[group_argmax(walking * order, self.offsets)] for order in (1, self.points))
        return Stretches(self.path, first - 1, last)

    def mask(self) -> Bools:
        """Whether each step of the path is in any."""
        return covered(len(self.path.time), self.first + 1, self.last)

    @cached_property
    def trip(self) -> Ints:
        return self.path.track[self.first]

    @cached_property
    def points(self) -> Ints:
        """The end of each step, stretch after stretch."""
        return ranges(self.first + 1, self.last - self.first)

    @cached_property
    def offsets(self) -> Ints:
        return offsets_from_counts(self.last - self.first)

    @cached_property
    def stretch(self) -> Ints:
        """The stretch of each of `points`."""
        return owners(self.offsets)

    @cached_property
    def step_m(self) -> Floats:
        return self.path.step_m[self.points]

    @cached_property
    def length_m(self) -> Floats:
        return self.path.length_m(self.first, self.last)

    def total(self, values: Array) -> Floats:
        """The sum over each stretch of one value for each of `points`."""
        return np.bincount(self.stretch, values, len(self)).astype(float)

    def mean(self, values: Array) -> Floats:
        """The mean along each stretch of one value for each of `points`."""
        return ratio(self.total(self.step_m * values), self.length_m, 0)

    @cached_property
    def radius_m(self) -> Floats:
        """The root mean square distance from the centre."""
        place = self.path.place[self.points]
        away = place - group_means(place, self.offsets)[self.stretch]
        return np.sqrt(group_means(dot(away, away), self.offsets))

    @cached_property
    def plausible(self) -> Bools:
        """Whether any evidence would be believed at all."""
        return self.believed(np.ones(len(self))) > 0

    def believed(self, evidence: Floats) -> Floats:
        """The evidence, less what may be a receiver's errors. They creep, dart, or are soon over."""
        even, lively = self._gait
        doubtful = DOUBTFUL_SCORE * np.minimum(evidence, 1) * ramp(even, DOUBTFUL_SHARE)
        believed: Floats = lively * np.maximum(evidence * ramp(even, EVEN_SHARE), doubtful)
        return believed

    @cached_property
    def _gait(self) -> tuple[Floats, Floats]:
        path, scale = self.path, self.path.scale
        speed = path.speed_mps[self.points]
        usual_mps = group_medians(speed, self.offsets)
        pace = ratio(speed, usual_mps[self.stretch], 0)
        even = self.mean((pace < EVEN_PACE) & (pace > 1 / EVEN_PACE) & path.judged[self.points])
        duration_s = path.time[self.last] - path.time[self.first]
        moving_s = self.total(path.step_s[self.points] * np.minimum(3 * pace, 1))
        lively = ramp(usual_mps / scale.slowest_mps, (0.5, 1)) * ramp(duration_s / scale.tick_s, SHORTEST_TICKS)
        return even, lively * ramp(ratio(moving_s, duration_s, 0), MOVING_SHARE)
