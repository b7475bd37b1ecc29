"""Times predicting and comparing every trip through qgis_process, against QGIS joining the same points into lines."""

from harness import FIX_FIELDS, arguments, fixes_or_simulated, points_to_path, process, report, scratch

options = arguments(__doc__).parse_args()
layer = fixes_or_simulated(options.layer)
baseline = points_to_path(layer, options.repeats)
report("native:pointstopath", baseline, baseline)
for name, tool, output, parameters in (
    ("every trip", "predictroutes", "PREDICTIONS", {}),
    ("last trips", "predictroutes", "PREDICTIONS", {"UNFINISHED": True}),
    ("evaluation", "predictroutes", "EVALUATION", {}),
    ("routes", "tripdistances", "ROUTES", {}),
    ("5 nearest", "tripdistances", "OUTPUT", {}),
    ("5 nearest, every 50 m", "tripdistances", "OUTPUT", {"SPACING_M": 50}),
):
    files = {"INPUT": layer, output: scratch(f"{output}.gpkg")}
    report(f"{tool}, {name}", process(f"wander:{tool}", options.repeats, **files, **FIX_FIELDS, **parameters), baseline)
