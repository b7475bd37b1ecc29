from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ...wander_plugin.wandering.settings import GridSettings, SimilaritySettings
from ..outputs import CELL_FIELDS, LENGTH, PERSON, TRIP, TRIP_SPAN, Field, Figure, Geometry, Kind, LayerOutput
from ..parameters import LINES, Parameter, layer, number, text
from ..styles import BLUE, GREY, line, translucent
from ..tool import Group, Results, Tool
from ..track_parameters import planar_unit_parameter
from ..wandering_outputs import CELLS, EPISODES, KIND, REASON, SCORE, SUPPORT
from ..wandering_parameters import similarity_parameters

if TYPE_CHECKING:
    from ..run import Run

SHOWN_TRIP = (*TRIP_SPAN, LENGTH, SCORE)
SHOWN_EPISODE = (*TRIP_SPAN, KIND, LENGTH, REASON)


class ShowTrip(Tool):
    """Shows one trip over the similar trips before it and a grid, with its detours and loops marked.

    It needs only the results of Detect wandering. In QGIS Desktop it is also an action: right-click a trip or an
    episode with the Identify tool, or its row in the attribute table, and choose Show this trip.
    """

    title = "Show one trip"
    toolbox_group = Group.WANDERING
    keywords = "inspect,flagged,figure,history,grid,map"
    outputs = (
        LayerOutput(
            "CELLS",
            "Grid of the trip",
            "The cells of the trip's widened box, with the share of the similar trips that visit each.",
            Geometry.POLYGON,
            (SUPPORT, Field("on_trip", Kind.BOOLEAN, "Visited by the trip"), *CELL_FIELDS),
            CELLS.style,
        ),
        LayerOutput(
            "SIMILAR",
            "Similar earlier trips",
            "The person's earlier trips that lie mostly within the grid.",
            Geometry.LINE,
            (PERSON, TRIP, Field("trip_start", Kind.TIME, "Start (UTC)"), LENGTH, SCORE),
            [line("Earlier trip", "", translucent(GREY, 0.7), 0.25)],
        ),
        LayerOutput("OUTPUT", "The trip", "Its line.", Geometry.LINE, SHOWN_TRIP, [line("The trip", "", BLUE, 0.8)]),
        LayerOutput(
            "MARKED", "Episodes of the trip", "Its detours and loops.", Geometry.LINE, SHOWN_EPISODE, EPISODES.style
        ),
        Figure("SHOWN_PERSON", "Person", is_text=True),
        Figure("SHOWN_TRIP", "Trip", is_text=True),
        Figure("SIMILAR_COUNT", "Similar earlier trips"),
    )

    def inputs(self) -> list[Parameter]:
        return [
            layer("INPUT", "Trips", "All the trips from Detect wandering, since they are also the history.", LINES),
            layer("EPISODES", "Episodes", "From the same run.", LINES),
            text("PERSON", "Person", "Whose trip to show. Leave empty to take the highest score of anyone."),
            text("TRIP", "Trip", "Its number. Leave empty to take the highest score."),
            number("CELL_SIZE_M", "Cell size (m)", "Leave empty for a size that suits the trip.", minimum=0.05),
            *similarity_parameters(advanced=True),
            planar_unit_parameter(),
        ]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.wandering.view import TripView, choose_row, matching, rows_up_to
        from ..tables import read_table, with_lines

        scores, episodes = read_table(run, "INPUT", SHOWN_TRIP), read_table(run, "EPISODES", SHOWN_EPISODE)
        row = choose_row(scores, run.value("PERSON") or "", run.value("TRIP") or "")
        person, trip = scores["person"][row], scores["trip"][row]
        lines = with_lines(run, "INPUT", scores.take(rows_up_to(scores, row)))
        margin, similarity = run.settings(GridSettings).box_margin, run.settings(SimilaritySettings)
        view = TripView(run.frame.space, lines, run.value("CELL_SIZE_M"), margin, similarity)
        return {
            "CELLS": view.cells,
            "SIMILAR": view.history,
            "OUTPUT": view.trip,
            "MARKED": partial(with_lines, run, "EPISODES", episodes.take(matching(episodes, person, trip))),
            "SHOWN_PERSON": person,
            "SHOWN_TRIP": trip,
            "SIMILAR_COUNT": len(view.similar),
        }
