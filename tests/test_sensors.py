from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layers import Log, column, rows_of, run, table
from qgis.core import QgsProcessingException
from walks import START

from wander.wander_plugin.simulate.crowd import Crowd
from wander.wander_plugin.simulate.settings import CrowdSettings
from wander.wander_plugin.stops.detections import sort_detections
from wander.wander_plugin.stops.graph import build_graph
from wander.wander_plugin.stops.scoring import Scorer
from wander.wander_plugin.stops.sensorstops import find_pivots
from wander.wander_plugin.stops.settings import GraphSettings
from wander.wander_plugin.stops.trials import SensorTrial
from wander.wander_plugin.table import Table

ADDRESS = "02:00:5e:10:00:01"
FIELDS = {"PERSON_FIELD": "mac", "SENSOR_FIELD": "sensor"}
ERRAND = "AB" * 10 + "CD" + "EF" * 10


def heard(sensors, devices=(ADDRESS,), extra=()):
    """One detection a minute for each device."""
    rows = [(START + 60 * minute, device, sensor) for device in devices for minute, sensor in enumerate(sensors)]
    return table("time:double,mac:string,sensor:string", [*rows[::-1], *extra])


def positions(names="ABCDEF"):
    spots = [(500_000 + 150 * index, 5_500_000) for index in range(len(names))]
    return table("sensor:string", [[name] for name in names], spots, crs="EPSG:32632")


def minutes(layer):
    return [((row["start_time"] - START) / 60, (row["end_time"] - START) / 60) for row in rows_of(layer)]


def random_detections(seed):
    device, time, sequence, sensor = columns = np.random.default_rng(seed).integers(0, (3, 40, 2, 6), (150, 4)).T
    detections, _ = sort_detections({"device": device, "time": START + time, "sequence": sequence, "sensor": sensor})
    return detections, sorted(set(zip(*columns.tolist())))


@given(st.integers(0, 10**6))
def test_the_weights_follow_the_papers_formulas(seed):
    detections, rows = random_detections(seed)
    edges = build_graph(detections).table(GraphSettings())
    for name, equal in (("consecutive", 1), ("simultaneous", 2), ("same_frame", 3)):
        steps = [(a[3], b[3]) for a, b in zip(rows, rows[1:]) if a[:equal] == b[:equal] and a[3] != b[3]]
        found = {(int(a), int(b)): n for a, b, n in zip(edges["sensor_a"], edges["sensor_b"], edges[name]) if n}
        assert found == Counter(tuple(sorted(step)) for step in steps)


@given(st.integers(0, 10**6))
def test_pivots_are_those_of_the_plain_loop(seed):
    detections, rows = random_detections(seed)
    one, other = np.random.default_rng(seed).integers(0, 6, (2, 8))
    near, expected = {*zip(one, other), *zip(other, one), *zip(range(6), range(6))}, [0]
    for index, row in enumerate(rows):
        if row[0] != rows[expected[-1]][0] or (rows[expected[-1]][3], row[3]) not in near:
            expected.append(index)
    assert find_pivots(detections, one, other).tolist() == [*expected, len(rows)]


def test_devices_keep_their_names_across_batches(monkeypatch):
    monkeypatch.setattr("wander.wander_plugin.stops.detections.BATCH_ROWS", 2)
    device = np.array(["c", "a", None, "b", "a"], dtype=object)
    found, _ = sort_detections({"device": device, "time": START + np.arange(5), "sensor": np.zeros(5)})
    assert (found.devices[found.device].tolist(), found.row.tolist()) == ([*"aabc"], [1, 4, 3, 0])


def test_the_graph_has_distances_lines_and_the_ping_pong_pairs_as_neighbours(provider):
    found = run("buildsensorgraph", "EDGES", "LINES", INPUT=heard(ERRAND), SENSORS=positions(), **FIELDS)
    edges = {row["sensor_a"] + row["sensor_b"]: row for row in rows_of(found["EDGES"])}
    assert [pair for pair, row in edges.items() if row["neighbours"]] == ["AB", "EF"]
    assert (len(edges), edges["AB"]["consecutive"], edges["AB"]["same_frame"]) == (15, 19, None)
    assert edges["AF"]["distance_m"] == pytest.approx(750, rel=0.005)
    assert [each.geometry().length() for each in found["LINES"].getFeatures()] == pytest.approx([150] * 5)
    again = run("detectsensorstops", INPUT=heard("A" * 20 + "B" * 20), EDGES=found["EDGES"], **FIELDS)
    assert (again["STOP_COUNT"], again["MOVE_COUNT"]) == (1, 0)


