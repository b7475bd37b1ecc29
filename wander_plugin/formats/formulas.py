"""Keeps text from running as a formula in a spreadsheet, in a way that can be undone."""

from __future__ import annotations

import re

# Text that already begins with apostrophes gets one more, so that no two texts are written alike.
_RISKY = re.compile(r"'*(?:[\t\r]|of:=|\s*[=@]|\s*[+-](?!\d+(?:\.\d+)?\Z))")


def escaped(text: str) -> str:
    return f"'{text}" if _RISKY.match(text) else text


def unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and _RISKY.match(text, 1) else text
