"""What QGIS loads and unloads."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsApplication

from .provider import WanderProvider


class WanderPlugin:
    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.action: Any = None
        self.provider: WanderProvider | None = None

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = WanderProvider()
            QgsApplication.processingRegistry().addProvider(self.provider)
            self.provider.load_workflows()
            self.provider.algorithmsLoaded.emit()

    def initGui(self) -> None:
        from qgis.gui import QgsGui

        from .trip_action import ShowTripAction

        self.initProcessing()
        self.action = ShowTripAction(self.iface)
        QgsGui.mapLayerActionRegistry().addMapLayerAction(self.action)

    def unload(self) -> None:
        if self.action is not None:
            from qgis.gui import QgsGui

            QgsGui.mapLayerActionRegistry().removeMapLayerAction(self.action)
            self.action = None
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
            self.provider = None
