"""The readers, without QGIS: every format, people, bad data and limits."""

import csv
import gzip
import io
import json
import tarfile
import tempfile
import zipfile
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from devices import EXPECTED, FIRST, FIXES, SHEET, TEXTS, archive, e7, lines, local, rmc, sentence, visit, workbook
from hypothesis import given, settings
from hypothesis import strategies as st

from wander.wander_plugin.errors import WanderError
from wander.wander_plugin.formats import files, jsonstream
from wander.wander_plugin.formats.delimited import Dialect, split
from wander.wander_plugin.formats.formulas import escaped, unescaped
from wander.wander_plugin.formats.importing import import_tracks
from wander.wander_plugin.formats.settings import ImportSettings, PersonFrom
from wander.wander_plugin.labels import as_numbers, as_text
from wander.wander_plugin.tracks.settings import TimeSettings

CLEAN = lines("person,time,lat,lon\n", lambda t, y, x: f"Zoë,{t:%Y-%m-%d %H:%M:%S},{y},{x}")


def write(folder, members):
    for name, content in members.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


@pytest.fixture
def load(tmp_path):
    """Imports one file's content, or a folder given as a dict."""

    def imported(content, **chosen):
        folder = write(tmp_path / "study", content if isinstance(content, dict) else {"file": content})
        return import_tracks(folder if isinstance(content, dict) else folder / "file", ImportSettings(**chosen))

    return imported


def fixes(imported):
    return [(t, round(x, 6), round(y, 6)) for t, x, y in zip(*(imported.fixes[name] for name in ("time", "x", "y")))]


def rejects(imported):
    table = imported.rejected()
    return [(None if line != line else line, reason) for line, reason in zip(table["line"], table["reason"])]


def people(imported):
    summary = imported.summary(600)
    return dict(zip(summary["person"], summary["fixes"]))


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "windows-1252", "utf-16"])
def test_every_format_is_known_by_content_and_keeps_its_instants(name, encoding, load):
    imported = load(TEXTS[name].replace("\n", "\r\n").encode(encoding), times=TimeSettings("Asia/Tokyo"))
    assert fixes(imported) == EXPECTED
    assert len(imported.warnings()) == (name == "kml placemarks")
    assert set(imported.table()["utc_offset_s"]) == {32_400}


@pytest.mark.parametrize("name", ["gpx", "android", "ios", "gpslogger"])
def test_the_datas_own_offset_is_handed_on(name, load):
    assert set(load(TEXTS[name]).table()["utc_offset_s"]) == {-10_800}


def dms(value, letters):
    minutes, seconds = divmod(round(abs(value) * 3600, 4), 60)
    return f"{minutes // 60:.0f}° {minutes % 60:.0f}' {seconds:.4f}\" {letters[value < 0]}"


SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": lines(
        "Person,Time,Lat,Lon\n", lambda t, y, x: f'Zoë,{t:%F %T},"{y}","{x}"'.replace(".", ",")
    ),
    "tabs and capitals": CLEAN.replace(",", "\t").replace("person\ttime\tlat\tlon", "PERSON\tTIME\tLat (°)\t Long "),
    "a title and empty rows": "Walks, spring 2024\n,,,\nsep=,\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "units under the header": CLEAN.replace("lon\n", "lon\n,,deg,deg\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "two columns": lines("Teilnehmer;Datum;Uhrzeit;Breite;Länge\n", lambda t, y, x: f"Zoë;{t:%d.%m.%Y;%T};{y};{x}"),
    "twelve hours": lines("id,date,time,lat,lng\n", lambda t, y, x: f"Zoë,{t:%m/%d/%y,%I:%M:%S %p},{y},{x}"),
    "days as a number": lines("id,date,time,lat,lng\n", lambda t, y, x: f"Zoë,{45351 + t.day},{t:%T},{y},{x}"),
    "hemisphere letters": lines("user,time,lat,lon\n", lambda t, y, x: f"Zoë,{t:%F %T},S {-y},{-x}w"),
    "minutes and seconds": lines("user;time;lat;lon\n", lambda t, y, x: f"Zoë;{t:%F %T};{dms(y, 'NS')};{dms(x, 'EW')}"),
    "xlsx": workbook(
        ("Notes", [["Ask Zoë"]]), ("Zoë", [["Walks"], [], ["User", *SHEET[0]], *(["Zoë", *f] for f in FIXES)])
    ),
    "xlsx from 1904": workbook(("A", [["User", *SHEET[0]], *(["Zoë", *fix] for fix in FIXES)]), from_1904=True),
}


