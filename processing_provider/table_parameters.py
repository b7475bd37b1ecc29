"""The parameters that settle what a table without geometry leaves open."""

from __future__ import annotations

import os

from qgis.core import QgsProcessingParameterCrs

from .parameters import Parameter, described, text


def position_parameters() -> list[Parameter]:
    only = "For a table without geometry, and only if the column has no usual name, such as"
    return [
        text("X_FIELD", "Longitude or x column", f"{only} lon or x.", advanced=True),
        text("Y_FIELD", "Latitude or y column", f"{only} lat or y.", advanced=True),
        described(
            QgsProcessingParameterCrs("TABLE_CRS", "CRS of a table's x and y", optional=True),
            "Columns named latitude and longitude are WGS 84. Others are planar unless their CRS is set here.",
            advanced=True,
        ),
    ]


def encoding_parameter() -> Parameter:
    return text(
        "ENCODING",
        "Text encoding",
        "Needed only if a message asks for it: a name such as windows-1252 or utf-16. If empty, text files are UTF-8.",
        advanced=True,
    )


def is_file(value: object) -> bool:
    """Whether a layer parameter's value is a path. Unlike pathlib, os.path takes a layer's address of any length."""
    return isinstance(value, str) and os.path.isfile(value)  # noqa: PTH113
