"""Random movement indoors. Every way is known there, so what tells is turning back again and again without a stop."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import (
    Floats,
    Ints,
    group_argmax,
    group_medians,
    offsets_from_counts,
    ramp,
    range_sums,
    ranges,
    ratio,
    runs,
)
from .candidates import folds
from .excursions import EXCUSED, Excursions
from .loops import Loops
from .path import Path
from .stretches import Stretches

TURN_REACH = 3  # Points on each side of a turn.
TURNED_BACK = (0.74, 0.6)  # The distance gained over them, as a share of the length. A right angle has 0.71.
PAUSE_S = (4.0, 8.0)  # From hesitating to doing something there.
LONGEST_LEG = 60  # Tolerances between two turns of one episode.
RANDOM_TURNS = 3.5  # Fetching something takes one, and going back for something two.
CROWDED = (8, 16)  # Length over radius that scores 0 and 1. There and back makes 6.9.
STANDING_SHARE = (0.6, 0.4)  # Of the time, from being busy in one corner to roaming.


@dataclass(frozen=True)
class TurnsBack:
    path: Path
    point: Ints
    sharp: Floats  # From 0 to 1, as is the next.
    paused: Floats

    @classmethod
    def of(cls, path: Path) -> TurnsBack:
        points = np.arange(len(path.time))
        around = Stretches(path, points, points).widened(TURN_REACH)
        gained = ratio(path.chord_m(around.first, around.last), around.length_m, 1)
        whole = range_sums(path.judged, around.first + 1, around.last + 1) >= 2 * TURN_REACH - 1
        first, last = runs(whole & (gained < TURNED_BACK[0]), path.starts)
        turning = ranges(first, last - first + 1)
        point = turning[group_argmax(-gained[turning], offsets_from_counts(last - first + 1))]
        return cls(path, point, ramp(gained[point], TURNED_BACK), ramp(_standing_s(around[point]), PAUSE_S))

    def without_chores(self, loops: Loops) -> Loops:
        """Going to and fro with a stop at each end is laying a table."""
        low, high = np.searchsorted(self.point, (loops.stretches.first, loops.stretches.last))
        paused = ratio(range_sums(self.paused * self.sharp, low, high), range_sums(self.sharp, low, high), 0)
        return replace(loops, evidence=np.where(paused > 0.5, EXCUSED * np.minimum(loops.evidence, 1), loops.evidence))

    def roaming(self) -> Excursions:
        """Runs of turns without a pause, and folds that are long for their size, as a smooth meander is."""
        weight = self.sharp * (1 - self.paused)
        path, point, weight = self.path, self.point[weight > 0], weight[weight > 0]
        offsets = path.chains(point, LONGEST_LEG * path.scale.tolerance_m)
        turning = Stretches(path, point[offsets[:-1]], point[offsets[1:] - 1]).widened(TURN_REACH)
        folded = folds(path)
        crowded = (ratio(folded.length_m, folded.radius_m, 0) - CROWDED[0]) / (CROWDED[1] - CROWDED[0])
        evidence = np.append(range_sums(weight, offsets[:-1], offsets[1:]) / RANDOM_TURNS, np.maximum(crowded, 0))
        stretches = (turning + folded).walked()
        standing = ratio(_standing_s(stretches), path.time[stretches.last] - path.time[stretches.first], 0)
        evidence *= ramp(standing, STANDING_SHARE)
        none = np.zeros(len(stretches), dtype=np.int64)
        detour, extra_m = np.zeros(len(stretches)), np.full(len(stretches), np.nan)
        return Excursions(stretches, detour, stretches.believed(evidence), extra_m, none, none)


def _standing_s(stretches: Stretches) -> Floats:
    """How much longer each takes than at its trip's usual pace."""
    path = stretches.path
    usual_mps = group_medians(path.speed_mps, path.offsets)[stretches.trip]
    return path.time[stretches.last] - path.time[stretches.first] - ratio(stretches.length_m, usual_mps, 0)
