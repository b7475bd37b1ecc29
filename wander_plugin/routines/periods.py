"""Finding the timing that describes some starts most briefly."""

from __future__ import annotations

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Bools, Floats, Ints, changes
from ..tracks.zones import DAY_S, HOUR_S
from .coding import GRANULARITIES_S, LONGEST_CYCLE_DAYS, Background, cycle_bits, deviation_bits, schedule_bits
from .diary import nearest
from .timing import Timing, wrapped

MARGIN_BITS = 3  # By which a timing must beat having none, and a longer cycle a daily one.
LEAST_SHARE = 0.3  # Of its slots that a routine must fill.
LEAST_TURNS = 3  # Of a cycle that the log must span.
PARTS_OF_A_DAY_S = (12 * HOUR_S, 8 * HOUR_S, 6 * HOUR_S, 4 * HOUR_S)
BINS = 96
BIN_DISTANCE = np.abs(wrapped(np.arange(BINS) - np.arange(BINS)[:, None], BINS))
REACHES = np.array([0, 1, 2, 4, 8])
WINDOWS = (REACHES[:, None, None] >= BIN_DISTANCE).reshape(-1, BINS).astype(float)
CYCLES = np.arange(1, LONGEST_CYCLE_DAYS + 1)
CYCLE_STARTS = np.cumsum(CYCLES) - CYCLES


class Fit(NamedTuple):
    timing: Timing
    chosen: Ints  # The starts that fill a slot.
    saving_bits: float  # Against the same starts without a timing.


