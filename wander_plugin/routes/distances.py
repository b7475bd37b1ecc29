"""The distance between two trips, by any measure and in either direction."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import WanderError
from ..progress import Progress, part, silent
from ..table import Shapes
from ..tracks.tracks import Tracks
from .bounds import Bounds
from .coupling import coupling_m
from .curves import Curves
from .settings import DistanceSettings, Measure

MAX_CELLS = 500_000_000_000  # Pairs of points; about half an hour's work.
SHAPE_POINTS = 7
BATCH_PAIRS = 200_000


class Distances(NamedTuple):
    one: Ints
    other: Ints
    metres: Floats  # Infinite where it is over the limit.
    opposite: Bools  # Whether it was measured with one of the two turned round.

    def take(self, index: Ints | Bools) -> Distances:
        return Distances(self.one[index], self.other[index], self.metres[index], self.opposite[index])

    def plus(self, more: Distances) -> Distances:
        return Distances._make(map(np.concatenate, zip(self, more)))

    def both_ways(self) -> Distances:
        return self.plus(self._replace(one=self.other, other=self.one))


def trip_curves(trips: Tracks) -> Curves:
    return Curves.of(trips.space, Shapes(trips.x, trips.y, trips.offsets))


class Ruler:
    """Measures pairs of curves, which it knows by their index."""

    def __init__(self, curves: Curves, settings: DistanceSettings = DistanceSettings()) -> None:
        self.measure, self.count = settings.measure, len(curves)
        curves = curves.spaced(settings.spacing_m)
        self.turns = 2 if settings.ignore_direction and self.measure is not Measure.HAUSDORFF else 1
        self.curves = curves.joined(curves.backwards()) if self.turns == 2 else curves
        self.bounds = Bounds(self.curves, self.measure)

    @cached_property
    def shapes(self) -> Floats:
        """A few points along each curve, as one row. Curves with like rows tend to be near each other."""
        points = self.curves.resampled(np.full(len(self.curves), SHAPE_POINTS)).points
        return points.T.reshape(len(self.curves), len(points) * SHAPE_POINTS)

    def scale(self, one: Ints, other: Ints) -> Floats:
        """What turns metres apart into a limit for these pairs: DTW is a sum, over the longer curve at least."""
        if self.measure is not Measure.DTW:
            return np.ones(len(one))
        return np.maximum(self.curves.counts[one], self.curves.counts[other]).astype(float)

    def at_least_m(self, one: Ints, other: Ints, limit_m: Floats, progress: Progress = silent) -> Floats:
        """A lower bound, on which no more work is spent once it is over the limit."""
        bound = np.empty(len(one))
        for start in range(0, len(one), BATCH_PAIRS):
            rows = slice(start, start + BATCH_PAIRS)
            stage = part(progress, start / len(one), min(rows.stop / len(one), 1))
            stage(0)
            a, b = one[rows], other[rows]
            coarse = np.min([self.bounds.coarse_m(a, b + turn * self.count) for turn in range(self.turns)], axis=0)
            near = np.flatnonzero(coarse <= limit_m[rows])
            coarse[near] = np.maximum(coarse[near], self.bounds.fine_m(a[near], b[near], stage))
            bound[rows] = coarse
        return bound

    def between(self, one: Ints, other: Ints, limit_m: Floats | None = None, progress: Progress = silent) -> Distances:
        """Exact distances. Limits save much of the work."""
        metres, opposite = np.full(len(one), np.inf), np.zeros(len(one), dtype=bool)
        if limit_m is None:
            limit_m, possible = metres.copy(), np.arange(len(one))
        else:
            possible = np.flatnonzero(self.at_least_m(one, other, limit_m, part(progress, 0, 0.1)) <= limit_m)
        self.refuse_too_much(one[possible], other[possible])
        for turn in range(self.turns):
            a, b = one[possible], other[possible] + turn * self.count
            limit = np.minimum(limit_m, metres)[possible]
            near = self.bounds.coarse_m(a, b) <= limit if self.turns == 2 else slice(None)
            stage = part(part(progress, 0.1, 1), turn / self.turns, (turn + 1) / self.turns)
            found, pair = self._exact_m(a[near], b[near], limit[near], stage), possible[near]
            better = found < metres[pair]
            metres[pair[better]], opposite[pair[better]] = found[better], bool(turn)
        return Distances(one, other, metres, opposite)

    def refuse_too_much(self, one: Ints, other: Ints) -> None:
        if (cells := np.dot(self.curves.counts[one].astype(float), self.curves.counts[other])) > MAX_CELLS:
            raise WanderError(
                f"This would compare {cells:,.0f} pairs of fixes; the limit is {MAX_CELLS:,}. Thin the trips with "
                "SPACING_M (50 suits a city), or compare fewer of them."
            )

    def _exact_m(self, one: Ints, other: Ints, limit_m: Floats, progress: Progress) -> Floats:
        if self.measure is not Measure.HAUSDORFF:
            return coupling_m(self.curves, one, other, limit_m, summed=self.measure is Measure.DTW, progress=progress)
        from .hausdorff import hausdorff_m

        metres = hausdorff_m(self.curves, one, other, progress)
        return np.where(metres <= limit_m, metres, np.inf)
