"""The parameters that tools which read fixes have in common."""

from __future__ import annotations

from ..wander_plugin.tracks.settings import CleanSettings, TimeSettings, TripSettings
from .parameters import ANY_TABLE, POINTS, Parameter, choice, field, layer, setting, text
from .table_parameters import position_parameters

PLANAR_UNITS_M = {"metres": 1.0, "centimetres": 0.01, "millimetres": 0.001, "feet": 0.3048}


def fix_parameters(*, trip_field: bool = True, optional: bool = False) -> list[Parameter]:
    """What `Run.fixes` reads."""
    trip = field(
        "TRIP_FIELD",
        "Trip field",
        "Names the trip of each fix; fixes without a value are in no trip. Leave empty to have trips found for you.",
    )
    return [
        layer(
            "INPUT",
            "Fixes",
            "One point for each position, in any CRS and any order; or a table with their coordinates.",
            POINTS,
            ANY_TABLE,
            optional=optional,
        ),
        field(
            "TIME_FIELD",
            "Time field",
            "When each fix was taken: a DateTime field, text, or epoch seconds or milliseconds.",
            optional=optional,
            usual="time",
        ),
        field(
            "PERSON_FIELD",
            "Person field",
            "Whose fix it is. If empty, person is used if there is one; otherwise all fixes are of one person.",
        ),
        *([trip] if trip_field else []),
        *time_parameters(),
        *position_parameters(),
        planar_unit_parameter(),
        field(
            "ACCURACY_FIELD",
            "Accuracy field (m)",
            "Each fix's horizontal error in metres, if the device reports one. Poor fixes are then left out.",
            advanced=True,
        ),
        setting(
            CleanSettings,
            "max_accuracy_m",
            "Worst accuracy to keep (m)",
            "Fixes whose accuracy field is above this are left out. Lower it if the tracks still look ragged.",
        ),
        setting(
            CleanSettings,
            "max_speed_mps",
            "Fastest possible jump (m/s)",
            "A sudden jump away and back above this speed is always an error; over short intervals slower ones are "
            "too. Sustained fast travel is kept. Lower it for people who only walk.",
            minimum=0.1,
        ),
        setting(
            CleanSettings,
            "min_jump_m",
            "Shortest jump (m)",
            "Shorter steps are noise and are never removed. A very large value turns the removal of jumps off.",
        ),
    ]


def time_parameters() -> list[Parameter]:
    return [
        setting(
            TimeSettings,
            "time_zone",
            "Time zone",
            "Such as Europe/Berlin or +08:00. Times without a zone are read in it, and days and hours are told in it. "
            "If empty, local time follows the data's own offsets, or the sun for UTC data.",
        ),
        setting(
            TimeSettings,
            "time_format",
            "Time format",
            "Needed only if a message asks for it. A pattern such as %d/%m/%Y %H:%M:%S or dd/MM/yyyy HH:mm:ss; for "
            "numbers, one of seconds, milliseconds, microseconds, nanoseconds and spreadsheet.",
        ),
    ]


def planar_unit_parameter() -> Parameter:
    return choice(
        "PLANAR_UNIT",
        "Unit of x and y without a CRS",
        "Applies only to layers with no CRS or an engineering one, such as indoor positions.",
        list(PLANAR_UNITS_M),
        advanced=True,
    )


def trip_parameters(*, advanced: bool = True) -> list[Parameter]:
    """What `Run.trips` reads, besides the fixes."""
    return [
        setting(
            TripSettings,
            "gap_s",
            "Gap that ends a trip (s)",
            "A longer time without a fix ends the trip. Keep it well above the tracker's usual interval.",
            minimum=0.001,
            advanced=advanced,
        ),
        setting(
            TripSettings,
            "stay_duration_s",
            "Stay that ends a trip (s)",
            "Resting this long in one spot ends the trip. Raise it to keep errands and waits within their trip.",
            minimum=1,
            advanced=advanced,
        ),
        setting(
            TripSettings,
            "stay_radius_m",
            "Radius of a stay (m)",
            "How far fixes may scatter during a stay. Raise it for noisy devices; 0 splits at gaps only.",
        ),
        setting(
            TripSettings,
            "min_trip_m",
            "Shortest trip (m)",
            "Brief trips that span less ground than this are dropped as noise.",
        ),
    ]


def mode_field_parameter(*, advanced: bool = False) -> Parameter:
    return field(
        "MODE_FIELD",
        "Mode field",
        "How each fix was travelled. Without it, trips are called walk, bike or vehicle by their speed.",
        advanced=advanced,
    )


def trip_choice_parameters() -> list[Parameter]:
    return [
        text("PERSON", "Only this person", "A value of the person field. Leave empty for everyone."),
        text("TRIP", "Only this trip", "A trip's number, or a value of the trip field. Leave empty for all trips."),
    ]
