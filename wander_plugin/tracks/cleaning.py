"""From rows as they were stored to `Tracks`, with a reason for every row that is left out."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Bools, Floats, Ints, changes, offsets_from_starts, order_by, owners, ranges
from ..errors import WanderError
from ..labels import as_numbers, as_text, encode_labels
from ..progress import Progress, silent
from ..table import Table
from .jumps import impossible_steps, remove_jumps
from .settings import CleanSettings, TimeSettings
from .space import EARTH, Space
from .times import Survey, read_times
from .tracks import Tracks, step_lengths

UNNAMED_PERSON = "1"


class Reason(IntEnum):
    KEPT = 0
    NO_TRIP = 1  # Not a fault: the fixes between trips.
    NO_POSITION = 2
    POSITION_OUT_OF_RANGE = 3
    ZERO_POSITION = 4
    NO_READABLE_TIME = 5
    NO_PERSON = 6
    POOR_ACCURACY = 7
    EXACT_COPY = 8
    REPEATED_TIME = 9
    IMPOSSIBLE_JUMP = 10


class Part(NamedTuple):
    """What some people's fixes need to know of the whole layer, to be read as they would be in it."""

    rows: Ints  # Each fix's row there.
    times: Survey


@dataclass(frozen=True)
class Skipped:
    """The account of the rows that are left out. It is false if there are none."""

    counts: Ints  # For each `Reason`.
    first: list[tuple[int, str]]  # The first such row, if any, and its description.

    def __bool__(self) -> bool:
        return bool(self.first)

    def __str__(self) -> str:
        faults = [each for each in Reason if each > Reason.NO_TRIP and self.counts[each]]
        listed = ", ".join(f"{_words(each)}: {self.counts[each]:,}" for each in faults)
        (row, description), skipped = self.first[0], self.counts[faults].sum()
        return (
            f"Skipped {skipped:,} of {self.counts.sum():,} rows ({listed}). The first is row {row + 1:,} {description}."
        )

    def plus(self, other: Skipped) -> Skipped:
        return Skipped(self.counts + other.counts, sorted(self.first + other.first)[:1])

    def refuse_if_all(self) -> None:
        if self and not self.counts[[Reason.KEPT, Reason.NO_TRIP, Reason.POOR_ACCURACY]].any():
            raise WanderError(f"No row can be used. {self}{_advice(Reason(int(self.counts.argmax())))}")


@dataclass(frozen=True)
class Fixes:
    """Columns in any order of rows. x and y are longitude and latitude on `EARTH`, and metres on `PLANE`."""

    x: Floats
    y: Floats
    time: Array
    person: Array | None = None
    trip: Array | None = None
    accuracy_m: Array | None = None
    utc_offset_s: Array | None = None
    space: Space = EARTH
    part: Part | None = None


@dataclass(frozen=True)
class Cleaned:
    tracks: Tracks
    # One for each input row:
    reason: Array
    time: Floats
    x: Floats
    person: Ints
    warnings: list[str]
    skipped: Skipped

    def fixes(self) -> Table:
        """The rows that are kept, those between given trips included."""
        rows = np.flatnonzero(self.reason <= Reason.NO_TRIP)
        time = self.time[rows]
        offset_s = self.tracks.clock.offset_s(time, rows, self.x[rows])
        return Table(
            {"person": self.tracks.people[self.person[rows]], "time": time, "utc_offset_s": offset_s}, None, rows
        )

    def rejected(self) -> Table:
        rows = np.flatnonzero(self.reason > Reason.NO_TRIP)
        names = np.array([reason.name.lower() for reason in Reason], dtype=object)
        people = np.append(self.tracks.people, [None])[self.person[rows]]
        return Table({"person": people, "time": self.time[rows], "reason": names[self.reason[rows]]}, source_rows=rows)


