from __future__ import annotations

from typing import TYPE_CHECKING

from ...wander_plugin.activities.settings import UNKNOWN, CompareSettings, FitSettings
from ..activity_parts import (
    ACTIVITY,
    ACTIVITY_LINES,
    SIMILARITY,
    TRIPS,
    UNKNOWN_SHARE,
    gamma_parameter,
    min_fit_parameter,
    models_parameter,
)
from ..outputs import LENGTH, PERSON, TRIP_SPAN, Field, Figure, Geometry, Kind, LayerOutput
from ..parameters import Parameter, field, text
from ..tool import Group, Results, Tool
from ..track_parameters import fix_parameters, trip_parameters

if TYPE_CHECKING:
    from ..run import Run


class ClassifyActivities(Tool):
    """Labels new trips with the activity whose model fits best, and a confidence.

    A trip that runs mostly over ground which no activity has used is unknown. That means new, not wandering: an outing
    to a new place is unknown too. Whole sets of trips, such as a new person's, can be labelled as well.
    """

    title = "Classify activities"
    toolbox_group = Group.ACTIVITIES
    keywords = "purpose,activity,recognition,predict,anomaly,unknown,automata"
    outputs = (
        LayerOutput(
            "OUTPUT",
            "Classified trips",
            "One line for each trip, with its activity.",
            Geometry.LINE,
            (
                *TRIP_SPAN,
                ACTIVITY,
                Field("confidence", Kind.REAL, "Confidence (0 to 1)"),
                Field("fit", Kind.REAL, "Share of its cells that a model knows"),
                LENGTH,
            ),
            ACTIVITY_LINES,
        ),
        LayerOutput(
            "SETS",
            "Classified sets of trips",
            "For each set: the commonest activity of its trips, and the model most like one learnt from the set. Both "
            "mean little unless the models were learnt from trips to the same places.",
            Geometry.NONE,
            (
                PERSON,
                Field("trip_set", Kind.TEXT, "Set"),
                TRIPS,
                ACTIVITY,
                Field("confidence", Kind.REAL, "Share of its trips with this activity"),
                UNKNOWN_SHARE,
                Field("closest_model", Kind.TEXT, "Most similar model"),
                SIMILARITY,
            ),
            by_default=False,
        ),
        Figure("TRIP_COUNT", "Trips"),
        Figure("UNKNOWN_COUNT", "Trips that no model fits"),
    )

    def inputs(self) -> list[Parameter]:
        return [
            *fix_parameters(),
            models_parameter("MODELS", "Activity models", "A file from Learn activity models."),
            min_fit_parameter(advanced=False),
            text(
                "MODEL_PERSON",
                "Use this person's models",
                "Labels everyone with them. Leave empty to use each person's own models, or pooled ones.",
                advanced=True,
            ),
            field(
                "SET_FIELD",
                "Set field",
                "Groups each person's trips into sets, such as weekday and weekend. Leave empty for one set each.",
                advanced=True,
            ),
            gamma_parameter(advanced=True),
            *trip_parameters(),
        ]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.activities.classification import classify_trips
        from ...wander_plugin.activities.storage import read_models

        file = read_models(run.value("MODELS"))
        trips = run.trips(also=["SET_FIELD"])
        result = classify_trips(
            trips, file, run.settings(FitSettings), run.value("MODEL_PERSON") or "", run.stage(40, 60)
        )
        if lacking := result.without_models():
            run.warn(
                f"People without models, whose trips have no activity: {len(lacking):,}. The first is '{lacking[0]}'."
            )
        return {
            "OUTPUT": result.table,
            "SETS": lambda: result.set_table(run.column("SET_FIELD"), run.settings(CompareSettings), run.stage(60, 80)),
            "TRIP_COUNT": len(trips),
            "UNKNOWN_COUNT": (result.activity == UNKNOWN).sum(),
        }
