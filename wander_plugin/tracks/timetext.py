"""Reads a column of times written as text.

Rows are grouped by their shape (the text with every digit as 0). Each shape is matched once, and the digits
of all its rows are then read together.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from ..arrays import Array, Bools, Floats, Ints, factorize, offsets_from_counts
from ..errors import AmbiguousDates, WanderError
from ..labels import as_text
from ..progress import checkpoint

LONGEST = 64
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
NUMBERS = ("year", "yy", "month", "day", "first", "second", "hour", "minute", "sec", "zone_hour", "zone_minute")

_NAME = r"(?P<name>[a-z]{3,9})\.?"
_YEAR = r"(?:(?P<year>0000)|(?P<yy>00))"
_HALF = r"(?P<half>[ap])\.?m\.?"
_ZONE = r"(?P<zone>z|(?:utc|gmt)? ?(?P<sign>[+-])(?P<zone_hour>00?):?(?P<zone_minute>00)?|utc|gmt)"
_FRACTION = r"(?:[.,](?P<fraction>0+))?"
_CLOCK = rf"(?P<hour>00?)[:.](?P<minute>00?)(?:[:._](?P<sec>00?){_FRACTION})?(?:[ ?]*{_HALF})?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
DATES = (
    r"(?P<year>0000)[-/.:](?P<month>00?)[-/.:](?P<day>00?)",
    rf"(?P<first>00?)[-/.] ?(?P<second>00?)[-/.] ?{_YEAR}",
    rf"{_WEEKDAY}(?P<day>00?)\.?[-/ ]?{_NAME}[-/ ]?{_YEAR}",
    rf"{_WEEKDAY}{_NAME} (?P<day>00?),? (?P<year>0000)",
)
SPELLINGS = (
    *(rf"{date}(?:t|_|,? +|,| at ){_CLOCK} ?{_ZONE}?" for date in DATES),
    rf"(?P<year>0000)(?P<month>00)(?P<day>00)[t _-]?(?P<hour>00):?(?P<minute>00):?(?P<sec>00)?{_FRACTION}{_ZONE}?",
)
# The codes of strptime, then those of QGIS expressions.
CODES = {
    **dict.fromkeys(("%Y", "yyyy", "YYYY"), "(?P<year>0000)"),
    **dict.fromkeys(("%y", "yy", "YY"), "(?P<yy>00)"),
    **dict.fromkeys(("%B", "%b", "MMMM", "MMM"), _NAME),
    **dict.fromkeys(("%A", "%a", "dddd", "ddd"), "[a-z]+"),
    **dict.fromkeys(("%m", "MM", "M"), "(?P<month>00?)"),
    **dict.fromkeys(("%d", "dd", "DD", "d", "D"), "(?P<day>00?)"),
    **dict.fromkeys(("%H", "%I", "HH", "hh", "H", "h"), "(?P<hour>00?)"),
    **dict.fromkeys(("%M", "mm", "m"), "(?P<minute>00?)"),
    **dict.fromkeys(("%S.%f", "%S", "ss.zzz", "ss.z", "ss", "s"), f"(?P<sec>00?){_FRACTION}"),
    **dict.fromkeys(("%p", "AP", "ap"), _HALF),
    **dict.fromkeys(("%z", "%Z", "t"), _ZONE),
    "'": "",
}


def as_bytes(values: Array) -> Array:
    """Text of any kind as fixed-width bytes, with NULL empty."""
    if values.dtype.kind != "S":
        texts = [as_text(value)[:LONGEST].encode("ascii", "replace") for value in values.tolist()]
        return np.array(texts, dtype="S")
    filled: Array = np.ma.filled(values, b"")
    return np.ascontiguousarray(filled, dtype=f"S{min(max(filled.itemsize, 1), LONGEST)}")


def parse_text(texts: Array, time_format: str = "", like: Array | None = None) -> tuple[Floats, Floats]:
    """Clock seconds since 1970 as written (NaN if unreadable), and each row's UTC offset (NaN if it has none).

    If the texts are part of a column, `like` is a sample of it all, and says which number is the day.
    """
    clock, offset, undecided = _parse(texts, time_format)
    if undecided:
        evidence = [] if like is None else [parts for _, parts in _parse(like, time_format)[2]]
        if all(np.array_equal(parts["first"], parts["second"]) for parts in evidence):
            evidence += [parts for _, parts in undecided]
        day, month = _day_and_month(evidence, texts[undecided[0][0]][0].decode())
        for rows, parts in undecided:
            clock[rows] = _seconds(parts, parts[month], parts[day])
    return clock, offset


def _parse(texts: Array, time_format: str) -> tuple[Floats, Floats, list[tuple[Ints | slice, dict[str, Array]]]]:
    """Also the rows whose day and month could be either way round, with their numbers."""
    patterns = [_pattern(time_format)] if time_format else SPELLINGS
    characters = texts.view(np.uint8).reshape(len(texts), texts.itemsize)
    clock, offset = np.full(len(texts), np.nan), np.full(len(texts), np.nan)
    undecided = []
    for shape, rows in _shapes(characters):
        match = next(filter(None, (re.fullmatch(rf"\s*{each}\s*", shape) for each in patterns)), None)
        if match is None:
            continue
        parts = _parts(match, characters[rows])
        offset[rows] = parts.get("offset", np.nan)
        if "first" in parts:
            undecided.append((rows, parts))
        else:
            clock[rows] = _seconds(parts, parts["month"], parts["day"])
    return clock, offset, undecided


def is_date_only(text: str) -> bool:
    shape = re.sub(r"\d", "0", text.strip().lower())
    return any(re.fullmatch(date, shape) for date in DATES)


def _pattern(time_format: str) -> str:
    codes = [code for code in CODES if code.startswith("%") == ("%" in time_format)]
    pieces = re.split(f"({'|'.join(map(re.escape, sorted(codes, key=len, reverse=True)))})", time_format.strip())
    pattern = "".join(CODES[p] if p in codes else re.escape(re.sub(r"\d", "0", p.lower())) for p in pieces)
    names = re.findall(r"\?P<(\w+)>", pattern)
    needed = ({"year", "yy"}, {"month", "name"}, {"day"}, {"hour"})
    if len(names) != len(set(names)) or not all(choices.intersection(names) for choices in needed):
        raise WanderError(
            f"TIME_FORMAT '{time_format}' must name the year, month, day and hour once each, "
            "as in '%d/%m/%Y %H:%M:%S' or 'dd/MM/yyyy HH:mm:ss'."
        )
    return pattern if "zone" in names else f"{pattern} ?{_ZONE}?"


def _shapes(characters: Array) -> Iterator[tuple[str, Ints | slice]]:
    digit = characters - np.uint8(48)
    digit *= digit < 10
    blanked = characters - digit
    if len(blanked) and np.array_equal(blanked[1:], blanked[:-1]):
        yield blanked[0].tobytes().rstrip(b"\0").decode("ascii", "replace").lower(), slice(None)
        return
    shapes, codes = factorize(blanked.view(f"S{characters.shape[1]}").ravel())
    order, offsets = np.argsort(codes, kind="stable"), offsets_from_counts(np.bincount(codes))
    for index, shape in enumerate(shapes.tolist()):
        yield (
            shape.decode("ascii", "replace").replace("\ufffd", "?").lower(),
            order[offsets[index] : offsets[index + 1]],
        )


def _parts(match: re.Match[str], characters: Array) -> dict[str, Array]:
    def number(start: int, stop: int) -> Array:
        checkpoint()
        value = np.zeros(len(characters), dtype=np.int32)
        for column in range(start, stop):
            value *= 10
            value += characters[:, column]
            value -= 48
        return value

    found = {name: text for name, text in match.groupdict().items() if text}
    parts = {name: number(*match.span(name)) for name in NUMBERS if name in found}
    if "yy" in found:
        parts["year"] = parts["yy"] + np.where(parts["yy"] < 69, 2000, 1900)
    if "name" in found:
        name = found["name"][:3]
        parts["month"] = np.full(len(characters), MONTHS.index(name) + 1 if name in MONTHS else 0)
    if "fraction" in found:
        start, digits = match.start("fraction"), min(len(found["fraction"]), 6)
        parts["fraction"] = number(start, start + digits) / 10**digits
    if "half" in found:
        parts["hour"] = np.where(parts["hour"] > 12, 99, parts["hour"] % 12 + 12 * (found["half"] == "p"))
    if "zone" in found:
        east = np.zeros(len(characters)) + parts.get("zone_hour", 0) * 3600 + parts.get("zone_minute", 0) * 60
        parts["offset"] = -east if found.get("sign") == "-" else east
    return parts


def _seconds(parts: dict[str, Array], month: Array, day: Array) -> Floats:
    months = (parts["year"] - 1970) * 12 + month - 1
    earliest = int(months.min())
    month_starts = np.arange(earliest, int(months.max()) + 2).astype("M8[M]").astype("M8[D]").astype(np.int32)
    months -= earliest
    hour, minute, second = parts["hour"], parts.get("minute", 0), parts.get("sec", 0)
    seconds: Floats = (month_starts[months] + day - 1) * 86_400.0 + (hour * 3600 + minute * 60 + second)
    if "fraction" in parts:
        seconds += parts["fraction"]
    valid: Bools = (month >= 1) & (month <= 12) & (day >= 1) & (day <= np.diff(month_starts)[months])
    valid &= (hour < 24) & (minute < 60) & (second <= 60) & (np.abs(parts.get("offset", 0)) <= 15 * 3600)
    seconds[~valid] = np.nan
    return seconds


def _day_and_month(groups: list[dict[str, Array]], example: str) -> tuple[str, str]:
    """Which of a date's first two numbers is the day, decided once for the column."""
    first, second, year = (np.concatenate([parts[name] for parts in groups]) for name in ("first", "second", "year"))
    day_first = np.count_nonzero((first > 12) & (first <= 31) & (second <= 12))
    month_first = np.count_nonzero((second > 12) & (second <= 31) & (first <= 12))
    # With two digits, a year that changes while the day stands still is really the day.
    year_first = "yy" in groups[0] and np.ptp(year) > np.ptp(first) + 1
    # A stray mistyped row neither decides the order nor upsets it.
    decided = max(day_first, month_first) > max(1 if len(first) > 100 else 0, 20 * min(day_first, month_first))
    if year_first or not (decided or np.array_equal(first, second)):
        raise AmbiguousDates(
            f"Times such as '{example}' do not show which number is the day and which the month. "
            "Set TIME_FORMAT, for example '%d/%m/%Y %H:%M:%S' or '%m/%d/%Y %H:%M:%S'."
        )
    return ("first", "second") if day_first >= month_first else ("second", "first")
