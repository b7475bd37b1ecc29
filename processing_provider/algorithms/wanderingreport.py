from __future__ import annotations

from typing import TYPE_CHECKING

from ...wander_plugin.mobility.settings import MobilitySettings
from ...wander_plugin.report.settings import ReportSettings
from ...wander_plugin.tracks.settings import TripSettings
from ...wander_plugin.trend.settings import TrendSettings
from ..outputs import Figure, FileOutput
from ..parameters import Parameter, setting
from ..routine_parts import checks_parameter
from ..tool import Group, Results, Tool
from ..trend_parameters import mobility_parameters, verdict_parameters
from .detectwandering import DetectWandering

if TYPE_CHECKING:
    from ..run import Run


class WanderingReport(Tool):
    """Writes a report to hand to a clinician: who wanders, when and where, and whether it is getting worse.

    It goes from raw fixes to one HTML file, by way of Detect wandering, Score trend and Daily mobility, whose
    parameters it shares. After a table of everyone, each person has a summary in plain sentences, the trend, a
    calendar, episodes by hour, small maps, daily life, coverage and the plots of the linear model.

    Indoors, the maps show the floor plan, and daily life is left out.

    The file prints well and loads nothing from the network. Its maps carry no coordinates, but someone who knows
    the streets may recognise them: leave them out if that matters.
    """

    title = "Wandering report"
    toolbox_group = Group.WANDERING
    keywords = "html,clinician,summary,print,chart,calendar,trend,cohort,dementia"
    outputs = (
        FileOutput("REPORT", "Report", "One self-contained page, for any browser.", "HTML files (*.html)"),
        Figure("PERSON_COUNT", "People"),
        Figure("RISING_COUNT", "Rising"),
    )

    def inputs(self) -> list[Parameter]:
        return [
            *DetectWandering().inputs(),
            setting(
                ReportSettings,
                "maps",
                "Include maps",
                "Small maps of the top episodes. Turn it off to leave every route out of the file.",
                advanced=False,
            ),
            setting(
                ReportSettings,
                "map_count",
                "Maps for each person",
                "How many of the highest-scoring trips get a map. Three fit in a row.",
                minimum=1,
                maximum=30,
            ),
            checks_parameter(),
            *verdict_parameters(),
            *mobility_parameters(),
        ]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.mobility.daily import daily_mobility
        from ...wander_plugin.report.page import refuse_crowds, write_report
        from ...wander_plugin.report.study import Study
        from ..event_input import read_checks
        from ..homes import read_homes
        from ..plans import Building
        from ..report_input import history_lines, reading_notes, settings_used, whole_streams

        homes, run.kept_fixes = read_homes(run), {}
        plan = Building.read(run).plan if "ROOMS" in run.sources else None
        streams = whole_streams(run)
        refuse_crowds(len(streams.tracks))
        detected = DetectWandering().compute(run)
        daily = run.settings(MobilitySettings)
        mobility = daily_mobility(streams.tracks, daily, run.settings(TripSettings), homes, None, run.stage(80, 82))
        warnings = [] if run.value("INDOORS") else mobility.warnings  # They are about finding home.
        for warning in warnings:
            run.warn(warning)
        study = Study(
            run.frame.space,
            detected["TRIPS"](),
            detected["EPISODES"](),
            mobility.days,
            history=history_lines(run),
            plan=plan,
            indoors=bool(run.value("INDOORS")),
            routines=read_checks(run, mobility.days["person"]),
            notes=[*reading_notes(streams), *warnings],
            used=settings_used(run),
            settings=run.settings(ReportSettings),
            trend=run.settings(TrendSettings),
            mobility=daily,
        )
        page, counts = write_report(study, progress=run.stage(82, 99))
        return {"REPORT": lambda: page, **{f"{name.upper()}_COUNT": count for name, count in counts.items()}}
