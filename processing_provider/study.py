"""Runs a tool on a few people at a time, so that memory follows the largest person and not the layer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from ..wander_plugin.arrays import Array, Ints
from ..wander_plugin.errors import WanderError
from ..wander_plugin.indoor.scale import fits_a_building, noise_windows, scatter_m
from ..wander_plugin.progress import Progress, part
from ..wander_plugin.study.people import NOBODY, RowsByPerson, groups_of_people
from ..wander_plugin.study.spill import Spill
from ..wander_plugin.table import join_columns
from ..wander_plugin.tracks.cleaning import Cleaned, Fixes, Part, Skipped
from ..wander_plugin.tracks.settings import TimeSettings
from ..wander_plugin.tracks.times import Survey, survey_times
from ..wander_plugin.tracks.tracks import Tracks
from .outputs import UTC_OFFSET
from .run import Run
from .sources import Columns, Source

FIX_LAYERS = ("INPUT", "HISTORY")
WHOLE_ROWS = 5_000_000  # Up to here, all is done at once.
GROUP_ROWS = 1_500_000
CHUNK_ROWS = 250_000
SAMPLE_ROWS = 2000  # Of each chunk's times.
READ, COMPUTED = 25, 80  # On the progress bar.


def is_large(sources: dict[str, Source]) -> bool:
    return sum(sources[name].most_rows for name in FIX_LAYERS if name in sources) > WHOLE_ROWS


class _Layer:
    """A layer of fixes in the spill, and what has been seen of it so far."""

    def __init__(self, fields: list[str], rows: RowsByPerson, times: Survey) -> None:
        self.fields, self.rows, self.times = fields, rows, times
        self.skipped: Skipped | None = None
        self.usable, self.clock = 0, ""


class StudyRun(Run):
    """To `compute`, the layers of fixes hold only the present group of people."""

    def __init__(self, *arguments: Any, spill: Spill) -> None:
        super().__init__(*arguments)
        self._spill = spill
        self._layers: dict[str, _Layer] = {}
        self._groups: list[list[str]] = []
        self._shares = [0.0]  # Of the rows, before each group.
        self._group: int | None = 0
        self._rows: Ints = np.zeros(0, dtype=np.int64)
        self._said: dict[tuple[str, str], dict[int, None]] = {}  # The groups that said each thing.
        self._idle: set[int | None] = set()  # The groups with nothing to analyse.

    def groups(self) -> Iterator[None]:
        """Steps through the groups, which are known once `compute` has first asked for fixes."""
        yield
        for group in range(1, len(self._groups)):
            self._group = group
            yield
        self._group = self.input_ids = None
        self._extra.clear()
        self._sum_up()

    def stage(self, start: float = 40, stop: float = 80) -> Progress:
        if self._group is None or not self._groups:
            return super().stage(start, stop)
        group = part(super().stage(READ, COMPUTED), *self._shares[self._group : self._group + 2])
        return part(group, start / COMPUTED, stop / COMPUTED)

    def split(self, tracks: Tracks, name: str = "INPUT") -> Tracks:
        trips = super().split(tracks, name)
        if name == "INPUT" and not len(trips):
            self._idle.add(self._group)
        return trips

    def log(self, message: str) -> None:
        self._say("log", message)

    def warn(self, message: str) -> None:
        self._say("warn", message)

    def refuse(self, message: str) -> None:
        self._say("refuse", message)

    def _say(self, how: str, message: str) -> None:
        if self._group is None or not self._groups:
            getattr(super(), how)(message)
        else:
            self._said.setdefault((how, message), {})[self._group] = None

    def _sum_up(self) -> None:
        for name, layer in self._layers.items():
            if layer.skipped is not None:
                layer.skipped.refuse_if_all()
                if layer.skipped:
                    self.warn(f"{name}: {layer.skipped}")
            people = len(layer.rows.counts.keys() - {NOBODY})
            self.log(f"{name}: {layer.usable:,} usable fixes; people: {people:,}. {layer.clock}")
        refusals = [(message, groups) for (how, message), groups in self._said.items() if how == "refuse"]
        if refusals and len(self._idle.union(*(groups for _, groups in refusals))) == len(self._groups):
            raise WanderError(refusals[0][0])
        for (how, message), groups in self._said.items():
            names = [f"'{name}'" for group in groups for name in self._groups[group] if name != NOBODY]
            if how == "refuse" or not names:
                continue
            whose = f"For {', '.join(names[:3])}{f' and {len(names) - 3:,} more' * (len(names) > 3)}: "
            self._say(how, message if len(groups) == len(self._groups) or how == "log" else whose + message)

    def _describe(self, name: str, cleaned: Cleaned) -> None:
        layer = self._layers[name]
        layer.skipped = cleaned.skipped if layer.skipped is None else layer.skipped.plus(cleaned.skipped)
        if name == "INPUT" and not len(cleaned.tracks):
            self._idle.add(self._group)
        layer.usable += len(cleaned.tracks.time)
        layer.clock = self._how_read(cleaned.tracks)

    def _fits_a_building(self, tracks: Tracks) -> bool:
        return not tracks.space.geographic and all(fits_a_building(each) for each, _ in self._everyone())

    def _noise_m(self, tracks: Tracks) -> float:
        windows = [noise_windows(*each) for each in self._everyone()]
        return scatter_m(np.hstack(windows)) if windows else 0.0

    def _everyone(self) -> Iterator[tuple[Tracks, float]]:
        """The tracks of INPUT, a group at a time, each with its share of the rows. This reading leaves no trace."""
        scout, counts = copy(self), self._layers["INPUT"].rows.counts
        scout._extra, scout._shares = {}, [0.0] * len(self._shares)
        for scout._group, names in enumerate(self._groups):
            if len(tracks := scout._clean(scout._read_fixes("INPUT", ())).tracks):
                yield tracks, sum(counts[name] for name in names) / sum(counts.values())

    def _read_fixes(self, name: str, also: Sequence[str]) -> Fixes:
        if not self._groups:
            self._sort_out(also)
        fixes = super()._read_fixes(name, also)
        return replace(fixes, part=Part(self._rows, self._layers[name].times))

    def _columns(self, name: str, fields: list[str]) -> Columns:
        layer = self._layers[name]
        self._rows, feature_ids, x, y, *values = layer.rows.take(self._groups[self._group or 0], self.stage(0, 10))
        return Columns(feature_ids, dict(zip(layer.fields, values)), x, y)

    def _sort_out(self, also: Sequence[str]) -> None:
        names = [name for name in FIX_LAYERS if name in self.sources]
        for index, name in enumerate(names):
            progress = part(self.stage(0, READ), index / len(names), (index + 1) / len(names))
            chosen, extra = self._fix_fields(name, also)
            self._layers[name] = self._spilled(name, list(dict.fromkeys([*chosen.values(), *extra.values()])), progress)
        counts = sum((layer.rows.counts for layer in self._layers.values()), Counter[str]())
        groups = groups_of_people(counts, GROUP_ROWS)
        self.log(f"{sum(counts.values()):,} rows are too many to hold at once, so people are taken a few at a time.")
        sizes = np.cumsum([0, *(sum(counts[name] for name in group) for group in groups)])
        self._groups, self._shares = groups, (sizes / max(sizes[-1], 1)).tolist()

    def _spilled(self, name: str, fields: list[str], progress: Progress) -> _Layer:
        person, time = self.value("PERSON_FIELD"), self.value("TIME_FIELD")

        def sort(chunks: Iterator[Columns]) -> tuple[RowsByPerson, Array]:
            rows, samples, done = RowsByPerson(self._spill), [], 0
            for feature_ids, values, x, y in ((c.feature_ids, c.values, c.x, c.y) for c in chunks):
                numbers = np.arange(done, done := done + len(x))
                rows.add(values[person], [numbers, feature_ids, x, y, *(values[field] for field in fields)])
                samples.append(values[time][:: 1 + CHUNK_ROWS // SAMPLE_ROWS].copy())
            return rows, join_columns(samples)

        rows, sample = self.sources[name].stream(fields, sort, CHUNK_ROWS, points=True, progress=part(progress, 0, 0.8))
        chunks = rows.chunks([4 + fields.index(field) for field in (time, UTC_OFFSET.name) if field in fields])

        def times() -> Iterator[tuple[Array, Array | None]]:
            for index, (values, *stated) in enumerate(chunks):
                progress(0.8 + 0.2 * index / len(chunks))
                yield values[:], stated[0][:] if stated else None

        return _Layer(fields, rows, survey_times(times(), sample, self.settings(TimeSettings)))
