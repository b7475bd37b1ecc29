"""The parameters that the wandering tools have in common."""

from __future__ import annotations

from qgis.core import QgsProcessingParameterEnum

from ..wander_plugin.wandering.settings import GridSettings, SimilaritySettings
from .parameters import POINTS, Parameter, described, layer, setting


def cell_size_parameter(*, advanced: bool = False) -> Parameter:
    return setting(
        GridSettings,
        "cell_size_m",
        "Cell size (m)",
        "The side of a cell on the ground. Keep it several times the positioning error. Tools that are given the "
        "same size use the same cells.",
        minimum=0.05,
        advanced=advanced,
    )


def box_margin_parameter() -> Parameter:
    return setting(
        GridSettings,
        "box_margin",
        "Widening of a trip's box (share)",
        "Each side of a trip's bounding box moves out by this share of its size, and by one cell at least.",
    )


def history_parameter() -> Parameter:
    return layer(
        "HISTORY",
        "History",
        "Other fixes of the same people, with the same field names, such as a baseline period. Each trip is then "
        "compared with the earlier trips in this layer instead of those in the input.",
        POINTS,
        optional=True,
    )


def rules_parameter(*, advanced: bool) -> Parameter:
    options = (
        "Most of its fixes in the trip's box",
        "All trips",
        "Same first and last room",
        "Share of the trip's rooms",
        "Share of the trip's cells",
        "One's rooms are a subsequence of the other's",
    )
    return described(
        QgsProcessingParameterEnum("RULES", "Similar trips: rules", options, allowMultiple=True, optional=True),
        "An earlier trip must keep all that are ticked. If none is: the box, or with rooms the same first and "
        "last room.",
        advanced=advanced,
    )


def similarity_parameters(*, advanced: bool) -> list[Parameter]:
    return [
        box_margin_parameter(),
        setting(
            SimilaritySettings,
            "min_share",
            "Similar trips: least share",
            "Of an earlier trip's fixes that lie in the trip's widened box, or of the trip's rooms or cells that it "
            "visits. Lower it if too few trips are similar.",
            maximum=1,
            advanced=advanced,
        ),
        setting(
            SimilaritySettings,
            "time_window_s",
            "Similar trips: time of day within (s)",
            "If set, the same share of its fixes must also be this close to the time of day of the trip's middle fix.",
            advanced=advanced,
        ),
        setting(
            SimilaritySettings,
            "length_tolerance",
            "Similar trips: length within (share)",
            "If set, its length may differ by no more than this share of the trip's: 0.3 allows 30% either way.",
        ),
        setting(
            SimilaritySettings,
            "same_ends_m",
            "Similar trips: origin and destination within (m)",
            "If set, it must also start and end this close to where the trip does.",
            advanced=advanced,
        ),
        setting(
            SimilaritySettings,
            "max_history_trips",
            "Similar trips: latest trips to search",
            "Only this many of the person's latest earlier trips are searched. Raise it for years of dense data.",
            minimum=1,
        ),
    ]
