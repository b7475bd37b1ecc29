"""Import tracks, tables given to other tools, and the writer's two ways, through real QGIS."""

import csv

import pytest
from devices import EXPECTED, TEXTS, archive, workbook
from layers import Log, column, fix_layer, opened, points, qgis_process, rows_of, run, saved, table, utc
from qgis.core import (
    QgsFeatureRequest,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate
from walks import START, walk

from wander.processing_provider import contents, writing
from wander.processing_provider.bulk import GDAL_VERSION

WALK = walk((0, 0), (600, 0), (600, 400), start=START + 20 * 86_400)
ROWS = [("007", utc(t).toPyDateTime(), y, x) for t, (x, y) in zip(WALK[:, 0], points(WALK))]
CLEAN = "person,time,lat,lon\n" + "".join(f"{who},{t},{y},{x}\n" for who, t, y, x in ROWS)
GERMAN = "Spaziergänge\n\nPERSON;Date;Time;Latitude;Longitude\n"
GERMAN += "".join(f"{who};{t:%d.%m.%Y;%T};" + f"{y} N;{x} E\n;;;;\n".replace(".", ",") for who, t, y, x in ROWS)
FILES = {
    "clean.csv": CLEAN.encode(),
    "german.csv": GERMAN.encode("windows-1252"),
    "tabs.txt": CLEAN.replace(",", "\t").encode("utf-16"),
    "logger.out": CLEAN.encode("utf-8-sig"),
    "book.xlsx": workbook(("Walks", [["Spring"], [], ["Person", "Time", "Lat", "Lon"], *ROWS])),
}
in_bulk = pytest.mark.skipif(GDAL_VERSION < 3_11_00_00, reason="older GDAL drops offsets, so QGIS copies such layers")


def file(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return str(folder / name)


def trips(source, **parameters):
    found = run("splittrips", "TRIPS", INPUT=source, PERSON_FIELD="person", **parameters)["TRIPS"]
    return [(row["person"], row["start_time"], round(row["length_m"])) for row in rows_of(found)]


def shapes(layer):
    return [feature.geometry().asWkt(6).replace("Point EMPTY", "") for feature in opened(layer).getFeatures()]


ONE_TRIP = [("007", WALK[0, 0], 1000)]


def test_a_zip_through_qgis_process(tmp_path):
    study = file(tmp_path, "study.zip", archive({"anna/1.gpx": TEXTS["gpx"], "=bob/1.plt": TEXTS["plt"] + "oops"}))
    paths = {"OUTPUT": tmp_path / "fixes.gpkg", "SUMMARY": tmp_path / "summary.csv", "REJECTED": tmp_path / "bad.csv"}
    done = qgis_process("wander:importtracks", FILE=study, **paths)
    assert done.returncode == 0, done.stderr
    assert opened(paths["OUTPUT"]).crs().authid() == "EPSG:4326"
    assert column(paths["OUTPUT"], "time") == [time for time, _, _ in EXPECTED] * 2
    assert column(paths["OUTPUT"], "mode") == [None] * 5 + ["walk"] * 5
    assert shapes(paths["OUTPUT"]) == [f"Point ({x} {y})" for _, x, y in EXPECTED] * 2
    assert [list(row.values()) for row in rows_of(paths["SUMMARY"], "person", "fixes", "broken_row")] == [
        ["'=bob", "5", "1"],
        ["anna", "5", "0"],
    ]
    assert rows_of(paths["REJECTED"], "file", "line") == [{"file": "study.zip/=bob/1.plt", "line": "12"}]
    assert [who for who, *_ in trips(str(paths["OUTPUT"]))] == ["=bob", "anna"]


def test_import_refuses_no_input_and_an_output_over_an_input(tmp_path):
    with pytest.raises(QgsProcessingException, match="either a FILE or a FOLDER"):
        run("importtracks", "OUTPUT")
    path = file(tmp_path, "anna.csv", CLEAN)
    with pytest.raises(QgsProcessingException, match="would overwrite"):
        run("importtracks", FOLDER=str(tmp_path), SUMMARY=path)
    assert (tmp_path / "anna.csv").read_text() == CLEAN


@pytest.mark.parametrize("name", FILES)
def test_a_table_without_geometry_serves_any_tool(name, tmp_path):
    path = file(tmp_path, name, FILES[name])
    assert trips(path) == trips(run("importtracks", "OUTPUT", FILE=path)["OUTPUT"]) == ONE_TRIP
    if QgsVectorLayer(path).isValid():
        assert trips(QgsVectorLayer(path)) == ONE_TRIP
    clean = run("cleantracks", "OUTPUT", INPUT=path, PERSON_FIELD="person")["OUTPUT"]
    assert (clean.crs().authid(), shapes(clean)) == ("EPSG:4326", shapes(fix_layer(WALK)))


def test_tables_that_are_no_files_or_are_narrowed(tmp_path, qgis_new_project):
    rows = [(who, QDate(t.date()), f"{t:%T}", y, x) for who, t, y, x in ROWS]
    layer = table("person:string,date:date,time:string,lat:double,lon:double", rows)
    assert trips(layer) == trips(saved(layer, tmp_path / "in.gpkg")) == ONE_TRIP
    text = QgsProject.instance().addMapLayer(QgsVectorLayer(file(tmp_path, "in.csv", CLEAN)))
    assert trips(QgsProcessingFeatureSourceDefinition(text.id(), featureLimit=51))[0][2] == 500
    text.setSubsetString(f"time >= '{ROWS[80][1]}'")
    assert trips(text)[0][2] == 200


def test_projected_and_oddly_named_columns(tmp_path):
    rows = (f"007,{t},{x},{y}\n" for (_, t, _, _), (x, y) in zip(ROWS, points(WALK, crs="EPSG:3857")))
    path = file(tmp_path, "in.csv", "person,time,a,b\n" + "".join(rows))
    with pytest.raises(QgsProcessingException, match=r"X_FIELD.*person, time, a, b"):
        trips(path)
    chosen = {"X_FIELD": "a", "Y_FIELD": "b", "TABLE_CRS": "EPSG:3857"}
    imported = run("importtracks", "OUTPUT", FILE=path, **chosen)["OUTPUT"]
    assert imported.crs().authid() == "EPSG:3857"
    assert trips(path, **chosen) == trips(imported) == ONE_TRIP


def test_a_broken_row_and_an_unknown_encoding_are_named(tmp_path):
    path = file(tmp_path, "in.csv", (CLEAN + "007,2024\n").replace("007", "Zoë").encode("windows-1252"))
    with pytest.raises(QgsProcessingException, match="ENCODING"):
        trips(path)
    assert trips(path, ENCODING="windows-1252", log=(log := Log()))[0][0] == "Zoë"
    assert "line 103 of in.csv" in log.warnings[0]


@pytest.mark.parametrize("options", ["", "&xField=lon&yField=lat&crs=EPSG:4326"])
def test_a_delimited_text_layer_is_read_in_bulk(options, tmp_path, monkeypatch):
    file(tmp_path, "in.csv", CLEAN.replace("\n", "\n\n", 3))
    layer = QgsVectorLayer(f"{(tmp_path / 'in.csv').as_uri()}?type=csv{options}", "text", "delimitedtext")
    monkeypatch.delattr("wander.processing_provider.sources.Source._read_features")
    assert trips(layer) == ONE_TRIP
    clean = run("cleantracks", "OUTPUT", INPUT=layer, PERSON_FIELD="person")["OUTPUT"]
    assert (column(clean, "time"), shapes(clean)) == (WALK[:, 0].tolist(), shapes(fix_layer(WALK)))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".ods"])
