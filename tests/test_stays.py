import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from walks import START, noisy, rest, then, tracks, walk

from wander.wander_plugin.tracks.stays import find_stays


def by_minute(*fixes):
    return np.array([(START + 60 * minute, east, 0) for minute, east in fixes], dtype=float)


def stays_in_minutes(rows, at=(10, 50)):
    found = tracks(rows, at)
    return [tuple((found.time[list(ends)] - START) / 60) for ends in zip(*find_stays(found, 100, 300))]


STILL = [(minute, 0) for minute in range(11)]


@pytest.mark.parametrize(
    ("fixes", "expected"),
    [
        ([*STILL, (11, 400)], [(0, 10)]),
        ([*STILL, (490, 5000)], [(0, 10)]),
        ([(m, 80 * m) for m in (*range(6), *range(15, 21))], []),
        ([(m, 80 * m) for m in range(6)] + [(480 + m, 80 * m) for m in range(7, 13)], []),
        ([(m, 200 * min(m, 4)) for m in range(15)], [(4, 14)]),
        ([(m, 300 * (m == 10)) for m in range(21)], [(0, 20)]),
        ([(0, 0), (1, 0), (2, 0), (482, 0)], [(0, 482)]),
        ([*STILL, *((m, 500) for m in range(11, 20))], [(0, 10), (11, 19)]),
        (STILL[:5], []),
    ],
)
def test_known_stays(fixes, expected):
    assert stays_in_minutes(by_minute(*fixes)) == expected


@pytest.mark.parametrize("at", [(10, 50), (179.9999, 0)])
def test_the_walk_in_and_out_is_not_part_of_a_stay(at):
    rows = then(walk((-600, 0), (0, 0)), rest((0, 0), 1200), walk((0, 0), (0, 600)))
    assert stays_in_minutes(noisy(rows, 3), at) == [pytest.approx((8, 28), abs=0.41)]


@given(st.integers(0, 10**6))
def test_stays_are_apart_long_enough_and_compact(seed):
    random = np.random.default_rng(seed)
    seconds = random.choice([1, 5, 40, 200, 900], 600, p=[0.3, 0.4, 0.2, 0.08, 0.02])
    steps = random.normal(0, 1, (600, 2)) * np.repeat(random.choice([0.5, 6, 25], 20), 30)[:, None]
    rows = np.column_stack((START + np.cumsum(seconds), np.cumsum(steps, axis=0)))
    found = tracks(rows, person=np.repeat([1, 2], 300))
    first, last = find_stays(found, 50, 300)
    assert (first[1:] > last[:-1]).all()
    assert (found.track[first] == found.track[last]).all()
    assert (found.time[last] - found.time[first] >= 300).all()
    for begin, end in zip(first, last + 1):
        x, y = found.x[begin:end], found.y[begin:end]
        assert np.median(np.hypot(x - np.median(x), y - np.median(y))) <= 75
