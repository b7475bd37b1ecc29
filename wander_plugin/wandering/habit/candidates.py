"""Where to look for detours and random movement."""

from __future__ import annotations

import numpy as np

from ...arrays import Bools, Ints, covered, group_argmax, runs
from .memory import Memory
from .path import Path
from .stretches import Stretches

SHORTEST = 12  # Points, as are the next.
FOLD_POINTS = (16, 32, 64)
FOLDED = 0.45  # A part of the path is folded if it ends nearer its start than this share of its length.
STRAIGHT = 1.8  # Up to this many times the distance gained is not waste.
RARE_PASSES = (1, 4, 16)  # What is rare depends on the route that was left, so each is tried.
BRIDGED = 3  # Tolerances of known ground within a rare way,
LONGEST_GAP = 8  # and of a signal gap.


def folds(path: Path) -> Stretches:
    """Where the path doubles back or winds, cut to the part that wastes the most."""
    judged = np.cumsum(path.judged)
    starts = np.flatnonzero(path.judged & ((np.arange(len(judged)) - path.offsets[path.track]) % 2 == 1))
    folded = np.zeros(len(judged), dtype=bool)
    for count in FOLD_POINTS:
        ends = path.shifted(starts, count)
        tight = path.chord_m(starts, ends) < FOLDED * path.length_m(starts, ends)
        first, last = starts[tight], ends[tight]
        sound = (last - first >= SHORTEST) & (judged[last] - judged[first] >= 0.8 * (last - first))
        folded |= covered(len(folded), first[sound], last[sound])
    first, last = runs(folded)
    whole = Stretches(path, first - 1, last)

    def most_wasteful(starts: Ints, ends: Ints) -> Ints:
        waste_m = path.length_m(starts, ends) - STRAIGHT * path.chord_m(starts, ends)
        return whole.points[group_argmax(waste_m, whole.offsets)]

    for _ in range(2):
        first = most_wasteful(whole.points, last[whole.stretch])
        last = most_wasteful(first[whole.stretch], whole.points)
    return Stretches(path, first, last)[last > first]


def rare_ways(memory: Memory, trips: Bools) -> tuple[Stretches, Ints]:
    """The runs of ground in these trips that few earlier ones took, and how few."""
    path, tolerance_m = memory.path, memory.path.scale.tolerance_m
    short_gap = ~path.seen & (path.step_m < LONGEST_GAP * tolerance_m)
    points = np.flatnonzero((path.judged | short_gap) & trips[path.track])
    found = []
    for level in RARE_PASSES[::-1]:
        points = points[memory.count[points] <= level]
        offsets = path.chains(points, BRIDGED * tolerance_m)
        first, last = path.shifted(points[offsets[:-1]], -2), path.shifted(points[offsets[1:] - 1], 1)
        found.append(np.array((first, last, 0 * first + level))[:, last - first >= SHORTEST])
    # A way that is the same at several levels is kept at the lowest.
    ways = np.concatenate(found, axis=1)
    ways = ways[:, np.lexsort(ways[::-1])]
    first, last, levels = ways[:, np.diff(ways[:2], prepend=-1).any(axis=0)]
    return Stretches(path, first, last), levels
