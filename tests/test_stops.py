import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layers import fix_layer, rows_of, run, table, utc
from qgis.core import QgsProcessingException
from walks import DAY, START, noisy, rest, then, tracks, walk

from wander.wander_plugin.stops.detection import detect_stops
from wander.wander_plugin.stops.scoring import Scorer, Spans
from wander.wander_plugin.stops.settings import Method, StopSettings
from wander.wander_plugin.stops.smot import cb_smot
from wander.wander_plugin.table import Table

STILL = [(minute, 0) for minute in range(11)]
ERRAND = then(walk((-600, 0), (0, 0)), rest((0, 0), 1200), walk((0, 0), (0, 600)))


def by_minute(*fixes):
    return np.array([(START + 60 * minute, east, 0) for minute, east in fixes], dtype=float)


def minutes(layer):
    return [((row["start_time"] - START) / 60, (row["end_time"] - START) / 60) for row in rows_of(layer)]


@pytest.mark.parametrize("method", Method)
@pytest.mark.parametrize(
    ("fixes", "stops", "moves"),
    [
        ([*STILL, (11, 400)], [(0, 10)], [(10, 11)]),
        ([*STILL, (490, 5000)], [(0, 10)], []),
        ([(m, 120 * m) for m in (*range(6), *range(15, 21))], [], [(0, 20)]),
        ([(m + 480 * (m > 5), 120 * m) for m in range(12)], [], [(0, 5), (486, 491)]),
        ([(m, 200 * min(m, 4)) for m in range(15)], [(4, 14)], [(0, 4)]),
        ([(m, 300 * (m == 10)) for m in range(21)], [(0, 20)], []),
        ([(0, 0), (1, 0), (2, 0), (482, 0)], [(0, 482)], []),
        ([*STILL, *((m, 500) for m in range(11, 20))], [(0, 10), (11, 19)], [(10, 11)]),
        ([(m, 200 * (min(m, 3) + max(m - 6, 0))) for m in range(10)], [], [(0, 9)]),
        ([(0, 0)], [], []),
        ([], [], []),
    ],
)
def test_every_method_gives_the_known_stops_and_moves(provider, method, fixes, stops, moves):
    layer = fix_layer(by_minute(*fixes).reshape(-1, 3))
    found = run("detectstops", "STOPS", "MOVES", INPUT=layer, METHOD=int(method), RADIUS_M=100, MIN_DURATION_S=300)
    assert (minutes(found["STOPS"]), minutes(found["MOVES"])) == (stops, moves)


def test_a_stop_tells_observed_from_bridged_time_and_lies_where_its_fixes_are(provider):
    layer = fix_layer(by_minute((0, -10), (1, 10), (2, -10), (482, 10)), at=(180, 0))
    stops = run("detectstops", "STOPS", INPUT=layer)["STOPS"]
    assert rows_of(stops, "observed_s", "bridged_s") == [{"observed_s": 120, "bridged_s": 8 * 3600}]
    assert abs(next(stops.getFeatures()).geometry().asPoint().x()) == pytest.approx(180, abs=1e-6)


@pytest.mark.parametrize("method", Method)
def test_a_noisy_day_at_one_fix_a_second_is_one_stop(method):
    found = tracks(noisy(then(walk((-900, 0), (0, 0), every=1), rest((0, 0), DAY, 1)), 3))
    stops = detect_stops(found, StopSettings(method, min_duration_s=300, max_straight=6)).stops
    assert (found.time[np.concatenate(stops)] - START).tolist() == pytest.approx([720, 720 + DAY], abs=70)


def test_a_long_silence_between_two_spots_is_reported_as_unknown(provider):
    assert run("detectstops", INPUT=fix_layer(by_minute(*STILL, (100, 5000))))["UNKNOWN_SHARE"] == 0.9


def test_a_slow_walk_in_and_out_is_not_part_of_a_short_stop():
    found = tracks(then(walk((-200, 0), (0, 0), speed=0.5), rest((0, 0), 240), walk((0, 0), (0, 200), speed=0.5)))
    assert (found.time[np.concatenate(detect_stops(found).stops)] - START).tolist() == pytest.approx([400, 640], abs=33)


def test_pacing_is_no_stop():
    assert not len(detect_stops(tracks(walk(*[(0, 0), (45, 0)] * 15, every=2))).stops.first)


