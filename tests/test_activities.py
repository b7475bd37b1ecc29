import copy
import json
from pathlib import Path

import numpy as np
import pygeohash
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layers import Log, column, fix_layer, opened, rows_of, run, table
from qgis.core import QgsProcessingException
from walks import daily, degrees, noisy, rest, then, tracks, walk

from wander.wander_plugin.activities.classification import classify_trips
from wander.wander_plugin.activities.comparison import compare_files
from wander.wander_plugin.activities.descriptions import graphviz
from wander.wander_plugin.activities.geohash import cell_codes, cell_name, cell_shapes, grid_position
from wander.wander_plugin.activities.learning import examples_of, learn_activities
from wander.wander_plugin.activities.settings import CompareSettings, LearnSettings
from wander.wander_plugin.activities.storage import ModelFile, read_models
from wander.wander_plugin.activities.strings import choose_finest_level, encode_trips
from wander.wander_plugin.errors import WanderError
from wander.wander_plugin.tracks.space import EARTH
from wander.wander_plugin.tracks.trips import split_trips

VERSION_1 = Path(__file__).parent / "data" / "activity_models_v1.json"
HOME, OFFICE, SHOP, PARK = (0, 0), (1200, 500), (-700, 600), (0, -800)
ROUTES = {"work": (HOME, (1200, 0), OFFICE), "leisure": (HOME, (0, 600), SHOP)}
STRANGE = (HOME, (-300, -300), (-1500, -600))


def walks(routes, seed=0, noise_m=12):
    """One noisy walk a day, and the day of each fix."""
    parts = [walk(*route, every=16) for route in routes]
    return noisy(daily(*parts), noise_m, seed), np.repeat(np.arange(len(parts)), [len(part) for part in parts])


def diary(labels=("work", "leisure") * 8, people=None, routes=ROUTES, **where):
    rows, day = walks([routes[(label or "work").strip().lower()] for label in labels])
    extra = {"person": ("string", [people[each] for each in day])} if people else {}
    return fix_layer(rows, label=("string", [labels[each] for each in day]), **where, **extra)


def new_walks(**where):
    return fix_layer(walks([ROUTES["leisure"], ROUTES["work"], STRANGE], seed=9)[0], **where)


def learn(layer, path, *wanted, **parameters):
    parameters = {"RUNS": 2, **parameters}
    return run("learnactivitymodels", *wanted, INPUT=layer, LABEL_FIELD="label", MODELS=str(path), **parameters)


def trips_of(rows, at=(10, 50)):
    return split_trips(tracks(rows, at))


@given(st.floats(-179.999, 179.999), st.floats(-89.999, 89.999), st.integers(1, 10))
def test_geohash_agrees_with_pygeohash(x, y, level):
    x, y = round(x, 6) + 1e-8, round(y, 6) + 1e-8  # Off the borders, where rounding may go either way.
    column, row = (each.astype(int) for each in grid_position(EARTH, np.array([x]), np.array([y]), level))
    name = cell_name(int(cell_codes(column, row, level)[0]), level)
    assert name == pygeohash.encode(y, x, level)
    square, (latitude, longitude, half_height, half_width) = cell_shapes(EARTH, [name]), pygeohash.decode_exactly(name)
    assert square.x[[0, 2]] == pytest.approx([longitude - half_width, longitude + half_width], abs=1e-9)
    assert square.y[[0, 2]] == pytest.approx([latitude - half_height, latitude + half_height], abs=1e-9)


def test_a_trip_spells_the_cells_that_it_crosses_once_each_at_any_speed():
    latitude, longitude, *_ = pygeohash.decode_exactly("u0zh7w0")
    for speed in (0.8, 4):
        rows = walk((0, 0), (2460, 0), speed=speed, every=4)
        (passes,) = encode_trips(trips_of(rows, (longitude, latitude)), 7)
        for level in (4, 6, 7):
            cells = [pygeohash.encode(y, x, level) for x, y in zip(*degrees(rows, (longitude, latitude)))]
            spelt = [cell + symbol for cell, string, _ in passes if len(cell) == level - 1 for symbol in string]
            assert spelt == list(dict.fromkeys(cells))
        assert [each.terminal for each in passes if len(each.cell) == 6] == [True, False, False, True]


