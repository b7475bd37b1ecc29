"""Routines as the episodes that shorten the description of a person's events."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..errors import WanderError
from ..progress import Progress, silent
from .candidates import propose
from .coding import Background, Description, delay_bits, describe, flag_bits
from .diary import Diary, nearest
from .matching import (
    complete_occurrences,
    free_actions,
    nearest_actions,
    partial_occurrences,
    starts_and_ends,
    usual_order,
)
from .periods import Periods, one_for_each_slot
from .settings import MAX_ACTIONS, DiscoverSettings
from .timing import Timing

MAX_NAMES = 500
PATIENCE = 12  # Candidates that may fail before a round ends.
BITS_AN_OCCURRENCE = 1.0  # Less is a slight unevenness of the background, which a long log would add up.
JOINING_BITS = 8


@dataclass(frozen=True)
class Routine:
    occurrences: Ints  # As in `matching`, with the columns in the usual order.
    description: Description
    saving_bits: float
    compression: float  # The length of the whole diary with this routine, over that without any.


def find_routines(
    diary: Diary, settings: DiscoverSettings = DiscoverSettings(), progress: Progress = silent
) -> list[Routine]:
    """The best first. No action belongs to two."""
    search = _Search(diary, settings, progress)
    # Regular routines go first, or sensors that always fire together would take their events.
    search.take_episodes(aperiodic=False)
    search.take_single_actions()
    search.take_episodes(aperiodic=True)
    return sorted(search.found, key=lambda routine: -routine.saving_bits)


class _Search:
    def __init__(self, diary: Diary, settings: DiscoverSettings, progress: Progress) -> None:
        self.diary, self.settings, self.progress = diary, settings, progress
        self.background = Background(diary)
        self.periods = Periods(self.background, settings.min_occurrences)
        self.left = np.bincount(diary.name)
        self.free = self.left[diary.name] >= settings.min_occurrences
        self.found: list[Routine] = []
        self._candidates: list[tuple[int, ...]] | None = None
        if (recurring := np.count_nonzero(self.left >= settings.min_occurrences)) > MAX_NAMES:
            raise WanderError(
                f"Person {diary.person} has {recurring:,} different events that recur, and the limit is {MAX_NAMES}. "
                "EVENT_FIELD should name a sensor, room or place, not hold a reading."
            )

    def take_episodes(self, *, aperiodic: bool) -> None:
        failed: set[tuple[int, ...]] = set()
        while len(self.found) < self.settings.max_routines:
            if self._candidates is None:
                self._candidates = propose(self.diary.time[self.free], self.diary.name[self.free], self.settings)
            touched: set[int] = set()
            patience = PATIENCE
            for names in self._candidates:
                # One that shares a name with a new routine waits for the next round, which ranks what is left.
                if names in failed or not touched.isdisjoint(names):
                    continue
                if routine := self._take(names, aperiodic):
                    touched.update(routine.description.names)
                else:
                    failed.add(names)
                    if not (patience := patience - 1):
                        break
            if not touched:
                return

    def take_single_actions(self) -> None:
        ranked = []
        for name in np.flatnonzero(self.left >= self.settings.min_occurrences).tolist():
            self._report()
            if fit := self.periods.fit(self.diary.time[free_actions(self.diary, self.free, [name])[0]]):
                ranked.append((-fit.saving_bits, name))
        for _, name in sorted(ranked):
            while self._take((name,), aperiodic=False):
                pass

    def _report(self) -> None:
        self.progress(1 - self.left.sum() / len(self.free))

    def _take(self, names: tuple[int, ...], aperiodic: bool) -> Routine | None:
        self._report()
        if len(self.found) >= self.settings.max_routines or not (routine := self._grow(names, aperiodic)):
            return None
        taken = routine.occurrences[routine.occurrences >= 0]
        self.free[taken] = False
        self.left -= np.bincount(self.diary.name[taken], minlength=len(self.left))
        self.found.append(routine)
        self._candidates = None
        return routine

    def _grow(self, names: tuple[int, ...], aperiodic: bool, barred: tuple[int, ...] = ()) -> Routine | None:
        """The candidate with its timing, and with the actions that usually go with it if they shorten it further."""
        diary = self.diary
        span_s = self.settings.window_s * (2 if barred else 1)
        found = complete_occurrences(diary, free_actions(diary, self.free, names), span_s)
        fit = self.periods.fit(starts_and_ends(diary, found)[0])
        if fit is None and not (aperiodic and len(found) >= self.settings.min_occurrences):
            return None
        if fit is None and any(r.description.timing is None and {*names} <= {*r.description.names} for r in self.found):
            return None  # More of the same sensors firing together is not another routine.
        found, timing = (found[fit.chosen], fit.timing) if fit else (found, None)
        versions = [self._judge(names, self._with_partial(names, found, timing), timing)]
        more, wider = self._with_companions(names, found, barred)
        if more != names:
            more, wider = self._with_companions(more, wider, barred)
            wider = wider[2 * (wider >= 0).sum(axis=1) > len(more)]
            wider = wider[np.argsort(starts_and_ends(diary, wider)[0])]
            refit = self.periods.fit(starts_and_ends(diary, wider)[0])
            if refit or fit is None:
                timing = refit.timing if refit and fit else None
                versions.append(self._judge(more, self._with_partial(more, wider, timing), timing))
        best = max(filter(None, versions), key=lambda routine: routine.saving_bits, default=None)
        if best and not barred and (halves := self._halves(best.description)):
            return self._grow(halves[0], False, halves[1]) or best
        return best

    def _halves(self, description: Description) -> tuple[tuple[int, ...], tuple[int, ...]] | None:
        """Two routines that merely share a time: each is done or skipped as a whole, and without the other."""
        names, timing = np.array(description.names), description.timing
        if timing is None or len(names) < 4:
            return None
        streams, due = free_actions(self.diary, self.free, description.names), timing.slots(self.diary)
        delay_s = np.nanmean(description.delays_s)
        reach_s = 2 * timing.spread_s + self.settings.window_s + delay_s
        done = (nearest_actions(self.diary, streams, due + delay_s, reach_s) >= 0).astype(float)
        without = done.T @ (1 - done)
        mutual, apart = np.minimum(without, without.T), without + without.T
        one, other = np.unravel_index(mutual.argmax(), mutual.shape)
        side = apart[one] <= apart[other]
        if mutual[one, other] < 2 or not 2 <= side.sum() <= len(names) - 2:
            return None
        same = side == side[:, None]
        if 2.5 * apart[same & ~np.eye(len(names), dtype=bool)].mean() > apart[~same].mean():
            return None
        return tuple(names[side].tolist()), tuple(names[~side].tolist())

    def _with_companions(
        self, names: tuple[int, ...], found: Ints, barred: tuple[int, ...]
    ) -> tuple[tuple[int, ...], Ints]:
        diary, count = self.diary, len(found)
        others = [n for n in np.flatnonzero(2 * self.left >= count).tolist() if n not in names and n not in barred]
        start, end = starts_and_ends(diary, found)
        centre, reach_s = np.maximum.accumulate((start + end) / 2), self.settings.window_s + (end - start) / 2
        near = nearest_actions(diary, free_actions(diary, self.free, others), centre, reach_s)
        held = (near >= 0).sum(axis=0)
        away = np.nansum(np.abs(diary.times(near) - centre[:, None]), axis=0)
        cost = delay_bits(away, held, self.background.finest_s) + held + math.log2(len(diary.names)) + JOINING_BITS
        joining = [
            column
            for column in np.flatnonzero(2 * held >= count).tolist()
            if self._alone_bits(others[column], near[:, column]) > cost[column] + flag_bits(held[column], count)
        ][: MAX_ACTIONS - len(names)]
        return (*names, *(others[column] for column in joining)), np.hstack((found, near[:, joining]))

    def _with_partial(self, names: tuple[int, ...], found: Ints, timing: Timing | None) -> Ints:
        """Fills empty slots in which most of the actions took place."""
        if timing is None or not len(found):
            return found
        diary, span_s, due = self.diary, self.settings.window_s, timing.slots(self.diary)
        if len(names) > 2:
            free = self.free.copy()
            free[found[found >= 0]] = False
            empty = np.delete(due, nearest(due, starts_and_ends(diary, found)[0]))
            reach_s = 3 * timing.spread_s + span_s
            partial = partial_occurrences(diary, free_actions(diary, free, names), empty, reach_s, 2 * span_s)
            found = np.vstack((found, partial[2 * (partial >= 0).sum(axis=1) > len(names)]))
        start = starts_and_ends(diary, found)[0]
        kept = one_for_each_slot(due, start)
        return found[kept[np.abs(start - due[nearest(due, start)])[kept] <= 5 * timing.spread_s]]

    def _judge(self, names: tuple[int, ...], found: Ints, timing: Timing | None) -> Routine | None:
        held = (found >= 0).sum(axis=0)
        if len(found) < self.settings.min_occurrences or not held.all():
            return None
        order = usual_order(self.diary, found)
        names, found = tuple(names[column] for column in order), found[:, order]
        description = describe(self.diary, names, found, timing)
        saving = sum(map(self._alone_bits, names, found.T)) - description.bits(self.background)
        if saving < max(self.settings.min_saving_bits, BITS_AN_OCCURRENCE * len(found)):
            return None
        return Routine(found, description, saving, 1 - saving / self.background.total_bits)

    def _alone_bits(self, name: int, actions: Ints) -> float:
        time: Floats = self.diary.time[actions[actions >= 0]]
        return self.background.bits(time, int(self.left[name]))
