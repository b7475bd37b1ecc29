"""Routines and their breaks, by day and hour."""

from __future__ import annotations

import numpy as np

from ..tracks.zones import DAY_S
from .charts import BLUE, DARK, ORANGE, PURPLE, RED, chart, date_axis, instants, legend, picture
from .markup import Html, aside, section, table, tag
from .study import Person
from .words import counted, long_date

MARKS = {
    "missed": ("x", RED),
    "aborted": ("v", RED),
    "repeated": ("P", PURPLE),
    "mistimed": ("D", ORANGE),
    "out_of_order": ("s", DARK),
}
LATEST_BREAKS = 8


def routines(person: Person) -> Html:
    if person.study.routines is None:
        return Html()
    checks = person.own(person.study.routines)
    start = np.where(np.isnan(checks["start_time"]), checks["due_time"], checks["start_time"])
    local = (start + np.nan_to_num(checks["utc_offset_s"])) / DAY_S
    if not (known := np.isfinite(local)).any():
        return Html()
    day, hour, status = local // 1, local % 1 * 24, np.where(known, checks["status"], "")
    first, last = day[known].min(), day[known].max()
    figure, (axes,) = chart(3.2)
    done = np.isin(status, ("completed", "occurred"))
    # One path for all: a stroke from each start to its end, which goes on in the next day if it passes midnight.
    until = hour[done] + np.fmax((checks["end_time"] - start)[done] / 3600, 0.2)
    x = np.append(day[done], day[done][until > 24] + 1)
    y = np.append(hour[done], np.zeros((until > 24).sum())), np.append(until, until[until > 24] - 24), x * np.nan
    look = {"color": BLUE, "linewidth": np.clip(330 / (last - first + 1), 0.4, 5), "solid_capstyle": "butt"}
    axes.plot(instants(np.repeat(x, 3) + 0.5), np.column_stack(y).ravel(), label="completed", **look)
    for name, (marker, colour) in MARKS.items():
        if (own := status == name).any():
            axes.plot(instants(day[own] + 0.5), hour[own], marker, color=colour, ms=4.5, label=name.replace("_", " "))
    date_axis(axes, np.array([first, last]))
    axes.set(ylim=(24, 0), yticks=range(0, 25, 3), ylabel="Hour (local time)")
    legend(axes)
    breaks = np.flatnonzero(np.isin(status, list(MARKS)))
    latest = breaks[np.argsort(-local[breaks], kind="stable")[:LATEST_BREAKS]]
    rows = [
        (long_date(day[row]), tag("bdi", checks["routine"][row] or ""), checks["reason"][row] or "") for row in latest
    ]
    return section(
        "Routines by day and hour",
        picture(figure, "Routines and their breaks, by day and by hour of the day"),
        aside(
            f"{counted(done.sum(), 'routine')} completed, and {counted(len(breaks), 'break')} on "
            f"{counted(len(np.unique(day[breaks])), 'day')}. Everyone breaks a routine now and then."
        ),
        table(("Latest breaks", "Routine", "What happened"), rows, "settings") if rows else Html(),
    )
