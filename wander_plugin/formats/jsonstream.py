"""The records of a JSON file of any size, one at a time."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import IO, Any

from ..errors import WanderError
from .batch import Fault, Record
from .settings import MAX_BROKEN_RECORDS, MAX_RECORD_CHARACTERS

CHUNK = 2**20
LISTS = "locations|semanticSegments|rawSignals|timelineObjects|timelineEdits|data"
_WRAPPER = re.compile(rf'[^{{\[]*\{{(?=(?:[^{{\[]*|.*?)"(?:{LISTS})"\s*:\s*\[)', re.S)

Json = dict[str, Any]


def records(text: IO[str], convert: Callable[[int, Json], Iterator[Record]]) -> Iterator[Record]:
    """`convert` may take a record's shape for granted: one that is shaped otherwise is a broken row."""
    for line, item in _objects(text):
        try:
            found = [Record(line, fault=Fault.BROKEN_ROW)] if item is None else list(convert(line, item))
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
            found = [Record(line, fault=Fault.BROKEN_ROW)]
        yield from found


def _objects(text: IO[str]) -> Iterator[tuple[int, Json | None]]:
    """The outermost objects with their lines, inside the one that wraps the whole file if there is one.

    A broken object is None. The search goes on inside it, and so finds the next sound one.
    """
    decode = json.JSONDecoder(strict=False).raw_decode
    buffer = text.read(CHUNK).replace("\0", "")
    wrapper = _WRAPPER.match(buffer[: 2**14])
    at, counted, line, broken = wrapper.end() if wrapper else 0, 0, 1, 0
    while True:
        found = buffer.find("{", at)
        at = len(buffer) if found < 0 else found
        line += buffer.count("\n", counted, at)
        counted = at
        try:
            item, at = decode(buffer, at)
        except (ValueError, RecursionError):
            if len(buffer) - at < MAX_RECORD_CHARACTERS and (more := text.read(CHUNK)):
                buffer, at, counted = buffer[at:] + more.replace("\0", ""), 0, 0
                continue
            if found < 0:
                return
            item, at, broken = None, at + 1, broken + 1
            if broken > MAX_BROKEN_RECORDS:
                raise WanderError(
                    f"Line {line}: more than {MAX_BROKEN_RECORDS:,} records are broken. The rest is not read."
                ) from None
        yield line, item
