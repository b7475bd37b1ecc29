"""Columns that name things (people, trips, modes), whatever type they were stored in."""

from __future__ import annotations

import numpy as np

from .arrays import Array, Floats, Ints, factorize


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
    names, codes = encode_labels(values)
    return np.array([*map(_number, names), np.nan])[codes]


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
        codes = np.array([seen.setdefault(value, len(seen)) for value in values.tolist()], dtype=np.int64)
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


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return np.nan
