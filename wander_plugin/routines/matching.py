"""Finding where a set of actions occurs.

Occurrences are a matrix with a row for each occurrence and a column for each name. It holds indices into the diary,
and -1 where the action is absent.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays import Bools, Floats, Ints, changes
from .diary import Diary, nearest


def free_actions(diary: Diary, free: Bools, names: Sequence[int]) -> list[Ints]:
    """For each name, the actions that no routine has taken. A name of -1 has none."""
    return [diary.by_name[name][free[diary.by_name[name]]] if name >= 0 else np.zeros(0, int) for name in names]


def complete_occurrences(diary: Diary, streams: Sequence[Ints], span_s: float) -> Ints:
    """The shortest stretches that hold an action from every stream, in any order. No two overlap."""
    if len(streams) == 1:
        return streams[0][:, None]
    if not all(map(len, streams)):
        return np.zeros((0, len(streams)), dtype=np.int64)
    first = np.sort(np.concatenate(streams))
    first = first[first <= min(stream[-1] for stream in streams)]
    for stream in sorted(streams, key=len):
        first = first[diary.time[stream[np.searchsorted(stream, first)]] - diary.time[first] <= span_s]
    found = np.column_stack([stream[np.searchsorted(stream, first)] for stream in streams])
    last = found.max(axis=1)
    minimal = np.flatnonzero(np.diff(last, append=len(diary.time)) > 0)
    first, last, found = first[minimal], last[minimal], found[minimal]
    kept, pending = np.zeros(len(found), dtype=bool), np.arange(len(found))
    # Of each chain of overlapping stretches the shortest is kept, then the shortest of what it leaves, and so on.
    for _ in range(4):
        if not len(pending):
            break
        chain = np.cumsum(first[pending] > np.append(-1, last[pending][:-1])) - 1
        order = np.lexsort((diary.time[last[pending]] - diary.time[first[pending]], chain))
        best = pending[order[changes(chain[order])]]
        kept[best] = True
        pending = pending[(last[pending] < first[best][chain]) | (first[pending] > last[best][chain])]
    return found[kept]


def nearest_actions(diary: Diary, streams: Sequence[Ints], centre: Floats, reach_s: float | Floats) -> Ints:
    """For each of some sorted times, every stream's closest action within reach. None is given out twice."""
    found = np.full((len(centre), len(streams)), -1)
    if not len(centre):
        return found
    for column, stream in enumerate(streams):
        if len(stream):
            found[:, column] = stream[nearest(diary.time[stream], centre)]
    time = diary.time[found]
    own = nearest(centre, time) == np.arange(len(centre))[:, None]
    return np.where(own & (np.abs(time - centre[:, None]) <= np.reshape(reach_s, (-1, 1))), found, -1)


def partial_occurrences(diary: Diary, streams: Sequence[Ints], due: Floats, reach_s: float, span_s: float) -> Ints:
    """For each time due, the largest group of the actions near it that fits into the span."""
    found = nearest_actions(diary, streams, due, reach_s)
    time = diary.times(found)
    after = time[:, None, :] - time[:, :, None]
    together = (after >= 0) & (after <= span_s)
    worth = 1 + 0.01 / np.array([len(stream) + 1 for stream in streams])  # Of equal groups, the rarer actions.
    return np.where(together[np.arange(len(due)), (together @ worth).argmax(axis=1)], found, -1)


def starts_and_ends(diary: Diary, occurrences: Ints) -> tuple[Floats, Floats]:
    """NaN for a row without any action."""
    time = diary.times(occurrences)
    return np.fmin.reduce(time, axis=1), np.fmax.reduce(time, axis=1)


def usual_order(diary: Diary, occurrences: Ints) -> Ints:
    """The columns, by their mean delay from the start. Each must hold an action."""
    time = diary.times(occurrences)
    place = np.where(occurrences >= 0, occurrences, np.nan)  # Settles actions at one instant.
    return np.lexsort([np.nanmean(each - np.fmin.reduce(each, axis=1)[:, None], axis=0) for each in (place, time)])
