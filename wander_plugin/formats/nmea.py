"""NMEA 0183 logs: one fix for each instant, from RMC, GGA and GLL sentences of any talker."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime, timezone
from functools import reduce
from operator import xor
from typing import IO

from ..errors import WanderError
from ..tracks.zones import DAY_S
from .batch import Batch, Fault, Record, batched
from .delimited import blocks
from .settings import ImportSettings

_SENTENCE = re.compile(r"\$((?!P)[A-Z]{2}(RMC|GGA|GLL|ZDA),[^*$]*)(?:\*(\w?\w?))?")
_CLOCK = re.compile(r"([01]\d|2[0-3])([0-5]\d)([0-6]\d(?:\.\d*)?)")
_ANGLE = re.compile(r"(\d{0,3})([0-5]\d\.\d*),([NSEW])")
# Where the time, the latitude and the status stand, and the statuses of a position that is no fix.
LAYOUTS = {"RMC": (1, 3, 2, ("V",)), "GGA": (1, 2, 6, ("0", "7", "8")), "GLL": (5, 1, 6, ("V",))}


def read_nmea(text: IO[str], _settings: ImportSettings) -> Iterator[Batch]:
    return batched(_dated(_instants(text)))


def _dated(instants: Iterator[tuple[Record, float | None]]) -> Iterator[Record]:
    """GGA and GLL have no date: they take that of the instant before them, or at the start that of the first."""
    waiting: list[Record] = []
    known = None
    for record, day in instants:
        if record.time is not None and day is not None:
            known = day + record.time
        waiting.append(record)
        if known is not None:
            for each in waiting:
                if each.time is not None:
                    known += (each.time - known + DAY_S / 2) % DAY_S - DAY_S / 2
                yield each._replace(time=None if each.time is None else known)
            waiting.clear()
    if any(record.fault == Fault.NONE for record in waiting):
        raise WanderError("It has times of day but no date: there is no valid RMC or ZDA sentence.")
    yield from waiting


def _instants(text: IO[str]) -> Iterator[tuple[Record, float | None]]:
    """Each instant's best record, with its seconds since midnight as the time, and its day if one is stated."""
    best, day, now = None, None, None
    for number, line in enumerate(
        (line for block in blocks(text) for line in block.split("\n")[: -1 if block.endswith("\n") else None]), 1
    ):
        for match in _SENTENCE.finditer(line):
            try:
                clock, stated, record = _sentence(number, *match.groups())
            except (ValueError, IndexError, OverflowError):
                yield Record(number, fault=Fault.BROKEN_ROW), None
                continue
            if clock != now or clock is None:
                if best is not None:
                    yield best, day
                best, day, now = None, day if best is None and clock is not None and clock > (now or 0) else None, clock
            day = day if stated is None else stated
            if best is None or (record is not None and record.fault > best.fault):
                best = record  # If one sentence says that there is no fix, there is none.
    if best is not None:
        yield best, day


def _sentence(
    line: int, body: str, kind: str, checksum: str | None
) -> tuple[float | None, float | None, Record | None]:
    if checksum is not None and int(checksum, 16) != reduce(xor, body.encode()):
        raise ValueError
    cells = body.split(",")
    if kind == "ZDA":
        return _seconds(cells[1]), _day(cells[4], cells[3], cells[2]) if cells[4] else None, None
    time, latitude, status, void = LAYOUTS[kind]
    clock = _seconds(cells[time])
    if cells[status] in void:
        return clock, None, Record(line, time=clock, fault=Fault.MARKED_INVALID)
    day = None
    if kind == "RMC" and (date := cells[9]):
        if len(date) != 6:
            raise ValueError
        day = _day(("20" if date[4:] < "80" else "19") + date[4:], date[2:4], date[:2])
    y, x = (_degrees(",".join(cells[at : at + 2])) for at in (latitude, latitude + 2))
    return clock, day, Record(line, x, y, clock)


def _seconds(text: str) -> float | None:
    match = _CLOCK.fullmatch(text)
    return None if match is None else int(match[1]) * 3600 + int(match[2]) * 60 + float(match[3])


def _day(year: str, month: str, day: str) -> float:
    return datetime(int(year), int(month), int(day), tzinfo=timezone.utc).timestamp()


def _degrees(text: str) -> float | None:
    match = _ANGLE.fullmatch(text)
    return None if match is None else (int(match[1] or 0) + float(match[2]) / 60) * (-1 if match[3] in "SW" else 1)
