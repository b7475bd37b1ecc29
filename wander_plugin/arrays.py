"""Operations on ragged data: one flat array, cut into groups by `offsets` (one longer than the groups)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .progress import checkpoint

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Array = NDArray[Any]
SORT_ROWS = 100_000


def offsets_from_counts(counts: Array) -> Ints:
    return np.concatenate(([0], np.cumsum(counts, dtype=np.int64)))


def offsets_from_starts(starts: Bools) -> Ints:
    return np.append(np.flatnonzero(starts), len(starts))


def owners(offsets: Ints) -> Ints:
    """The group of each element."""
    checkpoint()
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def changes(*columns: Array) -> Bools:
    """True at the first row, and wherever a column differs from the row before."""
    checkpoint()
    changed = np.zeros(len(columns[0]), dtype=bool)
    changed[:1] = True
    for column in columns:
        changed[1:] |= column[1:] != column[:-1]
    return changed


def differences(values: Array, offsets: Ints) -> Floats:
    """Each value minus the one before it; 0 at the start of a group."""
    checkpoint()
    result = np.empty(len(values))
    np.subtract(values[1:], values[:-1], out=result[1:])
    result[offsets[:-1]] = 0
    return result


def ranges(starts: Array, counts: Array) -> Ints:
    """`arange(start, start + count)` for each pair, end to end."""
    checkpoint()
    stops = np.cumsum(counts, dtype=np.int64)
    return np.arange(stops[-1] if len(stops) else 0) + np.repeat(starts - stops + counts, counts)


def runs(mask: Bools, breaks: Bools | None = None) -> tuple[Ints, Ints]:
    """The first and last index of each run of True. A new run also begins wherever `breaks` is True."""
    continues = np.zeros(len(mask) + 1, dtype=bool)
    continues[1:-1] = mask[1:] & mask[:-1]
    if breaks is not None:
        continues[:-1] &= ~breaks
    return np.flatnonzero(mask & ~continues[:-1]), np.flatnonzero(mask & ~continues[1:])


def covered(size: int, first: Ints, last: Ints) -> Bools:
    """True inside any of the inclusive ranges, which may overlap."""
    mask = np.zeros(size, dtype=bool)
    order = np.argsort(first, kind="stable")
    first, stop = first[order], np.maximum.accumulate(last[order]) + 1
    first[1:] = np.maximum(first[1:], stop[:-1])
    mask[ranges(first, np.maximum(stop - first, 0))] = True
    return mask


def reduce_groups(operation: np.ufunc, values: Array, offsets: Ints) -> Array:
    """One value for each group. No group may be empty."""
    checkpoint()
    reduced: Array = operation.reduceat(values, offsets[:-1]) if len(values) else values[:0]
    return reduced


def group_means(values: Array, offsets: Ints) -> Floats:
    means: Floats = reduce_groups(np.add, values, offsets) / np.diff(offsets)
    return means


def group_medians(values: Array, offsets: Ints) -> Array:
    """The lower median of each group. No group may be empty."""
    return group_quantiles(values, offsets, 0.5)


def group_quantiles(values: Array, offsets: Ints, share: float) -> Array:
    """The value that far up each group's order, rounded down. No group may be empty."""
    # Two plain sorts, of the values and then of their ranks within groups, are several times quicker than lexsort.
    order = np.argsort(values)
    ranked = np.sort(owners(offsets)[order] * len(values) + np.arange(len(values)))
    wanted = offsets[:-1] + ((np.diff(offsets) - 1) * share).astype(np.int64)
    return values[order[ranked[wanted] % max(len(values), 1)]]


def group_argmax(values: Array, offsets: Ints) -> Ints:
    """The index of each group's first greatest value. No group may be empty."""
    greatest = np.flatnonzero(values == np.repeat(reduce_groups(np.maximum, values, offsets), np.diff(offsets)))
    return greatest[np.searchsorted(greatest, offsets[:-1])]


