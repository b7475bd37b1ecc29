"""Whether tracks are of indoor size, and the defaults that suit their noise."""

from __future__ import annotations

import numpy as np

from ..arrays import Array, Floats, changes, dot, group_quantiles, offsets_from_starts
from ..errors import WanderError
from ..tracks.ticks import average_ticks
from ..tracks.tracks import Tracks
from ..tracks.trips import cut_at
from .settings import INDOOR_DEFAULTS, INDOOR_LENGTHS, USUAL_NOISE_M

WIDEST_BUILDING_M = 150.0
STRAY_SHARE = 0.005  # Of a person's fixes, at either side.
SAMPLE = 100_000
NOISE_WINDOW, NOISE_WINDOWS = 32, 2000
STANDING_SHARE = 0.25  # With fewer windows at rest, they may be pacing, and the noise is unknown.
NOISIEST_M, JITTER_MPS = 15.0, 3.0  # Both at once are no receiver's error.
FASTEST_MPS = 70.0


def fits_a_building(tracks: Tracks) -> bool:
    """Whether the fixes are planar, and nobody's span more than a large building."""
    if tracks.space.geographic or not len(tracks.time):
        return False
    fixes = slice(None, None, 1 + len(tracks.time) // SAMPLE)
    people = offsets_from_starts(changes(tracks.person[tracks.track[fixes]]))

    def span_m(values: Floats) -> float:
        low, high = (group_quantiles(values[fixes], people, share) for share in (STRAY_SHARE, 1 - STRAY_SHARE))
        return float((high - low).max())

    return max(span_m(tracks.x), span_m(tracks.y)) <= WIDEST_BUILDING_M


def noise_m(tracks: Tracks) -> float:
    """The scatter in each direction where people stand still, which is where most steps undo the one before.

    0 if they hardly ever do.
    """
    return scatter_m(noise_windows(tracks))


def noise_windows(tracks: Tracks, share: float = 1) -> Array:
    """A column of places for each window. `share` is how much of the whole layer these tracks are."""
    ticks = average_ticks(cut_at(tracks, tracks.step_s > INDOOR_DEFAULTS["gap_s"]), 1.0)
    hop = max(NOISE_WINDOW, int(len(ticks.time) / share) // NOISE_WINDOWS)
    return ticks.windows(NOISE_WINDOW, hop, np.inf)[1]


def scatter_m(away: Array) -> float:
    steps = np.diff(away, axis=0)
    standing = (dot(steps[1:], steps[:-1]) <= 0).mean(axis=0) >= 0.5
    if not standing.any() or standing.mean() < STANDING_SHARE:
        return 0.0
    return float(np.sqrt(np.median(dot(away, away).mean(axis=0)[standing]) / 2))


def indoor_defaults(noise_m: float) -> dict[str, float]:
    # In halves, so that a few more days of data seldom change them.
    factor = max(round(2 * noise_m / USUAL_NOISE_M) / 2, 1)
    return {**INDOOR_DEFAULTS, **{name: round(factor * metres, 2) for name, metres in INDOOR_LENGTHS.items()}}


def refuse_small_units(tracks: Tracks, noise_m: float) -> None:
    """Millimetres that are taken for metres would give wrong figures, or none."""
    steps = np.flatnonzero(~tracks.starts[:SAMPLE])
    speed_mps = np.median(tracks.step_m[steps] / tracks.step_s[steps]) if len(steps) else 0
    if not tracks.space.geographic and speed_mps > (JITTER_MPS if noise_m > NOISIEST_M else FASTEST_MPS):
        sign = f"scatter by {noise_m:,.0f} m at rest" if noise_m > NOISIEST_M else f"move at {speed_mps:,.0f} m/s"
        raise WanderError(
            f"The fixes {sign}. If x and y are millimetres or centimetres, set PLANAR_UNIT; if the layer holds "
            "several people, PERSON_FIELD. If they are right as they are, set ENVIRONMENT to outdoors."
        )
