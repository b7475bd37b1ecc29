"""The record of what was done to each trip."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..table import Table

UNCHANGED = "unchanged"


class Truth(NamedTuple):
    person: str
    kind: str
    start_time: float
    end_time: float
    episode_start: float = np.nan
    episode_end: float = np.nan


def truth_table(rows: Sequence[Truth]) -> Table:
    return Table(
        {
            name: np.array([getattr(row, name) for row in rows], dtype=object if name in ("person", "kind") else float)
            for name in Truth._fields
        }
    )
