"""A calendar of the episodes, with a row for each month."""

from __future__ import annotations

from itertools import groupby

import numpy as np

from ..arrays import Bools, Ints
from ..table import Table
from ..trend.series import local_days
from .markup import Html, aside, section, tag
from .study import Person
from .words import calendar_date, month_name

KEY = {"none": "no data", "seen": "data, but no trip judged", "calm": "no episode", "one": "one", "more": "several"}


def calendar(person: Person) -> Html:
    day = person.days["day"]
    episodes, judged = _per_day(person.episodes, day), _per_day(person.trips, day, np.isfinite(person.trips["score"]))
    states = np.select([episodes > 1, episodes > 0, judged > 0, person.days["fixes"] > 0], list(KEY)[:0:-1], "none")
    cells = zip(map(calendar_date, day.tolist()), states.tolist(), episodes.tolist())
    rows = []
    for (year, month), group in groupby(cells, lambda cell: (cell[0].year, cell[0].month)):
        own = {when.day: (state, count) for when, state, count in group}
        if any(state != "none" for state, _ in own.values()):
            days = (own.get(each, ("outside", 0)) for each in range(1, 32))
            head = tag("th", f"{month_name(month)[:3]} {year}")
            rows.append(tag("tr", head, *(tag("td", count or "", class_=state) for state, count in days)))
    heads = tag("thead", tag("tr", tag("th"), *(tag("th", each) for each in range(1, 32))))
    key = (tag("span", tag("i", class_=state), label, class_="key") for state, label in KEY.items())
    return section(
        "Episodes on each day",
        tag("table", heads, tag("tbody", *rows), class_="calendar"),
        aside(*key, "Months without data are left out."),
    )


def _per_day(table: Table, day: Ints, wanted: Bools | slice = slice(None)) -> Ints:
    index = np.clip(local_days(table)[wanted] // 1 - day[0], 0, len(day) - 1)
    return np.bincount(index.astype(int), minlength=len(day))
