import json
from pathlib import Path

import numpy as np
import pytest
from event_logs import DAY, HOUR, MONDAY, Planted, live, noise
from layers import Log, column, fix_layer, qgis_process, rows_of, run, saved, table, utc
from qgis.core import QgsProcessingException
from walks import walk

FIELDS = {"TIME_FIELD": "time", "EVENT_FIELD": "event"}
TEA = Planted(("kettle", "cup", "milk"), [24], 8 * HOUR)
CLUB = Planted(("coat", "door"), [72, 96], DAY + 15 * HOUR)


def life_rows(person, planted, days=42, skipped=0.0):
    rng = np.random.default_rng(len(person))
    rows = [(person, *event, routine.names[0]) for routine, each in live(rng, planted, days, skipped) for event in each]
    return rows + [(person, *event, None) for event in noise(rng, 6 * days, days, awake=(7, 23))]


def layer_of(rows):
    return table("person:string,time:datetime,event:string,label:string", [(p, utc(t), e, k) for p, t, e, k in rows])


@pytest.fixture(scope="module")
def events():
    return layer_of(life_rows("007", [TEA, CLUB]) + life_rows("7", [CLUB]))


def test_discovery_through_qgis_process(events, tmp_path):
    saved(events, tmp_path / "events.gpkg")
    done = qgis_process(
        "wander:discoverroutines", INPUT=tmp_path / "events.gpkg", ROUTINES=tmp_path / "r.gpkg", **FIELDS
    )
    assert done.returncode == 0, done.stderr
    assert [
        tuple(row.values()) for row in rows_of(tmp_path / "r.gpkg", "person", "events", "period_h", "intervals_h")
    ] == [
        ("007", "kettle, cup, milk", 24, "24"),
        ("007", "coat, door", 168, "96, 72"),
        ("7", "coat, door", 168, "96, 72"),
    ]


def test_the_three_ways_to_learn_agree(tmp_path):
    events = layer_of(life_rows("007", [TEA, CLUB], skipped=0.1))
    occurrences = run("discoverroutines", "OCCURRENCES", INPUT=events, **FIELDS)["OCCURRENCES"]
    assert "missed" in column(occurrences, "status")
    learned = []
    for way in ({}, {"OCCURRENCES": occurrences}, {"LABEL_FIELD": "label"}):
        result = run("learnroutines", "BEHAVIOURS", INPUT=events, **FIELDS, **way, log=(log := Log()))
        learned.append(
            sorted(tuple(row.values()) for row in rows_of(result["BEHAVIOURS"], "events", "timing", "expected"))
        )
        assert log.warnings == []
    assert learned[0] == learned[1] == learned[2]
    assert [each[0] for each in learned[0]] == ["coat, door", "kettle, cup, milk"]


