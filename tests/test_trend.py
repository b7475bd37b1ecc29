from datetime import date, timedelta

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from layers import Log, column, rows_of, run, saved, table, utc
from qgis.core import QgsProcessingException
from qgis.PyQt.QtCore import QDate
from walks import DAY, START

from wander.wander_plugin.table import Table
from wander.wander_plugin.trend.analysis import Trends
from wander.wander_plugin.trend.model import FEATURES
from wander.wander_plugin.trend.regression import fit_change

FIRST_DAY = date(2024, 1, 1)


def trips(share, days=365, seed=0, interval_s=lambda day: 5 + 0 * day):
    """Two trips a day, each flagged with the chance `share(day)`."""
    random = np.random.default_rng(seed)
    day = np.repeat(np.arange(days), 2)
    flag = random.random(len(day)) < share(day)
    return {
        "person": np.full(len(day), "007", dtype=object),
        "start_time": START + day * DAY + np.tile([0.0, 5 * 3600], days),
        "wandering": flag.astype(float),
        "score": flag * (1 + random.pareto(1.5, len(day))),
        "duration_s": np.full(len(day), 1200.0),
        "fixes": 1200 / interval_s(day) + 1,
    }


def days(values, **more):
    person = np.full(len(values), "007", dtype=object)
    return {"person": person, "date": 19723.0 + np.arange(len(values)), "score": values, **more}


def trend_of(columns, measure=""):
    trend = Trends(Table(columns), measure).trend()
    return {name: values[0] for name, values in trend.columns.items()}


def share_changing(make, people=60):
    return np.mean([trend_of(make(seed))["verdict"] != "stable" for seed in range(people)])


def layer_of(columns):
    kinds = {"person": "string", "start_time": "datetime"}
    values = (map(utc, each) if name == "start_time" else each.tolist() for name, each in columns.items())
    rows = [[None if value != value else value for value in row] for row in zip(*values)]
    return table(",".join(f"{name}:{kinds.get(name, 'double')}" for name in columns), rows)


def test_the_linear_model_and_the_plain_line_agree_with_statsmodels():
    random = np.random.default_rng(1)
    features = random.gamma(0.5, (300, 2, 200, 2, 2000, 0.3), (120, 6))
    columns = {**trips(lambda day: 0.1, days=60), **dict(zip(FEATURES, features.T))}
    columns["score"] = features[:, 0] * features[:, 1] / (features[:, 3] + 1)
    columns["score"][:7] = columns["wandering"][:7] = np.nan
    result = run("scoretrend", "TREND", "COEFFICIENTS", "RESIDUALS", INPUT=layer_of(columns))

    fit = sm.OLS(columns["score"][7:], sm.add_constant(features[7:])).fit()
    influence = fit.get_influence()
    assert column(result["COEFFICIENTS"], "term") == ["intercept", *FEATURES]
    for name, expected in {"coefficient": fit.params, "std_error": fit.bse, "p_value": fit.pvalues}.items():
        assert column(result["COEFFICIENTS"], name) == pytest.approx(expected)
    for name, expected in {
        "fitted": fit.fittedvalues,
        "residual": fit.resid,
        "standardized_residual": influence.resid_studentized_internal,
        "leverage": influence.hat_matrix_diag,
        "cooks_distance": influence.cooks_distance[0],
    }.items():
        assert column(result["RESIDUALS"], name) == pytest.approx(expected)
    years = (columns["start_time"][7:] - columns["start_time"][7]) / DAY / 365.25
    line = sm.OLS(columns["score"][7:], sm.add_constant(years)).fit()
    (row,) = rows_of(result["TREND"], "r_squared", "line_start", "line_slope_per_year")
    assert list(row.values()) == pytest.approx([fit.rsquared, *line.params])


def test_a_feature_that_never_varies_is_left_out_of_the_model():
    columns = trips(lambda day: 0.2, days=30)
    zero = np.zeros(60)
    columns.update(deviation_m=zero, deviations=zero, loop_m=columns["score"] * 50, loops=zero, length_m=zero + 900)
    terms = Trends(Table(columns)).terms()
    assert dict(zip(terms["term"], terms["coefficient"])) == pytest.approx({"intercept": 0, "loop_m": 0.02})


