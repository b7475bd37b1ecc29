import numpy as np
import pytest
import traj_dist_rs
from hypothesis import given
from hypothesis import strategies as st
from layers import column, fix_layer, rows_of, run
from qgis.core import QgsProcessingException
from walks import daily, degrees, noisy, walk

from wander.wander_plugin.arrays import offsets_from_counts
from wander.wander_plugin.errors import WanderError
from wander.wander_plugin.routes import distances, hausdorff
from wander.wander_plugin.routes.curves import RADIUS_M, Curves
from wander.wander_plugin.routes.distances import Ruler
from wander.wander_plugin.routes.neighbours import all_pairs, nearest
from wander.wander_plugin.routes.settings import DistanceSettings, Measure
from wander.wander_plugin.table import Shapes
from wander.wander_plugin.tracks.space import EARTH, PLANE

ORACLES = {
    Measure.FRECHET: lambda a, b: traj_dist_rs.discret_frechet(a, b, "euclidean").distance,
    Measure.DTW: lambda a, b: traj_dist_rs.dtw(a, b, "euclidean").distance,
    Measure.HAUSDORFF: lambda a, b: traj_dist_rs.hausdorff(a, b, "euclidean"),
}
seeds, measures = st.integers(0, 10**6), st.sampled_from(Measure)


def ruler_of(lines, measure=Measure.FRECHET, space=PLANE, **settings):
    shapes = Shapes(*np.vstack(lines).T, offsets_from_counts(list(map(len, lines))))
    return Ruler(Curves.of(space, shapes), DistanceSettings(measure, **settings))


def some_lines(seed, count, most=130):
    """Noisy copies of a few routes, either way round and unevenly sampled."""
    random = np.random.default_rng(seed)
    routes = random.normal(0, 200, (3, 5, 2)).cumsum(axis=1)
    lines = []
    for _ in range(count):
        corners = routes[random.integers(3)][:: random.choice((1, -1))]
        at = np.sort(random.uniform(0, 4, random.integers(2, most)))
        line = np.column_stack([np.interp(at, range(5), axis) for axis in corners.T])
        lines.append(line + random.normal(0, 8, line.shape))
    return lines


def true_matrix(lines, measure, either_way):
    turns = (1, -1) if either_way else (1,)
    return np.array([[min(ORACLES[measure](a, b[::turn].copy()) for turn in turns) for b in lines] for a in lines])


@given(seeds, measures, st.booleans())
def test_distances_equal_the_oracle_with_and_without_limits(seed, measure, either_way):
    lines = some_lines(seed, 6)
    ruler = ruler_of(lines, measure, ignore_direction=either_way)
    found = all_pairs(ruler, np.zeros(6, dtype=int))
    true = true_matrix(lines, measure, either_way)[found.one, found.other]
    assert found.metres == pytest.approx(true, rel=1e-9)
    assert (ruler.at_least_m(found.one, found.other, np.full(15, np.inf)) <= true).all()
    limit = true * np.random.default_rng(seed).choice((0.5, 0.999, 1.001, 2), 15)
    expected = np.where(true <= limit, true, np.inf)
    assert ruler.between(found.one, found.other, limit).metres == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("either_way", [False, True])
@pytest.mark.parametrize("measure", Measure)
def test_the_nearest_are_those_of_a_full_search_within_each_pool(measure, either_way):
    lines, pool = some_lines(7, 44), np.repeat([0, 1, 2], [40, 3, 1])
    true = true_matrix(lines, measure, either_way)
    expected = [
        (one, other)
        for one in range(44)
        for other in [each for each in np.argsort(true[one]) if each != one and pool[each] == pool[one]][:3]
    ]
    found = nearest(ruler_of(lines, measure, ignore_direction=either_way), pool, 3)
    assert list(zip(found.one, found.other)) == expected


def test_of_equally_near_trips_the_earlier_come_first():
    found = nearest(ruler_of(some_lines(1, 1) * 30), np.zeros(30, dtype=int), 2)
    assert found.other.tolist() == [1, 2, 0, 2] + [0, 1] * 28
    assert not found.metres.any()


def test_long_lines_get_the_same_hausdorff_distance_through_the_index(monkeypatch):
    monkeypatch.setattr(hausdorff, "INDEXED_CELLS", 3000)
    lines = some_lines(3, 8)
    found = all_pairs(ruler_of(lines, Measure.HAUSDORFF), np.zeros(8, dtype=int))
    assert found.metres == pytest.approx(true_matrix(lines, Measure.HAUSDORFF, False)[found.one, found.other])


@pytest.mark.parametrize("at", [(10, 50), (179.999, -17), (-40, 80)])
@pytest.mark.parametrize("measure", Measure)
def test_on_the_earth_distances_are_ground_metres(measure, at):
    lines = some_lines(5, 5)
    on_earth = [np.column_stack(degrees(np.column_stack((line[:, 0], line)), at)) for line in lines]
    found = all_pairs(ruler_of(on_earth, measure, EARTH), np.zeros(5, dtype=int))
    assert found.metres == pytest.approx(true_matrix(lines, measure, False)[found.one, found.other], rel=1e-3)


def test_trips_on_other_continents_are_a_great_circle_apart():
    here, there = np.array([[0, 0], [0, 0.001]]), np.array([[90, 0], [90, 0.001], [90, 0.002]])
    metres = [all_pairs(ruler_of([here, there], each, EARTH), np.zeros(2, dtype=int)).metres[0] for each in Measure]
    assert metres == pytest.approx(np.array([1, 3, 1]) * RADIUS_M * np.pi / 2, rel=1e-4)
    assert metres[1] == pytest.approx(
        traj_dist_rs.dtw(here, there, "spherical").distance * RADIUS_M / 6_378_137, rel=1e-6
    )