@pytest.mark.parametrize("name", ["=1+1", "-2+3", "@a", "of:=1", "-7"])
def test_text_stays_text_in_a_spreadsheet_and_comes_back_as_it_was(suffix, name, tmp_path):
    layer = table("time:datetime,person:string,lat:double,lon:double", [(utc(START), name, 50.0, 10.0)])
    path = run("cleantracks", INPUT=layer, PERSON_FIELD="person", OUTPUT=str(tmp_path / f"out{suffix}"))["OUTPUT"]
    if suffix == ".csv":
        with (tmp_path / "out.csv").open() as text:
            assert next(csv.DictReader(text))["person"] == (name if name == "-7" else f"'{name}")
    assert rows_of(run("cleantracks", "OUTPUT", INPUT=path, PERSON_FIELD="person")["OUTPUT"], "person", "time") == [
        {"person": name, "time": START}
    ]


def test_a_csv_output_keeps_its_positions_and_crs(tmp_path):
    layer = fix_layer(WALK, crs="EPSG:3857", person=("string", ["007"] * 101))
    path = run("cleantracks", INPUT=layer, PERSON_FIELD="person", OUTPUT=str(tmp_path / "out.csv"))["OUTPUT"]
    assert trips(path) == ONE_TRIP
    run("importtracks", FILE=file(tmp_path, "in.csv", CLEAN), SUMMARY=path)
    assert column(path, "fixes") == ["101"]


def rich_layer(kind, wkt):
    fields = "time:datetime,note:string,count:int,big:long,share:double,ok:boolean,day:date,seen:datetime"
    values = ["=" + "é" * 200, 7, 2**60 + 1, 0.1, True, QDate(2024, 2, 29), utc(START + 0.25).toOffsetFromUtc(3600)]
    rows = [[utc(t), *(values if i % 3 else [None] * len(values))] for i, t in enumerate(WALK[::-1, 0])]
    return table(fields, rows, [None, *(wkt.format(*point) for point in points(WALK[::-1])[1:])], kind)


