"""From each fix's room to visits, without those that jitter makes up."""

from __future__ import annotations

from collections import defaultdict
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
    search_in_groups,
)
from ..progress import Progress, part, silent
from ..table import Table
from ..tracks.stays import find_stays, in_batches
from ..tracks.tracks import Tracks
from ..tracks.trips import cut_at
from .plan import OUTSIDE, Plan
from .settings import RoomSettings

NOWHERE = -2  # Before a recording's first room, and after its last.
SMOOTHING_S = 0.75  # Each position is averaged with those this near in time.
REST_S, EDGE_S = 15.0, 2.5
REST_RADIUS = 3.0  # Margins, as are the next.
LONE_FIX = 1.8  # How far a single fix must go into a room and back.
PASSAGE = 0.8  # The least way from the room before to the room after.
CLIPPED = 0.05  # No further than this from either, it only clips a corner.
WALL_SHARE = 0.2  # Two rooms have no door between them if the way through a third is so much more usual.
WALL_REACH_S = 8.0  # The walk before and after such a crossing is searched for that room.
PROBES = (1, 24)  # Fixes of a run that are measured: its middle one settles most.
BATCH_PROBES = 200_000


@dataclass(frozen=True)
class RoomVisits:
    """The tracks, cut by `offsets` into runs of fixes in one room or `OUTSIDE`."""

    tracks: Tracks
    plan: Plan
    offsets: Ints
    room: Ints
    follows: Bools  # Whether each comes straight from the one before, with no gap in time.

    @classmethod
    def of(cls, tracks: Tracks, plan: Plan, room_of_fix: Ints, breaks: Bools) -> RoomVisits:
        offsets = offsets_from_starts(changes(room_of_fix) | breaks)
        return cls(tracks, plan, offsets, room_of_fix[offsets[:-1]], ~breaks[offsets[:-1]])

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
    def entered(self) -> Ints:
        """The visits that come straight from another room."""
        return np.flatnonzero(self.follows & (self.room != OUTSIDE) & (np.roll(self.room, 1) != OUTSIDE))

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
    calm = _calmed(tracks, breaks, margin_m, part(progress, 0, 0.4)) if margin_m else tracks
    room = plan.locate(calm, floors, part(progress, 0.4, 0.8))
    visits = RoomVisits.of(calm, plan, room, breaks)
    if margin_m:
        visits = _without_jitter(visits, margin_m, part(progress, 0.8, 1))
        visits = _through_doors(visits, breaks, margin_m)
    return replace(visits, tracks=tracks)


def _calmed(tracks: Tracks, breaks: Bools, margin_m: float, progress: Progress) -> Tracks:
    """Nobody changes room while at rest: each fix of a stay moves to its centre."""
    recordings = cut_at(tracks, breaks)
    first, last = in_batches(recordings, lambda some: find_stays(some, REST_RADIUS * margin_m, REST_S), progress)
    # Its outermost fixes may be the first steps, and they may be all there is of a narrow hall.
    first, last = first + (tracks.step_s[first + 1] < EDGE_S), last - (tracks.step_s[last] < EDGE_S)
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

    return replace(tracks, x=tracks.space.wrap(calm(tracks.unwrapped_x)), y=calm(tracks.y))


