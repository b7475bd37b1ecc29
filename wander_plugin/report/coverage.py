"""How much of each day was recorded, and how densely."""

from __future__ import annotations

import numpy as np

from .charts import BLUE, DARK, chart, date_axis, dots, instants, picture
from .markup import Html, aside, section
from .study import Person
from .words import counted, percent


def coverage(person: Person) -> Html:
    days, least = person.days, person.study.mobility.min_coverage
    figure, (share, rate) = chart(1.8, columns=2)
    edges, covered = np.append(days["day"], days["day"][-1] + 1), 100 * np.append(days["coverage"], 0)
    share.fill_between(instants(edges), covered, step="post", color=BLUE, alpha=0.45, linewidth=0)
    share.axhline(100 * least, color=DARK, linewidth=0.7, linestyle="--")
    share.set(ylim=(0, 100), yticks=(0, 50, 100), title="Share of each day covered (%)")
    date_axis(share, days["day"])
    date_axis(rate, days["day"])
    interval_s = days["interval_s"]
    dots(rate, rate.convert_xunits(instants(days["day"] + 0.5)), interval_s)
    rate.set(ylim=(0, 1.3 * np.nan_to_num(interval_s).max() or 1), title="Seconds between fixes on the move")
    return section(
        "Coverage",
        picture(figure, "Each day's coverage and sampling interval"),
        aside(
            f"Whereabouts are known for at least {percent(least)} of the day (dashed) on {days['usable'].sum():,} of "
            f"{counted(len(days), 'day')}. A change in the person that comes together with a change here cannot be "
            "told from it."
        ),
    )
