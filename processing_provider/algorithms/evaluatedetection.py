from __future__ import annotations

from typing import TYPE_CHECKING

from ...wander_plugin.simulate.settings import EvaluateSettings
from ..outputs import END_TIME, PERSON, START_TIME, Field, Figure, Geometry, Kind, LayerOutput
from ..parameters import ANY_TABLE, Parameter, layer, setting
from ..simulation_outputs import TRUTH_FIELDS
from ..tool import Group, Results, Tool
from ..track_parameters import time_parameters
from ..wandering_outputs import KIND, SCORE, WANDERING

if TYPE_CHECKING:
    from ..run import Run


class EvaluateDetection(Tool):
    """Measures how well the results of Detect wandering match a known truth.

    It gives the ROC curve and its area, the precision and recall of the flag, the share detected at a chosen rate of
    false alarms, and how well episodes overlap the true ones in time.

    A true trip takes the highest score among the person's trips that overlap it. One without a score counts as
    missed. The kind unchanged marks the negatives, other is left out, and any further kind is a positive.
    """

    title = "Evaluate detection"
    toolbox_group = Group.EVALUATE
    keywords = "roc,auc,precision,recall,accuracy,validation,false alarms"
    outputs = (
        LayerOutput(
            "OUTPUT",
            "Results by kind",
            "One row for each kind in the truth.",
            Geometry.NONE,
            (
                KIND,
                Field("trips", Kind.INTEGER, "Trips"),
                Field("flagged", Kind.REAL, "Share flagged"),
                Field("detected", Kind.REAL, "Share detected at the chosen rate"),
                Field("median_overlap", Kind.REAL, "Median overlap in time"),
                Field("named_right", Kind.REAL, "Share named right"),
            ),
        ),
        LayerOutput(
            "ROC",
            "ROC curve",
            "The rates if every score at or above a threshold were an alarm.",
            Geometry.NONE,
            (
                Field("threshold", Kind.REAL, "Threshold"),
                Field("false_alarm_rate", Kind.REAL, "False-alarm rate"),
                Field("detection_rate", Kind.REAL, "Detection rate (recall)"),
                Field("precision", Kind.REAL, "Precision"),
            ),
        ),
        Figure("AUC", "Area under the ROC curve"),
        Figure("DETECTED", "Share detected at the chosen false-alarm rate"),
        Figure("PRECISION", "Precision of the flag"),
        Figure("RECALL", "Recall of the flag"),
        Figure("FALSE_ALARMS", "Share of unchanged trips flagged"),
        Figure("MEDIAN_OVERLAP", "Median overlap in time"),
        Figure("KIND_NAMED_RIGHT", "Share of episodes named right"),
    )

    def inputs(self) -> list[Parameter]:
        return [
            layer("INPUT", "Scores", "The scores or trips from Detect wandering.", ANY_TABLE),
            layer(
                "TRUTH",
                "Truth",
                "From Inject wandering or Simulate tracks, or your own table with person, kind, start_time, end_time "
                "and, for overlap, episode_start and episode_end.",
                ANY_TABLE,
            ),
            layer(
                "EPISODES", "Episodes", "From the same run. Needed for overlap and naming.", ANY_TABLE, optional=True
            ),
            setting(
                EvaluateSettings,
                "false_alarm_rate",
                "False-alarm rate to report at (share)",
                "The share of unchanged trips that may score above the threshold.",
                maximum=1,
                advanced=False,
            ),
            *time_parameters(),
        ]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.simulate.evaluate import evaluate_detection
        from ..tables import read_table

        span = (PERSON, START_TIME, END_TIME)
        truth = read_table(run, "TRUTH", TRUTH_FIELDS[:4], optional=TRUTH_FIELDS[4:])
        scores = read_table(run, "INPUT", (*span, SCORE, WANDERING))
        episodes = read_table(run, "EPISODES", (*span, KIND)) if "EPISODES" in run.sources else None
        evaluation = evaluate_detection(truth, scores, episodes, run.settings(EvaluateSettings), run.stage())
        figures = {name.upper(): value for name, value in evaluation.figures.items()}
        return {"OUTPUT": lambda: evaluation.kinds, "ROC": lambda: evaluation.roc, **figures}
