"""Discovered routines as tables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..progress import Progress, silent
from ..report.words import listed
from ..table import Table, stack_tables
from ..tracks.zones import HOUR_S
from .diary import Diary, diaries
from .discovery import Routine, find_routines
from .events import Events
from .matching import starts_and_ends
from .settings import DiscoverSettings

IRREGULAR = "at irregular times"
ROUTINE_COLUMNS = (
    *("person", "routine", "rank", "events", "timing", "period_h", "intervals_h", "usual_time", "spread_s"),
    *("duration_s", "occurrences", "missed", "compression", "saving_bits"),
)
OCCURRENCE_COLUMNS = ("person", "routine", "status", "due_time", "start_time", "end_time", "utc_offset_s")


@dataclass(frozen=True)
class Discovery:
    routines: Table
    occurrences: Table


def discover_routines(
    events: Events, settings: DiscoverSettings = DiscoverSettings(), progress: Progress = silent
) -> Discovery:
    rows, occurrences = [], [table_of_rows(OCCURRENCE_COLUMNS, [])]
    for diary, share in diaries(events, settings.long_event_s, progress):
        routines = find_routines(diary, settings, share)
        for rank, (routine, title) in enumerate(zip(routines, titles(diary, routines)), 1):
            occurrences.append(own := _occurrences(diary, routine, title))
            count, timing = len(routine.occurrences), routine.description.timing
            when: tuple[object, ...] = (IRREGULAR, np.nan, None, None, np.nan)
            if timing:
                intervals = ", ".join(f"{hours:g}" for hours in timing.intervals_h)
                spread_s = float(routine.description.starts_s.std())
                when = (str(timing), timing.period_s / HOUR_S, intervals, timing.usual_time, spread_s)
            names = ", ".join(diary.names[list(routine.description.names)])
            duration_s = np.median(np.fmax.reduce(routine.description.delays_s, axis=1))
            figures = (duration_s, count, len(own) - count, routine.compression, routine.saving_bits)
            rows.append((diary.person, title, rank, names, *when, *figures))
    return Discovery(table_of_rows(ROUTINE_COLUMNS, rows), stack_tables(occurrences))


def titles(diary: Diary, routines: Sequence[Routine]) -> list[str]:
    """Short names, no two alike."""
    names = []
    for routine in routines:
        actions, timing = diary.names[list(routine.description.names)].tolist(), routine.description.timing
        name = listed(actions if len(actions) < 4 else [actions[0], actions[-1], f"{len(actions) - 2} more"])
        names.append(f"{name} at {timing.usual_time}" if timing and timing.usual_time else name)
    return distinct(names)


def distinct(names: Sequence[str]) -> list[str]:
    result: list[str] = []
    for name in names:
        numbered = (f"{name} ({number})" for number in range(2, len(names) + 2))
        result.append(next(each for each in (name, *numbered) if each not in result))
    return result


def table_of_rows(names: Sequence[str], rows: Sequence[Sequence[object]]) -> Table:
    def column(values: list[object]) -> Array:
        return np.array(values, dtype=object if any(v is None or isinstance(v, str) for v in values) else float)

    return Table({name: column([row[index] for row in rows]) for index, name in enumerate(names)})


def _occurrences(diary: Diary, routine: Routine, title: str) -> Table:
    start, end = starts_and_ends(diary, routine.occurrences)
    due, description = np.full(len(start), np.nan), routine.description
    if description.timing:
        slots = description.timing.slots(diary)
        missed = slots[~description.occurred & diary.watched(slots, 2 * description.timing.spread_s, diary.recorded)]
        due = np.append(slots[description.occurred], missed)
        start, end = (np.append(each, np.full(len(missed), np.nan)) for each in (start, end))
    order = np.argsort(np.fmin(start, due))
    status = np.array(["occurred", "missed"], dtype=object)[np.isnan(start[order]).astype(int)]
    columns = diary.time_columns(due[order], start[order], end[order])
    return Table({**columns, "routine": np.full(len(order), title, dtype=object), "status": status})
