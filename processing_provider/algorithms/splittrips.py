from __future__ import annotations

from typing import TYPE_CHECKING

from ..outputs import PERSON, TIME, TRIP, TRIP_FIELDS, UTC_OFFSET, Figure, Geometry, LayerOutput
from ..parameters import Parameter, field
from ..styles import BLUE, GREEN, GREY, line, marker
from ..tool import Group, Results, Tool
from ..track_parameters import fix_parameters, mode_field_parameter, trip_parameters

if TYPE_CHECKING:
    from ..run import Run


class SplitTrips(Tool):
    """Cuts each person's fixes into trips, at gaps in time and at stays.

    Each trip comes out as a line with its times, length, speed and mode. Steady walking within a small area, such as
    pacing, is not a stay and remains in its trip.
    """

    title = "Split into trips"
    toolbox_group = Group.PREPARE
    keywords = "gps,trajectory,segment,gap,stay,lines,mode"
    outputs = (
        LayerOutput(
            "TRIPS",
            "Trips",
            "One line for each trip.",
            Geometry.LINE,
            TRIP_FIELDS,
            [
                line("Other modes", "lower(mode) NOT IN ('walk', 'bike')", GREY, 0.3),
                line("Bike", "lower(mode) = 'bike'", GREEN, 0.4, "dash"),
                line("Walk", "lower(mode) = 'walk'", BLUE, 0.5),
            ],
            carries="CARRY_FIELDS",
        ),
        LayerOutput(
            "OUTPUT",
            "Fixes with trip",
            "The clean fixes with all their fields and their trip, which is empty during stays.",
            Geometry.INPUT_FIXES,
            (PERSON, TRIP, TIME, UTC_OFFSET),
            [marker("Between trips", "trip IS NULL", GREY, 0.8), marker("On a trip", "trip IS NOT NULL", BLUE, 1.2)],
            by_default=False,
        ),
        Figure("TRIP_COUNT", "Trips"),
    )

    def inputs(self) -> list[Parameter]:
        return [
            *fix_parameters(),
            *trip_parameters(advanced=False),
            mode_field_parameter(),
            field(
                "CARRY_FIELDS",
                "Fields to carry over",
                "Each trip's line gets these fields, with their values at its first fix.",
                several=True,
            ),
        ]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.tracks.modes import trip_modes
        from ...wander_plugin.tracks.trips import trip_table, with_trips

        cleaned = run.fixes(also=["MODE_FIELD"])
        trips = run.split(cleaned.tracks)
        return {
            "TRIPS": lambda: trip_table(trips, trip_modes(trips, run.column("MODE_FIELD"))),
            "OUTPUT": lambda: with_trips(cleaned.fixes(), trips),
            "TRIP_COUNT": len(trips),
        }
