"""Defaults for finding wandering."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from ..tracks.settings import Scale


class Method(IntEnum):
    HABIT = 0
    THESIS = 1
    IBDD = 2


class Rule(IntEnum):
    """What makes an earlier trip similar."""

    BOX = 0
    ALL = 1
    SAME_END_ROOMS = 2
    SHARED_ROOMS = 3
    SHARED_CELLS = 4
    ROOM_SUBSEQUENCE = 5


@dataclass(frozen=True)
class GridSettings:
    cell_size_m: float = 100.0
    box_margin: float = 0.2


@dataclass(frozen=True)
class SimilaritySettings:
    rules: Sequence[int] = ()  # All must hold. None means the same end rooms if there are rooms, or else the box.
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
