"""Least squares with errors that hold when the trips of a day, and the days of a bad spell, go together."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints

SINGULAR = 1e-9
MAX_CORRELATION = 0.9
EVEN_TAILS = (0.5, 0.5)


@dataclass(frozen=True)
class Fit:
    """A value as `level + change * shape`, with all else held at its mean."""

    level: float
    change: float
    shape_mean: float
    own_share: float  # Of the shape's variance, what the other columns leave.
    level_error: float
    change_error: float
    freedom: int
    squares: float  # The residual sum of squares.
    dispersion: float  # The variance of one value, raised by how much the values go together.
    tails: tuple[float, float] = EVEN_TAILS  # The shares of the allowed error that go to a false rise and a false fall.

    def margin(self, confidence: float, tail: float = 0.5) -> float:
        """The standard errors on one side of an interval."""
        from scipy.special import stdtrit

        return float(stdtrit(self.freedom, 1 - (1 - confidence) * tail))

    def interval(self, confidence: float) -> tuple[float, float]:
        down, up = (self.margin(confidence, tail) * self.change_error for tail in self.tails)
        return self.change - down, self.change + up

    def p_value(self) -> float:
        from scipy.special import stdtr

        one_sided = float(stdtr(self.freedom, -abs(self.change) / self.change_error))
        return min(one_sided / self.tails[self.change < 0], 1.0)


def fit_change(
    value: Floats,
    shape: Floats,
    others: Floats,
    weeks: Ints,
    least_variance: float = 0,
    tails: tuple[float, float] = EVEN_TAILS,
) -> Fit | None:
    """The regression on a shape in time and on other columns; None if those leave nothing of the shape.

    `weeks` cuts the rows into weeks. The error is that of leaving out each week in turn, raised for the likeness of
    one week to the next, and never below what independent rows would give.
    """
    basis = orthonormal(others)
    own = without(shape, basis)
    if own @ own <= SINGULAR * len(own):
        return None
    residual = without(value - value[0], basis)  # Exactly 0 for a constant.
    change = own @ residual / (own @ own)
    residual -= change * own
    design = np.column_stack((own / np.sqrt(own @ own), basis))
    squares = max(float(residual @ residual), SINGULAR**2)
    variance = max(squares / max(len(value) - design.shape[1], 1), least_variance)

    # The columns are orthonormal, so leaving out a week moves the coefficients by (I - X'X)^-1 X'e of that week.
    gram = np.add.reduceat(design[:, :, None] * design[:, None, :], weeks[:-1])
    pull = np.add.reduceat(design * residual[:, None], weeks[:-1])
    moved = np.linalg.solve(np.eye(design.shape[1]) * (1 + SINGULAR) - gram, pull[:, :, None])[:, :2, 0]
    count = len(weeks) - 1
    weekly = pull[:, 1] * np.sqrt(len(value) / np.diff(weeks))
    likeness = _likeness(weekly)
    of_change, of_level = np.maximum((moved**2).sum(axis=0) * (count - 1) / count * likeness, variance)
    return Fit(
        level=float(value.mean()),
        change=float(change),
        shape_mean=float(shape.mean()),
        own_share=float(own @ own / (shape.var() * len(shape))),
        level_error=float(np.sqrt(of_level / len(value))),
        change_error=float(np.sqrt(of_change / (own @ own))),
        freedom=max(round(count / likeness) - 2, 2),
        squares=squares,
        tails=tails,
        dispersion=max(variance, float(weekly @ weekly) / max(count - 2, 1) * likeness),
    )


def orthonormal(columns: Floats) -> Floats:
    """Orthonormal columns that span a constant, which comes first, and the given ones."""
    centred = columns - columns.mean(axis=0)
    size = np.linalg.norm(centred, axis=0)
    varies = size > SINGULAR * np.linalg.norm(columns, axis=0)
    constant = np.full((len(columns), 1), len(columns) ** -0.5)
    if not varies.any():
        return constant
    vectors, strength, _ = np.linalg.svd(centred[:, varies] / size[varies], full_matrices=False)
    return np.hstack((constant, vectors[:, strength > SINGULAR**0.5]))


def without(values: Floats, basis: Floats) -> Floats:
    """What orthonormal columns leave unexplained."""
    rest: Floats = values - basis @ (basis.T @ values)
    return rest


def _likeness(weekly: Floats) -> float:
    """The factor by which first-order autocorrelation raises a variance."""
    if not weekly.any():
        return 1.0
    correlation = np.clip(weekly[1:] @ weekly[:-1] / (weekly @ weekly), 0, MAX_CORRELATION)
    return float((1 + correlation) / (1 - correlation))
