from itertools import product

import numpy as np
import pytest
from event_logs import DAY, HOUR, MONDAY

from wander.wander_plugin.errors import WanderError
from wander.wander_plugin.routines import recognition
from wander.wander_plugin.routines.events import EventRows, clean_events
from wander.wander_plugin.routines.markov import Counts, viterbi
from wander.wander_plugin.routines.recognition import macro_f1, recognize_activities
from wander.wander_plugin.routines.settings import Feature, RecognizeSettings
from wander.wander_plugin.routines.slices import Labels, feature_spells


def spans(rows):
    start, end, name = zip(*rows)
    return clean_events(EventRows(np.array(start), np.array(name, dtype=object), end=np.array(end)))


def home(days=6):
    """Sensors and labels. Only the door tells that the person is out, and the fridge is open only briefly."""
    rng, sensors, labels = np.random.default_rng(0), [], []
    for day in range(days):
        cuts = (
            MONDAY + day * DAY + np.array([0, *np.rint((np.array([7, 8, 12, 17]) + rng.random(4) / 2) * 60), 1440]) * 60
        )
        labels += zip(cuts, cuts[1:], ("Sleep", "Breakfast", "TV", "Out", "TV"))
        sensors += [(cuts[0], cuts[1] - 1, "bed"), (cuts[2], cuts[3] - 1, "seat"), (cuts[4], cuts[5] - 1, "seat")]
        sensors += [(at, at + 20, "fridge") for at in np.arange(cuts[1], cuts[2], 600)] + [
            (cuts[3], cuts[3] + 5, "door")
        ]
    return sensors, labels


@pytest.mark.parametrize(
    ("feature", "expected"),
    [
        (Feature.RAW, ["01111000", "00100010"]),
        (Feature.CHANGE_POINT, ["01001000", "00100010"]),
        (Feature.LAST_FIRED, ["01001100", "00110011"]),
    ],
)
def test_the_three_features(feature, expected):
    spells = feature_spells(feature, np.array([0, 1, 1]), np.array([1.5, 2.2, 6.1]), np.array([4.5, 2.8, 6.1]), 8)
    assert ["".join(str(int(on)) for on in row) for row in spells.grid(2, 0, 1, 8)[0]] == expected
    assert (spells.grid(2, 4, 1, 4) == spells.grid(2, 0, 2, 4)[1]).all()


def test_the_later_label_holds_and_only_short_gaps_are_idle():
    labels = Labels.of(np.array([0, 1, 0, 1]), np.array([1, 2, 6, 11.0]), np.array([5, 3, 7, 12.0]), 2, HOUR)
    assert labels.grid(0, 1, 13).tolist() == [[-1, 0, 1, 0, 0, 2, 0, -1, -1, -1, -1, 1, -1]]


def test_viterbi_finds_the_path_that_trying_all_finds():
    rng = np.random.default_rng(1)
    prior, moves, likelihood = (rng.normal(size=shape) for shape in ((4, 3), (4, 3, 3), (4, 3, 6)))
    for day, path in enumerate(viterbi(prior, moves, likelihood.copy())):
        paths = np.array(list(product(range(3), repeat=6)))
        scores = prior[day, paths[:, 0]] + moves[day, paths[:, :-1], paths[:, 1:]].sum(axis=1)
        assert path.tolist() == paths[(scores + likelihood[day, paths, np.arange(6)].sum(axis=1)).argmax()].tolist()


def test_the_likelihoods_of_all_that_can_follow_a_slice_add_up_to_one():
    rng = np.random.default_rng(2)
    counts = Counts.of(rng.random((1, 2, 50)) < 0.4, rng.integers(3, size=(1, 50)), 3)
    pairs = (np.array([[[True, first], [False, second]]]) for first, second in product((False, True), repeat=2))
    assert sum(np.exp(counts.log_likelihood(pair)[0, :, 1]) for pair in pairs) == pytest.approx([1] * 3, 1e-5)


def test_macro_f1():
    assert macro_f1(np.array([[3, 1, 0], [2, 4, 0], [0, 0, 0]])) == pytest.approx((6 / 9 + 8 / 11) / 2)


@pytest.mark.parametrize("feature", Feature)
def test_the_model_learns_a_plain_home(feature):
    sensors, labels = home()
    scores = recognize_activities(spans(sensors), spans(labels), RecognizeSettings(feature)).scores
    hmm, bayes, majority = scores["accuracy"]
    assert hmm > 0.98
    assert hmm >= bayes - 0.005
    assert majority == pytest.approx(sum(end - start for start, end, name in labels if name == "TV") / (6 * DAY))


def test_no_day_is_recognised_from_its_own_labels():
    sensors, labels = home()
    labels[10] = (*labels[10][:2], "Only once")
    sensors[[each[0] for each in sensors].index(labels[10][0])] = (*labels[10][:2], "its own sensor")
    assert "Only once" not in recognize_activities(spans(sensors), spans(labels)).activities["activity"]


def test_unlabelled_days_are_recognised_too_in_batches_of_any_size(monkeypatch):
    sensors, labels = home()
    whole = recognize_activities(spans(sensors), spans(labels[:15]))
    assert whole.scores["days"].tolist() == [3] * 3
    assert whole.activities["activity"].tolist() == [name for *_, name in labels]
    assert whole.activities["start_time"] == pytest.approx([start for start, *_ in labels], abs=120)
    monkeypatch.setattr(recognition, "BATCH_CELLS", 1)
    batched = recognize_activities(spans(sensors), spans(labels[:15]))
    np.testing.assert_equal(batched.activities.columns, whole.activities.columns)
    np.testing.assert_equal(batched.scores.columns, whole.scores.columns)


def test_one_labelled_day_is_too_few():
    sensors, labels = home()
    with pytest.raises(WanderError, match="at least two days"):
        recognize_activities(spans(sensors), spans(labels[:5]))
