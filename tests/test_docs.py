"""The manual: its commands run, its links lead somewhere, and its reference is current."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from jobs import ONE_PLACE_AS_WORK
from layers import column, enable_plugin, run, write_logger_file
from reference import PAGE, reference

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    return "\n".join(block for block in blocks if "qgis_process" in block and "./dev" not in block)


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """The files that the pages take for granted."""
    folder = tmp_path_factory.mktemp("examples")
    (folder / "study").mkdir()
    fixes = str(folder / "fixes.gpkg")
    run("simulatetracks", DAYS=50, INTERVAL_S=20, STAY_INTERVAL_S=500, OUTPUT=fixes)
    write_logger_file(fixes, folder / "study" / "tracks.csv")
    run("detectwandering", INPUT=fixes, SCORES=str(folder / "scores.gpkg"), EPISODES=str(folder / "episodes.gpkg"))
    places = run("findplaces", "PLACES", INPUT=fixes, VISITS=str(folder / "visits.gpkg"))["PLACES"]
    run("native:fieldcalculator", INPUT=places, OUTPUT=str(folder / "regions.gpkg"), **ONE_PLACE_AS_WORK)
    shutil.copy(fixes, folder / "new.gpkg")
    return folder


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.stem)
def test_the_commands_run(page, examples, tmp_path):
    enable_plugin()
    folder = shutil.copytree(examples, tmp_path / "work")
    done = subprocess.run(["bash", "-eu", "-c", commands(page)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for written in re.findall(r"=([\w/]+\.(?:gpkg|csv|html|json))", commands(page)):
        assert (folder / written).stat().st_size > 0, written
    if page.stem == "tutorial":
        assert column(folder / "trend.csv", "verdict") == ["rising"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_is_current(provider):
    assert PAGE.read_text(encoding="utf-8") == reference(provider), "Run ./dev generate"
