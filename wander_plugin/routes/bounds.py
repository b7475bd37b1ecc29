"""Quick lower bounds on the distance between two curves, which spare most exact computations."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ..arrays import Array, Floats, Ints, group_means, offsets_from_counts, owners, range_sums, ranges, reduce_groups
from ..progress import Progress, silent
from .curves import Curves, norms
from .settings import Measure

PIECES = 24
BATCH_PAIRS = 250
SLACK = 0.999  # For rounding, and for the projection in which Hausdorff distances are measured.


class Bounds:
    def __init__(self, curves: Curves, measure: Measure) -> None:
        self.curves, self.measure = curves, measure
        self.start, self.end = curves.points[:, curves.first], curves.points[:, curves.last]
        self.low, self.high = curves.box

    @cached_property
    def keys(self) -> Floats:
        """A row of numbers for each curve. None differs between two curves by more than their distance."""
        ends = [] if self.measure is Measure.HAUSDORFF else [self.start, self.end]
        return SLACK * np.vstack((*ends, self.low, self.high)).T

    def coarse_m(self, one: Ints, other: Ints) -> Floats:
        """From the curves' ends and bounding boxes."""
        bound = np.maximum(*(np.abs(side[:, one] - side[:, other]).max(axis=0) for side in (self.low, self.high)))
        if self.measure is not Measure.HAUSDORFF:
            bound = np.max([bound, *(norms(end[:, one] - end[:, other]) for end in (self.start, self.end))], axis=0)
        if self.measure is Measure.DTW:
            # Distance to a box is convex, so on average the points are no nearer to it than their mean is.
            for own, boxed in ((one, other), (other, one)):
                mean = self._means[:, own]
                outside = norms(mean - np.clip(mean, self.low[:, boxed], self.high[:, boxed]))
                bound = np.maximum(bound, self.curves.counts[own] * outside)
        return SLACK * bound

    def fine_m(self, one: Ints, other: Ints, progress: Progress = silent) -> Floats:
        """From balls around pieces of the curves. 0 for pairs so small that their exact distance is as quick."""
        bound = np.zeros(len(one))
        counts = self.curves.counts
        large = np.flatnonzero(counts[one] * counts[other] > 8 * PIECES**2)
        for start in range(0, len(large), BATCH_PAIRS):
            progress(start / len(large))
            centre, radius, size, spread = self._pieces
            batch = large[start : start + BATCH_PAIRS]
            a, b = one[batch], other[batch]
            apart = norms(centre.take(a, axis=2)[:, :, None] - centre.take(b, axis=2)[:, None])
            directed: Array
            for own, nearest in (
                (a, (apart - radius[:, b]).min(axis=1)),
                (b, (apart - radius[:, None, a]).min(axis=0)),
            ):
                if self.measure is Measure.DTW:
                    directed = np.maximum(size[:, own] * nearest - spread[:, own], 0).sum(axis=0)
                else:
                    directed = nearest.max(axis=0)
                bound[batch] = np.maximum(bound[batch], directed)
        return SLACK * bound

    @cached_property
    def _means(self) -> Floats:
        return np.array([group_means(axis, self.curves.offsets) for axis in self.curves.points])

    @cached_property
    def _pieces(self) -> tuple[Floats, Array, Array, Array]:
        """Each piece's middle point, reach up to the next piece, number of points, and their summed reach."""
        curves = self.curves
        cuts = curves.first[:, None] + curves.counts[:, None] * np.arange(PIECES + 1) // PIECES
        first, stop = cuts[:, :-1].ravel(), cuts[:, 1:].ravel()
        counts = np.minimum(stop, np.repeat(curves.last, PIECES)) - first + 1
        offsets, middle = offsets_from_counts(counts), first + (counts - 1) // 2
        reach = norms(curves.points[:, ranges(first, counts)] - curves.points[:, middle[owners(offsets)]])
        radius = reduce_groups(np.maximum, reach, offsets)
        centre = curves.points.take(middle.reshape(-1, PIECES).T, axis=1)
        spread = range_sums(reach, offsets[:-1], offsets[:-1] + stop - first)
        radius, size, spread = (each.reshape(-1, PIECES).T for each in (radius, stop - first, spread))
        return centre, radius, size, spread
