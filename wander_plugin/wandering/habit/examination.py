"""One look at some people's trips, at one scale."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Array, Bools, Ints, changes, offsets_from_starts, owners, ratio, search_in_groups
from ...progress import Progress
from ...table import Table
from ...tracks.settings import Scale
from ...tracks.tracks import Tracks
from ...tracks.zones import DAY_S
from ..history import History, earlier_trips
from .calming import calm_path
from .excursions import find_excursions
from .loops import find_loops, loop_precedents
from .memory import Memory
from .naming import describe
from .path import Path
from .roaming import TurnsBack

OPENING_DAYS, OPENING_TRIPS = 7, 10  # What a record opens with is taken as the person's habits.
WAY_PROBATION_DAYS = 30
LOOP_PROBATION_DAYS = 180
LOOP_EXPLAINS = 0.5  # An excursion with this share of its length in a loop is that loop.


@dataclass(frozen=True)
class Examination:
    trips: Tracks
    past: Tracks | None  # Stands in for the trips' own history, and is all taken as habit.
    scale: Scale

    @cached_property
    def path(self) -> Path:
        return calm_path(self.trips, self.scale)

    @cached_property
    def past_path(self) -> Path:
        return self.path if self.past is None else calm_path(self.past, self.scale)

    def findings(self, min_history_trips: int, least: float, progress: Progress) -> tuple[Table, Table]:
        """A row for each trip, and one for each episode that scores `least` or more."""
        path, history = self.path, self._history
        progress(0.3)
        memory = Memory(history, path, path.ground, self.past_path, self.past_path.ground)
        enough = history.stop - history.first >= min_history_trips
        measures = self._familiarity(memory, enough)
        progress(0.5)
        loops = find_loops(path)
        if self.scale.indoors:
            # Pacing the same hall every day is what is looked for, so no loop becomes a habit.
            turns = TurnsBack.of(path)
            loops, excursions = turns.without_chores(loops), turns.roaming()
            precedents, habit = np.zeros(len(loops.evidence), dtype=np.int64), np.zeros(len(loops.evidence), dtype=bool)
        else:
            past_loops = loops if self.past is None else find_loops(self.past_path)
            precedents, habit = loop_precedents(loops, past_loops, memory, self._settled(LOOP_PROBATION_DAYS))
            progress(0.7)
            settled = self._settled(WAY_PROBATION_DAYS) if self.past is None else None
            excursions = find_excursions(memory, enough, settled)
        progress(0.95)
        looped = excursions.stretches.mean(loops.stretches[loops.evidence >= 1].mask()[excursions.stretches.points])
        # Rounded, because the last digits of running sums depend on the trips before.
        loop_scores = np.round(loops.evidence * ~habit, 3)
        scores = np.round(
            np.maximum(excursions.detour, excursions.random) * ((looped < LOOP_EXPLAINS) | self.scale.indoors), 3
        )
        score = np.zeros(len(self.trips))
        np.maximum.at(score, np.append(loops.stretches.trip, excursions.stretches.trip), np.append(loop_scores, scores))
        stretches, episodes = describe(loops, loop_scores, precedents, excursions, scores, least)
        spans = {"trip": stretches.trip, "start": path.time[stretches.first], "end": path.time[stretches.last]}
        return Table({"score": score, **measures}), Table({**spans, **episodes.columns})

    @cached_property
    def _history(self) -> History:
        return earlier_trips(self.trips, self.past)

    def _familiarity(self, memory: Memory, enough: Bools) -> dict[str, Array]:
        path, history = self.path, self._history
        points = path.ground[path.seen[path.ground]]
        trip, step_m, count = path.track[points], path.step_m[points], memory.count[points]
        total_m, new_m, passed_m = (np.bincount(trip, step_m * each, len(enough)) for each in (1, count == 0, count))
        return {
            "unfamiliar_share": np.round(ratio(new_m, total_m * enough), 4),
            "support": np.round(ratio(passed_m, total_m * enough * (history.stop - history.first)), 4),
        }

    def _settled(self, probation_days: int) -> Ints:
        """For each trip, the first past trip that is too recent to found a habit."""
        history, trips = self._history, self.trips
        if self.past is not None:
            return history.stop
        start, people = trips.time[trips.first], offsets_from_starts(changes(trips.person))
        until = np.maximum(start[history.first] + OPENING_DAYS * DAY_S, start - probation_days * DAY_S)
        return np.maximum(search_in_groups(start, people, owners(people), until), history.first + OPENING_TRIPS)
