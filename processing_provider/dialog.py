"""QGIS's own dialog for a tool, with likely fields chosen whenever the input changes."""

from __future__ import annotations

from typing import Any

from qgis.core import Qgis, QgsProcessingAlgorithm

from .likely_fields import LIKELY_FIELDS, likely_fields


def tool_dialog(tool: QgsProcessingAlgorithm, parent: Any) -> Any:
    from qgis.gui import QgsFieldComboBox
    from qgis.PyQt import sip

    try:
        from processing.gui.AlgorithmDialog import AlgorithmDialog
    except ImportError:  # It is not stable API. Given no dialog, QGIS shows its plain one.
        return None
    dialog = AlgorithmDialog(tool.create(), parent=parent)
    wrappers = dialog.mainWidget().wrappers

    def choose(*_: Any) -> None:
        for name in LIKELY_FIELDS.keys() & wrappers.keys():
            widget, definition = wrappers[name].wrappedWidget(), wrappers[name].parameterDefinition()
            # Of the optional fields only the person is safe to guess: the others change what the tool does.
            optional = definition.flags() & Qgis.ProcessingParameterFlag.Optional and name != "PERSON_FIELD"
            if widget.inherits("QgsFieldComboBox") and not optional:
                box = sip.cast(widget, QgsFieldComboBox)
                box.setField(likely_fields(box.fields().names()).get(name, box.currentField()))

    if "INPUT" in wrappers:
        wrappers["INPUT"].widgetValueHasChanged.connect(choose)
    choose()
    return dialog
