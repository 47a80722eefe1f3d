"""The docks' plots, drawn again for paper: by hidden twins, in the light theme, at one size."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtWidgets import QApplication, QWidget

from algorithms.base.errors import InputError
from algorithms.models.spec import Spec
from workbench.export.report_parts import Picture
from workbench.state.snapshot import NO_ROWS, Snapshot
from workbench.state.views.threshold import RULE
from workbench.ui import theme
from workbench.ui.docks.compare import ComparePanel
from workbench.ui.docks.compare.curves import CalibrationView, RocView
from workbench.ui.docks.compare.route_view import RouteView
from workbench.ui.docks.convergence import ConvergencePanel
from workbench.ui.docks.measurements import MeasurementsPanel
from workbench.ui.docks.measurements.charts import ParetoPanel, WaferPanel
from workbench.ui.docks.projection import ProjectionPanel
from workbench.ui.docks.regions import RegionsPanel
from workbench.ui.docks.regression import CurvePanel, FittedPanel, ResidualsPanel
from workbench.ui.docks.run_chart import RunChartPanel
from workbench.ui.docks.threshold import ThresholdPanel
from workbench.ui.docks.waveforms import ABOUT, SpectrumPanel, TimePanel, WaveformsPanel, WavePanel
from workbench.ui.hub import Hub
from workbench.ui.panel import Panel, PlotPanel
from workbench.ui.plots.pictures import as_image, as_png
from workbench.ui.plots.plot import Plot

T = TypeVar("T")
Steps = Generator[None, None, T]  # work that yields whenever the event loop should have a turn
FEW_TESTS = 3  # of more, Threshold would show an arbitrary one
SIZE = QSize(672, 372)  # two fit on an A4 page


@contextmanager
def light() -> Iterator[None]:
    """Use the light theme within the block. Never let the event loop turn in it, or the window would change too."""
    application, before = QApplication.instance(), theme.current()
    assert application is not None
    application.setProperty("theme", theme.LIGHT.name)
    try:
        yield
    finally:
        application.setProperty("theme", before.name)


class Studio(Hub):
    """A session that stands still at one snapshot, whatever the user does meanwhile."""

    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__()
        self.session.snapshot = replace(snapshot, selection=NO_ROWS, frame=None)
        self._stage = QWidget(updatesEnabled=False)
        self._stage.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        self._stage.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        self._stage.show()

    def picture(self, kind: type[PlotPanel], original: PlotPanel | None) -> Steps[Picture | None]:
        """Draw one kind of plot. None if the panel has nothing to show."""
        with light():
            twin = self._twin(kind)
        try:
            yield
            # Twice, since some choices can be taken only once the twin has seen the features.
            for step in (_show, _show, _follow_view):
                with light():
                    step(twin, original)
                yield from self._rest()
            if twin.plot.message:
                return None
            with light():
                image = as_image(twin.plot)
            png = yield from self.result_of(lambda: as_png(image))
            return Picture(twin.title, _caption(twin), png, SIZE.width(), SIZE.height())
        finally:
            twin.hide()

    def result_of(self, work: Callable[[], T]) -> Steps[T]:
        """Do the work on a worker, yielding until it is done."""
        results: list[T] = []
        faults: list[InputError] = []
        self.session.jobs.start(work, lambda _: work(), results.append, failed=faults.append)
        yield from self._rest()
        if not results:
            raise faults[0] if faults else InputError("The report could not be made.")
        return results[0]

    def soon(self, step: Callable[[], None]) -> None:
        super().soon(light()(step))

    def close(self) -> None:
        super().close()
        self._stage.deleteLater()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Lay plots out in the light theme, since a change of layout makes them read their colours again."""
        if event.type() != QEvent.Type.LayoutRequest:
            return False
        with light():
            watched.event(event)
        return True

    def _rest(self) -> Steps[None]:
        for _ in range(3):  # a picture changes the layout, which asks for another picture
            yield
            while not self.at_rest:
                yield

    def _twin(self, kind: type[PlotPanel]) -> PlotPanel:
        twin = kind(self)
        twin.setParent(self._stage)
        twin.resize(SIZE * 2)
        twin.plot.setFixedSize(SIZE + QSize(2, 2))  # its frame shows the keyboard, and is no part of the picture
        twin.plot.centralWidget.installEventFilter(self)
        return twin


def subjects(snapshot: Snapshot, panels: Sequence[Panel]) -> list[tuple[type[PlotPanel], PlotPanel | None]]:
    """The kinds of plot for this snapshot, each with the one among the window's `panels` that it should follow."""
    views = [panel.view for panel in panels if isinstance(panel, ComparePanel) and panel.views.value]
    charts = [chart for panel in panels if isinstance(panel, MeasurementsPanel) for chart in panel.charts.values()]
    charts += [each for panel in panels if isinstance(panel, WaveformsPanel) for each in (panel.time, panel.spectrum)]
    originals = {type(panel): panel for panel in (*panels, *views, *charts) if isinstance(panel, PlotPanel)}
    kinds: list[type[PlotPanel]] = [CurvePanel if CurvePanel.suits(snapshot) else FittedPanel, ResidualsPanel]
    if snapshot.classifier:
        curves = [type(view) for view in views if isinstance(view, RouteView | CalibrationView)]
        kinds = [ThresholdPanel, RegionsPanel, ProjectionPanel, *(curves or [RocView])]
        if isinstance(model := snapshot.classifier.fitted.model, Spec):  # nothing was fitted that these could show
            kinds = kinds[: len(model.lows) <= FEW_TESTS]
    kinds = [kind for kind in (TimePanel, SpectrumPanel) if kind.suits(snapshot)] + kinds
    kinds += [kind for kind in (ParetoPanel, WaferPanel) if kind.suits(snapshot)]
    if RunChartPanel.tells(snapshot):
        kinds.insert(0 if snapshot.drift else len(kinds), RunChartPanel)
    if panels or snapshot.journal.curves():
        kinds.append(ConvergencePanel)
    return [(kind, originals.get(kind)) for kind in kinds]


def _show(twin: PlotPanel, original: PlotPanel | None) -> None:
    if original:
        twin.take_choices(original)
    twin.show()


def _follow_view(twin: PlotPanel, original: PlotPanel | None) -> None:
    plot = twin.plot
    if original and _axes(original.plot) == _axes(plot):
        plot.view.setRange(original.plot.view.targetRect(), padding=0)  # not widened to keep a wafer round
    plot.moved.emit()


def _axes(plot: Plot) -> object:
    return plot.bottom.ruler, plot.left.ruler


def _caption(twin: PlotPanel) -> str:
    if isinstance(twin, WavePanel):
        marked = "; ".join(dict.fromkeys(name for name, _, _ in twin.marked))
        channel = twin.waves.curve.name if twin.waves else ""
        return f"{channel}. " * bool(channel) + ABOUT + f" Marked: {marked}." * bool(marked)
    if isinstance(twin, ThresholdPanel) and twin.scene and twin.intervals:
        if twin.scene.along == RULE or twin.scene.is_spec or twin.spot is not None:
            return f"The rule's own limits. {twin.readout.text()}".strip()
        return f"For comparison only: these limits are not the rule. {twin.readout.text()}".strip()
    return ""
