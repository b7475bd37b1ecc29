"""Times the trend, the daily table and the report through qgis_process, against the detection."""

from harness import FIX_FIELDS, arguments, fixes_or_simulated, process, report, scratch

options = arguments(__doc__).parse_args()
fixes = {"INPUT": fixes_or_simulated(options.layer), **FIX_FIELDS}


def timed(tool, *outputs, **parameters):
    return process(
        f"wander:{tool}", options.repeats, **{name: scratch(f"{name}.gpkg") for name in outputs}, **parameters
    )


baseline = timed("detectwandering", "SCORES", "EPISODES", "TRIPS", **fixes)
report("detectwandering", baseline, baseline)
report("scoretrend", timed("scoretrend", "TREND", "PERIODS", INPUT=scratch("SCORES.gpkg")), baseline)
report("dailymobility", timed("dailymobility", "OUTPUT", EPISODES=scratch("EPISODES.gpkg"), **fixes), baseline)
cost = timed("wanderingreport", REPORT=scratch("report.html"), **fixes)
report("wanderingreport", cost, baseline)
people = scratch("report.html").read_text(encoding="utf-8").count('id="person-')
print(f"The report, from the fixes: {cost.seconds / people:.2f} s (CPU {cost.cpu_seconds / people:.2f} s) a person")
