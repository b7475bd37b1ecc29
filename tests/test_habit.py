"""The default detector: what it must find, and what it must leave alone."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from walks import DAY, START, daily, noisy, rest, then, tracks, walk

from wander.wander_plugin.tracks.trips import split_trips
from wander.wander_plugin.wandering.detection import Detection
from wander.wander_plugin.wandering.settings import DetectSettings

HOME, CORNER, SHOP, SPOT = (0, 0), (1000, 0), (1000, 400), (500, 0)
BLOCK = [(600, 0), (600, 80), (500, 80), SPOT]
TANGLE = [(540, 50), (470, 70), (530, 130), (560, 60), (620, 110), (590, 30), (520, 90), (450, 20), (480, -50), SPOT]
DETOUR = [(500, 250), (700, 250), (700, 0)]
EPISODES = {"detour": DETOUR, "lapping": BLOCK * 3, "pacing": [(500, 120), SPOT] * 2, "random": TANGLE}


def to_shop(*by, every=5.0, speed=1.25):
    return walk(HOME, SPOT, *by, CORNER, SHOP, every=every, speed=speed)


def with_rest(seconds, noise_m, seed, every=5.0):
    sitting = noisy(rest(SPOT, seconds, every), noise_m, seed)
    return then(walk(HOME, SPOT, every=every), sitting, walk(SPOT, CORNER, SHOP, every=every))


def detect(*days, noise_m=3.0, at=(10, 50), past=None, seed=0, **options):
    def trips(rows):
        return split_trips(tracks(noisy(rows, noise_m, seed), at))

    baseline = None if past is None else trips(daily(*past) - np.array([400 * DAY, 0, 0]))
    found = Detection(trips(daily(*days)), DetectSettings(**options), baseline)
    return found.scores(), found.episodes()


def usual(count=12, **options):
    return [to_shop(**options)] * count


def flags(*days, **options):
    return detect(*days, **options)[0]["wandering"].astype(bool).tolist()


@pytest.mark.parametrize("every", [1, 5, 15])
@pytest.mark.parametrize("kind", EPISODES)
def test_each_kind_is_found_named_and_timed(kind, every):
    scores, episodes = detect(*usual(every=every), to_shop(*EPISODES[kind], every=every))
    assert scores["wandering"].tolist() == [0] * 12 + [1]
    assert scores["score"][:-1].max() < 0.3
    assert episodes["kind"].tolist() == [kind]
    length_m = np.hypot(*np.diff([SPOT, *EPISODES[kind]], axis=0).T).sum()
    true = START + 12 * DAY + np.array([500, 500 + length_m]) / 1.25
    found = np.array([episodes["start_time"][0], episodes["end_time"][0]])
    overlap = (min(true[1], found[1]) - max(true[0], found[0])) / (max(true[1], found[1]) - min(true[0], found[0]))
    assert overlap > 0.75


def test_the_evidence_is_what_happened():
    def only(kind):
        episodes = detect(*usual(), to_shop(*EPISODES[kind]), noise_m=0)[1]
        return {name: column[0] for name, column in episodes.columns.items()}

    assert only("pacing")["reason"] == "4 passes over the same 120 m"
    assert (only("lapping")["passes"], only("lapping")["pass_m"]) == (3, pytest.approx(360, rel=0.05))
    assert (only("detour")["route_trips"], only("detour")["extra_m"]) == (12, pytest.approx(500, rel=0.05))
    assert only("random")["turns"] == pytest.approx(10, abs=1)


@pytest.mark.parametrize("kind", ["lapping", "pacing"])
def test_loops_need_no_history(kind):
    scores, episodes = detect(to_shop(*EPISODES[kind]))
    assert (scores["status"][0], scores["wandering"][0], episodes["kind"].tolist()) == ("loops_only", 1, [kind])
    assert np.isnan(scores["unfamiliar_share"][0])


def test_five_earlier_trips_are_enough_for_a_detour():
    assert [flags(*usual(count), to_shop(*DETOUR))[-1] for count in (4, 5)] == [False, True]


def test_the_share_on_unfamiliar_ground():
    scores = detect(*usual(), to_shop(*DETOUR), walk((0, 3000), (800, 3000)))[0]
    assert scores["unfamiliar_share"][-3:] == pytest.approx([0, 700 / 1900, 1], abs=0.05)


def circle(radius_m, laps):
    angles = np.linspace(0, 2 * np.pi * laps, 24 * laps + 1)
    return list(zip(500 + radius_m * np.sin(angles), radius_m * (1 - np.cos(angles))))


@pytest.mark.parametrize(
    ("kind", "corners", "every"),
    [("pacing", [(540, 0), SPOT] * 10, 5), ("pacing", [(590, 0), SPOT] * 5, 30), ("lapping", circle(15, 9), 5)],
)
def test_small_loops_are_not_lost_as_stays(kind, corners, every):
    scores, episodes = detect(to_shop(*corners, every=every))
    assert (len(scores), episodes["kind"].tolist()) == (1, [kind])


@pytest.mark.parametrize("every", [1, 5, 15, 30])
@pytest.mark.parametrize("seconds", [100, 240, 1800])
def test_jitter_while_sitting_is_no_alarm(seconds, every):
    sitting = [with_rest(seconds, noise_m, seed, every) for seed, noise_m in enumerate((5, 10, 15))]
    assert not any(flags(*usual(6, every=every), *sitting))


def spiked():
    rows = to_shop()
    rows[90, 2] += 250
    return rows


def with_gap():
    rows = to_shop()
    return rows[(rows[:, 1] < 700) | (rows[:, 2] > 250)]


INNOCENT = {
    "a spike": spiked(),
    "a gap across a corner": with_gap(),
    "the route backwards": walk(SHOP, CORNER, HOME),
    "straight to somewhere new": walk(HOME, (300, 0), (300, -900), (900, -900)),
    "to somewhere new and back": walk(HOME, (300, 0), (300, -700), (300, 0), HOME),
    "going back for something": to_shop((200, 0)),
    "a short errand": then(walk(HOME, SPOT, (500, 200)), rest((500, 200), 200), walk((500, 200), SPOT, CORNER, SHOP)),
}


@pytest.mark.parametrize("name", INNOCENT)
def test_no_alarm_for(name):
    assert not any(flags(*usual(), INNOCENT[name]))


def test_a_rarer_but_known_way_is_no_alarm():
    days = [to_shop(*DETOUR) if day in (3, 11, 19, 27) else to_shop() for day in range(28)]
    assert not any(flags(*days))


def test_a_new_way_that_is_no_longer_is_known_once_taken():
    assert flags(*usual(), *[walk(HOME, (0, 400), SHOP)] * 3)[-3:] == [True, False, False]


def test_a_habitual_loop_is_no_alarm_but_one_elsewhere_is():
    elsewhere = to_shop(*[(800, 0), (800, 100)] * 3, (800, 0))
    assert flags(*[to_shop(*BLOCK * 2)] * 8, elsewhere)[3:] == [False] * 5 + [True]


@pytest.mark.parametrize("kind", EPISODES)
def test_wandering_that_recurs_stays_flagged(kind):
    assert flags(*usual(), *[to_shop(*EPISODES[kind])] * 12)[12:] == [True] * 12


@pytest.mark.parametrize(("kind", "days"), [("detour", 30), ("lapping", 180)])
def test_what_has_gone_on_for_long_becomes_habit(kind, days):
    again = [to_shop(*EPISODES[kind]) + np.array([day * DAY, 0, 0]) for day in (0, 1, 2, days - 10, days + 10)]
    assert flags(*usual(), *again)[-2:] == [True, False]


@pytest.mark.parametrize("kind", ["detour", "lapping"])
def test_a_history_layer_is_the_only_source_of_habits(kind):
    wandering = [to_shop(*EPISODES[kind])] * 4
    assert flags(*wandering, past=usual()) == [True] * 4
    assert flags(*wandering, past=usual() + wandering) == [False] * 4


def test_sensitivity_moves_the_flag_and_not_the_score():
    days = (*usual(), to_shop(*DETOUR))
    score = detect(*days)[0]["score"][-1]
    for factor, flagged in ((0.9, 0), (1.1, 1)):
        scores, episodes = detect(*days, sensitivity=factor / score)
        assert (scores["score"][-1], scores["wandering"][-1], len(episodes)) == (score, flagged, flagged)


@pytest.mark.parametrize(("size", "speed"), [(1, 5), (1, 11), (8, 20)])
def test_bicycles_and_cars_are_judged_too(size, speed):
    def ride(*by):
        return walk(*(size * np.array([HOME, SPOT, *by, CORNER, SHOP])), speed=speed, every=2)

    assert detect(*[ride()] * 6, ride(*DETOUR), ride(*BLOCK * 4))[1]["kind"].tolist() == ["detour", "lapping"]


@pytest.mark.parametrize("at", [None, (179.995, -17), (-70, 64.9995), (0, 0.001)])
def test_the_same_anywhere_on_earth(at):
    days = [*usual(6), *(to_shop(*corners) for corners in EPISODES.values())]
    assert sorted(detect(*days, at=at)[1]["kind"]) == list(EPISODES)


@settings(max_examples=15)
@given(st.lists(st.sampled_from([[], [], *EPISODES.values()]), min_size=7, max_size=16), st.integers(6, 15))
def test_later_trips_change_no_earlier_score(days, count):
    rows = noisy(daily(*(to_shop(*corners) for corners in days)), 4)
    whole, early = (
        Detection(split_trips(tracks(each))).scores() for each in (rows, rows[rows[:, 0] < START + count * DAY])
    )
    for name in ("score", "unfamiliar_share", "loop_m", "deviation_m"):
        np.testing.assert_allclose(whole[name][: len(early)], early[name], atol=2e-3)


def test_one_persons_habits_do_not_excuse_anothers():
    first, second = daily(*[to_shop(*DETOUR)] * 8), daily(*usual(8), to_shop(*DETOUR))
    person = np.repeat(["a", "b"], (len(first), len(second)))
    episodes = Detection(split_trips(tracks(np.vstack((first, second)), person=person))).episodes()
    assert (episodes["person"].tolist(), episodes["kind"].tolist()) == (["b"], ["detour"])
