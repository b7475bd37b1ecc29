"""A layer that is taken a few people at a time gives what it gives when taken whole."""

import os
import tempfile
from datetime import datetime, timezone

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layers import Log, fix_layer, opened, points, rows_of, run, saved, table
from qgis.core import QgsProcessingException, QgsProcessingFeatureSourceDefinition, QgsVectorLayer
from walks import DAY, daily, degrees, noisy, rest, then, tracks, walk

from wander.processing_provider import contents, sources, study, writing
from wander.wander_plugin.formats import delimited
from wander.wander_plugin.study import spill
from wander.wander_plugin.study.spill import Spill
from wander.wander_plugin.tracks.trips import split_trips

BLOCK = [(500, 0), (500, 100), (400, 100), (400, 0)]
OUTPUTS = {
    "detectwandering": ("SCORES", "EPISODES", "TRIPS", "CELLS"),
    "cleantracks": ("OUTPUT", "REJECTED"),
    "splittrips": ("TRIPS", "OUTPUT"),
    "symbolizetrips": ("OUTPUT",),
    "findsimilartrips": ("OUTPUT", "TRIPS"),
    "detectstops": ("STOPS", "MOVES"),
    "dailymobility": ("OUTPUT", "HOME_POINTS"),
}


def life(days, speed=1.25):
    usual = then(rest((0, 0), 400, 40), walk((0, 0), (1000, 0), speed=speed, every=16))
    return noisy(daily(*[usual] * days, walk((0, 0), *BLOCK * 3, (1000, 0), speed=speed)), 2, seed=days)


def shuffled(**people):
    rows = np.vstack(list(people.values()))
    names = np.repeat([None if name == "nobody" else name for name in people], [len(each) for each in people.values()])
    order = np.random.default_rng(0).permutation(len(rows))
    return rows[order], names[order].tolist()


ROWS, NAMES = shuffled(Zoë=life(6), ann=life(7), bo=life(1, 3), cy=rest((0, 0), 60), nobody=life(0), di=life(5))


def in_groups(patch, rows=400):
    for module, name, value in (
        (study, "WHOLE_ROWS", 0),
        (study, "GROUP_ROWS", rows),
        (study, "CHUNK_ROWS", 300),
        (sources, "PROGRESS_ROWS", 150),
        (delimited, "BLOCK", 12_000),
        (contents, "COPY_ROWS", 300),
        (writing, "BULK_ROWS", 0),
        (spill, "OBJECT_BLOCK", 7),
    ):
        patch.setattr(module, name, value)


def same_both_ways(tool, tmp_path, suffix=".gpkg", outputs=None, **parameters):
    """Returns the rows and the log of the run in groups."""

    def outcome(name):
        (folder := tmp_path / name).mkdir()
        paths = {each: str(folder / f"{each}{suffix}") if suffix else "memory:" for each in outputs or OUTPUTS[tool]}
        results = run(tool, log=(log := Log()), PERSON_FIELD="person", **paths, **parameters)
        for each in paths:
            layer = opened(results[each])
            shapes = [feature.geometry().asWkt(9) for feature in layer.getFeatures()]
            results[each] = rows_of(layer), shapes, [(field.name(), field.type()) for field in layer.fields()]
        return results, log

    whole, whole_log = outcome("whole")
    with pytest.MonkeyPatch.context() as patch:
        in_groups(patch)
        results, log = outcome("groups")
    assert any("a few at a time" in line for line in log.infos)
    assert results == whole
    for lines, expected in ((log.warnings, whole_log.warnings), (log.infos, whole_log.infos)):
        assert {line for line in expected if line.startswith(("INPUT: ", "HISTORY: "))} <= set(lines)
    return {name: value[0] if isinstance(value, tuple) else value for name, value in results.items()}, log


@pytest.fixture
def layer():
    return fix_layer(ROWS, person=("string", NAMES))


