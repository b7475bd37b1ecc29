"""The manager's findings as tables: one row for each occurrence, and one for each day."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, ratio
from ..errors import WanderError
from ..progress import Progress, silent
from ..table import Table, stack_tables
from ..tracks.days import date_texts
from .behaviours import RoutineModels
from .diary import diaries
from .events import Events
from .found import OCCURRENCE_COLUMNS, table_of_rows
from .manager import Manager, Status
from .settings import CheckSettings

STATUS_NAMES = np.array([status.name.lower() for status in Status], dtype=object)
CHECK_COLUMNS = (*OCCURRENCE_COLUMNS, "date", "membership", "reason")
DAY_COLUMNS = ("person", "date", "score", "checks", "breaks", "events", *STATUS_NAMES[1:])


@dataclass(frozen=True)
class Checked:
    checks: Table
    days: Table
    adapted: RoutineModels
    warnings: list[str]


def check_routines(
    events: Events, models: RoutineModels, settings: CheckSettings = CheckSettings(), progress: Progress = silent
) -> Checked:
    unknown = [person for person in events.people if person not in models.people]
    if unknown and len(unknown) == len(events.people):
        raise WanderError(
            f"The models are of {_some(list(models.people))}, and the events of {_some(unknown)}. "
            "Choose the same PERSON_FIELD as for learning."
        )
    warnings = [f"Not checked, for want of a model: {_some(unknown)}."] if unknown else []
    if (zone := str(events.clock.zone or "")) != models.time_zone:
        warnings.append(
            f"The routines were learned in {models.time_zone or 'no time zone'} and are checked in "
            f"{zone or 'none'}. If the clocks differ, every usual time is off."
        )
    checks, days = [table_of_rows(CHECK_COLUMNS, [])], [table_of_rows(DAY_COLUMNS, [])]
    adapted, strangers, unseen, silent_days = dict(models.people), [], [], 0
    for diary, share in diaries(events, models.long_event_s, progress):
        if (habits := models.people.get(diary.person)) is None:
            continue
        needed = {name for each in habits.behaviours for name in each.required_names}
        absent = {name for name in needed if diary.codes([name]) == [-1]}
        if needed and absent == needed:
            strangers.append(diary.person)
            continue
        unseen += [f"{name} ({diary.person})" for name in sorted(absent)]
        manager = Manager(diary, habits, settings, share)
        adapted[diary.person] = manager.adapted()
        silent_days += int((~manager.recorded).sum())
        own_checks, own_days = _tables(manager)
        checks.append(own_checks)
        days.append(own_days)
    advice = "Choose the same EVENT_FIELD and END_FIELD as for learning."
    if strangers and len(days) == 1:
        raise WanderError(f"None of the models' actions occurs in these events. {advice}")
    if strangers:
        warnings.append(f"Not checked, as none of their routines' actions occurs: {_some(strangers)}. {advice}")
    if unseen:
        warnings.append(f"These actions never occur; a sensor may be broken or renamed: {_some(unseen)}.")
    if silent_days:
        warnings.append(f"Days without any event, which have no score: {silent_days:,}. Find out why they are empty.")
    return Checked(stack_tables(checks), stack_tables(days), replace(models, people=adapted), warnings)


def _tables(manager: Manager) -> tuple[Table, Table]:
    diary, findings = manager.diary, manager.findings

    def joined(name: str) -> Array:
        return np.concatenate([np.zeros(0, dtype=np.int64), *(getattr(each, name) for each in findings)])

    routine = np.repeat(np.array([each.name for each in findings], dtype=object), [len(each.due) for each in findings])
    due, start, end = (joined(name).astype(float) for name in ("due", "start", "end"))
    when = np.where(np.isnan(start), due, start)
    order, count = np.argsort(when, kind="stable"), len(diary.has_events)
    day, status = np.clip(diary.day(when), 0, count - 1)[order], joined("status")[order]
    dates = date_texts(diary.first_day + np.arange(count))
    checks = {
        **diary.time_columns(due[order], start[order], end[order]),
        "date": dates[day],
        "routine": routine[order],
        "status": STATUS_NAMES[status],
        **{name: joined(name)[order] for name in ("membership", "reason")},
    }
    by_status = np.bincount(status * count + day, minlength=len(Status) * count).reshape(-1, count)
    breaks = by_status[1:].sum(axis=0)
    # The night and each behaviour without a schedule are one check a day, so that a busy day dilutes no break.
    daily = sum(not each.scheduled for each in manager.habits.behaviours) + (manager.habits.night is not None)
    made = np.bincount(day[np.isfinite(due[order])], minlength=count) + daily
    counts = {"checks": np.maximum(made, breaks), "breaks": breaks, **dict(zip(STATUS_NAMES[1:], by_status[1:]))}
    days = {
        "person": np.full(count, diary.person, dtype=object),
        "date": dates,
        "score": np.where(manager.recorded, ratio(breaks, counts["checks"]), np.nan),
        "events": np.bincount(diary.day(diary.time[diary.is_start]), minlength=count),
        **{name: np.where(manager.recorded, values, np.nan) for name, values in counts.items()},
    }
    return Table(checks), Table(days)


def _some(names: list[str]) -> str:
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return ", ".join(f"'{name:.60}'" for name in names[:5]) + more if names else "nobody"
