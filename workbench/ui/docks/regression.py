"""For a numeric target: the fitted curve or fitted against measured, the residuals, and the coefficients."""

from __future__ import annotations

from typing import Self

import numpy as np
from PySide6.QtGui import QColor

from algorithms.base.arrays import Floats
from algorithms.base.monitor import Monitor
from algorithms.regression.rule import Regression
from workbench.analysis.kinds.regression import coefficient_table
from workbench.analysis.problem import Problem
from workbench.state.snapshot import NO_ROWS, Snapshot, why_no_rule
from workbench.state.views.cloud import Cloud
from workbench.state.views.residuals import (
    FITTED,
    ROW,
    fitted_cloud,
    fitted_curve,
    interval_outline,
    measured_cloud,
    residual_cloud,
    residual_trend,
)
from workbench.ui import theme
from workbench.ui.cloud_panel import CloudPanel
from workbench.ui.hub import Hub
from workbench.ui.panel import Panel
from workbench.ui.plots.header import Key
from workbench.ui.rich_text import RichText, paragraph, table
from workbench.ui.widgets import Choice, column, controls

LONGEST_TERM = 120  # letters


def _regression(snapshot: Snapshot) -> Regression | None:
    """The regression on show, as it stood in the replayed step if there is one."""
    return rule if isinstance(rule := snapshot.replayed, Regression) else None


def _has_target(snapshot: Snapshot) -> bool:
    applied = snapshot.entry.applied if snapshot.entry else None
    if applied:
        return isinstance(applied.stored.rule, Regression)
    return snapshot.problem is not None and snapshot.problem.target is not None


def _drifts(snapshot: Snapshot) -> bool:
    return bool(snapshot.outcome and snapshot.outcome.accuracy and snapshot.outcome.accuracy.drift)


def _band_keys(rule: Regression) -> list[Key]:
    return [Key("95% interval", theme.faded(theme.current().text, 0.7), "dashed")] * bool(rule.band)


class _RegressionCloud(CloudPanel):
    @classmethod
    def suits(cls, snapshot: Snapshot) -> bool:
        return _has_target(snapshot)

    def watched(self, snapshot: Snapshot) -> tuple[object, ...]:
        return (snapshot.outcome.rule, snapshot.frame) if snapshot.outcome else (snapshot.phase, snapshot.entry)

    def present(self, snapshot: Snapshot) -> None:
        rule, problem = _regression(snapshot), snapshot.problem
        if rule and problem and len(problem.sample):
            # A replay keeps the axes of the finished rule, so that the points can be seen to move.
            self._compute(rule, problem, self.cloud if snapshot.frame else None)
        elif not (snapshot.busy and self.cloud):
            self.say(why_no_rule(snapshot) if rule is None else "There is no row to draw.")

    def _compute(self, rule: Regression, problem: Problem, frame_of: Cloud | None) -> None:
        raise NotImplementedError

    def _ring_outliers(self) -> list[Key]:
        rows, colour = (
            self.snapshot.outcome.fitted.outliers if self.snapshot.outcome else NO_ROWS,
            QColor(theme.current().warning),
        )
        self.ring("outliers", rows, colour, width=1.6)
        return [Key("set aside", colour, "ring")] * bool(len(rows))

    def _caption(self, usual: str) -> str:
        return self.snapshot.frame.caption if self.snapshot.frame else usual


class FittedPanel(_RegressionCloud):
    title = "Fitted against measured"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.setLayout(column(self.plot))

    def _compute(self, rule: Regression, problem: Problem, frame_of: Cloud | None) -> None:
        def draw(cloud: Cloud) -> None:
            ink = theme.faded(theme.current().text, 0.7)
            self.show_cloud(cloud, problem)
            ends = cloud.x.value(np.array([-3.0, 4.0]))
            if problem.target:
                self.plot.curve("", ends, ends, ink, 1.2)
            self.plot.describe(
                self._caption(""), [Key("a perfect fit", ink)] * bool(problem.target) + self._ring_outliers()
            )

        self.compute(lambda monitor: fitted_cloud(rule, problem, frame_of, monitor), draw, queue=frame_of is not None)


