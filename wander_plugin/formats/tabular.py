"""Fixes from any table, by the names of its columns: GPSLogger, Movebank, Beiwe, Qstarz, Columbus or one's own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np

from ..arrays import Array
from ..errors import WanderError
from ..labels import as_numbers, encode_labels
from . import names
from .batch import Batch, Fault
from .cells import chosen_column, find_position, listed, plain_labels
from .datetimes import TimeColumns
from .delimited import Delimited
from .settings import ImportSettings, PersonFrom
from .sheets import Sheet
from .workbooks import Worksheet

# The columns in which devices mark a row as no fix, and their words for it.
INVALID = {
    "valid": ("no fix", "nofix", "invalid", "false", "v"),
    "visible": ("false",),
    "manuallymarkedoutlier": ("true",),
    "algorithmmarkedoutlier": ("true",),
}
BEIWE_MOTION = {"timestamp", "utctime", "x", "y", "z"}  # An accelerometer's axes, not a position.


class NoTrack(WanderError):
    """The file holds something else."""


def read_delimited(text: IO[str], settings: ImportSettings) -> Iterator[Batch]:
    return read_sheet(Delimited(text), settings)


def read_workbook(sheets: Sequence[Worksheet], settings: ImportSettings) -> Iterator[Batch]:
    """Every sheet that has positions. Others hold notes and codes."""
    usable = [sheet for sheet in sheets if _has_position(sheet.names, settings)] or sheets[:1]
    for sheet in usable:
        yield from read_sheet(sheet, settings, sheet.title if len(usable) > 1 else "")


def read_sheet(sheet: Sheet, settings: ImportSettings, title: str = "") -> Iterator[Batch]:
    header = sheet.names

    def column(parameter: str, usual: str) -> int | None:
        chosen = getattr(settings, parameter.lower())
        return chosen_column(header, parameter, chosen) if chosen else names.recognise(header, usual)

    position = find_position(header, settings.x_field, settings.y_field)
    if position is None or (not position.in_degrees and set(map(names.key, header)) >= BEIWE_MOTION):
        raise NoTrack(
            f"No latitude and longitude were found; if it has them, set X_FIELD and Y_FIELD. {listed(header)}"
        )
    time = column("TIME_FIELD", f"{names.TIME} {names.DATE}")
    if time is None:
        raise WanderError(f"No time was found; set TIME_FIELD. {listed(header)}")
    times = TimeColumns.of(header, time, column("DATE_FIELD", ""))
    by_field = settings.person_from in (PersonFrom.AUTOMATIC, PersonFrom.FIELD)
    person = column("PERSON_FIELD", names.PERSON) if by_field else None
    maybe = names.recognise(header, names.MAYBE_PERSON) if by_field and person is None else None
    accuracy, mode = column("ACCURACY_FIELD", names.ACCURACY), column("MODE_FIELD", names.MODE)
    # GPSLogger repeats each time with the phone's own offset, and this plugin hands the offset on.
    local = None if settings.time_field else names.recognise(header, "timeoffset")
    offset = names.recognise(header, "utcoffsets")
    marks = {at: words for name, words in INVALID.items() if (at := names.recognise(header, name)) is not None}
    wanted = (*position.indices, *times.indices, person, maybe, accuracy, mode, local, offset, *marks)
    indices = sorted({index for index in wanted if index is not None})
    rows = sheet.read(indices)
    columns = dict(zip(indices, rows.columns))
    if maybe is not None and 2 * len(encode_labels(columns[maybe])[0]) <= max(len(rows.line), 2):
        person = maybe
    if person is not None and not settings.person_field and not len(encode_labels(columns[person])[0]):
        person = None
    fault = np.zeros(len(rows.line), dtype=np.uint8)
    for index, words in marks.items():
        labels, codes = encode_labels(columns[index])
        fault[np.array([*(label.lower() in words for label in labels), False])[codes]] = Fault.MARKED_INVALID
    x, y = position.read(header, columns)
    modes, people = (
        None if at is None else plain_labels(columns[at], f"The column {header[at]}") for at in (mode, person)
    )
    yield Batch(
        rows.line,
        x,
        y,
        columns[local] if local is not None and _are_times(columns[local]) else times.read(columns),
        accuracy_m=None if accuracy is None else as_numbers(columns[accuracy]),
        mode=modes,
        person=people,
        fault=fault,
        utc_offset_s=None if offset is None else as_numbers(columns[offset]),
        planar=not position.in_degrees,
        header=tuple(header),
        sheet=title,
        guessed_person=person is not None and person == maybe,
    )
    yield Batch.broken(rows.broken, title)


def _has_position(header: Sequence[str], settings: ImportSettings) -> bool:
    try:
        return find_position(header, settings.x_field, settings.y_field) is not None
    except WanderError:
        return False


def _are_times(values: Array) -> bool:
    return values.dtype.kind == "S" and bool((np.char.str_len(values) >= 20).all())
