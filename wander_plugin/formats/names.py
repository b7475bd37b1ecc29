"""What people and devices call their columns, best first, as `key` spells them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

LATITUDE = "latitude lat latitudens locationlat latitudee7 locationlatitude gpslatitude gpslat decimallatitude"
LATITUDE += " doublelatitude positionlat breitengrad breite latitud latitudine breedtegraad"
LONGITUDE = "longitude lon lng long longitudeew locationlong longitudee7 locationlongitude gpslongitude gpslon gpslong"
LONGITUDE += " gpslng decimallongitude doublelongitude positionlong lngengrad lnge laengengrad longitud longitudine"
LONGITUDE += " lengtegraad"
X = "x easting xcoord xcoordinate posx xm utmx rechtswert"
Y = "y northing ycoord ycoordinate posy ym utmy hochwert"
TIME = "timestamp datetime timestamputc datetimeutc utcdatetime utctime timeutc gmttime time dateandtime isotime"
TIME += " timestampms timems fixtime gpstime locationtimestamp recordedat trackedat localtime timelocal localdatetime"
TIME += " epoch unixtime ts tst t utc zeitstempel datumuhrzeit uhrzeit zeit heure hora tijd"
DATE = "date utcdate dateutc gmtdate localdate datelocal gpsdate fixdate datum fecha data day"
PERSON = "person personid participant participantid subject subjectid patient patientid individuallocalidentifier"
PERSON += " individual individualid user userid username uid pid animalid teilnehmer proband taglocalidentifier"
MAYBE_PERSON = "deviceid device trackerid tagid id name"  # These may name rows, tracks or kinds of phone instead.
ACCURACY = "accuracym accuracy horizontalaccuracy accuracymeters acc hacc locationhorizontalaccuracy"
ACCURACY += " eobshorizontalaccuracyestimate locationerrornumerical genauigkeit"
MODE = "mode transportmode transportationmode travelmode activity"
KNOWN = frozenset(f"{LATITUDE} {LONGITUDE} {X} {Y} {TIME} {DATE} {PERSON} {ACCURACY} starttime endtime".split())


def key(name: str) -> str:
    """`Latitude (°)` and `LATITUDE` are both `latitude`. Only a to z count, so the encoding does not matter."""
    return re.sub(r"[^a-z0-9]", "", re.sub(r"[(\[].*|[ _]deg(rees)?\s*$", "", _folded(name)))


def find(names: Sequence[str], wanted: str) -> int | None:
    """The column that the user means: by its exact name, or else whatever its case, spacing and unit."""
    for spell in (str, _folded, lambda name: re.sub(r"[\W_]", "", _folded(name)), key):
        spelled = [spell(name) for name in names]
        if spell(wanted) and spell(wanted) in spelled and (spell is not key or wanted.isascii()):
            return spelled.index(spell(wanted))
    return None


def recognise(names: Sequence[str], usual: str) -> int | None:
    """The column with the best of the usual names."""
    keys = [key(name) for name in names]
    return next((keys.index(each) for each in usual.split() if each in keys), None)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().lower()
