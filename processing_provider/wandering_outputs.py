"""The layers that Detect wandering writes, in the colours of the thesis."""

from __future__ import annotations

from .indoor_outputs import FLOOR
from .outputs import (
    CELL_FIELDS,
    DURATION,
    LENGTH,
    TRIP_FIELDS,
    TRIP_SPAN,
    UTC_OFFSET,
    Field,
    Geometry,
    Kind,
    LayerOutput,
)
from .styles import BLUE, DARK, GREY, ORANGE, RED, fill, line, translucent

KIND = Field("kind", Kind.TEXT, "Kind")
SCORE = Field("score", Kind.REAL, "Score")
WANDERING = Field("wandering", Kind.BOOLEAN, "Flagged as wandering")
SUPPORT = Field("support", Kind.REAL, "Support (share of earlier trips)")
REASON = Field("reason", Kind.TEXT, "Reason")
SCORE_FIELDS = (
    *TRIP_SPAN,
    LENGTH,
    Field("status", Kind.TEXT, "Status"),
    SCORE,
    WANDERING,
    Field("pattern", Kind.TEXT, "Pattern"),
    Field("deviation_m", Kind.REAL, "Deviating (m)"),
    Field("deviations", Kind.INTEGER, "Deviations"),
    Field("loop_m", Kind.REAL, "Looping (m)"),
    Field("loops", Kind.INTEGER, "Loops"),
    SUPPORT,
    Field("unfamiliar_share", Kind.REAL, "Share on unfamiliar ground"),
    Field("compared_trips", Kind.INTEGER, "Earlier trips compared"),
    Field("formula4_score", Kind.REAL, "Thesis score by formula 4"),
    *(field for field in TRIP_FIELDS if field not in (*TRIP_SPAN, LENGTH)),
)
SUPPORT_CLASSES = ((0, 0.1), (0.1, 0.25), (0.25, 0.5), (0.5, 0.75), (0.75, 1.01))

SCORES = LayerOutput(
    "SCORES", "Scores", "One row for each trip. What was not judged is NULL.", Geometry.NONE, SCORE_FIELDS
)
TRIPS = LayerOutput(
    "TRIPS",
    "Trips",
    "The scores again, with each trip's line.",
    Geometry.LINE,
    SCORE_FIELDS,
    [
        line("Other trips (the history)", "NOT coalesce(wandering, false)", translucent(GREY, 0.7), 0.25),
        line("Flagged trip", "wandering", BLUE, 0.55),
    ],
)
EPISODES = LayerOutput(
    "EPISODES",
    "Episodes",
    "One line for each stretch that deviates or loops.",
    Geometry.LINE,
    (
        *TRIP_SPAN,
        KIND,
        LENGTH,
        REASON,
        SCORE,
        Field("passes", Kind.INTEGER, "Laps or passes"),
        Field("pass_m", Kind.REAL, "One lap or pass (m)"),
        Field("turns", Kind.INTEGER, "Sharp turns"),
        Field("extra_m", Kind.REAL, "Longer than the usual way (m)"),
        Field("route_trips", Kind.INTEGER, "Earlier trips on the route left"),
        Field("precedents", Kind.INTEGER, "Earlier trips that did the same"),
        DURATION,
        UTC_OFFSET,
        Field("rooms", Kind.TEXT, "Rooms"),
        FLOOR,
    ),
    [
        line("Detour or deviation", "kind IN ('detour', 'deviation')", RED, 1.3),
        line("Random", "kind = 'random'", RED, 0.7, "dash", casing="#ffffff"),
        line("Lapping or loop", "kind IN ('lapping', 'loop')", ORANGE, 0.7, casing=DARK),
        line("Pacing", "kind = 'pacing'", ORANGE, 1.1, "dot", casing=DARK),
    ],
)
CELLS = LayerOutput(
    "CELLS",
    "Cells",
    "The grid cells of each trip, with the share of its similar trips that visit them. Filter it to see one trip.",
    Geometry.POLYGON,
    (
        *TRIP_SPAN,
        SUPPORT,
        Field("deviating", Kind.BOOLEAN, "In a deviation"),
        Field("looping", Kind.BOOLEAN, "In a loop"),
        *CELL_FIELDS,
    ),
    [
        fill("Too little history", "support IS NULL", None),
        *(
            fill(f"Support {low:.0%} to {min(high, 1):.0%}", f"support >= {low} AND support < {high}", colour)
            for (low, high), colour in zip(SUPPORT_CLASSES, ("#ffffff", "#edf4ec", "#d3e6d1", "#b2d3b1", "#8dbb8f"))
        ),
    ],
    by_default=False,
)
