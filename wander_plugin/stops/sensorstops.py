"""Stay points over a graph of sensors: a device has moved only when it is heard away from its pivot's neighbours."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ..arrays import Array, Bools, Ints, changes, offsets_from_counts, range_sums, ranges, runs
from ..progress import Progress, part, silent
from ..table import Shapes, Table
from .detections import Detections
from .graph import SensorGraph
from .periods import Periods, Stretches, moves_between, observed_columns
from .settings import SensorStopSettings

FIRST_CHARACTER = 256  # Beyond all that mean something in a pattern.
PROGRESS_PIVOTS = 100_000


@dataclass(frozen=True)
class SensorStops:
    detections: Detections  # One for each instant.
    periods: Periods
    gap_s: float

    def stop_table(self, names: Array) -> Table:
        """Each stop at the sensor that heard it most. `names` are the devices' names as they are to come out."""
        sensors, stops = self.detections.sensors, self._by_name(self.periods.stops, names)
        heard = _Heard(self.detections, stops)
        placed = sensors.placed[heard.main]
        columns = {**self._columns(stops, names), "sensor": sensors.names[heard.main], "sensors": heard.sensor_count}
        at = heard.main[placed]
        return Table(columns, Shapes(sensors.x[at], sensors.y[at], offsets_from_counts(placed)))

    def move_table(self, names: Array) -> Table:
        """Each move as a line from sensor to sensor, where two or more have a position."""
        sensors, sensor = self.detections.sensors, self.detections.sensor
        first, last = moves = self._by_name(self.periods.moves, names)
        ends = {"from_sensor": sensors.names[sensor[first]], "to_sensor": sensors.names[sensor[last]]}
        shapes = None
        if sensors.placed.any():
            at, move = sensor[ranges(first, last - first + 1)], np.repeat(np.arange(len(first)), last - first + 1)
            drawn = sensors.placed[at] & changes(at, move)
            counts = np.bincount(move[drawn], minlength=len(first))
            at, offsets = at[drawn & (counts > 1)[move]], offsets_from_counts(counts * (counts > 1))
            shapes = Shapes(sensors.space.unwrap(sensors.x[at], offsets), sensors.y[at], offsets)
        return Table({**self._columns(moves, names), **ends}, shapes)

    def _by_name(self, periods: Stretches, names: Array) -> Stretches:
        """The order of the rows must not give away the order of hashed addresses."""
        order = np.argsort(np.argsort(np.argsort(names))[self.detections.device[periods.first]], kind="stable")
        return Stretches(periods.first[order], periods.last[order])

    def _columns(self, periods: Stretches, names: Array) -> dict[str, Array]:
        detections, (first, last) = self.detections, periods
        return {
            "person": names[detections.device[first]],
            "start_time": detections.time[first],
            "end_time": detections.time[last],
            "duration_s": np.round(detections.time[last] - detections.time[first], 3),
            "utc_offset_s": detections.clock.offset_s(detections.time[first], detections.row[first]),
            **observed_columns(periods, detections.step_s, self.gap_s),
        }


def detect_sensor_stops(
    detections: Detections,
    graph: SensorGraph,
    settings: SensorStopSettings = SensorStopSettings(),
    progress: Progress = silent,
) -> SensorStops:
    # Being heard twice at one instant is no movement, whatever the graph says.
    detections = detections.keep(detections.starts | (detections.step_s > 0))
    near = graph.neighbours(settings.neighbours)
    pivots = find_pivots(detections, graph.one[near], graph.other[near], part(progress, 0.1, 0.7))
    first, last = pivots[:-1], pivots[1:] - 1
    lasting = (detections.time[last] - detections.time[first] >= settings.min_duration_s) & (last > first)
    stops = _joined(detections, Stretches(first[lasting], last[lasting]), settings.min_duration_s)
    progress(0.9)
    moves = moves_between(stops, detections.starts, detections.step_s, settings.max_move_gap_s)
    # A few moments at one sensor and its neighbours are too short for a stop, but that does not make them a move.
    left = np.searchsorted(pivots, moves.last, side="right") > np.searchsorted(pivots, moves.first, side="right")
    return SensorStops(detections, Periods(stops, Stretches(moves.first[left], moves.last[left])), settings.gap_s)


