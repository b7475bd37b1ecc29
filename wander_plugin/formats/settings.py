"""Defaults and limits for reading files."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from ..tracks.settings import TimeSettings, TripSettings

MAX_UNPACKED_BYTES = 50 * 2**30  # For one archive, with those inside it.
MAX_PACKING_RATIO = 300
ALWAYS_UNPACKED_BYTES = 64 * 2**20  # Up to here the ratio does not matter.
MAX_ARCHIVE_DEPTH = 4
MAX_ARCHIVE_MEMBERS = 500_000
MAX_WORKBOOK_BYTES = 2**30  # Unpacked. GDAL holds a whole sheet in memory.
MAX_RECORD_CHARACTERS = 2**22  # One line, JSON record or XML text.
MAX_XML_DEPTH = 200
MAX_BROKEN_RECORDS = 1000  # In one JSON file.


class PersonFrom(IntEnum):
    AUTOMATIC = 0
    FIELD = 1
    FOLDER = 2
    FILE_NAME = 3


@dataclass(frozen=True)
class ImportSettings:
    person_from: PersonFrom = PersonFrom.AUTOMATIC
    person_field: str = ""
    time_field: str = ""
    date_field: str = ""
    x_field: str = ""
    y_field: str = ""
    accuracy_field: str = ""
    mode_field: str = ""
    encoding: str = ""
    gap_s: float = TripSettings.gap_s
    times: TimeSettings = TimeSettings()
