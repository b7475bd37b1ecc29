"""Guesses which of a person's places is home and which is work, from the local hours spent there."""

from __future__ import annotations

import numpy as np

from ..arrays import Array, Bools, Floats, Ints, changes
from ..tracks.zones import DAY_S, HOUR_S

NIGHT_H = (0, 6)
OFFICE_H = (9, 17)
LEAST_NIGHT_S = 3 * HOUR_S
LEAST_WORKDAY_S = 3 * HOUR_S
LEAST_WORKDAYS = 2
MONDAY_S = 4 * DAY_S  # 1970 began on a Thursday.


def guess_roles(owner: Ints, place: Ints, start: Floats, end: Floats) -> Array:
    """The role of each place, given its owner, and each visit's place and local start and end."""

    def total(hours: tuple[int, int], days_a_week: int, since: Floats, until: Floats) -> Floats:
        return _seconds_until(until, hours, days_a_week) - _seconds_until(since, hours, days_a_week)

    night_s = np.bincount(place, total(NIGHT_H, 7, start, end), len(owner))
    home = _best(owner, night_s, night_s >= LEAST_NIGHT_S)
    office_s = total(OFFICE_H, 5, start, end)
    days, day = np.unique(np.column_stack((place, (start // DAY_S).astype(np.int64))), axis=0, return_inverse=True)
    workdays = np.bincount(days[:, 0], np.bincount(day.ravel(), office_s, len(days)) >= LEAST_WORKDAY_S, len(owner))
    work = _best(owner, np.bincount(place, office_s, len(owner)), (workdays >= LEAST_WORKDAYS) & ~home)
    return np.where(home, "home", np.where(work, "work", "other")).astype(object)


def _seconds_until(time: Floats, hours: tuple[int, int], days_a_week: int) -> Floats:
    """The seconds before each time that lie within these hours of the week's first days."""
    weeks, rest = np.divmod(time - MONDAY_S, 7 * DAY_S)
    day, second = np.divmod(rest, DAY_S)
    length = (hours[1] - hours[0]) * HOUR_S
    today = np.clip(second - hours[0] * HOUR_S, 0, length) * (day < days_a_week)
    seconds: Floats = (weeks * days_a_week + np.minimum(day, days_a_week)) * length + today
    return seconds


def _best(owner: Ints, seconds: Array, eligible: Bools) -> Bools:
    order = np.lexsort((-seconds, ~eligible, owner))
    best = np.zeros(len(owner), dtype=bool)
    best[order[changes(owner[order])]] = True
    return best & eligible
