"""Weeks of a made-up resident's life in a flat, as an indoor positioning system would record it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from shapely import transform

from ..arrays import Array, Floats, changes
from ..errors import WanderError
from ..indoor.plan import Plan
from ..polygons import Polygons
from ..progress import Progress, part, silent
from ..table import Shapes, Table, stack_tables
from ..tracks.space import PLANE
from ..tracks.zones import DAY_S
from .flat import Flat
from .life import MAX_FIXES, SPIKE_SHARE, first_midnight
from .paths import along, receiver_error, wobble
from .settings import FlatSettings
from .truth import UNCHANGED, Truth, truth_table

KINDS = ("lapping", "pacing", "random")
FLATS_APART = 20 + 20j
WALKING_S_A_DAY = 1500
AWAKE_S = 5  # A tag keeps its quick rate this long after the walker stops.
OUT = "out"
# The hour at which each part of the day begins, and the spots that it goes through.
ROUTINE = (
    (7.2, ("toilet", "basin", "wardrobe", "fridge", "stove", "table")),
    (8.7, ("sink", "sofa")),
    (10.0, ("wardrobe", OUT)),
    (11.7, ("toilet", "fridge", "sink", "stove", "table")),
    (13.2, ("sink", "bed")),
    (14.5, ("toilet", "shelf", "desk")),
    (16.2, ("stove", "sofa")),
    (18.0, ("toilet", "fridge", "stove", "table")),
    (19.3, ("sink", "sofa")),
    (22.0, ("toilet", "basin", "wardrobe", "bed")),
)
NIGHT_TOILET_SHARE, FETCH_SHARE, CHORE_SHARE = 0.6, 0.6, 0.3
ERRAND_SHARE, FORGETFUL_SHARE, DOORWAY_SHARE = 0.12, 0.04, 0.06

Leg = tuple[Array, float]  # A way, and the seconds of standing at its end.


@dataclass(frozen=True)
class Residence:
    fixes: Table
    truth: Table  # One row for each trip.
    visits: Table
    plan: Plan


def simulate_residents(settings: FlatSettings = FlatSettings(), progress: Progress = silent) -> Residence:
    """Each person has a flat of their own, which depends on the seed and their number alone."""
    daily = DAY_S / settings.stay_interval_s + WALKING_S_A_DAY / settings.interval_s
    if (count := settings.people * settings.days * daily) > MAX_FIXES:
        raise WanderError(
            f"This would make about {count:,.0f} fixes; the limit is {MAX_FIXES:,}. Lower PEOPLE or DAYS."
        )
    residents = [_Resident(number, settings) for number in range(settings.people)]
    lives = [
        each.live(part(progress, n / len(residents), (n + 1) / len(residents))) for n, each in enumerate(residents)
    ]
    rooms = (
        np.concatenate([getattr(each.rooms, name) for each in residents]) for name in ("geometries", "names", "person")
    )
    fixes, truth, visits = map(stack_tables, zip(*lives))
    return Residence(fixes, truth, visits, Plan.of(Polygons(PLANE, *rooms)))


class _Resident:
    def __init__(self, number: int, settings: FlatSettings) -> None:
        self.name, self.settings = f"sim{number + 1:03}", settings
        self.rng = rng = np.random.default_rng([settings.seed, number])
        self.flat, self.pace_mps = Flat(rng), rng.uniform(0.5, 1.1)
        self.origin = complex(FLATS_APART.real * (number % 10), 5 + FLATS_APART.imag * (number // 10))
        rooms = transform(
            list(self.flat.rooms.values()), lambda xy: xy + np.array([self.origin.real, self.origin.imag])
        )
        names = np.array(list(self.flat.rooms), dtype=object)
        self.rooms = Polygons(PLANE, rooms, names, np.full(len(names), self.name, dtype=object))
        self.start = float(first_midnight(settings.start_date, 0))
        self.times, self.positions = [np.array([self.start])], [np.array([self.flat.spots["bed"]])]
        self.truth: list[Truth] = []
        self.absences: list[tuple[float, float]] = []

    def live(self, progress: Progress) -> tuple[Table, Table, Table]:
        rng, settings = self.rng, self.settings
        final = settings.wandering_share if settings.final_wandering_share is None else settings.final_wandering_share
        left = None
        for day, share in enumerate(np.linspace(settings.wandering_share, final, settings.days)):
            progress(day / settings.days)
            for hour, spot in self._day():
                start = max(self.start + day * DAY_S + hour * 3600, self.times[-1][-1] + rng.uniform(45, 400))
                if left is not None:
                    self.absences.append((left, start))
                self._travel(spot, start, str(rng.choice(KINDS)) if rng.random() < share * (day > 0) else UNCHANGED)
                left = self.times[-1][-1] + 1 if spot == OUT else None
        end = max(self.start + settings.days * DAY_S, self.times[-1][-1])
        time, position = np.append(np.concatenate(self.times), end), np.concatenate(self.positions) + self.origin
        position = np.append(position, position[-1])
        return self._fixes(time, position), truth_table(self.truth), self._visits(time, position)

    def _day(self) -> Iterator[tuple[float, str]]:
        """The earliest hour to set out for each spot. The same spot again means fetching something."""
        rng = self.rng
        if rng.random() < NIGHT_TOILET_SHARE:
            yield from ((rng.uniform(1, 5), "toilet"), (0, "bed"))
        for hour, spots in ROUTINE:
            begin = hour + rng.normal(0, 0.15)
            yield from ((begin, spot) for spot in spots)
            if spots[-1] not in ("bed", OUT) and rng.random() < FETCH_SHARE:
                yield begin + rng.uniform(0.4, 0.9), spots[-1]

    def _travel(self, spot: str, start: float, kind: str) -> None:
        flat, here = self.flat, self.positions[-1][-1]
        goal = flat.near(flat.spots["entrance" if spot == OUT else spot], 0.05)
        if kind == UNCHANGED:
            parts = [self._ordinary(here, goal)]
        else:
            points = {"lapping": self._laps, "pacing": self._paces, "random": self._roaming}[kind]()
            hesitations = (self.rng.random(len(points)) < 0.2) * self.rng.uniform(0.5, 4, len(points))
            episode = [(flat.way(*ends), wait) for ends, wait in zip(zip(points, points[1:]), hesitations)]
            parts = [[(flat.way(here, points[0]), 0.0)], episode, [(flat.way(points[-1], goal), 0.0)]]
        marks = [start]
        for legs in parts:
            marks.append(self._walk(legs, marks[-1]))
        self.truth.append(Truth(self.name, kind, marks[0], marks[-1], *marks[1:-1]))

    def _ordinary(self, here: complex, goal: complex) -> list[Leg]:
        """Straight there, or with an errand, a chore, a halt in a doorway, or a return for something forgotten."""
        rng, flat = self.rng, self.flat
        if abs(goal - flat.spots["table"]) < 0.5 < abs(goal - here) and rng.random() < CHORE_SHARE:
            stops = [here, *[goal, flat.spots["stove"]] * rng.integers(1, 4), goal]
            ways = [flat.way(*ends) for ends in zip(stops, stops[1:])]
            return [*((way, rng.uniform(7, 18)) for way in ways[:-1]), (ways[-1], 0)]
        if abs(goal - here) < 1 or rng.random() < ERRAND_SHARE:
            errand = complex(rng.choice([spot for spot in flat.spots.values() if abs(spot - here) > 2]))
            return [(flat.way(here, errand), rng.uniform(0, 12)), (flat.way(errand, goal), 0)]
        way = flat.way(here, goal)
        if len(way) > 2 and rng.random() < FORGETFUL_SHARE:
            out = way[: 1 + rng.integers(1, len(way) - 1)]
            return [(out, rng.uniform(0, 2)), (out[::-1], rng.uniform(2, 8)), (way, 0)]
        door = min(flat.doors, key=lambda each: abs(each - here) + abs(each - goal))
        if np.abs(way - door).min() < 0.7 and rng.random() < DOORWAY_SHARE:
            return [(flat.way(here, door), rng.uniform(3, 60)), (flat.way(door, goal), 0)]
        return [(way, 0)]

    def _laps(self) -> list[complex]:
        """Around the table, or through kitchen, living room and hall."""
        rng = self.rng
        circuit = np.roll(self.flat.circuits[rng.integers(2)][:: rng.choice((-1, 1))], rng.integers(4))
        return [self.flat.near(point, 0.12) for point in (*np.tile(circuit, rng.integers(3, 7)), circuit[0])]

    def _paces(self) -> list[complex]:
        """Within a room, or between two."""
        rng, flat = self.rng, self.flat
        while True:
            room = str(rng.choice(list(flat.rooms))) if rng.random() < 0.6 else None
            ends = flat.somewhere(room), flat.somewhere(room)
            if abs(ends[0] - ends[1]) >= 2.5:
                return [flat.near(point, 0.2) for point in (*ends * rng.integers(3, 7), ends[0])]

    def _roaming(self) -> list[complex]:
        """From one chance point to the next, in the living room or all over the flat."""
        room = "living room" if self.rng.random() < 0.35 else None
        points = [self.flat.somewhere(room)]
        for _ in range(self.rng.integers(9, 17) if room else self.rng.integers(6, 12)):
            while abs((point := self.flat.somewhere(room)) - points[-1]) < 1.5:
                pass
            points.append(point)
        return points

    def _walk(self, legs: list[Leg], time: float) -> float:
        pace_mps = self.pace_mps * np.exp(self.rng.normal(0, 0.1))
        for way, wait_s in legs:
            corners = along(way)
            metres = np.linspace(0, corners[-1], 2 + int(corners[-1] / 0.1))
            sway = 0.06 * wobble(self.rng, metres, 1.5) * np.minimum(np.minimum(metres, metres[::-1]), 1)
            pace = pace_mps * np.exp(0.12 * wobble(self.rng, metres, 3).real)
            self.times.append(time + np.append(0, np.cumsum(np.diff(metres) / pace[1:])))
            self.positions.append(np.interp(metres, corners, way) + sway)
            time = self.times[-1][-1] + wait_s
        return time

    def _at_home(self, time: Floats) -> Array:
        return np.searchsorted(np.ravel(self.absences), time) % 2 == 0

    def _fixes(self, true_time: Floats, true_position: Array) -> Table:
        rng, settings = self.rng, self.settings
        walks = (each for trip in self.truth for each in (trip.start_time, trip.end_time + AWAKE_S))
        edges = np.ceil(np.array([self.start, *walks, true_time[-1]]) - (np.arange(2 * len(self.truth) + 2) % 2))
        intervals = settings.stay_interval_s, settings.interval_s
        time = np.concatenate([np.arange(a, b, intervals[n % 2]) for n, (a, b) in enumerate(zip(edges, edges[1:]))])
        time = np.round(time[self._at_home(time)], 3)
        position = np.interp(time, true_time, true_position) + receiver_error(rng, time, settings.noise_m)
        spikes = np.flatnonzero(rng.random(len(time)) < SPIKE_SHARE)
        position[spikes] += settings.noise_m * rng.uniform(5, 20, len(spikes)) * np.exp(1j * time[spikes])
        columns = {"person": np.full(len(time), self.name, dtype=object), "time": time}
        return Table(columns, Shapes.points(position.real, position.imag))

    def _visits(self, true_time: Floats, true_position: Array) -> Table:
        time = np.union1d(true_time, np.ravel(self.absences))
        position = np.interp(time, true_time, true_position)
        room = np.where(self._at_home(time + 1e-3), self.rooms.locate(position.real, position.imag), -1)
        first = np.flatnonzero(changes(room))
        start, end, room = time[first], np.append(time[first[1:]], time[-1]), room[first]
        columns = {"room": self.rooms.names_at(room), "start_time": start, "end_time": end, "duration_s": end - start}
        columns["person"] = np.full(len(room), self.name, dtype=object)
        return Table({name: values[room >= 0] for name, values in columns.items()})
