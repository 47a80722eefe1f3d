"""Users' text made fit for tooltips, captions and sentences: escaped, shortened, and kept together."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable

LONGEST_NAME = 32  # letters, within a sentence
_SHIFTED = re.compile(r"\((?:[^()]|\([^()]*\)){1,32} [−+] \d[^()]{0,16}\)")  # as in "(T − 25)"


def tip(text: str) -> str:
    """Text as a tooltip, escaped since Qt reads it as markup whenever it looks like it. This also makes it wrap."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def one_line(text: str, most: int = 60) -> str:
    flat = " ".join(text.split())
    return flat if len(flat) <= most else f"{flat[: most * 2 // 3]}…{flat[len(flat) - most // 3 + 1 :]}"


def abridged(text: str, names: Iterable[str]) -> str:
    """The text with the very long ones among these names cut short, so that a sentence can still be read."""
    for name in sorted((name for name in names if len(name) > LONGEST_NAME), key=len, reverse=True):
        text = text.replace(name, one_line(name, LONGEST_NAME - 6))
    return text


def unbroken(text: str) -> str:
    """The text with no-break spaces, so that a line never ends between a number and its unit, or inside a factor."""
    text = _SHIFTED.sub(lambda factor: factor[0].replace(" ", "\N{NO-BREAK SPACE}"), text)
    return re.sub(r"(?<=\d) (?=[^\W\d]|[%°])", "\N{NO-BREAK SPACE}", text)


def caption(text: str) -> str:
    """Text for a button or a menu, where a single & would mark a shortcut."""
    return one_line(text).replace("&", "&&")
