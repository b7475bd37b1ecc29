"""A table's times: in one column or two, and in UTC where the header says so."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..labels import encode_labels, sample
from ..tracks.times import SPREADSHEET_1970
from ..tracks.timetext import as_bytes, is_date_only
from . import names
from .cells import mostly

_CLOCK = re.compile(
    r"(?:1899.12.3[01][ T])?(\d\d?[:.]\d\d[\d:.,]*(\W?[ap]\.?m\.?)? ?(z|utc|gmt|[+-][\d:]+)?|\d{1,6})", re.I
)
_ZONELESS = re.compile(r".*[ T,]\d\d?:\d\d[\d:.,]*( ?[ap]m)?|\d{8} \d{6}", re.I)
# Devices that write UTC without saying so, by the columns that they are known by.
MOVEBANK = {"timestamp", "locationlong", "locationlat"}
COLUMBUS = {"index", "tag", "date", "time", "latitudens"}


class TimeColumns(NamedTuple):
    own: int
    partner: int | None
    in_utc: bool
    short_years: bool  # As in 240131.

    @classmethod
    def of(cls, header: Sequence[str], index: int, partner: int | None = None) -> TimeColumns:
        keys = set(map(names.key, header))
        name = header[index].lower()
        by_device = names.key(name) in ("timestamp", "time", "date") and (keys >= MOVEBANK or keys >= COLUMBUS)
        in_utc = by_device or bool(re.search(r"(utc|gmt)(?! ?[+-]|.?offset)", name))
        partner = _partner(header, index) if partner is None else partner
        if partner is not None and keys >= COLUMBUS and name == "time":
            index, partner = partner, index  # Both are six digits, so only the names tell them apart.
        return cls(index, partner, in_utc, keys >= COLUMBUS)

    @property
    def indices(self) -> list[int]:
        return [self.own] if self.partner is None else [self.own, self.partner]

    def read(self, columns: dict[int, Array]) -> Array:
        """Whole times, as `read_times` takes them. A column that holds no times comes back as it is."""
        values = columns[self.own]
        if self.partner is not None:
            for dates, clocks in ((values, columns[self.partner]), (columns[self.partner], values)):
                if mostly(sample(dates), self._is_day) and mostly(sample(clocks), _CLOCK.fullmatch):
                    values = self._joined(dates, clocks)
                    break
        if self.in_utc and mostly(sample(values), _ZONELESS.fullmatch):
            values = np.char.add(as_bytes(values), b"Z")
        return values

    def _day(self, text: str) -> str:
        day = re.sub(r"[ T]00?:00(:00(\.0+)?)?Z?$", "", text.strip())
        if self.short_years and re.fullmatch(r"[0-9]{5,6}", day):
            return f"20{day:0>6}"
        if re.fullmatch(r"[3-5][0-9]{4}", day):  # A spreadsheet's count of days, which lost its date format.
            return str(np.datetime64(int(day) - SPREADSHEET_1970, "D"))
        return day

    def _is_day(self, text: str) -> bool:
        return is_date_only(self._day(text)) or bool(re.fullmatch(r"(19|20)\d{6}", self._day(text)))

    def _joined(self, dates: Array, clocks: Array) -> Array:
        days, day = encode_labels(dates)
        times, time = encode_labels(clocks)
        days = as_bytes(np.array([*(self._day(each) + " " for each in days), ""], dtype=object))
        times = as_bytes(np.array([*map(_clock, times), ""], dtype=object))
        return np.char.add(days[day], times[time])


def _partner(header: Sequence[str], index: int) -> int | None:
    """The column that may hold the other half of a time: `Start date` for `Start time`, or `Time` for `Date`."""
    own = names.key(header[index])
    if own in names.DATE.split() or ("date" in own and "time" not in own):
        usual = f"{own.replace('date', 'time')} time timeofday uhrzeit zeit heure hora tijd"
    elif "time" in own or own in names.TIME.split():
        usual = f"{own.replace('time', 'date')} date datum fecha data day"
    else:
        return None
    return names.recognise(["" if at == index else name for at, name in enumerate(header)], usual)


def _clock(text: str) -> str:
    """A spreadsheet gives a time of day its first date, and drops the leading zeros of 063510."""
    match = _CLOCK.fullmatch(text.strip())
    return text if match is None else match[1].zfill(6) if match[1].isdigit() else match[1]
