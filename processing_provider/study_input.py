"""The trips under study, their history, and their rooms."""

from __future__ import annotations

from collections.abc import Sequence

from ..wander_plugin.indoor.whereabouts import Whereabouts
from ..wander_plugin.tracks.tracks import Tracks
from .run import Run


def read_study(run: Run, also: Sequence[str] = ()) -> tuple[Tracks, Tracks | None, Whereabouts | None]:
    """The trips of INPUT and of HISTORY. With ROOMS, a trip also ends where the floor changes."""
    if "ROOMS" not in run.sources:
        return run.trips(also=also), run.trips("HISTORY", also) if "HISTORY" in run.sources else None, None
    from .plans import Building  # Only rooms need shapely.

    building, trips, rooms = Building.read(run), {}, []
    for name in filter(run.sources.__contains__, ("INPUT", "HISTORY")):
        tracks = run.fixes(name, also).tracks
        if name == "INPUT":
            building.locate(tracks, run.stage(30, 30))
        visits = building.visits(tracks, run.stage(30, 35), name)
        trips[name] = run.split(visits.by_floor(), name)
        rooms.append(visits.room_of_row)
    return trips["INPUT"], trips.get("HISTORY"), Whereabouts(building.plan, rooms[0], rooms[-1])
