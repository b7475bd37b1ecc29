"""Results as columns, ready for any writer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .arrays import Array, Floats, Ints, offsets_from_counts, ranges
from .progress import checkpoint


@dataclass(frozen=True)
class Shapes:
    """One point, line or ring for each row, in the coordinates of the tracks' space."""

    x: Floats
    y: Floats
    offsets: Ints

    @classmethod
    def points(cls, x: Floats, y: Floats) -> Shapes:
        return cls(x, y, np.arange(len(x) + 1))

    @classmethod
    def rectangles(cls, west: Floats, south: Floats, east: Floats, north: Floats) -> Shapes:
        x = np.column_stack((west, east, east, west, west)).ravel()
        y = np.column_stack((south, south, north, north, south)).ravel()
        return cls(x, y, np.arange(len(west) + 1) * 5)


@dataclass(frozen=True)
class Table:
    """Equally long columns. Times are epoch seconds; NaN and None mean NULL.

    `source_rows` names the input row behind each row, where the input's own fields go along.
    """

    columns: dict[str, Array]
    shapes: Shapes | None = None
    source_rows: Ints | None = None

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def take(self, chosen: Array) -> Table:
        """These rows, by index or by mask."""
        rows, shapes = np.arange(len(self))[chosen], self.shapes
        if shapes is not None:
            counts = np.diff(shapes.offsets)[rows]
            points = ranges(shapes.offsets[rows], counts)
            shapes = Shapes(shapes.x[points], shapes.y[points], offsets_from_counts(counts))
        columns = {name: column[rows] for name, column in self.columns.items()}
        return Table(columns, shapes, None if self.source_rows is None else self.source_rows[rows])


class Share(NamedTuple):
    """A figure that is part of a whole, in a form that can be added up over people."""

    part: float
    whole: float


def stack_tables(tables: Sequence[Table]) -> Table:
    """The rows of one or more tables that have the same columns, one after another."""
    columns = {name: np.concatenate([table[name] for table in tables]) for name in tables[0].columns}
    shapes = [table.shapes for table in tables if table.shapes is not None]
    if not shapes:
        return Table(columns)
    x, y, counts = (np.concatenate(each) for each in zip(*((s.x, s.y, np.diff(s.offsets)) for s in shapes)))
    return Table(columns, Shapes(x, y, offsets_from_counts(counts)))


def join_columns(parts: Sequence[Array]) -> Array:
    """Parts of one column. If only some hold their text as bytes, all become objects."""
    checkpoint()
    parts = [part for part in parts if len(part)] or parts[:1]
    if len(kinds := {part.dtype.kind for part in parts}) > 1 and kinds & {"S", "O"}:
        values = (value for part in parts for value in part.tolist())
        return np.array([value.decode() if isinstance(value, bytes) else value for value in values], dtype=object)
    joined: Array = (np.ma.concatenate if any(map(np.ma.isMaskedArray, parts)) else np.concatenate)(parts)
    return joined
