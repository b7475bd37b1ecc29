"""From a file, a folder or an archive to one table of fixes, sorted by person and time."""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..arrays import Array, Floats, Ints, offsets_from_counts, order_by
from ..errors import WanderError
from ..progress import Progress, checkpoint, part, silent
from ..tracks.times import Clock
from ..tracks.zones import find_zone
from .batch import Modes
from .collecting import Collector, Origin, ToDegrees
from .delimited import as_text_stream
from .files import DAMAGE, Entry, Names, Stop, described, entries, files_in
from .imported import FileProblem, Imported
from .people import Owner, people_of
from .registry import read_entry
from .settings import ImportSettings, PersonFrom
from .tabular import NoTrack

Columns = dict[str, Array]


@dataclass
class _Files:
    """What was met on the way."""

    names: list[Names] = field(default_factory=list)
    formats: Counter[str] = field(default_factory=Counter)
    problems: list[FileProblem] = field(default_factory=list)
    modes: dict[Names, list[Modes]] = field(default_factory=dict)  # By the file or folder that they hold for.


def import_tracks(
    path: Path,
    settings: ImportSettings = ImportSettings(),
    to_degrees: ToDegrees | None = None,
    progress: Progress = silent,
) -> Imported:
    """`to_degrees` converts the x and y of tables. Without it they are planar, and cannot be mixed with degrees."""
    if not path.exists():
        raise WanderError(f"There is no file or folder {path}.")
    path = path.absolute()
    as_text_stream(io.BytesIO(), settings.encoding)  # A mistyped setting is no fault of any file.
    zone = find_zone(settings.times.time_zone) if settings.times.time_zone.strip() else None
    collector, files = Collector(settings, to_degrees), _Files()
    on_disk = files_in(path)
    try:
        for entry in entries(path, on_disk, part(progress, 0, 0.9)):
            _read(entry, settings, collector, files, lambda _share: _stoppable(progress))
    except Stop as stop:
        raise stop.error from None
    files.problems += [FileProblem(file, "broken_file", problem) for file, problem in collector.finish()]
    origins = list(collector.origins)
    fixes, rejects = (
        {name: each.take() for name, each in store.items()} for store in (collector.kept, collector.rejected)
    )
    progress(0.9)
    used = np.bincount(fixes["origin"], minlength=len(origins)) > 0
    planar = _set_aside_misfits(origins, used, files, settings)
    people, person = _people(origins, used, files, path.parts[:-1], settings.person_from)
    _join_modes(fixes, origins, files, collector)
    _sort(fixes, person)
    _drop_stand_ins(fixes, origins, used)
    progress(0.95)
    _select(fixes, used[fixes["origin"]])
    tracked = {origin.file for origin, has_fixes in zip(origins, used) if has_fixes and not origin.stand_in}
    _select(rejects, np.array([not (o.stand_in and o.file in tracked) for o in origins], dtype=bool)[rejects["origin"]])
    read = (files.names[origin.file] for origin in origins)
    sources = {names[:depth] for names in read for depth in range(1, len(names) + 1)}
    _fill_offsets(fixes, Clock(zone, solar=not planar))
    return Imported(
        fixes=fixes,
        rejects=rejects,
        origins=origins,
        person_of_origin=person,
        people=people,
        modes=np.array([*collector.modes, None], dtype=object),
        planar=planar,
        on_disk=[file for file in on_disk if file.parts[len(path.parts) - 1 :] in sources],
        file_names=["/".join(names[1:] if path.is_dir() else names) for names in files.names],
        formats=files.formats,
        problems=sorted(files.problems),
        unreadable_time=collector.unreadable_time,
    ).checked()


def _stoppable(progress: Progress) -> None:
    try:
        progress(0)
    except Exception as error:
        raise Stop(error) from None


def _read(entry: Entry, settings: ImportSettings, collector: Collector, files: _Files, tick: Progress) -> None:
    file = len(files.names)
    files.names.append(entry.names)
    try:
        if entry.damage:
            raise WanderError(entry.damage)
        name, contents = read_entry(entry, settings, tick)
        rows = 0
        for content in contents:
            if isinstance(content, Modes):
                files.modes.setdefault(entry.names[: -1 if content.for_folder else None], []).append(content)
            else:
                collector.add(file, content)
            rows += len(content[0])
        files.formats[name] += 1
        if not rows:
            raise NoTrack(f"It was read as {name}, and holds no positions with times.")
    except (WanderError, *DAMAGE) as error:
        reason = "no_track" if isinstance(error, NoTrack) else "broken_file"
        files.problems.append(FileProblem(file, reason, described(error)))


def _set_aside_misfits(origins: list[Origin], used: Array, files: _Files, settings: ImportSettings) -> bool:
    """Clears `used` for files that cannot join the layer. Tells whether the layer is planar."""
    planar = used.any() and all(origin.planar for origin, has_fixes in zip(origins, used) if has_fixes)
    problems = set()
    for index in np.flatnonzero(used).tolist():
        origin = origins[index]
        if origin.planar and not planar:
            problem = "Its x and y have no CRS, while other files are in degrees. Set TABLE_CRS."
        elif settings.person_from is PersonFrom.FIELD and origin.person is None:
            problem = "No column names the person. Set PERSON_FIELD, or choose another PERSON_FROM."
        else:
            continue
        used[index] = False
        problems.add(FileProblem(origin.file, "broken_file", problem))
    files.problems += problems
    return bool(planar)


