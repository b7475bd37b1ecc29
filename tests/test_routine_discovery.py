import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
from event_logs import DAY, HOUR, MONDAY, Planted, columns, noise, plant, simulate
from hypothesis import given
from hypothesis import strategies as st

from wander.wander_plugin.errors import WanderError
from wander.wander_plugin.routines import coding
from wander.wander_plugin.routines.candidates import MAX_CANDIDATES, maximal_episodes, propose
from wander.wander_plugin.routines.diary import diary_of
from wander.wander_plugin.routines.discovery import find_routines
from wander.wander_plugin.routines.events import EventRows, clean_events
from wander.wander_plugin.routines.found import discover_routines
from wander.wander_plugin.routines.matching import complete_occurrences
from wander.wander_plugin.routines.settings import DiscoverSettings
from wander.wander_plugin.tracks.settings import TimeSettings

TEA = ("kettle", "cup", "milk")


def events_of(log, **times):
    return clean_events(EventRows(*columns(log)), TimeSettings(**times))


def diary(log):
    return diary_of(events_of(log), 0, 3600)


def found_in(log, **times):
    table = discover_routines(events_of(log, **times)).routines
    return [dict(zip(table.columns, row)) for row in zip(*table.columns.values())]


def every(starts, names=TEA):
    return [(start + 120 * step, name) for start in starts for step, name in enumerate(names)]


@given(st.lists(st.integers(0, 60), max_size=25), st.integers(0, 15), st.integers(1, 5))
def test_maximal_episodes_are_the_windows_that_no_other_contains(times, span, capacity):
    times = sorted(times)
    windows = [(i, j) for i in range(len(times)) for j in range(i, len(times))]
    fitting = {(i, j) for i, j in windows if times[j] - times[i] <= span and j - i < capacity}
    maximal = sorted((i, j - i + 1) for i, j in fitting if not {(i - 1, j), (i, j + 1)} & fitting)
    assert list(zip(*maximal_episodes(np.array(times, dtype=float), span, capacity))) == maximal


def test_an_intersection_is_a_candidate_though_it_is_never_a_whole_episode():
    log = [event for day in range(12) for event in every([MONDAY + day * DAY], (*TEA, f"other {day}"))]
    own = diary(log)
    assert {*own.names[list(propose(own.time, own.name, DiscoverSettings())[0])]} == {*TEA}


def test_the_candidates_are_bounded_however_rich_the_log():
    rng = np.random.default_rng(1)
    sets = [rng.choice(200, 8, replace=False) for _ in range(300)]
    name = np.concatenate([rng.permutation(sets[index % 300])[:7] for index in range(6000)])
    time = np.arange(len(name)) // 7 * 7200.0 + np.arange(len(name)) % 7
    assert MAX_CANDIDATES == 1776
    assert 100 < len(propose(time, name, DiscoverSettings())) <= MAX_CANDIDATES


@given(st.lists(st.tuples(st.integers(0, 40), st.sampled_from("abc")), min_size=3, max_size=20))
def test_complete_occurrences_fit_the_span_and_are_found_if_there_are_any(log):
    own = diary([(MONDAY + time, name) for time, name in log])
    found = complete_occurrences(own, own.by_name, 6)
    assert (own.name[found] == np.arange(len(own.names))).all()
    assert (np.ptp(own.time[found], axis=1) <= 6).all()
    assert (found.min(axis=1)[1:] > found.max(axis=1)[:-1]).all()
    assert bool(len(found)) == any(np.ptp(own.time[list(each)]) <= 6 for each in product(*own.by_name))


@pytest.mark.parametrize(
    ("intervals", "first_day", "timing"),
    [
        ([24], 0, "every day at about 09:"),
        ([168], 2, "every Wednesday at about 09:"),
        ([72, 96], 1, "every Tuesday and Friday at about 09:"),
        ([24, 24, 24, 24, 72], 0, "every Monday, Tuesday, Wednesday, Thursday and Friday at about 09:"),
        ([48], 0, "every 48 h at about 09:"),
        ([48, 72], 0, "every "),
        ([12], 0, "every 12 h at about 09:"),
        ([36], 0, "every 36 h"),
    ],
)
def test_a_routine_is_found_with_its_timing_among_as_much_noise(intervals, first_day, timing):
    planted = Planted(("e01", "e02", "e03"), intervals, first_day * DAY + 9.5 * HOUR, shuffled=True)
    (routine,) = found_in(simulate(np.random.default_rng(3), [planted], 63))
    assert {*routine["events"].split(", ")} == {*planted.names}
    assert routine["period_h"] == sum(intervals)
    assert sorted(map(int, routine["intervals_h"].split(","))) == sorted(intervals)
    assert routine["timing"].startswith(timing)
    assert routine["spread_s"] == pytest.approx(600, rel=0.5)
    assert 0 < routine["compression"] < 1


@pytest.mark.parametrize("noise_ratio", [0, 1])
def test_an_episode_without_a_timing_has_no_period(noise_ratio):
    (routine,) = found_in(simulate(np.random.default_rng(4), [Planted(TEA, None, 0)], 56, noise_ratio=noise_ratio))
    assert (routine["events"], routine["usual_time"]) == ("kettle, cup, milk", None)
    assert math.isnan(routine["period_h"])


