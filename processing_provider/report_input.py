"""What the report needs from a run besides the detection."""

from __future__ import annotations

from ..wander_plugin.table import Table
from ..wander_plugin.tracks.cleaning import Cleaned
from .run import Run

SHOWN_TYPES = ("number", "enum", "boolean", "string", "field")


def whole_streams(run: Run) -> Cleaned:
    """With the fixes between trips, which a TRIP_FIELD would leave out."""
    if not run.given("TRIP_FIELD"):
        return run.fixes(also=["MODE_FIELD"])
    return Run(run.tool, {**run.parameters, "TRIP_FIELD": None}, run.context, run.feedback, run.sources).fixes()


def history_lines(run: Run) -> Table | None:
    if "HISTORY" not in run.sources:
        return None
    past = run.trips("HISTORY")
    return Table(past.names(), past.lines(past.first, past.last))


def reading_notes(streams: Cleaned) -> list[str]:
    """Not the log's warnings, which quote rows and so coordinates."""
    return [f"{len(streams.tracks.time):,} of {len(streams.time):,} fixes were usable.", str(streams.tracks.clock)]


def settings_used(run: Run) -> list[tuple[str, str, str]]:
    """Of a layer, only that it was given: a path may name a person."""
    used = []
    for definition in run.tool.parameterDefinitions():
        name = definition.name()
        if name in run.sources and name != "INPUT":
            used.append((definition.description(), name, "given"))
        elif definition.type() in SHOWN_TYPES and (value := run.value(name)) is not None:
            if definition.type() == "enum":
                value = "; ".join(
                    definition.options()[each] for each in (value if isinstance(value, list) else [value])
                )
            elif isinstance(value, (bool, float)):
                value = ("no", "yes")[value] if isinstance(value, bool) else f"{value:.10g}"
            used.append((definition.description(), name, str(value)))
    return used