def _people(origins: list[Origin], used: Array, files: _Files, above: Names, rule: PersonFrom) -> tuple[Array, Ints]:
    """The people in order, and each origin's index among them; -1 for rows that name nobody."""
    paths = [(*files.names[origin.file], *filter(None, [origin.sheet])) for origin in origins]
    named: dict[Names, Owner] = {}
    # Files without a fix must not change what the others are called.
    for chosen in (paths, [path for path, has_fixes in zip(paths, used) if has_fixes]):
        distinct = list(dict.fromkeys(chosen))
        named.update(zip(distinct, people_of(distinct, above, rule)))
    stating = {origin.file for origin in origins if origin.person is not None}
    names = []
    for origin, path, has_fixes in zip(origins, paths, used):
        gives_way = origin.guessed_person and named[path].has_folder and rule is PersonFrom.AUTOMATIC
        nameless = origin.file in stating and not has_fixes
        names.append(named[path].name if gives_way else origin.person or ("" if nameless else named[path].name))
    people = sorted(set(names) - {""})
    index = {name: at for at, name in enumerate(people)}
    return np.array(people, dtype=object), np.array([index.get(name, -1) for name in names], dtype=np.int32)


def _join_modes(fixes: Columns, origins: list[Origin], files: _Files, collector: Collector) -> None:
    scopes = {scope: index for index, scope in enumerate(files.modes)}
    if not scopes:
        return
    fixes["mode"] = np.require(fixes["mode"], requirements="W")
    around = (
        (files.names[origin.file][:depth] for depth in range(len(files.names[origin.file]), -1, -1))
        for origin in origins
    )
    scope_of = np.array([next((scopes[each] for each in nearest if each in scopes), -1) for nearest in around], "i4")
    for scope, rows in zip(files.modes.values(), _rows_by(scope_of[fixes["origin"]], len(scopes))):
        start, end = (np.concatenate([modes[at] for modes in scope]) for at in (0, 1))
        codes = np.concatenate([collector.mode_codes(modes.mode) for modes in scope])
        rows = rows[fixes["mode"][rows] < 0]
        fixes["mode"][rows] = np.append(codes, -1)[_covering(start, end, fixes["time"][rows])]


def _rows_by(group: Array, count: int) -> Iterator[Ints]:
    order, offsets = np.argsort(group, kind="stable"), offsets_from_counts(np.bincount(group + 1, minlength=count + 1))
    return (order[offsets[index + 1] : offsets[index + 2]] for index in range(count))


def _covering(start: Floats, end: Floats, time: Floats) -> Ints:
    """The span that holds each time, ends included, or -1: the last to begin, or else the earlier one to end last."""
    order = np.flatnonzero(start <= end)
    if not len(order):
        return np.full(len(time), -1)
    order = order[np.lexsort((-end[order], start[order]))]
    start, end = start[order], end[order]
    longest = np.maximum.accumulate(np.where(end == np.maximum.accumulate(end), np.arange(len(end)), 0))
    latest = np.searchsorted(start, time, side="right") - 1
    span = np.where(time <= end[latest], latest, longest[latest])
    return np.where((latest >= 0) & (time <= end[span]), order[span], -1)


def _sort(fixes: Columns, person_of_origin: Ints) -> None:
    person, time = person_of_origin[fixes["origin"]], fixes["time"]
    if not ((person[1:] > person[:-1]) | ((person[1:] == person[:-1]) & (time[1:] >= time[:-1]))).all():
        order = order_by(person, time)
        del person, time
        for column in fixes.values():
            checkpoint()
            if column.flags.writeable:
                column[:] = column[order]


def _select(columns: Columns, keep: Array) -> None:
    if not keep.all():
        for name in columns:
            columns[name] = columns[name][keep]


def _drop_stand_ins(fixes: Columns, origins: list[Origin], used: Array) -> None:
    """A file's visits or waypoints count only if it has no track, and the person has none during them."""
    stand_in = np.array([origin.stand_in for origin in origins], dtype=bool)
    if not (stand_in & used).any():
        return
    tracked = {origin.file for origin, has_fixes in zip(origins, used) if has_fixes and not origin.stand_in}
    tracked_so_far = np.cumsum((used & ~stand_in)[fixes["origin"]], dtype=np.int32)
    rows = np.flatnonzero(stand_in[fixes["origin"]])
    for index, own in enumerate(_rows_by(fixes["origin"][rows], len(origins))):
        if len(own) and (
            origins[index].file in tracked or tracked_so_far[rows[own[-1]]] > tracked_so_far[rows[own[0]]]
        ):
            used[index] = False


def _fill_offsets(fixes: Columns, clock: Clock) -> None:
    """Later tools trust the column only if it is complete. Left empty, they go by the sun and say so."""
    wanted = np.isnan(fixes["utc_offset_s"]) | (clock.zone is not None)
    if clock.zone is not None or not wanted.all():
        offset = fixes["utc_offset_s"] = np.require(fixes["utc_offset_s"], requirements="W")
        for start in range(0, len(offset), 200_000):
            rows = start + np.flatnonzero(wanted[start : start + 200_000])
            offset[rows] = clock.offset_s(fixes["time"][rows], rows, fixes["x"][rows])
