import json
from pathlib import Path

import numpy as np
import pytest
from event_logs import DAY, HOUR, MONDAY, Planted, columns, plant, simulate, simulate_anomalies
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import poisson

from wander.wander_plugin.errors import WanderError
from wander.wander_plugin.routines.chance import usual_count
from wander.wander_plugin.routines.checks import check_routines
from wander.wander_plugin.routines.events import EventRows, clean_events
from wander.wander_plugin.routines.found import discover_routines
from wander.wander_plugin.routines.learning import learn_routines
from wander.wander_plugin.routines.settings import CheckSettings, DiscoverSettings, LearnSettings
from wander.wander_plugin.routines.storage import models_text, read_models

VERSION_1 = Path(__file__).parent / "data" / "routines_v1.json"
TEA, PILLS = ("kettle", "cup", "milk", "chair"), ("pill box", "tap")


def events_of(log):
    return clean_events(EventRows(*columns(log)))


def doing(day, hour, names, step_s=120):
    return [(MONDAY + day * DAY + round(hour * HOUR) + step * step_s, name) for step, name in enumerate(names)]


def ordinary(day):
    """Tea at about 08:00 with pills taken meanwhile, and a radio that keeps no hours."""
    hour = 8 + (day % 5 - 2) / 10
    return doing(day, hour, TEA), doing(day, hour + 0.015, PILLS), doing(day, 10 + day * 7.3 % 12, ["radio"])


def labelled(parts, labels, **settings):
    log = [event for each in parts for event in each]
    column = np.array([label for each, label in zip(parts, labels) for _ in each], dtype=object)
    return learn_routines(events_of(log), LearnSettings(**settings), labels=column).models


def month():
    return labelled([each for day in range(30) for each in ordinary(day)], ["Tea", "Pills", None] * 30)


@pytest.fixture(scope="module", params=["learned", "version 1"])
def models(request):
    return month() if request.param == "learned" else read_models(VERSION_1)


def breaks(models, log, **settings):
    checks = check_routines(events_of(log), models, CheckSettings(**settings)).checks
    rows = zip(*(checks[name] for name in ("date", "routine", "status", "reason")))
    return [row for row in rows if row[2] != "completed"]


def week(tea):
    """On the fourth day this is done in place of the tea."""
    days = [ordinary(day) if day != 3 else (tea, *ordinary(day)[1:]) for day in range(7)]
    return [event for day in days for each in day for event in each]


def test_two_behaviours_at_once_are_both_completed(models):
    checked = check_routines(events_of(week(ordinary(3)[0])), models)
    assert checked.checks["routine"].tolist() == ["Tea", "Pills"] * 7
    assert {*checked.checks["status"]} == {"completed"}
    assert checked.days["score"].tolist() == [0] * 7
    assert checked.checks["membership"][4] == 1


@pytest.mark.parametrize(
    ("tea", "routine", "status", "reason"),
    [
        ([], "Tea", "missed", "Due at about 08:00, and not done."),
        (doing(3, 8, TEA[:2]), "Tea", "aborted", "Began at 08:00, but without milk and chair within 30 min."),
        (
            doing(3, 8, ("cup", "kettle", "milk", "chair")),
            "Tea",
            "out_of_order",
            "Done in the order cup, kettle, milk, chair; usually kettle, cup, milk, chair.",
        ),
        (doing(3, 3, TEA), "Tea", "mistimed", "Began at 03:00, 5.0 h earlier than the usual 08:00."),
        (doing(3, 8, TEA) + doing(3, 9, TEA), "Tea", "repeated", "Done at 09:00 as well as at about the usual 08:00."),
        (doing(3, 8, (*TEA, "chair")), "Tea", "repeated", "chair took place 2 times; usually once."),
        (
            doing(3, 8, TEA) + doing(3, 15, ["pill box"]),
            "Pills",
            "repeated",
            "pill box took place once more, on its own, at 15:00.",
        ),
        (
            doing(3, 8, TEA) + doing(3, 2.5, ["front door", "radio"]),
            "Quiet night",
            "mistimed",
            "Active in the night from 02:30: 2 events (front door and radio) within 30 min; usually none.",
        ),
    ],
)
def test_each_break_is_named_and_explained(models, tea, routine, status, reason):
    assert breaks(models, week(tea)) == [("2024-01-04", routine, status, reason)]
    days = check_routines(events_of(week(tea)), models).days
    assert days[status].tolist() == days["breaks"].tolist() == [0, 0, 0, 1, 0, 0, 0]
    assert days["score"][3] == 1 / days["checks"][3]


def test_a_slow_routine_and_one_logged_to_the_hour_are_no_breaks(models):
    assert breaks(models, week(doing(3, 8, TEA, step_s=500))) == []
    assert breaks(models, week(doing(3, 8, TEA, step_s=0))) == []


