"""How alike two automata are, in language and in structure, and two whole hierarchies (equations 1 to 4)."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..arrays import Floats, Ints
from ..progress import Progress, silent
from .automaton import NOWHERE, Automaton
from .hierarchy import Hierarchy

TOLERANCE = 1e-4
MAX_ROUNDS = 100
FEW_MATCHINGS = 24  # Up to this many are all tried at once, which is quicker than solving for each pair of states.
Graph = tuple[tuple[int, ...], ...]  # The neighbours of each state.


def language_similarity(reference: Automaton, other: Automaton, extra_states: int = 0) -> float:
    """Equation 1: the F-measure of `other` on the reference's W-method tests.

    A test is a shortest way to a state, up to `extra_states + 1` symbols, and a suffix that tells states apart.
    """
    reference, other = reference.minimal, other.minimal
    symbols = sorted(reference.alphabet | other.alphabet)
    ours, theirs = _table(reference, symbols), _table(other, symbols)
    # The prefixes are counted by the pair of states that they lead to. In the minimal automaton, the first edge into
    # a state ends its shortest way; a prefix along such an edge is in the state cover, and must not count twice.
    cover, frontier = {0: 0}, Counter[tuple[int, int]]()
    for state, row in enumerate(ours[:-1].tolist()):
        for to, their_to in zip(row, theirs[cover[state]].tolist()):
            if to == NOWHERE or to in cover:
                frontier[to, their_to] += 1
            else:
                cover[to] = their_to
    prefixes = Counter(cover.items()) + frontier
    for _ in range(extra_states):
        shorter, frontier = frontier, Counter()
        for (state, their_state), count in shorter.items():
            for pair in zip(ours[state].tolist(), theirs[their_state].tolist()):
                frontier[pair] += count
        prefixes += frontier
    suffixes = [[symbols.index(symbol) for symbol in suffix] for suffix in characterising_suffixes(reference)]
    (states, their_states), counts = np.array(list(prefixes)).T, np.array(list(prefixes.values()))
    expected = _accepts(reference, ours, states, suffixes)
    found = _accepts(other, theirs, their_states, suffixes)
    if not (accepted := ((expected + found) * counts).sum()):
        return float(reference == other)
    return float(2 * (expected * found * counts).sum() / accepted)


def characterising_suffixes(minimal: Automaton) -> list[str]:
    """Strings of which, for any two states, one is accepted from just one of them. The dead end counts as a state."""
    symbols = sorted(minimal.alphabet)
    table = _table(minimal, symbols)
    found = [("", np.append(minimal.accepting, False))]
    block = found[0][1].astype(np.int64)
    for suffix, accepted in found:
        for symbol, column in zip(symbols, table.T):
            distinct, finer = np.unique(2 * block + accepted[column], return_inverse=True)
            if len(distinct) > block.max() + 1:
                found.append((symbol + suffix, accepted[column]))
                block = finer
    return [suffix for suffix, _ in found]


def _table(automaton: Automaton, symbols: Sequence[str]) -> Ints:
    """The next state, by state and symbol. The last row, and so NOWHERE, is the dead end."""
    rows = [[row.get(symbol, NOWHERE) for symbol in symbols] for row in (*automaton.transitions, {})]
    return np.array(rows, dtype=np.int64)


def _accepts(automaton: Automaton, table: Ints, states: Ints, suffixes: Sequence[Sequence[int]]) -> Ints:
    """1 or 0, by suffix and starting state."""
    accepting, rows = np.append(automaton.accepting, False).astype(np.int64), []
    for suffix in suffixes:
        reached = states
        for symbol in suffix:
            reached = table[reached, symbol]
        rows.append(accepting[reached])
    return np.array(rows)


def graph_of(automaton: Automaton) -> Graph:
    return tuple(tuple(sorted(set(row.values()))) for row in automaton.minimal.transitions)


def structural_similarity(graph: Graph, other: Graph, progress: Progress = silent) -> float:
    """Equation 2: Nikolic's neighbour matching."""
    directions = [(_by_degree(a), _by_degree(b)) for a, b in ((graph, other), (_reversed(graph), _reversed(other)))]
    alike = np.ones((len(graph), len(other)))
    for _ in range(MAX_ROUNDS):
        previous, alike = alike, np.zeros(alike.shape)
        for ours, theirs in directions:
            for states, neighbours in ours:
                progress(0)
                for their_states, their_neighbours in theirs:
                    pairs = previous[neighbours[:, None, :, None], their_neighbours[None, :, None, :]]
                    alike[states[:, None], their_states] += _best_matching(pairs) / 2
        if np.abs(alike - previous).max() < TOLERANCE:
            break
    return float(_best_matching(alike[None, None])[0, 0])


