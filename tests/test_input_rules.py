"""What every tool that reads fixes does with awkward input."""

import os
from datetime import datetime, timezone

import numpy as np
import pytest
from layers import Log, column, fix_layer, points, qgis_process, rows_of, run, saved, table, utc
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsField,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QMetaType, Qt
from walks import START, daily, walk

from wander.processing_provider.bulk import GDAL_VERSION, BulkFile

WALK = walk((0, 0), (600, 0), (600, 400))  # 1,000 m in 101 fixes.
CUSTOM = "PROJ:+proj=aeqd +lat_0=50.2 +lon_0=9.9 +datum=WGS84 +units=km"
SITE = 'WKT:ENGCRS["Site",EDATUM["Site"],CS[Cartesian,2],AXIS["x",east],AXIS["y",north],LENGTHUNIT["{}",{}]]'
TOOLS = {
    "cleantracks": ("OUTPUT", "REJECTED"),
    "splittrips": ("TRIPS", "OUTPUT"),
    "createcellgrid": ("OUTPUT",),
    "symbolizetrips": ("OUTPUT",),
    "findsimilartrips": ("OUTPUT", "TRIPS"),
    "detectwandering": ("SCORES", "EPISODES", "TRIPS", "CELLS"),
    "injectwandering": ("OUTPUT", "TRUTH"),
}


def trips_of(layer, **parameters):
    return rows_of(run("splittrips", "TRIPS", INPUT=layer, **parameters)["TRIPS"])


def lengths(layer, **parameters):
    return [row["length_m"] for row in trips_of(layer, **parameters)]


@pytest.fixture(params=["memory", ".gpkg"])
def stored(request, tmp_path):
    """Runs a test feature by feature, and in bulk."""
    return lambda layer: layer if request.param == "memory" else saved(layer, tmp_path / f"in{request.param}")


@pytest.mark.parametrize(
    ("crs", "at"),
    [
        ("EPSG:4326", (10, 50)),
        ("EPSG:32632", (10, 50)),
        ("EPSG:3857", (10, 70)),
        ("EPSG:2263", (-74, 40.7)),
        ("EPSG:4807", (2, 48)),
        ("ESRI:54009", (10, 50)),
        (CUSTOM, (10, 50)),
        ("EPSG:4326", (179.997, -17)),
        ("EPSG:3460", (179.997, -17)),
    ],
)
def test_any_crs_gives_ground_metres_in_the_inputs_crs(crs, at, stored):
    layer = stored(fix_layer(WALK, at, crs))
    trips = run("splittrips", "TRIPS", INPUT=layer)["TRIPS"]
    assert column(trips, "length_m") == [pytest.approx(1000, rel=0.001)]
    assert trips.crs() == layer.crs()
    line = next(trips.getFeatures()).geometry()
    assert tuple(line.asPolyline()[0]) == pytest.approx(points(WALK, at, crs)[0], abs=1e-3)
    assert not layer.crs().isGeographic() or line.length() < 0.1


def test_a_datum_shift_needs_no_network(tmp_path):
    layer = saved(fix_layer(WALK, (-74, 40.7), "EPSG:2263"), tmp_path / "in.gpkg")
    # Nothing is behind this address, so a transform that asked for a grid would fail.
    env = {**os.environ, "PROJ_NETWORK": "ON", "PROJ_NETWORK_ENDPOINT": (tmp_path / "nothing").as_uri()}
    done = qgis_process("wander:splittrips", env, INPUT=layer.source(), TIME_FIELD="time", TRIPS=tmp_path / "out.gpkg")
    assert done.returncode == 0, done.stderr
    assert column(tmp_path / "out.gpkg", "length_m") == [pytest.approx(1000, rel=0.001)]


def test_a_flight_to_another_continent():
    rows = daily(WALK, WALK)
    layer = table("time:datetime", [[utc(t)] for t in rows[:, 0]], points(WALK) + points(WALK, (-70, -33)))
    assert lengths(layer) == pytest.approx([1000, 1000], rel=0.001)


def test_history_in_another_crs():
    past, today = fix_layer(daily(*[WALK] * 5), crs="EPSG:32632"), fix_layer(WALK + np.array([9 * 86_400, 0, 0]))
    (score,) = rows_of(run("detectwandering", "SCORES", INPUT=today, HISTORY=past, METHOD=1)["SCORES"])
    assert (score["compared_trips"], score["support"], score["score"]) == (5, 1, 0)


@pytest.mark.parametrize(
    ("crs", "unit", "metres"),
    [("", 0, 1000), ("", 1, 10), (SITE.format("metre", 1), 0, 1000), (SITE.format("foot", 0.3048), 0, 304.8)],
)
def test_no_crs_is_planar(crs, unit, metres, stored):
    layer = fix_layer(WALK, crs="")
    layer.setCrs(QgsCoordinateReferenceSystem(crs))
    assert lengths(stored(layer), PLANAR_UNIT=unit, MIN_TRIP_M=0, STAY_RADIUS_M=0) == [pytest.approx(metres)]


