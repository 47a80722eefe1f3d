"""The full loss matrix: a cost for each true class and each decision."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableWidget, QTableWidgetItem, QWidget

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from workbench.analysis.problem import Problem
from workbench.quantities import plain_number
from workbench.ui import theme
from workbench.ui.dialogs.base import Dialog
from workbench.ui.hub import Hub
from workbench.ui.plain_text import one_line, tip
from workbench.ui.widgets import column, explained, label


class LossDialog(Dialog):
    def __init__(self, hub: Hub, parent: QWidget, problem: Problem, losses: Floats) -> None:
        super().__init__(hub, parent, "The cost of each mistake", "OK", "Use these costs.")
        self._problem = problem
        count, names = len(problem.classes), [one_line(name, 16) for name in problem.classes]
        self.table = explained(QTableWidget(count, count), "Go to a cell and type its cost. A right decision costs 0.")
        self.table.setHorizontalHeaderLabels([f"→ {name}" for name in names])
        self.table.setVerticalHeaderLabels([f"true {name}" for name in names])
        for k, name in enumerate(problem.classes):
            for heading in filter(None, (self.table.horizontalHeaderItem(k), self.table.verticalHeaderItem(k))):
                heading.setToolTip(tip(name))
        self.table.setTabKeyNavigation(False)
        for (true, decided), loss in np.ndenumerate(losses):
            item = QTableWidgetItem(f"{loss:.6g}")
            item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
            if true == decided:
                item.setBackground(QColor(theme.current().grid))
            self.table.setItem(true, decided, item)
        for header in (self.table.horizontalHeader(), self.table.verticalHeader()):
            header.moveSection(0, problem.listing_order[0])
        self.table.horizontalHeader().setMinimumSectionSize(52)
        self.table.resizeColumnsToContents()
        self.table.setCurrentCell(*problem.listing_order[:2])
        hint = label("What it costs to make each decision (across) on a row of each true class (down).", wrap=True)
        self.setLayout(column(hint, self.table, self.fault, self.buttons, margin=12, spacing=8))
        across, down = self.table.horizontalHeader(), self.table.verticalHeader()
        self.resize(min(max(across.length() + down.sizeHint().width() + 40, 380), 1100), min(down.length() + 150, 660))

    def confirm(self) -> None:
        classes, costs, losses = self._problem.classes, dict[str, float](), {}
        try:
            for i, true in enumerate(classes):
                cells = [self.table.item(i, j) for j in range(len(classes))]
                entered = {name: plain_number(cell.text()) for name, cell in zip(classes, cells, strict=True) if cell}
                # Stored as the class's usual cost and the exceptions to it, which keeps a command line short.
                mistakes = [loss for name, loss in entered.items() if name != true]
                usual = max(mistakes, key=mistakes.count)
                costs |= {true: usual} if usual != 1 else {}
                if odd := {name: loss for name, loss in entered.items() if loss != (name != true) * usual}:
                    losses[true] = odd
            settings = self.session.snapshot.settings.with_stakes(costs=costs, losses=losses)
            self._problem.policy(settings.stakes)
        except InputError as error:
            self.complain(str(error))
            return
        self.session.configure("Change costs", settings)
        self.accept()
