"""From overlapping evidence to episodes: one for each happening, with a kind and a reason."""

from __future__ import annotations

import numpy as np

from ...arrays import (
    Array,
    Bools,
    Floats,
    Ints,
    changes,
    group_argmax,
    group_medians,
    offsets_from_starts,
    owners,
    ratio,
    reduce_groups,
    runs,
)
from ...table import Table
from .excursions import Excursions
from .loops import Loops, earlier_passes
from .shapes import turn_angles
from .stretches import Stretches

DETOUR, RANDOM, LOOP = 0, 1, 2  # From the least telling description to the most.
REPEATED_SHARE = 0.25  # An excursion that repeats this much of itself is a loop with rare fixes.
REGULAR_SHARE = 0.42  # Indoors any long walk repeats itself. A loop does so this much after one length,
SAME_ROUND = 0.3  # give or take this share of it.
RETRACED_SHARE = 0.4  # A loop that retraces this much of itself is pacing,
RING = 0.6  # unless this much of it goes one way round its centre.
WINDING = 0.6  # With this much evidence of random movement, a detour is called that
CROWDED = 7.5  # if it is this many times as long as its radius. There and back makes 6.9.
WIDE = 6  # Tolerances of radius, from which only the stronger evidence counts.
SHARP_TURN = 1 / 6


def describe(
    loops: Loops, loop_scores: Floats, loop_precedents: Ints, excursions: Excursions, scores: Floats, least: float
) -> tuple[Stretches, Table]:
    """The episodes among the loops and excursions that score `least` or more."""
    no_loops, no_excursions = np.full(len(loop_scores), np.nan), np.full(len(scores), np.nan)
    crowded = excursions.stretches.length_m >= CROWDED * excursions.stretches.radius_m
    enough = np.minimum(np.where(crowded, WINDING, 1), excursions.detour)
    wide = excursions.stretches.radius_m > WIDE * excursions.stretches.path.scale.tolerance_m
    winding = np.where(excursions.random >= np.where(wide, excursions.detour, enough), RANDOM, DETOUR)
    pooled = loops.stretches + excursions.stretches
    family = np.append(np.full(len(loop_scores), LOOP), winding)
    chosen, score, looping = _one_each(pooled, np.append(loop_scores, scores), family, least)
    stretches, family = pooled[chosen], family[chosen]

    lag_m, repeated, regular = _repeats(stretches, backward=False)
    ring, loop = _is_ring(stretches), (family == LOOP) | (repeated >= REPEATED_SHARE)
    retraced = _repeats(stretches, backward=True)[1] >= RETRACED_SHARE
    if stretches.path.scale.indoors:
        loop = (regular >= REGULAR_SHARE) | (loop & ring)
        stretches = _extended(stretches, loop, looping)
    round_m = np.where(family == LOOP, np.append(loops.round_m, no_excursions)[chosen], lag_m)
    rounds = ratio(stretches.length_m, round_m)
    pacing = loop & retraced & ~ring
    kind = np.select([pacing, loop, family != DETOUR], ["pacing", "lapping", "random"], "detour").astype(object)
    sharp = runs(turn_angles(stretches) >= SHARP_TURN, changes(stretches.stretch))[0]
    columns: dict[str, Array] = {
        "kind": kind,
        "score": score,
        "passes": np.where(loop, np.maximum(np.rint(rounds * (1 + pacing)), 2 + pacing), np.nan),
        "pass_m": np.where(loop, np.round(round_m / (1 + pacing), 1), np.nan),
        "turns": np.bincount(stretches.stretch[sharp], minlength=len(stretches)),
        "extra_m": np.where(loop, np.nan, np.round(np.append(no_loops, excursions.extra_m)[chosen], 1)),
        "route_trips": np.where(kind == "detour", np.append(no_loops, excursions.route_trips)[chosen], np.nan),
        "precedents": np.append(loop_precedents, excursions.precedents)[chosen],
    }
    rows = zip(stretches.length_m.tolist(), zip(*(column.tolist() for column in columns.values())))
    reasons = [_reason(length_m, dict(zip(columns, row))) for length_m, row in rows]
    return stretches, Table({**columns, "reason": np.array(reasons, dtype=object)})


