"""The one way to make HTML. Whatever is not `Html` is text, and is escaped."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

EMPTY_ELEMENTS = ("img", "meta")


class Html(str):
    """Markup that `tag` has made. Joining or formatting it gives plain text again."""


def joined(parts: Iterable[object]) -> Html:
    return Html("".join(part if isinstance(part, Html) else escape(str(part)) for part in parts))


def tag(element: str, *children: object, **attributes: object) -> Html:
    """`class_` is `class`, and `http_equiv` is `http-equiv`."""
    pairs = (f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"' for key, value in attributes.items())
    opening = f"<{element}{''.join(pairs)}>"
    return Html(opening if element in EMPTY_ELEMENTS else f"{opening}{joined(children)}</{element}>")


def section(title: str, *children: object) -> Html:
    """Kept on one printed page."""
    return tag("section", tag("h3", title), *children)


def aside(*children: object) -> Html:
    return tag("p", *children, class_="aside")


def table(heads: Sequence[object], rows: Iterable[Sequence[object]], kind: str = "figures") -> Html:
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    head = tag("thead", tag("tr", *(tag("th", each) for each in heads)))
    return tag("table", head, tag("tbody", *body), class_=kind)
