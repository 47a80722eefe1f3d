"""Result: the rule in words, what it costs on rows that it has not seen, and what to beware of."""

from __future__ import annotations

from algorithms.methods import METHODS, Classifier
from algorithms.phrases import listed
from workbench.data.classes import mergeable_classes
from workbench.state.analysis import Outcome
from workbench.state.snapshot import Phase, Snapshot
from workbench.state.views.result import Extras, extras_of
from workbench.state.wording import confusion_rows, figures_of
from workbench.ui.hub import Hub
from workbench.ui.panel import Panel
from workbench.ui.rich_text import RichText, note, paragraph, table
from workbench.ui.widgets import column


class ResultPanel(Panel):
    title = "Result"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.text = RichText("The rule and its figures")
        self._extras: tuple[object, Extras] | None = None
        self.text.followed.connect(self._follow)
        self.setLayout(column(self.text))

    def watched(self, snapshot: Snapshot) -> tuple[object, ...]:
        return snapshot.outcome, snapshot.phase, snapshot.problem

    def present(self, snapshot: Snapshot) -> None:
        outcome, truth = snapshot.outcome, snapshot.truth
        if self._extras and self._extras[0] is not snapshot.problem:
            self._extras = None
        if outcome and (truth or outcome.fitted.applied):

            def add(extras: Extras) -> None:
                self._extras = outcome.problem, extras
                self._write(self.snapshot)

            self.session.jobs.start(self, lambda _: extras_of(outcome, truth), add, queue=True)
        self._write(snapshot)

    def _write(self, snapshot: Snapshot) -> None:
        pieces = []
        if snapshot.phase == Phase.FAILED:
            pieces.append(note(snapshot.failure))
            if snapshot.problem and not (snapshot.problem.label or snapshot.problem.target):
                pieces.append(paragraph("Click a column's role in Data to make it the label, or a numeric target."))
                pieces.append(paragraph("", "", ("label-from-limits", "Make a label from limits…")))
        elif snapshot.phase == Phase.STOPPED:
            what = "judged on held-out rows" if snapshot.outcome else "fitted"
            pieces.append(paragraph(f"Stopped before the rule was {what}.", "", ("resume", "Resume")))
        elif snapshot.phase == Phase.FITTING:
            shown = " The rule below is not final." if snapshot.outcome else ""
            searches = isinstance(snapshot.method, Classifier) and snapshot.method.follows_costs
            pieces.append(paragraph(("Searching for the best rule…" if searches else "Fitting…") + shown, "muted"))
        if snapshot.outcome:
            pieces += self._outcome(snapshot.outcome, snapshot.phase)
        self.text.show_html("".join(pieces + _reading_notes(snapshot)))

    def _outcome(self, outcome: Outcome, phase: Phase) -> list[str]:
        rule, figures = outcome.rule, figures_of(outcome)
        extras = self._extras[1] if self._extras and self._extras[0] is outcome.problem else Extras()
        pieces = [paragraph(outcome.words, "words")]
        if figures:
            pieces += [paragraph(figures.headline, "headline"), paragraph(figures.basis, "muted")]
            pieces += [paragraph(line) for line in figures.lines]
        elif phase == Phase.VALIDATING:
            pieces.append(paragraph("Judging it on held-out rows…", "muted"))
        pieces += [paragraph(line) for line in extras.lines]
        if figures and figures.assumptions:
            links = [("stakes", "Change")] * (not outcome.fitted.applied)
            pieces.append(paragraph(figures.assumptions, "muted", *links))
        pieces += [note(text) for text in outcome.notes]
        if outcome.assessment:
            rows, is_matrix = confusion_rows(outcome.problem.classes, outcome.assessment.confusion)
            pieces.append(table(rows, (0,) if is_matrix else (0, 1), diagonal=is_matrix))
            if outcome.fitted.held_out_rows is not None and outcome.assessment.errors:
                pieces.append(paragraph("", "", ("show-errors", "Show the misjudged rows")))
        method = METHODS[rule.method].title if rule.method in METHODS else rule.method
        return [*pieces, paragraph(method, "heading") * bool(rule.summary), paragraph(rule.summary)]

    def _follow(self, link: str) -> None:
        entry, problem = self.snapshot.entry, self.snapshot.problem
        if link == "resume":
            self.session.resume()
        elif link != "merge":
            self.hub.wanted.emit(link)
        elif entry and problem and problem.label:
            edits = entry.edits
            for spellings in mergeable_classes(problem.label):
                edits = edits.with_merged(spellings, spellings[0])
            self.session.edit("Merge classes", edits)


def _reading_notes(snapshot: Snapshot) -> list[str]:
    problem = snapshot.problem
    if problem is None:
        return []
    notes = [text for text in (*problem.dataset.doubts, *problem.dataset.notes) if text not in snapshot.failure]
    pieces = [paragraph(text) for text in notes]
    if problem.label and (alike := mergeable_classes(problem.label)):
        pieces.append(paragraph("", "", ("merge", f"Merge {listed([name for names in alike for name in names])}")))
    return [paragraph("About the data", "heading"), *pieces] if pieces else []
