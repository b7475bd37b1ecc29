"""Stay points by other libraries. Each takes person, time (epoch seconds), longitude and latitude in a DataFrame."""

import warnings
from datetime import timedelta

from harness import use_peers

use_peers()
warnings.simplefilter("ignore")

import fastmob  # noqa: E402
import geopandas  # noqa: E402
import movingpandas  # noqa: E402
import pandas as pd  # noqa: E402
import trackintel  # noqa: E402


def epoch(times):
    return (pd.to_datetime(times, utc=True, format="ISO8601") - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()


def _points(fixes, **columns):
    return geopandas.GeoDataFrame(columns, geometry=geopandas.points_from_xy(fixes.longitude, fixes.latitude), crs=4326)


# Each of these prepares its library's input, and returns the call that finds the stays: person, start and end.


def with_fastmob(fixes):
    times = pd.to_datetime(fixes.time, unit="s")
    frame = pd.DataFrame({"uid": fixes.person, "datetime": times, "lat": fixes.latitude, "lng": fixes.longitude})

    def find(radius_m, duration_s):
        stays = fastmob.stay_locations(frame, duration_s / 60, radius_m / 1000)
        return stays.uid, stays.datetime, stays.leaving_datetime

    return find


def with_trackintel(fixes):
    times = pd.to_datetime(fixes.time, unit="s", utc=True)
    frame = trackintel.Positionfixes(_points(fixes, user_id=fixes.person, tracked_at=times))

    def find(radius_m, duration_s):
        # By default it drops a track's last stay, and any stay with a silence of 15 minutes.
        options = {"include_last": True, "gap_threshold": 1e6}
        _, stays = frame.generate_staypoints(dist_threshold=radius_m, time_threshold=duration_s / 60, **options)
        return stays.user_id, stays.started_at, stays.finished_at

    return find


def with_movingpandas(fixes):
    frame = _points(fixes, person=fixes.person, t=pd.to_datetime(fixes.time, unit="s"))
    detector = movingpandas.TrajectoryStopDetector(movingpandas.TrajectoryCollection(frame, "person", t="t"))

    def find(radius_m, duration_s):
        stays = detector.get_stop_points(max_diameter=2 * radius_m, min_duration=timedelta(seconds=duration_s))
        return stays.traj_id, stays.start_time, stays.end_time

    return find
