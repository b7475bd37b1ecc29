"""The tools for researchers: simulating, injecting and evaluating."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layers import column, fix_layer, rows_of, run, table, utc
from qgis.core import QgsProcessingException
from scipy.stats import mannwhitneyu
from walks import START, daily, noisy, walk

from wander.wander_plugin.simulate.evaluate import evaluate_detection
from wander.wander_plugin.table import Table


def commutes(days=40):
    return fix_layer(noisy(daily(*[walk((0, 0), (900, 0), (900, 600), every=10)] * days), 3))


def evaluated(fixes, truth):
    found = run("detectwandering", "SCORES", "EPISODES", INPUT=fixes, PERSON_FIELD="person")
    return run("evaluatedetection", "OUTPUT", INPUT=found["SCORES"], EPISODES=found["EPISODES"], TRUTH=truth)


def test_the_default_method_finds_simulated_wandering(life):
    figures = evaluated(str(life["OUTPUT"]), life["TRUTH"])
    assert figures["AUC"] > 0.95
    assert figures["RECALL"] > 0.75
    assert figures["FALSE_ALARMS"] < 0.03


def test_a_seed_gives_the_same_life_and_another_seed_another():
    first, again, other = (rows_of(run("simulatetracks", "TRUTH", DAYS=4, SEED=seed)["TRUTH"]) for seed in (1, 1, 2))
    assert first == again != other


def test_wandering_rises_as_asked():
    settings = {
        "DAYS": 200,
        "INTERVAL_S": 60,
        "STAY_INTERVAL_S": 3000,
        "WANDERING_SHARE": 0,
        "FINAL_WANDERING_SHARE": 0.8,
    }
    kinds = np.array(column(run("simulatetracks", "TRUTH", **settings)["TRUTH"], "kind"))
    assert [np.mean(half != "unchanged") for half in np.array_split(kinds, 2)] == pytest.approx([0.2, 0.6], abs=0.08)


def test_injection_changes_only_what_the_truth_says():
    layer = commutes()
    made = run("injectwandering", "OUTPUT", "TRUTH", INPUT=layer, SHARE=0.5)
    truth, before, after = rows_of(made["TRUTH"]), *(np.array(column(each, "time")) for each in (layer, made["OUTPUT"]))
    assert len(truth) == 35
    assert {row["kind"] for row in truth} == {"unchanged", "detour", "lapping", "pacing", "random"}
    for row in truth:
        old, new = (each[(each >= row["start_time"]) & (each <= row["end_time"])] for each in (before, after))
        if row["kind"] == "unchanged":
            assert new.tolist() == old.tolist()
        else:
            assert row["start_time"] < row["episode_start"] < row["episode_end"] < row["end_time"] == new[-1]
            assert np.diff(new) == pytest.approx(10)
    figures = evaluated(made["OUTPUT"], made["TRUTH"])
    assert min(figures["AUC"], figures["RECALL"], figures["MEDIAN_OVERLAP"]) > 0.8


def test_an_unknown_kind_is_named():
    with pytest.raises(QgsProcessingException, match="KINDS 'laps'"):
        run("injectwandering", "OUTPUT", INPUT=commutes(2), KINDS="laps")


def test_figures_worked_out_by_hand():
    def hour(number, *minutes):
        return [utc(START + 3600 * number + 60 * each) for each in minutes]

    span = "person:string,start_time:datetime,end_time:datetime"
    kinds = ("unchanged", "unchanged", "pacing", "detour", "other")
    truth = table(
        f"{span},episode_start:datetime,episode_end:datetime,kind:string",
        [("a", *hour(n, 0, 50, 10, 30), kind) for n, kind in enumerate(kinds)],
    )
    scored = [("a", *hour(n, 0, 50), score, score >= 1) for n, score in enumerate((0.1, 1.5, 2.0, 0.5, 9.0))]
    episodes = table(f"{span},kind:string", [("a", *hour(2, 20, 40), "pacing")])
    scores = table(f"{span},score:double,wandering:boolean", scored)
    figures = run("evaluatedetection", "OUTPUT", INPUT=scores, TRUTH=truth, EPISODES=episodes)
    names = ("AUC", "DETECTED", "PRECISION", "RECALL", "FALSE_ALARMS", "MEDIAN_OVERLAP", "KIND_NAMED_RIGHT")
    assert [figures[name] for name in names] == pytest.approx([0.75, 0.5, 0.5, 0.5, 0.5, 1 / 6, 0.5])


@given(*[st.lists(st.integers(0, 5), min_size=1, max_size=12)] * 2)
def test_auc_is_the_mann_whitney_statistic(positive, negative):
    score = np.array(positive + negative, dtype=float)
    start = np.arange(len(score)) * 10.0
    spans = {"person": np.full(len(score), "a", dtype=object), "start_time": start, "end_time": start + 5}
    kind = np.repeat(np.array(["detour", "unchanged"], dtype=object), (len(positive), len(negative)))
    found = evaluate_detection(Table({**spans, "kind": kind}), Table({**spans, "score": score, "wandering": score > 2}))
    assert found.figures["auc"] == pytest.approx(mannwhitneyu(positive, negative)[0] / len(positive) / len(negative))
