"""Episodes by hour and kind."""

from __future__ import annotations

import numpy as np

from .charts import BLUE, KIND_COLOURS, chart, legend, picture
from .markup import Html, section
from .study import Person


def hours(person: Person) -> Html:
    if not len(person.episodes):
        return Html()
    figure, (axes,) = chart(1.8)
    below = np.zeros(24)
    for kind in sorted(set(person.episodes["kind"].tolist())):
        counts = np.bincount(person.episode_hours[person.episodes["kind"] == kind].astype(int), minlength=24)
        hour = np.flatnonzero(counts)
        look = {"color": KIND_COLOURS.get(kind, BLUE), "edgecolor": "white", "linewidth": 0.5, "label": kind}
        axes.bar(hour + 0.5, counts[hour], 0.9, below[hour], **look)
        below += counts
    axes.set(xlim=(0, 24), ylim=(0, below.max() * 1.05), xticks=range(0, 25, 3))
    axes.set(xlabel="Hour at which it began (local time)", ylabel="Episodes")
    axes.locator_params(axis="y", integer=True)
    legend(axes)
    return section("Episodes by hour and kind", picture(figure, "Episodes by hour of the day and by kind"))
