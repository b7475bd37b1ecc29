"""Defaults for the report."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class ReportSettings:
    maps: bool = True
    map_count: int = 6