class Periods:
    """The search within one person's diary."""

    def __init__(self, background: Background, least: int) -> None:
        self.background, self.diary, self.least = background, background.diary, least

    def fit(self, start: Floats) -> Fit | None:
        """The best timing of some sorted starts; None if they are as well described without one."""
        if len(start) < self.least:
            return None
        best = daily = self._fit_unit(start, DAY_S)
        units = {self._usual_gap_s(start), *(PARTS_OF_A_DAY_S if daily and daily.saving_bits > 0 else ())}
        for unit_s in sorted(units):
            if unit_s % DAY_S == 0 and unit_s <= LONGEST_CYCLE_DAYS * DAY_S:
                continue
            if len(start) * unit_s < 0.6 * self.diary.recorded.sum() * DAY_S or not (
                fit := self._fit_unit(start, unit_s)
            ):
                continue
            # 08:00 and 18:00 are two daily routines, not a loose one of 12 hours.
            looser = (
                daily and daily.saving_bits > MARGIN_BITS and fit.timing.spread_s > 1.5 * daily.timing.spread_s + 120
            )
            if not (looser and DAY_S % unit_s == 0) and (best is None or fit.saving_bits > best.saving_bits):
                best = fit
        return best if best and best.saving_bits > MARGIN_BITS else None

    def _usual_gap_s(self, start: Floats) -> float:
        """0 unless most gaps are alike."""
        gaps = np.diff(start)
        middle = np.partition(gaps, len(gaps) // 2)[len(gaps) // 2]
        alike = gaps[np.abs(gaps - middle) < 0.15 * middle]
        if 2 * len(alike) < len(gaps):
            return 0
        step = HOUR_S / 4 if middle < 4 * HOUR_S else HOUR_S if middle < LONGEST_CYCLE_DAYS * DAY_S else DAY_S
        return float(round(alike.mean() / step) * step)

    def _fit_unit(self, start: Floats, unit_s: float) -> Fit | None:
        """With slots one unit apart. If the unit is a day, any days of a cycle may be the ones that are due."""
        spreads = GRANULARITIES_S[(self.background.finest_s / 2 <= GRANULARITIES_S) & (unit_s / 8 >= GRANULARITIES_S)]
        if not len(spreads):
            return None
        phase = self._busiest_phase(start, unit_s)
        due = Timing(unit_s, (phase,), 0).slots(self.diary)
        days = (due // DAY_S).astype(np.int64)
        if len(due) < self.least:
            return None
        closest = nearest(start, due)
        deviation = start[closest] - due
        worth = self.background.time_bits(start[closest]) - math.log2(len(start)) + 1
        # A miss has its price as well, so a start is taken even at a small loss.
        gain = worth - deviation_bits(deviation, spreads[:, None])
        hit = (gain > -2) & (np.abs(deviation) < unit_s / 2)
        places = (
            self._places[days - self.diary.first_day + 1]
            if unit_s == DAY_S
            else np.ones((len(due), 1), dtype=np.float32)
        )
        grain, cycle, taken = _best_cycle(np.where(hit, gain, 0), hit, places)
        in_cycle = taken[days % cycle]
        occurred = hit[grain] & in_cycle
        if occurred.sum() < max(self.least, (LEAST_SHARE if unit_s == DAY_S else 0.6) * in_cycle.sum()):
            return None
        shift = round(deviation[occurred].mean())
        phases = tuple((np.flatnonzero(taken) * unit_s + phase + shift).tolist())
        timing, chosen = Timing(cycle * unit_s, phases, float(spreads[grain])), closest[occurred]
        timed_bits = schedule_bits(timing, occurred[in_cycle], deviation[occurred] - shift)
        return Fit(timing, chosen, self.background.bits(start[chosen], len(start)) - timed_bits)

    def _busiest_phase(self, start: Floats, unit_s: float) -> float:
        width = unit_s / BINS
        counts = WINDOWS @ np.bincount((start % unit_s // width).astype(np.int64), minlength=BINS)
        expected = len(start) * (self._daily_shares if unit_s == DAY_S else WINDOWS.mean(axis=1))
        counts = np.maximum(counts, expected)
        reach, middle = divmod(int(np.argmax(counts * np.log(counts / expected) - counts + expected)), BINS)
        phase = (middle + 0.5) * width
        for _ in range(2):
            away = wrapped(start - phase, unit_s)
            near = away[np.abs(away) <= (REACHES[reach] + 1) * width]
            phase += near.sum() / max(len(near), 1)
        return float(round(phase) % unit_s)

    @cached_property
    def _daily_shares(self) -> Floats:
        return WINDOWS @ np.repeat(self.background.hour_weights, BINS // 24) / BINS

    @cached_property
    def _places(self) -> Array:
        """A row for each day from the one before the diary, with a 1 in the column of its place in each cycle."""
        days = self.diary.first_day + np.arange(-1, len(self.diary.recorded) + 1)
        places = np.zeros((len(days), CYCLES.sum()), dtype=np.float32)
        np.put_along_axis(places, CYCLE_STARTS + days[:, None] % CYCLES, 1, axis=1)
        return places


def one_for_each_slot(due: Floats, start: Floats) -> Ints:
    """Of the starts that are nearest to the same slot, the closest."""
    slot = nearest(due, start)
    order = np.lexsort((np.abs(start - due[slot]), slot))
    return order[changes(slot[order])]


def _best_cycle(gain: Floats, hit: Bools, places: Array) -> tuple[int, int, Bools]:
    """The granularity (a row of `gain`), the length of the cycle, and the places in it that are due."""
    cycles = CYCLES[: 1 if places.shape[1] == 1 else None]
    starts, slots = CYCLE_STARTS[: len(cycles)], places.sum(axis=0)
    hits, gains = hit.astype(np.float32) @ places, gain.astype(np.float32) @ places
    share = hits / np.maximum(slots, 1)
    taken = (hits >= 2) & (2 * share >= np.repeat(np.maximum.reduceat(share, starts, axis=1), cycles, axis=1))
    hits, slots, gains = np.add.reduceat(np.stack((hits * taken, slots * taken, gains * taken)), starts, axis=2)
    flags = sum(count * np.log2(np.maximum(slots, 1) / np.maximum(count, 1)) for count in (hits, slots - hits))
    seen_often = (cycles == 1) | (LEAST_TURNS * cycles <= len(places))
    saving = np.where((hits > 0) & seen_often, gains - flags - cycle_bits(cycles) - MARGIN_BITS * (cycles > 1), -np.inf)
    grain, cycle = divmod(int(saving.argmax()), len(cycles))
    return grain, cycle + 1, taken[grain, starts[cycle] : starts[cycle] + cycle + 1]
