"""Columns that name things (people, trips, modes), whatever type they were stored in."""

from __future__ import annotations

import re
import unicodedata

import numpy as np

from .arrays import Array, Floats, Ints, changes, factorize, offsets_from_starts
from .progress import checkpoint

NUMBER_BLOCK = 8192


def as_text(value: object) -> str:
    """A label as it was given: `007` stays `007`, and the number 7.0 is `7`. NULL is empty."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float):
        return "" if value != value else str(int(value)) if value.is_integer() else str(value)
    return "" if value is None else str(value)


def as_numbers(values: Array) -> Floats:
    """A column as floats, with NaN for NULL and for text that is no number."""
    if values.dtype.kind in "iufb":
        return np.asarray(np.ma.filled(values.astype(float), np.nan))
    mark = _thousands_mark(sample(values, 20))
    if values.dtype.kind == "S" and not mark:
        texts = np.ma.filled(values, b"")
        parts = (_parsed(texts[start : start + NUMBER_BLOCK]) for start in range(0, len(texts), NUMBER_BLOCK))
        return np.concatenate([np.zeros(0), *parts])
    names, codes = encode_labels(values)
    plain = (name.replace(mark, "") if mark and is_grouped(name, mark) else name for name in names)
    return np.array([*map(_number, plain), np.nan])[codes]


def sample(values: Array, size: int = 50) -> list[str]:
    """Some of the values that are not empty, evenly spread."""
    texts = (as_text(value).strip() for value in values[:: max(1, len(values) // size)].tolist())
    return [text for text in texts if text]


def is_grouped(text: str, mark: str) -> bool:
    """Whether this could be a number with `mark` between its thousands."""
    return bool(re.fullmatch(rf"\s*[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(?!\{mark})([.,]\d+)?\s*", text))


def as_flags(values: Array) -> Floats:
    """A column of yes and no as 1 and 0, with NaN for NULL and for anything else."""
    names, codes = encode_labels(values)
    words = {**dict.fromkeys(("1", "true", "t", "yes", "y"), 1.0), **dict.fromkeys(("0", "false", "f", "no", "n"), 0.0)}
    return np.array([*(words.get(name.strip().lower(), np.nan) for name in names), np.nan])[codes]


def encode_labels(values: Array) -> tuple[Array, Ints]:
    """The distinct labels as sorted text, and each row's index among them: -1 for NULL or blank."""
    missing = np.ma.getmask(values)
    values = np.ma.getdata(values)
    if values.dtype == object:
        seen: dict[object, int] = {}
        offsets = offsets_from_starts(changes(values))  # Equal labels mostly sit together.
        heads = [seen.setdefault(value, len(seen)) for value in values[offsets[:-1]].tolist()]
        codes = np.repeat(np.array(heads, dtype=np.int64), np.diff(offsets))
        distinct = list(seen)
    else:
        found, codes = factorize(values)
        distinct = found.tolist()
    texts = [as_text(value) for value in distinct]
    names = sorted({text for text in texts if text.strip()})
    position = {name: index for index, name in enumerate(names)}
    codes = np.array([position.get(text, -1) for text in texts], dtype=np.int64)[codes]
    if missing is not np.ma.nomask:
        codes[missing] = -1
    return np.array(names, dtype=object), codes


def _parsed(texts: Array) -> Floats:
    """All at once, unless one of them is no plain number."""
    checkpoint()
    characters = np.ascontiguousarray(texts).view(np.uint8)
    plain = (characters + (characters == ord(",")) * np.uint8(ord(".") - ord(","))).view(texts.dtype)
    filled = characters[:: texts.itemsize] != 0
    numbers = np.full(len(texts), np.nan)
    try:
        with np.errstate(over="ignore"):
            numbers[filled] = plain[filled].astype(float)
    except ValueError:
        numbers[:] = [_number(as_text(text)) for text in texts.tolist()]
    return numbers


def _thousands_mark(texts: list[str]) -> str:
    """`1,234` is over a thousand only in a column that has the other mark for its decimals, or a million."""
    whole = " ".join(texts)
    for mark, other in (",.", ".,"):
        shown = mark in whole and (other in whole or whole.count(mark) > sum(mark in text for text in texts))
        if shown and all(is_grouped(text, mark) for text in texts if mark in text):
            return mark
    return ""


def _number(text: str) -> float:
    """Also `12,5`, `1.234,5`, `1 234.5`, `12 m` and a typeset minus."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        text = re.sub(
            r"(?<=\d)[\s'\u2019](?=\d{3}\b)",
            "",
            unicodedata.normalize("NFKC", text).strip().replace("\u2212", "-").removesuffix("m").rstrip(),
        )
    for mark in ",.":
        if is_grouped(text, mark) and text.count(",") + text.count(".") > 1:
            text = text.replace(mark, "")
    return float(text.replace(",", ".")) if re.fullmatch(r"[-+]?\d+([.,]\d+)?", text) else np.nan
