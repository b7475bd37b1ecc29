"""Which trips a trip may be compared with: the same person's, from before it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Ints, search_in_groups
from ..errors import WanderError
from ..tracks.tracks import Tracks


@dataclass(frozen=True)
class History:
    """For each trip under study, its earlier trips are `trips[first:stop]`."""

    trips: Tracks
    first: Ints
    stop: Ints


def earlier_trips(trips: Tracks, past: Tracks | None = None) -> History:
    """Each trip's history among `past`, or among the trips themselves."""
    past = trips if past is None else past
    if past.space is not trips.space:
        raise WanderError("One of INPUT and HISTORY has a CRS and the other has none. Assign the missing CRS.")
    position = {name: index for index, name in enumerate(past.people.tolist())}
    nobody = len(position)
    person = np.array([position.get(name, nobody) for name in trips.people.tolist()], dtype=np.int64)[trips.person]
    people = np.searchsorted(past.person, np.arange(nobody + 2))
    start = trips.time[trips.first]
    # A trip that is still going on is not earlier: it may be this very trip, cut differently. Given trips may overlap,
    # so history stops at the first such one.
    ends = past.time[past.last]
    order = np.lexsort((ends, past.person))
    all_ended = ends[order[np.maximum.accumulate(np.argsort(order))]]
    begun = search_in_groups(past.time[past.first], people, person, start)
    return History(
        past, people[person], np.minimum(begun, search_in_groups(all_ended, people, person, start, right=True))
    )
