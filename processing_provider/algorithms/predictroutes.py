from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ...wander_plugin.errors import WanderError
from ...wander_plugin.routes.settings import PredictSettings
from ...wander_plugin.stops.settings import VisitSettings
from ...wander_plugin.tracks.settings import CleanSettings, TripSettings
from ..parameters import POLYGONS, Parameter, layer, setting
from ..prediction_outputs import FIGURES, LAYERS
from ..route_parameters import place_parameters
from ..tool import Group, Results, Tool
from ..track_parameters import fix_parameters, trip_choice_parameters, trip_parameters
from ..wandering_parameters import history_parameter

if TYPE_CHECKING:
    from ..run import Run


class PredictRoutes(Tool):
    """Shows where a person would normally go from the first part of a trip: the likeliest ways on, with probabilities.

    A variable-length Markov model matches the latest cells of the trip with the person's earlier trips, and falls back
    on shorter contexts, neighbouring cells and usual destinations. It knows only places that the person has been to.

    Turn on 'Predict the last trip as it stands' for someone who is on their way now. Otherwise every trip is cut short
    and its prediction is held against what happened, which tells how far predictions can be trusted for this person.
    """

    title = "Predict routes"
    toolbox_group = Group.ROUTES
    keywords = "prediction,destination,markov,next place,heading,forecast,route,frechet"
    outputs = (*LAYERS, *FIGURES.values())

    def inputs(self) -> list[Parameter]:
        own = partial(setting, PredictSettings)
        return [
            *fix_parameters(),
            own(
                "unfinished",
                "Predict the last trip as it stands",
                "Takes each person's last trip as still going on, and predicts from all of it. Other trips are then "
                "only history.",
                advanced=False,
            ),
            own(
                "prefix_share",
                "Otherwise, share of each trip that is seen",
                "Each trip is cut at this share of its length, from 0 to 1. The model is not told the share.",
                maximum=1,
                advanced=False,
            ),
            own(
                "top_k", "Predictions for each trip", "The most that are listed.", minimum=1, maximum=20, advanced=False
            ),
            *trip_choice_parameters(),
            layer(
                "PLACES",
                "Places",
                "Your own polygons, or those of Find places. Trips then also end at them, as in Split into trips, and "
                "each destination is named after the one that it lies in.",
                POLYGONS,
                optional=True,
            ),
            history_parameter(),
            own(
                "cell_size_m",
                "Cell size (m)",
                "The scale of the model: about a street block, and several times the positioning error. Lower it for "
                "a site or a building, with the next two distances.",
                minimum=0.05,
            ),
            own(
                "destination_m",
                "Same destination within (m)",
                "A probability is that of ending this close to the destination. About two cells suit.",
                minimum=0.05,
            ),
            own(
                "frechet_m",
                "Right route within (m)",
                "In the evaluation, a route is right if its Fréchet distance to the rest of the trip is within this.",
                minimum=0.05,
            ),
            own(
                "use_time",
                "Use the time of day and week",
                "Favours earlier trips from the same hour and kind of day. Turn it off if times are not clock times.",
            ),
            own(
                "min_history",
                "Fewest earlier trips",
                "Trips with fewer are neither predicted nor counted as tests. Raise it to judge a settled model.",
                minimum=1,
            ),
            own(
                "min_probability",
                "Lowest probability",
                "Less likely predictions, from 0 to 1, are left out. Raise it to see only those that can be relied on.",
                maximum=1,
            ),
            *place_parameters(),
            *trip_parameters(),
        ]

    def compute(self, run: Run) -> Results:
        import numpy as np

        from ...wander_plugin.routes.evaluation import Splitting, evaluation, figures
        from ...wander_plugin.routes.forecast import forecast
        from ...wander_plugin.tracks.trips import choose_trips

        settings, person, trip = run.settings(PredictSettings), run.value("PERSON") or "", run.value("TRIP") or ""
        if run.given("EVALUATION") and (settings.unfinished or trip):
            raise WanderError("EVALUATION needs every trip, finished. Leave it out, or clear UNFINISHED and TRIP.")
        places = None
        if "PLACES" in run.sources:
            from ..polygons import read_polygons

            places = read_polygons(run, "PLACES", "PLACE_FIELD")
        splitting = Splitting(
            run.settings(TripSettings), run.settings(CleanSettings), run.settings(VisitSettings), places
        )
        streams = run.fixes().tracks
        before = run.fixes("HISTORY").tracks if "HISTORY" in run.sources else None
        split = run.split if places is None else lambda tracks, _: splitting.split(tracks, run.stage(30, 40))
        trips, past = split(streams, "INPUT"), None if before is None else split(before, "HISTORY")
        chosen = choose_trips(trips, person, trip)
        stop = 50 if run.given("EVALUATION") else 70
        result = forecast(trips, past, settings, chosen, run.stage(40, stop), places)
        for remark in result.remarks(streams, chosen):
            run.warn(remark)
        if person:
            streams = streams.select(np.isin(streams.person, trips.person[chosen]))
        scores = figures(result)
        return {
            "PREDICTIONS": lambda: result.table(run.stage(stop, stop + 10)),
            "DESTINATIONS": result.destinations,
            "TRIPS": result.parts,
            "EVALUATION": lambda: evaluation(splitting, result, streams, before, run.stage(60, 80)),
            **{figure.name: scores[name] for name, figure in FIGURES.items()},
        }
