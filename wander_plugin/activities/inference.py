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

    def merge_first(blue: int) -> bool:
        return any(tree.fold(red, blue, 0, keep=True) for red in tree.red)

    return tree.settle(merge_first, lambda _: 0, progress)


def blue_star(positives: Sample, negatives: Sample, significance: float, progress: Progress = silent) -> Automaton:
    """Sebban and Janodet's Blue*: a merge may add errors, unless their rise is statistically significant.

    The blue state that most strings pass goes first, and takes the merge with the fewest errors and the most agreement.
    """
    tree = _Tree(positives, negatives)
    strings, critical = sum(positives.values()) + sum(negatives.values()), NormalDist().inv_cdf(1 - significance)

    def merge_best(blue: int) -> bool:
        allowed, best, chosen = tolerated_errors(tree.errors, strings, critical), (math.inf, 0), None
        for red in tree.red:
            if (outcome := tree.fold(red, blue, min(allowed, best[0]))) is not None and outcome < best:
                best, chosen = outcome, red
        if chosen is not None:
            tree.fold(chosen, blue, allowed, keep=True)
        return chosen is not None

    return tree.settle(merge_best, lambda state: -tree.passing(state), progress)


def tolerated_errors(errors: int, strings: int, critical: float) -> float:
    """The most errors that a merge may add: the root of `p2 - p1 = u * sqrt(2 p (1 - p) / N)`, times N."""
    share = critical**2 / max(strings, 1)
    a, b, c = 1 + share / 2, share * (2 * errors - strings), 2 * share * errors * (errors - strings)
    return (math.sqrt(b * b - 4 * a * c) - b) / (2 * a)


class _Tree:
    """States are numbered in the alphabetical order of their prefixes."""

    def __init__(self, positives: Sample, negatives: Sample) -> None:
        transitions: list[dict[str, int]] = [{}]
        depths, ends = [0], {}
        for string in sorted({*positives, *negatives}):
            state = depth = 0
            for symbol in string:
                if symbol not in transitions[state]:
                    break
                state, depth = transitions[state][symbol], depth + 1
            if depth < len(string):
                transitions[state][string[depth]] = len(transitions)
                transitions += [{symbol: to} for to, symbol in enumerate(string[depth + 1 :], len(transitions) + 1)]
                transitions.append({})
                depths += range(depth + 1, len(string) + 1)
                state = len(transitions) - 1
            ends[string] = state
        self.transitions, self._depths = transitions, depths
        self.positives, self.negatives = [0] * len(transitions), [0] * len(transitions)
        for counts, sample in ((self.positives, positives), (self.negatives, negatives)):
            for string, count in sample.items():
                counts[ends[string]] = count
        self.errors = sum(min(count, negatives.get(string, 0)) for string, count in positives.items())
        self.red: dict[int, int] = {0: 0}  # Each red state's number in the result.
        self._edge: dict[int, tuple[dict[str, int], str]] = {}  # What leads to each blue state.
        self._grafts: list[tuple[int, str]] = []
        self._absorbed = 0

    def settle(self, merge: Callable[[int], bool], rank: Callable[[int], int], progress: Progress) -> Automaton:
        """Offer each blue state to `merge`, by rank and then by prefix. One that is not merged turns red."""
        blues: list[tuple[int, int, int]] = []
        fresh = [(0, symbol) for symbol in self.transitions[0]]
        while fresh or blues:
            for state, symbol in fresh:
                child = self.transitions[state][symbol]
                self._edge[child] = self.transitions[state], symbol
                heapq.heappush(blues, (rank(child), self._depths[child], child))
            progress(self._absorbed / len(self.transitions))
            blue = heapq.heappop(blues)[-1]
            if not merge(blue):
                self.red[blue] = len(self.red)
                fresh = [(blue, symbol) for symbol in self.transitions[blue]]
            else:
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

        None if it adds more errors than allowed. Otherwise, with `keep`, the merge stays.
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
        if keep and added <= allowed:
            self._grafts, self.errors, self._absorbed = grafts, self.errors + added, self._absorbed + len(pairs)
        else:
            for target, symbol in grafts:
                del transitions[target][symbol]
            for target, plus, minus in counted:
                positives[target] -= plus
                negatives[target] -= minus
            row[edge] = blue
        return None if added > allowed else (added, -united)