def test_jitter_along_a_border_of_every_level_adds_no_symbols():
    rows = noisy(walk((76, 0), (1450, 0)), 10)
    (passes,) = encode_trips(trips_of(rows, at=(0, 0)), 7)
    assert len(passes[0].string) == 1
    assert sum(len(string) for cell, string, _ in passes if len(cell) == 6) == 10


@pytest.mark.parametrize(
    ("metres", "speed", "at", "level"),
    [
        (1500, 1.25, (10, 50), 7),
        (400, 1.25, (10, 50), 7),
        (150, 1.25, (10, 50), 8),
        (9000, 15, (10, 50), 6),
        (60, 1, None, 9),
    ],
)
def test_the_finest_level_suits_the_size_of_the_trips(metres, speed, at, level):
    assert choose_finest_level(trips_of(walk((0, 0), (metres, 0), speed=speed, every=2), at)) == level


def square(centre, half_m=60):
    corners = np.array(
        [(0, centre[0] + a * half_m, centre[1] + b * half_m) for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1))]
    )
    return f"POLYGON(({','.join(f'{x} {y}' for x, y in zip(*degrees(corners)))}))"


def regions(*rows):
    return table("kind:string", [[kind] for kind, _ in rows], [square(centre) for _, centre in rows], "Polygon")


def test_trips_are_labelled_by_destination_then_origin_then_crossing():
    far = (3000, 3000)
    cases = [
        ((HOME, OFFICE), ("work", None, "destination")),
        ((OFFICE, HOME), ("work", None, "origin")),
        ((OFFICE, SHOP), ("leisure", "shopping", "destination")),
        ((HOME, (1200, 390)), ("work", None, "destination")),  # The signal is lost 50 m short,
        ((HOME, (1200, 320)), (None, None, None)),  # or 120 m.
        ((HOME, (0, -1000), (300, -500), HOME), ("leisure", "park", "crossed")),
        ((HOME, (400, -300), HOME), ("leisure", None, "round trip")),
        ((HOME, far), ("care", "doctor", "destination")),
        ((HOME, (-500, -500)), (None, None, None)),
    ]
    drive = walk(HOME, (60_000, 0), speed=25)
    layer = fix_layer(daily(*(walk(*route, every=10) for route, _ in cases), drive), crs="EPSG:32632")
    kinds = (" Home", HOME), ("WORK", OFFICE), ("shopping", SHOP), ("leisure/park", PARK), ("care / doctor", far)
    log = Log()
    given = regions(*kinds, (None, (-500, -500)))
    result = run("labeltrips", "TRIPS", "OUTPUT", INPUT=layer, REGIONS=given, CATEGORY_FIELD="kind", log=log)
    found = [tuple(row.values()) for row in rows_of(result["TRIPS"], "activity", "sub_activity", "basis")]
    assert found == [*(expected for _, expected in cases), ("travel", None, "distance")]
    assert (result["TRIP_COUNT"], result["LABELLED_COUNT"]) == (10, 8)
    assert "1 of 6 REGIONS have no word" in log.warnings[0]
    of_fixes = {row["trip"]: row["activity"] for row in rows_of(result["OUTPUT"], "trip", "activity")}
    assert [of_fixes[trip] for trip in range(1, 11)] == [each[0] for each in found]


def test_regions_without_categories_are_refused():
    with pytest.raises(QgsProcessingException, match="Set CATEGORY_FIELD to one of: kind"):
        run("labeltrips", INPUT=new_walks(), REGIONS=regions(("work", OFFICE)))
    with pytest.raises(QgsProcessingException, match="have no word"):
        run("labeltrips", INPUT=new_walks(), REGIONS=regions(("3", OFFICE)), CATEGORY_FIELD="kind")


def test_mined_places_label_as_those_of_find_places(life):
    fixes = {"INPUT": life["OUTPUT"], "PERSON_FIELD": "person"}
    mined = run("labeltrips", "TRIPS", "OUTPUT", MIN_VISITS=1, **fixes)
    places = run("findplaces", "PLACES", **fixes)["PLACES"]
    assert rows_of(run("labeltrips", "TRIPS", REGIONS=places, **fixes)["TRIPS"]) == rows_of(mined["TRIPS"])
    assert mined["LABELLED_COUNT"] > 0.9 * mined["TRIP_COUNT"]


