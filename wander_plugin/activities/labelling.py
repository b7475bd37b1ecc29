"""Labels trips by the regions that they end in, start in or cross."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import Array, Bools, Ints, commonest
from ..polygons import Polygons
from ..progress import Progress, part, silent
from ..stops.places import mine_places
from ..stops.settings import PlaceSettings
from ..table import Table
from ..tracks.boxes import bounding_boxes
from ..tracks.tracks import Tracks
from ..tracks.trips import with_trips
from .settings import LEISURE, TRAVEL, WORK, LabelSettings

HOME = "home"
SUB_ACTIVITIES = ("shopping", "spare time", "social", "sport")
SYNONYMS = {"other": LEISURE, "recreation": LEISURE, "workplace": WORK, "transport": TRAVEL}
PROBES = 200  # Points around a trip's end, from near to far, at which a region is looked for.
PROBED_ENDS = 2000
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def activity_of(category: str) -> tuple[str | None, str | None]:
    """A region's activity and sub-activity. Home is the purpose of no trip."""
    main, _, sub = (" ".join(each.replace("_", " ").split()) for each in category.lower().partition("/"))
    if main in SUB_ACTIVITIES:
        return LEISURE, main
    return (None, None) if main == HOME else (SYNONYMS.get(main, main), sub or None)


def with_categories(regions: Polygons) -> Polygons:
    """Those whose name begins with a word. A polygon that had none is named by its number."""
    worded = np.array([any(map(str.isalpha, name.partition("/")[0])) for name in regions.names.tolist()], dtype=bool)
    return _only(regions, worded)


def mined_regions(
    tracks: Tracks, min_visits: int, settings: PlaceSettings = PlaceSettings(), progress: Progress = silent
) -> Polygons:
    """Each person's frequently visited places, with their roles as categories."""
    places = mine_places(tracks, settings, progress=progress)
    visits = np.bincount(places.visits.place, minlength=len(places.role))
    return _only(replace(places.polygons, names=places.role), (visits >= min_visits) | (places.role == HOME))


def _only(regions: Polygons, kept: Bools) -> Polygons:
    person = None if regions.person is None else regions.person[kept]
    return replace(regions, geometries=regions.geometries[kept], names=regions.names[kept], person=person)


def label_trips(
    trips: Tracks, regions: Polygons, settings: LabelSettings = LabelSettings(), progress: Progress = silent
) -> dict[str, Array]:
    """The columns `activity`, `sub_activity` and `basis`. The regions' names are their categories."""
    meanings = np.array([*map(activity_of, regions.names.tolist()), (None, None)], dtype=object)
    purposeful = np.array([activity is not None for activity in meanings[:, 0]])
    origin = _region_near(trips, trips.first, regions, settings.near_m, part(progress, 0, 0.3))
    destination = _region_near(trips, trips.last, regions, settings.near_m, part(progress, 0.3, 0.6))
    undecided = ~purposeful[origin] & ~purposeful[destination]
    crossed = _region_crossed(trips, undecided, regions, purposeful, settings.crossing_s, part(progress, 0.6, 1))
    span_m = np.hypot(*trips.space.offset_m(*bounding_boxes(trips)))
    labels = np.full((len(trips), 3), None)
    # Later rules override earlier ones.
    labels[(origin >= 0) & (destination >= 0)] = LEISURE, None, "round trip"
    for basis, region in (("crossed", crossed), ("origin", origin), ("destination", destination)):
        decided = purposeful[region]
        labels[decided, :2], labels[decided, 2] = meanings[region[decided]], basis
    labels[span_m > settings.travel_m] = TRAVEL, None, "distance"
    return dict(zip(("activity", "sub_activity", "basis"), labels.T))


def labelled_fixes(fixes: Table, trips: Tracks, labels: dict[str, Array]) -> Table:
    """A table of input rows with the trip of each and its labels, which are NULL between trips."""
    columns = {name: with_trips(fixes, replace(trips, trip=values))["trip"] for name, values in labels.items()}
    table = with_trips(fixes, trips)
    return replace(table, columns={**table.columns, **columns})


def _region_near(trips: Tracks, fixes: Ints, regions: Polygons, near_m: float, progress: Progress) -> Ints:
    """The region that holds each fix, else the nearest within the distance, else -1."""
    found = regions.locate_fixes(trips, fixes)
    outside = np.flatnonzero(found < 0)
    step = np.arange(1, PROBES + 1)
    spiral_m = near_m * np.sqrt(step / PROBES) * np.exp(1j * GOLDEN_ANGLE * step)
    for start in range(0, len(outside), PROBED_ENDS):
        progress(start / len(outside))
        ends = outside[start : start + PROBED_ENDS]
        fix, shift_m = np.repeat(fixes[ends], PROBES), np.tile(spiral_m, len(ends))
        x, y = trips.space.moved(trips.x[fix], trips.y[fix], shift_m.real, shift_m.imag)
        hits = regions.locate(x, y, person=trips.person[trips.track[fix]], people=trips.people).reshape(-1, PROBES)
        found[ends] = hits[np.arange(len(ends)), (hits >= 0).argmax(axis=1)]
    return found


def _region_crossed(
    trips: Tracks, wanted: Bools, regions: Polygons, purposeful: Bools, least_s: float, progress: Progress
) -> Ints:
    """The region in which each wanted trip spends longest, if that is long enough; else -1."""
    fixes = np.flatnonzero(wanted[trips.track])
    region = regions.locate_fixes(trips, fixes, progress)
    region = np.where(purposeful[region], region, -1)
    longest, seconds = commonest(trips.track[fixes], region, len(trips), trips.step_s[fixes])
    return np.where(seconds >= least_s, longest, -1)