@pytest.mark.parametrize("seed", range(12))
def test_noise_alone_gives_no_routine(seed):
    rng = np.random.default_rng(seed)
    log = noise(rng, (80, 800, 5000)[seed % 3], 42, (2, 8, 30, 5)[seed % 4], ((0, 24), (8, 22))[seed % 2])
    assert found_in(log) == []
    assert found_in([(time // HOUR * HOUR, name) for time, name in log]) == []
    assert found_in([(time + 300 * DAY * (time > MONDAY + 20 * DAY), name) for time, name in log]) == []


def test_the_same_events_morning_and_evening_are_two_daily_routines():
    starts = [MONDAY + day * DAY + hour * HOUR + day % 5 * 200 for day in range(21) for hour in (8, 18)]
    assert sorted((each["usual_time"], each["period_h"]) for each in found_in(every(starts))) == [
        ("08:06", 24),
        ("18:06", 24),
    ]


def test_two_routines_at_one_time_are_told_apart_by_their_skips():
    planted = [Planted(TEA, [24], 8 * HOUR), Planted(("radio", "blinds"), [24], 8.2 * HOUR)]
    found = found_in(simulate(np.random.default_rng(5), planted, 56, skipped=0.12))
    assert sorted(each["events"] for each in found) == ["kettle, cup, milk", "radio, blinds"]


def test_a_routine_around_midnight_is_one_routine():
    (routine,) = found_in(every([MONDAY + day * DAY + (day % 5 - 2) * 600 for day in range(1, 21)]))
    assert (routine["usual_time"], routine["occurrences"], routine["missed"]) == ("00:00", 20, 0)


def test_missed_occurrences_are_listed_but_not_those_of_a_long_outage():
    days = [day for day in range(60) if day not in (4, 9) and not 20 <= day < 40]
    table = discover_routines(events_of(every([MONDAY + day * DAY + 8 * HOUR for day in days]))).occurrences
    missed = table["status"] == "missed"
    assert table["due_time"][missed].tolist() == [MONDAY + day * DAY + 8 * HOUR for day in (4, 9)]
    assert np.isnan(table["start_time"][missed]).all()
    assert (table["end_time"] - table["start_time"])[~missed].tolist() == [240] * len(days)


def test_summer_time_does_not_move_a_routine():
    change = 1_711_846_800  # 2024-03-31 01:00 UTC
    starts = [(start := MONDAY + day * DAY + 7 * HOUR) - HOUR * (start > change) for day in range(75, 105)]
    (routine,) = found_in(every(starts), time_zone="Europe/Berlin")
    assert (routine["usual_time"], routine["spread_s"], routine["occurrences"]) == ("08:00", 0, 30)


def decoded(own, description):
    """Written from the documentation, with nothing but the description and the recorded days."""
    starts = description.starts_s.tolist()
    if timing := description.timing:
        turns = range(int((own.first_day - 20) * DAY // timing.period_s), int(own.time[-1] // timing.period_s) + 30)
        days = {own.first_day + day for day in np.flatnonzero(own.recorded)}
        slots = [
            at for turn in turns for phase in timing.phases_s if (at := turn * timing.period_s + phase) // DAY in days
        ]
        assert len(slots) == len(description.occurred)
        starts = [slot + late for slot, late in zip(np.compress(description.occurred, slots), starts)]
    rows = zip(starts, description.delays_s.tolist())
    return [(start + delay, name) for start, row in rows for name, delay in zip(description.names, row) if delay >= 0]


@pytest.mark.parametrize("seed", range(8))
def test_the_description_is_lossless(seed):
    rng = np.random.default_rng(seed)
    own = diary([event for event in simulate(rng, plant(rng), 42) if rng.random() > 0.05])
    routines = find_routines(own)
    assert len(routines) >= 4
    taken = np.concatenate([each.occurrences[each.occurrences >= 0] for each in routines])
    leftover = zip(np.delete(own.time, taken), np.delete(own.name, taken))
    events = [*leftover, *(event for each in routines for event in decoded(own, each.description))]
    assert Counter(events) == Counter(zip(own.time, own.name))
    assert all((each.description.starts_s % 1 == 0).all() for each in routines)


def test_the_codes_have_room_for_every_value():
    """Kraft's inequality: otherwise a saving could be had for nothing."""
    seconds = np.arange(-2 * DAY, 2 * DAY, dtype=float)
    assert (2 ** -coding.deviation_bits(seconds, 900.0)).sum() == pytest.approx(1)
    assert sum(math.comb(30, chosen) * 2 ** -coding.flag_bits(chosen, 30) for chosen in range(31)) <= 1
    assert (2 ** -coding.cycle_bits(np.arange(1, 15)) * 2 ** np.where(np.arange(14), np.arange(1, 15), 0)).sum() <= 1
    background = coding.Background(diary(noise(np.random.default_rng(0), 500, 2, awake=(9, 13))))
    assert (2 ** -background.time_bits(seconds[: 2 * DAY])).sum() == pytest.approx(1)


def test_a_field_of_readings_is_refused():
    with pytest.raises(WanderError, match="600 different events"):
        found_in([(MONDAY + 60 * index, str(index % 600)) for index in range(3000)])


def test_an_unbroken_chain_of_overlapping_occurrences_is_thinned_not_lost():
    own = diary([(MONDAY + 60 * index, "ab"[index % 2]) for index in range(3000)])
    assert len(complete_occurrences(own, own.by_name, 600)) >= 1000
