from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wander.wander_plugin.errors import WanderError
from wander.wander_plugin.tracks.settings import TimeSettings
from wander.wander_plugin.tracks.times import read_times

MOMENT = datetime(2024, 3, 25, 14, 5, 9, tzinfo=timezone.utc).timestamp()


def read(values, **settings):
    array = np.array(values, dtype=object if any(isinstance(each, str) for each in values) else None)
    return read_times(array, TimeSettings(**settings))[0].tolist()


@pytest.mark.parametrize(
    ("value", "later"),
    [
        ("2024-03-25T14:05:09Z", 0),
        (" 2024-03-25 14:05:09 ", 0),
        ("2024-03-25t14:05:09.1z", 0.1),
        ("2024-03-25T14:05:09.123456789Z", 0.123),
        ("2024-03-25T14:05:09,5", 0.5),
        ("2024-03-25T19:50:09+05:45", 0),
        ("2024-03-25T10:35:09-0330", 0),
        ("2024/03/25 15:05:09+01", 0),
        ("2024-03-25 14:05:09 UTC", 0),
        ("2024-03-25 14:05", -9),
        ("25/03/2024 14:05:09", 0),
        ("25.3.2024 14:05:09", 0),
        ("3/25/2024 2:05:09 PM", 0),
        ("3/25/24, 12:05:09\u202fAM", -14 * 3600),
        ("25-Mar-2024 14:05:09", 0),
        ("Mon, 25 Mar 2024 14:05:09 GMT", 0),
        ("March 25, 2024 2:05:09 pm", 0),
        ("20240325T140509Z", 0),
        ("20240325140509", 0),
        (20240325140509, 0),
        (int(MOMENT), 0),
        (MOMENT + 0.25, 0.25),
        (int(MOMENT) * 1000 + 7, 0.007),
        (str(int(MOMENT) * 1000), 0),
        (int(MOMENT) * 10**9, 0),
        (np.datetime64("2024-03-25T14:05:09.020"), 0.02),
    ],
)
def test_spellings(value, later):
    assert read([value]) == [pytest.approx(MOMENT + later, abs=1e-4, rel=0)]


@pytest.mark.parametrize("value", ["", None, "soon", "2024-02-30 10:00", "2024-03-25 25:00", "0001-01-01T00:00:00"])
def test_a_bad_time_is_unread_and_spoils_no_other(value):
    first, bad, last = read(["2024-03-25 14:05:09", value, "2024-03-25T14:05:09Z"])
    assert first == last == MOMENT
    assert np.isnan(bad)


def test_day_and_month_are_decided_once_for_the_column():
    assert np.diff(read(["12/03/2024 10:00", "13/03/2024 10:00"])) == 86_400
    assert np.diff(read(["03/12/2024 10:00", "03/13/2024 10:00"])) == 86_400


@pytest.mark.parametrize(
    "values",
    [
        ["01/02/2024 10:00"],
        ["13/02/2024 10:00", "02/14/2024 10:00"],
        ["24/02/01 10:00", "24/02/09 10:00"],
        [45376.50, 45376.51],
    ],
)
def test_ambiguous_times_name_the_parameter(values):
    with pytest.raises(WanderError, match="TIME_FORMAT"):
        read(values)


@pytest.mark.parametrize(
    ("value", "time_format"),
    [
        ("25/03/2024 14:05:09", "%d/%m/%Y %H:%M:%S"),
        ("24/03/25 14:05:09", "yy/MM/dd HH:mm:ss"),
        ("14h05m09 2024|085|03|25", "%Hh%Mm%S %Y|085|%m|%d"),
        (45376 + (14 * 3600 + 309) / 86_400, "spreadsheet"),
    ],
)
def test_time_format(value, time_format):
    assert read([value], time_format=time_format) == [MOMENT]


@pytest.mark.parametrize("value", ["2024-03-25", "25/03/2024", 20240325, np.datetime64("2024-03-25")])
def test_dates_alone_are_refused(value):
    with pytest.raises(WanderError, match="without a time of day"):
        read([value])


def test_the_repeated_hour_of_autumn_follows_the_rows():
    clock = [f"2024-10-27 {each}" for each in ("01:50", "02:10", "02:50", "02:10", "02:50", "03:10")]
    assert np.diff(read(clock, time_zone="europe/berlin")).tolist() == [1200, 2400, 1200, 2400, 1200]


def test_an_unknown_zone_is_named():
    with pytest.raises(WanderError, match="TIME_ZONE 'Berlin'"):
        read(["2024-10-27 01:50"], time_zone="Berlin")


@given(
    st.lists(st.datetimes(datetime(1975, 1, 1), datetime(2060, 1, 1)), min_size=1, max_size=8),
    st.sampled_from(["Europe/Berlin", "America/Sao_Paulo", "Australia/Lord_Howe", "Asia/Kathmandu"]),
)
def test_zones_agree_with_the_standard_library(moments, name):
    moments = sorted(each.replace(microsecond=0, fold=0, tzinfo=ZoneInfo(name)) for each in moments)
    texts = np.array([each.replace(tzinfo=None).isoformat() for each in moments], dtype=object)
    time, clock = read_times(texts, TimeSettings(name))
    assert time.tolist() == [each.timestamp() for each in moments]
    offsets = [datetime.fromtimestamp(each, ZoneInfo(name)).utcoffset() / timedelta(seconds=1) for each in time]
    assert clock.offset_s(time, np.arange(len(time))).tolist() == offsets


@given(st.lists(st.text("0123456789-/:. TZ+apm", max_size=26), max_size=6))
def test_any_text_gives_times_or_a_message(values):
    try:
        assert len(read(["x", *values])) == len(values) + 1
    except WanderError as error:
        assert "TIME_FORMAT" in str(error) or "time of day" in str(error)