def test_every_tool_that_works_by_person_is_tested(provider):
    assert {tool.name() for tool in provider.algorithms() if getattr(tool, "by_person", None)} == set(OUTPUTS)


@pytest.mark.parametrize("tool", OUTPUTS)
def test_each_tool(tool, layer, tmp_path):
    results, _ = same_both_ways(tool, tmp_path, INPUT=layer)
    assert all(results[name] for name in OUTPUTS[tool])


@pytest.mark.parametrize(("stored", "suffix"), [(".gpkg", ".gpkg"), (".fgb", ""), (".gpkg", ".csv")])
def test_the_inputs_own_rows_keep_their_order_and_fields(stored, suffix, tmp_path):
    layer = fix_layer(ROWS, person=("string", NAMES), number=("int", range(len(ROWS))))
    source = saved(layer, tmp_path / f"in{stored}")
    results, _ = same_both_ways("splittrips", tmp_path, suffix, INPUT=source, CARRY_FIELDS=["number"])
    assert len(results["OUTPUT"]) == len(ROWS) - NAMES.count(None)


def test_history_modes_and_a_filter(layer, tmp_path, qgis_new_project):
    rows, names = shuffled(ann=life(7), al=life(6), di=life(6))
    past = fix_layer(rows - (20 * DAY, 0, 0), person=("string", names))
    chosen = QgsProcessingFeatureSourceDefinition(
        saved(layer, tmp_path / "in.gpkg").source(), filterExpression="fid > 9"
    )
    results, log = same_both_ways("detectwandering", tmp_path, INPUT=chosen, HISTORY=past, MODES="walk")
    assert {row["status"] for row in results["SCORES"] if row["person"] == "bo"} == {"other_mode"}
    assert any(line.startswith("For 'Zoë': No trip has the 5 earlier trips") for line in log.warnings)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"MODES": "boat"}, "No trip has a mode"),
        ({"TIME_FIELD": "person"}, f"No row can be used. Skipped {len(ROWS):,}"),
    ],
)
def test_what_is_wrong_with_everyone_is_refused(parameters, message, layer, monkeypatch):
    in_groups(monkeypatch)
    with pytest.raises(QgsProcessingException, match=message):
        run("detectwandering", "SCORES", INPUT=layer, PERSON_FIELD="person", **parameters)


def written(pattern, seconds):
    return datetime.fromtimestamp(seconds, timezone.utc).strftime(pattern)


@pytest.mark.parametrize(
    "spell",
    [
        lambda name, t: written("%m/%d/%Y %H:%M:%S", t),  # Only bo's dates show which number is the day.
        lambda name, t: written("%Y-%m-%dT%H:%M:%S", t) + ("+02:00" if name == "bo" else "Z"),
        lambda name, t: written("%Y-%m-%dT%H:%M:%S", t) + ("" if name == "bo" else "Z"),
        lambda name, t: f"{t * (1 if name == 'bo' else 1000):.0f}",
        lambda name, t: "never" if name == "bo" else f"{t:.0f}",
    ],
)
@pytest.mark.parametrize("kind", ["memory", "csv", "delimitedtext"])
def test_times_are_read_by_the_whole_column(spell, kind, tmp_path):
    rows, names = shuffled(ann=life(5), bo=life(5) + np.array([15 * DAY, 0, 0]), cy=life(5))
    times = [spell(name, t) for name, t in zip(names, rows[:, 0])]
    source = table("time:string,person:string", zip(times, names), points(rows))
    if kind != "memory":
        lines = (",".join(map(str, row)) for row in zip(times, names, *degrees(rows)))
        (file := tmp_path / "in.csv").write_text("\n".join(["time,person,lon,lat", *lines]))
        address = f"file://{file}?type=csv&xField=lon&yField=lat&crs=EPSG:4326&detectTypes=no"
        source = str(file) if kind == "csv" else QgsVectorLayer(address, "", kind)
    results, _ = same_both_ways("splittrips", tmp_path, INPUT=source)
    assert results["TRIPS"][0]["start_time"] == pytest.approx(rows[:, 0].min(), abs=500)


