"""Visits to places, and the trips between them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Bools, Ints, changes, covered, range_sums, runs
from ..polygons import Polygons
from ..progress import Progress, part, silent
from ..tracks.settings import CleanSettings, TripSettings
from ..tracks.stays import trip_stays
from ..tracks.tracks import Tracks
from ..tracks.trips import split_trips
from .dwell import LONGEST_SILENCE_S
from .settings import VisitSettings

BRIEF_EXIT_S = 20.0


class Visits(NamedTuple):
    first: Ints  # Fixes.
    last: Ints
    place: Ints

    def take(self, wanted: Bools) -> Visits:
        return Visits(*(column[wanted] for column in self))


def find_visits(tracks: Tracks, place: Ints, resting: Bools) -> Visits:
    """The runs of fixes in one place, given each fix's place or -1 and the steps that lie within stays.

    Fixes that stray outside and come back do not end a visit if that is brief, or happens during a stay.
    """
    parted = tracks.starts | (tracks.step_s > LONGEST_SILENCE_S)
    first, last = runs(place >= 0, changes(place) | parted)
    out, back = last[:-1] + 1, first[1:] + 1
    strayed = (tracks.time[first[1:] - 1] - tracks.time[out] <= BRIEF_EXIT_S) | (range_sums(~resting, out, back) == 0)
    new = changes(place[first])
    new[1:] |= ~strayed | (range_sums(parted, out, back) > 0)
    begin, end = runs(np.ones(len(first), dtype=bool), new)
    return Visits(first[begin], last[end], place[first[begin]])


def split_at_places(
    tracks: Tracks,
    places: Polygons,
    settings: TripSettings = TripSettings(),
    cleaning: CleanSettings = CleanSettings(),
    visiting: VisitSettings = VisitSettings(),
    progress: Progress = silent,
) -> Tracks:
    """`split_trips`, where a trip also ends at its first fix in a place, and the next begins at the last one there."""
    if tracks.trip is None:
        stay_first, stay_last = trip_stays(tracks, settings, part(progress, 0, 0.4))
        resting = covered(len(tracks.time), stay_first + 1, stay_last)
        visits = find_visits(tracks, places.locate_fixes(tracks, progress=part(progress, 0.4, 0.6)), resting)
        visits = visits.take(tracks.time[visits.last] - tracks.time[visits.first] >= visiting.min_visit_s)
        away = ~tracks.starts & ~covered(len(tracks.time), visits.first + 1, visits.last)
        # A stay at the edge of a place is cut out whole here: its pieces might each be too short to count later.
        touching = range_sums(~away, stay_first + 1, stay_last + 1) > 0
        away &= ~covered(len(tracks.time), stay_first[touching] + 1, stay_last[touching])
        first, last = runs(away, np.isin(np.arange(len(away)), visits.last + 1))
        tracks = tracks.stretches(first - 1, last)
    return split_trips(tracks, settings, cleaning, part(progress, 0.6, 1))


def trip_ends(trips: Tracks, places: Polygons) -> dict[str, Array]:
    """The `origin` and `destination` columns: the place that holds each trip's first and last fix, or None."""
    return {
        name: places.names_at(places.locate_fixes(trips, fixes))
        for name, fixes in (("origin", trips.first), ("destination", trips.last))
    }
