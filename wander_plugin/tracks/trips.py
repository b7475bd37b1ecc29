"""The one definition of a trip: the travel between gaps and stays."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import Array, Bools, Ints, changes, covered, offsets_from_starts, owners, ratio, runs
from ..errors import WanderError
from ..labels import as_text
from ..progress import Progress, silent
from ..table import Table
from .boxes import bounding_boxes
from .jumps import impossible_steps, remove_jumps
from .settings import CleanSettings, TripSettings
from .stays import trip_stays
from .tracks import Tracks


def split_trips(
    tracks: Tracks,
    settings: TripSettings = TripSettings(),
    cleaning: CleanSettings = CleanSettings(),
    progress: Progress = silent,
) -> Tracks:
    """Each person's trips, numbered from 1. Tracks that are trips already are left as they are."""
    if tracks.trip is not None:
        return tracks.select(tracks.last > tracks.first)
    travelled = travel_between_gaps(tracks, settings.gap_s)
    first, last = trip_stays(cut_at(tracks, ~travelled), settings, progress)
    travelled &= ~covered(len(travelled), first + 1, last)
    first, last = runs(travelled)
    # A cut can leave a bad fix at the end of a trip; a tool that is handed these trips would remove it too.
    trips = tracks.stretches(first - 1, last)
    trips, _ = remove_jumps(trips, cleaning, near=np.append(trips.first, trips.last))
    trips = trips.select(_goes_somewhere(trips, settings))
    people = offsets_from_starts(changes(trips.person))
    return replace(trips, trip=np.arange(len(trips)) - people[owners(people)] + 1)


def travel_between_gaps(tracks: Tracks, gap_s: float) -> Bools:
    """Whether each fix goes on from the one before, with no gap or impossible step between them."""
    return ~tracks.starts & (tracks.step_s <= gap_s) & ~impossible_steps(tracks)


def cut_at(tracks: Tracks, starts: Bools) -> Tracks:
    """The same fixes, with a new track from each of these."""
    offsets = offsets_from_starts(starts | tracks.starts)
    person = tracks.person[np.searchsorted(tracks.offsets, offsets[:-1], side="right") - 1]
    return replace(tracks, offsets=offsets, person=person, trip=None, step_m=np.where(starts, 0, tracks.step_m))


def _goes_somewhere(trips: Tracks, settings: TripSettings) -> Bools:
    """Jitter adds up to a length but spans no ground. Pacing may span little too, but it lasts."""
    boxes = bounding_boxes(trips)
    span_m = np.maximum(*trips.space.offset_m(*boxes))
    lasting = trips.time[trips.last] - trips.time[trips.first] >= settings.stay_duration_s
    if settings.indoors:  # There a few rare fixes at rest already last that long.
        lasting &= trips.length_m >= settings.scale.slowest_mps * (trips.time[trips.last] - trips.time[trips.first])
    spanning = (span_m >= settings.min_trip_m) | (lasting & (trips.length_m >= settings.min_trip_m))
    goes: Bools = spanning & (trips.last > trips.first)
    return goes


def trip_table(trips: Tracks, mode: Array, *, lines: bool = True) -> Table:
    spans = trips.spans(trips.first, trips.last)
    columns = {
        **spans,
        "length_m": trips.length_m,
        "speed_mps": ratio(trips.length_m, spans["duration_s"]),
        "fixes": np.diff(trips.offsets),
        "mode": mode,
    }
    return Table(columns, trips.lines(trips.first, trips.last) if lines else None, trips.row[trips.first])


def with_trips(fixes: Table, trips: Tracks) -> Table:
    """A table of input rows with the trip of each, which is NULL between trips."""
    if fixes.source_rows is None or trips.trip is None:
        raise TypeError("with_trips takes input rows and trips")
    trip_of_row = np.full(fixes.source_rows.max(initial=-1) + 1, len(trips))
    trip_of_row[trips.row] = trips.track
    labels = np.append(trips.trip.astype(object), [None])
    return replace(fixes, columns={**fixes.columns, "trip": labels[trip_of_row[fixes.source_rows]]})


def choose_trips(trips: Tracks, person: str = "", trip: str = "") -> Ints:
    """The trips of this person with this label; a blank matches all."""
    chosen = np.ones(len(trips), dtype=bool)
    names = trips.names()
    for parameter, wanted in (("person", person.strip()), ("trip", trip.strip())):
        if wanted and len(trips):
            labels = np.array([as_text(label).strip() for label in names[parameter].tolist()], dtype=object)
            if not (chosen & (labels == wanted)).any():
                known = ", ".join(list(dict.fromkeys(labels[chosen]))[:5])
                raise WanderError(f"No trip has {parameter.upper()} '{wanted}'. The values begin: {known}.")
            chosen &= labels == wanted
    return np.flatnonzero(chosen)
