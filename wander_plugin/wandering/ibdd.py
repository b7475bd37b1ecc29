"""Isolation-based disorientation detection (Lin et al. 2015), as the thesis describes it in section 3.2."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from ..arrays import Ints, means_by, ratio
from .findings import Findings, cell_regions, history_status
from .settings import DetectSettings
from .similarity import Similar
from .support import CellIndex
from .visits import Visits


def detect_ibdd(visits: Visits, past: Visits, similar: Iterable[Similar], settings: DetectSettings) -> Findings:
    trips = visits.trips
    visits, past = visits.without_clipped(), past.without_clipped()
    index = CellIndex(visits, past, np.arange(len(past.cell)))
    support, looping = np.full(len(visits.cell), np.nan), np.zeros(len(visits.cell), dtype=bool)
    compared, needed = np.zeros(len(trips), dtype=np.int64), max(settings.min_history_trips, 1)
    for trip, others, _ in similar:
        compared[trip] = len(others)
        if len(others) >= needed:
            own = np.arange(visits.offsets[trip], visits.offsets[trip + 1])
            matched, found = index.occurrences(own, others)
            # Spaced out by trip, so that no run goes on from the end of one trip into the next.
            places = np.split(found + past.trip[found], np.searchsorted(matched, np.arange(1, len(own))))
            whose = np.split(past.trip[found], np.searchsorted(matched, np.arange(1, len(own))))
            support[own] = list(_supports(places, whose, len(others), settings.theta))[: len(own)]
            looping[own] = list(_loops(visits.cell[own].tolist(), (support[own] < settings.theta).tolist()))
    deviating = (support < settings.theta) & ~looping
    counter = np.maximum(*(np.bincount(visits.trip, marks, len(trips)) for marks in (deviating, looping)))
    episodes = cell_regions(visits, deviating, looping)
    measures = {
        "support": means_by(visits.trip, support, len(trips)),
        "compared_trips": compared,
        "unfamiliar_share": ratio(episodes.totals(trips)["deviation_m"], trips.length_m, 0),
    }
    wandering = counter > settings.max_counter
    return Findings(episodes, history_status(compared >= needed), counter.astype(float), wandering, measures)


def _supports(places: list[Ints], whose: list[Ints], similar: int, theta: float) -> Iterator[float]:
    """At each cell, the share of the working set that contains the cells since the last reset as a run."""
    run_ends: dict[int, int] | None = None
    working = similar
    for place, trip in zip(places, whose):
        pairs = zip(place.tolist(), trip.tolist())
        run_ends = dict(pairs) if run_ends is None else {at: by for at, by in pairs if at - 1 in run_ends}
        supporters = len(set(run_ends.values()))
        support = supporters / working if working else 0.0
        yield support
        run_ends, working = (run_ends, supporters) if support >= theta else (None, similar)


def _loops(cells: list[int], unsupported: list[bool]) -> Iterator[bool]:
    """Whether each cell is unsupported and was walked before. A loop leaves only the last two cells in memory."""
    walked: set[int] = set()
    for position, cell in enumerate(cells):
        loops = unsupported[position] and cell in walked
        walked = {cells[position - 1]} if loops else walked
        walked.add(cell)
        yield loops
