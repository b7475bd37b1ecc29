"""Reads the public automata problems: Graphviz automata and Abbadingo samples."""

import re
from collections import Counter

from wander.wander_plugin.activities.automaton import Automaton


def read_dot(path):
    text = path.read_text()
    states = dict(re.findall(r"^s(\d+) \[(.*)\]", text, re.MULTILINE))
    transitions = [{} for _ in states]
    for state, to, symbol in re.findall(r'^s(\d+) -> s(\d+) +\[label="?(\w)', text, re.MULTILINE):
        transitions[int(state)][symbol] = int(to)
    return Automaton(transitions, ["double" in states[str(state)] for state in range(len(states))])


def read_abbadingo(path):
    """Pairs of a string and whether it is positive."""
    rows = (line.split() for line in path.read_text().splitlines()[1:])
    return [("".join(symbols), label == "1") for label, _, *symbols in rows]


def samples(labelled):
    """The positive and the negative strings of such pairs."""
    return [Counter(string for string, label in labelled if label == wanted) for wanted in (True, False)]
