"""Cuts trips, predicts the rest of each, and holds the predictions against what happened."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Array, Floats, Ints, batches, changes, offsets_from_counts, reduce_groups
from ..progress import Progress, part, silent
from ..table import Shapes, Table, stack_tables
from ..tracks.tracks import Tracks, step_lengths
from ..wandering.history import earlier_trips
from .curves import Curves
from .distances import Ruler
from .prediction import Predictions, cut_at, predict
from .settings import PredictSettings

if TYPE_CHECKING:
    from ..polygons import Polygons

FEWEST_CELLS = 2  # In a usual trip.
POINTS_PER_FRECHET = 10  # Lines are compared at points this many times closer than the distance that counts as right.
MOST_POINTS = 2000
BATCH_FIXES = 2_000_000


@dataclass(frozen=True)
class Forecast:
    trips: Tracks
    settings: PredictSettings
    tested: Ints  # The trips that `predictions.seen` are the beginnings of.
    cut: Ints  # The last fix seen of each.
    predictions: Predictions
    places: Polygons | None = None  # They name the destinations.

    @property
    def destination_error_m(self) -> Floats:
        made, trips = self.predictions, self.trips
        if self.settings.unfinished:
            return np.full(len(made.trip), np.nan)
        last = trips.last[self.tested[made.trip]]
        return trips.space.distance_m(made.past.x[made.end], made.past.y[made.end], trips.x[last], trips.y[last])

    def frechet_m(self, rows: Ints, progress: Progress = silent) -> Floats:
        """Between each of these predictions and the rest of its trip, both evenly resampled."""
        made, metres = self.predictions, np.full(len(rows), np.nan)
        if self.settings.unfinished:
            return metres
        first, last = self.cut[made.trip[rows]], self.trips.last[self.tested[made.trip[rows]]]
        work = offsets_from_counts(last - first + np.abs(made.leave - made.join)[rows] + 100)
        for start, stop in batches(work, BATCH_FIXES):
            lines = made.lines(rows[start:stop]), self.trips.lines(first[start:stop], last[start:stop])
            predicted, true = (self._evenly(each) for each in lines)
            pair, stage = np.arange(stop - start), part(progress, work[start] / work[-1], work[stop] / work[-1])
            metres[start:stop] = Ruler(predicted.joined(true)).between(pair, pair + len(pair), progress=stage).metres
        return metres

    def destinations(self) -> Table:
        made = self.predictions
        seen, last = made.seen, made.seen.last[made.trip]
        named = np.full(len(last), None)
        if self.places is not None:
            named = self.places.names_at(self.places.locate_fixes(made.past, made.end))
        columns = {
            **seen.names(made.trip),
            "start_time": seen.time[seen.first[made.trip]],
            "time": seen.time[last],
            "rank": made.rank,
            "probability": made.probability,
            "destination": named,
            "destination_error_m": self.destination_error_m,
        }
        return Table(columns, Shapes.points(made.past.x[made.end], made.past.y[made.end]))

    def table(self, progress: Progress = silent) -> Table:
        made, lines = self.predictions, self.predictions.lines()
        step_m = step_lengths(made.seen.space, lines.x, lines.y, lines.offsets)
        columns = {
            **self.destinations().columns,
            "frechet_m": self.frechet_m(np.arange(len(made.trip)), progress),
            "length_m": reduce_groups(np.add, step_m, lines.offsets),
            "context_cells": made.order,
            "followed_trip": made.past.names(made.followed)["trip"],
            "earlier_trips": made.earlier[made.trip],
        }
        return Table(columns, lines)

    def parts(self) -> Table:
        """What was seen of each trip and, where there is more, the rest."""
        trips, count = self.trips, np.bincount(self.predictions.trip, minlength=len(self.tested))
        first, last, tables = trips.first[self.tested], trips.last[self.tested], []
        for name, begin, end, kept in (
            ("seen", first, self.cut, first >= 0),
            ("rest", self.cut, last, self.cut < last),
        ):
            columns = {"part": np.full(kept.sum(), name, dtype=object), "predictions": count[kept]}
            spans = trips.spans(begin[kept], end[kept])
            tables.append(Table({**spans, **columns}, trips.lines(begin[kept], end[kept])))
        return stack_tables(tables)

    def remarks(self, streams: Tracks, chosen: Ints) -> Iterator[str]:
        """What the user must know in order to read the result rightly."""
        trips, settings = self.trips, self.settings
        unserved = np.setdiff1d(trips.person[chosen], trips.person[self.tested])
        if len(unserved):
            yield (
                f"Nothing is predicted for {_some(trips.people[unserved])}: too few earlier trips of the same person "
                f"(MIN_HISTORY is {settings.min_history})."
            )
        if self.places is not None and len(trips) and (self.places.locate_fixes(trips, trips.last) < 0).all():
            yield "No trip ends in any of PLACES. Check their CRS, and their person field if any."
        scale_m = max(FEWEST_CELLS * settings.cell_size_m, settings.destination_m)
        if len(trips) and (usual_m := np.median(trips.length_m)) < scale_m:
            yield (
                f"Half of the trips are at most {usual_m:.0f} m long, so at this scale almost any prediction counts as "
                "right. Lower CELL_SIZE_M, DESTINATION_M and FRECHET_M."
            )
        if not settings.unfinished:
            return
        latest = np.full(len(streams.people), -np.inf)
        np.maximum.at(latest, streams.person, streams.time[streams.last])
        person = trips.person[self.tested]
        if len(over := person[latest[person] > trips.time[trips.last[self.tested]]]):
            yield (
                f"There are later fixes than the predicted trip's for {_some(trips.people[over])}, so that trip may be "
                "over. The prediction starts from its last fix, not from the latest position."
            )
        if len(lost := np.delete(person, self.predictions.trip)):
            yield f"No known destination is likely enough for {_some(trips.people[lost])} (see MIN_PROBABILITY)."

    def _evenly(self, lines: Shapes) -> Curves:
        curves = Curves.of(self.trips.space, lines)
        counts = np.ceil(curves.length_m * POINTS_PER_FRECHET / self.settings.frechet_m) + 1
        return curves.resampled(np.minimum(counts, MOST_POINTS).astype(np.int64))


def forecast(
    trips: Tracks,
    past: Tracks | None = None,
    settings: PredictSettings = PredictSettings(),
    chosen: Ints | None = None,
    progress: Progress = silent,
    places: Polygons | None = None,
) -> Forecast:
    """For the chosen trips that have enough earlier ones; if they are unfinished, for each person's last of them."""
    history = earlier_trips(trips, past)
    tested = np.arange(len(trips)) if chosen is None else chosen
    if settings.unfinished:
        tested = tested[np.roll(changes(trips.person[tested]), -1)]
    tested = tested[(history.stop - history.first)[tested] >= settings.min_history]
    cut = (trips.last if settings.unfinished else cut_at(trips, settings.prefix_share))[tested]
    seen = trips.stretches(trips.first[tested], cut)
    return Forecast(trips, settings, tested, cut, predict(seen, history.trips, settings, progress), places)


def _some(people: Array) -> str:
    return f"person {people[0]}" + (f" and {len(people) - 1:,} more" if len(people) > 1 else "")
