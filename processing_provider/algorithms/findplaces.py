from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ...wander_plugin.stops.settings import Dwell, PlaceSettings
from ...wander_plugin.tracks.settings import TripSettings
from ..outputs import (
    CELL_FIELDS,
    DURATION,
    END_TIME,
    PERSON,
    START_TIME,
    UTC_OFFSET,
    Field,
    Figure,
    Geometry,
    Kind,
    LayerOutput,
)
from ..parameters import POLYGONS, Parameter, field, layer, setting
from ..stop_outputs import OBSERVED
from ..styles import BLUE, GREEN, ORANGE, fill, translucent
from ..tool import Group, Results, Tool
from ..track_parameters import fix_parameters

if TYPE_CHECKING:
    from ..run import Run

PLACE = Field("place", Kind.TEXT, "Place")
ROLE = Field("role", Kind.TEXT, "Guessed role")
DWELL = Field("dwell_s", Kind.REAL, "Dwell time (s)")
HEAT = (
    ("Under 1 min", "dwell_s < 60", "#e3e3e3"),
    ("1 to 10 min", "dwell_s >= 60 AND dwell_s < 600", "#fdd49e"),
    ("10 min to 1 h", "dwell_s >= 600 AND dwell_s < 3600", "#fc8d59"),
    ("1 to 10 h", "dwell_s >= 3600 AND dwell_s < 36000", "#d7301f"),
    ("10 h or more", "dwell_s >= 36000", "#7f0000"),
)
ROLES = (
    ("Other place", "role IS NULL OR role = 'other'", GREEN, 0.5),
    ("Work", "role = 'work'", ORANGE, 0.9),
    ("Home", "role = 'home'", BLUE, 1.3),
)


class FindPlaces(Tool):
    """Finds the places where each person spends time, with their visits and a guess at home and work.

    Time is summed on a grid. Cells above a percentile are clustered, and each cluster's convex hull is a place. Home is
    where most of the night is spent, and work where most weekday hours are: both are guesses.

    The places can split trips, and the visits are events for the routine tools. With known places, it takes their
    names and reports how well the two sets overlap.
    """

    title = "Find places"
    toolbox_group = Group.STOPS
    keywords = "dwell time,significant locations,home,work,poi,dbscan,visits,heatmap"
    outputs = (
        LayerOutput(
            "PLACES",
            "Places",
            "One polygon for each place.",
            Geometry.POLYGON,
            (
                PERSON,
                PLACE,
                ROLE,
                Field("rank", Kind.INTEGER, "Rank by dwell time"),
                Field("visits", Kind.INTEGER, "Visits"),
                DWELL,
                Field("area_m2", Kind.REAL, "Area (m²)"),
                Field("people", Kind.INTEGER, "People who visited"),
                Field("first_visit", Kind.TIME, "First arrival (UTC)"),
                Field("last_visit", Kind.TIME, "Last departure (UTC)"),
            ),
            [fill(label, when, translucent(colour, 0.35), colour, width) for label, when, colour, width in ROLES],
        ),
        LayerOutput(
            "VISITS",
            "Visits",
            "One row for each visit to a place.",
            Geometry.NONE,
            (PERSON, PLACE, START_TIME, END_TIME, DURATION, OBSERVED, ROLE, UTC_OFFSET),
        ),
        LayerOutput(
            "DWELL",
            "Dwell time",
            "Each cell with the time spent in it, and the place that it is part of.",
            Geometry.POLYGON,
            (PERSON, DWELL, Field("rest_s", Kind.REAL, "Of which in stays (s)"), PLACE, *CELL_FIELDS),
            [fill(label, when, colour, colour) for label, when, colour in HEAT],
            by_default=False,
        ),
        Figure("PLACE_COUNT", "Places"),
        Figure("VISIT_COUNT", "Visits"),
        Figure("MEAN_AREA_M2", "Mean area of the places found (m²)"),
        Figure("KNOWN_MEAN_AREA_M2", "Mean area of the known places (m²)"),
        Figure("FOUND_OVERLAP", "Share of the found area that is in known places"),
        Figure("KNOWN_OVERLAP", "Share of the known area that is in found places"),
    )

    def inputs(self) -> list[Parameter]:
        place, stay = partial(setting, PlaceSettings), partial(setting, TripSettings)
        return [
            *fix_parameters(trip_field=False),
            place(
                "cell_size_m",
                "Cell size (m)",
                "About the error of a position. If empty: 20, or 5 for people on the move within a site of up to 1 km.",
                minimum=0.05,
                advanced=False,
            ),
            place(
                "percentile",
                "Percentile of dwell time",
                "Cells below it are left out. Raise it for fewer and smaller places.",
                maximum=100,
                advanced=False,
            ),
            place(
                "shared",
                "Find places for everyone together",
                "Pools all people's time, as for a site or a crowd. Shared places get no role.",
                advanced=False,
            ),
            layer(
                "KNOWN_PLACES",
                "Known places",
                "Your own polygons. A place that overlaps one takes its name, and the overlap is reported.",
                POLYGONS,
                optional=True,
            ),
            field(
                "PLACE_FIELD",
                "Place name field",
                "Names each known place. If empty, a field called place or name is used, or else the feature's id.",
                of="KNOWN_PLACES",
            ),
            place(
                "dwell_time",
                "Time that counts",
                "All time is the published method; about town it makes places of daily routes. Automatic uses it only "
                "for people on the move within a site of up to 1 km.",
                options=("Automatic", "Time in stays", "All time"),
            ),
            place(
                "cluster_distance_m",
                "Cluster distance (m)",
                "Cells this near each other join one place. If empty, two cells. Lower it if neighbours merge.",
                minimum=0.05,
            ),
            place(
                "min_cells",
                "Fewest cells in a cluster's core",
                "DBSCAN's least number of points. If empty, 1 for time in stays and 3 for all time.",
                minimum=1,
            ),
            stay("stay_duration_s", "Shortest stay (s)", "Lower it to find places of brief visits.", minimum=1),
            stay("stay_radius_m", "Radius of a stay (m)", "Raise it for noisy devices.", minimum=0.01),
            stay(
                "gap_s",
                "Longest silence that counts as observed (s)",
                "Outside a stay, a longer one adds no dwell time. Keep it well above the usual interval.",
            ),
        ]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.stops.known import compare_places
        from ...wander_plugin.stops.places import mine_places
        from ..polygons import read_polygons

        known = read_polygons(run, "KNOWN_PLACES", "PLACE_FIELD") if "KNOWN_PLACES" in run.sources else None
        places = mine_places(run.fixes().tracks, run.settings(PlaceSettings), known, run.stage(30, 80))
        counted = "time in stays" if places.settings.dwell_time is Dwell.AT_REST else "all time"
        run.log(f"Counted {counted}, in cells of {places.settings.cell_size_m:g} m.")
        return {
            "PLACES": places.table,
            "VISITS": places.visit_table,
            "DWELL": places.dwell_table,
            "PLACE_COUNT": len(places.polygons),
            "VISIT_COUNT": len(places.visits.place),
            **{name.upper(): value for name, value in compare_places(places.polygons, known).items()},
        }