def commonest(group: Ints, code: Ints, groups: int, weight: Floats | None = None) -> tuple[Ints, Floats]:
    """Each group's code with the most rows or weight, and that total. A tie goes to the lowest code.

    Rows with a negative code do not count, and a group without any other gets -1.
    """
    counted, size = code >= 0, code.max(initial=0) + 1
    pairs, pair = np.unique(group[counted] * size + code[counted], return_inverse=True)
    totals = np.bincount(pair, None if weight is None else weight[counted], len(pairs))
    owner, candidate = np.divmod(pairs, size)
    best = group_argmax(totals, offsets_from_starts(changes(owner)))
    winner, total = np.full(groups, -1), np.zeros(groups)
    winner[owner[best]], total[owner[best]] = candidate[best], totals[best]
    return winner, total


def range_sums(values: Array, first: Array, stop: Array) -> Array:
    """`values[first:stop].sum()` for each pair."""
    checkpoint()
    running = np.concatenate(([0], np.cumsum(values)))
    sums: Array = running[stop] - running[first]
    return sums


def dot(vectors: Array, others: Array) -> Floats:
    """The dot products of vectors that are held as complex numbers."""
    products: Floats = vectors.real * others.real + vectors.imag * others.imag
    return products


def ratio(numerator: Array, denominator: Array, otherwise: float = np.nan) -> Floats:
    """The quotient, or `otherwise` where the denominator is 0."""
    shape = np.broadcast(numerator, denominator).shape
    result: Floats = np.divide(numerator, denominator, out=np.full(shape, float(otherwise)), where=denominator != 0)
    return result


def ramp(values: Array, ends: tuple[float, float]) -> Floats:
    """0 at the first end and beyond it, 1 at the second and beyond, and a straight line between."""
    rising: Floats = np.clip((values - ends[0]) / (ends[1] - ends[0]), 0, 1)
    return rising


def means_by(group: Ints, values: Array, groups: int) -> Floats:
    """The mean of the values in each group; NaN for a group that has none."""
    return ratio(np.bincount(group, values, groups), np.bincount(group, minlength=groups))


def factorize(values: Array) -> tuple[Array, Ints]:
    """The sorted distinct values, and each row's index among them. Quick where equal values sit together."""
    checkpoint()
    offsets = offsets_from_starts(changes(values))
    heads = values[offsets[:-1]]
    if len(heads) > SORT_ROWS and heads.dtype.kind in "SU":
        # Sorting millions of names takes seconds, in which nothing can cancel.
        parts = [factorize(heads[start : start + SORT_ROWS]) for start in range(0, len(heads), SORT_ROWS)]
        distinct = np.unique(np.concatenate([names for names, _ in parts]))
        codes = np.concatenate([np.searchsorted(distinct, names)[own] for names, own in parts])
    else:
        distinct, codes = np.unique(heads, return_inverse=True)
    return distinct, np.repeat(codes, np.diff(offsets))


def order_by(group: Ints, values: Array) -> Ints:
    """`lexsort((values, group))` for groups from -1 up, a few at a time: that is quicker, and can be cancelled."""
    order = np.argsort((group + 1).astype(np.min_scalar_type(group.max(initial=0) + 1)), kind="stable")
    offsets = offsets_from_starts(changes(group[order]))
    for start, stop in batches(offsets, SORT_ROWS):
        checkpoint()
        rows = order[offsets[start] : offsets[stop]]
        rows[:] = rows[np.lexsort((values[rows], group[rows]))]
    return order


def search_in_groups(values: Floats, offsets: Ints, group: Ints, wanted: Floats, *, right: bool = False) -> Ints:
    """`searchsorted` within each wanted value's own group, as an index into all of `values`."""
    low, high = offsets[group], offsets[group + 1]
    while len(undecided := np.flatnonzero(low < high)):
        middle = (low[undecided] + high[undecided]) // 2
        after = values[middle] <= wanted[undecided] if right else values[middle] < wanted[undecided]
        low[undecided[after]] = middle[after] + 1
        high[undecided[~after]] = middle[~after]
    return low


def batches(offsets: Ints, size: int) -> Iterator[tuple[int, int]]:
    """Ranges of whole groups, each with about `size` elements, to bound memory and keep Cancel quick."""
    cuts = np.unique(np.searchsorted(offsets, np.arange(0, offsets[-1], size))).tolist()
    if cuts and cuts[-1] < len(offsets) - 1:
        cuts.append(len(offsets) - 1)
    return zip(cuts[:-1], cuts[1:])
