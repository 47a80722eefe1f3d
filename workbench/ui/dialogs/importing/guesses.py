"""A field for each way of reading a file. An empty one shows, in grey, what was guessed."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QIcon, QKeyEvent
from PySide6.QtWidgets import QGridLayout, QLineEdit, QSizePolicy, QWidget

from algorithms.base.options import Option, describe
from resources import FOLDER
from workbench.data.options import ReadOptions
from workbench.data.steps import STEP_OPTIONS
from workbench.ui.widgets import Choice, Field, add_action, boxed, caption, column, label, popup_menu, tip

COLUMNS = 6
TREE_OPTIONS = ("missing", "transposed")  # HDF5 has no lines or separators
_MARKS = {".": "point", ",": "comma", "'": "apostrophe"}


class Suggesting(Field):
    """A field for any text, whose arrow or Down key offers the usual values."""

    def __init__(self, help: str, usual: list[str]) -> None:
        super().__init__(help)
        self._usual = usual
        arrow = self.addAction(QIcon(str(FOLDER / "icons" / "down.svg")), QLineEdit.ActionPosition.TrailingPosition)
        arrow.setToolTip(tip("The usual values. The Down key offers them too."))
        arrow.triggered.connect(self._offer)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Down:
            self._offer()
        else:
            super().keyPressEvent(event)

    def _offer(self) -> None:
        menu = popup_menu(self)
        add_action(menu, "Guess", "Find it from the file.", partial(self._pick, ""))
        menu.addSeparator()
        for value in self._usual:
            add_action(menu, caption(_MARKS.get(value, value)), "", partial(self._pick, value))
        menu.setMinimumWidth(self.width())
        menu.popup(self.mapToGlobal(QPoint(0, self.height())))

    def _pick(self, value: str) -> None:
        self.setModified(False)
        self.entered.emit(value)


class Guesses(QWidget):
    """The form of reading options. It holds no values: `edited` gives a name and its entry, or None to guess."""

    edited = Signal(str, object)

    def __init__(self) -> None:
        super().__init__()
        self.editors: dict[str, Field | Choice] = {}
        self._cells: dict[str, QWidget] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(10)
        self._grid.setVerticalSpacing(6)
        for index in range(COLUMNS):
            self._grid.setColumnStretch(index, 1)
        # What a line holds on the first row, and which lines count on the second.
        options = [option for option in describe(ReadOptions) if option.name not in ("table", *STEP_OPTIONS)]
        for index, option in enumerate(sorted(options, key=lambda option: option.kind in ("integer", "switch"))):
            self._grid.addWidget(self._cell(option), *divmod(index, COLUMNS))

    def show_options(self, given: ReadOptions, guessed: ReadOptions, is_tree: bool) -> None:
        for name, editor in self.editors.items():
            value, guess = getattr(given, name), getattr(guessed, name)
            self._cells[name].setVisible(not is_tree or name in TREE_OPTIONS)
            if isinstance(editor, Choice):
                found = "guess" if guess is None or value is not None else f"guess: {'yes' if guess else 'no'}"
                editor.offer([(None, found), (True, "yes"), (False, "no")])
                editor.show_value(value)
            else:
                editor.setPlaceholderText(_guess_text(name, guess))
                editor.show_text(_text(name, value))
        if is_tree:
            for index, name in enumerate(TREE_OPTIONS):
                self._grid.addWidget(self._cells[name], 0, index)

    def _cell(self, option: Option) -> QWidget:
        editor: Field | Choice
        if option.kind == "switch":
            editor = Choice(option.help)
            editor.chosen.connect(partial(self.edited.emit, option.name))
        else:
            editor = Suggesting(option.help, list(option.examples)) if option.examples else Field(option.help)
            editor.entered.connect(lambda typed: self.edited.emit(option.name, _value(option.name, typed)))
        editor.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        editor.setAccessibleName(option.title)
        title = label(option.title)
        title.setToolTip(tip(option.help))
        self.editors[option.name], self._cells[option.name] = editor, boxed(column(title, editor, spacing=2))
        return self._cells[option.name]


def _text(name: str, value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(value)
    text = "" if value is None else str(value)
    return _MARKS.get(text, text) if name in ("decimal", "thousands") else text


def _value(name: str, typed: str) -> str | None:
    """A lone point or comma is easily overlooked, so the two marks are shown, and may be typed, as words."""
    marks = {word: mark for mark, word in _MARKS.items()} if name in ("decimal", "thousands") else {}
    return marks.get(typed, typed) or None


def _guess_text(name: str, guess: object) -> str:
    if guess is None:
        return {"missing": "the usual ones", "hexadecimal": "column names"}.get(name, "guess")
    return f"guess: {'none' if guess == 0 else _text(name, guess)}"
