from __future__ import annotations

from typing import TYPE_CHECKING

from ...wander_plugin.activities.settings import LearnSettings
from ..activity_parts import ACTIVITY, ACTIVITY_CELLS, CELL, MODEL_FILES, TRIPS, UNKNOWN_SHARE, min_fit_parameter
from ..outputs import PERSON, Field, Figure, FileOutput, Geometry, Kind, LayerOutput
from ..parameters import Parameter, field, setting
from ..tool import Group, Results, Tool
from ..track_parameters import fix_parameters, trip_parameters

if TYPE_CHECKING:
    from ..run import Run

LEVEL = Field("level", Kind.INTEGER, "Geohash level")


class LearnActivityModels(Tool):
    """Learns the routes of each activity from labelled trips, as a hierarchy of automata over geohash cells.

    It takes at least two activities, because each is learnt against the others. The models feed Classify activities
    and Compare activity models. The scores say how well they label trips that they have not seen.

    The model file shows where the person goes. Keep it as safe as the tracks.
    """

    title = "Learn activity models"
    toolbox_group = Group.ACTIVITIES
    keywords = "purpose,activity,grammar,automata,geohash,rpni,blue*,train"
    outputs = (
        FileOutput("MODELS", "Activity models", "The models, as a file that later releases can read.", MODEL_FILES),
        LayerOutput(
            "SCORES",
            "Model scores",
            "The cross-validated F-measure of each activity, with the levels down to each one.",
            Geometry.NONE,
            (
                PERSON,
                ACTIVITY,
                LEVEL,
                TRIPS,
                Field("f_measure", Kind.REAL, "F-measure of trips"),
                Field("precision", Kind.REAL, "Precision"),
                Field("recall", Kind.REAL, "Recall"),
                UNKNOWN_SHARE,
                Field("majority_f_measure", Kind.REAL, "F-measure of always the commonest activity"),
                Field("automaton_f_measure", Kind.REAL, "F-measure of this level's automata alone"),
                Field("learner", Kind.TEXT, "Learnt with"),
                Field("automata", Kind.INTEGER, "Automata"),
                Field("states", Kind.INTEGER, "States"),
            ),
        ),
        LayerOutput(
            "CELLS",
            "Activity cells",
            "The visited geohash cells of every level, with the activity that has most trips through each.",
            Geometry.POLYGON,
            (
                PERSON,
                CELL,
                LEVEL,
                ACTIVITY,
                TRIPS,
                Field("share", Kind.REAL, "Share of its trips with this activity"),
                Field("coverage", Kind.REAL, "Share of the parent cell's trips"),
                Field("refined", Kind.BOOLEAN, "Has automata of its own"),
                Field("finest", Kind.BOOLEAN, "Is at the finest level"),
            ),
            ACTIVITY_CELLS,
        ),
        FileOutput(
            "AUTOMATA", "Automata", "One Graphviz graph for each model.", "Graphviz (*.dot *.gv)", by_default=False
        ),
        Figure("MODEL_COUNT", "Models"),
        Figure("TRIP_COUNT", "Trips learnt from"),
        Figure("FINEST_LEVEL_USED", "Finest level"),
        Figure("F_MEASURE", "Mean cross-validated F-measure"),
    )

    def inputs(self) -> list[Parameter]:
        return [
            *fix_parameters(),
            field(
                "LABEL_FIELD",
                "Activity field",
                "The activity of each fix. A trip takes the commonest value of its fixes, or is left out.",
                optional=False,
                usual="activity",
            ),
            setting(
                LearnSettings,
                "pooled",
                "Pool all people",
                "Learn one model of each activity from everyone, to label new people who go to the same places.",
                advanced=False,
            ),
            setting(
                LearnSettings,
                "finest_level",
                "Finest geohash level",
                "0 chooses it from the size of the trips. Cells are about 1 km wide at level 6, 150 m at 7, 30 m at 8 "
                "and 5 m at 9. Keep them well above the position error.",
                maximum=10,
            ),
            setting(
                LearnSettings,
                "min_coverage",
                "Least coverage of a refined cell (0 to 1)",
                "A cell gets automata of its own if this share of its parent's trips pass through. Raise it for "
                "smaller, coarser models.",
                maximum=1,
            ),
            setting(
                LearnSettings,
                "min_trips",
                "Fewest trips in a refined cell",
                "It also takes this many trips. Raise it for smaller models of a large study.",
                minimum=1,
            ),
            setting(
                LearnSettings,
                "significance",
                "Significance level of Blue*",
                "Lower values treat more labels as noise, and give smaller automata. Try 0.025 for unreliable labels.",
                minimum=0.0001,
                maximum=0.5,
            ),
            setting(
                LearnSettings,
                "search_significance",
                "Search for the significance level",
                "Take the best of four levels, by validation within the training trips. About ten times as slow.",
            ),
            setting(
                LearnSettings,
                "runs",
                "Cross-validation runs",
                "Each learns from three quarters of the trips and tests on the rest. 0 is quickest, with no scores.",
                maximum=100,
            ),
            setting(LearnSettings, "seed", "Random seed", "Change it to draw other test trips."),
            min_fit_parameter(advanced=True),
            *trip_parameters(),
        ]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.activities.descriptions import cell_table, graphviz, mean_f_measure, score_table
        from ...wander_plugin.activities.learning import labels_of_trips, learn_activities
        from ...wander_plugin.activities.storage import ModelFile

        trips = run.trips(also=["LABEL_FIELD"])
        names, labels = labels_of_trips(trips, run.column("LABEL_FIELD"))
        if unlabelled := (labels < 0).sum():
            run.log(f"{unlabelled:,} of {len(trips):,} trips have no label, or are unknown, and were left out.")
        models, scores, warnings = learn_activities(trips, names, labels, run.settings(LearnSettings), run.stage())
        for warning in warnings:
            run.warn(warning)
        return {
            "MODELS": ModelFile(trips.space.geographic, models).text,
            "SCORES": lambda: score_table(models, scores),
            "CELLS": lambda: cell_table(models, trips.space),
            "AUTOMATA": lambda: graphviz(models),
            "MODEL_COUNT": sum(len(each.activities) for each in models),
            "TRIP_COUNT": sum(sum(each.trips) for each in models),
            "FINEST_LEVEL_USED": max(each.finest_level for each in models),
            "F_MEASURE": mean_f_measure(scores),
        }
