"""Predicts every trip that has 20 earlier ones, in time order, beside four baselines; then checks the probabilities."""

import argparse
from pathlib import Path

import numpy as np
from streams import read_streams

from wander.wander_plugin.routes.contexts import crossings
from wander.wander_plugin.routes.curves import norms
from wander.wander_plugin.routes.distances import trip_curves
from wander.wander_plugin.routes.evaluation import calibration_error, figures
from wander.wander_plugin.routes.forecast import forecast
from wander.wander_plugin.routes.settings import PredictSettings
from wander.wander_plugin.tracks.settings import TripSettings
from wander.wander_plugin.tracks.trips import split_trips
from wander.wander_plugin.wandering.grid import Grid

VOTERS, FEWEST_IN_BIN = 7, 50

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("layer", type=Path, help="fixes with person and time")
parser.add_argument("--fitted", nargs="+", default=[], help="the people that the weights come from, reported apart")
parser.add_argument("--shares", nargs="+", type=float, default=[0.5], help="of each trip that is seen")
parser.add_argument("--gaps-only", action="store_true", help="do not split trips at stays")
parser.add_argument("--without-time", action="store_true")
options = parser.parse_args()

trips = split_trips(read_streams(options.layer), TripSettings(stay_radius_m=0) if options.gaps_only else TripSettings())
points, along_m = trip_curves(trips).points, np.cumsum(trips.step_m)
origin, end = points[:, trips.first], points[:, trips.last]


def baselines(result):
    """Whether each is right in each test. In every one, some earlier trips vote for the ends near their own."""
    settings, found = result.settings, []
    grid = Grid(trips.space, settings.cell_size_m)
    crossed, cells = crossings(trips, grid), grid.cells(trips.x[result.cut], trips.y[result.cut])
    for person in np.unique(trips.person[result.tested]):
        own = np.flatnonzero(trips.person == person)
        near = np.array([norms(end[:, own] - end[:, [trip]]) <= settings.destination_m for trip in own])
        company = near.cumsum(axis=1)
        passing, passed = (each[trips.person[crossed.trip] == person] for each in (crossed.trip, crossed.cell))
        mine = trips.person[result.tested] == person
        for trip, cut, cell in zip(result.tested[mine], result.cut[mine], cells[mine]):
            earlier, come_m = own[own < trip], along_m[cut] - along_m[trips.first[trip]]
            as_far = np.searchsorted(along_m, along_m[trips.first[earlier]] + come_m)
            as_far = np.clip(as_far, trips.first[earlier], trips.last[earlier])
            start_m = norms(origin[:, earlier] - origin[:, [trip]])
            through = np.unique(passing[(passed == cell) & (passing < trip)])
            voters = (
                earlier[np.argsort(start_m + norms(points[:, as_far] - points[:, [cut]]))[:VOTERS]],
                earlier[np.argsort(start_m)[:VOTERS]],
                through,
            )
            count = len(earlier)
            usual = company[:count, count - 1].argmax()
            winners = [
                each[near[np.ix_(each, each)].sum(axis=1).argmax()] if len(each) else usual
                for each in (some - own[0] for some in voters)
            ]
            found.append([*near[count, [*winners, usual]], near[count, :count].any()])
    names = ("7 closest beginnings", "7 closest start points", "order-1 Markov", "most frequent", "ended there before")
    return dict(zip(names, np.array(found).T))


def show(name, result, others, wanted):
    made, tests = result.predictions, wanted.sum()
    rows, right = wanted[made.trip], result.destination_error_m <= result.settings.destination_m
    first = rows & (made.rank == 1)
    frechet_m = result.frechet_m(np.flatnonzero(first))
    shares = {
        "first destination": right[first].sum() / tests,
        "any of three": len(np.unique(made.trip[rows & right])) / tests,
        "first route": (frechet_m <= result.settings.frechet_m).sum() / tests,
        "not made": 1 - first.sum() / tests,
        **{label: hits[wanted].mean() for label, hits in others.items()},
    }
    print(f"{name}, {tests} tests:", "; ".join(f"{label} {share:.1%}" for label, share in shares.items()))
    for label, taken in (("first", first), ("all", rows)):
        said, hit = made.probability[taken], right[taken]
        bins = [tenth for low in range(10) if (tenth := np.floor(said * 10) == low).sum() >= FEWEST_IN_BIN]
        gaps = " ".join(f"{said[each].mean():.0%}:{hit[each].mean():.0%}" for each in bins)
        worst = max((abs((said - hit)[each].mean()) for each in bins), default=np.nan)
        print(f"  {label} ranks: mean gap {calibration_error(said, hit):.1%}, worst {worst:.1%}; said:right {gaps}")


for share in options.shares:
    result = forecast(trips, None, PredictSettings(share, min_history=20, use_time=not options.without_time))
    others, person = baselines(result), trips.people[trips.person[result.tested]]
    print(f"From {share:.0%} of each trip; the tool reports {figures(result)['destination_share']:.1%}.")
    fitted = np.isin(person, options.fitted)
    for name, wanted in (("Everyone", fitted | ~fitted), ("Fitted on", fitted), ("Others", ~fitted)):
        if wanted.any() and (options.fitted or name == "Everyone"):
            show(name, result, others, wanted)
    right = result.destination_error_m <= result.settings.destination_m
    first = result.predictions.trip[(result.predictions.rank == 1) & right]
    print(
        "By person:",
        *(f"{each} {(person[first] == each).sum() / (person == each).sum():.0%}" for each in np.unique(person)),
    )
