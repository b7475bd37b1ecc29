"""Each person's local days, and sums over them. A step between two fixes is shared among the days it spans."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints, offsets_from_counts, owners, ranges, ratio, reduce_groups, search_in_groups
from ..tracks.days import instants_of
from ..tracks.tracks import Tracks
from ..tracks.zones import DAY_S
from .settings import MobilitySettings


def day_spans(tracks: Tracks) -> tuple[Floats, Ints]:
    """Each track's first local day, and how many days there are up to its last."""
    day = tracks.local_time() // DAY_S
    first, last = (reduce_groups(pick, day, tracks.offsets) for pick in (np.minimum, np.maximum))
    return first, (last - first + 1).astype(np.int64)


@dataclass(frozen=True)
class Calendar:
    """Every day from each track's first to its last."""

    tracks: Tracks
    offsets: Ints  # Cuts the days into tracks.
    day: Ints
    edges: Floats  # For each day: its start, the two ends of the night in order, and its end.
    night: list[bool]  # Which of the three parts between the edges are night.

    @classmethod
    def of(cls, tracks: Tracks, settings: MobilitySettings) -> Calendar:
        first, counts = day_spans(tracks)
        offsets, day = offsets_from_counts(counts), ranges(first, counts)
        hours = np.array([0, *sorted((settings.night_start_h, settings.night_end_h)), 24])
        local = (day[:, None] * DAY_S + hours * 3600).ravel()
        edges = instants_of(tracks, np.repeat(owners(offsets), 4), local).reshape(-1, 4)
        over_midnight = settings.night_start_h > settings.night_end_h
        night = [over_midnight, not over_midnight, over_midnight]
        return cls(tracks, offsets, day, np.maximum.accumulate(edges, axis=1), night)

    @cached_property
    def track(self) -> Ints:
        return owners(self.offsets)

    @property
    def start(self) -> Floats:
        return self.edges[:, 0]

    @property
    def end(self) -> Floats:
        return self.edges[:, -1]

    def day_of(self, track: Ints, time: Floats) -> Ints:
        """The row of the day that holds each instant; the track's first or last day for one outside them."""
        after = search_in_groups(self.start, self.offsets, track, time, right=True)
        return np.maximum(after - 1, self.offsets[track])

    @cached_property
    def day_of_fix(self) -> Ints:
        fixes = np.maximum.accumulate(search_in_groups(self.tracks.time, self.tracks.offsets, self.track, self.start))
        fixes[self.offsets[:-1]] = self.tracks.first
        return owners(np.append(fixes, len(self.tracks.time)))

    def total(self, amounts: Floats) -> Floats:
        """Each day's sum of an amount that every step has."""
        total: Floats = self._parts(amounts).sum(axis=1)
        return total

    def at_night(self, amounts: Floats) -> Floats:
        total: Floats = self._parts(amounts)[:, self.night].sum(axis=1)
        return total

    def night_so_far(self, day: Ints, time: Floats) -> Floats:
        """The seconds of night from the start of these days up to these instants."""
        begins, ends = self.edges[day, :-1][:, self.night], self.edges[day, 1:][:, self.night]
        seconds: Floats = (np.clip(time[:, None], begins, ends) - begins).sum(axis=1)
        return seconds

    def _parts(self, amounts: Floats) -> Floats:
        step, to_come = self._steps_at_edges
        return np.diff(np.cumsum(amounts)[step] - to_come * amounts[step], axis=1)

    @cached_property
    def _steps_at_edges(self) -> tuple[Ints, Floats]:
        """The step under way at each edge, and the share of it that is still to come."""
        tracks, track, time = self.tracks, np.repeat(self.track, 4), self.edges.ravel()
        step = np.minimum(search_in_groups(tracks.time, tracks.offsets, track, time), tracks.last[track])
        to_come = np.clip(ratio(tracks.time[step] - time, tracks.step_s[step], 0), 0, 1)
        return step.reshape(-1, 4), to_come.reshape(-1, 4)
