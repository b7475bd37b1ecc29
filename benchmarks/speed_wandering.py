"""Times the main job and its single tools through qgis_process, against QGIS's own tools."""

from harness import FIX_FIELDS, arguments, fixes_or_simulated, points_to_path, process, report, save_features, scratch

options = arguments(__doc__).parse_args()
layer = fixes_or_simulated(options.layer)


def timed(tool, *outputs, **parameters):
    files = {name: scratch(f"{name}.gpkg") for name in outputs}
    return process(f"wander:{tool}", options.repeats, INPUT=layer, **FIX_FIELDS, **files, **parameters)


baseline = points_to_path(layer, options.repeats)
report("native:pointstopath", baseline, baseline)
for method, name in enumerate(("habit", "thesis", "iBDD")):
    report(f"detectwandering, {name}", timed("detectwandering", "SCORES", "EPISODES", "TRIPS", METHOD=method), baseline)
report("splittrips, lines", timed("splittrips", "TRIPS"), baseline)
for tool in ("symbolizetrips", "findsimilartrips"):
    report(tool, timed(tool, "OUTPUT"), baseline)

baseline = save_features(layer, options.repeats)
report("native:savefeatures", baseline, baseline)
report("cleantracks", timed("cleantracks", "OUTPUT", "REJECTED"), baseline)
report("splittrips, every fix", timed("splittrips", "OUTPUT"), baseline)
report("injectwandering", timed("injectwandering", "OUTPUT", "TRUTH"), baseline)
