"""Times distances between 200 lines of about 200 points against traj-dist-rs, and checks that they are equal."""

import numpy as np
import traj_dist_rs
from harness import arguments, call, fixes_or_simulated, report
from scipy.spatial.distance import squareform
from streams import read_streams

from wander.wander_plugin.arrays import offsets_from_counts
from wander.wander_plugin.routes.curves import Curves
from wander.wander_plugin.routes.distances import Ruler
from wander.wander_plugin.routes.neighbours import all_pairs, nearest
from wander.wander_plugin.routes.settings import DistanceSettings, Measure
from wander.wander_plugin.table import Shapes
from wander.wander_plugin.tracks.space import EARTH, PLANE
from wander.wander_plugin.tracks.trips import split_trips

LINES, POINTS, NEAREST = 200, 200, 5
PEERS = {Measure.FRECHET: "discret_frechet", Measure.DTW: "dtw", Measure.HAUSDORFF: "hausdorff"}

options = arguments(__doc__).parse_args()
random = np.random.default_rng(0)
counts = random.integers(POINTS - 20, POINTS + 21, LINES)
offsets, pool = offsets_from_counts(counts), np.zeros(LINES, dtype=int)


def thinned_trips():
    trips = split_trips(read_streams(fixes_or_simulated(options.layer)))
    chosen = np.flatnonzero(np.diff(trips.offsets) >= counts.max())[:LINES]
    fixes = np.concatenate([np.linspace(trips.first[t], trips.last[t], n).astype(int) for t, n in zip(chosen, counts)])
    return trips.x[fixes], trips.y[fixes]


def random_walks():
    """All from one spot, which is the hard case for lower bounds."""
    east, north = np.hstack([random.normal(0, 10, (2, count)).cumsum(axis=1) for count in counts])
    return EARTH.moved(np.full(len(east), 10.0), np.full(len(east), 50.0), east, north)


def compare(name, x, y, measure):
    """Both get the same planar metres to agree on; Wander is timed on the Earth too, as its tool runs."""
    flat = EARTH.offset_m(np.full(len(x), x[0]), np.full(len(y), y[0]), x, y)
    lines = np.split(np.column_stack(flat), offsets[1:-1])
    metric, true = getattr(traj_dist_rs.Metric, PEERS[measure])(type_d="euclidean"), []

    def ruler(space):
        return Ruler(
            Curves.of(space, Shapes(*((x, y) if space is EARTH else flat), offsets)), DistanceSettings(measure)
        )

    single = call(lambda: true.append(traj_dist_rs.pdist(lines, metric=metric, parallel=False)), options.repeats)
    parallel = call(lambda: traj_dist_rs.pdist(lines, metric=metric, parallel=True), options.repeats)
    error = np.abs(all_pairs(ruler(PLANE), pool).metres / true[0] - 1).max()
    closest = np.sort(squareform(true[0]), axis=1)[:, 1 : NEAREST + 1].ravel()
    error = max(error, np.abs(nearest(ruler(PLANE), pool, NEAREST).metres / closest - 1).max())
    print(f"{name}, {measure.name}: largest relative difference {error:.1e}")
    report("  traj-dist-rs, all pairs, one thread", single, single)
    report("  all pairs", call(lambda: all_pairs(ruler(EARTH), pool), options.repeats), single)
    report("  traj-dist-rs, all pairs, parallel", parallel, parallel)
    report(f"  {NEAREST} nearest", call(lambda: nearest(ruler(EARTH), pool, NEAREST), options.repeats), parallel)


for name, points in (("Trips", thinned_trips()), ("Random walks", random_walks())):
    for measure in Measure:
        compare(name, *points, measure)
