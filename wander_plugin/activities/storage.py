"""Activity models in a file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import WanderError
from ..modelfile import Document, ModelFormat, require
from .automaton import Automaton
from .geohash import MAX_LEVEL, SYMBOLS
from .hierarchy import CellModel, Hierarchy, Models, Weights

FORMAT = ModelFormat("activity models", 1, "Learn activity models")
MAX_COUNT = 2**31
MAX_WEIGHT = 100


class ModelFile(NamedTuple):
    geographic: bool
    models: Sequence[Models]

    def require_same_ground(self, geographic: bool, name: str) -> None:
        if geographic != self.geographic:
            earth, plane = ("MODELS", name) if self.geographic else (name, "MODELS")
            raise WanderError(
                f"{earth} lies on the Earth, but {plane} has x and y without a CRS, so they cannot be matched."
            )

    def text(self) -> str:
        return FORMAT.text({"geographic": self.geographic, "models": [_encoded(each) for each in self.models]})


def read_models(path: str | Path) -> ModelFile:
    return FORMAT.read(path, _decoded)


def _encoded(models: Models) -> Document:
    activities = [
        {
            "activity": activity,
            "trips": trips,
            "ends": [[*cells, count] for cells, count in sorted(ends.items())],
            "cells": {cell: _cell_document(model) for cell, model in hierarchy.items()},
        }
        for activity, trips, ends, hierarchy in zip(models.activities, models.trips, models.ends, models.hierarchies)
    ]
    return {
        "person": models.person,
        "finest_level": models.finest_level,
        "weights": models.weights._asdict(),
        "activities": activities,
    }


def _cell_document(model: CellModel) -> Document:
    return {
        "transitions": model.automaton.transitions,
        "accepting": model.automaton.accepting,
        "ours": model.ours,
        "others": model.others,
        "subcells": model.subcells,
    }


def _decoded(document: Document) -> ModelFile:
    require(isinstance(document["geographic"], bool), "'geographic' is neither true nor false")
    models = [_models(each) for each in document["models"]]
    require(models, "it holds no models")
    require(len({each.person for each in models}) == len(models), "a person is in it twice")
    return ModelFile(document["geographic"], models)


def _models(document: Document) -> Models:
    person, finest_level, activities = document["person"], document["finest_level"], document["activities"]
    require(person is None or isinstance(person, str), "a person's name is no text")
    require(_whole([finest_level], 1, MAX_LEVEL + 1), f"a finest level is not from 1 to {MAX_LEVEL}")
    names, trips = [each["activity"] for each in activities], [each["trips"] for each in activities]
    require(all(isinstance(name, str) for name in names), "an activity's name is no text")
    require(len(set(names)) == len(names) > 1, "it lacks two different activities")
    require(_whole(trips, 1), "a count of trips is no positive whole number")
    hierarchies = [_hierarchy(each["cells"], finest_level) for each in activities]
    require(all(each.keys() == hierarchies[0].keys() for each in hierarchies), "its activities differ in their cells")
    ends = [{(origin, destination): count for origin, destination, count in each["ends"]} for each in activities]
    for own, count in zip(ends, trips):
        require(_whole(own.values(), 1) and sum(own.values()) == count, "the trips' ends do not add up")
        require(
            all(len(cell) == finest_level and _is_geohash(cell) for pair in own for cell in pair), "an end is no cell"
        )
    weights = Weights(**document["weights"])
    require(all(0 <= each <= MAX_WEIGHT for each in weights), "a weight is out of range")
    return Models(person, finest_level, names, trips, hierarchies, ends, weights)


def _hierarchy(cells: Document, finest_level: int) -> Hierarchy:
    hierarchy = {cell: _cell_model(each) for cell, each in cells.items()}
    require("" in hierarchy and hierarchy[""].subcells, "an activity has no top automaton")
    for cell, model in hierarchy.items():
        require(len(cell) < finest_level and _is_geohash(cell), f"'{cell}' is no geohash of its levels")
        require(cell[:-1] in hierarchy, f"the cell '{cell}' has no parent")
        visited = not cell or cell[-1] in hierarchy[cell[:-1]].subcells
        require(visited == bool(model.subcells), f"the cell '{cell}' and its parent disagree")
    return hierarchy


def _cell_model(document: Document) -> CellModel:
    automaton = Automaton(document["transitions"], document["accepting"])
    model = CellModel(automaton, document["ours"], document["others"], document["subcells"])
    states = len(automaton)
    require(states == len(automaton.accepting) > 0, "an automaton's states do not add up")
    require(all(isinstance(each, bool) for each in automaton.accepting), "'accepting' is neither true nor false")
    require(all(_whole(row.values(), 0, states) for row in automaton.transitions), "a transition leads to no state")
    require(automaton.alphabet.union(model.subcells) <= set(SYMBOLS), "an automaton has a symbol that is no geohash")
    require(len(model.ours) == len(model.others) == states + 1, "an automaton's counts do not match its states")
    require(_whole([*model.ours, *model.others], 0) and _whole(model.subcells.values(), 1), "a count is impossible")
    return model


def _is_geohash(cell: object) -> bool:
    return isinstance(cell, str) and set(cell) <= set(SYMBOLS)


def _whole(values: Any, least: int, stop: int = MAX_COUNT) -> bool:
    return all(type(value) is int and least <= value < stop for value in values)
