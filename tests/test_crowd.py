import numpy as np
import pytest
from layers import Log, column, rows_of, run, table
from qgis.core import QgsGeometry, QgsProcessingException

from wander.wander_plugin.simulate.crowd import Crowd
from wander.wander_plugin.simulate.settings import CrowdSettings
from wander.wander_plugin.tracks.space import PLANE

EXACT = {"people": 1, "noise_m": 0, "interval_s": 1, "stay_interval_s": 1, "min_speed_mps": 1.4}


def test_an_hour_walking_and_an_hour_still_heard_by_every_sensor_in_range():
    crowd = Crowd(CrowdSettings(**EXACT, detection_share=1), space=PLANE)
    fixes, sensors, heard = crowd.fixes().shapes, crowd.sensors(), crowd.detections()
    step_m = np.append(np.hypot(np.diff(fixes.x), np.diff(fixes.y)), 0).reshape(24, 3600)
    assert step_m.mean(axis=1) == pytest.approx([1.4, 0] * 12, abs=0.02)
    assert crowd.truth()["kind"].tolist() == ["move", "stop"] * 12
    second, sensor = np.nonzero(
        np.hypot(fixes.x[:, None] - sensors.shapes.x, fixes.y[:, None] - sensors.shapes.y) <= 100
    )
    assert np.array_equal(heard["time"], crowd.start + second)
    assert np.array_equal(heard["sensor"], sensors["sensor"][sensor])
    assert 2 < len(heard) / 86_400 < 3.2
    sampled = Crowd(CrowdSettings(**EXACT, detection_share=0.01), space=PLANE).detections()
    assert len(sampled) == pytest.approx(len(heard) / 100, rel=0.07)


def test_the_crowd_keeps_to_the_connected_streets_in_their_crs(provider):
    lines = ["(500000 5500000,500600 5500000)", "(500300 5499700,500300 5500300)", "(509000 5500000,509200 5500000)"]
    streets = table("id:integer", [[1]] * 3, [f"LINESTRING{line}" for line in lines], "LineString", "EPSG:32632")
    options = {"PEOPLE": 2, "STILL_PEOPLE": 1, "NOISE_M": 0, "INTERVAL_S": 120, "DETECTION_SHARE": 0.0005}
    found = run(
        "simulatetracks",
        "OUTPUT",
        "TRUTH",
        "DETECTIONS",
        "SENSORS",
        SCENARIO=1,
        STREETS=streets,
        log=(log := Log()),
        **options,
    )
    cross = QgsGeometry.fromWkt(f"MULTILINESTRING({lines[0]},{lines[1]})")
    assert max(each.geometry().distance(cross) for each in found["OUTPUT"].getFeatures()) < 1
    assert "in pieces" in log.warnings[0]
    assert (found["FIX_COUNT"], found["TRIP_COUNT"]) == (found["OUTPUT"].featureCount(), 24)
    assert set(column(found["DETECTIONS"], "speed_mps")) == {0.1, 2, 0}
    assert len(set(column(found["SENSORS"], "sensor"))) == 40
    assert [row["kind"] for row in rows_of(found["TRUTH"]) if row["person"] == "3"] == ["stop"]


def test_too_many_detections_are_refused_and_daily_life_has_none(provider):
    with pytest.raises(QgsProcessingException, match="DETECTION_SHARE"):
        run("simulatetracks", "DETECTIONS", SCENARIO=1, PEOPLE=20, DAYS=9, MAX_SPEED_MPS=0.1, DETECTION_SHARE=1)
    assert run("simulatetracks", "DETECTIONS", DAYS=1)["DETECTIONS"].featureCount() == 0
