from __future__ import annotations

from enum import IntEnum
from functools import partial
from typing import TYPE_CHECKING

from qgis.core import QgsCoordinateReferenceSystem

from ...wander_plugin.simulate.settings import LifeSettings
from ..crowd_scenario import DETECTIONS, SENSORS, crowd_parameters, simulate_crowd
from ..flat_scenario import ROOMS, VISITS, simulate_flat
from ..outputs import PERSON, TIME, Figure, Geometry, LayerOutput
from ..parameters import Parameter, choice, left_empty, setting
from ..simulation_outputs import SEED_HELP, TRUTH
from ..styles import FIXES_STYLE
from ..tool import Group, Results, Tool

if TYPE_CHECKING:
    from ...wander_plugin.table import Table
    from ..run import Run


class Scenario(IntEnum):
    DAILY_LIFE = 0
    CROWD = 1
    FLAT = 2


class SimulateTracks(Tool):
    """Makes up tracks whose truth is known: daily life with wandering, a crowd among sensors, or life in a flat.

    In daily life, each person has a home, five places with a usual and a rarer way to each, and now and then goes
    somewhere new. The fixes carry drifting noise, spikes and gaps. The first week has no episodes.

    In the crowd, people walk the streets for an hour and stand still for an hour, in turn. Ask for the detections and
    the sensors too. The truth lists the stops and moves, for Evaluate stops.

    In the flat, a resident keeps a daily routine among six furnished rooms, fetches things, goes out, and gets up at
    night. From the second day, some trips hold lapping, pacing or random walking. x and y are metres, with no CRS.
    Ask for the rooms too.

    Use it to try the tools, or to test them where the truth is known.
    """

    title = "Simulate tracks"
    toolbox_group = Group.EVALUATE
    keywords = "synthetic,sample data,demo,generate,gps,crowd,wifi,indoor,flat"
    outputs = (
        LayerOutput("OUTPUT", "Simulated fixes", "The fixes.", Geometry.POINT, (PERSON, TIME), FIXES_STYLE),
        TRUTH,
        DETECTIONS,
        SENSORS,
        ROOMS,
        VISITS,
        Figure("FIX_COUNT", "Fixes"),
        Figure("TRIP_COUNT", "Trips"),
    )

    def inputs(self) -> list[Parameter]:
        life = partial(setting, LifeSettings)
        return [
            choice(
                "SCENARIO",
                "Scenario",
                "What to simulate.",
                ("Daily life", "Crowd among WiFi sensors", "Resident of a flat"),
            ),
            left_empty(life("people", "People", "If empty: 1, or 100 in a crowd.", minimum=1, advanced=False)),
            left_empty(
                life(
                    "days",
                    "Days",
                    "If empty: 90; 1 for a crowd, 28 in a flat. A trend needs months.",
                    minimum=1,
                    advanced=False,
                )
            ),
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
            left_empty(
                life(
                    "interval_s",
                    "Interval on a trip (s)",
                    "The time between fixes while moving. If empty: 10, or 1 in a flat.",
                    minimum=0.1,
                )
            ),
            left_empty(
                life(
                    "stay_interval_s",
                    "Interval at rest (s)",
                    "The time between fixes during stays. If empty: 120, or 10 in a flat.",
                    minimum=0.1,
                )
            ),
            left_empty(
                life(
                    "noise_m",
                    "Position error (m)",
                    "The standard deviation in each direction: 3 in the open, 10 in town. "
                    "If empty: 5, or 0.3 in a flat.",
                )
            ),
            life("gap_share", "Share with a gap", "The share of trips and stays that lose some fixes.", maximum=1),
            life(
                "longitude", "Longitude of home", "In degrees. The day follows the sun here.", minimum=-180, maximum=180
            ),
            life("latitude", "Latitude of home", "In degrees.", minimum=-85, maximum=85),
            life("start_date", "First day", "Written like 2024-01-31."),
            *crowd_parameters(),
        ]

    def compute(self, run: Run) -> Results:
        from ..frame import WGS84

        run.frame = run.frame_of(QgsCoordinateReferenceSystem(WGS84))
        scenarios = {Scenario.DAILY_LIFE: _daily_life, Scenario.CROWD: simulate_crowd, Scenario.FLAT: simulate_flat}
        simulate = scenarios[run.value("SCENARIO")]
        layers = (output for output in self.outputs if isinstance(output, LayerOutput))
        return {**{output.name: partial(_empty, output) for output in layers}, **simulate(run)}


def _daily_life(run: Run) -> Results:
    from ...wander_plugin.simulate.life import simulate_lives

    simulation = simulate_lives(run.settings(LifeSettings), run.stage(0, 80))
    return {
        "OUTPUT": lambda: simulation.fixes,
        "TRUTH": lambda: simulation.truth,
        "FIX_COUNT": len(simulation.fixes),
        "TRIP_COUNT": len(simulation.truth),
    }


def _empty(output: LayerOutput) -> Table:
    """For an output that belongs to another scenario."""
    import numpy as np

    from ...wander_plugin.table import Table

    return Table({field.name: np.zeros(0) for field in output.fields})
