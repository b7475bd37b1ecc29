import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from layers import Log, column, fix_layer, points, rows_of, run, table
from walks import DAY, START, noisy, rest, then, tracks, walk

from wander.wander_plugin.stops.clusters import dbscan
from wander.wander_plugin.stops.places import mine_places
from wander.wander_plugin.stops.settings import Dwell, PlaceSettings
from wander.wander_plugin.tracks.space import PLANE

HOME, WORK, SHOP = (0, 0), (1500, 0), (700, 0)
HOUR = 3600


def week(days=4):
    """From Monday 00:00: work from 8:20 to 16:20, walking past the shop, and half an hour in it on the way back."""
    day = then(
        rest(HOME, 8 * HOUR, 240, START - 10 * HOUR),
        walk(HOME, WORK),
        rest(WORK, 8 * HOUR, 240),
        walk(WORK, SHOP),
        rest(SHOP, 1800, 60),
        walk(SHOP, HOME),
        rest(HOME, DAY - 16 * HOUR - 4200, 200),
    )
    return noisy(then(*[day] * days), 6)


def squares(half, crs="EPSG:4326", at=(10, 50), **centres):
    corners = np.array([(0, -1, -1), (0, 1, -1), (0, 1, 1), (0, -1, 1)]) * half
    shapes = [shapely.Polygon(points(corners + np.array([0.0, *each]), at, crs)).wkt for each in centres.values()]
    return table("name:string", [[name] for name in centres], shapes, "Polygon", crs)


@given(st.integers(0, 10**6), st.integers(1, 5))
def test_dbscan_follows_its_definition(seed, least):
    random = np.random.default_rng(seed)
    (x, y), group = random.uniform(0, 60, (2, 80)), random.integers(0, 2, 80)
    near = (np.hypot(x - x[:, None], y - y[:, None]) <= 9) & (group == group[:, None])
    core = near.sum(axis=1) >= least
    reach = np.linalg.matrix_power(near[core][:, core], 128)
    cluster = dbscan(PLANE, x, y, group, 9, least)
    assert ((cluster[core] == cluster[core, None]) == reach).all()
    for point in np.flatnonzero(~core):
        assert cluster[point] in (cluster[near[point] & core].tolist() or [-1])


@pytest.mark.parametrize(("at", "crs", "zone"), [((10, 50), "EPSG:3857", "UTC"), ((179.9999, 0), "EPSG:4326", "UTC")])
def test_home_work_and_shop_with_their_visits(provider, at, crs, zone):
    found = run("findplaces", "PLACES", "VISITS", "DWELL", INPUT=fix_layer(week(), at, crs), TIME_ZONE=zone)
    places = rows_of(found["PLACES"])
    assert [(row["place"], row["role"], row["visits"]) for row in places] == [
        ("home", "home", 5),
        ("work", "work", 4),
        ("place 3", "other", 4),
    ]
    assert [row["dwell_s"] / 4 for row in places] == pytest.approx([16 * HOUR - 4200, 8 * HOUR, 1800], abs=90)
    assert max(row["area_m2"] for row in places) < 80**2
    assert column(found["VISITS"], "place") == ["home", *["work", "place 3", "home"] * 4]
    assert sum(column(found["DWELL"], "dwell_s")) == pytest.approx(4 * DAY)


def test_known_places_give_names_and_the_overlap(provider):
    rows = then(rest((10, 10), HOUR), walk((10, 10), (2010, 10)), rest((2010, 10), 2 * HOUR))
    known = squares(20, "", flat=(20, 20), park=(900, 900))
    found = run("findplaces", "PLACES", INPUT=fix_layer(rows, crs=""), KNOWN_PLACES=known, PERCENTILE=100)
    assert column(found["PLACES"], "place") == ["place 1", "flat"]
    figures = [found[name] for name in ("MEAN_AREA_M2", "KNOWN_MEAN_AREA_M2", "FOUND_OVERLAP", "KNOWN_OVERLAP")]
    assert figures == pytest.approx([400, 1600, 0.5, 0.125])


def test_a_game_on_a_field_gets_the_papers_method():
    goals = [(x, y) for x in (20, 200, 380) for y in (20, 100, 180)]
    order = np.random.default_rng(1).permutation(np.tile(np.arange(9), 12))
    legs = [(goals[a], goals[b]) for a, b in zip(order, order[1:]) if a != b]
    rows = noisy(then(*(part for a, b in legs for part in (walk(a, b, every=2), rest(b, 60, 2)))), 4)
    places = mine_places(tracks(rows), PlaceSettings(shared=True, percentile=95))
    assert (places.settings.cell_size_m, places.settings.dwell_time) == (5, Dwell.ALL_TIME)
    assert sorted(places.polygons.locate(*np.array(goals, dtype=float).T)) == list(range(9))


def test_a_stays_stray_fixes_are_no_place_of_their_own():
    rows = rest((10, 10), 4 * HOUR, 240)
    rows[30, 1] += 45
    assert mine_places(tracks(rows), PlaceSettings(cell_size_m=5)).table()["visits"].tolist() == [1]


def test_places_are_personal_unless_shared():
    both = tracks(np.vstack((week(1), week(1))), person=np.repeat(["a", "b"], len(week(1))))
    assert mine_places(both).table()["person"].tolist() == [*"aaabbb"]
    assert mine_places(both, PlaceSettings(shared=True)).table()["people"].tolist() == [2, 2, 2]


@pytest.mark.parametrize("count", [0, 1, 100])
def test_no_place_gives_empty_outputs(provider, count):
    layer, known = fix_layer(walk((0, 0), (9000, 0), speed=5)[:count]), squares(20, flat=HOME)
    found = run("findplaces", "PLACES", "VISITS", "DWELL", INPUT=layer, KNOWN_PLACES=known)
    assert (found["PLACE_COUNT"], found["VISIT_COUNT"], found["KNOWN_OVERLAP"]) == (0, 0, 0)


def ends(found):
    return [tuple(row.values()) for row in rows_of(found["TRIPS"], "origin", "destination")]


def test_trips_split_at_given_places_even_without_a_stop(provider):
    layer, places = fix_layer(week(1)), squares(30, "EPSG:32632", home=HOME, work=WORK, shop=SHOP)
    back = [("work", "shop"), ("shop", "home")]
    assert ends(run("splittrips", "TRIPS", INPUT=layer, PLACES=places)) == [("home", "shop"), ("shop", "work"), *back]
    assert ends(run("splittrips", "TRIPS", INPUT=layer, PLACES=places, MIN_VISIT_S=120)) == [("home", "work"), *back]


def test_trips_split_at_mined_places_and_a_round_trip_counts(provider):
    layer = fix_layer(noisy(then(rest(HOME, HOUR), walk(HOME, (300, 0), (0, 300), HOME), rest(HOME, HOUR)), 5))
    places = run("findplaces", "PLACES", INPUT=layer)["PLACES"]
    assert ends(run("splittrips", "TRIPS", INPUT=layer, PLACES=places)) == [("place 1", "place 1")]


def test_jitter_over_a_border_makes_no_trips_and_places_elsewhere_are_noticed(provider):
    layer = fix_layer(noisy(rest((8, 0), 4 * HOUR, 30), 10))
    assert run("splittrips", INPUT=layer, PLACES=squares(10, home=HOME), MIN_TRIP_M=5)["TRIP_COUNT"] == 0
    run("splittrips", INPUT=fix_layer(week(1)), PLACES=squares(10, far=(0, 9000)), log=(log := Log()))
    assert "No trip starts or ends" in log.warnings[0]
