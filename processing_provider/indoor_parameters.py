"""The parameters of tools that also work indoors."""

from __future__ import annotations

from ..wander_plugin.indoor.settings import INDOOR_DEFAULTS, RoomSettings
from .parameters import POLYGONS, Parameter, choice, field, layer, left_empty, setting

OUTDOOR_DEFAULT = "outdoor_default"  # In a parameter's metadata.


def indoors_too(parameters: list[Parameter], *, always: bool = False) -> list[Parameter]:
    """The parameters, with those left empty whose default differs indoors. `Run` picks them once it has the fixes.

    The dialog hands over every default as if it had been typed, so only an empty value can mean "not set".
    """
    for parameter in parameters:
        indoors, outdoors = INDOOR_DEFAULTS.get(parameter.name().lower()), parameter.defaultValue()
        if indoors is not None:
            usual = f"{indoors:g}" if always or indoors == outdoors else f"{outdoors:g}, or {indoors:g} indoors"
            parameter.setHelp(f"{parameter.help()} If empty: {usual}.")
            left_empty(parameter).setMetadata({**parameter.metadata(), OUTDOOR_DEFAULT: outdoors})
    environment = choice(
        "ENVIRONMENT",
        "Indoors or outdoors",
        "Decides the values of the parameters that are left empty. Automatic means indoors if there are rooms, or if "
        "the fixes have no CRS and each person's span at most 150 m.",
        ("Automatic", "Outdoors", "Indoors"),
        advanced=True,
    )
    return parameters if always else [*parameters, environment]


def room_parameters(*, optional: bool) -> list[Parameter]:
    """What `read_plan` reads."""
    return [
        layer(
            "ROOMS",
            "Rooms",
            "A floor plan: polygons in any CRS, or in the fixes' own x and y. Where rooms overlap or share a wall, a "
            "fix belongs to the smallest. A person field makes a room that person's alone.",
            POLYGONS,
            optional=optional,
        ),
        field(
            "ROOM_FIELD",
            "Room name field",
            "Polygons with the same name are one room. If empty, a field called room or name is used, or else the id.",
            of="ROOMS",
            advanced=optional,
        ),
        field(
            "FLOOR_FIELD",
            "Floor field of the fixes",
            "The floor of each fix, for a plan with several. Not needed if it is called floor or level.",
            advanced=True,
        ),
        field(
            "ROOM_FLOOR_FIELD",
            "Floor field of the rooms",
            "The floor of each room. Not needed if it is called floor, level, or as in the fixes.",
            of="ROOMS",
            advanced=True,
        ),
        setting(
            RoomSettings,
            "wall_margin_m",
            "Jitter across walls (m)",
            "Going no further than this into another room and back is jitter. Keep it near the "
            "positioning error; 0 makes every run of fixes in a room a visit.",
        ),
    ]
