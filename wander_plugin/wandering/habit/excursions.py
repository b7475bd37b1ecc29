"""Detours and random movement: ways that the person does not take, and length that gets them nowhere."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints, ramp
from . import shapes
from .candidates import folds, rare_ways
from .memory import Followers, Memory
from .stretches import Stretches

ROUTE_TRIPS = 3  # This many earlier trips passed both ends of a detour, and no fewer than took the detour's ground.
ROUTE_REACH = (6, 26)  # Points outside a stretch at which that route is looked for: near, then further.
SEEN_SHARE = (0.75, 0.92)  # A jump off the route and back is the receiver's doing.
DETOUR = 13  # Tolerances. A detour scores 1 if it is this long, all new, and this much longer than the route.
UNTRODDEN = 0.5  # Each metre that no trip has covered counts as this much extra length.
NEW_FOR_DETOUR = (0.3, 0.8)
NEW_FOR_RANDOM = (0.1, 0.45)
RANDOM_TURNS = 1.0  # The turning that scores 1.
RANDOM_RADIUS, DETOUR_RADIUS = (0.5, 1.75), (2.25, 3.5)  # Tolerances. Smaller ones may be jitter.
JOURNEY_RADIUS = 10  # Tolerances. Going further and coming back the same way is a visit, not a wrong turn.
EXCUSED = 0.3  # What is left of the evidence of an errand, or of turns on a known way.
WASTEFUL = 0.3  # The share of extra length from which a flagged way is slow to become habit.


@dataclass(frozen=True)
class Excursions:
    stretches: Stretches
    detour: Floats
    random: Floats
    extra_m: Floats
    route_trips: Ints
    precedents: Ints


def find_excursions(memory: Memory, enough: Bools, settled: Ints | None) -> Excursions:
    """`enough` says which trips have history enough for detours.

    A wasteful way that was flagged when first taken stays new until that trip is before the one that `settled` names.
    """
    tolerance_m = memory.path.scale.tolerance_m
    folded, (rare, rare_level) = folds(memory.path), rare_ways(memory, enough)
    candidates = folded + rare
    stretches = candidates[candidates.plausible]
    level = np.append(0 * folded.first, rare_level)[candidates.plausible]
    route_trips, extra_m, left_route = _route_left(stretches, level, memory)
    left_route *= enough[stretches.trip]

    hopeful = (level == 0) | (left_route > 0)
    stretches = stretches[hopeful]
    level, route_trips, extra_m, left_route = (each[hopeful] for each in (level, route_trips, extra_m, left_route))
    destination = shapes.holds_destination(stretches)
    visit = shapes.there_and_back(stretches) * (destination | (stretches.radius_m > JOURNEY_RADIUS * tolerance_m))
    untrodden = (memory.count[stretches.points] == 0) & memory.path.judged[stretches.points]
    cost_m = extra_m + UNTRODDEN * stretches.total(stretches.step_m * untrodden)
    if_new = np.sqrt(stretches.length_m * cost_m) / (DETOUR * tolerance_m)
    if_new *= left_route * (1 - visit) * (1 - (1 - EXCUSED) * shapes.stops_midway(stretches))
    if_new *= ramp(stretches.radius_m / tolerance_m, DETOUR_RADIUS)
    # A visit turns each corner twice.
    turns = (level == 0) * shapes.turning(stretches) * (1 - visit / 2) / RANDOM_TURNS
    turns *= ramp(stretches.radius_m / tolerance_m, RANDOM_RADIUS)
    followers = memory.followers(stretches)

    def evidence(counted: Bools) -> tuple[Floats, Floats]:
        # What one earlier trip covered: patches of many do not make a known way.
        known = np.zeros(len(stretches))
        np.maximum.at(known, followers.stretch[counted], followers.share[counted])
        detour = if_new * np.sqrt(ramp(1 - known, NEW_FOR_DETOUR))
        random = turns * (EXCUSED + (1 - EXCUSED) * ramp(1 - known, NEW_FOR_RANDOM))
        return stretches.believed(detour), stretches.believed(random)

    detour, random = evidence(followers.share > 0)
    if settled is not None:
        wasteful = (extra_m >= WASTEFUL * stretches.length_m) & ~destination
        flagged = np.maximum(detour, random) >= 1
        detour, random = evidence(~_on_probation(followers, stretches, wasteful, flagged, settled))
    precedents = np.bincount(followers.stretch[followers.share >= 0.5], minlength=len(stretches))
    return Excursions(stretches, detour, random, extra_m, route_trips, precedents)


def _route_left(stretches: Stretches, level: Ints, memory: Memory) -> tuple[Ints, Floats, Floats]:
    """The earlier trips between each stretch's ends, its extra length, and from 0 to 1 whether it left their route."""
    needed = np.maximum(ROUTE_TRIPS, level)
    trips, extra_m = np.zeros(len(stretches), dtype=np.int64), np.zeros(len(stretches))
    for reach in ROUTE_REACH:
        lacking = trips < needed
        wide = stretches[lacking].widened(reach)
        trips[lacking], usual_m = memory.usual_way(wide)
        extra_m[lacking] = np.maximum(wide.length_m - usual_m, 0)
    wide = stretches.widened(4)
    return trips, extra_m, (trips >= needed) * ramp(wide.mean(memory.path.judged[wide.points]), SEEN_SHARE)


def _on_probation(followers: Followers, stretches: Stretches, wasteful: Bools, flagged: Bools, settled: Ints) -> Bools:
    """The followers that only repeat a recent flagged trip, that trip included."""
    nobody = len(settled)
    wandered = np.zeros(nobody + 1, dtype=bool)
    wandered[stretches.trip[flagged & wasteful]] = True
    origin, whole = np.full(len(stretches), nobody), followers.share >= 0.5
    np.minimum.at(origin, followers.stretch[whole], followers.trip[whole])
    recent = wasteful & wandered[origin] & (origin >= settled[stretches.trip])
    repeats: Bools = recent[followers.stretch] & (followers.trip >= origin[followers.stretch])
    return repeats
