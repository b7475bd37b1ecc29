"""One short walk, written as each device and app writes it."""

import io
import json
import zipfile
from datetime import datetime, timedelta, timezone
from functools import reduce
from operator import xor

# Across midnight, south of the equator and west of Greenwich.
FIRST = datetime(2024, 3, 14, 23, 58, tzinfo=timezone.utc)
FIXES = [(FIRST + timedelta(minutes=i), round(-33.5 + i / 1000, 6), round(-70.25 - i / 500, 6)) for i in range(5)]
EXPECTED = [(time.timestamp(), x, y) for time, y, x in FIXES]
CHILE = timezone(timedelta(hours=-3))
ISO = "%Y-%m-%dT%H:%M:%SZ"


def lines(head, row, tail=""):
    return head + "".join(row(*fix) + "\n" for fix in FIXES) + tail


def local(time):
    return time.astimezone(CHILE).isoformat(timespec="milliseconds")


def sentence(body):
    return f"${body}*{reduce(xor, body.encode()):02X}"


def nmea_place(y, x):
    return f"{int(-y):02}{-y % 1 * 60:07.4f},S,{int(-x):03}{-x % 1 * 60:07.4f},W"


def rmc(t, y, x):
    return sentence(f"GNRMC,{t:%H%M%S}.00,A,{nmea_place(y, x)},0.2,10,{t:%d%m%y},,")


def gga(t, y, x):
    return sentence(f"GPGGA,{t:%H%M%S}.00,{nmea_place(y, x)},1,05,1.6,20,M,3,M,,")


def e7(y, x):
    return {"latitudeE7": round(y * 1e7), "longitudeE7": round(x * 1e7)}


def visit(start, end, place):
    candidate = {"placeLocation": place}
    return {
        "startTime": local(start),
        "endTime": local(end),
        "visit": {"hierarchyLevel": "0", "topCandidate": candidate},
    }


def archive(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return buffer.getvalue()


def workbook(*sheets, from_1904=False):
    """Each sheet is its title and its rows. A datetime is stored as Excel does: days, with a date format."""

    def cell(value, column, row):
        at = f'r="{"ABCDEFGH"[column]}{row}"'
        if isinstance(value, datetime):
            zero = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30)
            return f'<c {at} s="1"><v>{(value.replace(tzinfo=None) - zero) / timedelta(1)}</v></c>'
        return (
            f'<c {at} t="inlineStr"><is><t>{value}</t></is></c>'
            if isinstance(value, str)
            else f"<c {at}><v>{value}</v></c>"
        )

    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    numbers = range(1, len(sheets) + 1)
    listed = "".join(f'<sheet name="{title}" sheetId="{n}" r:id="r{n}"/>' for n, (title, _) in zip(numbers, sheets))
    links = "".join(f'<Relationship Id="r{n}" Type="{office}/worksheet" Target="worksheets/{n}.xml"/>' for n in numbers)
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"
    members = {
        "[Content_Types].xml": f'<Types><Override PartName="/xl/worksheets/1.xml" ContentType="{kind}"/></Types>',
        "xl/workbook.xml": f'<workbook {main} xmlns:r="{office}"><workbookPr date1904="{int(from_1904)}"/>'
        f"<sheets>{listed}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
        "xl/styles.xml": f'<styleSheet {main}><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>',
    }
    for n, (_, rows) in zip(numbers, sheets):
        cells = ("".join(cell(value, column, at) for column, value in enumerate(row)) for at, row in enumerate(rows, 1))
        body = "".join(f'<row r="{at}">{row}</row>' for at, row in enumerate(cells, 1) if row)
        members[f"xl/worksheets/{n}.xml"] = f"<worksheet {main}><sheetData>{body}</sheetData></worksheet>"
    return archive(members)


