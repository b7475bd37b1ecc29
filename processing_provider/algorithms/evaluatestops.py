from __future__ import annotations

from typing import TYPE_CHECKING

from ...wander_plugin.errors import WanderError
from ...wander_plugin.stops.settings import ScoreSettings, SensorStopSettings, StopSettings
from ..outputs import END_TIME, PERSON, START_TIME, Field, Figure, Geometry, Kind, LayerOutput
from ..parameters import ANY_TABLE, Parameter, field, layer, left_empty, setting
from ..stop_parameters import duration_parameter, graph_parameters, method_parameters, move_gap_parameter
from ..tool import Group, Results, Tool
from ..track_parameters import fix_parameters

if TYPE_CHECKING:
    from ...wander_plugin.stops.trials import FixTrial, SensorTrial
    from ...wander_plugin.table import Table
    from ..run import Run

MEASURES = (
    Field("f1", Kind.REAL, "F1"),
    Field("precision", Kind.REAL, "Precision"),
    Field("recall", Kind.REAL, "Recall"),
    Field("balanced_accuracy", Kind.REAL, "Balanced accuracy"),
)
MEAN_F1 = Field("mean_f1", Kind.REAL, "Mean of the people's F1")
CEILING = Field("ceiling", Kind.REAL, "Best possible F1")
LABEL_FIELDS = ("kind", "label", "state")


class EvaluateStops(Tool):
    """Scores stop detection against labelled periods, second by second, and searches for better settings.

    It runs Detect stops, or Detect stops at sensors if you choose a sensor field, or takes moves that you have already.
    Moving is the positive class, and time without a label is left out. The ceiling is the F1 of a perfect method,
    which still sees a person only when they were observed.

    The sweep tries many settings. Its best score flatters, as it was chosen on the same labels.
    """

    title = "Evaluate stops"
    toolbox_group = Group.EVALUATE
    keywords = "f1,accuracy,validation,stay points,parameter sweep,ceiling,wifi"
    outputs = (
        LayerOutput(
            "OUTPUT",
            "Results by person",
            "One row for each person with labels.",
            Geometry.NONE,
            (
                PERSON,
                *MEASURES,
                CEILING,
                Field("move_s", Kind.REAL, "Labelled as moving (s)"),
                Field("stop_s", Kind.REAL, "Labelled as stopped (s)"),
            ),
        ),
        LayerOutput(
            "SWEEP",
            "Parameter sweep",
            "One row for each combination of settings, the best first.",
            Geometry.NONE,
            (
                *MEASURES,
                MEAN_F1,
                Field("radius_m", Kind.REAL, "Radius (m)"),
                Field("threshold", Kind.REAL, "Threshold"),
                Field("min_duration_s", Kind.REAL, "Shortest stop (s)"),
                Field("max_move_gap_s", Kind.REAL, "Longest silence within a move (s)"),
                Field("min_turn_deg", Kind.REAL, "Least turn (degrees)"),
                Field("max_straight", Kind.INTEGER, "Most straight fixes in a row"),
                Field("moves", Kind.INTEGER, "Moves found"),
            ),
            by_default=False,
        ),
        *(Figure(each.name.upper(), each.alias) for each in (*MEASURES, MEAN_F1, CEILING)),
        Figure("SHARE_OF_CEILING", "F1 as a share of the best possible"),
    )

    def inputs(self) -> list[Parameter]:
        reading = {each.name(): each for each in fix_parameters(trip_field=False)[1:]}
        return [
            layer("INPUT", "Fixes or detections", "What the stops are found in.", ANY_TABLE),
            reading.pop("TIME_FIELD"),
            reading.pop("PERSON_FIELD"),
            field("SENSOR_FIELD", "Sensor field", "Choose it for detections. Leave empty for fixes."),
            layer(
                "TRUTH",
                "Truth",
                "From Simulate tracks, or your own table of stops and moves: person, start_time, end_time and a label.",
                ANY_TABLE,
            ),
            field("LABEL_FIELD", "Label field", "If empty, the truth's field kind, label or state.", of="TRUTH"),
            setting(
                ScoreSettings, "stop_labels", "Labels that mean a stop", "With commas between. Any other is a move."
            ),
            layer(
                "MOVES",
                "Moves to score",
                "Moves or trips from any tool, with person, start_time and end_time. If empty, they are detected here.",
                ANY_TABLE,
                optional=True,
            ),
            *method_parameters(),
            left_empty(duration_parameter(StopSettings, "If empty, the default of the tool that is evaluated.")),
            move_gap_parameter(),
            *graph_parameters(advanced=True),
            setting(
                ScoreSettings,
                "sweep_values",
                "Values to sweep",
                "Such as RADIUS_M=50,100; MIN_DURATION_S=60,300. If empty, a wide range of the method's main settings.",
            ),
            *reading.values(),
        ]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.stops.scoring import Scorer, Spans
        from ...wander_plugin.stops.sweep import sweep, written_grid
        from ..tables import read_table

        settings, truth, trial = run.settings(ScoreSettings), self._truth(run), self._trial(run)
        scorer = Scorer(*trial.observations(), truth, settings.stop_labels)
        run.log(f"TRUTH: these labels count as moves: {', '.join(scorer.move_labels[:10]) or 'none'}.")
        if not scorer.move_labels:
            run.warn("TRUTH has no moves, so F1 says nothing. Label the moves too: time without a label is left out.")
        if scorer.unseen_people:
            run.warn(f"TRUTH: {scorer.unseen_people:,} of its people are not in INPUT, and are left out.")
        grid = trial.grid()
        if settings.sweep_values.strip():
            grid = written_grid(settings.sweep_values, trial.adjustable())
        if "MOVES" in run.sources:
            moves = Spans.of(read_table(run, "MOVES", (START_TIME, END_TIME), [PERSON]), scorer.people, "MOVES")
        else:
            moves = trial.moves({}, run.stage(55, 60))
        figures = {**scorer.figures(moves), "ceiling": (ceiling := scorer.ceiling())}
        return {
            "OUTPUT": lambda: scorer.table(moves),
            "SWEEP": lambda: sweep(grid, trial.moves, scorer, run.stage(60, 80)),
            **{name.upper(): value for name, value in figures.items()},
            "SHARE_OF_CEILING": figures["f1"] / ceiling if ceiling else None,
        }

    def _truth(self, run: Run) -> Table:
        from ...wander_plugin.table import Table
        from ..tables import read_table

        label = run.value("LABEL_FIELD") or next(filter(run.sources["TRUTH"].has, LABEL_FIELDS), None)
        if not label:
            raise WanderError("Choose the LABEL_FIELD of TRUTH, which tells its stops from its moves.")
        truth = read_table(run, "TRUTH", (START_TIME, END_TIME, Field(label, Kind.TEXT, "")), [PERSON])
        return Table({**truth.columns, "label": truth[label]})

    def _trial(self, run: Run) -> FixTrial | SensorTrial:
        from ...wander_plugin.stops.trials import FixTrial, SensorTrial
        from ..detections import read_detections, read_graph

        if run.given("SENSOR_FIELD"):
            detections = read_detections(run)
            return SensorTrial(detections, read_graph(run, detections), run.settings(SensorStopSettings))
        if run.sources["INPUT"].wkb_type == Geometry.NONE.value[0]:
            raise WanderError(
                "INPUT has no points. If it holds detections, choose SENSOR_FIELD; if fixes, X_FIELD and Y_FIELD."
            )
        return FixTrial(run.fixes().tracks, run.settings(StopSettings))
