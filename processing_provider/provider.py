"""The `wander` provider."""

from __future__ import annotations

import importlib
import pkgutil

from qgis.core import QgsApplication, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from . import algorithms
from .tool import ICONS, Tool
from .workflow import MODELS, Workflow


class WanderProvider(QgsProcessingProvider):
    def id(self) -> str:
        return "wander"

    def name(self) -> str:
        return "Wander"

    def svgIconPath(self) -> str:
        return str(ICONS / "wander.svg")

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def loadAlgorithms(self) -> None:
        for found in pkgutil.iter_modules(algorithms.__path__):
            module = importlib.import_module(f"{algorithms.__name__}.{found.name}")
            for each in vars(module).values():
                if isinstance(each, type) and issubclass(each, Tool) and each.__module__ == module.__name__:
                    self.addAlgorithm(each())
        if QgsApplication.processingRegistry().providerById(self.id()) is self:
            self.load_workflows()

    def load_workflows(self) -> None:
        """A model finds its steps, and so its outputs, only once the provider is registered."""
        for file in sorted(MODELS.glob("*.model3")):
            self.addAlgorithm(Workflow(file))
