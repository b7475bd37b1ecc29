import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layers import Log, column, fix_layer, rows_of, run, table
from qgis.core import QgsProcessingException
from walks import DAY, START, daily, noisy, rest, then, tracks, walk

from wander.wander_plugin.errors import WanderError
from wander.wander_plugin.routes import contexts, evidence
from wander.wander_plugin.routes.contexts import Passes, crossings, latest_cells
from wander.wander_plugin.routes.evaluation import calibration_error
from wander.wander_plugin.routes.forecast import forecast
from wander.wander_plugin.routes.settings import PredictSettings
from wander.wander_plugin.tracks.space import PLANE
from wander.wander_plugin.tracks.trips import split_trips
from wander.wander_plugin.wandering.grid import Grid

HOME, FORK, SHOP, PARK = (50, 50), (1250, 50), (1250, 850), (1250, -750)
TO_SHOP, TO_PARK = walk(HOME, FORK, SHOP, every=20), walk(HOME, FORK, PARK, every=20)
OUTCOMES = ("destination_error_m", "frechet_m")


def predicted(rows, **parameters):
    return run("predictroutes", "PREDICTIONS", INPUT=fix_layer(rows, crs=""), **parameters)["PREDICTIONS"]


def lines(layer, trip):
    return [np.array([tuple(p) for p in f.geometry().asPolyline()]) for f in layer.getFeatures() if f["trip"] == trip]


def heading_for(rows, **parameters):
    """The last trip's destinations as it stands, and their rows."""
    layer = predicted(rows, UNFINISHED=True, **parameters)
    found = rows_of(layer)
    return [tuple(line[-1]) for line in lines(layer, found[0]["trip"])], found


@pytest.mark.parametrize(
    ("crs", "at"), [("EPSG:4326", (10, 50)), ("EPSG:4326", (179.99, -17)), ("EPSG:3857", (10, 70)), ("", None)]
)
def test_a_fork_gives_both_ways_with_their_errors(crs, at):
    layer = fix_layer(daily(*[TO_SHOP, TO_SHOP, TO_PARK, TO_SHOP] * 5, TO_SHOP), at=at, crs=crs)
    result = run("predictroutes", "PREDICTIONS", "DESTINATIONS", "TRIPS", INPUT=layer, TRIP="21")
    shop, park = rows_of(result["PREDICTIONS"])[:2]
    assert (shop["rank"], shop["earlier_trips"], shop["context_cells"]) == (1, 20, 11)
    assert (shop["start_time"], shop["time"]) == (START + 20 * DAY, START + 20 * DAY + 800)
    assert [shop[name] for name in OUTCOMES] == pytest.approx([0, 0], abs=1)
    assert [park[name] for name in OUTCOMES] == pytest.approx([1600, 1600], rel=5e-3)
    assert [shop["length_m"], park["length_m"]] == pytest.approx([1000, 1000], rel=5e-3)
    assert [shop["probability"], park["probability"]] == pytest.approx([0.75, 0.25], abs=0.1)
    assert column(result["DESTINATIONS"], "probability") == column(result["PREDICTIONS"], "probability")
    assert column(result["TRIPS"], "part") == ["seen", "rest"]
    assert (result["TRIP_COUNT"], result["TEST_COUNT"], result["DESTINATION_SHARE"]) == (21, 1, 1)


def test_the_tool_predicts_the_same_without_the_future():
    history = [noisy(each, 4, seed) for seed, each in enumerate([TO_SHOP, TO_PARK, TO_SHOP] * 3)]
    whole = daily(*history, noisy(TO_PARK, 4, 99), *[TO_PARK] * 5)
    tested = predicted(whole, TRIP="10")
    blind = predicted(whole[whole[:, 0] <= column(tested, "time")[0]], UNFINISHED=True)
    assert len(rows_of(tested)) >= 2
    assert rows_of(blind) == [{**row, **dict.fromkeys(OUTCOMES)} for row in rows_of(tested)]
    assert [line.tolist() for line in lines(blind, 10)] == [line.tolist() for line in lines(tested, 10)]


def some_trip(random):
    corners = [HOME, *(random.integers(-2, 3, (3, 2)) * 400 + (1, 0)).cumsum(axis=0) + HOME, HOME + random.random(2)]
    return noisy(walk(*corners[: random.integers(3, 6)], (900, 900), every=30), 3, random.integers(99))


