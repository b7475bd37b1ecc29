"""Mines places from dwell time (Dimond et al.): a grid, a percentile cut, DBSCAN and convex hulls."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import (
    Array,
    Bools,
    Ints,
    changes,
    commonest,
    covered,
    offsets_from_starts,
    owners,
    ranges,
)
from ..errors import WanderError
from ..polygons import Polygons
from ..progress import Progress, part, silent
from ..table import Table
from ..tracks.boxes import bounding_boxes
from ..tracks.stays import trip_stays
from ..tracks.tracks import Tracks
from ..wandering.grid import MAX_CELLS, Grid
from .clusters import convex_hulls, dbscan
from .dwell import DwellGrid, counted_s, dwell_grid
from .known import named_after
from .periods import Stretches, observed_columns
from .roles import guess_roles
from .settings import Dwell, PlaceSettings
from .visits import Visits, find_visits

SITE_M = 1000.0  # Tracks that keep within this are on a site, like the paper's field, and not about town.
SITE_CELL_M, TOWN_CELL_M = 5.0, 20.0
CLUSTER_CELLS = 2  # The paper's 10 m for cells of 5 m.
MAX_CLUSTER_CELLS = 10
CELL_SLACK = 1.01  # Cells are true to half a percent, and those exactly the distance apart must count as near.
MIN_CELLS = {Dwell.AT_REST: 1, Dwell.ALL_TIME: 3}


@dataclass(frozen=True)
class Places:
    """In order of person, then of falling dwell time."""

    tracks: Tracks
    settings: PlaceSettings  # As used: none is left to be chosen.
    polygons: Polygons
    rank: Ints
    role: Array
    visits: Visits
    dwell: DwellGrid
    cell_place: Ints  # For each row of `dwell`, or -1.

    def table(self) -> Table:
        tracks, (first, last, place), count = self.tracks, self.visits, len(self.polygons)
        start, end = np.full(count, np.nan), np.full(count, np.nan)
        np.fmin.at(start, place, tracks.time[first])
        np.fmax.at(end, place, tracks.time[last])
        visitors = np.unique(place * len(tracks.people) + tracks.person[tracks.track[first]])
        columns = {
            "person": np.full(count, None) if self.polygons.person is None else self.polygons.person,
            "place": self.polygons.names,
            "role": self.role,
            "rank": self.rank,
            "visits": np.bincount(place, minlength=count),
            "people": np.bincount(visitors // max(len(tracks.people), 1), minlength=count),
            "dwell_s": np.round(np.bincount(place, tracks.time[last] - tracks.time[first], count), 3),
            "area_m2": self.polygons.area_m2,
            "first_visit": start,
            "last_visit": end,
        }
        return Table(columns, self.polygons.outlines())

    def visit_table(self) -> Table:
        first, last, place = self.visits
        columns = {
            **self.tracks.spans(first, last),
            "place": self.polygons.names[place],
            "role": self.role[place],
            **observed_columns(Stretches(first, last), self.tracks.step_s, self.settings.trips.gap_s),
        }
        return Table(columns)

    def dwell_table(self) -> Table:
        dwell = self.dwell
        if len(dwell.cell) > MAX_CELLS:
            raise WanderError(
                f"DWELL would have {len(dwell.cell):,} cells, and the limit is {MAX_CELLS:,}. "
                "Raise CELL_SIZE_M, or leave that output out."
            )
        cells = dwell.grid.table(dwell.cell)
        columns = {
            **cells.columns,
            "person": np.full(len(cells), None) if self.settings.shared else self.tracks.people[dwell.owner],
            "dwell_s": np.round(dwell.dwell_s, 3),
            "rest_s": np.round(dwell.rest_s, 3),
            "place": self.polygons.names_at(self.cell_place),
        }
        return Table(columns, cells.shapes)


def mine_places(
    tracks: Tracks,
    settings: PlaceSettings = PlaceSettings(),
    known: Polygons | None = None,
    progress: Progress = silent,
) -> Places:
    """The places where people linger, from their whole streams. One that overlaps a `known` polygon takes its name."""
    stays = trip_stays(tracks, settings.trips, part(progress, 0, 0.4))
    resting = covered(len(tracks.time), stays[0] + 1, stays[1])
    step_s = counted_s(tracks, resting, settings.trips.gap_s)
    cell_m, distance_m, min_cells, kind = _chosen(tracks, settings, bool(step_s[resting].sum() > step_s.sum() / 2))
    settings = replace(
        settings, cell_size_m=cell_m, cluster_distance_m=distance_m, min_cells=min_cells, dwell_time=kind
    )
    grid = Grid(tracks.space, cell_m)
    dwell = dwell_grid(tracks, grid, step_s, resting, shared=settings.shared, progress=part(progress, 0.4, 0.6))
    cell_place, hulls, owner = _clustered(dwell, _above_cut(dwell, settings), distance_m, min_cells)
    person = None if settings.shared else tracks.people[owner]
    polygons = Polygons(tracks.space, hulls, np.full(len(hulls), None), person)

    place = polygons.locate_fixes(tracks, progress=part(progress, 0.7, 0.95))
    if kind is Dwell.AT_REST:
        place = _of_whole_stays(place, *stays)
    visits = find_visits(tracks, place, resting)
    role = np.full(len(hulls), None)
    if not settings.shared:
        role = guess_roles(owner, visits.place, tracks.local_time(visits.first), tracks.local_time(visits.last))

    dwell_s = np.bincount(visits.place, tracks.time[visits.last] - tracks.time[visits.first], len(hulls))
    order = np.lexsort((-dwell_s, owner))
    order = order[np.isin(order, visits.place)]  # The fringe of a stay elsewhere is no place.
    position = np.full(len(hulls) + 1, -1)
    position[order] = np.arange(len(order))
    rank = np.arange(len(order)) - np.searchsorted(owner[order], owner[order]) + 1
    names = [each if each in ("home", "work") else f"place {number}" for each, number in zip(role[order], rank)]
    polygons = Polygons(tracks.space, hulls[order], np.array(names, object), None if person is None else person[order])
    if known is not None:
        polygons = named_after(polygons, known)
    visits = visits._replace(place=position[visits.place])
    return Places(tracks, settings, polygons, rank, role[order], visits, dwell, position[cell_place])


def _chosen(tracks: Tracks, settings: PlaceSettings, mostly_resting: bool) -> tuple[float, float, int, Dwell]:
    """The cell size, cluster distance, least cells and kind of dwell time, where the user left them open."""
    span_m = np.maximum(*tracks.space.offset_m(*bounding_boxes(tracks))).max(initial=0)
    on_site = span_m <= SITE_M and not mostly_resting
    cell_m = settings.cell_size_m or (SITE_CELL_M if on_site else TOWN_CELL_M)
    distance_m = settings.cluster_distance_m or CLUSTER_CELLS * cell_m
    if distance_m > MAX_CLUSTER_CELLS * cell_m:
        raise WanderError(
            f"CLUSTER_DISTANCE_M may be at most {MAX_CLUSTER_CELLS} cells, here {MAX_CLUSTER_CELLS * cell_m:g} m. "
            "Lower it, or raise CELL_SIZE_M."
        )
    kind = Dwell(settings.dwell_time) or (Dwell.ALL_TIME if on_site else Dwell.AT_REST)
    return cell_m, distance_m, settings.min_cells or MIN_CELLS[kind], kind


def _above_cut(dwell: DwellGrid, settings: PlaceSettings) -> Bools:
    """About town a daily route outweighs most cells, so only rest counts there, and travel sets the bar."""
    seconds = bar_s = dwell.dwell_s
    if settings.dwell_time is Dwell.AT_REST:
        bar_s = np.round(dwell.dwell_s - dwell.rest_s, 3)
        seconds = dwell.rest_s * (dwell.rest_s >= bar_s)  # Waits along a busy way would chain places together.
    owner, bar_s = dwell.owner[bar_s > 0], bar_s[bar_s > 0]
    offsets = offsets_from_starts(changes(owner))
    cut_s = np.zeros(dwell.owner.max(initial=0) + 1)
    at = offsets[:-1] + np.ceil((np.diff(offsets) - 1) * settings.percentile / 100).astype(np.int64)
    cut_s[owner[at]] = bar_s[np.lexsort((bar_s, owner))[at]]
    above: Bools = (seconds >= cut_s[dwell.owner]) & (seconds > 0)
    return above


def _clustered(dwell: DwellGrid, kept: Bools, distance_m: float, min_cells: int) -> tuple[Ints, Array, Ints]:
    """Each cell's cluster or -1, and each cluster's hull and owner."""
    space, squares = dwell.grid.space, dwell.grid.table(dwell.cell[kept]).shapes
    if squares is None:
        raise TypeError("Cells have squares.")
    x, y = (each.reshape(-1, 5)[:, :4] for each in (squares.x, squares.y))
    cluster = dbscan(space, x.mean(axis=1), y.mean(axis=1), dwell.owner[kept], distance_m * CELL_SLACK, min_cells)
    member = cluster >= 0
    hulls = convex_hulls(space, x[member].ravel(), y[member].ravel(), np.repeat(cluster[member], 4))
    owner = np.zeros(len(hulls), dtype=np.int64)
    owner[cluster[member]] = dwell.owner[kept][member]
    cell_place = np.full(len(kept), -1)
    cell_place[kept] = cluster
    return cell_place, hulls, owner


def _of_whole_stays(place: Ints, first: Ints, last: Ints) -> Ints:
    """Each stay is wholly in the place that holds most of its fixes. Passing through a place is no visit."""
    counts = last - first + 1
    fixes, stay = ranges(first, counts), np.repeat(np.arange(len(first)), counts)
    of_stay, _ = commonest(stay, place[fixes], len(first))
    # Moving about inside a place, between two stays there, is part of the visit.
    stretch = owners(offsets_from_starts(changes(place)))
    within = np.flatnonzero((stretch[last[:-1]] == stretch[first[1:]]) & (of_stay[:-1] == of_stay[1:]))
    result = np.full(len(place), -1)
    result[fixes] = of_stay[stay]
    between = first[within + 1] - last[within]
    result[ranges(last[within], between)] = np.repeat(of_stay[within], between)
    return result
