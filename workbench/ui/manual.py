"""The manual's window: its contents, a search, and one page."""

from __future__ import annotations

from pathlib import Path
from string import Template

from PySide6.QtCore import QByteArray, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QKeySequence, QResizeEvent, QShortcut, QTextCursor, QTextDocument
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QListWidgetItem, QTextBrowser, QWidget

from resources import FOLDER, MANUAL
from workbench.manual import Page, page_html, pages_in
from workbench.ui import theme
from workbench.ui.hub import Hub
from workbench.ui.widgets import boxed, button, column, enable, explained, row

MARGIN = 24


class PageView(QTextBrowser):
    """One page of the manual, with its own history of the links that were followed."""

    def __init__(self, folder: Path) -> None:
        super().__init__(openLinks=False)
        self._folder = folder.resolve()
        self.setAccessibleName("Page of the manual")
        self.document().setDocumentMargin(MARGIN)
        self.anchorClicked.connect(self.follow)
        self._style()

    def follow(self, link: QUrl) -> None:
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
        elif self._file(target := self.source().resolved(link)):
            self.go(target)

    def go(self, url: QUrl) -> None:
        self.setSource(url, QTextDocument.ResourceType.HtmlResource)

    def restyle(self) -> None:
        if self._theme is not theme.current():
            self._style()
            self._reload()

    def loadResource(self, kind: int, url: QUrl | str) -> object:
        path = self._file(self.source().resolved(QUrl(url)))
        if path is None:
            return QByteArray()
        if path.suffix == ".md":
            return page_html(path.read_text(encoding="utf-8"))
        image, ratio = QImage(str(path)), self.devicePixelRatioF()
        room = int((self.viewport().width() - 2 * MARGIN - 20) * ratio)
        if image.width() * ratio > room:
            image = image.scaledToWidth(room, Qt.TransformationMode.SmoothTransformation)
            image.setDevicePixelRatio(ratio)
        return image

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width() and "\ufffc" in self.toPlainText():
            self._reload()  # so that the pictures fit

    def _file(self, url: QUrl) -> Path | None:
        path = (self._folder / url.toLocalFile()).resolve() if url.isLocalFile() else self._folder / url.path()
        return path if path.is_file() and path.resolve().is_relative_to(self._folder) else None

    def _style(self) -> None:
        self._theme = theme.current()
        sheet = Template((FOLDER / "manual.css").read_text(encoding="utf-8"))
        self.document().setDefaultStyleSheet(sheet.substitute(vars(self._theme)))

    def _reload(self) -> None:
        place = self.verticalScrollBar().value()
        self.reload()
        self.verticalScrollBar().setValue(place)


class Manual(QDialog):
    def __init__(self, hub: Hub, parent: QWidget, folder: Path = MANUAL) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Quadric manual")
        self.pages, self.page = pages_in(folder), PageView(folder)
        self.search = explained(QLineEdit(placeholderText="Search"), "Find words in the manual. Enter finds the next.")
        self.contents = explained(QListWidget(), "The pages of the manual.")
        self.back = button("Back", "Go to the page before (Alt+Left).", self.page.backward, "quiet")
        self.contents.setWordWrap(True)
        self.contents.setSpacing(2)
        for page in self.pages:
            QListWidgetItem(page.title, self.contents)
        side = boxed(column(row(self.search, self.back), self.contents))
        side.setFixedWidth(240)
        self.setLayout(row(side, self.page, margin=8, spacing=8))
        screen = self.screen().availableGeometry()
        self.resize(min(1120, screen.width() - 60), min(860, screen.height() - 120))
        self.contents.currentRowChanged.connect(self._turn_to)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._find_next)
        self.page.historyChanged.connect(self._mark_page)  # `source` is still the old one at sourceChanged
        hub.changed.connect(self.page.restyle)
        QShortcut(QKeySequence.StandardKey.Find, self, self.search.setFocus)
        QShortcut(QKeySequence.StandardKey.Back, self, self.page.backward)
        self.contents.setCurrentRow(0)

    @property
    def shown(self) -> Page | None:
        return next((page for page in self.pages if page.path.name == self.page.source().fileName()), None)

    def _turn_to(self, index: int) -> None:
        if index >= 0 and self.pages[index] is not self.shown:
            self.page.go(QUrl.fromLocalFile(self.pages[index].path.resolve()))
            self.page.find(self.search.text())

    def _mark_page(self) -> None:
        self.contents.setCurrentRow(self.pages.index(self.shown) if self.shown else -1)
        enable(self.back, "" if self.page.isBackwardAvailable() else "This is the first page that you have seen.")

    def _matches(self) -> list[int]:
        wanted = self.search.text().casefold()
        return [index for index, page in enumerate(self.pages) if wanted in page.text.casefold()]

    def _filter(self) -> None:
        matches = self._matches()
        for index in range(len(self.pages)):
            self.contents.item(index).setHidden(index not in matches)
        if self.search.text():
            self.page.moveCursor(QTextCursor.MoveOperation.Start)
            self._find_next()

    def _find_next(self) -> None:
        """Go to the next match, on this page or else on the next that has one."""
        if not self.page.find(self.search.text()) and self.search.text() and (matches := self._matches()):
            self.contents.setCurrentRow(next((i for i in matches if i > self.contents.currentRow()), matches[0]))
            self.page.moveCursor(QTextCursor.MoveOperation.Start)
            self.page.find(self.search.text())
