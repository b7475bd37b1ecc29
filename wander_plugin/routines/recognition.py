"""Activities from binary sensors. No day is recognised by a model that has seen its labels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints, changes, offsets_from_starts, ratio
from ..errors import WanderError
from ..progress import Progress, silent
from ..table import Table, stack_tables
from ..tracks.zones import DAY_S, utc_offsets
from .diary import Diary, diaries
from .events import Events
from .found import table_of_rows
from .markov import Counts, viterbi
from .settings import RecognizeSettings
from .slices import Labels, feature_spells

IDLE = "Idle"
MODELS = ("hmm", "naive_bayes", "majority")
MAX_SENSORS, MAX_ACTIVITIES = 200, 50
BATCH_CELLS = 20_000_000
ACTIVITY_COLUMNS = ("person", "activity", "start_time", "end_time", "duration_s", "utc_offset_s")
SCORE_COLUMNS = ("person", "feature", "model", "accuracy", "macro_f1", "days", "slices")
CONFUSION_COLUMNS = ("person", "labelled", "recognized", "slices")


@dataclass(frozen=True)
class Recognition:
    activities: Table
    scores: Table
    confusion: Table
    warnings: list[str]

    def mean(self, measure: str) -> float:
        """Of the hidden Markov model, over the people."""
        values = self.scores[measure][self.scores["model"] == MODELS[0]]
        return float(values.mean()) if len(values) else np.nan


def recognize_activities(
    events: Events, labels: Events, settings: RecognizeSettings = RecognizeSettings(), progress: Progress = silent
) -> Recognition:
    if DAY_S % settings.slice_s:
        raise WanderError(f"SLICE_S is {settings.slice_s}, and must divide a day: 30, 60, 300 or 600, for example.")
    place = {person: index for index, person in enumerate(labels.people)}
    activities, scores, confusions, without = [table_of_rows(ACTIVITY_COLUMNS, [])], [], [], []
    for person, (diary, share) in enumerate(diaries(events, np.inf, progress)):
        home = None
        if diary.person in place:
            home = _Home(diary, events, events.of(person), labels, labels.of(place[diary.person]), settings)
        if home is None or (days := home.learn(share)) < 2:
            without.append(diary.person)
            continue
        found, confusion = home.recognize(share)
        activities.append(found)
        for model, counts in zip(MODELS, confusion):
            figures = (counts.trace() / counts.sum(), macro_f1(counts), days, counts.sum())
            scores.append((diary.person, settings.feature.name.lower(), model, *figures))
        cells = zip(*np.nonzero(confusion[0]))
        confusions += [(diary.person, home.states[i], home.states[j], confusion[0, i, j]) for i, j in cells]
    if without and not scores:
        raise WanderError(
            f"LABELS must cover at least two days of a person's events, and covers fewer for '{without[0]:.60}'. "
            "Check that both layers name people and tell time in the same way."
        )
    warnings = [
        f"People left out, with under two labelled days: {len(without):,} (first: '{p:.60}')." for p in without[:1]
    ]
    tables = table_of_rows(SCORE_COLUMNS, scores), table_of_rows(CONFUSION_COLUMNS, confusions)
    return Recognition(stack_tables(activities), *tables, warnings)


def macro_f1(confusion: Ints) -> float:
    """The mean F1 of the activities that are labelled (rows) or recognised (columns)."""
    return float(np.nanmean(ratio(2 * confusion.diagonal(), confusion.sum(axis=0) + confusion.sum(axis=1))))


class _Home:
    """One person's slices, worked through some days at a time."""

    def __init__(
        self, diary: Diary, events: Events, own: slice, labels: Events, labelled: slice, settings: RecognizeSettings
    ) -> None:
        self.diary, self.slice_s, self.per_day = diary, settings.slice_s, DAY_S // settings.slice_s
        self._instants, self._offset_s = events.time[own], events.offset_s[own]
        used, sensor = np.unique(events.name[own], return_inverse=True)
        self.states, label = np.unique(np.append(labels.names[labels.name[labelled]], IDLE), return_inverse=True)
        self.sensors = len(used)
        if self.sensors > MAX_SENSORS or len(self.states) > MAX_ACTIVITIES + 1:
            raise WanderError(
                f"Person {diary.person} has {self.sensors:,} sensors and {len(self.states) - 1:,} activities; the "
                f"limits are {MAX_SENSORS} and {MAX_ACTIVITIES}. Check EVENT_FIELD and LABEL_FIELD."
            )
        start, end = self._slices(events.time[own]), self._slices(events.end[own])
        self.first, self.last = int(start.min()), int(end.max())
        self.spells = feature_spells(settings.feature, sensor, start, end, len(diary.has_events) * self.per_day)
        start, end = self._slices(labels.time[labelled]), self._slices(labels.end[labelled])
        self.labels = Labels.of(label[:-1], start, end, int(label[-1]), self.slice_s)
        # A day takes its features, and the moves between states in each slice.
        size = max(1, BATCH_CELLS // (self.per_day * (self.sensors + len(self.states) * (1 + len(self.states) // 8))))
        firsts = np.unique(np.flatnonzero(diary.has_events) // size) * size
        self.batches = [(day, min(size, len(diary.has_events) - day)) for day in firsts.tolist()]

    def learn(self, progress: Progress) -> int:
        """Counts each day, and returns how many have labels."""
        self.counts: dict[int, Counts] = {}
        for index, (day, days) in enumerate(self.batches):
            progress(0.3 * index / len(self.batches))
            if ((truth := self._truth(day, days)[0]) >= 0).any():
                self.counts[day] = Counts.of(self._features(day, days), truth, len(self.states))
        return sum(int(counts.slices.any(axis=1).sum()) for counts in self.counts.values())

    def recognize(self, progress: Progress) -> tuple[Table, Ints]:
        """The activities, and each model's confusion matrix."""
        states, spans = len(self.states), []
        confusion = np.zeros((len(MODELS), states, states), dtype=np.int64)
        total = [np.sum([each.sum(axis=0) for each in kind], axis=0) for kind in zip(*self.counts.values())]
        for index, (day, days) in enumerate(self.batches):
            progress(0.3 + 0.7 * index / len(self.batches))
            features, (truth, recorded) = self._features(day, days), self._truth(day, days)
            own = self.counts.get(day) or [np.zeros((days, *each.shape)) for each in total]
            others = Counts(*map(np.subtract, total, own))
            path = viterbi(others.log_prior(), others.log_moves(), others.log_likelihood(features))
            if day in self.counts:
                rows = (truth >= 0).any(axis=1)
                others, truth = Counts(*(each[rows] for each in others)), truth[rows]
                guesses = path[rows], others.naive_bayes(features[rows]), others.slices.argmax(axis=1)[:, None]
                for counts, guess in zip(confusion, guesses):
                    counts += np.bincount((truth * states + guess)[truth >= 0], minlength=states**2).reshape(states, -1)
            shown = np.where(recorded, path, -1).ravel()
            cuts = offsets_from_starts(changes(shown))
            spans.append((shown[cuts[:-1]], cuts[:-1] + day * self.per_day, cuts[1:] + day * self.per_day))
        return self._table(*map(np.concatenate, zip(*spans))), confusion

    def _slices(self, time: Floats) -> Floats:
        """Local time, in slices from the first midnight."""
        if self.diary.zone is not None:
            offset_s = utc_offsets(self.diary.zone, time)
        else:
            offset_s = self._offset_s[np.maximum(np.searchsorted(self._instants, time, side="right") - 1, 0)]
        return (time + offset_s - self.diary.first_day * DAY_S) / self.slice_s

    def _features(self, day: int, days: int) -> Bools:
        return self.spells.grid(self.sensors, day * self.per_day, days, self.per_day)

    def _truth(self, day: int, days: int) -> tuple[Ints, Bools]:
        """The labels, and where the sensors were recording."""
        start = day * self.per_day
        index = start + np.arange(days * self.per_day).reshape(days, -1)
        recorded = self.diary.has_events[day : day + days, None] & (index >= self.first) & (index <= self.last)
        truth = np.where(recorded, self.labels.grid(start, days, self.per_day), -1)
        return truth, recorded

    def _table(self, state: Ints, first: Ints, stop: Ints) -> Table:
        cuts = offsets_from_starts(changes(state) | (first != np.roll(stop, 1)))
        state, first, stop = state[cuts[:-1]], first[cuts[:-1]], stop[cuts[1:] - 1]
        start, end = (each[state >= 0] * float(self.slice_s) + self.diary.first_day * DAY_S for each in (first, stop))
        times = self.diary.time_columns(start, start, end)
        duration_s = times["end_time"] - times["start_time"]
        return Table({**times, "activity": self.states[state[state >= 0]], "duration_s": duration_s})
