"""From a table of trips or of days to each person's trend, periods and linear model."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, Floats, Ints, means_by
from ..errors import WanderError
from ..progress import Progress, silent
from ..table import Table, stack_tables
from ..tracks.days import as_dates, date_texts, monday_of
from .change import Change, band, find_change
from .model import LinearModel, fit_score_model, plain_line
from .series import FLAG, SCORE, Series, each_series
from .settings import VERDICTS, Period, TrendSettings

YEAR_DAYS = 365.25
MAX_PERIODS = 5_000_000
TERM_COLUMNS = ("coefficient", "std_error", "p_value")
RESIDUAL_COLUMNS = ("fitted", "residual", "standardized_residual", "leverage", "cooks_distance")


@dataclass(frozen=True)
class PersonTrend:
    table: Table
    series: Series
    settings: TrendSettings

    @cached_property
    def change(self) -> Change:
        return find_change(self.series, self.settings)

    @cached_property
    def model(self) -> LinearModel | None:
        return fit_score_model(self.table, self.series.rows)

    @cached_property
    def line(self) -> tuple[float, float]:
        """The thesis's plain line: of the score if the flag is followed, else of the measure itself."""
        of_score = self.series.measure == FLAG and SCORE in self.table.columns
        return plain_line(self.series.day, self.table[SCORE][self.series.rows] if of_score else self.series.value)

    @cached_property
    def ends(self) -> Floats:
        """The first and the last day with a value."""
        return self.series.day[[0, -1]] if len(self.series.day) else np.full(2, np.nan)

    @cached_property
    def levels(self) -> Floats:
        """The fitted level at each end."""
        return self.band(self.ends)[0]

    def band(self, day: Floats) -> tuple[Floats, Floats, Floats]:
        return band(self.series, self.change, day, self.settings.confidence)

    def periods(self, period: Period) -> dict[str, Array]:
        """Every week or month from the first value to the last. `start` and `stop` are days."""
        series = self.series
        edges = _period_edges(series.day, period)
        index, count = np.searchsorted(edges, series.day, side="right") - 1, len(edges) - 1
        fitted, low, high = self.band((edges[:-1] + edges[1:]) / 2)
        return {
            "measure": np.full(count, series.measure, dtype=object),
            "start": edges[:-1],
            "stop": edges[1:],
            "count": np.bincount(index, minlength=count),
            "mean": means_by(index, series.value, count),
            "fitted": fitted,
            "fitted_low": low,
            "fitted_high": high,
        }


@dataclass(frozen=True)
class Trends:
    """Each table is worked out when it is asked for."""

    table: Table
    measure: str = ""
    settings: TrendSettings = TrendSettings()
    progress: Progress = silent

    @cached_property
    def people(self) -> list[PersonTrend]:
        people = []
        for series in each_series(self.table, self.measure):
            self.progress(0)
            people.append(PersonTrend(self.table, series, self.settings))
        return people

    def counts(self) -> dict[str, int]:
        verdicts = [each.change.verdict for each in self._each()]
        return {"person": len(verdicts), **{verdict: verdicts.count(verdict) for verdict in VERDICTS}}

    def trend(self) -> Table:
        people = self.people
        numbers = np.array(
            [
                (
                    *each.ends,
                    *each.levels,
                    *each.line,
                    *(getattr(each.change, name) for name in ("size", "low", "high", "p_value", "step_day")),
                    len(each.series.day),
                    np.nan if each.model is None else each.model.r_squared,
                )
                for each in self._each()
            ]
        ).reshape(-1, 13)
        first, last, start, end, line_start, slope, size, low, high, p_value, step, count, r_squared = numbers.T
        return Table(
            {
                "person": _texts(each.series.person for each in people),
                "verdict": _texts(each.change.verdict for each in people),
                "measure": _texts(each.series.measure for each in people),
                "start_level": start,
                "end_level": end,
                "change": size,
                "change_low": low,
                "change_high": high,
                "p_value": p_value,
                "step_date": date_texts(step),
                "note": _texts(each.change.note or None for each in people),
                "first_date": date_texts(first),
                "last_date": date_texts(last),
                "count": count,
                "line_start": line_start,
                "line_slope_per_year": slope * YEAR_DAYS,
                "r_squared": r_squared,
            }
        )

    def periods(self) -> Table:
        if (weeks := np.nansum([np.diff(each.ends)[0] for each in self.people]) / 7) > MAX_PERIODS:
            raise WanderError(f"The dates span {weeks:,.0f} weeks in all; PERIODS can hold {MAX_PERIODS:,}.")
        parts = [(each, each.periods(self.settings.period)) for each in self._each() if len(each.series.day)]
        table = _stacked(parts, ("start", "stop", "measure", "count", "mean", "fitted", "fitted_low", "fitted_high"))
        return Table({**table.columns, "date": date_texts(table["start"]), "last_date": date_texts(table["stop"] - 1)})

    def terms(self) -> Table:
        parts = [
            (each, {"term": _texts(model.terms), **{name: getattr(model, name) for name in TERM_COLUMNS}})
            for each in self._each()
            if (model := each.model)
        ]
        return _stacked(parts, ("term", *TERM_COLUMNS))

    def residuals(self) -> Table:
        names = ("rows", *RESIDUAL_COLUMNS)
        parts = [(each, {name: getattr(each.model, name) for name in names}) for each in self._each() if each.model]
        table = _stacked(parts, names)
        rows: Ints = table["rows"].astype(np.int64)
        carried = {
            name: self.table[name][rows] if name in self.table.columns else np.full(len(rows), None)
            for name in ("trip", "start_time", SCORE)
        }
        return Table({**table.columns, **carried})

    def _each(self) -> Iterable[PersonTrend]:
        for done, each in enumerate(self.people):
            self.progress(done / len(self.people))
            yield each


def _period_edges(day: Floats, period: Period) -> Floats:
    if period == Period.WEEK:
        first, last = monday_of(day[[0, -1]])
        return np.arange(first, last + 8, 7.0)
    first, last = as_dates(day[[0, -1]]).astype("datetime64[M]")
    return np.arange(first, last + np.timedelta64(2, "M")).astype("datetime64[D]").astype(float)


def _texts(values: Iterable[str | None]) -> Array:
    return np.array(list(values), dtype=object)


def _stacked(parts: Sequence[tuple[PersonTrend, dict[str, Array]]], names: Sequence[str]) -> Table:
    tables = [
        Table({"person": np.full(len(columns[names[0]]), each.series.person, dtype=object), **columns})
        for each, columns in parts
    ]
    return stack_tables(tables) if tables else Table({name: np.zeros(0) for name in ("person", *names)})
