"""A report as one HTML page. It takes finished words and pictures, and knows nothing of rules."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import jinja2
from markupsafe import Markup

import resources
from workbench.export.codegen.literals import visible

PLOTS = "Plots"


@dataclass(frozen=True)
class Text:
    text: str
    kind: Literal["plain", "muted", "note", "words", "headline", "subheading", "code"] = "plain"


@dataclass(frozen=True)
class Facts:
    """Names and their values. A value that is `Text` keeps its kind."""

    entries: Sequence[tuple[str, str | Text]]


@dataclass(frozen=True)
class Table:
    rows: Sequence[Sequence[str]]  # the first is the heading
    left: tuple[int, ...] = (0,)  # the columns of words; the others hold numbers
    diagonal: bool = False  # mark where a row meets its own column


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    png: bytes
    width: int  # as it was drawn; the PNG may have more pixels
    height: int


Part = Text | Facts | Table | Picture


@dataclass(frozen=True)
class Section:
    title: str
    parts: Sequence[Part]


@dataclass(frozen=True)
class Report:
    title: str
    byline: str
    summary: Sequence[Part]
    sections: Sequence[Section]  # the pictures go into the one called PLOTS


def as_html(report: Report, pictures: Sequence[Picture], reader: Literal["browser", "paper"] = "browser") -> str:
    """The page loads nothing and runs nothing. For paper it keeps to the CSS that a typesetter of rich text knows."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resources.FOLDER / "templates" / "report"),
        undefined=jinja2.StrictUndefined,
        autoescape=True,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"base64": _base64, "kind": lambda part: type(part).__name__}
    sections = [Section(PLOTS, pictures) if section.title == PLOTS else section for section in report.sections]
    return templates.get_template("report.html.j2").render(
        report=report, sections=[section for section in sections if section.parts], reader=reader
    )


def _base64(content: bytes) -> Markup:
    return Markup(base64.b64encode(content).decode())


def _printable(value: object) -> object:
    """A control character in a name could hide or reorder the words around it."""
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value