@given(st.integers(0, 10**6), st.sampled_from([None, (10, 50)]))
def test_neither_the_rest_of_a_trip_nor_its_length_nor_later_trips_matter(seed, at):
    random = np.random.default_rng(seed)
    history, beginning, outcomes = [some_trip(random) for _ in range(6)], some_trip(random)[:15], []
    for _ in range(2):
        onward = beginning[-1, 1:] + np.cumsum(random.normal(0, 900, (3, 2)), axis=0)
        own = then(beginning, walk(beginning[-1, 1:], *onward, every=30))
        days = [*history, own, *(some_trip(random) for _ in range(random.integers(4)))]
        trips = tracks(daily(*days), at, trip=np.repeat(np.arange(len(days)), list(map(len, days))))
        share = trips.step_m[trips.first[6] :][:15].sum() / trips.length_m[6]
        made = forecast(trips, settings=PredictSettings(share, min_probability=0)).predictions
        rows = np.flatnonzero(made.trip == 5)
        outcomes.append([each.tolist() for each in (made.probability[rows], made.lines(rows).x, made.lines(rows).y)])
        chances = outcomes[-1][0]
        assert chances == sorted(chances, reverse=True)
        assert 0 < sum(chances) < 1
    assert outcomes[0] == outcomes[1]


def literal_order(context, cells):
    """Each cell of the context needs a neighbour in the trip, no later than the last one of any cell after it."""
    latest = len(cells)
    for order, cell in enumerate(context):
        near = [i for i, other in enumerate(cells) if max(abs(a - b) for a, b in zip(cell, other)) <= 1]
        if not near or near[0] > latest:
            return order
        latest = min(latest, near[-1])
    return len(context)


@given(st.integers(0, 10**6))
def test_context_lengths_equal_a_literal_search(seed):
    random, grid = np.random.default_rng(seed), Grid(PLANE, 100)
    days = [some_trip(random) for _ in range(6)]
    trips = tracks(daily(*days), trip=np.repeat(np.arange(6), list(map(len, days))))
    crossed = crossings(trips, grid)
    context = latest_cells(crossed.cell[crossed.trip == 4][: random.integers(1, 40)])
    own = [[divmod(int(cell), 2**32) for cell in crossed.cell[crossed.trip == trip]] for trip in (1, 2, 3)]
    squares = [divmod(int(cell), 2**32) for cell in context]
    expected = [literal_order(squares, cells[::way]) for way in (1, -1) for cells in own]
    assert Passes(trips, grid).match(context, 1, 4).order.tolist() == expected


def test_a_long_context_tells_apart_trips_that_share_a_street():
    north, south = [(0, 700), (0, 0), (500, 0)], [(0, -700), (0, 0), (500, 0)]
    rare, usual = walk(*north, (900, 0), (900, 600)), walk(*south, (900, 0), (900, -600))
    ends, _ = heading_for(daily(*[rare, usual, usual] * 4, walk(*north)))
    assert ends[0] == (900, 600)


@pytest.mark.parametrize(("aside", "matched"), [(90, True), (450, False)])
def test_it_backs_off_to_neighbouring_cells_and_then_to_usual_destinations(aside, matched):
    ends, found = heading_for(daily(*[TO_SHOP] * 8, walk((50, 50 + aside), (700, 50 + aside))))
    assert ends[0] == SHOP
    assert (found[0]["context_cells"] > 0) == matched
    assert found[0]["probability"] < heading_for(daily(*[TO_SHOP] * 8, TO_SHOP[:27]))[1][0]["probability"]


def test_sparse_fixes_match_dense_ones():
    _, found = heading_for(daily(*[TO_SHOP[::16]] * 3, TO_SHOP[:41]))
    assert found[0]["context_cells"] == 11


def test_the_way_back_is_known_from_the_way_there():
    layer = predicted(daily(*[TO_SHOP] * 5, walk(SHOP, FORK, (1000, 50))), UNFINISHED=True)
    line = lines(layer, 6)[0]
    assert (tuple(line[0]), tuple(line[-1])) == ((1000, 50), HOME)
    assert (np.diff(line[:, 0]) < 0).all()


