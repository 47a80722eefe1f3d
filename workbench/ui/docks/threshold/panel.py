"""The plot along one line, its limits, and making them the rule."""

from __future__ import annotations

import math
from typing import Self

import numpy as np
from PySide6.QtGui import QColor

from algorithms.assess.metrics import risk_of
from algorithms.base.phrases import counted, shares_lost
from algorithms.checklist.lines import FeatureLimit
from algorithms.linear.threshold import likeliest_winners
from algorithms.models.line import Intervals, Line
from algorithms.policy import Policy
from workbench.analysis.checklists import lines_in, with_lines
from workbench.analysis.wording import counts_errors, fault_class, misses_text, passing_class, risk_number, risk_text
from workbench.state.snapshot import Snapshot
from workbench.state.views.cases import case_in_words, spec_in_words, why_no_limits
from workbench.state.views.checklist import AS_IT_IS, OUTDATED, Spot, with_bounds
from workbench.state.views.threshold import RULE, Along, LineRequest, Scene, lines_on_offer, scene_of
from workbench.ui import theme
from workbench.ui.cloud_panel import class_keys, legend_order, row_keys
from workbench.ui.docks.threshold.limits import LimitEditor
from workbench.ui.hub import Hub
from workbench.ui.panel import PlotPanel
from workbench.ui.plain_text import one_line
from workbench.ui.plots.header import Key
from workbench.ui.plots.threshold import Drawing
from workbench.ui.widgets import Choice, Readout, button, column, controls, enable

CUTS = (
    ("normal", "Normal curves"),
    ("equal-variance", "Equal spreads"),
    ("kernel", "Smoothed rows"),
    ("midpoint", "Midway"),
)
CUT_HELP = (
    "Where the limits go: where the weighted normal curves cross; the same with one spread for all classes; "
    "where smoothed histograms cross; or midway between the centres, whatever the costs."
)
MOST_TICKS = 500


