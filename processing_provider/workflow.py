"""A shipped model as a tool. Its file's name is its id, so that its title can be plain words."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingModelAlgorithm
from qgis.PyQt.QtGui import QIcon

from .dialog import tool_dialog
from .tool import ICONS

MODELS = Path(__file__).with_name("models")


class Workflow(QgsProcessingModelAlgorithm):
    def __init__(self, file: Path) -> None:
        super().__init__()
        self._file = file
        self.fromFile(str(file))

    def name(self) -> str:
        return self._file.stem

    def createInstance(self) -> Workflow:
        return Workflow(self._file)

    def createCustomParametersWidget(self, parent: Any = None) -> Any:
        return tool_dialog(self, parent)

    def svgIconPath(self) -> str:
        return str(ICONS / "wander.svg")

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())
