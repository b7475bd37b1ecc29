"""The grid, similar trips, the detectors, and their episodes and scores."""
