"""The choice of method, and the tabs for costs, doubt, options and validation."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from PySide6.QtWidgets import QFormLayout, QTabWidget, QWidget

from algorithms.base.errors import InputError
from algorithms.methods import Screening, Specification
from algorithms.policy import Policy
from algorithms.stakes import Stakes
from workbench.analysis.entry import NamedRule
from workbench.analysis.kinds import kinds_for
from workbench.analysis.pipeline import learner_of, validation_of
from workbench.analysis.problem import Problem
from workbench.analysis.wording import fault_class, passing_class
from workbench.quantities import plain_number
from workbench.state.snapshot import Snapshot
from workbench.ui.docks.rule.loss_dialog import LossDialog
from workbench.ui.docks.rule.stakes_table import StakesTable
from workbench.ui.hub import Hub
from workbench.ui.option_form import OptionForm, with_entry
from workbench.ui.panel import Panel
from workbench.ui.widgets import (
    Choice,
    Field,
    boxed,
    button,
    check_box,
    column,
    controls,
    enable,
    label,
    scrolling,
)

FINISHED = "A finished rule keeps its own settings. Choose a method to fit a new one."
JUDGING = "The figures in Result come from rows that the rule was not fitted to, held out in turn."
NO_AIM = "Costs and options appear here once there is a label or a target. Result, below, offers both."
ONLY_PRICES = "These move no limit. They only price the mistakes."
COSTS, DOUBT, OPTIONS, VALIDATION = range(4)


class RulePanel(Panel):
    title = "Rule"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.method = Choice(
            "How to make the rule; or a finished rule, from a file or another data set, to apply here."
        )
        self.summary = label(role="muted", wrap=True)
        self.options, self.validation = OptionForm(), OptionForm()
        self.losses = button("More…", "Give each kind of mistake a cost of its own.", self._edit_losses, "quiet")
        self.stakes = StakesTable(self.session)
        self.reject_cost = Field(
            "What it costs to make no decision, as for a retest. The rule then gives none wherever a decision "
            "is too doubtful to be cheaper.",
            "always decide",
        )
        self.undecided = Choice("What becomes of a row that the rule cannot judge: none, or a class of your choice.")
        self.novelty = check_box(
            "Stop rows unlike any seen",
            "The novelty guard. A row far from all the training rows gets no decision, however sure the rule is.",
            lambda checked: self._set_stakes("Change novelty guard", novelty=checked),
        )
        doubt = QFormLayout(verticalSpacing=4, horizontalSpacing=8)
        doubt.setContentsMargins(0, 0, 0, 0)
        doubt.addRow(label("Cost of no decision"), self.reject_cost)
        doubt.addRow(label("Undecided rows"), self.undecided)
        self.pages = QTabWidget()
        self._shown_method: object = None
        self.pages.tabBar().setObjectName("pages")
        self.pages.setCornerWidget(self.losses)
        self._judging = label(role="muted", wrap=True)
        self.test_set = Choice("Another open data set to judge the rule on, instead of this one's own rows.")
        self._only_prices = label(ONLY_PRICES, "muted", wrap=True)
        self.pages.addTab(_page(self.stakes, self._only_prices), "Costs")
        self._doubt = boxed(doubt)
        self.pages.addTab(_page(self._doubt, self.novelty), "Doubt")
        self.pages.addTab(_page(self.summary, self.options), "Options")
        self.pages.addTab(_page(self._judging, self.test_set, self.validation), "Validation")
        self.pages.currentChanged.connect(lambda page: self.losses.setVisible(page == COSTS))
        self.setLayout(column(controls(self.method), self.pages, spacing=0))
        self.setMinimumWidth(290)
        self.method.chosen.connect(self._choose_method)
        self.options.edited.connect(self._set_option)
        self.validation.edited.connect(self._set_validation)
        self.test_set.chosen.connect(self._set_test_set)
        self.reject_cost.entered.connect(self._set_reject_cost)
        self.undecided.chosen.connect(lambda name: self._set_stakes("Change undecided rows", undecided=name))

    def present(self, snapshot: Snapshot) -> None:
        entry, problem, method = snapshot.entry, snapshot.problem, snapshot.method
        if not (entry and problem and method):
            return
        learnable = bool(problem.truth) and not entry.applied
        needs_no_label = isinstance(method, Specification | Screening) and not entry.applied
        self._show_methods(snapshot)
        self.summary.setText(FINISHED if entry.applied else method.summary if learnable or needs_no_label else NO_AIM)
        self.options.hide()
        with suppress(InputError):  # Result says what is wrong with them
            options, outcome = learner_of(entry.settings, problem).options, snapshot.final
            found = outcome.fitted.fit.chosen if outcome and outcome.fitted.fit else None
            self.options.show_options(options, problem.sample.features, found)
            self.options.setVisible((learnable or needs_no_label) and bool(self.options.editors))
        if not learnable and self.pages.currentIndex() == VALIDATION:
            self.pages.setCurrentIndex(COSTS if self.pages.isTabVisible(COSTS) else OPTIONS)
        self.pages.setTabVisible(VALIDATION, learnable)
        self._show_validation(snapshot)
        policy = self._policy(snapshot, problem)
        passes_or_fails = passing_class(snapshot.classifier) is not None if entry.applied else needs_no_label
        has_costs = policy is not None and (not passes_or_fails or self._is_priced(snapshot))
        if self.pages.isTabVisible(COSTS) != has_costs:
            was_in_front = self.pages.currentIndex() == COSTS
            self.pages.setTabVisible(COSTS, has_costs)
            if has_costs or was_in_front:
                self.pages.setCurrentIndex(COSTS if has_costs else OPTIONS)
        if isinstance(method, Screening) and method is not self._shown_method and needs_no_label:
            self.pages.setCurrentIndex(OPTIONS)  # its one number is there
        self._shown_method = method
        self._only_prices.setVisible(passes_or_fails)
        self._doubt.setVisible(policy is not None)
        self.pages.setTabVisible(DOUBT, learnable or policy is not None)
        self.novelty.setVisible(learnable or policy is not None)
        self.novelty.setChecked(policy.novelty if policy else entry.settings.stakes.novelty)
        for part in (self.losses, self.reject_cost, self.undecided, self.novelty):
            enable(part, FINISHED if entry.applied else "")
        if needs_no_label:
            enable(self.reject_cost, "This rule always decides, if a part has the readings.")
            self.novelty.hide()
        self.stakes.setVisible(bool(problem.label or entry.applied))
        if policy:
            self.stakes.show_policy(problem, policy, set(() if entry.applied else entry.settings.stakes.priors))
            self.stakes.lock(FINISHED if entry.applied else "")
            self.reject_cost.show_text("" if policy.reject_cost is None else f"{policy.reject_cost:.4g}")
            self.undecided.offer([(None, "get no decision")] + [(name, f"count as {name}") for name in problem.classes])
            self.undecided.show_value(None if policy.fallback is None else problem.classes[policy.fallback])

    def _is_priced(self, snapshot: Snapshot) -> bool:
        """Whether shares and costs count in the figures of limits or a screen, though they never move such a rule."""
        if snapshot.busy:  # the tab must not blink
            return self.pages.isTabVisible(COSTS) and self._shown_method is snapshot.method
        figures = snapshot.outcome.figures() if snapshot.outcome else None
        return bool(figures and figures.assumptions)

    def ask_for_cost(self) -> None:
        """Put the cursor in the fault's cost, ready to be typed over."""
        problem = self.snapshot.problem
        if not (self.pages.isTabVisible(COSTS) and problem and (policy := self._policy(self.snapshot, problem))):
            return
        self.pages.setCurrentIndex(COSTS)
        fault = fault_class(problem.classes, policy, passing_class(self.snapshot.classifier))
        if cost := self.stakes.costs.get(problem.classes[fault]):
            cost.field.setFocus()
            cost.field.selectAll()

    def _show_validation(self, snapshot: Snapshot) -> None:
        document, test = snapshot.document, snapshot.document.test
        others = [(other.key, f"Test set: {other.name}") for other in document.entries if other is not snapshot.entry]
        self.test_set.offer([(None, "No test set"), *others])
        self.test_set.show_value(test.key if test else None)
        enable(self.test_set, "" if others else "To judge the rule on another file, open that file too.")
        self._judging.setText("The figures in Result come from the test set." if test else JUDGING)
        self.validation.show_options(validation_of(snapshot.settings))
        self.validation.setVisible(test is None)

    def _show_methods(self, snapshot: Snapshot) -> None:
        """Fill the list of methods. Its values are a method's name, another data set's key, or a finished rule."""
        entry, method = snapshot.entry, snapshot.method
        assert entry and method
        kinds = kinds_for(bool(snapshot.problem and snapshot.problem.target))
        items: list[tuple[object, str]] = [(name, m.title) for kind in kinds for name, m in kind.methods.items()]
        items += [(other.key, f"Apply the rule of {other.name}") for other in self.hub.offers.of(self.session)]
        finished = dict.fromkeys(rule for rule in (*snapshot.document.rules, entry.applied) if rule)
        self.method.offer(items + [(rule, f"Finished rule: {rule.name}") for rule in finished])
        self.method.show_value(entry.applied or method.name)

    def _policy(self, snapshot: Snapshot, problem: Problem) -> Policy | None:
        if snapshot.entry and snapshot.entry.applied:
            return getattr(snapshot.entry.applied.stored.rule, "policy", None)
        if len(problem.classes) < 2:
            return None
        try:
            return problem.policy(snapshot.settings.stakes)
        except InputError:  # they no longer suit the classes, and must stay open to correction
            return problem.policy(Stakes())

    def _choose_method(self, choice: str | int | NamedRule) -> None:
        if isinstance(choice, str):
            self.session.configure("Change method", self.snapshot.settings.but(method=choice))
        elif isinstance(choice, NamedRule):
            self.session.apply(choice)
        else:
            self.hub.offers.apply(self.session, choice)

    def _set_option(self, name: str, value: object) -> None:
        settings, method = self.snapshot.settings, self.snapshot.method
        if method:
            options = with_entry(settings.options.get(method.name, {}), name, value)
            self.session.configure("Change option", settings.with_method(method.name, options))

    def _set_validation(self, name: str, value: object) -> None:
        settings = self.snapshot.settings
        self.session.configure(
            "Change validation", settings.but(validation=with_entry(settings.validation, name, value))
        )

    def _set_test_set(self, key: int | None) -> None:
        if key != self.snapshot.document.test_key:
            self.session.change("Change the test set", replace(self.snapshot.document, test_key=key))
            self.hub.test_chosen.emit()

    def _set_reject_cost(self, typed: str) -> None:
        try:
            self._set_stakes("Change cost of no decision", reject_cost=plain_number(typed) if typed else None)
        except InputError as error:
            self.session.refuse(str(error))

    def _set_stakes(self, name: str, **changes: object) -> None:
        self.session.configure(name, self.snapshot.settings.with_stakes(**changes))

    def _edit_losses(self) -> None:
        problem = self.snapshot.problem
        if problem and (policy := self._policy(self.snapshot, problem)):
            LossDialog(self.hub, self, problem, policy.losses).open()


def _page(*parts: QWidget) -> QWidget:
    return scrolling(column(*parts, None, margin=(8, 6, 8, 4)))
