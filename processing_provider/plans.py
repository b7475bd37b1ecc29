"""The reader of a floor plan and of the fixes' floors."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..wander_plugin.arrays import Array, Ints
from ..wander_plugin.errors import WanderError
from ..wander_plugin.indoor.plan import OUTSIDE, Plan
from ..wander_plugin.indoor.rectangles import FLOOR, usual_column
from ..wander_plugin.indoor.settings import RoomSettings
from ..wander_plugin.indoor.visits import RoomVisits, find_visits
from ..wander_plugin.progress import Progress
from ..wander_plugin.tracks.tracks import Tracks
from .polygons import read_labelled_polygons
from .run import Run

LARGEST_ROOM_M2 = 20_000


class Building(NamedTuple):
    """Make it before the fixes are read, because it may pick their FLOOR_FIELD."""

    run: Run
    plan: Plan

    @classmethod
    def read(cls, run: Run) -> Building:
        if run.kept_plan is not None:
            return cls(run, run.kept_plan)
        floor_field = run.value("ROOM_FLOOR_FIELD") or _floor_field(run, "ROOMS")
        plan = Plan.of(*read_labelled_polygons(run, "ROOMS", "ROOM_FIELD", floor_field))
        if len(plan) and not run.frame.space.geographic and np.median(plan.rooms.area_m2) > LARGEST_ROOM_M2:
            raise WanderError(
                f"A typical room measures {np.median(plan.rooms.area_m2):,.0f} m². If x and y are millimetres or "
                "centimetres, set PLANAR_UNIT. It applies to the plan and the fixes alike."
            )
        if any(plan.floor):
            run.picked["FLOOR_FIELD"] = _floor_field(run, "INPUT")
        elif run.given("FLOOR_FIELD"):
            run.warn("The fixes have a floor but the rooms have none, so floors are ignored. Set ROOM_FLOOR_FIELD.")
        run.kept_plan = plan
        return cls(run, plan)

    def locate(self, tracks: Tracks, progress: Progress) -> Ints:
        """The room of each fix of INPUT."""
        room = self.plan.locate(tracks, self.floors(), progress)
        self.plan.refuse_misses(tracks, room, self.run.refuse)
        if (outside := np.count_nonzero(room == OUTSIDE)) > 0:
            tell = self.run.warn if outside > len(room) / 4 else self.run.log
            tell(f"{outside:,} of {len(room):,} fixes lie outside every room.")
        return room

    def visits(self, tracks: Tracks, progress: Progress, name: str = "INPUT") -> RoomVisits:
        return find_visits(tracks, self.plan, self.run.settings(RoomSettings), self.floors(name), progress)

    def floors(self, name: str = "INPUT") -> Array | None:
        return self.run.column("FLOOR_FIELD", name)


def _floor_field(run: Run, name: str) -> str | None:
    source, chosen = run.sources[name], run.value("FLOOR_FIELD") or run.value("ROOM_FLOOR_FIELD")
    if chosen and source.has(chosen):
        return str(chosen)
    return usual_column(source.fields.names(), FLOOR)
