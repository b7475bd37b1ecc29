"""Installs the committed core in fresh environments, from a wheel and from a git URL, and scans the zip with Bandit."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import package

MAIN_JOB = """
import importlib.util, sys
from wander_plugin.simulate.life import simulate_lives
from wander_plugin.simulate.settings import LifeSettings
from wander_plugin.tracks.cleaning import Fixes, clean_fixes
from wander_plugin.tracks.trips import split_trips
from wander_plugin.wandering.detection import Detection

made = simulate_lives(LifeSettings(days=30, wandering_share=0.3)).fixes
found = Detection(split_trips(clean_fixes(Fixes(made.shapes.x, made.shapes.y, made["time"])).tracks))
print(found.counts())
sys.exit(any(map(importlib.util.find_spec, ("qgis", "osgeo", "scipy"))) or len(set(found.episodes()["kind"])) != 4)
"""


def check(folder: Path) -> None:
    def call(*command: object) -> None:
        subprocess.run(list(map(str, command)), check=True, cwd=folder, env={**os.environ, "PYTHONPATH": ""})

    url = f"git+{package.ROOT.as_uri()}"
    call(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", url)
    for name, source in (("wheel", next(folder.glob("*.whl"))), ("git", url)):
        python = folder / name / "bin/python"
        call(sys.executable, "-m", "venv", folder / name)
        call(python, "-m", "pip", "install", "--quiet", source)
        call(python, "-c", MAIN_JOB)
    with zipfile.ZipFile(package.build(folder)) as archive:
        archive.extractall(folder)
    call(python, "-m", "pip", "install", "--quiet", "bandit")
    call(python, "-m", "bandit", "--quiet", "--recursive", "wander")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(scratch))
