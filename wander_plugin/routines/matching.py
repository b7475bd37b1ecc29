"""Finding where a set of actions occurs.

Occurrences are a matrix with a row for each occurrence and a column for each name. It holds indices into the diary,
and -1 where the action is absent.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..arrays import Bools, Floats, Ints, range_sums
from .diary import Diary, nearest

GOLDEN_RATIO = (1 + 5**0.5) / 2
MAX_ROUNDS = 16


def free_actions(diary: Diary, free: Bools, names: Sequence[int]) -> list[Ints]:
    """For each name, the actions that no routine has taken. A name of -1 has none."""
    return [diary.by_name[name][free[diary.by_name[name]]] if name >= 0 else np.zeros(0, int) for name in names]


def complete_occurrences(
    diary: Diary, streams: Sequence[Ints], span_s: float, may_begin: Callable[[Floats], Bools] | None = None
) -> Ints:
    """The shortest stretches that hold an action from every stream, in any order. No two overlap."""
    if not all(map(len, streams)):
        return np.zeros((0, len(streams)), dtype=np.int64)
    first = np.sort(np.concatenate(streams))
    if may_begin:
        first = first[may_begin(diary.time[first])]
    if len(streams) == 1:
        return first[:, None]
    first = first[first <= min(stream[-1] for stream in streams)]
    for stream in sorted(streams, key=len):
        first = first[diary.time[stream[np.searchsorted(stream, first)]] - diary.time[first] <= span_s]
    found = np.column_stack([stream[np.searchsorted(stream, first)] for stream in streams])
    last = found.max(axis=1)
    minimal = np.flatnonzero(np.diff(last, append=len(diary.time)) > 0)
    first, last = first[minimal], last[minimal]
    # Equal lengths are ordered as if at random, or a long row of them would be settled one at a time.
    length = diary.time[last] - diary.time[first] + np.arange(len(first)) * GOLDEN_RATIO % 1
    return found[minimal[_without_overlap(first, last, length)]]


def _without_overlap(first: Ints, last: Ints, length: Floats) -> Bools:
    """Keeps each stretch that is shorter than all that it overlaps, then does the same with those that are clear."""
    kept, pending = np.zeros(len(first), dtype=bool), np.arange(len(first))
    for _ in range(MAX_ROUNDS):
        # Both ends rise from each stretch to the next, so the ones that it overlaps are its neighbours.
        low = np.searchsorted(last[pending], first[pending])
        high = np.searchsorted(first[pending], last[pending], side="right")
        if (high - low == 1).all():
            kept[pending] = True
            break
        lengths = np.append(length[pending], np.inf)
        best = np.minimum.reduceat(lengths, np.column_stack((low, high)).ravel())[::2] == lengths[:-1]
        kept[pending[best]] = True
        pending = pending[range_sums(best, low, high) == 0]
    return kept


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
