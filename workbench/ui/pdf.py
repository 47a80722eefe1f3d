"""Setting a report's HTML on A4 pages."""

from __future__ import annotations

from collections.abc import Generator, Iterator

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, Qt
from PySide6.QtGui import QAbstractTextDocumentLayout as Layout
from PySide6.QtGui import (
    QColor,
    QFont,
    QPageSize,
    QPainter,
    QPalette,
    QPdfWriter,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
)
from PySide6.QtWidgets import QApplication

from workbench.ui import theme
from workbench.ui.plain_text import one_line

RESOLUTION = 96  # so that a pixel is what CSS means by one
BODY = QRectF(61, 56, 672, 996)
FOOTER = QRectF(BODY.left(), BODY.bottom() + 14, BODY.width(), 16)
ROOM_AFTER_HEADING = 80


def as_pdf(html: str, title: str) -> Generator[None, None, bytes]:
    """Typeset the page as a PDF, yielding whenever the event loop should have a turn."""
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setPageSize(QPageSize.PageSizeId.A4)
    writer.setPageMargins(QMarginsF())
    writer.setResolution(RESOLUTION)
    writer.setTitle(f"{title}: rule report")
    writer.setCreator("Quadric")
    document = yield from typeset(html)
    with QPainter(writer) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        for page in range(document.pageCount()):
            if page:
                writer.newPage()
            _draw_page(painter, document, page, title)
            yield
    return bytes(buffer.data().data())


def typeset(html: str) -> Generator[None, None, QTextDocument]:
    document, font = QTextDocument(), QFont(QApplication.font())
    font.setPixelSize(12)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    document.setDefaultFont(font)
    document.setUseDesignMetrics(True)
    document.setDocumentMargin(0)
    document.setHtml(html)
    document.setPageSize(BODY.size())
    yield from _keep_headings_with_their_parts(document)
    return document


def _keep_headings_with_their_parts(document: QTextDocument) -> Iterator[None]:
    """Break the page before a heading that would end it, since Qt has no `break-after: avoid`."""
    layout, block = document.documentLayout(), document.begin()
    while block.isValid():
        if block.blockFormat().headingLevel() > 1 and not block.previous().blockFormat().headingLevel():
            top, first = layout.blockBoundingRect(block).top(), block
            while block.blockFormat().headingLevel() and block.next().isValid():
                block = block.next()
            pictured = next((each for each in (block, block.next()) if _is_picture(each)), None)
            bottom = layout.blockBoundingRect(pictured).bottom() if pictured else top + ROOM_AFTER_HEADING
            if top // BODY.height() != bottom // BODY.height():
                _break_before(first)
                document.setPageSize(BODY.size())  # starts afresh: after a change, Qt never ends a layout under way
            yield
        block = block.next()


def _is_picture(block: QTextBlock) -> bool:
    return block.text() == "\N{OBJECT REPLACEMENT CHARACTER}"


def _break_before(block: QTextBlock) -> None:
    form = block.blockFormat()
    form.setPageBreakPolicy(QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore)
    QTextCursor(block).setBlockFormat(form)


def _draw_page(painter: QPainter, document: QTextDocument, page: int, title: str) -> None:
    context = Layout.PaintContext()
    context.clip = QRectF(0, page * BODY.height(), BODY.width(), BODY.height())
    context.palette.setColor(QPalette.ColorRole.Text, QColor(theme.LIGHT.text))
    painter.save()
    painter.translate(BODY.topLeft() - context.clip.topLeft())
    painter.setClipRect(context.clip)
    document.documentLayout().draw(painter, context)
    painter.restore()
    font = document.defaultFont()
    font.setPixelSize(10)
    painter.setFont(font)
    painter.setPen(QColor(theme.LIGHT.muted))
    painter.drawText(FOOTER, Qt.AlignmentFlag.AlignLeft, one_line(title, 70))
    painter.drawText(FOOTER, Qt.AlignmentFlag.AlignRight, f"Page {page + 1} of {document.pageCount()}")
