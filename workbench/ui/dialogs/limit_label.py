"""Making a label from the limits of a numeric column."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
import pyqtgraph as pg
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from algorithms.base.errors import InputError
from algorithms.base.names import class_key
from algorithms.base.phrases import counted, percent
from workbench.data.dataset import Role
from workbench.data.edits import LimitLabel, edited
from workbench.state.views.spread import Spread, spread_of
from workbench.ui import theme
from workbench.ui.class_label import ClassLabel
from workbench.ui.dialogs.base import Dialog, card
from workbench.ui.hub import Hub
from workbench.ui.plain_text import one_line
from workbench.ui.plots.overlays import Tag
from workbench.ui.plots.plot import Plot
from workbench.ui.widgets import MARGIN, Choice, ElidedLabel, enable, explained, label, push_button, row
from workbench.ui.widgets import column as stacked

SIDES = ("Lower", "Upper")
PARKED = (-0.025, 1.025)  # where the line of an absent limit waits, just beyond the readings
LIMIT_HELP = "A reading on the limit is inside. Prefixes work, as in 4.7 pF. Leave it empty for no limit on this side."
NO_LIMIT = "Type a limit, or drag one in from either edge."


class LimitLabelDialog(Dialog):
    """Makes a label from one column's limits. The fields hold the limits, and a drag types into them."""

    def __init__(self, hub: Hub, parent: QWidget | None = None, column: str | None = None) -> None:
        entry = hub.session.snapshot.entry
        assert entry is not None
        old = entry.edits.limit_label
        verb = "Change label" if old else "Make label"
        super().__init__(hub, parent, "Label from limits", verb, "Use these two classes as the label (Enter).")
        self._entry_key, self._raw, self._old = entry.key, edited(entry.raw, entry.edits.corrections), old
        if problem := hub.session.snapshot.problem:
            made = [each for each in problem.dataset.columns if each.derived]
            self._raw = replace(self._raw, columns=(*self._raw.columns, *made))
        self._spread: Spread | None = None
        self._bars: list[Any] = []
        self.lines: list[pg.InfiniteLine] = []
        numeric = [each for each in self._raw.columns if each.numeric]
        self.column = Choice("The measurement that the limits are for.", [(c.name, c.heading) for c in numeric])
        likeliest = next((c.name for role in (Role.target, Role.feature) for c in entry.raw.having(role)), None)
        self.column.show_value(column or (old.column if old else likeliest))
        self.column.chosen.connect(self._measure)
        self.limits = [explained(QLineEdit(placeholderText="none"), LIMIT_HELP) for _ in SIDES]
        named = old or LimitLabel("")
        self.names = [
            explained(QLineEdit(name), f"The class of the rows {where} the limits.")
            for name, where in ((named.inside, "inside"), (named.outside, "outside"))
        ]
        for field in (*self.limits, *self.names):
            field.textEdited.connect(self._update)
        for field in self.limits:
            field.editingFinished.connect(self._bring_into_view)
        self._units = [label(role="muted") for _ in SIDES]
        self.counts = [ClassLabel("", rank) for rank in range(2)]
        self.remark = ElidedLabel(role="muted")
        self.remove = push_button("Remove label", "Go back to the columns as they were read.", self._remove)
        self.plot = Plot("Histogram")
        self.plot.view.setMouseEnabled(y=False)
        self._lay_out()
        self.remove.setVisible(old is not None)
        self._measure(self.column.value)

    def confirm(self) -> None:
        self._edit("Label from limits", self._label())

    def _lay_out(self) -> None:
        form = QGridLayout()
        form.setSpacing(7)
        for line, (side, where) in enumerate(zip(SIDES, ("Inside", "Outside"), strict=True)):
            parts = label(f"{side} limit"), self.limits[line], self._units[line], label(f"{where} is")
            for place, part in enumerate((*parts, self.names[line], self.counts[line])):
                form.addWidget(part, line, place)
            self.limits[line].setFixedWidth(130)
            self.names[line].setFixedWidth(110)
        form.setColumnMinimumWidth(2, 56)
        form.setColumnStretch(5, 1)
        top, foot = row(label("Column"), self.column, self.remark, spacing=10), row(self.remove, None, self.buttons)
        whole = stacked(top, card(self.plot), form, self.fault, foot, margin=MARGIN, spacing=10)
        whole.setStretch(1, 1)
        self.setLayout(whole)
        self.resize(820, 520)
        self.limits[0].setFocus()

    def _measure(self, name: str) -> None:
        self._spread = None
        self.plot.show_message("")
        for field in self.limits:
            field.clear()
        self.complain("")
        enable(self.ok, NO_LIMIT)
        column = self._raw.column(name)
        self.remark.setText("The rule will not use it: it would give the answer away.")
        self.start("spread", lambda _: spread_of(column), self._show_spread, failed=self._cannot_show)

    def _cannot_show(self, error: InputError) -> None:
        self.plot.show_message(str(error))
        enable(self.ok, str(error))

    def _show_spread(self, spread: Spread) -> None:
        self._spread, ruler = spread, spread.ruler
        self.plot.begin(ruler, spread.count_ruler)
        self.lines = [self.plot.limit_line(partial(self._drag, side)) for side in range(len(SIDES))]
        for unit in self._units:
            unit.setText(one_line(ruler.scale().unit, 12))
        if self._old and self._old.column == self.column.value:
            scale = ruler.scale()
            for field, limit in zip(self.limits, (self._old.low, self._old.high), strict=True):
                field.setText("" if limit is None else scale.number(limit, abs(limit) * 1e-14))
        self._update()
        self._bring_into_view()

    def _drag(self, side: int, line: pg.InfiniteLine) -> None:
        """Follow a dragged line, to a value as round as it reads. Pushed back to its edge, the limit is gone."""
        ruler, position = self.plot.bottom.ruler, line.value()
        position = (min, max)[side](position, self.lines[1 - side].value())
        gone = (position < PARKED[0] / 2, position > (1 + PARKED[1]) / 2)[side]
        self.limits[side].setText("" if gone else ruler.scale().number(ruler.value(position), ruler.span / 1000))
        self._update()

    def _label(self) -> LimitLabel:
        if self._spread is None:
            raise InputError(NO_LIMIT)
        scale, name = self._spread.ruler.scale(), self.column.value
        low, high = (scale.parse(field.text()) if field.text().strip() else None for field in self.limits)
        inside, outside = (field.text().strip() for field in self.names)
        if low is not None and high is not None and low > high:
            raise InputError("The lower limit is above the upper one.")
        if not (inside and outside) or class_key(inside) == class_key(outside):
            raise InputError("The two classes need different names.")
        kept = self._old if self._old and self._old.column == name else LimitLabel(name)
        return msgspec.structs.replace(kept, low=low, high=high, inside=inside, outside=outside)

    def _update(self) -> None:
        if self._spread is None:
            return
        try:
            made = self._label()
        except InputError as error:
            # Half-typed text is often wrong for a moment, so nothing may move on its account.
            self.counts[0].setText("")
            self.counts[1].setText("")
            self.plot.describe(str(error))
            enable(self.ok, str(error))
            return
        enable(self.ok, NO_LIMIT if made.low is None and made.high is None else "")
        self._draw(self._spread, made)
        self._count(self._spread, made)

    def _draw(self, spread: Spread, made: LimitLabel) -> None:
        colours, ruler, tags = theme.current(), spread.ruler, []
        low, high = -math.inf if made.low is None else made.low, math.inf if made.high is None else made.high
        self.plot.remove(self._bars)
        self._bars = []
        for start, end, rank in ((low, high, 0), (-math.inf, low, 1), (high, math.inf, 1)):
            if start < spread.edges[-1] and end > spread.edges[0]:
                self._bars.append(self.plot.bars(spread.outline(start, end), colours.colour(rank)))
        for line, limit, parked in zip(self.lines, (made.low, made.high), PARKED, strict=True):
            if limit is None:
                line.setPen(self.plot.pen(colours.muted, width=1.5, dashed=True))
                line.setValue(parked)
            else:
                line.setPen(self.plot.pen(colours.text, width=1.5))
                line.setValue(min(max(ruler.position(limit), -1e3), 1e3))
                tags.append(Tag(ruler.exact_text(limit), line.value(), None, QColor(colours.text)))
        self.plot.tags.set_tags(tags)

    def _count(self, spread: Spread, made: LimitLabel) -> None:
        below, inside, above = spread.split(made.low, made.high)
        total = below + inside + above
        sides = f": {below:,} below, {above:,} above" * bool(below and above)
        self.counts[0].setText(f"{counted(inside, 'row')} ({percent(inside / total)})")
        self.counts[1].setText(f"{counted(below + above, 'row')} ({percent((below + above) / total)}){sides}")
        if made.low is None and made.high is None:
            caption = NO_LIMIT
        elif inside in (0, total):
            caption = (
                f"Every row is {one_line(made.inside if inside else made.outside)}, and a rule needs both classes."
            )
        else:
            caption = "Drag a limit to move it, or back to its edge to remove it."
        self.plot.describe(caption + f" No reading, so no class: {counted(spread.gaps, 'row')}." * bool(spread.gaps))

    def _bring_into_view(self) -> None:
        if self._spread:
            ends = [*PARKED, *(line.value() for line in self.lines)]
            self.plot.view.setXRange(min(ends), max(ends), padding=0.015)

    def _remove(self) -> None:
        self._edit("Remove label from limits", None)

    def _edit(self, name: str, made: LimitLabel | None) -> None:
        entry = self.session.snapshot.entry
        if entry is None or entry.key != self._entry_key:
            self.complain("Another data set has become the active one. Close this, and choose the data set again.")
            return
        self.accept()
        if made != entry.edits.limit_label:
            self.session.edit(name, entry.edits.with_limit_label(made))
