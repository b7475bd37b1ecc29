"""Factories for parameters. Each has help, and a setting's default comes from the core."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

Parameter = Any  # A QgsProcessingParameterDefinition.
POINTS = Qgis.ProcessingSourceType.VectorPoint
LINES = Qgis.ProcessingSourceType.VectorLine
POLYGONS = Qgis.ProcessingSourceType.VectorPolygon
ANY_TABLE = Qgis.ProcessingSourceType.Vector


def described(parameter: QgsProcessingParameterDefinition, help_text: str, *, advanced: bool = False) -> Parameter:
    parameter.setHelp(help_text)
    if advanced:
        parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return parameter


def left_empty(parameter: Parameter) -> Parameter:
    """Without its default, where that depends on another choice: the settings that are read then supply their own."""
    parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Optional)
    parameter.setDefaultValue(None)
    return parameter


def layer(
    name: str, label: str, help_text: str, *kinds: int, optional: bool = False, advanced: bool = False
) -> Parameter:
    parameter = QgsProcessingParameterFeatureSource(name, label, list(kinds), optional=optional)
    return described(parameter, help_text, advanced=advanced)


def field(
    name: str,
    label: str,
    help_text: str,
    *,
    of: str = "INPUT",
    default: str | None = None,
    optional: bool = True,
    several: bool = False,
    advanced: bool = False,
    usual: str | None = None,
) -> Parameter:
    """`usual` is the name that our own outputs give it. The modeler and the batch dialog fill that in."""
    parameter = QgsProcessingParameterField(name, label, default, of, allowMultiple=several, optional=optional)
    if usual:
        parameter.setGuiDefaultValueOverride(usual)
    return described(parameter, help_text, advanced=advanced)


def text(name: str, label: str, help_text: str, *, advanced: bool = False) -> Parameter:
    return described(QgsProcessingParameterString(name, label, optional=True), help_text, advanced=advanced)


def number(name: str, label: str, help_text: str, *, minimum: float = 0) -> Parameter:
    """An advanced one that may be left empty."""
    kind = Qgis.ProcessingNumberParameterType.Double
    return described(QgsProcessingParameterNumber(name, label, kind, None, True, minimum), help_text, advanced=True)


def choice(
    name: str, label: str, help_text: str, options: Sequence[str], default: int = 0, *, advanced: bool = False
) -> Parameter:
    parameter = QgsProcessingParameterEnum(name, label, list(options), defaultValue=default)
    return described(parameter, help_text, advanced=advanced)


def setting(
    settings: Any,
    attribute: str,
    label: str,
    help_text: str,
    *,
    minimum: float = 0,
    maximum: float | None = None,
    options: Sequence[str] = (),
    advanced: bool = True,
) -> Parameter:
    """The parameter for one attribute of a settings dataclass, named after it. `Run.settings` reads it back."""
    declared = settings.__dataclass_fields__[attribute]
    name, default = attribute.upper(), declared.default
    if options:
        return choice(name, label, help_text, options, int(default), advanced=advanced)
    if isinstance(default, str):
        parameter = QgsProcessingParameterString(name, label, default or None, optional=True)
    elif isinstance(default, bool):
        parameter = QgsProcessingParameterBoolean(name, label, default)
    else:
        numbers = Qgis.ProcessingNumberParameterType
        kind = numbers.Integer if declared.type.startswith("int") else numbers.Double
        parameter = QgsProcessingParameterNumber(name, label, kind, default, default is None, minimum)
        if maximum is not None:
            parameter.setMaximum(maximum)
        if attribute.endswith(("_m", "_s", "_mps", "sensitivity")):
            parameter.setMetadata({"widget_wrapper": {"decimals": 3 if 0 < minimum < 0.01 else 2}})
    return described(parameter, help_text, advanced=advanced)
