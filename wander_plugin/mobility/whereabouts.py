"""Where some people were, step by step: in a stay or moving, at home or out, seen or not."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import (
    Bools,
    Floats,
    Ints,
    changes,
    covered,
    group_means,
    offsets_from_counts,
    range_sums,
    ranges,
    ratio,
    runs,
)
from ..tracks.jumps import impossible_steps
from ..tracks.motion import steadily_moving
from ..tracks.settings import TripSettings
from ..tracks.stays import find_stays
from ..tracks.ticks import Ticks, average_ticks
from ..tracks.tracks import Tracks, step_lengths
from .calendar import Calendar
from .settings import MobilitySettings
from .spots import Spots

TICKS_PER_STAY = 30
SHORTEST_OUTING_S = 120.0
DAYTIME_WEIGHT = 0.01  # In the search for home; it decides only where nights were hardly recorded.


@dataclass(frozen=True)
class Whereabouts:
    """A value for a step is held at the fix that ends it."""

    recorded: Tracks  # Whole streams.
    given_home: tuple[Floats, Floats]  # For each track; NaN where it is to be found.
    settings: MobilitySettings
    staying: TripSettings

    @cached_property
    def ticks(self) -> Ticks:
        return average_ticks(self.recorded, self.staying.stay_duration_s / TICKS_PER_STAY)

    @cached_property
    def tracks(self) -> Tracks:
        """Averaged over short ticks, so that faster sampling adds neither jitter nor distance."""
        recorded, ticks = self.recorded, self.ticks
        x, row = recorded.space.wrap(ticks.x), recorded.row[ticks.fixes[:-1]]
        step_m = step_lengths(recorded.space, x, ticks.y, ticks.offsets)
        return replace(recorded, offsets=ticks.offsets, time=ticks.time, x=x, y=ticks.y, step_m=step_m, row=row)

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar.of(self.tracks, self.settings)

    @cached_property
    def stays(self) -> tuple[Ints, Ints]:
        staying = self.staying
        return find_stays(self.tracks, staying.stay_radius_m, staying.stay_duration_s, steadily_moving(self.tracks))

    @cached_property
    def in_stay(self) -> Bools:
        return covered(len(self.tracks.time), *self.stays)

    @cached_property
    def resting(self) -> Bools:
        """The steps within a stay."""
        return covered(len(self.tracks.time), self.stays[0] + 1, self.stays[1])

    @cached_property
    def position(self) -> tuple[Floats, Floats]:
        """Each fix's own, or the centre of its stay."""
        first, last = self.stays
        counts = last - first + 1
        fixes, offsets = ranges(first, counts), offsets_from_counts(counts)
        x, y = self.tracks.unwrapped_x.copy(), self.tracks.y.copy()
        for column in (x, y):
            column[fixes] = np.repeat(group_means(column[fixes], offsets), counts)
        return self.tracks.space.wrap(x), y

    @cached_property
    def observed(self) -> Bools:
        observed: Bools = (self.tracks.step_s <= self.settings.max_gap_s) & ~self.tracks.starts
        return observed

    @cached_property
    def daily_stays(self) -> tuple[Spots, Floats]:
        """The part of each stay on each day, weighted by its seconds; and how many of them are at night.

        A silence too long to be bridged parts a stay.
        """
        calendar, tracks = self.calendar, self.tracks
        after_first, last = runs(self.resting & (self.observed | (tracks.step_s <= self.settings.max_silence_s)))
        first_day = calendar.day_of_fix[after_first - 1]
        counts = calendar.day_of_fix[last] - first_day + 1
        day, first, last = ranges(first_day, counts), np.repeat(after_first - 1, counts), np.repeat(last, counts)
        begin, end = (
            np.maximum(tracks.time[first], calendar.start[day]),
            np.minimum(tracks.time[last], calendar.end[day]),
        )
        x, y = self.position
        spots = Spots(tracks.space, len(calendar.day), day, x[first], y[first], end - begin)
        night_s = calendar.night_so_far(day, end) - calendar.night_so_far(day, begin)
        return spots.only(end > begin), night_s[end > begin]

    @cached_property
    def home(self) -> tuple[Floats, Floats]:
        """As given, or else the place with the most time at night. NaN for a person without a stay."""
        stays, night_s = self.daily_stays
        weight = night_s + DAYTIME_WEIGHT * stays.weight
        spots = replace(stays, groups=len(self.tracks), group=self.calendar.track[stays.group], weight=weight)
        leader = spots.places(self.settings.home_radius_m)
        order = np.lexsort((-np.bincount(leader, weight, len(leader)), spots.group))
        x, y = spots.only(np.isin(leader, order[changes(spots.group[order])])).centres()
        given = np.isfinite(self.given_home[0])
        return np.where(given, self.given_home[0], x), np.where(given, self.given_home[1], y)

    @cached_property
    def from_home_m(self) -> Floats:
        return self.tracks.space.distance_m(*self.position, *(each[self.tracks.track] for each in self.home))

    @cached_property
    def outings(self) -> tuple[Ints, Ints]:
        """The first and last fix of each time out. Walking past the door does not end one."""
        tracks, stay_s = self.tracks, self.staying.stay_duration_s
        first, last = runs(self.from_home_m > self.settings.home_radius_m, tracks.starts)
        lasting = tracks.time[last] - tracks.time[first] >= SHORTEST_OUTING_S
        first, last = first[lasting], last[lasting]
        apart = changes(tracks.track[first])
        apart[1:] |= tracks.time[first[1:]] - tracks.time[last[:-1]] >= stay_s
        begin, end = runs(np.ones(len(first), dtype=bool), apart)
        return first[begin], last[end]

    @cached_property
    def out(self) -> Floats:
        """The share of each step that is spent out: half of one that leaves or comes home."""
        away = covered(len(self.tracks.time), *self.outings).astype(float)
        return (away + np.roll(away, 1)) / 2

    @cached_property
    def known(self) -> tuple[Bools, Bools]:
        """The steps that count as covered at any hour, and those that count only at night.

        A silence at one spot is bridged, but a long one at home only at night: by day the tracker may be off while
        its wearer is out.
        """
        step_s, settings = self.tracks.step_s, self.settings
        near = self.from_home_m <= settings.home_radius_m
        at_home = near & np.roll(near, 1) & ~self.tracks.starts
        bridged = (self.resting | at_home) & (step_s <= settings.max_silence_s)
        unsure = at_home & (step_s > settings.max_home_silence_s)
        always = self.observed | (bridged & ~unsure)
        return always, bridged & ~always

    def seconds(self, share: Floats | float = 1.0) -> tuple[Floats, Floats]:
        """Each day's covered seconds, counting this share of each step: in all, and at night."""
        always, nightly = (steps * self.tracks.step_s * share for steps in self.known)
        bridged_s = self.calendar.at_night(nightly)
        return self.calendar.total(always) + bridged_s, self.calendar.at_night(always) + bridged_s

    @cached_property
    def travel(self) -> Bools:
        """The steps that were seen and lie outside stays, but for scraps of jitter beside a stay."""
        first, last = runs(self.observed & ~self.resting & ~impossible_steps(self.tracks))
        long = range_sums(self.tracks.step_m, first, last + 1) >= self.staying.min_trip_m
        return covered(len(self.tracks.time), first[long], last[long])

    def visited(self) -> Spots:
        """Every stay and every fix on the move, by day, weighted by its seconds."""
        stays, _ = self.daily_stays
        step_s = self.tracks.step_s * self.travel
        moving = ~self.in_stay & (self.travel | np.roll(self.travel, -1))
        more = (self.calendar.day_of_fix, self.tracks.x, self.tracks.y, (step_s + np.roll(step_s, -1)) / 2)
        columns = zip((stays.group, stays.x, stays.y, stays.weight), more)
        group, x, y, weight = (np.concatenate((own, other[moving])) for own, other in columns)
        return Spots(stays.space, stays.groups, group, x, y, weight)

    def nights_at_home(self) -> Floats:
        """Each person's share of the covered night that is spent at home."""
        by_person = (np.bincount(self.calendar.track, self.seconds(share)[1]) for share in (1 - self.out, 1.0))
        at_home_s, night_s = by_person
        return np.where(np.isnan(self.home[0]), np.nan, ratio(at_home_s, night_s))
