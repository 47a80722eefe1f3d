"""The field in which a formula is typed. It completes names, and underlines what is wrong."""

from __future__ import annotations

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtGui import QColor, QKeyEvent, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QCompleter, QPlainTextEdit, QTextEdit

from workbench.state.views.formula import completions
from workbench.ui import theme
from workbench.ui.dialogs.base import code_font
from workbench.ui.widgets import explained

HELP = 'A name, = and arithmetic: + - * / ^ and functions. "Quotes" hold any name. P [W] = … converts the result.'
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class FormulaField(QPlainTextEdit):
    def __init__(self) -> None:
        super().__init__(placeholderText="P = Torque * Speed", tabChangesFocus=True)
        explained(self, HELP)
        self.setAccessibleName("Formula")
        self.setFont(code_font())
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 16)
        self.names: list[str] = []
        self._offers = QStringListModel(self)
        self.completer = QCompleter(self._offers, self)
        self.completer.setWidget(self)
        self.completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.completer.activated.connect(self._complete)

    def insert(self, text: str) -> None:
        self.insertPlainText(text)
        self.setFocus()

    def underline(self, span: tuple[int, int] | None) -> None:
        marks = []
        if span and (text := self.toPlainText()):
            start = min(span[0], len(text.rstrip()) - 1)  # what is missing at the end marks the last character
            cursor, look = self.textCursor(), QTextCharFormat()
            cursor.setPosition(_place(text[: max(start, 0)]))
            cursor.setPosition(_place(text[: max(span[1], start + 1)]), QTextCursor.MoveMode.KeepAnchor)
            look.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            look.setUnderlineColor(QColor(theme.current().warning))
            look.setBackground(theme.faded(theme.current().warning, 0.2))
            mark = QTextEdit.ExtraSelection()
            mark.cursor, mark.format = cursor, look
            marks.append(mark)
        self.setExtraSelections(marks)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        popup = self.completer.popup()
        assert popup is not None
        if event.key() in _ENTER or (popup.isVisible() and event.key() in (Qt.Key.Key_Tab, Qt.Key.Key_Escape)):
            event.ignore()  # for the list of completions, or else the dialog
            return
        super().keyPressEvent(event)
        offers = completions(self._before(), self.names)[1] if event.text() else []
        self._offers.setStringList(offers)
        if not offers:
            popup.hide()
            return
        place = self.cursorRect()
        place.setWidth(min(popup.sizeHintForColumn(0) + 30, 400))
        self.completer.complete(place)
        popup.setCurrentIndex(self.completer.completionModel().index(0, 0))

    def _before(self) -> str:
        cursor = self.textCursor()
        cursor.setPosition(0, QTextCursor.MoveMode.KeepAnchor)
        return cursor.selectedText()

    def _complete(self, text: str) -> None:
        before, cursor = self._before(), self.textCursor()
        begun = completions(before, self.names)[0]
        cursor.setPosition(_place(before[: len(before) - begun]), QTextCursor.MoveMode.KeepAnchor)
        cursor.insertText(text)


def _place(text: str) -> int:
    """Qt counts in UTF-16."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
