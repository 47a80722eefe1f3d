"""The plot of a plane through the features, coloured by the rule's decision."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
from PySide6.QtGui import QColor

from algorithms.base.arrays import Floats, Ints
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import listed
from algorithms.policy import Decisions
from algorithms.rules.rule import Rule
from algorithms.synthetic import Truth
from workbench.analysis.outcome import Outcome
from workbench.analysis.problem import Problem
from workbench.state.refitting import SETTLING_TIME
from workbench.state.snapshot import NO_ROWS, Snapshot, why_no_rule
from workbench.state.views.checklist import Spot, plane_of
from workbench.state.views.cloud import Cloud, feature_cloud
from workbench.state.views.ellipses import Plane, model_ellipses
from workbench.state.views.planes import Pair, centres_and_rulers, telling_pair
from workbench.state.views.regions import Regions, Slice, regions, true_boundary
from workbench.state.views.ruler import Ruler
from workbench.ui import theme
from workbench.ui.cloud_panel import CloudPanel, class_keys, legend_order, picture, rgb
from workbench.ui.docks.regions.slice_dialog import SliceDialog
from workbench.ui.hub import Hub
from workbench.ui.option_form import with_entry
from workbench.ui.plain_text import one_line
from workbench.ui.plots.ellipses import draw_ellipses
from workbench.ui.plots.header import Key
from workbench.ui.plots.pair_choice import PairChoice
from workbench.ui.widgets import boxed, button, column, controls, enable

MOST_REPLAYED_ROWS = 50_000  # are judged again at each step of a replay


@dataclass(frozen=True)
class PlaneRequest:
    """All that the rows on the drawn plane depend on."""

    problem: Problem
    columns: tuple[int, ...]
    pair: Pair | None  # None is the pair that separates best


@dataclass(frozen=True, eq=False)
class Ground:
    """The rows on the chosen plane. They stay the same while costs change or the view moves."""

    request: PlaneRequest
    pair: Pair
    cloud: Cloud
    centres: Floats
    rulers: list[Ruler]

    @staticmethod
    def of(request: PlaneRequest, monitor: Monitor) -> Ground:
        pair = request.pair or telling_pair(request.problem, request.columns, monitor)
        return Ground(request, pair, feature_cloud(request.problem, *pair), *centres_and_rulers(request.problem))

    @property
    def hidden(self) -> list[int]:
        return [j for j in self.request.columns if j not in self.pair]


class RegionsPanel(CloudPanel):
    title = "Decision regions"
    shows_measured = True

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.pair = PairChoice()
        self.slice = button("Slice…", "Choose the values at which the other features are held.", self._ask, "quiet")
        self.painted: Rule | None = None  # the rule that the picture shows
        self._ground: Ground | None = None
        self._held: dict[str, float] = {}
        self._spot: Spot | None = None  # of a checklist, as selected in its table
        hub.limit_chosen.connect(self._follow)
        self.pair.changed.connect(self.present_again)
        self.plot.moved.connect(self._paint)
        self._controls = boxed(controls(self.pair, None, self.slice))
        self.setLayout(column(self._controls, self.plot, spacing=2))

    def take_choices(self, other: Self) -> None:
        self._held = dict(other._held)
        self.pair.take_choices(other.pair)

    def watched(self, snapshot: Snapshot) -> tuple[object, ...]:
        return (snapshot.outcome, snapshot.frame) if snapshot.outcome else (snapshot.phase, snapshot.entry)

    def present(self, snapshot: Snapshot) -> None:
        rule, problem = snapshot.classifier, snapshot.problem
        if rule is None or problem is None or not len(problem.sample):
            if not (snapshot.busy and self.cloud):
                self.say(why_no_rule(snapshot) if rule is None else "There is no row to draw.")
            return
        pair = self.pair.wanted(problem) or plane_of(problem, rule, self._spot)
        request = PlaneRequest(problem, rule.fitted.columns, pair)
        if self._ground and self._ground.request == request:
            self._lay(self._ground)
        else:
            self.compute(lambda monitor: Ground.of(request, monitor), self._lay)

    def say(self, message: str) -> None:
        self._ground = self.painted = None
        self._controls.hide()
        self.session.jobs.drop((self, "regions"))
        self.session.jobs.drop((self, "rings"))
        super().say(message)

    def _follow(self, spot: Spot) -> None:
        self._spot = spot
        self.present_again()

    def _lay(self, ground: Ground) -> None:
        self.session.jobs.drop(self)
        if self._ground is None or self._ground.request.problem.features != ground.request.problem.features:
            self._held = {}
        self._ground = ground
        self._controls.show()
        self.pair.show_pair(ground.request.problem, ground.pair)
        enable(self.slice, "" if ground.hidden else "The plane holds every feature that the rule uses.")
        self.show_cloud(ground.cloud, ground.request.problem)
        self._paint()
        self._ring_errors()

    def _current(self) -> tuple[Ground, Outcome, Rule] | None:
        """What to draw now, or None if it is outdated. During a replay the rule is that of the step on show."""
        ground, snapshot, rule = self._ground, self.snapshot, self.snapshot.replayed
        if not (ground and isinstance(rule, Rule) and snapshot.outcome and ground.request.problem is snapshot.problem):
            return None
        return ground, snapshot.outcome, rule

    def _through(self, ground: Ground) -> Floats:
        names = ground.request.problem.sample.features
        return np.array([self._held.get(name, centre) for name, centre in zip(names, ground.centres, strict=True)])

    def _paint(self) -> None:
        if (current := self._current()) is None:
            return
        ground, _, rule = current
        plane = Slice(ground.cloud.x, ground.cloud.y, ground.pair, self._through(ground))
        box, size, truth = self.box, self.pixels, self.snapshot.truth
        colours, hatch = [rgb(key.colour) for key in class_keys(ground.request.problem)], QColor(theme.current().muted)

        def work(monitor: Monitor) -> tuple[Regions, Floats | None]:
            true = true_boundary(truth, rule.policy, plane, box, size) if isinstance(truth, Truth) else None
            return regions(rule.scorer, rule.policy, plane, box, size, colours, rgb(hatch), monitor), true

        self.session.jobs.start((self, "regions"), work, lambda found: self._draw(ground, rule, *found), queue=True)

    def _draw(self, ground: Ground, rule: Rule, found: Regions, true: Floats | None) -> None:
        if ground is not self._ground:
            return
        colours, problem, frame = theme.current(), ground.request.problem, self.snapshot.frame
        ink, truth_ink = QColor(colours.text), QColor(colours.truth)
        items = [self.plot.add(picture(found.pixels, found.box), -10), self.plot.segments(found.boundary, ink, 1.6, 19)]
        keys = legend_order(class_keys(problem), problem)
        keys += [Key("misjudged", theme.faded(ink, 0.7), "ring")] * bool(problem.label)
        keys += [Key("no decision", QColor(colours.muted), "hatch")] * found.has_undecided
        if true is not None:
            items.append(self.plot.segments(true, truth_ink, 2.6, 18))
            keys.append(Key("true boundary", truth_ink))
        x, y = ground.pair
        if frame and y is not None:
            plane = Plane.of_features(len(problem.features), x, y)
            ellipses = model_ellipses(rule.fitted, plane)
            items += draw_ellipses(self.plot, ellipses or [], problem)
        self.layer("regions", items)
        self.plot.describe(frame.caption if frame else self._slice_in_words(ground), keys)
        self.painted = rule

    def _slice_in_words(self, ground: Ground) -> str:
        through, hidden = self._through(ground), ground.hidden
        if len(hidden) > 2 and not self._held:
            has_text = any(ground.rulers[j].feature.categories for j in hidden)
            are_means = not (has_text or any(column.limits for column in ground.request.problem.dataset.columns))
            return (
                f"A slice, with the other {len(hidden)} features at their {'means' if are_means else 'usual values'}."
            )
        hidden = sorted(hidden, key=lambda j: ground.rulers[j].feature.name not in self._held)
        held = [f"{one_line(ground.rulers[j].feature.name, 20)} = {ground.rulers[j].text(through[j])}" for j in hidden]
        return f"A slice through {listed(held, 3)}." if held else ""

    def _ring_errors(self) -> None:
        if (current := self._current()) is None:
            return
        ground, outcome, rule = current
        problem, cloud = ground.request.problem, ground.cloud

        def work(monitor: Monitor) -> Ints:
            if not problem.label or (rule is not outcome.rule and len(cloud.rows) > MOST_REPLAYED_ROWS):
                return NO_ROWS
            decisions = outcome.decisions if rule is outcome.rule else rule.decide(problem.matrix, monitor)
            assert isinstance(decisions, Decisions)
            wrong: Ints = cloud.rows[decisions.choices[cloud.rows] != cloud.classes]
            return wrong

        def draw(rows: Ints) -> None:
            if ground is self._ground:
                opacity = float(np.interp(np.log10(len(rows) + 1), [1.8, 3], [0.6, 0.1]))  # many would make a blot
                self.ring("errors", rows, theme.faded(theme.current().text, opacity))

        few = len(cloud.rows) <= MOST_REPLAYED_ROWS  # many are judged again only once a drag comes to rest
        self.session.jobs.start((self, "rings"), work, draw, queue=few, delay=0 if few else SETTLING_TIME)

    def _ask(self) -> None:
        if ground := self._ground:
            through = self._through(ground)
            SliceDialog(self, [(ground.rulers[j], float(through[j])) for j in ground.hidden], self._hold).open()

    def _hold(self, name: str, value: float | None) -> None:
        self._held = with_entry(self._held, name, value)
        self._paint()
