"""Small widgets made one way. Whatever text they are given stays text: Qt never takes it for markup."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QDialog,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStyle,
    QStyleOptionComboBox,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from workbench.ui.plain_text import one_line, tip

W = TypeVar("W", bound=QWidget)
Part = QWidget | QLayout | None  # None is a stretch
Margin = int | tuple[int, int, int, int]  # all round; or left, top, right and bottom
MARGIN = 14  # pixels around a dialog's contents


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """A plain-text label. `role` is 'muted', 'heading' or 'warning'."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    return widget


def explained(widget: W, help: str) -> W:
    """The widget with a tooltip in plain words, which screen readers get too."""
    widget.setProperty("help", help)
    widget.setToolTip(tip(help))
    widget.setAccessibleDescription(help)
    return widget


def check_box(text: str, help: str, clicked: Callable[[bool], object]) -> QCheckBox:
    widget = explained(QCheckBox(text), help)
    widget.clicked.connect(lambda: clicked(widget.isChecked()))
    return widget


def button(text: str, help: str, clicked: Callable[[], object] | None = None, style: str = "") -> QToolButton:
    """A button with a tooltip. `style` is 'primary' or 'quiet'."""
    widget = explained(QToolButton(), help)
    widget.setText(text)
    if style:
        widget.setProperty(style, True)
    if clicked:
        widget.clicked.connect(lambda: clicked())
    return widget


def search_field(help: str) -> QLineEdit:
    return explained(QLineEdit(placeholderText="Search", clearButtonEnabled=True), help)


def push_button(text: str, help: str, clicked: Callable[[], object]) -> QPushButton:
    widget = explained(QPushButton(text, autoDefault=False), help)
    widget.setMinimumWidth(76)
    widget.clicked.connect(lambda: clicked())
    return widget


def enable(control: QWidget | QAction, obstacle: str) -> None:
    """Disable a control if there is an obstacle, which its tooltip then gives instead of its help."""
    control.setEnabled(not obstacle)
    control.setToolTip(tip(obstacle or control.property("help") or ""))


def add_action(menu: QMenu, text: str, help: str, run: Callable[[], object], obstacle: str = "") -> QAction:
    action = menu.addAction(text)
    action.setProperty("help", help)
    action.triggered.connect(lambda: run())
    menu.setToolTipsVisible(True)
    enable(action, obstacle)
    return action


