"""Runs the main job through qgis_process, and leaves a styled GeoPackage, a map and the report."""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path

from maps import draw
from qgis.core import QgsApplication, QgsVectorLayer

LIKELY_FIELDS = {
    "TIME_FIELD": ("time", "timestamp", "datetime", "date_time", "ts"),
    "PERSON_FIELD": ("person", "user", "user_id", "participant", "subject"),
}


def process(tool: str, **parameters: object) -> None:
    command = ["qgis_process", "run", f"wander:{tool}", "--", *(f"{k}={v}" for k, v in parameters.items())]
    print("$", " ".join(command), flush=True)
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    log = done.stdout.partition("Results")[0].partition("Inputs")[2].split("\n\n", 2)[-1]
    print("\n".join(line.lstrip("0123456789.") for line in log.splitlines() if ":" in line), end="\n\n")
    if done.returncode:
        sys.exit(done.stderr.strip())


def likely_fields(file: Path) -> dict[str, str]:
    names = {name.lower(): name for name in QgsVectorLayer(str(file)).fields().names()}
    found = {key: [names[each] for each in likely if each in names] for key, likely in LIKELY_FIELDS.items()}
    return {key: fields[0] for key, fields in found.items() if fields}


def demo(file: Path | None, parameters: dict[str, str], folder: Path) -> None:
    results = folder / "wander.gpkg"
    if file is not None and file.resolve() == results.resolve():
        sys.exit(f"The demo would overwrite {file}. Choose another --folder.")
    folder.mkdir(parents=True, exist_ok=True)
    results.unlink(missing_ok=True)
    if file is None:
        file = folder / "fixes.gpkg"
        process("simulatetracks", DAYS=180, WANDERING_SHARE=0.01, FINAL_WANDERING_SHARE=0.1, OUTPUT=file)
    tables = {
        name: f"ogr:dbname='{results}' table=\"{name.lower()}\" (geom)" for name in ("EPISODES", "TRIPS", "CELLS")
    }
    tables["SCORES"] = f"ogr:dbname='{results}' table=\"scores\""
    fixes = {"INPUT": file, **likely_fields(file)}
    process("detectwandering", **{**fixes, **tables, **parameters})
    layers = [QgsVectorLayer(f"{results}|layername={name.lower()}", name) for name in ("Episodes", "Trips")]
    draw(layers, folder / "map.png")
    process("wanderingreport", **{**fixes, "REPORT": folder / "report.html", **parameters})
    print(f"Layers: {results}\nMap:    {folder / 'map.png'}\nReport: {folder / 'report.html'}")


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
