"""How well routes are predicted, for each way of cutting streams into trips: Table 2 of Dimond et al."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..arrays import Bools, Floats
from ..progress import Progress, part, silent
from ..stops.settings import PlaceSettings, VisitSettings
from ..table import Table
from ..tracks.settings import CleanSettings, TripSettings
from ..tracks.tracks import Tracks
from ..tracks.trips import split_trips
from .forecast import Forecast, forecast

if TYPE_CHECKING:
    from ..polygons import Polygons

PROBABILITY_BINS = 10


class Splitting(NamedTuple):
    trips: TripSettings
    cleaning: CleanSettings
    visiting: VisitSettings
    places: Polygons | None = None
    mined: bool = False

    @property
    def name(self) -> str:
        if self.places is not None:
            return "mined places" if self.mined else "given places"
        return "stays and gaps" if self.trips.stay_radius_m else "gaps"

    def split(self, tracks: Tracks, progress: Progress = silent) -> Tracks:
        if self.places is None:
            return split_trips(tracks, self.trips, self.cleaning, progress)
        from ..stops.visits import split_at_places

        return split_at_places(tracks, self.places, self.trips, self.cleaning, self.visiting, progress)

    def others(self, streams: Tracks, progress: Progress = silent) -> Iterator[Splitting]:
        """The ways to compare this one with. Places are mined from these streams."""
        from ..stops.places import mine_places

        mined = mine_places(streams, PlaceSettings(trips=self.trips), progress=progress).polygons
        yield self._replace(places=mined, mined=True)
        if self.places is not None and self.trips.stay_radius_m:
            yield self._replace(places=None)
        if self.places is not None or self.trips.stay_radius_m:
            yield self._replace(places=None, trips=replace(self.trips, stay_radius_m=0))


def figures(result: Forecast) -> dict[str, float]:
    """Shares are of all tests, so a prediction that was not made counts as wrong. NaN where nothing can be judged."""
    made, tests = result.predictions, len(result.tested)
    first, right = made.rank == 1, result.destination_error_m <= result.settings.destination_m
    judged = tests if tests and not result.settings.unfinished else np.nan
    return {
        "trips": len(result.trips),
        "tests": tests,
        "not_made_share": 1 - first.sum() / tests if tests else np.nan,
        "destination_share": right[first].sum() / judged,
        "any_destination_share": len(np.unique(made.trip[right])) / judged,
        "calibration_error": calibration_error(made.probability[first], right[first]) if judged > 0 else np.nan,
    }


def calibration_error(probability: Floats, right: Bools) -> float:
    """The mean gap between probability and share right, over tenths of probability, weighted by their size."""
    gaps = np.bincount((probability * PROBABILITY_BINS).astype(np.int64), probability - right)
    return float(np.abs(gaps).sum() / len(right)) if len(right) else np.nan


def evaluation(
    splitting: Splitting, done: Forecast, streams: Tracks, past: Tracks | None = None, progress: Progress = silent
) -> Table:
    """A row for the forecast that was made with this splitting, and one for each other way to split the streams."""
    rows, others = [_row(splitting, done, part(progress, 0, 0.05))], []
    if streams.trip is None:
        others = list(splitting.others(streams if past is None else past, part(progress, 0.05, 0.2)))
    else:
        rows[0].update(split_at="trip field", places=np.nan)
    for index, other in enumerate(others):
        stage = part(part(progress, 0.2, 1), index / len(others), (index + 1) / len(others))
        trips = other.split(streams, part(stage, 0, 0.15))
        earlier = None if past is None else other.split(past, part(stage, 0.15, 0.3))
        result = forecast(trips, earlier, done.settings, progress=part(stage, 0.3, 0.8))
        rows.append(_row(other, result, part(stage, 0.8, 1)))
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    return Table({**columns, "split_at": columns["split_at"].astype(object)})


def _row(splitting: Splitting, result: Forecast, progress: Progress = silent) -> dict[str, object]:
    trips, frechet_m = result.trips, result.frechet_m(np.flatnonzero(result.predictions.rank == 1), progress)
    within = np.count_nonzero(frechet_m <= result.settings.frechet_m)
    return {
        "split_at": splitting.name,
        "places": np.nan if splitting.places is None else len(splitting.places),
        "mean_fixes": np.diff(trips.offsets).mean() if len(trips) else np.nan,
        "mean_length_m": trips.length_m.mean() if len(trips) else np.nan,
        "route_share": within / len(result.tested) if len(result.tested) else np.nan,
        "median_frechet_m": np.median(frechet_m) if len(frechet_m) else np.nan,
        **figures(result),
    }
