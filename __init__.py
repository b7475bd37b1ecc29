"""Wander, a QGIS Processing plugin."""


def classFactory(iface: object) -> object:
    """QGIS calls this to load the plugin."""
    import sys
    from pathlib import Path

    from .processing_provider.plugin import WanderPlugin

    # The zip carries haversine here. Last on the path, so that an installed copy comes first.
    bundled = Path(__file__).with_name("bundled")
    if bundled.is_dir() and str(bundled) not in sys.path:
        sys.path.append(str(bundled))
    return WanderPlugin(iface)
