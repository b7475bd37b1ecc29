"""The calendar. A day is a count since 1970 on the local clock; a `date` column is text such as 2024-01-31."""

from __future__ import annotations

import re

import numpy as np

from ..arrays import Array, Floats, search_in_groups
from ..errors import WanderError
from ..labels import as_numbers, encode_labels
from .settings import TimeSettings
from .times import SPREADSHEET_1970, read_times
from .timetext import is_date_only
from .tracks import Tracks
from .zones import DAY_S, clock_to_utc

LEAST_DATE_NUMBER = 100_000  # Below it, a number is neither 20240131 nor epoch time.


def monday_of(day: Array) -> Floats:
    monday: Floats = (day + 3) // 7 * 7.0 - 3
    return monday


def as_dates(day: Array) -> Array:
    return np.floor(day).astype(np.int64).astype("datetime64[D]")


def date_texts(day: Array) -> Array:
    """None for NaN."""
    known = np.isfinite(day)
    texts = np.full(len(day), None)
    texts[known] = as_dates(day[known]).astype(str)
    return texts


def read_dates(values: Array, time_format: str = "") -> Floats:
    """The day of each date, in any spelling that times may have. NaN for NULL."""
    names, codes = encode_labels(values)
    if len(names) and ((numbers := as_numbers(names)) < LEAST_DATE_NUMBER).all():
        if time_format.strip().lower() != "spreadsheet":
            raise WanderError(
                f"Dates such as {names[0]} are plain numbers. Write them like 2024-01-31, or set TIME_FORMAT to "
                "'spreadsheet' if they are a spreadsheet's days."
            )
        return np.append(numbers // 1 - SPREADSHEET_1970, np.nan)[codes]
    if time_format and not set(time_format) & set("HhI"):
        time_format += " %H:%M" if "%" in time_format else " HH:mm"
    spelled = (re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", name) if not time_format else name for name in names)
    at_noon = np.array([f"{name.strip()} 12:00" if is_date_only(name) else name for name in spelled], dtype=object)
    time, clock = read_times(at_noon, TimeSettings(time_format=time_format))
    if len(unread := np.flatnonzero(np.isnan(time))):
        raise WanderError(f"'{names[unread[0]][:60]}' cannot be read as a date. Write it like 2024-01-31.")
    return np.append((time + clock.offset_s(time, np.arange(len(time)))) // DAY_S, np.nan)[codes]


def instants_of(tracks: Tracks, track: Array, local: Floats) -> Floats:
    """When each track's clock showed these times. Without a zone, by the offset of the last fix before."""
    if tracks.clock.zone is not None:
        return clock_to_utc(tracks.clock.zone, local)
    offset_s = tracks.utc_offset_s()
    after = search_in_groups(tracks.time + offset_s, tracks.offsets, track, local)
    return local - offset_s[np.maximum(after - 1, tracks.first[track])]
