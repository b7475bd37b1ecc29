from __future__ import annotations

from typing import TYPE_CHECKING

from ...wander_plugin.trend.settings import TrendSettings
from ..outputs import PERSON, START_TIME, TRIP, Field, Figure, Geometry, Kind, LayerOutput
from ..parameters import ANY_TABLE, Parameter, field, layer, setting
from ..tool import Group, Results, Tool
from ..track_parameters import time_parameters
from ..trend_parameters import verdict_parameters
from ..wandering_outputs import SCORE

if TYPE_CHECKING:
    from ..run import Run

COUNT = Field("count", Kind.INTEGER, "Trips or days with a value")
LAST_DATE = Field("last_date", Kind.TEXT, "Last date")
MEASURE = Field("measure", Kind.TEXT, "Field followed")
P_VALUE = Field("p_value", Kind.REAL, "p-value")
FITTED = Field("fitted", Kind.REAL, "Fitted")
TREND_FIELDS = (
    PERSON,
    Field("verdict", Kind.TEXT, "Verdict"),
    MEASURE,
    Field("start_level", Kind.REAL, "Level at the start"),
    Field("end_level", Kind.REAL, "Level at the end"),
    Field("change", Kind.REAL, "Change from start to end"),
    Field("change_low", Kind.REAL, "Change: lower limit"),
    Field("change_high", Kind.REAL, "Change: upper limit"),
    P_VALUE,
    Field("step_date", Kind.TEXT, "Date of a step change"),
    Field("note", Kind.TEXT, "Note"),
    Field("first_date", Kind.TEXT, "First date"),
    LAST_DATE,
    COUNT,
    Field("line_start", Kind.REAL, "Plain line: at the start"),
    Field("line_slope_per_year", Kind.REAL, "Plain line: slope a year"),
    Field("r_squared", Kind.REAL, "R² of the linear model"),
)
PERIOD_FIELDS = (
    PERSON,
    Field("date", Kind.TEXT, "First date"),
    LAST_DATE,
    MEASURE,
    COUNT,
    Field("mean", Kind.REAL, "Mean"),
    FITTED,
    Field("fitted_low", Kind.REAL, "Fitted: lower limit"),
    Field("fitted_high", Kind.REAL, "Fitted: upper limit"),
)
TERM_FIELDS = (
    PERSON,
    Field("term", Kind.TEXT, "Term"),
    Field("coefficient", Kind.REAL, "Coefficient"),
    Field("std_error", Kind.REAL, "Standard error"),
    P_VALUE,
)
RESIDUAL_FIELDS = (
    *(PERSON, TRIP, START_TIME, SCORE, FITTED),
    Field("residual", Kind.REAL, "Residual"),
    Field("standardized_residual", Kind.REAL, "Standardized residual"),
    Field("leverage", Kind.REAL, "Leverage"),
    Field("cooks_distance", Kind.REAL, "Cook's distance"),
)


class ScoreTrend(Tool):
    """Tells for each person whether wandering, or any daily measure, is rising, falling or stable.

    It gives the size of the change with its interval, and the date if the change came as a step. The test allows
    for good and bad spells, for changes in wear time and sampling rate, and for a growing history, which makes
    everyone look better. Stable means that no change was found; the interval says how much could have been missed.

    It also fits the thesis's linear model of the score on the trip's features.
    """

    title = "Score trend"
    toolbox_group = Group.WANDERING
    keywords = "trend,change,worse,decline,regression,linear model,step,cook,leverage,time series"
    outputs = (
        LayerOutput("TREND", "Trend", "One row for each person.", Geometry.NONE, TREND_FIELDS),
        LayerOutput("PERIODS", "Periods", "One row for each person and week or month.", Geometry.NONE, PERIOD_FIELDS),
        LayerOutput(
            "COEFFICIENTS",
            "Linear model: coefficients",
            "One row for each person and term of the thesis's model.",
            Geometry.NONE,
            TERM_FIELDS,
            by_default=False,
        ),
        LayerOutput(
            "RESIDUALS",
            "Linear model: residuals",
            "One row for each trip in the thesis's model, with its leverage and Cook's distance.",
            Geometry.NONE,
            RESIDUAL_FIELDS,
            by_default=False,
        ),
        Figure("PERSON_COUNT", "People"),
        Figure("RISING_COUNT", "Rising"),
        Figure("FALLING_COUNT", "Falling"),
        Figure("STABLE_COUNT", "Stable"),
        Figure("TOO_FEW_COUNT", "With too little data"),
    )

    def inputs(self) -> list[Parameter]:
        return [
            layer(
                "INPUT",
                "Scores or days",
                "The scores or trips from Detect wandering, or any table with person and date, such as Daily "
                "mobility's.",
                ANY_TABLE,
            ),
            field(
                "VALUE_FIELD",
                "Field to follow",
                "Any field of numbers. Leave empty to follow the share of trips flagged as wandering, or the score "
                "where the flag tells little.",
            ),
            setting(
                TrendSettings,
                "period",
                "Period",
                "The rows of the periods table. It does not affect the verdict.",
                options=("Week", "Month"),
                advanced=False,
            ),
            *verdict_parameters(),
            *time_parameters(),
        ]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.trend.analysis import Trends
        from ..trend_input import read_series_table

        trends = Trends(*read_series_table(run), run.settings(TrendSettings), run.stage(20, 80))
        return {
            "TREND": trends.trend,
            "PERIODS": trends.periods,
            "COEFFICIENTS": trends.terms,
            "RESIDUALS": trends.residuals,
            **{f"{name.upper()}_COUNT": count for name, count in trends.counts().items()},
        }