@pytest.mark.parametrize(("seen", "left_m"), [(21, 1900), (71, 650)])
def test_a_round_trip_is_joined_on_the_right_leg(seen, left_m):
    there_and_back = walk(HOME, FORK, HOME, every=20)
    _, found = heading_for(daily(*[noisy(there_and_back, 0.5)] * 5, there_and_back[:seen]))
    assert found[0]["length_m"] == pytest.approx(left_m, rel=0.02)


def test_the_time_of_day_decides_between_equal_habits():
    evening = np.array([8 * 3600, 0, 0])
    history = [TO_SHOP, TO_PARK + evening] * 8
    for later, expected in ((0 * evening, SHOP), (evening, PARK)):
        rows = daily(*history, TO_SHOP[:30] + later)
        assert heading_for(rows)[0][0] == expected
        assert heading_for(rows, USE_TIME=False)[0][0] == PARK  # The more recent.


def test_only_the_latest_trips_count(monkeypatch):
    monkeypatch.setattr(evidence, "MAX_HISTORY", 2)
    trips = split_trips(tracks(daily(*[TO_SHOP] * 9, TO_PARK, TO_PARK, TO_SHOP)))
    assert forecast(trips, chosen=np.array([11])).predictions.followed.min() >= 9


def test_people_learn_from_their_own_trips_only():
    rows = daily(*[TO_SHOP] * 4, TO_PARK, TO_SHOP)
    layer, log = fix_layer(rows, person=("string", np.repeat(list("aaabbc"), 81).tolist())), Log()
    found = rows_of(
        run("predictroutes", "PREDICTIONS", INPUT=layer, PERSON_FIELD="person", TOP_K=1, log=log)["PREDICTIONS"]
    )
    assert [(row["person"], row["earlier_trips"]) for row in found] == [("a", 1), ("a", 2), ("b", 1)]
    assert "Nothing is predicted for person c" in log.warnings[0]


def test_a_history_layer_gives_its_earlier_trips_only():
    history = fix_layer(daily(*[TO_PARK] * 3, *[TO_SHOP] * 9), crs="")
    ends, found = heading_for(TO_SHOP[:30] + np.array([3 * DAY, 0, 0]), HISTORY=history)
    assert (ends[0], found[0]["earlier_trips"]) == (PARK, 3)
    assert SHOP not in ends


def test_far_from_all_known_ground_nothing_is_predicted():
    rows, log = daily(*[TO_SHOP] * 5, TO_SHOP + np.array([0, 3e5, 0])), Log()
    result = run("predictroutes", "PREDICTIONS", INPUT=fix_layer(rows), UNFINISHED=True, log=log)
    assert (result["NOT_MADE_SHARE"], result["DESTINATION_SHARE"], rows_of(result["PREDICTIONS"])) == (1, None, [])
    assert "No known destination" in log.warnings[0]


@pytest.mark.parametrize(
    ("rows", "parameters", "warning"),
    [
        (daily(TO_SHOP, then(TO_SHOP, rest(SHOP, 900))), {"UNFINISHED": True}, "may be over"),
        (daily(*[walk((0, 0), (80, 0))] * 3), {}, "Lower CELL_SIZE_M"),
    ],
)
def test_results_that_could_mislead_come_with_a_warning(rows, parameters, warning):
    predicted(rows, log=(log := Log()), **parameters)
    assert len(log.warnings) == 1
    assert warning in log.warnings[0]


def test_a_building_is_a_town_at_another_scale():
    rows = daily(*[TO_SHOP, TO_PARK, TO_SHOP] * 3)
    labels = ("integer", np.repeat(np.arange(9), 81).tolist())
    chances = [
        column(
            run(
                "predictroutes",
                "PREDICTIONS",
                INPUT=fix_layer(rows / (1, scale, scale), crs="", trip=labels),
                TRIP_FIELD="trip",
                CELL_SIZE_M=100 / scale,
                DESTINATION_M=200 / scale,
            )["PREDICTIONS"],
            "probability",
        )
        for scale in (1, 64)
    ]
    assert len(chances[0]) >= 8
    assert chances[1] == pytest.approx(chances[0])


