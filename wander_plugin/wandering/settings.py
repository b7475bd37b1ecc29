"""Defaults for finding wandering."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from ..tracks.settings import Scale


class Method(IntEnum):
    HABIT = 0
    THESIS = 1
    IBDD = 2


@dataclass(frozen=True)
class GridSettings:
    cell_size_m: float = 100.0
    box_margin: float = 0.2


@dataclass(frozen=True)
class SimilaritySettings:
    min_share: float = 0.8
    time_window_s: float | None = None
    length_tolerance: float | None = None
    same_ends_m: float | None = None
    max_history_trips: int = 2000


@dataclass(frozen=True)
class DetectSettings:
    method: Method = Method.HABIT
    modes: str = ""
    min_history_trips: int = 5
    sensitivity: float = 1.0
    support_threshold: float = 0.25
    loop_skip_cells: int = 4
    theta: float = 0.1
    max_counter: int = 3
    grid: GridSettings = GridSettings()
    similarity: SimilaritySettings = SimilaritySettings()
    scale: Scale = Scale()
