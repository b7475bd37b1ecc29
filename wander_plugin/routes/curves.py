"""Lines as points in straight metres, which is what distances between lines are computed on.

On the Earth the points lie on the sphere, in three dimensions. A chord rises and falls with its great circle, so no
projection is needed, wherever the lines are.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, Floats, Ints, offsets_from_counts, owners, ranges, ratio, reduce_groups, search_in_groups
from ..errors import WanderError
from ..table import Shapes
from ..tracks.space import METRES_PER_DEGREE, Space

RADIUS_M = float(np.degrees(METRES_PER_DEGREE))
MAX_POINTS = 30_000_000


def to_points(space: Space, x: Floats, y: Floats) -> Floats:
    """One row for each axis."""
    if not space.geographic:
        return np.array((x, y))
    longitude, latitude = np.radians(x), np.radians(y)
    from_axis = RADIUS_M * np.cos(latitude)
    return np.array((from_axis * np.cos(longitude), from_axis * np.sin(longitude), RADIUS_M * np.sin(latitude)))


def arc_m(chord_m: Floats) -> Floats:
    return 2 * RADIUS_M * np.arcsin(np.minimum(chord_m / (2 * RADIUS_M), 1))


def norms(vectors: Floats) -> Floats:
    """The lengths of vectors whose components run along the first axis."""
    lengths: Floats = np.sqrt(np.einsum("i...,i...->...", vectors, vectors))
    return lengths


@dataclass(frozen=True)
class Curves:
    points: Floats  # One row for each axis. `take` keeps the rows contiguous, and indexing does not.
    offsets: Ints  # No curve is empty.

    @classmethod
    def of(cls, space: Space, lines: Shapes) -> Curves:
        return cls(to_points(space, lines.x, lines.y), lines.offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def on_earth(self) -> bool:
        return len(self.points) == 3

    @property
    def first(self) -> Ints:
        return self.offsets[:-1]

    @cached_property
    def last(self) -> Ints:
        return self.offsets[1:] - 1

    @cached_property
    def counts(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def along_m(self) -> Floats:
        """A running length that never falls; only differences within a curve mean anything."""
        step_m = norms(np.diff(self.points, prepend=self.points[:, :1]))
        step_m[self.first] = 0
        return np.cumsum(step_m)

    @cached_property
    def length_m(self) -> Floats:
        return self.along_m[self.last] - self.along_m[self.first]

    @cached_property
    def box(self) -> Floats:
        """Each curve's least and greatest value on each axis."""
        picks = (np.minimum, np.maximum)
        return np.array([[reduce_groups(pick, axis, self.offsets) for axis in self.points] for pick in picks])

    def joined(self, other: Curves) -> Curves:
        offsets = np.append(self.offsets, other.offsets[1:] + self.offsets[-1])
        return Curves(np.hstack((self.points, other.points)), offsets)

    def backwards(self) -> Curves:
        mirrored = (self.first + self.last)[owners(self.offsets)] - np.arange(self.offsets[-1])
        return Curves(self.points.take(mirrored, axis=1), self.offsets)

    def resampled(self, counts: Array) -> Curves:
        """This many points of each curve, evenly spread along it from end to end."""
        curve = np.repeat(np.arange(len(self)), counts)
        share = ratio(ranges(np.zeros_like(counts), counts), counts[curve] - 1, 0)
        wanted = self.along_m[self.first[curve]] + share * self.length_m[curve]
        after = np.minimum(search_in_groups(self.along_m, self.offsets, curve, wanted), self.last[curve])
        before = np.maximum(after - 1, self.first[curve])
        onward = ratio(wanted - self.along_m[before], self.along_m[after] - self.along_m[before], 0)
        points = self.points.take(before, axis=1) * (1 - onward) + self.points.take(after, axis=1) * onward
        return Curves(points * (RADIUS_M / norms(points)) if self.on_earth else points, offsets_from_counts(counts))

    def spaced(self, spacing_m: float) -> Curves:
        """With points at most this far apart; 0 leaves the curves as they are."""
        if not spacing_m:
            return self
        counts = np.ceil(self.length_m / spacing_m) + 1
        if counts.sum() > MAX_POINTS:
            raise WanderError(f"This needs {counts.sum():,.0f} points; the limit is {MAX_POINTS:,}. Raise SPACING_M.")
        return self.resampled(counts.astype(np.int64))
