"""Room visits and wandering patterns in simulated flats, through qgis_process with its defaults; and on real data.

The folder, if given, holds uwb-laps/raw_uwbtags.csv and mall/{waypoints.csv,geojson_map.json,floor_info.json}.
"""

import argparse
import csv
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import shapely
from harness import FIX_FIELDS, process, scratch
from osgeo import ogr
from scipy.stats import mannwhitneyu

PATTERNS = ("direct", "lapping", "pacing", "random")
SLACK_S = 1.0  # A visit may be shorter than the time between fixes.
ogr.UseExceptions()

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, nargs="?")
parser.add_argument("--seed", type=int, default=9001)
parser.add_argument("--people", type=int, default=20)
parser.add_argument("--days", type=int, default=7)
options = parser.parse_args()


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        found = list(csv.DictReader(file))
    for row in found:
        for name in {"time", "start_time", "end_time"} & row.keys():
            text = row[name].replace("/", "-").removesuffix("+00").removesuffix("Z")
            row[name] = np.datetime64(text, "ms").astype(float) / 1000
    return found


def overlapping(true, found, slack_s=0.0):
    """Each true row, with the same person's found rows that share time with it, and for how long."""
    people = defaultdict(list)
    for row in found:
        people[row["person"]].append(row)
    times = {name: np.array([(r["start_time"], r["end_time"]) for r in own]).T for name, own in people.items()}
    for row in true:
        start, end = times[row["person"]]
        shared_s = np.minimum(end, row["end_time"]) - np.maximum(start, row["start_time"])
        yield row, [(people[row["person"]][index], shared_s[index]) for index in np.flatnonzero(shared_s > -slack_s)]


def visits_right(true, found):
    """One to one, in the same room at the same time: as a share of the true visits, and of those found."""
    right = 0
    for visit, others in overlapping(true, found, SLACK_S):
        if free := [pair for pair in others if pair[0]["room"] == visit["room"] and "taken" not in pair[0]]:
            max(free, key=lambda pair: pair[1])[0]["taken"] = True
            right += 1
    return right / len(true), right / len(found)


def wandering_figures(truth, scores):
    """A true trip takes the best-scoring trip that overlaps it. One that was not found is direct, with a score of 0."""
    missed = {"score": 0, "pattern": "direct"}
    best = [
        max((row for row, _ in found), key=lambda row: float(row["score"]), default=missed)
        for _, found in overlapping(truth, scores)
    ]
    true = np.array([row["kind"].replace("unchanged", "direct") for row in truth])
    named, score = np.array([row["pattern"] for row in best]), np.array([float(row["score"]) for row in best])
    ordinary = true == "direct"
    auc = mannwhitneyu(score[~ordinary], score[ordinary]).statistic / ordinary.sum() / (~ordinary).sum()
    f1 = [
        2 * ((true == kind) & (named == kind)).sum() / ((true == kind).sum() + (named == kind).sum())
        for kind in PATTERNS
    ]
    return auc, (named[ordinary] != "direct").mean(), np.mean(f1), (~ordinary).sum()


def simulated(name, white_m=0.0, **settings):
    files = {name: scratch(f"{name}.csv") for name in ("OUTPUT", "TRUTH", "VISITS")}
    plan, visits, scores = scratch("plan.gpkg"), scratch("found.csv"), scratch("scores.csv")
    size = {"SEED": options.seed, "PEOPLE": options.people, "DAYS": options.days}
    fixes = files["OUTPUT"] = scratch("fixes.gpkg")
    process("wander:simulatetracks", SCENARIO=2, ROOMS=plan, **files, **size, **settings)
    if white_m:
        random, fixes = np.random.default_rng(options.seed), scratch("white.csv")
        source = ogr.Open(str(files["OUTPUT"]))
        with fixes.open("w") as file:
            print("person,time,x,y", file=file)
            for fix in source.GetLayer(0):
                x, y = random.normal(fix.GetGeometryRef().GetPoint_2D(), white_m)
                print(fix["person"], fix.GetFieldAsISO8601DateTime("time"), f"{x:.4f}", f"{y:.4f}", sep=",", file=file)
    process("wander:maprooms", INPUT=fixes, ROOMS=plan, VISITS=visits, **FIX_FIELDS)
    process("wander:detectwandering", INPUT=fixes, ROOMS=plan, SCORES=scores, **FIX_FIELDS)
    true, truth = rows(files["VISITS"]), rows(files["TRUTH"])
    found, real = visits_right(true, rows(visits))
    auc, flagged, f1, episodes = wandering_figures(truth, rows(scores))
    print(
        f"{name:<34}{len(true):7}{found:8.2%}{real:8.2%}{len(truth):7}{episodes:9}{auc:7.3f}{flagged:9.2%}{f1:7.3f}",
        flush=True,
    )


