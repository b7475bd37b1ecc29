"""Learning each behaviour's automaton, and how much irregularity is usual for the person."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, Bools, Floats, Ints
from ..progress import Progress, part, silent
from ..table import Table
from ..tracks.zones import DAY_S, HOUR_S
from .behaviours import Action, Behaviour, Habits, Night, RoutineModels, steps_taken
from .chance import STIR_S, WAKING_S, night_stirs, usual_count
from .coding import Background
from .diary import Diary, diaries, nearest
from .discovery import find_routines
from .events import Events, encode_names
from .examples import Examples, discovered, from_labelled_events, from_stretches
from .found import IRREGULAR, distinct, table_of_rows
from .manager import Manager, Status, absorb
from .matching import free_actions, partial_occurrences, starts_and_ends, usual_order
from .periods import Periods
from .settings import CheckSettings, LearnSettings
from .timing import Timing, wrapped

REQUIRED_SHARE = 0.92  # Of the occurrences that an action must be in not to be optional.
SKIPPED_SHARE = 0.22  # Of its slots. If a behaviour is skipped more often, and more than once, a miss is no break.
LEAST_SPREAD_S = 600
LEAST_LONGEST_S = 600
EXCEPTIONS_A_DAY = 0.04
ENOUGH_DAYS = 21
RARE_PER_DAY, COMMON_PER_DAY = 0.25, 1.5
NIGHT_H = 6
LEAST_NIGHTS = 7
BEHAVIOUR_COLUMNS = ("person", "routine", "events", "timing", "spread_s", "longest_s", "expected", "occurrences")


@dataclass(frozen=True)
class Learned:
    models: RoutineModels
    warnings: list[str]


def learn_routines(
    events: Events,
    settings: LearnSettings = LearnSettings(),
    *,
    labels: Array | None = None,
    stretches: Events | None = None,
    progress: Progress = silent,
) -> Learned:
    """From `labels` for the input's rows, or from labelled `stretches` of time, or else from discovered routines."""
    discover, people, rare, brief = settings.discover, {}, [], []
    label_names, label, _ = encode_names(np.zeros(0) if labels is None else labels)
    place = {} if stretches is None else {person: index for index, person in enumerate(stretches.people)}

    def labelled(diary: Diary) -> list[Examples]:
        if stretches is None:
            return from_labelled_events(diary, label_names, label, discover.window_s)
        return from_stretches(diary, stretches, stretches.of(place[diary.person])) if diary.person in place else []

    for diary, share in diaries(events, discover.long_event_s, progress):
        if settings.learn_days:
            diary = diary.within(0, settings.learn_days - 1)
        if labels is None and stretches is None:
            examples = discovered(diary, find_routines(diary, discover, part(share, 0, 0.7)))
        else:
            used = [each.occurrences[each.occurrences >= 0] for each in labelled(diary)]
            if len(days := diary.day(diary.time[np.concatenate([np.zeros(0, dtype=np.int64), *used])])):
                # Nothing is known of the days before and after those that were labelled.
                diary = diary.within(int(days.min()), int(days.max()))
            examples = labelled(diary)
            rare += [each.label for each in examples if len(each.occurrences) < discover.min_occurrences]
            examples = list(_by_timing(diary, examples, discover.min_occurrences))
        if examples:
            people[diary.person] = _habits(diary, examples, part(share, 0.7, 1))
            brief += [diary.person] * int(diary.recorded.sum() < ENOUGH_DAYS)
    warnings = []
    if rare:
        some = ", ".join(sorted({*rare})[:10])
        warnings.append(f"Not learned, with under {discover.min_occurrences} occurrences that hold events: {some}.")
    if brief:
        warnings.append(
            f"People learned from under {ENOUGH_DAYS} days: {len(brief):,} (first: '{brief[0]:.60}'). So few days do "
            "not show all that is usual, and checks will raise more false alarms."
        )
    if without := [person for person in events.people if person not in people]:
        warnings.append(f"People with no routine to learn: {len(without):,} (first: '{without[0]:.60}').")
    return Learned(RoutineModels(people, discover.long_event_s, str(events.clock.zone or "")), warnings)


def _by_timing(diary: Diary, examples: list[Examples], least: int) -> Iterator[Examples]:
    """One label can be several behaviours: pills in the morning, and pills at night."""
    periods = Periods(Background(diary), least)
    for each in examples:
        left = each.occurrences
        while len(left) >= max(least, len(each.occurrences) / 5):
            fit = periods.fit(starts_and_ends(diary, left)[0])
            found = left[fit.chosen] if fit else left
            held = (found >= 0).any(axis=0)
            yield Examples(each.label, np.array(each.names)[held].tolist(), found[:, held], fit.timing if fit else None)
            left = np.delete(left, fit.chosen, axis=0) if fit else left[:0]


