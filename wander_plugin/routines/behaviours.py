"""What is learned of a person: a finite action-set automaton for each behaviour, and how quiet their nights are."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, Floats, Ints
from .timing import Timing


@dataclass(frozen=True)
class Action:
    name: str
    optional: bool = False
    most_times: int = 1  # Within one occurrence.
    stray_per_day: float = 0  # How often it takes place outside any behaviour.


@dataclass(frozen=True)
class Behaviour:
    name: str
    actions: tuple[Action, ...]  # In the usual order.
    steps: Floats  # The probability of each action (column) at each step (row). What a row lacks of 1 is a skip.
    occurrences: int  # That the steps were counted in.
    longest_s: float
    timing: Timing  # If not scheduled, only its time of day counts.
    scheduled: bool
    expected: bool  # Whether to report it if it is left out or, without a schedule, left unfinished.
    extra_per_day: float = 0  # How often it usually takes place off its schedule.
    any_order: bool = False

    @cached_property
    def required(self) -> list[int]:
        return [column for column, action in enumerate(self.actions) if not action.optional]

    @cached_property
    def required_names(self) -> Array:
        return np.array([self.actions[column].name for column in self.required], dtype=object)

    def membership(self, deviation_s: Floats) -> Floats:
        """1 at the usual time, falling as a Gaussian to either side."""
        return np.exp(-0.5 * (deviation_s / self.timing.spread_s) ** 2)

    def step_probabilities(self, step: Ints) -> Floats:
        """For each occurrence, the probability of each action's step, given that it takes place.

        An action that has changed its place before, or was seen only a few times, may also take the steps nearby.
        """
        seen = self.steps / self.steps.sum(axis=0)
        looseness = 1 - seen.max(axis=0) + 0.25 / (self.occurrences + 1)
        distance = np.abs(np.arange(len(seen)) - np.arange(len(seen))[:, None])
        blurred = (np.minimum(looseness, 1) ** distance[:, :, None] * seen).sum(axis=1)
        relative: Floats = (blurred / blurred.max(axis=0))[step, np.arange(len(seen))]
        return relative


@dataclass(frozen=True)
class Night:
    start_s: float
    length_s: float
    most_events: int  # Outside behaviours, within half an hour.


@dataclass(frozen=True)
class Habits:
    behaviours: tuple[Behaviour, ...]
    night: Night | None
    events_every_day: bool  # If so, a day without events is a day without data.


@dataclass(frozen=True)
class RoutineModels:
    people: dict[str, Habits]
    long_event_s: float
    time_zone: str = ""  # That the usual times are in, if one was given.


def steps_taken(time: Floats) -> Ints:
    """The step of each action (column) in each occurrence (row), from their times.

    An absent action (NaN) skips its own step, and actions at the same instant are in the usual order.
    """
    absent = np.isnan(time)
    rank = np.argsort(np.argsort(time, axis=1, kind="stable"), axis=1)
    return np.take_along_axis(np.argsort(absent, axis=1, kind="stable"), rank, axis=1)
