"""Stops at sensors: the simulated crowd by speed and sampling, and the graphs of real Bluetooth detections."""

import argparse
import json
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from wander.wander_plugin.simulate.crowd import Crowd
from wander.wander_plugin.simulate.settings import CrowdSettings
from wander.wander_plugin.stops.detections import sort_detections
from wander.wander_plugin.stops.graph import WEIGHTS, build_graph
from wander.wander_plugin.stops.scoring import Scorer
from wander.wander_plugin.stops.settings import Graph, GraphSettings, Method, SensorStopSettings, StopSettings
from wander.wander_plugin.stops.sweep import sweep
from wander.wander_plugin.stops.trials import FixTrial, SensorTrial
from wander.wander_plugin.table import Table
from wander.wander_plugin.tracks.cleaning import Fixes, clean_fixes
from wander.wander_plugin.tracks.space import EARTH, PLANE

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--bluetooth", type=Path, help="the data of Danis et al. 2022, with tetam.dev")
parser.add_argument("--seeds", type=int, default=10)
options = parser.parse_args()

DURATIONS = {"min_duration_s": (300, 600, 1200, 2400)}
DISTANCES = {"radius_m": (50, 100, 150, 200, 300, 500), **DURATIONS}
TURNS = {"min_turn_deg": (45, 90, 150), "max_straight": (1, 4, 10), "radius_m": (200, 500), **DURATIONS}


def simulated(speed, **settings):
    crowd = Crowd(CrowdSettings(min_speed_mps=speed, max_speed_mps=speed, **settings))
    rows, sensors, truth = crowd.detections(), crowd.sensors(), crowd.truth()
    heard, _ = sort_detections(
        {"device": rows["person"], **{name: rows[name] for name in ("time", "sensor", "sequence")}}
    )
    heard = replace(heard, sensors=heard.sensors.at(EARTH, sensors["sensor"], sensors.shapes.x, sensors.shapes.y))
    scorer = Scorer(heard.devices, heard.device, heard.time, Table({**truth.columns, "label": truth["kind"]}), "stop")
    return rows, SensorTrial(heard, build_graph(heard)), scorer


print(f"Defaults at 1.4 m/s and 1%, over {options.seeds} seeds: F1 as a share of the ceiling, and of 100 still and")
print("100 moving devices, how many are told wrongly")
shares, wrong = np.zeros((2, options.seeds, len(Graph)))
for seed in range(options.seeds):
    (_, walkers, scorer), (_, mixed, _) = (simulated(1.4, seed=100 + seed, still_people=still) for still in (0, 100))
    for graph in Graph:
        settings = SensorStopSettings(neighbours=GraphSettings(graph))
        shares[seed, graph] = scorer.figures(replace(walkers, settings=settings).moves({}))["f1"] / scorer.ceiling()
        moved = mixed.detections.devices[replace(mixed, settings=settings).moves({}).person].astype(int)
        wrong[seed, graph] = len(set(moved) ^ set(range(1, 101)))
for graph in Graph:
    print(
        f"  {graph.name}  {shares[:, graph].mean():.3f}, lowest {shares[:, graph].min():.3f}; wrong {wrong[:, graph]}"
    )

print("\nF1 of ten people, each method with its best settings for that row")
print("  share  m/s  ceiling  stay points  CB-SMoT  DB-SMoT  CON graph  CON, defaults")
for share in (0.0001, 0.001, 0.01, 0.1, 1):
    for speed in (0.1, 0.5, 1.4, 2.0):
        rows, sensors, scorer = simulated(speed, people=10, detection_share=share)
        tracks = clean_fixes(Fixes(rows.shapes.x, rows.shapes.y, rows["time"], rows["person"])).tracks
        trials = [
            (FixTrial(tracks, StopSettings(each)), TURNS if each is Method.DB_SMOT else DISTANCES) for each in Method
        ]
        trials.append((sensors, {**sensors.grid(), **DURATIONS}))
        best = [sweep(grid, trial.moves, scorer)["f1"][0] for trial, grid in trials]
        figures = (scorer.ceiling(), *best, scorer.figures(sensors.moves({}))["f1"])
        print(f"{share:7.2%} {speed:4} " + "".join(f"{each:10.2f}" for each in figures), flush=True)

if options.bluetooth:
    files = sorted(options.bluetooth.glob("*.mbd"))
    rows = np.vstack([np.loadtxt(file, str, delimiter=",", usecols=(0, 1, 2)) for file in files])
    dongles = json.loads((options.bluetooth / "tetam.dev").read_text().splitlines()[0].partition(":")[2])
    x, y, _ = np.array([each[0] for each in dongles.values()]).T
    heard, _ = sort_detections({"time": rows[:, 0].astype(float), "sensor": rows[:, 1], "device": rows[:, 2]})
    graph = build_graph(replace(heard, sensors=heard.sensors.at(PLANE, np.array(list(dongles)), x, y)))
    print(f"\nBluetooth: {len(heard.time):,} detections, {len(graph.one)} pairs, no sequence numbers")
    for kind in (Graph.DIS, Graph.CON, Graph.SIM):
        settings = GraphSettings(kind)
        print(f"  {kind.name}: threshold {graph.threshold(settings):g}, {graph.neighbours(settings).sum()} neighbours")
    for one, other in combinations((Graph.DIS, Graph.CON, Graph.SIM), 2):
        rho = spearmanr(graph.weights[WEIGHTS[one]], graph.weights[WEIGHTS[other]])[0]
        print(f"  rank correlation of {one.name} and {other.name}: {rho:.2f}")
