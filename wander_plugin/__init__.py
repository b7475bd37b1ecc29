"""The science of Wander: numpy arrays in, arrays and dataclasses out. Never imports QGIS."""
