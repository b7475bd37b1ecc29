"""Times stay points in the core against other libraries, and the stop tools against QGIS's own."""

from dataclasses import replace
from multiprocessing import get_context

import numpy as np
from harness import (
    FIX_FIELDS,
    arguments,
    call,
    fixes_or_simulated,
    points_to_path,
    process,
    report,
    save_features,
    scratch,
)
from osgeo import gdal
from stop_peers import epoch, geopandas, pd, with_fastmob, with_trackintel

from wander.wander_plugin.stops.detection import detect_stops, stop_table
from wander.wander_plugin.stops.settings import Method, StopSettings
from wander.wander_plugin.tracks.cleaning import Fixes, clean_fixes
from wander.wander_plugin.tracks.settings import CleanSettings
from wander.wander_plugin.tracks.space import PLANE

parser = arguments(__doc__)
parser.add_argument("--detections", type=int, default=10_000_000, help="0 leaves the sensor tools out")
parser.add_argument("--only-sensors", action="store_true")
options = parser.parse_args()
SETTINGS = StopSettings(radius_m=100, min_duration_s=300)


def stays(tracks, settings=SETTINGS):
    tracks = replace(tracks)  # Without what an earlier run has cached.
    return stop_table(tracks, detect_stops(tracks, settings).stops, settings.gap_s)


def time_the_core(layer):
    read = geopandas.read_file(layer)
    columns = {"longitude": read.geometry.x, "latitude": read.geometry.y, "time": epoch(read.time)}
    fixes = pd.DataFrame({**columns, "person": read.person.astype(object)})
    raw = Fixes(*(fixes[name].to_numpy() for name in fixes))
    tracks = clean_fixes(raw).tracks
    print(f"{len(fixes):,} fixes; stays of {SETTINGS.radius_m} m and {SETTINGS.min_duration_s} s")

    def peer(prepare, frame, repeats=options.repeats):
        find = prepare(frame)
        return call(lambda: find(SETTINGS.radius_m, SETTINGS.min_duration_s), repeats)

    baseline = peer(with_fastmob, fixes)
    report("fastmob, ids as Python text", baseline, baseline)
    report("fastmob, ids as Arrow text", peer(with_fastmob, fixes.astype({"person": "string[pyarrow]"})), baseline)
    report("fastmob, integer ids", peer(with_fastmob, fixes.assign(person=pd.factorize(fixes.person)[0])), baseline)
    report("trackintel", peer(with_trackintel, fixes, 1), baseline)
    for name, cleaning in (("jumps removed", CleanSettings()), ("jumps kept", CleanSettings(min_jump_m=np.inf))):
        cost = call(lambda cleaning=cleaning: stays(clean_fixes(raw, settings=cleaning).tracks), options.repeats)
        report(f"Wander, from rows with Python text, {name}", cost, baseline)
    for method in Method:
        cost = call(lambda method=method: stays(tracks, replace(SETTINGS, method=method)), options.repeats)
        report(f"Wander, from clean tracks, {method.name.lower()}", cost, baseline)


def time_long_stays():
    def cost(days, method):
        count = days * 86_400
        x, y = np.random.default_rng(0).normal(0, 3, (2, count))
        tracks = clean_fixes(Fixes(x, y, 1.7e9 + np.arange(count), space=PLANE)).tracks
        return call(lambda: stays(tracks, replace(SETTINGS, method=method)), options.repeats)

    for method in Method:
        report(f"A stay of 10 days against 1 day, {method.name.lower()}", cost(10, method), cost(1, method))


def time_the_tools(layer):
    baseline = points_to_path(layer, options.repeats)
    report("native:pointstopath", baseline, baseline)
    for tool, outputs in (("detectstops", ("STOPS", "MOVES")), ("findplaces", ("PLACES", "VISITS"))):
        files = {name: scratch(f"{name}.gpkg") for name in outputs}
        report(tool, process(f"wander:{tool}", options.repeats, INPUT=layer, **FIX_FIELDS, **files), baseline)


def write_festival(path, count):
    """A day of detections in order of time. Devices drift along a ring of 40 sensors, and ping-pong as they do."""
    random, devices = np.random.default_rng(0), count * 3 // 200
    device = np.sort(random.integers(0, devices, count))
    heads = np.searchsorted(device, device)
    elapsed = np.cumsum(random.exponential(200, count))
    second = (random.integers(0, 60_000, devices)[device] + elapsed - elapsed[heads]).astype(int)
    sensor = (np.cumsum(np.repeat(random.random(count // 8 + 1) < 0.3, 8)[:count]) + random.integers(0, 2, count)) % 40
    addresses = np.array([random.bytes(6).hex(":") for _ in range(devices)], dtype=object)
    table = pd.DataFrame(
        {
            "second": second,
            "person": addresses[device],
            "sensor": pd.Categorical(sensor).rename_categories("s{}".format),
        }
    )
    table = table.sort_values("second", ignore_index=True)
    table["time"] = pd.to_datetime(table.pop("second") + 1_700_000_000, unit="s", utc=True)
    table["sequence"] = random.integers(0, 4096, count)
    table.to_csv(text := path.with_suffix(".csv"), index=False)
    text.with_suffix(".csvt").write_text("String,String,DateTime,Integer")
    gdal.VectorTranslate(str(path), str(text))
    text.unlink()


def time_the_sensor_tools():
    # In a process of its own, because a child's peak memory is never below its parent's.
    writer = get_context("fork").Process(
        target=write_festival, args=(layer := scratch("festival.gpkg"), options.detections)
    )
    writer.start()
    writer.join()
    baseline = save_features(layer, 1)
    report(f"native:savefeatures, {options.detections:,} detections", baseline, baseline)
    fields = {**FIX_FIELDS, "SENSOR_FIELD": "sensor", "SEQUENCE_FIELD": "sequence"}
    for tool, outputs in (("buildsensorgraph", ("EDGES",)), ("detectsensorstops", ("STOPS", "MOVES"))):
        files = {name: scratch(f"{name}.gpkg") for name in outputs}
        report(tool, process(f"wander:{tool}", INPUT=layer, **fields, **files), baseline)


if options.detections:
    time_the_sensor_tools()
if not options.only_sensors:
    layer = fixes_or_simulated(options.layer)
    time_the_tools(layer)
    time_the_core(layer)
    time_long_stays()
