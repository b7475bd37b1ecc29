"""The result of an import: the fixes, what was left out, and the account of both."""

from __future__ import annotations

import time as system_time
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Ints, offsets_from_counts
from ..errors import WanderError
from ..table import Shapes, Table
from ..tracks.settings import CleanSettings
from ..tracks.space import EARTH
from ..tracks.zones import DAY_S, EPOCH
from .batch import Fault
from .collecting import Origin

ROLLOVER_S = 1024 * 7 * DAY_S
LISTED = 10
FAULTS = [fault for fault in Fault if fault]
ADVICE = {
    Fault.BROKEN_ROW: " The rows do not match the header, or fail their checksum.",
    Fault.NO_POSITION: " If it is a table, check X_FIELD and Y_FIELD.",
    Fault.POSITION_OUT_OF_RANGE: " If the positions are swapped or not in degrees, set X_FIELD, Y_FIELD or TABLE_CRS.",
    Fault.ZERO_POSITION: " The device had no position.",
    Fault.NO_READABLE_TIME: " If it has times, set TIME_FIELD, DATE_FIELD or TIME_FORMAT.",
    Fault.IMPLAUSIBLE_DATE: " Dates before 1981 or in the future come from a clock that was not set.",
}


class FileProblem(NamedTuple):
    file: int
    reason: str
    detail: str


