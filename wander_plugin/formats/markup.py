"""GPX, KML and TCX. GDAL's drivers tell no lines, and lose the times of a KML track; expat streams them all."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest
from typing import IO, NamedTuple
from xml.parsers import expat

from ..errors import WanderError
from .batch import Batch, Record, batched, plain_mode
from .settings import MAX_RECORD_CHARACTERS, MAX_XML_DEPTH, ImportSettings

CHUNK = 2**16
LONGEST_VALUE = 200


class Element(NamedTuple):
    """Names are in lower case, without their prefix."""

    name: str
    line: int
    attributes: dict[str, str]
    parent: Element | None
    values: dict[str, str]  # The text of the wanted elements inside it, and under "" its own.


def read_gpx(text: IO[str], _settings: ImportSettings) -> Iterator[Batch]:
    def record(point: Element) -> Record:
        at, values = point.attributes, point.values
        mode = plain_mode(point.parent.values.get("type")) if point.parent else None
        accuracy_m = values.get("accuracy") or values.get("hacc")
        stand_in = point.name != "trkpt"
        return Record(point.line, at.get("lon"), at.get("lat"), values.get("time"), accuracy_m, mode, stand_in=stand_in)

    found = elements(text, {"trk", "trkpt", "rtept", "wpt"}, {"time", "type", "accuracy", "hacc"})
    return batched(record(each) for each in found if each.name != "trk")


def read_tcx(text: IO[str], _settings: ImportSettings) -> Iterator[Batch]:
    def record(point: Element) -> Record:
        x, y, time = map(point.values.get, wanted)
        return Record(point.line, x, y, time, mode=plain_mode(point.parent and point.parent.attributes.get("Sport")))

    wanted = ("longitudedegrees", "latitudedegrees", "time")
    found = elements(text, {"activity", "trackpoint"}, set(wanted))
    return batched(record(each) for each in found if each.name == "trackpoint")


def read_kml(text: IO[str], _settings: ImportSettings) -> Iterator[Batch]:
    return batched(_kml_records(text))


def _kml_records(text: IO[str]) -> Iterator[Record]:
    times: list[Element] = []
    places: list[Element] = []
    for element in elements(text, {"placemark", "track", "when", "coord", "point"}, {"coordinates"}):
        if element.name == "when":
            times += [element] if element.parent else []
        elif element.name in ("coord", "point"):
            places.append(element)
        else:
            if element.name == "placemark" and not (len(times) == len(places) == 1):
                times, places = [], []
            # Times and positions pair up by their order alone, so with one missing no pair can be trusted.
            for time, place in zip_longest(times if len(times) == len(places) else [], places):
                numbers = place.values.get("coordinates", place.values[""]).replace(",", " ").split()
                x, y = numbers[:2] if len(numbers) in (2, 3) else ("", "")
                yield Record(place.line, x, y, time and time.values[""], stand_in=element.name == "placemark")
            times, places = [], []


def elements(text: IO[str], names: set[str], values: set[str]) -> Iterator[Element]:
    """The elements with these names, as each ends. `parent` is the nearest of them around it."""
    parser = expat.ParserCreate()
    parser.buffer_text = True
    ended: list[Element] = []
    opened: list[str] = []
    current: Element | None = None
    content = ""

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal current, content
        opened.append(name := tag.rpartition(":")[2].lower())
        content = ""
        if len(opened) > MAX_XML_DEPTH:
            raise WanderError(f"Line {parser.CurrentLineNumber}: XML is nested past the limit of {MAX_XML_DEPTH}.")
        if name in names:
            current = Element(name, parser.CurrentLineNumber, attributes, current, {})

    def end(_tag: str) -> None:
        nonlocal current
        name = opened.pop()
        if current is not None and name in names:
            current.values[""] = content.strip()
            ended.append(current)
            current = current.parent
        elif current is not None and name in values:
            current.values.setdefault(name, content.strip())

    def characters(data: str) -> None:
        nonlocal content
        content = (content + data).lstrip()[:LONGEST_VALUE]

    def refuse(*_: object) -> None:
        raise WanderError("It declares XML entities, which are not expanded.")

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, characters
    parser.EntityDeclHandler = refuse
    chunk, fed = text.read(CHUNK), 0
    chunk = chunk[max(chunk.find("<"), 0) :]
    try:
        while chunk:
            parser.Parse(chunk.replace("\0", ""), False)
            fed += len(chunk.replace("\0", ""))
            if fed - parser.CurrentByteIndex > MAX_RECORD_CHARACTERS:
                raise WanderError(f"An XML tag is longer than the limit of {MAX_RECORD_CHARACTERS:,} characters.")
            yield from ended
            ended.clear()
            chunk = text.read(CHUNK)
        parser.Parse("", True)
        yield from ended
    except expat.ExpatError as error:
        yield from ended
        problem = expat.ErrorString(error.code)
        raise WanderError(f"Line {error.lineno}: the XML breaks off ({problem}). The rest is not read.") from None
