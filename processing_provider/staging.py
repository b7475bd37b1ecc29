"""Outputs are written in a hidden folder beside their destination, and put in place only when all are whole."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from osgeo import gdal, ogr
from qgis.core import QgsVectorFileWriter
from qgis.PyQt.QtCore import QLockFile

from ..wander_plugin.errors import WanderError
from ..wander_plugin.progress import Progress, part, silent
from .destinations import Place

BUSY_MS = 250  # How long SQLite waits for a lock, between our checks for Cancel.
PATIENCE_MS = 5000
READERS_PATIENCE_MS = 60_000  # Reading ends by itself, unlike an edit.
PROBE_BYTES = 2**16
# What an earlier file of the same name may have left, which would be taken for part of the new one.
COMPANIONS = {".gpkg": (".gpkg-wal", ".gpkg-shm", ".gpkg-journal"), ".csv": (".csvt",)}


def can_stage(place: Place) -> bool:
    """Not a device, a pipe or a folder, nor a table in another kind of database."""
    in_plain_file = place.path.is_file() or not place.path.exists()
    return in_plain_file and (not place.table or place.path.suffix.lower() == ".gpkg")


def refuse_unwritable(place: Place, progress: Progress) -> None:
    path = place.path.resolve()
    if not path.parent.is_dir():
        raise _failure(place, "its folder does not exist")
    for each, what in ((path, "the file"), (path.parent, "its folder")):
        if each.exists() and not (os.access(each, os.W_OK) and each.stat().st_mode & 0o222):
            raise _failure(place, f"{what} is read-only")
    if path.suffix.lower() == ".gpkg" and path.exists():
        with taking_turns(path, progress), _explained(place):
            _refuse_locked(place, progress)


@contextmanager
def taking_turns(path: Path, progress: Progress = silent) -> Iterator[None]:
    """Runs of this plugin change a file one after another, however long each takes."""
    lock = QLockFile(str(_lock_file(path)))
    lock.setStaleLockTime(PATIENCE_MS)  # The system keeps a living program's lock from being taken, however old.
    while not lock.tryLock(100) and lock.error() == QLockFile.LockError.LockFailedError:
        progress(0)
    try:
        yield
    finally:
        lock.unlock()


def wait_for_turn(path: Path, progress: Progress) -> None:
    """Before reading a file that another run may be adding tables to."""
    if _lock_file(path).exists():
        with taking_turns(path, progress):
            pass


def _lock_file(path: Path) -> Path:
    return path.resolve().with_name(f".{path.resolve().name}.wander-lock")


class Staging:
    def __init__(self) -> None:
        self._folders: dict[Path, Path] = {}  # By destination.
        self._places: dict[Path, list[Place]] = {}

    def close(self) -> None:
        for folder in self._folders.values():
            shutil.rmtree(folder, ignore_errors=True)

    def stand_in(self, place: Place) -> Place:
        """Where to write for now. Tables for one file share one file."""
        path = place.path.resolve()
        if path not in self._folders:
            self._folders[path] = path.with_name(f".wander-unfinished-{uuid.uuid4().hex[:12]}")
            with _explained(place):
                self._folders[path].mkdir()
        self._places.setdefault(path, []).append(place)
        return place._replace(path=self._folders[path] / place.path.name)

    def refuse_cut_short(self, place: Place) -> None:
        """Several formats say nothing when the disk fills up. Then there is no room for more, either."""
        with _explained(place):
            for file in filter(Path.is_file, self._folders[place.path.resolve()].iterdir()):
                with file.open("ab") as stream:
                    size = stream.tell()
                    stream.write(bytes(PROBE_BYTES))
                os.truncate(file, size)

    def publish(self, progress: Progress) -> None:
        """First all that may fail or be cancelled, inside transactions; then only commits and changes of name."""
        with ExitStack() as stack:
            for path in sorted(self._folders):
                stack.enter_context(taking_turns(path, part(progress, 0, 0)))
            shared = [path for path, places in self._places.items() if places[0].table and _has_content(path)]
            for path, places in self._places.items():
                if path.suffix.lower() == ".gpkg" and path.exists():
                    with _explained(places[0]):
                        _refuse_locked(places[0], part(progress, 0, 0))
                        if path in shared:
                            _refuse_locked(places[0], part(progress, 0, 0), readers=True)
            with ExitStack() as transactions:
                for index, path in enumerate(shared):
                    copying = part(progress, index / len(shared), (index + 1) / len(shared))
                    transactions.enter_context(self._tables_copied(path, copying))
                progress(1)
            for path in self._folders:
                if path not in shared:
                    self._move(path)

    @contextmanager
    def _tables_copied(self, path: Path, progress: Progress) -> Iterator[None]:
        places = self._places[path]
        with _explained(places[0]), _opened(path) as target, _opened(self._staged(path)) as staged:
            target.StartTransaction()
            try:
                _copy(staged, target, [place.table for place in places], progress)
                yield
                target.CommitTransaction()
            except BaseException:
                with suppress(RuntimeError):  # SQLite has rolled back by itself if the disk is full.
                    target.RollbackTransaction()
                raise

    def _staged(self, path: Path) -> Path:
        return self._folders[path] / self._places[path][0].path.name

    def _move(self, path: Path) -> None:
        staged, suffix = self._staged(path), path.suffix.lower()
        with _explained(self._places[path][0]):
            if suffix == ".shp" and path.exists():
                QgsVectorFileWriter.deleteShapeFile(str(path))
            for companion in COMPANIONS.get(suffix, ()):
                path.with_suffix(companion).unlink(missing_ok=True)
            # The main file goes last, so that it is never seen without the others.
            for file in sorted(staged.parent.iterdir(), key=lambda each: each == staged):
                target = path if file == staged else path.with_name(file.name)
                if target.is_file():
                    shutil.copymode(target, file)  # A file that was private stays so.
                file.replace(target)


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _copy(staged: gdal.Dataset, target: gdal.Dataset, tables: Sequence[str], progress: Progress) -> None:
    stopped: list[BaseException] = []

    def report(share: float, *_: object) -> bool:
        try:
            progress(share)
        except BaseException as error:
            stopped.append(error)
        return not stopped

    options = ["-overwrite", "-gt", "0", "-preserve_fid"]
    try:
        gdal.VectorTranslate(target, staged, options=options, layers=list(tables), callback=report)
    finally:
        if stopped:
            raise stopped[0] from None


def _refuse_locked(place: Place, progress: Progress, *, readers: bool = False) -> None:
    for _ in range((READERS_PATIENCE_MS if readers else PATIENCE_MS) // BUSY_MS):
        progress(0)
        try:
            with _opened(place.path, BUSY_MS) as dataset:
                dataset.ExecuteSQL("BEGIN EXCLUSIVE" if readers else "BEGIN IMMEDIATE")
                dataset.ExecuteSQL("ROLLBACK")
            return
        except RuntimeError as error:
            if "locked" not in str(error):
                if place.table and _has_content(place.path):
                    raise
                return  # It is no GeoPackage, and is to be replaced as a whole.
    raise _failure(place, "it is locked. Save or end the edits to it, or close the program that has it open")


@contextmanager
def _opened(path: Path, busy_ms: int = PATIENCE_MS) -> Iterator[gdal.Dataset]:
    with gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE | gdal.OF_VERBOSE_ERROR, ["GPKG"]) as dataset:
        dataset.ReleaseResultSet(dataset.ExecuteSQL(f"PRAGMA busy_timeout = {busy_ms}"))
        yield dataset


@contextmanager
def _explained(place: Place) -> Iterator[None]:
    try:
        with gdal.ExceptionMgr(), ogr.ExceptionMgr():
            yield
    except (OSError, RuntimeError) as error:
        raise _failure(place, getattr(error, "strerror", None) or str(error)) from None


def _failure(place: Place, cause: str) -> WanderError:
    return WanderError(f"Could not write {place.parameter} to {place.path}: {cause.rstrip('.')}.")
