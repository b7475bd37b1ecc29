"""The main job on plain arrays, with no QGIS and no GDAL."""

from __future__ import annotations

from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

import numpy as np

from .arrays import Array
from .errors import WanderError
from .indoor.scale import fits_a_building, indoor_defaults, noise_m, refuse_small_units
from .indoor.settings import INDOOR_DEFAULTS
from .labels import as_numbers
from .progress import Progress, part, silent
from .table import Table
from .tracks.cleaning import Fixes, clean_fixes
from .tracks.settings import CleanSettings, TimeSettings, TripSettings
from .tracks.trips import split_trips
from .wandering.detection import Detection
from .wandering.settings import DetectSettings

COLUMNS = ("x", "y", "time", "person", "trip", "accuracy_m", "utc_offset_s")


@dataclass(frozen=True)
class Settings:
    """The parameters of Detect wandering, with its defaults."""

    times: TimeSettings = TimeSettings()
    cleaning: CleanSettings = CleanSettings()
    trips: TripSettings = TripSettings()
    detection: DetectSettings = DetectSettings()
    find_indoors: bool = True  # Planar fixes that fit a building get indoor values for what is left at its default.


@dataclass(frozen=True)
class Analysis:
    scores: Table  # One row for each trip.
    episodes: Table  # One row and one line for each episode.
    warnings: list[str]


def analyse_person(
    fixes: Fixes, settings: Settings = Settings(), *, modes: Array | None = None, progress: Progress = silent
) -> Analysis:
    """Cleans the fixes, splits them into trips, and judges each trip by the earlier ones.

    `modes` says how each fix was travelled. Several people may be passed at once, if `fixes.person` tells them apart.
    """
    given = {name: np.asanyarray(values) for name in COLUMNS if (values := getattr(fixes, name)) is not None}
    modes = None if modes is None else np.asanyarray(modes)
    shapes = {name: values.shape for name, values in {**given, "modes": modes}.items() if values is not None}
    if set(shapes.values()) != {(given["x"].size,)}:
        raise WanderError(f"Every column must hold one value for each fix. Their shapes are: {shapes}.")
    given.update(x=as_numbers(given["x"]), y=as_numbers(given["y"]))
    fixes = replace(fixes, **given)
    cleaned = clean_fixes(fixes, settings.times, settings.cleaning, part(progress, 0, 0.2))
    if not fixes.space.geographic and settings.find_indoors:
        if indoors := fits_a_building(cleaned.tracks):
            cleaning = _with_defaults(settings.cleaning, INDOOR_DEFAULTS)
            cleaned = clean_fixes(fixes, settings.times, cleaning, part(progress, 0.2, 0.2))
        refuse_small_units(cleaned.tracks, noise := noise_m(cleaned.tracks))
        settings = _with_defaults(settings, indoor_defaults(noise)) if indoors else settings
    trips = split_trips(cleaned.tracks, settings.trips, settings.cleaning, part(progress, 0.2, 0.4))
    detection = Detection(trips, settings.detection, modes=modes, progress=part(progress, 0.4, 1))
    no_trip = [] if len(trips) else ["There is no trip: the fixes are at rest, or too far apart in time."]
    return Analysis(detection.scores(), detection.episodes(), [*cleaned.warnings, *no_trip, *detection.warnings()])


def _with_defaults(settings: Any, defaults: dict[str, float]) -> Any:
    changed = {}
    for field in fields(settings):
        if is_dataclass(value := getattr(settings, field.name)):
            changed[field.name] = _with_defaults(value, defaults)
        elif field.name in defaults and value == field.default:
            changed[field.name] = defaults[field.name]
    return replace(settings, **changed)
