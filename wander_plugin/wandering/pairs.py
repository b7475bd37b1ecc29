"""Similar trips as a table of pairs, and back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, Floats, Ints
from ..errors import WanderError
from ..labels import as_text
from ..progress import Progress, silent
from ..routes.distances import Ruler, trip_curves
from ..routes.settings import DistanceSettings
from ..table import Table, stack_tables
from ..tracks.modes import trip_modes
from ..tracks.tracks import Tracks
from ..tracks.trips import trip_table
from .history import History
from .similarity import Similar

MAX_PAIRS = 5_000_000


@dataclass(frozen=True)
class Pairs:
    trips: Tracks
    past: Tracks
    trip: Ints
    other: Ints  # Into `past`.
    share: Floats
    distance_m: Floats | None = None

    @classmethod
    def of(cls, trips: Tracks, past: Tracks, similar: Iterable[Similar]) -> Pairs:
        found, count = [Similar(0, np.zeros(0, dtype=np.int64), np.zeros(0))], 0
        for each in similar:
            found.append(each)
            if (count := count + len(each.others)) > MAX_PAIRS:
                raise WanderError(f"There are over {MAX_PAIRS:,} pairs. Choose a TRIP, or lower MAX_HISTORY_TRIPS.")
        trip, others, shares = zip(*found)
        return cls(trips, past, np.repeat(trip, list(map(len, others))), np.concatenate(others), np.concatenate(shares))

    def within(self, distance_m: float, settings: DistanceSettings, progress: Progress = silent) -> Pairs:
        """Only the pairs whose trips are no farther apart than this."""
        curves, other = trip_curves(self.trips), self.other
        if self.past is not self.trips:
            curves, other = curves.joined(trip_curves(self.past)), other + len(self.trips)
        ruler = Ruler(curves, settings)
        metres = ruler.between(self.trip, other, distance_m * ruler.scale(self.trip, other), progress).metres
        near = np.isfinite(metres)
        return Pairs(self.trips, self.past, self.trip[near], self.other[near], self.share[near], metres[near])

    def table(self) -> Table:
        columns = {
            **self.trips.spans(self.trips.first[self.trip], self.trips.last[self.trip]),
            "similar_trip": self.past.names(self.other)["trip"],
            "similar_start_time": self.past.time[self.past.first[self.other]],
            "share": self.share,
            "distance_m": np.full(len(self.trip), np.nan) if self.distance_m is None else self.distance_m,
        }
        return Table(columns)

    def lines(self, chosen: Ints) -> Table:
        """The trips that are similar to a chosen one, then the chosen ones."""
        others = np.setdiff1d(self.other, chosen if self.past is self.trips else [])
        tables = []
        for trips, is_chosen in ((self.past.select(others), False), (self.trips.select(chosen), True)):
            table = trip_table(trips, trip_modes(trips))
            tables.append(replace(table, columns={**table.columns, "chosen": np.full(len(trips), is_chosen)}))
        return stack_tables(tables)


def listed_trips(trips: Tracks, history: History, listed: dict[str, Array]) -> Iterator[Similar]:
    """Similar trips as a table lists them. Pairs that are unknown, or not earlier, are passed over."""

    def positions(tracks: Tracks, labels: Array) -> Ints:
        def keys(people: Array, names: Array) -> Iterator[tuple[str, str]]:
            return zip(map(as_text, people.tolist()), map(as_text, names.tolist()))

        known = {key: index for index, key in enumerate(keys(*tracks.names().values()))}
        return np.array([known.get(key, -1) for key in keys(listed["person"], labels)], dtype=np.int64)

    own, other = positions(trips, listed["trip"]), positions(history.trips, listed["similar_trip"])
    if len(own) and len(trips) and (own < 0).all():
        raise WanderError("No row of SIMILAR names a trip of INPUT. Both must come from the same trips.")
    own, other = own[own >= 0], other[own >= 0]
    earlier = (other >= history.first[own]) & (other < history.stop[own])
    own, other = np.divmod(np.unique(own[earlier] * len(history.trips) + other[earlier]), max(len(history.trips), 1))
    offsets = np.searchsorted(own, np.arange(len(trips) + 1))
    for index in np.unique(own).tolist():
        others = other[offsets[index] : offsets[index + 1]]
        yield Similar(index, others, np.full(len(others), np.nan))
