import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layers import column, fix_layer, rows_of, run
from qgis.core import QgsDistanceArea, QgsPointXY, QgsProcessingException
from walks import START, daily, walk

from wander.wander_plugin.tracks.space import EARTH
from wander.wander_plugin.wandering.grid import Grid

SIZES = st.sampled_from([0.5, 25.0, 100.0, 1000.0])


def corners(x, y, size):
    grid = Grid(EARTH, size)
    square = grid.table(grid.cells(np.array([x]), np.array([y]))).shapes
    return square.x[0], square.y[0], square.x[2], square.y[2]


@given(st.floats(-180, 179.999999), st.floats(-90, 90), SIZES)
def test_a_point_lies_in_its_cell(x, y, size):
    west, south, east, north = corners(x, y, size)
    assert west - 1e-9 <= x <= east + 1e-9
    assert south - 1e-9 <= y <= north + 1e-9


@given(st.floats(-180, 179.9), st.floats(-88, 88), SIZES)
def test_cells_are_square_on_the_ellipsoid(x, y, size):
    west, south, east, north = corners(x, y, size)
    ruler = QgsDistanceArea()
    ruler.setEllipsoid("WGS84")
    middle = (south + north) / 2
    assert ruler.measureLine(QgsPointXY(west, middle), QgsPointXY(east, middle)) == pytest.approx(size, rel=0.003)
    assert ruler.measureLine(QgsPointXY(west, south), QgsPointXY(west, north)) == pytest.approx(size, rel=0.0001)


def test_planar_extent_is_tiled_exactly():
    grid = run("createcellgrid", "OUTPUT", EXTENT="0,10,-2,2", CELL_SIZE_M=2)["OUTPUT"]
    assert sorted(column(grid, "cell")) == sorted(f"{row}:{col}" for row in (-1, 0) for col in range(5))


@pytest.mark.parametrize(
    ("extent", "square_km"),
    [("500000,502000,5500000,5501000 [EPSG:32632]", 2), ("-1000,1000,-1000,1000 [EPSG:3031]", 2 * 3.14)],
)
def test_extent_is_covered_in_its_own_crs(extent, square_km):
    result = run("createcellgrid", "OUTPUT", EXTENT=extent)
    assert result["OUTPUT"].crs().authid() in extent
    assert 100 * square_km <= result["CELL_COUNT"] <= 130 * square_km


@pytest.mark.parametrize("at", [(10, 50), (179.998, 65)])
def test_a_trips_grid_holds_the_cells_that_it_visits(at):
    fixes = fix_layer(daily(walk((0, 0), (600, 0), (600, 500)), walk((9000, 0), (9900, 0))), at)
    cells = column(run("createcellgrid", "OUTPUT", INPUT=fixes, TRIP="1")["OUTPUT"], "cell")
    visits = [row for row in rows_of(run("symbolizetrips", "OUTPUT", INPUT=fixes)["OUTPUT"]) if row["trip"] == 1]
    assert 8 * 7 <= len(set(cells)) == len(cells) <= 10 * 9
    assert {row["cell"] for row in visits} < set(cells)


def test_visits_are_in_order_with_their_times():
    fixes = fix_layer(walk((5, 5), (255, 5), (155, 5)), crs="")
    visits = rows_of(run("symbolizetrips", "OUTPUT", INPUT=fixes)["OUTPUT"], "sequence", "cell", "start_time", "fixes")
    assert [tuple(row.values()) for row in visits] == [
        (1, "0:0", START, 10),
        (2, "0:1", START + 80, 10),
        (3, "0:2", START + 160, 11),
        (4, "0:1", START + 248, 5),
    ]


def test_a_grid_that_cannot_fit_is_refused():
    with pytest.raises(QgsProcessingException, match=r"about [\d,]{15} cells.*CELL_SIZE_M"):
        run("createcellgrid", "OUTPUT", EXTENT="6,15,47,55 [EPSG:4326]", CELL_SIZE_M=1)
