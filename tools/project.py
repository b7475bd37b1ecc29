"""The demo's QGIS project. It opens on one trip, with all trips beneath it, switched off."""

from __future__ import annotations

from pathlib import Path

from maps import draw, map_crs
from qgis.core import Qgis, QgsDateTimeRange, QgsProject, QgsReferencedRectangle, QgsVectorLayer


def write_project(results: Path, view: list[str], target: Path, picture: Path) -> None:
    project = QgsProject.instance()
    project.clear()

    def group(title: str, tables: list[str], *, shown: bool) -> list[QgsVectorLayer]:
        node = project.layerTreeRoot().addGroup(title)
        layers = [QgsVectorLayer(f"{results}|layername={name}", name.replace("_", " ").capitalize()) for name in tables]
        for layer in layers:
            layer.loadDefaultStyle()  # Opening a layer resets its time settings.
            if shown:  # The controller opens on one day, which would hide the trip.
                layer.temporalProperties().setIsActive(False)
            node.addLayer(project.addMapLayer(layer, False))
        node.setItemVisibilityChecked(shown)
        node.setExpanded(shown)
        return layers

    one = group("The trip with the highest score", view, shown=True)
    trips = group("All trips, day by day", ["episodes", "trips", "scores"], shown=False)[1]
    project.setCrs(map_crs(trips))
    project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(one[-1].extent(), one[-1].crs()))
    start, end = (trips.fields().indexOf(name) for name in ("start_time", "end_time"))
    time = project.timeSettings()
    time.setTemporalRange(QgsDateTimeRange(trips.minimumValue(start), trips.maximumValue(end)))
    time.setTimeStep(1)
    time.setTimeStepUnit(Qgis.TemporalUnit.Days)
    project.writeEntry("TemporalControllerWidget", "/NavigationMode", int(Qgis.TemporalNavigationMode.Animated))
    project.write(str(target))
    draw(one, picture)
    project.clear()
