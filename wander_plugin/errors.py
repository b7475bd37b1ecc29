"""The errors that the core raises on purpose."""

from collections.abc import Callable


class WanderError(Exception):
    """The input or the settings cannot give a right answer. The message names the cause."""


# Called with the reason why none of the people at hand can be used. It returns only if other people may follow.
Refuse = Callable[[str], None]


def refuse(message: str) -> None:
    raise WanderError(message)


class AmbiguousDates(WanderError):
    """A column does not show which number is the day. Other files from the same source may."""
