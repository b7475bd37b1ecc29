"""Delimited text, cut into cells a block at a time. The csv module reads only the head: it is too slow for the rest."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import IO, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ..arrays import Array, Ints
from ..errors import WanderError
from ..progress import Progress, silent
from .settings import MAX_RECORD_CHARACTERS
from .sheets import HEAD_ROWS, Header, Rows, find_header, joined

BLOCK = 2**20
WIDEST_FIXED = 128  # Bytes. A column with a longer cell is held as objects.
# Text, but not markup or JSON.
TABLE_MARK = r"\A(?![^\w<{]*[<{]|%PDF)([^\x01-\x08\x0e-\x1a]{200}|[^\x01-\x08\x0e-\x1a]*\x1a?\Z)"
NEWLINE, QUOTE, SPACE = b'\n" '


class Dialect(NamedTuple):
    separator: str
    width: int
    fewest: int  # A row with fewer cells is broken.
    padded: bool = False  # Several separators in a row count as one.


def as_text_stream(stream: IO[bytes], encoding: str = "") -> IO[str]:
    try:
        return io.TextIOWrapper(stream, encoding.strip() or "utf-8-sig", errors="replace")
    except LookupError:
        raise WanderError(f"ENCODING '{encoding}' is not known. Use a name such as windows-1252 or utf-16.") from None


class Delimited:
    """A sheet that can be read once. `size` is the length of the text, if known, for progress."""

    def __init__(self, text: IO[str], size: int = 0) -> None:
        self._blocks, self._size = blocks(text), size
        head = next(self._blocks, "")
        lines = head.split("\n", HEAD_ROWS)[:HEAD_ROWS]
        readings = [_reading(lines, each) for each in "\t;|," if each in head]
        if not any(header.known > 1 or share > 0.5 for header, _, share in readings):
            readings.append(_reading(lines, " "))
        header, self._dialect, _ = max(readings, key=lambda each: (each[0].known, each[2] > 0.5, each[1].width))
        self.names, self.first_line = header.names, header.first_row + 1
        self._head = "".join(head.split("\n", header.first_row)[header.first_row :])

    def read(self, indices: Sequence[int], progress: Progress = silent) -> Rows:
        return next(self.chunks(indices, np.inf, progress))

    def chunks(self, indices: Sequence[int], size: float, progress: Progress = silent) -> Iterator[Rows]:
        """One or more, each of about `size` rows."""
        parts: list[Rows] = []
        line, done = self.first_line, 0
        for block in chain([self._head], self._blocks):
            if parts and sum(len(part.line) for part in parts) >= size:
                yield _together(parts)
                parts = []
            parts.append(split(block, self._dialect, indices, line))
            line, done = line + block.count("\n"), done + len(block)
            progress(done / max(done, self._size, 1))
        yield _together(parts)


def _together(parts: list[Rows]) -> Rows:
    columns = [joined(column) for column in zip(*(part.columns for part in parts))]
    return Rows(np.concatenate([p.line for p in parts]), columns, np.concatenate([p.broken for p in parts]))


def blocks(text: IO[str]) -> Iterator[str]:
    """Whole lines, about a megabyte at a time, without the NULs that some loggers pad their cells with."""
    while block := text.read(BLOCK):
        block += _line(text)
        if '"' in block and block.count('"') % 2:
            # A quoted cell may run on over some lines.
            for _ in range(HEAD_ROWS):
                block += (line := _line(text))
                if line.count('"') % 2:
                    break
        yield block.replace("\n\0\n", "\n").replace("\0", "") if "\0" in block else block


def split(block: str, dialect: Dialect, indices: Sequence[int], first_line: int) -> Rows:
    """The chosen columns of some whole lines."""
    if dialect.padded:
        block = _unpadded(block, dialect.separator)
    raw = block.encode(errors="replace") + (b"" if block.endswith("\n") else b"\n")
    data, separator = np.frombuffer(raw + bytes(WIDEST_FIXED), np.uint8), ord(dialect.separator)
    stops = np.flatnonzero((data == separator) | (data == NEWLINE))
    last = np.flatnonzero(data[stops] == NEWLINE)
    line = np.arange(first_line, first_line + len(last))
    if quoted := b'"' in raw:
        newlines = stops[last]
        stops = stops[np.searchsorted(_quotes(raw, data, separator), stops) % 2 == 0]
        last = np.flatnonzero(data[stops] == NEWLINE)
        line = first_line + np.searchsorted(newlines, np.append(0, stops[last[:-1]] + 1))
    starts, first = np.append(0, stops[:-1] + 1), np.append(0, last[:-1] + 1)
    if quoted or b" " in raw or (b"\t" in raw and dialect.separator != "\t"):
        _trim(data, starts, stops, quoted)
    so_far = np.append(0, np.cumsum(stops > starts))
    filled = so_far[last + 1] > so_far[first]
    spills = so_far[last + 1] > so_far[np.minimum(first + dialect.width, last + 1)]
    broken = filled & (spills | (last - first + 1 < dialect.fewest))
    first, last = first[filled & ~broken], last[filled & ~broken]
    columns = []
    for index in indices:
        cell = np.minimum(first + index, last)
        begin = starts[cell]
        columns.append(_cells(raw, data, begin, (stops[cell] - begin) * (first + index <= last), quoted))
    return Rows(line[filled & ~broken], columns, line[broken])


def _line(text: IO[str]) -> str:
    line = text.readline(MAX_RECORD_CHARACTERS)
    if len(line) == MAX_RECORD_CHARACTERS:
        raise WanderError(f"A line is longer than the limit of {MAX_RECORD_CHARACTERS:,} characters.")
    return line


def _reading(lines: list[str], separator: str) -> tuple[Header, Dialect, float]:
    """What the head of the file is with this separator, and the share of its rows that the separator cuts."""

    def cells(line: str) -> list[str]:
        return next(csv.reader([line[:50_000]], delimiter=separator, skipinitialspace=separator != " "), [])

    def widths(rows: list[list[str]]) -> list[int]:
        return [len(row) for row in rows[header.first_row :] if any(row)]

    rows = [cells(line) for line in lines]
    header, padded = find_header(rows), False
    if separator == " " or (separator == "\t" and any(any(row[len(header.names) :]) for row in rows)):
        tight = [cells(_unpadded(line, separator)) for line in lines]
        closer = find_header(tight)
        fitting = [len(row) == len(closer.names) for row in tight[closer.first_row :] if row]
        if padded := separator == " " or sum(fitting) > 0.9 * len(fitting):
            rows, header = tight, closer
    width, found = len(header.names), widths(rows)
    short = sorted(count for count in found if count < width)
    # Some programs leave off a row's empty last cells. Elsewhere a short row has been cut off.
    fewest = short[len(short) // 10] if len(short) > max(1, len(found) // 5) else width
    share = sum(count > 1 for count in found) / len(found) if found else float(width > 1)
    return header, Dialect(separator, width, fewest, padded), share


def _unpadded(text: str, separator: str) -> str:
    return re.sub(f"(?m)^{separator}|{separator}$", "", re.sub(f"{separator}[ {separator}]+", separator, text))


def _quotes(raw: bytes, data: Array, separator: int) -> Array:
    """Where quoted text opens and closes, in turn. A stray quote is a character like any other."""
    quotes, edges = np.flatnonzero(data == QUOTE), (separator, NEWLINE, QUOTE, 0)
    opening, closing = quotes[::2], quotes[1::2]
    if len(opening) == len(closing) and np.isin(np.append(data[opening - 1], data[closing + 1]), edges).all():
        return quotes
    edge = re.escape(bytes([separator, NEWLINE]))
    cell = re.compile(rb'(?<![^%b]) *("[^"]*(?:""[^"]*)*") *(?=[%b])' % (edge, edge))
    return np.array([at for match in cell.finditer(raw) for at in match.span(1)], dtype=np.int64) - 0.5


def _trim(data: Array, starts: Ints, stops: Ints, quoted: bool) -> None:
    """Moves the cells' ends past blanks and their quotes."""
    for ends, inside, step in ((starts, 0, 1), (stops, -1, -1)):
        cells = np.flatnonzero(data[ends + inside] <= SPACE)
        for _ in range(WIDEST_FIXED):
            cells = cells[(starts[cells] < stops[cells]) & (data[ends[cells] + inside] <= SPACE)]
            if not len(cells):
                break
            ends[cells] += step
    if quoted:
        wrapped = (data[starts] == QUOTE) & (data[stops - 1] == QUOTE) & (stops - starts > 1)
        starts += wrapped
        stops -= wrapped
        _trim(data, starts, stops, False)


def _cells(raw: bytes, data: Array, starts: Ints, lengths: Ints, quoted: bool) -> Array:
    width = int(lengths.max(initial=1))
    if width <= WIDEST_FIXED:
        cells = as_strided(data, (len(raw), width), (1, 1))[starts]
        if lengths.min(initial=width) < width:
            cells *= np.arange(width, dtype=np.uint8) < lengths.astype(np.uint8)[:, None]
        if not (quoted and (cells == QUOTE).any()):
            return cells.view(f"S{width}").ravel()
    spans = zip(starts.tolist(), (starts + lengths).tolist())
    return np.array([raw[start:stop].replace(b'""', b'"').decode() for start, stop in spans], dtype=object)
