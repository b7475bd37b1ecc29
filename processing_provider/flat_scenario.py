"""The flat of Simulate tracks: its outputs and its run."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsCoordinateReferenceSystem

from ..wander_plugin.simulate.settings import FlatSettings
from .indoor_outputs import PLAN, RESIDENT, VISIT_FIELDS
from .outputs import Geometry, LayerOutput
from .tool import Results

if TYPE_CHECKING:
    from .run import Run

ROOMS = PLAN._replace(name="ROOMS", label="Rooms (flat)", fields=(*PLAN.fields, RESIDENT), by_default=False)
VISITS = LayerOutput(
    "VISITS", "True visits (flat)", "Which room each resident was in, when.", Geometry.NONE, VISIT_FIELDS, (), False
)


def simulate_flat(run: Run) -> Results:
    from ..wander_plugin.simulate.resident import simulate_residents

    run.frame = run.frame_of(QgsCoordinateReferenceSystem())
    residence = simulate_residents(run.settings(FlatSettings), run.stage(0, 80))
    if not run.given("ROOMS"):
        run.log("Choose a destination for ROOMS to get the floor plan.")
    return {
        "OUTPUT": lambda: residence.fixes,
        "TRUTH": lambda: residence.truth,
        "ROOMS": residence.plan.table,
        "VISITS": lambda: residence.visits,
        "FIX_COUNT": len(residence.fixes),
        "TRIP_COUNT": len(residence.truth),
    }