class ThresholdPanel(PlotPanel):
    title = "Threshold"
    shows_measured = True

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.along = Choice("What to put limits on: one feature, or one combination of them all.")
        self.cut = Choice(CUT_HELP, CUTS)
        self.cut.keep_whole()
        self.limits = LimitEditor(self.plot)
        self.readout = Readout()
        self.reset = button("Reset", "Put the limits back where they were found.", self._reset, "quiet")
        self.use = button("Use as rule", "Make these limits the rule.", self._use_as_rule)
        self.scene: Scene | None = None
        self._along: Along | None = None
        self._by_hand: Intervals | None = None
        self._drawing: Drawing | None = None
        self._marks: list[object] = []
        self.plot.view.setMouseEnabled(y=False)
        self.along.chosen.connect(self._choose)
        self.cut.chosen.connect(lambda: self._choose(self.along.value))
        self.limits.moved.connect(self._move)
        self.limits.settled.connect(self._change_line)
        hub.limit_chosen.connect(lambda spot: self._choose(("line", spot)))
        self.limits.refused.connect(self.session.refuse)
        above, below = controls(self.along, self.cut, None), controls(self.limits, self.reset, self.use)
        self.setLayout(column(above, self.plot, controls(self.readout), below, spacing=0))

    @property
    def intervals(self) -> Intervals | None:
        """The limits on show."""
        return self._by_hand or (self.scene.found if self.scene else None)

    def show_feature(self, name: str) -> None:
        self._choose(("feature", name))

    @property
    def spot(self) -> Spot | None:
        """The checklist's limit that is on show, if one is."""
        return self.scene.along[1] if self.scene and self.scene.along[0] == "line" else None

    def take_choices(self, other: Self) -> None:
        self._along = other._along
        self.cut.show_value(other.cut.value)

    def watched(self, snapshot: Snapshot) -> tuple[object, ...]:
        return snapshot.problem, snapshot.classifier or snapshot.busy, snapshot.selection

    def present(self, snapshot: Snapshot) -> None:
        problem, rule = self.problem_to_draw(), snapshot.classifier
        if problem is None:
            return
        if rule is None and snapshot.busy and problem.label:
            return
        offered = lines_on_offer(problem, rule)
        own = [each for each, _ in offered if each[0] in ("rule", "line")]
        along = self._along if self._along in dict(offered) else next(iter(own), None)
        self.along.offer(offered)
        enable(self.cut, "The rule's own cut is chosen in the Rule dock." if along == RULE else "")
        request = LineRequest(problem, along, self.cut.value, rule.fitted if rule and along in own else None)
        known = self.scene if self.scene and self.scene.request == request else None
        truth = snapshot.truth
        self.compute(
            lambda monitor: scene_of(request, known, rule, truth, monitor), self._draw, queue=known is not None
        )

    def say(self, message: str) -> None:
        self.scene = self._drawing = self._by_hand = None
        self._show_intervals()
        super().say(message)

    def _choose(self, along: Along) -> None:
        self._along, self._by_hand = along, None
        self.present_again()

    def _reset(self) -> None:
        self._by_hand = None
        self._show_intervals()

    def _move(self, intervals: Intervals) -> None:
        if self.spot is not None and self.intervals and len(intervals.limits) == len(self.intervals.limits):
            self._by_hand = intervals
            self._show_intervals()
        elif self.spot is not None:
            self.session.refuse("To add a limit to a line or take one away, use the table in Checklist.")
        elif self.scene and (profile := self.scene.profile).densities is not None:
            winners = intervals.winners or likeliest_winners(intervals.limits, profile.ordered, profile.densities)
            self._by_hand = Intervals(intervals.limits, winners)
            self._show_intervals()

    def _draw(self, scene: Scene) -> None:
        problem, profile, old = scene.request.problem, scene.profile, self.scene
        is_alike = old and old.profile.ruler == profile.ruler and old.request.problem.classes == problem.classes
        is_alike = is_alike and old and np.array_equal(old.profile.classes, profile.classes)  # winners count these
        if not is_alike or (old and scene.along[0] == "line" and old.request != scene.request):
            self._by_hand = None
        self.scene = scene
        self.along.show_value(scene.along)
        every = class_keys(problem)
        keys = [every[k] for k in profile.classes] if problem.label or scene.policy else []
        weights = scene.policy.weights if scene.policy else np.array([len(own) for own in profile.ordered], float)
        if self.spot is not None and problem.label:  # only some of each class's rows are on show
            weights = weights * [len(own) for own in profile.ordered] / np.maximum(problem.sample.counts, 1)
        bar_keys = keys if problem.label else row_keys(problem)
        is_priced = not (scene.is_spec and scene.policy and counts_errors(scene.policy))
        self._drawing = Drawing(self.plot, profile, keys, bar_keys, weights, is_priced)
        self._drawing.draw_classes()
        for limit in scene.true:
            self.plot.curve("", [limit, limit], [0, 1], QColor(theme.current().truth), 2.4)
        for limit in filter(math.isfinite, scene.spec):
            self.plot.curve("", [limit, limit], [0, 0.86], QColor(theme.current().warning), 1.6, dashed=True)
        self._draw_selection(scene)
        self.limits.draw(self.intervals or Intervals((), (None,)))
        self._show_intervals()

    def _draw_selection(self, scene: Scene) -> None:
        rows, sample = self.snapshot.selection, scene.request.problem.sample
        if scene.request.problem is self.snapshot.problem and len(rows):
            rows = rows[:: len(rows) // MOST_TICKS + 1]
            chosen = rows if sample.rows is None else np.flatnonzero(np.isin(sample.rows, rows))
            values = scene.profile.values[chosen]
            ink = QColor(theme.current().text)
            self.plot.curve("", np.repeat(values, 2), np.tile([0, 0.06], len(values)), ink, 1.5, connect="pairs")

    def _show_intervals(self) -> None:
        scene, intervals = self.scene, self.intervals
        self.plot.remove(self._marks)
        for part in (self.cut, self.limits, self.readout, self.reset, self.use):
            part.setVisible(intervals is not None and (self.spot is None or part in (self.limits, self.readout)))
        if not (scene and self._drawing):
            return
        problem, keys = scene.request.problem, list(self._drawing.keys)
        if intervals is None or scene.policy is None:
            words = why_no_limits(problem, scene.profile)
            self.plot.describe(spec_in_words(scene.spec, scene.profile.ruler) or words, keys + _spec_keys(scene))
            return
        self._marks = self._drawing.draw_intervals(intervals)
        self.limits.show_limits(intervals)
        names, colours = tuple(key.text for key in keys), theme.current()
        if self.spot is not None:
            self.plot.describe("The rows that this limit decides.", legend_order(keys, problem))
            self.readout.setText(self._taken(scene, scene.policy, intervals, names) if problem.label else "")
            return
        case = case_in_words(
            intervals, [one_line(name, 24) for name in names], scene.profile.ruler, intervals == scene.best
        )
        legend = [*legend_order(keys, problem), Key("cost of errors", theme.faded(colours.muted, 0.6), "area")]
        if scene.spec:
            own = "" if scene.is_spec and not self._by_hand else f" {case}"
            case, legend = spec_in_words(scene.spec, scene.profile.ruler) + own, legend[:-1] + _spec_keys(scene)
        self.plot.describe(case, legend + [Key("true limit", QColor(colours.truth))] * bool(scene.true))
        self.readout.setText(self._figures(scene, scene.policy, intervals, names) if problem.label else "")
        enable(self.reset, "" if self._by_hand else "The limits have not been moved.")
        enable(self.use, self._obstacle(scene, intervals))

    def _figures(self, scene: Scene, policy: Policy, intervals: Intervals, names: tuple[str, ...]) -> str:
        confusion = scene.profile.confusion(intervals, policy)
        good, shown = passing_class(self.snapshot.classifier), scene.profile.classes.tolist()
        passing = shown.index(good) if good in shown else None
        if scene.is_spec and len(names) == 2:  # one test of many is not meant to catch every fault
            stopped = confusion[:, fault_class(names, policy, passing)].tolist()
            taken = shares_lost(names, stopped, confusion.sum(axis=1).tolist())
            return f"Of the rows with this reading, these limits stop {taken or 'none'}."
        risk = "costs " * (not counts_errors(policy)) + risk_text(risk_of(confusion, policy), policy)
        if scene.best and intervals != scene.best:
            least = risk_of(scene.profile.confusion(scene.best, policy), policy)
            risk += f" ({risk_number(least, policy)} at the crossings)"
        misses = misses_text(tuple(one_line(name, 24) for name in names), confusion, policy, passing)
        gaps = scene.profile.gaps
        rows = f"Without {counted(gaps, 'row')} with gaps" if gaps else "On these rows"
        return f"{rows}: {misses}; {risk}."

    def _taken(self, scene: Scene, policy: Policy, intervals: Intervals, names: tuple[str, ...]) -> str:
        lines, confusion = lines_in(self.snapshot.classifier), scene.profile.confusion(intervals, policy)
        if self.spot is None or self.spot.line >= len(lines):
            return ""
        taken = shares_lost(names, confusion[:, lines[self.spot.line].verdict].tolist(), confusion.sum(axis=1).tolist())
        return f"Of these rows, it takes {taken or 'none'}."

    def _options(self, scene: Scene) -> dict[str, object] | None:
        """The options of the method `threshold` that give this line, if any do."""
        kind, name = scene.along
        if kind != "rule":
            return {"feature" if kind == "feature" else "direction": name, "cut": scene.request.cut}
        rule, settings = self.snapshot.classifier, self.snapshot.settings
        own = settings.options.get("threshold", {}) if rule and rule.method == "threshold" else None
        line = scene.request.scorer.model if scene.request.scorer and not scene.request.scorer.learnt else None
        if isinstance(line, Line) and line.direction.is_plain:
            return {"feature": scene.profile.ruler.feature.name, "cut": (own or {}).get("cut", "normal")}
        return own if self.snapshot.entry and not self.snapshot.entry.applied else None

    def _obstacle(self, scene: Scene, intervals: Intervals) -> str:
        if (scene.along == RULE or scene.is_spec) and not self._by_hand:
            return "These limits are the rule already."
        if scene.request.problem is not self.session.snapshot.problem:
            return "Each fit chooses its own features of a waveform. For limits on one, use the method Threshold."
        if self._options(scene) is None:
            return "This score belongs to another method. Choose a feature or a combination to set limits on."
        if not scene.request.problem.label or None in intervals.winners:
            return "Limits need labelled rows, and a class for every stretch."
        return ""

    def _change_line(self) -> None:
        """A checklist's limit takes effect at once."""
        spot, by_hand, snapshot = self.spot, self._by_hand, self.snapshot
        rule, problem = snapshot.classifier, snapshot.problem
        if spot is None or not (
            by_hand and rule and problem and self.scene and self.scene.request.scorer is rule.fitted
        ):
            return
        is_applied = bool(snapshot.entry and snapshot.entry.applied)
        if is_applied or not snapshot.stands_by(rule):
            self.session.refuse(AS_IT_IS if is_applied else OUTDATED)
            self._reset()
            return
        lines = lines_in(rule)
        bounds = lines[spot.line].bounds[spot.part]
        ends = [side for side in ("low", "high") if math.isfinite(getattr(bounds, side))]
        moved = FeatureLimit(bounds.feature, **dict(zip(ends, by_hand.limits, strict=True)))
        settings = with_lines(snapshot.settings, problem, rule, with_bounds(lines, spot, moved))
        self.session.configure("Change limit", settings)

    def _use_as_rule(self) -> None:
        scene, by_hand = self.scene, self._by_hand
        if scene is None or (options := self._options(scene)) is None:
            return
        if by_hand:
            ruler, names = scene.profile.ruler, [scene.request.problem.classes[k] for k in scene.profile.classes]
            options = options | {
                "limits": [float(f"{ruler.reading(limit):.15g}") for limit in by_hand.limits],
                "winners": [names[k] for k in by_hand.winners if k is not None],
            }
        self._along = self._by_hand = None
        self.session.configure("Use limits as rule", self.snapshot.settings.with_method("threshold", options))
        self.present_again()


def _spec_keys(scene: Scene) -> list[Key]:
    return [Key("spec limit", QColor(theme.current().warning), "dashed")] * bool(scene.spec)
