import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from walks import START, cleaned, noisy, then, tracks, walk

from wander.wander_plugin.tracks.cleaning import Reason


def displaced(rows, fixes, metres):
    rows = rows.copy()
    rows[fixes, 2] += metres
    return rows


@pytest.mark.parametrize(
    "bad", [[0], [0, 1], [1], [40], [40, 41, 42], [40, 42], [40, 42, 44], [99], [100], [0, 50, 100]]
)
@pytest.mark.parametrize(("metres", "speed"), [(300, 1.25), (1e5, 1.25), (2000, 25)])
def test_only_the_bad_fixes_go(bad, metres, speed):
    rows = displaced(walk((0, 0), (800 * speed, 0), speed=speed), bad, metres)
    assert np.flatnonzero(cleaned(rows, (10, 50)).reason).tolist() == bad


def test_a_bad_first_fix_after_a_gap_goes():
    rows = np.vstack((walk((0, 0), (500, 0)), walk((500, 0), (0, 0), start=START + 7200)))
    assert np.flatnonzero(cleaned(displaced(rows, 51, 900)).reason).tolist() == [51]


@pytest.mark.parametrize(
    "rows",
    [
        then(walk((0, 0), (500, 0)), walk((500, 0), (900_000, 0), speed=250, every=60)),
        walk((0, 0), (3000, 0), (0, 0), speed=15, every=10),
        walk((0, 0), (4000, 0), (0, 0), speed=4000 / 300, every=300),
        noisy(walk((0, 0), (2000, 0), every=1), 4),
    ],
    ids=["flight", "U-turn by car", "errand between sparse fixes", "noise"],
)
def test_real_travel_stays(rows):
    assert not cleaned(rows).reason.any()


def test_of_two_positions_at_one_time_the_fitting_one_stays():
    rows = walk((0, 0), (100, 0))
    result = cleaned(np.vstack((rows[5] - (0, 20, 20), rows, rows[7])))
    assert result.reason[0] == Reason.REPEATED_TIME
    assert np.bincount(result.reason)[[Reason.EXACT_COPY, Reason.REPEATED_TIME]].tolist() == [1, 1]
    assert result.tracks.x.tolist() == rows[:, 1].tolist()


def test_poor_accuracy_goes_and_unknown_accuracy_stays():
    result = cleaned(walk((0, 0), (30, 0)), accuracy_m=np.array(["5", "100,5", None, "100"], dtype=object))
    assert result.reason.tolist() == [0, Reason.POOR_ACCURACY, 0, 0]


@given(st.integers(0, 10**6))
def test_order_of_rows_and_a_second_cleaning_change_nothing(seed):
    random = np.random.default_rng(seed)
    rows = noisy(walk((0, 0), (1500, 0)), 8, seed)
    rows = displaced(rows, random.integers(len(rows), size=8), random.uniform(-900, 900, 8))
    rows[:, 0] -= rows[:, 0] % random.choice([1, 10, 60])
    first, shuffled = tracks(rows), tracks(random.permutation(rows))
    again = tracks(np.column_stack((first.time, first.x, first.y)))
    for other in (shuffled, again):
        assert (other.time.tolist(), other.y.tolist()) == (first.time.tolist(), first.y.tolist())
    assert first.step_m[1:] == pytest.approx(np.hypot(np.diff(first.x), np.diff(first.y)))
