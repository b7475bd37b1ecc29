"""Writes the shipped models to processing_provider/models. Their inputs take label and help from the tools."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from qgis.core import (
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
)
from qgis.PyQt.QtCore import QPointF

FOLDER = Path(__file__).resolve().parents[1] / "processing_provider" / "models"
GROUP = "0. Whole workflows"


class Given(NamedTuple):
    """An input of the model, named like the tool's parameter."""


class From(NamedTuple):
    step: str
    output: str


class Step(NamedTuple):
    tool: str
    inputs: dict[str, object]
    results: dict[str, str] | None = None  # The tool's outputs, and the model's names for them.


def given(*names: str) -> dict[str, object]:
    return dict.fromkeys(names, Given())


def fixes(step: str, **more: object) -> dict[str, object]:
    return {"INPUT": From(step, "OUTPUT"), "TIME_FIELD": "time", "PERSON_FIELD": "person", **more}


def same(*names: str) -> dict[str, str]:
    return {name: name for name in names}


FIXES = given("INPUT", "TIME_FIELD", "PERSON_FIELD")
DETECTIONS = {**FIXES, **given("SENSOR_FIELD", "SENSORS", "SENSOR_ID_FIELD")}
FOUND = same("TRIPS", "EPISODES", "SCORES")
CELLS = given("CELL_SIZE_M")
MODELS = {
    "filestoreport": (
        "From files to a wandering report",
        "Imports a folder or file from loggers or phones, finds wandering, and writes the layers and the report.",
        [
            Step("importtracks", given("FILE", "FOLDER", "TIME_ZONE"), {"OUTPUT": "FIXES", "SUMMARY": "SUMMARY"}),
            Step("detectwandering", fixes("importtracks", ACCURACY_FIELD="accuracy_m", **given("TIME_ZONE")), FOUND),
            Step(
                "wanderingreport",
                fixes("importtracks", ACCURACY_FIELD="accuracy_m", **given("TIME_ZONE")),
                same("REPORT"),
            ),
        ],
    ),
    "thesispipeline": (
        "The thesis method, step by step",
        "Runs each step of the thesis as a tool of its own: cleaning, trips, cell visits, similar trips, "
        "deviations and loops, the trend, and the grid of the trip with the highest score.",
        [
            Step("cleantracks", FIXES),
            Step("splittrips", fixes("cleantracks")),
            Step("symbolizetrips", fixes("splittrips", TRIP_FIELD="trip", **CELLS), {"OUTPUT": "VISITS"}),
            Step("findsimilartrips", fixes("splittrips", TRIP_FIELD="trip", **CELLS)),
            Step(
                "detectwandering",
                fixes("splittrips", TRIP_FIELD="trip", METHOD=1, SIMILAR=From("findsimilartrips", "OUTPUT"), **CELLS),
                FOUND,
            ),
            Step("scoretrend", {"INPUT": From("detectwandering", "SCORES")}, same("TREND")),
            Step(
                "showtrip",
                {"INPUT": From("detectwandering", "TRIPS"), "EPISODES": From("detectwandering", "EPISODES")},
                {"CELLS": "GRID"},
            ),
        ],
    ),
    "indoorwandering": (
        "From indoor fixes to rooms, wandering and routines",
        "Maps positions to rooms, finds wandering inside the home, and discovers routines in the room visits.",
        [
            Step("maprooms", {**FIXES, **given("ROOMS", "ROOM_FIELD", "PLANAR_UNIT")}, same("ROOM_STATS", "VISITS")),
            Step("detectwandering", {**FIXES, **given("ROOMS", "ROOM_FIELD", "PLANAR_UNIT")}, FOUND),
            Step(
                "discoverroutines",
                {"INPUT": From("maprooms", "VISITS"), "TIME_FIELD": "start_time", "EVENT_FIELD": "room"},
                same("ROUTINES"),
            ),
        ],
    ),
    "detectionstostops": (
        "From WiFi detections to stops",
        "Draws which sensors are neighbours, and finds each device's stops and moves over that graph.",
        [
            Step("buildsensorgraph", DETECTIONS, {"LINES": "GRAPH"}),
            Step("detectsensorstops", DETECTIONS, same("STOPS", "MOVES")),
        ],
    ),
    "placestoroutes": (
        "From places to route prediction",
        "Finds each person's places, splits the trips at them, and predicts each trip from its first part.",
        [
            Step("findplaces", FIXES, same("PLACES")),
            Step(
                "predictroutes",
                {**FIXES, **given("PREFIX_SHARE"), "PLACES": From("findplaces", "PLACES")},
                same("PREDICTIONS", "DESTINATIONS"),
            ),
        ],
    ),
}


def build(title: str, help_text: str, steps: list[Step]) -> QgsProcessingModelAlgorithm:
    model = QgsProcessingModelAlgorithm(title, GROUP, "models")
    helps, order, sources = (
        {"ALG_DESC": help_text, "SHORT_DESCRIPTION": help_text},
        [],
        QgsProcessingModelChildParameterSource,
    )
    stacked = []
    for number, step in enumerate(steps):
        child = QgsProcessingModelChildAlgorithm(f"wander:{step.tool}")
        tool = child.algorithm()
        child.setChildId(step.tool)
        child.setDescription(tool.displayName())
        child.setPosition(QPointF(160 + 90 * number, 220 + 130 * number))
        for name, value in step.inputs.items():
            if isinstance(value, Given):
                if name not in order:
                    definition, box = tool.parameterDefinition(name).clone(), QgsProcessingModelParameter(name)
                    box.setPosition(QPointF(160 + 220 * len(order), 60))
                    model.addModelParameter(definition, box)
                    helps[name] = tool.parameterDefinition(name).help()
                    order.append(name)
                source = sources.fromModelParameter(name)
            else:
                source = sources.fromChildOutput(*value) if isinstance(value, From) else sources.fromStaticValue(value)
            child.addParameterSources(name, [source])
        outputs = {}
        for output, given_name in (step.results or {}).items():
            name = given_name.replace("_", " ").capitalize()  # QGIS makes the parameter's name from it, in lower case.
            outputs[name] = result = QgsProcessingModelOutput(name, name)
            helps[given_name.lower()] = tool.parameterDefinition(output).help()
            stacked.append(f"{step.tool}:{output}")
            result.setChildId(step.tool)
            result.setChildOutputName(output)
            result.setPosition(QPointF(600 + 90 * number + 220 * (len(outputs) - 1), 270 + 130 * number))
        child.setModelOutputs(outputs)
        model.addChildAlgorithm(child)
    model.setParameterOrder(order)
    model.setOutputOrder(stacked)
    model.setHelpContent(helps)
    model.updateDestinationParameters()
    return model


if __name__ == "__main__":
    import wander

    application = QgsApplication([], False)
    application.initQgis()
    plugin = wander.classFactory(None)
    plugin.initProcessing()
    FOLDER.mkdir(exist_ok=True)
    for name, recipe in MODELS.items():
        build(*recipe).toFile(str(FOLDER / f"{name}.model3"))
