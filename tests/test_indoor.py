"""Floor plans, visits and wandering in a flat that is drawn here, and not by the simulator."""

import itertools

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from layers import Log, column, fix_layer, opened, points, rows_of, run, table
from matplotlib.axes import Axes
from qgis.core import QgsProcessingException
from walks import DAY, START, daily, noisy, rest, then, tracks, walk

from wander.wander_plugin.indoor.plan import Plan
from wander.wander_plugin.indoor.settings import RoomSettings
from wander.wander_plugin.indoor.visits import find_visits
from wander.wander_plugin.polygons import Polygons
from wander.wander_plugin.tracks.space import PLANE

BOXES = {
    "hall": (0, 4, 12, 5.5),
    "bedroom": (0, 0, 4, 4),
    "bathroom": (4, 0, 7, 4),
    "study": (7, 0, 12, 4),
    "kitchen": (0, 5.5, 5, 11),
    "living": (5, 5.5, 12, 11),
}
PLAN = Plan.of(Polygons(PLANE, shapely.box(*np.array(list(BOXES.values())).T), np.array(list(BOXES), dtype=object)))
BED, TOILET, DESK, STOVE, SOFA = (1, 1), (5.5, 1), (10, 1), (2, 9), (10, 9)
DOORS = {BED: (2, 4.75), TOILET: (5.5, 4.75), DESK: (9, 4.75), STOVE: (3, 4.75), SOFA: (8, 4.75)}
TABLE = [(7, 7), (10, 7), (10, 9.5), (7, 9.5)]


def go(*corners):
    return walk(*corners, speed=0.8, every=1)


def sit(place, seconds=60):
    return rest(place, seconds, every=1)


def between(*spots):
    return go(spots[0], *(each for a, b in zip(spots, spots[1:]) for each in (DOORS[a], DOORS[b], b)))


def plan_layer(crs="", unit=1):
    corners = (np.array([(0, *xy) for xy in shapely.box(*box).exterior.coords]) for box in BOXES.values())
    shapes = [shapely.Polygon(np.array(points(each, crs=crs)) * unit).wkt for each in corners]
    return table("room:string", [[name] for name in BOXES], shapes, "Polygon", crs)


def indoors(tool, rows, *wanted, **parameters):
    return run(tool, *wanted, **{"INPUT": fix_layer(rows, crs=""), "ROOMS": plan_layer(), **parameters})


def visited(rows, **settings):
    return find_visits(tracks(rows), PLAN, RoomSettings(**settings)).table()["room"].tolist()


def shapes(layer):
    return {each["room"]: shapely.from_wkt(each.geometry().asWkt()) for each in opened(layer).getFeatures()}


def imported(folder, text, **parameters):
    (folder / "plan.csv").write_text(text, encoding="utf-8")
    return run("importfloorplan", "OUTPUT", INPUT=str(folder / "plan.csv"), **parameters)["OUTPUT"]


@pytest.mark.parametrize(
    "text",
    [
        "room,xmin,ymin,xmax,ymax\nhall,0,0,4,1.5\nbath,4,0,6,3\nhall,0,1.5,1,5\n",
        "Name;X1 (m);Y1 (m);X2 (m);Y2 (m)\nhall;4;1,5;0;0\nbath;4;0;6;3\nhall ;0;5;1;1,5\n",
        "room,left,bottom,right,top\nhall,0,0,4,1.5\nbath,4,0,6,3\nHALL.,0,1.5,1,5\nTotal,4,1.5,11,9.5\n",
        "room,x,y,width,height\nhall,0,0,4,1.5\nbath,4,0,2,3\nhall,0,1.5,1,3.5\n",
        "room,x1,y1,x2,y2,x3,y3,x4,y4\nhall,0,0,4,0,4,1.5,0,1.5\nbath,4,0,6,3,6,0,4,3\nhall,0,0,1,0,1,5,0,5\n",
    ],
)
def test_rectangles_with_one_name_make_one_room(text, tmp_path):
    layer = imported(tmp_path, text)
    assert shapes(layer)["hall"].equals(shapely.Polygon([(0, 0), (4, 0), (4, 1.5), (1, 1.5), (1, 5), (0, 5)]))
    assert rows_of(layer, "room", "area_m2") == [{"room": "hall", "area_m2": 9.5}, {"room": "bath", "area_m2": 6}]


