"""What the simulating tools have in common."""

from __future__ import annotations

from .outputs import END_TIME, PERSON, START_TIME, Field, Geometry, Kind, LayerOutput

TRUTH_FIELDS = (
    PERSON,
    Field("kind", Kind.TEXT, "Kind of episode, or unchanged"),
    START_TIME,
    END_TIME,
    Field("episode_start", Kind.TIME, "Episode's start (UTC)"),
    Field("episode_end", Kind.TIME, "Episode's end (UTC)"),
)
TRUTH = LayerOutput("TRUTH", "Truth", "What really happened, for the tools that evaluate.", Geometry.NONE, TRUTH_FIELDS)
SEED_HELP = "The same seed and settings give the same result. Change it for another draw."
