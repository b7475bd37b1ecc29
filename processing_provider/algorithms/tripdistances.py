from __future__ import annotations

from typing import TYPE_CHECKING

from ...wander_plugin.routes.settings import CompareSettings, DistanceSettings
from ..outputs import LENGTH, PERSON, START_TIME, TRIP, TRIP_FIELDS, Field, Figure, Geometry, Kind, LayerOutput
from ..parameters import Parameter, setting
from ..route_parameters import distance_parameters
from ..styles import BLUE, DARK, GREEN, GREY, ORANGE, PURPLE, RED, line
from ..tool import Group, Results, Tool
from ..track_parameters import fix_parameters, trip_parameters

if TYPE_CHECKING:
    from ..run import Run

ROUTE = Field("route", Kind.INTEGER, "Route (1 is the most travelled)")
OPPOSITE = Field("opposite", Kind.BOOLEAN, "Runs the opposite way")
ROUTE_COLOURS = {5: PURPLE, 4: RED, 3: GREEN, 2: ORANGE, 1: BLUE}


class TripDistances(Tool):
    """Measures how far apart trips are, in metres, and groups them into routes with a typical line each.

    The distance is discrete Fréchet, dynamic time warping or Hausdorff. The table lists each trip's nearest trips,
    exactly, or all pairs. A route is a typical trip and the trips within a distance of it.
    """

    title = "Trip distances and routes"
    toolbox_group = Group.ROUTES
    keywords = "frechet,fréchet,dtw,hausdorff,similarity,nearest,cluster,route,matrix"
    outputs = (
        LayerOutput(
            "OUTPUT",
            "Distances",
            "One row for each trip and each of its nearest, or one for each pair; five million at most.",
            Geometry.NONE,
            (
                PERSON,
                TRIP,
                START_TIME,
                Field("other_person", Kind.TEXT, "Other person"),
                Field("other_trip", Kind.LABEL, "Other trip"),
                Field("other_start_time", Kind.TIME, "Its start (UTC)"),
                Field("rank", Kind.INTEGER, "Rank (1 is the nearest)"),
                Field("distance_m", Kind.REAL, "Distance (m)"),
                OPPOSITE,
            ),
        ),
        LayerOutput(
            "ROUTES",
            "Routes",
            "The typical line of each route, which is one of its trips as it was recorded.",
            Geometry.LINE,
            (
                PERSON,
                ROUTE,
                Field("trips", Kind.INTEGER, "Trips"),
                TRIP._replace(alias="Typical trip"),
                Field("start_time", Kind.TIME, "First used (UTC)"),
                Field("end_time", Kind.TIME, "Last used (UTC)"),
                LENGTH,
                Field("mean_duration_s", Kind.REAL, "Mean duration (s)"),
                Field("mean_distance_m", Kind.REAL, "Mean distance to the typical trip (m)"),
            ),
            [
                line("Taken once", "trips = 1", GREY, 0.2),
                line("2 to 4 trips", "trips >= 2 AND trips < 5", GREEN, 0.4),
                line("5 to 19 trips", "trips >= 5 AND trips < 20", ORANGE, 0.8),
                line("20 trips or more", "trips >= 20", BLUE, 1.3, casing="#ffffff"),
            ],
        ),
        LayerOutput(
            "TRIPS",
            "Trips by route",
            "Every trip as a line, with its route and its distance to the route's typical trip.",
            Geometry.LINE,
            (
                *TRIP_FIELDS,
                ROUTE,
                Field("route_trips", Kind.INTEGER, "Trips on the route"),
                Field("typical", Kind.BOOLEAN, "Is the typical trip"),
                Field("distance_m", Kind.REAL, "Distance to the typical trip (m)"),
                OPPOSITE,
            ),
            [
                line("Taken once", "route_trips = 1", GREY, 0.2, "dash"),
                line("Other routes", f"route_trips > 1 AND route > {len(ROUTE_COLOURS)}", DARK, 0.2),
                *(line(f"Route {n}", f"route_trips > 1 AND route = {n}", c, 0.4) for n, c in ROUTE_COLOURS.items()),
            ],
            by_default=False,
        ),
        Figure("TRIP_COUNT", "Trips"),
        Figure("PAIR_COUNT", "Rows of distances"),
        Figure("ROUTE_COUNT", "Routes"),
    )

    def inputs(self) -> list[Parameter]:
        return [
            *fix_parameters(),
            *distance_parameters(advanced=False),
            setting(
                CompareSettings,
                "nearest",
                "Nearest trips to list (0 for all pairs)",
                "How many of each trip's nearest trips, earlier or later, are listed. 0 lists every pair once, which "
                "takes far longer.",
                advanced=False,
            ),
            setting(
                CompareSettings,
                "route_distance_m",
                "Same route within (m)",
                "Every trip of a route is this close to its typical trip; for DTW, on average for each fix of the "
                "longer trip. Lower it to tell parallel streets apart, and to a metre or two indoors.",
                advanced=False,
            ),
            setting(
                CompareSettings,
                "across_people",
                "Compare across people",
                "Normally a trip is compared with the same person's only. Turn this on to find shared routes.",
            ),
            *trip_parameters(),
        ]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.routes.distances import Ruler, trip_curves
        from ...wander_plugin.routes.grouping import group_routes
        from ...wander_plugin.routes.neighbours import all_pairs, distance_table, nearest

        trips, settings = run.trips(), run.settings(CompareSettings)
        ruler = Ruler(trip_curves(trips), run.settings(DistanceSettings))
        pool = trips.person * (not settings.across_people)
        results: Results = {"TRIP_COUNT": len(trips), "PAIR_COUNT": None, "ROUTE_COUNT": None}
        if run.given("OUTPUT"):
            count, stage = settings.nearest, run.stage(40, 70)
            found = nearest(ruler, pool, count, stage) if count else all_pairs(ruler, pool, stage)
            results.update(OUTPUT=lambda: distance_table(trips, found, ranked=count > 0), PAIR_COUNT=len(found.one))
        if run.given("ROUTES") or run.given("TRIPS"):
            routes = group_routes(trips, ruler, pool, settings.route_distance_m, run.stage(70, 80))
            results.update(ROUTES=routes.table, TRIPS=routes.members, ROUTE_COUNT=len(routes.typical))
        return results
