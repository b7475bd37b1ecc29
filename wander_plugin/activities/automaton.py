"""Deterministic finite automata over strings of one-character symbols."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

NOWHERE = -1


@dataclass(frozen=True)
class Automaton:
    """State 0 is the start. A missing transition rejects."""

    transitions: Sequence[dict[str, int]]
    accepting: Sequence[bool]

    def __len__(self) -> int:
        return len(self.transitions)

    @cached_property
    def alphabet(self) -> frozenset[str]:
        return frozenset().union(*self.transitions)

    def state_after(self, string: str) -> int:
        state, transitions = 0, self.transitions
        for symbol in string:
            if (state := transitions[state].get(symbol, NOWHERE)) == NOWHERE:
                break
        return state

    def accepts(self, string: str) -> bool:
        state = self.state_after(string)
        return state != NOWHERE and self.accepting[state]

    @cached_property
    def minimal(self) -> Automaton:
        """The smallest automaton of the same language, without dead ends. Equal languages give equal results."""
        symbols = sorted(self.alphabet)
        # Moore's refinement. The row that is added last, and so found at NOWHERE, is the dead end.
        rows = [[row.get(symbol, NOWHERE) for symbol in symbols] for row in (*self.transitions, {})]
        block, blocks = [*map(int, self.accepting), 0], 0
        while blocks < (blocks := len(set(block))):
            seen: dict[tuple[int, ...], int] = {}
            block = [seen.setdefault((own, *(block[to] for to in row)), len(seen)) for own, row in zip(block, rows)]
        members, number, transitions = [0], {block[0]: 0}, []
        for member in members:
            living = {symbol: to for symbol, to in zip(symbols, rows[member]) if block[to] != block[NOWHERE]}
            for to in living.values():
                if number.setdefault(block[to], len(members)) == len(members):
                    members.append(to)
            transitions.append({symbol: number[block[to]] for symbol, to in living.items()})
        return Automaton(transitions, [self.accepting[member] for member in members])
