"""What the window shows before any data is open: a place to drop a file, recent files and samples."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication, QFrame, QGridLayout, QLabel, QPushButton, QWidget

from workbench.analysis.origin import Origin
from workbench.data.generated import SAMPLES
from workbench.data.readers import format_titles
from workbench.ui.opening import Opener, recent_files
from workbench.ui.widgets import ElidedLabel, boxed, button, clear, column, explained, label, row

WIDTH = 860
MOST_RECENT = 5


class StartPage(QWidget):
    def __init__(self, opener: Opener) -> None:
        super().__init__()
        self._opener = opener
        self.samples = [_card(s.title, s.caption, partial(opener.open, Origin(recipe=s.recipe))) for s in SAMPLES]
        self.recent: list[QPushButton] = []
        self._recent_list = column()
        lists = QGridLayout()
        lists.setHorizontalSpacing(24)
        for index, (title, items) in enumerate(
            (("Recent files", self._recent_list), ("Samples", column(*self.samples)))
        ):
            lists.addLayout(column(label(title, "heading"), items, None), 0, index)
            lists.setColumnStretch(index, 1)
        page = boxed(column(None, self._masthead(), self._drop_target(), lists, None, spacing=18))
        page.setMaximumWidth(WIDTH)
        layout = row(None, page, None, margin=12)
        layout.setStretch(1, 20)
        self.setLayout(layout)

    def show_recent(self) -> None:
        paths = recent_files()[:MOST_RECENT]
        clear(self._recent_list)
        self.recent = [_card(p.name, str(p.parent), partial(self._opener.open_paths, [p])) for p in paths]
        for card in self.recent:
            self._recent_list.addWidget(card)
        if not paths:
            self._recent_list.addWidget(label("The files that you open will be listed here.", "muted"))

    def _masthead(self) -> QWidget:
        icon = QLabel()
        icon.setPixmap(QApplication.windowIcon().pixmap(60, 60))
        claim = label("From a lab file to a decision rule that you can see, trust and ship.", "muted")
        return boxed(row(icon, column(_larger(label("Quadric"), 2.1), claim, spacing=0), None, spacing=14))

    def _drop_target(self) -> QFrame:
        kinds = label(f"Just as the instrument saved it: {format_titles()}", "muted")
        lines = [_larger(label("Drop a file here"), 1.4), kinds]
        for line in lines:
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = [
            button("Open a file…", "Open data, a rule or a project.", self._opener.ask, "primary"),
            button("Paste a table", "Read the table on the clipboard.", self._opener.paste),
            button("Generate data…", "Make data whose best rule is known.", self._opener.generate),
        ]
        target = QFrame()
        target.setObjectName("drop")
        target.setLayout(column(*lines, row(None, *buttons, None, margin=6), margin=24))
        return target


def _larger(text: QLabel, factor: float) -> QLabel:
    font = text.font()
    font.setPointSizeF(font.pointSizeF() * factor)
    font.setWeight(QFont.Weight.DemiBold)
    text.setFont(font)
    return text


def _card(title: str, caption: str, clicked: Callable[[], object]) -> QPushButton:
    card = explained(QPushButton(), f"{title}\n{caption}")
    card.setObjectName("card")
    card.setAccessibleName(title)
    card.setCursor(Qt.CursorShape.PointingHandCursor)
    layout = column(_larger(ElidedLabel(title), 1.0), ElidedLabel(caption, "muted"), margin=(12, 7, 12, 7), spacing=1)
    card.setLayout(layout)
    card.setMinimumHeight(layout.sizeHint().height())
    card.clicked.connect(lambda: clicked())
    return card