def test_days_without_events_and_the_ends_of_the_log_are_not_misses(models):
    log = [event for event in week(ordinary(3)[0]) if (event[0] - MONDAY) // DAY != 3]
    checked = check_routines(events_of(log[6:] + doing(7, 6.5, ["radio"])), models)
    assert {*checked.checks["status"]} == {"completed"}
    assert np.flatnonzero(np.isnan(checked.days["score"])).tolist() == [3]
    assert "no score: 1" in checked.warnings[0]


def test_the_automaton_counts_each_action_at_each_step():
    orders = [("a", "b", "c")] * 12 + [("b", "a", "c")] * 4 + [("a", "c")] * 4
    models = labelled([doing(day, 8, names) for day, names in enumerate(orders)], ["x"] * 20)
    (behaviour,) = models.people["1"].behaviours
    assert [(each.name, each.optional) for each in behaviour.actions] == [("a", False), ("b", True), ("c", False)]
    assert behaviour.steps.tolist() == [[0.8, 0.2, 0], [0.2, 0.6, 0], [0, 0, 1]]
    later = [event for day, names in enumerate(["ac", "bac", "cba", "abc"]) for event in doing(day, 8, names)]
    assert [(row[0], row[2]) for row in breaks(models, later)] == [("2024-01-03", "out_of_order")]


@pytest.mark.parametrize("scheduled", [True, False])
def test_the_membership_wraps_at_midnight(scheduled, tmp_path):
    models = labelled([doing(day, (day % 5 - 2) / 6, PILLS) for day in range(1, 31)], ["Pills"] * 30)
    document = json.loads(models_text(models))
    entry = document["people"]["1"]["behaviours"][0]
    assert entry["usual_time"] == "00:00"
    entry.update({"spread_s": 1800} if scheduled else {"spread_s": 1800, "schedule": None})
    (tmp_path / "m.json").write_text(json.dumps(document))
    log = doing(1, -0.5, PILLS) + doing(2, 0.5, PILLS) + doing(3, 0, PILLS)
    checks = check_routines(events_of(log), read_models(tmp_path / "m.json")).checks
    assert checks["membership"] == pytest.approx(np.exp([-0.5, -0.5, 0]))


def test_one_label_at_two_times_of_day_is_two_behaviours():
    parts = [doing(day, hour + day % 3 / 10, ["pill box"]) for day in range(28) for hour in (8, 18)]
    models = labelled(parts, ["Pills"] * 56)
    assert sorted(each.timing.usual_time for each in models.people["1"].behaviours) == ["08:06", "18:06"]
    assert [row[2:] for row in breaks(models, [event for each in parts[:5] + parts[6:9] for event in each])] == [
        ("missed", "Due at about 18:06, and not done.")
    ]


def test_a_behaviour_without_a_schedule_is_never_missed_but_can_be_aborted():
    models = learn_routines(events_of(simulate(np.random.default_rng(2), [Planted(TEA, None, 0)], 56))).models
    log = doing(0, 12, TEA) + doing(4, 15, TEA[:3]) + doing(8, 11, TEA)
    assert [row[2] for row in breaks(models, log)] == ["aborted"]


def test_a_routine_that_is_often_skipped_is_not_missed():
    log = simulate(np.random.default_rng(2), [Planted(TEA, [24], 9 * HOUR)], 56, skipped=0.45, noise_ratio=3)
    models = learn_routines(events_of(log)).models
    assert [(each.scheduled, each.expected) for each in models.people["1"].behaviours] == [(True, False)]
    assert "missed" not in {row[2] for row in breaks(models, log)}


def test_adaptation_follows_a_slow_drift_but_not_a_jump():
    log = [event for day in range(100) for event in doing(day, 8 + day / 60 + 3 * (day == 70), TEA + PILLS, 20)]
    assert len({row[0] for row in breaks(month(), log)}) > 50
    assert {row[0] for row in breaks(month(), log, adaptation=0.05)} == {"2024-03-11"}
    adapted = check_routines(events_of(log), month(), CheckSettings(adaptation=0.05)).adapted
    assert "09:15" < adapted.people["1"].behaviours[1].timing.usual_time < "09:39"


def test_most_anomalies_are_found_and_few_normal_days_flagged():
    anomalous, normal = [], []
    for seed in range(500, 508):
        rng = np.random.default_rng(seed)
        planted = plant(rng)
        models = learn_routines(events_of(simulate(rng, planted, 42))).models
        log, kinds = simulate_anomalies(rng, planted, 56)
        for day, score in enumerate(check_routines(events_of(log), models).days["score"]):
            (anomalous if day in kinds else normal).append(score > 0)
    assert np.mean(anomalous) >= 0.9
    assert np.mean(normal) <= 0.05


@pytest.mark.parametrize("mean", [0.001, 0.3, 4, 900])
def test_the_usual_count_is_the_poisson_quantile(mean):
    assert usual_count(mean, 0.005) == poisson.ppf(0.995, mean)


@pytest.mark.parametrize("seed", range(6))
def test_models_come_back_from_their_file_unchanged(seed, tmp_path):
    rng = np.random.default_rng(seed)
    events = events_of(simulate(rng, plant(rng, routines=6), 42))
    models = learn_routines(events).models
    (tmp_path / "m.json").write_text(models_text(models))
    read = read_models(tmp_path / "m.json")
    before, after = (check_routines(events, each).checks for each in (models, read))
    for name in ("routine", "status", "reason", "due_time"):
        np.testing.assert_equal(before[name], after[name])


def edited(tmp_path, **changes):
    document = json.loads(VERSION_1.read_text(encoding="utf-8"))
    document["people"]["1"]["behaviours"][1].update(changes)
    (tmp_path / "m.json").write_text(json.dumps(document), encoding="utf-8-sig")
    return read_models(tmp_path / "m.json")


def test_edits_take_effect(tmp_path):
    assert breaks(edited(tmp_path, expected=False), week([])) == []
    assert breaks(edited(tmp_path, any_order=True), week(doing(3, 8, TEA[::-1]))) == []
    assert len(breaks(edited(tmp_path, usual_time="9:30"), week(ordinary(3)[0]))) == 7
    others = ["monday", "Tuesday", "Wednesday", "Friday", "Saturday", "Sunday"]
    assert breaks(edited(tmp_path, schedule={"weekdays": others}), week([])) == []
    shorter = edited(tmp_path, steps=None, actions=[{"name": "kettle"}, {"name": "cup"}])
    assert breaks(shorter, week(doing(3, 8, TEA[:2]))) == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"usual_time": "8 am"}, "'usual_time' must be a time"),
        ({"spread_s": 0}, "'spread_s' must be a number"),
        ({"expected": "false"}, "'expected' must be true or false"),
        ({"expectd": False}, "'expectd' is not known"),
        ({"schedule": {"weekdays": ["Montag"]}}, "days such as Monday"),
        ({"schedule": {"from": "2024-01-01", "intervals_h": [0]}}, "'intervals_h' must be a number"),
        ({"actions": [{"name": "cup", "optional": True}]}, "an action that is not optional"),
        ({"steps": [{"mug": 1}] * 4}, "'mug', which is none of its actions"),
        ({"actions": [{"name": "cup"}]}, "one step for each action"),
    ],
)
def test_a_mistaken_edit_is_named_with_its_place(tmp_path, change, message):
    with pytest.raises(WanderError, match=f"person 1: behaviour 'Tea': .*{message}"):
        edited(tmp_path, **change)


