"""Learning an automaton from labelled strings by merging states: RPNI and Blue*.

Both start from the tree of the strings' prefixes. Red states are settled; a blue state is a child of a red one, and is
either merged with a red state or turns red itself.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Mapping
from statistics import NormalDist

from ..progress import Progress, silent
from .automaton import Automaton

Sample = Mapping[str, int]  # How often each string occurs.


def rpni(positives: Sample, negatives: Sample, progress: Progress = silent) -> Automaton:
    """Oncina and Garcia's RPNI: take the first merge that mixes no positive string with a negative one.

    A string that is in both samples counts as positive.

    >>> rpni({"": 1, "aa": 1}, {"a": 1, "aaa": 1}).accepts("aaaa")
    True
    """
    tree = _Tree(positives, {string: count for string, count in negatives.items() if string not in positives})

    def first_consistent(blue: int) -> int | None:
        return next((red for red in tree.red if tree.fold(red, blue, 0) is not None), None)

    return tree.settle(first_consistent, lambda state: state, progress)


def blue_star(positives: Sample, negatives: Sample, significance: float, progress: Progress = silent) -> Automaton:
    """Sebban and Janodet's Blue*: a merge may add errors, unless their rise is statistically significant.

    The blue state that most strings pass goes first, and takes the merge with the fewest errors and the most agreement.
    """
    tree = _Tree(positives, negatives)
    strings, critical = sum(positives.values()) + sum(negatives.values()), NormalDist().inv_cdf(1 - significance)

    def best_acceptable(blue: int) -> int | None:
        allowed, best, chosen = tolerated_errors(tree.errors, strings, critical), (math.inf, 0), None
        for red in tree.red:
            if (outcome := tree.fold(red, blue, min(allowed, best[0]))) is not None and outcome < best:
                best, chosen = outcome, red
        return chosen

    return tree.settle(best_acceptable, lambda state: -tree.passing(state), progress)


def tolerated_errors(errors: int, strings: int, critical: float) -> float:
    """The most errors that a merge may add: the root of `p2 - p1 = u * sqrt(2 p (1 - p) / N)`, times N."""
    share = critical**2 / max(strings, 1)
    a, b, c = 1 + share / 2, share * (2 * errors - strings), 2 * share * errors * (errors - strings)
    return (math.sqrt(b * b - 4 * a * c) - b) / (2 * a)


class _Tree:
    """States are numbered by the length of their prefix, then by its spelling."""

    def __init__(self, positives: Sample, negatives: Sample) -> None:
        self.transitions: list[dict[str, int]] = [{}]
        self.positives, self.negatives = [positives.get("", 0)], [negatives.get("", 0)]
        waiting, depth = [(string, 0) for string in sorted({*positives, *negatives}) if string], 0
        while waiting:
            longer = []
            for string, state in waiting:
                child = self.transitions[state].setdefault(string[depth], len(self.transitions))
                if child == len(self.transitions):
                    self.transitions.append({})
                    self.positives.append(0)
                    self.negatives.append(0)
                if len(string) > depth + 1:
                    longer.append((string, child))
                else:
                    self.positives[child], self.negatives[child] = positives.get(string, 0), negatives.get(string, 0)
            waiting, depth = longer, depth + 1
        self.errors = sum(map(min, self.positives, self.negatives))
        self.red: dict[int, int] = {0: 0}  # Each red state's number in the result.
        self._edge: dict[int, tuple[dict[str, int], str]] = {}  # What leads to each blue state.
        self._grafts: list[tuple[int, str]] = []
        self._absorbed = 0

    def settle(self, partner: Callable[[int], int | None], rank: Callable[[int], int], progress: Progress) -> Automaton:
        """Merge each blue state with its partner, lowest rank first; one that has none turns red."""
        blues: list[tuple[int, int]] = []
        fresh = [(0, symbol) for symbol in self.transitions[0]]
        while fresh or blues:
            for state, symbol in fresh:
                child = self.transitions[state][symbol]
                self._edge[child] = self.transitions[state], symbol
                heapq.heappush(blues, (rank(child), child))
            progress(self._absorbed / len(self.transitions))
            _, blue = heapq.heappop(blues)
            if (red := partner(blue)) is None:
                self.red[blue] = len(self.red)
                fresh = [(blue, symbol) for symbol in self.transitions[blue]]
            else:
                self.fold(red, blue, math.inf, keep=True)
                fresh = [(state, symbol) for state, symbol in self._grafts if state in self.red]
        return Automaton(
            [{symbol: self.red[to] for symbol, to in sorted(self.transitions[red].items())} for red in self.red],
            [self.positives[red] >= max(self.negatives[red], 1) for red in self.red],
        )

    def passing(self, blue: int) -> int:
        below = [blue]
        for state in below:
            below.extend(self.transitions[state].values())
        return sum(self.positives[state] + self.negatives[state] for state in below)

    def fold(self, red: int, blue: int, allowed: float, *, keep: bool = False) -> tuple[int, int] | None:
        """Try a merge: the errors that it adds and, negated, the strings that it unites with their like.

        None if it adds more errors than allowed. Only with `keep` does the tree stay changed.
        """
        transitions, positives, negatives = self.transitions, self.positives, self.negatives
        row, edge = self._edge[blue]
        row[edge] = red
        pairs, grafts, counted, added, united = [(red, blue)], [], [], 0, 0
        for target, source in pairs:
            plus, minus = positives[source], negatives[source]
            if plus or minus:
                had_plus, had_minus = positives[target], negatives[target]
                lead, had_lead = plus - minus, had_plus - had_minus
                if lead * had_lead < 0:
                    if (added := added + min(abs(lead), abs(had_lead))) > allowed:
                        break
                elif had_lead:
                    united += min(abs(lead), abs(had_lead))
                counted.append((target, plus, minus))
                positives[target], negatives[target] = had_plus + plus, had_minus + minus
            onward = transitions[target]
            for symbol, child in transitions[source].items():
                if symbol in onward:
                    pairs.append((onward[symbol], child))
                else:
                    onward[symbol] = child
                    grafts.append((target, symbol))
        if keep:
            self._grafts, self.errors, self._absorbed = grafts, self.errors + added, self._absorbed + len(pairs)
        else:
            for target, symbol in grafts:
                del transitions[target][symbol]
            for target, plus, minus in counted:
                positives[target] -= plus
                negatives[target] -= minus
            row[edge] = blue
        return None if added > allowed else (added, -united)
