"""The desktop's action that runs Show one trip on a trip or an episode."""

from __future__ import annotations

import html
from typing import Any

from qgis.core import Qgis, QgsFeature, QgsMapLayer, QgsProcessingException, QgsProject, QgsVectorLayer
from qgis.gui import QgsMapLayerAction, QgsMapLayerActionContext
from qgis.PyQt.QtGui import QIcon

from .tool import ICONS

TRIP_MARKS = {"person", "trip", "start_time", "score", "wandering"}
EPISODE_MARKS = {"person", "trip", "start_time", "kind", "reason", "duration_s"}


class ShowTripAction(QgsMapLayerAction):
    def __init__(self, iface: Any) -> None:
        icon = QIcon(str(ICONS / "wander.svg"))
        super().__init__("Show this trip", None, Qgis.LayerType.Vector, Qgis.MapLayerActionTarget.SingleFeature, icon)
        self.iface = iface
        self.triggeredForFeatureV2.connect(self.show)

    def canRunUsingLayer(self, layer: QgsMapLayer, _context: QgsMapLayerActionContext | None = None) -> bool:
        return _has(layer, TRIP_MARKS) or _has(layer, EPISODE_MARKS)

    def show(self, layer: QgsVectorLayer, feature: QgsFeature, _context: object = None) -> None:
        import processing

        trips, episodes = _nearest(layer, TRIP_MARKS), _nearest(layer, EPISODE_MARKS)
        if trips is None or episodes is None:
            self.iface.messageBar().pushWarning("Wander", "Load both the trips and the episodes of the run first.")
            return
        inputs = {"INPUT": trips, "EPISODES": episodes, "PERSON": feature["person"], "TRIP": str(feature["trip"])}
        names = ("MARKED", "OUTPUT", "SIMILAR", "CELLS")
        try:
            results = processing.run("wander:showtrip", {**inputs, **dict.fromkeys(names, "TEMPORARY_OUTPUT")})
        except QgsProcessingException as error:
            self.iface.messageBar().pushWarning("Wander", html.escape(str(error)))
            return
        project = QgsProject.instance()
        group = project.layerTreeRoot().insertGroup(0, f"Trip {feature['trip']} of {feature['person']}")
        for name in names:
            results[name].temporalProperties().setIsActive(False)  # Whatever day the temporal controller is on.
            group.addLayer(project.addMapLayer(results[name], False))
        # The rest of the person's life would cover it.
        for other in (trips, episodes):
            project.layerTreeRoot().findLayer(other).setItemVisibilityChecked(False)
        canvas = self.iface.mapCanvas()
        canvas.setExtent(canvas.mapSettings().layerExtentToOutputExtent(results["CELLS"], results["CELLS"].extent()))
        canvas.refresh()


def _has(layer: QgsMapLayer | None, marks: set[str]) -> bool:
    is_lines = isinstance(layer, QgsVectorLayer) and layer.geometryType() == Qgis.GeometryType.Line
    return is_lines and layer is not None and marks <= set(layer.fields().names())


def _nearest(layer: QgsMapLayer, marks: set[str]) -> QgsVectorLayer | None:
    """A run's episodes are loaded just above its trips, so that way comes first where two are as near."""
    layers = [node.layer() for node in QgsProject.instance().layerTreeRoot().findLayers()]
    here, side = layers.index(layer), 0.25 if marks is TRIP_MARKS else -0.25
    found = [index for index, each in enumerate(layers) if _has(each, marks)]
    return layers[min(found, key=lambda index: abs(index - here - side))] if found else None
