"""A field for each way of reading a file. An empty one shows, in grey, what was guessed."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QIcon, QKeyEvent
from PySide6.QtWidgets import QGridLayout, QLineEdit, QSizePolicy, QWidget

from algorithms.base.options import Option, describe
from resources import FOLDER
from workbench.analysis.spelling import escaped
from workbench.data.dataset import number_text
from workbench.data.options import ReadOptions
from workbench.data.steps import STEP_OPTIONS
from workbench.data.steps.long_log import COLUMN_OPTIONS
from workbench.state.views.importing import TrialRead, idle_options
from workbench.ui.plain_text import caption, tip
from workbench.ui.widgets import Choice, Field, add_action, boxed, column, label, popup_menu

COLUMNS = 6
COLUMN_FIELDS = (*COLUMN_OPTIONS, "one_hot", "join_key")
NONE, MOST_SUGGESTED = "(none)", 60
_MARKS = {".": "point", ",": "comma", "'": "apostrophe"}


class Suggesting(Field):
    """A field for any text, whose arrow or Down key offers the usual values."""

    def __init__(self, help: str, usual: list[str]) -> None:
        super().__init__(help)
        self.usual = usual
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
        for value in self.usual:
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
        # What a line holds on the first row, and which lines count on the second. The table steps follow.
        options = [option for option in describe(ReadOptions) if option.name != "table"]
        options.sort(key=lambda option: 2 if option.name in STEP_OPTIONS else option.kind in ("integer", "switch"))
        for index, option in enumerate(options):
            self._grid.addWidget(self._cell(option), *divmod(index, COLUMNS))

    def show_options(self, given: ReadOptions, reading: TrialRead) -> None:
        guessed, hidden = reading.read_as, idle_options(given, reading)
        for index, name in enumerate(name for name in self.editors if name not in hidden):
            self._grid.addWidget(self._cells[name], *divmod(index, COLUMNS))
        for name, editor in self.editors.items():
            value, guess = getattr(given, name), getattr(guessed, name)
            self._cells[name].setVisible(name not in hidden)
            if isinstance(editor, Choice):
                guess = bool(guess) if name in STEP_OPTIONS else guess
                found = "guess" if guess is None or value is not None else f"guess: {'yes' if guess else 'no'}"
                editor.offer([(None, found), (True, "yes"), (False, "no")])
                editor.show_value(value)
            else:
                editor.setPlaceholderText(_guess_text(name, guess))
                editor.show_text(_text(name, value))
            if isinstance(editor, Suggesting) and name in COLUMN_FIELDS:
                spelt = str if _takes_one(name) else _listed_name
                editor.usual = [NONE, *map(spelt, reading.names[:MOST_SUGGESTED])]

    def _cell(self, option: Option) -> QWidget:
        editor: Field | Choice
        if option.kind == "switch":
            editor = Choice(option.help)
            editor.chosen.connect(partial(self.edited.emit, option.name))
        else:
            suggests = option.examples or option.name in COLUMN_FIELDS
            editor = Suggesting(option.help, list(option.examples)) if suggests else Field(option.help)
            editor.entered.connect(lambda typed: self.edited.emit(option.name, _value(option.name, typed)))
        editor.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        editor.setAccessibleName(option.title)
        title = label(option.title)
        title.setToolTip(tip(option.help))
        self.editors[option.name], self._cells[option.name] = editor, boxed(column(title, editor, spacing=2))
        return self._cells[option.name]


def _takes_one(name: str) -> bool:
    return any(option.name == name and option.kind == "text" for option in describe(ReadOptions))


def _listed_name(name: str) -> str:
    """A name as it is typed in a list, where a bare comma would cut it in two."""
    return escaped(name) if "," in name or "\\" in name else name


def _text(name: str, value: object) -> str:
    if name in COLUMN_FIELDS and value in ("", ()):
        return NONE
    if isinstance(value, tuple):
        return ", ".join(map(_listed_name, value))
    if isinstance(value, float):
        return number_text(value)
    text = "" if value is None else str(value)
    return _MARKS.get(text, text) if name in ("decimal", "thousands") else text


def _value(name: str, typed: str) -> object:
    """A lone point or comma is easily overlooked, so the two marks are shown, and may be typed, as words."""
    if name in COLUMN_FIELDS and typed == NONE:
        return "" if _takes_one(name) else ()
    marks = {word: mark for mark, word in _MARKS.items()} if name in ("decimal", "thousands") else {}
    return marks.get(typed, typed) or None


def _guess_text(name: str, guess: object) -> str:
    if guess is None:
        return {"missing": "the usual ones", "hexadecimal": "column names", "retests": "all"}.get(name, "guess")
    return f"guess: {'none' if guess == 0 else _text(name, guess)}"
