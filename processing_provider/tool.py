"""The base of every tool: a subclass declares its parameters and outputs, and `compute` calls the core."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QIcon

from ..wander_plugin.errors import WanderError
from .dialog import tool_dialog
from .outputs import Figure, FileOutput, LayerOutput
from .parameters import ANY_TABLE, Parameter
from .table_parameters import encoding_parameter, is_file

if TYPE_CHECKING:
    from .run import Run

ICONS = Path(__file__).parents[1] / "icons"
OPTIONAL_PACKAGES = ("shapely", "scipy", "matplotlib")

# For each output's name: a figure, or a function that makes the table or text if that output is asked for.
Results = dict[str, Any]


class Group(Enum):
    """In workflow order. The toolbox sorts by name, hence the numbers."""

    PREPARE = "1. Prepare"
    WANDERING = "2. Wandering"
    INDOOR = "3. Indoor"
    STOPS = "4. Stops and places"
    ROUTES = "5. Routes"
    ACTIVITIES = "6. Activities"
    ROUTINES = "7. Routines"
    EVALUATE = "8. Simulate and evaluate"


class ByPerson(NamedTuple):
    """Says that no person's results depend on another's, and that the figures are counts or `Share`s.

    A large layer is then taken a few people at a time.
    """

    unless: Sequence[str] = ()  # Parameters that, if given, need the whole layer at once.


class Tool(QgsProcessingAlgorithm):
    """The module's name is the tool's id, and the class's docstring is its help."""

    title: str
    toolbox_group: Group
    keywords: str
    outputs: Sequence[LayerOutput | FileOutput | Figure]
    by_person: ByPerson | None = None

    def inputs(self) -> list[Parameter]:
        raise NotImplementedError

    def compute(self, run: Run) -> Results:
        """Import the core's working modules here, not at the top, so that QGIS starts quickly."""
        raise NotImplementedError

    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    def displayName(self) -> str:
        return self.title

    def group(self) -> str:
        return self.toolbox_group.value

    def groupId(self) -> str:
        return self.toolbox_group.name.lower()

    def tags(self) -> list[str]:
        return self.keywords.split(",")

    def shortHelpString(self) -> str:
        return "\n".join(" ".join(paragraph.split()) for paragraph in (inspect.getdoc(self) or "").split("\n\n"))

    def shortDescription(self) -> str:
        return self.shortHelpString().partition("\n")[0]

    def svgIconPath(self) -> str:
        own = ICONS / f"{self.groupId()}.svg"
        return str(own if own.exists() else ICONS / "wander.svg")

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def createInstance(self) -> Tool:
        return type(self)()

    def createCustomParametersWidget(self, parent: Any = None) -> Any:
        return tool_dialog(self, parent)

    def initAlgorithm(self, _configuration: dict[str, Any] | None = None) -> None:
        inputs = self.inputs()
        takes_tables = any(each.type() == "source" and ANY_TABLE in each.dataTypes() for each in inputs)
        for parameter in (*inputs, *([encoding_parameter()] if takes_tables else [])):
            self.addParameter(parameter)
        for output in self.outputs:
            if isinstance(output, Figure):
                self.addOutput(output.definition())
            else:
                self.addParameter(output.definition())

    def checkParameterValues(self, parameters: dict[str, Any], context: QgsProcessingContext) -> tuple[bool, str]:
        """A file that QGIS cannot open may still be a table. `open_sources` decides."""
        layers = (each.name() for each in self.parameterDefinitions() if each.type() == "source")
        files = {name: QgsVectorLayer("None", name, "memory") for name in layers if is_file(parameters.get(name))}
        checked: tuple[bool, str] = super().checkParameterValues({**parameters, **files}, context)
        return checked

    def prepareAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, _feedback: QgsProcessingFeedback
    ) -> bool:
        """Layers may be touched only here, on the main thread."""
        from .sources import open_sources

        try:
            self._sources = open_sources(self, parameters, context)
        except WanderError as error:
            raise QgsProcessingException(str(error)) from None
        return True

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        try:
            from .running import run_tool

            self._written = run_tool(self, parameters, context, feedback, self._sources)
        except WanderError as error:
            raise QgsProcessingException(str(error)) from None
        except MemoryError:
            raise QgsProcessingException("There is not enough memory. Run fewer people at a time.") from None
        except ModuleNotFoundError as error:
            if (package := str(error.name).partition(".")[0]) not in (*OPTIONAL_PACKAGES, "haversine"):
                raise
            raise QgsProcessingException(
                f"This tool needs the Python package {package}. Install it for the Python that QGIS uses "
                f"(python3 -m pip install {package}, or your system's package python3-{package}) and restart QGIS."
            ) from None
        finally:
            self._sources = {}
        return self._written

    def postProcessAlgorithm(self, context: QgsProcessingContext, _feedback: QgsProcessingFeedback) -> dict[str, Any]:
        """Runs on the main thread, headless too, after the sinks are closed."""
        from .styling import dress

        for position, output in enumerate(self.outputs):
            if isinstance(output, LayerOutput) and output.name in self._written:
                dress(output, self._written[output.name], context, position)
        return self._written
