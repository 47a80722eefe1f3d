import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from resources import MANUAL
from tests.driving import spin
from workbench.manual import links, page_html, pages_in
from workbench.ui.about import About
from workbench.ui.manual import Manual


@pytest.fixture
def manual(hub, qtbot, tmp_path):
    folder = tmp_path / "docs"
    (folder / "pictures").mkdir(parents=True)
    (folder / "index.md").write_text("# Contents\n\n[Last](z.md#the-far-end) and [first](a.md), [not](../outside.md)")
    (folder / "a.md").write_text("# First\n\n![A plot](pictures/wide.png)\n\n<b>bold</b> needle")
    (folder / "z.md").write_text("# Last\n\n" + "Words.\n\n" * 200 + "## The `far` end\n\nA needle.")
    (tmp_path / "outside.md").write_text("# Outside")
    picture = QImage(4000, 1000, QImage.Format.Format_RGB32)
    picture.fill(Qt.GlobalColor.red)
    picture.save(str(folder / "pictures" / "wide.png"))
    parent = QWidget()
    qtbot.addWidget(parent)
    manual = Manual(hub, parent, folder)
    manual.show()
    spin()
    yield manual
    manual.close()


def test_a_link_leads_to_its_heading_and_back(manual):
    assert [page.title for page in manual.pages] == ["Contents", "Last", "First"]
    manual.page.anchorClicked.emit(QUrl("z.md#the-far-end"))
    spin()
    assert manual.contents.currentItem().text() == "Last"
    assert manual.page.verticalScrollBar().value() > 1000
    manual.back.click()
    assert manual.shown.title == "Contents"


def test_it_shows_nothing_from_outside_the_manual(manual):
    manual.page.anchorClicked.emit(QUrl("../outside.md"))
    assert manual.shown.title == "Contents"
    assert not manual.page.document().find("not").charFormat().isAnchor()


@pytest.mark.parametrize("width", [1100, 600])
def test_a_picture_fits_the_page(manual, width):
    manual.contents.setCurrentRow(2)
    manual.resize(width, 500)
    spin()
    picture = manual.page.document().resource(QTextDocument.ResourceType.ImageResource, QUrl("pictures/wide.png"))
    assert 0.7 < picture.width() / manual.page.viewport().width() <= 1
    assert manual.page.horizontalScrollBar().maximum() == 0
    assert "<b>bold</b>" in manual.page.toPlainText()


def test_search_goes_from_page_to_page(manual):
    QTest.keyClicks(manual.search, "needle")
    found = [(manual.shown.title, manual.page.textCursor().selectedText())]
    QTest.keyClick(manual.search, Qt.Key.Key_Return)
    found.append((manual.shown.title, manual.page.textCursor().selectedText()))
    assert sorted(found) == [("First", "needle"), ("Last", "needle")]
    assert manual.contents.item(0).isHidden()
    assert manual.isVisible()


def test_help_opens_one_manual_and_about(window):
    for name in ("manual", "manual", "about"):
        window.hub.actions[name].trigger()
    (manual,) = window.findChildren(Manual)
    assert manual.pages[0].title in manual.page.toPlainText()
    assert window.findChild(About).text.text().startswith("Quadric ")


@pytest.mark.parametrize("page", pages_in(MANUAL), ids=lambda page: page.path.name)
def test_every_link_in_the_manual_leads_somewhere(page):
    for link in (link for link in links(page.text) if not link.startswith("https://")):
        name, _, heading = link.partition("#")
        target = (page.path.parent / (name or page.path.name)).resolve()
        assert target.exists(), link
        assert not heading or f'name="{heading}"' in page_html(target.read_text(encoding="utf-8")), link
