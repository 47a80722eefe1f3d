"""The list of columns, each with its spread and its role."""

from __future__ import annotations

import math
from collections.abc import Container
from functools import partial

import msgspec
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QActionGroup, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QMenu

from algorithms.base.phrases import counted, listed
from algorithms.expressions.curves import LEAST_SAMPLES
from workbench.data.curves import curves_are_guessed, overview
from workbench.data.dataset import Column, Dataset, Role, number_text
from workbench.data.limits import MAX_CLASSES
from workbench.data.steps.windows import is_cut
from workbench.quantities import Scale
from workbench.state.views.columns import listed_columns
from workbench.ui import theme
from workbench.ui.docks.data.lists import Listing, ListLine
from workbench.ui.hub import Hub
from workbench.ui.plain_text import one_line
from workbench.ui.widgets import add_action

ROLES = {
    Role.feature: ("&Feature", "A measurement, or a text such as a variant, that the rule may use."),
    Role.label: ("&Label", "The class of each row: what the rule is to decide."),
    Role.target: ("&Target", "A number that the rule is to predict, by regression."),
    Role.group: (
        "&Group",
        "A batch, lot or unit. Its rows are held out together, so that drift cannot flatter the rule.",
    ),
    Role.weights: ("&Weights", "For a target: how far to trust each row, as one over the variance of its reading."),
    Role.identifier: ("&Identifier", "Names a row. It is copied beside the decisions, and never learnt from."),
    Role.ignored: ("Ig&nored", "Not used at all."),
}
SPARE = "A measurement that the rule could have used, and does without."
GAP_MARK = "•"
ROLE_CELL = 2


