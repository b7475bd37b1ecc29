"""One trip over its similar history and a grid, from the lines that a detection wrote."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array, Ints, owners, ratio
from ..errors import WanderError
from ..labels import as_text
from ..table import Table
from ..tracks.boxes import Boxes, bounding_boxes
from ..tracks.space import Space
from ..tracks.times import Clock
from ..tracks.tracks import Tracks, step_lengths
from .grid import Grid
from .history import earlier_trips
from .settings import GridSettings, SimilaritySettings
from .similarity import similar_trips
from .visits import symbolize

CELLS_ACROSS = 25
ROUND_SIZES_M = np.outer(10.0 ** np.arange(-1, 7), (1, 2, 5)).ravel()


def choose_row(scores: Table, person: str = "", trip: str = "") -> int:
    """The highest score among the rows with this person and trip; a blank matches all."""
    rows = np.flatnonzero(matching(scores, person, trip))
    if not len(rows):
        asked = " and ".join(f"{name} '{value}'" for name, value in (("PERSON", person), ("TRIP", trip)) if value)
        raise WanderError(f"INPUT has no trip with {asked}." if asked else "INPUT holds no trip.")
    return int(rows[np.nan_to_num(scores["score"][rows], nan=-np.inf).argmax()])


def matching(table: Table, person: str, trip: str = "") -> Array:
    chosen = np.ones(len(table), dtype=bool)
    for name, wanted in (("person", person.strip()), ("trip", trip.strip())):
        if wanted:
            chosen &= np.array([as_text(label).strip() == wanted for label in table[name].tolist()], dtype=bool)
    return chosen


@dataclass(frozen=True)
class TripView:
    space: Space
    lines: Table  # One person's trips in order of start, up to the one that is shown.
    cell_size_m: float | None = None
    box_margin: float = GridSettings.box_margin
    similarity: SimilaritySettings = SimilaritySettings()

    def trip(self) -> Table:
        return self.lines.take(self._shown)

    def history(self) -> Table:
        """Without start_time, so that the temporal controller does not hide it while the trip is shown."""
        earlier = self.lines.take(self.similar)
        return replace(earlier, columns={**earlier.columns, "trip_start": earlier["start_time"]})

    def cells(self) -> Table:
        grid = Grid(self.space, self._grid.cell_size_m)
        cells = grid.covering(self._box.widened(self.space, self.box_margin, grid.cell_size_m))
        past, own = (symbolize(self._trips.select(each), grid.cell_size_m) for each in (self.similar, self._shown))
        visited = np.sort(past.cell[past.is_first])
        visitors = np.searchsorted(visited, cells, side="right") - np.searchsorted(visited, cells)
        support = ratio(visitors, np.full(len(cells), len(self.similar)))
        table = grid.table(cells)
        return replace(table, columns={**table.columns, "support": support, "on_trip": np.isin(cells, own.cell)})

    @cached_property
    def similar(self) -> Ints:
        found = similar_trips(self._trips, earlier_trips(self._trips), self._grid, self.similarity, self._shown)
        return next((each.others for each in found), self._shown[:0])

    @property
    def _shown(self) -> Ints:
        return np.array([len(self.lines) - 1])

    @cached_property
    def _box(self) -> Boxes:
        return bounding_boxes(self._trips).take(self._shown)

    @cached_property
    def _grid(self) -> GridSettings:
        span_m = np.max(self.space.offset_m(*self._box))
        fitting_m = ROUND_SIZES_M[np.searchsorted(ROUND_SIZES_M, span_m / CELLS_ACROSS)]
        return GridSettings(self.cell_size_m or float(fitting_m), self.box_margin)

    @cached_property
    def _trips(self) -> Tracks:
        """A line keeps no time for its points, so they are spread evenly."""
        lines, shapes = self.lines, self.lines.shapes
        if shapes is None or np.diff(shapes.offsets).min() < 2:
            raise WanderError("A trip of INPUT has no line. Give the trips from Detect wandering, not the scores.")
        offsets, trip, row = shapes.offsets, owners(shapes.offsets), np.arange(len(shapes.x))
        share = (row - offsets[trip]) / (np.diff(offsets) - 1)[trip]
        time = lines["start_time"][trip] + share * (lines["end_time"] - lines["start_time"])[trip]
        x, person = self.space.wrap(shapes.x), np.zeros(len(lines), dtype=np.int64)
        step_m = step_lengths(self.space, x, shapes.y, offsets)
        names = lines["person"][:1]
        return Tracks(self.space, Clock(), names, offsets, person, lines["trip"], time, x, shapes.y, step_m, row)


def rows_up_to(scores: Table, row: int) -> Ints:
    """The same person's trips that began earlier, in order, and then this one."""
    earlier = np.flatnonzero(
        (scores["person"] == scores["person"][row]) & (scores["start_time"] < scores["start_time"][row])
    )
    return np.append(earlier[np.argsort(scores["start_time"][earlier], kind="stable")], row)
