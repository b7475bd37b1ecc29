"""Every file in a folder or an archive, as a stream. Nothing is unpacked to a path of its own."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import os
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import WanderError
from ..progress import Progress
from .settings import (
    ALWAYS_UNPACKED_BYTES,
    MAX_ARCHIVE_DEPTH,
    MAX_ARCHIVE_MEMBERS,
    MAX_PACKING_RATIO,
    MAX_UNPACKED_BYTES,
)
from .workbooks import is_workbook

HEAD_BYTES = 2**14
ZIP_MARK = b"PK\x03\x04"
PACKED: dict[bytes, Callable[[Any], Any]] = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open, b"\xfd7z": lzma.open}
# zipfile raises RuntimeError for a password or an unknown method, and ValueError for a bad offset.
DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError)

Names = tuple[str, ...]


class Stop(Exception):
    """Carries an error that ends the whole import past the handlers that would only skip one file."""

    def __init__(self, error: Exception) -> None:
        self.error = error


class Entry(NamedTuple):
    names: Names  # From the chosen file or folder down, through any archives.
    head: bytes = b""
    stream: Any = None  # Good until the next entry is asked for.
    damage: str = ""


def files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = []

    def unreadable(error: OSError) -> None:
        found.append(Path(error.filename))

    for folder, folders, names in os.walk(path, onerror=unreadable):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        found += [file for name in names if not _is_hidden(name) and (file := Path(folder, name)).is_file()]
    return sorted(found, key=lambda file: file.parts)


def entries(root: Path, files: list[Path], progress: Progress) -> Iterator[Entry]:
    sizes = [file.stat().st_size for file in files]
    total, done, above = max(sum(sizes), 1), 0, max(len(root.parts) - 1, 0)
    for file, size in zip(files, sizes):
        walk = _Walk(file.name, size, lambda read, done=done, size=size: progress((done + min(read, size)) / total))  # type: ignore[misc]
        yield from walk.entries(file.parts[above:], partial(file.open, "rb"), 0)
        done += size


class _Counted(io.RawIOBase):
    def __init__(self, stream: Any, count: Callable[[int], None]) -> None:
        self._stream, self._count = stream, count

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._stream.readinto(buffer)
        self._count(size)
        return size


class _CountedFile(_Counted):
    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return int(self._stream.seek(offset, whence))


class _Walk:
    """One file on disk, with all that is packed in it."""

    def __init__(self, name: str, size: int, report: Callable[[int], None]) -> None:
        self.name, self.size, self.report = name, size, report
        self.read = self.members = 0
        self.unpacked = [0] * (MAX_ARCHIVE_DEPTH + 1)

    def entries(self, names: Names, opener: Callable[[], Any], depth: int) -> Iterator[Entry]:
        if depth > MAX_ARCHIVE_DEPTH:
            self._refuse(f"holds archives nested more than {MAX_ARCHIVE_DEPTH} deep")
        try:
            with ExitStack() as stack:
                counted = (_Counted if depth else _CountedFile)(
                    stack.enter_context(opener()), partial(self._count, depth)
                )
                stream: Any = io.BufferedReader(counted, HEAD_BYTES)
                head = stream.peek(HEAD_BYTES)
                if head[:3] in PACKED:
                    yield from self.entries(names, partial(PACKED[head[:3]], stream), depth + 1)
                elif head[257:262] == b"ustar":
                    yield from self._tar(names, stream, depth)
                elif head.startswith(ZIP_MARK):
                    if depth:  # A zip is read from its end, which a packed stream cannot do.
                        shutil.copyfileobj(stream, stream := stack.enter_context(tempfile.TemporaryFile()))
                    yield from self._zip(names, head, stream, depth)
                else:
                    yield Entry(names, head, stream)
        except DAMAGE as error:
            yield Entry(names, damage=described(error))

    def _zip(self, names: Names, head: bytes, stream: Any, depth: int) -> Iterator[Entry]:
        with zipfile.ZipFile(stream) as archive:
            self._check(sum(member.file_size for member in archive.infolist()), self.size, len(archive.infolist()))
            if is_workbook(archive):
                stream.seek(0)
                yield Entry(names, head, stream)
                return
            for member in sorted(archive.infolist(), key=lambda member: member.filename):
                if not member.is_dir():
                    yield from self._member(names, member.filename, partial(archive.open, member), depth)

    def _tar(self, names: Names, stream: Any, depth: int) -> Iterator[Entry]:
        with tarfile.open(fileobj=stream, mode="r|") as archive:
            for member in archive:
                self._check(member.size, self.size, 1)
                if member.isfile():
                    yield from self._member(names, member.name, partial(archive.extractfile, member), depth)

    def _member(self, names: Names, name: str, opener: Callable[[], Any], depth: int) -> Iterator[Entry]:
        parts = [part for part in name.replace("\\", "/").split("/") if part.strip(".")]
        if parts and not any(map(_is_hidden, parts)):
            yield from self.entries((*names, *parts), opener, depth + 1)

    def _count(self, depth: int, size: int) -> None:
        if depth:
            self.unpacked[depth] += size
            self._check(self.unpacked[depth], self.read, 0)
        else:
            self.read += size
        try:
            self.report(self.read)
        except Exception as error:
            raise Stop(error) from None

    def _check(self, unpacked: int, packed: int, members: int) -> None:
        self.members += members
        if self.members > MAX_ARCHIVE_MEMBERS:
            self._refuse(f"holds more than {MAX_ARCHIVE_MEMBERS:,} files")
        if unpacked > MAX_UNPACKED_BYTES:
            self._refuse(f"unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB")
        if unpacked > max(ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO * packed):
            self._refuse(f"unpacks to more than {MAX_PACKING_RATIO} times its size")

    def _refuse(self, excess: str) -> None:
        raise Stop(WanderError(f"{self.name} {excess}, which is past the limit. Unpack the tracks, and import those."))


def described(error: Exception) -> str:
    return str(error) if isinstance(error, WanderError) else f"It cannot be read: {str(error)[:200]}"


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))
