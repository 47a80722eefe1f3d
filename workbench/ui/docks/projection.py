"""Projection: the rows on a plane, with each class's centre and spread."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from PySide6.QtGui import QColor

from algorithms.base.monitor import Monitor
from algorithms.rules.rule import Rule
from workbench.analysis.problem import Problem
from workbench.state.snapshot import NO_ROWS, Snapshot
from workbench.state.views.ellipses import Ellipse, model_ellipses, row_ellipses
from workbench.state.views.planes import Pair, telling_pair
from workbench.state.views.projection import Mixing, Projection, on_features, on_mixed_axes
from workbench.ui import theme
from workbench.ui.cloud_panel import CloudPanel, legend_order, row_keys
from workbench.ui.hub import Hub
from workbench.ui.plots.ellipses import draw_ellipses
from workbench.ui.plots.header import Key
from workbench.ui.plots.overlays import Tag
from workbench.ui.plots.pair_choice import PairChoice
from workbench.ui.widgets import Choice, column, controls

View = Mixing | Literal["features"]
VIEWS = (
    ("canonical", "Best separation"),
    ("features", "Two features"),
    ("centres", "Class centres"),
    ("principal", "Principal axes"),
)
HELP = (
    "Which plane to look at. Best separation: Fisher's canonical axes. Class centres: along the line between "
    "them. Principal axes: where the rows spread most, whatever their class."
)


@dataclass(frozen=True)
class ProjectionRequest:
    """All that the drawn projection depends on."""

    problem: Problem
    view: View
    columns: tuple[int, ...]
    pair: Pair | None  # None is the pair that separates best


class ProjectionPanel(CloudPanel):
    title = "Projection"
    shows_measured = True

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.view = Choice(HELP, VIEWS)
        self.view.keep_whole()
        self.pair = PairChoice()
        self._chosen_view: View | None = None
        self._drawn: tuple[ProjectionRequest, Projection] | None = None
        self.view.chosen.connect(self._choose_view)
        self.pair.changed.connect(self.present_again)
        self.setLayout(column(controls(self.view, self.pair, None), self.plot, spacing=2))

    def take_choices(self, other: Self) -> None:
        self._chosen_view = other._chosen_view
        self.pair.take_choices(other.pair)

    def watched(self, snapshot: Snapshot) -> tuple[object, ...]:
        rule = snapshot.classifier
        return snapshot.problem, rule.fitted if rule else snapshot.busy, snapshot.frame

    def present(self, snapshot: Snapshot) -> None:
        problem, rule = self.problem_to_draw(), snapshot.classifier
        if problem is None:
            return
        everything = tuple(range(len(problem.features)))
        columns = rule.fitted.columns if rule and len(rule.fitted.columns) > 1 else everything
        usual: View = "features" if len(columns) < 3 else "canonical" if problem.label else "principal"
        view: View = "features" if len(everything) < 2 else self._chosen_view or usual
        self.view.offer([item for item in VIEWS if len(everything) > 1 or item[0] == "features"])
        self.view.show_value(view)
        self.pair.setVisible(view == "features")
        request = ProjectionRequest(problem, view, columns, self.pair.wanted(problem))
        known = self._drawn[1] if self._drawn and self._drawn[0] == request else None
        scorer = replayed.fitted if isinstance(replayed := snapshot.replayed, Rule) else None
        outliers = snapshot.outcome.fitted.outliers if snapshot.outcome else NO_ROWS

        def work(monitor: Monitor) -> tuple[Projection, list[Ellipse]]:
            projection = known or _project(request, monitor)
            if (projection.pair and projection.plane is None) or not problem.classes:
                return projection, []
            own = scorer and projection.plane and model_ellipses(scorer, projection.plane)
            return projection, own or (row_ellipses(projection.cloud) if problem.label else [])

        self.compute(work, lambda result: self._draw(request, *result, outliers), queue=known is not None)

    def say(self, message: str) -> None:
        self._drawn = None
        super().say(message)

    def _choose_view(self, view: View) -> None:
        self._chosen_view = view
        self.present_again()

    def _draw(
        self, request: ProjectionRequest, projection: Projection, ellipses: list[Ellipse], outliers: np.ndarray
    ) -> None:
        problem, colours = request.problem, theme.current()
        self._drawn = request, projection
        if projection.pair:
            self.pair.show_pair(problem, projection.pair)
        self.show_cloud(projection.cloud, problem)
        items = draw_ellipses(self.plot, ellipses, problem)
        self.layer("shapes", items + self._draw_loadings(projection))
        self.ring("outliers", outliers, QColor(colours.text), "d")
        keys = legend_order(row_keys(problem), problem) if problem.label else []
        keys += [Key("core and fringe", QColor(colours.muted), "ring")] * bool(ellipses)
        keys += [Key("outlier", QColor(colours.text), "d")] * bool(len(outliers))
        self.plot.describe("", keys)

    def _draw_loadings(self, projection: Projection) -> list[object]:
        """An arrow from the middle of all rows for each feature that weighs heavily in the axes."""
        ink, cloud = QColor(theme.current().text), projection.cloud
        items: list[object] = []
        tags = []
        for name, move in projection.loadings:
            items.append(self.plot.curve("", [0, move[0]], [0, move[1]], theme.faded(ink, 0.65), 1))
            items.append(self.plot.dots("", [move[0]], [move[1]], ink, 5))
            tags.append(Tag(name, cloud.x.position(move[0]), cloud.y.position(move[1]), ink))
        self.plot.tags.set_tags(tags)
        return items


def _project(request: ProjectionRequest, monitor: Monitor) -> Projection:
    if request.view != "features":
        return on_mixed_axes(request.problem, request.columns, request.view, monitor)
    return on_features(request.problem, request.pair or telling_pair(request.problem, request.columns, monitor))