def uwb_laps(path):
    process("wander:detectwandering", INPUT=path, TIME_FIELD="time", PLANAR_UNIT=2, EPISODES=scratch("laps.csv"))
    began = np.datetime64(path.read_text().splitlines()[1].split(";")[-1], "ms").astype(float) / 1000
    for row in rows(scratch("laps.csv")):
        start_s, end_s = row["start_time"] - began, row["end_time"] - began
        print(f"UWB: {row['kind']} from {start_s:.0f} s to {end_s:.0f} s: {row['reason']}")


def mall(folder):
    """The plan is in degrees. Its bounding box is stretched to the floor's size in metres."""
    features = json.loads((folder / "geojson_map.json").read_text(encoding="utf-8"))["features"]
    size = json.loads((folder / "floor_info.json").read_text())["map_info"]
    shops = np.array([shapely.geometry.shape(feature["geometry"]) for feature in features])
    low, high = shapely.total_bounds(shops).reshape(2, 2)
    shops = shapely.transform(shops, lambda xy: (xy - low) / (high - low) * (size["width"], size["height"]))
    plan, fixes, ours, native = (scratch(f"mall_{name}.csv") for name in ("plan", "fixes", "ours", "native"))
    with plan.open("w", newline="") as file:
        csv.writer(file).writerows([("WKT", "shop"), *((shop.wkt, number) for number, shop in enumerate(shops))])
    with (folder / "waypoints.csv").open() as given, fixes.open("w", newline="") as file:
        points = [
            (f"POINT({r['x_m']} {r['y_m']})", n, r["path_id"], r["time"]) for n, r in enumerate(csv.DictReader(given))
        ]
        # The walks keep to the aisles, so a grid over the whole floor tries the shops.
        grid = np.mgrid[0 : size["width"] : 2, 0 : size["height"] : 2].reshape(2, -1).T
        points += [
            (f"POINT({x} {y})", f"grid{n}", "grid", np.datetime64(1_600_000_000 + 60 * n, "s"))
            for n, (x, y) in enumerate(grid)
        ]
        csv.writer(file).writerows([("WKT", "number", "person", "time"), *points])
    process("native:deletecolumn", INPUT=fixes, COLUMN="WKT", OUTPUT=(fixes := scratch("mall_fixes.gpkg")))
    process("wander:maprooms", INPUT=fixes, ROOMS=plan, ROOM_FIELD="shop", OUTPUT=ours, **FIX_FIELDS)
    process("native:joinattributesbylocation", INPUT=fixes, JOIN=plan, PREDICATE=0, METHOD=0, OUTPUT=native)
    holders = defaultdict(list)
    for row in rows(native):
        holders[row["number"]] += filter(None, [row["shop"]])
    smallest = {fix: min(each, key=lambda shop: shops[int(shop)].area, default="") for fix, each in holders.items()}
    named = {row["number"]: row["room"] for row in rows(ours)}
    for name, on_grid in (("fixes", False), ("grid points", True)):
        chosen = [fix for fix in smallest if fix.startswith("grid") == on_grid]
        agree, polygons = (
            sum(named.get(fix) == smallest[fix] for fix in chosen),
            {smallest[fix] for fix in chosen} - {""},
        )
        print(f"Mall: {agree} of {len(chosen)} {name}, in {len(polygons)} polygons, get the native join's smallest one")


print(f"{'':<34} visits   found    real  trips episodes    AUC  flagged     F1")
simulated("0.3 m, drifting (the default)")
simulated("0.3 m, white", 0.3, NOISE_M=0)
simulated("0.3 m, white, a fix every 2 s", 0.3, NOISE_M=0, INTERVAL_S=2)
simulated("0.1 m, drifting", NOISE_M=0.1)
simulated("0.6 m, drifting", NOISE_M=0.6)
if options.folder:
    uwb_laps(options.folder / "uwb-laps/raw_uwbtags.csv")
    mall(options.folder / "mall")
