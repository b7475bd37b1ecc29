"""How often the verdict is right, from fixes to trend: on unchanged people, and on people who wander more.

Every unchanged person is judged as recorded, and once more with one change of the recording, taken in turn.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from streams import read_streams

from wander.wander_plugin.arrays import changes
from wander.wander_plugin.mobility.daily import daily_mobility
from wander.wander_plugin.mobility.settings import MobilitySettings
from wander.wander_plugin.simulate.life import simulate_lives
from wander.wander_plugin.simulate.settings import LifeSettings
from wander.wander_plugin.table import Table
from wander.wander_plugin.tracks.cleaning import Fixes, clean_fixes
from wander.wander_plugin.tracks.trips import split_trips
from wander.wander_plugin.tracks.zones import DAY_S
from wander.wander_plugin.trend.analysis import Trends
from wander.wander_plugin.trend.settings import VERDICTS
from wander.wander_plugin.wandering.detection import Detection

DAILY_MEASURES = ("home_s", "home_share", "outings", "distance_m", "gyration_m", "life_space_m2", "places", "episodes")
YEAR = {"days": 365, "trips_per_day": 2, "stay_interval_s": 600}


def simulated(seed, first_share, last_share):
    settings = LifeSettings(**YEAR, wandering_share=first_share, final_wandering_share=last_share, seed=seed)
    fixes = simulate_lives(settings).fixes
    return clean_fixes(Fixes(fixes.shapes.x, fixes.shapes.y, fixes["time"])).tracks


def shuffled(stream, seed):
    """The days that have data change places. They are cut at four in the morning, when few are out."""
    solar_s = np.median(stream.x) * DAY_S / 360
    days, day = np.unique((stream.time + solar_s - 4 * 3600) // DAY_S, return_inverse=True)
    shift = (np.random.default_rng(seed).permutation(days) - days) * DAY_S
    return clean_fixes(Fixes(stream.x, stream.y, stream.time + shift[day])).tracks


def along(stream):
    """From 0 on the first day with data to 1 on the last."""
    day = np.cumsum(changes(stream.time // DAY_S))
    return day / day[-1]


def thinned(stream, sparse):
    return stream.keep(~sparse | changes(stream.time // 30))


def worn(stream, share):
    """Switched off from an hour between noon (at 0) and midnight (at 1) until six in the morning."""
    return stream.keep((stream.local_time() / 3600 - 6) % 24 < 6 + 12 * share)


RECORDINGS = {
    "sampling slows to 30 s halfway": lambda stream: thinned(stream, along(stream) > 0.5),
    "sampling quickens from 30 s halfway": lambda stream: thinned(stream, along(stream) < 0.5),
    "wear shrinks from 18 h to 6 h": lambda stream: worn(stream, 1 - along(stream)),
    "wear grows from 6 h to 18 h": lambda stream: worn(stream, along(stream)),
}


def unchanged(name, streams):
    for index, stream in enumerate(streams):
        yield name, stream
        recording = list(RECORDINGS)[index % len(RECORDINGS)]
        yield f"{name}, {recording}", RECORDINGS[recording](stream)


def simulated_cases(seeds):
    yield from unchanged("steady at 5%", (simulated(seed, 0.05, 0.05) for seed in seeds))
    yield from (("from 5% to 20%", simulated(seed + 10**6, 0.05, 0.2)) for seed in seeds)


def real_cases(layer, seeds):
    streams = read_streams(layer)
    people = np.arange(len(seeds)) * len(streams) // len(seeds)
    return unchanged("real, shuffled", (shuffled(streams.select([who]), seed) for who, seed in zip(people, seeds)))


def tables(stream, settings):
    detection = Detection(split_trips(stream))
    days = daily_mobility(stream, settings, episodes=detection.episodes()).days
    return detection.scores(), Table({**days.columns, "date": days["day"].astype(float)})


def show(results):
    verdicts = defaultdict(Counter)
    for case, (scores, days) in results:
        for measure, table in (("", scores), *((name, days) for name in DAILY_MEASURES)):
            verdicts[bool(measure), case].update(Trends(table, measure).trend()["verdict"])
    print(f"{'':62}{'verdicts':>9}", *(f"{verdict:>8}" for verdict in VERDICTS))
    for (daily, case), counts in sorted(verdicts.items()):
        total = sum(counts.values())
        shares = (f"{counts[verdict] / total:8.1%}" for verdict in VERDICTS)
        print(f"{'days' if daily else 'trips':6}{case:56}{total:9}", *shares)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layer", type=Path, help="real fixes with person and time, to use instead of simulated ones")
    parser.add_argument("--people", type=int, default=200)
    parser.add_argument("--min-coverage", type=float, default=MobilitySettings.min_coverage, help="of a day")
    parser.add_argument("--seed", type=int, default=9000)
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.people)
    cases = real_cases(options.layer, seeds) if options.layer else simulated_cases(seeds)
    show((case, tables(stream, MobilitySettings(options.min_coverage))) for case, stream in cases)
