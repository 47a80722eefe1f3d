"""What the analysis gives: a fitted rule, and that rule with its figures under the present priors and costs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from algorithms.assess.heldout import HeldOut
from algorithms.assess.metrics import Assessment
from algorithms.base.arrays import Ints
from algorithms.base.lazy import lazy
from algorithms.policy import Decisions
from algorithms.regression.rule import Predictions, Regression
from algorithms.regression.validation import Accuracy
from algorithms.rules.fits import Fit
from algorithms.rules.rule import Rule
from algorithms.stakes import Stakes
from workbench.analysis.entry import NamedRule
from workbench.analysis.findings import Finding
from workbench.analysis.problem import Problem, dataset_rows
from workbench.analysis.spec_limits import LimitsReview
from workbench.analysis.wording import Figures
from workbench.export.report_parts import Fact, Part
from workbench.export.words import rule_in_words

if TYPE_CHECKING:
    from algorithms.methods import AnyLearner

AnyRule = Rule | Regression
AnyHeldOut = HeldOut | Accuracy


@dataclass(frozen=True, eq=False)
class Fitted:
    """The slow part of the analysis: a rule and, once it is validated, what it made of held-out rows."""

    problem: Problem
    rule: AnyRule  # under the stakes that were in force when it was fitted
    learner: AnyLearner | None  # None for a finished rule that is only applied
    fit: Fit | None = None
    applied: NamedRule | None = None
    held_out: AnyHeldOut | None = None
    held_out_rows: Ints | None = None  # of the data set; None if they are a test set's
    notes: tuple[str, ...] = ()
    limits: LimitsReview | None = None  # once a rule is judged on rows that have a label and spec limits
    findings: tuple[Finding, ...] = ()  # what else its rows show, once it is judged
    lot_yield: tuple[str, str] | None = None  # a headline and its basis, if the label is the verdict on the limits
    measured: Fitted | None = None  # in the window, a rule of waveforms as one of its own features

    @property
    def outliers(self) -> Ints:
        """Rows of the data set that the fit set aside."""
        if isinstance(self.rule, Regression) and self.rule.outliers is not None and not self.applied:
            return self.rule.outliers
        found = self.fit.outliers if self.fit else None
        return np.empty(0, int) if found is None else dataset_rows(self.problem.sample, found)


@dataclass(frozen=True, eq=False)
class Outcome(ABC):
    """A rule at the present stakes, with its figures. Each kind of rule has a subclass, which words them."""

    fitted: Fitted
    rule: AnyRule
    stakes: Stakes
    notes: tuple[str, ...] = ()
    assessment: Assessment | None = None  # of a rule that gives classes, once it is judged
    accuracy: Accuracy | None = None  # of a rule that gives numbers, once it is judged

    @property
    def problem(self) -> Problem:
        return self.fitted.problem

    @property
    def classifier(self) -> Rule | None:
        """The rule, for the views that only a classifier has."""
        return self.rule if isinstance(self.rule, Rule) else None

    @lazy
    def measured(self) -> Outcome:
        """For plots: a rule of waveforms as if its features were the columns. Any other outcome as it is."""
        if not (own := self.fitted.measured):
            return self
        rule = own.rule
        if isinstance(rule, Rule) and self.classifier:
            rule = replace(rule, policy=self.classifier.policy)
        return replace(self, fitted=replace(self.fitted, problem=own.problem, rule=own.rule, measured=None), rule=rule)

    @lazy
    def words(self) -> str:
        return rule_in_words(self.rule, self.fitted.applied.label if self.fitted.applied else self.problem.label_name)

    @lazy
    def decisions(self) -> Decisions | Predictions:
        """The rule on every row of the data set. Slow, so ask on a worker."""
        return self.rule.decide(self.problem.matrix)

    @abstractmethod
    def figures(self) -> Figures | None:
        """The held-out figures as sentences. None until the rule has been judged."""

    @abstractmethod
    def scores(self) -> dict[str, Any]:
        """The held-out figures as JSON takes them. Empty until the rule has been judged."""

    @abstractmethod
    def guard(self) -> tuple[bool, str]:
        """Whether the novelty guard is on, and a sentence on what that means in use."""

    @abstractmethod
    def report_figures(self, facts: list[Fact]) -> list[Part]:
        """The report's section Figures for a judged rule. It begins with `facts`, which every kind has."""

    @abstractmethod
    def report_rule(self, facts: list[Fact]) -> list[Part]:
        """The report's section The rule, likewise."""

    def findings(self) -> tuple[Finding, ...]:
        """What to read first after the headline."""
        return self.fitted.findings

    def beside_limits(self) -> list[list[str]]:
        """A table with its heading, of the rule's figures and those of the data set's spec limits. It may be empty."""
        return []

    def equation(self) -> list[list[str]]:
        """A table with its heading, for a rule whose words leave out its numbers."""
        return []
