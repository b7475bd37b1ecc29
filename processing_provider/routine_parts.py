"""The parameters and fields that the routine tools share."""

from __future__ import annotations

from ..wander_plugin.routines.settings import MAX_ACTIONS, DiscoverSettings
from .outputs import END_TIME, PERSON, START_TIME, Field, Kind
from .parameters import ANY_TABLE, Parameter, field, layer, setting
from .track_parameters import time_parameters

JSON_FILES = "JSON files (*.json)"
ROUTINE = Field("routine", Kind.TEXT, "Routine")
STATUS = Field("status", Kind.TEXT, "Status")
DATE = Field("date", Kind.TEXT, "Local date")
EVENTS = Field("events", Kind.TEXT, "Events, in their usual order")
TIMING = Field("timing", Kind.TEXT, "When")
SPREAD = Field("spread_s", Kind.REAL, "Standard deviation of the start (s)")
OCCURRENCES = Field("occurrences", Kind.INTEGER, "Occurrences")
REASON = Field("reason", Kind.TEXT, "Reason")
DUE_TIME = Field("due_time", Kind.TIME, "Due (UTC)")
OCCURRENCE_FIELDS = (PERSON, ROUTINE, STATUS, DUE_TIME, START_TIME, END_TIME)


def event_parameters() -> list[Parameter]:
    """What `read_events` reads."""
    return [
        layer(
            "INPUT",
            "Events",
            "One row for each event, in any order: a sensor log, or the visits from Map rooms or Find places.",
            ANY_TABLE,
        ),
        field(
            "TIME_FIELD",
            "Time field",
            "When each event began: a DateTime field, text, or epoch seconds or milliseconds. For visits, start_time.",
            optional=False,
            usual="start_time",
        ),
        field("EVENT_FIELD", "Event field", "What took place: the name of a sensor, room or place.", optional=False),
        field(
            "END_FIELD",
            "End field",
            "When each event ended. If empty, end_time is used if there is one. With it, getting up is an event too.",
        ),
        field(
            "PERSON_FIELD",
            "Person field",
            "Whose event it is. If empty, person is used if there is one; otherwise all rows are of one person.",
        ),
        *time_parameters(),
    ]


def checks_parameter() -> Parameter:
    return layer(
        "ROUTINE_CHECKS",
        "Routine checks",
        "The checks from Check routines, with people named as in the fixes. Adds routines and breaks by day and hour.",
        ANY_TABLE,
        optional=True,
    )


def discovery_parameters(*, advanced: bool) -> list[Parameter]:
    return [
        setting(
            DiscoverSettings,
            "window_s",
            "Time span of the window (s)",
            "Events this close together may form an episode. Raise it to join visits that lie hours apart.",
            minimum=1,
            maximum=86_400,
            advanced=advanced,
        ),
        setting(
            DiscoverSettings,
            "window_events",
            "Capacity of the window (events)",
            "The most events in one window. Raise it if sensors fire many times within one routine.",
            minimum=2,
            maximum=MAX_ACTIONS,
        ),
        setting(
            DiscoverSettings,
            "long_event_s",
            "Long event (s)",
            "The end of an event that lasts this long is an event of its own, such as 'Bed ends'. A very large "
            "value turns this off.",
            minimum=1,
            maximum=1e9,
        ),
        setting(
            DiscoverSettings,
            "min_occurrences",
            "Fewest occurrences",
            "What takes place less often is no routine. Raise it for long logs, to keep only firm habits.",
            minimum=3,
        ),
        setting(
            DiscoverSettings,
            "min_saving_bits",
            "Least saving (bits)",
            "How much shorter a routine must make the log's description. Each further bit halves the odds that "
            "chance alone gives one; lower it for logs of only a few days.",
        ),
        setting(
            DiscoverSettings,
            "max_routines",
            "Most routines for each person",
            "The search stops at this many. Raise it if a person's list is full.",
            minimum=1,
            maximum=200,
        ),
    ]
