"""The thesis's linear model of a trip's score on its features, with the usual diagnostics."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, ratio
from ..table import Table
from .regression import SINGULAR, without
from .series import SCORE

FEATURES = ("deviation_m", "deviations", "loop_m", "loops", "length_m", "support")
INTERCEPT = "intercept"


@dataclass(frozen=True)
class LinearModel:
    rows: Ints  # The trips that have a score and every term.
    terms: list[str]
    # One for each term:
    coefficient: Floats
    std_error: Floats
    p_value: Floats
    # One for each row:
    fitted: Floats
    residual: Floats
    standardized_residual: Floats
    leverage: Floats
    cooks_distance: Floats
    r_squared: float


def fit_score_model(scores: Table, rows: Ints) -> LinearModel | None:
    """Ordinary least squares on these trips; None if there are no more trips than features.

    A feature that most trips lack, or that the ones before it determine, is left out.
    """
    from scipy.special import stdtr

    if len(rows) <= len(FEATURES) + 1 or not {SCORE, *FEATURES[:-1]} <= set(scores.columns):
        return None
    rows = rows[np.isfinite(scores[SCORE][rows])]
    features = [name for name in FEATURES if name in scores.columns]
    features = [name for name in features if 2 * np.isfinite(scores[name][rows]).sum() > len(rows)]
    for name in features:
        rows = rows[np.isfinite(scores[name][rows])]
    if len(rows) <= len(FEATURES) + 1:
        return None
    terms, columns = [INTERCEPT], [np.ones(len(rows))]
    basis = np.full((len(rows), 1), len(rows) ** -0.5)
    for name in features:
        rest = without(without(column := scores[name][rows], basis), basis)
        if np.linalg.norm(rest) > SINGULAR * np.linalg.norm(column):
            terms.append(name)
            columns.append(column)
            basis = np.column_stack((basis, rest / np.linalg.norm(rest)))

    score, freedom = scores[SCORE][rows], len(rows) - len(terms)
    inverse = np.linalg.inv(basis.T @ np.column_stack(columns))
    coefficient, residual = inverse @ (basis.T @ score), without(score, basis)
    if np.linalg.norm(residual) <= SINGULAR * np.linalg.norm(score):
        residual[:] = 0  # Or rounding errors would be scaled up into outliers.
    variance = residual @ residual / freedom
    std_error = np.sqrt(variance * (inverse**2).sum(axis=1))
    leverage = np.minimum((basis**2).sum(axis=1), 1)
    spare = np.where(leverage < 1 - SINGULAR, 1 - leverage, 0)
    standardized = ratio(residual, np.sqrt(variance * spare))
    return LinearModel(
        rows,
        terms,
        coefficient,
        std_error,
        2 * stdtr(freedom, -np.abs(ratio(coefficient, std_error))),
        score - residual,
        residual,
        standardized,
        leverage,
        standardized**2 * ratio(leverage, spare) / len(terms),
        1 - float(residual @ residual) / (score.var() * len(rows)) if np.ptp(score) else np.nan,
    )


def plain_line(day: Floats, value: Floats) -> tuple[float, float]:
    """The least-squares line's value on the first day, and its slope a day. NaN unless two days have a value."""
    known = np.isfinite(value)
    day, value = day[known], value[known]
    if not len(day) or day[0] == day[-1]:
        return np.nan, np.nan
    since = day - day.mean()
    slope = float(since @ value / (since @ since))
    return value.mean() + slope * since[0], slope
