"""Balanced accuracy of stop detection on real, labelled GPS fixes, beside other libraries at the same thresholds.

The folder holds stops/staga.csv (Spang et al. 2022) and mobilitynet/points.csv.gz.
"""

import argparse
from pathlib import Path

import numpy as np
from stop_peers import epoch, pd, with_fastmob, with_movingpandas, with_trackintel

from wander.wander_plugin.stops.detection import detect_stops
from wander.wander_plugin.stops.settings import Method, StopSettings
from wander.wander_plugin.tracks.cleaning import Fixes, clean_fixes

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--radius", type=float, default=StopSettings.radius_m)
parser.add_argument("--duration", type=float, default=StopSettings.min_duration_s)
options = parser.parse_args()


def report(name, fixes, person, start, end):
    """A fix is stopped if it lies within a stop. The step between two like labels counts its seconds."""
    stopped, step_stopped = np.zeros((2, len(fixes)), dtype=bool)
    people, time = fixes.person.to_numpy(), fixes.time.to_numpy()
    for each in set(person):
        own, theirs = np.flatnonzero(people == each), np.asarray(person) == each
        for low, high in zip(
            np.searchsorted(time[own], start[theirs] - 1e-3), np.searchsorted(time[own], end[theirs] + 1e-3)
        ):
            stopped[own[low:high]] = step_stopped[own[low + 1 : high]] = True
    step_s = (
        fixes.time.diff() * (fixes.period == fixes.period.shift()) * (fixes.person == fixes.person.shift())
    ).fillna(0)
    stop, move = (fixes.label == "stop").to_numpy(), (fixes.label == "move").to_numpy()
    by_fix = stopped[stop].mean(), 1 - stopped[move].mean()
    by_second = (
        np.average(step_stopped[stop], weights=step_s[stop]),
        np.average(~step_stopped[move], weights=step_s[move]),
    )
    print(
        f"  {name:<22}{np.mean(by_fix):7.3f}{by_fix[0]:8.3f}{by_fix[1]:8.3f}{np.mean(by_second):11.3f}{len(start):8}",
        flush=True,
    )


staga = pd.read_csv(options.folder / "stops/staga.csv")
staga = staga.assign(person="1", time=epoch(staga.ts), label=staga.diary_label.replace("trip", "move"))
staga["period"] = (staga.label != staga.label.shift()).cumsum()
phones = pd.read_csv(options.folder / "mobilitynet/points.csv.gz")
label = np.where(phones.leg.isna(), "", np.where(phones["mode"] == "STOPPED", "stop", "move"))
phones = phones.assign(person=phones.phone, time=epoch(phones.time), label=label, period=phones.leg)

for title, fixes in (("STAGA", staga), ("MobilityNet", phones)):
    fixes = fixes.sort_values(["person", "time"], ignore_index=True)
    print(f"{title:<24} by fix   stops   moves  by second   found")
    tracks = clean_fixes(
        Fixes(*(fixes[name].to_numpy() for name in ("longitude", "latitude", "time", "person")))
    ).tracks
    for method in Method:
        found = tracks.spans(*detect_stops(tracks, StopSettings(method, options.radius, options.duration)).stops)
        report(f"Wander, {method.name.lower()}", fixes, found["person"], found["start_time"], found["end_time"])
    for peer in (with_trackintel, with_movingpandas, with_fastmob):
        person, start, end = peer(fixes)(options.radius, options.duration)
        report(peer.__name__[5:], fixes, person, epoch(start), epoch(end))
