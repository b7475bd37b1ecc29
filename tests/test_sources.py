"""The quick ways of reading a layer give what QGIS gives row by row."""

import numpy as np
import pytest
from layers import column, run, table
from qgis.core import QgsProcessingFeatureSourceDefinition, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime, QTimeZone

from wander.processing_provider.features import as_stored

NIGHT = QDate(2024, 3, 31), QTime(2, 30, 5, 7)


def stored(layer):
    return as_stored(list(layer.getFeatures()), layer.fields(), [0], True)


def test_times_of_every_kind_keep_their_clock_and_offset():
    times = {
        "2024-03-31T02:30:05.007Z": QDateTime(*NIGHT, Qt.TimeSpec.UTC),
        "2024-03-31T02:30:05.007-03:30": QDateTime(*NIGHT, Qt.TimeSpec.OffsetFromUTC, -12_600),
        "2024-03-31T02:30:05.007+09:00": QDateTime(*NIGHT, QTimeZone(b"Asia/Tokyo")),
        "1969-12-31T23:59:59.999": QDateTime(QDate(1969, 12, 31), QTime(23, 59, 59, 999)),
        None: None,
    }
    layer = table("time:datetime", [[each] for each in times.values()], [(1, 2)] * len(times))
    for _ in range(2):  # Reading changes nothing.
        assert [text and text.decode() for text in stored(layer).values[0].tolist()] == list(times)


@pytest.mark.parametrize(
    ("kind", "shapes", "expected"),
    [
        ("PointZM", ["POINT ZM(1 2 3 4)", "POINT ZM(5 6 7 8)"], [(1, 2), (5, 6)]),
        ("Point", ["POINT(1 2)", "POINT Z(5 6 7)"], [(1, 2), (5, 6)]),
        ("Point", [None, "POINT(1 2)", None], [(np.nan,) * 2, (1, 2), (np.nan,) * 2]),
        ("Point", ["POINT EMPTY", "POINT(1 2)"], [(np.nan,) * 2, (1, 2)]),
        ("MultiPoint", ["MULTIPOINT((1 2),(3 4))", None, "MULTIPOINT((5 6))"], [(np.nan,) * 2] * 2 + [(5, 6)]),
        ("LineString", ["LINESTRING(1 2,3 4)"], [(np.nan,) * 2]),
    ],
)
def test_each_row_keeps_its_own_point(kind, shapes, expected):
    read = stored(table("n:int", [[1]] * len(shapes), shapes, kind))
    np.testing.assert_array_equal(np.column_stack((read.x, read.y)), expected)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("title", ["", "My walks\n\n"])
def test_a_selection_in_delimited_text_is_read_in_bulk(newline, title, tmp_path, monkeypatch, qgis_new_project):
    notes = {3: '"two\nlines"', 9: "gap\n"}
    rows = [f"{1_700_000_000 + 10 * i},10.{i:04},50,{notes.get(i, 'x')}" for i in range(1, 30)]
    file = tmp_path / "in.csv"
    file.write_bytes("\n".join([f"{title}time,lon,lat,note", *rows]).replace("\n", newline).encode())
    options = f"type=csv&xField=lon&yField=lat&crs=EPSG:4326&skipLines={title.count(chr(10))}"
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(f"file://{file}?{options}", "", "delimitedtext"))
    layer.selectByExpression("time % 30 = 20")
    monkeypatch.delattr("wander.processing_provider.sources.Source._read_features")
    kept = run("cleantracks", "OUTPUT", INPUT=QgsProcessingFeatureSourceDefinition(layer.id(), True))["OUTPUT"]
    assert column(kept, "time") == [1_700_000_000 + 10 * i for i in range(3, 30, 3)]
