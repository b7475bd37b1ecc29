"""Detect wandering as users run it: in one call, in a model, in the background and from the command line."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from layers import Log, column, enable_plugin, opened, qgis_process, rows_of, run
from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QEventLoop
from qgis.PyQt.QtGui import QImage

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture
def fixes(life):
    return {"INPUT": life["OUTPUT"], "TIME_FIELD": "time", "PERSON_FIELD": "person"}


def step(model, name, tool, **parameters):
    """A tuple is another step's output."""
    child = QgsProcessingModelChildAlgorithm(f"wander:{tool}")
    child.setChildId(name)
    source = QgsProcessingModelChildParameterSource
    for key, value in {"TIME_FIELD": "time", "PERSON_FIELD": "person", **parameters}.items():
        child.addParameterSources(
            key, [source.fromChildOutput(*value) if isinstance(value, tuple) else source.fromStaticValue(value)]
        )
    model.addChildAlgorithm(child)


@pytest.mark.parametrize("method", [0, 1, 2])
def test_a_model_of_single_tools_equals_the_one_call(method, fixes):
    model = QgsProcessingModelAlgorithm("chain", "tests")
    step(model, "clean", "cleantracks", INPUT=fixes["INPUT"])
    step(model, "split", "splittrips", INPUT=("clean", "OUTPUT"))
    trips = {"INPUT": ("split", "OUTPUT"), "TRIP_FIELD": "trip"}
    step(model, "similar", "findsimilartrips", **trips)
    step(model, "detect", "detectwandering", SIMILAR=("similar", "OUTPUT"), METHOD=method, **trips)
    names = ("SCORES", "EPISODES", "CELLS")
    outputs = {name: QgsProcessingModelOutput(name, name) for name in names}
    for name, output in outputs.items():
        output.setChildId("detect")
        output.setChildOutputName(name)
    model.childAlgorithm("detect").setModelOutputs(outputs)
    model.updateDestinationParameters()
    context = QgsProcessingContext()
    chained, succeeded = model.run(
        {each.name(): "memory:" for each in model.destinationParameterDefinitions()}, context, Log()
    )
    assert succeeded
    direct = run("detectwandering", *names, METHOD=method, **fixes)
    assert direct["EPISODE_COUNT"] > 10
    for name in names:
        layer = next(context.getMapLayer(value) for key, value in chained.items() if key.upper().endswith(name))
        assert rows_of(layer) == rows_of(direct[name])


@pytest.mark.parametrize("method", [0, 1, 2])
def test_a_history_layer_of_the_same_fixes_changes_nothing(method, fixes):
    plain = run("detectwandering", "SCORES", METHOD=method, **fixes)
    given = run("detectwandering", "SCORES", METHOD=method, HISTORY=fixes["INPUT"], **fixes)
    assert rows_of(given["SCORES"]) == rows_of(plain["SCORES"])


def test_only_chosen_modes_are_judged(fixes):
    scores = rows_of(run("detectwandering", "SCORES", **fixes, MODE_FIELD="person", MODES="SIM002")["SCORES"])
    assert {row["person"] for row in scores if row["status"] == "other_mode"} == {"sim001"}
    assert {row["person"] for row in scores if row["score"] is not None} == {"sim002"}
    with pytest.raises(QgsProcessingException, match="The modes are: walk"):
        run("detectwandering", "SCORES", MODES="foot", **fixes)


def test_one_trip_and_its_similar_trips(fixes):
    result = run("findsimilartrips", "OUTPUT", "TRIPS", PERSON="sim002", TRIP="70", **fixes)
    similar = column(result["OUTPUT"], "similar_trip")
    assert 0 < len(similar) == result["PAIR_COUNT"]
    assert max(similar) < 70
    assert column(result["TRIPS"], "trip") == [*similar, 70]
    with pytest.raises(QgsProcessingException, match="No trip has PERSON 'nobody'"):
        run("findsimilartrips", "OUTPUT", PERSON="nobody", **fixes)


def legend(layer):
    return [rule.label() for rule in layer.renderer().rootRule().children()]


@pytest.mark.parametrize("suffix", [".gpkg", ".fgb", ".shp"])
def test_files_written_headless_open_with_their_style(suffix, fixes, tmp_path):
    paths = {name: tmp_path / f"{name}{suffix}" for name in ("EPISODES", "TRIPS")}
    done = qgis_process("wander:detectwandering", **fixes, **paths)
    assert done.returncode == 0, done.stderr
    episodes = opened(paths["EPISODES"])
    assert "Pacing" in legend(episodes)
    assert "Flagged trip" in legend(opened(paths["TRIPS"]))
    episodes.loadDefaultStyle()
    assert episodes.temporalProperties().isActive()


