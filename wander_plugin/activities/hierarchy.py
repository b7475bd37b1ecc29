"""An activity model: an automaton for each geohash cell that enough trips pass through."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..arrays import Ints
from ..progress import Progress, part, silent
from .automaton import Automaton
from .inference import Sample, blue_star, rpni
from .settings import LearnSettings
from .strings import LAST_COARSE_LEVEL, Passes


class CellModel(NamedTuple):
    """What one activity does in one cell."""

    automaton: Automaton
    # The training passes that end in each state. One more entry, the last, counts those that the automaton lost.
    ours: Sequence[int]
    others: Sequence[int]
    subcells: dict[str, int]  # The activity's trips through each.


Hierarchy = dict[str, CellModel]  # By geohash.


class Weights(NamedTuple):
    """How much each kind of evidence counts when a trip is labelled."""

    ends: float
    terminal_passes: float
    through_passes: float


@dataclass(frozen=True)
class Models:
    """One person's activities, or everyone's. Their hierarchies have the same cells."""

    person: str | None  # None where people are pooled.
    finest_level: int
    activities: Sequence[str]
    # One for each activity:
    trips: Sequence[int]
    hierarchies: Sequence[Hierarchy]
    ends: Sequence[dict[tuple[str, str], int]]  # Its trips, by the cells of their origin and destination.
    weights: Weights

    @property
    def first_level(self) -> int:
        """The coarsest level at which the trips use more than one cell."""
        cell = ""
        while len(cell) + 1 < self.finest_level and cell in self.hierarchies[0]:
            subcells = {symbol for hierarchy in self.hierarchies for symbol in hierarchy[cell].subcells}
            if len(subcells) != 1:
                break
            cell += subcells.pop()
        return len(cell) + 1


def learn_hierarchies(
    encoded: Sequence[Passes], labels: Ints, activities: int, settings: LearnSettings, progress: Progress = silent
) -> list[Hierarchy]:
    """For each activity, with the trips of the others as its negatives."""
    strings: dict[str, list[Counter[str]]] = defaultdict(lambda: [Counter() for _ in range(activities)])
    visitors: list[Counter[str]] = [Counter() for _ in range(activities)]
    for passes, label in zip(encoded, labels.tolist()):
        progress(0)
        # A trip counts once for a string, however often it repeats it.
        distinct = {(cell, string) for cell, string, _ in passes}
        for cell, string in distinct:
            strings[cell][label][string] += 1
        visitors[label].update({cell + symbol for cell, string in distinct for symbol in string})
    subcells: dict[tuple[str, int], dict[str, int]] = defaultdict(dict)
    for activity, counts in enumerate(visitors):
        for name, count in sorted(counts.items()):
            subcells[name[:-1], activity][name[-1]] = count
    cells = _well_covered(sorted(strings), sum(visitors, Counter({"": len(encoded)})), settings)
    hierarchies: list[Hierarchy] = [{} for _ in range(activities)]
    for index, cell in enumerate(cells):
        everyone = sum(strings[cell], Counter[str]())
        stage = part(progress, index / len(cells), (index + 1) / len(cells))
        for activity, ours in enumerate(strings[cell]):
            others, visited = everyone - ours, subcells[cell, activity]
            # Strings through subcells that the activity never visits are rejected as they are: it has no such symbol.
            rivals = {string: count for string, count in others.items() if visited.keys() >= set(string)}
            if len(cell) < LAST_COARSE_LEVEL:
                automaton = rpni(ours, rivals, stage)
            else:
                automaton = blue_star(ours, rivals, settings.significance, stage)
            hierarchies[activity][cell] = CellModel(
                automaton, _endings(automaton, ours), _endings(automaton, others), visited
            )
    return hierarchies


def _well_covered(cells: Sequence[str], trips: Counter[str], settings: LearnSettings) -> list[str]:
    """The cells to refine. `cells` is sorted, so each comes after its parent."""
    refined = {""}
    for cell in cells:
        if cell[:-1] in refined and trips[cell] >= max(settings.min_trips, settings.min_coverage * trips[cell[:-1]]):
            refined.add(cell)
    return sorted(refined)


def _endings(automaton: Automaton, sample: Sample) -> list[int]:
    counts = [0] * (len(automaton) + 1)
    for string, count in sample.items():
        counts[automaton.state_after(string)] += count
    return counts
