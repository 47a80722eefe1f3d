"""The traces of the present fit and of pinned ones, or the learning curve."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Self
from weakref import WeakKeyDictionary

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QTimer
from PySide6.QtGui import QHideEvent, QResizeEvent

from algorithms.assess.learning import LearningCurve, learning_curve
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.traces import Chart, Journal
from algorithms.checklist.search import BY_LINES
from algorithms.regression.auto.search import TRIED
from algorithms.rules.fits import Context
from algorithms.rules.training import Learner
from workbench.analysis import pipeline
from workbench.data.dataset import Dataset
from workbench.data.edits import Edits
from workbench.state.snapshot import Phase, Snapshot, why_no_rule
from workbench.state.views.graph import Graph
from workbench.state.views.inquiry import Inquiry
from workbench.state.views.runs import LEARNING, Run, charts_of, in_brief, learning_graph, trace_graph
from workbench.state.views.true_paths import true_paths
from workbench.ui import theme
from workbench.ui.docks.convergence.player import Player
from workbench.ui.hub import Hub
from workbench.ui.panel import PlotPanel
from workbench.ui.plain_text import tip
from workbench.ui.plots.graph import position, show_graph
from workbench.ui.plots.overlays import Tag
from workbench.ui.widgets import Choice, button, column, controls, enable

POLLING_TIME = 200  # ms
MOST_PINS = 7
ROOMY = 400  # pixels; in a lower dock the words are cut short, and a tooltip has them whole


class ConvergencePanel(PlotPanel):
    title = "Convergence"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.graph: Graph | None = None
        self._chart: Chart | None = None  # of the traces on show
        self._wanted = ""  # the chart that the user last chose
        self._journal: Journal | None = None
        self._drawn: tuple[object, ...] = ()
        self._cursor: list[pg.InfiniteLine] = []
        self._labels: list[Tag] = []
        # Runs can only be compared on the same rows, so each data set and each state of its edits has its own.
        self._pins: WeakKeyDictionary[Dataset, dict[Edits, list[Run]]] = WeakKeyDictionary()
        self._learning = Inquiry[LearningCurve](self.session.jobs, self.present_again)
        self._poll = QTimer(self, singleShot=True, interval=POLLING_TIME)
        self._poll.timeout.connect(self.present_again)
        self.charts = Choice("What to plot.")
        self.charts.chosen.connect(self._choose)
        self.player = Player()
        self.player.sought.connect(self.session.replay)
        self.resume = button("Resume", "Work out the learning curve after all.", self._learning.restart, "quiet")
        self.pin = button("Pin", "Keep this run on the chart, to compare with other settings.", self._pin, "quiet")
        self.unpin = button("Unpin all", "Take the pinned runs off the chart.", self._unpin, "quiet")
        self.plot.view.clicked.connect(self._seek)
        bar = controls(self.charts, None, self.resume, self.pin, self.unpin)
        self.setLayout(column(bar, self.plot, self.player, spacing=0))

    def refresh(self) -> None:
        if self.snapshot.journal is not self._journal:
            self._journal = self.snapshot.journal
            self._learning.forget()
        super().refresh()

    def take_choices(self, other: Self) -> None:
        self._wanted, self._pins = other._wanted, other._pins.copy()

    def watched(self, snapshot: Snapshot) -> tuple[object, ...]:
        return snapshot.journal, snapshot.phase, snapshot.problem, snapshot.outcome, snapshot.frame

    def present(self, snapshot: Snapshot) -> None:
        fitting = snapshot.phase == Phase.FITTING
        if fitting:
            self._poll.start()
        self.player.show_frames(() if fitting else snapshot.journal.frames(), snapshot.frame)
        if not fitting:
            self.player.setVisible(bool(self.player.frames))
        drawn = (theme.current(), snapshot.journal, snapshot.phase, snapshot.outcome)
        if drawn != self._drawn:  # a step of the replay only moves the cursor
            self._drawn = drawn
            self._show_runs(snapshot)
        self._show_cursor()

    def present_again(self) -> None:
        self._drawn = ()
        super().present_again()

    def hideEvent(self, event: QHideEvent) -> None:
        """End the replay when its controls are hidden."""
        self._learning.pause()
        self._shown, self._drawn = None, ()
        self.player.pause()
        if self.snapshot.frame:
            self.session.replay(None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if (event.size().height() < ROOMY) != (event.oldSize().height() < ROOMY):
            self.present_again()

    def say(self, message: str) -> None:
        self.graph = self._chart = None
        super().say(message)

    def _show_runs(self, snapshot: Snapshot) -> None:
        own, pins = self._own_run(), self._pinned()
        runs = list(({run.learner: run for run in pins} | ({own.learner: own} if own else {})).values())
        self._offer_charts(own, runs)
        title = self.charts.value
        traced = title in charts_of(runs)
        if traced:
            self._learning.pause()
            self._show_traces([own] if own and [run for run in runs if run.on(title)] == [own] else runs, title)
        elif title == LEARNING and own and snapshot.policy:
            self._show_learning(own, runs)
        elif snapshot.entry and snapshot.entry.applied:
            self.say("This rule was fitted elsewhere, so there are no steps to show.")
        elif snapshot.final:
            self.say("This rule is not found step by step, so there are no steps to show.")
        elif not (snapshot.busy and snapshot.outcome and self.graph):
            self.say(snapshot.failure if snapshot.journal.curves() and snapshot.failure else why_no_rule(snapshot))
        self.resume.setVisible(self._learning.stopped and not traced)
        self.unpin.setVisible(bool(pins))
        enable(self.pin, self._why_not_pin())

    def _own_run(self) -> Run | None:
        snapshot = self.snapshot
        if not (snapshot.problem and snapshot.entry) or snapshot.entry.applied:
            return None
        try:
            learner = pipeline.learner_of(snapshot.settings, snapshot.problem)
        except InputError:  # options from a project of another release; Result says so
            return None
        failed = snapshot.phase == Phase.FAILED and snapshot.outcome is None
        return Run(learner, snapshot.journal.curves(), failed, self._learning.answer)

    def _pinned(self) -> list[Run]:
        entry = self.snapshot.entry
        if entry is None or entry.applied or self.snapshot.problem is None:
            return []
        return self._pins.get(entry.raw, {}).get(entry.edits, [])

    def _offer_charts(self, own: Run | None, runs: list[Run]) -> None:
        """List the charts. Select the user's last choice, or else one with several steps, the replayed one first."""
        if own and not own.curves and self.snapshot.phase == Phase.FITTING and self.graph and self.snapshot.outcome:
            return  # it is too soon to tell what this fit will have
        learning = [LEARNING] * bool(own and isinstance(own.learner, Learner))
        own_titles = list(charts_of([own] if own else []))
        titles = list(dict.fromkeys([*own_titles, *learning, *charts_of(runs)]))
        replayed = [frame.chart.title for frame in self.snapshot.journal.frames()[:1]]
        growing = self.snapshot.phase == Phase.FITTING or self.snapshot.outcome is None
        telling = [title for title in (*replayed, *own_titles) if growing or (own and own.has_course(title))]
        overviews = [chart.title for chart in (BY_LINES, TRIED) if chart.title in own_titles]
        liked = (self._wanted, *overviews, *telling, *learning)
        self.charts.offer([(title, title) for title in titles])
        self.charts.show_value(next((title for title in liked if title in titles), None))
        self.charts.setVisible(bool(titles))

    def _show_traces(self, runs: list[Run], title: str) -> None:
        snapshot, problem = self.snapshot, self.snapshot.problem
        assert problem is not None
        self.session.jobs.drop(self)
        truths = true_paths(snapshot, [curve for run in runs for curve in run.curves])
        graph = trace_graph(runs, title, dict(zip(problem.classes, problem.ranks, strict=True)), truths, problem.target)
        self._draw(replace(graph, caption=_verdict(snapshot)), charts_of(runs)[title])

    def _show_learning(self, own: Run, runs: list[Run]) -> None:
        snapshot, learner = self.snapshot, own.learner
        problem, policy, validation = snapshot.problem, snapshot.policy, pipeline.validation_of(snapshot.settings)
        assert problem and policy and isinstance(learner, Learner)

        def work(monitor: Monitor) -> Iterator[LearningCurve]:
            yield learning_curve(problem.sample, learner, Context(policy, monitor), validation, problem.group_name)

        if not snapshot.busy:  # the rule's own figures come first
            self._learning.ask(validation, work, LEARNING)
        if self._learning.answer:
            verdict = _verdict(snapshot) or "Fitted in one step. Would more rows help?"

            def draw(graph: Graph) -> None:
                self._draw(replace(graph, caption=f"{verdict} {graph.caption}".strip()), None)

            self.compute(lambda _: learning_graph(runs, policy), draw, queue=True)
        elif self._learning.stopped or self._learning.failure:
            self.say(self._learning.failure or "The learning curve was stopped.")
        else:
            self.say("Working out the learning curve…")

    def _draw(self, graph: Graph, chart: Chart | None) -> None:
        self.graph, self._chart = graph, chart
        show_graph(self.plot, graph if self.height() >= ROOMY else in_brief(graph))
        self.plot.left.setToolTip(tip(graph.y.feature.name))
        self.plot.header.setToolTip(tip("\n".join([graph.caption, *(each.text for each in graph.legend)])))
        self._labels = list(self.plot.tags.tags)

    def _on_replayed_axis(self) -> bool:
        frames = self.player.frames
        return bool(frames and self._chart and frames[0].chart.x_label == self._chart.x_label)

    def _show_cursor(self) -> None:
        self.plot.remove(self._cursor)
        self._cursor, frame, tags = [], self.snapshot.frame, []
        if frame and self.graph:
            x, colours = self.plot.view.viewRect().center().x(), theme.current()
            if self._on_replayed_axis():
                x = max(0.0, position(self.plot, frame.step, 1)[0])
                self._cursor = [self.plot.add(pg.InfiniteLine(x, pen=self.plot.pen(colours.text, width=1)), 40)]
            tags = [Tag(frame.caption, x, None, theme.faded(colours.text, 1))]
        self.plot.tags.set_tags([*tags, *self._labels] if self.graph else [])

    def _seek(self, place: QPointF) -> None:
        if self._on_replayed_axis():
            ruler = self.plot.bottom.ruler
            self.player.go_to(ruler.reading(ruler.value(place.x())))

    def _choose(self, title: str) -> None:
        self._wanted = title
        self.present_again()

    def _why_not_pin(self) -> str:
        own, pins = self._own_run(), self._pinned()
        if self.snapshot.phase == Phase.FITTING or not (own and (own.curves or own.learning)):
            return "There is no finished run to pin yet."
        same = [run for run in pins if run.learner == own.learner]
        if same and (same[0].learning or not own.learning):
            return "This run is pinned. Change the method or an option to add another."
        return f"At most {MOST_PINS} runs can be pinned." if len(pins) - len(same) >= MOST_PINS else ""

    def _pin(self) -> None:
        own, entry = self._own_run(), self.snapshot.entry
        if own and entry and not self._why_not_pin():
            runs = {run.learner: run for run in (*self._pinned(), own)}
            self._pins.setdefault(entry.raw, {})[entry.edits] = list(runs.values())
            self._choose(self.charts.value)

    def _unpin(self) -> None:
        self._pinned().clear()
        self.present_again()


def _verdict(snapshot: Snapshot) -> str:
    """Why the fit stopped."""
    if snapshot.phase == Phase.FITTING:
        return "Fitting…"
    if snapshot.outcome:
        return snapshot.outcome.rule.summary
    return snapshot.failure or "Stopped by Cancel."
