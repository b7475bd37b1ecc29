"""The one definition of a stay: a long enough time within a radius of one spot."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..arrays import (
    Bools,
    Floats,
    Ints,
    batches,
    changes,
    group_means,
    offsets_from_counts,
    ranges,
    reduce_groups,
    runs,
)
from ..progress import Progress, silent
from .motion import steadily_moving
from .settings import TripSettings
from .ticks import Ticks, average_ticks
from .tracks import Tracks

BATCH_FIXES = 500_000
TICKS_PER_STAY = 10
EDGE_SPREADS = 2.5  # A stay begins and ends within this many mean distances of its centre,
EDGE_SHARE = 0.2  # or within this share of the radius if that is more.
CLOSING_MPS = 0.2  # Nearing the centre faster than this is still the walk in.


def find_stays(tracks: Tracks, radius_m: float, duration_s: float, moving: Bools | None = None) -> tuple[Ints, Ints]:
    """The first and last fix of each stay. Fixes marked as `moving` are in none.

    A stay opens where the track keeps within the radius of a point for the duration, and lasts until it leaves
    the radius around the centre of that opening. Silence between two fixes at the spot counts as staying; a lone
    spike does not end it. The walk in and the walk out are trimmed off.
    """
    ticks = without_spikes(average_ticks(tracks, duration_s / TICKS_PER_STAY), duration_s)
    blocked = np.zeros(len(ticks.time), dtype=bool)
    if moving is not None:
        blocked = reduce_groups(np.logical_and, moving, ticks.fixes)
    opening, opened = _openings(tracks, ticks, blocked, radius_m, duration_s)
    first, last = _grow(ticks, opening, opened, blocked, radius_m)
    first, last = _trim(tracks, ticks, first, last, radius_m, duration_s)
    lasting = tracks.time[last] - tracks.time[first] >= duration_s
    return first[lasting], last[lasting]


def trip_stays(tracks: Tracks, settings: TripSettings, progress: Progress = silent) -> tuple[Ints, Ints]:
    """`find_stays` as trips know them: steady walking within the radius is no stay, and a radius of 0 finds none."""

    def find(batch: Tracks) -> tuple[Ints, Ints]:
        return find_stays(
            batch, settings.stay_radius_m, settings.stay_duration_s, steadily_moving(batch, settings.scale)
        )

    return in_batches(tracks, find, progress) if settings.stay_radius_m > 0 else (tracks.row[:0], tracks.row[:0])


def in_batches(tracks: Tracks, find: Callable[[Tracks], tuple[Ints, Ints]], progress: Progress) -> tuple[Ints, Ints]:
    """The stretches that `find` gives for a few tracks at a time, to bound memory and keep Cancel quick."""
    found = [np.zeros((2, 0), dtype=np.int64)]
    for start, stop in batches(tracks.offsets, BATCH_FIXES):
        progress(tracks.offsets[start] / len(tracks.time))
        fixes, some = slice(tracks.offsets[start], tracks.offsets[stop]), slice(start, stop)
        views = {name: getattr(tracks, name)[fixes] for name in ("time", "x", "y", "step_m", "row")}
        offsets = tracks.offsets[start : stop + 1] - fixes.start
        batch = replace(tracks, offsets=offsets, person=tracks.person[some], trip=None, **views)
        found.append(np.array(find(batch)) + fixes.start)
    first, last = np.hstack(found)
    return first, last


def without_spikes(ticks: Ticks, duration_s: float) -> Ticks:
    """The median of each three ticks in a row, where they are close in time."""
    close = (ticks.time[2:] - ticks.time[:-2] <= duration_s) & (ticks.track[2:] == ticks.track[:-2])

    def median(values: Floats) -> Floats:
        before, after, result = values[:-2], values[2:], values.copy()
        middle = np.clip(values[1:-1], np.minimum(before, after), np.maximum(before, after))
        np.copyto(result[1:-1], middle, where=close)
        return result

    return replace(ticks, x=median(ticks.x), y=median(ticks.y))


def _beyond(ticks: Ticks, index: Ints, x: Floats, y: Floats, radius_m: float) -> Bools:
    return ticks.space.distance_m(ticks.x[index], ticks.y[index], x, y) > radius_m


def _openings(tracks: Tracks, ticks: Ticks, blocked: Bools, radius_m: float, duration_s: float) -> tuple[Ints, Ints]:
    """The ticks from which the track stays put for the duration, and the tick at which each has done so."""
    begins, ends = tracks.time[ticks.fixes[:-1]], tracks.time[ticks.fixes[1:] - 1]
    opened = np.full(len(ticks.time), -1)
    start = np.flatnonzero(~blocked)
    # Within one radius a flat map is exact enough, and spares a great circle for every pair.
    across, up = ticks.space.metres_per_unit(ticks.y)
    across = np.broadcast_to(across, ticks.y.shape)
    closed = np.append(blocked | ticks.starts, True)
    for ahead in range(1, TICKS_PER_STAY + 2):
        start = start[~closed[start + ahead]]
        end = start + ahead
        east, north = (ticks.x[end] - ticks.x[start]) * across[start], (ticks.y[end] - ticks.y[start]) * up
        near = east * east + north * north <= radius_m**2
        done = ends[end] - begins[start] >= duration_s
        opened[start[near & done]] = end[near & done]
        start = start[near & ~done]
    opening = np.flatnonzero(opened >= 0)
    return opening, opened[opening]


def _centres(ticks: Ticks, first: Ints, last: Ints) -> tuple[Floats, Floats]:
    index, offsets = ranges(first, last - first + 1), offsets_from_counts(last - first + 1)
    return group_means(ticks.x[index], offsets), group_means(ticks.y[index], offsets)


def _grow(ticks: Ticks, opening: Ints, opened: Ints, blocked: Bools, radius_m: float) -> tuple[Ints, Ints]:
    """The first and last tick of each stay. Every chain of overlapping openings yields one stay a round."""
    apart = np.ones(len(opening), dtype=bool)
    apart[1:] = opening[1:] > opened[:-1]
    current, chain_last = runs(np.ones(len(opening), dtype=bool), apart)
    barriers = np.append(np.flatnonzero(blocked | ticks.starts), len(blocked))
    barrier = barriers[np.searchsorted(barriers, opening[current], side="right")]
    limit = np.minimum(np.append(opening[current[1:]], len(blocked))[: len(current)], barrier)
    firsts, lasts = [opening[:0]], [opening[:0]]
    while len(current):
        x, y = _centres(ticks, opening[current], opened[current])
        last = _first_beyond(ticks, opened[current] + 1, limit, x, y, radius_m) - 1
        firsts.append(opening[current])
        lasts.append(last)
        current = np.searchsorted(opening, last, side="right")
        going = current <= chain_last
        current, chain_last, limit = current[going], chain_last[going], limit[going]
    return _join(ticks, np.sort(np.concatenate(firsts)), np.sort(np.concatenate(lasts)), radius_m)


def _first_beyond(ticks: Ticks, start: Ints, limit: Ints, x: Floats, y: Floats, radius_m: float) -> Ints:
    """The first tick from each start that is outside the radius, else the limit. Looks twice as far each round."""
    found, start, width = limit.copy(), start.copy(), 16
    while len(open_ := np.flatnonzero(start < found)):
        counts = np.minimum(found[open_] - start[open_], width)
        index, stay = ranges(start[open_], counts), np.repeat(open_, counts)
        far = _beyond(ticks, index, x[stay], y[stay], radius_m)
        earliest = changes(stay[far])
        found[stay[far][earliest]] = index[far][earliest]
        start += width
        width *= 2
    return found


def _join(ticks: Ticks, first: Ints, last: Ints, radius_m: float) -> tuple[Ints, Ints]:
    """Stays at one spot that a moment of noise has parted, as one."""
    x, y = _centres(ticks, first, last)
    apart = changes(ticks.track[first])
    apart[1:] |= (first[1:] - last[:-1] > 3) | (ticks.space.distance_m(x[:-1], y[:-1], x[1:], y[1:]) > radius_m)
    away_s = ticks.time[first[1:] - 1] - ticks.time[last[:-1]]
    apart[1:] |= away_s > 3 * np.minimum(ticks.step_s[last[:-1]], ticks.step_s[first[1:] + 1])
    begin, end = runs(np.ones(len(first), dtype=bool), apart)
    return first[begin], last[end]


def _trim(
    tracks: Tracks, ticks: Ticks, first: Ints, last: Ints, radius_m: float, duration_s: float
) -> tuple[Ints, Ints]:
    """From ticks to fixes: each end moves to the outermost fix near it that is as close in as the stay's own."""
    x, y = _centres(ticks, first, last)
    counts = last - first + 1
    index = ranges(first, counts)
    away_m = ticks.space.distance_m(ticks.x[index], ticks.y[index], np.repeat(x, counts), np.repeat(y, counts))
    spread_m = group_means(away_m, offsets_from_counts(counts))
    edge_m = np.clip(EDGE_SPREADS * spread_m, EDGE_SHARE * radius_m, radius_m)

    def outermost(low: Ints, high: Ints, default: Ints, pick: np.ufunc) -> Ints:
        fixes, stay = ranges(low, high - low), np.repeat(np.arange(len(low)), high - low)
        close = tracks.space.distance_m(tracks.x[fixes], tracks.y[fixes], x[stay], y[stay]) <= edge_m[stay]
        close &= np.abs(tracks.time[fixes] - tracks.time[default[stay]]) <= duration_s / 2
        fixes, stay = fixes[close], stay[close]
        heads = np.flatnonzero(changes(stay))
        result = default.copy()
        result[stay[heads]] = reduce_groups(pick, fixes, np.append(heads, len(stay)))
        return result

    # An end may reach into the tick outside it, unless that is another track's or may be another stay's.
    free = np.ones(len(first) + 1, dtype=bool)
    free[1:-1] = (first[1:] - last[:-1] > 2) | changes(ticks.track[first])[1:]
    before = first - (free[:-1] & ~ticks.starts[first])
    after = last + (free[1:] & ~np.append(ticks.starts, True)[last + 1])
    half = np.minimum(TICKS_PER_STAY // 2, (counts - 1) // 2)
    begin = outermost(ticks.fixes[before], ticks.fixes[first + half + 1], ticks.fixes[first], np.minimum)
    end = outermost(ticks.fixes[last - half], ticks.fixes[after + 1], ticks.fixes[last + 1] - 1, np.maximum)
    spot = x, y, spread_m
    return (
        _arrival(tracks, begin, ticks.fixes[first + half + 1] - 1, 1, spot, duration_s),
        _arrival(tracks, end, ticks.fixes[last - half], -1, spot, duration_s),
    )


def _arrival(
    tracks: Tracks, outer: Ints, inner: Ints, inward: int, spot: tuple[Floats, Floats, Floats], duration_s: float
) -> Ints:
    """The fix between the outer and the inner one at which closing in on the spot stops paying for the time it takes.

    `inward` is 1 for arriving, and -1 for leaving, which is the same backwards. Where no walk was seen, none is cut.
    """
    link = (outer + (inward < 0)) % max(len(tracks.time), 1)
    walked = (tracks.step_s[link] > 0) & (tracks.step_s[link] <= duration_s)
    counts = np.maximum((inner - outer) * inward, 0) * walked + 1
    fixes, offsets = inward * ranges(inward * outer, counts), offsets_from_counts(counts)
    x, y, spread_m = (np.repeat(each, counts) for each in spot)
    cost_m = np.maximum(tracks.space.distance_m(tracks.x[fixes], tracks.y[fixes], x, y), spread_m)
    cost_m += CLOSING_MPS * np.abs(tracks.time[fixes] - np.repeat(tracks.time[outer], counts))
    best = np.flatnonzero(cost_m == np.repeat(reduce_groups(np.minimum, cost_m, offsets), counts))
    arrival: Ints = fixes[best[np.searchsorted(best, offsets[:-1])]]
    return arrival
