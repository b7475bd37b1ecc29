"""One run of a tool: its parameter values, its inputs as the core wants them, its log and its progress."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from enum import Enum
from typing import TYPE_CHECKING, Any, TypeVar

from qgis.core import (
    NULL,
    Qgis,
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
)

from ..wander_plugin.arrays import Array, Ints
from ..wander_plugin.errors import WanderError
from ..wander_plugin.indoor.scale import fits_a_building, indoor_defaults, noise_m, refuse_small_units
from ..wander_plugin.indoor.settings import INDOOR_DEFAULTS, Environment
from ..wander_plugin.progress import Progress, part
from ..wander_plugin.tracks.cleaning import Cleaned, Fixes, clean_fixes
from ..wander_plugin.tracks.settings import CleanSettings, TimeSettings, TripSettings
from ..wander_plugin.tracks.tracks import Tracks
from ..wander_plugin.tracks.trips import split_trips
from .destinations import Place, destination_text
from .frame import Frame
from .indoor_parameters import OUTDOOR_DEFAULT
from .outputs import PERSON, UTC_OFFSET
from .sources import Columns, Source
from .track_parameters import PLANAR_UNITS_M

if TYPE_CHECKING:
    from ..wander_plugin.indoor.plan import Plan

Settings = TypeVar("Settings")
IN_TERMINAL = QgsApplication.platform() == "qgis_process"
FIX_COLUMNS = {"time": "TIME_FIELD", "person": "PERSON_FIELD", "trip": "TRIP_FIELD", "accuracy_m": "ACCURACY_FIELD"}


class Run:
    def __init__(
        self,
        tool: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback | None,
        sources: dict[str, Source],
    ) -> None:
        self.tool, self.parameters, self.context, self.sources = tool, parameters, context, sources
        self.feedback = feedback or QgsProcessingFeedback()
        self.input_ids: Ints | None = None  # The feature behind each row of INPUT, once it is read.
        self.kept_fixes: dict[str, Cleaned] | None = None  # Set it to {} to have each layer read only once.
        self.kept_plan: Plan | None = None  # ROOMS, once it is read.
        self.destinations: list[Place] = []  # Where the outputs will go, once the writer is made.
        # What stands in for parameters that are left empty. Reading the fixes may change it to indoor values.
        self.picked: dict[str, Any] = {
            each.name(): each.metadata()[OUTDOOR_DEFAULT]
            for each in tool.parameterDefinitions()
            if OUTDOOR_DEFAULT in each.metadata()
        }
        self._environment_open = bool(self.picked)
        if tool.parameterDefinition("PERSON_FIELD") and "INPUT" in sources and sources["INPUT"].has(PERSON.name):
            self.picked["PERSON_FIELD"] = PERSON.name
        self.frame = self.frame_of(sources["INPUT"].crs if "INPUT" in sources else QgsCoordinateReferenceSystem())
        for source in sources.values():
            source.warn = self.feedback.pushWarning  # Not self.warn: the cycle would keep the layers open.
        self._extra: dict[tuple[str, str], Array] = {}

    def value(self, name: str) -> Any:
        """A parameter as a plain Python value; if it is empty or unknown to the tool, what was picked, or None."""
        definition = self.tool.parameterDefinition(name)
        if definition is None or (not self.given(name) and definition.defaultValue() in (None, NULL)):
            return self.picked.get(name)
        arguments = (self.parameters if self.given(name) else {}, name, self.context)
        if definition.type() == "number":
            whole = definition.dataType() == Qgis.ProcessingNumberParameterType.Integer
            return self.tool.parameterAsInt(*arguments) if whole else self.tool.parameterAsDouble(*arguments)
        if definition.type() == "enum":
            return (self.tool.parameterAsEnums if definition.allowMultiple() else self.tool.parameterAsEnum)(*arguments)
        if definition.type() == "boolean":
            return self.tool.parameterAsBoolean(*arguments)
        if definition.type() == "field" and definition.allowMultiple():
            return self.tool.parameterAsStrings(*arguments)
        return self.tool.parameterAsString(*arguments) or None

    def given(self, name: str) -> bool:
        value = self.parameters.get(name)
        if isinstance(value, QgsProcessingOutputLayerDefinition):  # Batch mode wraps a blank cell too.
            value = destination_text(value, self.context.expressionContext())
        return not (value is None or value == NULL or value == "")

    def settings(self, kind: type[Settings]) -> Settings:
        """A settings dataclass, filled from the parameters that are named after its attributes."""
        values: dict[str, Any] = {}
        for field in dataclasses.fields(kind):  # type: ignore[arg-type]
            if dataclasses.is_dataclass(field.default):
                values[field.name] = self.settings(type(field.default))
            elif (value := self.value(field.name.upper())) is not None:
                values[field.name] = type(field.default)(value) if isinstance(field.default, Enum) else value
        return kind(**values)

    def frame_of(self, crs: QgsCoordinateReferenceSystem) -> Frame:
        unit_m = list(PLANAR_UNITS_M.values())[self.value("PLANAR_UNIT") or 0]
        return Frame(crs, self.context.transformContext(), unit_m)

    def fixes(self, name: str = "INPUT", also: Sequence[str] = ()) -> Cleaned:
        """A layer's fixes, cleaned. `also` lists field parameters to read with them, for `column`."""
        if self.kept_fixes and name in self.kept_fixes:
            return self.kept_fixes[name]
        fixes = self._read_fixes(name, also)
        cleaned = self._clean_for_environment(fixes) if self._environment_open else self._clean(fixes)
        for warning in cleaned.warnings:
            self.warn(f"{name}: {warning}")
        self._describe(name, cleaned)
        if self.kept_fixes is not None:
            self.kept_fixes[name] = cleaned
        return cleaned

    def trips(self, name: str = "INPUT", also: Sequence[str] = ()) -> Tracks:
        return self.split(self.fixes(name, also).tracks, name)

    def split(self, tracks: Tracks, name: str = "INPUT") -> Tracks:
        settings = self.settings(TripSettings)
        trips = split_trips(tracks, settings, self.settings(CleanSettings), self.stage(30, 40))
        if len(tracks.time) > 1 and not len(trips):
            self.warn(f"{name} holds no trip: its fixes are at rest, or more than GAP_S ({settings.gap_s:g} s) apart.")
        return trips

    def column(self, parameter: str, name: str = "INPUT") -> Array | None:
        """A field that was read with the fixes, one value for each input row; None if none was chosen."""
        return self._extra.get((name, parameter))

    def stage(self, start: float = 40, stop: float = 80) -> Progress:
        """The core's callback for a part of the progress bar. Reading takes it to 40, and writing from 80."""
        return part(self._report, start, stop)

    def log(self, message: str) -> None:
        self.feedback.pushInfo(message)

    def warn(self, message: str) -> None:
        self.feedback.pushWarning(message)

    def refuse(self, message: str) -> None:
        """Stops the run. If people are taken a few at a time, it does so only once every group has been refused."""
        raise WanderError(message)

    def _describe(self, name: str, cleaned: Cleaned) -> None:
        tracks = cleaned.tracks
        self.log(f"{name}: {len(tracks.time):,} usable fixes; people: {len(tracks.people):,}. {self._how_read(tracks)}")

    def _how_read(self, tracks: Tracks) -> str:
        plane = "" if tracks.space.geographic else f" x and y are planar, in units of {self.frame.unit_m:g} m."
        return f"{tracks.clock}{plane}"

    def _fits_a_building(self, tracks: Tracks) -> bool:
        return fits_a_building(tracks)

    def _noise_m(self, tracks: Tracks) -> float:
        return noise_m(tracks)

    def _report(self, percent: float) -> None:
        if IN_TERMINAL:
            QgsApplication.processEvents()  # Ctrl+C arrives as an event, and qgis_process looks only as the bar moves.
        if self.feedback.isCanceled():
            raise WanderError("Cancelled. Nothing was written.")
        if percent >= self.feedback.progress() + 1:
            self.feedback.setProgress(percent)

    def _clean(self, fixes: Fixes) -> Cleaned:
        return clean_fixes(fixes, self.settings(TimeSettings), self.settings(CleanSettings), self.stage(20, 30))

    def _clean_for_environment(self, fixes: Fixes) -> Cleaned:
        """Also decides, by the first layer that is read, whether empty parameters get their indoor values."""
        self._environment_open, environment = False, self.value("ENVIRONMENT")
        if environment == Environment.OUTDOORS:
            return self._clean(fixes)
        if environment != Environment.INDOORS and "ROOMS" not in self.sources:
            cleaned = self._clean(fixes)
            if not self._fits_a_building(cleaned.tracks):
                if not fixes.space.geographic:
                    refuse_small_units(cleaned.tracks, self._noise_m(cleaned.tracks))
                return cleaned
        self.picked.update({name.upper(): value for name, value in INDOOR_DEFAULTS.items()})
        cleaned = self._clean(fixes)
        refuse_small_units(cleaned.tracks, noise := self._noise_m(cleaned.tracks))
        defaults = {name.upper(): value for name, value in indoor_defaults(noise).items()}
        self.picked.update(defaults)
        used = (name for name in defaults if self.tool.parameterDefinition(name) and not self.given(name))
        listed = ", ".join(f"{name}={defaults[name]:g}" for name in used) or "none, since all are set"
        scatter = f" Fixes scatter by {noise:.2g} m at rest." if noise else ""
        self.log(f"Indoor defaults: {listed}.{scatter}")
        return cleaned

    def _fix_fields(self, name: str, also: Sequence[str]) -> tuple[dict[str, str], dict[str, str]]:
        """The fields to read: by their name in `Fixes`, and by their parameter in `also`."""
        source = self.sources[name]
        chosen = {key: self.value(parameter) for key, parameter in FIX_COLUMNS.items()}
        extra = {parameter: self.value(parameter) for parameter in (*also, "FLOOR_FIELD")}
        if name != "INPUT":
            # A second layer needs the times and the people; it may lack the rest.
            chosen.update({key: None for key in ("trip", "accuracy_m") if not source.has(chosen[key] or "")})
            extra = {parameter: field for parameter, field in extra.items() if field and source.has(field)}
        if not chosen["time"]:
            raise WanderError(f"Choose the TIME_FIELD of {name}.")
        if source.wkb_type == Qgis.WkbType.NoGeometry:
            listed = ", ".join(source.fields.names())
            raise WanderError(f"{name} has no points. Set X_FIELD and Y_FIELD. Its fields are: {listed}.")
        chosen["utc_offset_s"] = UTC_OFFSET.name if source.has(UTC_OFFSET.name) else None
        return {key: field for key, field in chosen.items() if field}, {
            key: field for key, field in extra.items() if field
        }

    def _columns(self, name: str, fields: list[str]) -> Columns:
        return self.sources[name].read(fields, points=True, progress=self.stage(0, 20))

    def _read_fixes(self, name: str, also: Sequence[str]) -> Fixes:
        chosen, extra = self._fix_fields(name, also)
        columns = self._columns(name, [*chosen.values(), *extra.values()])
        self._extra.update({(name, key): columns.values[field] for key, field in extra.items()})
        if name == "INPUT":
            self.input_ids = columns.feature_ids
        frame = self.frame_of(self.sources[name].crs)
        x, y = frame.to_space(columns.x, columns.y)
        return Fixes(
            x, y, space=frame.space, part=None, **{key: columns.values[field] for key, field in chosen.items()}
        )
