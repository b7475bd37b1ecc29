from __future__ import annotations

from typing import TYPE_CHECKING

from ...wander_plugin.mobility.settings import MobilitySettings
from ...wander_plugin.tracks.settings import TripSettings
from ..outputs import END_TIME, FIXES, LENGTH, PERSON, START_TIME, Field, Figure, Geometry, Kind, LayerOutput
from ..parameters import ANY_TABLE, Parameter, layer, setting
from ..styles import BLUE, marker
from ..tool import ByPerson, Group, Results, Tool
from ..track_parameters import fix_parameters
from ..trend_parameters import mobility_parameters

if TYPE_CHECKING:
    from ..run import Run

DAY_FIELDS = (
    PERSON,
    Field("date", Kind.TEXT, "Local date"),
    Field("coverage", Kind.REAL, "Share of the day covered"),
    Field("home_s", Kind.REAL, "Time at home (s)"),
    Field("home_share", Kind.REAL, "Share of covered time at home"),
    Field("outings", Kind.INTEGER, "Outings"),
    Field("distance_m", Kind.REAL, "Distance (m)"),
    Field("max_from_home_m", Kind.REAL, "Greatest distance from home (m)"),
    Field("gyration_m", Kind.REAL, "Radius of gyration (m)"),
    Field("life_space_m2", Kind.REAL, "Life space: convex hull (m²)"),
    Field("places", Kind.INTEGER, "Places visited"),
    Field("place_entropy", Kind.REAL, "Entropy of time among places (bits)"),
    Field("night_out_s", Kind.REAL, "Time out at night (s)"),
    Field("episodes", Kind.INTEGER, "Wandering episodes"),
    Field("wandering_m", Kind.REAL, "Wandering (m)"),
    FIXES,
    Field("observed_s", Kind.REAL, "Time without a gap (s)"),
    Field("interval_s", Kind.REAL, "Time between fixes on the move (s)"),
    START_TIME,
    END_TIME,
)


class DailyMobility(Tool):
    """Measures each person's every day: time at home, outings, distance, life space, places and nights out.

    There is one row for each local day from a person's first fix to their last. A day that is poorly covered has
    NULL measures, not zeros. Jitter during a stay adds no distance.

    Give it the episodes from Detect wandering to have them counted too. Score trend can follow any of the columns.
    """

    title = "Daily mobility"
    toolbox_group = Group.WANDERING
    keywords = "life space,home,outings,radius of gyration,convex hull,entropy,night,coverage,ageing,day"
    by_person = ByPerson(unless=("HOMES",))
    outputs = (
        LayerOutput("OUTPUT", "Days", "One row for each person and local day.", Geometry.NONE, DAY_FIELDS),
        LayerOutput(
            "HOME_POINTS",
            "Homes used",
            "Each person's home, to check it. Correct it and give it back as the homes.",
            Geometry.POINT,
            (
                PERSON,
                Field("source", Kind.TEXT, "Detected or given"),
                Field("night_share", Kind.REAL, "Share of the night spent there"),
            ),
            [marker("Home", "", BLUE, 4, "square")],
            by_default=False,
        ),
        Figure("DAY_COUNT", "Days"),
        Figure("COVERED_COUNT", "Days covered well enough"),
    )

    def inputs(self) -> list[Parameter]:
        return [
            *fix_parameters(trip_field=False),
            layer(
                "EPISODES",
                "Wandering episodes",
                "From Detect wandering on the same fixes. Without it, episodes and wandering_m are NULL.",
                ANY_TABLE,
                optional=True,
            ),
            *mobility_parameters(advanced=False),
            setting(
                TripSettings,
                "stay_duration_s",
                "Shortest stay (s)",
                "Resting this long in one spot is a stay: a visit to a place, which adds no distance.",
                minimum=1,
            ),
            setting(
                TripSettings,
                "stay_radius_m",
                "Radius of a stay (m)",
                "How far fixes may scatter during a stay. Raise it for noisy devices.",
                minimum=0.1,
            ),
        ]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.mobility.daily import daily_mobility
        from ..homes import read_homes
        from ..tables import read_table

        homes, episodes = read_homes(run), None
        if "EPISODES" in run.sources:
            episodes = read_table(run, "EPISODES", (PERSON, START_TIME, LENGTH))
        else:
            run.log("episodes and wandering_m are NULL. To fill them, give the EPISODES from Detect wandering.")
        settings = run.settings(MobilitySettings), run.settings(TripSettings)
        mobility = daily_mobility(run.fixes().tracks, *settings, homes, episodes, run.stage(30, 80), run.refuse)
        for warning in mobility.warnings:
            run.warn(warning)
        return {
            "OUTPUT": lambda: mobility.days,
            "HOME_POINTS": lambda: mobility.homes,
            "DAY_COUNT": len(mobility.days),
            "COVERED_COUNT": mobility.days["usable"].sum(),
        }
