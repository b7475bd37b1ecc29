"""Moves against labelled periods, second by second. A move is the positive class."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Bools, Floats, Ints, changes, ratio
from ..errors import WanderError
from ..table import Table


class Spans(NamedTuple):
    person: Array  # Index into the people observed, or -1.
    start: Floats
    end: Floats

    @classmethod
    def of(cls, table: Table, people: Array, name: str) -> Spans:
        """From `start_time`, `end_time` and `person`, which may be left empty if there is one."""
        start, end = table["start_time"], table["end_time"]
        if len(bad := np.flatnonzero(~(end >= start))):
            raise WanderError(f"{name}, row {bad[0] + 1}: the period lacks a time, or ends before it starts.")
        number: dict[str | None, int] = {person: index for index, person in enumerate(people.tolist())}
        if len(people) == 1 and not any(table["person"]):
            number[None] = 0
        person = np.array([number.get(each, -1) for each in table["person"].tolist()], dtype=np.int64)
        if len(person) and len(people) and (person < 0).all():
            raise WanderError(
                f"No person in {name} is in INPUT. Check PERSON_FIELD and the person field of {name}, "
                "and that its devices were not hashed."
            )
        return cls(person, start, end)

    def take(self, wanted: Bools) -> Spans:
        return Spans(*(column[wanted] for column in self))


class Scorer:
    """Holds the truth for the people observed. `person` and `time` are the observations, sorted by both."""

    def __init__(self, people: Array, person: Array, time: Floats, truth: Table, stop_labels: str) -> None:
        self.people, self.person, self.time = people, person, time
        words = {word.strip().lower() for word in stop_labels.split(",")}
        labels = [(label or "").strip().lower() for label in truth["label"].tolist()]
        is_stop = np.array([label in words for label in labels], dtype=bool)
        labelled = np.array(list(map(bool, labels)), dtype=bool)
        if not is_stop.any():
            found = ", ".join(sorted(set(labels) - {""})[:8]) or "none"
            raise WanderError(f"No period in TRUTH is a stop. Its labels are: {found}. Set STOP_LABELS.")
        self.move_labels = sorted(set(labels) - words - {""})
        spans = Spans.of(truth, people, "TRUTH")
        self.unseen_people = len(set(truth["person"][spans.person < 0].tolist()))
        # Everyone's time is laid end to end on one axis.
        self._since, self._length = spans.start.min(), spans.end.max() - spans.start.min()
        self._stops, self._moves = (self._merged(spans.take(each)) for each in (is_stop, labelled & ~is_stop))
        self.stop_s, self.move_s = (self._by_person(each, each[1] - each[0]) for each in (self._stops, self._moves))
        clash = self._by_person(self._moves, _within(self._stops, *self._moves))
        if (clash > 0.01 * (self.stop_s + self.move_s) + 1).any():
            raise WanderError(f"TRUTH has '{people[clash.argmax()]}' both stopped and moving for {clash.max():,.0f} s.")
        if len(time) and (time.max() < self._since or time.min() > self._since + self._length):
            raise WanderError("TRUTH and INPUT share no time. Check TIME_ZONE and TIME_FORMAT.")

    def seconds(self, moves: Spans) -> tuple[Floats, Floats]:
        """Each person's seconds called a move rightly, and wrongly. Unlabelled time is neither."""
        found = self._merged(moves)
        return self._by_person(found, _within(self._moves, *found)), self._by_person(
            found, _within(self._stops, *found)
        )

    def figures(self, moves: Spans) -> dict[str, float]:
        """Over everyone's seconds together, and the mean of each person's F1."""
        right_s, wrong_s = self.seconds(moves)
        pooled = _measures(*(each.sum(keepdims=True) for each in (right_s, wrong_s, self.move_s, self.stop_s)))
        each = _f1(right_s, wrong_s, self.move_s)[self.move_s > 0]
        return {
            **{name: float(value[0]) for name, value in pooled.items()},
            "mean_f1": each.mean() if len(each) else np.nan,
        }

    def table(self, moves: Spans) -> Table:
        right_s, wrong_s = self.seconds(moves)
        columns = {
            "person": self.people,
            **_measures(right_s, wrong_s, self.move_s, self.stop_s),
            "ceiling": self.ceilings(np.arange(len(self.people))),
            "move_s": self.move_s,
            "stop_s": self.stop_s,
        }
        return Table({name: column[self.move_s + self.stop_s > 0] for name, column in columns.items()})

    def ceiling(self) -> float:
        return float(self.ceilings(np.zeros(len(self.people), dtype=np.int64), 1)[0])

    def ceilings(self, group: Ints, groups: int = 0) -> Floats:
        """The best F1 that any labelling of the steps between observations reaches, for each group of people.

        A step raises F1 if its share of moving is above half of that F1, so the two are refined in turn.
        """
        before = np.flatnonzero(~changes(self.person)[1:])
        steps = self._on_axis(Spans(self.person[before], self.time[before], self.time[before + 1]))
        right_s, wrong_s = _within(self._moves, *steps), _within(self._stops, *steps)
        move_s, group = np.bincount(group, self.move_s, groups), group[self.person[before]]
        best = np.zeros(len(move_s))
        while True:
            chosen = 2 * right_s > best[group] * (right_s + wrong_s)
            f1 = _f1(
                np.bincount(group, right_s * chosen, len(best)), np.bincount(group, wrong_s * chosen, len(best)), move_s
            )
            if not (f1 > best + 1e-12).any():
                return f1
            best = np.nan_to_num(f1)

    def _on_axis(self, spans: Spans) -> tuple[Floats, Floats]:
        start, end = (
            spans.person * (self._length + 1) + np.clip(each - self._since, 0, self._length) for each in spans[1:]
        )
        return start, end

    def _merged(self, spans: Spans) -> tuple[Floats, Floats]:
        """In order on the axis, with no second counted twice."""
        start, end = self._on_axis(spans.take(spans.person >= 0))
        order = np.argsort(start)
        start, end = start[order], np.maximum.accumulate(end[order])
        start[1:] = np.maximum(start[1:], end[:-1])
        return start, end

    def _by_person(self, spans: tuple[Floats, Floats], seconds: Floats) -> Floats:
        person = ((spans[0] + 0.5) // (self._length + 1)).astype(np.int64)
        return np.bincount(person, seconds, len(self.people)).round(3)


def _within(spans: tuple[Floats, Floats], start: Floats, end: Floats) -> Floats:
    """The seconds from each start to its end that the merged spans cover."""
    if not len(spans[0]):
        return np.zeros(len(start))
    total = np.cumsum(spans[1] - spans[0])
    curve = np.column_stack(spans).ravel(), np.column_stack((np.append(0, total[:-1]), total)).ravel()
    return np.interp(end, *curve) - np.interp(start, *curve)


def _f1(right_s: Array, wrong_s: Array, move_s: Array) -> Floats:
    return ratio(2 * right_s, right_s + wrong_s + move_s)


def _measures(right_s: Floats, wrong_s: Floats, move_s: Floats, stop_s: Floats) -> dict[str, Floats]:
    recall = ratio(right_s, move_s)
    return {
        "f1": _f1(right_s, wrong_s, move_s),
        "precision": ratio(right_s, right_s + wrong_s),
        "recall": recall,
        "balanced_accuracy": (recall + 1 - ratio(wrong_s, stop_s)) / 2,
    }