@pytest.mark.parametrize("name", SAVED)
def test_tables_as_people_save_them(name, load):
    imported = load(SAVED[name])
    assert (fixes(imported), people(imported), imported.warnings()) == (EXPECTED, {"Zoë": 5}, [])


@pytest.mark.parametrize(
    ("content", "parameter", "chosen"),
    [
        (CLEAN.encode("windows-1252"), "ENCODING", {"encoding": "windows-1252"}),
        (CLEAN.replace("lat,lon", "a,b"), "X_FIELD", {"x_field": "b", "y_field": "a"}),
        (CLEAN.replace("time", "when"), "TIME_FIELD", {"time_field": "When"}),
        (SAVED["two columns"].replace("Datum", "Tag"), "DATE_FIELD", {"date_field": "tag"}),
        (
            lines("time,lat,lon\n", lambda t, y, x: f"{t.timestamp() / 86_400 + 25_569:.10f},{y},{x}"),
            "TIME_FORMAT",
            {"times": TimeSettings("", "spreadsheet")},
        ),
    ],
)
def test_a_message_names_the_parameter_that_settles_it(content, parameter, chosen, load):
    with pytest.raises(WanderError, match=parameter):
        load(content)
    assert fixes(load(content, **chosen)) == EXPECTED


def test_one_days_file_learns_its_day_and_month_from_the_others(load):
    early = "time,lat,lon\n03/04/2024 10:00,50,10\n"
    with pytest.raises(WanderError, match="TIME_FORMAT"):
        load({"a/1.csv": early})
    imported = load({"a/2.csv": early.replace("03/", "13/")})
    assert np.diff(imported.fixes["time"]).tolist() == [10 * 86_400]


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["1,995", "946.25"], [1995, 946.25]),
        (["1.995", "946,25", "1.000,5"], [1995, 946.25, 1000.5]),
        (["1,995", "2,5"], [1.995, 2.5]),
        (["1.995", "2.000"], [1.995, 2]),
        (["1 995,5", "12 m", "\u22123", "1,234,567"], [1995.5, 12, -3, 1_234_567]),
    ],
)
def test_a_column_decides_what_its_commas_mean(texts, numbers):
    assert as_numbers(np.array([text.encode() for text in texts])).tolist() == numbers


def test_x_and_y_without_a_crs(load):
    assert load(lines("time,x,y\n", lambda t, y, x: f"{t:%F %T},{t.minute},400")).planar
    with pytest.raises(WanderError, match="TABLE_CRS"):
        load(lines("time,x,y\n", lambda t, y, x: f"{t:%F %T},{x / 10},{y / 10}"))
    with pytest.raises(WanderError, match="thousands"):
        load(lines("time;x;y\n", lambda t, y, x: f"{t:%F %T};1.995;946"))


def test_labels_are_joined_by_time_to_their_own_person(load):
    labels = "Start Time\tEnd Time\tTransportation Mode\n2024/03/14 23:59:00\t2024/03/15 00:01:00\tbus\n"
    labels += "2024/03/14 23:59:30\t2024/03/15 00:00:00\twalk\nsoon\tlater\tbike\n"
    members = {f"Data/{who}/Trajectory/20240314235800.plt": TEXTS["plt"] for who in ("007", "7")}
    imported = load({"all.zip": archive({**members, "Data/007/labels.txt": labels})})
    assert people(imported) == {"007": 5, "7": 5}
    assert imported.table()["mode"].tolist() == [None, "bus", "walk", "bus", None, *[None] * 5]
    assert rejects(imported) == [(4, "broken_row")]


def test_visits_count_only_where_there_is_no_track(load):
    stay = json.dumps([visit(FIRST - timedelta(hours=1), FIRST + timedelta(hours=1), "geo:1.5,2.5")])
    move = {"startTime": local(FIRST), "endTime": local(FIXES[1][0]), "activity": {"topCandidate": {"type": "cycling"}}}
    moving = json.dumps([move, *json.loads(TEXTS["ios"])])
    imported = load({"a/Timeline.json": stay, "b/Timeline.json": stay, "b/more.json": moving})
    assert fixes(imported) == [(FIRST.timestamp() + s, 2.5, 1.5) for s in (-3600, 3600)] + EXPECTED
    assert imported.table()["mode"].tolist() == [None, None, "bike", "bike", None, None, None]
    assert "visits or waypoints" in " ".join(imported.warnings())


