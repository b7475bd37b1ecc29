"""What every benchmark needs: inputs, timed runs, and peers. Speed is only ever reported as a ratio within one run."""

from __future__ import annotations

import argparse
import atexit
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
SCRATCH = tempfile.TemporaryDirectory(prefix="wander-bench-")
atexit.register(SCRATCH.cleanup)
KEPT: list = []  # What Python must not collect while QGIS runs.
FIX_FIELDS = {"TIME_FIELD": "time", "PERSON_FIELD": "person"}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float = float("nan")


def scratch(name: str) -> Path:
    return Path(SCRATCH.name, name)


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--layer", type=Path, help="fixes with person and time (default: a million simulated ones)")
    parser.add_argument("--repeats", type=int, default=3, help="the best of this many runs counts")
    return parser


def fixes_or_simulated(layer: Path | None) -> Path:
    if layer is None:
        layer = scratch("million.gpkg")
        process("wander:simulatetracks", PEOPLE=3, DAYS=300, INTERVAL_S=3, STAY_INTERVAL_S=300, SEED=77, OUTPUT=layer)
    return layer


def process(tool: str, repeats: int = 1, **parameters: object) -> Cost:
    """The best of some whole runs of qgis_process."""
    command = ["qgis_process", "run", tool, "--", *(f"{name}={value}" for name, value in parameters.items())]
    costs = []
    for _ in range(repeats):
        with scratch("log.txt").open("w") as log:
            began = time.perf_counter()
            child = subprocess.Popen(command, stdout=log, stderr=log)
            _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode:
            sys.exit(f"{' '.join(command)}\n{scratch('log.txt').read_text()}")
        costs.append(Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(costs)


def call(function: Callable[[], object], repeats: int = 3) -> Cost:
    """The best of some calls in this process."""
    costs = []
    for _ in range(repeats):
        began, cpu = time.perf_counter(), time.process_time()
        function()
        costs.append(Cost(time.perf_counter() - began, time.process_time() - cpu))
    return min(costs)


def in_process() -> Callable[[str, dict[str, object]], object]:
    """Starts QGIS in this process, with the plugin, and gives `processing.run`."""
    from qgis.core import QgsApplication

    import wander

    KEPT.append(QgsApplication([], False))
    QgsApplication.initQgis()
    import processing
    from processing.core.Processing import Processing

    Processing.initialize()
    KEPT.append(wander.classFactory(None))
    KEPT[-1].initProcessing()
    return processing.run


def points_to_path(layer: Path | str, repeats: int) -> Cost:
    """The baseline: QGIS joining the same points into lines."""
    order = {"ORDER_EXPRESSION": '"time"', "GROUP_EXPRESSION": '"person"'}
    return process("native:pointstopath", repeats, INPUT=layer, OUTPUT=scratch("path.gpkg"), **order)


def save_features(layer: Path | str, repeats: int) -> Cost:
    """The baseline for tools that write every row."""
    return process("native:savefeatures", repeats, INPUT=layer, OUTPUT=scratch("copy.gpkg"))


def report(name: str, cost: Cost, baseline: Cost) -> None:
    memory = "" if cost.megabytes != cost.megabytes else f"{cost.megabytes:7.0f} MB"
    ratios = f"{cost.seconds / baseline.seconds:6.2f}x  (CPU {cost.cpu_seconds / baseline.cpu_seconds:.2f}x)"
    print(f"{name:<52}{cost.seconds:8.3f} s {ratios}{memory}", flush=True)


def use_peers() -> None:
    """Make the libraries in peers.txt importable. They are kept apart, so that QGIS and the tests never see them."""
    import haversine  # noqa: F401  Before the peers, or it would find their numba and compile itself.

    folder = Path(sys.prefix, "peers")
    if not folder.exists():
        install = ["-m", "pip", "install", "--quiet", "--target", folder, "--requirement", HERE / "peers.txt"]
        subprocess.run([sys.executable, *install], check=True)
    sys.path.append(str(folder))
