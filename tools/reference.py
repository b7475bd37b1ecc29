"""Writes docs/tools.md from the tools themselves."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from qgis.core import NULL, Qgis, QgsApplication, QgsProcessingAlgorithm, QgsProcessingProvider

PAGE = Path(__file__).resolve().parents[1] / "docs" / "tools.md"
SHARED_BY = 4  # A parameter that this many tools have alike is described once.


def reference(provider: QgsProcessingProvider) -> str:
    tools = sorted(provider.algorithms(), key=lambda tool: (tool.group(), tool.displayName()))
    rows = [row(each) for tool in tools if hasattr(tool, "outputs") for each in inputs(tool)]
    shared = {each for each in rows if rows.count(each) >= SHARED_BY}
    lines = ["# Tools", "", "Generated from the tools by `./dev generate`. Their ids begin with `wander:`.", ""]
    for group, members in groupby(tools, key=lambda tool: tool.group()):
        lines += [f"## {group}", ""]
        for tool in members:
            lines += describe(tool, shared)
    return "\n".join([*lines, "## Common parameters", "", *HEADER, *sorted(shared), ""])


HEADER = ("| Parameter | Default | Meaning |", "|---|---|---|")


def inputs(tool: QgsProcessingAlgorithm) -> list:
    return [each for each in tool.parameterDefinitions() if not each.isDestination()]


def row(parameter) -> str:
    default, meaning = parameter.defaultValue(), f"{parameter.description()}. {parameter.help()}"
    if default is None or default == NULL:
        default = "" if parameter.flags() & Qgis.ProcessingParameterFlag.Optional else "required"
    if parameter.type() == "enum":
        meaning += " " + "; ".join(f"{number}: {name}" for number, name in enumerate(parameter.options())) + "."
    shown = f"{default:.10g}" if isinstance(default, float) else default
    return f"| `{parameter.name()}` | {shown} | {meaning.replace('|', '&#124;')} |"


def describe(tool: QgsProcessingAlgorithm, shared: set[str]) -> Iterator[str]:
    yield from (f"### {tool.displayName()} (`{tool.name()}`)", "")
    if not hasattr(tool, "outputs"):
        names = (
            ", ".join(f"`{each.name()}`" for each in group)
            for group in (inputs(tool), tool.destinationParameterDefinitions())
        )
        yield from (tool.shortDescription() + " It takes {}, and writes {}.".format(*names), "")
        return
    yield from (tool.shortHelpString().replace("\n", "\n\n"), "")
    if own := [row(each) for each in inputs(tool) if row(each) not in shared]:
        yield from (*HEADER, *own, "")
    if common := [f"`{each.name()}`" for each in inputs(tool) if row(each) in shared]:
        yield from (f"[Common parameters](#common-parameters): {', '.join(common)}.", "")
    yield from ("| Output | Holds | Fields |", "|---|---|---|")
    for output in tool.outputs:
        fields = ", ".join(f"`{field.name}`" for field in getattr(output, "fields", ()))
        yield f"| `{output.name}` | {output.label}. {getattr(output, 'help_text', '')} | {fields} |".replace("  ", " ")
    yield ""


if __name__ == "__main__":
    import wander

    application = QgsApplication([], False)
    application.initQgis()
    plugin = wander.classFactory(None)
    plugin.initProcessing()
    PAGE.write_text(reference(plugin.provider), encoding="utf-8")
