"""The rules for similar trips that go by rooms and cells, as the thesis has them indoors."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, changes, ranges, ratio
from ..errors import WanderError
from ..tracks.tracks import Tracks
from .settings import Rule
from .visits import symbolize

ROOM_RULES = (Rule.SAME_END_ROOMS, Rule.SHARED_ROOMS, Rule.ROOM_SUBSEQUENCE)
Way = tuple[int, ...]


class FixRooms(NamedTuple):
    """The room of each fix of the trips and of their history; negative outside every room."""

    own: Ints
    past: Ints


@dataclass(frozen=True)
class _Symbols:
    """Each trip's rooms or cells, in order."""

    offsets: Ints
    symbol: Ints

    @classmethod
    def rooms(cls, trips: Tracks, room: Ints) -> _Symbols:
        trip, room = trips.track[room >= 0], room[room >= 0]
        entered = changes(trip, room)
        return cls(np.searchsorted(trip[entered], np.arange(len(trips) + 1)), room[entered])

    @classmethod
    def cells(cls, trips: Tracks, cell_size_m: float) -> _Symbols:
        visits = symbolize(trips, cell_size_m)
        return cls(visits.offsets, visits.cell)

    @cached_property
    def ways(self) -> tuple[list[Way], Ints]:
        """The distinct sequences, and each trip's."""
        known: dict[Way, int] = {}
        symbols, offsets = self.symbol.tolist(), self.offsets.tolist()
        way = [known.setdefault(tuple(symbols[a:b]), len(known)) for a, b in zip(offsets, offsets[1:])]
        return list(known), np.array(way, dtype=np.int64)

    def of(self, trip: int) -> Ints:
        return self.symbol[self.offsets[trip] : self.offsets[trip + 1]]

    def share_visited(self, wanted: Ints, trips: Ints) -> Floats:
        """The share of the wanted symbols that each of these trips has."""
        wanted, counts = np.unique(wanted), self.offsets[trips + 1] - self.offsets[trips]
        symbol, trip = self.symbol[ranges(self.offsets[trips], counts)], np.repeat(np.arange(len(trips)), counts)
        hit = np.isin(symbol, wanted)
        pairs = np.unique(trip[hit] * len(wanted) + np.searchsorted(wanted, symbol[hit]))
        return ratio(np.bincount(pairs // max(len(wanted), 1), minlength=len(trips)), np.array(len(wanted)), 0)


class SymbolRules:
    def __init__(self, trips: Tracks, past: Tracks, rules: set[Rule], cell_size_m: float, rooms: FixRooms | None):
        self.rules, self.shared = rules, []
        if rules.intersection(ROOM_RULES):
            if rooms is None:
                raise WanderError("The RULES that go by rooms need ROOMS.")
            self.rooms = _Symbols.rooms(trips, rooms.own), _Symbols.rooms(past, rooms.past)
            self.shared += [self.rooms] * (Rule.SHARED_ROOMS in rules)
        if Rule.SHARED_CELLS in rules:
            self.shared.append((_Symbols.cells(trips, cell_size_m), _Symbols.cells(past, cell_size_m)))

    def apply(self, trip: int, others: Ints, min_share: float) -> tuple[Ints, Floats]:
        """Those of the others that keep every rule, and the least share of the trip's rooms or cells that each has."""
        for rule, alike in ((Rule.SAME_END_ROOMS, _same_ends), (Rule.ROOM_SUBSEQUENCE, _nested)):
            if rule in self.rules:
                way, (ways, way_of) = tuple(self.rooms[0].of(trip).tolist()), self.rooms[1].ways
                distinct, index = np.unique(way_of[others], return_inverse=True)
                kept: Bools = np.array([bool(way and ways[n]) and alike(way, ways[n]) for n in distinct.tolist()], bool)
                others = others[kept[index]]
        share = np.full(len(others), np.nan)
        for own, past in self.shared:
            share = np.fmin(share, past.share_visited(own.of(trip), others))
        return others[~(share < min_share)], share[~(share < min_share)]


def _same_ends(way: Way, other: Way) -> bool:
    return way[0] == other[0] and way[-1] == other[-1]


@lru_cache(maxsize=1 << 16)
def _nested(way: Way, other: Way) -> bool:
    """Whether the shorter is a subsequence of the longer."""
    shorter, longer = sorted((way, other), key=len)
    rest = iter(longer)
    return all(room in rest for room in shorter)
