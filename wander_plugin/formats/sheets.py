"""A table as it was saved: where its header is, and its cells as text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import Array, Ints
from ..labels import as_text
from ..progress import Progress, silent
from .formulas import unescaped
from .names import KNOWN, key

HEAD_ROWS = 100
_VALUE = re.compile(r"[-+]?[.,]?\d[\d\s.,:/+TZ_-]*[NSEW]?")


class Rows(NamedTuple):
    """Columns of trimmed text, as UTF-8 bytes or as objects. Empty rows are left out."""

    line: Ints
    columns: list[Array]
    broken: Ints  # The lines whose cells do not match the header.


class Sheet(Protocol):
    names: list[str]

    def read(self, indices: Sequence[int], progress: Progress = silent) -> Rows: ...


class Header(NamedTuple):
    names: list[str]
    first_row: int  # Where the data begins.
    known: int  # How many names are usual ones.


def find_header(rows: Sequence[Sequence[str]]) -> Header:
    """The row most like a header, below any title. Without one, columns are `field_1` and so on, as in QGIS."""
    cells = [[cell.strip() for cell in row] for row in rows]
    values = [sum(bool(_VALUE.fullmatch(cell)) for cell in row) for row in cells]
    filled = [len(set(row) - {""}) for row in cells]
    widest = max(filled, default=0)
    data = next((i for i, count in enumerate(values) if count and filled[i] > max(2, widest / 2)), len(cells))
    above = [i for i in range(min(data + 1, len(cells))) if filled[i] and not values[i]]
    known = {i: len({key(cell) for cell in cells[i]} & KNOWN) for i in above}
    best = max(above, key=lambda i: (2 * filled[i] > widest, known[i], filled[i]), default=None)
    if best is None or (not known[best] and 2 * filled[best] <= widest):
        return Header([f"field_{i + 1}" for i in range(max(map(len, cells), default=0))], 0, 0)
    names = [unescaped(cell) for cell in cells[best]]
    while not names[-1]:
        names.pop()
    first = best + 1
    # Under the header there may be units, or a rule of dashes.
    if first < len(cells) - 1 and not re.search(r"\d", "".join(cells[first])) and values[first + 1]:
        first += 1
    return Header(_distinct(names), first, known[best])


def joined(parts: Sequence[Array]) -> Array:
    """Parts of one column of text, some of which may be bytes and some objects."""
    if any(part.dtype == object for part in parts):
        return np.array([as_text(value) for part in parts for value in part.tolist()], dtype=object)
    return np.concatenate(parts) if parts else np.zeros(0, dtype="S1")


def _distinct(names: list[str]) -> list[str]:
    seen: set[str] = set()
    for index, name in enumerate(names):
        name = name or f"field_{index + 1}"
        while name.lower() in seen:
            name = f"{name}_{index + 1}"
        names[index] = name
        seen.add(name.lower())
    return names
