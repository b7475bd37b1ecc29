"""Every tool as the desktop runs it: on a worker thread, several times over, and from its dialog."""

import pytest
from jobs import every_job
from layers import Log, column, fix_layer, opened, run, table
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
)
from qgis.PyQt.QtCore import QEventLoop
from walks import daily, walk

from wander.processing_provider.tool import ICONS, Group, Tool


def in_background(tool, parameters, context):
    outcome, loop, log = {}, QEventLoop(), Log()
    task = QgsProcessingAlgRunnerTask(tool, parameters, context, log)
    task.executed.connect(lambda succeeded, results: (outcome.update(results if succeeded else {}), loop.quit()))
    QgsApplication.taskManager().addTask(task)
    loop.exec()
    assert outcome, (tool.id(), log.textLog())
    return outcome


def test_every_tool_runs_as_a_task_and_feeds_the_next(provider, tmp_path):
    """As in batch mode, the tasks come from the one registered instance of each tool."""
    jobs = every_job(tmp_path, people=1, days=24)
    assert {job.tool for job in jobs} >= {tool.id() for tool in provider.algorithms() if isinstance(tool, Tool)}
    for job in jobs:
        tool = QgsApplication.processingRegistry().algorithmById(job.tool)
        assert not tool.flags() & Qgis.ProcessingAlgorithmFlag.NoThreading
        assert tool.flags() & Qgis.ProcessingAlgorithmFlag.SupportsBatch
        results = in_background(tool, job.parameters, QgsProcessingContext())
        main = next(value for name, value in job.parameters.items() if tool.parameterDefinition(name).isDestination())
        assert main in results.values()
        assert not main.endswith(".gpkg") or opened(main).featureCount() > 0, job.name


def test_an_output_left_blank_in_batch_mode_is_skipped(life):
    blank = QgsProcessingOutputLayerDefinition("")
    assert "OUTPUT" not in run("splittrips", "TRIPS", INPUT=life["OUTPUT"], OUTPUT=blank)


def test_each_group_has_an_icon_of_its_own():
    assert len({(ICONS / f"{group.name.lower()}.svg").read_text() for group in Group}) == len(Group)


def test_a_dialog_shows_few_parameters(provider):
    for tool in provider.algorithms():
        plain = [
            each for each in tool.parameterDefinitions() if not each.flags() & Qgis.ProcessingParameterFlag.Advanced
        ]
        assert sum(not each.isDestination() for each in plain) <= 12, tool.id()


@pytest.mark.parametrize(
    ("fields", "chosen"),
    [
        ("speed:double,User_ID:string,Timestamp:string", ["Timestamp", "User_ID"]),
        ("a:string,time:string", ["time", None]),
    ],
)
def test_a_dialog_chooses_likely_fields(provider, qgis_new_project, monkeypatch, fields, chosen):
    from processing.gui import AlgorithmDialog, ParametersPanel

    for module in (AlgorithmDialog, ParametersPanel):
        monkeypatch.setattr(module, "iface", None)  # The dialog works without a main window.
    layer = QgsProject.instance().addMapLayer(table(fields, [], []))
    dialog = provider.algorithm("detectwandering").createCustomParametersWidget(None)
    wrappers = dialog.mainWidget().wrappers
    wrappers["INPUT"].setParameterValue(layer.id(), dialog.processingContext())
    assert [wrappers[name].parameterValue() or None for name in ("TIME_FIELD", "PERSON_FIELD")] == chosen
    QgsProject.instance().clear()


def test_a_field_named_person_needs_no_choosing():
    rows = daily(walk((0, 0), (500, 0)), walk((0, 0), (500, 0)))
    layer = fix_layer(rows, person=("string", ["a"] * (len(rows) // 2) + ["b"] * (len(rows) // 2)))
    assert column(run("splittrips", "TRIPS", INPUT=layer)["TRIPS"], "person") == ["a", "b"]
