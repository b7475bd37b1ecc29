"""Gathers the readers' batches into compact columns, and sets aside the rows that cannot be fixes."""

from __future__ import annotations

import time as system_time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Floats
from ..errors import AmbiguousDates, WanderError
from ..labels import as_text, encode_labels
from ..tracks.times import read_times
from ..tracks.timetext import as_bytes
from ..tracks.zones import DAY_S
from .batch import Batch, Fault
from .cells import refuse_bare_degrees
from .settings import ImportSettings, PersonFrom

EARLIEST_S = 347_155_200.0  # 1981. Clocks that were never set show 1970, or the start of GPS in 1980.
FLUSH_ROWS = 20_000
KEPT = {"x": "f8", "y": "f8", "time": "f8", "accuracy_m": "f8", "utc_offset_s": "f4", "origin": "i4", "mode": "i4"}
MEASURES = ("x", "y", "time", "accuracy_m", "utc_offset_s")
REJECTED = {"origin": "i4", "line": "i8", "time": "f8", "fault": "u1"}

ToDegrees = Callable[[Floats, Floats], tuple[Floats, Floats]]


class Origin(NamedTuple):
    """What a run of rows has in common."""

    file: int
    sheet: str
    person: str | None  # As the file itself states it.
    guessed_person: bool
    planar: bool
    stand_in: bool


class Growing:
    """A column that grows in place, and takes no memory while its values are all the same."""

    def __init__(self, kind: str) -> None:
        self._kind, self._bytes, self._count = np.dtype(kind), bytearray(), 0

    def add(self, values: Array) -> None:
        size, added = self._kind.itemsize, values.astype(self._kind).tobytes()
        if len(self._bytes) > size:
            self._bytes += added
        elif added != (self._bytes or added[:size]) * len(values):
            self._bytes = self._bytes * self._count + added
        elif not self._bytes:
            self._bytes += added[:size]
        self._count += len(values)

    def take(self) -> Array:
        """Read-only if its values are all the same."""
        column, self._bytes = np.frombuffer(self._bytes, self._kind), bytearray()
        return column if len(column) == self._count else np.broadcast_to(column, self._count)


