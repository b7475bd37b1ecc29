"""The one form in which every analysis takes its fixes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array, Bools, Floats, Ints, differences, offsets_from_counts, owners, ranges, reduce_groups
from ..table import Shapes
from .space import Space
from .times import Clock


@dataclass(frozen=True)
class Tracks:
    """Fixes in columns, cut into tracks by `offsets`. A track is a person's whole stream, or one trip.

    Tracks are in order of person, then of start. None is empty, and time rises strictly within each.
    """

    space: Space
    clock: Clock
    people: Array  # Names, sorted.
    # One for each track:
    offsets: Ints
    person: Ints  # Index into `people`.
    trip: Array | None  # The trips' labels; None where the tracks are whole streams.
    # One for each fix:
    time: Floats  # Epoch seconds.
    x: Floats
    y: Floats
    step_m: Floats  # From the fix before; 0 at the start of a track.
    row: Ints  # In the input.

    def __len__(self) -> int:
        return len(self.person)

    @property
    def first(self) -> Ints:
        """Each track's first fix."""
        return self.offsets[:-1]

    @property
    def last(self) -> Ints:
        return self.offsets[1:] - 1

    @cached_property
    def track(self) -> Ints:
        """Each fix's track."""
        return owners(self.offsets)

    @cached_property
    def starts(self) -> Bools:
        """Whether each fix is the first of its track."""
        starts = np.zeros(len(self.time), dtype=bool)
        starts[self.first] = True
        return starts

    @cached_property
    def step_s(self) -> Floats:
        return differences(self.time, self.offsets)

    @cached_property
    def length_m(self) -> Floats:
        return reduce_groups(np.add, self.step_m, self.offsets)

    @cached_property
    def unwrapped_x(self) -> Floats:
        """x without a jump where a track crosses 180 degrees."""
        return self.space.unwrap(self.x, self.offsets)

    def distance_m(self, fixes: Ints, others: Ints) -> Floats:
        return self.space.distance_m(self.x[fixes], self.y[fixes], self.x[others], self.y[others])

    def utc_offset_s(self, fixes: Ints | slice = slice(None)) -> Floats:
        return self.clock.offset_s(self.time[fixes], self.row[fixes], self.x[fixes])

    def local_time(self, fixes: Ints | slice = slice(None)) -> Floats:
        """Seconds since 1970 on the local clock."""
        return self.time[fixes] + self.utc_offset_s(fixes)

    def names(self, tracks: Ints | slice = slice(None)) -> dict[str, Array]:
        """The `person` column for these tracks, and `trip` where they are trips."""
        columns = {"person": self.people[self.person[tracks]]}
        return columns if self.trip is None else {**columns, "trip": self.trip[tracks]}

    def spans(self, first: Ints, last: Ints) -> dict[str, Array]:
        """The columns that say whose each stretch of fixes is, and when."""
        return {
            **self.names(np.searchsorted(self.offsets, first, side="right") - 1),
            "start_time": self.time[first],
            "end_time": self.time[last],
            "duration_s": np.round(self.time[last] - self.time[first], 3),
            "utc_offset_s": self.utc_offset_s(first),
        }

    def lines(self, first: Ints, last: Ints) -> Shapes:
        """Each stretch of fixes as a line. A single fix is doubled, so that every line is valid."""
        counts = np.maximum(last - first + 1, 2)
        fixes = np.minimum(ranges(first, counts), np.repeat(last, counts))
        offsets = offsets_from_counts(counts)
        return Shapes(self.space.unwrap(self.x[fixes], offsets), self.y[fixes], offsets)

    def stretches(self, first: Ints, last: Ints) -> Tracks:
        """Each stretch of fixes, which lies within one track, as a track of its own."""
        counts = last - first + 1
        parent = np.searchsorted(self.offsets, first, side="right") - 1
        return self._of(ranges(first, counts), offsets_from_counts(counts), parent)

    def select(self, tracks: Ints | Bools) -> Tracks:
        return self.stretches(self.first[tracks], self.last[tracks])

    def keep(self, wanted: Bools) -> Tracks:
        """Only these fixes. Tracks that lose them all go too."""
        if wanted.all():
            return self
        fixes = np.flatnonzero(wanted)
        counts = np.diff(np.searchsorted(fixes, self.offsets))
        kept = self._of(fixes, offsets_from_counts(counts[counts > 0]), np.flatnonzero(counts))
        bridging = np.flatnonzero(np.diff(fixes) > 1) + 1
        kept.step_m[bridging] = kept.distance_m(bridging - 1, bridging)
        kept.step_m[kept.first] = 0
        return kept

    def _of(self, fixes: Ints, offsets: Ints, parent: Ints) -> Tracks:
        step_m = self.step_m[fixes]
        step_m[offsets[:-1]] = 0
        return replace(
            self,
            offsets=offsets,
            person=self.person[parent],
            trip=None if self.trip is None else self.trip[parent],
            time=self.time[fixes],
            x=self.x[fixes],
            y=self.y[fixes],
            step_m=step_m,
            row=self.row[fixes],
        )


def step_lengths(space: Space, x: Floats, y: Floats, offsets: Ints) -> Floats:
    """Metres from each fix's predecessor; 0 at the start of a track."""
    step_m = np.empty(len(x))
    step_m[1:] = space.distance_m(x[:-1], y[:-1], x[1:], y[1:])
    step_m[offsets[:-1]] = 0
    return step_m
