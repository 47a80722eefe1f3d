"""Rules that give each row a class."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from algorithms.assess.checks import data_notes, shape_notes
from algorithms.assess.heldout import HeldOut
from algorithms.assess.metrics import Assessment, assess
from algorithms.assess.notes import result_notes
from algorithms.assess.validation import Validation, begin_hold_out, hold_out, is_shared_out, judged_on
from algorithms.base.monitor import Monitor
from algorithms.compare import Trial, side_by_side
from algorithms.methods import Classifier, Method
from algorithms.policy import Policy
from algorithms.rules.fits import Context
from algorithms.rules.rule import Rule
from algorithms.rules.training import Learner
from algorithms.stakes import Stakes
from workbench.analysis import wording
from workbench.analysis.checklists import line_table
from workbench.analysis.findings import Finding, mix_ups, small_promise
from workbench.analysis.kinds import classifier_report
from workbench.analysis.kinds.base import Begun, Kind, Rows, Sums, Yardstick
from workbench.analysis.kinds.classifier_sums import MomentSums
from workbench.analysis.outcome import Fitted, Outcome
from workbench.analysis.problem import Problem, with_classes
from workbench.analysis.spec_limits import beside_table
from workbench.analysis.steadiness import drift_findings
from workbench.export.report_parts import Fact, Part


class ClassifierKind(Kind[Rule, Learner, HeldOut]):
    """Rules that learn classes from a label, and decide by priors and costs."""

    method_type: type[Method] = Classifier
    rule_type, default_method, for_target = Rule, "auto", False
    advice = "tells classes apart, so it needs --label."
    stream_advice = "qda and lda would use them all."
    measure = "risk"

    @property
    def outcome_type(self) -> type[ClassifierOutcome]:
        return ClassifierOutcome

    def with_truth(self, problem: Problem, rule: Rule, label_name: str) -> Problem:
        return with_classes(problem, rule.class_names, label_name)

    def own_stakes(self, problem: Problem, stakes: Stakes) -> Stakes:
        return problem.own_stakes(stakes)

    def policy(self, problem: Problem, stakes: Stakes) -> Policy:
        return problem.policy(stakes)

    def fit(self, problem: Problem, learner: Learner, stakes: Stakes, monitor: Monitor) -> Fitted:
        sample, policy = problem.sample, problem.policy(stakes)
        trained = learner.train(sample, Context(policy, monitor))
        monitor.check()
        notes = (*data_notes(sample, monitor.quiet()), *shape_notes(sample, trained, monitor.quiet()))
        rule = trained.rule(problem.classes, problem.mapping, policy)
        return Fitted(problem, rule, learner, trained.fit, notes=notes)

    def hold_out(
        self, problem: Problem, learner: Learner, rule: Rule, validation: Validation, monitor: Monitor
    ) -> HeldOut:
        if learner.options.by_hand:
            return self.judge(problem, rule, "training", monitor)
        return hold_out(problem.sample, learner, Context(rule.policy, monitor), validation, problem.group_name)

    def begin_hold_out(
        self, problem: Problem, learner: Learner, stakes: Stakes, validation: Validation, monitor: Monitor
    ) -> Begun | None:
        if not (isinstance(learner, Learner) and is_shared_out(problem.sample, learner)):
            return None
        context = Context(problem.policy(stakes), monitor)
        return begin_hold_out(problem.sample, learner, context, validation, problem.group_name)

    def judge(self, problem: Problem, rule: Rule, rows: Rows, monitor: Monitor) -> HeldOut:
        return judged_on(rule.fitted, problem.sample, rows, monitor)

    def with_findings(self, fitted: Fitted, validation: Validation, monitor: Monitor) -> Fitted:
        if not fitted.problem.label or fitted.held_out_rows is None:
            return fitted
        return replace(fitted, findings=tuple(drift_findings(fitted.problem, validation.scheme == "time", monitor)))

    def decide(
        self, fitted: Fitted, rule: Rule, held_out: HeldOut | None, stakes: Stakes, monitor: Monitor | None
    ) -> Outcome:
        rule = rule if fitted.applied else replace(rule, policy=self.policy(fitted.problem, stakes))
        if held_out is None:
            return self.outcome_type(fitted, rule, stakes)
        assessment = assess(held_out, rule.policy, monitor)
        notes = self.result_notes(fitted, held_out, assessment, rule.policy)
        beside = fitted.limits.beside(assessment, rule.policy) if fitted.limits else {}
        return self.outcome_type(fitted, rule, stakes, notes, assessment, held_out=held_out, beside=beside)

    def result_notes(
        self, fitted: Fitted, held_out: HeldOut, assessment: Assessment, policy: Policy
    ) -> tuple[str, ...]:
        return result_notes(held_out, assessment, policy, fitted.problem.label_name)

    def sums(self, model: Problem, learner: Learner) -> Sums | None:
        return MomentSums(model, learner) if learner.from_moments and not model.sample.curves else None

    def trials(
        self, problem: Problem, learners: Sequence[Learner], stakes: Stakes, validation: Validation, monitor: Monitor
    ) -> Iterator[Trial]:
        named = [(self.methods[learner.method].title, learner) for learner in learners]
        context = Context(problem.policy(stakes), monitor)
        return side_by_side(problem.sample, named, context, validation, problem.group_name)

    def scores(self, problem: Problem, held_out: HeldOut, stakes: Stakes) -> dict[str, Any]:
        return _scores(held_out, assess(held_out, problem.policy(stakes)))

    def yardstick(self, problem: Problem, stakes: Stakes, least: float) -> Yardstick:
        policy = problem.policy(stakes)
        heading, meaning = "Cost", f"Cost per 1,000 {'rows' if problem.sample.parts is None else 'parts'}"
        if wording.counts_errors(policy):
            heading, meaning = "Wrong", "Share wrong or undecided"
        number = partial(wording.risk_number, policy=policy)
        return Yardstick(heading, meaning, number, wording.stakes_text(problem.spoken_classes, policy))


@dataclass(frozen=True, eq=False)
class ClassifierOutcome(Outcome):
    rule: Rule
    held_out: HeldOut | None = None
    beside: dict[str, dict[str, float]] = field(default_factory=dict)  # see `LimitsReview.beside`

    def beside_limits(self) -> list[list[str]]:
        return beside_table(self.beside, self.rule.policy)

    def findings(self) -> tuple[Finding, ...]:
        if self.assessment is None:
            return self.fitted.findings
        return (
            *small_promise(self.assessment),
            *mix_ups(self.problem.spoken_classes, self.assessment),
            *self.fitted.findings,
        )

    def figures(self) -> wording.Figures | None:
        if self.held_out is None or self.assessment is None:
            return None
        figures = wording.class_figures(self.held_out, self.assessment, self.rule, self.problem.label_name)
        is_priced = self.fitted.applied or self.stakes.costs or self.stakes.losses
        return replace(figures, unpriced="") if is_priced else figures

    def scores(self) -> dict[str, Any]:
        scores = _scores(self.held_out, self.assessment) if self.held_out and self.assessment else {}
        if limits := self.fitted.limits:
            scores |= {"beside_limits": self.beside or None, "restates_limits": bool(limits.restatement)}
            scores["droppable"] = list(limits.droppable)
        return scores

    def guard(self) -> tuple[bool, str]:
        if self.rule.policy.novelty:
            return True, f"Novelty guard on: a row unlike any seen {classifier_report.fate(self.rule)}."
        return False, "Novelty guard off: even a row unlike any seen gets a decision."

    def report_figures(self, facts: list[Fact]) -> list[Part]:
        assert self.assessment is not None
        return classifier_report.figures(facts, self.problem.classes, self.assessment)

    def equation(self) -> list[list[str]]:
        return line_table(self.problem, self.rule)

    def report_rule(self, facts: list[Fact]) -> list[Part]:
        return classifier_report.description(facts, self.rule, self)


def _scores(held_out: HeldOut, assessment: Assessment) -> dict[str, Any]:
    return {
        "rows": assessment.rows,
        "parts": assessment.parts,
        "errors": assessment.errors,
        "undecided": assessment.undecided,
        "risk": assessment.risk,
        "risk_interval": list(assessment.risk_interval),
        "risk_without_rule": assessment.constant_risk,
        "classes": list(held_out.classes),
        "confusion": assessment.confusion.tolist(),
        "miss_rates": [misses.rate for misses in assessment.misses],
        "miss_intervals": [list(misses.interval) for misses in assessment.misses],
        "validation": held_out.description,
    }
