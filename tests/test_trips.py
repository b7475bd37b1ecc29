import numpy as np
import pytest
from layers import column, fix_layer, rows_of, run
from walks import START, daily, noisy, rest, then, tracks, walk

from wander.wander_plugin.tracks.settings import TripSettings
from wander.wander_plugin.tracks.trips import split_trips
from wander.wander_plugin.wandering.history import earlier_trips

OUTING = then(rest((0, 0), 800), walk((0, 0), (800, 0)), rest((800, 0), 800), walk((800, 0), (0, 0)), rest((0, 0), 800))


def test_trips_run_between_stays():
    result = run("splittrips", "TRIPS", "OUTPUT", INPUT=fix_layer(OUTING))
    trips = rows_of(result["TRIPS"])
    assert [(row["person"], row["trip"], row["mode"]) for row in trips] == [("1", 1, "walk"), ("1", 2, "walk")]
    assert [row["start_time"] - START for row in trips] == pytest.approx([800, 2240], abs=8)
    assert [row["length_m"] for row in trips] == pytest.approx([800, 800], abs=21)
    assert [row["speed_mps"] for row in trips] == pytest.approx([1.25, 1.25], rel=1e-3)
    labels = column(result["OUTPUT"], "trip")
    assert len(labels) == len(OUTING)
    assert [labels.count(row["trip"]) for row in trips] == [row["fixes"] for row in trips]
    assert labels[0] is None


@pytest.mark.parametrize(("silence", "trips"), [(600, 1), (601, 2)])
def test_a_longer_gap_splits(silence, trips):
    rows = np.vstack((walk((0, 0), (500, 0)), walk((1200, 0), (1700, 0), start=START + 400 + silence)))
    assert len(split_trips(tracks(rows))) == trips


def test_radius_zero_splits_at_gaps_only():
    assert len(split_trips(tracks(OUTING), TripSettings(stay_radius_m=0))) == 1


@pytest.mark.parametrize("every", [1, 5, 10])
@pytest.mark.parametrize("shape", [[(0, 0), (45, 0)], [(0, 0), (30, 0), (30, 30), (0, 30)]], ids=["pacing", "laps"])
def test_walking_within_the_radius_is_no_stay(shape, every):
    rows = noisy(walk((-400, 0), *shape * 10, (400, 0), every=every), 2)
    trips = split_trips(tracks(rows))
    assert np.diff(trips.offsets).tolist() == [len(rows)]


@pytest.mark.parametrize(("every", "metres"), [(1, 5), (5, 10), (30, 10)])
def test_jitter_at_rest_makes_no_trip(every, metres):
    assert len(split_trips(tracks(noisy(rest((0, 0), 6 * 3600, every), metres)))) == 0


def test_mode_is_given_or_guessed_and_fields_are_carried():
    rows = daily(*(walk((0, 0), (600 * speed, 0), speed=speed, every=10) for speed in (1.2, 4.5, 14, 14)))
    said = [None] * 183 + ["walk"] * 10 + ["Bus"] * 51
    fixes = fix_layer(
        rows, how=("string", said), note=("string", [f"n{i}" for i in range(244)]), mode=("int", [7] * 244)
    )
    trips = run("splittrips", "TRIPS", INPUT=fixes, MODE_FIELD="how", CARRY_FIELDS=["note", "mode"])["TRIPS"]
    assert column(trips, "mode") == ["walk", "bike", "vehicle", "Bus"]
    assert column(trips, "note") == ["n0", "n61", "n122", "n183"]
    assert column(trips, "source_mode") == [7] * 4


def test_given_trips_keep_their_labels_and_may_overlap():
    rows = np.vstack((walk((0, 0), (500, 0), start=START + 4), walk((0, 9000), (300, 9000))))
    trips = run("splittrips", "TRIPS", INPUT=fix_layer(rows, id=("string", ["01"] * 51 + ["b"] * 31)), TRIP_FIELD="id")
    assert [(row["trip"], round(row["length_m"], -1)) for row in rows_of(trips["TRIPS"])] == [("b", 300), ("01", 500)]


def test_history_holds_no_trip_that_is_still_going_on():
    spans = [(0, 10), (20, 100), (30, 40), (50, 60), (100, 120)]
    rows = np.array([(time + START, trip, time) for trip, span in enumerate(spans) for time in span], dtype=float)
    history = earlier_trips(tracks(rows, trip=rows[:, 1].astype(int)))
    assert history.stop.tolist() == [0, 1, 1, 1, 4]


@pytest.mark.parametrize("every", [1, 10, 30])
def test_a_silent_stay_between_steady_walks_ends_the_trip(every):
    there, onward = walk((0, 0), (900, 0), every=every), walk((900, 0), (1800, 0), every=every, start=START + 1200)
    trips = split_trips(tracks(np.vstack((there, onward))))
    assert trips.length_m == pytest.approx([900, 900], abs=40)


@pytest.mark.parametrize("every", [1, 10])
def test_a_short_halt_between_steady_walks_is_a_stay_if_asked_for(every):
    rows = then(walk((0, 0), (900, 0), every=every), rest((900, 0), 100, every), walk((900, 0), (1800, 0), every=every))
    assert len(split_trips(tracks(noisy(rows, 1)), TripSettings(stay_duration_s=90))) == 2