def test_raw_fixes_of_a_working_week_become_models():
    days = []
    for route, hours in [(ROUTES["work"], 7)] * 5 + [(ROUTES["leisure"], 1)] * 4 + [(STRANGE, 1)]:
        there, back = walk(*route, every=16), walk(*route[::-1], every=16)
        days.append(then(there, rest(route[-1], hours * 3600, 300), back, rest(HOME, (23 - hours) * 3600, 300)))
    labelled = run("labeltrips", "TRIPS", "OUTPUT", INPUT=fix_layer(noisy(daily(*days), 5), at=(0, 50)))
    assert column(labelled["TRIPS"], "activity") == ["work"] * 10 + ["leisure"] * 8 + [None] * 2
    learnt = run("learnactivitymodels", INPUT=labelled["OUTPUT"], TRIP_FIELD="trip", LABEL_FIELD="activity", RUNS=2)
    assert (learnt["TRIP_COUNT"], learnt["F_MEASURE"]) == (18, 1)


def test_a_habitual_walk_is_known_however_it_lies_on_the_grid():
    for shift_m in range(0, 160, 8):
        routes = [np.array(route) + shift_m for route in ROUTES.values()] * 6
        examples = examples_of(trips_of(walks(routes, shift_m)[0]), np.array(list(ROUTES)), np.arange(12) % 2, "")
        assert examples.cross_validate(LearnSettings(runs=2)).f_measure[-1].tolist() == [1, 1], shift_m


@pytest.mark.parametrize(
    "where", [{}, {"crs": "EPSG:3857"}, {"crs": ""}, {"at": (179.995, -17)}, {"at": (-0.004, 51.5)}], ids=str
)
def test_noisy_walks_are_recognised_and_a_strange_one_is_unknown(where, tmp_path):
    learnt = learn(diary(**where), tmp_path / "m.json", "SCORES")
    assert (learnt["MODEL_COUNT"], learnt["TRIP_COUNT"], learnt["FINEST_LEVEL_USED"]) == (2, 16, 7)
    finest = [row for row in rows_of(learnt["SCORES"]) if row["level"] == 7]
    assert [(row["activity"], row["f_measure"]) for row in finest] == [("leisure", 1), ("work", 1)]
    assert [row["majority_f_measure"] for row in finest] == pytest.approx([2 / 3, 0])
    result = run("classifyactivities", "OUTPUT", INPUT=new_walks(**where), MODELS=learnt["MODELS"])
    assert column(result["OUTPUT"], "activity") == ["leisure", "work", "unknown"]
    *known, unknown = column(result["OUTPUT"], "confidence")
    assert min(known) > 0.8 and unknown is None and result["UNKNOWN_COUNT"] == 1


@pytest.mark.parametrize("rare_route", [((0, 500), (-500, 500), (-500, 0)), ((0, 500), (500, 500), (500, 0))])
def test_the_automata_tell_apart_loops_that_share_their_ends_or_all_their_cells(rare_route):
    usual, rare = (HOME, (500, 0), (500, 500), (0, 500), HOME), (HOME, *rare_route, HOME)
    labels = np.array([0, 0, 0, 0, 1] * 10)
    trips = trips_of(walks([rare if label else usual for label in labels])[0])
    scores = examples_of(trips, np.array(["dog", "errand"]), labels, "").cross_validate(LearnSettings(runs=3))
    assert scores.f_measure[-1].min() > 0.8  # By its ends alone, the rare loop would never be found.


def test_a_habit_that_is_too_rare_to_be_refined_is_not_unknown():
    labels = np.array([0] * 12 + [1] * 3)
    trips = trips_of(walks([STRANGE if label else ROUTES["work"] for label in labels])[0])
    examples = examples_of(trips, np.array(["work", "doctor"]), labels, "")
    models = examples.learn(LearnSettings(min_coverage=0.3))
    assert models.hierarchies[1].keys() < examples.learn(LearnSettings()).hierarchies[1].keys()
    assert classify_trips(trips, ModelFile(True, [models])).activity[-3:].tolist() == ["doctor"] * 3