def test_numbers_that_change_their_spelling_are_refused(tmp_path, monkeypatch):
    lines = [f"a;{1_700_000_000 + i};{'1,234' if i < 2000 else '1,234.5'};5" for i in range(4000)]
    (file := tmp_path / "in.csv").write_text("\n".join(["person;time;x;y", *lines]))
    in_groups(monkeypatch)
    with pytest.raises(QgsProcessingException, match="written in another way"):
        run("cleantracks", "OUTPUT", INPUT=str(file), PERSON_FIELD="person")


@pytest.mark.parametrize("far_m", [30, 900])
def test_indoors_is_decided_for_everyone(far_m, tmp_path):
    def day(metres, noise_m):
        return noisy(then(rest((0, 0), 400, 1), walk((0, 0), (metres, 0), every=1)), noise_m)

    rows, names = shuffled(ann=day(12, 0.1), bo=day(far_m, 0.7), cy=day(20, 0.7))
    layer = fix_layer(rows, crs="", person=("string", names))
    results, log = same_both_ways("detectwandering", tmp_path, INPUT=layer)
    assert any("Indoor defaults" in line for line in log.infos) == (far_m == 30)
    assert ("ann" in {row["person"] for row in results["SCORES"]}) == (far_m == 30)


@pytest.mark.parametrize("ending", ["success", "cancel", "failure"])
def test_the_spill_is_private_and_goes(ending, layer, monkeypatch):
    files, make = [], tempfile.TemporaryFile

    def watched(**options):
        files.append(file := make(**options))
        status = os.fstat(file.fileno())
        assert (status.st_mode & 0o077, status.st_nlink) == (0, 0)
        return file

    in_groups(monkeypatch)
    monkeypatch.setattr(tempfile, "TemporaryFile", watched)
    log = Log()
    log.progressChanged.connect(lambda done: ending == "cancel" and done > 40 and log.cancel())
    try:
        run(
            "detectwandering",
            "SCORES",
            log=log,
            INPUT=layer,
            PERSON_FIELD="person",
            MODES="boat" * (ending == "failure"),
        )
        assert ending == "success"
    except QgsProcessingException:
        assert ending != "success"
    assert [file.closed for file in files] == [True]


@given(st.lists(st.one_of(st.none(), st.text(), st.integers()), max_size=30), st.integers(0, 30), st.integers(0, 30))
def test_objects_come_back_from_the_spill(values, start, count):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spill, "OBJECT_BLOCK", 4)
        file, rows = Spill(tempfile.gettempdir()), slice(start, start + count)
        assert file.put(np.array(values, dtype=object))[rows].tolist() == values[rows]
        file.close()


@pytest.mark.parametrize("seed", range(3))
def test_a_persons_trips_do_not_depend_on_who_is_next_to_them(seed):
    def trips(chosen):
        found = split_trips(tracks(rows[chosen], person=names[chosen]))
        return list(zip(found.names()["person"], found.time[found.first], np.diff(found.offsets)))

    random, people = np.random.default_rng(seed), 600
    names = np.repeat(np.arange(people), random.integers(3, 25, people))
    steps = random.normal(size=(len(names), 3)) * random.choice([1, 1, 20, 400], (len(names), 1))
    steps[:, 0] = random.choice([2, 5, 30, 200], len(names))
    rows = np.cumsum(steps, axis=0)
    assert sorted(trips(names % 2 == 0) + trips(names % 2 == 1)) == trips(slice(None))


def test_a_short_track_is_not_cleaned_by_the_one_before():
    short = np.column_stack((np.arange(7) * 5.0, [0, 5, 10, 900, 905, 910, 915], np.zeros(7)))
    both = tracks(np.vstack([walk((0, 0), (200, 0)), short]), person=np.repeat(["ann", "bo"], [21, 7]))
    assert both.x[both.first[1] :].tolist() == tracks(short).x.tolist() == [900, 905, 910, 915]
