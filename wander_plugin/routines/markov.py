"""A hidden Markov model of binary features, and naive Bayes. Each day has a model of its own."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Bools, Floats, Ints

PSEUDO_COUNT = 0.01


class Counts(NamedTuple):
    """The first axis of each is the day."""

    slices: Floats  # By state.
    active: Floats  # By state, and by each of the three parts of `with_past` and sensor.
    moves: Array  # By state and next state.

    @classmethod
    def of(cls, features: Array, state: Ints, states: int) -> Counts:
        """`features` is from `with_past`; `state` by day and slice, and -1 where it is not known."""
        days = len(state)
        member = (state[:, None, :] == np.arange(states)[:, None]).astype(np.float32)
        move = (np.arange(days)[:, None] * states + state[:, :-1]) * states + state[:, 1:]
        moves = np.bincount(move[(state[:, :-1] >= 0) & (state[:, 1:] >= 0)], minlength=days * states**2)
        active = member @ features.transpose(0, 2, 1)
        return cls(member.sum(axis=2, dtype=float), active.astype(float), moves.reshape(days, states, states))

    def log_prior(self) -> Floats:
        """A state that was never seen is out of reach."""
        shares = self.slices / np.maximum(self.slices.sum(axis=1, keepdims=True), 1)
        return np.where(shares > 0, np.log(np.maximum(shares, 1e-30)), -1e30)

    def log_moves(self) -> Floats:
        moves = self.moves + PSEUDO_COUNT
        return np.where(self.slices[:, None, :] > 0, np.log(moves / moves.sum(axis=2, keepdims=True)), -1e30)

    def naive_bayes(self, features: Array) -> Ints:
        """The likeliest state of each slice on its own."""
        on = self._share_on()
        constant = np.log1p(-on).sum(axis=2) + self.log_prior()
        return _weighted(np.log(on / (1 - on)), features[:, : on.shape[2]], constant).argmax(axis=1)

    def log_likelihood(self, features: Array) -> Array:
        """By day, state and slice, given the slice before.

        Were slices independent, a sensor that stays as it is would be fresh evidence every minute, and an hour of
        nothing would outweigh all that is known of how long activities last.
        """
        now, before, both = np.split(self.active, 3, axis=2)
        on = self._share_on()
        stays, rises = (both + on) / (before + 1), (now - both + on) / (self.slices[:, :, None] - before + 1)
        rise_odds, rests = np.log(rises / (1 - rises)), np.log1p(-rises)
        weights = (rise_odds, np.log1p(-stays) - rests, np.log(stays / (1 - stays)) - rise_odds)
        return _weighted(np.concatenate(weights, axis=2), features, rests.sum(axis=2))

    def _share_on(self) -> Floats:
        return (np.split(self.active, 3, axis=2)[0] + PSEUDO_COUNT) / (self.slices[:, :, None] + 2 * PSEUDO_COUNT)


def with_past(on: Bools) -> Array:
    """From flags by day, sensor and slice: those of the slice, of the slice before, and of both, as 0 and 1."""
    before = np.concatenate((on[:, :, :1], on[:, :, :-1]), axis=2)
    return np.concatenate((on, before, on & before), axis=1).astype(np.float32)


def _weighted(weights: Floats, features: Array, constant: Floats) -> Array:
    sums: Array = weights.astype(np.float32) @ features
    sums += constant[:, :, None].astype(np.float32)
    return sums


def viterbi(log_prior: Floats, log_moves: Floats, log_likelihood: Array) -> Ints:
    """The likeliest path through each day, for all days at once."""
    best = np.ascontiguousarray(log_likelihood.transpose(2, 1, 0))
    moves = np.ascontiguousarray(log_moves.transpose(1, 2, 0), dtype=best.dtype)
    best[0] += log_prior.T
    for step in range(1, len(best)):
        best[step] += (best[step - 1][:, None, :] + moves).max(axis=0)
    path, day = np.empty((len(best), len(log_prior)), dtype=np.int64), np.arange(len(log_prior))
    path[-1] = best[-1].argmax(axis=0)
    for step in range(len(best) - 2, -1, -1):
        path[step] = (best[step] + moves[:, path[step + 1], day]).argmax(axis=0)
    return path.T
