"""The errors that the core raises on purpose."""


class WanderError(Exception):
    """The input or the settings cannot give a right answer. The message names the cause."""
