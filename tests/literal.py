"""The published methods, written plainly and slowly as the papers tell them. A trip is a list of (x, y) in metres."""

import math


def cell_of(point, size):
    return math.floor(point[0] / size), math.floor(point[1] / size)


def symbolized(trip, size):
    """Each visit as its cell and the indices of its fixes."""
    visits = []
    for index, point in enumerate(trip):
        if not visits or visits[-1][0] != cell_of(point, size):
            visits.append((cell_of(point, size), []))
        visits[-1][1].append(index)
    return visits


def share_in_box(trip, other, size, margin):
    limits = []
    for axis in (0, 1):
        low, high = min(p[axis] for p in trip), max(p[axis] for p in trip)
        wider = max(margin * (high - low), size)
        limits.append((low - wider, high + wider))
    return sum(all(low <= p[axis] <= high for axis, (low, high) in enumerate(limits)) for p in other) / len(other)


def step(trip, index):
    return math.dist(trip[index - 1], trip[index]) if 0 < index < len(trip) else 0


def regions(trip, marked):
    """The length of each run of marked fixes."""
    lengths = []
    for index in sorted(marked):
        if index - 1 not in marked:
            lengths.append(0)
        lengths[-1] += step(trip, index)
    return lengths


def thesis(trip, similar, size, threshold, skip):
    others = [{cell for cell, _ in symbolized(other, size)} for other in similar]
    walked, deviating, looping, support = [], set(), set(), {}
    for cell, fixes in symbolized(trip, size):
        support[cell] = sum(cell in other for other in others) / len(others)
        if cell in walked[: max(len(walked) - skip, 0)]:
            looping.update(fixes)
        if support[cell] < threshold:
            deviating.update(fixes)
        walked.append(cell)
    deviations, loops = regions(trip, deviating), regions(trip, looping)
    weighted = sum(deviations) * len(deviations) + sum(loops) * len(loops)
    degree, total = sum(support.values()) / len(support), sum(step(trip, i) for i in range(len(trip)))
    return {
        "deviation_m": sum(deviations),
        "deviations": len(deviations),
        "loop_m": sum(loops),
        "loops": len(loops),
        "support": degree,
        "score": weighted / (len(deviations) + len(loops) + 1),
        "formula4_score": (weighted + 0.1 * total) * degree**2 / 1000,
    }


def unclipped(trip, size):
    cells = []
    for cell, fixes in symbolized(trip, size):
        through = sum(step(trip, i) for i in fixes[1:]) + (step(trip, fixes[0]) + step(trip, fixes[-1] + 1)) / 2
        if through >= size / 4 and cells[-1:] != [cell]:
            cells.append(cell)
    return cells


def ibdd(trip, similar, size, theta):
    """The counters of deviating and of looping cells."""
    everything = [unclipped(other, size) for other in similar]
    working, run, walked, deviations, loops = everything, [], [], 0, 0
    for cell in unclipped(trip, size):
        run.append(cell)
        supporters = [o for o in working if any(o[i : i + len(run)] == run for i in range(len(o)))]
        if len(supporters) / len(working) >= theta:
            working = supporters
        else:
            working, run = everything, []
            if cell in walked:
                loops += 1
                walked = walked[-1:]
            else:
                deviations += 1
        walked.append(cell)
    return deviations, loops
