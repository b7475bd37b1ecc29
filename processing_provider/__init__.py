"""The QGIS side of Wander: it declares parameters, reads layers, calls the core and writes results."""
