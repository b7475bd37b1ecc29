"""From rows as they were stored to `Tracks`, with a reason for every row that is left out."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from ..arrays import Array, Bools, Floats, Ints, changes, offsets_from_starts, owners, ranges
from ..errors import WanderError
from ..labels import as_numbers, as_text, encode_labels
from ..progress import Progress, silent
from ..table import Table
from .jumps import impossible_steps, remove_jumps
from .settings import CleanSettings, TimeSettings
from .space import EARTH, Space
from .times import read_times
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


@dataclass(frozen=True)
class Cleaned:
    tracks: Tracks
    # One for each input row:
    reason: Array
    time: Floats
    x: Floats
    person: Ints
    warnings: list[str]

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
        fixes.time, times, person=person, stated_offsets_s=fixes.utc_offset_s, has_longitude=fixes.space.geographic
    )
    progress(0.3)
    reason = _faults(fixes, time, person, settings)
    if len(reason) and not ((reason == Reason.KEPT) | (reason == Reason.POOR_ACCURACY)).any():
        raise WanderError(f"No row can be used. {_summary(fixes, reason)}{_advice(reason)}")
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
    return Cleaned(tracks, reason, time, wrapped, person, _warnings(fixes, reason, tracks))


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
        return row[np.lexsort((time, group))]
    if (group[1:] >= group[:-1]).all():
        return row
    offsets = offsets_from_starts(starts)
    heads = offsets[:-1]
    if len(np.unique(group[heads])) < len(heads):
        return row[np.lexsort((time, group))]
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
            "Assign its CRS (for GPS, EPSG:4326) and run again."
        )


def _warnings(fixes: Fixes, reason: Array, tracks: Tracks) -> list[str]:
    warnings = [_summary(fixes, reason)] if (reason > Reason.NO_TRIP).any() else []
    clashes = np.count_nonzero(impossible_steps(tracks)) + np.count_nonzero(reason >= Reason.REPEATED_TIME)
    if fixes.person is None and clashes > max(10, 0.2 * len(reason)):
        warnings.append("Many fixes clash with the one before. If the layer holds several people, set PERSON_FIELD.")
    return warnings


def _summary(fixes: Fixes, reason: Array) -> str:
    skipped = np.flatnonzero(reason > Reason.NO_TRIP)
    counts = np.bincount(reason[skipped], minlength=len(Reason))
    words = {each: each.name.lower().replace("_", " ") for each in Reason}
    listed = ", ".join(f"{words[each]}: {counts[each]:,}" for each in Reason if counts[each])
    row = skipped[0]
    time = as_text(fixes.time[row : row + 1].tolist()[0])[:60]
    return (
        f"Skipped {len(skipped):,} of {len(reason):,} rows ({listed}). The first is row {row + 1:,} "
        f"({words[Reason(reason[row])]}): time '{time}', position {fixes.x[row]:.7g}, {fixes.y[row]:.7g}."
    )


def _advice(reason: Array) -> str:
    advice = {
        Reason.NO_READABLE_TIME: " Check TIME_FIELD, or set TIME_FORMAT.",
        Reason.POSITION_OUT_OF_RANGE: " Check the layer's CRS, and that x and y are not swapped.",
        Reason.NO_PERSON: " Check PERSON_FIELD.",
    }
    return advice.get(Reason(int(np.bincount(reason).argmax())), "")