def _one_each(stretches: Stretches, scores: Floats, family: Ints, least: float) -> tuple[Ints, Floats, Ints]:
    """Of each group that overlaps: the most telling stretch that covers most of it, the group's best score, and
    the first and last point of its loops."""
    order = np.flatnonzero(scores >= least)
    order = order[np.argsort(stretches.first[order], kind="stable")]
    stretches, scores, family = stretches[order], scores[order], family[order]
    reach = np.maximum.accumulate(stretches.last)
    offsets = offsets_from_starts(stretches.first >= np.append(0, reach)[:-1])
    group, best = owners(offsets), scores[group_argmax(scores, offsets)]
    share = stretches.length_m / stretches.path.length_m(stretches.first[offsets[:-1]], reach[offsets[1:] - 1])[group]
    fit = (share >= 0.5) | ((family == LOOP) & (scores == best[group]) & (not stretches.path.scale.indoors))
    first = reduce_groups(np.minimum, np.where(family == LOOP, stretches.first, len(stretches.path.time)), offsets)
    last = reduce_groups(np.maximum, stretches.last * (family == LOOP), offsets)
    chosen = order[group_argmax(np.where(fit, 1 + family + scores / (1 + scores), share), offsets)]
    return chosen, best, np.array((first, last))


def _extended(stretches: Stretches, loop: Bools, looping: Ints) -> Stretches:
    """Laps that change their course on the way are still one episode."""
    first, last = np.minimum(stretches.first, looping[0]), np.maximum(stretches.last, looping[1])
    return Stretches(stretches.path, np.where(loop, first, stretches.first), np.where(loop, last, stretches.last))


def _repeats(stretches: Stretches, *, backward: bool) -> tuple[Floats, Floats, Floats]:
    """The mean length back to the same ground within each stretch, the share of it that is such ground, and the share
    that is so after the usual length."""
    path, points = stretches.path, stretches.points
    order = np.argsort(points, kind="stable")
    earlier = np.empty_like(points)
    earlier[order] = earlier_passes(path, points[order], stretches.stretch[order], backward=backward)
    share = stretches.mean(earlier >= 0)
    lag_m = path.length_m(earlier, points) * (earlier >= 0)
    usual_m, again = np.zeros(len(stretches)), stretches.stretch[earlier >= 0]
    offsets = offsets_from_starts(changes(again))
    usual_m[again[offsets[:-1]]] = group_medians(lag_m[earlier >= 0], offsets)
    regular = np.abs(lag_m - usual_m[stretches.stretch]) < SAME_ROUND * usual_m[stretches.stretch]
    return ratio(stretches.mean(lag_m), share), share, stretches.mean(regular)


def _is_ring(stretches: Stretches) -> Bools:
    """A lap too small to keep its two sides apart still goes one way round its centre."""
    path, points = stretches.path, stretches.points
    centre = stretches.total(path.place[points].real) + 1j * stretches.total(path.place[points].imag)
    away = path.place[points] - (centre / np.diff(stretches.offsets))[stretches.stretch]
    across = stretches.total((away.conj() * path.step[points]).imag)
    ring: Bools = np.abs(across) >= RING * stretches.total(np.abs(away) * stretches.step_m)
    return ring


def _reason(length_m: float, row: dict[str, float]) -> str:
    kind: object = row["kind"]
    if kind == "pacing":
        reason = f"{row['passes']:.0f} passes over the same {_metres(row['pass_m'])}"
    elif kind == "lapping":
        reason = f"{row['passes']:.0f} laps of the same {_metres(row['pass_m'])}"
    elif kind == "random":
        reason = f"{row['turns']:.0f} sharp turns in {_metres(length_m)}"
    else:
        reason = f"{_metres(length_m)} off a route of {row['route_trips']:.0f} earlier trips"
        reason += f", {_metres(row['extra_m'])} longer" if row["extra_m"] >= length_m / 10 else ""
    count = int(row["precedents"])
    return f"{reason}; {count} earlier trip{'s' * (count > 1)} went there too" if count else reason


def _metres(length_m: float) -> str:
    return f"{float(f'{length_m:.2g}'):,.10g} m"
