from __future__ import annotations

from typing import TYPE_CHECKING

from ...wander_plugin.wandering.settings import GridSettings
from ..indoor_parameters import indoors_too
from ..outputs import CELL_FIELDS, DURATION, FIXES, TRIP_SPAN, UTC_OFFSET, Field, Figure, Geometry, Kind, LayerOutput
from ..parameters import Parameter
from ..styles import BLUE, fill, translucent
from ..tool import ByPerson, Group, Results, Tool
from ..track_parameters import fix_parameters, trip_parameters
from ..wandering_parameters import cell_size_parameter

if TYPE_CHECKING:
    from ..run import Run


class SymbolizeTrips(Tool):
    """Lists the grid cells that each trip visits, in order, with the times of its first and last fix in each.

    Consecutive fixes in one cell make one visit. A cell that the trip comes back to is listed again.
    """

    title = "Symbolize trips"
    toolbox_group = Group.WANDERING
    keywords = "grid,cells,sequence,visits,symbolic trajectory"
    by_person = ByPerson()
    outputs = (
        LayerOutput(
            "OUTPUT",
            "Cell visits",
            "One square for each visit.",
            Geometry.POLYGON,
            (
                *TRIP_SPAN,
                Field("sequence", Kind.INTEGER, "Place in the trip"),
                *CELL_FIELDS,
                DURATION,
                FIXES,
                UTC_OFFSET,
            ),
            [fill("Visit (darker where there are many)", "", translucent(BLUE, 0.12))],
        ),
        Figure("TRIP_COUNT", "Trips"),
        Figure("VISIT_COUNT", "Visits"),
    )

    def inputs(self) -> list[Parameter]:
        return indoors_too([*fix_parameters(), cell_size_parameter(), *trip_parameters()])

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.wandering.visits import symbolize

        visits = symbolize(run.trips(), run.settings(GridSettings).cell_size_m)
        return {"OUTPUT": visits.table, "TRIP_COUNT": len(visits.trips), "VISIT_COUNT": len(visits.cell)}