def test_degrees_without_a_crs_get_a_message():
    layer = fix_layer(WALK)
    layer.setCrs(QgsCoordinateReferenceSystem())
    with pytest.raises(QgsProcessingException, match="only as degrees"):
        lengths(layer)


def spelled(pattern):
    return lambda seconds: datetime.fromtimestamp(seconds, timezone.utc).strftime(pattern)


@pytest.mark.parametrize(
    ("kind", "write"),
    [
        ("datetime", utc),
        ("datetime", lambda seconds: utc(seconds).toOffsetFromUtc(19_800)),
        ("string", spelled("%Y-%m-%dT%H:%M:%S.%f000Z")),
        ("string", spelled("%d.%m.%Y %H:%M:%S.%f")),
        ("string", spelled("%m/%d/%Y %I:%M:%S.%f %p")),
        ("double", float),
        ("long", lambda seconds: round(seconds * 1000)),
    ],
)
def test_any_time_field_gives_the_same_instants(kind, write, stored):
    time = WALK[:, 0] + 20 * 86_400 + 0.125
    layer = stored(table(f"time:{kind}", [[write(each)] for each in time], points(WALK)))
    assert column(run("cleantracks", "OUTPUT", INPUT=layer)["OUTPUT"], "time") == time.tolist()


def test_a_date_field_is_refused(stored):
    with pytest.raises(QgsProcessingException, match="without a time of day"):
        lengths(stored(table("time:date", [[QDate(2024, 1, 1)]], [(10, 50)])))


@pytest.mark.parametrize("kind", ["string", "datetime"])
def test_offsets_across_the_end_of_summer_time(kind, stored):
    texts = ["2024-10-27T02:50:00+02:00", "2024-10-27T02:10:00+01:00"]
    values = texts if kind == "string" else [QDateTime.fromString(text, Qt.DateFormat.ISODate) for text in texts]
    (trip,) = trips_of(stored(table(f"time:{kind}", zip(values), [(10, 50), (10, 50.01)])), GAP_S=3600)
    assert trip["duration_s"] == 1200


@pytest.mark.parametrize("provider_name", ["ogr", "delimitedtext"])
def test_times_without_a_zone_ignore_the_computers(provider_name, tmp_path):
    # 02:30 on this day does not exist in New York.
    (tmp_path / "in.csv").write_text("time,x,y\n2024-03-10 02:30:00,10,50\n2024-03-10 02:35:00,10,50.01\n")
    (tmp_path / "in.csvt").write_text("DateTime,CoordX,CoordY")
    uri = f"delimitedtext://file://{tmp_path}/in.csv?xField=x&yField=y&crs=EPSG:4326"
    if provider_name == "ogr":
        layer = QgsVectorLayer(str(tmp_path / "in.csv"))
        layer.setCrs(QgsCoordinateReferenceSystem("EPSG:4326"))
        uri = saved(layer, tmp_path / "in.fgb").source()
    env = {**os.environ, "TZ": "America/New_York"}
    done = qgis_process("wander:splittrips", env, INPUT=uri, TIME_FIELD="time", TRIPS=tmp_path / "out.gpkg")
    assert done.returncode == 0, done.stderr
    assert column(tmp_path / "out.gpkg", "start_time") == [
        datetime(2024, 3, 10, 2, 30, tzinfo=timezone.utc).timestamp()
    ]


@pytest.mark.parametrize(
    ("suffix", "zone", "start", "offset", "said"),
    [
        ("", "Asia/Tokyo", START - 32_400, 32_400, "Asia/Tokyo"),
        ("Z", "Asia/Tokyo", START, 32_400, "Asia/Tokyo"),
        ("-05:00", None, START + 18_000, -18_000, "own UTC offsets"),
        ("Z", None, START, 2400, "solar"),
        ("", None, START, 0, "as written"),
    ],
)
def test_local_time_and_its_way_through_a_chain(suffix, zone, start, offset, said):
    layer = table("time:string", [[spelled("%Y-%m-%d %H:%M:%S")(t) + suffix] for t in WALK[:, 0]], points(WALK))
    clean = run("cleantracks", "OUTPUT", INPUT=layer, TIME_ZONE=zone, log=(log := Log()))["OUTPUT"]
    assert said in " ".join(log.infos)
    for (trip,) in (trips_of(layer, TIME_ZONE=zone), trips_of(clean)):
        assert (trip["start_time"], trip["utc_offset_s"]) == (start, offset)


