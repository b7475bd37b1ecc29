"""One person's events as actions on their own clock: what routines are found in and checked against."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import cached_property

import numpy as np

from ..arrays import Array, Bools, Floats, Ints, covered, offsets_from_counts, range_sums, runs
from ..labels import encode_labels
from ..progress import Progress, part
from ..tracks.zones import DAY_S, clock_to_utc, utc_offsets
from .events import Events, name_key

ENDS = "{} ends"
EDGE_S = 3 * 3600
UNRECORDED_DAYS = 14  # A weekly routine that is skipped once leaves 13.


@dataclass(frozen=True)
class Diary:
    """Times are whole seconds of local time since 1970, in order, so that summer time moves no routine."""

    person: str
    names: Array
    name: Ints
    time: Floats
    offset_s: Floats
    row: Ints  # The input row of each action.
    is_start: Bools  # False for the end of a long event.
    first_day: int
    has_events: Bools  # For each day from the first: whether an event began, lasted or ended in it.
    zone: tzinfo | None

    @cached_property
    def by_name(self) -> list[Ints]:
        """The actions of each name."""
        cuts = offsets_from_counts(np.bincount(self.name, minlength=len(self.names)))
        return np.split(np.argsort(self.name, kind="stable"), cuts[1:-1])

    @cached_property
    def recorded(self) -> Bools:
        """For each day from the first: False in a long stretch without events."""
        first, last = runs(~self.has_events)
        long = last - first + 1 >= UNRECORDED_DAYS
        return ~covered(len(self.has_events), first[long], last[long])

    def day(self, time: Floats) -> Ints:
        return (time // DAY_S).astype(np.int64) - self.first_day

    def times(self, actions: Ints) -> Floats:
        """NaN for -1."""
        return np.where(actions >= 0, self.time[actions], np.nan)

    def within(self, first: int, last: int) -> Diary:
        """These days only, counted from the first. They must hold an action."""
        kept = slice(*np.searchsorted(self.day(self.time), (first, last + 1)))
        used, name = np.unique(self.name[kept], return_inverse=True)
        columns = {key: getattr(self, key)[kept] for key in ("time", "offset_s", "row", "is_start")}
        days = self.has_events[first : last + 1]
        return replace(
            self, names=self.names[used], name=name, first_day=self.first_day + first, has_events=days, **columns
        )

    def codes(self, names: Sequence[str]) -> list[int]:
        """-1 for a name that never occurs."""
        return [self._codes.get(name_key(name), -1) for name in names]

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {name_key(name): code for code, name in enumerate(self.names)}

    def covers(self, time: Floats) -> Bools:
        """On a recorded day, or so near the first or last that what is due then may have been done on it."""
        day, near = self.day(time), (time > self.time[0] - EDGE_S) & (time < self.time[-1] + EDGE_S)
        inside = np.clip(day, 0, len(self.recorded) - 1)
        return np.where(day == inside, self.recorded[inside], near)

    def watched(self, time: Floats, margin_s: float, recorded: Bools) -> Bools:
        """Whether the log runs without a break from before each time until after it, so that an absence is real."""
        low, high = time - margin_s, time + margin_s
        first, last = (np.clip(self.day(each), 0, len(recorded) - 1) for each in (low, high))
        return (low >= self.time[0]) & (high <= self.time[-1]) & (range_sums(~recorded, first, last + 1) == 0)

    def offset_at(self, time: Floats) -> Floats:
        """Local time minus UTC at these local times."""
        if self.zone is not None:
            return time - clock_to_utc(self.zone, time)
        return self.offset_s[nearest(self.time, time)]

    def time_columns(self, due: Floats, start: Floats, end: Floats) -> dict[str, Array]:
        """The columns that say who and when, from local times. A row has a time due, or a start and an end, or all."""
        anchor = np.where(np.isnan(start), due, start)
        local = np.concatenate((due, start, end))
        offset_s = self.offset_at(np.where(np.isnan(local), np.tile(anchor, 3), local)).reshape(3, -1)
        return {
            "person": np.full(len(start), self.person, dtype=object),
            **dict(zip(("due_time", "start_time", "end_time"), local.reshape(3, -1) - offset_s)),
            "utc_offset_s": offset_s[1],
        }


def diaries(events: Events, long_event_s: float, progress: Progress) -> Iterator[tuple[Diary, Progress]]:
    """Each person's diary, with their share of the progress."""
    for person in range(len(events.people)):
        start, stop = events.offsets[person : person + 2] / len(events.time)
        progress(start)
        yield diary_of(events, person, long_event_s), part(progress, start, stop)


def diary_of(events: Events, person: int, long_event_s: float) -> Diary:
    """The end of a long event, such as a night in bed, is an action of its own."""
    own, zone = events.of(person), events.clock.zone
    start, end, offset_s = events.time[own], events.end[own], events.offset_s[own]
    end_offset_s = offset_s if zone is None else utc_offsets(zone, end)
    long = np.flatnonzero((end - start >= long_event_s) & (end > start))
    used, name = np.unique(np.append(2 * events.name[own], 2 * events.name[own][long] + 1), return_inverse=True)
    texts = [ENDS.format(events.names[code // 2]) if code % 2 else events.names[code // 2] for code in used.tolist()]
    names, merged = encode_labels(np.array(texts, dtype=object))
    start, end = np.floor(start + offset_s), np.floor(end + end_offset_s)
    # Of actions at one instant the ends come first: one leaves a room before entering the next.
    time = np.append(start, end[long])
    order = np.lexsort((np.arange(len(time)) < len(start), time))
    first, last = (start // DAY_S).astype(np.int64), (np.maximum(start, end) // DAY_S).astype(np.int64)
    first_day = int(first.min())
    return Diary(
        events.people[person],
        names,
        merged[name][order],
        time[order],
        np.append(offset_s, end_offset_s[long])[order],
        np.append(events.row[own], events.row[own][long])[order],
        order < len(start),
        first_day,
        covered(int(last.max()) - first_day + 1, first - first_day, last - first_day),
        zone,
    )


def nearest(times: Floats, wanted: Floats) -> Ints:
    """The index of the closest of some sorted times."""
    return np.searchsorted((times[1:] + times[:-1]) / 2, wanted)
