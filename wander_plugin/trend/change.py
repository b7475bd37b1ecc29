"""The verdict on one series: a line or a step, its size, and whether the recording or the history could explain it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, changes, ratio
from .regression import EVEN_TAILS, SINGULAR, Fit, fit_change, orthonormal, without
from .series import FLAG, Series
from .settings import FALLING, RISING, STABLE, TOO_FEW, TrendSettings

STEP_WEEKS = 4  # The fewest weeks with data on each side of a step.
STEP_GAIN = 8.0  # How many variances better than the line a step must fit.
STEP_STRICTNESS = 100  # A step that the line misses was picked from many dates, so its test is this much stricter.
LEAST_OWN_SHARE = 0.1  # If the recording leaves less of the passing time unexplained, a few odd days would decide.
NOTABLE_RATIO = 1.25  # Of the plain change to the adjusted one, for a note.
DETECTED_TAILS = (0.8, 0.2)  # A growing history pulls a detector's values down, against a rise and towards a fall.
HISTORY_TAILS = (1.0, 1.0)  # Where history matters there is no false rise to allow for.
BY_RECORDING = "The plain values {}, but a change in wear time or sampling rate could explain that."
BY_HISTORY = "The values fall, but no faster than a growing history could explain."


@dataclass(frozen=True)
class Change:
    """From the first value's day to the last's. All is NaN if there are too few."""

    verdict: str
    note: str = ""
    size: float = np.nan
    low: float = np.nan
    high: float = np.nan
    p_value: float = np.nan
    step_day: float = np.nan
    fit: Fit | None = None


def find_change(series: Series, settings: TrendSettings = TrendSettings()) -> Change:
    weeks = len(series.weeks) - 1
    if len(series.value) < settings.min_values or weeks < settings.min_weeks:
        needed = f"{settings.min_values} values in {settings.min_weeks} weeks"
        return Change(TOO_FEW, f"A verdict needs {needed}; there are {len(series.value)} in {weeks}.")
    line = _test(series, np.nan, series.recording, settings.confidence)
    return _step(series, line, settings.confidence) or line


def band(series: Series, change: Change, day: Floats, confidence: float) -> tuple[Floats, Floats, Floats]:
    """The fitted level on these days, and its interval, within the range of the values."""
    if (fit := change.fit) is None:
        return np.full(len(day), np.nan), np.full(len(day), np.nan), np.full(len(day), np.nan)
    shape = np.clip(_shape(series, change.step_day, day), 0, 1) - fit.shape_mean
    level = fit.level + fit.change * shape
    reach = fit.margin(confidence) * fit.level_error
    down, up = np.hypot(reach, shape * (change.low - fit.change)), np.hypot(reach, shape * (change.high - fit.change))
    low, high = level - np.where(shape > 0, down, up), level + np.where(shape > 0, up, down)
    limits = (0, 1) if series.measure == FLAG else (series.value.min(), series.value.max())
    return np.clip(level, *limits), np.clip(low, *limits), np.clip(high, *limits)


def _shape(series: Series, step_day: float, day: Floats) -> Floats:
    """From 0 at the start to 1 at the end: along a line, or at once if there is a step."""
    if np.isnan(step_day):
        along: Floats = (day - series.day[0]) / (series.day[-1] - series.day[0])
        return along
    return (day >= step_day).astype(float)


def _test(series: Series, step_day: float, others: Floats, confidence: float) -> Change:
    """A change must show in the plain values and with `others` allowed for, since either can mislead alone."""
    shape = _shape(series, step_day, series.day)
    tails = EVEN_TAILS if series.earlier is None else DETECTED_TAILS
    plain, adjusted = (
        fit_change(series.tamed, shape, columns, series.weeks, series.least_variance, tails)
        for columns in (others[:, :0], others)
    )
    if plain is None:
        return Change(TOO_FEW)
    if adjusted is not None and adjusted.own_share < LEAST_OWN_SHARE:
        adjusted = None
    fit = adjusted if adjusted is not None and abs(adjusted.change) < abs(plain.change) else plain
    change = _agreed(fit, [plain, adjusted], confidence)
    if change.verdict == STABLE and (adjusted is None or abs(plain.change) > NOTABLE_RATIO * abs(adjusted.change)):
        alone = _agreed(plain, [plain], confidence).verdict
        if alone != STABLE:
            change = replace(change, note=BY_RECORDING.format("rise" if alone == RISING else "fall"))
    if change.verdict == FALLING and series.earlier is not None:
        change = _agreed(fit, [plain, adjusted, *_despite_history(series, shape)], confidence)
        change = replace(change, note=BY_HISTORY if change.verdict == STABLE else "")
    return replace(change, step_day=step_day)


def _agreed(fit: Fit, views: list[Fit | None], confidence: float) -> Change:
    """The interval that spans those of all the views. None is a view that cannot tell, and so allows for no change."""
    limits = [limit for view in views for limit in (view.interval(confidence) if view else (0.0,))]
    p_value = max(view.p_value() if view and view.change * fit.change > 0 else 1.0 for view in views)
    verdict = RISING if min(limits) > 0 else FALLING if max(limits) < 0 else STABLE
    return Change(verdict, "", fit.change, min(limits), max(limits), p_value, np.nan, fit)


def _despite_history(series: Series, shape: Floats) -> list[Fit | None]:
    """A growing history makes everyone look better, and most of all at first.

    So a fall must also hold with the size of the history allowed for, and without the first third of the weeks.
    """
    weeks = series.weeks[(len(series.weeks) - 1) // 3 :]
    later = slice(weeks[0], None)
    return [
        fit_change(series.tamed, shape, series.recording_and_history, series.weeks, tails=HISTORY_TAILS),
        fit_change(series.tamed[later], shape[later], series.recording[later], weeks - weeks[0], tails=HISTORY_TAILS),
    ]


def _step(series: Series, line: Change, confidence: float) -> Change | None:
    """A step, if one fits clearly better than the line and stands up to its own test."""
    day = _likeliest_step(series)
    if np.isnan(day) or (step := _test(series, day, series.recording, confidence)).verdict not in (RISING, FALLING):
        return None
    gradual, sudden = (
        fit_change(series.tamed, _shape(series, each, series.day), series.recording, series.weeks)
        for each in (np.nan, day)
    )
    if gradual is None or sudden is None or gradual.squares - sudden.squares < STEP_GAIN * sudden.dispersion:
        return None
    if step.verdict == line.verdict:
        return step
    strict = _test(series, day, series.recording_and_history, 1 - (1 - confidence) / STEP_STRICTNESS)
    if strict.verdict != step.verdict:
        return None
    return replace(step, p_value=min(strict.p_value * STEP_STRICTNESS, 1.0))


def _likeliest_step(series: Series) -> float:
    """The day from which a new level leaves the least sum of squares."""
    if len(series.weeks) <= 2 * STEP_WEEKS:
        return np.nan
    first = np.flatnonzero(changes(np.floor(series.day)))
    first = first[(first >= series.weeks[STEP_WEEKS]) & (first <= series.weeks[-1 - STEP_WEEKS])]
    basis = orthonormal(series.recording)
    after = np.cumsum(np.column_stack((without(series.tamed, basis), basis))[::-1], axis=0)[::-1][first]
    own = len(series.day) - first - (after[:, 1:] ** 2).sum(axis=1)
    gain = ratio(after[:, 0] ** 2, np.where(own > SINGULAR**0.5, own, 0), 0)
    return float(np.floor(series.day[first[np.argmax(gain)]]))
