"""Any column of times as UTC instants, with the local clock that goes with them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import tzinfo
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Floats, Ints
from ..errors import WanderError
from ..labels import as_numbers
from .settings import TimeSettings
from .timetext import as_bytes, is_date_only, parse_text
from .zones import DAY_S, clock_to_utc, find_zone, utc_offsets

UNITS_PER_SECOND = {"seconds": 1.0, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}
SPREADSHEET_1970 = 25_569  # Spreadsheets count days from 1899-12-30.
EARLIEST_S, LATEST_S = -5e9, 1e10  # 1811 to 2286: beyond them a time is a mistake.
DATES_ONLY = "The time field holds dates without a time of day ('{}'), so its rows cannot be put in order."


@dataclass(frozen=True)
class Clock:
    """How local time is told: by a zone, by each input row's own offset, by the sun, or as written."""

    zone: tzinfo | None = None
    row_offsets_s: Floats | None = None
    solar: bool = False

    def offset_s(self, time: Floats, row: Ints, longitude: Floats | None = None) -> Floats:
        """Local time minus UTC, for these instants, from these input rows."""
        if self.zone is not None:
            return utc_offsets(self.zone, time)
        if self.row_offsets_s is not None:
            return self.row_offsets_s[row]
        if self.solar and longitude is not None:
            return np.rint(longitude * (DAY_S / 360))
        return np.zeros(len(time))

    def __str__(self) -> str:
        if self.zone is not None:
            return f"Local time is in the zone {self.zone}."
        if self.row_offsets_s is not None:
            return "Local time follows the data's own UTC offsets."
        if self.solar:
            return "Local time is solar time, from the longitude. Set TIME_ZONE for clock time."
        return "Local time is the time as written."


class Signs(NamedTuple):
    """What decides a column's `Clock`: whether any readable row is so."""

    has_offset: bool
    zoneless: bool
    unstated: bool


class Survey(NamedTuple):
    """What is decided once for a column that is read in parts."""

    sample: Array
    signs: Signs


def survey_times(parts: Iterable[tuple[Array, Array | None]], sample: Array, settings: TimeSettings) -> Survey:
    """Each part holds times and their stated offsets. The sample is evenly spread over them all."""
    signs = [_signs(*_plausible(values, settings, sample), _stated(stated)) for values, stated in parts]
    return Survey(sample, Signs(*map(any, zip(*signs))))


def read_times(
    values: Array,
    settings: TimeSettings,
    *,
    person: Ints | None = None,
    stated_offsets_s: Array | None = None,
    has_longitude: bool = False,
    whole: Survey | None = None,
) -> tuple[Floats, Clock]:
    """Epoch seconds to the millisecond (NaN where NULL or unreadable), and the local clock.

    `stated_offsets_s` is the `utc_offset_s` column by which one tool hands its local time to the next.
    """
    zone = find_zone(settings.time_zone) if settings.time_zone.strip() else None
    written, offset = _plausible(values, settings, values if whole is None else whole.sample)
    stated = _stated(stated_offsets_s)
    signs = _signs(written, offset, stated) if whole is None else whole.signs
    readable = ~np.isnan(written)
    zoneless = readable & np.isnan(offset)
    offset[zoneless | ~readable] = 0
    time = written - offset
    if zone is not None:
        time[zoneless] = clock_to_utc(zone, written[zoneless], None if person is None else person[zoneless])
    time = np.rint(time * 1000) / 1000
    if zone is not None:
        return time, Clock(zone=zone)
    if signs.has_offset:
        return time, Clock(row_offsets_s=offset)
    if not signs.unstated:
        return time, Clock(row_offsets_s=stated)
    return time, Clock(solar=has_longitude and not signs.zoneless)


def _stated(offsets_s: Array | None) -> Floats | None:
    return None if offsets_s is None else as_numbers(offsets_s)


