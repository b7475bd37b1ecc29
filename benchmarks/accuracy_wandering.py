"""Measures the three methods, through qgis_process, on tracks whose truth is known."""

import argparse
import csv
import json
import subprocess
from pathlib import Path

from harness import FIX_FIELDS, process, scratch

FIGURES = ("AUC", "DETECTED", "RECALL", "FALSE_ALARMS", "MEDIAN_OVERLAP", "KIND_NAMED_RIGHT")
METHODS = ("habit", "thesis", "iBDD")


def measure(name, fixes, truth, methods, **fields):
    for method in methods:
        found = {"SCORES": scratch("scores.gpkg"), "EPISODES": scratch("episodes.gpkg")}
        process("wander:detectwandering", INPUT=fixes, METHOD=METHODS.index(method), **fields, **found)
        inputs = {
            "INPUT": found["SCORES"],
            "EPISODES": found["EPISODES"],
            "TRUTH": truth,
            "OUTPUT": scratch("kinds.csv"),
        }
        command = ["qgis_process", "--json", "run", "wander:evaluatedetection", "--"]
        done = subprocess.run([*command, *(f"{k}={v}" for k, v in inputs.items())], capture_output=True, check=True)
        results = json.loads(done.stdout)["results"]
        print(f"{name}, {method}:", *(f"{key.lower()} {results[key] or 0:.3f}" for key in FIGURES))
        with inputs["OUTPUT"].open() as file:
            for row in csv.DictReader(file):
                print(f"  {row['kind']:<10}{row['trips']:>6} trips, flagged {float(row['flagged']):.3f},", end=" ")
                print(f"detected {float(row['detected']):.3f}", flush=True)


def truth_of_cases(cases, people):
    """From the columns person, kind, start, end, episode_start and episode_end."""
    header, *rows = cases.read_text().splitlines()
    kept = (row for row in rows if not people or row.partition(",")[0] in people)
    scratch("truth.csv").write_text("\n".join([header.replace(",start,end,", ",start_time,end_time,"), *kept]))
    return scratch("truth.csv")


def truth_of_walks(walks):
    """From the columns uid, anomalous and time, in order."""
    spans = {}
    with walks.open() as file:
        for row in csv.DictReader(file):
            span = spans.setdefault(
                row["uid"], ["1", "detour" if row["anomalous"] == "1" else "unchanged", row["time"], ""]
            )
            span[3] = row["time"]
    scratch("truth.csv").write_text("\n".join(["person,kind,start_time,end_time", *map(",".join, spans.values())]))
    return scratch("truth.csv")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--layer", type=Path, help="real fixes with person and time (default: simulated lives)")
parser.add_argument("--cases", type=Path, help="the truth about --layer; without it, episodes are injected")
parser.add_argument("--people", nargs="+", help="only these people of --cases")
parser.add_argument("--walks", type=Path, help="the labelled walks of Andersen et al., as CSV")
parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
parser.add_argument("--seed", type=int, default=2027)
options = parser.parse_args()
made = {"OUTPUT": scratch("fixes.gpkg"), "TRUTH": scratch("truth.gpkg"), "SEED": options.seed}
if options.walks:
    measure("walks", options.walks, truth_of_walks(options.walks), options.methods, TIME_FIELD="time")
elif options.cases:
    measure("cases", options.layer, truth_of_cases(options.cases, options.people), options.methods, **FIX_FIELDS)
else:
    if options.layer:
        process("wander:injectwandering", INPUT=options.layer, **FIX_FIELDS, **made)
    else:
        process("wander:simulatetracks", PEOPLE=12, DAYS=120, WANDERING_SHARE=0.1, **made)
    measure("injected" if options.layer else "simulated", made["OUTPUT"], made["TRUTH"], options.methods, **FIX_FIELDS)
