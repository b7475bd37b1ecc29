"""Measures discovery and checking on simulated logs and, given the folder of the Ordonez data, on two real homes."""

import argparse
import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]

import event_logs as logs  # noqa: E402

from wander_plugin.routines.checks import check_routines  # noqa: E402
from wander_plugin.routines.events import EventRows, clean_events  # noqa: E402
from wander_plugin.routines.found import discover_routines  # noqa: E402
from wander_plugin.routines.learning import learn_routines  # noqa: E402
from wander_plugin.routines.recognition import recognize_activities  # noqa: E402
from wander_plugin.routines.settings import Feature, LearnSettings, RecognizeSettings  # noqa: E402

WAKING = ((0, 24), (7, 23))
RIGHT_STATUS = {
    "forgotten": {"missed", "aborted"},
    "forgotten step": {"aborted", "missed"},
    "repeated": {"repeated"},
    "night routine": {"repeated", "mistimed"},
    "night stirring": {"mistimed"},
}


def events_of(log):
    return clean_events(EventRows(*logs.columns(log)))


def discovery(seeds, days):
    """Found means exactly the planted events and intervals. Every other routine is spurious."""
    found, planted, spurious = 0, 0, []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        routines = logs.plant(rng)
        table = discover_routines(events_of(logs.simulate(rng, routines, days, awake=WAKING[seed % 2]))).routines
        results = [
            ({*names.split(", ")}, hours and sorted(map(float, hours.split(","))))
            for names, hours in zip(table["events"], table["intervals_h"])
        ]
        right = sum(({*each.names}, each.intervals_h and sorted(each.intervals_h)) in results for each in routines)
        found, planted = found + right, planted + len(routines)
        spurious.append(len(results) - right)
    print(
        f"{days} days: {found} of {planted} routines found ({found / planted:.1%}); spurious: {np.mean(spurious):.2f} "
        f"a log, at most {max(spurious)}, more than one in {sum(count > 1 for count in spurious)} of {len(seeds)} logs"
    )


def noise_alone(seeds):
    count = 0
    for seed in seeds:
        rng = np.random.default_rng(seed)
        log = logs.noise(rng, round(10 ** rng.uniform(2, 4)), 56, rng.integers(2, 50), WAKING[seed % 2])
        count += len(discover_routines(events_of(log)).routines)
    print(f"Noise alone: {count} routines in {len(seeds)} logs")


def checking(seeds, days):
    """An anomaly is found if its day has a break of a fitting status. A normal day is flagged by any break."""
    total, flagged = Counter(), Counter()
    for seed in seeds:
        rng = np.random.default_rng(seed)
        routines, awake = logs.plant(rng), WAKING[seed % 2]
        models = learn_routines(events_of(logs.simulate(rng, routines, days, awake=awake))).models
        log, kinds = logs.simulate_anomalies(rng, routines, 56, awake)
        checks = check_routines(events_of(log), models).checks
        day_of = (checks["date"].astype("datetime64[s]").astype(int) - logs.MONDAY) // logs.DAY
        for day in range(56):
            kind, breaks = kinds.get(day, "normal"), {*checks["status"][day_of == day]} - {"completed"}
            total[kind] += 1
            flagged[kind] += bool(breaks & RIGHT_STATUS.get(kind, breaks))
    shares = (f"{kind} {flagged[kind] / total[kind]:.1%} of {total[kind]}" for kind in sorted(total))
    print(f"Learned from {days} days, flagged: {'; '.join(shares)}")


def ordonez(path):
    lines = path.read_text(encoding="latin-1").splitlines()[2:]
    rows = [re.split(r"\s*\t\s*", line.strip()) for line in lines if line.strip()]
    # The three door sensors of home B differ only in their place.
    named = [(row[0], f"Door {row[4]}" if row[2] == "Door" else row[2], row[1]) for row in rows]
    start, name, end = np.array(named, dtype=object).T
    return clean_events(EventRows(start, name, end=end))


def real_homes(folder):
    for home, days in (("A", 9), ("B", 14)):
        sensors, labels = (ordonez(folder / f"Ordonez{home}_{part}.txt") for part in ("Sensors", "ADLs"))
        for source, events in (("sensors", sensors), ("activities", labels)):
            routines = discover_routines(events).routines
            for names, timing, period in zip(routines["events"], routines["timing"], routines["period_h"]):
                if period > 0:
                    print(f"{home}, {source}: {names}; {timing}")
            later = check_routines(events, learn_routines(events, LearnSettings(days)).models).days["breaks"][days:]
            print(f"{home}, {source}: learned from {days} days, {(later > 0).sum()} of {len(later)} later days flagged")
        for feature in Feature:
            scores = recognize_activities(sensors, labels, RecognizeSettings(feature)).scores
            figures = zip(scores["model"], scores["accuracy"], scores["macro_f1"])
            print(f"{home}, {feature.name.lower()}:", "; ".join(f"{m} {a:.3f} / F1 {f:.3f}" for m, a, f in figures))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--ordonez", type=Path, help="the folder with OrdonezA_Sensors.txt and the rest")
parser.add_argument("--seed", type=int, default=10_000, help="the first seed; development used those under 1000")
parser.add_argument("--logs", type=int, default=200)
options = parser.parse_args()
chosen = range(options.seed, options.seed + options.logs)
for length in (28, 56):
    discovery(chosen, length)
noise_alone(chosen)
for length in (28, 56):
    checking(chosen, length)
if options.ordonez:
    real_homes(options.ordonez)
