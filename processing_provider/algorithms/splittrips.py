from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ...wander_plugin.stops.settings import VisitSettings
from ...wander_plugin.tracks.settings import CleanSettings, TripSettings
from ..indoor_parameters import indoors_too
from ..outputs import PERSON, TIME, TRIP, TRIP_FIELDS, UTC_OFFSET, Field, Figure, Geometry, Kind, LayerOutput
from ..parameters import POLYGONS, Parameter, field, layer
from ..route_parameters import place_parameters
from ..styles import BLUE, GREEN, GREY, line, marker
from ..tool import ByPerson, Group, Results, Tool
from ..track_parameters import fix_parameters, mode_field_parameter, trip_parameters

if TYPE_CHECKING:
    from ...wander_plugin.arrays import Array
    from ...wander_plugin.table import Table
    from ...wander_plugin.tracks.tracks import Tracks
    from ..run import Run


class SplitTrips(Tool):
    """Cuts each person's fixes into trips, at gaps in time, at stays and, if you give them, at places.

    Each trip comes out as a line with its times, length, speed and mode. Steady walking within a small area, such as
    pacing, is not a stay and remains in its trip.
    """

    title = "Split into trips"
    toolbox_group = Group.PREPARE
    keywords = "gps,trajectory,segment,gap,stay,places,lines,mode"
    by_person = ByPerson()
    outputs = (
        LayerOutput(
            "TRIPS",
            "Trips",
            "One line for each trip.",
            Geometry.LINE,
            (*TRIP_FIELDS, Field("origin", Kind.TEXT, "From place"), Field("destination", Kind.TEXT, "To place")),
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
        parameters = [
            *fix_parameters(),
            *trip_parameters(advanced=False),
            layer(
                "PLACES",
                "Places",
                "Polygons from Find places, or your own. A trip then also ends on entering one and starts on leaving "
                "it, and is labelled with its origin and destination. Set the radius of a stay to 0 to split at "
                "places and gaps alone.",
                POLYGONS,
                optional=True,
            ),
            *place_parameters(),
            mode_field_parameter(),
            field(
                "CARRY_FIELDS",
                "Fields to carry over",
                "Each trip's line gets these fields, with their values at its first fix.",
                several=True,
            ),
        ]
        return indoors_too(parameters)

    def compute(self, run: Run) -> Results:
        import numpy as np

        from ...wander_plugin.tracks.modes import trip_modes
        from ...wander_plugin.tracks.trips import trip_table, with_trips

        cleaned = run.fixes(also=["MODE_FIELD"])
        trips, ends = (
            self._at_places(run, cleaned.tracks) if "PLACES" in run.sources else (run.split(cleaned.tracks), {})
        )

        def lines() -> Table:
            table = trip_table(trips, trip_modes(trips, run.column("MODE_FIELD")))
            unknown = dict.fromkeys(("origin", "destination"), np.full(len(trips), None))
            return replace(table, columns={**table.columns, **unknown, **ends})

        return {"TRIPS": lines, "OUTPUT": lambda: with_trips(cleaned.fixes(), trips), "TRIP_COUNT": len(trips)}

    def _at_places(self, run: Run, tracks: Tracks) -> tuple[Tracks, dict[str, Array]]:
        from ...wander_plugin.stops.visits import split_at_places, trip_ends
        from ..polygons import read_polygons

        places = read_polygons(run, "PLACES", "PLACE_FIELD")
        if tracks.trip is not None:
            run.warn("TRIP_FIELD gives the trips, so PLACES only names their ends. Clear it to split at places.")
        settings = run.settings(TripSettings), run.settings(CleanSettings), run.settings(VisitSettings)
        trips = split_at_places(tracks, places, *settings, run.stage(30, 80))
        ends = trip_ends(trips, places)
        if len(places) and not any(map(any, ends.values())):
            run.warn("No trip starts or ends in any of PLACES. Check their CRS, and their person field if any.")
        return trips, ends
