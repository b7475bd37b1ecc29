"""Progress and cancelling, as one plain callback."""

from __future__ import annotations

from collections.abc import Callable

# Called with the share done, 0 to 1, several times a second. It cancels the work by raising.
Progress = Callable[[float], None]


def silent(_share: float) -> None:
    """Report nothing and never cancel."""


def part(progress: Progress, start: float, stop: float) -> Progress:
    """The callback for a stage that makes up `start` to `stop` of the whole."""
    return lambda share: progress(start + share * (stop - start))
