"""Stops and the moves between them, whatever found the stops."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Bools, Floats, Ints, covered, range_sums, runs
from ..table import Share


class Stretches(NamedTuple):
    """The first and last observation of each period."""

    first: Ints
    last: Ints


class Periods(NamedTuple):
    stops: Stretches
    moves: Stretches

    def figures(self, step_s: Floats) -> dict[str, int | Share]:
        """The counts, and the share of the time from each first to last observation that is in neither."""
        known_s, total_s = sum(range_sums(step_s, first + 1, last + 1).sum() for first, last in self), step_s.sum()
        unknown = Share(max(total_s - known_s, 0), total_s)
        return {"stop_count": len(self.stops.first), "move_count": len(self.moves.first), "unknown_share": unknown}


def moves_between(stops: Stretches, starts: Bools, step_s: Floats, max_gap_s: float) -> Stretches:
    """All that is in no stop, less the silences too long to tell what happened in them."""
    first, last = runs(~starts & (step_s <= max_gap_s) & ~covered(len(starts), stops.first + 1, stops.last))
    return Stretches(first - 1, last)


def observed_columns(periods: Stretches, step_s: Floats, gap_s: float) -> dict[str, Array]:
    """Each period's time, as that between close observations and that bridged across longer silences."""
    first, last = periods
    return {
        name: np.round(range_sums(step_s * counted, first + 1, last + 1), 3)
        for name, counted in (("observed_s", step_s <= gap_s), ("bridged_s", step_s > gap_s))
    }
