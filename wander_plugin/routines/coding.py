"""Description lengths, in bits: of events on their own, and of the same events as occurrences of a routine."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, Bools, Floats, Ints
from ..tracks.zones import DAY_S, HOUR_S
from .diary import Diary, nearest
from .timing import Timing

LOG2_E = math.log2(math.e)
BUSIEST_HOUR = 2.0  # Times the mean: enough for being awake half the day, too little to explain a routine away.
GRANULARITIES_S = 60.0 * np.array([1, 2, 4, 7, 10, 15, 22, 30, 45, 60, 90, 120, 180])
LONGEST_CYCLE_DAYS = 14
SCALE_BITS = 3  # To state an action's mean delay, to within a factor of two.


@dataclass(frozen=True)
class Background:
    """The code for events outside routines: each name on its own, on days that have events, at the person's hours."""

    diary: Diary

    @cached_property
    def hour_weights(self) -> Floats:
        weights = np.bincount((self.diary.time % DAY_S // HOUR_S).astype(np.int64), minlength=24) + 1.0
        falling = np.sort(weights)[::-1]
        scales = (24 - BUSIEST_HOUR * np.arange(24)) / np.cumsum(falling[::-1])[::-1]
        capped: Floats = np.minimum(weights * scales[np.argmax(falling * scales <= BUSIEST_HOUR)], BUSIEST_HOUR)
        return capped

    @cached_property
    def finest_s(self) -> float:
        """Times that are rounded to the hour are not punctual to the minute."""
        return max(60.0, min(float(np.gcd.reduce(self.diary.time.astype(np.int64))), HOUR_S))

    @cached_property
    def _hour_bits(self) -> Floats:
        return np.log2(self.diary.has_events.sum() * DAY_S / self.hour_weights)

    def time_bits(self, time: Floats) -> Floats:
        return self._hour_bits[(time % DAY_S // HOUR_S).astype(np.int64)]

    def bits(self, time: Floats, of: int) -> float:
        """What these times add to a stream that has `of` with them. Its order carries nothing."""
        return float(self.time_bits(time).sum()) - log2_factorial(of) + log2_factorial(of - len(time))

    @cached_property
    def total_bits(self) -> float:
        return sum(self.bits(self.diary.time[actions], len(actions)) for actions in self.diary.by_name)


@dataclass(frozen=True)
class Description:
    """All that is needed to write a routine's events out again."""

    names: tuple[int, ...]
    timing: Timing | None
    occurred: Bools  # For each slot of the timing.
    starts_s: Floats  # From each occurrence's slot; without a timing, the start itself.
    delays_s: Floats  # Of each action from its occurrence's start; NaN if it is absent.

    def bits(self, background: Background) -> float:
        present, count = ~np.isnan(self.delays_s), len(self.starts_s)
        bits = len(self.names) * (math.log2(len(background.diary.names)) + 1) - log2_factorial(len(self.names))
        if self.timing is None:
            bits += 2 * math.log2(count + 1) + background.bits(self.starts_s, count)
        else:
            bits += schedule_bits(self.timing, self.occurred, self.starts_s)
        if len(self.names) > 1:
            # The first action of an occurrence is named, and needs no delay.
            first = np.argmax(self.delays_s == 0, axis=1)
            firsts, held = np.bincount(first, minlength=len(self.names)), present.sum(axis=0)
            bits += log2_factorial(count + len(self.names) - 1) - log2_factorial(len(self.names) - 1)
            bits += sum(flag_bits(each, count) for each in held.tolist()) - sum(map(log2_factorial, firsts.tolist()))
            bits += delay_bits(np.nansum(self.delays_s, axis=0), held - firsts, background.finest_s).sum()
        return bits


def describe(diary: Diary, names: tuple[int, ...], occurrences: Ints, timing: Timing | None) -> Description:
    """With a timing, no two occurrences may be nearest to one slot."""
    time = diary.times(occurrences)
    start = np.fmin.reduce(time, axis=1)
    if timing is None:
        return Description(names, None, np.zeros(0, dtype=bool), start, time - start[:, None])
    due = timing.slots(diary)
    slot = nearest(due, start)
    return Description(
        names, timing, np.bincount(slot, minlength=len(due)) > 0, start - due[slot], time - start[:, None]
    )


def schedule_bits(timing: Timing, occurred: Bools, deviation_s: Floats) -> float:
    """The timing, the misses, and how early or late each start was."""
    days, rest = divmod(timing.period_s, DAY_S)
    pattern = 8 if rest else float(cycle_bits(np.array(days)))
    phase = math.log2(len(GRANULARITIES_S) * (timing.period_s if rest else DAY_S) / timing.spread_s)
    misses = flag_bits(int(occurred.sum()), len(occurred))
    return pattern + phase + misses + float(deviation_bits(deviation_s, timing.spread_s).sum())


def cycle_bits(days: Array) -> Floats:
    """The length of a cycle, with short words for a day and a week, and which of its days are due."""
    return np.where(days == 1, 1.0, np.where(days == 7, 2.0, 7.0) + days)


def deviation_bits(deviation_s: Floats, spread_s: float | Floats) -> Floats:
    """A Gaussian code."""
    bits: Floats = np.log2(spread_s * math.sqrt(2 * math.pi)) + LOG2_E / 2 * (deviation_s / spread_s) ** 2
    return bits


def delay_bits(total_s: Floats, count: Ints, finest_s: float) -> Floats:
    """An exponential code for `count` delays with this sum."""
    mean_s = np.maximum(total_s / np.maximum(count, 1), finest_s)
    bits: Floats = count * np.log2(mean_s + 1) + LOG2_E * total_s / mean_s + SCALE_BITS
    return bits


def flag_bits(chosen: int, of: int) -> float:
    """How many are left out, and which."""
    return (
        2 * math.log2(of - chosen + 1) + 1 + log2_factorial(of) - log2_factorial(chosen) - log2_factorial(of - chosen)
    )


def log2_factorial(count: int) -> float:
    return math.lgamma(count + 1) * LOG2_E
