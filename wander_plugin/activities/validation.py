"""Cross-validation as in the paper: learn from three quarters of the trips, test on the rest, and repeat."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Floats, Ints, ratio
from ..progress import Progress, part, silent
from .hierarchy import Models, learn_hierarchies
from .recognition import NO_FIT, WEIGHT_GRID, best_weights, gather_evidence, recognise
from .settings import LearnSettings
from .strings import Passes, trip_ends

TEST_SHARE = 0.25
SIGNIFICANCE_GRID = (0.25, 0.4, 0.1, 0.025)  # The first wins a tie.
INNER_RUNS = 3  # Splits within the training trips, on which weights and significance are chosen.


class Scores(NamedTuple):
    """By level (from 1), then by activity; NaN for an activity with too few trips to test."""

    f_measure: Floats
    precision: Floats
    recall: Floats
    unknown_share: Floats
    majority_f_measure: Floats
    automaton_f_measure: Floats


@dataclass(frozen=True)
class Examples:
    """Labelled trips of one person, or of everyone."""

    person: str | None
    finest_level: int
    activities: Sequence[str]
    encoded: Sequence[Passes]
    labels: Ints  # Index into `activities`.

    def take(self, trips: Ints) -> Examples:
        return replace(self, encoded=[self.encoded[trip] for trip in trips], labels=self.labels[trips])

    def learn(self, settings: LearnSettings, progress: Progress = silent) -> Models:
        if settings.search_significance:
            settings = self._searched(settings, part(progress, 0, 0.9))
        trials = []
        for run, (training, test) in enumerate(self.splits(replace(settings, runs=INNER_RUNS))):
            stage = part(progress, run / (INNER_RUNS + 1), (run + 1) / (INNER_RUNS + 1))
            trials.append((gather_evidence(training.unweighted(settings, stage), test.encoded, stage), test.labels))
        models = self.unweighted(settings, part(progress, INNER_RUNS / (INNER_RUNS + 1), 1))
        return replace(models, weights=best_weights(trials))

    def unweighted(self, settings: LearnSettings, progress: Progress = silent) -> Models:
        """Models whose weights have not been fitted: enough to compare them."""
        hierarchies = learn_hierarchies(self.encoded, self.labels, len(self.activities), settings, progress)
        trips = np.bincount(self.labels, minlength=len(self.activities)).tolist()
        ends: list[dict[tuple[str, str], int]] = [Counter() for _ in self.activities]
        for passes, label in zip(self.encoded, self.labels.tolist()):
            ends[label][trip_ends(passes)] += 1
        return Models(self.person, self.finest_level, self.activities, trips, hierarchies, ends, WEIGHT_GRID[0])

    def cross_validate(self, settings: LearnSettings, progress: Progress = silent) -> Scores:
        """The mean over the runs."""
        runs = np.full((settings.runs, len(Scores._fields), self.finest_level, len(self.activities)), np.nan)
        for run, (training, test) in enumerate(self.splits(settings)):
            stage = part(progress, run / settings.runs, (run + 1) / settings.runs)
            runs[run] = test.score(training.learn(settings, part(stage, 0, 0.8)), settings, part(stage, 0.8, 1))
        return Scores(*ratio(np.nansum(runs, axis=0), np.isfinite(runs).sum(axis=0)))

    def splits(self, settings: LearnSettings) -> Iterator[tuple[Examples, Examples]]:
        """Training and test trips, with each activity in the same proportion."""
        rng = np.random.default_rng(settings.seed)
        for _ in range(settings.runs):
            held_out = np.zeros(len(self.labels), dtype=bool)
            for activity in range(len(self.activities)):
                own = rng.permutation(np.flatnonzero(self.labels == activity))
                held_out[own[: int(len(own) * TEST_SHARE + 0.5)]] = True
            yield self.take(np.flatnonzero(~held_out)), self.take(np.flatnonzero(held_out))

    def score(self, models: Models, settings: LearnSettings, progress: Progress = silent) -> Scores:
        """A trip that comes out as unknown counts as missed."""
        activities = np.arange(len(self.activities))
        verdict = recognise(models, self.encoded, settings.fit, progress).activity[:, :, None]
        truth, said = self.labels[:, None, None] == activities, verdict == activities
        actual, right = truth.sum(axis=0), (truth & said).sum(axis=0)
        majority = activities == np.argmax(models.trips)
        scores = Scores(
            f_measure(right, said.sum(axis=0), actual),
            ratio(right, said.sum(axis=0)),
            ratio(right, actual),
            ratio((truth & (verdict == NO_FIT)).sum(axis=0), actual),
            f_measure(actual * majority, len(self.labels) * majority, actual),
            self._automaton_f_measure(models),
        )
        return Scores(*(np.where(actual > 0, np.broadcast_to(each, right.shape), np.nan) for each in scores))

    def _automaton_f_measure(self, models: Models) -> Floats:
        """The paper's measure: whether each automaton alone accepts just its activity's strings."""
        right, said, actual = np.zeros((3, self.finest_level, len(self.activities)))
        labelled = zip(self.encoded, self.labels.tolist())
        strings = Counter((cell, string, label) for passes, label in labelled for cell, string, _ in passes)
        for (cell, string, label), count in strings.items():
            if cell in models.hierarchies[0]:
                accepted = np.array([hierarchy[cell].automaton.accepts(string) for hierarchy in models.hierarchies])
                said[len(cell)] += count * accepted
                right[len(cell), label] += count * accepted[label]
                actual[len(cell), label] += count
        return f_measure(right, said, actual)

    def _searched(self, settings: LearnSettings, progress: Progress) -> LearnSettings:
        """The significance on the grid that validates best within these trips alone."""
        grid = [
            replace(settings, significance=each, search_significance=False, runs=INNER_RUNS)
            for each in SIGNIFICANCE_GRID
        ]
        return max(grid, key=lambda each: np.nansum(self.cross_validate(each, progress).f_measure[-1]))


def f_measure(right: Array, said: Array, actual: Array) -> Floats:
    """The harmonic mean of precision and recall."""
    return ratio(2 * right, said + actual)
