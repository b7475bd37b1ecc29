"""How many of a trip's similar trips visit each of its cells."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..arrays import Floats, Ints, ranges
from .similarity import Similar
from .visits import Visits


class CellIndex:
    """Where in the history each cell of the trips under study occurs."""

    def __init__(self, visits: Visits, past: Visits, indexed: Ints) -> None:
        """Index only these visits of the history."""
        cells, code = np.unique(past.cell[indexed], return_inverse=True)
        order = np.argsort(code, kind="stable")
        self._visit = indexed[order]
        self._trips = len(past.trips) + 1
        self._keys = code[order] * self._trips + past.trip[self._visit]
        found = np.searchsorted(cells, visits.cell)
        self._code = np.where(np.append(cells, 0)[found] == visits.cell, found, -1)
        self._past_trip = past.trip
        self._is_similar = np.zeros(len(past.trips), dtype=bool)

    def occurrences(self, visits: Ints, others: Ints) -> tuple[Ints, Ints]:
        """The other trips' visits to the same cells: which of `visits` each matches (rising), and the visit."""
        base = self._code[visits] * self._trips
        low = np.searchsorted(self._keys, base + others[0])
        counts = np.searchsorted(self._keys, base + others[-1], side="right") - low
        found = self._visit[ranges(low, counts)]
        self._is_similar[others] = True
        wanted = self._is_similar[self._past_trip[found]]
        self._is_similar[others] = False
        return np.repeat(np.arange(len(visits)), counts)[wanted], found[wanted]


def cell_support(visits: Visits, past: Visits, similar: Iterable[Similar]) -> tuple[Floats, Ints]:
    """The share of similar trips that visit each visit's cell (NaN without any), and each trip's count of them."""
    index = CellIndex(visits, past, np.flatnonzero(past.is_first))
    support, compared = np.full(len(visits.cell), np.nan), np.zeros(len(visits.trips), dtype=np.int64)
    for trip, others, _ in similar:
        compared[trip] = len(others)
        if len(others):
            own = np.arange(visits.offsets[trip], visits.offsets[trip + 1])
            support[own] = np.bincount(index.occurrences(own, others)[0], minlength=len(own)) / len(others)
    return support, compared
