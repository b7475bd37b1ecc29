from __future__ import annotations

from typing import TYPE_CHECKING

from ...wander_plugin.indoor.settings import RoomSettings
from ...wander_plugin.wandering.settings import DetectSettings
from ..indoor_outputs import AREA, FLOOR, RESIDENT, ROOM, VISIT_FIELDS, WALL_MM
from ..indoor_parameters import indoors_too, room_parameters
from ..outputs import DURATION, FIXES, PERSON, TIME, UTC_OFFSET, Field, Figure, Geometry, Kind, LayerOutput
from ..parameters import Parameter, setting
from ..styles import BLUE, DARK, GREY, ORANGE, fill, line, marker
from ..tool import Group, Results, Tool
from ..track_parameters import fix_parameters, trip_parameters

if TYPE_CHECKING:
    from ...wander_plugin.table import Table
    from ..run import Run

TIME_CLASSES = ((0, 0.02, "#f1f6fb"), (0.02, 0.1, "#d6e6f4"), (0.1, 0.3, "#abd0e6"), (0.3, 1.01, "#6aaed6"))
FLOW_CLASSES = (
    ("Rare", 0, 0.1, 0.25),
    ("Occasional", 0.1, 0.3, 0.6),
    ("Frequent", 0.3, 0.6, 1.1),
    ("Busiest", 0.6, 1, 1.8),
)


class MapRooms(Tool):
    """Gives each fix its room, and finds the visits to rooms, how each room is used, and the flows between them.

    Jitter in a doorway or across a wall makes no visit: a person at rest stays in one room, and a new visit begins
    only if they clearly leave it. Time without fixes, and time outside every room, belongs to no room.

    The statistics and flows add up everyone in the layer. Filter it to see one person.
    """

    title = "Map rooms"
    toolbox_group = Group.INDOOR
    keywords = "indoor,floor plan,visits,dwell,occupancy,transitions,night,uwb,rtls"
    outputs = (
        LayerOutput(
            "ROOM_STATS",
            "Room statistics",
            "One polygon for each room, used or not.",
            Geometry.MULTIPOLYGON,
            (
                ROOM,
                DURATION,
                Field("time_share", Kind.REAL, "Share of the recorded time"),
                Field("visits", Kind.INTEGER, "Visits"),
                Field("distance_m", Kind.REAL, "Walked (m)"),
                Field("loops", Kind.INTEGER, "Lapping or pacing episodes"),
                Field("night_s", Kind.REAL, "Time at night (s)"),
                Field("night_visits", Kind.INTEGER, "Visits begun at night"),
                Field("mean_visit_s", Kind.REAL, "Mean visit (s)"),
                Field("people", Kind.INTEGER, "People"),
                FIXES,
                FLOOR,
                RESIDENT,
                AREA,
            ),
            [
                fill("Not used", "coalesce(time_share, 0) = 0", "#ffffff", GREY, WALL_MM),
                *(
                    fill(
                        f"{low:.0%} to {min(high, 1):.0%} of the time",
                        f"time_share > {low} AND time_share <= {high}",
                        colour,
                        DARK,
                        WALL_MM,
                    )
                    for low, high, colour in TIME_CLASSES
                ),
            ],
            labelled_by=ROOM.name,
        ),
        LayerOutput(
            "TRANSITIONS",
            "Transitions",
            "One line for each direction between two rooms. It bends to its right.",
            Geometry.LINE,
            (
                Field("from_room", Kind.TEXT, "From"),
                Field("to_room", Kind.TEXT, "To"),
                Field("count", Kind.INTEGER, "Times"),
                Field("share", Kind.REAL, "Share of those from that room"),
                Field("weight", Kind.REAL, "Relative to the busiest"),
                Field("from_floor", Kind.TEXT, "From floor"),
                Field("to_floor", Kind.TEXT, "To floor"),
            ),
            [
                line(label, f"weight > {low} AND weight <= {high}", ORANGE, width_mm, casing=DARK)
                for label, low, high, width_mm in FLOW_CLASSES
            ],
        ),
        LayerOutput(
            "VISITS",
            "Visits",
            "One row for each time a person is in a room.",
            Geometry.NONE,
            (*VISIT_FIELDS, FIXES, FLOOR, UTC_OFFSET),
        ),
        LayerOutput(
            "OUTPUT",
            "Fixes with room",
            "The clean fixes with all their fields, the room that each lies in, and the room of its visit.",
            Geometry.INPUT_FIXES,
            (PERSON, TIME, ROOM, Field("visit_room", Kind.TEXT, "Room of its visit"), UTC_OFFSET),
            [
                marker("In a room", "room IS NOT NULL", BLUE, 1),
                marker("Outside", "room IS NULL", ORANGE, 1.4, "square"),
            ],
            by_default=False,
        ),
        Figure("VISIT_COUNT", "Visits"),
        Figure("OUTSIDE_COUNT", "Fixes outside every room"),
    )

    def inputs(self) -> list[Parameter]:
        parameters = [
            *fix_parameters(trip_field=False),
            *room_parameters(optional=False),
            setting(
                RoomSettings,
                "max_gap_s",
                "Gap that ends a visit (s)",
                "A longer time without a fix belongs to no room. Keep it above the tag's interval at rest.",
                minimum=0.001,
                advanced=False,
            ),
            *(
                setting(
                    RoomSettings,
                    f"night_{end}_h",
                    f"Night {end}s (hour)",
                    "On the local clock. Change it for unusual sleeping hours.",
                    maximum=24,
                )
                for end in ("start", "end")
            ),
            *trip_parameters(),
        ]
        return indoors_too(parameters, always=True)

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.indoor.plan import OUTSIDE
        from ...wander_plugin.indoor.usage import room_stats, transitions, with_rooms
        from ..plans import Building

        building = Building.read(run)
        cleaned = run.fixes()
        tracks, settings = cleaned.tracks, run.settings(RoomSettings)
        room = building.locate(tracks, run.stage(30, 40))
        visits = building.visits(tracks, run.stage(40, 60))
        if 2 * (tracks.step_s > settings.max_gap_s).sum() > (~tracks.starts).sum():
            run.warn(f"Most fixes are more than MAX_GAP_S ({settings.max_gap_s:g} s) apart, so little time is counted.")

        def stats() -> Table:
            return room_stats(
                visits, run.split(visits.by_floor()), settings, run.settings(DetectSettings), run.stage(60, 80)
            )

        return {
            "ROOM_STATS": stats,
            "TRANSITIONS": lambda: transitions(visits),
            "VISITS": visits.table,
            "OUTPUT": lambda: with_rooms(cleaned.fixes(), visits, room),
            "VISIT_COUNT": (visits.room != OUTSIDE).sum(),
            "OUTSIDE_COUNT": (room == OUTSIDE).sum(),
        }
