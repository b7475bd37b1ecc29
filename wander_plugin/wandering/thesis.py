"""The thesis method: cells that few similar trips visit, and cells that the trip has been in before."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..arrays import Floats, means_by, ratio
from .findings import Findings, cell_regions, history_status
from .settings import DetectSettings
from .similarity import Similar
from .support import cell_support
from .visits import Visits


def detect_thesis(visits: Visits, past: Visits, similar: Iterable[Similar], settings: DetectSettings) -> Findings:
    trips = visits.trips
    support, compared = cell_support(visits, past, similar)
    enough = compared >= max(settings.min_history_trips, 1)
    deviating = enough[visits.trip] & (support < settings.support_threshold)
    looping = enough[visits.trip] & (visits.first_visit < np.arange(len(support)) - settings.loop_skip_cells)
    episodes = cell_regions(visits, deviating, looping)
    totals = episodes.totals(trips)
    distinct = visits.is_first
    degree = means_by(visits.trip[distinct], support[distinct], len(trips))
    measures = {
        "support": degree,
        "compared_trips": compared,
        "unfamiliar_share": ratio(totals["deviation_m"], trips.length_m, 0),
        "formula4_score": formula_4(total_m=trips.length_m, degree=degree, **totals),
    }
    wandering = totals["deviations"] + totals["loops"] > 0
    return Findings(episodes, history_status(enough), formula_5(**totals), wandering, measures)


def formula_4(
    *, deviation_m: Floats, deviations: Floats, loop_m: Floats, loops: Floats, total_m: Floats, degree: Floats
) -> Floats:
    """The thesis's first score. Its operators are lost in the source, so this is the likeliest reading."""
    return (deviation_m * deviations + loop_m * loops + 0.1 * total_m) * degree**2 / 1000


def formula_5(*, deviation_m: Floats, deviations: Floats, loop_m: Floats, loops: Floats) -> Floats:
    """The score that the thesis settles on."""
    return (deviation_m * deviations + loop_m * loops) / (deviations + loops + 1)
