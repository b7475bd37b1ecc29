from __future__ import annotations

from typing import TYPE_CHECKING

from ...wander_plugin.routines.settings import LearnSettings
from ..outputs import PERSON, Field, Figure, FileOutput, Geometry, Kind, LayerOutput
from ..parameters import ANY_TABLE, Parameter, layer, setting, text
from ..routine_parts import JSON_FILES, OCCURRENCES, ROUTINE, SPREAD, TIMING, discovery_parameters, event_parameters
from ..tool import Group, Results, Tool

if TYPE_CHECKING:
    from ..run import Run


class LearnRoutines(Tool):
    """Learns each person's routines from a stretch of ordinary life, for Check routines to compare later days with.

    For each behaviour it learns which action comes at which step, which actions are optional, and the usual time.
    The file is plain JSON, which you can read and correct in a text editor.

    By default it discovers the routines itself. It can also learn from the occurrences of Discover routines, from a
    diary of labelled stretches of time, or from a field that labels the events. Four weeks or more are best.
    """

    title = "Learn routines"
    toolbox_group = Group.ROUTINES
    keywords = "habits,automaton,behaviour,model,baseline,train,smart home"
    outputs = (
        FileOutput("MODELS", "Routine models", "For Check routines. It tells when a person is at home.", JSON_FILES),
        LayerOutput(
            "BEHAVIOURS",
            "Behaviours",
            "What was learned, with one row for each person and behaviour.",
            Geometry.NONE,
            (
                PERSON,
                ROUTINE,
                Field("events", Kind.TEXT, "Events, with optional ones in brackets"),
                TIMING,
                SPREAD,
                Field("longest_s", Kind.REAL, "Time allowed (s)"),
                Field("expected", Kind.BOOLEAN, "Leaving it undone is a break"),
                OCCURRENCES,
            ),
        ),
        Figure("PERSON_COUNT", "People"),
        Figure("BEHAVIOUR_COUNT", "Behaviours"),
    )

    def inputs(self) -> list[Parameter]:
        return [
            *event_parameters(),
            setting(
                LearnSettings,
                "learn_days",
                "Learn from the first (days)",
                "Only each person's first days are used, so that the rest can be checked against them. 0 uses all.",
                advanced=False,
            ),
            layer(
                "OCCURRENCES",
                "Occurrences",
                "From Discover routines, or your own table with start_time, end_time, a label and, for several "
                "people, the person field. Leave empty to label events, or to have routines discovered.",
                ANY_TABLE,
                optional=True,
            ),
            text(
                "LABEL_FIELD",
                "Label field",
                "The name of the field that names the behaviour: in the occurrences if they are given (routine, if "
                "empty), and otherwise in the events. Events with one label are one occurrence until a gap longer "
                "than the window.",
            ),
            *discovery_parameters(advanced=True),
        ]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.routines.learning import behaviour_table, learn_routines
        from ...wander_plugin.routines.storage import models_text
        from ..event_input import read_events, read_stretches

        given = "OCCURRENCES" in run.sources
        events, labels = read_events(run, None if given else run.value("LABEL_FIELD"))
        stretches = read_stretches(run, "OCCURRENCES", events) if given else None
        settings = run.settings(LearnSettings)
        learned = learn_routines(events, settings, labels=labels, stretches=stretches, progress=run.stage())
        for warning in learned.warnings:
            run.warn(warning)
        behaviours = behaviour_table(learned.models)
        return {
            "MODELS": lambda: models_text(learned.models),
            "BEHAVIOURS": lambda: behaviours,
            "PERSON_COUNT": len(learned.models.people),
            "BEHAVIOUR_COUNT": len(behaviours),
        }
