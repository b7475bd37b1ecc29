"""Months of a made-up person's life, as a GPS tracker would record it."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.random import Generator

from ..arrays import Array, Floats
from ..errors import WanderError
from ..progress import Progress, part, silent
from ..table import Shapes, Table, stack_tables
from ..tracks.space import EARTH
from ..tracks.zones import DAY_S
from .episodes import make_episode
from .paths import along, receiver_error, walk
from .settings import KINDS, LifeSettings
from .truth import UNCHANGED, Truth, truth_table

MAX_FIXES = 20_000_000
BLOCK_M = 110.0
TOWN_BLOCKS = 10  # From home, in each direction.
PLACE_WEIGHTS = (0.4, 0.25, 0.2, 0.1, 0.05)
OTHER_WAY_SHARE = 0.15
SOMEWHERE_NEW_SHARE = 0.03
SPIKE_SHARE = 0.0005
SETTLING_IN_DAYS = 7  # Free of episodes, so that there are habits to leave.


@dataclass(frozen=True)
class Simulation:
    fixes: Table  # person, time and a point
    truth: Table  # one row for each trip


def simulate_lives(settings: LifeSettings = LifeSettings(), progress: Progress = silent) -> Simulation:
    """Each person depends on the seed and their number alone, so adding people leaves the others as they were."""
    daily = DAY_S / settings.stay_interval_s + settings.trips_per_day * 1000 / settings.interval_s
    if (count := settings.people * settings.days * daily) > MAX_FIXES:
        raise WanderError(
            f"This would make about {count:,.0f} fixes; the limit is {MAX_FIXES:,}. Lower PEOPLE or DAYS."
        )
    start = first_midnight(settings.start_date, settings.longitude)
    lives = [
        _Life(number, settings, start).live(part(progress, number / settings.people, (number + 1) / settings.people))
        for number in range(settings.people)
    ]
    return Simulation(stack_tables([life.fixes for life in lives]), stack_tables([life.truth for life in lives]))


def first_midnight(start_date: str, longitude: float) -> int:
    """The epoch second at which that day begins by the sun."""
    try:
        first_day = (date.fromisoformat(start_date.strip()) - date(1970, 1, 1)).days
    except ValueError:
        raise WanderError(f"START_DATE '{start_date}' must be written like 2024-01-31.") from None
    return first_day * DAY_S - round(longitude * DAY_S / 360)


class _Town:
    """Streets on an uneven lattice. A junction is a complex number of blocks, with home at 0."""

    def __init__(self, rng: Generator) -> None:
        side = 2 * TOWN_BLOCKS + 1
        self._random = rng
        self._turn = np.exp(2j * np.pi * rng.random())
        self._uneven = rng.normal(0, 9, (side, side)) + 1j * rng.normal(0, 9, (side, side))

    def somewhere(self) -> complex:
        east, north = self._random.integers(3, TOWN_BLOCKS + 1), self._random.integers(0, TOWN_BLOCKS - 2)
        return complex(east, north) * 1j ** int(self._random.integers(4))

    def route(self, place: complex) -> Array:
        """One of the shortest ways from home, in metres, with a point every few steps."""
        moves = [np.sign(place.real)] * round(abs(place.real)) + [1j * np.sign(place.imag)] * round(abs(place.imag))
        junctions = np.concatenate(([0j], np.cumsum(self._random.permutation(np.array(moves, dtype=complex)))))
        uneven = self._uneven[junctions.real.astype(int), junctions.imag.astype(int)]
        corners = (junctions * BLOCK_M + uneven) * self._turn
        return np.interp(np.arange(0, len(corners) - 0.9, 0.125), np.arange(len(corners)), corners)


class _Life:
    def __init__(self, number: int, settings: LifeSettings, start: float) -> None:
        self.name, self.settings, self.start = f"sim{number + 1:03}", settings, start
        self.rng = rng = np.random.default_rng([settings.seed, number])
        self.town = _Town(rng)
        places = [self.town.somewhere() for _ in PLACE_WEIGHTS]
        self.routes = [(self.town.route(place), self.town.route(place)) for place in places]
        self.pace_mps = rng.uniform(0.9, 1.4)
        self.origin = 3000 * (number % 30) + 3000j * (number // 30 % 30)
        self.times, self.positions = [np.array([start])], [self.routes[0][0][:1]]
        self.truth: list[Truth] = []

    def live(self, progress: Progress) -> Simulation:
        rng, settings = self.rng, self.settings
        for day in range(settings.days):
            progress(day / settings.days)
            outings = int(settings.trips_per_day / 2 + rng.random())
            for outing in range(outings):
                hour = 8 + 11 * (outing + rng.uniform(0.1, 0.5)) / outings
                there, back = self._ways()
                self._travel(there, max(self.start + day * DAY_S + hour * 3600, self.times[-1][-1] + 1200), day)
                self._travel(back[::-1], self.times[-1][-1] + rng.uniform(1200, 5400), day)
        return self._record(max(self.start + settings.days * DAY_S, self.times[-1][-1]))

    def _ways(self) -> tuple[Array, Array]:
        if self.rng.random() < SOMEWHERE_NEW_SHARE:
            route = self.town.route(self.town.somewhere())
            return route, route
        ways = self.routes[self.rng.choice(len(PLACE_WEIGHTS), p=PLACE_WEIGHTS)]
        return ways[int(self.rng.random() < OTHER_WAY_SHARE)], ways[int(self.rng.random() < OTHER_WAY_SHARE)]

    def _travel(self, route: Array, start: float, day: int) -> None:
        rng, settings = self.rng, self.settings
        final = settings.wandering_share if settings.final_wandering_share is None else settings.final_wandering_share
        share = settings.wandering_share + (final - settings.wandering_share) * day / max(settings.days - 1, 1)
        wanders = rng.random() < share and day >= SETTLING_IN_DAYS
        kind = str(rng.choice(KINDS)) if wanders else UNCHANGED
        legs: list[tuple[Array, Floats | None]] = [(route, None)]
        if wanders:
            episode = make_episode(rng, kind, route)
            legs = [
                (route[: episode.leaves + 1], None),
                (episode.path, episode.pause_s),
                (route[episode.rejoins :], None),
            ]
        marks = [start]
        for path, pauses in legs:
            waits = (rng.random(len(path)) < 1 / 80) * rng.uniform(10, 60) if pauses is None else pauses
            seconds, positions = walk(rng, path, self.pace_mps, waits * (along(path) > 0))
            self.times.append(marks[-1] + seconds)
            self.positions.append(positions)
            marks.append(marks[-1] + seconds[-1])
        self.truth.append(Truth(self.name, kind, *(round(each) for each in (marks[0], marks[-1], *marks[1:-1]))))

    def _record(self, end: float) -> Simulation:
        rng, settings = self.rng, self.settings
        edges = [self.start, *(each for trip in self.truth for each in (trip.start_time, trip.end_time)), end]
        pieces = []
        for index, (begin, stop) in enumerate(zip(edges, edges[1:])):
            time = np.arange(begin, stop, settings.interval_s if index % 2 else settings.stay_interval_s, dtype=float)
            if rng.random() < settings.gap_share:
                lost_from, lost_s = rng.uniform(begin, stop), rng.uniform(0.05, 0.3) * (stop - begin)
                time = time[(time < lost_from) | (time > lost_from + lost_s)]
            pieces.append(time)
        time = np.concatenate(pieces)
        position = np.interp(time, np.concatenate(self.times), np.concatenate(self.positions))
        position = position + self.origin + receiver_error(rng, time, settings.noise_m)
        spikes = np.flatnonzero(rng.random(len(time)) < SPIKE_SHARE)
        position[spikes] += settings.noise_m * rng.uniform(30, 200, len(spikes)) * np.exp(1j * time[spikes])
        home = np.full(len(time), float(settings.longitude)), np.full(len(time), float(settings.latitude))
        points = Shapes.points(*EARTH.moved(*home, position.real, position.imag))
        fixes = Table({"person": np.full(len(time), self.name, dtype=object), "time": time}, points)
        return Simulation(fixes, truth_table(self.truth))
