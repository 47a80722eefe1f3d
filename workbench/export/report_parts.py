"""The pieces that a report is made of: finished words, tables and pictures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

PLOTS = "Plots"


@dataclass(frozen=True)
class Text:
    """A paragraph. Its `kind` chooses its style."""

    text: str
    kind: Literal["plain", "finding", "muted", "note", "words", "headline", "subheading", "code"] = "plain"


Fact = tuple[str, str | Text]


@dataclass(frozen=True)
class Facts:
    """Names and their values. A value that is `Text` keeps its kind."""

    entries: Sequence[Fact]


@dataclass(frozen=True)
class Table:
    """A table of finished text."""

    rows: Sequence[Sequence[str]]  # the first is the heading
    left: tuple[int, ...] = (0,)  # the columns of words; the others hold numbers
    diagonal: bool = False  # mark where a row meets its own column
    form: bool = False  # its empty cells are to be filled in by hand


@dataclass(frozen=True)
class Picture:
    """A plot with its caption."""

    title: str
    caption: str
    png: bytes
    width: int  # as it was drawn; the PNG may have more pixels
    height: int


Part = Text | Facts | Table | Picture


@dataclass(frozen=True)
class Section:
    """A titled part of the report."""

    title: str
    parts: Sequence[Part]


@dataclass(frozen=True)
class Report:
    """All the words of a report."""

    title: str
    byline: str
    summary: Sequence[Part]
    sections: Sequence[Section]  # the pictures go into the one called PLOTS
