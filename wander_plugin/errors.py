"""The errors that the core raises on purpose."""


class WanderError(Exception):
    """The input or the settings cannot give a right answer. The message names the cause."""


class AmbiguousDates(WanderError):
    """A column does not show which number is the day. Other files from the same source may."""
