import gc
import importlib.util
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from qgis.core import QgsVectorLayer
from qgis.PyQt import sip

ROOT = Path(__file__).resolve().parents[1]

# The checkout's folder may have any name; QGIS knows the plugin as `wander`.
spec = importlib.util.spec_from_file_location("wander", ROOT / "__init__.py", submodule_search_locations=[str(ROOT)])
sys.modules["wander"] = wander = importlib.util.module_from_spec(spec)
spec.loader.exec_module(wander)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def provider(qgis_app, qgis_processing):
    plugin = wander.classFactory(None)
    plugin.initProcessing()
    yield plugin.provider
    plugin.unload()
    # A file layer that outlives QGIS crashes Python on its way out.
    for layer in [each for each in gc.get_objects() if type(each) is QgsVectorLayer]:
        if not sip.isdeleted(layer) and sip.ispyowned(layer):
            sip.delete(layer)


@pytest.fixture(scope="session")
def life(provider, tmp_path_factory):
    """Two simulated people's month, with episodes: the paths of the fixes and of the truth."""
    from layers import run

    folder = tmp_path_factory.mktemp("life")
    paths = {"OUTPUT": str(folder / "fixes.gpkg"), "TRUTH": str(folder / "truth.gpkg")}
    run("simulatetracks", PEOPLE=2, DAYS=30, WANDERING_SHARE=0.2, INTERVAL_S=15, STAY_INTERVAL_S=500, **paths)
    return paths
