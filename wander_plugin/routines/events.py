"""From rows as they were stored to events in order, with a count of those that are left out."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats, Ints, changes, offsets_from_counts
from ..errors import WanderError
from ..labels import as_text, encode_labels
from ..progress import Progress, silent
from ..tracks.cleaning import UNNAMED_PERSON
from ..tracks.settings import TimeSettings
from ..tracks.times import Clock, read_times


@dataclass(frozen=True)
class EventRows:
    """Columns in any order of rows."""

    time: Array
    name: Array
    person: Array | None = None
    end: Array | None = None
    utc_offset_s: Array | None = None
    longitude: Floats | None = None


@dataclass(frozen=True)
class Events:
    """Sorted by person and time. Everyone in `people` has an event."""

    people: Array
    offsets: Ints
    names: Array
    name: Ints
    time: Floats
    end: Floats  # The start, where there is no end.
    offset_s: Floats  # Local time minus UTC.
    row: Ints
    clock: Clock
    warnings: list[str]

    def of(self, person: int) -> slice:
        return slice(self.offsets[person], self.offsets[person + 1])


def clean_events(rows: EventRows, times: TimeSettings = TimeSettings(), progress: Progress = silent) -> Events:
    """An event whose end cannot be right is kept without one."""
    people, person = encode_labels(np.full(len(rows.time), UNNAMED_PERSON) if rows.person is None else rows.person)
    names, name, respelt = encode_names(rows.name)
    longitude = _usual_longitude(rows.longitude, person)
    time, clock = read_times(
        rows.time, times, person=person, stated_offsets_s=rows.utc_offset_s, has_longitude=longitude is not None
    )
    progress(0.4)
    faults = {"no readable time": np.isnan(time), "no name": name < 0, "no person": person < 0}
    usable = ~np.any(list(faults.values()), axis=0)
    end, bad_ends = time, {}
    if rows.end is not None:
        end = read_times(rows.end, times, person=person)[0]
        unread = np.flatnonzero(np.isnan(end))
        unreadable = np.zeros(len(end), dtype=bool)
        unreadable[unread] = encode_labels(rows.end[unread])[1] >= 0
        bad_ends = {"an end before the start": usable & (end < time), "an unreadable end": usable & unreadable}
        end = np.fmax(end, time)
    progress(0.7)
    row = np.flatnonzero(usable)
    row = row[np.lexsort((end[row], name[row], time[row], person[row]))]
    new = changes(person[row], time[row], name[row], end[row])
    faults["an exact copy"] = np.bincount(row[~new], minlength=len(time)) > 0
    row = row[new]

    def counted(masks: dict[str, Array]) -> str:
        return "; ".join(
            f"{mask.sum():,} with {cause} (first: row {mask.argmax() + 1}, '{as_text(rows.time[mask.argmax()]):.40}')"
            for cause, mask in masks.items()
            if mask.any()
        )

    if len(time) and not len(row):
        raise WanderError(f"No row can be used: {counted(faults)}. Check the fields that you chose, and TIME_FORMAT.")
    told = {"Rows left out": counted(faults), "Rows kept without their end": counted(bad_ends)}
    told[f"Other spellings of a name, {len(respelt):,} in all, were read alike"] = ", ".join(respelt[:3])
    counts = np.bincount(person[row], minlength=len(people))
    return Events(
        people[counts > 0],
        offsets_from_counts(counts[counts > 0]),
        names,
        name[row],
        time[row],
        end[row],
        clock.offset_s(time[row], row, None if longitude is None else longitude[row]),
        row,
        clock,
        [f"{what}: {text}." for what, text in told.items() if text],
    )


def name_key(name: str) -> str:
    """Letter case, spacing and a closing full stop do not make a name another."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")


def encode_names(values: Array) -> tuple[Array, Ints, list[str]]:
    """Like `encode_labels`, with each name in its most common spelling; and the spellings that gave way."""
    spellings, code = encode_labels(values)
    usual: dict[str, str] = {}
    for index in np.argsort(-np.bincount(code[code >= 0], minlength=len(spellings)), kind="stable").tolist():
        usual.setdefault(name_key(spellings[index]), spellings[index].strip())
    names, merged = encode_labels(np.array([usual[name_key(each)] for each in spellings], dtype=object))
    changed = [f"'{old:.40}' as '{new:.40}'" for old, new in zip(spellings, names[merged]) if old.strip() != new]
    return names, np.append(merged, -1)[code], changed


def _usual_longitude(longitude: Floats | None, person: Ints) -> Floats | None:
    """One for each person, so that their solar clock does not jump from place to place."""
    if longitude is None or not (known := np.isfinite(longitude) & (person >= 0)).any():
        return None
    angle = np.radians(longitude[known])
    east, north = (np.bincount(person[known], each(angle), person.max() + 1) for each in (np.cos, np.sin))
    usual: Floats = np.degrees(np.arctan2(north, east))[person]
    return usual
