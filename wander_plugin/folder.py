"""The main job for a folder with one file or subfolder for each person, on any executor."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, as_completed
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from .errors import WanderError
from .formats.importing import import_tracks
from .formats.settings import ImportSettings
from .person import Analysis, Settings, analyse_person
from .tracks.cleaning import Fixes
from .tracks.space import EARTH, PLANE

Job = Callable[[Path], Analysis]


class Outcome(NamedTuple):
    """Either an analysis or an error."""

    path: Path
    analysis: Analysis | None
    error: str = ""


def analyse_path(path: Path, settings: Settings = Settings(), reading: ImportSettings | None = None) -> Analysis:
    """Reads a file, a folder or an archive as Import tracks does, and analyses it."""
    imported = import_tracks(Path(path), reading or ImportSettings(times=settings.times))
    table, space = imported.table(), PLANE if imported.planar else EARTH
    columns = {name: table[name] for name in ("person", "accuracy_m", "utc_offset_s")}
    fixes = Fixes(imported.fixes["x"], imported.fixes["y"], table["time"], space=space, part=None, **columns)
    in_seconds = replace(settings, times=replace(settings.times, time_format="seconds"))
    modes = table["mode"] if any(imported.modes) else None
    analysis = analyse_person(fixes, in_seconds, modes=modes)
    return replace(analysis, warnings=[*imported.warnings(), *analysis.warnings])


def analyse_folder(
    folder: Path | str, executor: Executor | None = None, *, job: Job = analyse_path, pattern: str = "*"
) -> Iterator[Outcome]:
    """Runs the job on each entry that matches the pattern, and yields the outcomes as they finish.

    One person's error becomes their outcome, and the others go on. Without an executor it all runs in this thread.
    """
    paths = sorted(path for path in Path(folder).absolute().glob(pattern) if not path.name.startswith("."))
    if not paths:
        raise WanderError(f"Nothing in {folder} matches '{pattern}'.")
    return (_attempt(job, path) for path in paths) if executor is None else _on(executor, job, paths)


def _on(executor: Executor, job: Job, paths: list[Path]) -> Iterator[Outcome]:
    waiting: dict[Future[Outcome], Path] = {}
    try:
        waiting.update((executor.submit(_attempt, job, path), path) for path in paths)
        for future in as_completed(waiting):
            path = waiting.pop(future)
            error = future.exception()  # The worker itself failed, as when it runs out of memory.
            yield future.result() if error is None else _failure(path, error)
    finally:
        for future in waiting:
            future.cancel()


def _attempt(job: Job, path: Path) -> Outcome:
    try:
        return Outcome(path, job(path))
    except Exception as error:
        return _failure(path, error)


def _failure(path: Path, error: BaseException) -> Outcome:
    return Outcome(path, None, str(error) if isinstance(error, WanderError) else f"{type(error).__name__}: {error}")
