"""The data set's own spec limits as its rule. It is a classifier that needs no label, and has no guard."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from algorithms.assess.heldout import HeldOut
from algorithms.assess.metrics import Assessment
from algorithms.assess.validation import Validation
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted, listed
from algorithms.methods import Specification
from algorithms.models.spec import Spec
from algorithms.policy import Policy
from algorithms.rules.base import BaseRule
from algorithms.rules.rule import Rule
from algorithms.stakes import Stakes
from workbench.analysis.findings import Finding
from workbench.analysis.kinds import classifier_report
from workbench.analysis.kinds.pass_fail import PassFailKind, PassFailOutcome
from workbench.analysis.kinds.spec_lot import Lot
from workbench.analysis.outcome import Fitted
from workbench.analysis.problem import Problem
from workbench.analysis.spec_limits import limited, spec_learner, spec_problem, spec_rule
from workbench.analysis.wording import Figures, confusion_rows
from workbench.data.dataset import Dataset, Role
from workbench.export.report_parts import Fact, Facts, Part, Table, Text


class SpecKind(PassFailKind):
    """The data set's spec limits, taken as its rule."""

    method_type, default_method = Specification, "spec"
    why_not_compared = "Spec limits are not fitted. Choose another method, and its figures stand beside theirs."

    @property
    def outcome_type(self) -> type[SpecOutcome]:
        return SpecOutcome

    def owns(self, rule: BaseRule) -> bool:
        return isinstance(rule, Rule) and isinstance(rule.fitted.model, Spec)

    def pose(self, dataset: Dataset) -> Problem:
        return spec_problem(dataset)

    def check(self, problem: Problem) -> None:
        spec_learner(problem)
        if not len(problem.sample):
            raise InputError(f"{problem.dataset.name} has no row left. Restore some rows or classes.")

    def fit(self, problem: Problem, learner: Any, stakes: Stakes, monitor: Monitor) -> Fitted:
        learner, tests = spec_learner(problem), limited(problem.dataset)
        changed = [c.name for c in tests if c.role == Role.feature and c.limits and c.limits.by_row is not None]
        unused = [column.name for column in tests if column.role != Role.feature]
        notes = [f"The limits of {listed(changed)} changed within the file. The rule has the latest."] * bool(changed)
        notes += [f"The rule leaves out the limits of the ignored {listed(unused)}."] * bool(unused)
        return Fitted(problem, spec_rule(problem, learner, stakes, monitor), learner, notes=tuple(notes))

    def hold_out(self, problem: Problem, learner: Any, rule: Rule, validation: Validation, monitor: Monitor) -> HeldOut:
        if len(problem.sample) < 2 * validation.folds or problem.sample.counts[_good(rule)] == 1:
            return self.judge(problem, rule, "training", monitor)
        folds = validation.divide(problem.sample)
        return spec_learner(problem).hold_out(problem.sample, folds, problem.group_name, monitor)

    def with_findings(self, fitted: Fitted, validation: Validation, monitor: Monitor) -> Fitted:
        is_verdict = bool(fitted.limits and fitted.limits.restatement)
        lot = Lot.of(fitted.problem, fitted.problem.classes[_good(fitted.rule)] if is_verdict else None, monitor)
        if not (lot.passed | lot.failed).any():
            return fitted
        findings, words = lot.findings(monitor), lot.yield_words()
        if is_verdict:
            return replace(fitted, findings=tuple(findings), lot_yield=words)
        return replace(fitted, findings=(Finding("By the limits alone: {}. {}".format(*words)), *findings))

    def result_notes(
        self, fitted: Fitted, held_out: HeldOut, assessment: Assessment, policy: Policy
    ) -> tuple[str, ...]:
        """The notes on a classifier weigh what it has learnt, so they do not suit a tester's own verdict."""
        return () if fitted.lot_yield else super().result_notes(fitted, held_out, assessment, policy)


@dataclass(frozen=True, eq=False)
class SpecOutcome(PassFailOutcome):
    def guard(self) -> tuple[bool, str]:
        return True, "The spec limits alone decide: a row passes only if it is within them all."

    def figures(self) -> Figures | None:
        """Limits that only repeat the tester's verdict are nearly always right, so what matters is the yield."""
        if not (self.fitted.lot_yield and self.assessment):
            figures = super().figures()
            return figures and replace(figures, unpriced="")  # no cost would change the rule
        good, confusion, rows = _good(self.rule), self.assessment.confusion, self.assessment.rows
        faults = np.arange(len(confusion)) != good
        counts = {
            "passes {} that the tester failed": confusion[faults, good].sum(),
            "fails {} that the tester passed": confusion[good, :-1][faults].sum(),
            "gives no decision on {} that lack a reading": confusion[:, -1].sum(),
        }
        slips = [words.format(counted(int(count), "run")) for words, count in counts.items() if count]
        (headline, basis), told = self.fitted.lot_yield, f"The rule {listed(slips)}."
        if confusion[faults, good].any():  # an escape is no detail
            return Figures(headline, f"{basis} {told}", ())
        runs = f"all {rows:,} runs with readings" if rows > 1 else "this run"
        return Figures(headline, basis, (told if slips else f"The rule agrees with the tester on {runs}.",))

    def report_figures(self, facts: list[Fact]) -> list[Part]:
        if not (self.fitted.lot_yield and self.assessment):
            return super().report_figures(facts)
        confusion, is_matrix = confusion_rows(self.problem.classes, self.assessment.confusion)
        return [Text("The rule against the tester's verdict", "subheading"), Table(confusion, diagonal=is_matrix)]

    def report_rule(self, facts: list[Fact]) -> list[Part]:
        model = self.rule.fitted.model
        assert isinstance(model, Spec)
        fate = classifier_report.fate(self.rule) + ", unless good parts often skip that test" * bool(
            model.optional.any()
        )
        own = [
            ("Limits", "Those of the data set, as Measurements lists them. They alone decide: no cost moves them."),
            ("Missing values", f"A row within its limits that lacks a reading {fate}."),
        ]
        return [Facts([*facts, *own])]


def _good(rule: BaseRule) -> int:
    """The class of a row within all limits."""
    assert isinstance(rule, Rule) and isinstance(rule.fitted.model, Spec)
    return rule.fitted.model.otherwise