def test_more_and_more_forgetting_is_a_rising_trend(tmp_path):
    rng = np.random.default_rng(1)
    forgotten = {day for day in range(42, 240) if rng.random() < (day - 42) / 300}
    rows = [row for row in life_rows("ill", [TEA], 240) if not (row[3] and (row[1] - MONDAY) // DAY in forgotten)]
    events, models = layer_of(rows + life_rows("well", [TEA], 240, skipped=0.1)), str(tmp_path / "m.json")
    run("learnroutines", INPUT=events, LEARN_DAYS=42, MODELS=models, **FIELDS)
    assert json.loads(Path(models).read_text())["people"]["ill"]["behaviours"][0]["occurrences"] == 42
    checked = run("checkroutines", "CHECKS", INPUT=events, MODELS=models, SCORES=str(tmp_path / "s.csv"), **FIELDS)
    missed = [row for row in rows_of(checked["CHECKS"]) if (row["person"], row["status"]) == ("ill", "missed")]
    assert {(row["due_time"] - MONDAY) // DAY for row in missed} == forgotten
    trend = run("scoretrend", "TREND", INPUT=checked["SCORES"])["TREND"]
    assert rows_of(trend, "person", "verdict") == [
        {"person": "ill", "verdict": "rising"},
        {"person": "well", "verdict": "stable"},
    ]


def test_room_visits_chain_in_with_their_ends_and_their_local_time():
    rng, rows = np.random.default_rng(0), []
    for day in range(21):
        up, down = MONDAY + day * DAY + (np.array([5, 21]) + rng.normal(0, 0.2, 2)) * HOUR
        cuts = [up, up + 600, up + 1500, down, MONDAY + (day + 1) * DAY + 4 * HOUR]
        rows += zip(cuts, cuts[1:], ("bath", "kitchen", "living", "bedroom"))
    rows = [("ann", room, utc(a), utc(b), b - a, 7200) for (a, _, room), (b, _, _) in zip(rows, rows[1:])]
    visits = table(
        "person:string,room:string,start_time:datetime,end_time:datetime,duration_s:double,utc_offset_s:int", rows
    )
    found = rows_of(
        run("discoverroutines", "ROUTINES", INPUT=visits, TIME_FIELD="start_time", EVENT_FIELD="room")["ROUTINES"]
    )
    assert [(row["person"], row["events"]) for row in found] == [
        ("ann", "bedroom ends, bath, kitchen, living"),
        ("ann", "living ends, bedroom"),
    ]
    assert "06:50" < found[0]["usual_time"] < "07:10"


def test_place_visits_chain_in(tmp_path):
    """At the club on Tuesdays and Fridays, but for one Friday; and at home for days on end."""
    time = np.arange(0, 56 * DAY, 600)
    day, hour = time // DAY, time % DAY / HOUR
    out = np.isin(day % 7, (1, 4)) & (hour >= 15) & (hour < 17) & (day != 46)
    fixes = fix_layer(np.column_stack((MONDAY + time, 800.0 * out, 0 * time)))
    visits = run("findplaces", "VISITS", INPUT=fixes, TIME_ZONE="UTC")["VISITS"]
    fields = {"INPUT": visits, "TIME_FIELD": "start_time", "EVENT_FIELD": "place", "MODELS": str(tmp_path / "m.json")}
    timings = column(run("learnroutines", "BEHAVIOURS", LEARN_DAYS=42, **fields)["BEHAVIOURS"], "timing")
    assert [each[:-6] for each in timings] == ["every Tuesday and Friday at about"] * 2
    checks = rows_of(run("checkroutines", "CHECKS", **fields)["CHECKS"])
    assert {(row["date"], row["status"]) for row in checks if row["status"] != "completed"} == {
        ("2024-02-16", "missed")
    }


def test_utc_points_keep_solar_time():
    rows = [(utc(MONDAY + day * DAY), "pills") for day in range(20)]
    layer = table("time:datetime,event:string", rows, [(120, 30)] * 20)
    assert column(run("discoverroutines", "ROUTINES", INPUT=layer, **FIELDS)["ROUTINES"], "usual_time") == ["08:00"]


def test_faulty_rows_are_counted_and_change_nothing():
    clean = [(f"2024-01-{day:02d} 08:00", f"2024-01-{day:02d} 08:05", "pills") for day in range(1, 21)]
    faulty = [*clean[:1:-1], (clean[1][0], "soon", " pills "), (clean[0][0], "2023-01-01 00:00", "pills"), clean[5]]
    faulty += [("never", None, "pills"), (clean[3][0], None, None)]
    layers = (table("time:string,end_time:string,event:string", rows) for rows in (clean, faulty))
    one, other = (run("discoverroutines", "ROUTINES", INPUT=layer, **FIELDS, log=(log := Log())) for layer in layers)
    assert rows_of(one["ROUTINES"]) == rows_of(other["ROUTINES"]) != []
    for words in ("1 with no readable time (first: row 22, 'never')", "1 with no name", "1 with an exact copy"):
        assert words in log.warnings[0]
    for words in ("1 with an end before the start", "1 with an unreadable end"):
        assert words in log.warnings[1]


@pytest.mark.parametrize("count", [0, 1])
def test_nothing_found_gives_empty_tables(count):
    layer = layer_of([("a", MONDAY, "x", None)] * count)
    result = run("discoverroutines", "ROUTINES", "OCCURRENCES", INPUT=layer, **FIELDS)
    assert (result["ROUTINE_COUNT"], result["OCCURRENCES"].featureCount()) == (0, 0)
    assert "compression" in result["ROUTINES"].fields().names()
    assert run("learnroutines", "BEHAVIOURS", INPUT=layer, **FIELDS)["BEHAVIOUR_COUNT"] == 0


def test_other_peoples_models_are_refused(events):
    with pytest.raises(QgsProcessingException, match="models are of '1', and the events of '007', '7'"):
        run("checkroutines", INPUT=events, MODELS=str(Path(__file__).parent / "data" / "routines_v1.json"), **FIELDS)


def test_recognised_activities_are_events_in_their_turn():
    days = [MONDAY + day * DAY for day in range(12)]
    rows = [
        (utc(day + a * HOUR), utc(day + b * HOUR), name)
        for day in days
        for a, b, name in ((1, 8, "bed"), (9, 23, "sofa"))
    ]
    sensors = table("time:datetime,until:datetime,event:string", rows)
    labels = table("time:datetime,until:datetime,doing:string", [(a, b, f"in {name}") for a, b, name in rows[:8]])
    result = run(
        "recognizeactivities", "OUTPUT", "SCORES", "CONFUSION",
        INPUT=sensors, END_FIELD="until", LABELS=labels, LABEL_FIELD="doing", **FIELDS,
    )  # fmt: skip
    assert (result["ACCURACY"], result["MACRO_F1"]) == (1, 1)
    assert column(result["SCORES"], "model") == ["hmm", "naive_bayes", "majority"]
    assert {"person": "1", "labelled": "in bed", "recognized": "in bed", "slices": 1680} in rows_of(result["CONFUSION"])
    found = run("discoverroutines", "ROUTINES", INPUT=result["OUTPUT"], TIME_FIELD="start_time", EVENT_FIELD="activity")
    assert "01:00" in column(found["ROUTINES"], "usual_time")


def test_the_report_shows_routines_and_keeps_their_names_as_text(tmp_path):
    tea = TEA._replace(names=("<b>kettle</b>", "cup"))
    rows = [row for row in life_rows("1", [tea]) if not (row[3] and (row[1] - MONDAY) // DAY == 30)]
    fields = {"INPUT": layer_of(rows + life_rows("2", [CLUB])), "MODELS": str(tmp_path / "m.json"), **FIELDS}
    run("learnroutines", **fields)
    checks, page = run("checkroutines", "CHECKS", **fields)["CHECKS"], tmp_path / "report.html"
    fixes = fix_layer(walk((0, 0), (800, 0)))
    run("wanderingreport", INPUT=fixes, ROUTINE_CHECKS=checks, REPORT=str(page), log=(log := Log()))
    html = page.read_text(encoding="utf-8")
    assert "41 routines completed, and 1 break on 1 day" in html
    assert "<td>31 January 2024</td><td><bdi>&lt;b&gt;kettle&lt;/b&gt; and cup" in html
    assert any("no fixes: 1 (first: '2')" in warning for warning in log.warnings)


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "+05:30", "UTC"])
def test_checks_keep_to_the_time_zone_of_the_models(zone, tmp_path):
    fields = {"INPUT": layer_of(life_rows("1", [TEA])), "MODELS": str(tmp_path / "m.json"), **FIELDS}
    run("learnroutines", TIME_ZONE=zone, **fields)
    checked = run("checkroutines", "CHECKS", log=(log := Log()), **fields)
    assert (column(checked["CHECKS"], "status").count("completed"), log.warnings) == (42, [])
    run("checkroutines", TIME_ZONE="America/Lima", log=log, **fields)
    assert "checked in America/Lima" in log.warnings[0]
