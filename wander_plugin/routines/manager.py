"""The behaviour manager: follows all of a person's behaviours at once, and judges each occurrence."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass, field, replace
from enum import IntEnum
from math import log, sqrt

import numpy as np

from ..arrays import Array, Bools, Floats, Ints, changes, ranges
from ..progress import Progress, silent
from ..tracks.zones import DAY_S
from . import reasons
from .behaviours import Behaviour, Habits, steps_taken
from .chance import STIR_S, WAKING_S, coincidences_per_day, night_stirs, usual_count
from .diary import Diary, nearest
from .matching import complete_occurrences, free_actions, nearest_actions, partial_occurrences, starts_and_ends
from .periods import one_for_each_slot
from .settings import CheckSettings
from .timing import wrapped

NIGHT = "Quiet night"
SLOWER = 2  # A behaviour that takes up to this many times as long as allowed was still done.
BUSY_PER_DAY = 4  # Sensors that fire more often do so in bursts, and together: their meeting says nothing.


class Status(IntEnum):
    COMPLETED = 0
    OUT_OF_ORDER = 1
    MISTIMED = 2
    REPEATED = 3
    ABORTED = 4
    MISSED = 5


@dataclass
class Findings:
    """Judged occurrences of one behaviour, in local time. NaN where there is no time due, or nothing was done."""

    name: str
    due: Floats
    start: Floats
    end: Floats
    membership: Floats
    status: Ints
    reason: Array
    extra: bool = False  # Whether these came on top of the schedule.

    def mark(self, rows: Ints, status: Status, texts: list[str]) -> None:
        """The gravest status stands, and every reason is told."""
        for row, text in zip(rows.tolist(), texts):
            self.reason[row] = f"{self.reason[row]} {text}" if self.status[row] else text
        self.status[rows] = np.maximum(self.status[rows], status)


@dataclass
class _Follower:
    """What is known so far about one behaviour."""

    behaviour: Behaviour
    names: list[int]
    due: Floats
    filled: Bools
    drift_s: float = 0
    whole: list[tuple[Ints, Findings]] = field(default_factory=list)


class Manager:
    """Each action goes to one occurrence: first to those on time, the longest behaviours first, then to the rest."""

    def __init__(self, diary: Diary, habits: Habits, settings: CheckSettings, progress: Progress = silent) -> None:
        self.diary, self.habits, self.settings = diary, habits, settings
        self.recorded = diary.has_events if habits.events_every_day else diary.recorded
        self.free = np.ones(len(diary.time), dtype=bool)
        self.findings: list[Findings] = []
        self._followers = [self._follower(behaviour) for behaviour in habits.behaviours]
        longest_first = sorted(self._followers, key=lambda follower: -len(follower.behaviour.required))
        scheduled = [follower for follower in longest_first if follower.behaviour.scheduled]
        others = [follower for follower in longest_first if not follower.behaviour.scheduled]
        passes = (
            (self._on_time, scheduled),
            (self._off_time, scheduled),
            (self._unfilled, scheduled),
            (self._at_any_time, others),
            (self._look_inside, longest_first),
            (self._unfinished, others),
            (self._lone_actions, scheduled),
        )
        for index, (follow, followers) in enumerate(passes):
            for follower in followers:
                progress(index / len(passes))
                follow(follower)
        self._nights()

    def adapted(self) -> Habits:
        """The habits with the usual times that they have drifted to."""
        behaviours = []
        for follower in self._followers:
            timing = follower.behaviour.timing
            phases = tuple(phase + round(follower.drift_s / 60) * 60 for phase in timing.phases_s)
            behaviours.append(replace(follower.behaviour, timing=replace(timing, phases_s=phases)))
        return replace(self.habits, behaviours=tuple(behaviours))

    def _follower(self, behaviour: Behaviour) -> _Follower:
        due = behaviour.timing.slots_around(self.diary) if behaviour.scheduled else np.zeros(0)
        names = self.diary.codes([action.name for action in behaviour.actions])
        return _Follower(behaviour, names, due, np.zeros(len(due), dtype=bool))

    def _tolerance_s(self, behaviour: Behaviour) -> float:
        return behaviour.timing.spread_s * sqrt(-2 * log(self.settings.min_membership))

    def _streams(self, follower: _Follower, columns: list[int]) -> list[Ints]:
        return free_actions(self.diary, self.free, [follower.names[column] for column in columns])

    def _complete(
        self, follower: _Follower, columns: list[int] | None = None, slower: float = 1
    ) -> tuple[Ints, Floats, Floats]:
        streams = self._streams(follower, columns or follower.behaviour.required)
        found = complete_occurrences(self.diary, streams, follower.behaviour.longest_s * slower)
        return found, *starts_and_ends(self.diary, found)

    def _surprising(self, behaviour: Behaviour, columns: list[int], duration_s: Floats) -> Bools:
        strays = [behaviour.actions[column].stray_per_day for column in columns]
        return (coincidences_per_day(strays, duration_s) <= self.settings.max_chance) & (min(strays) <= BUSY_PER_DAY)

    def _record(self, follower: _Follower, found: Ints, due: Floats, *, whole: bool = True) -> Findings:
        """Takes the actions, and notes the occurrences as completed."""
        self.free[found[found >= 0]] = False
        behaviour, (start, end) = follower.behaviour, starts_and_ends(self.diary, found)
        deviation_s = start - due if behaviour.scheduled else wrapped(start - behaviour.timing.phases_s[0])
        findings = self._note(behaviour.name, due, start, end, behaviour.membership(deviation_s))
        if whole:
            follower.whole.append((found, findings))
        return findings

    def _note(self, name: str, due: Floats, start: Floats, end: Floats, membership: Floats) -> Findings:
        reason = np.full(len(due), reasons.AS_USUAL, dtype=object)
        self.findings.append(Findings(name, due, start, end, membership, np.zeros(len(due), dtype=np.int64), reason))
        return self.findings[-1]

    def _on_time(self, follower: _Follower) -> None:
        behaviour, tolerance_s = follower.behaviour, self._tolerance_s(follower.behaviour)
        if self.settings.adaptation and len(start := self._complete(follower)[1]):
            follower.due, follower.drift_s = _adapt(follower.due, start, tolerance_s, self.settings.adaptation)
        due, streams = follower.due, self._streams(follower, behaviour.required)
        found = complete_occurrences(
            self.diary, streams, behaviour.longest_s, lambda time: np.abs(time - due[nearest(due, time)]) <= tolerance_s
        )
        start = starts_and_ends(self.diary, found)[0]
        best = one_for_each_slot(due, start)
        slot = nearest(due, start[best])
        follower.filled[slot] = True
        self._record(follower, found[best], due[slot])

    def _off_time(self, follower: _Follower) -> None:
        behaviour, due = follower.behaviour, follower.due
        found, start, end = self._complete(follower)
        slot = nearest(due, start)
        surprising = self._surprising(behaviour, behaviour.required, end - start)
        plausible = np.flatnonzero(surprising | (np.abs(start - due[slot]) <= 2 * self._tolerance_s(behaviour)))
        moved = plausible[one_for_each_slot(due, start[plausible])]
        moved = moved[~follower.filled[slot[moved]] & behaviour.expected]
        follower.filled[slot[moved]] = True
        findings = self._record(follower, found[moved], due[slot[moved]])
        findings.mark(np.arange(len(moved)), Status.MISTIMED, list(map(reasons.mistimed, findings.start, findings.due)))

        surprising[moved] = False
        extra = np.flatnonzero(surprising)
        day = start[extra] // DAY_S
        so_far = np.arange(len(extra)) - np.searchsorted(day, day)
        extra = extra[so_far >= usual_count(behaviour.extra_per_day, self.settings.max_chance)]
        findings = self._record(follower, found[extra], due[slot[extra]], whole=False)
        findings.extra = True
        for rows, status, reason in (
            (np.flatnonzero(follower.filled[slot[extra]]), Status.REPEATED, reasons.repeated),
            (np.flatnonzero(~follower.filled[slot[extra]]), Status.MISTIMED, reasons.mistimed),
        ):
            findings.mark(rows, status, list(map(reason, findings.start[rows], findings.due[rows])))

    def _unfilled(self, follower: _Follower) -> None:
        """What was done, if anything, in slots that have no whole occurrence."""
        behaviour, names = follower.behaviour, follower.behaviour.required_names
        tolerance_s, span_s = self._tolerance_s(behaviour), SLOWER * behaviour.longest_s
        due = follower.due[~follower.filled & behaviour.expected]
        due = due[self.diary.watched(due, 2 * behaviour.timing.spread_s, self.recorded)]
        streams = self._streams(follower, behaviour.required)
        found = partial_occurrences(self.diary, streams, due, tolerance_s + behaviour.longest_s, span_s)
        # One action that also takes place on its own is no sign that the behaviour was begun.
        strays = np.array([behaviour.actions[column].stray_per_day for column in behaviour.required])
        begun = ((found >= 0).sum(axis=1) > 1) | ((found >= 0) & (strays * 2 * tolerance_s < WAKING_S / 20)).any(axis=1)
        texts = [reasons.missed(time, names[row >= 0]) for time, row in zip(due[~begun], found[~begun])]
        found[~begun] = -1
        findings = self._record(follower, found, due, whole=False)
        findings.mark(np.flatnonzero(~begun), Status.MISSED, texts)
        whole = (found >= 0).all(axis=1)
        findings.reason[whole] = reasons.SLOWLY
        late = np.flatnonzero(whole & (np.abs(findings.start - due) > tolerance_s))
        findings.mark(late, Status.MISTIMED, list(map(reasons.mistimed, findings.start[late], due[late])))
        self._abort(follower, findings, found, np.flatnonzero(begun & ~whole))
        self._absorb(follower, findings.start[whole], findings.end[whole])

    def _abort(self, follower: _Follower, findings: Findings, found: Ints, rows: Ints) -> None:
        names, span_s = follower.behaviour.required_names, SLOWER * follower.behaviour.longest_s
        texts = [reasons.aborted(findings.start[row], names[found[row] < 0], span_s) for row in rows]
        findings.mark(rows, Status.ABORTED, texts)
        self._absorb(follower, findings.start[rows], findings.end[rows])

    def _at_any_time(self, follower: _Follower) -> None:
        found, start, _ = self._complete(follower, slower=SLOWER)
        findings = self._record(follower, found, np.full(len(found), np.nan))
        rows = np.flatnonzero(findings.membership < self.settings.min_membership)
        usual = start - wrapped(start - follower.behaviour.timing.phases_s[0])
        findings.mark(rows, Status.MISTIMED, list(map(reasons.mistimed, start[rows], usual[rows])))

    def _unfinished(self, follower: _Follower) -> None:
        """Without a slot to look in: all actions but one, or the first ones, unless stray events explain them."""
        behaviour, required = follower.behaviour, follower.behaviour.required
        if not behaviour.expected or len(required) < 2:
            return
        places = list(range(len(required)))
        parts = [places[:i] + places[i + 1 :] for i in places] + [places[:i] for i in places[-2:0:-1]]
        for part in parts:
            columns = [required[place] for place in part]
            some, start, end = self._complete(follower, columns)
            kept = self._surprising(behaviour, columns, end - start)
            kept &= self.diary.watched(start, behaviour.longest_s, self.recorded)
            if kept.any():
                found = np.full((kept.sum(), len(required)), -1)
                found[:, part] = some[kept]
                findings = self._record(follower, found, np.full(len(found), np.nan), whole=False)
                self._abort(follower, findings, found, np.arange(len(found)))

    def _look_inside(self, follower: _Follower) -> None:
        """The order of the actions of whole occurrences, and how often each was done."""
        behaviour = follower.behaviour
        names = np.array([action.name for action in behaviour.actions], dtype=object)
        for found, findings in follower.whole:
            if not len(found):
                continue
            if len(names) > 1 and not behaviour.any_order:
                time, probability = self._likeliest_order(follower, found, findings)
                rows = np.flatnonzero(probability < self.settings.min_step_probability)
                findings.mark(rows, Status.OUT_OF_ORDER, [reasons.out_of_order(names, time[row]) for row in rows])
            counts = self._absorb(follower, findings.start, findings.end)
            counts[:, behaviour.required] += 1
            for column, action in enumerate(behaviour.actions):
                if counts[:, column].max() > action.most_times:
                    strays = action.stray_per_day * 2 * behaviour.longest_s / WAKING_S
                    rows = np.flatnonzero(
                        counts[:, column]
                        > action.most_times + usual_count(strays, self.settings.max_chance / len(names))
                    )
                    findings.mark(
                        rows, Status.REPEATED, [reasons.repeated_action(action, counts[r, column]) for r in rows]
                    )

    def _likeliest_order(self, follower: _Follower, found: Ints, findings: Findings) -> tuple[Floats, Floats]:
        """Where an action was done twice either may be the step, so the reading most in the person's favour counts."""
        behaviour, diary = follower.behaviour, self.diary
        streams = self._streams(follower, list(range(len(follower.names))))
        centre = (findings.start + findings.end) / 2
        others = diary.times(nearest_actions(diary, streams, centre, behaviour.longest_s / 2))
        # An optional action that often strays may be here by chance.
        strays = np.array([action.stray_per_day for action in behaviour.actions])
        time = np.where(strays * behaviour.longest_s / WAKING_S <= self.settings.max_chance, others, np.nan)
        time[:, behaviour.required] = diary.times(found)

        def least(time: Floats) -> Floats:
            probabilities: Floats = np.where(np.isnan(time), 1, behaviour.step_probabilities(steps_taken(time))).min(1)
            return probabilities

        probability = least(time)
        doubted = np.flatnonzero(probability < self.settings.min_step_probability)
        if len(doubted):
            others = diary.times(nearest_actions(diary, streams, centre[doubted], behaviour.longest_s))
            for column in behaviour.required:
                other = time[doubted]
                other[:, column] = np.where(np.isnan(others[:, column]), other[:, column], others[:, column])
                better = least(other) > probability[doubted]
                time[doubted[better]], probability[doubted[better]] = other[better], least(other)[better]
        return time, probability

    def _absorb(self, follower: _Follower, start: Floats, end: Floats) -> Ints:
        """Takes the behaviour's other actions during its occurrences, and counts them."""
        return absorb(self.diary, self.free, follower.names, start, end, follower.behaviour.longest_s)

    def _lone_actions(self, follower: _Follower) -> None:
        """An action that never takes place outside its behaviour, such as taking pills, needs no company to count."""
        behaviour = follower.behaviour
        for column in behaviour.required if len(behaviour.required) > 1 and behaviour.expected else ():
            action = behaviour.actions[column]
            if (
                not action.stray_per_day
                and not behaviour.extra_per_day
                and len(lone := self._streams(follower, [column])[0])
            ):
                self.free[lone] = False
                lone = lone[changes(self.diary.day(self.diary.time[lone]))]
                slot = nearest(follower.due, self.diary.time[lone])
                lone, slot = lone[follower.filled[slot]], slot[follower.filled[slot]]
                findings = self._record(follower, lone[:, None], follower.due[slot], whole=False)
                findings.mark(np.arange(len(lone)), Status.REPEATED, [reasons.lone(action, t) for t in findings.start])

    def _nights(self) -> None:
        if (night := self.habits.night) is None:
            return
        time, which, count = night_stirs(self.diary.time[self.free], night)
        order = np.lexsort((-count, which))
        worst = order[changes(which[order])]
        worst = worst[count[worst] > night.most_events]
        start, nothing = time[worst], np.full(len(worst), np.nan)
        findings = self._note(NIGHT, nothing, start, time[worst + count[worst] - 1], nothing)
        stray = np.flatnonzero(self.free)
        first = np.searchsorted(self.diary.time[stray], start)
        stirred = (self.diary.names[self.diary.name[stray[at : at + n]]] for at, n in zip(first, count[worst]))
        texts = [reasons.stirred(at, names, night.most_events, STIR_S) for at, names in zip(start, stirred)]
        findings.mark(np.arange(len(worst)), Status.MISTIMED, texts)


