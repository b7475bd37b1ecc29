"""Takes a tool from its opened inputs to its written outputs."""

from __future__ import annotations

from contextlib import closing
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingContext, QgsProcessingFeedback, QgsProcessingUtils

from ..wander_plugin.progress import watched_by
from ..wander_plugin.study.spill import Spill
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
    with watched_by(run.stage(0, 0)):
        return _by_groups(tool, run) if _is_divisible(tool, run) and is_large(sources) else _at_once(tool, run)


def _is_divisible(tool: Tool, run: Run) -> bool:
    return tool.by_person is not None and run.given("PERSON_FIELD") and not any(map(run.given, tool.by_person.unless))


def _at_once(tool: Tool, run: Run) -> dict[str, Any]:
    writer = Writer(run, tool.outputs)
    writer.take(tool.compute(run))
    return writer.write()


def _by_groups(tool: Tool, run: Run) -> dict[str, Any]:
    with closing(Spill(QgsProcessingUtils.tempFolder(run.context))) as spill:
        study = StudyRun(tool, run.parameters, run.context, run.feedback, run.sources, spill=spill)
        writer = Writer(study, tool.outputs, spill)
        for _ in study.groups():
            writer.take(tool.compute(study))
        return writer.write()
