from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsProcessingParameterCrs

from ..indoor_outputs import PLAN
from ..outputs import Figure
from ..parameters import ANY_TABLE, Parameter, described, field, layer
from ..tool import Group, Results, Tool
from ..track_parameters import planar_unit_parameter

if TYPE_CHECKING:
    from ..run import Run


class ImportFloorPlan(Tool):
    """Turns a table of rectangles into room polygons. Rows with the same name make one room, such as an L-shaped hall.

    The columns are found by their names: xmin, ymin, xmax, ymax (or x1, y1, x2, y2, or left, bottom, right, top); four
    corners x1, y1 to x4, y4, which may be turned; or x, y, width, height, from the corner with the lowest x and y.

    The numbers are kept as they are, so use the origin and unit of the fixes. If you have the rooms as polygons
    already, give those to Map rooms instead.
    """

    title = "Import floor plan"
    toolbox_group = Group.INDOOR
    keywords = "rooms,rectangles,house,flat,home,indoor,csv"
    outputs = (PLAN, Figure("ROOM_COUNT", "Rooms"))

    def inputs(self) -> list[Parameter]:
        return [
            layer("INPUT", "Rectangles", "A table with one row for each rectangle.", ANY_TABLE),
            field("ROOM_FIELD", "Room name field", "Not needed if it is called room, name, label or id."),
            field("FLOOR_FIELD", "Floor field", "For several floors. Not needed if it is called floor or level."),
            field(
                "CORNER_FIELDS",
                "Corner fields",
                "Only if they have no usual names: x and y of two opposite corners, or of all four, in turn.",
                several=True,
                advanced=True,
            ),
            described(
                QgsProcessingParameterCrs("TABLE_CRS", "CRS of x and y", optional=True),
                "Leave empty for a building's own x and y.",
                advanced=True,
            ),
            planar_unit_parameter(),
        ]

    def compute(self, run: Run) -> Results:
        import numpy as np

        from ...wander_plugin.errors import WanderError
        from ...wander_plugin.formats.cells import listed
        from ...wander_plugin.indoor.plan import Plan
        from ...wander_plugin.indoor.rectangles import (
            FLOOR,
            ROOM,
            Layout,
            is_total,
            rectangles,
            room_names,
            usual_column,
        )
        from ...wander_plugin.polygons import Polygons

        source = run.sources["INPUT"]
        header = source.fields.names()
        room_field, floor_field = (
            run.value(parameter) or usual_column(header, usual)
            for parameter, usual in (("ROOM_FIELD", ROOM), ("FLOOR_FIELD", FLOOR))
        )
        layout = Layout.of(header, run.value("CORNER_FIELDS") or ())
        if room_field is None:
            raise WanderError(f"Choose the ROOM_FIELD. {listed(header)}")
        values = source.read([*layout.columns, room_field, *filter(None, [floor_field])]).values
        if (total := is_total(room_names(values[room_field]))).any():
            run.warn("The last row is a total, and is left out.")
        values = {name: column[~total] for name, column in values.items()}
        names = room_names(values[room_field])
        run.frame = run.frame_of(run.tool.parameterAsCrs(run.parameters, "TABLE_CRS", run.context))
        x, y = (each.reshape(-1, 4) for each in run.frame.corners_to_space(*map(np.ravel, layout.corners(values))))
        plan = Plan.of(Polygons(run.frame.space, rectangles(x, y, names), names), values.get(floor_field or ""))
        if len(overlapping := plan.rooms.names[np.array(plan.overlaps)].T):
            run.warn(
                "Rooms overlap, such as '{}' and '{}'. There a fix belongs to the smaller.".format(*overlapping[0])
            )
        return {"OUTPUT": plan.table, "ROOM_COUNT": len(plan)}
