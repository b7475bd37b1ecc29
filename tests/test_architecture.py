import ast
import subprocess
import sys
from enum import Enum
from pathlib import Path

from wander.processing_provider.tool import Tool

ROOT = Path(__file__).resolve().parents[1]
NETWORK = {"socket", "urllib", "http", "requests", "ftplib", "smtplib"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.split(".")[0]


def test_the_core_knows_nothing_of_qgis():
    for path in (ROOT / "wander_plugin").rglob("*.py"):
        banned = {"qgis", "processing", "processing_provider", *([] if "formats" in path.parts else ["osgeo"])}
        assert not banned & set(imports(path)), path


def test_nothing_shipped_uses_the_network_or_heavy_machinery():
    for folder in ("wander_plugin", "processing_provider"):
        for path in (ROOT / folder).rglob("*.py"):
            assert not {*NETWORK, "pandas", "numba", "multiprocessing", "pickle", "PyQt5"} & set(imports(path)), path


def test_loading_the_provider_imports_only_settings_from_the_core():
    script = (
        "import sys, qgis.core; before = set(sys.modules); import wander; app = qgis.core.QgsApplication([], False);"
        "plugin = wander.classFactory(None); plugin.initProcessing(); print(*set(sys.modules) - before)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "wander.wander_plugin.tracks.settings" in loaded
    assert not {"wander.wander_plugin.arrays", "scipy", "shapely", "matplotlib", "haversine"} & set(loaded)


def test_every_tool_and_parameter_has_help(provider):
    assert provider.algorithms()
    for tool in provider.algorithms():
        assert tool.shortHelpString(), tool.id()
        for parameter in tool.parameterDefinitions() if isinstance(tool, Tool) else ():
            assert parameter.help(), (tool.id(), parameter.name())


def test_the_source_keeps_to_what_qt_6_allows():
    """PyQt6 has no unscoped enums, no `exec_` and no types in QVariant."""
    from qgis import core, gui
    from qgis.PyQt import QtCore, QtGui, QtWidgets

    classes = {name: each for module in (core, gui, QtCore, QtGui, QtWidgets) for name, each in vars(module).items()}

    def faults(source):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
                owner = classes.get(node.value.id) if node.value.id.startswith("Q") else None
                member = getattr(owner, node.attr, None)
                is_enum = isinstance(member, Enum) or (isinstance(member, int) and type(member) is not int)
                if is_enum or node.attr == "exec_" or node.value.id in ("QVariant", "QRegExp"):
                    yield f"{node.value.id}.{node.attr}"

    assert len(list(faults("Qt.UTC, QVariant.Int, dialog.exec_(), QgsFeatureSink.FastInsert, Qt.TimeSpec.UTC"))) == 4
    for path in (*(ROOT / "processing_provider").rglob("*.py"), *(ROOT / "tools").glob("*.py")):
        assert not list(faults(path.read_text(encoding="utf-8"))), path


def test_the_shipped_code_is_python_3_9():
    for path in (*(ROOT / "processing_provider").rglob("*.py"), *(ROOT / "wander_plugin").rglob("*.py")):
        assert ast.parse(path.read_text(encoding="utf-8"), feature_version=(3, 9)).body, path
