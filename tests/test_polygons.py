import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from layers import Log, fix_layer, points, table
from qgis.core import QgsProcessingContext
from walks import rest

from wander.processing_provider.polygons import read_polygons
from wander.processing_provider.run import Run
from wander.processing_provider.sources import Source
from wander.wander_plugin.errors import WanderError
from wander.wander_plugin.polygons import Polygons
from wander.wander_plugin.tracks.space import PLANE


@pytest.fixture
def read(provider):
    def read(layer, crs="EPSG:4326", log=None):
        tool, context = provider.algorithm("cleantracks"), QgsProcessingContext()
        layers = {"INPUT": fix_layer(rest((0, 0), 8), crs=crs), "AREAS": layer}
        opened = {name: tool.parameterAsSource({"INPUT": each}, "INPUT", context) for name, each in layers.items()}
        sources = {name: Source(name, opened[name], each, each) for name, each in layers.items()}
        return read_polygons(Run(tool, {}, context, log, sources), "AREAS")

    return read


def areas(*rows, crs=""):
    return table("name:string", [[name] for name, _ in rows], [wkt for _, wkt in rows], "MultiSurface", crs)


@given(st.integers(0, 10**6))
def test_each_point_gets_the_smallest_polygon_that_holds_it_and_is_open_to_its_person(seed):
    random = np.random.default_rng(seed)
    discs = shapely.buffer(shapely.points(random.uniform(0, 100, (20, 2))), random.uniform(1, 30, 20))
    owners, people = random.choice([None, "a", "b", "stranger"], 20), np.array(["a", "b", "c"], dtype=object)
    (x, y), person = random.uniform(-20, 120, (2, 300)), random.integers(0, 3, 300)
    found = Polygons(PLANE, discs, np.arange(20).astype(str), owners).locate(x, y, person=person, people=people)
    allowed = np.array([[owner in (None, name) for name in people[person]] for owner in owners])
    holds = shapely.intersects_xy(discs[:, None], x, y) & allowed
    smallest = np.where(holds, shapely.area(discs)[:, None], np.inf).argmin(axis=0)
    assert found.tolist() == np.where(holds.any(axis=0), smallest, -1).tolist()


def test_holes_parts_curves_and_badly_drawn_rings(read):
    layer = areas(
        ("yard", "POLYGON((0 0,10 0,10 10,0 10,0 0),(4 4,6 4,6 6,4 6,4 4))"),
        ("pair", "MULTIPOLYGON(((20 0,24 0,24 4,20 4,20 0)),((22 2,26 2,26 6,22 6,22 2)))"),
        ("twisted", "POLYGON((30 0,34 4,34 0,30 4,30 0))"),
        ("open", "POLYGON((40 0,44 0,44 4,40 4))"),
        (None, "CURVEPOLYGON(CIRCULARSTRING(50 0,54 0,50 0))"),
        ("nowhere", None),
        ("flat", "POLYGON((0 0,1 1,2 2,0 0))"),
    )
    found = read(layer, "", log := Log())
    x, y = np.array([(1, 1), (5, 5), (23, 3), (30.5, 2), (33.5, 2), (41, 1), (52, 1), (np.nan, 0)]).T
    assert found.names_at(found.locate(x, y)).tolist() == [
        "yard",
        None,
        "pair",
        "twisted",
        "twisted",
        "open",
        "5",
        None,
    ]
    assert found.area_m2 == pytest.approx([96, 28, 8, 16, 4 * np.pi], rel=0.001)
    assert "skipped 2 of 7" in log.warnings[0]
    assert np.diff(found.outlines().offsets)[0] == 5


@pytest.mark.parametrize(("crs", "at"), [("EPSG:4326", (10, 50)), ("EPSG:3857", (10, 50)), ("EPSG:32660", (180, 10))])
def test_any_crs_gives_the_same_ground(read, crs, at):
    corners = np.array([(0, -50, -50), (0, 50, -50), (0, 50, 50), (0, -50, 50)], dtype=float)
    found = read(areas(("square", shapely.Polygon(points(corners, at, crs)).wkt), crs=crs))
    x, y = np.array(points(np.array([(0, -45, 0), (0, 45, 0), (0, 55, 0)], dtype=float), at)).T
    assert found.locate(x, y).tolist() == [0, 0, -1]
    assert found.area_m2 == pytest.approx([10_000], rel=0.005)


def test_an_empty_layer_holds_nothing_and_one_without_a_crs_is_refused(read):
    assert read(areas(crs="EPSG:3857")).locate(np.ones(2), np.ones(2)).tolist() == [-1, -1]
    with pytest.raises(WanderError, match="AREAS has none"):
        read(areas(("a", "POLYGON((0 0,1 0,1 1,0 0))")))
