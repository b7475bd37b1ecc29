"""The rooms of trips and of episodes."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..arrays import Array, Floats, Ints, ranges
from ..tracks.tracks import Tracks
from ..wandering.findings import Episodes
from ..wandering.rules import FixRooms

if TYPE_CHECKING:
    from .plan import Plan

LEAST_SHARE = 0.1  # Of an episode's fixes. Its ends may reach into the next room.


class Whereabouts(NamedTuple):
    """The room of each input row, and of each row of the history; negative outside every room."""

    plan: Plan
    own: Ints
    past: Ints

    def of_fixes(self, trips: Tracks, past: Tracks) -> FixRooms:
        return FixRooms(self.own[trips.row], self.past[past.row])

    def of_episodes(self, trips: Tracks, episodes: Episodes) -> dict[str, Array]:
        """Each one's floor, and its rooms as text, from the one that holds most of it down."""
        episode, room, share = episode_rooms(episodes, self.own[trips.row])
        listed: list[list[int]] = [[] for _ in episodes.kind]
        for index in np.argsort(-share, kind="stable").tolist():
            listed[episode[index]].append(room[index])
        return {
            "rooms": np.array([", ".join(self.plan.rooms.names[rooms]) or None for rooms in listed], dtype=object),
            "floor": np.array([self.plan.floor[rooms[0]] if rooms else None for rooms in listed], dtype=object),
        }


def episode_rooms(episodes: Episodes, room_of_fix: Ints) -> tuple[Ints, Ints, Floats]:
    """Each episode beside each room that it takes place in, and the share of its fixes there."""
    counts, width = episodes.last - episodes.first + 1, room_of_fix.max(initial=0) + 2
    keys = np.repeat(np.arange(len(counts)), counts) * width + room_of_fix[ranges(episodes.first, counts)] + 1
    keys, fixes = np.unique(keys, return_counts=True)
    episode, room, share = keys // width, keys % width - 1, fixes / counts[keys // width]
    most = np.zeros(len(counts))
    np.maximum.at(most, episode, share)
    kept = (room >= 0) & (share >= np.minimum(LEAST_SHARE, most[episode] / 2))
    return episode[kept], room[kept], share[kept]
