"""The values at which the features that are not on the plane are held."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QFormLayout, QWidget

from algorithms.base.errors import InputError
from workbench.state.views.ruler import Ruler
from workbench.ui.plain_text import one_line
from workbench.ui.widgets import ElidedLabel, Field, Popup, button, column, label, row, scrolling


class SliceDialog(Popup):
    """Sets where the other features are held. `hold` at once gets a name and its value, or None for the mean."""

    def __init__(
        self, parent: QWidget, held: Sequence[tuple[Ruler, float]], hold: Callable[[str, float | None], None]
    ) -> None:
        super().__init__(parent, "Slice through")
        self._hold = hold
        self._problem = ElidedLabel("An empty field means the mean of all rows.", "muted")
        self.fields: dict[str, Field] = {}
        form = QFormLayout()
        for ruler, value in held:
            field = self.fields[ruler.feature.name] = Field(
                f"The value of {ruler.feature.name} in the picture.", "mean"
            )
            field.show_text(ruler.text(value))
            field.entered.connect(lambda typed, ruler=ruler: self._enter(ruler, typed))
            form.addRow(label(one_line(ruler.feature.name, 30)), field)
        done = button("Close", "The values stay as they are.", self.accept)
        self.setLayout(column(scrolling(form), row(self._problem, done), margin=10))
        self.resize(400, min(110 + 32 * len(held), 480))

    def _enter(self, ruler: Ruler, typed: str) -> None:
        try:
            value = ruler.parse(typed) if typed else None
        except InputError as error:
            self._problem.setText(str(error))
            return
        if value is None or math.isfinite(value):
            self.fields[ruler.feature.name].show_text("" if value is None else ruler.text(value))
            self._hold(ruler.feature.name, value)