def test_resampling_removes_the_effect_of_the_sampling_rate():
    lines = [np.array([[0, 0], [1000, 0.0]]), np.column_stack((np.arange(1001.0), np.full(1001, 3)))]
    assert all_pairs(ruler_of(lines), np.zeros(2, dtype=int)).metres == pytest.approx([np.hypot(500, 3)])
    assert all_pairs(ruler_of(lines, spacing_m=30), np.zeros(2, dtype=int)).metres == pytest.approx([3])


def test_too_much_work_is_refused(monkeypatch):
    with pytest.raises(WanderError, match=r"7,998,000 pairs.*NEAREST"):
        all_pairs(ruler_of([np.eye(2)] * 4000), np.zeros(4000, dtype=int))
    with pytest.raises(WanderError, match="Raise SPACING_M"):
        ruler_of([np.eye(2) * 1e6], spacing_m=0.001)
    monkeypatch.setattr(distances, "MAX_CELLS", 100)
    with pytest.raises(WanderError, match="SPACING_M"):
        all_pairs(ruler_of(some_lines(1, 5)), np.zeros(5, dtype=int))


def street(north, backwards=False):
    return walk(*[(0, north), (1000, north)][:: -1 if backwards else 1])


STREETS = daily(street(0), street(30), street(70), street(20, backwards=True), street(900))


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:32632", ""])
def test_the_tool_lists_nearest_trips_and_routes(crs):
    result = run("tripdistances", "OUTPUT", "ROUTES", "TRIPS", INPUT=fix_layer(STREETS, crs=crs), NEAREST=2)
    first = [row for row in rows_of(result["OUTPUT"]) if row["trip"] == 1]
    assert [(row["rank"], row["other_trip"]) for row in first] == [(1, 2), (2, 3)]
    assert [row["distance_m"] for row in first] == pytest.approx([30, 70], rel=1e-3)
    assert (result["TRIP_COUNT"], result["PAIR_COUNT"], result["ROUTE_COUNT"]) == (5, 10, 3)
    assert rows_of(result["ROUTES"], "route", "trips", "trip")[0] == {"route": 1, "trips": 3, "trip": 2}
    assert column(result["TRIPS"], "route") == [1, 1, 1, 2, 3]
    assert column(result["TRIPS"], "distance_m") == pytest.approx([30, 0, 40, 0, 0], rel=1e-3)


@pytest.mark.parametrize("measure", Measure)
def test_ignoring_direction_puts_the_way_back_on_the_same_route(measure):
    result = run("tripdistances", "TRIPS", INPUT=fix_layer(STREETS), IGNORE_DIRECTION=True, MEASURE=int(measure))
    assert column(result["TRIPS"], "route") == [1, 1, 1, 1, 2]
    opposite = column(result["TRIPS"], "opposite")
    assert (opposite[0] != opposite[3]) == (measure is not Measure.HAUSDORFF)
    assert result["PAIR_COUNT"] is None


def test_the_typical_line_is_not_the_trip_with_a_detour():
    detour = walk((0, 0), (400, 0), (400, 150), (600, 150), (600, 0), (1000, 0))
    layer = fix_layer(noisy(daily(detour, *[street(0)] * 4), 3))
    (route,) = rows_of(run("tripdistances", "ROUTES", INPUT=layer)["ROUTES"])
    assert route["trips"] == 5
    assert route["trip"] != 1


def test_people_are_compared_only_on_request():
    layer = fix_layer(STREETS, person=("string", np.repeat(["007", "007", "7", "7", "7"], 101).tolist()))
    within = run("tripdistances", "OUTPUT", INPUT=layer, PERSON_FIELD="person", NEAREST=0)["OUTPUT"]
    assert column(within, "person") == column(within, "other_person") == ["007", "7", "7", "7"]
    across = run("tripdistances", "OUTPUT", "ROUTES", INPUT=layer, PERSON_FIELD="person", NEAREST=0, ACROSS_PEOPLE=True)
    assert (across["PAIR_COUNT"], across["ROUTE_COUNT"]) == (10, 3)


@pytest.mark.parametrize(("rows", "trips"), [(STREETS[:0], 0), (STREETS[:1], 0), (street(0), 1)])
@pytest.mark.parametrize("measure", Measure)
def test_nothing_to_compare_gives_empty_outputs(rows, trips, measure):
    result = run("tripdistances", "OUTPUT", "ROUTES", "TRIPS", INPUT=fix_layer(rows), MEASURE=int(measure))
    assert (result["PAIR_COUNT"], result["ROUTE_COUNT"], result["TRIPS"].featureCount()) == (0, trips, trips)
    assert "distance_m" in result["OUTPUT"].fields().names()


@pytest.mark.parametrize("own_history", [False, True])
def test_similar_trips_can_be_chosen_by_distance(own_history):
    history = {"HISTORY": fix_layer(STREETS)} if own_history else {}
    pairs = run("findsimilartrips", "OUTPUT", INPUT=fix_layer(STREETS), MAX_DISTANCE_M=50, **history)["OUTPUT"]
    assert [(row["trip"], row["similar_trip"]) for row in rows_of(pairs)] == [(2, 1), (3, 2)]
    assert column(pairs, "distance_m") == pytest.approx([30, 40], rel=1e-3)


def test_a_negative_number_of_nearest_trips_is_refused():
    with pytest.raises(QgsProcessingException, match="NEAREST"):
        run("tripdistances", "OUTPUT", INPUT=fix_layer(STREETS), NEAREST=-1)
