"""Progress and cancelling, as one plain callback."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Called with the share done, 0 to 1, several times a second. It cancels the work by raising.
Progress = Callable[[float], None]


def silent(_share: float) -> None:
    """Report nothing and never cancel."""


def part(progress: Progress, start: float, stop: float) -> Progress:
    """The callback for a stage that makes up `start` to `stop` of the whole."""
    return lambda share: progress(start + share * (stop - start))


_watcher: ContextVar[Progress] = ContextVar("watcher", default=silent)


@contextmanager
def watched_by(progress: Progress) -> Iterator[None]:
    """Lets this callback cancel the thread's work at every `checkpoint` too."""
    token = _watcher.set(progress)
    try:
        yield
    finally:
        _watcher.reset(token)


def checkpoint() -> None:
    """For the array operations that all stages use: on millions of fixes, a whole stage is too long to wait."""
    _watcher.get()(0)