def find_pivots(detections: Detections, one: Ints, other: Ints, progress: Progress = silent) -> Ints:
    """Each device's first detection, and each that is no neighbour of the pivot before it; then the total count.

    Each pivot depends on the last, which arrays cannot express. So the sensors are spelled as a text, and a pattern
    skips the pivot's neighbours at the speed of C.
    """
    text = (detections.sensor + FIRST_CHARACTER).astype("<u2").tobytes().decode("utf-16-le")
    own, near = np.append(one, other), np.append(other, one)
    near = near[np.argsort(own)] + FIRST_CHARACTER
    offsets = offsets_from_counts(np.bincount(own, minlength=len(detections.sensors)))

    @cache
    def around(pivot: str) -> re.Pattern[str]:
        sensor = ord(pivot) - FIRST_CHARACTER
        return re.compile(f"[{pivot}{''.join(map(chr, near[offsets[sensor] : offsets[sensor + 1]].tolist()))}]*")

    is_pivot, at, seen = bytearray(len(text)), 0, 0
    for end in [*np.flatnonzero(detections.starts)[1:].tolist(), len(text)]:
        while at < end:
            is_pivot[at] = True
            at = around(text[at]).match(text, at, end).end()  # type: ignore[union-attr]
            if (seen := seen + 1) % PROGRESS_PIVOTS == 0:
                progress(at / len(text))
    return np.append(np.flatnonzero(is_pivot), len(text))


class _Heard:
    """Which sensors heard each stop."""

    def __init__(self, detections: Detections, stops: Stretches) -> None:
        counts, self.size = stops.last - stops.first + 1, max(len(detections.sensors), 1)
        keys = np.repeat(np.arange(len(counts)) * self.size, counts)
        keys += detections.sensor[ranges(stops.first, counts)]
        self.keys, self.times = np.unique(keys, return_counts=True)

    @cached_property
    def main(self) -> Ints:
        keys = self.keys[np.lexsort((-self.times, self.keys // self.size))]
        return keys[changes(keys // self.size)] % self.size

    @cached_property
    def sensor_count(self) -> Ints:
        return np.bincount(self.keys // self.size)

    def has(self, stop: Ints, sensor: Array) -> Bools:
        wanted = stop * self.size + sensor
        found: Bools = self.keys[np.searchsorted(self.keys, wanted).clip(max=len(self.keys) - 1)] == wanted
        return found


def _joined(detections: Detections, stops: Stretches, duration_s: float) -> Stretches:
    """Mends the cuts that a pivot at the edge of a stop makes, or one stray detection.

    Two stops are one if each heard the other's main sensor and nothing else was heard between them, bar one stray.
    A device's first and last stop take in the detections beyond them if those are all at the stop's own sensors.
    """
    first, last = stops
    if not len(first):
        return stops
    heard, number = _Heard(detections, stops), np.arange(len(first))

    def strangers(start: Ints, stop: Ints, *own: Ints) -> Ints:
        counts = stop - start
        sensor = detections.sensor[ranges(start, counts)]
        known = np.logical_or.reduce([heard.has(np.repeat(each, counts), sensor) for each in own])
        offsets = offsets_from_counts(counts)
        return range_sums(~known, offsets[:-1], offsets[1:])

    device = detections.device[first]
    new = changes(device)
    heads, tails = runs(np.ones(len(first), dtype=bool), new)
    alike = np.flatnonzero(~new[1:] & heard.has(number[:-1], heard.main[1:]) & heard.has(number[1:], heard.main[:-1]))
    brief = detections.time[first[alike + 1]] - detections.time[last[alike]] <= duration_s
    new[:] = True
    new[alike + 1] = ~brief | (strangers(last[alike] + 1, first[alike + 1], alike, alike + 1) > 1)
    first, last = first.copy(), last.copy()
    start = np.searchsorted(detections.device, device[heads])
    first[heads] = np.where(strangers(start, first[heads], heads), first[heads], start)
    stop = np.searchsorted(detections.device, device[tails], side="right")
    last[tails] = np.where(strangers(last[tails] + 1, stop, tails), last[tails], stop - 1)
    begin, end = runs(np.ones(len(first), dtype=bool), new)
    return Stretches(first[begin], last[end])