@pytest.mark.parametrize(
    ("paths", "rule", "expected"),
    [
        (["anna.gpx", "bob.gpx"], 0, {"anna": 5, "bob": 5}),
        (["anna.gpx", "bob.gpx"], 2, {"study": 10}),
        (["anna_2024-03-14.gpx", "anna_20240315.gpx", "007.gpx"], 0, {"007": 5, "anna": 10}),
        (["2024-03-14.gpx", "Track 2.gpx"], 0, {"study": 10}),
        (["anna/park.gpx", "anna/shop.gpx"], 0, {"anna": 10}),
        (["anna/park.gpx", "anna/shop.gpx"], 3, {"park": 5, "shop": 5}),
        (
            ["anna/gps/2024/a.gpx", "anna/gps/2025/a.gpx", "2001/a.gpx", "2002/a.gpx"],
            0,
            {"2001": 5, "2002": 5, "anna": 10},
        ),
        (["north/01/a.gpx", "south/01/a.gpx", "south/02/a.gpx"], 0, {"02": 5, "north/01": 5, "south/01": 5}),
        (["anna/Takeout/Location History/Records.json", "bob/Timeline.json"], 0, {"anna": 5, "bob": 5}),
    ],
)
def test_whose_a_file_is(paths, rule, expected, load, tmp_path):
    members = dict.fromkeys(paths, TEXTS["gpx"])
    assert people(load(members, person_from=PersonFrom(rule))) == expected
    zipped = write(tmp_path, {"study.zip": archive({f"study/{name}": text for name, text in members.items()})})
    assert people(import_tracks(zipped / "study.zip", ImportSettings(person_from=PersonFrom(rule)))) == expected


def test_sheets_name_people_and_row_numbers_do_not(load):
    assert people(load(workbook(("anna", SHEET), ("bob", SHEET)))) == {"anna": 5, "bob": 5}
    assert people(load(lines("id,time,lat,lon\n", lambda t, y, x: f"{t.minute},{t:%F %T},{y},{x}"))) == {"file": 5}


def test_an_id_column_gives_way_to_a_persons_folder_and_a_person_column_does_not(load):
    numbered = CLEAN.replace("person", "id").replace("Zoë", "1")
    members = {"anna/a.csv": numbered, "bob/a.csv": numbered, "site/a.csv": CLEAN, "more.csv": numbered}
    assert people(load(members)) == {"1": 5, "Zoë": 5, "anna": 5, "bob": 5}


def test_two_people_taken_for_one_are_pointed_out(load):
    def track(y):
        return "time,lat,lon\n" + "".join(f"{1_710_000_000 + second},{y},10\n" for second in range(20))

    assert "PERSON_FROM" in load({"site/a.csv": track(50), "site/b.csv": track(51)}).warnings()[0]


def test_bad_rows_are_skipped_with_their_lines(load):
    when = "2024-03-15 10:00:00"
    bad = {
        f"Zoë,{when},50": "broken_row",
        f"Zoë,{when},50,1,10,2": "broken_row",
        f"Zoë,{when},,10": "no_position",
        f"Zoë,{when},400,10": "position_out_of_range",
        f"Zoë,{when},0,0": "zero_position",
        "Zoë,noon,50,10": "no_readable_time",
        "Zoë,1901-12-13 20:45:52,50,10": "implausible_date",
        "Zoë,2099-01-01 00:00:00,50,10": "implausible_date",
        f",{when},50,10": "no_person",
    }
    more = "".join(f"bob,2024-03-15 10:00:{second:02},50,10\n" for second in range(0, 40, 4))
    imported = load(CLEAN + "\n" + "\n".join(bad) + "\n" + more + "bob,2024-03-15 11:00:36,50,10")
    assert sorted(rejects(imported)) == list(enumerate(bad.values(), 8))
    summary = imported.summary(600)
    assert summary["person"].tolist() == ["Zoë", "bob", None]
    figures = ("fixes", "span_s", "interval_s", "gaps", "longest_gap_s", "rejected", "implausible_date")
    assert [[summary[name][row] for name in figures] for row in (0, 1)] == [
        [5, 240, 60, 0, 0, 6, 2],
        [11, 3636, 4, 1, 3600, 0, 0],
    ]
    assert summary["rejected"][2] == 3
    assert "file, line 14: 1901-12-13" in " ".join(imported.warnings())


def test_a_week_rollover_is_reported_and_not_shifted(load):
    imported = load(TEXTS["gpx"].replace("2024-03-14", "2004-07-29"))
    assert imported.fixes["time"][0] == EXPECTED[0][0] - 1024 * 7 * 86_400
    assert "really 2024-03-14, the logger suffers from the GPS week rollover" in imported.warnings()[0]


