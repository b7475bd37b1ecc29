"""Lapping and pacing: going over the same ground in the same direction, a whole round or more."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Bools, Floats, Ints, changes, group_medians, owners, ramp, reduce_groups
from .ground import SCATTER, Lanes, Passes
from .memory import LATEST_PASSES, Memory
from .path import Path
from .stretches import DOUBTFUL_SCORE, Stretches

SHORTEST_ROUND = 2  # Tolerances, as are the next two.
BRIDGED, BRIDGED_INDOORS = 4, 8  # Indoors the noise is nearly half a tolerance, and a round is met in patches.
REPEATED = 3.5  # The repeated length that scores 1.
ROUNDS_REPEATED = (0.55, 0.9)  # Going back for something and setting out again repeats half a round.
PART_REPEATED = (0.15, 0.5)  # That is no alarm, but it ranks above nothing.
LIKE_ROUNDS = 1.6  # A round differs from the usual one by less than this factor.
HABIT_TRIPS = 3
HABIT_SHARE = 0.25  # Of the earlier trips that came this way.


@dataclass(frozen=True)
class Loops:
    stretches: Stretches
    evidence: Floats
    round_m: Floats


def earlier_passes(path: Path, points: Ints, owner: Ints, *, backward: bool = False) -> Ints:
    """For each of these points, the latest earlier one of its owner on the same ground; -1 if there is none."""
    tolerance_m = path.scale.tolerance_m
    lanes = Lanes(path, points, owner, tolerance_m, directed=True)
    passes = Passes(lanes, once_a_trip=False)
    stop = np.searchsorted(path.along_m, path.along_m[points] - (1 if backward else SHORTEST_ROUND) * tolerance_m)
    low, high = passes.between(lanes.own(0.5 * backward), 0 * stop, stop)
    found = np.full(len(points), -1)
    found[high > low] = passes.points(high[high > low] - 1)
    return found


def find_loops(path: Path) -> Loops:
    """Each run of repeated ground, from the start of the round that it repeats."""
    tolerance_m = path.scale.tolerance_m
    points = _near_revisits(path)
    earlier = earlier_passes(path, points, path.track[points])
    points, earlier = points[earlier >= 0], earlier[earlier >= 0]
    offsets = path.chains(points, (BRIDGED_INDOORS if path.scale.indoors else BRIDGED) * tolerance_m)
    lag_m = path.length_m(earlier, points)
    round_m = group_medians(lag_m, offsets)
    alike = np.abs(np.log(lag_m / round_m[owners(offsets)])) < np.log(LIKE_ROUNDS)
    repeated_m = reduce_groups(np.add, path.step_m[points] * alike, offsets)
    rounds, evidence = repeated_m / round_m, repeated_m / (REPEATED * tolerance_m)
    partial = DOUBTFUL_SCORE * np.minimum(evidence, 1) * ramp(rounds, PART_REPEATED)
    evidence = np.maximum(evidence * ramp(rounds, ROUNDS_REPEATED), partial)
    whole = evidence > 0
    begin, last, round_m = points[offsets[:-1]][whole], points[offsets[1:] - 1][whole], round_m[whole]
    first = np.searchsorted(path.along_m, path.along_m[begin] - round_m) - 1
    stretches = Stretches(path, np.maximum(first, path.offsets[path.track[last]]), last)
    stretches = stretches.walked() if path.scale.indoors else stretches
    evidence = stretches.believed(evidence[whole])
    return Loops(stretches[evidence > 0], evidence[evidence > 0], round_m[evidence > 0])


def _near_revisits(path: Path) -> Ints:
    """The judged points near a square that their trip enters twice. Most of a trip is not, and needs no closer look."""
    points = np.flatnonzero(path.judged)
    trip = path.track[points]
    place = (path.place[points] - path.place[path.offsets[trip]]) / path.scale.tolerance_m
    square = trip * SCATTER[0] + np.floor(place.real).astype(np.int64) * SCATTER[1]
    square += np.floor(place.imag).astype(np.int64) * SCATTER[2]
    entering = changes(square)
    order = np.argsort(square[entering])
    entries, again = points[entering][order], ~changes(square[entering][order])
    return np.flatnonzero(_around(path, entries[again | np.roll(again, -1)]) & path.judged)


def _around(path: Path, points: Ints) -> Bools:
    return Stretches(path, points, points).widened(4 * BRIDGED).mask()


def loop_precedents(loops: Loops, past_loops: Loops, memory: Memory, settled: Ints) -> tuple[Ints, Bools]:
    """How many earlier trips looped on each loop's ground, and whether that makes it a habit.

    One of them must come before the past trip that `settled` names for the loop's own trip.
    """
    stretches, clear = loops.stretches, past_loops.stretches[past_loops.evidence > DOUBTFUL_SCORE]
    looped = replace(memory, points=np.unique(stretches.points), remembered=np.unique(clear.points))
    followers = looped.followers(stretches)
    stretch, trip = followers.stretch[followers.share >= 0.5], followers.trip[followers.share >= 0.5]
    count = np.bincount(stretch, minlength=len(stretches))
    old = np.bincount(stretch, trip < settled[stretches.trip[stretch]], len(stretches)) > 0
    passes = np.minimum(group_medians(memory.count[stretches.points], stretches.offsets), LATEST_PASSES)
    return count, old & (count >= HABIT_TRIPS) & (count >= HABIT_SHARE * passes)
