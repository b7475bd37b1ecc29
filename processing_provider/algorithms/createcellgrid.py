from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsProcessingParameterExtent

from ...wander_plugin.errors import WanderError
from ...wander_plugin.wandering.settings import GridSettings
from ..indoor_parameters import indoors_too
from ..outputs import CELL_FIELDS, Figure, Geometry, LayerOutput
from ..parameters import Parameter, described
from ..styles import fill
from ..tool import Group, Results, Tool
from ..track_parameters import fix_parameters, trip_choice_parameters, trip_parameters
from ..wandering_parameters import box_margin_parameter, cell_size_parameter

if TYPE_CHECKING:
    from ...wander_plugin.tracks.boxes import Boxes
    from ..run import Run


class CreateCellGrid(Tool):
    """Creates square cells in true metres, over an extent or over the widened bounding boxes of trips.

    The cells are those that the other wandering tools use for the same cell size, anywhere on Earth, so their
    results join to this grid on the cell field. A grid may have up to a million cells.
    """

    title = "Create cell grid"
    toolbox_group = Group.WANDERING
    keywords = "grid,cells,matrix,bounding box,fishnet"
    outputs = (
        LayerOutput(
            "OUTPUT", "Grid", "One square for each cell.", Geometry.POLYGON, CELL_FIELDS, [fill("Cell", "", None)]
        ),
        Figure("CELL_COUNT", "Cells"),
    )

    def inputs(self) -> list[Parameter]:
        extent = QgsProcessingParameterExtent("EXTENT", "Extent", optional=True)
        parameters = [
            described(extent, "The ground to cover. Leave empty to cover the trips in the fixes instead."),
            cell_size_parameter(),
            *fix_parameters(optional=True),
            *trip_choice_parameters(),
            box_margin_parameter(),
            *trip_parameters(),
        ]
        return indoors_too(parameters)

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.tracks.boxes import bounding_boxes
        from ...wander_plugin.tracks.trips import choose_trips
        from ...wander_plugin.wandering.grid import Grid

        settings = run.settings(GridSettings)
        if run.given("EXTENT"):
            boxes = self._extent(run)
        elif "INPUT" in run.sources:
            trips, settings = run.trips(), run.settings(GridSettings)  # Indoor fixes change the default.
            chosen = choose_trips(trips, run.value("PERSON") or "", run.value("TRIP") or "")
            boxes = bounding_boxes(trips).take(chosen).widened(trips.space, settings.box_margin, settings.cell_size_m)
        else:
            raise WanderError("Give an EXTENT, or fixes as INPUT.")
        grid = Grid(run.frame.space, settings.cell_size_m)
        cells = grid.covering(boxes)
        return {"OUTPUT": lambda: grid.table(cells), "CELL_COUNT": len(cells)}

    def _extent(self, run: Run) -> Boxes:
        from ...wander_plugin.tracks.boxes import box_around, rectangle_outline

        crs = self.parameterAsExtentCrs(run.parameters, "EXTENT", run.context)
        if "INPUT" not in run.sources:
            run.frame = run.frame_of(crs)
        frame = run.frame_of(crs) if crs.isValid() else run.frame
        if frame.space is not run.frame.space:
            raise WanderError("EXTENT has a CRS and INPUT has none. Give the extent without a CRS.")
        extent = self.parameterAsExtent(run.parameters, "EXTENT", run.context)
        outline = rectangle_outline(extent.xMinimum(), extent.yMinimum(), extent.xMaximum(), extent.yMaximum())
        return box_around(frame.space, *frame.to_space(*outline))
