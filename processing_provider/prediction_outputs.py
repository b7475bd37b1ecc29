"""The outputs of Predict routes."""

from __future__ import annotations

from .outputs import LENGTH, PERSON, START_TIME, TIME, TRIP, TRIP_SPAN, Field, Figure, Geometry, Kind, LayerOutput
from .styles import BLUE, DARK, GREEN, ORANGE, PURPLE, line, marker

DESTINATION_FIELDS = (
    PERSON,
    TRIP,
    START_TIME,
    TIME._replace(alias="Last fix seen (UTC)"),
    Field("rank", Kind.INTEGER, "Rank (1 is the likeliest)"),
    Field("probability", Kind.REAL, "Probability of the destination"),
    Field("destination", Kind.TEXT, "Destination place"),
    Field("destination_error_m", Kind.REAL, "Distance to the true destination (m)"),
)
# Label, condition and colour, from the least likely.
CHANCES = (
    ("Under 20%", "probability < 0.2", PURPLE),
    ("20 to 50%", "probability >= 0.2 AND probability < 0.5", ORANGE),
    ("50% or more", "probability >= 0.5", BLUE),
)
SHARES = {
    "not_made_share": "Share of tests with no prediction",
    "destination_share": "Share with the first destination right",
    "any_destination_share": "Share with any listed destination right",
    "calibration_error": "Mean gap between probability and share right",
}
FIGURES = {
    "trips": Figure("TRIP_COUNT", "Trips"),
    "tests": Figure("TEST_COUNT", "Trips to predict"),
    **{name: Figure(name.upper(), label) for name, label in SHARES.items()},
}
LAYERS = (
    LayerOutput(
        "PREDICTIONS",
        "Predicted routes",
        "One line from the last fix seen to each likely destination, along an earlier trip.",
        Geometry.LINE,
        (
            *DESTINATION_FIELDS,
            Field("frechet_m", Kind.REAL, "Fréchet distance to the true route (m)"),
            LENGTH,
            Field("context_cells", Kind.INTEGER, "Latest cells matched (0: off this route)"),
            Field("followed_trip", Kind.LABEL, "Earlier trip that it follows"),
            Field("earlier_trips", Kind.INTEGER, "Earlier trips"),
        ),
        [line(*CHANCES[0], 0.35, "dash"), line(*CHANCES[1], 0.7), line(*CHANCES[2], 1.2, casing="#ffffff")],
    ),
    LayerOutput(
        "DESTINATIONS",
        "Predicted destinations",
        "The end of each predicted route, as a point.",
        Geometry.POINT,
        DESTINATION_FIELDS,
        [marker(*chance, size_mm) for chance, size_mm in zip(CHANCES, (2.2, 3.2, 4.5))],
    ),
    LayerOutput(
        "TRIPS",
        "Trips as seen",
        "The part of each trip that was predicted from and, if there is more, the rest as it really went.",
        Geometry.LINE,
        (
            *TRIP_SPAN,
            Field("part", Kind.TEXT, "Part (seen or rest)"),
            Field("predictions", Kind.INTEGER, "Predictions"),
        ),
        [line("The rest, as it went", "part = 'rest'", GREEN, 0.4, "dot"), line("Seen", "part = 'seen'", DARK, 0.6)],
    ),
    LayerOutput(
        "EVALUATION",
        "Evaluation",
        "How well trips are predicted when they are split at the given places, at mined places, at stays and at gaps: "
        "one row for each. It takes two or three times as long.",
        Geometry.NONE,
        (
            Field("split_at", Kind.TEXT, "Trips split at"),
            Field("places", Kind.INTEGER, "Places"),
            Field("trips", Kind.INTEGER, "Trips"),
            Field("mean_fixes", Kind.REAL, "Mean fixes in a trip"),
            Field("mean_length_m", Kind.REAL, "Mean length (m)"),
            Field("tests", Kind.INTEGER, "Tests"),
            Field("route_share", Kind.REAL, "Share with the first route right"),
            Field("median_frechet_m", Kind.REAL, "Median Fréchet distance of the first route (m)"),
            *(Field(name, Kind.REAL, label) for name, label in SHARES.items()),
        ),
        by_default=False,
    ),
)
