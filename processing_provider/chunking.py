"""A layer that is read a chunk at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..wander_plugin.arrays import Array
from ..wander_plugin.errors import WanderError
from ..wander_plugin.labels import as_text
from ..wander_plugin.table import join_columns
from .bulk import Stored

WITNESSES = 100


def joined_chunks(chunks: Sequence[Stored]) -> Stored:
    feature_ids, x, y, *values = map(join_columns, zip(*((c.feature_ids, c.x, c.y, *c.values) for c in chunks)))
    return Stored(feature_ids, values, x, y)


def read_alike(chunks: Iterator[Stored], meaning: Callable[[Stored], Stored], name: str) -> Iterator[Stored]:
    """The meaning of each chunk, which may rest on a look at its rows, as whether a comma marks thousands does.

    Some rows of the first chunk go along with every other. If they then mean something else, the layer is refused.
    """
    first = next(chunks)
    some = np.arange(0, len(first.feature_ids), 1 + len(first.feature_ids) // WITNESSES)
    read = meaning(first)
    witnesses, expected = _rows(first, some), _spelled(_rows(read, some))
    del first
    yield read
    for chunk in chunks:
        if not (count := len(chunk.feature_ids)):
            continue
        read = meaning(joined_chunks([chunk, witnesses]))
        if _spelled(_rows(read, slice(count, None))) != expected:
            raise WanderError(
                f"From about row {chunk.feature_ids[0]:,}, {name} has its numbers or times written in another way than "
                "at its start. Write them all alike, or run each part by itself."
            )
        yield _rows(read, slice(count))


def _rows(stored: Stored, rows: Array | slice) -> Stored:
    x, y = (each[rows] if len(each) else each for each in (stored.x, stored.y))
    return Stored(stored.feature_ids[rows], [column[rows] for column in stored.values], x, y)


def _spelled(stored: Stored) -> list[list[str]]:
    return [list(map(as_text, column.tolist())) for column in (stored.x, stored.y, *stored.values)]
