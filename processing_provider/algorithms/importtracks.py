from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import Qgis, QgsCoordinateReferenceSystem, QgsProcessingParameterFile

from ...wander_plugin.errors import WanderError
from ...wander_plugin.formats.settings import ImportSettings
from ..outputs import (
    END_TIME,
    FIXES,
    MODE,
    PERSON,
    START_TIME,
    TIME,
    UTC_OFFSET,
    Field,
    Figure,
    Geometry,
    Kind,
    LayerOutput,
)
from ..parameters import Parameter, described, setting
from ..styles import BLUE, GREEN, GREY, ORANGE, marker
from ..table_parameters import encoding_parameter, position_parameters
from ..tool import Group, Results, Tool
from ..track_parameters import time_parameters

if TYPE_CHECKING:
    from ..run import Run

REASONS = "broken_row marked_invalid no_position position_out_of_range zero_position no_readable_time"
REASONS += " implausible_date no_person"
SUMMARY_FIELDS = (
    PERSON,
    Field("files", Kind.INTEGER, "Files"),
    FIXES,
    START_TIME,
    END_TIME,
    Field("span_s", Kind.REAL, "First to last fix (s)"),
    Field("interval_s", Kind.REAL, "Usual interval (s)"),
    Field("gaps", Kind.INTEGER, "Gaps"),
    Field("longest_gap_s", Kind.REAL, "Longest gap (s)"),
    Field("rejected", Kind.INTEGER, "Rows rejected"),
    *(Field(name, Kind.INTEGER, f"Rejected: {name.replace('_', ' ')}") for name in REASONS.split()),
)


class ImportTracks(Tool):
    """Reads a file, folder or archive from loggers and phones into one point layer that every other tool accepts.

    The format is recognised by content: GeoLife, GPX, KML, TCX, NMEA, Google location history and Timeline, OwnTracks,
    and tables (CSV, xlsx, xls, ods) from GPSLogger, Movebank, Beiwe, Qstarz, Columbus or your own spreadsheet.

    A broken row or file is skipped and listed with its line. Check the summary: it shows whom the fixes were given
    to, and how complete each person's record is.
    """

    title = "Import tracks"
    toolbox_group = Group.PREPARE
    keywords = "gps,open,read,gpx,kml,tcx,nmea,google,timeline,takeout,geolife,owntracks,csv,xlsx,zip,folder,movebank"
    outputs = (
        LayerOutput(
            "OUTPUT",
            "Fixes",
            "One point for each position, in order of person and time.",
            Geometry.POINT,
            (PERSON, TIME, Field("accuracy_m", Kind.REAL, "Accuracy (m)"), MODE, UTC_OFFSET),
            [
                marker("Other modes", "lower(mode) NOT IN ('walk', 'bike')", GREY, 1),
                marker("Mode not known", "mode IS NULL", BLUE, 1),
                marker("Bike", "lower(mode) = 'bike'", GREEN, 1.2, "square"),
                marker("Walk", "lower(mode) = 'walk'", ORANGE, 1.4),
            ],
        ),
        LayerOutput(
            "SUMMARY",
            "Import summary",
            "For each person: fixes, span, usual interval, gaps, and rejected rows by reason.",
            Geometry.NONE,
            SUMMARY_FIELDS,
        ),
        LayerOutput(
            "REJECTED",
            "Rejected rows and files",
            "Everything that was skipped, with its file, line and reason.",
            Geometry.NONE,
            (
                Field("file", Kind.TEXT, "File"),
                Field("line", Kind.INTEGER, "Line"),
                PERSON,
                TIME,
                Field("reason", Kind.TEXT, "Reason"),
                Field("detail", Kind.TEXT, "Detail"),
            ),
        ),
        Figure("FIX_COUNT", "Fixes"),
        Figure("PERSON_COUNT", "People"),
        Figure("REJECTED_COUNT", "Rows rejected"),
        Figure("SKIPPED_FILE_COUNT", "Files skipped, in whole or in part"),
    )

    def inputs(self) -> list[Parameter]:
        def path(name: str, label: str, help_text: str, kind: Qgis.ProcessingFileParameterBehavior) -> Parameter:
            return described(QgsProcessingParameterFile(name, label, kind, optional=True), help_text)

        def column(name: str, holds: str) -> Parameter:
            help_text = f"For tables: the name of the column with {holds}. Needed only if it is not found by itself."
            return setting(ImportSettings, f"{name}_field", f"{name.capitalize()} column", help_text)

        kinds = Qgis.ProcessingFileParameterBehavior
        return [
            path(
                "FILE",
                "File or archive",
                "One file of tracks, or a zip or tar of many. Or choose a folder.",
                kinds.File,
            ),
            path("FOLDER", "Folder", "Read with all its subfolders and archives. Or choose a file.", kinds.Folder),
            setting(
                ImportSettings,
                "person_from",
                "Person comes from",
                "Automatic takes a table's person column, else each person's subfolder, else the file's name without "
                "its date. Choose the folder if all files in it are one person's.",
                options=("Automatic", "A field", "The folder", "The file name"),
                advanced=False,
            ),
            column("person", "the person"),
            column("time", "the time"),
            column("date", "the date, if the time has none"),
            column("accuracy", "the horizontal error in metres"),
            column("mode", "the mode of travel"),
            *position_parameters(),
            *time_parameters(),
            encoding_parameter(),
            setting(ImportSettings, "gap_s", "Gap (s)", "The summary counts longer times without a fix as gaps."),
        ]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.formats.importing import import_tracks
        from ..destinations import Place, refuse_clashes
        from ..frame import WGS84

        chosen = [name for name in ("FILE", "FOLDER") if run.value(name)]
        if len(chosen) != 1:
            raise WanderError("Choose either a FILE or a FOLDER.")
        settings = run.settings(ImportSettings)
        stated = run.frame_of(self.parameterAsCrs(run.parameters, "TABLE_CRS", run.context))
        to_degrees = stated.to_space if stated.space.geographic else None
        imported = import_tracks(Path(run.value(chosen[0])), settings, to_degrees, run.stage(0, 78))
        refuse_clashes(run.destinations, (Place(f"the input {path.name}", path) for path in imported.on_disk))
        if imported.planar or to_degrees:
            run.frame = stated
        else:
            run.frame = run.frame_of(QgsCoordinateReferenceSystem(WGS84))
        for note in imported.notes():
            run.log(note)
        for warning in imported.warnings():
            run.warn(warning)
        summary = imported.summary(settings.gap_s)
        return {
            "OUTPUT": imported.table,
            "SUMMARY": lambda: summary,
            "REJECTED": imported.rejected,
            "FIX_COUNT": len(imported),
            "PERSON_COUNT": int((summary["fixes"] > 0).sum()),
            "REJECTED_COUNT": len(imported.rejects["line"]),
            "SKIPPED_FILE_COUNT": len({problem.file for problem in imported.problems}),
        }
