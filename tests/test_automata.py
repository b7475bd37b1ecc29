import itertools
import math
import random
import re
from collections import Counter
from statistics import NormalDist

import pytest
from aalpy.learning_algs import run_RPNI
from hypothesis import given
from hypothesis import strategies as st

from wander.wander_plugin.activities.automaton import Automaton
from wander.wander_plugin.activities.hierarchy import CellModel
from wander.wander_plugin.activities.inference import blue_star, rpni, tolerated_errors
from wander.wander_plugin.activities.similarity import (
    Comparer,
    characterising_suffixes,
    global_similarity,
    graph_of,
    language_similarity,
    structural_similarity,
)

# Tomita's seven languages by their definitions, each with the size of its smallest automaton without a dead end.
TOMITA = [
    (lambda s: "0" not in s, 1),
    (lambda s: bool(re.fullmatch("(10)*", s)), 2),
    (lambda s: not re.search("(?<!1)1(11)*0(00)*(?!0)", s), 4),
    (lambda s: "000" not in s, 3),
    (lambda s: s.count("0") % 2 == s.count("1") % 2 == 0, 4),
    (lambda s: (s.count("0") - s.count("1")) % 3 == 0, 3),
    (lambda s: bool(re.fullmatch("0*1*0*1*", s)), 4),
]


def words(longest, symbols="01"):
    return ["".join(word) for size in range(longest + 1) for word in itertools.product(symbols, repeat=size)]


def samples(labelled):
    return Counter(s for s, label in labelled if label), Counter(s for s, label in labelled if not label)


@st.composite
def automata(draw):
    states = draw(st.integers(1, 6))
    row = st.dictionaries(st.sampled_from("abc"), st.integers(0, states - 1), min_size=1)
    return Automaton([draw(row) for _ in range(states)], [draw(st.booleans()) for _ in range(states)])


@pytest.mark.parametrize(("belongs", "states"), TOMITA)
def test_rpni_recovers_the_tomita_languages(belongs, states):
    learnt = rpni(*samples([(s, belongs(s)) for s in words(8)]))
    assert len(learnt.minimal) == states
    assert all(learnt.accepts(s) == belongs(s) for s in words(12))


@pytest.mark.parametrize("belongs", [each for each, _ in TOMITA])
def test_blue_star_sees_through_wrong_labels(belongs):
    chance = random.Random(1)
    strings = ["".join(chance.choices("01", k=chance.randint(0, 15))) for _ in range(3000)]
    noisy = samples([(s, belongs(s) != (chance.random() < 0.05)) for s in strings[:2000]])
    learnt, unseen = blue_star(*noisy, 0.025), set(strings[2000:]) - set(strings[:2000])
    assert sum(learnt.accepts(s) == belongs(s) for s in unseen) >= 0.95 * len(unseen)
    assert len(learnt) <= len(rpni(*noisy)) / 3


@given(st.dictionaries(st.text("abc", max_size=7), st.booleans(), max_size=40))
def test_rpni_is_consistent_with_its_sample(labelled):
    for learnt in (rpni(*samples(labelled.items())), blue_star(*samples(labelled.items()), 0.5)):
        assert {s: learnt.accepts(s) for s in labelled} == labelled


def test_rpni_agrees_with_aalpy():
    labelled = [(s, s.count("a") % 3 == 1 and "cc" not in s) for s in words(6, "abc")]
    theirs = run_RPNI([(tuple(s), label) for s, label in labelled], "dfa", print_info=False)
    number = {state: index for index, state in enumerate(theirs.states)}
    assert number[theirs.initial_state] == 0
    rows = [{symbol: number[to] for symbol, to in state.transitions.items()} for state in theirs.states]
    assert rpni(*samples(labelled)).minimal == Automaton(rows, [s.is_accepting for s in theirs.states]).minimal


def test_a_string_of_both_classes_is_positive_for_rpni_and_follows_the_majority_for_blue_star():
    assert rpni({"4": 1}, {"4": 9}).accepts("4")
    assert not blue_star({"4": 1}, {"4": 9}, 0.25).accepts("4")


def test_rpni_without_negatives_has_one_state_and_only_the_symbols_seen():
    assert rpni({"ab": 1, "bba": 2}, {}) == Automaton([{"a": 0, "b": 0}], [True])


