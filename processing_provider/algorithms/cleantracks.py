from __future__ import annotations

from typing import TYPE_CHECKING

from ..indoor_parameters import indoors_too
from ..outputs import PERSON, TIME, UTC_OFFSET, Field, Figure, Geometry, Kind, LayerOutput
from ..parameters import Parameter
from ..styles import FIXES_STYLE, GREY, ORANGE, RED, marker
from ..tool import ByPerson, Group, Results, Tool
from ..track_parameters import fix_parameters

if TYPE_CHECKING:
    from ..run import Run


class CleanTracks(Tool):
    """Removes impossible jumps, poor-accuracy fixes, repeats and unreadable rows, and says why each one went.

    A spike or a bad first fix goes alone; the fixes around it stay, and so does sustained fast travel such as a
    train or a flight. Of several positions at one time, the one that best fits its neighbours is kept.

    Every tool that reads fixes cleans them in this way. Run this one to see what is left out, or to keep a clean copy.
    """

    title = "Clean tracks"
    toolbox_group = Group.PREPARE
    keywords = "gps,outlier,spike,noise,filter,accuracy,duplicates"
    by_person = ByPerson()
    outputs = (
        LayerOutput(
            "OUTPUT",
            "Clean fixes",
            "The fixes that are kept, with all their fields.",
            Geometry.INPUT_FIXES,
            (PERSON, TIME, UTC_OFFSET),
            FIXES_STYLE,
        ),
        LayerOutput(
            "REJECTED",
            "Rejected fixes",
            "Every other row, with its reason.",
            Geometry.INPUT_FIXES,
            (PERSON, TIME, Field("reason", Kind.TEXT, "Reason")),
            [
                marker("Repeated or unreadable", "reason NOT IN ('impossible_jump', 'poor_accuracy')", GREY, 2.2),
                marker("Poor accuracy", "reason = 'poor_accuracy'", ORANGE, 2.6, "square"),
                marker("Impossible jump", "reason = 'impossible_jump'", RED, 3.2, "triangle"),
            ],
        ),
        Figure("KEPT_COUNT", "Fixes kept"),
        Figure("REJECTED_COUNT", "Fixes rejected"),
    )

    def inputs(self) -> list[Parameter]:
        return indoors_too(fix_parameters())

    def compute(self, run: Run) -> Results:
        cleaned = run.fixes()
        rejected = cleaned.rejected()
        return {
            "OUTPUT": cleaned.fixes,
            "REJECTED": lambda: rejected,
            "KEPT_COUNT": len(cleaned.reason) - len(rejected),
            "REJECTED_COUNT": len(rejected),
        }
