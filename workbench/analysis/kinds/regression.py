"""Rules that give each row a number."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from algorithms.assess.validation import Validation
from algorithms.base.arrays import Floats, Ints
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import percent
from algorithms.compare import Trial, announced
from algorithms.methods import Regressor
from algorithms.regression.factor import Factor
from algorithms.regression.readings import Readings
from algorithms.regression.rule import Regression
from algorithms.regression.training import RegressionLearner
from algorithms.regression.validation import Accuracy, hold_out, judged_on
from algorithms.stakes import Stakes
from workbench.analysis.findings import Finding
from workbench.analysis.kinds.base import Kind, Rows, Sums, Yardstick
from workbench.analysis.outcome import Fitted, Outcome
from workbench.analysis.problem import Problem, with_target
from workbench.analysis.wording import Figures, interval_text
from workbench.export.polynomials import printed_terms
from workbench.export.report_parts import Fact, Facts, Part, Table, Text
from workbench.quantities import Scale, digits_to_resolve, quantity, significant, span

MOST_TERMS = 400  # in a table of coefficients
MOST_SAMPLED = 1000  # rows whose intervals are summed up


class RegressionKind(Kind[Regression, RegressionLearner, Accuracy]):
    """Rules that learn to predict a numeric target."""

    rule_type, method_type, default_method, for_target = Regression, Regressor, "auto", True
    advice = "predicts a number. Name that column with --target."
    stream_advice = "least-squares would use them all."
    measure = "rmse"

    def with_truth(self, problem: Problem, rule: Regression, label_name: str) -> Problem:
        return with_target(problem, rule.target)

    def own_stakes(self, problem: Problem, stakes: Stakes) -> Stakes:
        return Stakes(novelty=stakes.novelty)

    def fit(self, problem: Problem, learner: RegressionLearner, stakes: Stakes, monitor: Monitor) -> Fitted:
        return Fitted(problem, learner.train_on(problem.readings, monitor), learner)

    def hold_out(
        self, problem: Problem, learner: RegressionLearner, rule: object, validation: Validation, monitor: Monitor
    ) -> Accuracy:
        return hold_out(problem.readings, learner, monitor, validation, problem.group_name)

    def judge(self, problem: Problem, rule: Regression, rows: Rows, monitor: Monitor) -> Accuracy:
        return judged_on(rule, problem.readings, rows, monitor)

    def with_findings(self, fitted: Fitted, validation: Validation, monitor: Monitor) -> Fitted:
        rule, matrix = fitted.rule, fitted.problem.matrix
        assert isinstance(rule, Regression)
        lows, highs = rule.interval(matrix[:: len(matrix) // MOST_SAMPLED + 1]).T
        if not len(halves := (highs - lows)[np.isfinite(highs - lows)] / 2):
            return fitted
        scale = Scale.of(float(np.median(halves)), rule.target.unit)
        spans = np.quantile(halves, [0.05, 0.5, 0.95]).tolist()
        least, usual, most = (f"±{scale.text(float(f'{half:.2g}'))}" for half in spans)
        spread = f", and mostly from {least} to {most}" * (least != most)
        text = f"Each prediction comes with its 95% interval: typically {usual}{spread}."
        return replace(fitted, findings=(Finding(text),))

    def decide(
        self, fitted: Fitted, rule: Regression, held_out: Accuracy | None, stakes: Stakes, monitor: Monitor | None
    ) -> Outcome:
        rule = rule if fitted.applied else replace(rule, novelty=stakes.novelty)
        return RegressionOutcome(fitted, rule, stakes, held_out.notes if held_out else (), accuracy=held_out)

    def sums(self, model: Problem, learner: RegressionLearner) -> Sums | None:
        if learner.takes_rows_in_turn:
            raise InputError(
                f"{learner.method} needs all the rows in memory, in their order. Use least-squares, which reads "
                "them piece by piece, or choose a stretch with --first-line and --last-line."
            )
        return _FactorSums(model.readings, learner) if learner.options.is_least_squares else None

    def trials(
        self,
        problem: Problem,
        learners: Sequence[RegressionLearner],
        stakes: Stakes,
        validation: Validation,
        monitor: Monitor,
    ) -> Iterator[Trial]:
        for title, learner in announced([(self.methods[each.method].title, each) for each in learners], monitor):
            try:
                accuracy = self.hold_out(problem, learner, None, validation, monitor.quiet())
                start = time.perf_counter()  # only now, so that compiling the method's loops is not counted
                size = learner.train_on(problem.readings, monitor.quiet()).size
                yield Trial(learner, title, accuracy, size, time.perf_counter() - start)
            except InputError as error:
                yield Trial(learner, title, error=str(error))

    def scores(self, problem: Problem, held_out: Accuracy, stakes: Stakes) -> dict[str, Any]:
        return _scores(held_out)

    def yardstick(self, problem: Problem, stakes: Stakes, least: float) -> Yardstick:
        scale = Scale.of(least, problem.readings.target.unit)
        meaning = f"RMS error in {scale.unit}" if scale.unit else "RMS error"
        return Yardstick("RMS", meaning, lambda rmse: scale.number(rmse, rmse / 100))


@dataclass(frozen=True, eq=False)
class RegressionOutcome(Outcome):
    rule: Regression

    def figures(self) -> Figures | None:
        if (accuracy := self.accuracy) is None:
            return None
        if math.isnan(accuracy.rmse):
            return Figures("No row got a prediction", f"Judged on {accuracy.description}.", ())
        scale = Scale.of(accuracy.rmse, self.rule.target.unit)
        rmse, low, high, plain = (
            scale.text(value, value / 100) for value in (accuracy.rmse, *accuracy.rmse_interval, accuracy.mean_rmse)
        )
        lines = [f"With no rule (always the mean): {plain}."]
        if math.isfinite(accuracy.r_squared):
            unexplained = max(1 - accuracy.r_squared, 1e-12)
            lines.insert(0, f"R² = {accuracy.r_squared:.{max(3, 1 - math.floor(math.log10(unexplained)))}f}.")
        if math.isfinite(accuracy.coverage):
            lines.append(f"The 95% intervals of the predictions held {percent(accuracy.coverage)} of the measurements.")
        if accuracy.drift:
            ends = " to ".join(scale.text(end, accuracy.rmse / 10) for end in accuracy.drift)
            lines.append(f"The errors drift along the file: their mean over a stretch runs from {ends}.")
        basis = interval_text(low, high, accuracy.description, accuracy.on_training_rows)
        return Figures(f"Off by {rmse} (RMS)", f"That figure has the {basis}", tuple(lines))

    def scores(self) -> dict[str, Any]:
        return _scores(self.accuracy) if self.accuracy else {}

    def guard(self) -> tuple[bool, str]:
        if self.rule.novelty:
            return True, "Novelty guard on: a row unlike any seen gets no prediction."
        return False, "Novelty guard off: even a row unlike any seen gets a prediction."

    def report_figures(self, facts: list[Fact]) -> list[Part]:
        assert self.accuracy is not None
        bias = quantity(self.accuracy.bias, self.rule.target.unit, abs(self.accuracy.bias) / 100)
        biased = [("Mean error", f"{bias} (predicted minus measured)")] * math.isfinite(self.accuracy.bias)
        return [Facts([*facts, ("No prediction", f"{self.accuracy.unpredicted:,}"), *biased])]

    def report_rule(self, facts: list[Fact]) -> list[Part]:
        rule, guard = self.rule, "On: a row outside the ranges below gets no prediction."
        own = [
            ("It predicts", rule.target.name + ", fitted as its logarithm" * rule.target.logarithm),
            ("Novelty guard", guard if rule.novelty else "Off: the rule extrapolates without limit."),
            ("Missing values", "A row that lacks one of these readings gets no prediction."),
        ]
        ranges = [["Feature", "From", "To"]]
        for feature, *ends in zip(rule.model_features, rule.lows, rule.highs, strict=True):
            low, high = feature.to_readings(np.array(ends)).tolist()
            ranges += [[feature.name, *span(low, high, feature.unit)]] * (not feature.is_indicator)
        guarded: list[Part] = [Text("Ranges of the guard", "subheading"), Table(ranges)] if rule.novelty else []
        coefficients: list[Part] = [Text("Coefficients", "subheading"), Table(coefficient_table(rule), (0, 3))]
        return [Facts([*facts, *own]), *(coefficients if rule.polynomial else []), *guarded]

    def equation(self) -> list[list[str]]:
        rows = [["Term", "Unit", "Coefficient", "Standard error"]]
        for term in printed_terms(self.rule, prefixes=False):
            value, error = term.coefficient, term.standard_error
            shown = significant(value, max(digits_to_resolve(value, term.resolution), 10))
            rows.append([term.name or "1", term.unit, shown, f"{error:.3g}" if error == error else ""])
        return rows if self.rule.polynomial else []


def coefficient_rows(rule: Regression) -> list[list[str]]:
    """A table with its heading and SI prefixes. The coefficients have the digits that reproduce the fit."""
    rows, terms = [["Term", "Coefficient", "Standard error", "Unit"]], printed_terms(rule)
    for term in terms[:MOST_TERMS]:
        value, error = term.coefficient, term.standard_error
        known, scale = 0 < error < math.inf, Scale.of(value, term.unit)
        shown = scale.number(value, term.resolution)
        margin = f"± {scale.number(float(f'{error:.2g}'))}" if known else "–"
        rows.append([term.name or "offset", shown, margin, scale.unit])
    return rows + [[f"{len(terms) - MOST_TERMS:,} more", "", "", ""]] * (len(terms) > MOST_TERMS)


def coefficient_table(rule: Regression) -> list[list[str]]:
    """`coefficient_rows` to be read: without a column of units if it would be empty."""
    rows = coefficient_rows(rule)
    return rows if any(unit for *_, unit in rows[1:]) else [row[:-1] for row in rows]


def _scores(accuracy: Accuracy) -> dict[str, Any]:
    return {
        "rows": len(accuracy.rows),
        "undecided": accuracy.unpredicted,
        "rmse": accuracy.rmse,
        "rmse_interval": list(accuracy.rmse_interval),
        "rmse_without_rule": accuracy.mean_rmse,
        "r_squared": accuracy.r_squared,
        "bias": accuracy.bias,
        "coverage": accuracy.coverage,
        "drifts": accuracy.drift is not None,
        "validation": accuracy.description,
    }


class _FactorSums:
    """The triangular factor of a streamed file, which is all that least squares needs."""

    def __init__(self, model: Readings, learner: RegressionLearner) -> None:
        self._mapping, self._target, self._learner = model.mapping, model.target, learner
        self._is_weighted = model.weights is not None
        self._factor: Factor | None = None

    def add(self, values: Floats, y: Ints, classes: tuple[str, ...], monitor: Monitor) -> None:
        n = len(self._mapping.inputs)
        readings = Readings(values[:, :n], values[:, n], self._mapping, self._target)
        readings = readings.weighted(values[:, -1]) if self._is_weighted else readings
        factor = Factor.of(readings, self._learner.options, monitor)
        self._factor = self._factor + factor if self._factor else factor

    def refit(self, fitted: Fitted, stakes: Stakes, monitor: Monitor) -> Fitted:
        assert self._factor is not None and isinstance(fitted.rule, Regression)
        rule = self._learner.from_factor(self._factor, self._mapping, self._target, monitor, fitted.rule)
        return replace(fitted, rule=rule)

    def notes(self) -> list[str]:
        return []  # the rule has them
