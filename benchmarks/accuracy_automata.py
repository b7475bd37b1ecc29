"""Scores RPNI and Blue* on a folder of Graphviz automata over 0 and 1, such as Tomita's seven."""

import argparse
import itertools
import random
from pathlib import Path

import numpy as np
from automata_files import read_dot, samples

from wander.wander_plugin.activities.inference import blue_star, rpni
from wander.wander_plugin.activities.settings import LearnSettings

WRONG_SHARE, STRINGS, LONGEST, RUNS = 0.05, 2000, 15, 10

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--significance", type=float, default=LearnSettings.significance)
options = parser.parse_args()


def noisy_run(truth, seed):
    """Accuracy on unseen strings and states, of Blue* and then of RPNI."""
    chance = random.Random(seed)
    strings = ["".join(chance.choices("01", k=chance.randint(0, LONGEST))) for _ in range(2 * STRINGS)]
    sample = samples([(each, truth.accepts(each) != (chance.random() < WRONG_SHARE)) for each in strings[:STRINGS]])
    unseen = set(strings[STRINGS:]) - set(strings[:STRINGS])
    learnt = blue_star(*sample, options.significance), rpni(*sample)
    return [
        (np.mean([each.accepts(string) == truth.accepts(string) for string in unseen]), len(each)) for each in learnt
    ]


short = ["".join(word) for size in range(9) for word in itertools.product("01", repeat=size)]
print(f"automaton  RPNI exact | {WRONG_SHARE:.0%} wrong labels: Blue* accuracy (worst), states | RPNI accuracy, states")
for path in sorted(options.folder.glob("*.dot")):
    truth = read_dot(path)
    exact = rpni(*samples([(each, truth.accepts(each)) for each in short])).minimal == truth.minimal
    runs = np.array([noisy_run(truth, seed) for seed in range(RUNS)])
    (accuracy, states), (rpni_accuracy, rpni_states) = runs.mean(axis=0)
    blue = f"{accuracy:.3f} ({runs[:, 0, 0].min():.3f}) {states:5.1f}"
    print(f"{path.stem:11}{exact!s:11}| {blue} | {rpni_accuracy:.3f} {rpni_states:5.1f}")
