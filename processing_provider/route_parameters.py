"""The parameters of a distance between trips, and of splitting trips at places."""

from __future__ import annotations

from ..wander_plugin.routes.settings import DistanceSettings
from ..wander_plugin.stops.settings import VisitSettings
from .parameters import Parameter, field, setting


def distance_parameters(*, advanced: bool) -> list[Parameter]:
    return [
        setting(
            DistanceSettings,
            "measure",
            "Distance between trips",
            "Fréchet is the widest gap when both trips are followed in order, so one detour counts in full. Dynamic "
            "time warping adds up the gaps at all fixes, so it grows with their number. Hausdorff is the farthest "
            "that a fix lies from the other trip's line, in any order.",
            options=("Discrete Fréchet", "Dynamic time warping (DTW)", "Hausdorff"),
            advanced=advanced,
        ),
        setting(
            DistanceSettings,
            "ignore_direction",
            "Ignore direction",
            "Also tries one trip backwards and takes the smaller distance, so that the way back matches the way there.",
            advanced=advanced,
        ),
        setting(
            DistanceSettings,
            "spacing_m",
            "Resample trips every (m)",
            "0 compares the fixes as they are. Set it, to 25 for walks, if trips were recorded at different rates or "
            "with far-apart fixes, or to speed up long dense ones. Fréchet and Hausdorff are then good to about this.",
        ),
    ]


def place_parameters() -> list[Parameter]:
    """What goes with a PLACES layer."""
    return [
        field(
            "PLACE_FIELD",
            "Place name field",
            "Names each place. If empty, a field called place or name is used, or else the feature's id.",
            of="PLACES",
            advanced=True,
        ),
        setting(
            VisitSettings,
            "min_visit_s",
            "Shortest visit to a place (s)",
            "At 0, passing through a place ends the trip. Raise it to split only where the person lingers.",
        ),
    ]
