import pytest
from PySide6.QtGui import QImage

from workbench.export.report import as_html
from workbench.export.report_parts import PLOTS, Facts, Picture, Report, Section, Text
from workbench.ui.pdf import BODY, typeset
from workbench.ui.plots.pictures import as_png


def blocks_of(filler):
    image = QImage(8, 8, QImage.Format.Format_RGB32)
    image.fill(0)
    words = [Text("Some words. " * 9)] * filler
    sections = [Section("Before", words), Section(PLOTS, ()), *[Section("After", [Facts([("a", "b")]), *words])] * 3]
    pictures = [Picture("Plot", "A caption", as_png(image), 672, 372)] * 3
    steps = typeset(as_html(Report("Title", "", words, sections), pictures, "paper"))
    with pytest.raises(StopIteration) as end:
        while True:
            next(steps)
    document = end.value.value
    document.pageCount()
    blocks = map(document.findBlockByNumber, range(document.blockCount()))
    return document, [block for block in blocks if block.text().strip()]


@pytest.mark.parametrize("filler", range(2, 30, 3))
def test_no_paragraph_is_lost_and_no_heading_ends_a_page(desktop, filler):
    document, blocks = blocks_of(filler)
    assert [block.text() for block in blocks if not block.layout().lineCount()] == []
    pages = [document.documentLayout().blockBoundingRect(block).bottom() // BODY.height() for block in blocks]
    for index, block in enumerate(blocks):
        if block.blockFormat().headingLevel() or block.text() == "A caption":
            assert pages[index] == pages[index + 1], block.text()
