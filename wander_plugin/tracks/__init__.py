"""Fixes, times, distances, cleaning, stays and trips."""
