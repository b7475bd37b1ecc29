"""Stops and moves in GPS tracks."""

from __future__ import annotations

import numpy as np

from ..arrays import Ints, group_means, offsets_from_counts, range_sums, ranges, ratio
from ..progress import Progress, silent
from ..table import Shapes, Table
from ..tracks.settings import TripSettings
from ..tracks.stays import in_batches, trip_stays
from ..tracks.tracks import Tracks
from .periods import Periods, Stretches, moves_between, observed_columns
from .settings import Method, StopSettings
from .smot import cb_smot, db_smot


def detect_stops(tracks: Tracks, settings: StopSettings = StopSettings(), progress: Progress = silent) -> Periods:
    radius_m, duration_s = settings.radius_m, settings.min_duration_s

    def smot(batch: Tracks) -> tuple[Ints, Ints]:
        if settings.method == Method.CB_SMOT:
            return cb_smot(batch, radius_m, duration_s)
        return db_smot(batch, settings.min_turn_deg, settings.max_straight, radius_m, duration_s)

    if settings.method == Method.STAY_POINTS:
        stops = Stretches(
            *trip_stays(tracks, TripSettings(stay_radius_m=radius_m, stay_duration_s=duration_s), progress)
        )
    else:
        stops = Stretches(*in_batches(tracks, smot, progress))
    return Periods(stops, moves_between(stops, tracks.starts, tracks.step_s, settings.max_move_gap_s))


def stop_table(tracks: Tracks, stops: Stretches, gap_s: float) -> Table:
    """Each stop at the mean of its fixes."""
    counts = stops.last - stops.first + 1
    fixes, offsets = ranges(stops.first, counts), offsets_from_counts(counts)
    x, y = (group_means(column[fixes], offsets) for column in (tracks.unwrapped_x, tracks.y))
    columns = {**tracks.spans(*stops), **observed_columns(stops, tracks.step_s, gap_s), "fixes": counts}
    return Table(columns, Shapes.points(tracks.space.wrap(x), y))


def move_table(tracks: Tracks, moves: Stretches, gap_s: float) -> Table:
    spans = tracks.spans(*moves)
    length_m = np.round(range_sums(tracks.step_m, moves.first + 1, moves.last + 1), 3)
    columns = {
        **spans,
        **observed_columns(moves, tracks.step_s, gap_s),
        "length_m": length_m,
        "speed_mps": ratio(length_m, spans["duration_s"]),
        "fixes": moves.last - moves.first + 1,
    }
    return Table(columns, tracks.lines(*moves))
