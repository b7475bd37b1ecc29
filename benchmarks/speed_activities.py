"""Times RPNI against AALpy's, and the activity tools against QGIS's own tool."""

from collections import Counter
from pathlib import Path

import numpy as np
from aalpy.learning_algs import run_RPNI
from automata_files import read_abbadingo, samples
from harness import FIX_FIELDS, arguments, call, fixes_or_simulated, points_to_path, process, report, scratch
from osgeo import ogr

from wander.wander_plugin.activities.inference import rpni
from wander.wander_plugin.activities.strings import encode_trips
from wander.wander_plugin.tracks.cleaning import Fixes, clean_fixes
from wander.wander_plugin.tracks.space import EARTH

ogr.UseExceptions()
parser = arguments(__doc__)
parser.add_argument("--abbadingo", type=Path, help="a training sample in the Abbadingo format")
options = parser.parse_args()


def race(name, problems):
    """Each problem is a list of strings with their labels."""
    theirs = [[(tuple(string), label) for string, label in problem] for problem in problems]
    peers = {
        "gsm": lambda data: run_RPNI(list(data), "dfa", algorithm="gsm", print_info=False),
        "classic": lambda data: run_RPNI(list(data), "dfa", algorithm="classic", print_info=False),
    }
    costs = {key: call(lambda peer=peer: list(map(peer, theirs)), 1) for key, peer in peers.items()}
    fastest = min(costs, key=costs.get)
    baseline = call(lambda: list(map(peers[fastest], theirs)), options.repeats)
    report(f"AALpy {fastest}, {name}", baseline, baseline)
    report(f"RPNI, {name}", call(lambda: [rpni(*samples(each)) for each in problems], options.repeats), baseline)


def trip_problems(path, level):
    """For each cell with both classes, the passes of the commonest activity against the rest."""
    source = ogr.Open(str(path))
    rows = [
        (*each.geometry().GetPoint_2D(), each["seconds"], each["person"], each["trip"], each["activity"])
        for each in source.ExecuteSQL(QUERY.format(source.GetLayer().GetName()))
    ]
    x, y, seconds, person, trip, activity = map(np.array, zip(*rows))
    trips = clean_fixes(Fixes(x, y, seconds, person=person, trip=trip, space=EARTH)).tracks
    labels = activity[trips.row[trips.first]]
    commonest, cells = Counter(labels).most_common(1)[0][0], {}
    for passes, label in zip(encode_trips(trips, level), labels):
        for cell, string, _ in passes:
            strings = cells.setdefault(cell, {})
            strings[string] = strings.get(string, False) or bool(label == commonest)
    return [list(strings.items()) for strings in cells.values() if len(set(strings.values())) > 1]


QUERY = """SELECT *, CAST(strftime('%s', time) AS REAL) AS seconds FROM "{}" WHERE activity IS NOT NULL"""
layer = fixes_or_simulated(options.layer)
labelled, models = scratch("labelled.gpkg"), scratch("models.json")
fixes = {"INPUT": layer, **FIX_FIELDS}
process("wander:labeltrips", **fixes, OUTPUT=labelled)
if options.abbadingo:
    race("Abbadingo", [read_abbadingo(options.abbadingo)])
race("trip strings", trip_problems(labelled, 7))

baseline = points_to_path(layer, options.repeats)
report("native:pointstopath", baseline, baseline)
report("labeltrips, lines", process("wander:labeltrips", options.repeats, **fixes, TRIPS=scratch("t.gpkg")), baseline)
learning = {**fixes, "INPUT": labelled, "TRIP_FIELD": "trip", "LABEL_FIELD": "activity", "MODELS": models}
learning.update(SCORES=scratch("scores.gpkg"), CELLS=scratch("cells.gpkg"))
for runs in (0, 10):
    cost = process("wander:learnactivitymodels", options.repeats, **learning, RUNS=runs)
    report(f"learnactivitymodels, {runs} validation runs", cost, baseline)
cost = process("wander:classifyactivities", options.repeats, **fixes, MODELS=models, OUTPUT=scratch("c.gpkg"))
report("classifyactivities", cost, baseline)
cost = process("wander:compareactivitymodels", options.repeats, MODELS=models, OUTPUT=scratch("s.gpkg"))
report("compareactivitymodels", cost, baseline)
