"""Discrete Fréchet distance (Eiter and Mannila 1994) and dynamic time warping, for many pairs at once.

Both fill a table in which a cell depends on its left, upper and upper left neighbours. The cells of one antidiagonal
do not depend on each other, so each array operation does a whole antidiagonal for a batch of similarly sized pairs.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..arrays import Bools, Floats, Ints, changes, offsets_from_starts
from ..progress import Progress, part, silent
from .curves import Curves, arc_m, norms

DIAGONAL_CELLS = 24_000  # Of a batch, so that its arrays stay in the processor's cache.
BATCH_POINTS = 1_000_000
SIZE_STEP = 1.4  # Curves in a batch differ in size by no more than this factor.
PRUNE_EVERY = 8  # Antidiagonals.
KEPT_SHARE = 0.5  # When fewer of a batch's pairs can still meet their limit, the others are dropped.
FLAT_M = 100_000.0  # Up to here, chord and arc agree to 0.001%.


def coupling_m(
    curves: Curves, one: Ints, other: Ints, limit_m: Floats, *, summed: bool, progress: Progress = silent
) -> Floats:
    """The least largest, or least summed, distance between coupled points. Infinite where it is over the limit."""
    swap = curves.counts[one] > curves.counts[other]
    short, long = np.where(swap, other, one), np.where(swap, one, other)
    cells = curves.counts[short] * curves.counts[long]
    metres, done, total = np.empty(len(one)), 0, cells.sum()
    far = _far_apart(curves, one, other) if summed and curves.on_earth else np.zeros(len(one), dtype=bool)
    for batch in _batches(curves.counts[short], curves.counts[long], far, narrow=bool(np.isfinite(limit_m).all())):
        stage = part(progress, done / total, (done := done + cells[batch].sum()) / total)
        metres[batch] = _sweep(curves, short[batch], long[batch], limit_m[batch], summed, far[batch[0]], stage)
    if curves.on_earth and not summed:
        metres = np.where(np.isfinite(metres), arc_m(metres), np.inf)
    return np.where(metres <= limit_m, metres, np.inf)


def _far_apart(curves: Curves, one: Ints, other: Ints) -> Bools:
    """Whether any two of their points may be so far apart that a sum needs arcs, which are slow."""
    low, high = curves.box
    return norms(np.maximum(high[:, one] - low[:, other], high[:, other] - low[:, one])) > FLAT_M


def _batches(rows: Ints, columns: Ints, kind: Bools, *, narrow: bool) -> Iterator[Ints]:
    """Limits leave only a narrow band of each table to fill, so more pairs then fit a batch."""
    row_class, column_class = (np.floor(np.log(np.maximum(n, 16)) / np.log(SIZE_STEP)) for n in (rows, columns))
    order = np.lexsort((rows, column_class, row_class, kind))
    classes = offsets_from_starts(changes(row_class[order], column_class[order], kind[order]))
    for start, stop in zip(classes[:-1], classes[1:]):
        alike = order[start:stop]
        fitting = min(DIAGONAL_CELLS * (3 if narrow else 1) / rows[alike].max(), BATCH_POINTS / columns[alike].max())
        yield from np.array_split(alike, min(int(np.ceil(len(alike) / fitting)), len(alike)))


def _padded(curves: Curves, chosen: Ints, turned: Bools) -> Floats:
    """Axis, point, curve. Shorter curves repeat their last point."""
    steps = np.minimum(np.arange(curves.counts[chosen].max())[:, None], curves.counts[chosen] - 1)
    index = np.where(turned, curves.last[chosen] - steps, curves.first[chosen] + steps)
    return curves.points.take(index, axis=1)


def _sweep(
    curves: Curves, one: Ints, other: Ints, limit_m: Floats, summed: bool, curved: bool, progress: Progress
) -> Floats:
    # Turning both curves round changes nothing, and a limit is passed sooner from the end where they are farther apart.
    start_m, end_m = (
        norms(curves.points[:, end[one]] - curves.points[:, end[other]]) for end in (curves.first, curves.last)
    )
    down, across = _padded(curves, one, end_m > start_m), _padded(curves, other, end_m > start_m)[:, ::-1].copy()
    height, width = down.shape[1], across.shape[1]
    last_row, last_diagonal = curves.counts[one], curves.counts[one] + curves.counts[other] - 2
    endings = set(last_diagonal.tolist())
    limit = (limit_m if summed else limit_m**2) * (1 + 1e-9)
    pruning = np.isfinite(limit).any()
    result, pair = np.full(len(one), np.inf), np.arange(len(one))
    # Row i of the table is at index i + 1, behind a row that is out of reach.
    older, old, new = np.full((3, height + 2, len(one)), np.inf)
    older[0] = 0
    costs, spare = np.empty((2, height, len(one)))
    low = high = 0
    for diagonal in range(last_diagonal.max() + 1):
        low, high = max(low, diagonal - width + 1), min(high + 1, height)
        if low >= high:
            break
        cost, term, shift = costs[: high - low], spare[: high - low], width - 1 - diagonal
        for axis in range(len(down)):
            target = term if axis else cost
            np.subtract(down[axis, low:high], across[axis, low + shift : high + shift], out=target)
            np.multiply(target, target, out=target)
            if axis:
                cost += term
        np.minimum(old[low:high], old[low + 1 : high + 1], out=term)
        np.minimum(term, older[low:high], out=term)
        if summed:
            np.sqrt(cost, out=cost)
            np.add(arc_m(cost) if curved else cost, term, out=new[low + 1 : high + 1])
        else:
            np.maximum(cost, term, out=new[low + 1 : high + 1])
        new[low] = new[high + 1] = np.inf
        if diagonal in endings:
            ending = np.flatnonzero((last_diagonal == diagonal) & (last_row > low) & (last_row <= high))
            result[pair[ending]] = new[last_row[ending], ending]
            limit[last_diagonal == diagonal] = -1
        if diagonal % PRUNE_EVERY == 0:
            progress(diagonal / (height + width))
            if pruning:
                # Every coupling touches one of two antidiagonals in a row, and its cost never falls.
                within = np.minimum(new[low + 1 : high + 1], old[low + 1 : high + 1]) <= limit
                if not len(alive := np.flatnonzero(within.any(axis=1))):
                    break
                low, high = low + int(alive[0]), low + int(alive[-1]) + 1
                if len(kept := np.flatnonzero(within.any(axis=0))) < KEPT_SHARE * len(pair):
                    down, across, old, new = (each.take(kept, axis=-1) for each in (down, across, old, new))
                    pair, limit, last_row, last_diagonal = pair[kept], limit[kept], last_row[kept], last_diagonal[kept]
                    older = np.full_like(old, np.inf)
                    costs, spare = np.empty((2, height, len(pair)))
        older, old, new = old, new, older
    return result if summed else np.sqrt(result)