def clean_fixes(
    fixes: Fixes,
    times: TimeSettings = TimeSettings(),
    settings: CleanSettings = CleanSettings(),
    progress: Progress = silent,
) -> Cleaned:
    """Sort the fixes into tracks, one for each person or each given trip, and leave out what cannot be right."""
    people, person = _people(fixes)
    time, clock = read_times(
        fixes.time,
        times,
        person=person,
        stated_offsets_s=fixes.utc_offset_s,
        has_longitude=fixes.space.geographic,
        whole=None if fixes.part is None else fixes.part.times,
    )
    progress(0.3)
    reason = _faults(fixes, time, person, settings)
    if fixes.part is None and not (reason == Reason.KEPT).any():
        _skipped(fixes, reason).refuse_if_all()
    group, labels, trip = person, None, person
    if fixes.trip is not None:
        labels, trip = encode_labels(fixes.trip)
        labels = labels.astype(np.int64) if fixes.trip.dtype.kind in "iu" else labels
        reason[(trip < 0) & (reason == Reason.KEPT)] = Reason.NO_TRIP
        group = person * len(labels) + trip
    wrapped = fixes.space.wrap(np.where(reason <= Reason.NO_TRIP, fixes.x, 0))
    row = _in_order(np.flatnonzero(reason == Reason.KEPT), group, time)
    progress(0.5)
    row = _one_fix_an_instant(row, group, time, replace(fixes, x=wrapped), reason)
    offsets = offsets_from_starts(changes(group[row]))
    heads, x, y = row[offsets[:-1]], wrapped[row], fixes.y[row]
    step_m = step_lengths(fixes.space, x, y, offsets)
    trips = None if labels is None else labels[trip[heads]]
    tracks = Tracks(fixes.space, clock, people, offsets, person[heads], trips, time[row], x, y, step_m, row)
    _refuse_degrees(tracks)
    progress(0.7)
    tracks, jumps = remove_jumps(tracks, settings)
    reason[jumps] = Reason.IMPOSSIBLE_JUMP
    if labels is not None:
        tracks = tracks.select(np.lexsort((tracks.time[tracks.first], tracks.person)))
    skipped = _skipped(fixes, reason)
    return Cleaned(tracks, reason, time, wrapped, person, _warnings(fixes, reason, tracks, skipped), skipped)


def _people(fixes: Fixes) -> tuple[Array, Ints]:
    if fixes.person is None:
        return np.array([UNNAMED_PERSON], dtype=object), np.zeros(len(fixes.x), dtype=np.int64)
    return encode_labels(fixes.person)


def _faults(fixes: Fixes, time: Floats, person: Ints, settings: CleanSettings) -> Array:
    x, y = fixes.x, fixes.y
    reason = np.zeros(len(x), dtype=np.uint8)
    # The last fault that is set is the one reported.
    if fixes.accuracy_m is not None:
        reason[as_numbers(fixes.accuracy_m) > settings.max_accuracy_m] = Reason.POOR_ACCURACY
    reason[person < 0] = Reason.NO_PERSON
    reason[np.isnan(time)] = Reason.NO_READABLE_TIME
    if fixes.space.geographic:
        reason[(x == 0) & (y == 0)] = Reason.ZERO_POSITION
        reason[(y < -90) | (y > 90) | (x < -360) | (x > 360)] = Reason.POSITION_OUT_OF_RANGE
    else:
        reason[(np.abs(x) > 1e8) | (np.abs(y) > 1e8)] = Reason.POSITION_OUT_OF_RANGE
    reason[np.isnan(x) | np.isnan(y)] = Reason.NO_POSITION
    return reason


def _in_order(row: Ints, group: Ints, time: Floats) -> Ints:
    group, time = group[row], time[row]
    starts = changes(group)
    if not (starts[1:] | (time[1:] >= time[:-1])).all():
        return row[order_by(group, time)]
    if (group[1:] >= group[:-1]).all():
        return row
    offsets = offsets_from_starts(starts)
    heads = offsets[:-1]
    if len(np.unique(group[heads])) < len(heads):
        return row[order_by(group, time)]
    order = np.argsort(group[heads])
    return row[ranges(heads[order], np.diff(offsets)[order])]