@pytest.mark.parametrize(
    ("kind", "wkt"),
    [
        ("Point", "POINT({} {})"),
        ("PointZ", "POINT Z({} {} 900)"),
        ("PointZM", "POINT ZM({} {} 900 1)"),
        ("MultiPoint", "MULTIPOINT(({} {}))"),
        ("MultiPointM", "MULTIPOINT M(({} {} 4))"),
    ],
)
def test_unsorted_rows_and_other_kinds_of_point(kind, wkt, stored):
    rows = np.random.default_rng(0).permutation(WALK)
    layer = table("time:datetime", [[utc(t)] for t in rows[:, 0]], [wkt.format(*p) for p in points(rows)], kind)
    assert lengths(stored(layer)) == pytest.approx(lengths(fix_layer(WALK)))


def test_people_are_told_apart_as_text(stored):
    layer = fix_layer(np.vstack([WALK] * 3), who=("string", ["7"] * 101 + ["007"] * 101 + ["Zoë"] * 101))
    assert [row["person"] for row in trips_of(stored(layer), PERSON_FIELD="WHO")] == ["007", "7", "Zoë"]


def test_bad_rows_are_counted_in_one_warning(stored):
    good = [[spelled("%Y-%m-%d %H:%M:%S")(t), "a"] for t in WALK[:, 0]]
    time = good[0][0]
    bad = [["noon", "a"], [None, "a"], [time, None], [time, "a"], [time, "a"], [time, "a"], good[3], good[4]]
    shapes = [(10, 50), (10, 50), (10, 50), None, (0, 0), (10, 400), points(WALK)[3], (10.001, 50)]
    layer = stored(table("time:string,person:string", good + bad, points(WALK) + shapes))
    result = run("cleantracks", "OUTPUT", "REJECTED", INPUT=layer, PERSON_FIELD="person", log=(log := Log()))
    assert result["KEPT_COUNT"] == result["OUTPUT"].featureCount() == 101
    assert column(result["REJECTED"], "reason") == [
        *("no_readable_time", "no_readable_time", "no_person", "no_position", "zero_position"),
        *("position_out_of_range", "exact_copy", "repeated_time"),
    ]
    (warning,) = log.warnings
    for words in ("8 of 109", "no readable time: 2", "exact copy: 1", "repeated time: 1", "row 102", "'noon'"):
        assert words in warning


def test_no_usable_row_is_an_error_that_says_why():
    with pytest.raises(QgsProcessingException, match=r"no readable time: 1.*'noon'.*TIME_FORMAT"):
        lengths(table("time:string", [["noon"]], [(10, 50)]))
    with pytest.raises(QgsProcessingException, match=r"out of range: 1.*CRS"):
        lengths(table("time:datetime", [[utc(START)]], [(500_000, 5_500_000)]))


def test_times_to_the_minute_only():
    rows = WALK.copy()
    rows[:, 0] -= rows[:, 0] % 60
    (trip,) = trips_of(fix_layer(rows), log=(log := Log()))
    assert trip["fixes"] == 14
    assert 1000 - 2 * 75 < trip["length_m"] < 1000  # Up to a minute's walk is lost at each end.
    assert "repeated time: 87" in log.warnings[0]


def test_a_bad_first_fix_and_a_spike_go_alone():
    rows = WALK.copy()
    rows[[0, 30], 2] += 5000
    assert column(run("cleantracks", "REJECTED", INPUT=fix_layer(rows))["REJECTED"], "time") == [START, START + 240]
    assert lengths(fix_layer(rows)) == [pytest.approx(990, rel=0.001)]


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("fixes", [0, 1])
def test_nothing_to_find_gives_empty_outputs_with_all_fields(tool, fixes, stored):
    full = run(tool, *TOOLS[tool], INPUT=fix_layer(WALK))
    result = run(tool, *TOOLS[tool], INPUT=stored(fix_layer(WALK[:fixes])), log=(log := Log()))
    for name in TOOLS[tool]:
        assert [each for each in result[name].fields().names() if each != "fid"] == full[name].fields().names()
        assert result[name].featureCount() == (
            fixes if "time" in full[name].fields().names() and name != "REJECTED" else 0
        )
    assert any("is empty" in line for line in log.infos)


@pytest.fixture
def two_people(stored, qgis_new_project):
    layer = stored(fix_layer(np.vstack((WALK, WALK[:51])), person=("string", ["a"] * 101 + ["b"] * 51)))
    return QgsProject.instance().addMapLayer(layer)


def fixes_by_person(source, field="person"):
    return {row["person"]: row["fixes"] for row in trips_of(source, PERSON_FIELD=field)}


