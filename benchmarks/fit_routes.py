"""Fits the weights of wander_plugin/routes/model.py to the trips of some people, and prints them."""

import argparse
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from streams import read_streams

from wander.wander_plugin.routes.curves import norms
from wander.wander_plugin.routes.distances import trip_curves
from wander.wander_plugin.routes.evidence import Evidence
from wander.wander_plugin.routes.model import Weights, guesses
from wander.wander_plugin.routes.prediction import cut_at
from wander.wander_plugin.routes.settings import PredictSettings
from wander.wander_plugin.tracks.trips import split_trips
from wander.wander_plugin.wandering.history import earlier_trips

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("layer", type=Path, help="fixes with person and time")
parser.add_argument("--people", nargs="+", required=True)
options, settings = parser.parse_args(), PredictSettings()

streams = read_streams(options.layer)
trips = split_trips(streams.select(np.isin(streams.people[streams.person], options.people)))
# Cut anywhere: with one share for all, the weights would learn how much of a trip is left.
seen = trips.stretches(trips.first, cut_at(trips, np.random.default_rng(0).uniform(0.05, 0.95, len(trips))))
history = earlier_trips(seen, trips)
evidence = Evidence(seen, history, settings)
truth = trip_curves(trips).points[:, trips.last] - evidence.seen_points[:, seen.last]
tested = np.flatnonzero(history.stop > history.first)
cases = [evidence.ways(trip) for trip in tested]
right = [norms(ways.ends - truth[:, [trip]]) <= settings.destination_m for trip, ways in zip(tested, cases)]


def fit_weights():
    """The greatest likelihood of the ways that end at the true destination, or of a new one where none does."""
    signs = np.hstack([np.array(list(ways.signs.values()), dtype=np.float32) for ways in cases])
    novelty = np.array([list(ways.novelty.values()) for ways in cases])
    hit, counts = np.concatenate(right), np.array(list(map(len, right)))
    starts, new = np.cumsum(counts) - counts, ~np.array(list(map(np.any, right)))

    def loss(weights):
        way, other = np.exp(weights[: len(signs)].astype(np.float32) @ signs), np.exp(novelty @ weights[len(signs) :])
        every, true = np.add.reduceat(way, starts) + other, np.add.reduceat(way * hit, starts) + other * new + 1e-30
        pull = (way * (np.repeat(1 / every, counts) - hit * np.repeat(1 / true, counts))).astype(np.float32)
        slope = np.append(signs @ pull, (other / every - other * new / true) @ novelty)
        return np.log(every / true).mean(), slope / len(cases)

    found = iter(
        minimize(loss, np.zeros(len(signs) + novelty.shape[1]), jac=True, method="L-BFGS-B").x.round(2).tolist()
    )
    return Weights(dict(zip(cases[0].signs, found)), dict(zip(cases[0].novelty, found)))


def calibrated(weights):
    """The greatest likelihood of the first destination being right, given its share of the weight."""
    first = [next(guesses(ways, settings.destination_m, weights)) for ways in cases]
    shares, outcomes = np.array([guess.probability for guess in first]), [hit[g.end] for g, hit in zip(first, right)]

    def loss(curve):
        chance = curve[0] * shares ** curve[1]
        return -np.log(np.where(outcomes, chance, 1 - chance)).mean()

    ceiling, power = minimize(loss, (0.9, 1), bounds=((0.5, 1), (0.1, 2))).x.round(2).tolist()
    return weights._replace(ceiling=ceiling, power=power)


print(calibrated(fit_weights()))