def _habits(diary: Diary, examples: list[Examples], progress: Progress) -> Habits:
    every_day = bool(diary.has_events[diary.recorded].mean() >= 0.9)
    recorded = diary.has_events if every_day else diary.recorded
    days = int(recorded.sum())
    free = np.ones(len(diary.time), dtype=bool)
    for each in examples:
        free[each.occurrences[each.occurrences >= 0]] = False
    behaviours, unscheduled = [], np.zeros(len(free), dtype=bool)
    for each, name in zip(examples, distinct([each.label for each in examples])):
        progress(0)
        before = free.copy()
        behaviours.append(_behaviour(diary, each._replace(label=name), free, recorded))
        if each.timing is None:
            unscheduled |= before & ~free
            unscheduled[each.occurrences[each.occurrences >= 0]] = True
    # To a behaviour with a schedule, those without one are as good as chance.
    behaviours = [_with_strays(each, diary, free | unscheduled & each.scheduled, days) for each in behaviours]
    # What the manager objects to on these very days is usual for the person.
    trial = Manager(diary, Habits(tuple(behaviours), None, every_day), CheckSettings(), progress)
    behaviours = [_calibrated(behaviour, trial, days) for behaviour in behaviours]
    if any(each.extra_per_day or not (each.scheduled or each.expected) for each in behaviours):
        trial = Manager(diary, Habits(tuple(behaviours), None, every_day), CheckSettings(), progress)
    return Habits(tuple(behaviours), _night(diary, trial.free, days), every_day)


def _with_strays(behaviour: Behaviour, diary: Diary, stray: Bools, days: int) -> Behaviour:
    streams = free_actions(diary, stray, diary.codes([action.name for action in behaviour.actions]))
    actions = (replace(action, stray_per_day=len(each) / days) for action, each in zip(behaviour.actions, streams))
    return replace(behaviour, actions=tuple(actions))


def _behaviour(diary: Diary, examples: Examples, free: Bools, recorded: Bools) -> Behaviour:
    """Takes the behaviour's other actions during its occurrences out of `free`."""
    found, timing = examples.occurrences, examples.timing
    expected = True
    if timing:
        due = timing.slots_around(diary)
        empty = np.delete(due, nearest(due, starts_and_ends(diary, found)[0]))
        empty = empty[diary.watched(empty, 2 * timing.spread_s, recorded)]
        span_s = max(_longest_s(diary, found), 2 * timing.spread_s)
        partial = _partial(diary, examples.names, free, empty, 3 * timing.spread_s, span_s, int(recorded.sum()))
        found = np.vstack((found, partial))
        found = found[np.argsort(starts_and_ends(diary, found)[0])]
        expected = len(empty) - len(partial) <= max(1, SKIPPED_SHARE * (len(examples.occurrences) + len(empty)))
    order = usual_order(diary, found)
    names, found = [examples.names[column] for column in order], found[:, order]
    present, longest_s = found >= 0, _longest_s(diary, found)
    required = present.mean(axis=0) >= min(REQUIRED_SHARE, present.mean(axis=0).max())
    elsewhere = (np.array([len(diary.by_name[name]) for name in names]) - present.sum(axis=0)) / recorded.sum()
    if len(found) < ENOUGH_DAYS and (required & (elsewhere < RARE_PER_DAY)).any():
        # A few nights do not show that going to bed needs the armchair first.
        required &= elsewhere < COMMON_PER_DAY
    times = (present + absorb(diary, free, names, *starts_and_ends(diary, found), longest_s)).max(axis=0)
    actions = tuple(
        Action(diary.names[name], not needed, 1 if most == 1 else 2 * most)
        for name, needed, most in zip(names, required.tolist(), times.tolist())
    )
    cell = steps_taken(diary.times(found)) * len(names) + np.arange(len(names))
    steps = np.bincount(cell[present], minlength=len(names) ** 2).reshape(len(names), -1) / len(found)
    whole = found[present[:, required].all(axis=1)][:, required]
    start = starts_and_ends(diary, whole if len(whole) > 1 else found)[0]
    learned = _timing(diary, timing, start)
    return Behaviour(examples.label, actions, steps, len(found), longest_s, learned, bool(timing), expected)


def _longest_s(diary: Diary, found: Ints) -> float:
    start, end = starts_and_ends(diary, found)
    usual, long = np.quantile(end - start, (0.5, 0.98))
    return float(round(max(LEAST_LONGEST_S, 2.5 * usual, 1.5 * long)))


