"""The vocabulary of styles. Colours are from the Okabe-Ito palette; classes differ in width or dash as well."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

GREY = "#9a9a9a"
BLUE = "#0072b2"
RED = "#c4161c"
ORANGE = "#e69f00"
GREEN = "#009e73"
PURPLE = "#8e4b9e"
DARK = "#333333"


class Rule(NamedTuple):
    """One legend entry. Later rules draw above earlier ones, and a symbol's later layers above its first."""

    label: str
    condition: str  # A QGIS expression; empty for every feature.
    layers: Sequence[dict[str, str]]


class ByValue(NamedTuple):
    """Rules that depend on the data: `rules` gets the field's distinct texts, sorted."""

    field: str
    rules: Callable[[list[str]], Sequence[Rule]]


Style = Sequence[Rule]


def line(label: str, condition: str, colour: str, width_mm: float, dash: str = "solid", *, casing: str = "") -> Rule:
    def stroke(paint: str, width: float, pattern: str) -> dict[str, str]:
        cap = "round" if pattern == "solid" else "flat"
        return {"color": paint, "width": str(width), "penstyle": pattern, "capstyle": cap, "joinstyle": "round"}

    under = [stroke(casing, width_mm + 0.4, "solid")] if casing else []
    return Rule(label, condition, [*under, stroke(colour, width_mm, dash)])


def marker(label: str, condition: str, colour: str, size_mm: float, shape: str = "circle") -> Rule:
    outline = {"outline_color": "#ffffff"} if size_mm > 2 else {"outline_style": "no"}
    return Rule(label, condition, [{"name": shape, "color": colour, "size": str(size_mm), **outline}])


# Faint, so that results stand out on top of them.
FIXES_STYLE = (marker("Fix", "", "#b9c7d2", 0.7),)


def fill(label: str, condition: str, colour: str | None, outline: str = GREY, outline_mm: float = 0.1) -> Rule:
    inside = {"color": colour} if colour else {"style": "no"}
    return Rule(label, condition, [{**inside, "outline_color": outline, "outline_width": str(outline_mm)}])


def translucent(colour: str, opacity: float) -> str:
    return f"#{round(opacity * 255):02x}{colour[1:]}"
