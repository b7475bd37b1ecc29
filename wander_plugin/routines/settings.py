"""Defaults for routines and for recognising activities."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

MAX_ACTIONS = 50  # In one routine.


@dataclass(frozen=True)
class DiscoverSettings:
    window_s: float = 1800.0
    window_events: int = 10
    long_event_s: float = 3600.0
    min_occurrences: int = 4
    min_saving_bits: float = 12.0
    max_routines: int = 30


@dataclass(frozen=True)
class LearnSettings:
    learn_days: int = 0
    discover: DiscoverSettings = DiscoverSettings()


@dataclass(frozen=True)
class CheckSettings:
    min_membership: float = 0.002
    min_step_probability: float = 0.02
    max_chance: float = 0.005
    adaptation: float = 0.0


class Feature(IntEnum):
    RAW = 0
    CHANGE_POINT = 1
    LAST_FIRED = 2


@dataclass(frozen=True)
class RecognizeSettings:
    feature: Feature = Feature.RAW
    slice_s: int = 60
