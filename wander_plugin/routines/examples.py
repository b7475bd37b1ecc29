"""The occurrences to learn from: discovered ones, labelled events, or labelled stretches of time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Ints, changes, ranges
from .diary import Diary, nearest
from .discovery import Routine
from .events import Events
from .found import titles
from .settings import MAX_ACTIONS
from .timing import Timing

LEAST_PRESENCE = 0.25  # An action in fewer occurrences is no part of the behaviour.


class Examples(NamedTuple):
    label: str
    names: list[int]
    occurrences: Ints  # As in `matching`, in order of time.
    timing: Timing | None = None  # If it is known.


def discovered(diary: Diary, routines: list[Routine]) -> list[Examples]:
    return [
        Examples(title, list(routine.description.names), routine.occurrences, routine.description.timing)
        for routine, title in zip(routines, titles(diary, routines))
    ]


def from_labelled_events(diary: Diary, labels: Array, label: Ints, gap_s: float) -> list[Examples]:
    """`label` is for each input row. Events with one label are one occurrence until a gap."""
    own = np.where(diary.is_start, label[diary.row], -1)
    examples = []
    for code in np.unique(own[own >= 0]).tolist():
        actions = np.flatnonzero(own == code)
        time = diary.time[actions]
        examples.append(_examples(diary, labels[code], actions, np.cumsum(np.diff(time, prepend=time[0]) > gap_s)))
    return examples


def from_stretches(diary: Diary, stretches: Events, own: slice) -> list[Examples]:
    """Every action within a stretch, its ends included, may belong to it."""
    utc = diary.time - diary.offset_s
    order = np.argsort(utc, kind="stable")
    start, end = (
        np.floor(each[own]) + diary.offset_s[order[nearest(utc[order], each[own])]]
        for each in (stretches.time, stretches.end)
    )
    first = np.searchsorted(diary.time, start)
    count = np.maximum(np.searchsorted(diary.time, end, side="right") - first, 0)
    examples = []
    for code in np.unique(stretches.name[own]).tolist():
        rows = np.flatnonzero(stretches.name[own] == code)
        # Of stretches that overlap, the later one begins where the earlier one ends.
        stop = np.maximum.accumulate(first[rows] + count[rows])
        begin = np.maximum(first[rows], np.append(0, stop[:-1]))
        actions, occurrence = ranges(begin, stop - begin), np.repeat(rows, stop - begin)
        examples.append(_examples(diary, stretches.names[code], actions, occurrence))
    return examples


def _examples(diary: Diary, label: str, actions: Ints, occurrence: Ints) -> Examples:
    occurrence = np.cumsum(changes(occurrence)) - 1
    count = occurrence.max(initial=-1) + 1
    _, first = np.unique(occurrence * len(diary.names) + diary.name[actions], return_index=True)
    actions, occurrence = actions[first], occurrence[first]
    held = np.bincount(diary.name[actions], minlength=len(diary.names))
    names = np.argsort(-held, kind="stable")[:MAX_ACTIONS]
    names = names[held[names] >= max(LEAST_PRESENCE * count, 2)]
    column = np.full(len(diary.names), len(names))
    column[names] = np.arange(len(names))
    found = np.full((count, len(names) + 1), -1)
    found[occurrence, column[diary.name[actions]]] = actions
    return Examples(label, names.tolist(), found[(found[:, :-1] >= 0).any(axis=1), :-1])
