"""Distances between trips, the routes that they share, and where a trip is heading."""