def test_a_plan_keeps_its_holes_parts_and_unit(tmp_path):
    ring = ["0,0,9000,1000", "0,8000,9000,9000", "0,0,1000,9000", "8000,0,9000,9000", "20000,0,21000,1000"]
    layer = imported(tmp_path, "room,x1,y1,x2,y2\n" + "".join(f"007,{each}\n" for each in ring), PLANAR_UNIT=2)
    assert (shapes(layer)["007"].area, column(layer, "area_m2")) == (pytest.approx(33e6), [33])


def test_pieces_that_miss_by_a_rounding_error_join(tmp_path):
    layer = imported(tmp_path, "room,x,y,w,h\na,0.1,0,0.7,1\na,0.8,0,1,1\n")
    assert len(shapes(layer)["a"].geoms) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("room,a,b,c,d\nhall,0,0,1,1\n", "CORNER_FIELDS"),
        ("what,x1,y1,x2,y2\nhall,0,0,1,1\n", "ROOM_FIELD"),
        ("room,x1,y1,x2,y2\nhall,0,0,1,1\nbath,0,0,wide,1\n", r"Rectangle 2 \('bath'\) has a corner"),
        ("room,x1,y1,x2,y2\nhall,0,0,0,1\n", "no area"),
        ("room,x1,y1,x2,y2\nhall,0,0,1,1\n,1,1,2,2\n", "no room name"),
    ],
)
def test_a_faulty_plan_is_refused_with_the_cause(text, message, tmp_path):
    with pytest.raises(QgsProcessingException, match=message):
        imported(tmp_path, text)


@pytest.mark.parametrize(("crs", "plan_crs"), [("", ""), ("EPSG:4326", "EPSG:32632"), ("EPSG:3857", "EPSG:4326")])
def test_visits_statistics_and_flows_of_a_known_night(crs, plan_crs):
    # 1 m/s from 21:58:20. The doors are passed after 103, 104.5 and so on.
    rows = then(
        sit((2, 1), 100),
        walk((2, 1), (2, 9), speed=1, every=0.5),
        sit((2, 9), 200),
        walk((2, 9), (2, 1), speed=1, every=0.5),
        sit((2, 1), 100),
    )
    rows += (12 * 3600 - 100, 0, 0.1)
    layers = {"INPUT": fix_layer(rows, crs=crs), "ROOMS": plan_layer(plan_crs), "TIME_ZONE": "UTC"}
    found = run("maprooms", "VISITS", "ROOM_STATS", "TRANSITIONS", **layers)
    assert column(found["VISITS"], "room") == ["bedroom", "hall", "kitchen", "hall", "bedroom"]
    assert column(found["VISITS"], "duration_s") == pytest.approx([102.9, 1.5, 207.2, 1.5, 102.9], abs=0.5)
    stats = {row["room"]: row for row in rows_of(found["ROOM_STATS"])}
    assert [stats[room]["visits"] for room in BOXES] == [2, 2, 0, 0, 1, 0]
    assert [stats[room]["night_visits"] for room in BOXES] == [2, 1, 0, 0, 1, 0]
    assert stats["bedroom"]["night_s"] == pytest.approx(stats["bedroom"]["duration_s"] - 100)
    assert sum(row["duration_s"] for row in stats.values()) == pytest.approx(416)
    assert [stats[room]["distance_m"] for room in BOXES] == pytest.approx([3, 5.8, 0, 0, 7.2, 0], abs=1)
    assert stats["living"]["area_m2"] == pytest.approx(38.5, rel=0.005)
    flows = {(row["from_room"], row["to_room"]): row["count"] for row in rows_of(found["TRANSITIONS"])}
    assert flows == dict.fromkeys(
        [("bedroom", "hall"), ("hall", "kitchen"), ("kitchen", "hall"), ("hall", "bedroom")], 1
    )


