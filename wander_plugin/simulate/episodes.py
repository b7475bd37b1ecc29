"""Made-up episodes of the four kinds, in varied shapes. Positions are complex numbers: metres east and north."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..arrays import Array, Floats
from .paths import along, wobble


class Episode(NamedTuple):
    """A path that takes the place of a route from its point `leaves` to its point `rejoins`."""

    leaves: int
    rejoins: int
    path: Array
    pause_s: Floats


def make_episode(rng: Generator, kind: str, route: Array) -> Episode:
    metres = along(route)
    leaves = rejoins = int(np.searchsorted(metres, rng.uniform(0.2, 0.75) * metres[-1]))
    if kind == "detour":
        skipped_m = min(rng.uniform(100, 450), 0.5 * metres[-1])
        start_m = rng.uniform(0.15 * metres[-1], 0.85 * metres[-1] - skipped_m)
        leaves, rejoins = np.searchsorted(metres, (start_m, start_m + skipped_m)).tolist()
        path = _detour(rng, route[leaves], route[rejoins])
    elif kind == "pacing":
        path = _pacing(rng, route[leaves:])
    else:
        path = route[leaves] + (_laps if kind == "lapping" else _tangle)(rng) * _direction(rng)
    hesitates = rng.random(len(path)) < rng.choice((0, 3, 6)) / len(path)
    return Episode(leaves, rejoins, path, hesitates * rng.uniform(3, 25, len(path)))


def _direction(rng: Generator) -> complex:
    return complex(np.exp(2j * np.pi * rng.random()))


def _detour(rng: Generator, start: complex, end: complex) -> Array:
    """Around a block, out to a corner, in an arc, or in an uneven bulge."""
    ahead = (end - start) / abs(end - start) if end != start else 1
    out = 1j * ahead * rng.choice((-1, 1)) * rng.uniform(150, 400)
    arc = np.linspace(0, np.pi, 14)[1:-1]
    shapes = (
        (np.array([0, 1]), np.ones(2)),
        (rng.uniform(-0.2, 1.2, 1), np.full(1, 1.2)),
        (0.5 - 0.5 * np.cos(arc), np.sin(arc)),
        (np.array([-0.3, 0.2, 0.7, 1.3]) + rng.normal(0, 0.15, 4), rng.uniform(0.5, 1.1, 4)),
    )
    forward, sideways = shapes[rng.integers(len(shapes))]
    return np.concatenate(([start], start + forward * (end - start) + sideways * out, [end]))


def _laps(rng: Generator) -> Array:
    """Two to four circuits of a triangle, a block, a polygon or an oval; no two are quite alike."""
    corners = rng.choice((3, 4, 4, 6, 16))
    angle = 2 * np.pi * (np.arange(corners) + rng.uniform(-0.15, 0.15, corners)) / corners
    circuit = rng.uniform(40, 100) * np.cos(angle) + 1j * rng.choice((-1, 1)) * rng.uniform(30, 70) * np.sin(angle)
    path = np.append(np.tile(circuit - circuit[0], rng.integers(2, 5)), 0)
    path[1:-1] += 3 * wobble(rng, along(path), 80)[1:-1]
    return path


def _pacing(rng: Generator, onward: Array) -> Array:
    """Two to five times there and back, along the route or off to a side, turning at uneven places."""
    length_m = rng.uniform(40, 150)
    if rng.random() < 0.4 or along(onward)[-1] < length_m:
        onward = onward[0] + np.array([0, length_m]) * _direction(rng)
    turns = np.tile((1.0, 0.0), rng.integers(2, 6))
    turns = np.concatenate(([0], np.abs(turns - rng.uniform(0, 0.12, len(turns)))[:-1], [0])) * length_m
    metres = np.concatenate([np.linspace(here, there, 8, endpoint=False) for here, there in zip(turns, turns[1:])])
    return np.interp(np.append(metres, 0), along(onward), onward)


def _tangle(rng: Generator) -> Array:
    """Short legs with sharp turns, or a meander, drawn back towards where it began."""
    smooth = rng.random() < 0.35
    legs = rng.integers(30, 60) if smooth else rng.integers(7, 16)
    lengths = rng.uniform(10, 20, legs) if smooth else rng.uniform(30, 100, legs)
    turns = 0.8 * wobble(rng, np.arange(float(legs)), 3).real if smooth else rng.uniform(1, 2 * np.pi - 1, legs)
    path = np.concatenate(([0], np.cumsum(lengths * np.exp(1j * np.cumsum(turns)))))
    return np.append((path - 0.6 * path[-1] * np.linspace(0, 1, legs + 1)), 0)
