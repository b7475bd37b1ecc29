"""An index of who passed where, in which direction. Crossing a street is not the same as going along it."""

from __future__ import annotations

import numpy as np

from ...arrays import Array, Ints, changes
from .path import Path

DIRECTIONS = 12
# Odd multipliers that scatter a lane's four numbers over 64 bits.
SCATTER = (-0x61C8864680B583EB, -0x3D4D51C2D82B14B1, 0x165667B19E3779F9, 0x27D4EB2F165667C5)
_COS, _SIN = (f(2 * np.pi * np.arange(DIRECTIONS) / DIRECTIONS) for f in (np.cos, np.sin))


class Lanes:
    """The ground, cut into short strips for each direction. A point is in one, and near three more.

    Points of different owners share no lane. Lanes that are not `directed` are the same both ways.
    """

    def __init__(self, path: Path, points: Ints, owner: Ints, length_m: float, *, directed: bool) -> None:
        self.path, self.points = path, points
        self._east, self._north = path.space.flat_m(path.x[points], path.y[points])
        self._direction = path.heading(points) * DIRECTIONS
        self._owner = owner * SCATTER[0]
        self._directions = DIRECTIONS if directed else DIRECTIONS // 2
        self._length_m = length_m

    def own(self, turned: float = 0) -> Ints:
        strip, across = self._place(np.rint(self._direction + turned * DIRECTIONS))
        return strip + np.floor(across).astype(np.int64) * SCATTER[3]

    def near(self) -> list[Ints]:
        lanes = []
        for direction in (np.floor(self._direction), np.floor(self._direction) + 1):
            strip, across = self._place(direction)
            left = strip + np.floor(across - 0.5).astype(np.int64) * SCATTER[3]
            lanes += [left, left + SCATTER[3]]
        return lanes

    def _place(self, direction: Array) -> tuple[Ints, Array]:
        index = direction.astype(np.int64) % self._directions
        cos, sin = _COS[index], _SIN[index]
        along = np.floor((self._east * cos + self._north * sin) / self._length_m).astype(np.int64)
        across = (self._north * cos - self._east * sin) / self.path.scale.tolerance_m
        return self._owner + index * SCATTER[1] + along * SCATTER[2], across


class Passes:
    """The points in or near each lane, in order. With `once_a_trip`, only each trip's first."""

    def __init__(self, lanes: Lanes, *, once_a_trip: bool) -> None:
        self._mask = (1 << len(lanes.path.time).bit_length()) - 1
        entries = [((lane & ~self._mask) | lanes.points)[changes(lane)] for lane in lanes.near()]
        self._entries = np.sort(np.concatenate(entries))
        if once_a_trip:
            trip = lanes.path.track[self._entries & self._mask]
            self._entries = self._entries[changes(self._entries & ~self._mask, trip)]

    def between(self, lanes: Ints, first: Ints, stop: Ints) -> tuple[Ints, Ints]:
        """The range of places in the index that hold each lane's points from `first` to before `stop`."""
        base = lanes & ~self._mask
        order = np.argsort(base)  # Sorted searches stay in the processor's cache.
        low, high = np.empty_like(order), np.empty_like(order)
        low[order] = np.searchsorted(self._entries, (base | first)[order])
        high[order] = np.searchsorted(self._entries, (base | stop)[order])
        return low, np.maximum(low, high)

    def points(self, places: Ints) -> Ints:
        return self._entries[places] & self._mask
