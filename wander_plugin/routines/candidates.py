"""Sets of names that may be a routine: maximal episodes of a folding window, and their intersections."""

from __future__ import annotations

import numpy as np

from ..arrays import Array, Bools, Floats, Ints, offsets_from_counts, ranges
from .settings import DiscoverSettings

MAX_EPISODES = 32_768  # Of more, evenly spread blocks are used to propose candidates. All are used to judge them.
BLOCK = 256
PAIRS, EPISODES_A_PAIR = 48, 8
MAX_CANDIDATES = PAIRS * (1 + EPISODES_A_PAIR * (EPISODES_A_PAIR + 1) // 2)
BITS_SET = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).sum(axis=1).astype(np.uint8)


def maximal_episodes(time: Floats, span_s: float, capacity: int) -> tuple[Ints, Ints]:
    """The first event and the size of each window that no other window contains."""
    first = np.arange(len(time))
    stop = np.minimum(np.searchsorted(time, time + span_s, side="right"), first + capacity)
    maximal = np.diff(stop, prepend=0) > 0
    return first[maximal], (stop - first)[maximal]


def propose(time: Floats, name: Ints, settings: DiscoverSettings) -> list[tuple[int, ...]]:
    """At most MAX_CANDIDATES sets of two or more names, the most promising first.

    Called on the events that the routines found so far have left, its episodes are the differences between the
    original ones and those routines.
    """
    first, size = maximal_episodes(time, settings.window_s, settings.window_events)
    if len(first) > MAX_EPISODES:
        blocks = np.linspace(0, len(first) - BLOCK, MAX_EPISODES // BLOCK).astype(np.int64)
        sample = ranges(blocks, np.full(len(blocks), BLOCK))
        first, size = first[sample], size[sample]
    if not len(first):
        return []
    names, code = np.unique(name[ranges(first, size)], return_inverse=True)
    # An empty column parts episodes that share no event.
    column = np.cumsum(1 + (first >= np.append(np.inf, (first + size)[:-1]))) - 1
    holds = np.zeros((len(names), column[-1] + 1), dtype=bool)
    holds[code, np.repeat(column, size)] = True
    # The share of windows that hold a name, were the names independent and the windows spread over all the time.
    share = holds.sum(axis=1) / max(len(first), min((time[-1] - time[0]) / settings.window_s, 4 * len(first)))
    sets = _intersections(holds, share * np.sqrt(len(first)), settings.min_occurrences)
    if not len(sets):
        return []
    support = _support(sets, holds)
    promise = _surprise(support, sets @ np.log(share) + np.log(len(first))) - sets.sum(axis=1) * np.log(len(names))
    order = np.argsort(-promise, kind="stable")
    order = order[(support[order] >= settings.min_occurrences) & (promise[order] > 0)]
    return [tuple(names[members].tolist()) for members in sets[order]]


def _intersections(holds: Bools, frequency: Floats, least: int) -> Bools:
    """For the pairs of names that most often go together: the pair, some episodes with it, and their intersections.

    The product of two frequencies is how many episodes would hold both names by chance.
    """
    weights = holds.astype(np.float32)
    kept_on = (holds[:, 1:] & holds[:, :-1]).astype(np.float32)
    together = np.triu(weights @ weights.T - kept_on @ kept_on.T, 1)
    one, other = np.nonzero(together >= least)
    surprise = _surprise(together[one, other], np.log(frequency[one] * frequency[other]))
    best = np.argsort(-surprise, kind="stable")[:PAIRS]
    one, other = one[best], other[best]
    both = holds[one] & holds[other]
    both[:, 1:] &= ~both[:, :-1]
    counts = both.sum(axis=1)
    picks = offsets_from_counts(counts)[:-1, None] + counts[:, None] * np.arange(EPISODES_A_PAIR) // EPISODES_A_PAIR
    episodes = holds.T[np.nonzero(both)[1][picks]]
    left, right = np.triu_indices(EPISODES_A_PAIR)
    single = np.eye(len(holds), dtype=bool)
    sets = np.vstack(((episodes[:, left] & episodes[:, right]).reshape(-1, len(holds)), single[one] | single[other]))
    packed = np.ascontiguousarray(np.packbits(sets, axis=1))
    return sets[np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True)[1]]


def _support(sets: Bools, holds: Bools) -> Ints:
    """How many runs of episodes contain each set. Neighbouring episodes overlap, so a run counts once."""
    members = np.nonzero(sets)[1]
    starts = offsets_from_counts(sets.sum(axis=1))[:-1]
    padded = np.pad(holds, ((0, 0), (1, 1 + -(holds.shape[1] + 1) % 64)))

    def count(flags: Bools) -> Ints:
        words = np.ascontiguousarray(np.packbits(flags, axis=1)).view(np.uint64)
        contained = np.ascontiguousarray(np.bitwise_and.reduceat(words[members], starts))
        total: Ints = BITS_SET[contained.view(np.uint8)].sum(axis=1, dtype=np.int64)
        return total

    return count(padded[:, 1:]) - count(padded[:, 1:] & padded[:, :-1])


def _surprise(count: Array, log_expected: Array) -> Floats:
    """The log-likelihood ratio of a Poisson count that exceeds its expectation, and 0 for one that does not."""
    excess = np.maximum(np.log(np.maximum(count, 1e-9)) - log_expected, 0)
    ratio: Floats = count * (excess - 1 + np.exp(-excess))
    return ratio
