"""How well scores and episodes match a known truth."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, ratio
from ..errors import WanderError
from ..progress import Progress, silent
from ..table import Table
from .settings import EvaluateSettings
from .truth import UNCHANGED

UNSCORED = -np.inf
IGNORED_KINDS = ("other", "")


@dataclass(frozen=True)
class Evaluation:
    figures: dict[str, float]
    roc: Table  # threshold, false_alarm_rate, detection_rate, precision
    kinds: Table  # kind, trips, flagged, detected, median_overlap, named_right


def evaluate_detection(
    truth: Table,
    scores: Table,
    episodes: Table | None = None,
    settings: EvaluateSettings = EvaluateSettings(),
    progress: Progress = silent,
) -> Evaluation:
    """A true trip takes the highest score and any flag of its person's scored trips that overlap it in time.

    One with no score counts as the lowest, unflagged. Trips of the kind `other` are neither positive nor negative.
    """
    kind = np.array([(each or "").strip().lower() for each in truth["kind"].tolist()], dtype=object)
    negative = kind == UNCHANGED
    positive = ~negative & ~np.isin(kind, IGNORED_KINDS)
    if not negative.any() or not positive.any():
        raise WanderError(f"TRUTH needs trips of the kind '{UNCHANGED}' and trips with an episode.")
    score, flagged = np.full(len(truth), UNSCORED), np.zeros(len(truth), dtype=bool)
    for case, rows in _overlapping(truth, scores, progress):
        score[case] = np.fmax.reduce(scores["score"][rows], initial=UNSCORED)
        flagged[case] = (scores["wandering"][rows] > 0).any()
    if (score == UNSCORED).all():
        raise WanderError("No scored trip overlaps a trip of TRUTH. Check that both have the same people and times.")
    overlap, named = np.full((2, len(truth)), np.nan)
    if episodes is not None:
        for case, rows in _overlapping(truth, episodes, progress):
            if positive[case] and not np.isnan(truth["episode_start"][case]):
                overlap[case], found_kind = _match(truth, case, episodes, rows)
                named[case] = found_kind == kind[case]
    roc = _roc(score[positive], score[negative])
    allowed = np.searchsorted(roc["false_alarm_rate"], settings.false_alarm_rate, side="right") - 1
    detected = score >= roc["threshold"][allowed]

    def summary(rows: np.ndarray) -> dict[str, float]:
        matched = rows & ~np.isnan(overlap)
        return {
            "trips": float(rows.sum()),
            "flagged": float(flagged[rows].mean()),
            "detected": float(detected[rows].mean()),
            "median_overlap": float(np.median(overlap[matched])) if matched.any() else np.nan,
            "named_right": float(named[matched].mean()) if matched.any() else np.nan,
        }

    names = sorted(set(kind.tolist()))
    rows_by_kind = [summary(kind == name) for name in names]
    kinds = {
        "kind": np.array(names, dtype=object),
        **{k: np.array([r[k] for r in rows_by_kind]) for k in rows_by_kind[0]},
    }
    changed, rates = summary(positive), roc["detection_rate"]
    figures = {
        "auc": float(np.sum(np.diff(roc["false_alarm_rate"]) * (rates[1:] + rates[:-1]) / 2)),
        "detected": changed["detected"],
        "precision": float(ratio(flagged[positive].sum(), flagged[positive | negative].sum())),
        "recall": changed["flagged"],
        "false_alarms": float(flagged[negative].mean()),
        "median_overlap": changed["median_overlap"],
        "kind_named_right": changed["named_right"],
    }
    thresholds = np.where(np.isfinite(roc["threshold"]), roc["threshold"], np.nan)
    return Evaluation(figures, Table({**roc.columns, "threshold": thresholds}), Table(kinds))


def _overlapping(truth: Table, found: Table, progress: Progress) -> Iterator[tuple[int, Ints]]:
    """For each true trip, the same person's rows that overlap it in time."""
    listed = defaultdict(list)
    for row in np.argsort(found["start_time"]).tolist():
        listed[found["person"][row]].append(row)
    people = {
        name: (np.array(rows), found["start_time"][rows], np.fmax.accumulate(found["end_time"][rows]))
        for name, rows in listed.items()
    }
    nobody = (np.zeros(0, dtype=np.int64),) * 3
    for case, (name, start, end) in enumerate(zip(truth["person"], truth["start_time"], truth["end_time"])):
        progress(case / len(truth))
        rows, starts, ends = people.get(name, nobody)
        rows = rows[np.searchsorted(ends, start, side="right") : np.searchsorted(starts, end)]
        yield case, rows[found["end_time"][rows] > start]


def _match(truth: Table, case: int, episodes: Table, rows: Ints) -> tuple[float, str]:
    """Shared time over joint time of the true episode and those found in its trip, and the kind that shares most."""
    begin, end = truth["episode_start"][case], truth["episode_end"][case]
    first = np.maximum(episodes["start_time"][rows], truth["start_time"][case])
    last = np.minimum(episodes["end_time"][rows], truth["end_time"][case])
    edges = np.unique(np.concatenate(([begin, end], first, last)))
    middle, seconds = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
    true, inside = (middle > begin) & (middle < end), (middle > first[:, None]) & (middle < last[:, None])
    shared: dict[str, float] = defaultdict(float)
    for kind, within in zip(episodes["kind"][rows], inside):
        shared[kind] += seconds[within & true].sum()
    both = seconds[inside.any(axis=0) & true].sum()
    if not both:
        return 0.0, ""
    return float(both / seconds[inside.any(axis=0) | true].sum()), max(shared, key=lambda kind: shared[kind])


def _roc(positive: Floats, negative: Floats) -> Table:
    """The rates when scores at or above each threshold raise an alarm, from none to all."""
    threshold = np.append(np.inf, np.unique(np.concatenate((positive, negative)))[::-1])
    hits, alarms = (len(each) - np.searchsorted(np.sort(each), threshold) for each in (positive, negative))
    rates = {"false_alarm_rate": alarms / len(negative), "detection_rate": hits / len(positive)}
    return Table({"threshold": threshold, **rates, "precision": ratio(hits, hits + alarms)})
