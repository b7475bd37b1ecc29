"""Tries every combination of some settings."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import product
from math import prod

import numpy as np

from ..arrays import Floats
from ..errors import WanderError
from ..progress import Progress, part, silent
from ..table import Table
from .scoring import Scorer, Spans
from .settings import Method

Grid = dict[str, Sequence[float]]  # By the settings' attribute names.

MAX_RUNS = 5000
DURATIONS_S = (60, 120, 300, 600, 900, 1200, 1800)
RADII_M = (25, 50, 75, 100, 150, 200, 250, 300, 400, 500)
THRESHOLD_STEPS = 12
LEAST = {"radius_m": 0.01, "min_duration_s": 1}
SWEPT = ("radius_m", "threshold", "min_duration_s", "max_move_gap_s", "min_turn_deg", "max_straight")


def usual_grid(method: Method) -> Grid:
    """The range of the paper's Table 1, in fewer steps."""
    if method == Method.DB_SMOT:
        turns = (15, 30, 45, 60, 75, 90, 120, 150)
        return {"min_turn_deg": turns, "max_straight": (1, 2, 4, 6, 10, 20), "min_duration_s": DURATIONS_S}
    return {"radius_m": RADII_M, "min_duration_s": DURATIONS_S}


def graph_grid(weight: Floats, in_use: float) -> Grid:
    """Thresholds that keep ever more of the pairs, and the one in use."""
    weight = np.sort(weight[weight > 0])
    steps = weight[np.linspace(0, len(weight) - 1, THRESHOLD_STEPS).astype(int)] if len(weight) else weight
    return {"threshold": np.union1d(steps, [in_use]).tolist(), "min_duration_s": DURATIONS_S}


def written_grid(text: str, allowed: Sequence[str]) -> Grid:
    """From text such as `RADIUS_M=50,100; MIN_DURATION_S=60,300`."""
    before, *parts = re.split(r"([A-Za-z_]+)\s*=", text)
    grid: Grid = {}
    for name, numbers in zip(parts[::2], parts[1::2]):
        if name.lower() not in allowed:
            raise WanderError(f"SWEEP_VALUES names {name}. This method takes: {', '.join(allowed).upper()}.")
        words, least = re.findall(r"[^\s,;]+", numbers), LEAST.get(name.lower(), 0)
        if not words or not all(re.fullmatch(r"\d+(\.\d*)?", word) and float(word) >= least for word in words):
            raise WanderError(f"SWEEP_VALUES: {name} needs numbers of {least} or more, not '{numbers.strip()}'.")
        grid[name.lower()] = sorted(set(map(float, words)))
    if before.strip() or not grid:
        raise WanderError("Write SWEEP_VALUES like RADIUS_M=50,100; MIN_DURATION_S=60,300.")
    return grid


def sweep(
    grid: Grid, find_moves: Callable[[dict[str, float], Progress], Spans], scorer: Scorer, progress: Progress = silent
) -> Table:
    """One row for each combination, the best F1 first. A setting that is not varied is NULL."""
    if (count := prod(map(len, grid.values()))) > MAX_RUNS:
        raise WanderError(f"SWEEP_VALUES makes {count:,} combinations, and the limit is {MAX_RUNS:,}.")
    rows: list[dict[str, float]] = []
    for values in product(*grid.values()):
        progress(len(rows) / count)
        changed = dict(zip(grid, values))
        moves = find_moves(changed, part(progress, len(rows) / count, (len(rows) + 1) / count))
        rows.append({**dict.fromkeys(SWEPT, np.nan), **changed, **scorer.figures(moves), "moves": len(moves.person)})
    order = np.argsort([-row["f1"] for row in rows], kind="stable")
    return Table({name: np.array([row[name] for row in rows], dtype=float)[order] for name in rows[0]})
