"""What every detector hands back."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array, Bools, Floats, Ints, range_sums, runs
from ..tracks.tracks import Tracks
from .visits import Visits

SCORED = "scored"
TOO_LITTLE_HISTORY = "too_little_history"
LOOPS_ONLY = "loops_only"
OTHER_MODE = "other_mode"
DIRECT = "direct"
LOOP_KINDS = ("loop", "lapping", "pacing")


@dataclass(frozen=True)
class Episodes:
    """Stretches of trips, from fix `first` to fix `last`. `evidence` holds further columns."""

    first: Ints
    last: Ints
    kind: Array
    evidence: dict[str, Array] = field(default_factory=dict)

    @property
    def is_loop(self) -> Bools:
        return np.array([kind in LOOP_KINDS for kind in self.kind.tolist()], dtype=bool)

    def length_m(self, trips: Tracks) -> Floats:
        # Rounded, because a running sum's last digits depend on the trips before.
        return np.round(range_sums(trips.step_m, self.first + 1, self.last + 1), 3)

    def totals(self, trips: Tracks) -> dict[str, Array]:
        """Each trip's metres and count of deviations and of loops."""
        trip, length_m, loop = trips.track[self.first], self.length_m(trips), self.is_loop
        weights: dict[str, Array] = {
            "deviation_m": length_m * ~loop,
            "deviations": ~loop,
            "loop_m": length_m * loop,
            "loops": loop,
        }
        return {name: np.bincount(trip, weight, len(trips)).astype(float) for name, weight in weights.items()}


@dataclass(frozen=True)
class Findings:
    """The episodes, and one value for each trip. `measures` holds further columns."""

    episodes: Episodes
    status: Array
    score: Floats
    wandering: Bools
    measures: dict[str, Array]

    @property
    def judged(self) -> Bools:
        judged: Bools = self.status != TOO_LITTLE_HISTORY
        return judged

    def patterns(self, trips: Tracks) -> Array:
        """The kind that has the most metres in each flagged trip; the others are direct, or None if not judged."""
        kinds, kind = np.unique(np.append(self.episodes.kind, DIRECT), return_inverse=True)
        metres = np.zeros((len(trips), len(kinds)))
        np.add.at(metres, (trips.track[self.episodes.first], kind[:-1]), self.episodes.length_m(trips) + 1e-9)
        metres[:, kind[-1]] = np.where(self.wandering, 1e-12, np.inf)
        return np.where(self.judged, kinds[metres.argmax(axis=1)], np.array([None]))


def cell_regions(visits: Visits, deviating: Bools, looping: Bools) -> Episodes:
    """Each run of marked visits as an episode, from the step that enters it."""
    starts = np.zeros(len(visits.trip), dtype=bool)
    starts[1:] = visits.trip[1:] != visits.trip[:-1]
    deviations, loops = runs(deviating, starts), runs(looping, starts)
    begin, end = (np.concatenate(pair) for pair in zip(deviations, loops))
    kind = np.repeat(np.array(["deviation", "loop"], dtype=object), (len(deviations[0]), len(loops[0])))
    words = {"deviation": "that similar trips rarely take", "loop": "already visited on this trip"}
    reasons = [f"{n} cell{'s' * (n > 1)} {words[k]}" for n, k in zip((end - begin + 1).tolist(), kind.tolist())]
    first = visits.first[begin] - ~visits.trips.starts[visits.first[begin]]
    order = np.argsort(first, kind="stable")
    return Episodes(
        first[order], visits.last[end][order], kind[order], {"reason": np.array(reasons, dtype=object)[order]}
    )


def history_status(enough: Bools, otherwise: str = TOO_LITTLE_HISTORY) -> Array:
    return np.array([otherwise, SCORED], dtype=object)[enough.astype(int)]
