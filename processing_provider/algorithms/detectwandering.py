from __future__ import annotations

from typing import TYPE_CHECKING

from ...wander_plugin.tracks.settings import Scale
from ...wander_plugin.wandering.settings import DetectSettings
from ..indoor_parameters import indoors_too, room_parameters
from ..outputs import Figure
from ..parameters import ANY_TABLE, Parameter, layer, setting
from ..tool import ByPerson, Group, Results, Tool
from ..track_parameters import fix_parameters, mode_field_parameter, trip_parameters
from ..wandering_outputs import CELLS, EPISODES, SCORES, TRIPS
from ..wandering_parameters import cell_size_parameter, history_parameter, rules_parameter, similarity_parameters

if TYPE_CHECKING:
    from ..run import Run


class DetectWandering(Tool):
    """Finds where each trip leaves the person's habits or goes over the same ground, and scores every trip.

    It goes from raw fixes to results: it cleans them, splits them into trips, and compares each trip with the same
    person's earlier ones.

    The habit method is made for real, noisy tracks, and names each episode a detour, lapping, pacing or random. The
    thesis and iBDD methods work on grid cells as their papers describe, and mark many ordinary trips.

    With rooms, or with fixes that have no CRS and fit in a building, it works at indoor scale and logs the values
    that it picks. Each trip's pattern is then direct, pacing, lapping or random.

    A flag says that a trip is unusual for this person. It is not a diagnosis.
    """

    title = "Detect wandering"
    toolbox_group = Group.WANDERING
    keywords = "dementia,disorientation,deviation,loop,detour,pacing,lapping,anomaly,ibdd,gps,indoor"
    by_person = ByPerson(unless=("SIMILAR",))
    outputs = (
        CELLS,
        TRIPS,
        EPISODES,
        SCORES,
        Figure("TRIP_COUNT", "Trips"),
        Figure("SCORED_COUNT", "Trips with a score"),
        Figure("WANDERING_COUNT", "Trips flagged as wandering"),
        Figure("EPISODE_COUNT", "Episodes"),
    )

    def inputs(self) -> list[Parameter]:
        parameters = [
            *fix_parameters(),
            setting(
                DetectSettings,
                "method",
                "Method",
                "Use habit, unless you want to reproduce or compare with the published methods.",
                options=("Habit", "Thesis (cell support and loops)", "iBDD (Lin et al. 2015)"),
                advanced=False,
            ),
            setting(
                DetectSettings,
                "sensitivity",
                "Sensitivity",
                "A trip is flagged, and an episode reported, from a score of 1 divided by this. 1.5 flags more, 0.7 "
                "flags less. Scores do not change. It applies to the habit method.",
                minimum=0.1,
                maximum=10,
                advanced=False,
            ),
            history_parameter(),
            *room_parameters(optional=True),
            mode_field_parameter(advanced=True),
            setting(
                DetectSettings,
                "modes",
                "Only these modes",
                "A list such as walk, bike. Other trips get no score and are not used as history. Leave empty for all.",
            ),
            setting(
                DetectSettings,
                "min_history_trips",
                "Fewest earlier trips",
                "With fewer earlier trips (for thesis and iBDD, similar ones), a trip's route is not judged.",
                minimum=1,
            ),
            setting(
                Scale,
                "tolerance_m",
                "Habit: same ground within (m)",
                "Tracks this close count as the same way. The smallest episodes found grow with it. Raise it if the "
                "positions are often off by more.",
                minimum=0.05,
            ),
            *trip_parameters(),
            *self._cell_method_parameters(),
        ]
        return indoors_too(parameters)

    def _cell_method_parameters(self) -> list[Parameter]:
        return [
            cell_size_parameter(advanced=True),
            rules_parameter(advanced=True),
            *similarity_parameters(advanced=True),
            layer(
                "SIMILAR",
                "Similar trips: a table to use instead",
                "Pairs from Find similar trips, for the same trips. They replace the rules above in the thesis and "
                "iBDD methods and in the cells' support.",
                ANY_TABLE,
                optional=True,
                advanced=True,
            ),
            setting(
                DetectSettings,
                "support_threshold",
                "Thesis: support threshold (share)",
                "A cell deviates if a smaller share of the similar trips visits it. Lower it to mark less.",
                maximum=1,
            ),
            setting(
                DetectSettings,
                "loop_skip_cells",
                "Thesis: last cells left out of a loop",
                "Coming back to one of this many latest cells is no loop. 0 counts every step back over a cell border.",
            ),
            setting(
                DetectSettings,
                "theta",
                "iBDD: support threshold (share)",
                "A cell is counted if a smaller share of the working set goes on through it. Lower it to mark less.",
                maximum=1,
            ),
            setting(
                DetectSettings,
                "max_counter",
                "iBDD: cells allowed",
                "A trip is flagged if more cells than this deviate, or more than this loop.",
            ),
        ]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.wandering.detection import Detection
        from ..study_input import read_study

        trips, past, rooms = read_study(run, ["MODE_FIELD"])
        listed = None
        if "SIMILAR" in run.sources:
            listed = run.sources["SIMILAR"].read(["person", "trip", "similar_trip"], progress=run.stage(40, 40)).values
        modes = run.column("MODE_FIELD"), run.column("MODE_FIELD", "HISTORY")
        detection = Detection(trips, run.settings(DetectSettings), past, *modes, listed, run.stage(), rooms, run.refuse)
        counts = detection.counts()
        for warning in detection.warnings():
            run.warn(warning)
        return {
            "CELLS": detection.cells,
            "TRIPS": lambda: detection.scores(lines=True),
            "EPISODES": detection.episodes,
            "SCORES": detection.scores,
            **{f"{name.upper()}_COUNT": count for name, count in counts.items()},
        }
