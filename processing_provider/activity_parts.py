"""The fields, styles and parameters that the activity tools share."""

from __future__ import annotations

from itertools import cycle

from qgis.core import QgsExpression, QgsProcessingParameterFile

from ..wander_plugin.activities.settings import LEISURE, TRAVEL, UNKNOWN, WORK, CompareSettings, FitSettings
from .outputs import Field, Kind
from .parameters import Parameter, described, setting
from .styles import BLUE, DARK, GREEN, GREY, ORANGE, PURPLE, RED, ByValue, Rule, fill, line, marker, translucent

ACTIVITY = Field("activity", Kind.TEXT, "Activity")
TRIPS = Field("trips", Kind.INTEGER, "Trips")
CELL = Field("cell", Kind.TEXT, "Geohash")
UNKNOWN_SHARE = Field("unknown_share", Kind.REAL, "Share of trips that no model fits")
SIMILARITY = Field("similarity", Kind.REAL, "Similarity (0 to 1)")
MODEL_FILES = "Activity models (*.json)"

USUAL_LOOKS = {WORK: (BLUE, "solid"), LEISURE: (GREEN, "dash"), TRAVEL: (ORANGE, "dash dot")}
OTHER_COLOURS = (PURPLE, "#56b4e9", "#d55e00", "#cc79a7", DARK)
DASHES = ("solid", "dash", "dot")
IS_UNKNOWN = f"activity = '{UNKNOWN}'"


def _looks(activities: list[str]) -> list[tuple[str, str, str, str]]:
    """Each activity's name, condition, colour and dash. The usual activities always look the same."""
    spare = zip(cycle(OTHER_COLOURS), cycle(DASHES))
    return [
        (name, f"activity = {QgsExpression.quotedString(name)}", *(USUAL_LOOKS.get(name.lower()) or next(spare)))
        for name in activities
        if name != UNKNOWN
    ]


def _line_rules(activities: list[str]) -> list[Rule]:
    rules = [line(name, condition, colour, 0.5, dash) for name, condition, colour, dash in _looks(activities)]
    unknown = [line("Unknown: no model fits", IS_UNKNOWN, RED, 0.8)] * (UNKNOWN in activities)
    return [line("No label", "activity IS NULL", GREY, 0.25), *rules, *unknown]


def _point_rules(activities: list[str]) -> list[Rule]:
    rules = [marker(name, condition, colour, 1.2) for name, condition, colour, _ in _looks(activities)]
    return [marker("No label", "activity IS NULL", GREY, 0.8), *rules]


def _cell_rules(activities: list[str]) -> list[Rule]:
    rules = [
        fill(f"Mostly {name}", f"finest AND {condition}", translucent(colour, 0.6), colour)
        for name, condition, colour, _ in _looks(activities)
    ]
    return [
        fill("Not refined", "NOT finest AND NOT refined", None),
        *rules,
        fill("Has automata", "refined", None, DARK, 0.3),
    ]


ACTIVITY_LINES = ByValue(ACTIVITY.name, _line_rules)
ACTIVITY_POINTS = ByValue(ACTIVITY.name, _point_rules)
ACTIVITY_CELLS = ByValue(ACTIVITY.name, _cell_rules)


def models_parameter(name: str, label: str, help_text: str, *, optional: bool = False) -> Parameter:
    return described(QgsProcessingParameterFile(name, label, optional=optional, fileFilter=MODEL_FILES), help_text)


def min_fit_parameter(*, advanced: bool) -> Parameter:
    return setting(
        FitSettings,
        "min_fit",
        "Least fit (0 to 1)",
        "A trip is unknown if no activity has been in or next to this share of its cells. Raise it to notice smaller "
        "departures; 0 gives every trip an activity.",
        maximum=1,
        advanced=advanced,
    )


def gamma_parameter(*, advanced: bool) -> Parameter:
    return setting(
        CompareSettings,
        "gamma",
        "Weight of language (0 to 1)",
        "At 1, models are alike if they accept the same routes; at 0, if their automata have the same shape.",
        maximum=1,
        advanced=advanced,
    )
