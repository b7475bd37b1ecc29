"""GeoLife's `.plt` tracks and `labels.txt`. All their times are UTC."""

from __future__ import annotations

from collections.abc import Iterator
from typing import IO

import numpy as np

from ..labels import as_numbers
from ..tracks.timetext import as_bytes, parse_text
from .batch import Batch, Modes
from .cells import plain_labels
from .delimited import Delimited, Dialect, blocks, split
from .settings import ImportSettings

HEADER_LINES = 6
PLT = Dialect(",", 7, 7)


def read_plt(text: IO[str], _settings: ImportSettings) -> Iterator[Batch]:
    line = 1
    for block in blocks(text):
        if line == 1:
            block, line = "".join(block.split("\n", HEADER_LINES)[HEADER_LINES:]), HEADER_LINES + 1
        rows = split(block, PLT, (0, 1, 5, 6), line)
        latitude, longitude, day, clock = rows.columns
        written = np.char.add(np.char.add(as_bytes(day), b" "), as_bytes(clock))
        yield Batch(rows.line, as_numbers(longitude), as_numbers(latitude), parse_text(written)[0])
        if len(rows.broken):
            yield Batch.broken(rows.broken)
        line += block.count("\n")


def read_labels(text: IO[str], _settings: ImportSettings) -> Iterator[Batch | Modes]:
    sheet = Delimited(text)
    rows = sheet.read([min(index, len(sheet.names) - 1) for index in range(3)])
    start, end = (parse_text(as_bytes(column))[0] for column in rows.columns[:2])
    sound = start <= end
    yield Modes(start[sound], end[sound], plain_labels(rows.columns[2][sound], "The mode"), for_folder=True)
    yield Batch.broken(np.append(rows.broken, rows.line[~sound]))
