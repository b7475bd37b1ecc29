"""Whose a file is, by its folders and its name."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from .files import Names
from .settings import PersonFrom

_SUFFIXES = re.compile(
    r"(\.(zip|kmz|tar|tgz|gz|bz2|xz|gpx|kml|tcx|plt|csv|tsv|txt|log|nmea|json|rec|xlsx?|ods))+$", re.I
)
_DATE = re.compile(
    r"(?<!\d)((19|20)\d\d[-_.](0[1-9]|1[0-2])([-_.]\d\d)?|\d\d[-_.]\d\d[-_.]20\d\d"
    r"|20\d\d(0[1-9]|1[0-2])[0-3]\d(\d{4,6})?)"
    r"([-_ T]\d\d[-_.:]?\d\d[\d_.:+Z-]*)?([-_ ](mon|tue|wed|thu|fri|sat|sun)\b)?(?!\d)",
    re.I,
)
# What apps and people call files and folders, whoever they belong to.
_GENERIC = re.compile(
    r"|data|raw|gps|gpx|kml|tcx|nmea|csv|doc|files|rec|trajectory|labels|records|locations?|exports?|gpslogger"
    r"|(semantic )?location history( timeline)?|timeline( edits)?|(tracks?|logs?|day|week|sheet|activit(y|ies)) ?\d*"
    r"|takeout.*|\d{4} (jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
)


class Owner(NamedTuple):
    name: str
    has_folder: bool


def people_of(paths: Sequence[Names], above: Names, rule: PersonFrom) -> list[Owner]:
    """One for each path. All begin with the chosen file or folder, and `above` holds the folders around that."""
    # An archive often wraps everything in one folder, which is then the study's and not a person's.
    wrapped = len({path[1:2] for path in paths}) == 1 and all(len(p) > 2 and _SUFFIXES.search(p[0]) for p in paths)
    top = 2 if wrapped else 1
    owners, has_folder = [], []
    for path in paths:
        *folders, name = (_SUFFIXES.sub("", unicodedata.normalize("NFC", each)) or each for each in path)
        own = list(filter(None, map(_own, folders[top:])))
        while len(own) > 1 and re.fullmatch(r"20\d\d", own[-1]):
            own.pop()
        has_folder.append(bool(own))
        if rule is PersonFrom.FILE_NAME:
            own = [name]
        elif not own and rule is not PersonFrom.FOLDER and _own(name):
            own = [_own(name) if len(path) > 1 else name]
        around = [folder for folder in (*above, *folders[:top]) if _own(folder)]
        owners.append(tuple(own or around[-1:] or [name]))
    # Two sites may each have a folder 01.
    uses = Counter(owner[-1] for owner in set(owners))
    return list(map(Owner, (owner[-1] if uses[owner[-1]] == 1 else "/".join(owner) for owner in owners), has_folder))


def _own(name: str) -> str:
    """The name without any date; empty if what is left could be anybody's."""
    rest = re.sub(r" \(\d+\)$", "", _DATE.sub("", name)).strip(" _-.")
    return "" if _GENERIC.fullmatch(re.sub(r"[\W_]+", " ", rest).strip().lower()) else rest
