"""What speaks for each earlier trip as the way on. This is handed the beginnings of trips, and never their ends."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..progress import Progress, silent
from ..tracks.tracks import Tracks
from ..tracks.zones import DAY_S
from ..wandering.grid import Grid
from ..wandering.history import History
from .contexts import Passes, crossings, latest_cells
from .curves import norms
from .distances import trip_curves
from .settings import PredictSettings

MAX_HISTORY = 1000  # The latest trips, so that the work grows with the data and not with its square.
HEADING_CELLS = 2
HOUR_SHARPNESS = 6  # Two hours apart count about half.
USUAL_HOUR, USUAL_DAY = 0.4, 0.7  # What stands in for the time where it is not used.


class Ways(NamedTuple):
    """The ways on for one trip: each earlier trip as it was travelled, then each taken backwards."""

    trip: Ints
    backwards: Ints
    order: Ints
    ends: Floats  # Straight metres from the last fix seen; a row for each axis.
    signs: dict[str, Floats]
    novelty: dict[str, float]  # What speaks for a destination that none of them has.


class Evidence:
    def __init__(self, seen: Tracks, history: History, settings: PredictSettings, progress: Progress = silent) -> None:
        self.seen, self.history, self.settings = seen, history, settings
        past, grid = history.trips, Grid(seen.space, settings.cell_size_m)
        self.passes, crossed = Passes(past, grid, progress), crossings(seen, grid)
        self.cells = np.split(crossed.cell, np.searchsorted(crossed.trip, np.arange(1, len(seen))))
        self.seen_points, self.past_points = trip_curves(seen).points, trip_curves(past).points
        self.origin, self.destination = self.past_points[:, past.first], self.past_points[:, past.last]
        self.start, self.past_start = seen.local_time(seen.first), past.local_time(past.first)

    def landmarks(self, trip: int) -> tuple[Floats, Floats, Floats, float]:
        """Where the trip began, where it was a little way back and where it is; and how far back that is."""
        first, last = self.seen.first[trip], self.seen.last[trip]
        back_m = np.append(0, np.cumsum(self.seen.step_m[last:first:-1]))
        steps = min(int(np.searchsorted(back_m, HEADING_CELLS * self.settings.cell_size_m)), last - first)
        origin, before, here = (self.seen_points[:, [fix]] for fix in (first, last - steps, last))
        return origin, before, here, back_m[steps]

    def ways(self, trip: int) -> Ways:
        stop, cell_m = self.history.stop[trip], self.settings.cell_size_m
        first = max(self.history.first[trip], stop - MAX_HISTORY)
        match = self.passes.match(latest_cells(self.cells[trip]), first, stop)
        earlier, backwards = np.tile(np.arange(first, stop), 2), np.repeat((0, 1), stop - first)
        origins = np.hstack((self.origin[:, first:stop], self.destination[:, first:stop]))
        ends = np.roll(origins, stop - first, axis=1)
        origin, before, here, _ = self.landmarks(trip)
        to_go, come = norms(ends - here) / cell_m, norms(here - origin)[0] / cell_m
        hour, day = self._alike_in_time(self.start[trip], self.past_start[first:stop])
        signs = {
            "order": np.log1p(match.order),
            "exact": match.exact,
            "origin": np.log1p(norms(origins - origin) / cell_m),
            "age": np.log(stop - earlier),
            "backwards": backwards,
            "hour": np.append(hour, np.zeros(stop - first)),
            "day": np.tile(day, 2),
            "distance": np.log1p(to_go),
            "directness": (norms(ends - origin) / cell_m + 0.5) / (come + to_go + 0.5),
            "heading": (norms(ends - before) / cell_m - to_go) / (norms(here - before) / cell_m + 0.2),
        }
        novelty = {"constant": 1.0, "come": np.log1p(come)}
        return Ways(earlier, backwards, match.order, ends - here, signs, novelty)

    def _alike_in_time(self, start: float, others: Floats) -> tuple[Floats, Floats]:
        if not self.settings.use_time:
            return np.full(len(others), USUAL_HOUR), np.full(len(others), USUAL_DAY)
        hour = np.exp(HOUR_SHARPNESS * (np.cos((others - start) * (2 * np.pi / DAY_S)) - 1))
        weekend = (np.append(others, start) // DAY_S + 3) % 7 >= 5  # 1970 began on a Thursday.
        return hour, (weekend[:-1] == weekend[-1]).astype(float)
