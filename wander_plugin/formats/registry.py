"""The formats. A file belongs to the first whose mark is found near its start."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

from . import geolife, markup, nmea, phones, tabular
from .batch import Batch, Modes
from .delimited import TABLE_MARK, as_text_stream
from .files import ZIP_MARK, Entry
from .settings import MAX_WORKBOOK_BYTES, ImportSettings
from .workbooks import XLS_MARK, worksheets


class Format(NamedTuple):
    name: str
    mark: str
    read: Callable[[IO[str], ImportSettings], Iterator[Batch | Modes]]


_GOOGLE = "latitudeE7|semanticSegments|rawSignals|timelineObjects|timelineEdits|timelinePath|topCandidate"
FORMATS = (
    Format("GeoLife", r"\A\W*Geolife trajectory", geolife.read_plt),
    Format("GeoLife labels", r"\A\W*Start Time\W+End Time\W+Transportation Mode", geolife.read_labels),
    Format("GPX", r"(?s)\A[^\w<]*(?=<).*?<(\w+:)?gpx\b", markup.read_gpx),
    Format("KML", r"(?s)\A[^\w<]*(?=<).*?<(\w+:)?kml\b", markup.read_kml),
    Format("TCX", r"(?s)\A[^\w<]*(?=<).*?<(\w+:)?TrainingCenterDatabase\b", markup.read_tcx),
    Format("Google", rf'(?s)\A[^\w{{\[]*[{{\[].*?"({_GOOGLE})"\s*:', phones.read_google),
    Format("OwnTracks", r'"tst"\s*:\s*"?\d', phones.read_owntracks),
    Format("NMEA", r"\$[A-Z]{2}(RMC|GGA|GLL|GSV|GSA),", nmea.read_nmea),
    Format("table", TABLE_MARK, tabular.read_delimited),
)
UNKNOWN = "It is in none of the formats: GeoLife, GPX, KML, TCX, NMEA, Google, OwnTracks, or a table."
UNKNOWN += " If it is text, set ENCODING."


def read_entry(
    entry: Entry, settings: ImportSettings, tick: Callable[[float], None]
) -> tuple[str, Iterator[Batch | Modes]]:
    """The format's name, and the file's contents."""
    if entry.head.startswith((ZIP_MARK, XLS_MARK)):
        return "workbook", tabular.read_workbook(worksheets(entry.stream.read(MAX_WORKBOOK_BYTES), tick), settings)
    text = as_text_stream(entry.stream, settings.encoding)
    head = entry.head.decode(text.encoding, "replace").replace("\0", "")  # type: ignore[attr-defined]
    for each in FORMATS:
        if head.strip() and re.search(each.mark, head, re.I):
            return each.name, each.read(text, settings)
    raise tabular.NoTrack(UNKNOWN if head.strip() else "It is empty.")
