"""Time zones, applied to whole columns."""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from ..arrays import Floats, Ints, changes, factorize, offsets_from_starts, owners, reduce_groups
from ..errors import WanderError

HOUR_S = 3600
DAY_S = 86_400
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


@cache
def find_zone(name: str) -> tzinfo:
    """A zone from its name (`Europe/Berlin`) or its fixed offset (`+08:00`, `UTC+8`), in any letter case."""
    wanted = name.strip().lower()
    if wanted in ("utc", "gmt", "z"):
        return timezone.utc
    if fixed := re.fullmatch(r"(?:utc|gmt)? ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", wanted):
        offset = timedelta(hours=int(fixed[2]), minutes=int(fixed[3] or 0))
        return timezone(-offset if fixed[1] == "-" else offset)
    for known in available_timezones() - {"localtime"}:
        if known.lower() == wanted.replace(" ", "_"):
            return ZoneInfo(known)
    raise WanderError(
        f"TIME_ZONE '{name}' is not known. Use a name such as Europe/Berlin, or an offset such as +08:00."
    )


def utc_offsets(zone: tzinfo, time: Floats) -> Floats:
    """The zone's offset in seconds at each instant."""
    since, offsets = _periods(zone, time)
    return offsets[np.searchsorted(since, time, side="right") - 1]


def clock_to_utc(zone: tzinfo, clock: Floats, person: Ints | None = None) -> Floats:
    """The instants at which the zone's clocks showed these times.

    A time in the hour that autumn repeats is the first of the two, unless the person's rows step back exactly
    once in that hour: the rows after the step are then the second.
    """
    since, offsets = _periods(zone, clock)
    before = np.concatenate((offsets[:1], offsets[:-1]))
    period = np.searchsorted(since + np.maximum(before, offsets), clock, side="right") - 1
    following = np.minimum(period + 1, len(since) - 1)
    twice = np.flatnonzero((following > period) & (clock >= (since + offsets)[following]))
    twice = twice[offsets[following[twice]] < offsets[period[twice]]]
    who = np.zeros_like(twice) if person is None else person[twice]
    order = np.lexsort((period[twice], who))
    twice, starts = twice[order], changes(who[order], period[twice[order]])
    groups = offsets_from_starts(starts)
    steps_back = (np.diff(clock[twice], prepend=0) < 0) & ~starts
    so_far = np.cumsum(steps_back)
    group = owners(groups)
    once = reduce_groups(np.add, steps_back.astype(int), groups)[group] == 1
    period[twice[once & (so_far > so_far[groups[group]])]] += 1
    return clock - offsets[period]


def _periods(zone: tzinfo, time: Floats) -> tuple[Floats, Floats]:
    """From when each offset holds, on and around the days that occur."""

    def offset_at(second: int) -> float:
        return ((EPOCH + timedelta(seconds=second)).astimezone(zone).utcoffset() or timedelta()).total_seconds()

    days, _ = factorize(np.floor(time / DAY_S))
    midnights = (np.unique(days[:, None] + np.arange(-1, 3)) * DAY_S).astype(int).tolist() or [0]
    since, offsets = [-np.inf], [offset_at(midnights[0])]
    for low, high in zip(midnights, midnights[1:]):
        if offset_at(high) != offsets[-1]:
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if offset_at(middle) == offsets[-1] else (low, middle)
            since.append(high)
            offsets.append(offset_at(high))
    return np.array(since), np.array(offsets)
