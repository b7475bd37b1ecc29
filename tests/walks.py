"""Tracks for tests, drawn in metres east and north."""

import numpy as np

from wander.wander_plugin.tracks.cleaning import Fixes, clean_fixes
from wander.wander_plugin.tracks.space import EARTH, PLANE

START = 1_704_103_200  # 2024-01-01 10:00 UTC
DAY = 86_400


def walk(*corners, speed=1.25, every=8.0, start=START):
    """Rows of time, east and north along the corners."""
    corners = np.array(corners, dtype=float)
    seconds = np.concatenate(([0], np.cumsum(np.hypot(*np.diff(corners, axis=0).T)))) / speed
    time = np.arange(0, seconds[-1] + 1e-6, every)
    return np.column_stack((start + time, *(np.interp(time, seconds, corners[:, axis]) for axis in (0, 1))))


def rest(place, seconds, every=8.0, start=START):
    time = np.arange(0, seconds + 1e-6, every)
    return np.column_stack((start + time, np.tile(np.array(place, dtype=float), (len(time), 1))))


def then(*parts):
    """Parts one after another; each begins with the fix that ended the one before."""
    rows = [parts[0]]
    for part in parts[1:]:
        rows.append(part[1:] + np.array([rows[-1][-1, 0] - part[0, 0], 0, 0]))
    return np.vstack(rows)


def daily(*parts):
    """Each part on a day of its own."""
    return np.vstack([part + np.array([day * DAY, 0, 0]) for day, part in enumerate(parts)])


def noisy(rows, metres, seed=0):
    return rows + np.random.default_rng(seed).normal(0, (0, metres, metres), rows.shape)


def degrees(rows, at=(10.0, 50.0)):
    """Longitudes and latitudes of the rows, with their origin at this place."""
    return EARTH.moved(np.full(len(rows), float(at[0])), np.full(len(rows), float(at[1])), rows[:, 1], rows[:, 2])


def cleaned(rows, at=None, **columns):
    """On a plane, or on the Earth if `at` gives a longitude and latitude."""
    x, y = (rows[:, 1], rows[:, 2]) if at is None else degrees(rows, at)
    return clean_fixes(Fixes(x, y, rows[:, 0], space=PLANE if at is None else EARTH, **columns))


def tracks(rows, at=None, **columns):
    return cleaned(rows, at, **columns).tracks
