"""What the sections draw on: everyone's results, and one person's share of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..indoor.plan import Plan
from ..labels import encode_labels
from ..mobility.settings import MobilitySettings
from ..table import Table
from ..tracks.space import Space
from ..trend.analysis import PersonTrend, Trends
from ..trend.series import local_days
from ..trend.settings import TrendSettings
from .settings import ReportSettings


@dataclass(frozen=True)
class Study:
    space: Space
    trips: Table  # The detector's scores, with lines.
    episodes: Table  # With lines.
    days: Table  # From `daily_mobility`; it names everyone.
    history: Table | None = None  # Trips with lines, where the detector did not use the earlier ones of `trips`.
    plan: Plan | None = None  # Drawn under every map.
    indoors: bool = False
    routines: Table | None = None  # The checks of `check_routines`.
    notes: Sequence[str] = ()
    used: Sequence[tuple[str, str, str]] = ()  # Each setting's label, name and value.
    settings: ReportSettings = ReportSettings()
    trend: TrendSettings = TrendSettings()
    mobility: MobilitySettings = MobilitySettings()

    @cached_property
    def names(self) -> list[str]:
        return list(encode_labels(self.days["person"])[0])


@dataclass(frozen=True)
class Person:
    study: Study
    name: str

    def own(self, table: Table) -> Table:
        """This person's rows of any table."""
        return table.take(table["person"] == self.name)

    @cached_property
    def trips(self) -> Table:
        return self.own(self.study.trips)

    @cached_property
    def episodes(self) -> Table:
        return self.own(self.study.episodes)

    @cached_property
    def days(self) -> Table:
        days = self.own(self.study.days)
        return Table({**days.columns, "date": days["day"].astype(float)})

    @cached_property
    def history(self) -> Table:
        return self.trips if self.study.history is None else self.own(self.study.history)

    @cached_property
    def trend(self) -> PersonTrend | None:
        """None for a person without a trip."""
        return next(iter(Trends(self.trips, settings=self.study.trend).people), None)

    @cached_property
    def judged(self) -> int:
        return int(np.isfinite(self.trips["score"]).sum())

    @cached_property
    def flagged(self) -> int:
        return int((self.trips["wandering"] == 1).sum())

    @cached_property
    def episode_hours(self) -> Floats:
        """When each episode began, on the local clock."""
        return local_days(self.episodes) % 1 * 24

    def daily_trend(self, measure: str, among: int) -> PersonTrend:
        """Stricter by the number of measures shown together, or one of them would often change by chance."""
        settings = replace(self.study.trend, confidence=1 - (1 - self.study.trend.confidence) / among)
        return Trends(self.days, measure, settings).people[0]
