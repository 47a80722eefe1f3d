"""The session inside Qt: results come back through one queued signal, and redraws are coalesced."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench import atomic
from workbench.state.session import Session
from workbench.ui.actions import Actions
from workbench.ui.pacer import Pacer

if TYPE_CHECKING:
    from workbench.state.views.offers import Offers

T = TypeVar("T")


class Hub(QObject):
    changed = Signal()  # the snapshot, or the theme
    refused = Signal(str)  # for the banner
    remedy = Signal(str, object)  # follows a refusal: a button's text, and what it runs
    told = Signal(str)  # good news, for the status bar
    # Read the active data set again: a name for Undo, and the reading options that change.
    reread = Signal(str, object)
    test_chosen = Signal()  # the user has changed the test set, which may have to be read again
    measurement_chosen = Signal(str)  # a dock asks for this column to be shown in Threshold
    drift_chosen = Signal(str)  # the measurement that is to be shown in the run chart
    limit_chosen = Signal(object)  # the `Spot` of a checklist that is to be drawn
    write_ended = Signal(bool)  # whether the file was written
    _posted = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.actions = Actions()
        self._closed = False
        self._written: set[Path] = set()
        self._posted.connect(self.soon, Qt.ConnectionType.QueuedConnection)
        self.session = Session(self._post, lambda: self.soon(self._announce), self.refused.emit)
        self._pacer = Pacer(self, self.session.jobs.held_back)

    @cached_property
    def offers(self) -> Offers:
        """The other data sets' rules. Launch does without the code behind them."""
        from workbench.state.views.offers import Offers

        return Offers()

    @property
    def at_rest(self) -> bool:
        """No work is under way, and all that it brought has been shown."""
        return self.session.jobs.idle and self._pacer.idle

    @property
    def writing(self) -> bool:
        return any(map(self.session.jobs.running, self._written))

    def save(
        self,
        path: Path,
        write: Callable[[Monitor], T],
        done: Callable[[T], None] | None = None,
        failed: Callable[[InputError], None] | None = None,
    ) -> None:
        """Write a file in the background, and say how it went. The window does not close until then."""
        entries = self.session.snapshot.document.entries
        sources = {source for entry in entries for source in entry.origin.paths}
        sources |= {str(source.path) for entry in entries for source in entry.raw.sources if source.path}

        def work(monitor: Monitor) -> T:
            if any(atomic.is_same_file(path, source) for source in sources):
                raise InputError(f"{path.name} is an open data file, so it is not replaced. Use another name.")
            return write(monitor)

        def succeed(result: T) -> None:
            done(result) if done else self.told.emit(f"Saved {path}")
            self.write_ended.emit(True)

        def fail(error: InputError) -> None:
            failed(error) if failed else self.session.refuse(str(error))
            self.write_ended.emit(False)

        self._written.add(path)
        stopped, stage = partial(self.write_ended.emit, False), f"Saving {path.name}"
        self.session.jobs.start(path, work, succeed, failed=fail, stopped=stopped, stage=stage, queue=True)

    def soon(self, step: Callable[[], None]) -> None:
        """Run it on the GUI thread when its turn comes, once however often it is asked for until then."""
        if not self._closed:
            self._pacer.add(step)

    def close(self) -> None:
        self._closed = True
        self._pacer.clear()
        self.session.jobs.close()

    def _post(self, action: Callable[[], None]) -> None:
        if not self._closed:
            self._posted.emit(action)

    def _announce(self) -> None:
        self.changed.emit()
