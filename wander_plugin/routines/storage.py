"""Routine models as JSON that a person can edit."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from ..modelfile import Document, ModelFormat, require
from ..tracks.zones import DAY_S, EPOCH, HOUR_S
from .behaviours import Action, Behaviour, Habits, Night, RoutineModels
from .events import name_key
from .settings import MAX_ACTIONS
from .timing import WEEK_S, WEEKDAY_OF_1970, WEEKDAYS, Timing, clock_text

FORMAT = ModelFormat("routine models", 1, "Learn routines")
BEHAVIOUR_KEYS = (
    *("name", "usual_time", "spread_s", "schedule", "expected", "any_order", "longest_s", "extra_per_day"),
    *("actions", "steps", "occurrences"),
)


def models_text(models: RoutineModels) -> str:
    people = {person: _habits_entry(habits) for person, habits in models.people.items()}
    compact = FORMAT.text({"time_zone": models.time_zone, "long_event_s": models.long_event_s, "people": people})
    return json.dumps(json.loads(compact), indent="\t", ensure_ascii=False) + "\n"


def read_models(path: str | Path) -> RoutineModels:
    return FORMAT.read(path, _models)


def _habits_entry(habits: Habits) -> Document:
    night = habits.night and {
        "from": clock_text(habits.night.start_s),
        "to": clock_text(habits.night.start_s + habits.night.length_s),
        "most_events": habits.night.most_events,
    }
    behaviours = list(map(_behaviour_entry, habits.behaviours))
    return {"events_every_day": habits.events_every_day, "night": night, "behaviours": behaviours}


def _behaviour_entry(behaviour: Behaviour) -> Document:
    timing, names = behaviour.timing, [action.name for action in behaviour.actions]
    first = (EPOCH + timedelta(seconds=timing.phases_s[0])).date().isoformat()
    schedule = {"weekdays": timing.weekdays} if timing.weekdays else {"from": first, "intervals_h": timing.intervals_h}
    return {
        "name": behaviour.name,
        "usual_time": clock_text(timing.phases_s[0]),
        "spread_s": round(timing.spread_s),
        "schedule": schedule if behaviour.scheduled else None,
        "expected": behaviour.expected,
        "any_order": behaviour.any_order,
        "longest_s": round(behaviour.longest_s),
        "extra_per_day": _short(behaviour.extra_per_day),
        "actions": [{**vars(action), "stray_per_day": _short(action.stray_per_day)} for action in behaviour.actions],
        "steps": [{name: _short(p) for name, p in zip(names, row) if p} for row in behaviour.steps.tolist()],
        "occurrences": behaviour.occurrences,
    }


def _short(number: float) -> float:
    return float(f"{number:.4g}")


def _models(document: Document) -> RoutineModels:
    people = {}
    for person, entry in document["people"].items():
        with _inside(f"person {person:.40}"):
            _only(entry, "events_every_day", "night", "behaviours")
            behaviours = tuple(map(_behaviour, entry["behaviours"]))
            require(len({each.name for each in behaviours}) == len(behaviours), "two behaviours have one name")
            people[person] = Habits(behaviours, _night(entry.get("night")), _flag(entry, "events_every_day", True))
    return RoutineModels(people, _number(document, "long_event_s"), document["time_zone"].strip())


def _night(entry: Document | None) -> Night | None:
    if entry is None:
        return None
    start_s, end_s = _clock(entry, "from"), _clock(entry, "to")
    return Night(start_s, (end_s - start_s) % DAY_S, int(_number(entry, "most_events")))


def _behaviour(entry: Document) -> Behaviour:
    with _inside(f"behaviour '{entry['name']!s:.40}'"):
        _only(entry, *BEHAVIOUR_KEYS)
        actions = tuple(map(_action, entry["actions"]))
        names = [action.name for action in actions]
        require(
            len({*map(name_key, names)}) == len(names) <= MAX_ACTIONS,
            f"it needs distinct actions, at most {MAX_ACTIONS}",
        )
        require(not all(action.optional for action in actions), "it needs an action that is not optional")
        rows = entry.get("steps") or [{name: 1} for name in names]
        require(len(rows) == len(names), "it needs one step for each action; delete 'steps' for the listed order")
        for name in {name for row in rows for name in row} - {*names}:
            raise ValueError(f"'steps' has '{name:.40}', which is none of its actions")
        steps = np.array([[_number(row, name, 0, most=1) for name in names] for row in rows])
        require(steps.any(axis=0).all(), "each action needs a probability at some step")
        return Behaviour(
            str(entry["name"]),
            actions,
            steps,
            int(_number(entry, "occurrences", 100)),
            _number(entry, "longest_s"),
            _timing(entry["schedule"], _clock(entry, "usual_time"), _number(entry, "spread_s", least=1)),
            entry["schedule"] is not None,
            _flag(entry, "expected", True),
            _number(entry, "extra_per_day", 0),
            _flag(entry, "any_order", False),
        )


def _action(entry: Document) -> Action:
    _only(entry, "name", "optional", "most_times", "stray_per_day")
    times = int(_number(entry, "most_times", 1, least=1))
    return Action(
        str(entry["name"]).strip(), _flag(entry, "optional", False), times, _number(entry, "stray_per_day", 0)
    )


def _timing(schedule: Document | None, usual_s: float, spread_s: float) -> Timing:
    if schedule is None:
        return Timing(DAY_S, (usual_s,), spread_s)
    if "weekdays" in schedule:
        _only(schedule, "weekdays")
        given = {day.strip().capitalize() for day in schedule["weekdays"]}
        require(given and given <= {*WEEKDAYS}, "'weekdays' must list days such as Monday")
        days = sorted((WEEKDAYS.index(day) - WEEKDAY_OF_1970) % 7 for day in given)
        phases = tuple(day * DAY_S + usual_s for day in days)
        return Timing(DAY_S, (usual_s,), spread_s) if len(days) == 7 else Timing(WEEK_S, phases, spread_s)
    _only(schedule, "from", "intervals_h")
    intervals = [_number({"intervals_h": hours}, "intervals_h", least=0.25) for hours in schedule["intervals_h"]]
    require(0 < len(intervals) <= 100, "'intervals_h' must list 1 to 100 intervals")
    first_s = (date.fromisoformat(schedule["from"]) - EPOCH.date()).days * DAY_S + usual_s
    phases = tuple((first_s + np.cumsum([0, *intervals[:-1]]) * HOUR_S).tolist())
    return Timing(sum(intervals) * HOUR_S, phases, spread_s)


@contextmanager
def _inside(where: str) -> Iterator[None]:
    """Tells whoever edited the file where the mistake is."""
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise ValueError(f"{where}: {error}{' is missing' if isinstance(error, KeyError) else ''}") from None


def _only(entry: Document, *keys: str) -> None:
    """A misspelt key must not pass for one that was left out."""
    for key in entry.keys() - {*keys}:
        raise ValueError(f"'{key:.40}' is not known here")


def _number(entry: Document, key: str, default: float | None = None, least: float = 0, most: float = 1e9) -> float:
    value: Any = entry[key] if default is None else entry.get(key, default)
    require(type(value) in (int, float) and least <= value <= most, f"'{key}' must be a number, {least:g} to {most:g}")
    return float(value)


def _flag(entry: Document, key: str, default: bool) -> bool:
    require(isinstance(value := entry.get(key, default), bool), f"'{key}' must be true or false")
    return bool(value)


def _clock(entry: Document, key: str) -> float:
    try:
        time = datetime.strptime(entry[key].strip(), "%H:%M")
    except (ValueError, AttributeError):
        raise ValueError(f"'{key}' must be a time from 00:00 to 23:59") from None
    return time.hour * HOUR_S + time.minute * 60