def test_selection_limit_and_filters(two_people):
    two_people.selectByExpression("person = 'b'")
    definition = QgsProcessingFeatureSourceDefinition
    assert fixes_by_person(two_people) == {"a": 101, "b": 51}
    assert fixes_by_person(definition(two_people.id(), True)) == {"b": 51}
    assert fixes_by_person(definition(two_people.id(), featureLimit=30)) == {"a": 30}
    assert fixes_by_person(definition(two_people.id(), True, featureLimit=30)) == {"b": 30}
    assert fixes_by_person(definition(two_people.id(), filterExpression="person = 'a'")) == {"a": 101}
    two_people.setSubsetString("person = 'b'")
    assert fixes_by_person(two_people) == {"b": 51}


def test_unsaved_edits(two_people):
    two_people.startEditing()
    for feature in two_people.getFeatures("person = 'b'"):
        two_people.changeAttributeValue(feature.id(), two_people.fields().indexOf("person"), "c")
    assert fixes_by_person(two_people) == {"a": 101, "c": 51}
    two_people.rollBack()


def test_virtual_and_joined_fields(two_people):
    two_people.addExpressionField("upper(person)", QgsField("big", QMetaType.Type.QString))
    assert fixes_by_person(two_people, "big") == {"A": 101, "B": 51}
    join = QgsVectorLayerJoinInfo()
    join.setJoinLayer(QgsProject.instance().addMapLayer(table("id:string,code:string", [["a", "x"], ["b", "y"]])))
    join.setJoinFieldName("id")
    join.setTargetFieldName("person")
    join.setPrefix("")
    two_people.addJoin(join)
    assert fixes_by_person(two_people, "code") == {"x": 101, "y": 51}


def test_an_overridden_crs(stored):
    layer = stored(
        table("time:datetime", [[utc(t)] for t in WALK[:, 0]], points(WALK, crs="EPSG:32632"), crs="EPSG:3857")
    )
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:32632"))
    assert lengths(layer) == [pytest.approx(1000, rel=0.001)]


@pytest.mark.parametrize("suffix", [".gpkg", ".fgb", ".shp"])
def test_bulk_reading_is_used_and_agrees_with_qgis(suffix, tmp_path, monkeypatch):
    names = ["a" * (1 + 40 * (i == 7)) if i % 9 else None for i in range(101)]
    times = [
        [spelled("%Y-%m-%d %H:%M:%S")(t), name, i / 2 if i % 5 else None]
        for i, (t, name) in enumerate(zip(WALK[:, 0], names))
    ]
    layer = saved(table("time:string,person:string,error:double", times, points(WALK)), tmp_path / f"in{suffix}")
    parameters = {"INPUT": layer, "PERSON_FIELD": "person", "ACCURACY_FIELD": "error", "MAX_ACCURACY_M": 40}
    with monkeypatch.context() as patch:
        patch.delattr("wander.processing_provider.sources.Source._read_features")
        bulk = run("cleantracks", "OUTPUT", "REJECTED", **parameters)
    monkeypatch.setattr(BulkFile, "of", lambda *_: None)
    plain = run("cleantracks", "OUTPUT", "REJECTED", **parameters)
    assert set(column(bulk["REJECTED"], "reason")) == {"no_person", "poor_accuracy"}
    for name in ("OUTPUT", "REJECTED"):
        assert rows_of(bulk[name]) == rows_of(plain[name])


@pytest.mark.skipif(GDAL_VERSION < 3_11_00_00, reason="older GDAL drops offsets, so QGIS reads DateTime fields")
def test_selections_and_filters_are_read_in_bulk(tmp_path, monkeypatch, qgis_new_project):
    layer = saved(fix_layer(WALK, person=("string", ["a"] * 50 + ["b"] * 51)), tmp_path / "in.gpkg")
    QgsProject.instance().addMapLayer(layer).setSubsetString("fid > 20")
    layer.selectByExpression("person = 'a'")
    monkeypatch.delattr("wander.processing_provider.sources.Source._read_features")
    assert fixes_by_person(QgsProcessingFeatureSourceDefinition(layer.id(), True)) == {"a": 30}


def test_the_inputs_own_fields_survive_two_tools(tmp_path):
    layer = fix_layer(WALK, fid=("int", [1] * 101), Trip=("string", ["mine"] * 101), speed=("double", [9.0] * 101))
    first = run("splittrips", INPUT=layer, OUTPUT=str(tmp_path / "1.gpkg"))["OUTPUT"]
    second = run("splittrips", INPUT=first, OUTPUT=str(tmp_path / "2.gpkg"))["OUTPUT"]
    rows = rows_of(second, "source_fid", "source_trip", "speed", "trip")
    assert rows == [{"source_fid": 1, "source_trip": "mine", "speed": 9, "trip": 1}] * 101


def test_text_written_to_a_spreadsheet_stays_text(tmp_path):
    layer = fix_layer(WALK, person=("string", ["=1+1"] * 101))
    run("splittrips", INPUT=layer, PERSON_FIELD="person", TRIPS=str(tmp_path / "out.csv"))
    assert column(tmp_path / "out.csv", "person") == ["'=1+1"]
