from __future__ import annotations

from typing import TYPE_CHECKING

from ...wander_plugin.activities.settings import CompareSettings
from ..activity_parts import ACTIVITY, CELL, SIMILARITY, gamma_parameter, models_parameter
from ..outputs import PERSON, Field, Figure, FileOutput, Geometry, Kind, LayerOutput
from ..parameters import Parameter, setting
from ..tool import Group, Results, Tool

if TYPE_CHECKING:
    from ..run import Run

PAIR = (
    PERSON,
    ACTIVITY,
    Field("other_person", Kind.TEXT, "Other person"),
    Field("other_activity", Kind.TEXT, "Other activity"),
)
FIGURES = (
    Field("language", Kind.REAL, "Language similarity"),
    Field("structure", Kind.REAL, "Structural similarity"),
    SIMILARITY,
)


class CompareActivityModels(Tool):
    """Measures how alike activity models are, from 0 to 1, as a table and a heat map.

    Models are alike if their automata accept the same routes and have the same shape, in the cells that their trips
    use most. Compare people, a new person with pooled models, or one person's models from two periods. Models from
    different towns have nothing in common.
    """

    title = "Compare activity models"
    toolbox_group = Group.ACTIVITIES
    keywords = "similarity,automata,w-method,neighbour matching,heat map,matrix"
    outputs = (
        LayerOutput(
            "OUTPUT", "Similarities", "One row for each ordered pair of models.", Geometry.NONE, (*PAIR, *FIGURES)
        ),
        FileOutput("HEAT_MAP", "Heat map", "The similarities as a coloured matrix.", "HTML files (*.html)"),
        LayerOutput(
            "CELL_SCORES",
            "Similarities by cell",
            "Where the models differ: each cell's similarity, and its weight in the whole.",
            Geometry.NONE,
            (*PAIR, CELL, Field("weight", Kind.REAL, "Weight"), *FIGURES),
            by_default=False,
        ),
        Figure("PAIR_COUNT", "Pairs"),
        Figure("SAME_ACTIVITY", "Mean similarity within an activity"),
        Figure("OTHER_ACTIVITY", "Mean similarity between activities"),
    )

    def inputs(self) -> list[Parameter]:
        return [
            models_parameter("MODELS", "Activity models", "A file from Learn activity models."),
            models_parameter(
                "OTHER_MODELS",
                "Other activity models",
                "A second file to compare them with. Leave empty to compare the first file's models with each other.",
                optional=True,
            ),
            gamma_parameter(advanced=False),
            setting(
                CompareSettings,
                "extra_states",
                "Extra depth of the test strings",
                "The W-method's k. Raise it to 1 to find differences that show only one cell later.",
                maximum=2,
            ),
        ]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.activities.comparison import compare_files
        from ...wander_plugin.activities.storage import read_models

        file = read_models(run.value("MODELS"))
        other = read_models(run.value("OTHER_MODELS")) if run.given("OTHER_MODELS") else None
        comparison = compare_files(file, other, run.settings(CompareSettings), run.stage(0, 80))
        return {
            "OUTPUT": comparison.table,
            "HEAT_MAP": comparison.heat_map,
            "CELL_SCORES": comparison.cell_table,
            "PAIR_COUNT": comparison.similarity.size,
            "SAME_ACTIVITY": comparison.mean(same_activity=True),
            "OTHER_ACTIVITY": comparison.mean(same_activity=False),
        }