@given(st.integers(0, 10**6))
def test_cb_smot_finds_what_growing_through_cores_does(seed):
    random = np.random.default_rng(seed)
    along = np.cumsum(random.uniform(0, 1, 60) * np.repeat(random.choice([8, 90], 12), 5))
    time = START + 60.0 * np.arange(60)
    near = np.abs(along - along[:, None]) <= 40
    core = [np.ptp(time[row]) >= 180 for row in near]
    taken, expected = set(), []
    for seed_fix in np.flatnonzero(core):
        cluster, waiting = set(), [] if seed_fix in taken else [seed_fix]
        while waiting:
            new = set(np.flatnonzero(near[waiting.pop()])) - cluster - taken
            cluster |= new
            waiting += [fix for fix in new if core[fix]]
        taken |= cluster
        expected += [(min(cluster), max(cluster))] if len(cluster) > 3 else []
    assert list(zip(*cb_smot(tracks(np.column_stack((time, along, 0 * along))), 40, 180))) == expected


@given(st.integers(0, 10**6))
def test_scores_match_counting_seconds_and_no_labelling_beats_the_ceiling(seed):
    random = np.random.default_rng(seed)
    edges = np.sort(random.choice(100, 7, replace=False)).astype(float)
    labels = np.array(["stop", "walk", *random.choice(["stop", "walk", ""], 4)], dtype=object)
    truth = Table({"person": np.full(6, "b", object), "start_time": edges[:-1], "end_time": edges[1:], "label": labels})
    seen = np.sort(np.append(random.choice(100, 6), edges[1]))
    scorer = Scorer(np.array(["a", "b"], dtype=object), np.ones(7, dtype=int), seen, truth, "stop")
    second = np.arange(100) + 0.5
    label = np.array(["", *labels, ""])[np.searchsorted(edges, second)]

    def f1(start, end):
        moving = ((second > start[:, None]) & (second < end[:, None])).any(axis=0)
        right, wrong = (moving & (label == "walk")).sum(), (moving & (label == "stop")).sum()
        return 2 * right / (right + wrong + (label == "walk").sum())

    start, end = np.sort(random.integers(0, 100, (2, 3)), axis=0).astype(float)
    assert scorer.figures(Spans(np.ones(3, dtype=int), start, end))["f1"] == pytest.approx(f1(start, end))
    choices = (np.arange(64)[:, None] >> np.arange(6) & 1).astype(bool)
    assert scorer.ceiling() == pytest.approx(max(f1(seen[:-1][each], seen[1:][each]) for each in choices))


def periods(*rows):
    return table(
        "start_time:datetime,end_time:datetime,label:string", [(utc(START + a), utc(START + b), c) for a, b, c in rows]
    )


def test_evaluating_a_run_given_moves_and_a_sweep(provider):
    given = {"INPUT": fix_layer(ERRAND), "TRUTH": periods((0, 480, "walk"), (480, 1680, "Stop"), (1680, 2160, "walk"))}
    found = run("evaluatestops", "OUTPUT", "SWEEP", SWEEP_VALUES="min_duration_s=300,1500; RADIUS_M=50", **given)
    assert (found["F1"], found["CEILING"]) == (pytest.approx(1, abs=0.02), 1)
    assert [tuple(row.values()) for row in rows_of(found["SWEEP"], "min_duration_s", "moves")] == [(300, 2), (1500, 1)]
    assert rows_of(found["OUTPUT"], "move_s", "stop_s") == [{"move_s": 960, "stop_s": 1200}]
    found = run("evaluatestops", MOVES=periods((240, 720, "")), **given)
    assert (found["PRECISION"], found["RECALL"], found["BALANCED_ACCURACY"]) == pytest.approx((0.5, 0.25, 0.525))


@pytest.mark.parametrize(
    ("truth", "options", "message"),
    [
        ([(0, 480, "halt")], {}, "labels are: halt"),
        ([(0, 480, "stop"), (100, 900, "move")], {}, "both stopped and moving"),
        ([(480, 0, "stop")], {}, "ends before it starts"),
        ([(DAY, 2 * DAY, "stop")], {}, "share no time"),
        ([(0, 480, "stop")], {"SWEEP_VALUES": "THRESHOLD=3"}, "This method takes"),
        ([(0, 480, "stop")], {"SWEEP_VALUES": "RADIUS_M=-3"}, "needs numbers"),
    ],
)
def test_what_cannot_be_scored_is_refused_with_the_cause(provider, truth, options, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("evaluatestops", INPUT=fix_layer(ERRAND), TRUTH=periods(*truth), **options)
