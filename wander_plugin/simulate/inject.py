"""Adds made-up episodes to real trips."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from ..arrays import Array, Floats, Ints, changes
from ..errors import WanderError
from ..progress import Progress, part, silent
from ..table import Shapes, Table
from ..tracks.modes import trip_modes
from ..tracks.tracks import Tracks
from ..wandering.history import earlier_trips
from ..wandering.settings import DetectSettings, SimilaritySettings
from ..wandering.similarity import similar_trips
from .episodes import make_episode
from .life import Simulation
from .paths import receiver_error, walk
from .settings import KINDS, InjectSettings
from .truth import UNCHANGED, Truth, truth_table

SHORTEST_TRIP_M = 400.0
FEWEST_FIXES = 10
HABITUAL = SimilaritySettings(min_share=0, length_tolerance=0.3, same_ends_m=200)
REST_S = 660.0  # Left between a lengthened trip and the next, so that they stay apart.
LEAST_NOISE_M = 3.0


def inject_wandering(
    tracks: Tracks, trips: Tracks, settings: InjectSettings = InjectSettings(), progress: Progress = silent
) -> Simulation:
    """The tracks with episodes in a share of the suitable trips, and the truth about every suitable trip.

    The rest of a changed trip comes later by the time that the episode adds, which is taken from the stay after
    it. A trip that would then run into the next is left as it is, and out of the truth.
    """
    kinds = settings.kinds.lower().replace(",", " ").split()
    if not kinds or set(kinds) - set(KINDS):
        raise WanderError(f"KINDS '{settings.kinds}' must list some of: {', '.join(KINDS)}.")
    rng = np.random.default_rng(settings.seed)
    fix_of_row = np.zeros(tracks.row.max(initial=0) + 1, dtype=np.int64)
    fix_of_row[tracks.row] = np.arange(len(tracks.row))
    next_start = np.where(np.roll(changes(trips.person), -1), np.inf, np.roll(trips.time[trips.first], -1))
    kept, added, truth = np.ones(len(tracks.time), dtype=bool), [], []
    suitable = _suitable(trips, settings, part(progress, 0, 0.5))
    for done, trip in enumerate(suitable.tolist()):
        progress(0.5 + done / len(suitable) / 2)
        own = slice(trips.offsets[trip], trips.offsets[trip + 1])
        time, name = trips.time[own], trips.people[trips.person[trip]]
        if rng.random() >= settings.share:
            truth.append(Truth(name, UNCHANGED, time[0], time[-1]))
            continue
        kind, start = str(rng.choice(kinds)), (trips.x[own][:1], trips.y[own][:1])
        east, north = trips.space.offset_m(*start, trips.x[own], trips.y[own])
        time, route, span = _changed(rng, kind, time, east + 1j * north)
        if time[-1] + REST_S > next_start[trip]:
            continue
        first = fix_of_row[trips.row[own][0]]
        stream = tracks.time[first : tracks.offsets[tracks.track[first] + 1]]
        kept[first : first + np.searchsorted(stream, max(time[-1], trips.time[own][-1]), side="right")] = False
        across, up = trips.space.metres_per_unit(start[1] + route.imag / trips.space.metres_per_unit(start[1])[1] / 2)
        x, y = trips.space.wrap(start[0] + route.real / across), start[1] + route.imag / up
        added.append((np.full(len(time), tracks.track[first]), time, x, y))
        truth.append(Truth(name, kind, time[0], time[-1], *span))
    original = (column[kept] for column in (tracks.track, tracks.time, tracks.x, tracks.y))
    track, time, x, y = (np.concatenate(parts) for parts in zip(original, *added))
    order = np.lexsort((time, track))
    columns = {"trip": np.full(len(order), None), **tracks.names(track[order]), "time": time[order]}
    return Simulation(Table(columns, Shapes.points(x[order], y[order])), truth_table(truth))


def _suitable(trips: Tracks, settings: InjectSettings, progress: Progress) -> Ints:
    long = (trips.length_m >= SHORTEST_TRIP_M) & (np.diff(trips.offsets) >= FEWEST_FIXES)
    suitable = np.flatnonzero(long & (trip_modes(trips) != "vehicle"))
    if not settings.habitual_only:
        return suitable
    similar = similar_trips(trips, earlier_trips(trips), settings=HABITUAL, chosen=suitable, progress=progress)
    return np.array([each.trip for each in similar if len(each.others) >= DetectSettings.min_history_trips], dtype=int)


def _changed(rng: Generator, kind: str, time: Floats, route: Array) -> tuple[Floats, Array, tuple[float, float]]:
    """The trip with an episode at its own pace, sampling interval and noise, and when the episode starts and ends."""
    interval_s = float(np.median(np.diff(time)))
    lag = int(np.clip(20 // interval_s, 1, len(time) // 3))
    speeds = np.abs(route[lag:] - route[:-lag]) / (time[lag:] - time[:-lag])
    pace_mps = max(float(np.quantile(speeds, 0.6)), 0.5)
    roughness = np.median(np.abs(np.diff(route, 2))) if interval_s <= 15 else 0
    episode = make_episode(rng, kind, route)
    seconds, positions = walk(rng, episode.path, pace_mps, episode.pause_s)
    sampled = np.arange(1, max(np.ceil(seconds[-1] / interval_s), 2)) * interval_s
    inside = np.interp(sampled, seconds, positions) + receiver_error(rng, sampled, max(roughness, LEAST_NOISE_M))
    begin = time[episode.leaves]
    end = begin + sampled[-1] + interval_s
    later = time[episode.rejoins :] - time[episode.rejoins] + end
    return (
        np.round(np.concatenate((time[: episode.leaves + 1], begin + sampled, later)), 3),
        np.concatenate((route[: episode.leaves + 1], inside, route[episode.rejoins :])),
        (begin, end),
    )