def _partial(
    diary: Diary, names: list[int], free: Bools, due: Floats, reach_s: float, span_s: float, days: int
) -> Ints:
    """Takes what was done in slots without an occurrence, unless chance explains it: it shows what is optional."""
    streams = free_actions(diary, free, names)
    found = partial_occurrences(diary, streams, due, reach_s + span_s / 2, span_s)
    others = np.array([len(stream) for stream in streams]) - (found >= 0).sum(axis=0)
    chance = np.minimum(others / days * (2 * reach_s + span_s) / WAKING_S, 1)
    loyal = (found >= 0).sum(axis=0) > [usual_count(each * len(due), 0.02 / len(names)) for each in chance.tolist()]
    unlikely = np.where(found >= 0, chance, 1).prod(axis=1) * len(names) < 0.01
    found = found[unlikely | ((found >= 0) & loyal).any(axis=1)]
    free[found[found >= 0]] = False
    return found


def _timing(diary: Diary, timing: Timing | None, start: Floats) -> Timing:
    """The Gaussian of the starts, wider than they are if they are few."""
    if timing is None:
        angle = np.angle(np.exp(2j * np.pi * start / DAY_S).sum())
        timing = Timing(DAY_S, (float(angle / (2 * np.pi) * DAY_S % DAY_S),), 0)
    due = timing.slots_around(diary)
    deviation_s = start - due[nearest(due, start)]
    freedom = max(len(start) - 1, 1)
    # Student's t over the normal quantile, at the default limit of about 3.5 deviations.
    widening = np.sqrt(1 + 1 / len(start)) * (1 + 3.3 / freedom + 13 / freedom**2)
    spread_s = max(LEAST_SPREAD_S, np.sqrt(deviation_s.var() * len(start) / freedom) * widening)
    # Counted from the first start, so that the file shows a date of the person's own.
    turn_s = (start[0] - timing.phases_s[0]) // timing.period_s * timing.period_s
    phases = np.rint((np.array(timing.phases_s) + turn_s + deviation_s.mean()) / 60) * 60
    return Timing(timing.period_s, tuple(phases.tolist()), float(round(spread_s)))


def _calibrated(behaviour: Behaviour, trial: Manager, days: int) -> Behaviour:
    """A few exceptions are allowed for: the days learned from may hold a break too."""
    own = [findings for findings in trial.findings if findings.name == behaviour.name]

    def usual(count: int) -> bool:
        return count > EXCEPTIONS_A_DAY * days

    def count_of(status: Status) -> int:
        return sum(int((findings.status == status).sum()) for findings in own)

    extra = sum(len(findings.status) for findings in own if findings.extra)
    return replace(
        behaviour,
        extra_per_day=extra / days if usual(extra) else 0,
        any_order=usual(count_of(Status.OUT_OF_ORDER)),
        expected=behaviour.expected if behaviour.scheduled else not usual(count_of(Status.ABORTED)),
    )


def _night(diary: Diary, stray: Bools, days: int) -> Night | None:
    """From midnight, unless other hours are much quieter."""
    if days < LEAST_NIGHTS:
        return None
    by_hour = np.bincount((diary.time % DAY_S // HOUR_S).astype(np.int64), minlength=24)
    totals = by_hour[(np.arange(24)[:, None] + np.arange(NIGHT_H)) % 24].sum(axis=1)
    quietest = int(np.lexsort((np.abs(wrapped(np.arange(24.0), 24)), totals))[0])
    first, stop = 0, NIGHT_H
    if 2 * totals[quietest] < totals[0]:
        # Such a night may end right at the hour of rising, which varies.
        busy = by_hour > by_hour.mean()
        first, stop = quietest + int(busy[quietest - 1]), quietest + NIGHT_H - int(busy[(quietest + NIGHT_H) % 24])
    night = Night(first % 24 * HOUR_S, (stop - first) * HOUR_S, 0)
    time, which, count = night_stirs(diary.time[stray], night)
    busiest = np.zeros(len(diary.has_events) + 2, dtype=np.int64)
    np.maximum.at(busiest, (which - diary.first_day + 1).astype(np.int64), count)
    busiest = np.sort(busiest)[::-1]
    # The busiest night in fifty may itself be a break.
    spared = 1 + days // 50
    each_night = (len(time) - busiest[:spared].sum() * (busiest[spared] == 0)) / days
    by_chance = 0
    if each_night > 0:
        by_chance = 1 + usual_count(each_night * STIR_S / night.length_s, 2 * CheckSettings.max_chance / each_night)
    # Nights that are far busier than chance would have it come in all sizes.
    return replace(night, most_events=int(by_chance if busiest[spared] <= by_chance else 1.5 * busiest[spared]))


def behaviour_table(models: RoutineModels) -> Table:
    """The models at a glance."""
    rows = [
        (
            person,
            each.name,
            ", ".join(f"({action.name})" if action.optional else action.name for action in each.actions),
            str(each.timing) if each.scheduled else IRREGULAR,
            each.timing.spread_s,
            each.longest_s,
            each.expected,
            each.occurrences,
        )
        for person, habits in models.people.items()
        for each in habits.behaviours
    ]
    return table_of_rows(BEHAVIOUR_COLUMNS, rows)
