"""Which activity a trip belongs to: from the states in which it leaves each activity's automata, and from its ends."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..progress import Progress, part, silent
from .geohash import neighbourhood, square_of
from .hierarchy import Models, Weights
from .settings import FitSettings
from .strings import Passes, trip_ends

NO_FIT = -1
COARSER_WEIGHT = 0.5  # Each level up counts this much of the one below.
END_WEIGHTS = np.array((0.25, 0.4, 0.35))  # The origin, the destination, and the two together.
LEAST_PROBABILITY = 0.002  # No one cell rules an activity out.
FIT_WEIGHT = 3.0  # Decides for a route that today ran one cell beside its usual string.
HABIT_TRIPS = 2
WEIGHT_GRID = [Weights(*each) for each in product((1.0, 0.5, 1.7, 0.0), (0.2, 0.1, 0.4, 0.8), (0.05, 0.0, 0.2))]


class Evidence(NamedTuple):
    """By trip, then by the finest level used (from 1), then by activity."""

    log_prior: Floats
    ends: Floats
    terminal_passes: Floats
    through_passes: Floats

    def probability(self, weights: Weights) -> Floats:
        score = self.log_prior + weights.ends * self.ends
        score = score + weights.terminal_passes * self.terminal_passes + weights.through_passes * self.through_passes
        odds = np.exp(score - score.max(axis=-1, keepdims=True))
        probability: Floats = odds / odds.sum(axis=-1, keepdims=True)
        return probability


class Verdicts(NamedTuple):
    """By trip, then by the finest level used (from 1)."""

    activity: Ints  # Or NO_FIT.
    confidence: Floats  # NaN where no model fits.
    fit: Floats


def recognise(
    models: Models, encoded: Sequence[Passes], settings: FitSettings, progress: Progress = silent
) -> Verdicts:
    evidence = gather_evidence(models, encoded, part(progress, 0, 0.5))
    own_fit = _fit(models, encoded, part(progress, 0.5, 1))
    probability = evidence._replace(log_prior=evidence.log_prior + FIT_WEIGHT * own_fit).probability(models.weights)
    fit = own_fit.max(axis=2)
    fits = fit >= settings.min_fit
    return Verdicts(
        np.where(fits, probability.argmax(axis=2), NO_FIT), np.where(fits, probability.max(axis=2), np.nan), fit
    )


def best_weights(trials: Sequence[tuple[Evidence, Ints]]) -> Weights:
    """Those on the grid that give the true labels of held-out trips the highest likelihood."""
    labels = np.concatenate([each for _, each in trials])
    if not len(labels):
        return WEIGHT_GRID[0]
    finest = Evidence(*(np.concatenate([each[:, -1] for each in kind]) for kind in zip(*(each for each, _ in trials))))
    # As in Platt's scaling, a few trips that are all right do not earn certainty.
    doubt, activities = 1 / (len(labels) + 2), finest.ends.shape[1]
    truth = (1 - doubt) * np.eye(activities)[labels] + doubt / activities
    return max(WEIGHT_GRID, key=lambda weights: (truth * np.log(finest.probability(weights) + 1e-9)).sum())


def gather_evidence(models: Models, encoded: Sequence[Passes], progress: Progress = silent) -> Evidence:
    shape = len(encoded), models.finest_level, len(models.activities)
    gains = np.zeros((2, *shape))
    priors = (np.array(models.trips) + 0.5) / (sum(models.trips) + len(models.trips) / 2)
    read: dict[tuple[str, str], Floats] = {}
    for trip, passes in enumerate(encoded):
        progress(trip / len(encoded))
        for cell, string, terminal in dict.fromkeys(passes):
            if cell in models.hierarchies[0]:
                if (cell, string) not in read:
                    read[cell, string] = _gains(models, priors, cell, string)
                gains[int(terminal), trip, len(cell)] += read[cell, string]
    for level in range(1, models.finest_level):
        gains[:, :, level] += COARSER_WEIGHT * gains[:, :, level - 1]
    ends = _ends(models, priors, [trip_ends(passes) for passes in encoded])
    return Evidence(np.broadcast_to(np.log(priors), shape), ends, gains[1], gains[0])


def _gains(models: Models, priors: Floats, cell: str, string: str) -> Floats:
    """How far this pass raises each activity's log odds."""
    gains = []
    for hierarchy, prior in zip(models.hierarchies, priors.tolist()):
        automaton, ours, others, _ = hierarchy[cell]
        state = automaton.state_after(string)
        gains.append(math.log((1 + ours[state] / prior) / (1 + others[state] / (1 - prior))))
    return np.array(gains)


def _fit(models: Models, encoded: Sequence[Passes], progress: Progress) -> Floats:
    """By trip, level and activity: the share of the trip's cells that the activity has visited.

    The next cell counts too, because a street along a border falls on one side on some days and on the other on others.
    """
    grounds = []
    for hierarchy in models.hierarchies:
        visits = {cell + symbol: count for cell, model in hierarchy.items() for symbol, count in model.subcells.items()}
        # A route may be a habit and yet too rare to be refined. Its cells then count as known throughout.
        whole = {name for name, count in visits.items() if count >= HABIT_TRIPS and name not in hierarchy}
        grounds.append((set(map(square_of, visits)), whole))
    familiar: dict[str, Bools] = {}
    sums = np.zeros((len(encoded), models.finest_level, 1 + len(grounds)))  # All cells, then each activity's.
    for trip, passes in enumerate(encoded):
        progress(trip / len(encoded))
        for name in {cell + symbol for cell, string, _ in passes for symbol in string}:
            if name not in familiar:
                around, above = list(neighbourhood(name)), [name[:level] for level in range(1, len(name))]
                strange = (squares.isdisjoint(around) and whole.isdisjoint(above) for squares, whole in grounds)
                familiar[name] = np.logical_not([False, *strange])
            sums[trip, len(name) - 1] += familiar[name]
    fit: Floats = sums[:, :, 1:] / sums[:, :, :1]
    return fit


def _ends(models: Models, priors: Floats, ends: Sequence[tuple[str, str]]) -> Floats:
    """How much likelier each activity is among the trips that share these ends. A cell starts from its parent."""
    learnt = [(*pair, activity, count) for activity, each in enumerate(models.ends) for pair, count in each.items()]
    activity, count = np.array([row[2:] for row in learnt]).T
    origins, destinations = np.array([*ends, *(row[:2] for row in learnt)]).T
    shares = np.tile(priors, (len(END_WEIGHTS), len(ends), 1))
    gains = np.zeros((len(ends), models.finest_level, len(priors)))
    for level in range(1, models.finest_level + 1):
        cells = origins.astype(f"U{level}"), destinations.astype(f"U{level}")
        for kind, keys in enumerate((*cells, np.char.add(*cells))):
            distinct, key = np.unique(keys, return_inverse=True)
            trips = np.zeros((len(distinct), len(priors)))
            np.add.at(trips, (key[len(ends) :], activity), count)
            alike = trips[key[: len(ends)]]
            shares[kind] = (alike + shares[kind]) / (alike.sum(axis=1, keepdims=True) + 1)
        gains[:, level - 1] = np.tensordot(
            END_WEIGHTS, np.log(np.maximum(shares, LEAST_PROBABILITY * priors) / priors), 1
        )
    return gains
