"""Walking along a path, and a receiver's view of it. Positions here are complex numbers: metres east and north."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from ..arrays import Array, Floats

DRIFT_S = 60.0  # A receiver's error changes over about this long.
WHITE_SHARE = 0.35  # Of the error; the rest drifts.


def along(path: Array) -> Floats:
    return np.concatenate(([0], np.cumsum(np.abs(np.diff(path)))))


def wobble(rng: Generator, at: Floats, scale: float) -> Array:
    """Smooth noise of unit size in each direction, which changes over about `scale` of the rising `at`."""
    if not len(at):
        return np.zeros(0, dtype=complex)
    # Past a few scales, a longer silence changes nothing.
    knots = np.concatenate(([0], np.cumsum(np.minimum(np.diff(at) / scale, 2))))
    count = int(knots[-1]) + 2
    return 1.22 * np.interp(knots, np.arange(count), rng.normal(size=count) + 1j * rng.normal(size=count))


def receiver_error(rng: Generator, time: Floats, noise_m: float) -> Array:
    white = rng.normal(size=len(time)) + 1j * rng.normal(size=len(time))
    error: Array = noise_m * (WHITE_SHARE * white + np.sqrt(1 - WHITE_SHARE**2) * wobble(rng, time, DRIFT_S))
    return error


def walk(rng: Generator, path: Array, pace_mps: float, pause_s: Floats | None = None) -> tuple[Floats, Array]:
    """Seconds and positions along a path at a varying pace, with a pause at each of its points if given."""
    corners = along(path)
    metres = np.union1d(corners, np.arange(0, corners[-1], 20))
    pace = pace_mps * np.exp(0.1 * wobble(rng, metres, 120).real)
    arrive = np.concatenate(([0], np.cumsum(np.diff(metres) / pace[1:])))
    waits = np.zeros(len(metres))
    if pause_s is not None:
        waits[np.searchsorted(metres, corners)] = pause_s
    leave = arrive + np.cumsum(waits)
    return np.column_stack((leave - waits, leave)).ravel(), np.repeat(np.interp(metres, corners, path), 2)
