"""The thesis's linear model: its diagnostic plots, and the score's plain line."""

from __future__ import annotations

import numpy as np

from ..arrays import ratio
from ..trend.model import LinearModel
from ..trend.series import local_days
from .charts import DARK, GREY, ORANGE, RED, Axes, chart, date_axis, dots, instants, picture
from .markup import Html, aside, section
from .study import Person
from .words import counted, number

COOKS_DISTANCES = (0.5, 1)


def diagnostics(person: Person) -> Html:
    trend, trips = person.trend, person.trips
    if trend is None or (model := trend.model) is None:
        return Html()
    figure, (fitted, leverage, shares, line) = chart(4.2, columns=2, rows=2)
    dots(fitted, model.fitted, model.residual)
    fitted.axhline(0, color=GREY, linewidth=0.7)
    fitted.set(title="Residuals against fitted", xlabel="Fitted score", ylabel="Residual")
    _leverage(leverage, model)

    for name, label, colour, marker in (("deviation_m", "deviating", RED, "o"), ("loop_m", "looping", ORANGE, "^")):
        dots(shares, 100 * ratio(trips[name], trips["length_m"]), trips["score"], colour)
        shares.lines[-1].set(label=label, marker=marker, markersize=3.3)
    shares.set(title="Score against deviating and looping shares", xlabel="Share of the trip (%)", ylabel="Score")
    shares.legend(loc="lower right", handletextpad=0, borderaxespad=0)

    date_axis(line, person.days["day"])
    dots(line, line.convert_xunits(instants(local_days(trips))), trips["score"])
    start, slope = trend.line
    line.plot(instants(trend.ends), start + slope * (trend.ends - trend.ends[0]), color=DARK, linewidth=1.2)
    line.set(title="Score of each trip, and its plain line", ylabel="Score")
    return section(
        "For the analyst: the linear model",
        picture(figure, "Diagnostic plots of the linear model of the score"),
        aside(
            f"Least squares of the score on {', '.join(model.terms)}, over {counted(len(model.rows), 'trip')}: R² is "
            f"{number(model.r_squared)}. Dashed lines mark Cook's distances of 0.5 and 1; trips beyond 0.5: "
            f"{(model.cooks_distance > COOKS_DISTANCES[0]).sum()}. The verdict uses neither this model nor the line."
        ),
    )


def _leverage(axes: Axes, model: LinearModel) -> None:
    dots(axes, model.leverage, model.standardized_residual)
    axes.set(xlim=(0, model.leverage.max() * 1.05), ylim=axes.get_ylim())
    leverage = np.linspace(0.01, 1, 60) * min(axes.get_xlim()[1], 1)
    for cook in COOKS_DISTANCES:
        limit = np.sqrt(cook * len(model.terms) * (1 - leverage) / leverage)
        axes.plot(leverage, limit, leverage, -limit, color=GREY, linewidth=0.7, linestyle="--")
    axes.set(title="Residuals against leverage", xlabel="Leverage", ylabel="Standardized residual")