SHEET = [["Time", "Latitude", "Longitude"], *FIXES]
PLT_HEAD = "Geolife trajectory\nWGS 84\nAltitude is in Feet\nReserved 3\n0,2,255,My Track,0,0,2,8421376\n0\n"
TEXTS = {
    "plt": lines(PLT_HEAD, lambda t, y, x: f"{y},{x},0,492,45365.99,{t:%Y-%m-%d,%H:%M:%S}"),
    "gpx": lines(
        f'<?xml version="1.0"?>\n<gpx><time>2020-01-01T00:00:00Z</time><wpt lat="1" lon="2"><time>{FIRST:{ISO}}</time>'
        "</wpt><trk><type>Walking</type><trkseg>\n",
        lambda t, y, x: f'<trkpt lat="{y}" lon="{x}"><time>{local(t)}</time></trkpt>',
        "</trkseg></trk></gpx>",
    ),
    "kml": lines("<kml><Placemark><gx:Track>\n", lambda t, y, x: f"<when>{t:{ISO}}</when>")
    + lines("", lambda t, y, x: f"<gx:coord>{x} {y} 5</gx:coord>", "</gx:Track></Placemark></kml>"),
    "kml placemarks": lines(
        "<kml>\n",
        lambda t, y, x: (
            f"<Placemark><Point><coordinates>{x},{y}</coordinates></Point>"
            f"<TimeStamp><when>{t:{ISO}}</when></TimeStamp></Placemark>"
        ),
        "</kml>",
    ),
    "tcx": lines(
        '<TrainingCenterDatabase><Activity Sport="Biking"><Track>\n',
        lambda t, y, x: (
            f"<Trackpoint><Time>{t:{ISO}}</Time><Position><LatitudeDegrees>{y}</LatitudeDegrees>"
            f"<LongitudeDegrees>{x}</LongitudeDegrees></Position></Trackpoint>"
        ),
        "</Track></Activity></TrainingCenterDatabase>",
    ),
    "nmea": lines("", lambda *fix: f"{gga(*fix)}\n{sentence('GPGSA,A,3')}\n{rmc(*fix)}"),
    "nmea with one date": lines("", gga) + sentence(f"GPZDA,{FIXES[-1][0]:%H%M%S}.00,15,03,2024,00,00"),
    "nmea with its date first": lines(sentence("GPZDA,235759,14,03,2024,00,00") + "\n", gga),
    "records": json.dumps({"locations": [{**e7(y, x), "timestamp": f"{t:{ISO}}"} for t, y, x in FIXES]}, indent=1),
    "old records": json.dumps(
        {
            "locations": [
                {
                    **e7(y + 2**32 / 1e7, x),
                    "timestampMs": f"{t.timestamp() * 1000:.0f}",
                    "activity": [{"timestampMs": "1"}],
                }
                for t, y, x in reversed(FIXES)
            ]
        }
    ),
    "android": json.dumps(
        {
            "semanticSegments": [
                visit(FIRST - timedelta(hours=5), FIRST, {"latLng": "1.5°, 2.5°"}),
                {"timelinePath": [{"point": f"{y}°, {x}°", "time": local(t)} for t, y, x in FIXES[:3]]},
            ],
            "rawSignals": [{"position": {"LatLng": f"{y}°, {x}°", "timestamp": local(t)}} for t, y, x in FIXES[3:]],
        }
    ),
    "ios": json.dumps(
        [
            {
                "startTime": local(FIRST),
                "timelinePath": [
                    {"point": f"geo:{y},{x}", "durationMinutesOffsetFromStartTime": str(minutes)}
                    for minutes, (_, y, x) in enumerate(FIXES)
                ],
            }
        ]
    ),
    "owntracks": lines(
        '2024-03-14T00:00:00Z\tlwt\t{"_type":"lwt","tst":"1710000000"}\n',
        lambda t, y, x: (
            f"{FIRST:{ISO}}\t*\t" + json.dumps({"_type": "location", "tst": t.timestamp(), "lat": y, "lon": x})
        ),
    ),
    "gpslogger": lines("time,lat,lon,accuracy,time_offset\n", lambda t, y, x: f"{t:{ISO}},{y},{x},8.0,{local(t)}"),
    "movebank": lines(
        "event-id,visible,timestamp,location-long,location-lat,individual-local-identifier\n",
        lambda t, y, x: f'1,true,{t:%Y-%m-%d %H:%M:%S}.000,{x},{y},"F1"',
    ),
    "beiwe": lines(
        "timestamp,UTC time,latitude,longitude,accuracy\n",
        lambda t, y, x: f"{t.timestamp() * 1000:.0f},{t:%Y-%m-%dT%H:%M:%S},{y},{x},5",
    ),
    "qstarz": lines(
        "INDEX,UTC DATE,UTC TIME,LOCAL DATE,LOCAL TIME,VALID,LATITUDE,N/S,LONGITUDE,E/W,\n",
        lambda t, y, x: f"1,{t:%Y/%m/%d,%H:%M:%S},{t.astimezone(CHILE):%Y/%m/%d,%H:%M:%S},SPS,{-y},S,{x},W,",
    ),
    "columbus": lines(
        "INDEX,TAG,DATE,TIME,LATITUDE N/S,LONGITUDE E/W,VOX\n",
        lambda t, y, x: f"1\0\0,T,{t:%y%m%d,%H%M%S},{-y:09.6f}S,{-x:010.6f}W,\0\0\0",
    ),
}