class Collector:
    def __init__(self, settings: ImportSettings, to_degrees: ToDegrees | None) -> None:
        self.settings, self.to_degrees = settings, to_degrees
        self.origins: dict[Origin, int] = {}
        self.modes: dict[str, int] = {}
        self.kept = {name: Growing(kind) for name, kind in KEPT.items()}
        self.rejected = {name: Growing(kind) for name, kind in REJECTED.items()}
        self.unreadable_time = ""  # The first one, as an example.
        self._pending: list[dict[str, Array | float]] = []
        self._pending_rows = 0
        self._undecided: list[tuple[int, Batch]] = []
        self._examples: dict[tuple[str, ...], list[Array]] = {}

    def add(self, file: int, batch: Batch) -> None:
        if not len(batch.line):
            return
        if batch.planar and self.to_degrees is not None:
            x, y = self.to_degrees(batch.x, batch.y)
            batch = batch._replace(x=x, y=y, planar=False)
        elif batch.planar:
            refuse_bare_degrees(batch.x, batch.y)
        if batch.header:
            self._examples.setdefault(batch.header, []).append(
                as_bytes(batch.time[:: len(batch.line) // 20 + 1]).copy()
            )
        try:
            self._add(file, batch if batch.time.dtype.kind == "f" else self._timed(batch, batch.time))
        except AmbiguousDates:
            self._undecided.append((file, batch))

    def finish(self) -> list[tuple[int, str]]:
        """A day's file may not show which number is the day, but the others with its header do. Gives those left."""
        failures = []
        examples = {header: np.unique(np.concatenate(parts)) for header, parts in self._examples.items()}
        for file, batch in self._undecided:
            others = examples.get(batch.header, np.zeros(0, dtype="S1"))
            try:
                self._add(file, self._timed(batch, np.append(as_bytes(batch.time), others[:: len(others) // 2000 + 1])))
            except WanderError as error:
                failures.append((file, str(error)))
        self._flush()
        return failures

    def mode_codes(self, values: Array) -> Array:
        labels, codes = encode_labels(values)
        return np.array([*(self.modes.setdefault(label, len(self.modes)) for label in labels), -1])[codes]

    def _timed(self, batch: Batch, written: Array) -> Batch:
        count = len(batch.line)
        settings = self.settings.times if batch.header else replace(self.settings.times, time_format="")
        person = None if batch.person is None or len(written) > count else encode_labels(batch.person)[1]
        time, clock = read_times(written, settings, person=person, has_longitude=True)
        time = time[:count]
        if not self.unreadable_time and np.isnan(time).any():
            self.unreadable_time = as_text(batch.time[np.isnan(time)][:1].tolist()[0])[:60]
        if clock.solar or clock.zone is not None:
            return batch._replace(time=time)
        return batch._replace(time=time, utc_offset_s=clock.offset_s(time, np.arange(count)))

    def _add(self, file: int, batch: Batch) -> None:
        def origin(person: str | None) -> int:
            key = Origin(file, batch.sheet, person, batch.guessed_person, batch.planar, batch.stand_in)
            return self.origins.setdefault(key, len(self.origins))

        if batch.utc_offset_s is not None:
            batch = batch._replace(
                utc_offset_s=np.where(np.abs(batch.utc_offset_s) < DAY_S, batch.utc_offset_s, np.nan)
            )
        fault = 0 if batch.fault is None else batch.fault
        origins: Array | int
        if batch.person is None or self.settings.person_from in (PersonFrom.FOLDER, PersonFrom.FILE_NAME):
            origins = origin(None)
        else:
            people, codes = encode_labels(batch.person)
            origins = np.array([*map(origin, people), origin("")], dtype=np.int32)[codes]
            fault = np.where((codes < 0) & (fault == 0), np.uint8(Fault.NO_PERSON), fault)
        self._pending.append(
            {
                **{name: np.nan if (value := getattr(batch, name)) is None else value for name in MEASURES},
                "line": batch.line,
                "origin": origins,
                "fault": fault,
                "planar": batch.planar,
                "mode": -1 if batch.mode is None else self.mode_codes(batch.mode),
            }
        )
        self._pending_rows += len(batch.line)
        if self._pending_rows >= FLUSH_ROWS:
            self._flush()

    def _flush(self) -> None:
        """Many small files are checked together."""
        columns = {
            name: np.empty(self._pending_rows, kind) for name, kind in {**KEPT, **REJECTED, "planar": "?"}.items()
        }
        start = 0
        for part in self._pending:
            rows = slice(start, start := start + np.size(part["line"]))
            for name, column in columns.items():
                column[rows] = part[name]
        self._pending, self._pending_rows = [], 0
        x, y, time, fault, on_earth = (*(columns[name] for name in ("x", "y", "time", "fault")), ~columns["planar"])
        time[~(np.abs(time) < 1e11)] = np.nan
        columns["time"] = np.rint(time * 1000) / 1000
        accuracy_m = columns["accuracy_m"]
        accuracy_m[(accuracy_m < 0) | np.isinf(accuracy_m)] = np.nan
        for reason, rows_at_fault in (
            (Fault.NO_POSITION, np.isnan(x) | np.isnan(y)),
            (Fault.POSITION_OUT_OF_RANGE, on_earth & ((np.abs(y) > 90) | (x < -180) | (x > 360))),
            (Fault.ZERO_POSITION, on_earth & (x == 0) & (y == 0)),
            (Fault.NO_READABLE_TIME, np.isnan(time)),
            (Fault.IMPLAUSIBLE_DATE, on_earth & ((time < EARLIEST_S) | (time > system_time.time() + 366 * DAY_S))),
        ):
            fault[rows_at_fault & (fault == 0)] = reason
        x[on_earth & (x > 180)] -= 360
        for store, chosen in ((self.kept, fault == 0), (self.rejected, fault != 0)):
            for name, growing in store.items():
                growing.add(columns[name][chosen])
