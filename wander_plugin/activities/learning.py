"""From labelled trips to models, for each person or for all together."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Ints, commonest
from ..errors import WanderError
from ..labels import encode_labels
from ..progress import Progress, part, silent
from ..tracks.tracks import Tracks
from .hierarchy import Models
from .settings import UNKNOWN, LearnSettings
from .strings import choose_finest_level, encode_trips, refuse_too_fine
from .validation import Examples, Scores

MAX_ACTIVITIES = 50


class Learnt(NamedTuple):
    models: list[Models]
    scores: list[Scores]
    warnings: list[str]


def labels_of_trips(trips: Tracks, values: Array | None) -> tuple[Array, Ints]:
    """The distinct labels, and for each trip the one that most of its fixes have, or -1.

    `values` has one label for each input row. Letter case and outer spaces do not tell labels apart.
    Without values, every trip is labelled `all`.
    """
    if values is None:
        return np.array(["all"], dtype=object), np.zeros(len(trips), dtype=np.int64)
    spellings, codes = encode_labels(values)
    spelt: dict[str, str] = {}
    for spelling in spellings.tolist():
        spelt[spelling.strip().casefold()] = spelling.strip()
    spelt.pop(UNKNOWN, None)
    number = {key: index for index, key in enumerate(sorted(spelt))}
    code = np.array([*(number.get(each.strip().casefold(), -1) for each in spellings.tolist()), -1])[codes[trips.row]]
    labels, _ = commonest(trips.track, code, len(trips))
    return np.array([spelt[key] for key in number], dtype=object), labels


def examples_of(
    trips: Tracks, names: Array, labels: Ints, person: str | None, finest_level: int = 0, progress: Progress = silent
) -> Examples:
    """All these trips must have a label."""
    present, labels = np.unique(labels, return_inverse=True)
    if len(present) > MAX_ACTIVITIES:
        raise WanderError(
            f"The trips have {len(present):,} different labels, and the limit is {MAX_ACTIVITIES}. "
            "Choose a field that names kinds of trip, such as work and leisure."
        )
    finest_level = finest_level or choose_finest_level(trips)
    return Examples(person, finest_level, names[present].tolist(), encode_trips(trips, finest_level, progress), labels)


def learn_activities(
    trips: Tracks, names: Array, labels: Ints, settings: LearnSettings = LearnSettings(), progress: Progress = silent
) -> Learnt:
    labelled = labels >= 0
    if not labelled.any():
        raise WanderError(
            f"None of the {len(trips):,} trips has a value in LABEL_FIELD. 'Label trips' writes such a field."
        )
    owners: Sequence[str | None] = [None] if settings.pooled else trips.people.tolist()
    learnt, lacking, done = Learnt([], [], []), [], 0
    for index, person in enumerate(owners):
        own = np.flatnonzero(labelled if person is None else labelled & (trips.person == index))
        stage = part(progress, done / labelled.sum(), (done := done + len(own)) / labelled.sum())
        if len(found := Counter(names[labels[own]])) < 2:
            whose = f"Person '{person}' has" if person else "The trips have"
            lacking.append(f"{whose} only the activity '{next(iter(found))}'" if found else f"{whose} no labelled trip")
            continue
        if settings.finest_level:
            refuse_too_fine(trips.select(own), settings.finest_level)
        examples = examples_of(
            trips.select(own), names, labels[own], person, settings.finest_level, part(stage, 0, 0.1)
        )
        learnt.models.append(examples.learn(settings, part(stage, 0.1, 0.2)))
        learnt.scores.append(examples.cross_validate(settings, part(stage, 0.2, 1)))
    why = "An activity is learnt against the others, so it takes at least two."
    if not learnt.models:
        pool = " Or set POOLED, to learn from all people together." if len(set(labels[labelled])) > 1 else ""
        raise WanderError(f"{lacking[0]}. {why} Label trips of another activity too.{pool}")
    if lacking:
        learnt.warnings.append(f"No models for {len(lacking):,} of {len(owners):,} people. {lacking[0]}. {why}")
    return learnt