def _reversed(graph: Graph) -> Graph:
    return tuple(tuple(source for source, onward in enumerate(graph) if state in onward) for state in range(len(graph)))


def _by_degree(graph: Graph) -> list[tuple[Ints, Ints]]:
    """The states that have equally many neighbours, with those neighbours."""
    degrees = np.array([len(neighbours) for neighbours in graph])
    groups = (np.flatnonzero(degrees == degree) for degree in np.unique(degrees))
    return [(states, np.array([graph[state] for state in states], dtype=np.int64)) for states in groups]


def _best_matching(weights: Floats) -> Floats:
    """For each matrix in the last two axes: its best one-to-one matching, over its longer side. 0/0 is 1."""
    if weights.shape[2] > weights.shape[3]:
        weights = weights.swapaxes(2, 3)
    fewer, more = weights.shape[2:]
    if not fewer:
        return np.full(weights.shape[:2], float(not more))
    if fewer == 1 or math.perm(more, fewer) <= FEW_MATCHINGS:
        best = weights[:, :, np.arange(fewer), list(permutations(range(more), fewer))].sum(axis=3).max(axis=2)
    else:
        best = np.array([[each[linear_sum_assignment(each, maximize=True)].sum() for each in row] for row in weights])
    matched: Floats = best / more
    return matched


class Local(NamedTuple):
    """One cell's part in a global similarity. The weights of all cells add up to 1."""

    cell: str
    weight: float
    language: float
    structure: float


class Comparer:
    """Remembers structural similarities, because most automata share a few small shapes."""

    def __init__(self, extra_states: int = 0) -> None:
        self.extra_states = extra_states
        self._structures: dict[tuple[Graph, ...], float] = {}

    def locals(self, reference: Hierarchy, other: Hierarchy, progress: Progress = silent) -> Iterator[Local]:
        """Equation 4, unrolled: a cell keeps the weight of the subcells that it does not hand on."""
        waiting = [("", 1.0)]
        for cell, weight in waiting:
            progress(0)
            ours, theirs, kept = reference[cell], other[cell], 0
            trips = Counter(ours.subcells) + Counter(theirs.subcells)
            total = sum(trips.values())
            for symbol, count in sorted(trips.items()):
                shared = symbol in ours.subcells and symbol in theirs.subcells
                refined = [
                    symbol in model.subcells and cell + symbol in hierarchy
                    for model, hierarchy in ((ours, reference), (theirs, other))
                ]
                if all(refined):
                    waiting.append((cell + symbol, weight * count / total))
                elif any(refined) and not shared:
                    yield Local(cell + symbol, weight * count / total, 0.0, 0.0)
                else:
                    kept += count
            if kept:
                language = language_similarity(ours.automaton, theirs.automaton, self.extra_states)
                structure = self._structure(ours.automaton, theirs.automaton, progress)
                yield Local(cell, weight * kept / total, language, structure)

    def _structure(self, automaton: Automaton, other: Automaton, progress: Progress) -> float:
        graphs = tuple(sorted((graph_of(automaton), graph_of(other))))
        if graphs not in self._structures:
            self._structures[graphs] = structural_similarity(graphs[0], graphs[1], progress)
        return self._structures[graphs]


def global_similarity(cells: Sequence[Local], gamma: float) -> tuple[float, float, float]:
    """In language, in structure, and their blend (equation 3)."""
    language = round(math.fsum(each.weight * each.language for each in cells), 12)
    structure = round(math.fsum(each.weight * each.structure for each in cells), 12)
    return language, structure, blend(language, structure, gamma)


def blend(language: float, structure: float, gamma: float) -> float:
    return structure + gamma * (language - structure)