def absorb(diary: Diary, free: Bools, names: list[int], start: Floats, end: Floats, longest_s: float) -> Ints:
    """Takes the free actions with these names in and just around sorted occurrences: their counts, as a matrix."""
    counts = np.zeros((len(start), len(names)), dtype=np.int64)
    if not len(start):
        return counts
    slack_s = np.maximum(longest_s - (end - start), 0) / 2
    between = (end[:-1] + start[1:]) / 2
    low = np.maximum(start - slack_s, np.append(-np.inf, between + 0.25))
    high = np.minimum(end + slack_s, np.append(between, np.inf))
    for column, stream in enumerate(free_actions(diary, free, names)):
        first = np.searchsorted(diary.time[stream], low)
        counts[:, column] = np.maximum(np.searchsorted(diary.time[stream], high, side="right") - first, 0)
        free[stream[ranges(first, counts[:, column])]] = False
    return counts


def _adapt(due: Floats, start: Floats, tolerance_s: float, rate: float) -> tuple[Floats, float]:
    """Each start that is on time moves all later slots by a share of its deviation."""
    starts, borders = start.tolist(), ((start[1:] + start[:-1]) / 2).tolist()
    moved, drift_s = [], 0.0
    for slot in due.tolist():
        moved.append(slot + drift_s)
        if abs(deviation_s := starts[bisect_left(borders, moved[-1])] - moved[-1]) <= tolerance_s:
            drift_s += rate * deviation_s
    return np.maximum.accumulate(np.rint(moved)), drift_s