@pytest.mark.parametrize("destination", ["memory:", "episodes.gpkg"])
def test_in_the_background_as_the_toolbox_runs_it(destination, fixes, tmp_path, qgis_new_project):
    context, log, loop, outcome = QgsProcessingContext(), Log(), QEventLoop(), {}
    context.setProject(QgsProject.instance())
    sink = destination if destination == "memory:" else str(tmp_path / destination)
    parameters = {**fixes, "EPISODES": QgsProcessingOutputLayerDefinition(sink, QgsProject.instance())}
    tool = QgsApplication.processingRegistry().algorithmById("wander:detectwandering")
    task = QgsProcessingAlgRunnerTask(tool, parameters, context, log)
    task.executed.connect(lambda succeeded, results: (outcome.update(results, succeeded=succeeded), loop.quit()))
    QgsApplication.taskManager().addTask(task)
    loop.exec()
    assert outcome["succeeded"]
    layer = context.getMapLayer(outcome["EPISODES"]) or QgsVectorLayer(outcome["EPISODES"])
    context.layerToLoadOnCompletionDetails(outcome["EPISODES"]).postProcessor().postProcessLayer(layer, context, log)
    assert layer.featureCount() == outcome["EPISODE_COUNT"]
    assert "Pacing" in legend(layer)
    assert layer.temporalProperties().isActive()


def test_an_output_never_replaces_the_input_or_another_output(fixes, tmp_path):
    before = Path(fixes["INPUT"]).read_bytes()
    for destination in (fixes["INPUT"], fixes["INPUT"][:-5], f"ogr:dbname='{fixes['INPUT']}' table=\"fixes\" (geom)"):
        with pytest.raises(QgsProcessingException, match="TRIPS would overwrite INPUT"):
            run("detectwandering", TRIPS=destination, **fixes)
    assert Path(fixes["INPUT"]).read_bytes() == before
    with pytest.raises(QgsProcessingException, match="SCORES would overwrite TRIPS"):
        run("detectwandering", TRIPS=str(tmp_path / "a.gpkg"), SCORES=str(tmp_path / "a.gpkg"), **fixes)


@pytest.mark.parametrize("percent", [10, 45, 92])
def test_cancel_leaves_no_output(percent, fixes, tmp_path):
    log = Log()
    log.progressChanged.connect(lambda done: done >= percent and log.cancel())
    paths = {name: str(tmp_path / f"{name}.gpkg") for name in ("TRIPS", "EPISODES", "SCORES")}
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("detectwandering", log=log, **fixes, **paths)
    assert list(tmp_path.iterdir()) == []


def test_a_missing_field_is_named(fixes):
    with pytest.raises(QgsProcessingException, match=r"no field 'when'\. Its fields are: fid, person, time"):
        run("detectwandering", "SCORES", **{**fixes, "TIME_FIELD": "when"})


def test_the_demo_draws_a_map_of_a_given_file(fixes, tmp_path):
    enable_plugin()
    subprocess.run([sys.executable, ROOT / "tools/demo.py", fixes["INPUT"], "--folder", tmp_path], check=True)
    image = QImage(str(tmp_path / "map.png"))
    colours = {image.pixelColor(x, y).name() for x in range(0, 900, 3) for y in range(0, 900, 3)}
    assert {"#0072b2", "#c4161c", "#e69f00"} <= colours
    assert set(column(f"{tmp_path}/wander.gpkg|layername=scores", "person")) == {"sim001", "sim002"}


def test_the_zip_runs_in_a_clean_profile(fixes, tmp_path):
    subprocess.run([sys.executable, ROOT / "tools/package.py", tmp_path], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.zip"))) as archive:
        names = archive.namelist()
        archive.extractall(tmp_path / "plugins")
    assert {name.split("/")[0] for name in names} == {"wander"}
    assert {"wander/LICENSE", "wander/bundled/haversine/haversine.py", "wander/bundled/haversine/LICENSE"} <= set(names)
    paths = [path for path in os.environ["PYTHONPATH"].split(os.pathsep) if not Path(path, "wander").exists()]
    profile = {"QGIS_PLUGINPATH": str(tmp_path / "plugins"), "QGIS_CUSTOM_CONFIG_PATH": str(tmp_path / "profile")}
    env = {**os.environ, **profile, "PYTHONPATH": os.pathsep.join(paths)}
    subprocess.run(["qgis_process", "plugins", "enable", "wander"], env=env, check=True)
    done = qgis_process("wander:detectwandering", env, **fixes, SCORES=tmp_path / "scores.csv")
    assert done.returncode == 0, done.stderr
    assert "scored" in column(tmp_path / "scores.csv", "status")