@pytest.mark.parametrize(
    ("content", "kept", "expected"),
    [
        (TEXTS["gpx"][:-60], 4, [(None, "broken_file")]),
        (TEXTS["records"][:-30], 4, [(23, "broken_row")]),
        (TEXTS["records"].replace("-334990000,", "oops,"), 4, [(8, "broken_row")]),
        (TEXTS["plt"][:-12], 4, [(11, "broken_row")]),
        (lines("", rmc).replace("3330.0000", "3331.0000"), 4, [(1, "broken_row")]),
        (lines("", rmc, sentence("GPRMC,000300,V,,,,,,,150324,,")), 5, [(6, "marked_invalid")]),
        (TEXTS["qstarz"].replace("SPS", "No fix", 1), 4, [(2, "marked_invalid")]),
        (TEXTS["movebank"].replace("true", "false", 1), 4, [(2, "marked_invalid")]),
    ],
)
def test_damage_costs_only_the_damaged_part(content, kept, expected, load):
    imported = load(content)
    assert len(imported) == kept
    assert set(fixes(imported)) <= set(EXPECTED)
    assert rejects(imported) == expected


def test_a_kml_track_with_a_time_missing_is_not_paired_up(load):
    with pytest.raises(WanderError, match="no readable time"):
        load(TEXTS["kml"].replace("<when>2024-03-14T23:59:00Z</when>", ""))


def test_one_bad_file_does_not_stop_a_study(load):
    motion = "timestamp,UTC time,accuracy,x,y,z\n1710000000000,2024-03-09T16:00:00,unknown,0.1,0.2,9.8\n"
    others = {"photo.png": b"\x89PNG\r\n\x1a\nlat,lon,time\n", "empty.csv": "", "a/motion.csv": motion, "._a": "x"}
    imported = load({"a/1.gpx": TEXTS["gpx"], "b.zip": archive({"1.gpx": TEXTS["gpx"]})[:-40], **others})
    assert fixes(imported) == EXPECTED
    assert dict(zip(*(imported.rejected()[name] for name in ("file", "reason")))) == {
        "b.zip": "broken_file",
        **dict.fromkeys(("photo.png", "empty.csv", "a/motion.csv"), "no_track"),
    }


@pytest.mark.parametrize("content", ["", "time,lat,lon\n", "<gpx/>", '{"locations": []}', "Dear diary", archive({})])
def test_no_fix_is_never_a_success(content, load):
    with pytest.raises(WanderError, match="No fix could be imported"):
        load(content)


def test_archives_within_archives_are_read_and_never_unpacked(load, tmp_path):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        member = tarfile.TarInfo("../anna.kmz")
        member.size = len(content := archive({"../../doc.kml": TEXTS["kml"]}))
        tar.addfile(member, io.BytesIO(content))
    imported = load({"all.tar.gz": packed.getvalue(), "bob.gpx.gz": gzip.compress(TEXTS["gpx"].encode())})
    assert people(imported) == {"anna": 5, "bob": 5}
    assert {path.name for path in tmp_path.rglob("*")} == {"study", "all.tar.gz", "bob.gpx.gz"}


def nested(content, depth):
    return content if not depth else archive({"inner.zip": nested(content, depth - 1)})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: nested(TEXTS["gpx"], 5), "nested more than 4 deep"),
        (lambda: archive({"a.csv": "\n" * 2**22}), "300 times its size"),
        (lambda: gzip.compress(b"<gpx>" + b" " * 2**22), "300 times its size"),
        (lambda: "<gpx>" + "<a>" * 300, "nested past the limit"),
        (lambda: '<gpx a="' + "x" * 2**23, "longer than the limit"),
        (lambda: "time,lat,lon\n" + "1" * 2**23, "longer than the limit"),
        (lambda: '{"locations": [{"latitudeE7": ' + '{"a":' * 5000, "records are broken"),
        (lambda: '<!DOCTYPE gpx [<!ENTITY a "1">]><gpx><trkpt lat="&a;"/></gpx>', "entities"),
        (lambda: archive({"xl/workbook.xml": '<!DOCTYPE a [<!ENTITY a "1">]><a/>'}), "entities"),
    ],
)
def test_limits(make, message, load, monkeypatch):
    monkeypatch.setattr(files, "ALWAYS_UNPACKED_BYTES", 2**20)
    with pytest.raises(WanderError, match=message):
        load(make())


