"""Draws saved layers with their stored styles. Needs a running QgsApplication."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsLayerTree,
    QgsLayerTreeModel,
    QgsLegendRenderer,
    QgsLegendSettings,
    QgsMapRendererParallelJob,
    QgsMapSettings,
    QgsRectangle,
    QgsRenderContext,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QSize, Qt
from qgis.PyQt.QtGui import QImage, QPainter

LEGEND_PIXELS = 300
DPI = 110


def map_crs(layer: QgsVectorLayer) -> QgsCoordinateReferenceSystem:
    """One in which squares look square."""
    return QgsCoordinateReferenceSystem("EPSG:3857") if layer.crs().isGeographic() else layer.crs()


def draw(layers: Sequence[QgsVectorLayer], target: Path, extent: QgsRectangle | None = None, pixels: int = 900) -> None:
    """A PNG with a legend. The first layer is on top; the extent is in its CRS."""
    settings = QgsMapSettings()
    settings.setLayers(layers)
    settings.setDestinationCrs(map_crs(layers[0]))
    settings.setOutputSize(QSize(pixels, pixels))
    settings.setOutputDpi(DPI)
    shown = settings.fullExtent() if extent is None else settings.layerExtentToOutputExtent(layers[0], extent)
    shown.scale(1.1)
    settings.setExtent(shown)
    job = QgsMapRendererParallelJob(settings)
    job.start()
    job.waitForFinished()

    page = QImage(pixels + LEGEND_PIXELS, pixels, QImage.Format.Format_RGB32)
    page.fill(Qt.GlobalColor.white)
    page.setDotsPerMeterX(round(DPI / 0.0254))
    page.setDotsPerMeterY(round(DPI / 0.0254))
    painter = QPainter(page)
    painter.drawImage(0, 0, job.renderedImage())
    painter.translate(pixels, 10)
    context = QgsRenderContext.fromQPainter(painter)
    painter.scale(context.scaleFactor(), context.scaleFactor())
    tree = QgsLayerTree()
    for layer in layers:
        tree.addLayer(layer)
    model = QgsLayerTreeModel(tree)
    QgsLegendRenderer(model, QgsLegendSettings()).drawLegend(context)
    painter.end()
    page.save(str(target))
