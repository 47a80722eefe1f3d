"""Each class's prior and cost, to type or to drag."""

from __future__ import annotations

import math
from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QGridLayout, QSlider, QWidget

from algorithms.base.errors import InputError
from algorithms.base.phrases import percent
from algorithms.policy import Policy
from workbench.analysis.problem import Problem
from workbench.quantities import plain_number
from workbench.state.session import Session
from workbench.ui.class_label import ClassLabel
from workbench.ui.widgets import ElidedLabel, Field, clear, column, enable, explained, label

PRIOR_HELP = (
    "How common this class is where the rule will be used, in per cent. "
    "Left empty, it is the class's share in the file, where a retested part counts once."
)
COST_HELP = (
    "What it costs to misjudge a row of this class, such as 50 for a fault that escapes against 1 for a false alarm."
)
MOST_SLIDERS = 6  # classes
STEPS = 25  # of a slider, to a factor of ten


class Slider(QSlider):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling past must not change a cost


class Amount(QWidget):
    """A field over a slider. The slider runs on the logarithm of the cost, or of the prior's odds."""

    typed = Signal(str)
    slid = Signal(float, bool)  # the ratio, and whether a drag goes on

    def __init__(self, help: str, decades: tuple[int, int], sliding: bool) -> None:
        super().__init__()
        self.field = Field(help)
        self.field.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.field.entered.connect(self.typed)
        self.slider = explained(Slider(Qt.Orientation.Horizontal), help)
        self.slider.setRange(decades[0] * STEPS, decades[1] * STEPS)
        self.slider.valueChanged.connect(self._slide)
        self.slider.sliderReleased.connect(self._release)
        self._dragging = False
        # Even hidden, the sliders of many classes would take long to style.
        self.setLayout(column(self.field, *[self.slider] * sliding, spacing=1))
        if not sliding:
            self.destroyed.connect(self.slider.deleteLater)

    def show_amount(self, text: str, automatic: str, ratio: float) -> None:
        self.field.show_text(text)
        self.field.setPlaceholderText(automatic)
        position = round(STEPS * math.log10(min(max(ratio, 1e-9), 1e9)))
        if not self.slider.isSliderDown() and abs(position - self.slider.value()) > 1:
            with QSignalBlocker(self.slider):
                self.slider.setValue(position)

    def _slide(self, position: int) -> None:
        self.slid.emit(10 ** (position / STEPS), self._dragging)
        self._dragging = self.slider.isSliderDown()

    def _release(self) -> None:
        self._dragging = False


class StakesTable(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(3)
        self._rows: tuple[tuple[str, ...], tuple[int, ...]] = ((), ())
        self.priors: dict[str, Amount] = {}
        self.costs: dict[str, Amount] = {}

    def show_policy(self, problem: Problem, policy: Policy, given_priors: set[str]) -> None:
        if (problem.classes, problem.ranks) != self._rows:
            self._build(problem)
        self.share_heading.setText("Share" if problem.sample.parts is None else "Share of parts")
        for k, name in enumerate(problem.classes):
            prior, mistakes = (
                float(policy.priors[k]),
                [loss for j, loss in enumerate(policy.losses[k].tolist()) if j != k],
            )
            given, uniform = f"{100 * prior:.4g}%" * (name in given_priors), min(mistakes) == max(mistakes)
            self.priors[name].show_amount(given, percent(prior), prior / max(1 - prior, 1e-9))
            self.costs[name].show_amount(f"{mistakes[0]:.4g}" * uniform, "varies", max(mistakes))

    def lock(self, obstacle: str) -> None:
        for amount in (*self.priors.values(), *self.costs.values()):
            enable(amount.field, obstacle)
            enable(amount.slider, obstacle)

    def _build(self, problem: Problem) -> None:
        clear(self._grid)
        self._rows, self.priors, self.costs = (problem.classes, problem.ranks), {}, {}
        self.share_heading = explained(label(role="muted"), PRIOR_HELP)
        self._grid.addWidget(self.share_heading, 0, 1)
        self._grid.addWidget(explained(label("Cost if wrong", "muted"), COST_HELP), 0, 2)
        self._grid.addWidget(ElidedLabel(problem.class_context, "muted"), 0, 0)
        sliding = len(problem.classes) <= MOST_SLIDERS
        for line, k in enumerate(problem.listing_order, 1):
            name = problem.classes[k]
            prior = self.priors[name] = Amount(PRIOR_HELP, (-3, 3), sliding)
            cost = self.costs[name] = Amount(COST_HELP, (-1, 3), sliding)
            prior.typed.connect(self._typed(name, lambda n, value: self._set_prior(n, value and value / 100)))
            prior.slid.connect(lambda odds, going, name=name: self._set_prior(name, _round_share(odds), going))
            cost.typed.connect(self._typed(name, lambda n, value: self._set_cost(n, 1.0 if value is None else value)))
            cost.slid.connect(lambda ratio, going, name=name: self._set_cost(name, float(f"{ratio:.2g}"), going))
            sign = ClassLabel(name, problem.ranks[k])
            sign.setFixedHeight(prior.field.sizeHint().height())
            self._grid.addWidget(sign, line, 0, Qt.AlignmentFlag.AlignTop)
            self._grid.addWidget(prior, line, 1)
            self._grid.addWidget(cost, line, 2)
        names = (problem.class_context, *problem.classes)
        widest = max(self.fontMetrics().horizontalAdvance(name[:40]) for name in names)
        for place, stretch in enumerate((min(max(widest + 20, 60), 140), 80, 80)):
            self._grid.setColumnStretch(place, stretch)

    def _typed(self, name: str, take: Callable[[str, float | None], None]) -> Callable[[str], None]:
        def enter(text: str) -> None:
            try:
                take(name, plain_number(text.removesuffix("%")) if text else None)
            except InputError as error:
                self._session.refuse(str(error))

        return enter

    def _set_prior(self, name: str, prior: float | None, continuing: bool = False) -> None:
        if prior is not None and not 0 < prior < 1:
            raise InputError(f"The share of {name} must be between 0% and 100%, not {100 * prior:g}%.")
        settings = self._session.snapshot.settings.with_prior(name, prior, self._rows[0])
        self._session.configure("Change share", settings, continuing=continuing)

    def _set_cost(self, name: str, cost: float, continuing: bool = False) -> None:
        settings = self._session.snapshot.settings.with_cost(name, cost)
        self._session.configure("Change cost", settings, continuing=continuing)


def _round_share(odds: float) -> float:
    """Two digits of the share or, near one, of what it leaves."""
    lesser = float(f"{min(odds, 1) / (1 + odds):.2g}")
    return lesser if odds < 1 else round(1 - lesser, 9)
