"""Numbers and dates as a reader would say them."""

from __future__ import annotations

from datetime import date, timedelta
from typing import SupportsInt

import numpy as np

MONTHS = "January February March April May June July August September October November December"
NOTHING = "\N{EN DASH}"


def month_name(month: int) -> str:
    """In English, whatever the computer's locale."""
    return MONTHS.split()[month - 1]


def calendar_date(day: float) -> date:
    return date(1970, 1, 1) + timedelta(int(day // 1))


def long_date(day: float) -> str:
    when = calendar_date(day)
    return f"{when.day} {month_name(when.month)} {when.year}"


def clock_time(day: float) -> str:
    minutes = int(day % 1 * 1440 + 1e-5)
    return f"{minutes // 60:02}:{minutes % 60:02}"


def counted(count: SupportsInt, thing: str) -> str:
    return f"{int(count):,} {thing}{'s' * (int(count) != 1)}"


def listed(parts: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))


def number(value: float, sign: str = "") -> str:
    """About two significant digits, and never an exponent. `sign` is + to show either sign."""
    if not np.isfinite(value):
        return NOTHING
    if abs(value) < 0.005:
        return "0"
    decimals = 0 if abs(value) >= 9.95 else 1 if abs(value) >= 0.995 else 2
    return f"{value:{sign},.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def percent(share: float) -> str:
    return f"{number(100 * share)}%" if np.isfinite(share) else NOTHING


def distance(metres: float) -> str:
    return f"{number(metres)} m" if metres < 1000 else f"{number(metres / 1000)} km"
