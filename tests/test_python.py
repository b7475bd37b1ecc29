"""The core without QGIS: one person, a folder on executors, and the examples in the docs."""

import importlib.util
import inspect
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from layers import column, fix_layer, rows_of, run
from walks import daily, degrees, noisy, walk

from wander.wander_plugin.errors import WanderError
from wander.wander_plugin.folder import analyse_folder, analyse_path
from wander.wander_plugin.person import analyse_person
from wander.wander_plugin.tracks.cleaning import Fixes
from wander.wander_plugin.tracks.space import EARTH, PLANE

ROOT = Path(__file__).resolve().parents[1]
ARRAYS, POOL, DASK = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
WITHOUT_QGIS = "import sys; sys.modules.update(qgis=None, osgeo=None, scipy=None, shapely=None)\n"
BLOCK = [(500, 0), (500, 100), (400, 100), (400, 0)]


def digest(analysis):
    return [{name: table[name].tolist() for name in table.columns} for table in (analysis.scores, analysis.episodes)]


def life(days):
    return noisy(daily(*[walk((0, 0), (1000, 0))] * days, walk((0, 0), *BLOCK * 3, (1000, 0))), 2, seed=days)


@pytest.fixture
def study(tmp_path):
    (folder := tmp_path / "study").mkdir()
    for name, days in (("ann", 8), ("cy", 9), ("di", 10)):
        rows = life(days)
        columns = np.column_stack((rows[:, 0], *degrees(rows)))
        np.savetxt(folder / f"{name}.csv", columns, "%.7f", ",", header="time,lon,lat", comments="")
    (folder / "bo.csv").write_text("time,lon,lat\nsoon,10,50\nlater,10,50\n")
    (folder / ".DS_Store").write_bytes(b"\0\1")
    return folder


def printed(script, folder):
    (file := folder / "example.py").write_text(script)
    paths = os.pathsep.join((str(ROOT), os.environ.get("PYTHONPATH", "")))
    done = subprocess.run(
        [sys.executable, file], capture_output=True, text=True, cwd=folder, env={**os.environ, "PYTHONPATH": paths}
    )
    assert done.returncode == 0, done.stderr
    return sorted(done.stdout.splitlines())


def test_the_example_prints_what_the_page_says_without_qgis_or_gdal(tmp_path):
    assert printed(WITHOUT_QGIS + ARRAYS, tmp_path) == [ARRAYS.splitlines()[-1].removeprefix("# ")]


@pytest.mark.parametrize("indoors", [False, True])
def test_it_gives_what_the_tool_gives(indoors):
    rows = noisy(walk(*[(0, 0), (6, 0), (6, 4), (0, 4)] * 5, speed=0.8, every=0.5), 0.1) if indoors else life(8)
    layer = fix_layer(rows, crs="" if indoors else "EPSG:4326")
    x, y = np.array([tuple(feature.geometry().asPoint()) for feature in layer.getFeatures()]).T
    analysis = analyse_person(
        Fixes(x[::-1].tolist(), y[::-1].tolist(), rows[::-1, 0].tolist(), space=PLANE if indoors else EARTH)
    )
    results = run("detectwandering", "SCORES", "EPISODES", INPUT=layer)
    for name, table in (("SCORES", analysis.scores), ("EPISODES", analysis.episodes)):
        for field in rows_of(results[name])[0]:
            assert column(results[name], field) == [None if v != v else v for v in table[field].tolist()], field


def test_columns_of_different_lengths_are_refused():
    with pytest.raises(WanderError, match="one value for each fix"):
        analyse_person(Fixes([10, 10.1], [50, 50], [0]))


def test_one_person_fails_and_the_others_finish(study):
    def job(path):
        return 1 / 0 if path.stem == "cy" else analyse_path(path)

    with ThreadPoolExecutor(2) as executor:
        ann, bo, cy, di = sorted(analyse_folder(study, executor, job=job))
    assert bo.analysis is None and "No fix could be imported" in bo.error
    assert cy.error == "ZeroDivisionError: division by zero"
    assert ann.analysis.scores["person"].tolist() == ["ann"] * 9 and not ann.error
    assert di.analysis.episodes["trip"].tolist() == [11]


def test_a_missing_folder_is_refused_at_once(tmp_path):
    with pytest.raises(WanderError, match="Nothing in"):
        analyse_folder(tmp_path / "typo")


@pytest.mark.parametrize("recipe", [POOL, DASK], ids=["processes", "dask"])
def test_a_recipe_gives_what_a_single_process_gives(recipe, study):
    if recipe is DASK and not importlib.util.find_spec("distributed"):
        pytest.skip("Dask is optional")
    alone = [f"{path.name} {error or digest(analysis)}" for path, analysis, error in analyse_folder(study)]
    assert len(alone) == 4 and "lapping" in alone[0]
    script = inspect.getsource(digest) + recipe.replace('f"{len(analysis.scores)} trips"', "digest(analysis)")
    assert printed(WITHOUT_QGIS + script, study.parent) == alone
