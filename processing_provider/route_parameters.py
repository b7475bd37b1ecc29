"""The parameters of a distance between trips."""

from __future__ import annotations

from ..wander_plugin.routes.settings import DistanceSettings
from .parameters import Parameter, setting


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
