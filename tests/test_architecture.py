import ast
import subprocess
import sys
from pathlib import Path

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
        for parameter in tool.parameterDefinitions():
            assert parameter.help(), (tool.id(), parameter.name())
