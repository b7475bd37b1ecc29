"""From the evidence to a few destinations, each with its probability and its likeliest way."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .evidence import Ways

CENTRES = 24  # The likeliest ways' ends are tried as the middle of a destination.
NEGLIGIBLE = 1e-6


class Weights(NamedTuple):
    signs: dict[str, float]
    novelty: dict[str, float]
    # These two turn a share of the weight into the chance of being right: no habit is kept every time.
    ceiling: float = 1.0
    power: float = 1.0


# By benchmarks/fit_routes.py, from trips cut at random points, so that they say nothing of where a trip was cut.
FITTED = Weights(
    signs={
        "order": 0.46,
        "exact": 2.16,
        "origin": -0.29,
        "age": -0.5,
        "backwards": -0.51,
        "hour": 2.21,
        "day": 0.34,
        "distance": -0.96,
        "directness": 1.73,
        "heading": 1.13,
    },
    novelty={"constant": 2.48, "come": -0.37},
    ceiling=0.93,
    power=0.83,
)


class Guess(NamedTuple):
    end: int  # The way whose end is the destination.
    way: int  # The likeliest of those that end near it.
    probability: float


def guesses(ways: Ways, radius_m: float, weights: Weights = FITTED) -> Iterator[Guess]:
    """The likeliest destination first. Each takes the weight of the ways that end around it from those that follow."""
    weight = np.exp(sum(weights.signs[name] * sign for name, sign in ways.signs.items()))
    weight /= weight.sum() + np.exp(sum(weights.novelty[name] * sign for name, sign in ways.novelty.items()))
    index = np.flatnonzero(weight > NEGLIGIBLE)
    weight, ends, free = weight[index], ways.ends.take(index, axis=1) / radius_m, np.ones(len(index), dtype=bool)
    weight_left = chance_left = probability = 1.0
    square = np.square(ends).sum(axis=0)
    while free.any():
        centres = np.flatnonzero(free)
        centres = centres[np.argsort(-weight[centres], kind="stable")[:CENTRES]]
        squared = square[centres, None] + square - 2 * ends[:, centres].T @ ends
        claims = weight / (1 + np.square(squared))
        best = int(claims.sum(axis=1).argmax())
        claimed, near = claims[best], squared[best] <= 1
        chance = weights.ceiling * (claimed.sum() / weight_left) ** weights.power
        probability = min(probability, chance_left * chance)
        weight_left, chance_left = weight_left - claimed.sum(), chance_left - probability
        yield Guess(index[centres[best]], index[np.argmax(weight * (near & free))], probability)
        weight, free = weight - claimed, free & ~near
