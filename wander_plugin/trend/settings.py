"""Defaults for trends."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

RISING, FALLING, STABLE, TOO_FEW = VERDICTS = ("rising", "falling", "stable", "too_few")


class Period(IntEnum):
    WEEK = 0
    MONTH = 1


@dataclass(frozen=True)
class TrendSettings:
    period: Period = Period.WEEK
    confidence: float = 0.95
    min_weeks: int = 6
    min_values: int = 30
