from __future__ import annotations

from typing import TYPE_CHECKING

from ...wander_plugin.routes.settings import CloseSettings, DistanceSettings
from ...wander_plugin.wandering.settings import GridSettings, SimilaritySettings
from ..indoor_parameters import indoors_too, room_parameters
from ..outputs import TRIP_FIELDS, TRIP_SPAN, Field, Figure, Geometry, Kind, LayerOutput
from ..parameters import Parameter, setting
from ..route_parameters import distance_parameters
from ..styles import BLUE, GREY, line
from ..tool import ByPerson, Group, Results, Tool
from ..track_parameters import fix_parameters, trip_choice_parameters, trip_parameters
from ..wandering_parameters import cell_size_parameter, history_parameter, rules_parameter, similarity_parameters

if TYPE_CHECKING:
    from ..run import Run


class FindSimilarTrips(Tool):
    """Finds the earlier trips of the same person that are like a trip, for one trip or for all.

    A trip is similar if most of its fixes lie in the other's widened bounding box. It can also be required to share
    the time of day, the length, or the origin and destination, or to lie within a Fréchet, DTW or Hausdorff distance.

    Indoors it can go by rooms instead: the same first and last room, a share of the rooms or cells, or one trip's
    rooms being a subsequence of the other's. Or all trips can count as similar.

    The table of pairs can feed Detect wandering.
    """

    title = "Find similar trips"
    toolbox_group = Group.WANDERING
    keywords = "similarity,history,bounding box,origin,destination,time of day,rooms,indoor"
    by_person = ByPerson(unless=("PERSON", "TRIP"))
    outputs = (
        LayerOutput(
            "OUTPUT",
            "Similar trips",
            "One row for each trip and each earlier trip that is like it; five million at most.",
            Geometry.NONE,
            (
                *TRIP_SPAN,
                Field("similar_trip", Kind.LABEL, "Similar trip"),
                Field("similar_start_time", Kind.TIME, "Its start (UTC)"),
                Field("share", Kind.REAL, "Share in common"),
                Field("distance_m", Kind.REAL, "Distance between the trips (m)"),
            ),
        ),
        LayerOutput(
            "TRIPS",
            "Trips and their history",
            "The chosen trips, and every trip that is similar to one of them, as lines.",
            Geometry.LINE,
            (*TRIP_FIELDS, Field("chosen", Kind.BOOLEAN, "Is a chosen trip")),
            [line("Similar earlier trip", "NOT chosen", GREY, 0.3), line("Chosen trip", "chosen", BLUE, 0.8)],
            by_default=False,
        ),
        Figure("PAIR_COUNT", "Similar pairs"),
    )

    def inputs(self) -> list[Parameter]:
        parameters = [
            *fix_parameters(),
            history_parameter(),
            *room_parameters(optional=True),
            *trip_choice_parameters(),
            rules_parameter(advanced=False),
            *similarity_parameters(advanced=False),
            setting(
                CloseSettings,
                "max_distance_m",
                "Similar trips: distance within (m)",
                "If set, it must also be this close by the distance between trips, which the table then lists; for "
                "DTW, on average for each fix of the longer trip. Set the share to 0 to go by distance alone.",
            ),
            *distance_parameters(advanced=True),
            cell_size_parameter(advanced=True),
            *trip_parameters(),
        ]
        return indoors_too(parameters)

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.tracks.trips import choose_trips
        from ...wander_plugin.wandering.history import earlier_trips
        from ...wander_plugin.wandering.pairs import Pairs
        from ...wander_plugin.wandering.similarity import similar_trips
        from ..study_input import read_study

        trips, past, rooms = read_study(run)
        history = earlier_trips(trips, past)
        chosen = choose_trips(trips, run.value("PERSON") or "", run.value("TRIP") or "")
        grid, similarity = run.settings(GridSettings), run.settings(SimilaritySettings)
        in_rooms = None if rooms is None else rooms.of_fixes(trips, history.trips)
        similar = similar_trips(trips, history, grid, similarity, chosen, run.stage(40, 60), in_rooms)
        pairs = Pairs.of(trips, history.trips, similar)
        if (distance_m := run.settings(CloseSettings).max_distance_m) is not None:
            pairs = pairs.within(distance_m, run.settings(DistanceSettings), run.stage(60, 80))
        return {"OUTPUT": pairs.table, "TRIPS": lambda: pairs.lines(chosen), "PAIR_COUNT": len(pairs.trip)}
