"""The daily measures: a typical day, and whether each has changed."""

from __future__ import annotations

import numpy as np

from .markup import Html, aside, section, table
from .study import Person
from .summary import badge
from .words import NOTHING, counted, number

FEWEST_DAYS = 7  # And half of those with data, or they would not be typical.
# Each column's label, and the size of the unit in it.
MEASURES = {
    "home_share": ("Time at home (% of covered time)", 0.01),
    "outings": ("Outings", 1),
    "distance_m": ("Distance (km)", 1000),
    "max_from_home_m": ("Greatest distance from home (km)", 1000),
    "life_space_m2": ("Life space (km²)", 1e6),
    "places": ("Places visited", 1),
    "night_out_s": ("Time out at night (min)", 60),
}


def daily_life(person: Person) -> Html:
    if person.study.indoors:  # Home, outings and life space cannot be seen from within a building.
        return Html()
    covered, recorded = person.days["usable"].sum(), (person.days["fixes"] > 0).sum()
    if covered < max(FEWEST_DAYS, recorded / 2):
        share = f"{covered:,} of {counted(recorded, 'day')} with data"
        return section("Daily life", aside(f"Too few days are covered well enough to describe it: {share}."))
    rows = []
    for name, (label, unit) in MEASURES.items():
        trend = person.daily_trend(name, len(MEASURES))
        if len(values := trend.series.value):
            change = [number(each / unit, "+") for each in (trend.change.size, trend.change.low, trend.change.high)]
            size = NOTHING if trend.change.fit is None else "{} ({} to {})".format(*change)
            rows.append((label, badge(trend.change.verdict, "plain"), size, number(float(np.median(values)) / unit)))
    return section(
        "Daily life",
        table(("Each day", "Trend", "Change (interval)", "Median"), rows),
        aside(
            f"From {counted(covered, 'well-covered day')}. The intervals are widened for showing {len(MEASURES)} "
            "measures at once. Season and weather move these too."
        ),
    )
