from __future__ import annotations

from typing import TYPE_CHECKING

from ...wander_plugin.stops.settings import StopSettings
from ..outputs import FIXES, LENGTH, SPEED
from ..parameters import Parameter
from ..stop_outputs import PERIOD_FIGURES, moves_output, stops_output
from ..stop_parameters import duration_parameter, method_parameters, move_gap_parameter, observed_gap_parameter
from ..tool import ByPerson, Group, Results, Tool
from ..track_parameters import fix_parameters

if TYPE_CHECKING:
    from ..run import Run


class DetectStops(Tool):
    """Cuts each person's fixes into stops and the moves between them.

    A silence between two fixes at the same spot is part of the stop, and is counted as bridged time, apart from the
    observed time. A long silence between different spots is neither stop nor move.

    Stay points are the stays of Split into trips: a lone spike does not end one, and steady pacing is not one.
    """

    title = "Detect stops"
    toolbox_group = Group.STOPS
    keywords = "stay points,staypoints,stops and moves,cb-smot,db-smot,dwell,gps"
    by_person = ByPerson()
    outputs = (
        stops_output("One point for each stop, at the mean of its fixes.", FIXES),
        moves_output("One line for each move.", LENGTH, SPEED, FIXES),
        *PERIOD_FIGURES,
    )

    def inputs(self) -> list[Parameter]:
        return [
            *fix_parameters(),
            *method_parameters(),
            duration_parameter(StopSettings),
            move_gap_parameter(),
            observed_gap_parameter(),
        ]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.stops.detection import detect_stops, move_table, stop_table

        tracks, settings = run.fixes().tracks, run.settings(StopSettings)
        stops, moves = periods = detect_stops(tracks, settings, run.stage(30, 80))
        return {
            "STOPS": lambda: stop_table(tracks, stops, settings.gap_s),
            "MOVES": lambda: move_table(tracks, moves, settings.gap_s),
            **{name.upper(): value for name, value in periods.figures(tracks.step_s).items()},
        }
