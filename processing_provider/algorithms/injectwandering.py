from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ...wander_plugin.simulate.settings import InjectSettings
from ..outputs import PERSON, TIME, TRIP, Figure, Geometry, LayerOutput
from ..parameters import Parameter, setting
from ..simulation_outputs import SEED_HELP, TRUTH
from ..styles import FIXES_STYLE
from ..tool import Group, Results, Tool
from ..track_parameters import fix_parameters, trip_parameters

if TYPE_CHECKING:
    from ..run import Run


class InjectWandering(Tool):
    """Adds made-up detours, laps, pacing and random movement to real trips, and records the truth.

    Episodes vary in shape and size, and take on the trip's own pace, sampling interval and noise. They go into trips
    on foot or by bicycle of 400 m or more. The time that one adds is taken from the stay after the trip.

    Run Detect wandering on the result, then Evaluate detection, to see how well it works on your own data.
    """

    title = "Inject wandering"
    toolbox_group = Group.EVALUATE
    keywords = "synthetic,episodes,benchmark,ground truth,validation"
    outputs = (
        LayerOutput(
            "OUTPUT",
            "Fixes with episodes",
            "The clean fixes with the episodes among them. The trip is filled in if a trip field was given.",
            Geometry.POINT,
            (PERSON, TRIP, TIME),
            FIXES_STYLE,
        ),
        TRUTH,
        Figure("CHANGED_COUNT", "Trips given an episode"),
        Figure("UNCHANGED_COUNT", "Suitable trips left unchanged"),
    )

    def inputs(self) -> list[Parameter]:
        inject = partial(setting, InjectSettings, advanced=False)
        return [
            *fix_parameters(),
            inject("share", "Share of suitable trips to change", "The others serve as the negatives.", maximum=1),
            inject("kinds", "Kinds of episode", "Any of detour, lapping, pacing and random. Each is as likely."),
            inject(
                "habitual_only",
                "Habitual trips only",
                "Use only trips whose ends and length match five earlier ones. Turn it off for short records.",
            ),
            inject("seed", "Seed", SEED_HELP),
            *trip_parameters(),
        ]

    def compute(self, run: Run) -> Results:
        from ...wander_plugin.simulate.inject import inject_wandering
        from ...wander_plugin.simulate.truth import UNCHANGED

        tracks = run.fixes().tracks
        simulation = inject_wandering(tracks, run.split(tracks), run.settings(InjectSettings), run.stage())
        unchanged = int((simulation.truth["kind"] == UNCHANGED).sum())
        if len(simulation.truth) == unchanged:
            run.warn("No trip was changed. Raise SHARE, or turn HABITUAL_ONLY off if the record is short.")
        return {
            "OUTPUT": lambda: simulation.fixes,
            "TRUTH": lambda: simulation.truth,
            "CHANGED_COUNT": len(simulation.truth) - unchanged,
            "UNCHANGED_COUNT": unchanged,
        }