@pytest.mark.parametrize(
    ("sensors", "stops", "moves"),
    [
        (ERRAND, [(0, 19), (22, 41)], [(19, 22)]),
        ("AB" * 10 + "F" + "AB" * 10, [(0, 40)], []),
        ("ABCDEF" + "F" * 5, [], [(0, 10)]),
        ("A" * 20 + "F", [(0, 19)], [(19, 20)]),
        ("AB" * 3, [], []),
        ("A", [], []),
        ("", [], []),
    ],
)
@pytest.mark.parametrize("placed", [False, True])
def test_known_stops_and_moves(provider, sensors, stops, moves, placed):
    options = {"SENSORS": positions(), "GRAPH": 0} if placed else {}
    found = run("detectsensorstops", "STOPS", "MOVES", INPUT=heard(sensors), **FIELDS, **options)
    assert (minutes(found["STOPS"]), minutes(found["MOVES"])) == (stops, moves)
    assert all(each.hasGeometry() == placed for name in ("STOPS", "MOVES") for each in found[name].getFeatures())


def test_a_busy_way_between_two_sensors_does_not_make_them_neighbours(provider):
    found = run("detectsensorstops", INPUT=heard("ABAB" + "A" * 20 + "F" * 20, map(str, range(9)), [
        (START + 60 * (minute % 2) + minute * 100, "still", "CD"[minute % 2]) for minute in range(6)
    ]), **FIELDS)  # fmt: skip
    assert found["THRESHOLD_USED"] < 9 == found["MOVE_COUNT"]


def test_addresses_are_hashed_unless_asked_and_never_logged(provider):
    layer, log = heard(ERRAND, extra=[(None, ADDRESS, "A"), (START, None, "A"), (START, ADDRESS, "A")]), Log()

    def person(**options):
        (name,) = set(
            column(run("detectsensorstops", "STOPS", INPUT=layer, log=log, **FIELDS, **options)["STOPS"], "person")
        )
        return name

    assert len({ADDRESS, person(), person(), person(SALT="one"), person(SALT="two")}) == 5
    assert person(SALT="one") == person(SALT="one")
    assert person(HASH_DEVICES=False) == ADDRESS
    assert ADDRESS not in str(log.infos + log.warnings)
    assert "no readable time: 1, no device: 1" in log.warnings[0]
    assert "1 exact copies" in log.warnings[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"GRAPH": 0}, "needs SENSORS"),
        ({"GRAPH": 3}, "needs SEQUENCE_FIELD"),
        ({"SENSORS": "XY"}, "no position for 6"),
        ({"SENSORS": "AA"}, "two positions"),
    ],
)
def test_a_graph_without_what_it_needs_is_refused(provider, options, message):
    options = {name: positions(value) if name == "SENSORS" else value for name, value in options.items()}
    with pytest.raises(QgsProcessingException, match=message):
        run("buildsensorgraph", INPUT=heard(ERRAND), **FIELDS, **options)


def test_the_proposed_threshold_tells_a_crowds_walkers_from_its_still_devices():
    crowd = Crowd(CrowdSettings(people=30, still_people=30, min_speed_mps=1.4, max_speed_mps=1.4, seed=5))
    rows, truth = crowd.detections(), crowd.truth()
    detections, _ = sort_detections({"time": rows["time"], "device": rows["person"], "sensor": rows["sensor"]})
    trial = SensorTrial(detections, build_graph(detections))
    moves, scorer = (
        trial.moves({}),
        Scorer(*trial.observations(), Table({**truth.columns, "label": truth["kind"]}), "stop"),
    )
    assert set(detections.devices[moves.person].astype(int)) == set(range(1, 31))
    assert scorer.figures(moves)["f1"] > 0.9 * scorer.ceiling()
