"""Where trips are heading, from their first part and the same person's earlier trips."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import islice, takewhile

import numpy as np

from ..arrays import Floats, Ints, offsets_from_counts, ranges, search_in_groups
from ..progress import Progress, part, silent
from ..table import Shapes
from ..tracks.tracks import Tracks
from ..wandering.history import earlier_trips
from .curves import norms
from .evidence import Evidence
from .model import guesses
from .settings import PredictSettings

ROUNDING_M = 1e-3  # A fix exactly at the share is seen, whatever the rounding.


@dataclass(frozen=True)
class Predictions:
    seen: Tracks  # The beginnings that were predicted from.
    past: Tracks
    earlier: Ints  # How many earlier trips each beginning had.
    # One for each prediction, by beginning and then by rank:
    trip: Ints  # Into `seen`.
    probability: Floats
    order: Ints
    followed: Ints  # The trip of `past` along which it leads,
    join: Ints  # from this fix
    leave: Ints  # to this one, which is the lower if it leads backwards,
    end: Ints  # and then to this fix of `past`.

    @property
    def rank(self) -> Ints:
        return np.arange(len(self.trip)) - np.searchsorted(self.trip, self.trip) + 1

    def lines(self, rows: Ints | slice = slice(None)) -> Shapes:
        """From the last fix seen to the destination."""
        join, leave, end, here = self.join[rows], self.leave[rows], self.end[rows], self.seen.last[self.trip[rows]]
        counts = np.abs(leave - join) + 2 + (leave != end)
        offsets, steps = offsets_from_counts(counts), ranges(np.full(len(counts), -1), counts)
        fixes = np.repeat(join, counts) + steps * np.repeat(np.sign(leave - join), counts)
        fixes[offsets[:-1]] = fixes[offsets[1:] - 1] = end
        x, y = self.past.x[fixes], self.past.y[fixes]
        x[offsets[:-1]], y[offsets[:-1]] = self.seen.x[here], self.seen.y[here]
        return Shapes(self.seen.space.unwrap(x, offsets), y, offsets)


def cut_at(trips: Tracks, share: float | Floats) -> Ints:
    """Each trip's last fix within this share of its length."""
    along_m = np.cumsum(trips.step_m)
    wanted = along_m[trips.first] + share * trips.length_m + ROUNDING_M
    return search_in_groups(along_m, trips.offsets, np.arange(len(trips)), wanted, right=True) - 1


def predict(
    seen: Tracks, past: Tracks, settings: PredictSettings = PredictSettings(), progress: Progress = silent
) -> Predictions:
    """The likeliest ways on for each trip in `seen`, as it stands, from those in `past` that ended before it."""
    history = earlier_trips(seen, past)
    evidence = Evidence(seen, history, settings, part(progress, 0, 0.15))
    rows, probabilities = [], []
    for trip in np.flatnonzero(history.stop > history.first).tolist():
        progress(0.15 + 0.85 * trip / len(seen))
        ways = evidence.ways(trip)
        found = islice(guesses(ways, settings.destination_m), settings.top_k)
        for guess in takewhile(lambda each: each.probability >= settings.min_probability, found):
            followed, end = (
                ways.trip[guess.way],
                (past.last, past.first)[ways.backwards[guess.end]][ways.trip[guess.end]],
            )
            join, leave = _stretch(evidence, trip, followed, bool(ways.backwards[guess.way]), end)
            rows.append((trip, ways.order[guess.way], followed, join, leave, end))
            probabilities.append(guess.probability)
    trips, *rest = np.array(rows, dtype=np.int64).reshape(-1, 6).T
    return Predictions(seen, past, history.stop - history.first, trips, np.array(probabilities), *rest)


def _stretch(evidence: Evidence, trip: int, followed: int, backwards: bool, end: int) -> tuple[int, int]:
    """The fixes at which to join an earlier trip, and to leave it for the destination.

    Where it came from counts as well as where it is, which tells the way out from the way back on one street.
    """
    past = evidence.history.trips
    own = slice(past.first[followed], past.last[followed] + 1)
    fixes, points, along_m = np.arange(own.start, own.stop), evidence.past_points[:, own], np.cumsum(past.step_m[own])
    if backwards:
        fixes, points, along_m = fixes[::-1], points[:, ::-1], along_m[-1] - along_m[::-1]
    _, before, here, back_m = evidence.landmarks(trip)
    then = np.array([np.interp(along_m - back_m, along_m, axis) for axis in points])
    join = min(int(np.argmin(2 * norms(points - here) + norms(then - before))) + 1, len(fixes) - 1)
    closing = max(join, int(np.searchsorted(along_m, along_m[-1] - evidence.settings.destination_m)))
    leave = closing + np.argmin(norms(points[:, closing:] - evidence.past_points[:, [end]]))
    return fixes[join], fixes[leave]