def _one_fix_an_instant(row: Ints, group: Ints, time: Floats, fixes: Fixes, reason: Array) -> Ints:
    """Of the positions at one instant, keep the one that best fits the instants before and after it."""
    new = changes(group[row], time[row])
    if new.all():
        return row
    shared = np.flatnonzero(~new | np.append(~new[1:], False))
    instants = offsets_from_starts(new[shared])
    instant = owners(instants)
    # Sorting by position makes the choice the same in any order of rows.
    rivals = row[shared]
    row[shared] = rivals = rivals[np.lexsort((fixes.y[rivals], fixes.x[rivals], instant))]
    x, y = fixes.x[rivals], fixes.y[rivals]
    misfit = np.zeros(len(rivals))
    for beside in (shared[instants[:-1]] - 1, shared[instants[1:] - 1] + 1):
        other = row[np.clip(beside, 0, len(row) - 1)][instant]
        counts = (group[other] == group[rivals]) & (time[other] != time[rivals])
        misfit += counts * fixes.space.distance_m(x, y, fixes.x[other], fixes.y[other]) ** 2
    reason[rivals] = np.where(changes(instant, x, y), Reason.REPEATED_TIME, Reason.EXACT_COPY)
    reason[rivals[np.lexsort((misfit, instant))[instants[:-1]]]] = Reason.KEPT
    kept: Bools = reason[row] == Reason.KEPT
    return row[kept]


def _refuse_degrees(tracks: Tracks) -> None:
    moves = tracks.step_m > 0
    if tracks.space.geographic or not moves.any() or np.abs(tracks.x).max() > 360 or np.abs(tracks.y).max() > 90:
        return
    step_m = tracks.step_m[moves]
    if np.quantile(step_m / tracks.step_s[moves], 0.9) < 0.001 and np.median(step_m) < 0.1:
        raise WanderError(
            "The layer has no geographic CRS, but its steps make sense only as degrees. "
            "Assign its CRS, or for a table set TABLE_CRS: for GPS, EPSG:4326."
        )


def _warnings(fixes: Fixes, reason: Array, tracks: Tracks, skipped: Skipped) -> list[str]:
    warnings = [str(skipped)] if skipped and fixes.part is None else []
    clashes = np.count_nonzero(impossible_steps(tracks)) + np.count_nonzero(reason >= Reason.REPEATED_TIME)
    if fixes.person is None and clashes > max(10, 0.2 * len(reason)):
        warnings.append("Many fixes clash with the one before. If the layer holds several people, set PERSON_FIELD.")
    return warnings


def _skipped(fixes: Fixes, reason: Array) -> Skipped:
    rows, counts = np.flatnonzero(reason > Reason.NO_TRIP), np.bincount(reason, minlength=len(Reason))
    if not len(rows):
        return Skipped(counts, [])
    in_layer = rows if fixes.part is None else fixes.part.rows[rows]
    row = rows[in_layer.argmin()]
    time = as_text(fixes.time[row : row + 1].tolist()[0])[:60]
    description = f"({_words(Reason(reason[row]))}): time '{time}', position {fixes.x[row]:.7g}, {fixes.y[row]:.7g}"
    return Skipped(counts, [(int(in_layer.min()), description)])


def _words(reason: Reason) -> str:
    return reason.name.lower().replace("_", " ")


def _advice(commonest: Reason) -> str:
    advice = {
        Reason.NO_READABLE_TIME: " Check TIME_FIELD, or set TIME_FORMAT.",
        Reason.POSITION_OUT_OF_RANGE: " Check the layer's CRS, and that x and y are not swapped.",
        Reason.NO_PERSON: " Check PERSON_FIELD.",
    }
    return advice.get(commonest, "")