class CurvePanel(_RegressionCloud):
    """The fit drawn through the readings themselves, where there is only one feature."""

    title = "Fitted curve"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.setLayout(column(self.plot))

    @classmethod
    def suits(cls, snapshot: Snapshot) -> bool:
        problem = snapshot.problem
        if not (_has_target(snapshot) and problem and problem.target):
            return False
        return len(problem.features) == 1 and not (problem.features[0].categories or problem.features[0].formula)

    def _compute(self, rule: Regression, problem: Problem, frame_of: Cloud | None) -> None:
        def draw(cloud: Cloud) -> None:
            ink, (xs, (ys, *ends)) = QColor(theme.current().text), fitted_curve(rule, cloud.x)
            self.show_cloud(cloud, problem)
            curves = [self.plot.curve("fitted", xs, ys, ink, 1.6)]
            curves += [self.plot.curve("", xs, end, theme.faded(ink, 0.5), 1, dashed=True) for end in ends if rule.band]
            self.layer("fit", curves)
            self.plot.describe(self._caption(""), [Key("the fit", ink), *_band_keys(rule), *self._ring_outliers()])

        self.compute(lambda _: frame_of or measured_cloud(rule, problem), draw, queue=frame_of is not None)


class ResidualsPanel(_RegressionCloud):
    title = "Residuals"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.against = Choice("What to draw the residuals against. Any pattern is something that the rule misses.")
        self._was_chosen = False
        self.against.chosen.connect(self._choose)
        self.setLayout(column(controls(self.against, None), self.plot, spacing=2))

    def take_choices(self, other: Self) -> None:
        self.against.choose(other.against.value)
        self._was_chosen = other._was_chosen

    def watched(self, snapshot: Snapshot) -> tuple[object, ...]:
        return *super().watched(snapshot), _drifts(snapshot)

    def _choose(self) -> None:
        self._was_chosen = True
        self.present_again()

    def _compute(self, rule: Regression, problem: Problem, frame_of: Cloud | None) -> None:
        features = [(j, f"against {feature.name}") for j, feature in enumerate(problem.features)]
        self.against.offer([(FITTED, "against the fitted value"), (ROW, "against time (the row number)"), *features])
        if not self._was_chosen:
            self.against.show_value(ROW if _drifts(self.snapshot) else FITTED)
        against = self.against.value

        def work(monitor: Monitor) -> tuple[Cloud, tuple[Floats, Floats], tuple[Floats, Floats] | None]:
            cloud = residual_cloud(rule, problem, against, frame_of, monitor)
            return (
                cloud,
                interval_outline(rule, problem, against, monitor),
                residual_trend(cloud) if against == ROW else None,
            )

        def draw(found: tuple[Cloud, tuple[Floats, Floats], tuple[Floats, Floats] | None]) -> None:
            cloud, (places, halves), trend = found
            ink, keys = QColor(theme.current().text), _band_keys(rule)
            self.show_cloud(cloud, problem)
            self.plot.curve("", cloud.x.value(np.array([-3.0, 4.0])), [0, 0], theme.faded(ink, 0.7), 1.2)
            for side in (halves, -halves):
                self.plot.curve("", places, side, theme.faded(ink, 0.5), 1, dashed=True)
            if trend:
                self.plot.curve("mean of a stretch", *trend, theme.current().colour(1), 2.2)
                keys.append(Key("mean of a stretch", theme.current().colour(1)))
            caption = self._caption("Measured minus fitted: a good fit leaves no pattern.")
            self.plot.describe(caption, keys + self._ring_outliers())

        self.compute(work, draw, queue=frame_of is not None)


class CoefficientsPanel(Panel):
    title = "Coefficients"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.text = RichText("The coefficients, with their standard errors.")
        self.setLayout(column(self.text))

    @classmethod
    def suits(cls, snapshot: Snapshot) -> bool:
        return _has_target(snapshot)

    def watched(self, snapshot: Snapshot) -> tuple[object, ...]:
        return snapshot.outcome or snapshot.phase, snapshot.frame

    def present(self, snapshot: Snapshot) -> None:
        if (rule := _regression(snapshot)) and not rule.polynomial:
            advice = "For an equation, set “Kinds of rule” to compact under Automatic."
            self.text.show_html(paragraph(f"This rule is a network, which has no coefficients. {advice}", "muted"))
        elif rule:
            # With spaces, a long product wraps between its factors.
            rows = [[term.replace("·", " · "), *cells] for term, *cells in coefficient_table(rule)]
            hint = "A coefficient within twice its standard error of zero may well be zero."
            hints = paragraph(hint, "muted") * bool(np.isfinite(rule.standard_errors).any())
            self.text.show_html(table(rows, left=(0, 3), letters=LONGEST_TERM) + hints)
        else:
            self.text.show_html(paragraph(why_no_rule(snapshot), "muted"))
