"""The earlier trips that are like a trip."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, offsets_from_counts, ranges
from ..progress import Progress, silent
from ..tracks.boxes import Boxes, bounding_boxes
from ..tracks.tracks import Tracks
from ..tracks.zones import DAY_S
from .history import History
from .rules import FixRooms, SymbolRules
from .settings import GridSettings, Rule, SimilaritySettings

CHUNK_FIXES = 32


class Similar(NamedTuple):
    trip: int
    others: Ints  # Into the history's trips, rising.
    share: Floats  # The least of those that the rules ask for; NaN if they ask for none.


def similar_trips(
    trips: Tracks,
    history: History,
    grid: GridSettings = GridSettings(),
    settings: SimilaritySettings = SimilaritySettings(),
    chosen: Ints | None = None,
    progress: Progress = silent,
    rooms: FixRooms | None = None,
) -> Iterator[Similar]:
    """The similar trips of each chosen trip that has a history."""
    index = _HistoryIndex(history.trips)
    rules = set(map(Rule, settings.rules)) or {Rule.BOX if rooms is None else Rule.SAME_END_ROOMS}
    symbols = SymbolRules(trips, history.trips, rules, grid.cell_size_m, rooms)
    boxes = np.column_stack(bounding_boxes(trips).widened(trips.space, grid.box_margin, grid.cell_size_m))
    chosen = np.arange(len(trips)) if chosen is None else chosen
    chosen = chosen[history.stop[chosen] > history.first[chosen]]
    for done, trip in enumerate(chosen.tolist()):
        progress(done / len(chosen))
        stop = history.stop[trip]
        others = np.arange(max(history.first[trip], stop - settings.max_history_trips), stop)
        others = others[_alike(trips, trip, index, others, settings)]
        others, share = symbols.apply(trip, others, settings.min_share)
        if Rule.BOX in rules:
            inside, boxed = index.mostly_inside(others, boxes[trip], settings.min_share)
            others, share = inside, np.fmin(boxed, share[np.searchsorted(others, inside)])
        yield Similar(trip, others, share)


def _alike(trips: Tracks, trip: int, index: _HistoryIndex, others: Ints, settings: SimilaritySettings) -> Bools:
    """The optional rules: length, origin and destination, time of day."""
    past = index.trips
    alike = np.ones(len(others), dtype=bool)
    if settings.length_tolerance is not None:
        alike &= (
            np.abs(past.length_m[others] - trips.length_m[trip]) <= settings.length_tolerance * trips.length_m[trip]
        )
    first, last = trips.offsets[trip], trips.offsets[trip + 1] - 1
    if settings.same_ends_m is not None:
        for own, theirs in ((first, past.offsets[others]), (last, past.offsets[others + 1] - 1)):
            x, y = np.full(len(others), trips.x[own]), np.full(len(others), trips.y[own])
            alike &= past.space.distance_m(x, y, past.x[theirs], past.y[theirs]) <= settings.same_ends_m
    if settings.time_window_s is not None and settings.time_window_s < DAY_S / 2:
        middle = trips.local_time(np.array([(first + last) // 2]))[0]
        share = index.share_between(others, middle - settings.time_window_s, middle + settings.time_window_s)
        alike &= share >= settings.min_share
    return alike


class _HistoryIndex:
    """Boxes of whole trips and of short chunks, so that single fixes are looked at only along a box's edge."""

    def __init__(self, trips: Tracks) -> None:
        self.trips = trips
        self.fixes = np.diff(trips.offsets)
        self.chunks = -(-self.fixes // CHUNK_FIXES)
        self.first_chunk = offsets_from_counts(self.chunks)
        within = ranges(np.zeros_like(self.chunks), self.chunks) * CHUNK_FIXES
        self.chunk_offsets = np.append(np.repeat(trips.first, self.chunks) + within, len(trips.time))
        self.chunk_fixes = np.diff(self.chunk_offsets)
        self.boxes, self.chunk_boxes = bounding_boxes(trips), bounding_boxes(trips, self.chunk_offsets)

    def mostly_inside(self, others: Ints, box: Floats, min_share: float) -> tuple[Ints, Floats]:
        """The trips with at least this share of their fixes in the box, and their shares."""
        turns = np.zeros(len(others))
        if self.trips.space.geographic:
            turns = 360 * np.rint((self.boxes.west[others] + self.boxes.east[others] - box[0] - box[2]) / 720)
        whole, touched = _overlap(self.boxes.take(others), box, turns)
        inside = np.where(whole, self.fixes[others], 0.0)
        cut = np.flatnonzero(touched & ~whole)
        counts = self.chunks[others[cut]]
        chunk, owner = ranges(self.first_chunk[others[cut]], counts), np.repeat(cut, counts)
        whole, touched = _overlap(self.chunk_boxes.take(chunk), box, turns[owner])
        counts = self.chunk_fixes[chunk]
        inside += np.bincount(owner, counts * whole, len(others))
        possible = np.bincount(owner, counts * touched, len(others)) / self.fixes[others] >= min_share
        edge = np.flatnonzero(touched & ~whole & possible[owner])
        fix, owner = ranges(self.chunk_offsets[chunk[edge]], counts[edge]), np.repeat(owner[edge], counts[edge])
        x, y = self.trips.unwrapped_x[fix] - turns[owner], self.trips.y[fix]
        inside += np.bincount(owner, (x >= box[0]) & (y >= box[1]) & (x <= box[2]) & (y <= box[3]), len(others))
        share = inside / self.fixes[others]
        return others[share >= min_share], share[share >= min_share]

    def share_between(self, others: Ints, start_s: float, end_s: float) -> Floats:
        """The share of each trip's fixes between two local times of day."""
        start_s, end_s = start_s % DAY_S, end_s % DAY_S
        low = np.searchsorted(self._times_of_day, others * DAY_S + start_s)
        high = np.searchsorted(self._times_of_day, others * DAY_S + end_s, side="right")
        share: Floats = (high - low + (end_s < start_s) * self.fixes[others]) / self.fixes[others]
        return share

    @cached_property
    def _times_of_day(self) -> Floats:
        return np.sort(self.trips.track * DAY_S + self.trips.local_time() % DAY_S)


def _overlap(boxes: Boxes, box: Floats, turns: Floats) -> tuple[Bools, Bools]:
    """Whether each of the boxes lies wholly in the box, and whether it touches it."""
    west, east = boxes.west - turns, boxes.east - turns
    whole = (west >= box[0]) & (boxes.south >= box[1]) & (east <= box[2]) & (boxes.north <= box[3])
    return whole, (east >= box[0]) & (boxes.north >= box[1]) & (west <= box[2]) & (boxes.south <= box[3])
