"""Formatted text. It is put together only from these pieces, each of which escapes what it is given."""

from __future__ import annotations

from collections.abc import Container, Sequence
from html import escape

from PySide6.QtCore import QUrl, Signal
from PySide6.QtWidgets import QTextBrowser

from workbench.analysis.glossary import annotated
from workbench.ui import theme
from workbench.ui.plain_text import one_line, tip, unbroken

_SHEET = """
p {{ margin: 0 0 4px 0; }}
.words {{ font-weight: 600; margin-bottom: 8px; }}
.headline {{ font-size: large; font-weight: 600; color: {accent}; margin-bottom: 0; }}
.muted {{ color: {muted}; margin-bottom: 6px; }}
.heading {{ color: {muted}; font-weight: 600; margin-top: 8px; margin-bottom: 2px; }}
.lead {{ margin: 6px 0 0 0; }}
.note {{ color: {warning}; background-color: {warning_surface}; padding: 4px 6px; }}
.next {{ background-color: {selection}; padding: 5px 6px; }}
.next a {{ font-weight: 600; }}
.warning, .warning a {{ color: {warning}; }}
a {{ color: {accent}; text-decoration: none; }}
table {{ margin-top: 3px; margin-bottom: 5px; border-collapse: collapse; }}
th {{ color: {muted}; font-weight: normal; padding: 2px 5px; border-bottom: 1px solid {line}; }}
td {{ padding: 2px 5px; }}
.tight td, .tight th {{ padding: 1px 2px; font-size: small; }}
.right {{ background-color: {selection}; }}
"""


def paragraph(text: str, style: str = "", *links: tuple[str, str]) -> str:
    """HTML for a paragraph. `links` are (name, text), and follow the text; `RichText.followed` gives the name."""
    anchors = " ·".join(f" {_link(*link)}" for link in links)
    return f'<p class="{style}">{_explained(one_line(text, 1200))}{anchors}</p>' if text or links else ""


def call_to_act(link: tuple[str, str], reason: str) -> str:
    return _box("next", f"Next: {_link(*link)}" + f"<br>{_explained(reason)}" * bool(reason))


def mark(name: str) -> str:
    """A place that a link to "#name" scrolls to."""
    return f'<p style="margin: 0; font-size: 1px"><a name="{escape(name)}">&nbsp;</a></p>'


def note(text: str) -> str:
    return _box("note", _explained(one_line(text, 900)))


def _box(style: str, content: str) -> str:
    return f'<table width="100%" style="margin: 3px 0"><tr><td class="{style}">{content}</td></tr></table>'


def _link(name: str, title: str) -> str:
    return f'<a href="{escape(name)}">{escape(title)}</a>'


def _explained(text: str) -> str:
    """Escaped, with the meaning of each term of art on hover."""
    return "".join(
        f'<span title="{escape(tip(meaning))}">{escape(piece)}</span>' if meaning else escape(piece)
        for piece, meaning in annotated(unbroken(text))
    )


def table(rows: Sequence[Sequence[str]], left: Container[int] = (0,), diagonal: bool = False, letters: int = 40) -> str:
    """HTML for a table whose first row is the heading. `diagonal` marks where a row meets its own column."""
    tight = len(rows[0]) > 6
    lines, side = [], "center" if tight else "right"
    for i, cells in enumerate(rows):
        tag = "td" if i else "th"
        lines.append("<tr>")
        for j, cell in enumerate(cells):
            style = ' class="right"' * (diagonal and i == j > 0)
            lines.append(
                f'<{tag} align="{"left" if j in left else side}"{style}>{_explained(one_line(cell, letters))}</{tag}>'
            )
        lines.append("</tr>")
    # Qt rounds the full width up, and then adds a scroll bar.
    return f'<table width="99%" class="{"tight" * tight}">{"".join(lines)}</table>'


class RichText(QTextBrowser):
    followed = Signal(str)

    def __init__(self, name: str) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName(name)
        self.setAcceptDrops(False)
        self.document().setDocumentMargin(8)
        self.anchorClicked.connect(self._follow)
        self._shown: tuple[str, theme.Theme] | None = None

    def show_html(self, pieces: str) -> None:
        """Show these pieces, and keep the place that the reader has scrolled to."""
        if self._shown != (pieces, theme.current()):
            self._shown, place = (pieces, theme.current()), self.verticalScrollBar().value()
            self.document().setDefaultStyleSheet(_SHEET.format_map(vars(theme.current())))
            self.setHtml(pieces)
            self.verticalScrollBar().setValue(place)

    def _follow(self, link: QUrl) -> None:
        if link.hasFragment():
            self.scrollToAnchor(link.fragment())
        else:
            self.followed.emit(link.toString())
