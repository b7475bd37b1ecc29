"""What QGIS loads and unloads."""

from __future__ import annotations

from qgis.core import QgsApplication

from .provider import WanderProvider


class WanderPlugin:
    def __init__(self) -> None:
        self.provider: WanderProvider | None = None

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = WanderProvider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
            self.provider = None