def test_the_error_is_that_of_refitting_without_each_week():
    random = np.random.default_rng(3)
    weeks, shape, other = np.arange(0, 141, 7), np.linspace(0, 1, 140), random.normal(size=(140, 1))
    # Weeks that alternate, so that nothing is added for their likeness.
    value = shape + other[:, 0] + random.normal(size=140) + np.repeat(np.tile([2, -2], 10), 7)
    design = sm.add_constant(np.column_stack((shape, other)))
    whole = sm.OLS(value, design).fit().params[1]
    kept = (np.arange(140) // 7 != week for week in range(20))
    refits = np.array([sm.OLS(value[rows], design[rows]).fit().params[1] for rows in kept])
    fit = fit_change(value, shape, other, weeks)
    assert (fit.change, fit.change_error) == pytest.approx((whole, np.sqrt(((refits - whole) ** 2).sum() * 19 / 20)))


def test_a_rise_is_found_with_its_size():
    found = [trend_of(trips(lambda day: 0.05 + 0.15 * day / 364, seed=seed)) for seed in range(60)]
    assert np.mean([each["verdict"] == "rising" for each in found]) >= 0.8
    assert np.mean([each["change"] for each in found]) == pytest.approx(0.15, abs=0.015)
    assert np.mean([each["change_low"] <= 0.15 <= each["change_high"] for each in found]) >= 0.9
    assert np.mean([each["step_date"] is None for each in found]) >= 0.9


def test_a_rise_is_found_in_heavy_tailed_scores_alone():
    found = []
    for seed in range(40):
        columns = trips(lambda day: 0.05 + 0.15 * day / 364, seed=seed)
        columns["score"] = columns["wandering"] * np.random.default_rng(seed).lognormal(4, 1.5, 730)
        found.append(trend_of(columns, "score")["verdict"])
    assert found.count("rising") >= 28


@pytest.mark.parametrize(("before", "after", "verdict"), [(0.03, 0.5, "rising"), (0.5, 0.03, "falling")])
def test_a_step_is_dated(before, after, verdict):
    found = trend_of(trips(lambda day: np.where(day < 240, before, after)))
    assert found["verdict"] == verdict
    assert abs(date.fromisoformat(found["step_date"]) - FIRST_DAY - timedelta(240)).days <= 7
    assert (found["start_level"], found["end_level"]) == pytest.approx((before, after), abs=0.06)


def spells(seed):
    weekly = np.convolve(np.random.default_rng(seed + 99).normal(size=55), np.ones(3) / 3**0.5, "valid")
    return trips(lambda day: 0.08 * np.exp(0.7 * weekly[day // 7]), seed=seed)


def faster_sampling(seed):
    return trips(
        lambda day: np.where(day < 200, 0.03, 0.2), seed=seed, interval_s=lambda day: np.where(day < 200, 30, 5)
    )


def longer_wear(seed):
    random = np.random.default_rng(seed)
    coverage = np.clip(np.linspace(0.7, 0.95, 200) + random.normal(0, 0.03, 200), 0, 1)
    return days(coverage * random.gamma(9, 300, 200), coverage=coverage)


def wear_that_coverage_shows_poorly(seed):
    random, wear = np.random.default_rng(seed), np.linspace(0.3, 0.7, 200)
    return days(wear * random.gamma(9, 300, 200), coverage=wear + random.uniform(-0.25, 0.25, 200))


@pytest.mark.parametrize(
    "make",
    [
        lambda seed: trips(lambda day: 0.05, seed=seed),
        lambda seed: trips(lambda day: 0.03 + 0.5 * np.exp(-day / 30), seed=seed),
        spells,
        faster_sampling,
        longer_wear,
        wear_that_coverage_shows_poorly,
    ],
    ids=["steady", "growing history", "spells", "faster sampling", "longer wear", "noisy coverage"],
)
def test_unchanged_people_are_stable(make):
    assert share_changing(make) <= 0.1


def test_allowing_for_a_new_tracker_does_not_itself_make_a_step():
    """A day without travel has the interval of the day before, so one odd day is all that tells the two apart."""
    for seed in range(10):
        values, interval_s = np.random.default_rng(seed).gamma(30, 100, 200), np.repeat([30.0, 10], 100)
        values[100], interval_s[100] = 0, 30
        found = trend_of(days(values, interval_s=interval_s))
        assert found["step_date"] is None
        assert abs(found["change"]) < 400


def test_the_note_names_what_could_explain_a_change():
    assert "sampling rate" in trend_of(faster_sampling(0))["note"]
    assert "growing history" in trend_of(trips(lambda day: 0.03 + 0.5 * np.exp(-day / 60)))["note"]


def test_one_journey_abroad_is_no_trend():
    values = np.random.default_rng(0).gamma(9, 300, 120)
    values[-3:] = 5e6
    found = trend_of(days(values))
    assert found["verdict"] == "stable"
    assert abs(found["change"]) < 1000


def test_no_wandering_at_all_is_stable_but_leaves_room_for_a_little():
    found = trend_of(trips(lambda day: 0, days=50))
    assert (found["verdict"], found["measure"], found["change"], found["end_level"]) == ("stable", "wandering", 0, 0)
    assert 0.01 < found["change_high"] < 0.15


def test_the_score_is_followed_where_most_trips_are_flagged():
    columns = trips(lambda day: 0.95)
    columns["score"] *= np.linspace(1, 3, 730)
    assert [trend_of(columns)[name] for name in ("measure", "verdict")] == ["score", "rising"]


@given(st.integers(0, 1000), st.floats(0.01, 1000), st.floats(-1000, 1000))
def test_units_and_row_order_do_not_matter(seed, factor, shift):
    random = np.random.default_rng(seed)
    values, order = random.gamma(2, 1, 90) + np.linspace(0, random.normal(), 90), random.permutation(90)
    plain = trend_of(days(values))
    other = trend_of({name: each[order] for name, each in days(values * factor + shift).items()})
    assert (other["verdict"], other["step_date"]) == (plain["verdict"], plain["step_date"])
    assert other["change_low"] == pytest.approx(plain["change_low"] * factor, rel=1e-5)
    assert (plain["p_value"] < 0.05) == (plain["verdict"] != "stable")


def test_everyone_gets_a_row_and_too_little_data_gives_too_few():
    people = {"enough": 60, "short": 20, "unscored": 60}
    parts = [{**trips(lambda day: 0.1, n), "person": np.full(2 * n, name, dtype=object)} for name, n in people.items()]
    parts[2]["score"][:] = parts[2]["wandering"][:] = np.nan
    parts[0]["person"][4] = None
    columns, log = {name: np.concatenate([each[name] for each in parts]) for name in parts[0]}, Log()
    result = run("scoretrend", "TREND", INPUT=layer_of(columns), log=log)
    assert column(result["TREND"], "verdict") == ["stable", "too_few", "too_few"]
    assert column(result["TREND"], "count") == [119, 40, 0]
    assert column(result["TREND"], "change")[1:] == [None, None]
    assert (result["PERSON_COUNT"], result["TOO_FEW_COUNT"]) == (3, 2)
    assert "row 5" in log.warnings[0]


@pytest.mark.parametrize(("zone", "counts"), [("", [2, 0, 1]), ("Asia/Tokyo", [1, 1, 1])])
def test_periods_are_local_and_include_empty_ones(zone, counts):
    times = START + DAY * np.array([3, 30.5, 70])  # The second is on 31 January at 22:00 UTC.
    layer = layer_of({"start_time": times, "score": np.array([1.0, 3, 8])})
    periods = rows_of(run("scoretrend", "PERIODS", INPUT=layer, PERIOD=1, TIME_ZONE=zone)["PERIODS"])
    assert [(row["date"], row["last_date"]) for row in periods][1] == ("2024-02-01", "2024-02-29")
    assert [row["count"] for row in periods] == counts
    assert [row["mean"] for row in periods] == ([1, 3, 8] if zone else [2, None, 8])


@pytest.mark.parametrize(
    ("kind", "spell"),
    [("date", QDate), ("string", date.isoformat), ("string", lambda day: day.strftime("%d/%m/%Y"))],
)
@pytest.mark.parametrize("suffix", [".gpkg", ".csv"])
def test_any_column_of_a_daily_table_can_be_followed(kind, spell, suffix, tmp_path):
    rows = [("007", spell(FIRST_DAY + timedelta(day)), None if day == 5 else 9000 - 50 * day) for day in range(70)]
    layer = saved(table(f"person:string,date:{kind},Steps:integer", rows), tmp_path / f"days{suffix}")
    result = run("scoretrend", "TREND", "PERIODS", INPUT=layer, VALUE_FIELD="Steps")
    (row,) = rows_of(result["TREND"])
    assert (row["person"], row["verdict"], row["count"], row["last_date"]) == ("007", "falling", 69, "2024-03-10")
    assert row["change"] == pytest.approx(-50 * 69, rel=0.02)
    assert column(result["PERIODS"], "count") == [6] + [7] * 9


@pytest.mark.parametrize(
    ("fields", "row", "value_field", "message"),
    [
        ("person:string,score:double", ("a", 1), None, "needs start_time"),
        ("date:string,steps:double", ("2024-01-01", 1), None, "Choose a VALUE_FIELD among: date, steps"),
        ("date:string,score:string", ("2024-01-01", "high"), None, "'high' cannot be read as score"),
        ("date:string,score:double", ("2024-01-01", 1), "date", "is no measure"),
        ("date:integer,score:double", (45292, 1), None, "spreadsheet"),
        ("date:string,score:double", ("soon", 1), None, "soon"),
    ],
)
def test_a_wrong_table_gets_a_message(fields, row, value_field, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("scoretrend", "TREND", INPUT=table(fields, [row]), VALUE_FIELD=value_field)


@pytest.mark.parametrize(
    ("value", "time_format"), [("45322", "spreadsheet"), ("20240131", ""), ("1706659200", ""), ("01/31/24", "%m/%d/%y")]
)
def test_spellings_of_a_date(value, time_format):
    layer = table("date:string,score:double", [(value, 1)])
    assert column(run("scoretrend", "TREND", INPUT=layer, TIME_FORMAT=time_format)["TREND"], "first_date") == [
        "2024-01-31"
    ]


@pytest.mark.parametrize("when", ["date:string", "start_time:datetime"])
def test_an_empty_table_gives_empty_outputs(when):
    outputs = ("TREND", "PERIODS", "COEFFICIENTS", "RESIDUALS")
    result = run("scoretrend", *outputs, INPUT=table(f"person:string,{when},score:double", []), TIME_ZONE="UTC")
    assert [result[name].featureCount() for name in outputs] == [0] * 4
