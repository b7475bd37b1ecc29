"""Rows in any order, sorted by person on disk, so that they can be taken a few people at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Ints, offsets_from_counts
from ..labels import encode_labels
from ..progress import Progress, silent
from ..table import join_columns
from .spill import Sliced, Spill

NOBODY = ""  # Stands for the rows without a person, and sorts first.


class _Chunk(NamedTuple):
    people: Sliced  # Their numbers, in order of name.
    offsets: Sliced
    columns: list[Sliced]


class RowsByPerson:
    """Each chunk is sorted as it comes, so neighbouring names are one slice of it. A person's rows stay in order."""

    def __init__(self, spill: Spill) -> None:
        self.counts: Counter[str] = Counter()
        self._spill = spill
        self._numbers: dict[str, int] = {}
        self._chunks: list[_Chunk] = []

    def add(self, person: Array, columns: Sequence[Array]) -> None:
        labels, codes = encode_labels(person)
        names, codes = [NOBODY, *labels.tolist()], codes + 1
        order = np.argsort(codes.astype(np.min_scalar_type(len(names))), kind="stable")
        counts, put = np.bincount(codes, minlength=len(names)), self._spill.put
        self.counts.update({name: count for name, count in zip(names, counts.tolist()) if count})
        people = np.array([self._numbers.setdefault(name, len(self._numbers)) for name in names])
        self._chunks.append(
            _Chunk(put(people), put(offsets_from_counts(counts)), [put(column[order]) for column in columns])
        )

    def take(self, names: Sequence[str], progress: Progress = silent) -> list[Array]:
        """The columns for these people, who must be neighbours in the order of names."""
        wanted = np.zeros(len(self._numbers), dtype=bool)
        wanted[[self._numbers[name] for name in names if name in self._numbers]] = True
        parts = []
        for index, chunk in enumerate(self._chunks):
            progress(index / len(self._chunks))
            theirs: Ints = np.flatnonzero(wanted[chunk.people[:]])
            rows = slice(*chunk.offsets[:][[theirs[0], theirs[-1] + 1]].tolist()) if len(theirs) else slice(0)
            parts.append([column[rows] for column in chunk.columns])
        return [join_columns(column) for column in zip(*parts)]

    def chunks(self, indices: Sequence[int]) -> list[list[Sliced]]:
        return [[chunk.columns[index] for index in indices] for chunk in self._chunks]


def groups_of_people(counts: Counter[str], rows: int) -> list[list[str]]:
    """The names in order, in groups of at most this many rows, or of one person."""
    groups: list[list[str]] = [[]]
    room = rows
    for name in sorted(counts):
        if counts[name] > room and groups[-1]:
            groups.append([])
            room = rows
        groups[-1].append(name)
        room -= counts[name]
    return groups