def test_labels_without_a_pattern_score_no_better_than_chance():
    labels = np.random.default_rng(0).permutation([0, 1] * 40)
    trips = trips_of(walks([ROUTES["work"]] * 80, noise_m=25)[0])
    examples = examples_of(trips, np.array(["a", "b"]), labels, "")
    assert examples.cross_validate(LearnSettings(runs=4)).f_measure[-1].mean() < 0.65


def test_labels_as_people_type_them_give_the_same_models(tmp_path):
    typed = ("work", "leisure", "Work ", " LEISURE", *("work", "leisure") * 6)
    clean, untidy = (learn(layer, tmp_path / f"{n}.json")["MODELS"] for n, layer in enumerate((diary(), diary(typed))))
    assert Path(clean).read_text() == Path(untidy).read_text()


def test_the_search_for_a_significance_level_still_learns(tmp_path):
    assert learn(diary(), tmp_path / "m.json", SEARCH_SIGNIFICANCE=True, RUNS=1)["F_MEASURE"] == 1


@pytest.mark.parametrize(
    ("labels", "message"), [(("work",) * 3, "only the activity 'work'.*at least two"), ((None,) * 3, "None of the 3")]
)
def test_one_activity_or_none_is_refused(labels, message, tmp_path):
    with pytest.raises(QgsProcessingException, match=message):
        learn(diary(labels), tmp_path / "m.json")
    assert not (tmp_path / "m.json").exists()


def test_a_level_that_is_far_too_fine_is_refused():
    trips = trips_of(daily(*(walk((0, 0), end, every=1) for end in ((90_000, 0), (0, 90_000), (-90_000, 0)))))
    with pytest.raises(WanderError, match="At FINEST_LEVEL 10 the trips cross 21"):
        learn_activities(trips, np.array(["a", "b"]), np.array([0, 1, 1]), LearnSettings(finest_level=10))


def test_a_person_gets_their_own_models_or_pooled_ones_and_never_another_s_unasked(tmp_path):
    layer, log = diary(("work", "leisure") * 4 + ("work",) * 2, people=["007"] * 8 + ["7"] * 2), Log()
    own = learn(layer, tmp_path / "own.json", PERSON_FIELD="person", log=log)["MODELS"]
    assert "Person '7' has only the activity 'work'" in log.warnings[0]
    pooled = learn(layer, tmp_path / "all.json", PERSON_FIELD="person", POOLED=True)["MODELS"]

    def last_activity(layer, models, **more):
        result = run("classifyactivities", "OUTPUT", INPUT=layer, PERSON_FIELD="person", MODELS=models, **more)
        return column(result["OUTPUT"], "activity")[-1]

    assert last_activity(layer, own, log=log) is None
    assert "The first is '7'" in log.warnings[-1]
    assert last_activity(layer, own, MODEL_PERSON="007") == last_activity(layer, pooled) == "work"
    with pytest.raises(QgsProcessingException, match="MODEL_PERSON"):
        last_activity(diary(("work",), people=["8"]), own)
    with pytest.raises(QgsProcessingException, match="without a CRS"):
        run("classifyactivities", INPUT=new_walks(crs=""), MODELS=pooled)


def test_sets_of_trips_get_the_model_that_is_most_like_them():
    routes = {"weekday": ROUTES["work"], "weekend": ROUTES["leisure"]}
    layer = diary(("weekday",) * 5 + ("weekend",) * 3, routes=routes)
    result = run("classifyactivities", "SETS", INPUT=layer, MODELS=str(VERSION_1), SET_FIELD="label")
    found = [tuple(row.values()) for row in rows_of(result["SETS"], "trip_set", "trips", "activity", "closest_model")]
    assert found == [("weekday", 5, "work", "work"), ("weekend", 3, "leisure", "leisure")]


def test_an_empty_layer_gives_empty_outputs():
    empty = table("time:datetime", [], [])
    assert rows_of(run("labeltrips", "TRIPS", "OUTPUT", INPUT=empty)["TRIPS"]) == []
    assert rows_of(run("classifyactivities", "OUTPUT", "SETS", INPUT=empty, MODELS=str(VERSION_1))["SETS"]) == []