class ColumnList(Listing):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub.session, "Columns", 3)
        self._hub = hub
        self._every: tuple[Column, ...] = ()
        self._columns: list[Column] = []  # as listed
        self._search, self._order = "", "file"
        self._spare: Container[str] = ()
        self._lengths: dict[str, int] = {}
        self._roomy = True
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.clicked.connect(self._click)

    def show_dataset(self, dataset: Dataset, spare: Container[str]) -> None:
        """List the columns. `spare` names the features that the rule does without."""
        self._every, self._spare = tuple(overview(dataset)), spare
        self._lengths = {name: len(samples) for name, samples in dataset.curves.items()}
        self._list()

    @property
    def has_gaps(self) -> bool:
        return any(column.summary.missing for column in self._every)

    def narrow(self, search: str, order: str) -> None:
        self._search, self._order = search, order
        self._list()
        self.scrollToTop()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._has_room() != self._roomy:
            self._list()

    def _has_room(self) -> bool:
        """Where the names need the room, the spread gives way to the unit alone."""
        names = self.width_of(column.name[:40] for column in self._every)
        return names + self.width_of(["±0.43 Ohm identifier ▾"]) + 24 <= self.viewport().width()

    def _list(self) -> None:
        before, self._columns = self._columns, listed_columns(self._every, self._search, self._order, self._spare)
        if [column.name for column in before] != [column.name for column in self._columns]:
            self.clearSelection()  # or it would pass to other columns
        self._roomy, colours = self._has_room(), theme.current()
        self.show_lines(
            [_line(c, self._roomy, c.name in self._spare, self._lengths.get(c.curve), colours) for c in self._columns]
        )

    def fill_menu(self, menu: QMenu, chosen: list[int]) -> None:
        columns = [self._columns[index] for index in chosen]
        if any(column.curve for column in columns):
            self._fill_curve_menu(menu, columns)
            return
        words = "" if all(column.numeric for column in columns) else "This needs a column of numbers."
        several = "Only one column can have this role." * (len(columns) > 1)
        countless = any(not column.numeric and column.summary.distinct > MAX_CLASSES for column in columns)
        obstacles = {
            Role.feature: f"Text may have {MAX_CLASSES} different values." * countless,
            Role.label: several,
            Role.target: words or several,
            Role.group: several,
            Role.weights: words or several,
        }
        roles = QActionGroup(menu)
        for role, (text, help) in ROLES.items():
            action = add_action(menu, text, help, partial(self.set_role, columns, role), obstacles.get(role, ""))
            action.setCheckable(True)
            roles.addAction(action)
            action.setChecked(all(column.role == role for column in columns))
        menu.addSeparator()
        logged = all(column.logarithm for column in columns)
        help = "For a skewed quantity, such as a leakage current. The exported rule takes the logarithm itself."
        action = add_action(menu, "Use the l&ogarithm", help, partial(self.set_logarithm, columns, not logged), words)
        action.setCheckable(True)
        action.setChecked(logged)
        help = "Correct the unit that was read, or say which codes, such as -200, mean no reading."
        entry = self.session.snapshot.entry
        made = "This column is not in the file." * any(not entry or c.name not in entry.raw.names for c in columns)
        add_action(menu, "&Unit and missing codes…", help, partial(self._correct, columns), made)
        help = "Call the rows inside this column's limits one class, and the rest another."
        add_action(menu, "&Make a label from limits…", help, partial(self._label_from, columns[0]), words or several)
        name = columns[0].name if len(columns) == 1 and columns[0].derived else None
        help = "Work a column out from others, as in P = Torque * Speed."
        add_action(menu, "&Edit the formula…" if name else "N&ew formula…", help, partial(self._write_formula, name))
        is_plain = entry and entry.origin.is_read and not self._lengths
        if is_plain and sum(column.numeric for column in self._every) >= LEAST_SAMPLES:
            help = "The columns of numbers are the samples of one curve. The rule then reads features of that curve."
            self._offer_waveform(menu, "Read each row as a wa&veform", help, True)

    def _fill_curve_menu(self, menu: QMenu, columns: list[Column]) -> None:
        for role in (Role.feature, Role.ignored):
            action = add_action(menu, *ROLES[role], partial(self.set_role, columns, role))
            action.setCheckable(True)
            action.setChecked(all(column.role == role for column in columns))
        entry = self.session.snapshot.entry
        if entry and entry.origin.is_read and not is_cut(entry.raw.read_as):
            menu.addSeparator()
            if curves_are_guessed(entry.raw):
                help = "Every method then reads features of the curve. Until you say so, only Automatic does."
                self._offer_waveform(menu, "Confirm that it is a wa&veform", help, True)
            self._offer_waveform(menu, "Read as &separate columns", "These are no samples of a curve.", False)

    def _offer_waveform(self, menu: QMenu, text: str, help: str, wanted: bool) -> None:
        add_action(menu, text, help, lambda: self._hub.reread.emit(text.replace("&", ""), {"waveform": wanted}))

    def set_role(self, columns: list[Column], role: Role) -> None:
        if entry := self.session.snapshot.entry:
            edits = entry.edits
            for column in columns:
                edits = edits.with_role(column.name, role) if column.role != role else edits
            self.session.edit("Change role", edits)

    def set_logarithm(self, columns: list[Column], wanted: bool) -> None:
        if entry := self.session.snapshot.entry:
            names = [column.name for column in columns]
            logarithms = [name for name in entry.edits.logarithms if name not in names] + names * wanted
            self.session.edit("Change logarithm", msgspec.structs.replace(entry.edits, logarithms=tuple(logarithms)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self.show_menu()
        else:
            super().keyPressEvent(event)

    def _click(self, index: QModelIndex) -> None:
        if index.column() == ROLE_CELL:
            self.show_menu(self.viewport().mapToGlobal(self.visualRect(index).bottomLeft()))

    def _correct(self, columns: list[Column]) -> None:
        from workbench.ui.dialogs.corrections import CorrectionsDialog

        CorrectionsDialog(self._hub, self, [column.name for column in columns]).open()

    def _write_formula(self, name: str | None) -> None:
        from workbench.ui.dialogs.formula import FormulaDialog

        FormulaDialog(self._hub, self, name).open()

    def _label_from(self, column: Column) -> None:
        from workbench.ui.dialogs.limit_label import LimitLabelDialog

        LimitLabelDialog(self._hub, self, column.name).open()


def _line(column: Column, roomy: bool, spare: bool, samples: int | None, colours: theme.Theme) -> ListLine:
    summary = column.summary
    if samples:
        spread = f"×{samples:,}"
    elif scale := _scale(column):
        sd = summary.sd if summary.sd > 0 else 0.0
        fine = scale if sd * scale.factor >= 0.1 else Scale.of(sd, column.unit)
        spread = f"±{fine.text(float(f'{sd:.2g}'))}" if sd else "constant"
        spread = spread if roomy and len(spread) <= 14 else one_line(column.unit, 14)
    else:
        spread = f"{summary.distinct:,}" if column.role in (Role.label, Role.group, Role.feature) else ""
    used = column.role not in (Role.ignored, Role.identifier) and not spare
    role_colour = colours.accent if used and column.role != Role.feature else colours.text if used else colours.muted
    role = "curve" if samples and column.role == Role.feature else column.role
    if summary.missing:
        spread = f"{spread * (roomy or bool(samples))} {GAP_MARK}".lstrip()
    cells = (f"ln {column.name}" if column.logarithm else column.name, spread, f"{role} ▾")
    spread_colour = colours.warning if summary.missing else colours.muted
    inks = (colours.text if used else colours.muted, spread_colour, role_colour)
    return ListLine(cells, partial(_about, column, spare, samples), inks)


def _about(column: Column, spare: bool, samples: int | None) -> str:
    summary, about = column.summary, [column.heading, SPARE if spare else ROLES[column.role][1]]
    if column.derived:
        about.append(column.derived.text)
    if column.role == Role.feature and not column.numeric:
        about.append(listed(column.coded()[1], 12))
    if scale := _scale(column):
        sd = summary.sd if summary.sd > 0 else 0.0
        low, high, mean = (scale.text(value, sd / 100) for value in (summary.min, summary.max, summary.mean))
        about += [f"From {low} to {high}", f"Mean {mean}, standard deviation {scale.text(sd)}"]
    if summary.beyond:
        about.append(f"{counted(summary.beyond, 'reading')} over or under range")
    if samples:
        return "\n".join([*about, f"A curve of {samples:,} samples", f"{counted(summary.missing, 'row')} with gaps"])
    if column.missing_codes:
        about.append(f"Read as missing: {listed([number_text(code) for code in column.missing_codes])}")
    return "\n".join([*about, counted(summary.distinct, "different value"), counted(summary.missing, "gap")])


def _scale(column: Column) -> Scale | None:
    """The SI prefix for a column. None unless it holds measurements."""
    summary = column.summary
    measured = column.role in (Role.feature, Role.target, Role.ignored) and math.isfinite(summary.max)
    return Scale.of(max(-summary.min, summary.max), column.unit) if measured else None
