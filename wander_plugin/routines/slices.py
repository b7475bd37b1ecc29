"""Sensor events and labels on a grid of equal time slices."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, covered, runs
from .settings import Feature

IDLE_S = 3 * 3600  # A longer stretch between labels is not idle, but unlabelled.


class Spells(NamedTuple):
    """The slices, from `first` to `last`, in which each sensor's feature is 1."""

    sensor: Ints
    first: Ints
    last: Ints

    def grid(self, sensors: int, start: int, days: int, per_day: int) -> Bools:
        """By day, sensor and slice, from the slice `start`."""
        size = days * per_day
        inside = np.flatnonzero((self.last >= start) & (self.first < start + size))
        first, last = (np.clip(each[inside] - start, 0, size - 1) + self.sensor[inside] * size for each in self[1:])
        return covered(sensors * size, first, last).reshape(sensors, days, per_day).transpose(1, 0, 2)


def feature_spells(feature: Feature, sensor: Ints, start: Floats, end: Floats, stop: int) -> Spells:
    """Times are in slices. Raw: while on. Change point: as it goes on or off. Last fired: until another changes."""
    if feature is Feature.RAW:
        first = start.astype(np.int64)
        return Spells(sensor, first, np.maximum(np.ceil(end).astype(np.int64) - 1, first))
    # Of changes at one instant, going on is the later.
    time, sensor = np.append(end, start), np.tile(sensor, 2)
    order = np.argsort(time, kind="stable")
    sensor, first = sensor[order], time[order].astype(np.int64)
    if feature is Feature.CHANGE_POINT:
        return Spells(sensor, first, first)
    last = np.append(first[1:], stop) - 1
    return Spells(sensor[last >= first], first[last >= first], last[last >= first])


class Labels(NamedTuple):
    """The state from each border on, in slices; -1 where it is not known."""

    border: Ints
    state: Ints

    @classmethod
    def of(cls, label: Ints, start: Floats, end: Floats, idle: int, slice_s: int) -> Labels:
        """A slice has the label that holds at its middle; of several, the one that began last."""
        first, stop = (np.ceil(each - 0.5).astype(np.int64) for each in (start, end))
        border = np.unique(np.append(first, stop))
        holder = np.full(len(border), -1)
        order = np.argsort(first, kind="stable")
        spans = zip(order.tolist(), *(np.searchsorted(border, each[order]).tolist() for each in (first, stop)))
        for row, low, high in spans:
            holder[low:high] = row
        state = np.where(holder >= 0, label[holder], -1)
        low, high = runs(state[:-1] < 0)
        short = (border[high + 1] - border[low]) * slice_s <= IDLE_S
        state[covered(len(state), low[short], high[short])] = idle
        return cls(border, state)

    def grid(self, start: int, days: int, per_day: int) -> Ints:
        """By day and slice."""
        cuts = np.clip(self.border - start, 0, days * per_day)
        return np.repeat(np.append(-1, self.state), np.diff(cuts, prepend=0, append=days * per_day)).reshape(days, -1)
