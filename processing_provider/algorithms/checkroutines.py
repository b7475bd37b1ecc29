from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsProcessingParameterFile

from ...wander_plugin.routines.settings import CheckSettings
from ..outputs import PERSON, UTC_OFFSET, Field, Figure, FileOutput, Geometry, Kind, LayerOutput
from ..parameters import Parameter, described, setting
from ..routine_parts import DATE, JSON_FILES, OCCURRENCE_FIELDS, REASON, event_parameters
from ..tool import Group, Results, Tool

if TYPE_CHECKING:
    from ..run import Run

BREAKS = ("missed", "aborted", "repeated", "mistimed", "out_of_order")


class CheckRoutines(Tool):
    """Compares a person's days with their learned routines, and says in plain words where they broke.

    Each occurrence is completed, aborted, out of order, mistimed, repeated or missed. Several behaviours may run at
    once, and unusual activity in the night is reported too. A day without any event has no score.

    Everyone skips a routine now and then, and no log tells that from forgetting. Give the daily scores to Score
    trend to see whether breaks are becoming more common, and the checks to Wandering report for a picture.
    """

    title = "Check routines"
    toolbox_group = Group.ROUTINES
    keywords = "habits,anomaly,forgotten,repeated,night,behaviour manager,smart home,dementia"
    outputs = (
        LayerOutput(
            "CHECKS",
            "Checks",
            "One row for each occurrence, each miss and each restless night.",
            Geometry.NONE,
            (
                *OCCURRENCE_FIELDS,
                REASON,
                Field("membership", Kind.REAL, "Closeness to the usual time (0 to 1)"),
                DATE,
                UTC_OFFSET,
            ),
        ),
        LayerOutput(
            "SCORES",
            "Daily scores",
            "One row for each person and local day, for Score trend.",
            Geometry.NONE,
            (
                PERSON,
                DATE,
                Field("score", Kind.REAL, "Share of checks that were breaks"),
                Field("checks", Kind.INTEGER, "Checks"),
                Field("breaks", Kind.INTEGER, "Breaks"),
                *(Field(name, Kind.INTEGER, name.replace("_", " ").capitalize()) for name in BREAKS),
                Field("events", Kind.INTEGER, "Events"),
            ),
        ),
        FileOutput(
            "ADAPTED",
            "Adapted models",
            "The models with the usual times that adaptation has led to, for checking the days that follow.",
            JSON_FILES,
            by_default=False,
        ),
        Figure("CHECK_COUNT", "Checks"),
        Figure("BREAK_COUNT", "Breaks"),
        Figure("DAY_COUNT", "Days with a score"),
        Figure("FLAGGED_DAY_COUNT", "Days with a break"),
    )

    def inputs(self) -> list[Parameter]:
        models = QgsProcessingParameterFile("MODELS", "Routine models", fileFilter=JSON_FILES)
        return [
            *event_parameters(),
            described(
                models, "From Learn routines, run with the same fields. Its time zone holds unless you give one."
            ),
            setting(
                CheckSettings,
                "adaptation",
                "Adaptation (share)",
                "Each occurrence on time moves the usual time by this share of its deviation. 0.05 follows the "
                "seasons; 0 keeps the learned times, so that a slow drift shows as breaks.",
                maximum=0.5,
                advanced=False,
            ),
            setting(
                CheckSettings,
                "min_membership",
                "Least closeness to the usual time",
                "Below this an occurrence is mistimed. 0.002 is 3.5 standard deviations; raise it to be stricter.",
                minimum=1e-12,
                maximum=0.9,
            ),
            setting(
                CheckSettings,
                "min_step_probability",
                "Least probability of a step",
                "An action is out of order at a step that is this much less likely than its usual one. 0 allows any "
                "order.",
                maximum=1,
            ),
            setting(
                CheckSettings,
                "max_chance",
                "Greatest chance of a coincidence",
                "A repetition counts only if the person's stray events would mimic it on a smaller share of days. "
                "Raise it to see more repetitions, and more false ones.",
                minimum=1e-9,
                maximum=0.5,
            ),
        ]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.routines.checks import check_routines
        from ...wander_plugin.routines.storage import models_text, read_models
        from ..event_input import read_events

        models = read_models(self.parameterAsFile(run.parameters, "MODELS", run.context))
        events = read_events(run, time_zone=models.time_zone)[0]
        checked = check_routines(events, models, run.settings(CheckSettings), run.stage())
        for warning in checked.warnings:
            run.warn(warning)
        return {
            "CHECKS": lambda: checked.checks,
            "SCORES": lambda: checked.days,
            "ADAPTED": lambda: models_text(checked.adapted),
            "CHECK_COUNT": len(checked.checks),
            "BREAK_COUNT": (checked.checks["status"] != "completed").sum(),
            "DAY_COUNT": (checked.days["score"] >= 0).sum(),
            "FLAGGED_DAY_COUNT": (checked.days["score"] > 0).sum(),
        }
