"""Times every tool on a small and a large input, through qgis_process and through processing.run."""

import sys
from functools import cache

from harness import HERE, arguments, call, in_process, points_to_path, process, save_features, scratch

sys.path.append(str(HERE.parent / "tools"))
from jobs import every_job

parser = arguments(__doc__)
parser.add_argument("--only", nargs="+", default=[""], help="time only jobs whose names start so")
options = parser.parse_args()
run = in_process()


@cache
def baselines(layer, every_row):
    """The native tool on the same layer, through each interface."""
    if every_row:
        copy = {"INPUT": layer, "OUTPUT": str(scratch("copy.gpkg"))}
        return save_features(layer, options.repeats), call(lambda: run("native:savefeatures", copy), options.repeats)
    join = {"INPUT": layer, "ORDER_EXPRESSION": '"time"', "GROUP_EXPRESSION": '"person"'}
    join["OUTPUT"] = str(scratch("path.gpkg"))
    return points_to_path(layer, options.repeats), call(lambda: run("native:pointstopath", join), options.repeats)


for size, people, days, fixes in (("20k", 1, 24, None), ("1M", 3, 300, options.layer)):
    scratch(size).mkdir()
    jobs = every_job(scratch(size), people, days, fixes)
    layer = str(fixes or jobs[0].parameters["OUTPUT"])
    print(f"\n{size + ' fixes':<36}{'qgis_process':>18}{'processing.run':>18}   against")
    for job in jobs:
        if job.tool.startswith(("wander:simulatetracks", "native:")) or not job.name.startswith(tuple(options.only)):
            run(job.tool, job.parameters)
            continue
        costs = (
            process(job.tool, options.repeats, **job.parameters),
            call(lambda job=job: run(job.tool, job.parameters), options.repeats),
        )
        source = job.parameters["INPUT"] if "ROOMS" in job.parameters else layer
        natives = baselines(source, job.writes_every_row)
        ratios = "".join(
            f"{own.seconds:9.2f} s{own.seconds / native.seconds:6.2f}x" for own, native in zip(costs, natives)
        )
        native = "savefeatures" if job.writes_every_row else "pointstopath"
        print(f"{job.name:<36}{ratios}   {native}", flush=True)