def test_json_records_that_straddle_a_chunk(load, monkeypatch):
    monkeypatch.setattr(jsonstream, "CHUNK", 37)
    records = [{**e7(y, x), "note": "{ü}", "timestamp": local(t)} for t, y, x in FIXES] + [e7(1, 1)]
    imported = load(json.dumps({"locations": records}, indent=1))
    assert (fixes(imported), rejects(imported)) == (EXPECTED, [(33, "no_readable_time")])


def test_cancelling_is_not_taken_for_a_broken_file(tmp_path):
    calls = []

    def cancel(_share):
        calls.append(1)
        raise WanderError("Cancelled.")

    with pytest.raises(WanderError, match=r"^Cancelled"):
        import_tracks(write(tmp_path, {"a.zip": archive({"a": CLEAN}), "b.csv": CLEAN}), progress=cancel)
    assert len(calls) == 1


@given(st.lists(st.lists(st.text('ab,;"\n é1', max_size=6), min_size=3, max_size=3), min_size=1))
def test_cells_are_cut_as_the_csv_module_wrote_them(rows):
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    found = split(text.getvalue(), Dialect(",", 3, 3), range(3), 1)
    expected = [cells for row in rows if any(cells := [cell.strip() for cell in row])]
    assert [list(map(as_text, row)) for row in zip(*found.columns)] == expected


@given(st.text("'=+-@\t 1a.", max_size=5))
def test_escaping_a_formula_can_be_undone(text):
    assert unescaped(escaped(text)) == text
    assert not escaped(text).lstrip().startswith(("=", "@", "+a", "-a"))


PIECES = [*(text.encode() for text in '{}[]<>",;:\n\0-.e0 $*&°'), b"null", b"1e999", b"9" * 30, b"\xff", b"[]", b"{}"]
EDITS = st.lists(
    st.tuples(st.integers(0, 5000), st.integers(0, 12), st.sampled_from(PIECES) | st.binary(max_size=3)), max_size=6
)
SEEDS = {**TEXTS, **SAVED, "zip": archive({"a": CLEAN}), "gzip": gzip.compress(CLEAN.encode(), mtime=0), "nothing": ""}


def edited(content, edits):
    content = bytearray(content.encode() if isinstance(content, str) else content)
    for at, length, piece in edits:
        at %= len(content) + 1
        content[at : at + length] = piece
    return bytes(content)


def gives_fixes_or_a_clear_error(content):
    with tempfile.TemporaryDirectory() as folder:
        try:
            imported = import_tracks(write(Path(folder), {"file": content}))
        except WanderError as error:
            assert "It cannot be read" not in str(error) or content.startswith((files.ZIP_MARK, *files.PACKED))
            return
    assert np.isfinite([imported.fixes[name] for name in ("x", "y", "time")]).all()
    assert imported.planar or np.abs(imported.fixes["y"]).max() <= 90
    assert imported.summary(600)["fixes"].sum() == len(imported.table()) > 0
    assert "It cannot be read" not in " ".join(imported.warnings()) or content.startswith(
        (files.ZIP_MARK, *files.PACKED)
    )
    assert len(imported.rejected()) == len(imported.problems) + len(imported.rejects["line"])


@pytest.mark.parametrize("name", SEEDS)
@settings(max_examples=25)
@given(EDITS)
def test_any_damage_gives_fixes_or_a_clear_error(name, edits):
    gives_fixes_or_a_clear_error(edited(SEEDS[name], edits))


@given(EDITS)
def test_any_damage_within_a_workbook(edits):
    with zipfile.ZipFile(io.BytesIO(SAVED["xlsx from 1904"])) as book:
        members = {name: book.read(name) for name in book.namelist()}
    gives_fixes_or_a_clear_error(
        archive({**members, "xl/worksheets/1.xml": edited(members["xl/worksheets/1.xml"], edits)})
    )


KEYS = "latitudeE7 longitudeE7 timestamp timestampMs accuracy timelinePath point time startTime endTime position LatLng"
KEYS += " visit activity topCandidate placeLocation type start placeVisit duration location tst lat lon acc topic"
LEAVES = st.none() | st.floats() | st.integers() | st.sampled_from(["geo:1,2", "2024-01-01T00:00:00Z", "x", 10**400])
JSON = st.recursive(
    LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYS.split()), inner), max_leaves=8
)


@given(st.sampled_from(["ios", "owntracks"]), st.dictionaries(st.sampled_from(KEYS.split()), JSON))
def test_json_of_any_shape(name, record):
    gives_fixes_or_a_clear_error((TEXTS[name] + json.dumps(record)).encode())
