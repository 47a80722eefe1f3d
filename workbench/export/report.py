"""A report as one HTML page. It takes finished words and pictures, and knows nothing of rules."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from typing import Literal

import jinja2
from markupsafe import Markup

import resources
from workbench.export.codegen.literals import visible
from workbench.export.report_parts import PLOTS, Picture, Report, Section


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
