"""A cancel, a full disk, a locked or read-only output, and two runs at once."""

import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layers import Log, enable_plugin, fix_layer, opened, qgis_process, rows_of, run, saved
from osgeo import gdal
from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
)
from test_study import in_groups
from walks import walk

from wander.processing_provider import appending, staging
from wander.wander_plugin import arrays
from wander.wander_plugin.arrays import changes
from wander.wander_plugin.errors import WanderError, refuse
from wander.wander_plugin.progress import watched_by

resource = pytest.importorskip("resource")
WALK = walk((0, 0), (3000, 0), every=1)
HOLD_LOCK = "import sqlite3, sys; (c := sqlite3.connect(sys.argv[1])).execute('BEGIN IMMEDIATE'); print(); input()"


@pytest.fixture(scope="module")
def original(provider, tmp_path_factory):
    """A GeoPackage with the input, and an earlier result that a new run would replace."""
    path = tmp_path_factory.mktemp("faults") / "study.gpkg"
    saved(fix_layer(WALK, person=("string", ["ann"] * len(WALK))), path)
    run("cleantracks", INPUT=fix_layer(WALK[:5]), OUTPUT=in_file(path, "old"))
    return path


@pytest.fixture
def study(original, tmp_path):
    return shutil.copy(original, tmp_path / "study.gpkg")


def in_file(path, table):
    return f"ogr:dbname='{path}' table=\"{table}\" (geom)"


def fixes(path):
    return {"INPUT": f"{path}|layername=study", "TIME_FIELD": "time", "PERSON_FIELD": "person"}


def state(folder):
    """Every file's name, and all that it holds."""

    def contents(path):
        if path.suffix != ".gpkg":
            return path.is_dir() or path.read_bytes()
        connection = sqlite3.connect(path)
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        tables = connection.execute("SELECT name, type, sql FROM sqlite_master").fetchall()
        rows = {
            each: each[1] == "table" and connection.execute(f'SELECT * FROM "{each[0]}"').fetchall() for each in tables
        }
        connection.close()
        return rows

    return {path.name: contents(path) for path in folder.iterdir() if not path.name.endswith(("-wal", "-shm"))}


