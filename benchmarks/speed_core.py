"""Times gap splitting and the speed filter against fastmob, and the plugin's share of QGIS's start."""

import subprocess
import sys
from functools import partial

from harness import arguments, call, fixes_or_simulated, report, use_peers
from streams import read_fixes

from wander.wander_plugin.tracks.cleaning import clean_fixes
from wander.wander_plugin.tracks.jumps import remove_jumps
from wander.wander_plugin.tracks.settings import CleanSettings, TripSettings
from wander.wander_plugin.tracks.trips import split_trips, travel_between_gaps

LOAD = """
import time, qgis.core
application = qgis.core.QgsApplication([], False); application.initQgis()
began = time.perf_counter()
import wander
plugin = wander.classFactory(None); plugin.initProcessing()
print(time.perf_counter() - began)
"""

options = arguments(__doc__).parse_args()
timed = partial(call, repeats=3 * options.repeats)
loads = (subprocess.run([sys.executable, "-c", LOAD], capture_output=True, check=True) for _ in range(5))
print(f"Loading the plugin: {1000 * min(float(each.stdout) for each in loads):.0f} ms")

use_peers()
import pandas as pd  # noqa: E402
from fastmob import preprocessing  # noqa: E402

fixes = read_fixes(fixes_or_simulated(options.layer))
tracks = clean_fixes(fixes, settings=CleanSettings(min_jump_m=1e9)).tracks
columns = {"uid": tracks.person[tracks.track], "datetime": pd.to_datetime(tracks.time, unit="s")}
frame = pd.DataFrame({**columns, "lat": tracks.y, "lng": tracks.x})

baseline = timed(lambda: preprocessing.segment(frame, "observation_gap", is_sorted=True, gap_s=600))
report("fastmob: gaps, sorted rows", baseline, baseline)
report("gaps, from Tracks", timed(lambda: travel_between_gaps(tracks, 600)), baseline)
report(
    "whole trips without stays, from Tracks",
    timed(lambda: split_trips(tracks, TripSettings(stay_radius_m=0))),
    baseline,
)
baseline = timed(lambda: preprocessing.filter(frame, 200, is_sorted=True))
report("fastmob: speed filter, sorted rows", baseline, baseline)
report("jumps, from Tracks", timed(lambda: remove_jumps(tracks, CleanSettings())), baseline)
baseline = timed(lambda: preprocessing.filter(frame, 200))
report("fastmob: speed filter, raw rows", baseline, baseline)
report("all cleaning, from raw rows", timed(lambda: clean_fixes(fixes)), baseline)
