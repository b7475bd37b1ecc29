"""Puts the page together."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from ..errors import WanderError
from ..progress import Progress, silent
from ..trend.settings import RISING
from .calendar import calendar
from .charts import house_style
from .coverage import coverage
from .daily_life import daily_life
from .diagnostics import diagnostics
from .hours import hours
from .maps import maps
from .markup import Html, aside, table, tag
from .routines import routines
from .study import Person, Study
from .summary import COHORT_HEADS, badge, cohort_row, summary, verdict_of
from .timeline import timeline

Section = Callable[[Person], Html]  # Empty where it has nothing to show.
SECTIONS: tuple[Section, ...] = (summary, timeline, calendar, hours, maps, daily_life, routines, coverage, diagnostics)
MAX_PEOPLE = 500
NO_NETWORK = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
PREFACE = (
    "This report shows where each person's recorded trips left their own habits or went over the same ground, and "
    "whether that has become more common. A flag marks an unusual trip, which may have an ordinary reason. It is "
    "not a diagnosis."
)
READING = (
    "Change is from the start of a person's record to its end; a point is one trip in a hundred. Stable means that no "
    "change was found: the interval says how much could have been missed. By chance alone, up to {:g}% of unchanged "
    "people seem to rise or fall."
)


def refuse_crowds(people: int) -> None:
    if people > MAX_PEOPLE:
        raise WanderError(f"INPUT has {people:,} people; a report holds {MAX_PEOPLE}. Select or filter some of them.")


def write_report(
    study: Study, sections: Sequence[Section] = SECTIONS, progress: Progress = silent
) -> tuple[Html, dict[str, int]]:
    """The page, and how many people it holds and how many of them are rising."""
    rows, articles, verdicts = [], [], []
    for index, name in enumerate(study.names):
        person, anchor, parts = Person(study, name), f"person-{index + 1}", []
        for section in sections:
            progress(index / len(study.names))
            with house_style():
                parts.append(section(person))
        verdicts.append(verdict_of(person))
        rows.append(cohort_row(person, anchor))
        articles.append(_article(tag("h2", tag("bdi", name), " ", badge(verdicts[-1])), *parts, id=anchor))
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=NO_NETWORK),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", "Wandering report"),
        tag("style", Html(Path(__file__).with_suffix(".css").read_text(encoding="utf-8"))),
    )
    body = tag(
        "body",
        tag("h1", "Wandering report"),
        tag("p", PREFACE),
        table(COHORT_HEADS, rows) if rows else tag("p", "There are no usable fixes."),
        aside(READING.format(round(100 - 100 * study.trend.confidence, 4))),
        *articles,
        _article(
            tag("h2", "Settings used"),
            tag("ul", *(tag("li", note) for note in study.notes)),
            table(("Setting", "Name", "Value"), study.used, "settings"),
        ),
    )
    page = Html(f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}\n")
    return page, {"person": len(verdicts), "rising": verdicts.count(RISING)}


def _article(title: Html, *parts: Html, **attributes: str) -> Html:
    """Begins a printed page, and has its title on each."""
    return tag("article", tag("header", title), tag("div", *parts), **attributes)
