"""Arrays that wait on disk until they are needed."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

import numpy as np

from ..arrays import Array
from ..errors import WanderError
from ..labels import as_text

OBJECT_BLOCK = 1024


class Sliced(Protocol):
    """An array, or one in a spill."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice, /) -> Array: ...


class Spill:
    """One file that only this user can read. It has no name, so it goes even if the program is killed."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        with self._explained():
            self._file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115

    def close(self) -> None:
        self._file.close()

    def put(self, values: Array) -> Sliced:
        if values.dtype == object:
            return _Objects(self, values)
        return _Masked(self, values) if np.ma.isMaskedArray(values) else _Plain(self, values)

    def write(self, data: Array) -> int:
        """Returns where these bytes begin."""
        with self._explained():
            start = self._file.seek(0, 2)
            while len(data):
                data = data[self._file.write(data.data) :]
        return start

    def read(self, start: int, size: int) -> Array:
        data = rest = np.empty(size, np.uint8)
        with self._explained():
            self._file.seek(start)
            while len(rest):
                if not (count := self._file.readinto(rest.data)):
                    raise OSError(0, "It was cut short")
                rest = rest[count:]
        return data

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise WanderError(
                f"A layer this large needs a temporary file in {self._folder}: {error.strerror}. Make room there, or "
                "choose another temporary folder in the Processing settings."
            ) from None


class _Plain:
    def __init__(self, spill: Spill, values: Array) -> None:
        self._spill, self._dtype, self._count = spill, values.dtype, len(values)
        self._start = spill.write(np.ascontiguousarray(values).view(np.uint8))

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, rows: slice) -> Array:
        (start, stop, _), size = rows.indices(self._count), self._dtype.itemsize
        return self._spill.read(self._start + start * size, (stop - start) * size).view(self._dtype)


class _Masked(_Plain):
    def __init__(self, spill: Spill, values: Array) -> None:
        super().__init__(spill, np.ma.getdata(values))
        self._mask = _Plain(spill, np.ma.getmaskarray(values))

    def __getitem__(self, rows: slice) -> Array:
        return np.ma.masked_array(super().__getitem__(rows), self._mask[rows])


class _Objects:
    """Text, numbers and None, as blocks of JSON."""

    def __init__(self, spill: Spill, values: Array) -> None:
        blocks = (values[start : start + OBJECT_BLOCK].tolist() for start in range(0, len(values), OBJECT_BLOCK))
        texts = [json.dumps(block, default=_plain).encode() for block in blocks]
        self._count, self._offsets = len(values), np.cumsum([0, *map(len, texts)])
        self._bytes = _Plain(spill, np.frombuffer(b"".join(texts), np.uint8))

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, rows: slice) -> Array:
        start, stop, _ = rows.indices(self._count)
        first, skipped = divmod(start, OBJECT_BLOCK)
        offsets, values = self._offsets[first : -(-stop // OBJECT_BLOCK) + 1].tolist(), []
        for begin, end in zip(offsets, offsets[1:]):
            values += json.loads(self._bytes[begin:end].tobytes())
        return np.array(values[skipped : skipped + stop - start], dtype=object)


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else as_text(value)
