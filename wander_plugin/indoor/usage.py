"""How each room is used, and the ways between rooms."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import Array, Floats, Ints, ratio, search_in_groups
from ..progress import Progress, silent
from ..table import Shapes, Table
from ..tracks.tracks import Tracks
from ..tracks.zones import DAY_S
from ..wandering.habit.calming import calm_path
from ..wandering.habit.detect import detect_habit
from ..wandering.settings import DetectSettings
from .plan import OUTSIDE
from .settings import RoomSettings
from .visits import RoomVisits, by_row
from .whereabouts import episode_rooms

BOW, ARC_POINTS = 0.15, 13  # A flow line bends to its right, so that both directions show.


def room_stats(
    visits: RoomVisits,
    trips: Tracks,
    settings: RoomSettings = RoomSettings(),
    detection: DetectSettings = DetectSettings(),
    progress: Progress = silent,
) -> Table:
    """A row for each room, summed over everyone. Distance and loops come from the trips, so jitter adds none."""
    tracks, rooms = visits.tracks, len(visits.plan)

    def total(room: Ints, amounts: Array | None = None) -> Array:
        return np.bincount(room - OUTSIDE, amounts, rooms + 1)[1:]

    room = visits.room_of_row[trips.row]
    path = calm_path(trips, detection.scale)
    middle = search_in_groups(trips.time, trips.offsets, path.track, path.time - path.step_s / 2)
    episodes = detect_habit(trips, None, detection, progress).episodes
    episode, looped, _ = episode_rooms(episodes, room)
    start, end = visits.times
    duration_s, count = total(visits.room, end - start), total(visits.room)
    start, end = start + tracks.utc_offset_s(visits.first), end + tracks.utc_offset_s(visits.first)
    person = tracks.person[tracks.track[visits.first]]
    columns = {
        "duration_s": np.round(duration_s, 3),
        "time_share": ratio(duration_s, np.array((end - start).sum())),
        "visits": count,
        "mean_visit_s": np.round(ratio(duration_s, count), 3),
        "distance_m": np.round(total(room[np.minimum(middle, trips.last[path.track])], path.step_m * path.seen), 1),
        "loops": total(looped, episodes.is_loop[episode]),
        "night_s": np.round(total(visits.room, _night_s(end, settings) - _night_s(start, settings)), 3),
        "night_visits": total(visits.room, _into_night_s(start, settings) < _night_length_s(settings)),
        "people": total(np.unique(person * (rooms + 1) + visits.room + 1) % (rooms + 1) - 1),
        "fixes": total(visits.room, np.diff(visits.offsets)),
    }
    plan = visits.plan.table()
    return Table({**plan.columns, **columns}, plan.shapes)


def with_rooms(fixes: Table, visits: RoomVisits, room: Ints) -> Table:
    """A table of input rows with the room that each lies in, and the room of its visit."""
    if fixes.source_rows is None:
        raise TypeError("with_rooms takes input rows")
    named = {
        name: visits.plan.rooms.names_at(by_row(visits.tracks, each)[fixes.source_rows])
        for name, each in (("room", room), ("visit_room", visits.room_of_fix))
    }
    return replace(fixes, columns={**fixes.columns, **named})


def transitions(visits: RoomVisits) -> Table:
    """A line for each pair of rooms that someone went between with no gap in time and no other place on the way."""
    rooms, size = visits.plan.rooms, max(len(visits.plan), 1)
    entered = visits.entered
    pairs, count = np.unique(visits.room[entered - 1] * size + visits.room[entered], return_counts=True)
    origin, destination = np.divmod(pairs, size)
    x, y = rooms.centres
    east, north = rooms.space.offset_m(x[origin], y[origin], x[destination], y[destination])
    along = np.linspace(0.06, 0.94, ARC_POINTS)
    arcs = np.outer(east + 1j * north, along - 4j * BOW * along * (1 - along)).ravel()
    start = np.repeat(origin, ARC_POINTS)
    x, y = rooms.space.moved(x[start], y[start], arcs.real, arcs.imag)
    offsets = np.arange(len(pairs) + 1) * ARC_POINTS
    columns = {
        "from_room": rooms.names[origin],
        "to_room": rooms.names[destination],
        "from_floor": visits.plan.floor[origin],
        "to_floor": visits.plan.floor[destination],
        "count": count,
        "share": count / np.bincount(origin, count)[origin],
        "weight": count / count.max(initial=1),
    }
    return Table(columns, Shapes(rooms.space.unwrap(x, offsets), y, offsets))


def _night_length_s(settings: RoomSettings) -> float:
    hours = settings.night_end_h - settings.night_start_h
    return 3600 * (hours + 24 * (hours < 0))


def _into_night_s(local: Floats, settings: RoomSettings) -> Floats:
    return (local - 3600 * settings.night_start_h) % DAY_S


def _night_s(local: Floats, settings: RoomSettings) -> Floats:
    """The seconds of night from 1970 up to these local times."""
    nights, length_s = (local - 3600 * settings.night_start_h) // DAY_S, _night_length_s(settings)
    return nights * length_s + np.minimum(_into_night_s(local, settings), length_s)
