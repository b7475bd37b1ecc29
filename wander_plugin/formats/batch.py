"""What a reader hands over: rows in columns, each with the line that it came from."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Floats, Ints
from ..labels import as_numbers

BATCH_RECORDS = 10_000
SAME_MODES = {"walking": "walk", "on foot": "walk", "hiking": "walk", "cycling": "bike", "biking": "bike"}


class Fault(IntEnum):
    NONE = 0
    BROKEN_ROW = 1
    MARKED_INVALID = 2
    NO_POSITION = 3
    POSITION_OUT_OF_RANGE = 4
    ZERO_POSITION = 5
    NO_READABLE_TIME = 6
    IMPLAUSIBLE_DATE = 7
    NO_PERSON = 8


class Batch(NamedTuple):
    line: Ints
    x: Floats
    y: Floats
    time: Array  # UTC seconds as floats, or else as written.
    accuracy_m: Floats | None = None
    mode: Array | None = None
    person: Array | None = None
    fault: Array | None = None
    utc_offset_s: Floats | None = None
    planar: bool = False  # x and y are not known to be degrees.
    header: tuple[str, ...] = ()  # Of a table.
    sheet: str = ""  # Of a workbook with several.
    guessed_person: bool = False  # From a column such as `id`, which gives way to a person's own folder.
    stand_in: bool = False  # Visits and waypoints, which count only where there is no track.

    @classmethod
    def broken(cls, line: Ints, sheet: str = "") -> Batch:
        nothing = np.full(len(line), np.nan)
        return cls(line, nothing, nothing, nothing, fault=np.full(len(line), Fault.BROKEN_ROW), sheet=sheet)


class Modes(NamedTuple):
    """How spans of time were travelled."""

    start: Floats
    end: Floats
    mode: Array
    for_folder: bool = False  # They hold for the files beside and below this one, not for its own fixes.


class Record(NamedTuple):
    """One fix from a format that is read piece by piece. Values are numbers or text, as they come."""

    line: int
    x: Any = None
    y: Any = None
    time: Any = None  # UTC seconds as a float, or text.
    accuracy_m: Any = None
    mode: str | None = None
    person: str | None = None
    fault: Fault = Fault.NONE
    stand_in: bool = False


def batched(records: Iterator[Record]) -> Iterator[Batch]:
    """If the file breaks off, the records before the break come first and then the error."""
    while True:
        held: list[Record] = []
        try:
            held.extend(islice(records, BATCH_RECORDS))
        except Exception:
            yield from _batches(held)
            raise
        if not held:
            return
        yield from _batches(held)


def plain_mode(name: object) -> str | None:
    """A device's word for a mode, in the spelling that the other tools use."""
    word = name.strip().lower().replace("_", " ")[:60] if isinstance(name, str) else ""
    return SAME_MODES.get(word, word) if word[:1].isalpha() and not word.startswith(("unknown", "other")) else None


def _batches(records: list[Record]) -> Iterator[Batch]:
    kinds: dict[tuple[bool, bool, bool], list[Record]] = {}
    for record in records:
        kinds.setdefault((record.stand_in, isinstance(record.time, str), record.person is None), []).append(record)
    for (stand_in, written, nameless), alike in kinds.items():
        line, x, y, time, accuracy_m, mode, person, fault, _ = zip(*alike)
        yield Batch(
            np.array(line),
            _numbers(x),
            _numbers(y),
            np.array(time, dtype=object) if written else _numbers(time),
            _numbers(accuracy_m),
            np.array(mode, dtype=object) if any(mode) else None,
            None if nameless else np.array(person, dtype=object),
            np.array(fault, dtype=np.uint8),
            stand_in=stand_in,
        )


def _numbers(values: tuple[Any, ...]) -> Floats:
    try:
        return np.fromiter((np.nan if value is None else float(value) for value in values), float, len(values))
    except (ValueError, TypeError, OverflowError):
        return as_numbers(np.array([str(value)[:64] for value in values], dtype=object))
