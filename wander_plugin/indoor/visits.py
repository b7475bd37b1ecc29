"""From each fix's room to visits, without those that jitter makes up."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import (
    Array,
    Bools,
    Floats,
    Ints,
    changes,
    covered,
    group_means,
    offsets_from_counts,
    offsets_from_starts,
    owners,
    ranges,
    reduce_groups,
)
from ..progress import Progress, part, silent
from ..table import Table
from ..tracks.stays import find_stays, in_batches
from ..tracks.tracks import Tracks
from ..tracks.trips import cut_at
from .plan import OUTSIDE, Plan
from .settings import INDOOR_DEFAULTS, RoomSettings

NOWHERE = -2  # Before a recording's first room, and after its last.
SMOOTHING_S = 0.75  # Each position is averaged with those this near in time.
REST_RADIUS = 1.25  # Margins, as are the next.
PASSAGE = 1.1  # The least way from the room before to the room after.
CLIPPED = 0.2  # No further than this from either, it only clips a corner.
RESTED = 1.8  # The centre of a rest is so much surer than one fix.
PROBES = 12  # Fixes of a run that are measured.


@dataclass(frozen=True)
class RoomVisits:
    """The tracks, cut by `offsets` into runs of fixes in one room or `OUTSIDE`."""

    tracks: Tracks
    plan: Plan
    offsets: Ints
    room: Ints
    follows: Bools  # Whether each comes straight from the one before, with no gap in time.

    @property
    def first(self) -> Ints:
        return self.offsets[:-1]

    @property
    def last(self) -> Ints:
        return self.offsets[1:] - 1

    @cached_property
    def room_of_fix(self) -> Ints:
        return np.repeat(self.room, np.diff(self.offsets))

    @property
    def room_of_row(self) -> Ints:
        return by_row(self.tracks, self.room_of_fix)

    def by_floor(self) -> Tracks:
        """The tracks, cut where the floor changes: a corridor is not the same ground as the one above it."""
        known = np.flatnonzero(self.plan.floors_at(self.room).astype(bool))
        climbs = self.first[known[changes(self.plan.floor[self.room[known]])][1:]]
        if self.tracks.trip is not None or not len(climbs):
            return self.tracks
        return cut_at(self.tracks, covered(len(self.tracks.time), climbs, climbs))

    @cached_property
    def times(self) -> tuple[Floats, Floats]:
        """When each starts and ends: half way between the fixes on either side of a door."""
        time = self.tracks.time
        start = np.round(time[self.first] - self.follows * self.tracks.step_s[self.first] / 2, 3)
        return start, np.where(np.roll(self.follows, -1), np.roll(start, -1), time[self.last])

    def table(self) -> Table:
        start, end = self.times
        columns: dict[str, Array] = {
            **self.tracks.spans(self.first, self.last),
            "room": self.plan.rooms.names_at(self.room),
            "floor": self.plan.floors_at(self.room),
            "start_time": start,
            "end_time": end,
            "duration_s": np.round(end - start, 3),
            "fixes": np.diff(self.offsets),
        }
        return Table({name: values[self.room != OUTSIDE] for name, values in columns.items()})


def by_row(tracks: Tracks, room_of_fix: Ints) -> Ints:
    room = np.full(tracks.row.max(initial=-1) + 1, OUTSIDE)
    room[tracks.row] = room_of_fix
    return room


def find_visits(
    tracks: Tracks,
    plan: Plan,
    settings: RoomSettings = RoomSettings(),
    floors: Array | None = None,
    progress: Progress = silent,
) -> RoomVisits:
    """`floors` has a value for each input row. With a margin of 0, every run of fixes in one room is a visit."""
    breaks = tracks.starts | (tracks.step_s > settings.max_gap_s)
    margin_m = settings.wall_margin_m
    calm, rested = _calmed(tracks, breaks, margin_m, part(progress, 0, 0.4)) if margin_m else (tracks, breaks)
    room = plan.locate(calm, floors, part(progress, 0.4, 0.8))
    offsets = offsets_from_starts(changes(room) | breaks)
    visits = RoomVisits(calm, plan, offsets, room[offsets[:-1]], ~breaks[offsets[:-1]])
    if margin_m:
        visits = _without_jitter(visits, rested, margin_m, part(progress, 0.8, 1))
    return replace(visits, tracks=tracks)


def _calmed(tracks: Tracks, breaks: Bools, margin_m: float, progress: Progress) -> tuple[Tracks, Bools]:
    """Nobody changes room while at rest: each fix of a stay moves to its centre. Also says which fixes those are."""
    recordings, duration_s = cut_at(tracks, breaks), INDOOR_DEFAULTS["stay_duration_s"]
    first, last = in_batches(recordings, lambda some: find_stays(some, REST_RADIUS * margin_m, duration_s), progress)
    counts = last - first + 1
    resting, rested = ranges(first, counts), np.zeros(len(breaks), dtype=bool)
    rested[resting] = True
    clock = np.cumsum(np.where(breaks, 2 * SMOOTHING_S, tracks.step_s))
    low, high = (np.searchsorted(clock, clock[~rested] + reach) for reach in (-SMOOTHING_S, SMOOTHING_S))

    def calm(values: Floats) -> Floats:
        result, running = values.copy(), np.append(0, np.cumsum(values - values[:1]))
        result[resting] = np.repeat(group_means(values[resting], offsets_from_counts(counts)), counts)
        several = high - low > 1
        result[np.flatnonzero(~rested)[several]] = ((running[high] - running[low]) / (high - low) + values[:1])[several]
        return result

    return replace(tracks, x=tracks.space.wrap(calm(tracks.unwrapped_x)), y=calm(tracks.y)), rested


def _without_jitter(visits: RoomVisits, rested: Bools, margin_m: float, progress: Progress) -> RoomVisits:
    """Round by round, a doubtful run that is weaker than its neighbours joins one of them."""
    strength, joins_next = np.zeros(len(visits.room)), np.zeros(len(visits.room), dtype=bool)
    stale, count = np.arange(len(visits.room)), len(visits.room)
    while len(stale):
        progress(1 - len(visits.room) / count)
        strength[stale], joins_next[stale] = _strength(visits, stale, rested, margin_m)
        # Equal ones are put in a scattered order, so that a long string of them shrinks by a share each round.
        rank = np.round(strength, 1) + (visits.first * 0.6180339887 % 1) * 0.09
        rank[strength >= 1] = np.inf
        before = np.where(visits.follows, np.roll(rank, 1), np.inf)
        after = np.where(np.roll(visits.follows, -1), np.roll(rank, -1), np.inf)
        weak = np.flatnonzero((rank < before) & (rank <= after))
        room, touched = visits.room.copy(), np.zeros(len(rank), dtype=bool)
        room[weak], touched[weak] = room[weak - 1 + 2 * joins_next[weak]], True
        heads = np.flatnonzero(changes(room) | ~visits.follows)
        touched = np.logical_or.reduceat(touched, heads)
        stale = np.flatnonzero(touched | np.roll(touched, 1) | np.roll(touched, -1))
        offsets = np.append(visits.first[heads], visits.offsets[-1])
        visits = replace(visits, offsets=offsets, room=room[heads], follows=visits.follows[heads])
        strength, joins_next = strength[heads], joins_next[heads]
    return visits


def _strength(visits: RoomVisits, chosen: Ints, rested: Bools, margin_m: float) -> tuple[Floats, Bools]:
    """How clearly each chosen run leaves its neighbours, where 1 is enough; and whether it is nearer to the next."""
    following = (chosen + 1) % len(visits.room)
    before = np.where(visits.follows[chosen], visits.room[chosen - 1], NOWHERE)
    after = np.where(visits.follows[following], visits.room[following], NOWHERE)
    fixes = np.diff(visits.offsets)[chosen]
    counts = np.minimum(fixes, PROBES)
    offsets = offsets_from_counts(counts)
    run = owners(offsets)
    probe = visits.first[chosen][run] + ((ranges(0 * counts, counts) + 0.5) * (fixes / counts)[run]).astype(np.int64)
    own, weight = visits.room[chosen][run], np.where(rested[probe], RESTED, 1) / margin_m
    back, on = (
        weight * _away_m(visits, probe, own, np.where(side == NOWHERE, other, side)[run])
        for side, other in ((before, after), (after, before))
    )
    way, clear = (reduce_groups(np.maximum, each, offsets) for each in (back + on, np.minimum(back, on)))
    through = (before != after) & (before != NOWHERE) & (after != NOWHERE)
    strength = np.where(through, np.minimum(way / PASSAGE, clear / CLIPPED), clear)
    nearer_next = np.bincount(run, on) < np.bincount(run, back)
    return strength, (before == NOWHERE) | ((after != NOWHERE) & nearer_next)


def _away_m(visits: RoomVisits, fixes: Ints, own: Ints, other: Ints) -> Floats:
    """From fixes in their own room to another. One on another floor is far, and so is none at all."""
    plan, x, y = visits.plan, visits.tracks.x[fixes], visits.tracks.y[fixes]
    metres = np.full(len(fixes), np.inf)
    floor, other_floor = plan.floors_at(own), plan.floors_at(np.maximum(other, OUTSIDE))
    level = (other >= 0) & ((floor == other_floor) | ~floor.astype(bool) | ~other_floor.astype(bool))
    metres[level] = plan.distance_m(other[level], x[level], y[level])
    out = other == OUTSIDE
    metres[out] = plan.distance_m(own[out], x[out], y[out], to_wall=True)
    return metres
