"""The habit method for all trips: a few people at a time, at a walker's scale and then at a vehicle's."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...arrays import Bools, Ints, batches, changes, offsets_from_starts, search_in_groups
from ...progress import Progress, part, silent
from ...table import Table, stack_tables
from ...tracks.settings import Scale
from ...tracks.tracks import Tracks
from ..findings import LOOPS_ONLY, Episodes, Findings, history_status
from ..history import earlier_trips
from ..settings import DetectSettings
from .examination import Examination
from .path import Path

BATCH_FIXES = 200_000
VEHICLE_TOLERANCES, VEHICLE_TICKS = 5, 3
FASTEST_VEHICLE_MPS = 60.0
VEHICLE_SHARE = 0.5  # Of a trip's length, covered faster than is judged at the finer scale.


def detect_habit(
    trips: Tracks, past: Tracks | None = None, settings: DetectSettings = DetectSettings(), progress: Progress = silent
) -> Findings:
    """Judges each trip against the person's earlier ones, or against those in `past`."""
    history, least = earlier_trips(trips, past), 1 / settings.sensitivity
    score, measures = (
        np.zeros(len(trips)),
        {name: np.full(len(trips), np.nan) for name in ("support", "unfamiliar_share")},
    )
    found = []
    for chosen, examination, stage in _examinations(trips, past, settings.scale, progress):
        rows, episodes = examination.findings(settings.min_history_trips, least, stage)
        score[chosen] = np.maximum(score[chosen], rows["score"])
        for name, values in measures.items():
            values[chosen] = rows[name]
        found.append(Table({**episodes.columns, "trip": chosen[episodes["trip"]]}))
    compared = history.stop - history.first
    status = history_status((compared >= settings.min_history_trips) | settings.scale.indoors, LOOPS_ONLY)
    return Findings(
        _on_fixes(trips, stack_tables(found)), status, score, score >= least, {**measures, "compared_trips": compared}
    )


def _examinations(
    trips: Tracks, past: Tracks | None, scale: Scale, progress: Progress
) -> Iterator[tuple[Ints, Examination, Progress]]:
    people = offsets_from_starts(changes(trips.person))
    coarse = Scale(
        VEHICLE_TOLERANCES * scale.tolerance_m, VEHICLE_TICKS * scale.tick_s, scale.fastest_mps, FASTEST_VEHICLE_MPS
    )
    for start, stop in list(batches(trips.offsets[people], BATCH_FIXES)) or [(0, 0)]:
        chosen = np.arange(people[start], people[stop])
        stage = part(progress, *(trips.offsets[people[[start, stop]]] / max(len(trips.time), 1)))
        some = trips.select(chosen)
        names = some.people[np.unique(some.person)]
        their_past = (
            None if past is None else past.select(np.isin(past.people.astype(str), names.astype(str))[past.person])
        )
        fine = Examination(some, their_past, scale)
        yield chosen, fine, part(stage, 0, 0.8)
        if not scale.indoors and (driven := _by_vehicle(fine.path)).any():
            driven_past = None if their_past is None else their_past.select(_by_vehicle(fine.past_path))
            yield chosen[driven], Examination(some.select(driven), driven_past, coarse), part(stage, 0.8, 1)


def _by_vehicle(path: Path) -> Bools:
    fast, trips = (path.speed_mps > path.scale.fastest_mps) & path.seen, len(path.offsets) - 1
    fast_m, all_m = (np.bincount(path.track, path.step_m * each, trips) for each in (fast, path.seen))
    driven: Bools = fast_m > VEHICLE_SHARE * all_m
    return driven


def _on_fixes(trips: Tracks, found: Table) -> Episodes:
    order = np.lexsort((found["start"], found["trip"]))
    columns = {name: column[order] for name, column in found.columns.items()}
    trip = columns.pop("trip")
    # A millisecond's slack, because the times of a path are means.
    first = search_in_groups(trips.time, trips.offsets, trip, columns.pop("start") + 1e-3) - 1
    last = search_in_groups(trips.time, trips.offsets, trip, columns.pop("end") - 1e-3)
    return Episodes(
        np.maximum(first, trips.first[trip]), np.minimum(last, trips.last[trip]), columns.pop("kind"), columns
    )
