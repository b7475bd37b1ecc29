import literal
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from walks import DAY, START, daily, tracks, walk

from wander.wander_plugin.tracks.trips import split_trips
from wander.wander_plugin.wandering.detection import Detection
from wander.wander_plugin.wandering.history import earlier_trips
from wander.wander_plugin.wandering.settings import DetectSettings, GridSettings, Method, SimilaritySettings
from wander.wander_plugin.wandering.similarity import similar_trips

STREET = [(column, 0) for column in range(10)]


def through(cells):
    """One fix in the middle of each 100 m cell."""
    return [(100 * column + 50, 100 * row + 50) for column, row in cells]


def given_trips(paths):
    rows = daily(*(np.column_stack((START + 600.0 * np.arange(len(path)), path)) for path in paths))
    return tracks(rows, trip=np.repeat(np.arange(len(paths)), list(map(len, paths))))


def last_score(paths, method, **settings):
    settings = DetectSettings(method, similarity=SimilaritySettings(min_share=0), **settings)
    detection = Detection(given_trips([through(path) for path in paths]), settings)
    return {name: values[-1] for name, values in detection.scores().columns.items()}, detection.episodes()


def test_thesis_deviation_worked_example():
    # Three cells a row to the north, each reached by a step of 100 m.
    score, episodes = last_score([STREET] * 5 + [[*STREET[:4], (3, 1), (4, 1), (5, 1), *STREET[5:]]], Method.THESIS)
    assert (score["deviation_m"], score["deviations"], score["loops"]) == (300, 1, 0)
    assert score["score"] == 300 * 1 / (1 + 0 + 1)
    assert score["support"] == pytest.approx(9 / 12)
    assert score["formula4_score"] == pytest.approx((300 + 0.1 * 1100) * (9 / 12) ** 2 / 1000)
    assert episodes["kind"].tolist() == ["deviation"]
    assert episodes["start_time"][0] == START + 5 * DAY + 3 * 600


def test_thesis_keeps_a_region_that_ends_the_trip():
    score, _ = last_score([STREET] * 5 + [[*STREET, (9, 1), (9, 2)]], Method.THESIS)
    assert score["deviation_m"] == 200


@pytest.mark.parametrize(("skip", "loops"), [(0, 1), (1, 1), (2, 0), (4, 0)])
def test_thesis_leaves_out_the_last_cells(skip, loops):
    score, _ = last_score([STREET] * 5 + [[*STREET, (8, 0)]], Method.THESIS, loop_skip_cells=skip)
    assert score["loops"] == loops


@pytest.mark.parametrize(("visitors", "deviations"), [(1, 1), (2, 0)])
def test_thesis_support_of_a_quarter_is_enough(visitors, deviations):
    longer = [*STREET, (10, 0)]
    score, _ = last_score([STREET] * (8 - visitors) + [longer] * (visitors + 1), Method.THESIS)
    assert score["deviations"] == deviations


@pytest.mark.parametrize(("extra", "flagged"), [(3, False), (4, True)])
def test_ibdd_flags_above_three_cells(extra, flagged):
    score, _ = last_score([STREET] * 5 + [STREET + [(9, row + 1) for row in range(extra)]], Method.IBDD)
    assert (score["score"], score["wandering"]) == (extra, flagged)


def test_ibdd_minds_the_order_of_cells():
    # Backwards, each cell alone is supported and each pair is not: every second cell resets the working set.
    assert last_score([STREET] * 5 + [STREET[::-1]], Method.IBDD)[0]["score"] == 5
    assert last_score([STREET] * 5 + [STREET[::-1]], Method.THESIS)[0]["score"] == 0


@pytest.mark.parametrize("method", [Method.THESIS, Method.IBDD])
def test_too_little_history_gives_no_score(method):
    scores = Detection(given_trips([through(STREET)] * 6), DetectSettings(method)).scores()
    assert scores["status"].tolist() == ["too_little_history"] * 5 + ["scored"]
    for name in ("score", "wandering", "deviation_m", "loops"):
        assert np.isnan(scores[name]).tolist() == [True] * 5 + [False]


def random_paths(seed):
    random = np.random.default_rng(seed)
    routes = [np.cumsum(random.normal((8, 0), 25, (120, 2)), axis=0) for _ in range(3)]
    picks = (routes[random.integers(3)][random.integers(20) : random.integers(40, 120)] for _ in range(14))
    return [[tuple(point) for point in pick + random.normal(0, 4, pick.shape)] for pick in picks]


@given(st.integers(0, 10**6), st.sampled_from([40.0, 100.0]), st.sampled_from([0.1, 0.4]), st.integers(0, 4))
def test_both_methods_equal_their_literal_versions(seed, size, threshold, skip):
    paths = random_paths(seed)
    trips = given_trips(paths)
    settings = {
        "min_history_trips": 2,
        "support_threshold": threshold,
        "theta": threshold,
        "loop_skip_cells": skip,
        "grid": GridSettings(size),
        "similarity": SimilaritySettings(min_share=0.6),
    }
    thesis, ibdd = (Detection(trips, DetectSettings(m, **settings)).scores() for m in (Method.THESIS, Method.IBDD))
    for index, path in enumerate(paths):
        similar = [other for other in paths[:index] if literal.share_in_box(path, other, size, 0.2) >= 0.6]
        assert thesis["compared_trips"][index] == ibdd["compared_trips"][index] == len(similar)
        if len(similar) >= 2:
            expected = literal.thesis(path, similar, size, threshold, skip)
            assert {name: thesis[name][index] for name in expected} == pytest.approx(expected, abs=0.01)
            assert ibdd["score"][index] == max(literal.ibdd(path, similar, size, threshold))


@given(st.integers(0, 10**6))
def test_shares_in_the_box_are_exact(seed):
    paths = random_paths(seed)
    trips = given_trips(paths)
    for trip, _, share in similar_trips(trips, earlier_trips(trips), settings=SimilaritySettings(min_share=0)):
        assert share.tolist() == [literal.share_in_box(paths[trip], other, 100, 0.2) for other in paths[:trip]]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({}, [0, 1, 2, 3]),
        ({"time_window_s": 3600}, [0, 2, 3]),
        ({"length_tolerance": 0.2}, [0, 1, 3]),
        ({"same_ends_m": 100}, [0, 1]),
        ({"max_history_trips": 2}, [3]),
    ],
)
@pytest.mark.parametrize("at", [None, (179.995, -17)])
def test_each_rule_of_similarity(rule, expected, at):
    midnight = START + 14 * 3600 - 300
    usual = walk((0, 0), (1000, 0), start=midnight)
    others = (
        walk((0, 0), (1000, 0), start=midnight + 6 * 3600),
        walk((0, 0), (400, 0), start=midnight),
        walk((1000, 0), (0, 0), start=midnight),
        walk((0, 0), (0, 1000), start=midnight),
    )
    rows = daily(usual, *others, usual)
    trips = split_trips(tracks(rows, at, utc_offset_s=np.zeros(len(rows))))
    *_, last = similar_trips(trips, earlier_trips(trips), settings=SimilaritySettings(**rule))
    assert (last.trip, last.others.tolist()) == (5, expected)
