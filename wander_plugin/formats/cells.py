"""Positions and names from columns as people write them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Floats
from ..errors import WanderError
from ..labels import as_numbers, encode_labels, sample
from . import names
from .formulas import unescaped
from .sheets import joined

_NUMBER = r"(\d+(?:\.\d+)?)"
_MARK = r"(?:[^\w.+-]|[ºd])"  # Whatever stands for degrees, minutes and seconds.
_DEGREES = re.compile(
    rf"([nsew]?) *([-+]?){_NUMBER}(?:{_MARK}+{_NUMBER})?(?:{_MARK}+{_NUMBER})?{_MARK}*(?:deg)? *([nsew]?)", re.I
)


class Position(NamedTuple):
    """Which columns hold a table's positions."""

    x: int
    y: int
    in_degrees: bool
    east_west: int | None
    north_south: int | None

    @property
    def indices(self) -> list[int]:
        return [index for index in (self.x, self.y, self.east_west, self.north_south) if index is not None]

    def read(self, header: Sequence[str], columns: dict[int, Array]) -> tuple[Floats, Floats]:
        if not self.in_degrees:
            return _planar(columns[self.x], columns[self.y])
        x, y = (
            degrees(columns[index], letters, None if side is None else columns[side])
            / (1e7 if names.key(header[index]).endswith("e7") else 1)
            for index, side, letters in ((self.x, self.east_west, "EW"), (self.y, self.north_south, "NS"))
        )
        return x, y


def refuse_bare_degrees(x: Floats, y: Floats) -> None:
    """For columns named x and y, which without a CRS would be taken as metres."""
    steps = np.hypot(np.diff(x[:10_000]), np.diff(y[:10_000]))
    steps = steps[steps > 0]
    if len(steps) > 1 and np.median(steps) < 0.002 and np.nanmedian(np.abs(x)) <= 360 and np.nanmedian(np.abs(y)) <= 90:
        raise WanderError("x and y have no CRS, but their steps make sense only as degrees. Set TABLE_CRS=EPSG:4326.")


def chosen_column(header: Sequence[str], parameter: str, name: str) -> int:
    if (index := names.find(header, name)) is None:
        raise WanderError(f"{parameter}: there is no column '{name}'. {listed(header)}")
    return index


def listed(header: Sequence[str]) -> str:
    shown = ", ".join("".join(filter(str.isprintable, name[:40])) for name in header[:30])
    return f"The columns are: {shown}."


def find_position(header: Sequence[str], x_field: str = "", y_field: str = "") -> Position | None:
    x, y = names.recognise(header, names.LONGITUDE), names.recognise(header, names.LATITUDE)
    if x is None and y is None:
        x, y = names.recognise(header, names.X), names.recognise(header, names.Y)
    x = chosen_column(header, "X_FIELD", x_field) if x_field else x
    y = chosen_column(header, "Y_FIELD", y_field) if y_field else y
    if x is None or y is None:
        return None
    in_degrees = names.key(header[x]) in names.LONGITUDE.split() or names.key(header[y]) in names.LATITUDE.split()
    east_west = names.recognise(header, "ew eastwest lonhemisphere londir longitudedirection longituderef")
    north_south = names.recognise(header, "ns northsouth lathemisphere latdir latitudedirection latituderef")
    return Position(x, y, in_degrees, east_west, north_south)


def degrees(values: Array, letters: str, hemisphere: Array | None = None) -> Floats:
    """From `-33.9`, `33,9 S` or `33°54'S`. `letters` is `NS` or `EW`. NaN where unreadable."""
    if values.dtype.kind not in "SOU":
        numbers = as_numbers(values)
    elif any(_is_plain(text) for text in sample(values)):
        numbers = as_numbers(values)
        unread = np.flatnonzero(np.isnan(numbers))
        numbers[unread] = _spelled_degrees(values[unread], letters)
    else:
        numbers = _spelled_degrees(values, letters)
    if hemisphere is not None:
        sides, codes = encode_labels(hemisphere)
        negative = np.array([*(side.strip()[:1].upper() == letters[1] for side in sides), False])[codes]
        numbers = np.where(negative, -np.abs(numbers), numbers)
    return numbers


def plain_labels(values: Array, what: str) -> Array:
    """Text without the apostrophes that kept it from being a formula. Text in an unknown encoding is refused."""
    if values.dtype.kind == "S":
        raw = np.ma.getdata(values).tobytes()
        if raw.isascii() and b"'" not in raw:
            return values
    elif values.dtype != object:
        return values
    labels, codes = encode_labels(values)
    garbled = next((label for label in labels if re.search("[\ufffd\x01-\x08]", label)), None)
    # Among times and numbers a garbled cell is one unreadable row, not a name that is lost.
    if garbled and not mostly(sample(values), re.compile(r"[-+]?\d+(\W|$)").match):
        raise WanderError(
            f"{what} holds '{garbled[:60]}', which is not in the expected encoding. Set ENCODING: for most files "
            "saved on Windows it is windows-1252, and for Unicode text utf-16."
        )
    plain = (unicodedata.normalize("NFC", unescaped(label).replace("\xa0", " ")) for label in labels)
    return np.array([*plain, None], dtype=object)[codes]


def mostly(texts: list[str], test: Callable[[str], object]) -> bool:
    return 2 * sum(bool(test(text)) for text in texts) > len(texts)


def _planar(x: Array, y: Array) -> tuple[Floats, Floats]:
    """Read together, because either may show what the commas and points in both mean."""
    if x.dtype.kind in "SO" and y.dtype.kind in "SO":
        both = joined([x, y]) if x.dtype == object or y.dtype == object else np.ma.concatenate([x, y])
        numbers, texts = as_numbers(both), sample(both, 200)
        marked = [text for text in texts if "." in text or "," in text]
        hundreds = sum(bool(re.fullmatch(r"-?\d{3}", text)) for text in texts)
        unsure = marked and all(re.fullmatch(r"-?[1-9]\d?[.,]\d{3}", text) for text in marked)
        if unsure and hundreds > max(1, len(texts) // 50):
            raise WanderError(
                f"The position '{marked[0]}' may have decimals or thousands. Save x and y without thousands separators."
            )
    else:
        numbers = np.append(as_numbers(x), as_numbers(y))
    numbers[~(np.abs(numbers) < 1e30)] = np.nan
    return numbers[: len(x)], numbers[len(x) :]


def _is_plain(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", text, re.I))


def _spelled_degrees(values: Array, letters: str) -> Floats:
    def number(text: str) -> float:
        text = text.strip().replace(",", ".").replace("\u2212", "-")
        match = _DEGREES.fullmatch(text)
        if match is None:
            return np.nan
        before, sign, whole, minutes, seconds, after = match.groups("")
        side, minute, second = (before + after).upper(), float(minutes or 0), float(seconds or 0)
        if side not in ("", *letters) or max(minute, second) >= 60 or (minutes and "." in whole):
            return np.nan
        return (float(whole) + minute / 60 + second / 3600) * (-1 if sign == "-" or side == letters[1] else 1)

    texts, codes = encode_labels(values)
    return np.array([*map(number, texts), np.nan])[codes]
