"""Methods against the truth, for generated data."""

from __future__ import annotations

from collections.abc import Iterator

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from algorithms.assess.study import Study, StudyOptions, run_study, usual_sizes
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.options import parse
from algorithms.methods import Classifier, methods_of
from algorithms.policy import Policy
from algorithms.synthetic import Truth
from workbench.state.views.inquiry import Inquiry
from workbench.state.views.study import paced, study_graph
from workbench.ui import theme
from workbench.ui.hub import Hub
from workbench.ui.option_form import OptionForm, with_entry
from workbench.ui.plots.graph import show_graph
from workbench.ui.plots.pictures import show_menu
from workbench.ui.plots.plot import Plot
from workbench.ui.widgets import ElidedLabel, Popup, button, check_box, column, enable, label, row, scrolling

NO_TRUTH = "A study needs generated classes, with all their features: only then is the truth known."
FIRST_METHODS = ("lda", "qda")
SETTLING_TIME = 0.2  # s; ticking several methods should start one study
POLLING_TIME = 100  # ms


class StudyDialog(Popup):
    """Runs a study on the active data set, with its costs and options. Any change starts it afresh."""

    def __init__(self, hub: Hub, parent: QWidget | None = None) -> None:
        super().__init__(parent, "Study")
        self.setProperty("surface", True)
        self._session, self._given = hub.session, dict[str, object]()
        self._drawn: tuple[object, ...] = ()
        self._monitor: Monitor | None = None
        self.inquiry = Inquiry[Study](hub.session.jobs, self._refresh)
        self.methods = {
            method.name: check_box(method.title, method.summary, lambda _: self._refresh())
            for method in methods_of(Classifier).values()
        }
        for name in FIRST_METHODS:
            self.methods[name].setChecked(True)
        self.form = OptionForm()
        self.form.edited.connect(self._edit)
        self.plot = Plot("Study")
        self.plot.menu_wanted.connect(lambda place: show_menu(self.plot, hub, place))
        self.notes, self._stage = label(role="warning", wrap=True), ElidedLabel(role="muted")
        self._progress = QProgressBar(textVisible=False, maximum=1000)
        self._progress.setFixedWidth(140)
        self.stop = button("Cancel", "Stop, and keep the curves so far.", self.inquiry.stop)
        self.again = button("Run again", "Start the study from its beginning.", self.inquiry.restart)
        self._poll = QTimer(self, interval=POLLING_TIME)
        self._poll.timeout.connect(self._show_progress)
        self._lay_out()
        hub.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # it goes on while minimised
            self.inquiry.forget()

    def _lay_out(self) -> None:
        choices = column(label("Methods", "heading"), *self.methods.values(), spacing=4)
        side = scrolling(column(choices, label("Samples", "heading"), self.form, None, margin=2, spacing=10))
        side.setFixedWidth(max(box.sizeHint().width() for box in self.methods.values()) + 70)
        close = button("Close", "Close the study.", self.close)
        foot = row(self._progress, self._stage, self.stop, self.again, close)
        self.setLayout(column(row(side, column(self.plot, self.notes), spacing=12), foot, margin=12, spacing=8))
        self.resize(920, 560)

    def _edit(self, name: str, value: object) -> None:
        given = with_entry(self._given, name, value)
        try:
            parse(StudyOptions, given, "Study")
        except InputError as error:
            self._show_notes(str(error))
        else:
            self._given = given
            self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        snapshot, options = self._session.snapshot, parse(StudyOptions, self._given, "Study")
        truth, problem = snapshot.truth, snapshot.problem
        self.setWindowTitle(f"Study of {snapshot.entry.name}" if snapshot.entry else "Study")
        self.form.show_options(options, found={"sizes": usual_sizes(truth)} if isinstance(truth, Truth) else None)
        try:
            if not (isinstance(truth, Truth) and problem):
                self.inquiry.forget()
                raise InputError(NO_TRUTH)
            policy = problem.policy(snapshot.settings.stakes)
            self._ask(truth, policy, options)
            self._draw(policy)
        except InputError as obstacle:
            self._drawn = ()
            self.plot.show_message(str(obstacle))
            self._show_notes("")
        self._show_progress()

    def _ask(self, truth: Truth, policy: Policy, options: StudyOptions) -> None:
        settings = self._session.snapshot.settings
        ticked = [methods_of(Classifier)[name] for name, box in self.methods.items() if box.isChecked()]
        learners = [m.learner(settings.options.get(m.name, {})) for m in ticked]

        def work(monitor: Monitor) -> Iterator[Study]:
            self._monitor = monitor
            return paced(run_study(truth, learners, policy, options, monitor))

        question = (truth, learners, options, settings.stakes, policy.priors.tolist())
        self.inquiry.ask(question, work, "Study", SETTLING_TIME)

    def _draw(self, policy: Policy) -> None:
        study = self.inquiry.so_far("Drawing samples…")
        if self._drawn != (study, theme.current()):
            self._drawn = (study, theme.current())
            show_graph(self.plot, study_graph(study, policy))
        self._show_notes(" ".join((self.inquiry.failure, *study.notes)).strip())

    def _show_notes(self, text: str) -> None:
        self.notes.setText(text)
        self.notes.setVisible(bool(text))

    def _show_progress(self) -> None:
        running, monitor = self.inquiry.running, self._monitor
        stage, share = (monitor.progress if running and monitor and not monitor.cancelled else None) or ("", 0)
        self._stage.setText("Stopped before the last repeat." if self.inquiry.stopped else stage)
        self._progress.setValue(round(share * self._progress.maximum()))
        self._progress.setVisible(running)
        self.again.setVisible(self.inquiry.stopped)
        enable(self.stop, "" if running else "The study is not running.")
        if running:
            self._poll.start()
        else:
            self._poll.stop()
