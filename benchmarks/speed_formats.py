"""Times reading and writing: the core's readers, a CSV against QGIS's own tools, and a huge Google export."""

import json
from pathlib import Path

import numpy as np
from harness import FIX_FIELDS, arguments, call, process, report, save_features, scratch

from wander.wander_plugin.formats.importing import import_tracks

ROWS = 1_000_000
parser = arguments(__doc__)
parser.add_argument("--geolife", type=Path, help="a folder of GeoLife people (default: simulated files)")
parser.add_argument("--google-mb", type=int, default=1024, help="size of the Google export; 0 leaves it out")
options = parser.parse_args()


def made_up(start, stop):
    """Times, latitudes and longitudes of a random walk."""
    steps = np.random.default_rng(start).normal(0, 3e-5, (2, stop - start)).cumsum(axis=1)
    times = np.datetime_as_string(np.datetime64("2023-01-01T00:00:00") + np.arange(start, stop) * 5)
    return zip(times.tolist(), (50 + steps[0]).tolist(), (10 + steps[1]).tolist())


def write_csv(path):
    with path.open("w") as file:
        file.write("person,time,lat,lon,accuracy\n")
        for start in range(0, ROWS, 50_000):
            file.writelines(
                f"p{start // 250_000},{t}Z,{y:.7f},{x:.7f},12.5\n" for t, y, x in made_up(start, start + 50_000)
            )
    return path


def write_geolife(folder):
    for start in range(0, ROWS, 1000):
        path = folder / f"{start // 250_000:03}/Trajectory/2023{start:010}.plt"
        path.parent.mkdir(parents=True, exist_ok=True)
        rows = (
            f"{y:.6f},{x:.6f},0,492,44927.2122106481,{t.replace('T', ',')}\r\n"
            for t, y, x in made_up(start, start + 1000)
        )
        path.write_text("Geolife trajectory\r\n" + "-\r\n" * 5 + "".join(rows))
    return folder


def write_google(path, size):
    """Indented as Google does, with the share of activity records that keeps a record near 350 bytes."""
    guesses = [{"type": kind, "confidence": 30} for kind in ("STILL", "ON_FOOT", "WALKING", "IN_VEHICLE")]
    plain = {"latitudeE7": "%d", "longitudeE7": "%d", "accuracy": 15, "source": "WIFI", "deviceTag": 1234567890}
    plain["timestamp"] = "%s.123Z"
    rich = {**plain, "activity": [{"activity": guesses, "timestamp": "2023-01-01T00:00:00Z"}]}
    shapes = [json.dumps(each, indent=2).replace('"%d"', "%d").replace("\n", "\n  ") for each in (plain, plain, rich)]
    with path.open("w") as file:
        file.write('{\n  "locations": [{}')
        start = 0
        while file.tell() < size:
            rows = enumerate(made_up(start, start := start + 30_000))
            file.writelines(", " + shapes[i % 3] % (y * 1e7, x * 1e7, t) for i, (t, y, x) in rows)
        file.write("]\n}")
    return path, start


table = write_csv(scratch("fixes.csv"))
output = {"OUTPUT": scratch("fixes.gpkg")}
axes = {"XFIELD": "lon", "YFIELD": "lat", "TARGET_CRS": "EPSG:4326"}
baseline = process("native:createpointslayerfromtable", options.repeats, INPUT=table, **axes, **output)
report("native:createpointslayerfromtable", baseline, baseline)
report(
    "importtracks, CSV to GeoPackage", process("wander:importtracks", options.repeats, FILE=table, **output), baseline
)
cleaned = {"OUTPUT": scratch("clean.gpkg"), **FIX_FIELDS}
report(
    "cleantracks, CSV to GeoPackage", process("wander:cleantracks", options.repeats, INPUT=table, **cleaned), baseline
)

layer = options.layer or output["OUTPUT"]
baseline = save_features(layer, options.repeats)
report("native:savefeatures", baseline, baseline)
for tool in ("cleantracks", "splittrips"):
    report(f"{tool}, every fix", process(f"wander:{tool}", options.repeats, INPUT=layer, **cleaned), baseline)

if options.google_mb:
    export, count = write_google(scratch("Records.json"), options.google_mb * 2**20)
    cost = process("wander:importtracks", FILE=export, **output)
    print(f"Google, {options.google_mb} MB, {count:,} fixes: {cost.seconds:.0f} s, {cost.megabytes:.0f} MB of memory")

# Last, because a child process's peak memory counts that of its parent.
for name, path in (("CSV", table), (".plt", options.geolife or write_geolife(scratch("geolife")))):
    fixes = len(import_tracks(path))
    cost = call(lambda path=path: import_tracks(path), options.repeats)
    print(
        f"core, {name}: {fixes / cost.seconds / 1e6:.2f}M fixes a second ({fixes / cost.cpu_seconds / 1e6:.2f}M by CPU)"
    )
