"""Results as columns, ready for any writer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Array, Floats, Ints, offsets_from_counts, ranges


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


def stack_tables(tables: Sequence[Table]) -> Table:
    """The rows of one or more tables that have the same columns, one after another."""
    columns = {name: np.concatenate([table[name] for table in tables]) for name in tables[0].columns}
    shapes = [table.shapes for table in tables if table.shapes is not None]
    if not shapes:
        return Table(columns)
    x, y, counts = (np.concatenate(each) for each in zip(*((s.x, s.y, np.diff(s.offsets)) for s in shapes)))
    return Table(columns, Shapes(x, y, offsets_from_counts(counts)))
