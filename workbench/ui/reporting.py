"""Making a report a step at a time, so that the window stays alive."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench import atomic
from workbench.export.report import as_html
from workbench.state.report import report_of
from workbench.state.snapshot import Snapshot, why_no_rule
from workbench.ui.hub import Hub
from workbench.ui.panel import Panel
from workbench.ui.paper import Steps, Studio, subjects
from workbench.ui.pdf import as_pdf

STEP_TIME = 5  # ms
POLLING_TIME = 0.03  # s
STAGE = "Making the report"


class Reporter(QTimer):
    """One report from the window. To the status bar, to Cancel and to closing, all of it is one write."""

    def __init__(self, hub: Hub, path: Path, panels: Callable[[], Sequence[Panel]]) -> None:
        super().__init__(hub, interval=STEP_TIME)
        self._session, self._path = hub.session, path
        self._content, self._stage = Future[bytes](), Monitor()
        self._steps = self._work(hub.session.snapshot.document.active_key, panels)
        hub.save(path, self._write)
        self.timeout.connect(self._step)
        self.start()

    def _work(self, key: int | None, panels: Callable[[], Sequence[Panel]]) -> Steps[bytes]:
        while (snapshot := self._session.snapshot).final is None and (snapshot.busy or snapshot.outcome):
            self._stage.report("The report is waiting for the rule", 0)
            yield
        if snapshot.document.active_key != key:
            raise InputError(f"{self._path.name} was not written: you left its data set before the rule was ready.")
        if snapshot.final is None:
            raise InputError(f"{self._path.name} was not written. {snapshot.failure or why_no_rule(snapshot)}")
        return (yield from report_steps(snapshot, self._path, panels(), self._stage))

    def _write(self, monitor: Monitor) -> None:
        """Wait on a worker until the content is there, and save it."""
        try:
            while wait([self._content], POLLING_TIME).not_done:
                monitor.report(*self._stage.progress or (STAGE, 0))
            monitor.check()
        finally:
            self._stage.cancel()
        atomic.write_bytes(self._path, self._content.result())

    def _step(self) -> None:
        try:
            self._stage.check()
            next(self._steps)
        except StopIteration as end:
            self._content.set_result(end.value)
        except Exception as error:  # the write then fails with it
            self._content.set_exception(error)
        if self._content.done():
            self.stop()
            self._steps.close()
            self.deleteLater()


def write_report(snapshot: Snapshot, path: Path) -> None:
    """Make and save a report for the command line, where there is no window to keep alive."""

    def work() -> Steps[None]:
        atomic.write_bytes(path, (yield from report_steps(snapshot, path, (), Monitor())))

    for _ in work():
        QApplication.processEvents()
        time.sleep(STEP_TIME / 1000)


def report_steps(snapshot: Snapshot, path: Path, panels: Sequence[Panel], monitor: Monitor) -> Steps[bytes]:
    """HTML or PDF, by the ending of `path`. The plots follow the choices made in `panels`."""
    studio, wanted, pictures = Studio(snapshot), subjects(snapshot, panels), []
    try:
        for done, (kind, original) in enumerate(wanted):
            monitor.report(f"{STAGE}: {kind.title}", done / (len(wanted) + 1))
            if picture := (yield from studio.picture(kind, original)):
                pictures.append(picture)
        monitor.report(STAGE, len(wanted) / (len(wanted) + 1))
        report = yield from studio.result_of(lambda: report_of(snapshot))
        if path.suffix.lower() != ".pdf":
            return (yield from studio.result_of(lambda: as_html(report, pictures).encode()))
        html = yield from studio.result_of(lambda: as_html(report, pictures, "paper"))
        return (yield from as_pdf(html, report.title))
    finally:
        studio.close()
