from __future__ import annotations

from typing import TYPE_CHECKING

from ...wander_plugin.routines.settings import RecognizeSettings
from ..outputs import DURATION, END_TIME, PERSON, START_TIME, UTC_OFFSET, Field, Figure, Geometry, Kind, LayerOutput
from ..parameters import ANY_TABLE, Parameter, field, layer, setting
from ..routine_parts import event_parameters
from ..tool import Group, Results, Tool

if TYPE_CHECKING:
    from ..run import Run

SLICES = Field("slices", Kind.INTEGER, "Time slices")


class RecognizeActivities(Tool):
    """Tells activities such as sleeping or breakfast from binary sensors, after some days have been labelled.

    A hidden Markov model is learned for each person. Every labelled day is recognised by a model of the other days,
    so the scores say what to expect of new days; naive Bayes and the most common activity stand beside them. Days
    without labels are recognised by a model of all labelled days.

    The activities are events in their turn, for Discover routines.
    """

    title = "Recognize activities"
    toolbox_group = Group.ROUTINES
    keywords = "adl,daily living,hidden markov,hmm,naive bayes,smart home,binary sensors,recognise"
    outputs = (
        LayerOutput(
            "OUTPUT",
            "Activities",
            "One row for each unbroken activity. Idle is what the labels leave out.",
            Geometry.NONE,
            (PERSON, Field("activity", Kind.TEXT, "Activity"), START_TIME, END_TIME, DURATION, UTC_OFFSET),
        ),
        LayerOutput(
            "SCORES",
            "Scores",
            "For each person, how well the model and its two baselines did on days that they had not seen.",
            Geometry.NONE,
            (
                PERSON,
                Field("feature", Kind.TEXT, "Feature"),
                Field("model", Kind.TEXT, "Model"),
                Field("accuracy", Kind.REAL, "Share of slices right"),
                Field("macro_f1", Kind.REAL, "Mean F1 of the activities"),
                Field("days", Kind.INTEGER, "Labelled days"),
                SLICES,
            ),
        ),
        LayerOutput(
            "CONFUSION",
            "Confusion",
            "How often each labelled activity was recognised as each other one.",
            Geometry.NONE,
            (PERSON, Field("labelled", Kind.TEXT, "Labelled"), Field("recognized", Kind.TEXT, "Recognised"), SLICES),
            by_default=False,
        ),
        Figure("ACCURACY", "Mean accuracy"),
        Figure("MACRO_F1", "Mean macro-F1"),
    )

    def inputs(self) -> list[Parameter]:
        return [
            *event_parameters(),
            layer(
                "LABELS",
                "Labels",
                "What the person did, for two or more days. Its times and person are in fields named as in the "
                "events, or start_time, end_time and person.",
                ANY_TABLE,
            ),
            field("LABEL_FIELD", "Label field", "Names the activity.", of="LABELS", optional=False),
            setting(
                RecognizeSettings,
                "feature",
                "Feature",
                "A sensor counts while it is on (raw), as it goes on or off (change point), or until another one "
                "changes (last fired). Compare their scores for your home.",
                options=("Raw", "Change point", "Last fired"),
                advanced=False,
            ),
            setting(
                RecognizeSettings,
                "slice_s",
                "Time slice (s)",
                "Each slice gets one activity. It must divide a day. Longer ones are quicker, and miss brief "
                "activities.",
                minimum=10,
                maximum=3600,
            ),
        ]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.routines.recognition import recognize_activities
        from ..event_input import read_events, read_stretches

        events = read_events(run)[0]
        labels = read_stretches(run, "LABELS", events)
        recognition = recognize_activities(events, labels, run.settings(RecognizeSettings), run.stage())
        for warning in recognition.warnings:
            run.warn(warning)
        return {
            "OUTPUT": lambda: recognition.activities,
            "SCORES": lambda: recognition.scores,
            "CONFUSION": lambda: recognition.confusion,
            "ACCURACY": recognition.mean("accuracy"),
            "MACRO_F1": recognition.mean("macro_f1"),
        }
