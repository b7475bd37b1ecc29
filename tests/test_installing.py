"""The zip, the wheel and the demo, as a user gets them."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import package
import pytest
from layers import column, enable_plugin, opened
from qgis.core import QgsProject

ROOT = Path(__file__).resolve().parents[1]
# Run before QGIS loads the plugin. Only the copy of haversine in the zip can then be imported.
BARE_PYTHON = """
import sys
from importlib.machinery import PathFinder

class Bare:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name == "haversine" and (found := PathFinder.find_spec(name, [p for p in sys.path if "bundled" in p])):
            return found
        if name in ("haversine", "shapely", "scipy", "matplotlib", "pandas"):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)

sys.meta_path.insert(0, Bare)
"""


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    with zipfile.ZipFile(package.build(tmp_path_factory.mktemp("dist"))) as file:
        yield file


def test_the_zip_keeps_the_plugin_repositorys_rules(archive):
    names = archive.namelist()
    assert {name.partition("/")[0] for name in names} == {"wander"}
    assert {"wander/LICENSE", "wander/metadata.txt", "wander/__init__.py"} <= set(names)
    assert any(name.startswith("wander/bundled/haversine/LICENSE") for name in names)
    assert {Path(name).suffix for name in names} <= {"", ".py", ".md", ".txt", ".svg", ".png", ".css", ".model3"}
    assert not any("/tests/" in name or "/." in name for name in names)
    assert Path(archive.filename).stat().st_size < 25e6


def test_the_zip_runs_in_a_clean_profile_without_optional_packages(archive, life, tmp_path):
    archive.extractall(tmp_path / "plugins")
    (tmp_path / "sitecustomize.py").write_text(BARE_PYTHON)
    paths = {
        "PYTHONPATH": tmp_path,
        "QGIS_PLUGINPATH": tmp_path / "plugins",
        "QGIS_CUSTOM_CONFIG_PATH": tmp_path / "me",
    }
    others = [each for each in os.environ["PYTHONPATH"].split(os.pathsep) if not Path(each, "wander").exists()]
    env = {**os.environ, **paths, "PYTHONPATH": os.pathsep.join([str(tmp_path), *others])}

    def command(*words):
        return subprocess.run(["qgis_process", *words], env=env, cwd=tmp_path, capture_output=True, text=True)

    assert command("plugins", "enable", "wander").returncode == 0
    fixes = ("--", f"INPUT={life['OUTPUT']}", "TIME_FIELD=time")
    done = command(
        "run", "wander:detectwandering", *fixes, "SCORES=s.gpkg", "EPISODES=e.gpkg", "TRIPS=t.gpkg", "CELLS=c.gpkg"
    )
    assert done.returncode == 0, done.stderr
    assert set(column(tmp_path / "e.gpkg", "kind")) == {"detour", "lapping", "pacing", "random"}
    assert "pip install" in command("run", "wander:wanderingreport", *fixes, "REPORT=r.html").stderr


def test_the_demo_leaves_a_project_that_opens_on_a_flagged_trip(life, tmp_path):
    enable_plugin()
    subprocess.run([sys.executable, ROOT / "tools/demo.py", life["OUTPUT"], "--folder", tmp_path], check=True)
    assert {"map.png", "trip.png", "report.html"} <= {path.name for path in tmp_path.iterdir()}
    project = QgsProject()
    assert project.read(str(tmp_path / "wander.qgz"))
    shown = {layer.name(): layer for layer in project.layerTreeRoot().checkedLayers()}
    assert column(shown["Trip"], "score") == [max(column(opened(f"{tmp_path}/wander.gpkg|layername=scores"), "score"))]
    assert not shown["Trip"].temporalProperties().isActive()
    assert project.mapLayersByName("Trips")[0].temporalProperties().isActive()
    assert project.timeSettings().temporalRange().begin().daysTo(project.timeSettings().temporalRange().end()) == 29
    project.clear()
