"""When a routine is due, and how to say so."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats
from ..report.words import clock_time, listed
from ..tracks.zones import DAY_S, HOUR_S
from .diary import Diary

WEEK_S = 7 * DAY_S
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
WEEKDAY_OF_1970 = 3


@dataclass(frozen=True)
class Timing:
    """Due at each phase plus any multiple of the period, in local time."""

    period_s: float
    phases_s: tuple[float, ...]  # In order, and less than a period apart.
    spread_s: float  # The standard deviation of a start.

    @property
    def intervals_h(self) -> list[float]:
        intervals: list[float] = (np.diff(self.phases_s, append=self.phases_s[0] + self.period_s) / HOUR_S).tolist()
        return intervals

    @property
    def weekdays(self) -> list[str] | None:
        """None unless it keeps to the same days each week, and to one time of day."""
        if self.period_s not in (DAY_S, WEEK_S) or any(hours % 24 for hours in self.intervals_h):
            return None
        days = {int(phase // DAY_S + WEEKDAY_OF_1970) % 7 for phase in self.phases_s}
        return [name for day, name in enumerate(WEEKDAYS) if day in days or self.period_s == DAY_S]

    @property
    def usual_time(self) -> str | None:
        """None if it moves round the clock."""
        if self.period_s % DAY_S == 0:
            return clock_text(self.phases_s[0])
        if DAY_S % self.period_s == 0:
            return ", ".join(map(clock_text, np.arange(self.phases_s[0] % self.period_s, DAY_S, self.period_s)))
        return None

    def __str__(self) -> str:
        if self.weekdays:
            days = "day" if len(self.weekdays) == 7 else listed(self.weekdays)
        else:
            days = f"{listed([f'{hours:g}' for hours in self.intervals_h])} h"
        return f"every {days} at about {self.usual_time}" if self.usual_time else f"every {days}"

    def slots(self, diary: Diary) -> Floats:
        """Every time at which it is due on a recorded day."""
        due = self.slots_around(diary)
        return due[diary.covers(due)]

    def slots_around(self, diary: Diary) -> Floats:
        """Every time at which it is due, from before the diary until after it."""
        start = (diary.first_day - 1) * DAY_S - self.phases_s[-1]
        stop = (diary.first_day + len(diary.recorded) + 1) * DAY_S - self.phases_s[0]
        turns = np.arange(start // self.period_s, stop // self.period_s + 2)
        due: Floats = (turns[:, None] * self.period_s + self.phases_s).ravel()
        return due


def wrapped(seconds: Array, period_s: float = DAY_S) -> Floats:
    """The shorter way round the clock: 23:50 is ten minutes before 00:00."""
    return (seconds + period_s / 2) % period_s - period_s / 2


def clock_text(seconds: float) -> str:
    return clock_time(seconds % DAY_S / DAY_S)
