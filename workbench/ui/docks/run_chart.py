"""Run chart: a measurement or the rule's score in the order of production, and where it began to move."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QGraphicsRectItem, QSizePolicy

from algorithms.base.monitor import Monitor
from workbench.analysis.drift import time_columns
from workbench.analysis.problem import Problem
from workbench.data.columns import number_column
from workbench.data.dataset import Column, Role
from workbench.data.matching import loose_name
from workbench.state.snapshot import Snapshot
from workbench.state.views.measurements import worst_test
from workbench.state.views.run_chart import SCORE, RunChart, run_chart, series_on_offer
from workbench.ui import theme
from workbench.ui.cloud_panel import CloudPanel, class_keys, legend_order, row_keys
from workbench.ui.hub import Hub
from workbench.ui.plots.header import Key
from workbench.ui.plots.overlays import Tag
from workbench.ui.plots.plot import MARGIN
from workbench.ui.widgets import Choice, ElidedLabel, button, column, controls, enable

FAR = 1e3  # ruler positions, beyond any view
LEAST_BATCH, LEAST_NAMED = 6, 44  # pixels that a batch needs for a boundary, and for its name
MOST_STOPPED = 400  # rings; more would hide the rows


class RunChartPanel(CloudPanel):
    title = "Run chart"
    shows_measured = True

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.chart: RunChart | None = None
        self.subject = Choice("What to draw for each row.")
        self.axis = Choice("What runs along the chart.", [(True, "by time"), (False, "by row")])
        self.state = ElidedLabel(role="muted")
        self.follow = button("Follow", "", lambda: hub.actions["follow"].trigger(), "quiet")
        self._name: str | None = None  # as the user chose
        self._timed: bool | None = None
        self._key: int | None = None  # the data set that they chose for
        self.axis.keep_whole()
        self.state.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)  # it takes what is left
        self.subject.chosen.connect(self.show_series)
        self.axis.chosen.connect(self._choose_axis)
        self.plot.view.setMouseEnabled(y=False)
        self.plot.moved.connect(self._mark_batches)
        hub.changed.connect(self._show_following)
        (bar := controls(self.subject, self.axis, self.state, self.follow)).setStretchFactor(self.state, 1)
        self.setLayout(column(bar, self.plot, spacing=0))
        self._show_following()

    @classmethod
    def absence(cls, snapshot: Snapshot) -> str:
        is_drawn = snapshot.entry and snapshot.entry.origin.recipe and not _has_order(snapshot.problem)
        return "These rows were generated in no order." if is_drawn else ""

    @classmethod
    def tells(cls, snapshot: Snapshot) -> bool:
        """Whether it is worth a place in a report: the rows are later parts, or say when they were made."""
        return bool(snapshot.drift or (snapshot.problem and time_columns(snapshot.problem.dataset)))

    def take_choices(self, other: Self) -> None:
        self._name, self._timed, self._key = other._name, other._timed, other._key

    def show_series(self, name: str) -> None:
        self._name, self._key = name, self.snapshot.document.active_key
        self.present_again()

    def watched(self, snapshot: Snapshot) -> tuple[object, ...]:
        return snapshot.problem, snapshot.outcome, snapshot.drift

    def present(self, snapshot: Snapshot) -> None:
        if self._key != snapshot.document.active_key:
            self._name, self._timed, self._key = None, None, snapshot.document.active_key
        if not (problem := self.problem_to_draw()):
            return
        outcome, moves = snapshot.outcome, snapshot.drift.drift.moves if snapshot.drift else ()
        self.subject.offer(offered := series_on_offer(problem, outcome))
        if not offered:
            self.say("There is no measurement to draw.")
            return
        names = {loose_name(name): name for name, _ in offered}
        wishes = (self._name, *(move.name for move in moves))
        wish = next((names[loose_name(w)] for w in wishes if w is not None and loose_name(w) in names), None)
        name, timed = offered[0][0] if wish is None else wish, self._timed

        def work(monitor: Monitor) -> RunChart:
            is_open = wish is None and name != SCORE
            worst = worst_test(problem.dataset, dict(offered), monitor) if is_open else None
            return run_chart(problem, outcome, worst or name, timed, moves, monitor)

        is_growing = bool(snapshot.is_followed and self.chart and wish in (None, self.chart.name))
        self.compute(work, self._draw, queue=is_growing)

    def say(self, message: str) -> None:
        self.chart = None
        super().say(message)

    def keys_of(self, problem: Problem) -> list[Key]:
        if not (self.chart and self.chart.by_decision):
            return row_keys(problem)
        decided = [replace(key, text=f"decided {key.text}") for key in class_keys(problem)]
        return [*decided, Key("no decision", QColor(theme.current().muted), "d")]

    def describe_row(self, index: int) -> str:
        assert self.chart is not None
        chart, row = self.chart, int(self.chart.cloud.rows[index])
        lines, reading = super().describe_row(index).split("\n"), chart.series.readings[row : row + 1]
        if np.isfinite(value := chart.series.feature.to_model(reading)[0]):  # even if it stands at the edge
            lines[-1] = f"{chart.series.feature.name}: {chart.cloud.y.text(value)}"
        return "\n".join(lines)

    def _choose_axis(self, timed: bool) -> None:
        self._timed = timed
        self.present_again()

    def _show_following(self) -> None:
        following, action = self.session.snapshot.following, self.hub.actions.get("follow")
        self.state.setText(following.text if following else "")
        self.follow.setText("Stop following" if following else "Follow")
        self.follow.setVisible(bool(action and action.isEnabled()))
        if action:
            self.follow.setProperty("help", action.property("help"))
            enable(self.follow, "")

    def _draw(self, chart: RunChart) -> None:
        old, (left, right), self.chart = self.chart, self.plot.view.viewRange()[0], chart
        self.subject.show_value(chart.name)
        self.axis.setVisible(chart.has_time)
        self.axis.show_value(chart.is_timed)
        self.show_cloud(chart.cloud, chart.problem)
        self.plot.numbers = partial(_numbers, chart)
        if (
            old
            and old.problem.dataset.name == chart.problem.dataset.name
            and old.cloud.x.feature == chart.cloud.x.feature
        ):
            self._keep_view(old, chart, left, right)
        colours, keys = theme.current(), self.keys_of(chart.problem)
        present = [key for key, count in zip(keys, chart.cloud.counts, strict=True) if count]
        keys = legend_order(present, chart.problem) if len(keys) > 1 else []
        if 0 < len(chart.stopped) <= MOST_STOPPED:
            self.ring("stopped", chart.stopped, theme.faded(colours.text, 0.6))
            keys.append(Key("stopped by the rule", QColor(colours.text), "ring"))
        self.plot.describe("", [*keys, *self._draw_lines(chart), *self._draw_changes(chart)])
        self._mark_batches()

    def _keep_view(self, old: RunChart, chart: RunChart, left: float, right: float) -> None:
        """A zoom stays on its rows or, if it had the newest in sight, moves on with them."""
        if right - left < 1 + MARGIN:
            (start, end), x = old.cloud.x.value(np.array([left, right])), chart.cloud.x
            shift = x.value(1) - old.cloud.x.value(1) if right >= 1 else 0
            self.plot.view.setXRange(x.position(start + shift), x.position(end + shift), padding=0)

    def _draw_lines(self, chart: RunChart) -> list[Key]:
        colours, keys = theme.current(), list[Key]()
        limits = [np.array([[-FAR, FAR], [limit, limit]]) for limit in chart.limits if -0.1 < limit < 1.1]
        is_sliced = chart.name != SCORE and len(chart.problem.features) > 1
        for lines, key, width in (
            ([chart.levels] * bool(chart.levels.size), Key("median", QColor(colours.text)), 1.5),
            ([own for own in chart.spec if (abs(own[1] - 0.5) < 0.6).any()], Key("spec limit", colours.colour(3)), 2),
            (limits, Key("rule's limit" + ", all else as usual" * is_sliced, colours.colour(1)), 1.2),
        ):
            for line in lines:
                self._line(line, key.colour, width)
            keys += [key] * bool(lines)
        y = chart.cloud.y
        far = [y.exact_text(y.value(own[1, -1])) for own in chart.spec if abs(own[1, -1] - 0.5) >= 0.6]
        keys += [Key(f"spec limit {text}, far off", QColor(colours.muted), "") for text in far]
        return keys

    def _draw_changes(self, chart: RunChart) -> list[Key]:
        colours, keys = theme.current(), dict[str, Key]()
        for start, end, before in chart.changes:
            area = self.plot.add(QGraphicsRectItem(start, -1, end - start, 3), -5)
            area.setPen(pg.mkPen(None))
            area.setBrush(tint := theme.faded(colours.classes[4], 0.16))
            self._line(np.array([[start, start], [-1, 2]]), QColor(colours.warning), 1.5)
            keys["moved"] = Key("drift", theme.faded(tint, 0.4), "area")
            if before is not None:
                self._line(np.array([[start, end], [before, before]]), QColor(colours.text), 1.2, dashed=True)
                keys["before"] = Key("mean in training", QColor(colours.text), "dashed")
        return list(keys.values())

    def _line(self, points: Any, colour: QColor, width: float, dashed: bool = False) -> None:
        pen = self.plot.pen(colour, width, dashed)
        self.plot.add(pg.PlotCurveItem(*points.clip(-FAR, FAR), pen=pen, connect="finite", antialias=True), 20)

    def _mark_batches(self) -> None:
        """Boundaries and names, as far as the zoom leaves room for them."""
        if not (chart := self.chart) or self.plot.message:
            return
        box, colours, starts = self.box, theme.current(), chart.batch_starts
        seen = np.flatnonzero((starts < box.left + box.width) & (np.append(starts[1:], 1) > box.left))
        room, items = self.pixels[0] / max(len(seen), 1), []
        if len(starts) > 1 and room >= LEAST_BATCH:
            ends = np.array([starts[seen].repeat(2), np.tile([-1, 2], len(seen))])
            items.append(
                self.plot.add(
                    pg.PlotCurveItem(*ends, connect="pairs", pen=self.plot.pen(theme.faded(colours.line, 0.7))), -2
                )
            )
        self.layer("batches", items)
        self.plot.grid.upright = not items
        tags = [Tag("drift began", start, None, QColor(colours.warning), 1) for start, _, _ in chart.changes]
        if room >= LEAST_NAMED:
            tags += [Tag(chart.batch_names[at], starts[at], None, QColor(colours.muted), 1) for at in seen.tolist()]
        self.plot.tags.set_tags(tags)


def _has_order(problem: Problem | None) -> bool:
    return bool(problem and (time_columns(problem.dataset) or problem.dataset.having(Role.group)))


def _numbers(chart: RunChart) -> list[Column]:
    rows, dataset, feature = chart.cloud.rows, chart.problem.dataset, chart.series.feature
    about = [*time_columns(dataset), *dataset.having(Role.group), *filter(None, [chart.problem.label])]
    readings = number_column(feature.name, chart.series.readings[rows], feature.unit)
    return [number_column("row", rows + 1), *(each.take(rows) for each in about), readings]
