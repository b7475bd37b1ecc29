"""Hausdorff distance: the farthest that a point of either line lies from the other line."""

from __future__ import annotations

from typing import Any

import numpy as np
import shapely

from ..arrays import Floats, Ints, batches, offsets_from_counts, ranges, ratio
from ..progress import Progress, silent
from .curves import RADIUS_M, Curves, norms

INDEXED_CELLS = 1_000_000  # From here on, a tree of segments is quicker than trying them all.
BATCH_CELLS = 10_000_000


def hausdorff_m(curves: Curves, one: Ints, other: Ints, progress: Progress = silent) -> Floats:
    cells = curves.counts[one] * curves.counts[other]
    work = offsets_from_counts(cells + 1000)
    metres = np.empty(len(one))
    for start, stop in batches(work, BATCH_CELLS):
        progress(work[start] / work[-1])
        pairs = one[start:stop], other[start:stop]
        shorter = np.where(curves.length_m[pairs[0]] <= curves.length_m[pairs[1]], *pairs)
        centre = curves.points[:, curves.first[shorter] + curves.counts[shorter] // 2]
        lines, others = (_flat_lines(curves, each, centre) for each in pairs)
        large = cells[start:stop] > INDEXED_CELLS
        metres[start:stop][~large] = shapely.hausdorff_distance(lines[~large], others[~large])
        metres[start:stop][large] = [max(_farthest(a, b), _farthest(b, a)) for a, b in zip(lines[large], others[large])]
    return metres


def _farthest(line: Any, other: Any) -> float:
    corners = shapely.get_coordinates(other)
    segments = shapely.STRtree(shapely.linestrings(np.stack((corners[:-1], corners[1:]), axis=1)))
    points = shapely.points(shapely.get_coordinates(line))
    return float(segments.query_nearest(points, return_distance=True, all_matches=False)[1].max())


def _flat_lines(curves: Curves, chosen: Ints, centre: Floats) -> Any:
    """On the Earth, each in the azimuthal equidistant projection about its centre."""
    counts = np.maximum(curves.counts[chosen], 2)
    line = np.repeat(np.arange(len(chosen)), counts)
    points = curves.points.take(np.minimum(ranges(curves.first[chosen], counts), curves.last[chosen][line]), axis=1)
    if curves.on_earth:
        up, longitude = centre / RADIUS_M, np.arctan2(centre[1], centre[0])
        east = np.array((-np.sin(longitude), np.cos(longitude), np.zeros(len(chosen))))
        axes = (east, np.cross(up, east, axis=0), up)
        local = np.array([np.einsum("ij,ij->j", np.repeat(axis, counts, axis=1), points) for axis in axes])
        aside = norms(local[:2])
        points = local[:2] * ratio(RADIUS_M * np.arctan2(aside, local[2]), aside, 1)
    return shapely.linestrings(points.T, indices=line)
