"""Stops, moves and places, from GPS fixes and from the detections of fixed sensors."""