@pytest.mark.parametrize("seed", range(3))
def test_jitter_in_a_doorway_or_by_a_wall_makes_no_visits(seed):
    rows = then(sit((3.75, 1), 7200), go((3.75, 1), (2, 2), (2, 4)), sit((2, 4), 120), go((2, 4), STOVE), sit(STOVE))
    rows = noisy(rows, 0.3, seed)
    assert len(visited(rows, wall_margin_m=0)) > 1000
    assert visited(rows) == ["bedroom", "hall", "kitchen"]


def test_a_lasting_error_does_not_lead_through_a_wall():
    usual = [between(BED, TOILET, BED) for _ in range(5)]
    off = go(BED, (2, 3.85), (5.5, 3.85), TOILET)
    assert visited(off) == ["bedroom", "bathroom"]
    assert visited(daily(*usual, off))[-3:] == ["bedroom", "hall", "bathroom"]


def test_time_without_fixes_or_outside_belongs_to_no_room():
    out = then(sit(BED), go(BED, (-5, 1)), sit((-5, 1)), go((-5, 1), (-5, 9), STOVE), sit(STOVE))
    rows = np.vstack((sit(BED, 100) - (3600, 0, 0), out))
    found = indoors("maprooms", rows, "VISITS", "TRANSITIONS")
    assert column(found["VISITS"], "room") == ["bedroom", "bedroom", "kitchen"]
    assert column(found["VISITS"], "duration_s") == pytest.approx([100, 61.3, 62.5], abs=1)
    assert found["OUTSIDE_COUNT"] == np.count_nonzero(rows[:, 1] < 0)
    assert not rows_of(found["TRANSITIONS"])


@given(st.lists(st.tuples(st.sampled_from([0.2, 1, 30, 500]), st.integers(-4, 52), st.integers(-4, 48)), min_size=1))
def test_visits_never_overlap_span_a_gap_or_repeat_a_room(steps):
    rows = np.array(steps) / (1, 4, 4)
    rows[:, 0] = START + rows[:, 0].cumsum()
    visits = find_visits(tracks(rows), PLAN)
    start, end = visits.times
    assert (start <= end).all()
    assert (end[:-1] <= start[1:]).all()
    assert (end - start).sum() == pytest.approx(visits.tracks.step_s[visits.tracks.step_s < 500].sum(), abs=0.01)
    assert not (visits.follows[1:] & (np.diff(visits.room) == 0)).any()


def test_rooms_agree_with_the_native_join_and_the_smallest_wins():
    drawn = {
        "court": "MULTIPOLYGON(((0 0,9 0,9 9,0 9,0 0),(3 3,6 3,6 6,3 6,3 3)))",
        "nook": "MULTIPOLYGON(((7 7,12 7,12 8,8 8,8 12,7 12,7 7)),((4 4,5 4,5 5,4 5,4 4)))",
    }
    rooms = table("name:string", [[name] for name in drawn], list(drawn.values()), "MultiPolygon", "")
    grid = np.array(list(itertools.product(np.arange(-1, 13, 0.5), repeat=2)))
    fixes = fix_layer(np.column_stack((START + 30 * np.arange(len(grid)), grid)), crs="")
    native = run("native:joinattributesbylocation", "OUTPUT", INPUT=fixes, JOIN=rooms, PREDICATE=[0], METHOD=0)
    holders = {}
    for row in rows_of(native["OUTPUT"]):
        holders.setdefault(row["time"], set()).add(row["name"])
    ours = rows_of(run("maprooms", "OUTPUT", INPUT=fixes, ROOMS=rooms)["OUTPUT"])
    assert {row["time"]: row["room"] for row in ours} == {time: max(names) for time, names in holders.items()}


