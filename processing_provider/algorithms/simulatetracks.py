from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from qgis.core import QgsCoordinateReferenceSystem

from ...wander_plugin.simulate.settings import LifeSettings
from ..outputs import PERSON, TIME, Figure, Geometry, LayerOutput
from ..parameters import Parameter, setting
from ..simulation_outputs import SEED_HELP, TRUTH
from ..styles import BLUE, marker
from ..tool import Group, Results, Tool

if TYPE_CHECKING:
    from ..run import Run


class SimulateTracks(Tool):
    """Makes up months of GPS fixes for one or more people, with known wandering episodes.

    Each person has a home, five places with a usual and a rarer way to each, and now and then goes somewhere new.
    The fixes carry drifting noise, spikes and gaps. The first week has no episodes.

    Use it to try the tools, or to test them where the truth is known.
    """

    title = "Simulate tracks"
    toolbox_group = Group.EVALUATE
    keywords = "synthetic,sample data,demo,generate,gps"
    outputs = (
        LayerOutput(
            "OUTPUT", "Simulated fixes", "The fixes.", Geometry.POINT, (PERSON, TIME), [marker("Fix", "", BLUE, 1)]
        ),
        TRUTH,
        Figure("FIX_COUNT", "Fixes"),
        Figure("TRIP_COUNT", "Trips"),
    )

    def inputs(self) -> list[Parameter]:
        life = partial(setting, LifeSettings)
        return [
            life("people", "People", "Each lives in a neighbourhood of their own.", minimum=1, advanced=False),
            life("days", "Days", "How long the record is. A trend needs months.", minimum=1, advanced=False),
            life(
                "wandering_share",
                "Share of trips with an episode",
                "From 0 to 1. With a final share, this is the share on the first day.",
                maximum=1,
                advanced=False,
            ),
            life(
                "final_wandering_share",
                "Share on the last day",
                "Set it for a steady rise or fall in wandering. Leave empty for no change.",
                maximum=1,
                advanced=False,
            ),
            life("seed", "Seed", SEED_HELP, advanced=False),
            life("trips_per_day", "Trips a day", "The mean. An outing is two trips: there and back.", maximum=10),
            life("interval_s", "Interval on a trip (s)", "The time between fixes while moving.", minimum=0.1),
            life("stay_interval_s", "Interval at rest (s)", "The time between fixes during stays.", minimum=0.1),
            life(
                "noise_m", "Position error (m)", "The standard deviation in each direction: 3 in the open, 10 in town."
            ),
            life("gap_share", "Share with a gap", "The share of trips and stays that lose some fixes.", maximum=1),
            life(
                "longitude", "Longitude of home", "In degrees. The day follows the sun here.", minimum=-180, maximum=180
            ),
            life("latitude", "Latitude of home", "In degrees.", minimum=-85, maximum=85),
            life("start_date", "First day", "Written like 2024-01-31."),
        ]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.simulate.life import simulate_lives
        from ..frame import WGS84

        run.frame = run.frame_of(QgsCoordinateReferenceSystem(WGS84))
        simulation = simulate_lives(run.settings(LifeSettings), run.stage(0, 80))
        return {
            "OUTPUT": lambda: simulation.fixes,
            "TRUTH": lambda: simulation.truth,
            "FIX_COUNT": len(simulation.fixes),
            "TRIP_COUNT": len(simulation.truth),
        }
