"""A result table that is made a piece at a time, and may wait on disk."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Ints
from ..table import Shapes, Table, join_columns
from .spill import Sliced, Spill

KEY_STEP = 1024


class _Piece(NamedTuple):
    columns: dict[str, Sliced]
    shapes: tuple[Sliced, Sliced, Sliced]
    keys: Sliced
    some_keys: Ints


class Pieces:
    """Each table's `source_rows` are its keys, which must rise within it for `find`."""

    def __init__(self, spill: Spill | None = None) -> None:
        self._spill, self._rows = spill, 0
        self._pieces: list[Table | _Piece] = []

    def __len__(self) -> int:
        return self._rows

    def __iter__(self) -> Iterator[Table]:
        for piece in self._pieces:
            if isinstance(piece, Table):
                yield piece
            else:
                x, y, offsets = (each[:] for each in piece.shapes)
                columns = {name: column[:] for name, column in piece.columns.items()}
                yield Table(columns, Shapes(x, y, offsets) if len(offsets) else None, piece.keys[:])

    def add(self, table: Table) -> None:
        self._rows += len(table)
        if self._spill is None:
            self._pieces.append(table)
            return
        put, none = self._spill.put, np.zeros(0, dtype=np.int64)
        shapes = table.shapes or Shapes(np.zeros(0), np.zeros(0), none)
        keys = none if table.source_rows is None else table.source_rows
        columns = {name: put(column) for name, column in table.columns.items()}
        outline = put(shapes.x), put(shapes.y), put(shapes.offsets)
        self._pieces.append(_Piece(columns, outline, put(keys), keys[::KEY_STEP].copy()))

    def column(self, name: str) -> Iterator[Array]:
        return (piece.columns[name][:] for piece in self._pieces)

    def find(self, wanted: Ints) -> tuple[Ints, dict[str, Array]]:
        """Where in `wanted` the keys are that have a row, and those rows. Quick if the keys are close together."""
        places, parts = [], []
        order = np.argsort(wanted, kind="stable")
        rising = wanted[order]
        for piece in self._pieces:
            keys, some = (piece.source_rows,) * 2 if isinstance(piece, Table) else (piece.keys, piece.some_keys)
            if keys is None or some is None:
                raise TypeError("Only rows of the input can be found.")
            step = 1 if isinstance(piece, Table) else KEY_STEP
            low, high = np.searchsorted(some, rising[[0, -1]], side="right").tolist()
            span = slice(max(low - 1, 0) * step, high * step)
            at = np.minimum(np.searchsorted(rising, near := keys[span]), len(rising) - 1)
            found = rising[at] == near
            places.append(order[at[found]])
            parts.append({name: column[span][found] for name, column in piece.columns.items()})
        order = np.argsort(place := np.concatenate(places), kind="stable")
        return place[order], {name: join_columns([part[name] for part in parts])[order] for name in parts[0]}
