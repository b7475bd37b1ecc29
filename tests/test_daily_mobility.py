import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layers import Log, column, fix_layer, points, rows_of, run, table, utc
from qgis.core import QgsProcessingException
from walks import DAY, START, daily, noisy, rest, then, tracks, walk

from wander.wander_plugin.mobility import daily as module
from wander.wander_plugin.mobility.daily import daily_mobility

HOUR = 3600
MIDNIGHT = START - 10 * HOUR
HOME, SHOP, PARK = (0, 0), (1500, 0), (1500, 2000)


def errand_day(leaves_h=9, every=20.0, resting=120.0):
    """Round a 3-4-5 triangle of 6 km in 80 minutes, with an hour at the shop and two in the park."""
    rows = then(
        rest(HOME, leaves_h * HOUR, resting, MIDNIGHT),
        walk(HOME, SHOP, every=every),
        rest(SHOP, HOUR, resting),
        walk(SHOP, PARK, every=every),
        rest(PARK, 2 * HOUR, resting),
        walk(PARK, HOME, every=every),
        rest(HOME, DAY, resting),
    )
    return rows[rows[:, 0] < MIDNIGHT + DAY]


def days_of(layer, **parameters):
    return rows_of(run("dailymobility", "OUTPUT", INPUT=layer, **{"TIME_ZONE": "UTC", **parameters})["OUTPUT"])


@pytest.mark.parametrize(("at", "crs"), [((10, 50), "EPSG:3857"), ((179.99, -17), "EPSG:4326"), ((0, 0), "")])
def test_every_measure_of_a_known_day(at, crs):
    day = days_of(fix_layer(daily(errand_day(), errand_day()), at, crs))[0]
    out_s = 3 * HOUR + (6000 - 200) / 1.25
    dwell = np.array([DAY - 3 * HOUR - 4800, HOUR, 2 * HOUR]) / (DAY - 4800)
    each_second = [np.interp(MIDNIGHT + np.arange(DAY), errand_day()[:, 0], errand_day()[:, axis]) for axis in (1, 2)]
    expected = {
        "coverage": 1,
        "home_s": DAY - out_s,
        "home_share": 1 - out_s / DAY,
        "outings": 1,
        "distance_m": 6000,
        "max_from_home_m": 2500,
        "gyration_m": np.sqrt(np.var(each_second, axis=1).sum()),
        "life_space_m2": 1500 * 2000 / 2,
        "places": 3,
        "place_entropy": -dwell @ np.log2(dwell),
        "night_out_s": 0,
        "interval_s": 20,
    }
    assert {name: day[name] for name in expected} == pytest.approx(expected, rel=0.005)
    assert (day["date"], day["episodes"], day["wandering_m"]) == ("2024-01-01", None, None)


def test_jitter_at_home_is_no_distance():
    days = daily_mobility(tracks(noisy(rest(HOME, DAY - 10, 10, MIDNIGHT), 10))).days
    assert [days[name][0] for name in ("distance_m", "outings", "places", "life_space_m2")] == [0, 0, 1, 0]


@pytest.mark.parametrize("every", [1, 5, 40])
def test_the_sampling_rate_hardly_changes_the_distance(every):
    days = daily_mobility(tracks(noisy(errand_day(every=every), 3))).days
    assert days["distance_m"][0] == pytest.approx(6000, rel=0.04)


def test_missing_and_poorly_covered_days_are_null():
    whole = errand_day()
    part = whole[(whole[:, 0] > MIDNIGHT + 9.1 * HOUR) & (whole[:, 0] < MIDNIGHT + 12 * HOUR)]
    days = days_of(fix_layer(daily(whole, whole[:0], part, whole)))
    assert [day["date"][-2:] for day in days] == ["01", "02", "03", "04"]
    assert [day["outings"] for day in days] == [1, None, None, 1]
    assert [day["fixes"] for day in days] == [len(whole), 0, len(part), len(whole)]
    assert [day["coverage"] for day in days] == pytest.approx([1, 0, 2.9 / 24, 1], abs=0.005)


def test_a_tracker_switched_off_at_home_covers_the_night_but_not_the_day():
    whole = daily(*[errand_day()] * 3)
    hour = (whole[:, 0] - MIDNIGHT) % DAY / HOUR
    days = daily_mobility(tracks(whole[(hour >= 8) & (hour <= 18)])).days
    assert days["coverage"][1] == pytest.approx((10 + 8) / 24, abs=0.003)


def test_a_night_out_is_shared_between_two_days():
    rows = then(
        rest(HOME, DAY + 23 * HOUR, 300, MIDNIGHT),
        walk(HOME, (4500, 0), HOME, every=20),
        rest(HOME, 22 * HOUR, 300),
    )
    days = days_of(fix_layer(rows))
    assert [day["night_out_s"] for day in days] == pytest.approx([0, HOUR - 80, HOUR - 80], abs=20)
    assert [day["distance_m"] for day in days] == pytest.approx([0, 4500, 4500], abs=30)
    assert [day["outings"] for day in days] == [0, 1, 0]