@dataclass(frozen=True)
class Imported:
    fixes: dict[str, Array]  # Sorted by person and time.
    rejects: dict[str, Array]
    origins: list[Origin]
    person_of_origin: Ints
    people: Array
    modes: Array
    planar: bool
    on_disk: list[Path]  # The files that gave rows.
    file_names: list[str]
    formats: Counter[str]
    problems: list[FileProblem]
    unreadable_time: str

    def __len__(self) -> int:
        return len(self.fixes["time"])

    @cached_property
    def offsets(self) -> Ints:
        """Where each person's fixes begin."""
        by_origin = np.bincount(self.fixes["origin"], minlength=len(self.origins))
        return offsets_from_counts(
            np.bincount(self.person_of_origin + 1, by_origin, len(self.people) + 1)[1:].astype(int)
        )

    def checked(self) -> Imported:
        if not len(self):
            reasons = " ".join(self._losses()) or "There are no files, or they hold labels alone."
            raise WanderError(f"No fix could be imported. {reasons}")
        return self

    def table(self) -> Table:
        fixes = self.fixes
        columns = {name: fixes[name] for name in ("time", "accuracy_m", "utc_offset_s")}
        # One name for all takes no memory, which matters for years of one phone's history.
        for name, labels, codes in (("person", self._names, fixes["origin"]), ("mode", self.modes, fixes["mode"])):
            alike = codes.min() == codes.max()
            columns[name] = np.broadcast_to(labels[codes[:1]], len(self)) if alike else labels[codes]
        return Table(columns, Shapes.points(fixes["x"], fixes["y"]))

    def rejected(self) -> Table:
        """A row for each file with a problem, then one for each row that was left out."""
        origin, nothing = self.rejects["origin"], [None] * len(self.problems)
        reasons = np.array([fault.name.lower() for fault in Fault], dtype=object)
        files = np.array([self._file(each) for each in self.origins], dtype=object)
        parts: dict[str, tuple[list[object], Array]] = {
            "file": ([self.file_names[problem.file] for problem in self.problems], files[origin]),
            "line": ([np.nan for _ in nothing], self.rejects["line"].astype(float)),
            "person": ([*nothing], self._names[origin]),
            "time": ([np.nan for _ in nothing], self.rejects["time"]),
            "reason": ([problem.reason for problem in self.problems], reasons[self.rejects["fault"]]),
            "detail": ([problem.detail for problem in self.problems], np.full(len(origin), None)),
        }
        return Table({name: np.append(np.array(head, rest.dtype), rest) for name, (head, rest) in parts.items()})

    def summary(self, gap_s: float) -> Table:
        """A row for each person, and one without a name if some rejected rows have none."""
        person = self.person_of_origin[self.rejects["origin"]]
        count = len(self.people) + bool((person < 0).any())
        names = ("start_time", "end_time", "span_s", "interval_s", "gaps", "longest_gap_s")
        figures, offsets = np.full((len(names), count), np.nan), self.offsets
        for index in np.flatnonzero(np.diff(offsets)).tolist():
            time = self.fixes["time"][offsets[index] : offsets[index + 1]]
            steps = np.diff(time)
            longest, gaps = steps.max(initial=0), np.count_nonzero(steps > gap_s)
            # The median of the steps that take time, found in place.
            usual = np.nan
            if longest:
                steps.partition(middle := len(steps) - 1 - int(np.count_nonzero(steps)) // 2)
                usual = steps[middle]
            figures[:, index] = time[0], time[-1], time[-1] - time[0], usual, gaps, longest if gaps else 0
        figures = np.round(figures, 3)
        cells = person % max(count, 1) * len(Fault) + self.rejects["fault"]
        faults = np.bincount(cells, minlength=count * len(Fault)).reshape(count, len(Fault))
        files = Counter(
            who for who, _ in set(zip(self.person_of_origin.tolist(), (each.file for each in self.origins)))
        )
        return Table(
            {
                "person": np.append(self.people, [None])[:count],
                "files": np.array([files[index] for index in [*range(len(self.people)), -1]])[:count],
                "fixes": np.append(np.diff(offsets), 0)[:count],
                **dict(zip(names, figures)),
                "rejected": faults.sum(axis=1),
                **{fault.name.lower(): faults[:, fault] for fault in FAULTS},
            }
        )

    def notes(self) -> list[str]:
        formats = ", ".join(f"{name}: {count:,}" for name, count in self.formats.items())
        people = self.people[np.diff(self.offsets) > 0]
        listed = ", ".join(people[:LISTED]) + (", ..." if len(people) > LISTED else "")
        return [
            f"Files read: {formats}.",
            f"People: {listed}. If these are not the people, set PERSON_FROM or PERSON_FIELD.",
        ]

    def warnings(self) -> list[str]:
        found = self._losses()
        time, origin = self.fixes["time"], self.fixes["origin"]
        present = np.flatnonzero(np.bincount(origin)).tolist()
        if stand_ins := [self.origins[index] for index in present if self.origins[index].stand_in]:
            found.append(
                f"Files with visits or waypoints but no track: {len(stand_ins):,}, such as {self._file(stand_ins[0])}. "
                "Their times and places are imported as fixes, which may be too sparse to show routes."
            )
        if self.planar:
            found.append("x and y have no CRS, so the layer has none. If they are map coordinates, set TABLE_CRS.")
        elif (old := time < system_time.time() - ROLLOVER_S).any():
            first = int(old.argmax())
            found.append(
                f"{np.count_nonzero(old):,} fixes are over 1,024 weeks old, such as {_day(time[first])} in "
                f"{self._file(self.origins[origin[first]])}. They are kept as written. If that was really "
                f"{_day(time[first] + ROLLOVER_S)}, the logger suffers from the GPS week rollover."
            )
        return found + self._mixed_people()

    @cached_property
    def _names(self) -> Array:
        return np.append(self.people, [None])[self.person_of_origin]

    def _file(self, origin: Origin) -> str:
        return self.file_names[origin.file] + (f", sheet {origin.sheet}" if origin.sheet else "")

    def _losses(self) -> list[str]:
        found = []
        for reason in ("broken_file", "no_track"):
            problems = [problem for problem in self.problems if problem.reason == reason]
            found += [f"{self.file_names[problem.file]}: {problem.detail}" for problem in problems[:LISTED]]
            if len(problems) > LISTED:
                found.append(f"REJECTED lists {len(problems) - LISTED:,} more files as {reason}.")
        fault = self.rejects["fault"]
        for each in FAULTS:
            if count := np.count_nonzero(fault == each):
                row = int((fault == each).argmax())
                where = f"{self._file(self.origins[self.rejects['origin'][row]])}, line {self.rejects['line'][row]}"
                example = f": {_day(self.rejects['time'][row])}" if each is Fault.IMPLAUSIBLE_DATE else ""
                if each is Fault.NO_READABLE_TIME and self.unreadable_time:
                    example = f"; one reads '{self.unreadable_time}'"
                advice = ADVICE.get(each, "") if count > 9 * len(self) else ""
                words = each.name.lower().replace("_", " ")
                found.append(f"Rows skipped ({words}): {count:,}. The first is in {where}{example}.{advice}")
        return found

    def _mixed_people(self) -> list[str]:
        """Files that were taken for one person's, but put them in two places at once."""
        x, y, time, origin = (self.fixes[name] for name in ("x", "y", "time", "origin"))
        rows = np.flatnonzero(origin[1:] != origin[:-1])
        rows = rows[self.person_of_origin[origin[rows]] == self.person_of_origin[origin[rows + 1]]]
        if self.planar or not len(rows):
            return []
        metres = EARTH.distance_m(x[rows], y[rows], x[rows + 1], y[rows + 1])
        file = np.array([each.file for each in self.origins])
        apart = metres > 200 + CleanSettings.max_speed_mps * (time[rows + 1] - time[rows])
        rows = rows[apart & (file[origin[rows]] != file[origin[rows + 1]])]
        if len(rows) < 10:
            return []
        first, second = (self._file(self.origins[origin[row]]) for row in (rows[0], rows[0] + 1))
        return [
            f"{first} and {second} put {self._names[origin[rows[0]]]} in two places at once. "
            "If they are different people's, set PERSON_FROM."
        ]


def _day(seconds: float) -> str:
    return (EPOCH + timedelta(seconds=max(float(seconds), -6e10))).date().isoformat()
