"""Defaults for simulating and for evaluating."""

from __future__ import annotations

from dataclasses import dataclass

KINDS = ("detour", "lapping", "pacing", "random")


@dataclass(frozen=True)
class LifeSettings:
    people: int = 1
    days: int = 90
    trips_per_day: float = 3.0
    wandering_share: float = 0.05
    final_wandering_share: float | None = None
    interval_s: float = 10.0
    stay_interval_s: float = 120.0
    noise_m: float = 5.0
    gap_share: float = 0.05
    longitude: float = 10.0
    latitude: float = 50.0
    start_date: str = "2024-01-01"
    seed: int = 1


@dataclass(frozen=True)
class CrowdSettings:
    people: int = 100
    days: int = 1
    still_people: int = 0
    sensor_count: int = 40
    range_m: float = 100.0
    period_s: float = 3600.0
    min_speed_mps: float = 0.1
    max_speed_mps: float = 2.0
    detection_share: float = 0.01
    interval_s: float = LifeSettings.interval_s
    stay_interval_s: float = LifeSettings.stay_interval_s
    noise_m: float = LifeSettings.noise_m
    longitude: float = LifeSettings.longitude
    latitude: float = LifeSettings.latitude
    start_date: str = LifeSettings.start_date
    seed: int = LifeSettings.seed


@dataclass(frozen=True)
class FlatSettings:
    people: int = LifeSettings.people
    days: int = 28
    wandering_share: float = LifeSettings.wandering_share
    final_wandering_share: float | None = None
    interval_s: float = 1.0
    stay_interval_s: float = 10.0
    noise_m: float = 0.3
    start_date: str = LifeSettings.start_date
    seed: int = LifeSettings.seed


@dataclass(frozen=True)
class InjectSettings:
    share: float = 0.25
    kinds: str = ", ".join(KINDS)
    habitual_only: bool = True
    seed: int = 1


@dataclass(frozen=True)
class EvaluateSettings:
    false_alarm_rate: float = 0.03
