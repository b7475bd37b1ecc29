"""Times the routine tools on a million simulated events through qgis_process, against saving the same table."""

import argparse
import csv
import subprocess
import sys

import numpy as np
from harness import HERE, process, report, save_features, scratch

sys.path.append(str(HERE.parent / "tests"))
import event_logs as logs

FIELDS = {"TIME_FIELD": "time", "EVENT_FIELD": "event", "PERSON_FIELD": "person"}
EVENTS_A_DAY = 23  # About, from five planted routines and as much noise.


def saved(name, header, types, rows):
    text = scratch(f"{name}.csv")
    text.with_suffix(".csvt").write_text(types)
    with text.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    text.with_suffix(".gpkg").unlink(missing_ok=True)
    subprocess.run(["ogr2ogr", text.with_suffix(".gpkg"), text], check=True)
    return text.with_suffix(".gpkg")


def iso(times):
    return np.char.add(np.array(times).astype("datetime64[s]").astype(str), "Z").tolist()


def tables(people, events):
    """The events, their count, and labels for each person's first two weeks."""
    rows, labels, days = [], [], events // people // EVENTS_A_DAY
    for person in range(people):
        rng = np.random.default_rng(person)
        done = logs.live(rng, logs.plant(rng), days)
        signal = [event for _, each in done for event in each]
        time, name = logs.columns(sorted(signal + logs.noise(rng, max(0, events // people - len(signal)), days)))
        rows += zip([f"p{person}"] * len(time), iso(time), name)
        for routine, each in done:
            if each[0][0] < logs.MONDAY + 14 * logs.DAY:
                labels.append((f"p{person}", *iso([each[0][0], each[-1][0] + 60]), "+".join(routine.names)))
    return (
        saved("events", ("person", "time", "event"), "String,DateTime,String", rows),
        len(rows),
        saved("labels", ("person", "start_time", "end_time", "label"), "String,DateTime,DateTime,String", labels),
    )


def time_tools(people, events, repeats):
    table, count, labels = tables(people, events)
    baseline, models = save_features(table, repeats), scratch("models.json")
    report(f"native:savefeatures, {count:,} events of {people}", baseline, baseline)
    for tool, outputs, more in (
        ("discoverroutines", ("ROUTINES", "OCCURRENCES"), {}),
        ("learnroutines", ("BEHAVIOURS",), {"MODELS": models}),
        ("checkroutines", ("CHECKS", "SCORES"), {"MODELS": models}),
        ("recognizeactivities", ("OUTPUT", "SCORES"), {"LABELS": labels, "LABEL_FIELD": "label"}),
    ):
        files = {name: scratch(f"{name}.gpkg") for name in outputs}
        report(f"  {tool}", process(f"wander:{tool}", repeats, INPUT=table, **FIELDS, **files, **more), baseline)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--repeats", type=int, default=1, help="the best of this many runs counts")
options, _ = parser.parse_known_args()
for shape in ((1, 100_000), (1, 1_000_000), (100, 1_000_000), (1000, 1_000_000)):
    time_tools(*shape, options.repeats)
