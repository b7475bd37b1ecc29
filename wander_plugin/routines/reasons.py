"""Why an occurrence was judged as it was, in plain words. Times are local."""

from __future__ import annotations

import numpy as np

from ..arrays import Array, Floats
from ..report.words import counted, listed
from ..tracks.zones import DAY_S, HOUR_S
from .behaviours import Action
from .timing import WEEKDAY_OF_1970, WEEKDAYS, clock_text

AS_USUAL = "Done as usual."
SLOWLY = "Done, though more slowly than usual."


def mistimed(start: float, due: float) -> str:
    side = "later" if start > due else "earlier"
    return f"Began at {clock_text(start)}, {_length(abs(start - due))} {side} than the usual {_when(due, start)}."


def repeated(start: float, due: float) -> str:
    return f"Done at {clock_text(start)} as well as at about the usual {_when(due, start)}."


def repeated_action(action: Action, times: int) -> str:
    usual = "once" if action.most_times == 1 else f"at most {action.most_times} times"
    return f"{action.name} took place {times} times; usually {usual}."


def lone(action: Action, time: float) -> str:
    return f"{action.name} took place once more, on its own, at {clock_text(time)}."


def missed(due: float, seen: Array) -> str:
    but = f" Only {listed(seen.tolist())} took place, which may be chance." if len(seen) else ""
    return f"Due at about {clock_text(due)}, and not done.{but}"


def aborted(start: float, absent: Array, longest_s: float) -> str:
    return f"Began at {clock_text(start)}, but without {listed(absent.tolist())} within {_length(longest_s)}."


def out_of_order(names: Array, time: Floats) -> str:
    done = np.flatnonzero(~np.isnan(time))
    order = ", ".join(names[done[np.argsort(time[done], kind="stable")]])
    return f"Done in the order {order}; usually {', '.join(names[done])}."


def stirred(start: float, names: Array, usual: int, within_s: float) -> str:
    kinds = list(dict.fromkeys(names.tolist()))
    shown = listed(kinds if len(kinds) < 6 else [*kinds[:4], "others"])
    return (
        f"Active in the night from {clock_text(start)}: {counted(len(names), 'event')} ({shown}) within "
        f"{_length(within_s)}; usually {f'at most {usual}' if usual else 'none'}."
    )


def _when(due: float, seen_from: float) -> str:
    weekday = WEEKDAYS[int(due // DAY_S + WEEKDAY_OF_1970) % 7]
    return clock_text(due) if due // DAY_S == seen_from // DAY_S else f"{clock_text(due)} on {weekday}"


def _length(seconds: float) -> str:
    return f"{round(seconds / 60)} min" if seconds < 1.5 * HOUR_S else f"{seconds / HOUR_S:.1f} h"
