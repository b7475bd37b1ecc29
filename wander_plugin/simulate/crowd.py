"""A crowd that walks and rests in turn among WiFi sensors (section 6.1 of the paper that docs/stops.md cites)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.random import Generator

from ..arrays import Array, Floats, Ints
from ..errors import WanderError
from ..progress import Progress, checkpoint, silent
from ..table import Shapes, Table, stack_tables
from ..tracks.space import EARTH, Space
from ..tracks.zones import DAY_S
from .life import MAX_FIXES, first_midnight
from .paths import along, receiver_error
from .settings import CrowdSettings
from .streets import Streets

SPEED_GROUPS = 10
GOAL_BEYOND_M = 300.0
SEQUENCE_NUMBERS = 4096  # An 802.11 frame counts in 12 bits.
DRAWS = 1_000_000


@dataclass(frozen=True)
class _Person:
    name: str
    speed_mps: float
    path: Array  # All that they walk, without the rests.
    seed: int


class Crowd:
    """`streets` are shapely lines in the space's coordinates; without them, the crowd walks a grid."""

    def __init__(
        self,
        settings: CrowdSettings = CrowdSettings(),
        streets: Array | None = None,
        space: Space = EARTH,
        progress: Progress = silent,
    ) -> None:
        self.settings, self.space = settings, space
        self.start, self.seconds = first_midnight(settings.start_date, settings.longitude), settings.days * DAY_S
        self.origin = np.array([settings.longitude, settings.latitude])
        if settings.min_speed_mps > settings.max_speed_mps:
            raise WanderError("MIN_SPEED_MPS is above MAX_SPEED_MPS. For one speed, give both the same value.")
        count = settings.people + settings.still_people
        self._refuse_over(count * self.seconds * settings.max_speed_mps / 50, "steps", "MAX_SPEED_MPS")
        rng = np.random.default_rng(settings.seed)
        self.streets = Streets.grid(rng) if streets is None else Streets(self._in_metres(streets))
        self.spots = self.streets.scattered(rng, settings.sensor_count)
        self.sensor_names = np.array([f"s{number + 1:02}" for number in range(settings.sensor_count)], dtype=object)
        groups = min(SPEED_GROUPS, settings.people)
        speeds = np.linspace(settings.min_speed_mps, settings.max_speed_mps, groups)
        speeds = np.append(speeds[np.arange(settings.people) * groups // settings.people], [0] * settings.still_people)
        self.people = []
        for number, speed in enumerate(speeds.round(3).tolist()):
            progress(number / count)
            length_m = speed * float(self._walked_s(self.seconds))
            path = self._path(np.random.default_rng((settings.seed, number, 0)), length_m)
            self.people.append(_Person(str(number + 1), speed, path, number))

    def sensors(self) -> Table:
        return Table({"sensor": self.sensor_names}, self._points(self.spots))

    def truth(self) -> Table:
        """Each person's stops and moves."""
        self._refuse_over(len(self.people) * self.seconds / self.settings.period_s, "periods", "PERIOD_S")
        tables = []
        for person in self.people:
            checkpoint()
            edges = self.start + np.append(np.arange(0, self.seconds, self.settings.period_s), self.seconds)
            edges = edges if person.speed_mps else edges[[0, -1]]
            moving = (np.arange(len(edges) - 1) % 2 == 0) & (person.speed_mps > 0)
            columns = {
                "person": np.full(len(moving), person.name, dtype=object),
                "kind": np.where(moving, "move", "stop").astype(object),
                "start_time": edges[:-1],
                "end_time": edges[1:],
                **dict.fromkeys(("episode_start", "episode_end"), np.full(len(moving), np.nan)),
            }
            tables.append(Table(columns))
        return stack_tables(tables)

    def fix_seconds(self) -> Floats:
        """When a GPS tracker records, from the start."""
        settings = self.settings
        often = min(settings.interval_s, settings.stay_interval_s)
        self._refuse_over(self.seconds / often, "fixes", "INTERVAL_S")
        walking, resting = (
            np.arange(0, self.seconds, each) for each in (settings.interval_s, settings.stay_interval_s)
        )
        return np.union1d(
            walking[walking // settings.period_s % 2 == 0], resting[resting // settings.period_s % 2 == 1]
        )

    def fixes(self, progress: Progress = silent) -> Table:
        """What a GPS tracker on each person would record."""
        seconds = self.fix_seconds()
        tables: list[Table] = []
        self._refuse_over(len(self.people) * len(seconds), "fixes", "INTERVAL_S")
        for person in self.people:
            progress(len(tables) / len(self.people))
            error = receiver_error(
                np.random.default_rng((self.settings.seed, person.seed, 1)), seconds, self.settings.noise_m
            )
            columns = {"person": np.full(len(seconds), person.name, dtype=object), "time": self.start + seconds}
            tables.append(Table(columns, self._points(self._positions(person, seconds) + error)))
        return stack_tables(tables)

    def detections(self, progress: Progress = silent) -> Table:
        """Each second, every sensor in range hears each person; a random share is kept, at the sensor."""
        settings = self.settings
        tables: list[Table] = []
        in_range = (
            np.abs(self.streets.nodes[:: len(self.streets.nodes) // 500 + 1, None] - self.spots) <= settings.range_m
        )
        expected = len(self.people) * self.seconds * settings.detection_share * in_range.sum(axis=1).mean()
        self._refuse_over(expected, "detections", "DETECTION_SHARE")
        for person in self.people:
            rng = np.random.default_rng((settings.seed, person.seed, 2))
            second, sensor = self._heard(person, rng, lambda _: progress(len(tables) / len(self.people)))
            columns = {
                "person": np.full(len(second), person.name, dtype=object),
                "time": self.start + second.astype(float),
                "sensor": self.sensor_names[sensor],
                "sequence": (second + rng.integers(SEQUENCE_NUMBERS)) % SEQUENCE_NUMBERS,
                "speed_mps": np.full(len(second), person.speed_mps),
            }
            tables.append(Table(columns, self._points(self.spots[sensor])))
        return stack_tables(tables)

    def _heard(self, person: _Person, rng: Generator, progress: Progress) -> tuple[Ints, Ints]:
        """Draws the kept pairs of a second and a sensor first, so that the work follows the share."""
        share, pairs, done, found = self.settings.detection_share, self.seconds * len(self.spots), -1, []
        while done < pairs:
            progress(0)
            drawn = done + np.cumsum(rng.geometric(share, min(DRAWS, int(1.1 * pairs * share) + 10)))
            second, sensor = np.divmod(drawn[drawn < pairs], len(self.spots))
            heard = np.abs(self._positions(person, second) - self.spots[sensor]) <= self.settings.range_m
            found.append(np.array((second[heard], sensor[heard])))
            done = drawn[-1]
        second, sensor = np.hstack(found)
        return second, sensor

    def _path(self, rng: Generator, length_m: float) -> Array:
        nodes = self.streets.nodes
        ways = [rng.integers(len(nodes), size=1)]
        while length_m > 0:
            here = int(ways[-1][-1])
            away_m = np.abs(nodes - nodes[here])
            goal = rng.choice(np.flatnonzero(away_m > min(GOAL_BEYOND_M, 0.8 * away_m.max())))
            ways.append(self.streets.shortest_way(here, int(goal)))
            length_m -= along(nodes[np.append(here, ways[-1])])[-1]
        path: Array = nodes[np.concatenate(ways)]
        return path

    def _walked_s(self, seconds: Array | int) -> Array:
        rounds, into = np.divmod(seconds, 2 * self.settings.period_s)
        walked: Array = rounds * self.settings.period_s + np.minimum(into, self.settings.period_s)
        return walked

    def _positions(self, person: _Person, seconds: Array) -> Array:
        return np.interp(person.speed_mps * self._walked_s(seconds), along(person.path), person.path)

    def _in_metres(self, streets: Array) -> Array:
        points = shapely.get_coordinates(streets)
        if not len(points):
            return streets
        self.origin = points[len(points) // 2]
        across, up = self.space.metres_per_unit(self.origin[1])
        east, north = self.space.wrap(points[:, 0] - self.origin[0]) * across, (points[:, 1] - self.origin[1]) * up
        moved: Array = shapely.set_coordinates(streets.copy(), np.column_stack((east, north)))
        return moved

    def _points(self, positions: Array) -> Shapes:
        return Shapes.points(*self.space.moved(self.origin[:1], self.origin[1:], positions.real, positions.imag))

    def _refuse_over(self, count: float, what: str, parameter: str) -> None:
        if count > MAX_FIXES:
            raise WanderError(
                f"This would make about {count:,.0f} {what}; the limit is {MAX_FIXES:,}. "
                f"Lower PEOPLE or DAYS, or change {parameter}."
            )
