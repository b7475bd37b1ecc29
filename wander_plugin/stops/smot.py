"""CB-SMoT and DB-SMoT: stops by speed and by direction, on the ticks that stays are found in."""

from __future__ import annotations

import numpy as np

from ..arrays import Ints, changes, range_sums, runs
from ..tracks.stays import TICKS_PER_STAY, without_spikes
from ..tracks.ticks import Ticks, average_ticks
from ..tracks.tracks import Tracks
from .periods import Stretches

HAIR_M = 1e-4  # Above the rounding of a mean or a long sum, and far below any real step.


def cb_smot(tracks: Tracks, eps_m: float, duration_s: float) -> Stretches:
    """Stops by speed: a tick is a core if the ticks within `eps_m` of it along the path last the duration."""
    ticks = without_spikes(average_ticks(tracks, duration_s / TICKS_PER_STAY), duration_s)
    along_m = np.cumsum(np.where(ticks.starts, 2 * eps_m, np.minimum(ticks.step_m, 2 * eps_m)))
    low = np.searchsorted(along_m, along_m - eps_m - HAIR_M)
    high = np.searchsorted(along_m, along_m + eps_m + HAIR_M, side="right") - 1
    core = np.flatnonzero(tracks.time[ticks.fixes[high + 1] - 1] - tracks.time[ticks.fixes[low]] >= duration_s)
    apart = np.ones(len(core), dtype=bool)
    apart[1:] = core[1:] > high[core[:-1]]
    begin, end = runs(np.ones(len(core), dtype=bool), apart)
    first, last = low[core[begin]], high[core[end]]
    first[1:] = np.maximum(first[1:], last[:-1] + 1)  # A border that two clusters reach is the earlier one's.
    return _lasting(tracks, ticks, first, last, duration_s)


def db_smot(tracks: Tracks, turn_deg: float, max_straight: int, radius_m: float, duration_s: float) -> Stretches:
    """Stops by direction: runs of ticks that turn or stand still, with at most `max_straight` others in a row.

    No run goes across a step beyond the radius, or two stops with no fix between them would be one.
    """
    ticks = average_ticks(tracks, duration_s / TICKS_PER_STAY)
    heading = np.angle(ticks.step, deg=True)
    turn = np.abs((np.roll(heading, -1) - heading + 180) % 360 - 180)
    still = (ticks.step_m < HAIR_M) & ~ticks.starts
    inner = ~ticks.starts & ~np.roll(ticks.starts, -1)
    turning = np.flatnonzero((inner & (turn >= turn_deg - 1e-6)) | still | np.roll(still, -1))
    leaps = without_spikes(ticks, duration_s).step_m > radius_m
    apart = changes(ticks.track[turning])
    apart[1:] |= (np.diff(turning) > max_straight + 1) | (range_sums(leaps, turning[:-1] + 1, turning[1:] + 1) > 0)
    begin, end = runs(np.ones(len(turning), dtype=bool), apart)
    return _lasting(tracks, ticks, turning[begin], turning[end], duration_s)


def _lasting(tracks: Tracks, ticks: Ticks, first: Ints, last: Ints, duration_s: float) -> Stretches:
    first, last = ticks.fixes[first], ticks.fixes[last + 1] - 1
    lasting = tracks.time[last] - tracks.time[first] >= duration_s
    return Stretches(first[lasting], last[lasting])
