"""The main job: from trips to scores, episodes and cells, by any of the methods."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, Bools, covered
from ..errors import Refuse, refuse
from ..indoor.whereabouts import Whereabouts
from ..progress import Progress, silent
from ..table import Table
from ..tracks.modes import is_one_of, trip_modes
from ..tracks.tracks import Tracks
from ..tracks.trips import trip_table
from .findings import OTHER_MODE, SCORED, Findings
from .habit.detect import detect_habit
from .history import History, earlier_trips
from .ibdd import detect_ibdd
from .pairs import listed_trips
from .settings import DetectSettings, Method
from .similarity import Similar, similar_trips
from .support import cell_support
from .thesis import detect_thesis
from .visits import Visits, symbolize

HABIT_EVIDENCE = ("score", "passes", "pass_m", "turns", "extra_m", "route_trips", "precedents")


@dataclass(frozen=True)
class Detection:
    """The analysis of these trips. Each table is worked out when it is asked for."""

    all_trips: Tracks
    settings: DetectSettings = DetectSettings()
    past: Tracks | None = None  # Stands in for the trips' own history.
    modes: Array | None = None  # One for each input row; guessed where missing.
    past_modes: Array | None = None
    listed_similar: dict[str, Array] | None = None  # The columns person, trip and similar_trip.
    progress: Progress = silent
    rooms: Whereabouts | None = None
    refuse: Refuse = refuse

    def scores(self, *, lines: bool = False) -> Table:
        """One row for each trip. What was not judged is NULL."""
        findings, table = self._findings, trip_table(self.all_trips, self._modes, lines=lines)
        totals = findings.episodes.totals(self._trips)
        measures: dict[str, Array] = {
            "score": findings.score,
            "wandering": findings.wandering,
            **totals,
            **findings.measures,
        }
        columns = {
            name: self._for_all_trips(np.where(findings.judged | (name == "compared_trips"), values, np.nan), np.nan)
            for name, values in {"formula4_score": np.full(len(self._trips), np.nan), **measures}.items()
        }
        columns["status"] = self._for_all_trips(findings.status, OTHER_MODE)
        columns["pattern"] = self._for_all_trips(findings.patterns(self._trips), None)
        return Table({**table.columns, **columns}, table.shapes)

    def counts(self) -> dict[str, int]:
        findings = self._findings
        return {
            "trip": len(self.all_trips),
            "scored": int(findings.judged.sum()),
            "wandering": int((findings.wandering & findings.judged).sum()),
            "episode": len(findings.episodes.kind),
        }

    def warnings(self) -> list[str]:
        if not len(self._trips) or (self._findings.status == SCORED).any():
            return []
        advice = "" if self.past is None else " HISTORY must hold earlier trips of the same people, by the same names."
        return [f"No trip has the {self.settings.min_history_trips} earlier trips needed to judge its route.{advice}"]

    def episodes(self) -> Table:
        trips, episodes = self._trips, self._findings.episodes
        columns = {
            **trips.spans(episodes.first, episodes.last),
            "kind": episodes.kind,
            **dict.fromkeys(("rooms", "floor"), np.full(len(episodes.kind), None)),
            **({} if self.rooms is None else self.rooms.of_episodes(trips, episodes)),
            "length_m": episodes.length_m(trips),
            **{name: np.full(len(episodes.kind), np.nan) for name in HABIT_EVIDENCE},
            **episodes.evidence,
        }
        return Table(columns, trips.lines(episodes.first, episodes.last))

    def cells(self) -> Table:
        """Each trip's cells, once each, with their support among similar trips and the episodes in them."""
        visits, episodes = self._visits, self._findings.episodes
        support, compared = cell_support(visits, self._past_visits, self._similar())
        support[compared[visits.trip] < self.settings.min_history_trips] = np.nan
        distinct = np.flatnonzero(visits.is_first)
        table = visits.table(distinct)
        columns = {**table.columns, "support": support[distinct]}
        # A cell is shown for as long as its trip lasts.
        columns.update(
            self._trips.spans(*(ends[visits.trip[distinct]] for ends in (self._trips.first, self._trips.last)))
        )
        loop = episodes.is_loop
        entered = episodes.first + ~self._trips.starts[episodes.first]
        for name, kind in (("deviating", ~loop), ("looping", loop)):
            inside = covered(len(self._trips.time), entered[kind], episodes.last[kind])
            marked = inside[visits.first] | inside[visits.last]
            columns[name] = np.bincount(visits.first_visit, marked, len(marked))[distinct] > 0
        return Table(columns, table.shapes)

    @cached_property
    def _modes(self) -> Array:
        return trip_modes(self.all_trips, self.modes)

    @cached_property
    def _chosen(self) -> Bools:
        chosen = is_one_of(self._modes, self.settings.modes)
        if len(chosen) and not chosen.any():
            known = ", ".join(sorted(set(self._modes.tolist()))[:20])
            self.refuse(f"No trip has a mode in MODES ('{self.settings.modes}'). The modes are: {known}.")
        return chosen

    @cached_property
    def _trips(self) -> Tracks:
        return self.all_trips if self._chosen.all() else self.all_trips.select(self._chosen)

    @cached_property
    def _history(self) -> History:
        past = self.past
        if past is not None and self.settings.modes.strip():
            past = past.select(is_one_of(trip_modes(past, self.past_modes), self.settings.modes))
        return earlier_trips(self._trips, past)

    @cached_property
    def _visits(self) -> Visits:
        return symbolize(self._trips, self.settings.grid.cell_size_m)

    @cached_property
    def _past_visits(self) -> Visits:
        return self._visits if self.past is None else symbolize(self._history.trips, self.settings.grid.cell_size_m)

    def _similar(self) -> Iterator[Similar]:
        if self.listed_similar is not None:
            return listed_trips(self._trips, self._history, self.listed_similar)
        rooms = None if self.rooms is None else self.rooms.of_fixes(self._trips, self._history.trips)
        return similar_trips(
            self._trips, self._history, self.settings.grid, self.settings.similarity, None, self.progress, rooms
        )

    @cached_property
    def _findings(self) -> Findings:
        if self.settings.method == Method.HABIT:
            past = None if self.past is None else self._history.trips
            return detect_habit(self._trips, past, self.settings, self.progress)
        detect = detect_ibdd if self.settings.method == Method.IBDD else detect_thesis
        return detect(self._visits, self._past_visits, self._similar(), self.settings)

    def _for_all_trips(self, values: Array, otherwise: object) -> Array:
        column = np.full(len(self._chosen), otherwise, dtype=values.dtype)
        column[self._chosen] = values
        return column
