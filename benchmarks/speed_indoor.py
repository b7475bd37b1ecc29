"""Room visits of a million simulated fixes in 204 rooms, against QGIS's spatial join; and the other indoor tools."""

import argparse

from harness import FIX_FIELDS, process, report, scratch

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--repeats", type=int, default=3, help="the best of this many runs counts")
repeats = parser.parse_args().repeats
fixes, plan = scratch("fixes.gpkg"), scratch("plan.gpkg")
process("wander:simulatetracks", SCENARIO=2, PEOPLE=34, DAYS=3, STAY_INTERVAL_S=8.5, SEED=77, OUTPUT=fixes, ROOMS=plan)


def timed(tool, *outputs):
    files = {name: scratch(f"{name}.gpkg") for name in outputs}
    report(
        f"{tool}: {', '.join(outputs)}",
        process(f"wander:{tool}", repeats, INPUT=fixes, ROOMS=plan, **FIX_FIELDS, **files),
        join,
    )


join = process(
    "native:joinattributesbylocation",
    repeats,
    INPUT=fixes,
    JOIN=plan,
    PREDICATE=0,
    METHOD=1,
    OUTPUT=scratch("joined.gpkg"),
)
report("native:joinattributesbylocation", join, join)
timed("maprooms", "VISITS")
timed("maprooms", "VISITS", "ROOM_STATS", "TRANSITIONS")
timed("detectwandering", "SCORES", "EPISODES")
