"""A table of who was heard when by which sensor, in order, and where the sensors are."""

from __future__ import annotations

import hashlib
import hmac
import secrets
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array, Bools, Floats, Ints, changes, differences, offsets_from_starts
from ..errors import WanderError
from ..labels import as_numbers, encode_labels
from ..progress import Progress, part, silent
from ..tracks.cleaning import UNNAMED_PERSON
from ..tracks.settings import TimeSettings
from ..tracks.space import PLANE, Space
from ..tracks.times import Clock, read_times

MAX_SENSORS = 50_000
HASH_DIGITS = 16
BATCH_ROWS = 1_000_000


@dataclass(frozen=True)
class Sensors:
    names: Array  # Text, sorted.
    x: Floats  # NaN where unknown.
    y: Floats
    space: Space = PLANE

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def placed(self) -> Bools:
        return np.isfinite(self.x) & np.isfinite(self.y)

    def index(self, names: Array) -> Ints:
        """Of each name, or -1."""
        number = {name: index for index, name in enumerate(self.names.tolist())}
        return np.array([number.get((name or "").strip(), -1) for name in names.tolist()], dtype=np.int64)

    def at(self, space: Space, names: Array, x: Floats, y: Floats) -> Sensors:
        """With the positions from a layer of sensors, whose names are text."""
        index = self.index(names)
        usable = (index >= 0) & np.isfinite(x) & np.isfinite(y)
        if space.geographic:
            usable &= (np.abs(y) <= 90) & (np.abs(x) <= 360) & ((x != 0) | (y != 0))
        index, x, y = index[usable], x[usable], y[usable]
        own_x, own_y = np.full((2, len(self)), np.nan)
        own_x[index], own_y[index] = x, y
        if len(twice := index[(own_x[index] != x) | (own_y[index] != y)]):
            raise WanderError(f"SENSORS has '{self.names[twice[0]]}' in two positions. Keep one.")
        return Sensors(self.names, own_x, own_y, space)


@dataclass(frozen=True)
class Detections:
    """In order of device, time, sequence number and sensor."""

    devices: Array  # Names.
    sensors: Sensors
    clock: Clock
    # One for each detection:
    device: Array
    time: Floats
    sensor: Array
    sequence: Array | None  # NaN where unknown.
    row: Array  # In the input.

    @cached_property
    def starts(self) -> Bools:
        return changes(self.device)

    @cached_property
    def step_s(self) -> Floats:
        step_s = differences(self.time, offsets_from_starts(self.starts))
        return np.round(step_s, 3, out=step_s)

    def keep(self, wanted: Bools) -> Detections:
        if wanted.all():
            return self
        columns = {name: getattr(self, name) for name in ("device", "time", "sensor", "sequence", "row")}
        return replace(self, **{name: column[wanted] for name, column in columns.items() if column is not None})


def sort_detections(
    columns: dict[str, Array], times: TimeSettings = TimeSettings(), progress: Progress = silent
) -> tuple[Detections, list[str]]:
    """From `time`, `sensor` and the optional `device` and `sequence` as stored, and warnings about rows left out.

    The columns are taken out of the dict one by one, so that their memory is free for the next step.
    """
    count = len(columns["time"])
    devices, device = np.array([UNNAMED_PERSON], dtype=object), np.zeros(count, dtype=np.int64)
    if "device" in columns:
        devices, device = _devices(columns.pop("device"), part(progress, 0, 0.3))
    progress(0.3)
    time, clock = read_times(columns.pop("time"), times, person=device)
    device = device.astype(np.int32)
    progress(0.6)
    sensors, sensor = _sensors(columns.pop("sensor"))
    sequence = as_numbers(columns.pop("sequence")) if "sequence" in columns else None
    faults = {"no readable time": np.isnan(time), "no device": device < 0, "no sensor": sensor < 0}
    skipped = np.logical_or.reduce(list(faults.values()))
    listed = ", ".join(f"{name}: {np.count_nonzero(rows):,}" for name, rows in faults.items() if rows.any())
    if count and skipped.all():
        raise WanderError(f"No row can be used ({listed}). Check the fields, or set TIME_FORMAT.")
    warnings = []
    if skipped.any():
        first = int(skipped.argmax()) + 1
        warnings.append(
            f"Skipped {np.count_nonzero(skipped):,} of {count:,} rows ({listed}). The first is row {first:,}."
        )
    progress(0.7)
    row, copies = _in_order(np.flatnonzero(~skipped), device, time, sensor, sequence)
    if copies:
        warnings.append(f"Skipped {copies:,} exact copies of other rows.")
    progress(0.9)
    sequence = None if sequence is None else sequence[row]
    return Detections(devices, sensors, clock, device[row], time[row], sensor[row], sequence, row), warnings


def hashed(names: Array, salt: str = "") -> Array:
    """Names that cannot be traced back without the salt. With none given, a random one is used and forgotten."""
    key = salt.encode() or secrets.token_bytes(32)
    digests = [hmac.digest(key, name.encode(), hashlib.sha256).hex()[:HASH_DIGITS] for name in names.tolist()]
    # The letter keeps a spreadsheet from reading one such as 1234e5 as a number.
    return np.array([f"d{digest}" for digest in digests], dtype=object)


def _devices(values: Array, progress: Progress) -> tuple[Array, Ints]:
    """`encode_labels` in batches: sorting millions of addresses at once takes seconds, and much memory."""
    names, codes, known = [np.zeros(0, dtype=object)], np.empty(len(values), dtype=np.int64), 0
    for start in range(0, len(values), BATCH_ROWS):
        progress(start / len(values))
        some, code = encode_labels(values[start : start + BATCH_ROWS])
        codes[start : start + BATCH_ROWS] = np.where(code < 0, -1, code + known)
        names.append(some)
        known += len(some)
    devices, device = encode_labels(np.concatenate(names))
    return devices, np.append(device, -1)[codes]


def _sensors(values: Array) -> tuple[Sensors, Array]:
    written, code = encode_labels(values)
    if len(written) > MAX_SENSORS:
        raise WanderError(
            f"SENSOR_FIELD has {len(written):,} values, and the limit is {MAX_SENSORS:,}. Is it the right one?"
        )
    names, stripped = encode_labels(np.array([name.strip() for name in written], dtype=object))
    nowhere = np.full(len(names), np.nan)
    return Sensors(names, nowhere, nowhere), np.append(stripped, -1).astype(np.int32)[code]


def _in_order(row: Ints, device: Array, time: Floats, sensor: Array, sequence: Floats | None) -> tuple[Ints, int]:
    """The rows sorted, without exact copies, and the number of those. One packed key sorts far faster than four."""
    if not len(row):
        return row, 0
    key = np.rint(time[row] * 1000).astype(np.int64)
    key -= key.min()
    if (int(key.max()) + 1) * (int(device.max()) + 1) >= 2**63:
        key = np.unique(key, return_inverse=True)[1]
    key += device[row].astype(np.int64) * (key.max() + 1)
    order = np.argsort(key)
    row, key = row[order], key[order]
    new = changes(key)
    tied = np.flatnonzero(~new | np.append(~new[1:], False))
    frame = np.zeros(len(tied)) if sequence is None else np.nan_to_num(sequence[row[tied]], nan=-1)
    order = np.lexsort((sensor[row[tied]], frame, key[tied]))
    row[tied] = row[tied[order]]
    copies = tied[~changes(key[tied], frame[order], sensor[row[tied]])]
    return np.delete(row, copies), len(copies)
