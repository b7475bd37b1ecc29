"""The trend with its band."""

from __future__ import annotations

import numpy as np

from ..trend.series import FLAG
from ..trend.settings import Period
from .charts import BLUE, DARK, chart, date_axis, instants, legend, picture
from .markup import Html, aside, section
from .study import Person

MOST_WEEKS = 26  # A longer record is shown by month.


def timeline(person: Person) -> Html:
    trend = person.trend
    if trend is None or not len(trend.series.day):
        return Html()
    scale, label = (100, "Trips flagged (%)") if trend.series.measure == FLAG else (1, "Mean score")
    period = Period.MONTH if np.diff(trend.ends)[0] > 7 * MOST_WEEKS else Period.WEEK
    periods, name = trend.periods(period), period.name.lower()
    seen = periods["count"] > 0
    middle = (np.maximum(periods["start"], trend.ends[0]) + np.minimum(periods["stop"], trend.ends[1])) / 2
    figure, (axes,) = chart(2.2)
    area = 4 + 36 * periods["count"][seen] / periods["count"].max()
    marks = {"color": DARK, "linewidths": 0, "zorder": 3, "clip_on": False, "label": f"Each {name}"}
    axes.scatter(instants(middle[seen]), scale * periods["mean"][seen], area, **marks)
    if trend.change.fit is not None:
        day = np.linspace(trend.ends[0], trend.ends[1], 300)
        fitted, low, high = (scale * each for each in trend.band(day))
        axes.plot(instants(day), fitted, color=BLUE, linewidth=1.8, label="Trend")
        interval = f"{trend.settings.confidence * 100:g}% band"
        axes.fill_between(instants(day), low, high, color=BLUE, alpha=0.17, linewidth=0, label=interval)
    axes.set_ylim(0, max(axes.get_ylim()[1], 0.1 * scale))
    axes.set_ylabel(label)
    date_axis(axes, person.days["day"])
    legend(axes)
    return section(
        "Trend",
        picture(figure, f"{label}, by {name}, with the trend and its band"),
        aside("A larger dot stands for more trips. The trend allows for changes in how and when trips were recorded."),
    )