def _without_jitter(visits: RoomVisits, margin_m: float, progress: Progress) -> RoomVisits:
    """Round by round, a doubtful run that is weaker than its neighbours joins one of them."""
    strength, joins_next = np.zeros(len(visits.room)), np.zeros(len(visits.room), dtype=bool)
    stale, count = np.arange(len(visits.room)), len(visits.room)
    # All the fixes of a stay are at one spot by now, and one speaks for them.
    spots = np.flatnonzero(changes(visits.tracks.x, visits.tracks.y, owners(visits.offsets)))
    while len(stale):
        for probes in PROBES:
            for start in range(0, len(stale), BATCH_PROBES // probes):
                progress(1 - len(visits.room) / count)
                some = stale[start : start + BATCH_PROBES // probes]
                strength[some], joins_next[some] = _strength(visits, some, spots, probes, margin_m)
            stale = stale[strength[stale] < 1]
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


def _through_doors(visits: RoomVisits, breaks: Bools, margin_m: float) -> RoomVisits:
    """An error that lasts can carry a walk along a hall through the rooms beside it. Puts it back in the hall.

    A plan shows no doors, but the flows do. Only fixes within the margin of the hall are moved.
    """
    time, room = visits.tracks.time, visits.room_of_fix.copy()
    entered = visits.entered
    pairs = np.sort((visits.room[entered - 1], visits.room[entered]), axis=0)
    distinct, pair, counts = np.unique(pairs, axis=1, return_inverse=True, return_counts=True)
    hall = _usual_way_round(distinct, counts)[pair.ravel()]
    entered, hall = entered[hall != OUTSIDE], hall[hall != OUTSIDE]
    door = visits.first[entered]
    start = search_in_groups(time, visits.offsets, entered - 1, time[door] - WALL_REACH_S)
    stop = search_in_groups(time, visits.offsets, entered, time[door] + WALL_REACH_S)
    fixes, crossing = ranges(start, stop - start), np.repeat(np.arange(len(door)), stop - start)
    far = _away_m(visits, fixes, room[fixes], hall[crossing]) > margin_m
    before = fixes < door[crossing]
    np.maximum.at(start, crossing[far & before], fixes[far & before] + 1)
    np.minimum.at(stop, crossing[far & ~before], fixes[far & ~before])
    room[ranges(start, stop - start)] = np.repeat(hall, stop - start)
    return RoomVisits.of(visits.tracks, visits.plan, room, breaks)


def _usual_way_round(pairs: Ints, counts: Ints) -> Ints:
    """For each pair of rooms, a third that both are entered from far more often than from each other, or `OUTSIDE`."""
    flows: dict[int, dict[int, int]] = defaultdict(dict)
    for (one, other), count in zip(pairs.T.tolist(), counts.tolist()):
        flows[one][other] = flows[other][one] = count
    found = []
    for one, other in pairs.T.tolist():
        ways = [(min(flows[one][via], flows[other][via]), via) for via in flows[one].keys() & flows[other].keys()]
        count, via = max(ways, default=(0, OUTSIDE))
        found.append(via if flows[one][other] <= WALL_SHARE * count else OUTSIDE)
    return np.array(found, dtype=np.int64)


def _strength(visits: RoomVisits, chosen: Ints, spots: Ints, probes: int, margin_m: float) -> tuple[Floats, Bools]:
    """How clearly each chosen run leaves its neighbours, where 1 is enough; and whether it is nearer to the next."""
    following = (chosen + 1) % len(visits.room)
    before = np.where(visits.follows[chosen], visits.room[chosen - 1], NOWHERE)
    after = np.where(visits.follows[following], visits.room[following], NOWHERE)
    fixes = visits.offsets[chosen + 1] - visits.offsets[chosen]
    low, high = (np.searchsorted(spots, visits.offsets[each]) for each in (chosen, chosen + 1))
    counts = np.minimum(high - low, probes)
    offsets = offsets_from_counts(counts)
    run = owners(offsets)
    probe = spots[low[run] + ((ranges(0 * counts, counts) + 0.5) * ((high - low) / counts)[run]).astype(np.int64)]
    own = visits.room[chosen][run]
    back, on = (
        _away_m(visits, probe, own, np.where(side == NOWHERE, other, side)[run]) / margin_m
        for side, other in ((before, after), (after, before))
    )
    way, clear = (reduce_groups(np.maximum, each, offsets) for each in (back + on, np.minimum(back, on)))
    through = (before != after) & (before != NOWHERE) & (after != NOWHERE)
    strength = np.where(through, np.minimum(way / PASSAGE, clear / CLIPPED), clear / np.where(fixes > 1, 1, LONE_FIX))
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
