"""Result: the rule in words, what it costs on rows that it has not seen, and what to beware of."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import msgspec
from PySide6.QtCore import QPoint
from PySide6.QtGui import QCursor, QResizeEvent

from algorithms.base.notes import Topic, as_note
from algorithms.base.phrases import counted, listed
from algorithms.methods import title_of
from algorithms.rules.screen import Screen
from workbench.analysis.entry import Entry
from workbench.analysis.findings import likely_targets
from workbench.analysis.outcome import Outcome
from workbench.analysis.problem import lone_class
from workbench.analysis.recordings import is_uncut_recording
from workbench.analysis.spec_limits import limited
from workbench.analysis.wording import confusion_rows
from workbench.data.classes import classes_spelled_alike, mergeable_classes
from workbench.data.dataset import Column, Role
from workbench.data.roles.giveaways import giveaway_note
from workbench.state.snapshot import Phase, Snapshot
from workbench.state.views.next_step import APPLY, OFFER, NextStep, next_step
from workbench.state.views.result import extra_lines
from workbench.ui.drift_text import CHART, drift_pieces, move_behind
from workbench.ui.hub import Hub
from workbench.ui.panel import Panel
from workbench.ui.plain_text import abridged, caption, one_line
from workbench.ui.rich_text import RichText, call_to_act, mark, note, paragraph, table
from workbench.ui.widgets import add_action, column, popup_menu

LONGEST_WORDS = 200  # letters; a longer rule stands below its figures
WIDEST_HEADING = 26  # letters, over all the columns of a confusion matrix
USUAL_WIDTH = 330  # pixels, for which that holds
USE_LIMITS = ("spec", "Use the spec limits", "to pass the rows that are within them all.")
USE_SCREEN = ("screen", "Make a screen", "to stop the parts that are unlike these, if these are good.")
USE_PAT = ("pat", "Use part average testing", "to stop the parts that lie far from the others of their lot.")
WAYS_TO_A_RULE = (
    ("label", "Choose the label…", "to tell classes apart, if a column names them."),
    ("label-from-limits", "Make a label from limits…", "to call the rows outside a column's limits FAIL."),
    ("target", "Choose a target…", "to fit a line or a curve, as for a calibration."),
)


class ResultPanel(Panel):
    title = "Result"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.text = RichText("The rule and its figures")
        self._extras: tuple[object, tuple[str, ...]] | None = None
        self._spare_letters = 0
        self.text.followed.connect(self._take_link)
        self.setLayout(column(self.text))

    def watched(self, snapshot: Snapshot) -> tuple[object, ...]:
        return snapshot.outcome, snapshot.phase, snapshot.problem, snapshot.following, snapshot.document

    def present(self, snapshot: Snapshot) -> None:
        outcome, truth = snapshot.outcome, snapshot.truth
        if self._extras and self._extras[0] is not snapshot.problem:
            self._extras = None
        if outcome and (truth or outcome.fitted.applied or not outcome.problem.truth):

            def add(extras: tuple[str, ...]) -> None:
                self._extras = outcome.problem, extras
                self._write(self.snapshot)

            self.session.jobs.start(self, lambda _: extra_lines(outcome, truth), add, queue=True)
        self._write(snapshot)

    def resizeEvent(self, event: QResizeEvent) -> None:
        spare = max(self.width() - USUAL_WIDTH, 0) // max(self.fontMetrics().averageCharWidth(), 1)
        if spare != self._spare_letters:
            self._spare_letters = spare
            self.hub.soon(self.present_again)

    def _write(self, snapshot: Snapshot) -> None:
        pieces, step = [], next_step(snapshot, self.hub.offers.earlier(self.session))
        if snapshot.phase == Phase.FAILED:
            pieces += _failure(snapshot)
        elif snapshot.phase == Phase.STOPPED:
            what = "judged on held-out rows" if snapshot.outcome else "fitted"
            pieces.append(paragraph(f"Stopped before the rule was {what}.", "", ("resume", "Resume")))
        elif snapshot.phase == Phase.FITTING:
            shown = " The rule below is not final." if snapshot.outcome else ""
            searches = snapshot.method and snapshot.method.follows_costs
            pieces.append(paragraph(("Searching for the best rule…" if searches else "Fitting…") + shown, "muted"))
        if snapshot.outcome:
            pieces += drift_pieces(snapshot) + self._outcome(snapshot.outcome, snapshot, step)
        elif step:
            pieces.append(_call(step))
        self.text.show_html("".join(pieces + _reading_notes(snapshot)))

    def _outcome(self, outcome: Outcome, snapshot: Snapshot, step: NextStep | None) -> list[str]:
        """What must be seen without scrolling comes first: the rule, its figure, the next step and its mistakes."""
        rule, figures = outcome.rule, outcome.figures()
        extras = self._extras[1] if self._extras and self._extras[0] is outcome.problem else ()
        brief = partial(abridged, names=outcome.problem.names)
        words = brief(outcome.words)
        is_long = bool(figures) and len(words) > LONGEST_WORDS
        pieces = [paragraph(words, "words")] * (not is_long)
        if figures:
            pieces += [paragraph(figures.headline, "headline"), paragraph(brief(figures.basis), "muted")]
        elif snapshot.phase == Phase.VALIDATING:
            pieces.append(paragraph("Judging it on held-out rows…", "muted"))
        mistakes, findings = _mistakes(outcome, self._spare_letters), _findings(outcome)
        if outcome.notes and (mistakes or findings):
            pieces.append(paragraph("", "warning", ("#notes", f"{counted(len(outcome.notes), 'note')} below ↓")))
        if step:
            pieces.append(_call(step))
        is_about_mistakes = outcome.assessment and outcome.assessment.errors and not outcome.fitted.lot_yield
        pieces += mistakes + findings if is_about_mistakes else findings + mistakes
        pieces += [paragraph(brief(line)) for line in extras]
        pieces += [paragraph("The rule", "heading"), paragraph(words)] * is_long
        pieces += [mark("notes"), *(note(brief(text)) for text in outcome.notes)]
        if figures:
            pieces += [paragraph("In detail", "heading"), *_beside_limits(outcome)]
            pieces += [paragraph(brief(line)) for line in figures.lines]
        if figures and figures.assumptions:
            links = [("stakes", "Change")] * (not outcome.fitted.applied)
            pieces.append(paragraph(brief(figures.assumptions), "", *links))
        if aside := giveaway_note(outcome.problem.dataset):
            them = "it" if len(outcome.problem.dataset.giveaways) == 1 else "them"
            pieces.append(paragraph(brief(aside), "", ("take-back", f"Take {them} back")))
        return [
            *pieces,
            paragraph(title_of(rule.method), "heading") * bool(rule.summary),
            paragraph(brief(rule.summary)),
        ]

    def _take_link(self, link: str) -> None:
        if name := move_behind(link, self.snapshot):
            self.hub.drift_chosen.emit(name)
        elif link.startswith(APPLY):
            self.hub.offers.apply(self.session, int(link.removeprefix(APPLY)))
        elif not link.startswith(CHART):
            self._follow(link)

    def _follow(self, link: str) -> None:
        entry, problem = self.snapshot.entry, self.snapshot.problem
        if link == "resume":
            self.session.resume()
        elif link in (Role.label, Role.target):
            self._offer_columns(Role(link))
        elif link == "take-back" and entry and problem:
            edits = entry.edits
            for name in problem.dataset.giveaways:
                edits = edits.with_role(name, Role.feature)
            self.session.edit("Take columns back", edits)
        elif link in ("spec", "drop-tests") and entry:
            self._use_limits(entry, drop=link == "drop-tests")
        elif link in (USE_SCREEN[0], USE_PAT[0]) and entry:
            self.session.put("Change method", replace(entry, settings=entry.settings.but(method=link)))
            if is_uncut_recording(entry.origin, entry.raw):
                self.hub.reread.emit("Cut into windows", {"recordings": "windows"})
        elif link.startswith(OFFER):
            self._take_offer(int(link.removeprefix(OFFER)))
        elif link != "merge":
            self.hub.actions[link].trigger()
        elif entry and problem and problem.label:
            edits = entry.edits
            for spellings in mergeable_classes(problem.label):
                edits = edits.with_merged(spellings, spellings[0])
            self.session.edit("Merge classes", edits)

    def _take_offer(self, place: int) -> None:
        entry, outcome, problem = self.snapshot.entry, self.snapshot.outcome, self.snapshot.problem
        found = [each.offer for each in outcome.findings()] if outcome else []
        for offer in (found or (likely_targets(problem.dataset) if problem else []))[place : place + 1]:
            if entry and offer:
                self.session.put(offer.title, offer.taken(entry))

    def _use_limits(self, entry: Entry, drop: bool) -> None:
        """Make the spec limits the rule: all of them, or without the tests that can be dropped."""
        outcome, edits = self.snapshot.outcome, entry.edits
        if drop and outcome and outcome.fitted.limits:
            dropped = outcome.fitted.limits.droppable
            kept = [pair for pair in edits.roles if pair[0] not in set(dropped)]
            edits = msgspec.structs.replace(edits, roles=(*kept, *((name, Role.ignored) for name in dropped)))
        changed = replace(entry, edits=edits, settings=entry.settings.but(method="spec"))
        self.session.put("Drop tests" if drop else "Use the spec limits", changed)

    def _offer_columns(self, role: Role) -> None:
        entry, problem, menu = self.snapshot.entry, self.snapshot.problem, popup_menu(self)
        if not (entry and problem):
            return
        for offered in [each for each in problem.dataset.columns if each.numeric or role == Role.label]:
            choose = partial(self.session.edit, "Change role", entry.edits.with_role(offered.name, role))
            add_action(menu, caption(offered.heading), _values_in(offered), choose)
        menu.popup(QCursor.pos() if self.underMouse() else self.mapToGlobal(QPoint(16, 16)))


def _call(step: NextStep) -> str:
    return call_to_act((step.command, one_line(step.title)), step.reason)


def _findings(outcome: Outcome) -> list[str]:
    pieces = []
    for place, finding in enumerate(outcome.findings()):
        links = [(f"{OFFER}{place}", finding.offer.title)] if finding.offer else []
        pieces.append(paragraph(finding.text, "", *links))
        pieces += [table(finding.table, range(finding.words))] if finding.table else []
    return pieces


def _mistakes(outcome: Outcome, spare_letters: int) -> list[str]:
    if not outcome.assessment:
        return []
    rows, is_matrix = confusion_rows(outcome.problem.classes, outcome.assessment.confusion)
    can_show = outcome.fitted.held_out_rows is not None and outcome.assessment.errors
    links = [("show-errors", "Show the misjudged rows")] * bool(can_show)
    counts = table(_narrow(rows, spare_letters), diagonal=True) if is_matrix else table(rows, (0, 1))
    return [counts, paragraph("", "", *links)]


def _beside_limits(outcome: Outcome) -> list[str]:
    review, beside = outcome.fitted.limits, outcome.beside_limits()
    pieces = [table(beside)] if beside else []
    if review and review.restatement:
        restates, redundant = (abridged(line, outcome.problem.names) for line in review.restatement)
        can_change = not outcome.fitted.applied
        use, drop = [USE_LIMITS[:2]] * bool(beside and can_change), [("drop-tests", "Drop them")] * can_change
        pieces += [paragraph(restates, "", *use), paragraph(redundant, "", *drop * bool(review.droppable))]
        if can_change and not isinstance(outcome.rule, Screen):
            pieces.append(paragraph("To find the odd parts inside the limits:", "", USE_SCREEN[:2], USE_PAT[:2]))
    return pieces


def _narrow(matrix: list[list[str]], spare_letters: int) -> list[list[str]]:
    """The confusion matrix with numbers for headings, where the names of the classes would not fit side by side."""
    (corner, *names), *body = matrix
    if sum(map(len, names)) <= WIDEST_HEADING:
        return matrix
    numbers = [str(number) for number in range(1, len(body) + 1)]
    letters = max(WIDEST_HEADING - 2 * len(names), 9) + spare_letters
    rows = [
        [f"{number} {one_line(name, letters)}", *counts] for number, (name, *counts) in zip(numbers, body, strict=True)
    ]
    return [[corner, *numbers, *names[len(body) :]], *rows]


def _values_in(column: Column) -> str:
    return f"It has {counted(column.summary.distinct, 'different value')}."


def _failure(snapshot: Snapshot) -> list[str]:
    """A file without a label is no fault, but a question."""
    problem, entry = snapshot.problem, snapshot.entry
    if not problem or problem.truth or problem.classes or (entry and entry.applied):
        offer = problem and problem.label and limited(problem.dataset) and snapshot.settings.method != "spec"
        offers = [USE_LIMITS] * bool(offer) + [USE_SCREEN] * bool(problem and len(problem.classes) == 1)
        calls = [call_to_act((link, title), purpose) for link, title, purpose in offers[:1]]
        return [note(snapshot.failure), *calls, *(paragraph("", "", each[:2]) for each in offers[1:])]
    pieces = [paragraph("What should the rule decide?", "words")]
    pieces.append(
        paragraph(f"{problem.dataset.name}: {lone_class(problem.dataset)}No column looks like a label.", "muted")
    )
    if targets := likely_targets(problem.dataset):
        pieces += [paragraph("", "lead", (f"{OFFER}{place}", offer.title)) for place, offer in enumerate(targets)]
        pieces.append(paragraph("from the other columns, as for a calibration.", "muted"))
    has_limits = bool(limited(problem.dataset))
    has_lots = has_limits or bool(problem.dataset.having(Role.group))
    for link, title, purpose in (*[USE_LIMITS] * has_limits, USE_SCREEN, *[USE_PAT] * has_lots, *WAYS_TO_A_RULE):
        pieces += [paragraph("", "lead", (link, title)), paragraph(purpose, "muted")]
    return [*pieces, paragraph("Or open this file together with a file of its labels, or one for each class.", "lead")]


def _reading_notes(snapshot: Snapshot) -> list[str]:
    problem = snapshot.problem
    if problem is None:
        return []
    notes = (*problem.dataset.doubts, *problem.dataset.notes)
    pieces = [paragraph(text) for text in notes if as_note(text).topic != Topic.no_label]
    if problem.label and (alike := classes_spelled_alike(problem.label)):
        pieces.append(paragraph("", "", ("merge", f"Merge {listed(alike)}")))
    return [paragraph("About the data", "heading"), *pieces] if pieces else []
