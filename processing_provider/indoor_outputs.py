"""What the outputs about rooms have in common."""

from __future__ import annotations

from .outputs import DURATION, END_TIME, PERSON, START_TIME, Field, Geometry, Kind, LayerOutput
from .styles import DARK, fill

ROOM = Field("room", Kind.TEXT, "Room")
FLOOR = Field("floor", Kind.TEXT, "Floor")
AREA = Field("area_m2", Kind.REAL, "Area (m²)")
RESIDENT = Field("person", Kind.TEXT, "Whose room")
VISIT_FIELDS = (PERSON, ROOM, START_TIME, END_TIME, DURATION)
WALL_MM = 0.6

PLAN = LayerOutput(
    "OUTPUT",
    "Rooms",
    "One polygon for each room.",
    Geometry.MULTIPOLYGON,
    (ROOM, FLOOR, AREA),
    [fill("Room", "", "#f6f3ec", DARK, WALL_MM)],
    labelled_by=ROOM.name,
)