def squares(**centres):
    shapes = [
        "POLYGON(({0} {1}, {2} {1}, {2} {3}, {0} {3}, {0} {1}))".format(x - 30, y - 30, x + 30, y + 30)
        for x, y in centres.values()
    ]
    return table("name:string", [[name] for name in centres], shapes, kind="Polygon", crs="")


def test_the_evaluation_has_a_row_for_each_way_to_split():
    back = walk(SHOP, FORK, HOME, every=20)
    day = then(rest(HOME, 900, 60), TO_SHOP, rest(SHOP, 900, 60), back, rest(HOME, 900, 60))
    layer, places = fix_layer(daily(*[day] * 6), crs=""), squares(home=HOME, fork=FORK, shop=SHOP)
    result = run("predictroutes", "EVALUATION", "PREDICTIONS", INPUT=layer, PLACES=places, MIN_HISTORY=4)
    found = rows_of(result["EVALUATION"])
    assert [(row["split_at"], row["places"], row["trips"], row["tests"]) for row in found] == [
        ("given places", 3, 24, 20),
        ("mined places", 2, 12, 8),
        ("stays and gaps", None, 12, 8),
        ("gaps", None, 6, 2),
    ]
    assert [row["mean_length_m"] for row in found] == pytest.approx([1000, 2000, 2000, 4000], rel=0.08)
    assert {(row["route_share"], row["not_made_share"]) for row in found} == {(1, 0)}
    first = [row["destination"] for row in rows_of(result["PREDICTIONS"]) if row["rank"] == 1]
    assert first == ["fork", "shop", "fork", "home"] * 5


def test_wrong_and_missing_predictions_both_count_against_the_model():
    rows = daily(*[TO_SHOP] * 5, TO_PARK, TO_SHOP + np.array([0, 3e5, 0]), TO_SHOP)
    layer = fix_layer(rows, trip=("string", np.repeat(list("abcdefgh"), 81).tolist()))
    (row,) = rows_of(run("predictroutes", "EVALUATION", INPUT=layer, TRIP_FIELD="trip", MIN_HISTORY=4)["EVALUATION"])
    assert (row["split_at"], row["tests"], row["mean_fixes"]) == ("trip field", 4, 81)
    assert (row["route_share"], row["destination_share"], row["not_made_share"]) == (0.5, 0.5, 0.25)


def test_calibration_error_does_not_let_tenths_cancel():
    said, right = np.repeat([0.25, 0.75], 4), np.array([1, 1, 0, 0, 1, 1, 0, 0], dtype=bool)
    assert calibration_error(said, right) == 0.25


@pytest.mark.parametrize("rows", [TO_SHOP[:0], TO_SHOP[:1], TO_SHOP])
@pytest.mark.parametrize("unfinished", [False, True])
def test_too_little_data_gives_empty_outputs(rows, unfinished):
    wanted = ("PREDICTIONS", "DESTINATIONS", "TRIPS", *([] if unfinished else ["EVALUATION"]))
    result = run("predictroutes", *wanted, INPUT=fix_layer(rows), UNFINISHED=unfinished)
    assert (result["TEST_COUNT"], result["DESTINATION_SHARE"], rows_of(result["PREDICTIONS"])) == (0, None, [])
    assert "frechet_m" in result["PREDICTIONS"].fields().names()


@pytest.mark.parametrize("share", [0, 1])
def test_the_extreme_shares_work(share):
    found = rows_of(predicted(daily(*[TO_SHOP] * 6), PREFIX_SHARE=share, TRIP="6"))
    assert found[0]["time"] - found[0]["start_time"] == 1600 * share
    assert min(row["destination_error_m"] for row in found) == 0


def test_impossible_requests_are_refused(monkeypatch):
    layer = fix_layer(daily(TO_SHOP, TO_SHOP))
    with pytest.raises(QgsProcessingException, match="PREFIX_SHARE"):
        run("predictroutes", "PREDICTIONS", INPUT=layer, PREFIX_SHARE=50)
    with pytest.raises(QgsProcessingException, match="UNFINISHED"):
        run("predictroutes", "EVALUATION", INPUT=layer, UNFINISHED=True)
    monkeypatch.setattr(contexts, "MAX_CROSSINGS", 10)
    with pytest.raises(WanderError, match="Raise CELL_SIZE_M"):
        forecast(split_trips(tracks(daily(TO_SHOP, TO_SHOP))))
