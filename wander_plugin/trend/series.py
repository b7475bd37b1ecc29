"""One person's values in time, with what else could move them: the recording, and the growing history."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, Floats, Ints, changes, offsets_from_starts, ratio
from ..labels import encode_labels
from ..table import Table
from ..tracks.days import monday_of
from ..tracks.zones import DAY_S
from ..wandering.findings import LOOPS_ONLY

FLAG, SCORE = "wandering", "score"
# What does not come from comparing a trip with earlier ones. Any other column of a table of trips is taken to.
PLAIN_TRIP_MEASURES = ("length_m", "duration_s", "speed_mps", "fixes")
DETECTED_DAILY_MEASURES = ("episodes", "wandering_m")
RECORDING_MEASURES = ("coverage", "observed_s", "interval_s", "fixes")
WHOLE_DAY = {"coverage": 1, "observed_s": DAY_S}
DAYTIME_H = (6, 12, 17, 22)
TAIL = 0.1  # Of the values on each side of the median.
FIRST_HISTORY = 5
DRIFT_DAYS = 29
DRIFT_ERRORS = 3.0


@dataclass(frozen=True)
class Series:
    """The rows that have a value, in order of time."""

    person: str
    measure: str
    rows: Ints  # In the table.
    day: Floats  # Local days since 1970.
    value: Floats
    conditions: dict[str, Array]  # Columns of the table, for these rows.
    earlier: Ints | None  # How many rows came before each; None if the measure does not depend on a history.

    @cached_property
    def weeks(self) -> Ints:
        """Cuts the rows into calendar weeks."""
        return offsets_from_starts(changes(monday_of(self.day)))

    @cached_property
    def tamed(self) -> Floats:
        """The values with each tail drawn in, so that one journey abroad is no trend. Rare events stay events."""
        middle = np.median(self.value)
        below, above = self.value[self.value < middle], self.value[self.value > middle]
        low = np.quantile(below, TAIL, method="lower") if len(below) else middle
        high = np.quantile(above, 1 - TAIL, method="higher") if len(above) else middle
        tamed: Floats = np.clip(self.value, low, high)
        if len(above) and not len(below):
            # Mostly zeros: how often they are left says more than how far. The mean stays as it was.
            excess = np.minimum(self.value, np.median(above)) - middle
            tamed = middle + excess * (tamed.mean() - middle) / excess.mean()
        return tamed

    @cached_property
    def least_variance(self) -> float:
        """For flags and counts, that of two events: a record without any does not prove that there can be none."""
        return 0.0 if (self.value % 1).any() else 2 / (len(self.value) + 4)

    @cached_property
    def recording(self) -> Floats:
        """Columns that describe how, and at what times, the values were recorded."""
        known = self.conditions
        columns: list[Array] = [np.zeros(len(self.day))]
        if self.measure not in RECORDING_MEASURES:
            if "interval_s" in known:
                columns += _curve(np.log2(np.maximum(known["interval_s"], 0.1)), 0.25)
            for share in (known[name] / whole for name, whole in WHOLE_DAY.items() if name in known):
                columns += _curve(share, 0.02) + _curve(_drift(share), 0.02)[:1]
        if "status" in known:
            columns.append(known["status"] == LOOPS_ONLY)
        if "start_time" in known:
            columns += _parts_of_day(self.day % 1 * 24)
        columns.append(self.day - monday_of(self.day) >= 5)
        return np.column_stack(columns).astype(float)

    @cached_property
    def recording_and_history(self) -> Floats:
        if self.earlier is None:
            return self.recording
        return np.column_stack((self.recording, np.log(self.earlier + FIRST_HISTORY)))


def each_series(table: Table, measure: str = "") -> Iterator[Series]:
    """From a table of trips (with `start_time`) or of days (with `date`, in days since 1970); one for every person.

    Without a measure it follows the flag; or the score, where the flag is unused or set on most trips.
    """
    of_trips = "date" not in table.columns
    day = local_days(table)
    people, person = encode_labels(table["person"])
    order = np.lexsort((day, person))
    order = order[(person[order] >= 0) & np.isfinite(day[order])]
    offsets = np.searchsorted(person[order], np.arange(len(people) + 1))
    conditions = _trip_conditions(table) if of_trips else table.columns
    wanted = ("interval_s", "status", "start_time") if of_trips else RECORDING_MEASURES
    for name, start, stop in zip(people.tolist(), offsets.tolist(), offsets[1:].tolist()):
        rows = order[start:stop]
        followed = measure or _default_measure(table, rows)
        valued = np.flatnonzero(np.isfinite(table[followed][rows]))
        compared = followed not in PLAIN_TRIP_MEASURES if of_trips else followed in DETECTED_DAILY_MEASURES
        rows = rows[valued]
        known = {key: conditions[key][rows] for key in wanted if key in conditions}
        earlier = valued if of_trips else np.arange(len(rows))
        yield Series(name, followed, rows, day[rows], table[followed][rows], known, earlier if compared else None)


def local_days(table: Table) -> Floats:
    """Each row's day since 1970 on the local clock, with the time of day as its fraction."""
    if "date" in table.columns:
        return table["date"]
    days: Floats = (table["start_time"] + np.nan_to_num(table.columns.get("utc_offset_s", 0.0))) / DAY_S
    return days


def _default_measure(table: Table, rows: Ints) -> str:
    if not {FLAG, SCORE} <= set(table.columns):
        return FLAG if FLAG in table.columns else SCORE
    flagged, others = ((table[FLAG][rows] == value).sum() for value in (1, 0))
    unused = not flagged and ((table[SCORE][rows] >= 1).any() or (not others and np.isfinite(table[SCORE][rows]).any()))
    return SCORE if unused or flagged > others else FLAG


def _trip_conditions(table: Table) -> dict[str, Array]:
    if not {"duration_s", "fixes"} <= set(table.columns):
        return table.columns
    return {**table.columns, "interval_s": ratio(table["duration_s"], table["fixes"] - 1)}


def _curve(values: Floats, step: float) -> list[Array]:
    """A parabola's terms. Rounding keeps a difference too small to matter from standing in for time."""
    known = np.isfinite(values)
    if not known.any():
        return []
    steps = np.rint(np.where(known, values - np.median(values[known]), 0) / step)
    return [steps, steps**2, ~known]


def _drift(values: Floats) -> Floats:
    """A running mean if the values clearly drift, else NaN. One day's coverage is a noisy sign of the habit of wear."""
    count, centred = len(values), np.nan_to_num(values - np.nansum(values) / max(np.isfinite(values).sum(), 1))
    along = np.linspace(-1, 1, count)
    if count < DRIFT_DAYS or (centred @ along) ** 2 <= DRIFT_ERRORS**2 * centred.var() * (along @ along):
        return np.full(count, np.nan)
    window = np.ones(DRIFT_DAYS)
    return np.convolve(centred, window, "same") / np.convolve(np.ones(count), window, "same")


def _parts_of_day(hour: Floats) -> list[Array]:
    """Morning, afternoon and evening, since the hours of wear decide which trips are seen.

    Night trips are set to the mean: to begin going out at night is a change in the person.
    """
    part = np.searchsorted(DAYTIME_H, hour, side="right")
    by_day = (part > 0) & (part < len(DAYTIME_H))
    if not by_day.any():
        return []
    return [np.where(by_day, part == each, np.mean(part[by_day] == each)) for each in (1, 2)]