@contextmanager
def room_for(size):
    """No file can grow past this size, which to a writer is a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("percent", [10, 81, 90, 97, 98])
def test_a_cancel_leaves_everything_as_it_was(percent, study, tmp_path):
    (tmp_path / "trips.csv").write_text("an earlier result")
    before, log = state(tmp_path), Log()
    log.progressChanged.connect(lambda done: done >= percent and log.cancel())
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("splittrips", log=log, **fixes(study), OUTPUT=in_file(study, "old"), TRIPS=str(tmp_path / "trips.csv"))
    assert state(tmp_path) == before


@pytest.mark.parametrize("suffix", [".gpkg", ".csv", ".fgb", ".shp", ".geojson", ".xlsx"])
@pytest.mark.parametrize("size", [100, 20_000])
def test_a_full_disk(suffix, size, study, tmp_path):
    before, layer = state(tmp_path), opened(fixes(study)["INPUT"])
    with pytest.raises(QgsProcessingException, match=f"Could not write.*out{suffix}"), room_for(size):
        run("cleantracks", INPUT=layer, OUTPUT=str(tmp_path / f"out{suffix}"))
    assert state(tmp_path) == before


@pytest.mark.parametrize("table", ["old", "new"])
def test_a_disk_that_fills_while_a_table_joins_the_input(table, study, tmp_path):
    before = state(tmp_path)
    with (
        pytest.raises(QgsProcessingException, match="Could not write OUTPUT"),
        room_for(study.stat().st_size + 150_000),
    ):
        run("cleantracks", **fixes(study), OUTPUT=in_file(study, table))
    assert state(tmp_path) == before


def test_a_full_disk_under_a_report_or_the_spill(study, tmp_path, monkeypatch):
    before = state(tmp_path)
    with pytest.raises(QgsProcessingException, match="Could not write REPORT"), room_for(1000):
        run("wanderingreport", **fixes(study), REPORT=str(tmp_path / "report.html"))
    in_groups(monkeypatch)
    with pytest.raises(QgsProcessingException, match="needs a temporary file"), room_for(1000):
        run("detectwandering", "SCORES", **fixes(study))
    assert state(tmp_path) == before


@pytest.mark.parametrize("whole_file", [False, True])
@pytest.mark.parametrize("from_percent", [0, 85])
def test_a_locked_output(whole_file, from_percent, study, tmp_path, monkeypatch):
    def lock(done):
        if done >= from_percent and not holders:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            holders.append(subprocess.Popen([sys.executable, "-uc", HOLD_LOCK, study], **pipes))
            holders[0].stdout.readline()

    monkeypatch.setattr(staging, "PATIENCE_MS", 300)
    before, holders, log = state(tmp_path), [], Log()
    lock(0)
    log.progressChanged.connect(lock)
    output = str(study) if whole_file else in_file(study, "old")
    try:
        with pytest.raises(QgsProcessingException, match=r"Could not write OUTPUT to .*study.gpkg: it is locked"):
            run("splittrips", log=log, INPUT=fix_layer(WALK), OUTPUT=output, TRIPS=str(tmp_path / "a.csv"))
    finally:
        holders[0].communicate(b"\n")
    assert state(tmp_path) == before


@pytest.mark.parametrize("cause", ["the file is read-only", "its folder is read-only", "its folder does not exist"])
def test_an_output_that_cannot_be_written_is_refused_at_once(cause, study, tmp_path):
    before, log = state(tmp_path), Log()
    output = tmp_path / "missing/out.gpkg" if "exist" in cause else in_file(study, "new")
    if "read-only" in cause:
        (study if "file" in cause else tmp_path).chmod(0o555)
    with pytest.raises(QgsProcessingException, match=cause):
        run("cleantracks", log=log, **fixes(study), OUTPUT=str(output))
    tmp_path.chmod(0o700)
    assert state(tmp_path) == before and not log.progress()


def test_a_killed_run_leaves_no_result(study, tmp_path):
    script = (
        "import os, sys; from qgis.core import *; app = QgsApplication([], False); app.initQgis(); import wander;"
        "plugin = wander.classFactory(None); plugin.initProcessing(); log = QgsProcessingFeedback();"
        "log.progressChanged.connect(lambda done: done > 90 and os.kill(os.getpid(), 9));"
        "plugin.provider.algorithm('splittrips').run(eval(sys.argv[1]), QgsProcessingContext(), log)"
    )
    parameters = {**fixes(study), "TRIPS": str(tmp_path / "trips.gpkg"), "OUTPUT": in_file(study, "old")}
    before = state(tmp_path)
    assert subprocess.run([sys.executable, "-c", script, repr(parameters)]).returncode == -signal.SIGKILL
    assert {name: each for name, each in state(tmp_path).items() if not name.startswith(".")} == before
    assert run("splittrips", **parameters)["TRIP_COUNT"] == 1


def test_runs_at_once_share_a_geopackage(study, tmp_path):
    enable_plugin()
    tables = [(path, name) for path in (study, tmp_path / "new.gpkg") for name in "ab"]
    with ThreadPoolExecutor(len(tables)) as pool:
        runs = pool.map(lambda each: qgis_process("wander:cleantracks", **fixes(study), OUTPUT=in_file(*each)), tables)
        assert [done.returncode and done.stderr for done in runs] == [0] * len(tables)
    for path, name in tables:
        layer = opened(f"{path}|layername={name}")
        assert len(rows_of(layer)) == len(WALK) and layer.renderer().type() == "RuleRenderer"
    assert set(state(tmp_path)) == {"study.gpkg", "new.gpkg"}


def test_runs_in_threads_give_what_each_gives_alone(provider, study, tmp_path):
    def trips(gap_s, name):
        parameters = {**fixes(study), "GAP_S": gap_s, "OUTPUT": in_file(tmp_path / "out.gpkg", name)}
        results, succeeded = provider.algorithm("splittrips").run(parameters, QgsProcessingContext(), Log())
        assert succeeded
        return results["OUTPUT"]

    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(trips, (0.5, 600), "ab"))
    assert [{row["trip"] for row in rows_of(each)} for each in together] == [{None}, {1}]


@pytest.mark.parametrize("shared", [False, True])
def test_a_result_replaces_the_old_one_and_loads(shared, provider, study, tmp_path):
    path = study if shared else shutil.copy(study, tmp_path / "out.gpkg")
    path.chmod(0o600)
    output = QgsProcessingOutputLayerDefinition(in_file(path, "old") if shared else str(path), QgsProject.instance())
    context = QgsProcessingContext()
    results = provider.algorithm("cleantracks").run({**fixes(study), "OUTPUT": output}, context, Log())[0]
    assert list(context.layersToLoadOnCompletion()) == [results["OUTPUT"]]
    layer = opened(results["OUTPUT"])
    assert layer.source().startswith(str(path)) and len(layer) == len(rows_of(layer)) == len(WALK)
    assert layer.hasSpatialIndex() == opened(fixes(study)["INPUT"]).hasSpatialIndex()
    assert path.stat().st_mode & 0o777 == 0o600


def test_array_operations_can_be_cancelled_only_within_their_run():
    with watched_by(refuse), pytest.raises(WanderError):
        changes(WALK[:, 0])
    assert changes(WALK[:, 0]).all()


@given(st.lists(st.tuples(st.sampled_from([-1, 0, 3, 255, 70_000]), st.integers(0, 4)), max_size=40))
def test_sorting_in_steps_gives_what_one_sort_gives(rows):
    group, values = np.array(rows, dtype=np.int64).reshape(-1, 2).T
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(arrays, "SORT_ROWS", 5)
        assert arrays.order_by(group, values).tolist() == np.lexsort((values, group)).tolist()
        for ours, expected in zip(arrays.factorize(names := group.astype("S")), np.unique(names, return_inverse=True)):
            assert ours.tolist() == expected.tolist()


def test_a_long_statement_can_be_cancelled(study):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
    with gdal.OpenEx(str(study), gdal.OF_UPDATE) as dataset, watched_by(refuse), pytest.raises(WanderError):
        appending._interruptibly(dataset, endless)


def test_a_cancel_loads_no_temporary_layer(provider, study):
    log, context = Log(), QgsProcessingContext()
    log.progressChanged.connect(lambda done: done >= 90 and log.cancel())
    outputs = {
        name: QgsProcessingOutputLayerDefinition("memory:", QgsProject.instance()) for name in ("TRIPS", "OUTPUT")
    }
    assert not provider.algorithm("splittrips").run({**fixes(study), **outputs}, context, log)[1]
    assert not context.layersToLoadOnCompletion()


def test_a_run_waits_for_a_reader_of_its_geopackage(study, monkeypatch):
    monkeypatch.setattr(staging, "PATIENCE_MS", 300)
    reading = "executescript('PRAGMA journal_mode = DELETE; BEGIN; SELECT count(*) FROM study')"
    script = HOLD_LOCK.replace("execute('BEGIN IMMEDIATE')", reading)
    with subprocess.Popen(
        [sys.executable, "-uc", script, study], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as reader:
        reader.stdout.readline()
        (release := threading.Timer(1.5, reader.communicate, [b"\n"])).start()
        assert len(opened(run("cleantracks", **fixes(study), OUTPUT=in_file(study, "new"))["OUTPUT"])) == len(WALK)
        assert reader.stdin.closed
        release.join()


@pytest.mark.parametrize("name", ["out", "out.v1", "it's \u00e9.gpkg"])
def test_the_result_names_the_file_that_was_written(name, study, tmp_path):
    written = run("cleantracks", **fixes(study), OUTPUT=str(tmp_path / name))["OUTPUT"]
    assert written == str(tmp_path / f"{name.removesuffix('.gpkg')}.gpkg") and len(opened(written)) == len(WALK)