def _signs(written: Floats, offset: Floats, stated: Floats | None) -> Signs:
    readable, zoneless = ~np.isnan(written), np.isnan(offset)
    unstated = stated is None or bool((np.isnan(stated) & readable).any())
    return Signs(bool((readable & ~zoneless & (offset != 0)).any()), bool((readable & zoneless).any()), unstated)


def _plausible(values: Array, settings: TimeSettings, like: Array) -> tuple[Floats, Floats]:
    written, offset = _as_written(values, settings.time_format.strip(), like)
    written[(written < EARLIEST_S) | (written > LATEST_S)] = np.nan
    return written, offset


def _as_written(values: Array, time_format: str, like: Array) -> tuple[Floats, Floats]:
    """The format is decided by `like`: the values themselves, or a sample of the column that they are part of."""
    if values.dtype.kind == "M":
        if np.datetime_data(values.dtype)[0] == "D" and len(values):
            raise WanderError(DATES_ONLY.format(values[0]))
        return (values - np.datetime64(0, "s")) / np.timedelta64(1, "s"), np.zeros(len(values))
    if time_format.lower() in (*UNITS_PER_SECOND, "spreadsheet"):
        return _from_numbers(values, time_format.lower(), like)
    if values.dtype.kind in "iuf" and not time_format:
        return _from_numbers(values, "", like)
    texts = as_bytes(values)
    model = texts if like is values else as_bytes(like)
    filled = model[:: max(1, len(model) // 200)]
    sample = [text.decode("ascii", "replace").strip() for text in filled[filled != b""].tolist()]
    if 2 * sum(map(is_date_only, sample)) > len(sample):
        raise WanderError(DATES_ONLY.format(next(filter(is_date_only, sample))))
    numeric = sum(bool(re.fullmatch(r"\d+([.,]\d*)?([eE]\+?\d+)?", text)) for text in sample)
    if not time_format and 2 * numeric > len(sample):
        return _from_numbers(texts, "", model)
    clock, offset = parse_text(texts, time_format, None if like is values else model)
    if time_format and np.isnan(clock).all() and all(re.match(r"\d{4}-\d\d-\d\dT", text) for text in sample):
        return parse_text(texts)  # A DateTime field arrives in this form, whatever its source once looked like.
    return clock, offset


def _from_numbers(values: Array, unit: str, like: Array) -> tuple[Floats, Floats]:
    numbers = as_numbers(values)
    model = numbers if like is values else as_numbers(like)
    known = model[np.isfinite(model)]
    zoneless = np.full(len(numbers), np.nan)
    if unit == "spreadsheet":
        return (numbers - SPREADSHEET_1970) * DAY_S, zoneless
    if not unit and len(known):
        sample = np.unique(known[:: max(1, len(known) // 1000)])
        typical = float(np.median(known[:: max(1, len(known) // 1000)]))
        if 1.9e13 < typical < 2.1e13 or 1.9e11 < typical < 2.1e11:  # 20240131120000
            return parse_text(np.nan_to_num(numbers, posinf=0, neginf=0).astype(np.int64).astype("S20"))
        if 1.9e7 < typical < 2.1e7 and (sample % 100 <= 31).all() and (sample % 10_000 <= 1231).all():
            raise WanderError(DATES_ONLY.format(int(typical)))
        if SPREADSHEET_1970 < typical < 75_000 and len(sample) > 1 and np.median(np.diff(np.unique(known))) < 0.1:
            raise WanderError(
                f"Times such as {typical} may be a spreadsheet's days, or seconds. "
                "Set TIME_FORMAT to 'spreadsheet' or 'seconds'."
            )
        unit = next((name for name, size in UNITS_PER_SECOND.items() if typical < 1e11 * size), "nanoseconds")
        if typical > 1e8:
            numbers = np.where(numbers > 0, numbers, np.nan)  # Loggers write 0 before they know the time.
    return numbers / UNITS_PER_SECOND[unit or "seconds"], np.zeros(len(numbers))
