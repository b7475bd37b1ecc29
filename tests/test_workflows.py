"""The shipped models, run by id."""

from pathlib import Path

import pytest
from layers import column, fix_layer, opened, qgis_process, rows_of, run, write_logger_file
from models import MODELS, build
from walks import daily, walk


def workflow(provider, name, **inputs):
    outputs = provider.algorithm(name).destinationParameterDefinitions()
    return run(name, **{each.name(): "TEMPORARY_OUTPUT" for each in outputs}, **inputs)


@pytest.mark.parametrize("name", MODELS)
def test_the_files_hold_what_their_recipes_say(provider, name):
    def outline(model):
        steps = {
            (key, parameter): (source.source(), source.parameterName(), source.outputName(), str(source.staticValue()))
            for key, child in model.childAlgorithms().items()
            for parameter, (source,) in child.parameterSources().items()
        }
        return steps, {each.name(): each.description() for each in model.parameterDefinitions()}

    assert provider.algorithm(name).validate() == (True, [])
    assert outline(provider.algorithm(name)) == outline(build(*MODELS[name])), "Run ./dev generate"


def test_models_outlive_a_refresh(provider):
    provider.refreshAlgorithms()
    assert provider.algorithm("placestoroutes").parameterDefinition("places")


def test_from_files_to_a_report(provider, life, tmp_path):
    write_logger_file(life["OUTPUT"], tmp_path / "study.csv")
    found = workflow(provider, "filestoreport", FOLDER=str(tmp_path))
    direct = run("detectwandering", "SCORES", INPUT=life["OUTPUT"])
    assert column(found["scores"], "wandering") == column(direct["SCORES"], "wandering")
    assert "sim002" in Path(found["report"]).read_text(encoding="utf-8")


def test_the_thesis_step_by_step_is_the_one_call(provider, life):
    found = workflow(provider, "thesispipeline", INPUT=life["OUTPUT"])
    direct = run("detectwandering", "SCORES", INPUT=life["OUTPUT"], METHOD=1)
    names = ("person", "trip", "status", "score")
    assert rows_of(found["scores"], *names) == rows_of(direct["SCORES"], *names)
    assert column(found["trend"], "person") == ["sim001", "sim002"]


def test_a_long_journey_does_not_stop_the_thesis_model(provider):
    rows = daily(walk((0, 0), (900, 0)), walk((0, 0), (300_000, 300_000), speed=60, every=60))
    assert len(workflow(provider, "thesispipeline", INPUT=fix_layer(rows))["scores"]) == 2


def test_from_indoor_fixes_to_routines(provider):
    flat = run("simulatetracks", "OUTPUT", "ROOMS", SCENARIO=2, DAYS=8, WANDERING_SHARE=0.1)
    found = workflow(provider, "indoorwandering", INPUT=flat["OUTPUT"], ROOMS=flat["ROOMS"], ROOM_FIELD="room")
    assert set(column(found["visits"], "room")) <= set(column(flat["ROOMS"], "room"))
    assert min(opened(found[name]).featureCount() for name in ("visits", "episodes", "routines")) > 0


def test_from_detections_to_stops(provider):
    crowd = run("simulatetracks", "DETECTIONS", "SENSORS", SCENARIO=1, PEOPLE=20, DAYS=1)
    heard = {
        "INPUT": crowd["DETECTIONS"],
        "SENSORS": crowd["SENSORS"],
        "PERSON_FIELD": "person",
        "SENSOR_FIELD": "sensor",
    }
    found = workflow(provider, "detectionstostops", **heard)
    assert len(set(column(found["stops"], "person"))) == 20
    assert opened(found["graph"]).featureCount() > 0


def test_from_places_to_routes_headless_and_styled(life, tmp_path):
    files = {name: tmp_path / f"{name}.gpkg" for name in ("places", "predictions", "destinations")}
    done = qgis_process("wander:placestoroutes", INPUT=life["OUTPUT"], TIME_FIELD="time", **files)
    assert done.returncode == 0, done.stderr
    assert column(files["places"], "role").count("home") == 2
    assert opened(files["predictions"]).renderer().type() == "RuleRenderer"
