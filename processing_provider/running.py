"""Takes a tool from its opened inputs to its written outputs."""

from __future__ import annotations

from contextlib import closing
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingContext, QgsProcessingFeedback, QgsProcessingUtils

from ..wander_plugin.spill import Spill
from .run import Run
from .sources import Source
from .study import StudyRun, is_large
from .writing import Writer

if TYPE_CHECKING:
    from .tool import Tool


def run_tool(
    tool: Tool,
    parameters: dict[str, Any],
    context: QgsProcessingContext,
    feedback: QgsProcessingFeedback,
    sources: dict[str, Source],
) -> dict[str, Any]:
    run = Run(tool, parameters, context, feedback, sources)
    divisible = (
        tool.by_person is not None and run.given("PERSON_FIELD") and not any(map(run.given, tool.by_person.unless))
    )
    if not (divisible and is_large(sources)):
        writer = Writer(run, tool.outputs)
        writer.take(tool.compute(run))
        return writer.write()
    with closing(Spill(QgsProcessingUtils.tempFolder(context))) as spill:
        study = StudyRun(tool, parameters, context, feedback, sources, spill=spill)
        writer = Writer(study, tool.outputs, spill)
        for _ in study.groups():
            writer.take(tool.compute(study))
        return writer.write()
