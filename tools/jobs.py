"""One run of every tool, each on simulated data or on an earlier one's output. For tests and benchmarks."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

# Simulated people have no job, and an activity is learnt against another.
ONE_PLACE_AS_WORK = {"FIELD_NAME": "category", "FIELD_TYPE": 2, "FORMULA": "if(place = 'place 2', 'work', role)"}


class Job(NamedTuple):
    name: str
    tool: str
    parameters: dict[str, object]
    writes_every_row: bool = False


def every_job(folder: Path, people: int, days: int, fixes: Path | None = None) -> list[Job]:
    """In an order in which they can run. `fixes` stands in for the simulated GPS layer."""
    jobs: list[Job] = []

    def add(name: str, outputs: str, **parameters: object) -> dict[str, str]:
        """An output is NAME, or NAME.suffix. The job's name is its tool, or the tool, a comma and a remark."""
        tool, files = name.partition(",")[0], (each.partition(".") for each in outputs.split())
        paths = {key: str(folder / f"{len(jobs)}_{key.lower()}.{suffix or 'gpkg'}") for key, _, suffix in files}
        jobs.append(Job(name, tool if ":" in tool else f"wander:{tool}", {**parameters, **paths}, "every fix" in name))
        return paths

    def timed(layer: object, time: str = "time") -> dict[str, object]:
        return {"INPUT": str(layer), "TIME_FIELD": time, "PERSON_FIELD": "person"}

    size = {"PEOPLE": people, "DAYS": days, "SEED": 41}
    life = add("simulatetracks", "OUTPUT TRUTH", WANDERING_SHARE=0.15, **size)
    gps = timed(fixes or life["OUTPUT"])
    table = add("native:savefeatures", "OUTPUT.csv", INPUT=gps["INPUT"], LAYER_OPTIONS="GEOMETRY=AS_XY")["OUTPUT"]
    add("importtracks, every fix", "OUTPUT", FILE=table, TABLE_CRS="EPSG:4326")
    add("cleantracks, every fix", "OUTPUT REJECTED", **gps)
    add("splittrips, every fix", "OUTPUT", **gps)
    add("splittrips", "TRIPS", **gps)
    add("createcellgrid", "OUTPUT", TRIP="2", **gps)
    add("symbolizetrips", "OUTPUT", **gps)
    add("findsimilartrips", "OUTPUT", **gps)
    found = add("detectwandering", "SCORES EPISODES TRIPS", **gps)
    add("detectwandering, thesis", "SCORES EPISODES TRIPS", METHOD=1, **gps)
    add("detectwandering, iBDD", "SCORES EPISODES TRIPS", METHOD=2, **gps)
    add("thesispipeline, a chained model", "scores episodes trips", **gps)
    add("showtrip", "CELLS SIMILAR OUTPUT MARKED", INPUT=found["TRIPS"], EPISODES=found["EPISODES"])
    add("scoretrend", "TREND PERIODS", INPUT=found["SCORES"])
    add("dailymobility", "OUTPUT", EPISODES=found["EPISODES"], **gps)
    add("wanderingreport", "REPORT.html", **gps)
    injected = add("injectwandering, every fix", "OUTPUT TRUTH", HABITUAL_ONLY=False, SHARE=0.4, **gps)
    add("evaluatedetection", "OUTPUT ROC", INPUT=found["SCORES"], TRUTH=injected["TRUTH"], EPISODES=found["EPISODES"])
    add("detectstops", "STOPS MOVES", **gps)
    places = add("findplaces", "PLACES VISITS", **gps)
    add("tripdistances", "OUTPUT", **gps)
    add("predictroutes", "PREDICTIONS", **gps)

    regions = add("native:fieldcalculator", "OUTPUT", INPUT=places["PLACES"], **ONE_PLACE_AS_WORK)["OUTPUT"]
    labelled = timed(
        add("labeltrips, every fix", "OUTPUT", REGIONS=regions, CATEGORY_FIELD="category", **gps)["OUTPUT"]
    )
    models = add("learnactivitymodels", "MODELS.json", TRIP_FIELD="trip", LABEL_FIELD="activity", **labelled)
    add("compareactivitymodels", "OUTPUT", **models)
    add("classifyactivities", "OUTPUT", **models, **gps)

    crowd = add("simulatetracks, crowd", "DETECTIONS SENSORS TRUTH", SCENARIO=1, **size)
    heard = {**timed(crowd["DETECTIONS"]), "SENSOR_FIELD": "sensor", "SENSORS": crowd["SENSORS"]}
    add("buildsensorgraph", "EDGES", **heard)
    add("detectsensorstops", "STOPS MOVES", **heard)
    add("evaluatestops", "OUTPUT", TRUTH=crowd["TRUTH"], **heard)

    flat = add("simulatetracks, flat", "OUTPUT ROOMS", SCENARIO=2, **{**size, "DAYS": days // 3})
    indoors = {**timed(flat["OUTPUT"]), "ROOMS": flat["ROOMS"], "ROOM_FIELD": "room"}
    visits = add("maprooms", "VISITS ROOM_STATS TRANSITIONS", **indoors)["VISITS"]
    add("detectwandering, indoors", "SCORES EPISODES TRIPS", **indoors)
    (folder / "plan.csv").write_text("room,x_min,y_min,x_max,y_max\nHall,0,0,2,5\nKitchen,2,0,6,5\n", encoding="utf-8")
    add("importfloorplan", "OUTPUT", INPUT=str(folder / "plan.csv"))

    events = {**timed(visits, "start_time"), "EVENT_FIELD": "room"}
    add("discoverroutines", "ROUTINES OCCURRENCES", **events)
    routines = add("learnroutines", "MODELS.json", **events)
    add("checkroutines", "CHECKS SCORES", **routines, **events)
    add("recognizeactivities", "OUTPUT SCORES", LABELS=visits, LABEL_FIELD="room", **events)
    return jobs