@pytest.mark.parametrize(("errors", "strings"), [(0, 50), (7, 50), (100, 2000)])
def test_tolerated_errors_meet_the_test_of_two_proportions(errors, strings):
    critical = NormalDist().inv_cdf(0.975)
    before, after = errors / strings, (errors + tolerated_errors(errors, strings, critical)) / strings
    mean = (before + after) / 2
    assert after > before
    assert after - before == pytest.approx(critical * math.sqrt(2 * mean * (1 - mean) / strings))


def residual(automaton, state, strings):
    return tuple(accepts_from(automaton, state, s) for s in strings)


def accepts_from(automaton, state, string):
    for symbol in string:
        if (state := automaton.transitions[state].get(symbol)) is None:
            return False
    return automaton.accepting[state]


@given(automata())
def test_the_minimal_automaton_keeps_the_language_and_its_suffixes_tell_all_states_apart(automaton):
    minimal = automaton.minimal
    assert residual(minimal, 0, words(6, "abc")) == residual(automaton, 0, words(6, "abc"))
    signatures = {residual(minimal, state, characterising_suffixes(minimal)) for state in range(len(minimal))}
    assert len(signatures) == len(minimal)
    assert all(map(any, signatures)) or not any(minimal.accepting)


@given(automata(), automata(), st.integers(0, 1))
def test_language_similarity_is_the_f_measure_on_the_tests_written_out(reference, other, extra):
    minimal, symbols = reference.minimal, sorted(reference.minimal.alphabet | other.minimal.alphabet)
    cover = {minimal.state_after(s): s for s in reversed(words(5, symbols)) if minimal.state_after(s) >= 0}
    prefixes = {start + middle for start in cover.values() for middle in words(extra + 1, symbols)}
    tests = [prefix + suffix for prefix in prefixes for suffix in characterising_suffixes(minimal)]
    ours, theirs = ([each.accepts(s) for s in tests] for each in (reference, other))
    both = sum(a and b for a, b in zip(ours, theirs))
    expected = 2 * both / (sum(ours) + sum(theirs)) if any(ours + theirs) else float(minimal == other.minimal)
    assert language_similarity(reference, other, extra) == pytest.approx(expected)


def matching(weights, rows, columns):
    if len(rows) > len(columns):
        return matching({(b, a): value for (a, b), value in weights.items()}, columns, rows)
    totals = (sum(weights[pair] for pair in zip(rows, order)) for order in itertools.permutations(columns, len(rows)))
    return max(totals) / len(columns) if columns else 1.0


GRAPHS = st.integers(1, 5).flatmap(lambda n: st.tuples(*[st.sets(st.integers(0, n - 1)).map(tuple)] * n))


@given(GRAPHS, GRAPHS)
def test_structural_similarity_is_neighbour_matching_by_brute_force(a, b):
    into_a, into_b = ([[i for i, row in enumerate(g) if j in row] for j in range(len(g))] for g in (a, b))
    x = dict.fromkeys(itertools.product(range(len(a)), range(len(b))), 1.0)
    for _ in range(100):
        old, x = x, {(i, j): (matching(x, into_a[i], into_b[j]) + matching(x, a[i], b[j])) / 2 for i, j in x}
        if max(abs(x[pair] - old[pair]) for pair in x) < 1e-4:
            break
    assert structural_similarity(a, b) == pytest.approx(matching(x, range(len(a)), range(len(b))))


@given(automata())
def test_an_automaton_is_wholly_like_itself(automaton):
    assert language_similarity(automaton, automaton) == 1
    assert structural_similarity(graph_of(automaton), graph_of(automaton)) == 1


def test_global_similarity_follows_equation_4():
    def cell(**subcells):
        return CellModel(Automaton([dict.fromkeys(subcells, 0)], [True]), [], [], subcells)

    # b is refined in both, c in one and never visited by the other, and d in neither.
    ours = {"": cell(b=3, c=2, d=1), "b": cell(e=3), "c": cell(e=2)}
    theirs = {"": cell(b=3, d=1), "b": cell(e=1, f=2)}
    top = 2 * 3 / (4 + 3)  # Of the tests '', b, c and d, we accept four and they three.
    in_b = 2 * 2 / (2 + 3)
    language, structure = top + 0.6 * (in_b - top) + 0.2 * (0 - top), 0.8
    found = global_similarity(list(Comparer().locals(ours, theirs)), gamma=0.25)
    assert found == pytest.approx((language, structure, 0.25 * language + 0.75 * structure))
