"""Applies stored models to new trips, one by one and in sets."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats, Ints
from ..errors import WanderError
from ..progress import Progress, part, silent
from ..table import Table
from ..tracks.tracks import Tracks
from .descriptions import table_of, trip_lines
from .hierarchy import Models
from .learning import examples_of, labels_of_trips
from .recognition import recognise
from .settings import UNKNOWN, CompareSettings, FitSettings, LearnSettings
from .storage import ModelFile
from .strings import encode_trips

SET_COLUMNS = ("person", "trip_set", "trips", "activity", "confidence", "unknown_share", "closest_model", "similarity")


@dataclass(frozen=True)
class Classified:
    """One value for each trip; NULL where its person has no models."""

    trips: Tracks
    models: dict[int, Models]  # By person.
    activity: Array
    confidence: Floats
    fit: Floats

    def table(self) -> Table:
        return trip_lines(self.trips, {"activity": self.activity, "confidence": self.confidence, "fit": self.fit})

    def without_models(self) -> list[str]:
        return [self.trips.people[each] for each in np.unique(self.trips.person).tolist() if each not in self.models]

    def set_table(
        self, values: Array | None, settings: CompareSettings = CompareSettings(), progress: Progress = silent
    ) -> Table:
        """Each set's most frequent label, and the model that is most like one learnt from the set itself.

        `values` names the set of each input row; without it, each person's trips are one set.
        """
        from .comparison import Model, compare_models, each_model

        names, sets = labels_of_trips(self.trips, values)
        rows = []
        for person, models, own, stage in _by_person(self.trips, self.models, progress):
            if not len(own := own[sets[own] >= 0]):
                continue
            trips, whose = self.trips.select(own), self.trips.people[person]
            examples = examples_of(trips, names, sets[own], whose, models.finest_level, part(stage, 0, 0.2))
            learnt = examples.unweighted(LearnSettings(), part(stage, 0.2, 0.4))
            new = [Model(whose, *pair) for pair in zip(learnt.activities, learnt.hierarchies)]
            references = each_model([models])
            alike = compare_models(references, new, settings, part(stage, 0.4, 1)).similarity
            for index, name in enumerate(learnt.activities):
                said = self.activity[own[examples.labels == index]]
                labels, votes = np.unique(said, return_counts=True)
                closest = references[alike[:, index].argmax()].activity if alike[:, index].any() else None
                verdict = labels[votes.argmax()], votes.max() / len(said), np.mean(said == UNKNOWN)
                rows.append((whose, name, len(said), *verdict, closest, alike[:, index].max()))
        return table_of(SET_COLUMNS, rows)


def classify_trips(
    trips: Tracks,
    file: ModelFile,
    settings: FitSettings = FitSettings(),
    model_person: str = "",
    progress: Progress = silent,
) -> Classified:
    file.require_same_ground(trips.space.geographic, "INPUT")
    chosen = _models_by_person(trips, file, model_person.strip())
    activity, confidence, fit = np.full(len(trips), None), np.full(len(trips), np.nan), np.full(len(trips), np.nan)
    for _, models, own, stage in _by_person(trips, chosen, progress):
        encoded = encode_trips(trips.select(own), models.finest_level, part(stage, 0, 0.5))
        verdicts = recognise(models, encoded, settings, part(stage, 0.5, 1))
        said = verdicts.activity[:, -1]
        activity[own] = np.array([*models.activities, UNKNOWN], dtype=object)[said]
        confidence[own] = verdicts.confidence[:, -1]
        fit[own] = verdicts.fit[:, -1]
    return Classified(trips, chosen, activity, confidence, fit)


def _models_by_person(trips: Tracks, file: ModelFile, model_person: str) -> dict[int, Models]:
    """A person's own models, else pooled ones. Another person's are used only on request."""
    stored = {models.person: models for models in file.models}
    people = np.unique(trips.person).tolist()
    known = "pooled models" if None in stored else "models of " + ", ".join(f"'{each}'" for each in list(stored)[:5])
    if model_person:
        if model_person not in stored:
            raise WanderError(f"MODELS has no person '{model_person}'. It holds {known}.")
        return dict.fromkeys(people, stored[model_person])
    if len(stored) == 1 == len(people) and "" in (*stored, trips.people[people[0]]):
        return {people[0]: file.models[0]}  # One person, who is unnamed on one side.
    chosen = {each: models for each in people if (models := stored.get(trips.people[each]) or stored.get(None))}
    if people and not chosen:
        raise WanderError(
            f"MODELS holds {known}, but none of INPUT's people, such as '{trips.people[people[0]]}'. Check "
            "PERSON_FIELD, name whose models to use in MODEL_PERSON, or learn with POOLED."
        )
    return chosen


def _by_person(
    trips: Tracks, chosen: dict[int, Models], progress: Progress
) -> Iterator[tuple[int, Models, Ints, Progress]]:
    for person, models in chosen.items():
        start, stop = np.searchsorted(trips.person, (person, person + 1))
        yield person, models, np.arange(start, stop), part(progress, start / len(trips), stop / len(trips))
