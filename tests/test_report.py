import base64
import re
from html.parser import HTMLParser
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from layers import fix_layer, qgis_process, rows_of, run
from qgis.core import QgsProcessingException
from walks import DAY, START, daily, rest, tracks, walk

from wander.wander_plugin.mobility.daily import daily_mobility
from wander.wander_plugin.report import page as page_module
from wander.wander_plugin.report.calendar import calendar
from wander.wander_plugin.report.maps import _top, _View
from wander.wander_plugin.report.study import Person, Study
from wander.wander_plugin.report.summary import summary
from wander.wander_plugin.report.words import number
from wander.wander_plugin.table import Shapes, Table
from wander.wander_plugin.tracks.space import EARTH, PLANE

THERE = ((0, 0), (800, 0))
BLOCK = ((400, 0), (400, 150), (550, 150), (550, 0))
LAPS = ((0, 0), *BLOCK * 4, (800, 0))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.html, self.elements, self.texts = html, [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)

    @property
    def text(self):
        return "".join(self.texts)

    def pictures(self, about=""):
        images = (each for tag, each in self.elements if tag == "img" and about in each["alt"])
        return [base64.b64decode(each["src"].partition(",")[2]).decode() for each in images]


def report(tmp_path, layer, **parameters):
    result = run("wanderingreport", INPUT=layer, REPORT=str(tmp_path / "report.html"), **parameters)
    return Page(Path(result["REPORT"]).read_text(encoding="utf-8"))


def habit_then_laps():
    return daily(*[walk(*THERE)] * 12, walk(*LAPS))


def test_the_report_through_qgis_process_agrees_with_the_other_tools(life, tmp_path):
    fixes = {"INPUT": life["OUTPUT"], "TIME_FIELD": "time", "PERSON_FIELD": "person"}
    done = qgis_process("wander:wanderingreport", **fixes, MIN_WEEKS=4, MAP_COUNT=2, REPORT=tmp_path / "a.html")
    assert done.returncode == 0, done.stderr
    page = Page((tmp_path / "a.html").read_text(encoding="utf-8"))
    scores = run("detectwandering", "SCORES", **fixes)["SCORES"]
    for trend in rows_of(run("scoretrend", "TREND", INPUT=scores, MIN_WEEKS=4)["TREND"]):
        own = [row for row in rows_of(scores) if row["person"] == trend["person"]]
        flagged = sum(bool(row["wandering"]) for row in own)
        assert f"Of {len(own)} trips, {trend['count']} could be judged, and {flagged} (" in page.text
        scale = 100 if trend["measure"] == "wandering" else 1
        assert " to ".join(number(scale * trend[end], "+") for end in ("change_low", "change_high")) in page.text
    assert [len(page.pictures(about)) for about in ("trend", "hour", "Map", "coverage", "Diagnostic")] == [
        2,
        2,
        4,
        2,
        2,
    ]
    assert "MIN_WEEKS4" in page.text
    assert life["OUTPUT"] not in page.html

    addresses = [value for _, each in page.elements for key, value in each.items() if key in ("src", "href")]
    assert all(address.startswith(("#", "data:image/svg+xml")) for address in addresses)
    assert not re.search(r"https?:|url\(|@import|<script|<link", page.html)
    assert not any(re.search(r'href="(?!#)|url\((?!#)', each) for each in page.pictures())


def test_names_stay_text(tmp_path):
    name, rows = """<b onclick="x">O'Neil & $\\frac{Søn}$</b><!-- {0} %s""", habit_then_laps()
    named = report(tmp_path, fix_layer(rows, **{"<i>": ("string", [name] * len(rows))}), PERSON_FIELD="<i>")
    plain = report(tmp_path, fix_layer(rows, who=("string", ["a"] * len(rows))), PERSON_FIELD="who")
    assert named.texts.count(name) == 2
    assert "<i>" in named.texts
    assert named.elements == plain.elements


def test_nothing_in_the_page_depends_on_where_the_person_lives(tmp_path):
    rows = habit_then_laps()
    rows[30, 2] += 5000  # The log quotes a bad fix with its position.
    shifts = np.array([[0, 3e3, 3e3], [0, 6e5, 3e5]])
    here, there = (report(tmp_path, fix_layer(rows + shift, crs="")) for shift in shifts)
    assert here.pictures("Map")
    assert here.html == there.html


def test_maps_can_be_left_out(tmp_path):
    page = report(tmp_path, fix_layer(habit_then_laps()), MAPS=False)
    assert page.pictures("hour")
    assert not page.pictures("Map")


