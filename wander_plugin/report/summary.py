"""The cohort's table, and each person's findings in plain sentences."""

from __future__ import annotations

from collections import Counter

from ..trend.analysis import PersonTrend
from ..trend.series import FLAG
from ..trend.settings import FALLING, RISING, STABLE, TOO_FEW
from .markup import Html, joined, tag
from .study import Person
from .words import NOTHING, counted, listed, long_date, number, percent

COHORT_HEADS = ("Person", "Trend", "Change (interval)", "Days with data", "Trips judged", "Flagged", "Episodes")
BADGES = {RISING: "▲ rising", FALLING: "▼ falling", STABLE: "stable", TOO_FEW: "too little data"}


def badge(verdict: str, kind: str = "") -> Html:
    return tag("span", BADGES[verdict], class_=f"badge {kind or verdict}")


def verdict_of(person: Person) -> str:
    return TOO_FEW if person.trend is None else person.trend.change.verdict


def cohort_row(person: Person, anchor: str) -> tuple[object, ...]:
    trend, change = person.trend, NOTHING
    if trend is not None and trend.change.fit is not None:
        size, low, high, unit = _change(trend)
        change = f"{size} {unit} ({low} to {high})"
    return (
        tag("a", tag("bdi", person.name), href=f"#{anchor}"),
        badge(verdict_of(person)),
        change,
        f"{(person.days['fixes'] > 0).sum():,}",
        f"{person.judged:,}",
        f"{person.flagged:,} ({percent(person.flagged / person.judged)})" if person.judged else NOTHING,
        f"{len(person.episodes):,}" if person.judged else NOTHING,
    )


def summary(person: Person) -> Html:
    finding = "No trip was recorded, so nothing can be said." if person.trend is None else _finding(person.trend)
    return joined([tag("p", finding, class_="finding"), tag("p", _record(person), " ", _episodes(person))])


def _finding(trend: PersonTrend) -> Html:
    change, of_flag = trend.change, trend.series.measure == FLAG
    if change.fit is None:
        return joined([tag("b", "There is too little data to say whether wandering has changed."), " ", change.note])
    subject = "The share of trips flagged as wandering" if of_flag else "The wandering score"
    level, (size, low, high, unit) = percent if of_flag else number, _change(trend)
    interval = f"{trend.settings.confidence * 100:g}% interval"
    if change.verdict == STABLE:
        headline = f"{subject} shows no clear change."
        detail = f"The data allow for a change of anything from {low} to {high} {unit} ({interval})."
    else:
        headline = f"{subject} has {'risen' if change.verdict == RISING else 'fallen'}."
        start, end = map(level, trend.levels)
        detail = f"It went from about {start} to about {end}: a change of {size} {unit} ({interval} {low} to {high})."
        if change.step_day == change.step_day:
            detail += f" The change looks like a step, around {long_date(change.step_day)}."
    return joined([tag("b", headline), f" {detail} {change.note}"])


def _change(trend: PersonTrend) -> tuple[str, ...]:
    """The size, its limits and their unit."""
    scale, unit = (100, "points") if trend.series.measure == FLAG else (1, "in score")
    return (*(number(scale * each, "+") for each in (trend.change.size, trend.change.low, trend.change.high)), unit)


def _record(person: Person) -> str:
    days = person.days
    span = f"from {long_date(days['day'][0])} to {long_date(days['day'][-1])}"
    text = f"The record runs {span}, with data on {counted((days['fixes'] > 0).sum(), 'day')}."
    if not person.judged:
        return f"{text} It holds {counted(len(person.trips), 'trip')}, and none could be judged."
    flagged = f"{person.flagged:,} ({percent(person.flagged / person.judged)})" if person.flagged else "none"
    verb = "were" if person.flagged > 1 else "was"
    trips = counted(len(person.trips), "trip")
    return f"{text} Of {trips}, {person.judged:,} could be judged, and {flagged} {verb} flagged."


def _episodes(person: Person) -> str:
    if not len(person.episodes):
        return ""
    kinds = listed([f"{count:,} {kind}" for kind, count in Counter(person.episodes["kind"].tolist()).most_common()])
    start, end = person.study.mobility.night_start_h, person.study.mobility.night_end_h
    at_night = ((person.episode_hours - start) % 24 < (end - start) % 24).sum()
    return f"Episodes by kind: {kinds}. {at_night or 'None'} began at night."
