"""Gives a written layer its style, aliases, map tip and time settings, and stores them with the file."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    Qgis,
    QgsFillSymbol,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProviderRegistry,
    QgsRuleBasedRenderer,
    QgsSimpleFillSymbolLayer,
    QgsSimpleLineSymbolLayer,
    QgsSimpleMarkerSymbolLayer,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)

from .outputs import Geometry, LayerOutput
from .styles import ByValue, Style

SYMBOLS = {
    Qgis.GeometryType.Point: (QgsMarkerSymbol, QgsSimpleMarkerSymbolLayer),
    Qgis.GeometryType.Line: (QgsLineSymbol, QgsSimpleLineSymbolLayer),
    Qgis.GeometryType.Polygon: (QgsFillSymbol, QgsSimpleFillSymbolLayer),
}
STACKING = (Geometry.NONE, Geometry.POLYGON, Geometry.INPUT_FIXES, Geometry.LINE, Geometry.POINT)
TIP_FIELDS = 8


class _DressOnLoad(QgsProcessingLayerPostProcessorInterface):
    """QGIS resets the time settings of a layer that it opens, after it has read the stored style."""

    def __init__(self, output: LayerOutput) -> None:
        super().__init__()
        self.output = output

    def postProcessLayer(self, layer: QgsVectorLayer, _context: QgsProcessingContext, _: QgsProcessingFeedback) -> None:
        _waiting.discard(self)
        if isinstance(layer, QgsVectorLayer):
            apply_style(self.output, layer)


_waiting: set[_DressOnLoad] = set()  # Python would otherwise forget them before QGIS calls them.


def dress(output: LayerOutput, destination: str, context: QgsProcessingContext, position: int) -> None:
    """Layers load with polygons under lines under points, then extras under defaults, then by `position`."""
    if context.willLoadLayerOnCompletion(destination):
        _waiting.add(processor := _DressOnLoad(output))
        details = context.layerToLoadOnCompletionDetails(destination)
        details.setPostProcessor(processor)
        details.layerSortKey = 100 * STACKING.index(output.geometry) + 50 * output.by_default + position
    held = context.temporaryLayerStore().mapLayer(destination)
    if held is not None:
        apply_style(output, held)
        return
    path = Path(QgsProviderRegistry.instance().decodeUri("ogr", destination)["path"])
    if not path.is_file():
        return
    from .staging import taking_turns

    with taking_turns(path):
        _save_style(output, destination, path, context)


def _save_style(output: LayerOutput, destination: str, path: Path, context: QgsProcessingContext) -> None:
    options = QgsVectorLayer.LayerOptions(context.transformContext(), loadDefaultStyle=False)
    options.skipCrsValidation = True
    layer = QgsVectorLayer(destination, output.label, "ogr", options)
    if not layer.isValid():
        return
    apply_style(output, layer)
    if path.suffix.lower() == ".gpkg":
        # saveStyleToDatabaseV2 came with QGIS 3.44, which deprecates the older name.
        save = getattr(layer, "saveStyleToDatabaseV2", None) or layer.saveStyleToDatabase
        save(layer.dataProvider().subLayers()[0].split("!!::!!")[1], output.label, True, "")
    elif layer.isSpatial():
        layer.saveNamedStyle(str(path.with_suffix(".qml")))


def apply_style(output: LayerOutput, layer: QgsVectorLayer) -> None:
    present = [field for field in output.fields if layer.fields().indexOf(field.name) >= 0]
    for field in present:
        layer.setFieldAlias(layer.fields().indexOf(field.name), field.alias)
    # A tip is HTML, and values from the data must stay text in it.
    escaped = """[% replace(replace(coalesce(to_string("{}"), ''), '&', '&amp;'), '<', '&lt;') %]"""
    layer.setMapTipTemplate("<br>".join(f"<b>{f.alias}</b>: {escaped.format(f.name)}" for f in present[:TIP_FIELDS]))
    if {"person", "trip"} <= {field.name for field in present}:
        layer.setDisplayExpression("concat(person, ', trip ' || trip)")
    _enable_time(layer, {field.name for field in present})
    if output.style and layer.geometryType() in SYMBOLS:
        symbol_type, layer_type = SYMBOLS[layer.geometryType()]
        root, level = QgsRuleBasedRenderer.Rule(None), 0
        for rule in _rules(output.style, layer):
            symbol = symbol_type([layer_type.create(properties) for properties in rule.layers])
            for symbol_layer in symbol.symbolLayers():
                symbol_layer.setRenderingPass(level := level + 1)
            root.appendChild(QgsRuleBasedRenderer.Rule(symbol, filterExp=rule.condition, label=rule.label))
        layer.setRenderer(QgsRuleBasedRenderer(root))
    if output.labelled_by:
        labels = QgsPalLayerSettings()
        labels.fieldName, labels.placement = output.labelled_by, Qgis.LabelPlacement.Horizontal
        layer.setLabeling(QgsVectorLayerSimpleLabeling(labels))
        layer.setLabelsEnabled(True)


def _rules(style: Style | ByValue, layer: QgsVectorLayer) -> Style:
    if not isinstance(style, ByValue):
        return style
    values = layer.uniqueValues(layer.fields().indexOf(style.field))
    return style.rules(sorted(value for value in values if isinstance(value, str)))


def _enable_time(layer: QgsVectorLayer, names: set[str]) -> None:
    temporal = layer.temporalProperties()
    if {"start_time", "end_time"} <= names:
        temporal.setMode(Qgis.VectorTemporalMode.FeatureDateTimeStartAndEndFromFields)
        temporal.setStartField("start_time")
        temporal.setEndField("end_time")
        temporal.setIsActive(True)
    elif "time" in names:
        temporal.setMode(Qgis.VectorTemporalMode.FeatureDateTimeInstantFromField)
        temporal.setStartField("time")
        temporal.setIsActive(True)
