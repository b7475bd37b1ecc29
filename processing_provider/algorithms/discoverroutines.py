from __future__ import annotations

from typing import TYPE_CHECKING

from ...wander_plugin.routines.settings import DiscoverSettings
from ..outputs import PERSON, UTC_OFFSET, Field, Figure, Geometry, Kind, LayerOutput
from ..parameters import Parameter
from ..routine_parts import (
    EVENTS,
    OCCURRENCE_FIELDS,
    OCCURRENCES,
    ROUTINE,
    SPREAD,
    TIMING,
    discovery_parameters,
    event_parameters,
)
from ..tool import Group, Results, Tool

if TYPE_CHECKING:
    from ..run import Run


class DiscoverRoutines(Tool):
    """Finds what a person does again and again, and when: sleep, the morning round, the club on Tuesdays and Fridays.

    A routine is a set of events that go together, in any order, and that makes the log shorter to describe. It may
    be periodic, follow repeating intervals such as 72 h and 96 h, or keep no times at all. Random events give none.

    Two weeks are enough for daily routines; weekly ones need four or more.
    """

    title = "Discover routines"
    toolbox_group = Group.ROUTINES
    keywords = "habits,episodes,periodic,smart home,sensors,description length,mdl,daily,weekly"
    outputs = (
        LayerOutput(
            "ROUTINES",
            "Routines",
            "One row for each person and routine, the most telling first.",
            Geometry.NONE,
            (
                PERSON,
                ROUTINE,
                Field("rank", Kind.INTEGER, "Rank"),
                EVENTS,
                TIMING,
                Field("period_h", Kind.REAL, "Period (h)"),
                Field("intervals_h", Kind.TEXT, "Intervals within the period (h)"),
                Field("usual_time", Kind.TEXT, "Usual local time"),
                SPREAD,
                Field("duration_s", Kind.REAL, "Usual time from first to last event (s)"),
                OCCURRENCES,
                Field("missed", Kind.INTEGER, "Missed"),
                Field("compression", Kind.REAL, "Compression ratio (lower is more typical)"),
                Field("saving_bits", Kind.REAL, "Saving (bits)"),
            ),
        ),
        LayerOutput(
            "OCCURRENCES",
            "Occurrences",
            "One row for each time a routine occurred or was missed. Learn routines can read it.",
            Geometry.NONE,
            (*OCCURRENCE_FIELDS, UTC_OFFSET),
        ),
        Figure("ROUTINE_COUNT", "Routines"),
        Figure("OCCURRENCE_COUNT", "Occurrences"),
        Figure("MISSED_COUNT", "Missed"),
    )

    def inputs(self) -> list[Parameter]:
        return [*event_parameters(), *discovery_parameters(advanced=False)]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.routines.found import discover_routines
        from ..event_input import read_events

        found = discover_routines(read_events(run)[0], run.settings(DiscoverSettings), run.stage())
        return {
            "ROUTINES": lambda: found.routines,
            "OCCURRENCES": lambda: found.occurrences,
            "ROUTINE_COUNT": len(found.routines),
            "OCCURRENCE_COUNT": int(found.routines["occurrences"].sum()),
            "MISSED_COUNT": int(found.routines["missed"].sum()),
        }
