"""Runs the main job through qgis_process, and leaves a styled GeoPackage, a map, a project and the report."""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path

from maps import draw
from project import write_project
from qgis.core import QgsApplication, QgsVectorLayer

from wander.processing_provider.likely_fields import likely_fields

VIEW = {"MARKED": "trip_episodes", "OUTPUT": "trip", "SIMILAR": "similar_trips", "CELLS": "trip_grid"}


def process(tool: str, **parameters: object) -> None:
    command = ["qgis_process", "run", f"wander:{tool}", "--", *(f"{k}={v}" for k, v in parameters.items())]
    print("$", " ".join(command), flush=True)
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    log = done.stdout.partition("Results")[0].partition("Inputs")[2].split("\n\n", 2)[-1]
    print("\n".join(line.lstrip("0123456789.") for line in log.splitlines() if ":" in line), end="\n\n")
    if done.returncode:
        sys.exit(done.stderr.strip())


def demo(file: Path | None, parameters: dict[str, str], folder: Path) -> None:
    results = folder / "wander.gpkg"
    if file is not None and file.resolve() == results.resolve():
        sys.exit(f"The demo would overwrite {file}. Choose another --folder.")
    folder.mkdir(parents=True, exist_ok=True)
    results.unlink(missing_ok=True)
    if file is None:
        file = folder / "fixes.gpkg"
        process("simulatetracks", DAYS=180, WANDERING_SHARE=0.01, FINAL_WANDERING_SHARE=0.1, OUTPUT=file)

    def tables(**names: str) -> dict[str, str]:
        shape = {"scores": ""}
        return {
            key: f"ogr:dbname='{results}' table=\"{name}\"{shape.get(name, ' (geom)')}" for key, name in names.items()
        }

    likely = likely_fields(QgsVectorLayer(str(file)).fields().names())
    fixes = {"INPUT": file, **{name: likely[name] for name in ("TIME_FIELD", "PERSON_FIELD") if name in likely}}
    process("detectwandering", **{**fixes, **tables(EPISODES="episodes", TRIPS="trips", SCORES="scores"), **parameters})
    trips, episodes = (f"{results}|layername={name}" for name in ("trips", "episodes"))
    draw([QgsVectorLayer(episodes, "Episodes"), QgsVectorLayer(trips, "Trips")], folder / "map.png")
    if QgsVectorLayer(trips).featureCount():
        unit = {name: value for name, value in parameters.items() if name == "PLANAR_UNIT"}
        process("showtrip", INPUT=trips, EPISODES=episodes, **tables(**VIEW), **unit)
        write_project(results, list(VIEW.values()), folder / "wander.qgz", folder / "trip.png")
    process("wanderingreport", **{**fixes, "REPORT": folder / "report.html", **parameters})
    print(f"In {folder}:", *sorted(path.name for path in folder.iterdir()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    parser.add_argument("words", nargs="*", metavar="FILE | NAME=VALUE", help="your fixes, and parameters to set")
    parser.add_argument("--folder", type=Path, default=Path(__file__).resolve().parents[1] / "demo")
    arguments = parser.parse_args()
    pairs = [word.split("=", 1) for word in arguments.words if word.partition("=")[0].isupper() and "=" in word]
    files = [Path(word) for word in arguments.words if word.split("=", 1) not in pairs]
    application = QgsApplication([], False)
    application.initQgis()
    demo(files[0] if files else None, dict(pairs), arguments.folder.resolve())
    application.exitQgis()
