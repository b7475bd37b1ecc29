"""A hidden Markov model of binary features, and naive Bayes. Each day has a model of its own."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Bools, Floats, Ints

PSEUDO_COUNT = 0.01


class Counts(NamedTuple):
    """The first axis of each is the day."""

    slices: Floats  # By state.
    active: Floats  # By state, and by each of the three parts of `_with_past` and sensor.
    moves: Array  # By state and next state.

    @classmethod
    def of(cls, on: Bools, state: Ints, states: int) -> Counts:
        """`on` is by day, sensor and slice; `state` by day and slice, and -1 where it is not known."""
        days = len(state)
        slices, active = np.zeros((days, states)), np.zeros((days, states, 3 * on.shape[1]))
        for day in np.flatnonzero((state >= 0).any(axis=1)):
            member = (state[day] == np.arange(states)[:, None]).astype(np.float32)
            slices[day], active[day] = member.sum(axis=1), member @ _with_past(on[day]).T
        move = (np.arange(days)[:, None] * states + state[:, :-1]) * states + state[:, 1:]
        moves = np.bincount(move[(state[:, :-1] >= 0) & (state[:, 1:] >= 0)], minlength=days * states**2)
        return cls(slices, active, moves.reshape(days, states, states))

    def log_prior(self) -> Floats:
        """A state that was never seen is out of reach."""
        shares = self.slices / np.maximum(self.slices.sum(axis=1, keepdims=True), 1)
        return np.where(shares > 0, np.log(np.maximum(shares, 1e-30)), -1e30)

    def log_moves(self) -> Floats:
        moves = self.moves + PSEUDO_COUNT
        return np.where(self.slices[:, None, :] > 0, np.log(moves / moves.sum(axis=2, keepdims=True)), -1e30)

    def naive_bayes(self, on: Bools) -> Ints:
        """The likeliest state of each slice on its own."""
        share = self._share_on()
        constant = np.log1p(-share).sum(axis=2) + self.log_prior()
        return (np.log(share / (1 - share)) @ on + constant[:, :, None]).argmax(axis=1)

    def log_likelihood(self, on: Bools) -> Array:
        """By day, state and slice, given the slice before.

        Were slices independent, a sensor that stays as it is would be fresh evidence every minute, and an hour of
        nothing would outweigh all that is known of how long activities last.
        """
        now, before, both = np.split(self.active, 3, axis=2)
        share = self._share_on()
        stays, rises = (both + share) / (before + 1), (now - both + share) / (self.slices[:, :, None] - before + 1)
        rise_odds, rests = np.log(rises / (1 - rises)), np.log1p(-rises)
        parts = (rise_odds, np.log1p(-stays) - rests, np.log(stays / (1 - stays)) - rise_odds)
        weights, constant = np.concatenate(parts, axis=2).astype(np.float32), rests.sum(axis=2, keepdims=True)
        likelihood = np.empty((*self.slices.shape, on.shape[2]), dtype=np.float32)
        for day in range(len(on)):  # One day's features fit into the processor's cache.
            likelihood[day] = weights[day] @ _with_past(on[day]) + constant[day].astype(np.float32)
        return likelihood

    def _share_on(self) -> Floats:
        return (np.split(self.active, 3, axis=2)[0] + PSEUDO_COUNT) / (self.slices[:, :, None] + 2 * PSEUDO_COUNT)


def _with_past(on: Bools) -> Array:
    """From one day's flags by sensor and slice: those of the slice, of the slice before, and of both, as 0 and 1."""
    before = np.concatenate((on[:, :1], on[:, :-1]), axis=1)
    return np.concatenate((on, before, on & before)).astype(np.float32)


def viterbi(log_prior: Floats, log_moves: Floats, log_likelihood: Array) -> Ints:
    """The likeliest path through each day, for all days at once."""
    best = np.ascontiguousarray(log_likelihood.transpose(2, 1, 0))
    moves = np.ascontiguousarray(log_moves.transpose(1, 2, 0), dtype=best.dtype)
    best[0] += log_prior.T
    for step in range(1, len(best)):
        best[step] += (best[step - 1][:, None, :] + moves).max(axis=0)
    path, first = np.empty((len(best), len(log_prior)), dtype=np.int64), np.arange(len(log_prior)) * len(moves)
    into = np.ascontiguousarray(moves.transpose(2, 1, 0)).reshape(-1, len(moves))
    path[-1] = best[-1].argmax(axis=0)
    for step in range(len(best) - 2, -1, -1):
        path[step] = (into.take(first + path[step + 1], axis=0) + best[step].T).argmax(axis=1)
    return path.T
