"""Mined places against those that the user knows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import shapely

from ..arrays import Array, Floats, Ints, changes, ratio
from ..polygons import Polygons, area_m2
from ..tracks.space import Space


def named_after(found: Polygons, known: Polygons) -> Polygons:
    """Each found place takes the name of the known one that fits it best, so a house wins over its district."""
    place, other, shared_m2 = _overlaps(found.space, found.geometries, known.geometries)
    usable = shared_m2 > 0
    if known.person is not None and found.person is not None:
        usable &= (known.person[other] == found.person[place]) | ~known.person[other].astype(bool)
    fit = shared_m2 / (found.area_m2[place] + known.area_m2[other] - shared_m2)
    order = np.flatnonzero(usable)[np.lexsort((-fit[usable], place[usable]))]
    best = order[changes(place[order])]
    names = found.names.copy()
    names[place[best]] = known.names[other[best]]
    return replace(found, names=names)


def compare_places(found: Polygons, known: Polygons | None) -> dict[str, float]:
    """The paper's Table 1: mean areas, and the share of each side's ground that the other covers. NaN if unknown."""
    figures = dict.fromkeys(("mean_area_m2", "known_mean_area_m2", "found_overlap", "known_overlap"), np.nan)
    if len(found):
        figures["mean_area_m2"] = found.area_m2.mean()
    if known is not None and len(known):
        grounds = [shapely.get_parts(shapely.union_all(each.geometries)) for each in (found, known)]
        shared_m2 = _overlaps(found.space, *grounds)[2].sum()
        ground_m2 = np.array([area_m2(found.space, ground).sum() for ground in grounds])
        figures["found_overlap"], figures["known_overlap"] = ratio(np.full(2, shared_m2), ground_m2)
        figures["known_mean_area_m2"] = known.area_m2.mean()
    return figures


def _overlaps(space: Space, these: Array, those: Array) -> tuple[Ints, Ints, Floats]:
    """Each pair of geometries that meet, and the area that they share."""
    tree, found = shapely.STRtree(those), []
    for turn in (0, -360, 360) if space.geographic else (0,):
        turned = shapely.transform(these, np.array([turn, 0.0]).__add__)
        one, other = tree.query(turned, "intersects")
        found.append((one, other, area_m2(space, shapely.intersection(turned[one], those[other]))))
    one, other, shared_m2 = map(np.concatenate, zip(*found))
    return one, other, shared_m2