@pytest.mark.parametrize(("day", "date", "hours"), [(90, "2024-03-31", 23), (300, "2024-10-27", 25)])
def test_days_on_which_the_clocks_change(day, date, hours):
    days = days_of(fix_layer(rest(HOME, 3 * DAY, 600, MIDNIGHT + (day - 1) * DAY)), TIME_ZONE="Europe/Berlin")
    assert (days[1]["date"], days[1]["coverage"], days[1]["home_s"]) == (date, 1, hours * HOUR)


def test_home_is_where_the_nights_are_spent():
    day = then(rest(HOME, 6 * HOUR, 300, MIDNIGHT), walk(HOME, SHOP), rest(SHOP, 15 * HOUR, 300), walk(SHOP, HOME))
    homes = daily_mobility(tracks(daily(day, day))).homes
    assert (homes.shapes.x[0], homes.shapes.y[0]) == pytest.approx(HOME, abs=1)


def two_people():
    rows = np.vstack((errand_day(), errand_day()))
    return fix_layer(rows, who=("string", ["007"] * (len(rows) // 2) + ["7"] * (len(rows) // 2)))


def test_a_given_home_in_another_crs_replaces_the_detected_one():
    log, place = Log(), points(np.array([[0, *PARK]]), crs="EPSG:25832")
    homes = table("who:string", [("7",)], place, crs="EPSG:25832")
    days = days_of(two_people(), PERSON_FIELD="who", HOMES=homes, log=log)
    assert [day["home_s"] for day in days] == pytest.approx([DAY - 3 * HOUR - 4760, 2 * HOUR + 160], abs=40)
    assert any("no home for '007'" in warning for warning in log.warnings)


@pytest.mark.parametrize(
    ("fields", "rows", "message"),
    [
        ("who:string", [("8",)], "names none of the people"),
        ("who:string", [("7",), ("7",)], "more than one home for '7'"),
        ("street:string", [("a",), ("b",)], "HOME_PERSON_FIELD"),
    ],
)
def test_homes_that_do_not_fit_get_a_message(fields, rows, message):
    with pytest.raises(QgsProcessingException, match=message):
        days_of(two_people(), PERSON_FIELD="who", HOMES=table(fields, rows, [(10, 50)] * len(rows)))


def test_episodes_count_for_their_person_and_day():
    rows = [("7", utc(START), 300), ("7", utc(START + 99), 50), ("7", utc(START + 9 * DAY), 1), ("x", utc(START), 1)]
    episodes = table("person:string,start_time:datetime,length_m:double", rows)
    days = days_of(two_people(), PERSON_FIELD="who", EPISODES=episodes)
    assert [(day["episodes"], day["wandering_m"]) for day in days] == [(0, 0), (2, 350)]


@pytest.mark.parametrize("count", [0, 1, 2])
def test_hardly_any_fixes(count):
    result = run("dailymobility", "OUTPUT", "HOME_POINTS", INPUT=fix_layer(walk(HOME, SHOP)[:count]))
    assert column(result["OUTPUT"], "distance_m") == [None] * min(count, 1)
    assert (result["HOME_POINTS"].featureCount(), result["COVERED_COUNT"]) == (0, 0)


@given(st.integers(0, 10_000))
def test_a_person_is_measured_the_same_alone_as_among_others(seed):
    random = np.random.default_rng(seed)
    lives = []
    for _ in range(3):
        rows = noisy(daily(*(errand_day(random.uniform(1, 22), 60, 600) for _ in range(2))), 4, seed)
        start, stop = np.sort(random.integers(1, len(rows), 2))
        lives.append(np.delete(rows, slice(start, stop), axis=0))
    person = np.repeat(["a", "b", "c"], [len(each) for each in lives]).astype(object)
    together = daily_mobility(tracks(np.vstack(lives), person=person)).days
    alone = daily_mobility(tracks(lives[1])).days
    assert (together["coverage"] <= 1).all()
    for name in ("coverage", "distance_m", "gyration_m", "places", "fixes", *module.HOME_MEASURES):
        assert together[name][together["person"] == "b"] == pytest.approx(alone[name], abs=0.01, nan_ok=True), name


def test_the_daily_table_feeds_the_trend(life):
    days = run("dailymobility", "OUTPUT", INPUT=life["OUTPUT"], PERSON_FIELD="person")
    trend = run("scoretrend", "TREND", INPUT=days["OUTPUT"], VALUE_FIELD="distance_m", MIN_WEEKS=4, MIN_VALUES=20)
    assert column(trend["TREND"], "verdict") == ["stable", "stable"]
    assert sum(column(trend["TREND"], "count")) == days["COVERED_COUNT"] >= 54