def test_events_that_the_models_do_not_know_are_refused_not_scored(models):
    with pytest.raises(WanderError, match="same EVENT_FIELD"):
        check_routines(events_of(doing(0, 8, "xy") + doing(3, 8, "xy")), models)


@given(
    st.lists(
        st.tuples(st.integers(0, 9), st.sampled_from([0, 0.01, 8, 8.1, 23.99]), st.sampled_from(["a", "ab", "cab"]))
    ),
    st.sampled_from([0, 60, 5000]),
    st.booleans(),
)
def test_any_small_log_goes_through_all_steps(parts, length_s, with_labels):
    time, name = columns([event for day, hour, names in parts for event in doing(day, hour, names, 30)])
    events = clean_events(EventRows(time, name, end=time + length_s))
    lenient = DiscoverSettings(min_occurrences=3, min_saving_bits=0)
    found = discover_routines(events, lenient)
    assert found.routines["occurrences"].sum() + found.routines["missed"].sum() == len(found.occurrences)
    labels = np.full(len(time), "x") if with_labels else None
    if (models := learn_routines(events, LearnSettings(discover=lenient), labels=labels).models).people:
        assert json.loads(models_text(models))["version"] == 1
        checked = check_routines(events, models, CheckSettings(adaptation=0.5))
        assert np.nansum(checked.days["breaks"]) == (checked.checks["status"] != "completed").sum()
        assert checked.days["events"].sum() == len(events.time)
        assert not (checked.days["score"] > 1).any()


def test_a_burst_of_very_many_sensors_gives_a_file_that_opens(tmp_path):
    log = [event for day in range(8) for event in doing(day, 8, [f"s{n}" for n in range(70)], 1)]
    (tmp_path / "m.json").write_text(models_text(learn_routines(events_of(log)).models))
    assert sum(len(each.actions) for each in read_models(tmp_path / "m.json").people["1"].behaviours) == 70


def test_a_night_in_bed_is_not_mistaken_for_the_day_between_two_nights():
    start = MONDAY + np.arange(40) * DAY + 20 * HOUR + np.arange(40) % 5 * 600.0
    events = clean_events(EventRows(start, np.full(40, "bed"), end=start + 13 * HOUR))
    checks = check_routines(events, learn_routines(events, stretches=events).models).checks
    assert checks["status"].tolist() == ["completed"] * 40
    assert (checks["end_time"] - checks["start_time"]).tolist() == [13 * HOUR] * 40


def test_another_spelling_of_a_name_is_no_break(models):
    log = week(doing(3, 8, ("Kettle", "cup.", " \uff4dilk", "chair")))
    assert breaks(models, log) == breaks(models, [(time, name.upper()) for time, name in log]) == []
    assert "3 in all" in events_of(log).warnings[0]
    assert "'Kettle' as 'kettle'" in events_of(log).warnings[0]