def test_floors_keep_rooms_and_ground_apart():
    square = shapely.box(0, 0, 12, 3).wkt
    rooms = table("room:string,level:string", [["hall", "00"], ["hall", "1"]], [square] * 2, "Polygon", "")
    # Along the corridor and back, upstairs, and the same again.
    rows = go(*[(1, 1), (11, 1)] * 2, (1, 1))
    fixes = fix_layer(rows, crs="", floor=("double", (rows[:, 0] > START + 25).astype(float).tolist()))
    visits = run("maprooms", "VISITS", INPUT=fixes, ROOMS=rooms)["VISITS"]
    assert rows_of(visits, "room", "floor") == [{"room": "hall", "floor": "0"}, {"room": "hall", "floor": "1"}]
    assert column(run("detectwandering", "SCORES", INPUT=fixes, ROOMS=rooms)["SCORES"], "pattern") == ["direct"] * 2
    with pytest.raises(QgsProcessingException, match="FLOOR_FIELD"):
        run("maprooms", "VISITS", INPUT=fix_layer(rows, crs=""), ROOMS=rooms)


@pytest.mark.parametrize("tool", ["maprooms", "detectwandering", "findsimilartrips"])
def test_a_plan_that_misses_the_fixes_gets_a_message(tool):
    with pytest.raises(QgsProcessingException, match=r"No fix lies in any room.*x 101 to"):
        indoors(tool, between(BED, SOFA) - (0, -100, 0))


def test_millimetres_need_their_unit_and_then_give_the_same():
    rows = noisy(then(sit(BED), between(BED, SOFA), sit(SOFA)), 0.1)
    small = rows * (1, 1000, 1000)
    for tool, rooms in (("maprooms", plan_layer(unit=1000)), ("maprooms", plan_layer()), ("detectwandering", None)):
        with pytest.raises(QgsProcessingException, match="PLANAR_UNIT"):
            indoors(tool, small, ROOMS=rooms)
    found = indoors("maprooms", small, "VISITS", "ROOM_STATS", ROOMS=plan_layer(unit=1000), PLANAR_UNIT=2)
    assert rows_of(found["VISITS"]) == rows_of(indoors("maprooms", rows, "VISITS")["VISITS"])
    assert shapes(found["ROOM_STATS"])["hall"].bounds == pytest.approx((0, 4000, 12000, 5500))


@pytest.mark.parametrize("count", [0, 1])
def test_no_fix_or_one(count):
    rows = sit(BED)[:count]
    found = indoors("maprooms", rows, "VISITS", "ROOM_STATS", "TRANSITIONS", "OUTPUT")
    assert (found["VISIT_COUNT"], len(found["ROOM_STATS"]), len(found["TRANSITIONS"])) == (count, 6, 0)
    assert indoors("detectwandering", rows, "SCORES", "EPISODES", "CELLS")["TRIP_COUNT"] == 0


WAYS = {
    "to the kitchen and back": ("direct", between(SOFA, STOVE, SOFA)),
    "with a stop there": ("direct", then(between(SOFA, STOVE), sit(STOVE, 10), between(STOVE, SOFA))),
    "back for something": (
        "direct",
        go(SOFA, DOORS[SOFA], DOORS[STOVE], DOORS[SOFA], SOFA, DOORS[SOFA], DOORS[BED], BED),
    ),
    "laying the table": ("direct", then(*[go(STOVE, (7, 9)), sit((7, 9), 12), go((7, 9), STOVE), sit(STOVE, 12)] * 3)),
    "pacing the hall": ("pacing", go(*[(1, 4.75), (7, 4.75)] * 4)),
    "pacing between rooms": ("pacing", between(*[BED, DESK] * 3, BED)),
    "round the table": ("lapping", go(*TABLE * 4)),
    "round three rooms": ("lapping", go(*[(3, 4.75), (8, 4.75), (8, 8), (3, 8)] * 3, (3, 4.75))),
    "about one room": (
        "random",
        go((6, 6), (11, 10), (7, 10), (11, 6), (9, 10.5), (6, 7.5), (11.5, 8), (8, 6), (6, 10), (10, 7)),
    ),
    "from room to room": ("random", between(BED, SOFA, TOILET, STOVE, DESK, TOILET, BED, STOVE, SOFA)),
}