@in_bulk
@pytest.mark.parametrize(
    "source",
    [
        lambda folder: saved(rich_layer("Point", "POINT({} {})"), folder / "in.gpkg"),
        lambda folder: saved(rich_layer("MultiPointZ", "MULTIPOINT Z(({} {} 0))"), folder / "in.gpkg"),
        lambda folder: file(folder, "in.csv", GERMAN + ";;noon;50;10\n"),
        lambda folder: QgsVectorLayer(
            f"file://{file(folder, 'in.csv', CLEAN)}?type=csv&xField=lon&yField=lat&crs=EPSG:4326", "", "delimitedtext"
        ),
    ],
)
@pytest.mark.parametrize("suffix", [".gpkg", ".fgb", ".csv"])
def test_writing_in_bulk_agrees_with_qgis(source, suffix, tmp_path, monkeypatch):
    def outputs(folder):
        folder.mkdir()
        paths = {name: str(folder / f"{name}{suffix}") for name in ("OUTPUT", "REJECTED", "TRIPS")}
        paths["SCORES"] = str(folder / "SCORES.gpkg")
        run("cleantracks", INPUT=layer, OUTPUT=paths["OUTPUT"], REJECTED=paths["REJECTED"])
        run("detectwandering", INPUT=layer, TRIPS=paths["TRIPS"], SCORES=paths["SCORES"])
        return [opened(path) for path in paths.values()]

    layer = source(tmp_path)
    plain = outputs(tmp_path / "plain")
    monkeypatch.setattr(writing, "BULK_ROWS", 0)
    monkeypatch.setattr(contents, "APPEND_ROWS", 40)
    monkeypatch.delattr(writing, "_add_features")
    near = QgsFeatureRequest(QgsRectangle(9.9, 49.9, 10.004, 50.1))
    for bulk, expected in zip(outputs(tmp_path / "bulk"), plain):
        assert bulk.fields() == expected.fields()
        assert (rows_of(bulk), shapes(bulk), bulk.featureCount()) == (
            rows_of(expected),
            shapes(expected),
            len(expected),
        )
        assert bulk.hasSpatialIndex() == expected.hasSpatialIndex()
        assert len(list(bulk.getFeatures(near))) == len(list(expected.getFeatures(near)))
        assert bulk.crs() == expected.crs()
        assert bulk.extent().width() == pytest.approx(expected.extent().width(), abs=1e-5, nan_ok=True)


@pytest.mark.parametrize("suffix", [".gpkg", ".fgb", ".csv"])
def test_a_row_without_a_position_gets_none(suffix, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "BULK_ROWS", 0)
    path = file(tmp_path, "in.csv", CLEAN + "007,noon,,\n007,noon,50,10\n")
    rejected = run("cleantracks", INPUT=path, REJECTED=str(tmp_path / f"out{suffix}"))["REJECTED"]
    assert shapes(rejected) == ["", "Point (10 50)"]


def test_writing_in_bulk_beside_other_tables(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "BULK_ROWS", 0)
    monkeypatch.setattr(contents, "APPEND_ROWS", 30)
    monkeypatch.setattr(writing, "INDEX_ROWS", 50)
    path = saved(fix_layer(WALK[:3]), tmp_path / "all.gpkg").source()
    run("importtracks", FILE=file(tmp_path, "in.csv", CLEAN), OUTPUT=f"ogr:dbname='{path}' table=\"Zoë's\" (geom)")
    assert trips(f"{path}|layername=Zoë's") == ONE_TRIP
    written = opened(f"{path}|layername=Zoë's")
    assert len(list(written.getFeatures(QgsFeatureRequest(QgsRectangle(10.004, 49, 11, 51))))) == 72
    assert opened(f"{path}|layername=all").featureCount() == 3


def test_a_large_temporary_output_is_a_styled_layer_like_a_small_one(life, monkeypatch):
    small = run("cleantracks", INPUT=life["OUTPUT"], OUTPUT="TEMPORARY_OUTPUT")["OUTPUT"]
    monkeypatch.setattr(writing, "TEMPORARY_FILE_ROWS", 100)
    large, named = (
        run("cleantracks", INPUT=life["OUTPUT"], OUTPUT=to)["OUTPUT"] for to in ("TEMPORARY_OUTPUT", "memory:")
    )
    assert [each.providerType() for each in (small, large, named)] == ["memory", "ogr", "memory"]
    assert (rows_of(large), large.name(), large.renderer().type()) == (rows_of(small), small.name(), "RuleRenderer")
    assert large.isTemporary()


def test_a_csv_with_a_wkt_column_can_be_written_to_csv_again(life, tmp_path):
    first, second = (str(tmp_path / name) for name in ("first.csv", "second.csv"))
    run("cleantracks", INPUT=life["OUTPUT"], OUTPUT=first)
    run("cleantracks", INPUT=first, OUTPUT=second)
    assert rows_of(second, "person", "time") == rows_of(first, "person", "time")