def popup_menu(parent: QWidget) -> QMenu:
    """A menu for one use, which deletes itself."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def row(*parts: Part, margin: Margin = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, margin, spacing)


def column(*parts: Part, margin: Margin = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, margin, spacing)


def controls(*parts: Part) -> QBoxLayout:
    """The row of controls above or below a plot."""
    return row(*parts, margin=(8, 2, 8, 3), spacing=4)


def boxed(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(layout: QLayout) -> QScrollArea:
    content = boxed(layout)
    content.setProperty("surface", True)
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(content)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return area


def clear(layout: QLayout) -> None:
    while layout.count() and (item := layout.takeAt(0)):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


def _filled(layout: QBoxLayout, parts: Iterable[Part], margin: Margin, spacing: int) -> QBoxLayout:
    layout.setContentsMargins(*[margin] * 4 if isinstance(margin, int) else margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


class Popup(QDialog):
    """A dialog for one use, which deletes itself."""

    def __init__(self, parent: QWidget | None, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)


class Choice(QComboBox):
    """A drop-down list of (value, title). `chosen` fires only for what the user does."""

    chosen = Signal(object)

    def __init__(self, help: str, items: Sequence[tuple[Any, str]] = ()) -> None:
        super().__init__(maxVisibleItems=20)
        explained(self, help)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setMinimumWidth(56)
        self._items: list[tuple[Any, str]] = []
        self.offer(items)
        self.activated.connect(self._activate)

    @property
    def value(self) -> Any:
        return self._items[self.currentIndex()][0] if self._items else None

    def offer(self, items: Sequence[tuple[Any, str]]) -> None:
        """Replace the list. The choice stays if it is still there."""
        if list(items) != self._items:
            before, self._items = self.value, list(items)
            self.clear()
            self.addItems([one_line(title, 40) for _, title in items])
            for index, (_, title) in enumerate(items):
                if title != self.itemText(index):
                    self.setItemData(index, tip(title), Qt.ItemDataRole.ToolTipRole)
            self.show_value(before)

    def show_value(self, value: Any) -> None:
        self.setCurrentIndex(next((i for i, item in enumerate(self._items) if item[0] == value), 0))

    def choose(self, value: Any) -> None:
        """Choose a value as if the user had."""
        self.show_value(value)
        self.chosen.emit(self.value)

    def sizeHint(self) -> QSize:
        return super().sizeHint() + QSize(4, 0)  # the style sheet's padding is not all counted

    def keep_whole(self) -> None:
        """Let the neighbours give way when room is short."""
        self.setMinimumWidth(0)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Shorten a long title with an ellipsis. Qt would cut it off in mid-letter."""
        look = QStyleOptionComboBox()
        self.initStyleOption(look)
        box, field = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(box, look, field, self).width() - 2
        whole = one_line(self._items[self.currentIndex()][1], 200) if self._items else ""
        look.currentText = self.fontMetrics().elidedText(whole, Qt.TextElideMode.ElideMiddle, room)
        with QPainter(self) as painter:
            self.style().drawComplexControl(box, look, painter, self)
            self.style().drawControl(QStyle.ControlElement.CE_ComboBoxLabel, look, painter, self)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling past a list must not refit the rule

    def _activate(self) -> None:
        self.chosen.emit(self.value)


class Field(QLineEdit):
    """A line of text. `entered` fires when the user has changed it and is done."""

    entered = Signal(str)

    def __init__(self, help: str, placeholder: str = "") -> None:
        super().__init__(placeholderText=placeholder)
        explained(self, help)
        self.setMinimumWidth(48)
        self._shown = ""
        self.editingFinished.connect(self._finish)

    def show_text(self, text: str) -> None:
        """Set the text, but leave alone what the user is still typing."""
        self._shown = text
        if not self.isModified() and text != self.text():
            self.setText(text)
            self.setCursorPosition(len(text) if self.hasFocus() else 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        """End a long text with an ellipsis. Qt would cut it off unmarked, so that 1.38 read as 1.3."""
        super().paintEvent(event)
        metrics, room = self.fontMetrics(), self.rect().adjusted(6, 3, -6, -3)
        if not self.hasFocus() and metrics.horizontalAdvance(self.text()) > room.width():
            with QPainter(self) as painter:
                painter.fillRect(room, self.palette().base())
                shown = metrics.elidedText(self.text(), Qt.TextElideMode.ElideRight, room.width() - 2)
                painter.drawText(room.adjusted(2, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, shown)

    def _finish(self) -> None:
        if self.isModified():
            typed = self.text().strip()
            self.setText(self._shown)  # what stays if the entry is refused
            self.entered.emit(typed)


class Readout(QWidget):
    """Two lines of figures that change during a drag. Unlike a label, it never makes the window lay itself out."""

    def __init__(self) -> None:
        super().__init__()
        self._text = ""
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing())

    def text(self) -> str:
        return self._text

    def setText(self, text: str) -> None:
        self._text = text
        self.setToolTip(tip(text))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(self.palette().placeholderText().color())
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignTop | Qt.TextFlag.TextWordWrap, self._text)


class ElidedLabel(QLabel):
    """One line that shortens itself to fit, with the whole text as its tooltip."""

    ELISION = Qt.TextElideMode.ElideRight

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.split()))
        self.setToolTip(tip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(24, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(self.text(), self.ELISION, self.contentsRect().width())
        with QPainter(self) as painter:
            painter.drawText(self.contentsRect(), self.alignment(), shown)
