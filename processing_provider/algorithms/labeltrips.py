from __future__ import annotations

from typing import TYPE_CHECKING

from ...wander_plugin.activities.settings import LabelSettings
from ...wander_plugin.errors import WanderError
from ..activity_parts import ACTIVITY, ACTIVITY_LINES, ACTIVITY_POINTS
from ..outputs import LENGTH, PERSON, TIME, TRIP, TRIP_SPAN, UTC_OFFSET, Field, Figure, Geometry, Kind, LayerOutput
from ..parameters import POLYGONS, Parameter, field, layer, setting
from ..tool import Group, Results, Tool
from ..track_parameters import fix_parameters, trip_parameters

if TYPE_CHECKING:
    from ...wander_plugin.polygons import Polygons
    from ...wander_plugin.tracks.tracks import Tracks
    from ..run import Run

SUB_ACTIVITY = Field("sub_activity", Kind.TEXT, "Sub-activity")


class LabelTrips(Tool):
    """Labels each trip as work, leisure or travel, by the region where it ends, starts or passes.

    The destination decides, unless it is home or in no region; then the origin does, and then the region that the trip
    spends longest in. A trip from home to home is leisure, and a very long one is travel. Any other is left unlabelled.

    Without regions, places are mined from the stays, and their roles are guessed: check them with Find places. The
    labelled fixes can feed Learn activity models.
    """

    title = "Label trips"
    toolbox_group = Group.ACTIVITIES
    keywords = "purpose,activity,work,leisure,travel,regions of interest,places,ground truth"
    outputs = (
        LayerOutput(
            "TRIPS",
            "Labelled trips",
            "One line for each trip, with its activity and the rule that gave it.",
            Geometry.LINE,
            (*TRIP_SPAN, ACTIVITY, SUB_ACTIVITY, Field("basis", Kind.TEXT, "Decided by"), LENGTH),
            ACTIVITY_LINES,
        ),
        LayerOutput(
            "OUTPUT",
            "Labelled fixes",
            "The clean fixes with all their fields, their trip and its activity: the input of Learn activity models.",
            Geometry.INPUT_FIXES,
            (PERSON, TRIP, TIME, ACTIVITY, SUB_ACTIVITY, UTC_OFFSET),
            ACTIVITY_POINTS,
        ),
        Figure("TRIP_COUNT", "Trips"),
        Figure("LABELLED_COUNT", "Labelled trips"),
    )

    def inputs(self) -> list[Parameter]:
        return [
            *fix_parameters(),
            layer(
                "REGIONS",
                "Regions",
                "Polygons with a category. With a field named person, each is that person's alone. Leave empty to have "
                "places mined.",
                POLYGONS,
                optional=True,
            ),
            field(
                "CATEGORY_FIELD",
                "Category field",
                "Holds home, work, travel, leisure, or one of leisure's kinds: shopping, spare time, social, sport. "
                "Any other word is an activity of its own, and care/doctor is an activity with a sub-activity.",
                of="REGIONS",
                default="role",
            ),
            setting(
                LabelSettings,
                "near_m",
                "Reach of a region (m)",
                "A trip that starts or ends this near a region counts as in it. Raise it for devices that lose the "
                "signal early; lower it indoors.",
                maximum=1000,
            ),
            setting(
                LabelSettings,
                "crossing_s",
                "Shortest crossing (s)",
                "A region on the way labels a trip only if it spends this long inside. Raise it to ignore passing by.",
            ),
            setting(
                LabelSettings,
                "travel_m",
                "Distance that makes travel (m)",
                "A trip that spans more than this is travel, wherever it ends. Keep it above the longest commute.",
            ),
            setting(
                LabelSettings,
                "min_visits",
                "Fewest visits to a mined place",
                "A place with fewer stays is no region. Set it to 1 to call every trip to a stay leisure.",
                minimum=1,
            ),
            *trip_parameters(),
        ]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.activities.descriptions import trip_lines
        from ...wander_plugin.activities.labelling import label_trips, labelled_fixes

        cleaned = run.fixes()
        trips = run.split(cleaned.tracks)
        regions = _given_regions(run) if "REGIONS" in run.sources else _mined_regions(run, cleaned.tracks)
        labels = label_trips(trips, regions, run.settings(LabelSettings), run.stage(65, 80))
        labelled = sum(map(bool, labels["activity"]))
        if len(trips) and not labelled:
            run.warn("No trip starts in, ends in or crosses a region that gives a label. Check REGIONS and NEAR_M.")
        return {
            "TRIPS": lambda: trip_lines(trips, labels),
            "OUTPUT": lambda: labelled_fixes(cleaned.fixes(), trips, labels),
            "TRIP_COUNT": len(trips),
            "LABELLED_COUNT": labelled,
        }


def _given_regions(run: Run) -> Polygons:
    from ...wander_plugin.activities.labelling import with_categories
    from ..polygons import read_polygons

    source, category = run.sources["REGIONS"], run.value("CATEGORY_FIELD")
    if not source.has(category):
        raise WanderError(
            f"REGIONS has no field '{category}'. Set CATEGORY_FIELD to one of: {', '.join(source.fields.names())}."
        )
    read = read_polygons(run, "REGIONS", "CATEGORY_FIELD")
    regions = with_categories(read)
    if skipped := len(read) - len(regions):
        message = (
            f"{skipped:,} of {len(read):,} REGIONS have no word, such as work or leisure, in the field '{category}'."
        )
        if not len(regions):
            raise WanderError(message)
        run.warn(f"{message} They were skipped.")
    return regions


def _mined_regions(run: Run, tracks: Tracks) -> Polygons:
    from ...wander_plugin.activities.labelling import mined_regions
    from ...wander_plugin.stops.settings import PlaceSettings

    if tracks.trip is not None:
        raise WanderError(
            "Places are mined from the stays between trips, which TRIP_FIELD leaves out. Clear TRIP_FIELD, or give "
            "REGIONS, such as the output of Find places."
        )
    regions = mined_regions(tracks, run.value("MIN_VISITS"), run.settings(PlaceSettings), run.stage(40, 65))
    run.log(f"Mined places: {len(regions):,}, with guessed roles; workplaces: {list(regions.names).count('work'):,}.")
    return regions