@pytest.mark.parametrize("noise_m", [0, 0.3])
def test_patterns_within_a_room_and_across_rooms(noise_m):
    rows = noisy(daily(*(then(sit(way[0, 1:]), way, sit(way[-1, 1:])) for _, way in WAYS.values())), noise_m)
    found = indoors("detectwandering", rows, "SCORES", "EPISODES")
    named = {(list(WAYS)[int(row["start_time"] - START) // DAY], row["pattern"]) for row in rows_of(found["SCORES"])}
    assert named == {(name, pattern) for name, (pattern, _) in WAYS.items()}
    rooms = [set(each.split(", ")) for each in column(found["EPISODES"], "rooms")]
    assert rooms[:4] == [{"hall"}, {"bedroom", "hall", "study"}, {"living"}, {"hall", "kitchen", "living"}]
    without_plan = indoors("detectwandering", rows, "SCORES", ROOMS=None)
    assert rows_of(without_plan["SCORES"]) == rows_of(found["SCORES"])
    loops = {row["room"]: row["loops"] for row in rows_of(indoors("maprooms", rows, "ROOM_STATS")["ROOM_STATS"])}
    assert loops == {"hall": 3, "bedroom": 1, "bathroom": 0, "study": 1, "kitchen": 1, "living": 2}


def test_daily_pacing_never_becomes_a_habit_and_standing_is_no_episode():
    laps = then(sit(TABLE[0], 600), go(*TABLE * 4, TABLE[0]), sit(TABLE[0], 600))
    rows = noisy(daily(*[laps] * 15), 0.3)
    given_trips = fix_layer(rows, crs="", trip=("int", ((rows[:, 0] - START) // DAY).astype(int).tolist()))
    for parameters in ({}, {"INPUT": given_trips, "TRIP_FIELD": "trip"}):
        episodes = rows_of(indoors("detectwandering", rows, "EPISODES", **parameters)["EPISODES"])
        assert [row["kind"] for row in episodes] == ["lapping"] * 15
        assert [(row["start_time"] - START) % DAY for row in episodes] == pytest.approx([600] * 15, abs=12)
        assert [row["duration_s"] for row in episodes] == pytest.approx([55] * 15, abs=15)


def test_indoor_defaults_are_logged_follow_the_noise_and_yield_to_the_user():
    rows = then(sit(BED, 200), between(BED, SOFA), sit(SOFA, 200), between(SOFA, BED), sit(BED, 200))

    def picked(rows, **parameters):
        count = indoors("detectwandering", rows, log=(log := Log()), ROOMS=None, **parameters)["TRIP_COUNT"]
        return count, "".join(line for line in log.infos if line.startswith("Indoor defaults"))

    assert picked(rows)[0] == 2
    assert "TOLERANCE_M=0.7," in picked(rows)[1]
    assert "TOLERANCE_M=2.1," in picked(noisy(rows, 1.05))[1]
    # The outdoor default, when it is typed, is a choice like any other.
    count, line = picked(rows, STAY_DURATION_S=300)
    assert (count, "STAY_DURATION_S" in line) == (1, False)
    assert picked(rows, ENVIRONMENT=1)[1] == picked(between(BED, SOFA) * (50, 50, 50) - (49 * START, 0, 0))[1] == ""
    assert run("splittrips", INPUT=fix_layer(rows, crs=""))["TRIP_COUNT"] == 2


@pytest.mark.parametrize("method", [1, 2])
def test_the_published_methods_work_on_indoor_cells(method):
    odd = go(BED, DOORS[BED], DOORS[STOVE], (3.5, 10.5), (8.5, 10.5), SOFA)
    found = indoors("detectwandering", daily(*[between(BED, SOFA)] * 7, odd), "SCORES", "CELLS", METHOD=method)
    assert column(found["SCORES"], "pattern") == [None] * 5 + ["direct", "direct", "deviation"]
    assert next(found["CELLS"].getFeatures()).geometry().area() == pytest.approx(1)


@pytest.mark.parametrize(
    ("rules", "similar"),
    [
        ([1], [1, 2, 3, 4, 5, 6]),
        ([2], [1, 2, 6]),
        (None, [1, 2, 6]),
        ([3], [1, 2, 3]),
        ([4], [1, 2, 3]),
        ([5], [1, 2, 5]),
        ([2, 3], [1, 2]),
    ],
)
def test_the_indoor_rules_for_similar_trips(rules, similar):
    earlier = [
        between(BED, SOFA),
        between(BED, TOILET, SOFA),
        between(SOFA, BED),
        between(DESK, STOVE),
        go(BED, DOORS[BED], (6, 4.75)),
    ]
    around = go(BED, (-2, 1), (-2, 9), SOFA)
    rows = daily(*earlier, around, between(BED, SOFA))
    assert (
        column(indoors("findsimilartrips", rows, "OUTPUT", RULES=rules, TRIP="7")["OUTPUT"], "similar_trip") == similar
    )


def test_rules_by_room_need_rooms():
    with pytest.raises(QgsProcessingException, match="need ROOMS"):
        indoors("findsimilartrips", daily(*[between(BED, SOFA)] * 2), ROOMS=None, RULES=[5])


def test_a_simulated_flat_through_the_whole_chain(tmp_path):
    files = {name: str(tmp_path / f"{name}.gpkg") for name in ("OUTPUT", "TRUTH", "ROOMS", "VISITS")}
    run("simulatetracks", SCENARIO=2, PEOPLE=2, DAYS=3, WANDERING_SHARE=0.15, STAY_INTERVAL_S=20, SEED=5, **files)
    inputs = {"INPUT": files["OUTPUT"], "ROOMS": files["ROOMS"], "PERSON_FIELD": "person"}
    mapped = run("maprooms", "ROOM_STATS", **inputs)
    true = rows_of(files["VISITS"])
    for room in rows_of(mapped["ROOM_STATS"]):
        true_s = sum(
            row["duration_s"] for row in true if (row["person"], row["room"]) == (room["person"], room["room"])
        )
        assert room["duration_s"] == pytest.approx(true_s, rel=0.03, abs=150)
    assert (len(mapped["ROOM_STATS"]), mapped["VISIT_COUNT"]) == (12, pytest.approx(len(true), rel=0.05))
    found = run("detectwandering", "SCORES", "EPISODES", **inputs)
    figures = run("evaluatedetection", INPUT=found["SCORES"], TRUTH=files["TRUTH"], EPISODES=found["EPISODES"])
    assert figures["AUC"] > 0.97
    assert figures["FALSE_ALARMS"] < 0.02
    assert figures["KIND_NAMED_RIGHT"] > 0.85


def test_the_report_shows_the_plan_of_the_episodes_floor(tmp_path, monkeypatch):
    drawn = []
    monkeypatch.setattr(
        Axes, "text", lambda *given, text=Axes.text, **style: drawn.append(given[3]) or text(*given, **style)
    )
    names = [["<b>$den_$", "1"], ["cellar", "0"]]
    rooms = table("room:string,floor:string", names, [shapely.box(5, 5, 12, 11).wkt] * 2, "Polygon", "")
    rows = daily(*[then(sit(TABLE[0]), go(*TABLE * 4))] * 2)
    fixes = fix_layer(rows, crs="", floor=("int", [1] * len(rows)))
    run("wanderingreport", INPUT=fixes, ROOMS=rooms, RULES=[2, 3], MAP_COUNT=1, REPORT=str(tmp_path / "report.html"))
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert r"<b>\$den_\$" in drawn
    assert "cellar" not in drawn
    assert "(&lt;b&gt;$den_$): 4 laps" in page
    assert "Daily life" not in page


def test_a_history_layer_has_rooms_of_its_own():
    past = fix_layer(daily(between(DESK, STOVE), between(BED, SOFA), between(SOFA, BED)), crs="")
    found = indoors("findsimilartrips", between(BED, SOFA) - (-5 * DAY, 0, 0), "OUTPUT", HISTORY=past)
    assert column(found["OUTPUT"], "similar_trip") == [2]