@pytest.mark.parametrize("space", [PLANE, EARTH])
def test_a_map_holds_only_what_is_in_sight(space):
    x, y = space.moved(np.zeros(4), np.zeros(4), np.array([-900.0, 900, 500, 600]), np.array([50.0, 50, 0, 0]))
    (piece,) = _View(space, 0, 0, 100).pieces(Shapes(x, y, np.array([0, 2, 4])))
    assert piece.tolist() == [[-1, 0.5], [1, 0.5]]


def test_the_best_of_each_kind_is_mapped_first():
    who = np.full(4, "a", dtype=object)
    trips = Table({"person": who, "trip": np.arange(1, 5), "score": np.array([5.0, 9, 2, 0])})
    kinds = np.array(["lapping", "pacing", "lapping", "detour"], dtype=object)
    episodes = {"person": who, "trip": np.array([1, 2, 2, 3]), "kind": kinds, "length_m": np.array([9.0, 3, 7, 5])}
    assert _top(Person(Study(PLANE, trips, Table(episodes), trips), "a")).tolist() == [[2, 1], [3, 2], [0, 0]]


def test_a_given_history_and_given_trips_are_drawn(tmp_path):
    rows = walk(*LAPS, start=START + 20 * DAY)
    past = daily(*[walk(*THERE)] * 12)
    trips = ("string", [f"t{(time - START) // DAY}" for time in past[:, 0]])
    layer = fix_layer(rows, leg=("string", ["x"] * len(rows)))
    page = report(tmp_path, layer, HISTORY=fix_layer(past, leg=trips), TRIP_FIELD="leg")
    assert page.pictures("Map")[0].count("stroke: #9a9a9a") == 12
    assert "HISTORYgiven" in page.text


@pytest.mark.parametrize(
    ("rows", "sentence"),
    [
        (walk(*THERE)[:0], "There are no usable fixes."),
        (walk(*THERE)[:1], "No trip was recorded"),
        (rest((0, 0), 2 * DAY, 600), "No trip was recorded"),
        (rest((0, 0), 2 * DAY, 600), "to describe it: 1 of 3 days with data"),
        (walk(*THERE), "too little data to say"),
        (np.vstack((walk(*THERE, start=5e8), habit_then_laps())), "from 5 November 1985 to 13 January 2024"),
    ],
)
def test_thin_records(rows, sentence, tmp_path):
    assert sentence in report(tmp_path, fix_layer(rows)).text


def test_the_users_matplotlib_settings_are_neither_used_nor_changed(tmp_path):
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        assert report(tmp_path, fix_layer(walk(*THERE))).pictures()
        assert matplotlib.rcParams["font.size"] == 30


def test_too_many_people_are_refused(tmp_path):
    count = page_module.MAX_PEOPLE + 1
    layer = fix_layer(rest((0, 0), count - 1, 1), who=("integer", range(count)))
    with pytest.raises(QgsProcessingException, match=f"{count} people"):
        report(tmp_path, layer, PERSON_FIELD="who")


def person_with(flags):
    """A trip at 10:00 UTC on each day, in a zone where that is 23:00."""
    days = daily_mobility(tracks(rest((0, 0), (len(flags) - 1) * DAY, DAY / 2))).days
    trips = {
        "person": days["person"],
        "start_time": START + DAY * np.arange(len(flags)),
        "utc_offset_s": np.full(len(flags), 13 * 3600),
        "wandering": flags,
        "score": 2 * flags,
    }
    episodes = {name: values[flags == 1] for name, values in trips.items()}
    episodes["kind"] = np.full(len(episodes["score"]), "pacing", dtype=object)
    return Person(Study(PLANE, Table(trips), Table(episodes), days), days["person"][0])


def test_the_summary_of_a_step():
    flags = np.concatenate((np.zeros(152), np.tile([1.0, 0], 50)))
    text = Page(summary(person_with(flags))).text
    assert "has risen. It went from about 0% to about 50%: a change of +50 points" in text
    assert "around 1 June 2024" in text
    assert "Of 252 trips, 252 could be judged, and 50 (20%) were flagged" in text
    assert "50 pacing. 50 began at night" in text


def test_the_calendar_puts_each_day_in_its_place():
    flags = np.zeros(33)
    flags[[1, 32]] = np.nan, 1
    cells = [each["class"] for tag, each in Page(calendar(person_with(flags))).elements if tag == "td"]
    assert cells == ["calm", "seen", *["calm"] * 30, "one", *["outside"] * 29]
