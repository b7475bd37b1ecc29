"""Google's location history in all its forms, and OwnTracks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import IO, Any

import numpy as np

from ..tracks.timetext import as_bytes, parse_text
from .batch import Batch, Modes, Record, batched, plain_mode
from .jsonstream import Json, records
from .settings import ImportSettings

Span = tuple[Any, Any, Any]


def read_owntracks(text: IO[str], _settings: ImportSettings) -> Iterator[Batch]:
    def convert(line: int, item: Json) -> Iterator[Record]:
        if item.get("_type", "location") == "location" and ("tst" in item or "lat" in item):
            user = item.get("username") or "".join(str(item.get("topic", "")).split("/")[1:2])
            time = float(item.get("tst", "nan"))
            yield Record(line, item.get("lon"), item.get("lat"), time, item.get("acc"), person=str(user) or None)

    return batched(records(text, convert))


def read_google(text: IO[str], _settings: ImportSettings) -> Iterator[Batch | Modes]:
    spans: list[Span] = []
    yield from batched(records(text, lambda line, item: _google(line, item, spans)))
    if spans:
        start, end, mode = (np.array(column, dtype=object) for column in zip(*spans))
        yield Modes(_instants(start), _instants(end), mode)


def _google(line: int, item: Json, spans: list[Span]) -> Iterator[Record]:
    if "latitudeE7" in item or "longitudeE7" in item:  # Records.json
        yield Record(line, *_place(item), _time(item, "timestamp"), item.get("accuracy"))
    elif "timelinePath" in item:
        for point in item["timelinePath"]:
            time = point.get("time") or _later(item["startTime"], point["durationMinutesOffsetFromStartTime"])
            yield Record(line, *_place(point.get("point")), str(time))
    elif raw := item.get("position") or item.get("rawSignal", {}).get("signal", {}).get("position"):
        accuracy_m = raw["accuracyMm"] / 1000 if "accuracyMm" in raw else raw.get("accuracyMeters")
        yield Record(line, *_place(raw.get("LatLng") or raw.get("point")), _time(raw, "timestamp"), accuracy_m)
    elif "visit" in item:
        visit = item["visit"]
        if not int(visit.get("hierarchyLevel", 0)):  # Higher levels repeat a visit, as a shop within its mall.
            place = visit.get("topCandidate", {}).get("placeLocation")
            yield from _ends(line, (_time(item, "startTime"), _time(item, "endTime"), None), place, place)
    elif "activity" in item and "startTime" in item:
        move = item["activity"]
        mode = plain_mode(move.get("topCandidate", {}).get("type"))
        spans.append((_time(item, "startTime"), _time(item, "endTime"), mode))
        yield from _ends(line, spans[-1], move.get("start"), move.get("end"))
    elif old := item.get("placeVisit") or item.get("activitySegment"):  # Semantic Location History
        times = (_time(old["duration"], name) for name in ("startTimestamp", "endTimestamp"))
        span: Any = (*times, plain_mode(old.get("activityType")))
        yield from _ends(
            line, span, *(old.get(name) or old.get("location") for name in ("startLocation", "endLocation"))
        )
        for point in old.get("simplifiedRawPath", {}).get("points", ()):
            time = _time(point, "timestamp")
            yield Record(line, *_place(point), time, point.get("accuracyMeters"), span[2], stand_in=True)


def _ends(line: int, span: Span, first: Any, last: Any) -> Iterator[Record]:
    for time, place in zip(span, (first, last)):
        yield Record(line, *_place(place), time, mode=span[2], stand_in=True)


def _place(value: Any) -> tuple[Any, Any]:
    """Longitude and latitude."""
    if isinstance(value, dict):
        if "latLng" in value:
            return _place(value["latLng"])
        x, y = value.get("longitudeE7", value.get("lngE7")), value.get("latitudeE7", value.get("latE7"))
        return (None, None) if x is None or y is None else (_from_e7(x), _from_e7(y))
    numbers = re.findall(r"-?\d+(?:\.\d+)?(?:e-\d+)?", value or "", re.I)
    return (numbers[1], numbers[0]) if len(numbers) == 2 else (None, None)


def _from_e7(value: Any) -> float:
    """Some exports hold negative numbers as unsigned ones."""
    number = float(value)
    return (number - 2**32 if number >= 2**31 else number) / 1e7


def _time(item: Json, name: str) -> float | str | None:
    if name in item:
        return str(item[name])
    return float(item[f"{name}Ms"]) / 1000 if f"{name}Ms" in item else None


def _later(start: str, minutes: Any) -> str:
    return (datetime.fromisoformat(start.replace("Z", "+00:00")) + timedelta(minutes=float(minutes))).isoformat()


def _instants(texts: Any) -> Any:
    clock, offset = parse_text(as_bytes(texts))
    return clock - np.nan_to_num(offset)
