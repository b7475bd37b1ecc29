"""Simulated event logs with planted routines and anomalies, for tests and benchmarks."""

from typing import NamedTuple

import numpy as np

HOUR, DAY = 3600, 86_400
MONDAY = 1_704_067_200  # 2024-01-01
PATTERNS = ([24], [24], [168], [72, 96], [48], [24, 24, 24, 24, 72], [12], [48, 48, 72], [72], None)


class Planted(NamedTuple):
    names: tuple
    intervals_h: list  # None: at random times.
    first_s: float  # From the first midnight.
    jitter_s: float = 600
    shuffled: bool = False
    step_s: float = 180


def plant(rng, routines=5, vocabulary=24):
    """Two daily routines and some others, of two to five actions. They share names, but never two, and never a time."""
    hours = rng.permutation(np.arange(7, 23, 2.0))
    planted, patterns = [], [[24], [24], *(PATTERNS[i] for i in rng.permutation(len(PATTERNS)))]
    for pattern in patterns[:routines]:
        while True:
            names = tuple(f"e{n:02d}" for n in rng.choice(vocabulary, rng.integers(2, 6), replace=False))
            if all(len({*names} & {*other.names}) < 2 for other in planted):
                break
        hour, hours = hours[0], hours[1:]
        if pattern == [12]:
            hour = next((h for h in (7, 9) if {h, h + 12} <= {hour, *hours}), hour)
            pattern = [12] if hour in (7, 9) and hour + 12 in hours else [24]
            hours = hours[(hours - hour) % 12 != 0] if pattern == [12] else hours
        day = rng.integers(max(1, sum(pattern or [24]) // 24))
        first_s = day * DAY + (hour + rng.uniform(-0.2, 0.2)) * HOUR
        planted.append(
            Planted(names, pattern, first_s, rng.uniform(300, 1200), rng.random() < 0.6, rng.uniform(60, 240))
        )
    return planted


def perform(rng, routine, start):
    names = rng.permutation(routine.names).tolist() if routine.shuffled else routine.names
    delays = np.cumsum([0, *routine.step_s * rng.uniform(0.3, 1.7, len(names) - 1)])
    return list(zip(np.rint(start + delays).tolist(), names))


def due_times(rng, routine, days):
    if routine.intervals_h is None:
        return MONDAY + np.sort(rng.integers(days, size=days // 2) * DAY + rng.uniform(7, 22, days // 2) * HOUR)
    period = sum(routine.intervals_h) * HOUR
    phases = routine.first_s + np.cumsum([0, *routine.intervals_h[:-1]]) * HOUR
    due = (np.arange(-2, days * DAY // period + 1)[:, None] * period + phases).ravel()
    return MONDAY + due[(due >= 0) & (due < days * DAY)]


def noise(rng, count, days, vocabulary=24, awake=(0, 24)):
    """Events with the routines' own names, at random times within the waking hours."""
    time = MONDAY + rng.integers(days, size=count) * DAY + np.rint(rng.uniform(*awake, count) * HOUR)
    return list(zip(time.tolist(), (f"e{n:02d}" for n in rng.integers(vocabulary, size=count))))


def live(rng, planted, days, skipped=0.1):
    """Each occurrence as its routine and its events."""
    return [
        (routine, perform(rng, routine, due + rng.normal(0, routine.jitter_s)))
        for routine in planted
        for due in due_times(rng, routine, days)
        if rng.random() >= skipped
    ]


def simulate(rng, planted, days, skipped=0.1, noise_ratio=1.0, awake=(0, 24)):
    """Sorted (time, name) pairs."""
    signal = [event for _, events in live(rng, planted, days, skipped) for event in events]
    return sorted(signal + noise(rng, round(noise_ratio * len(signal)), days, awake=awake))


def simulate_anomalies(rng, planted, days, awake=(0, 24), share=0.25):
    """A log in which every routine is kept but for one anomaly on some days: its events, and {day: kind}."""
    occurrences = live(rng, planted, days, skipped=0)
    events, kinds = noise(rng, sum(len(each) for _, each in occurrences), days, awake=awake), {}
    for day in range(1, days - 1):
        today = [
            pair for pair in occurrences if pair[0].intervals_h and pair[1] and (pair[1][0][0] - MONDAY) // DAY == day
        ]
        if rng.random() >= share or not today:
            continue
        routine, done = today[rng.integers(len(today))]
        kinds[day] = kind = ("forgotten", "forgotten step", "repeated", "night routine", "night stirring")[
            rng.integers(5)
        ]
        night = MONDAY + day * DAY + rng.uniform(1, 4.5) * HOUR
        if kind == "forgotten":
            done.clear()
        elif kind == "forgotten step":
            del done[rng.integers(len(done))]
        elif kind == "repeated":
            events += perform(rng, routine, min(done[-1][0] + rng.uniform(0.2, 3) * HOUR, MONDAY + (day + 0.98) * DAY))
        elif kind == "night routine":
            events += perform(rng, routine, night)
        else:
            events += [
                (round(night + rng.uniform(0, 1200)), f"e{n:02d}") for n in rng.integers(24, size=rng.integers(4, 9))
            ]
    return sorted(events + [event for _, each in occurrences for event in each]), kinds


def columns(log):
    """Times and names as arrays."""
    return np.array([time for time, _ in log], dtype=float), np.array([name for _, name in log], dtype=object)