def test_models_are_like_themselves_and_like_the_same_activity_of_another_person(tmp_path):
    layer = diary(("work", "leisure") * 12, people=["<b>"] * 12 + ['a"b'] * 12)
    learnt = learn(layer, tmp_path / "m.json", PERSON_FIELD="person", AUTOMATA=str(tmp_path / "m.dot"))
    page = tmp_path / "map.html"
    result = run("compareactivitymodels", "OUTPUT", "CELL_SCORES", MODELS=learnt["MODELS"], HEAT_MAP=str(page))
    for row in rows_of(result["OUTPUT"]):
        if row["activity"] != row["other_activity"]:
            assert row["similarity"] < 0.4
        else:
            assert row["similarity"] == 1 if row["person"] == row["other_person"] else row["similarity"] > 0.6
    assert sum(column(result["CELL_SCORES"], "weight")) == pytest.approx(result["PAIR_COUNT"]) == 16
    assert "&lt;b&gt;: work" in page.read_text() and "<b>" not in page.read_text()
    assert 'digraph "a\\"b: work" {' in (tmp_path / "m.dot").read_text()


def test_models_of_another_town_have_nothing_in_common(tmp_path):
    far = learn(diary(at=(116, 40)), tmp_path / "m.json")["MODELS"]
    result = run("compareactivitymodels", "OUTPUT", MODELS=str(VERSION_1), OTHER_MODELS=far)
    assert column(result["OUTPUT"], "similarity") == [0] * 4


def test_cells_lie_where_their_geohash_says_and_the_legend_names_the_activities(tmp_path):
    routes = {"dog's walk": ROUTES["leisure"], "work": ROUTES["work"]}
    layer = diary(("work", "dog's walk") * 4, routes=routes)
    cells = opened(learn(layer, tmp_path / "m.json", CELLS=str(tmp_path / "cells.gpkg"))["CELLS"])
    by_name = {feature["cell"]: feature for feature in cells.getFeatures()}
    for name, feature in by_name.items():
        centre = feature.geometry().centroid().asPoint()
        assert pygeohash.encode(centre.y(), centre.x(), feature["level"]) == name
    (x,), (y,) = degrees(np.array([(0, 800, 0)]))
    on_the_way = by_name[pygeohash.encode(y, x, 6)]
    assert (on_the_way["activity"], on_the_way["trips"], on_the_way["share"]) == ("work", 4, 1)
    (rule,) = (each for each in cells.renderer().rootRule().children() if each.label() == "Mostly dog's walk")
    assert list(cells.getFeatures(rule.filterExpression()))


def test_a_version_1_file_still_classifies():
    result = run("classifyactivities", "OUTPUT", INPUT=new_walks(), MODELS=str(VERSION_1))
    assert column(result["OUTPUT"], "activity") == ["leisure", "work", "unknown"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:500], "damaged"),
        (lambda text: text.replace('"version":1', '"version":2'), "newer Wander"),
        (lambda text: text.replace('"accepting"', '"final"'), "'accepting' is missing"),
    ],
)
def test_a_damaged_or_newer_file_gets_a_message(change, message, tmp_path):
    (path := tmp_path / "m.json").write_text(change(VERSION_1.read_text()))
    with pytest.raises(QgsProcessingException, match=message):
        run("compareactivitymodels", MODELS=str(path))


def places_in(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [place for key, child in children for place in [(*path, key), *places_in(child, (*path, key))]]


def test_any_one_wrong_value_in_a_file_gives_a_message_or_sound_figures(tmp_path):
    document, path, refused = json.loads(VERSION_1.read_text()), tmp_path / "m.json", 0
    trips, places, random = trips_of(walks([ROUTES["work"]])[0]), places_in(document), np.random.default_rng(0)
    wrong = [None, -1, 0, 99, 1.5, "x", [], {}, True]
    for _ in range(400):
        *route, key = places[random.integers(len(places))]
        holder = damaged = copy.deepcopy(document)
        for step in route:
            holder = holder[step]
        holder[key] = wrong[random.integers(len(wrong))]
        path.write_text(json.dumps(damaged))
        try:
            file = read_models(path)
        except WanderError:
            refused += 1
            continue
        graphviz(file.models)
        assert np.diag(compare_files(file, None, CompareSettings()).similarity).tolist() == [1, 1]
        assert 0 <= classify_trips(trips, file).fit[0] <= 1
    assert refused > 300
