"""The base classes of the panels that docks show."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar, Self, TypeVar

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from algorithms.base.monitor import Monitor
from workbench.analysis.problem import Problem
from workbench.state.snapshot import Snapshot
from workbench.ui import theme
from workbench.ui.hub import Hub
from workbench.ui.plots.pictures import show_menu
from workbench.ui.plots.plot import Plot

T = TypeVar("T")


class Panel(QWidget):
    """The contents of a dock. It reads `snapshot` and sends commands to `session`. Hidden, it does no work."""

    title: ClassVar[str]
    shows_measured: ClassVar[bool] = False  # the features that a rule works out from waveforms, not their samples

    def __init__(self, hub: Hub) -> None:
        super().__init__()
        self.hub, self.session = hub, hub.session
        self._shown: tuple[object, ...] | None = None
        self.setProperty("surface", True)
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        hub.changed.connect(self._refresh_soon)

    @classmethod
    def suits(cls, snapshot: Snapshot) -> bool:
        """Whether this panel is for such data. A dock with several panels shows the first that suits."""
        return True

    @classmethod
    def absence(cls, snapshot: Snapshot) -> str:
        """For a dock that comes and goes: why it is not there now, or nothing."""
        return ""

    @property
    def snapshot(self) -> Snapshot:
        return self.session.snapshot.measured if self.shows_measured else self.session.snapshot

    def watched(self, snapshot: Snapshot) -> tuple[object, ...]:
        """What the panel depends on. It is shown afresh when one of these is another object."""
        return (snapshot,)

    def present(self, snapshot: Snapshot) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        if self.isVisible() and self.suits(self.snapshot):
            watched = (theme.current(), *self.watched(self.snapshot))
            if self._shown is None or any(now is not then for now, then in zip(watched, self._shown, strict=True)):
                self._shown = watched
                self.present(self.snapshot)
        else:
            self._shown = None  # nor may it keep a closed data set alive

    def present_again(self) -> None:
        """Show the panel afresh, as after a change to one of its own controls."""
        self._shown = None
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._shown = None

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _refresh_soon(self) -> None:
        self.hub.soon(self.refresh)


class PlotPanel(Panel):
    """A panel around one plot."""

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.plot = Plot(self.title)
        self.plot.menu_wanted.connect(self._show_menu)

    def take_choices(self, other: Self) -> None:
        """Show what the user has chosen in `other`, as a report's picture must."""

    def compute(
        self, work: Callable[[Monitor], T], draw: Callable[[T], None], *, queue: bool = False, stage: str = ""
    ) -> None:
        """Work out a picture off the GUI thread. The old one stays until the new one is ready."""
        failed, stopped = lambda error: self.say(str(error)), lambda: self.say("Stopped.")
        self.session.jobs.start(self, work, draw, failed=failed, stopped=stopped, queue=queue, stage=stage)

    def problem_to_draw(self) -> Problem | None:
        """The problem, if it has features and rows. If not, the plot says so, unless a problem is on its way."""
        problem = self.snapshot.problem
        if problem and problem.features and len(problem.sample):
            return problem
        if problem is None and self.session.snapshot.problem:
            self.say("Choosing features of the waveforms…")
        elif problem or not self.snapshot.busy:
            self.say("There is no feature, or no row, to draw.")
        return None

    def say(self, message: str) -> None:
        """Show a message in place of the picture."""
        self.session.jobs.drop(self)
        self.plot.show_message(message)

    def _show_menu(self, place: QPoint) -> None:
        show_menu(self.plot, self.hub, place)
