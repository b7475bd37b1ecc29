"""Geohash cells as numbers. A cell of level L has L symbols, and each symbol is five bits of its code."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Floats, Ints
from ..table import Shapes
from ..tracks.space import METRES_PER_DEGREE, Space

SYMBOLS = "0123456789bcdefghjkmnpqrstuvwxyz"
BITS = 5
MAX_LEVEL = 10
# A plane is laid on the equator, this many degrees from 0/0: there the borders of all levels meet.
PLANE_SHIFT = 15.0
_BITS_OF = {symbol: f"{index:05b}" for index, symbol in enumerate(SYMBOLS)}
Square = tuple[int, int, int]  # Level, column and row.


def divisions(level: int) -> tuple[int, int]:
    """The columns and rows that cover the Earth."""
    return 2 ** ((BITS * level + 1) // 2), 2 ** (BITS * level // 2)


def cell_size(space: Space, level: int) -> tuple[float, float]:
    """A cell's width and height in the units of the space."""
    (columns, rows), unit = divisions(level), 1.0 if space.geographic else METRES_PER_DEGREE
    return 360 / columns * unit, 180 / rows * unit


def grid_position(space: Space, x: Floats, y: Floats, level: int) -> tuple[Floats, Floats]:
    """Column and row, with their fractions."""
    (width, height), (west, south) = cell_size(space, level), _corner(space)
    return (x - west) / width, (y - south) / height


def cell_codes(column: Ints, row: Ints, level: int) -> Ints:
    """The bits of column and row in turn, the column's first. Columns go round the Earth."""
    columns, rows = divisions(level)
    sides = [column % columns, np.clip(row, 0, rows - 1)]
    codes = np.zeros(len(column), dtype=np.int64)
    for bit in range(BITS * level):
        codes |= ((sides[(BITS * level - 1 - bit) % 2] >> (bit // 2)) & 1) << bit
    return codes


def cell_name(code: int, level: int) -> str:
    return "".join(SYMBOLS[(code >> (BITS * place)) % len(SYMBOLS)] for place in reversed(range(level)))


def cell_shapes(space: Space, names: Sequence[str]) -> Shapes:
    west, south = _corner(space)
    sides = []
    for name in names:
        (_, column, row), (width, height) = square_of(name), cell_size(space, len(name))
        sides.append([(west + (column + far) * width, south + (row + far) * height) for far in (0, 1)])
    return Shapes.rectangles(*np.array(sides).reshape(-1, 4).T)


def neighbourhood(name: str) -> Iterator[Square]:
    """A cell and the eight around it."""
    level, column, row = square_of(name)
    columns, _ = divisions(level)
    return ((level, (column + east) % columns, row + north) for east in (0, -1, 1) for north in (0, -1, 1))


def square_of(name: str) -> Square:
    bits = "".join(map(_BITS_OF.__getitem__, name))
    return len(name), int(f"0{bits[::2]}", 2), int(f"0{bits[1::2]}", 2)


def _corner(space: Space) -> tuple[float, float]:
    if space.geographic:
        return -180.0, -90.0
    return (-180 - PLANE_SHIFT) * METRES_PER_DEGREE, (-90 - PLANE_SHIFT) * METRES_PER_DEGREE
