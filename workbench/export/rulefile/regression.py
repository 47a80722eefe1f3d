"""The file of a rule that gives each row a number."""

import math
import sys
from typing import Any

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.expressions.features import Feature, Input
from algorithms.policy import Reason
from algorithms.regression import rule as fitted
from algorithms.regression.training import REACH
from workbench.export.codegen.builder import Builder, Value, apply
from workbench.export.codegen.literals import heading
from workbench.export.codegen.tree import Output, Type, Variable
from workbench.export.rulefile import guards
from workbench.export.rulefile.bands import Interval
from workbench.export.rulefile.document import REASON_NAMES, TOLERANCE, Check, Document
from workbench.export.rulefile.forms.form import Packer
from workbench.export.rulefile.forms.polynomial import Polynomial
from workbench.export.rulefile.forms.table import FORMS, Curve
from workbench.export.rulefile.parts import Part, Place, cells_of, with_gaps

LARGEST_LOGARITHM = math.log(sys.float_info.max)


class Quantity(Part, frozen=True):
    """A measured quantity. With `logarithm` the model works on its natural logarithm."""

    name: str
    unit: str
    logarithm: bool = False


class Coefficient(Part, frozen=True):
    """One term of a regression, multiplied out into the file's own units."""

    term: str
    value: float | None
    unit: str
    standard_error: float | None


class Statistics(Part, frozen=True):
    """A regression as a report would give it. None of it bears on a prediction.

    A figure that the method cannot give is null. Never evaluate from these coefficients: with a large offset they lose
    digits.
    """

    intercept: bool
    coefficients: list[Coefficient]
    residual_sd: float | None
    r_squared: float | None


class PredictionCheck(Check, frozen=True):
    """A row, with null for a missing value, and what the regression gives for it."""

    prediction: float | None
    low: float | None = None
    high: float | None = None


class Regression(Document, frozen=True, kw_only=True, tag="regression"):
    """A rule that gives each row a number, or no prediction and a reason."""

    verb, reasons = "predict", (Reason.MISSING, Reason.NOVEL)

    target: Quantity
    model: Curve
    novelty: bool
    guard: guards.Range
    interval: Interval | None = None
    statistics: Statistics
    checks: list[PredictionCheck]

    @staticmethod
    def pack_kind(rule: fitted.Regression) -> dict[str, Any]:
        values, errors = with_gaps(rule.coefficients), with_gaps(rule.standard_errors)
        table = list(map(Coefficient, rule.terms, values, rule.coefficient_units, errors))
        return {
            "target": Quantity(str(rule.target.name), rule.target.unit, bool(rule.target.logarithm)),
            "model": Packer([], FORMS).model(rule.model),
            "novelty": bool(rule.novelty),
            "guard": guards.Range(rule.lows.tolist(), rule.highs.tolist()),
            "interval": Interval.pack(rule),
            "statistics": Statistics(bool(rule.intercept), table, *with_gaps(np.r_[rule.residual_sd, rule.r_squared])),
        }

    def unpack_kind(self, at: Place, **common: Any) -> fitted.Regression:
        (lows, highs), statistics = guards.unpack_box(self.guard, at / "guard"), self.statistics
        residual_sd, r_squared = np.array([statistics.residual_sd, statistics.r_squared], float).tolist()
        terms = len(self.model.terms) if isinstance(self.model, Polynomial) else None
        rule = fitted.Regression(
            target=Feature(self.target.name, self.target.unit, self.target.logarithm),
            columns=tuple(range(len(self.features))),
            model=self.model.unpack(at / "model"),
            lows=lows,
            highs=highs,
            intercept=statistics.intercept,
            standard_errors=np.array([row.standard_error for row in statistics.coefficients], float),
            residual_sd=residual_sd,
            r_squared=r_squared,
            novelty=self.novelty,
            **(self.interval.unpack(at / "interval", terms) if self.interval else {}),
            **common,
        )
        noun = "multiplied-out term"
        (at / "statistics").sized(**{noun: len(rule.terms)}).each(statistics, "coefficients", noun)
        return rule

    def lower_kind(self, code: Builder, rule: fitted.Regression, x: Value, values: Value) -> dict[str, Any]:
        if self.novelty:
            lows = code.table("lows", self.guard.lows, "The novelty guard: beyond this range there is no prediction.")
            code.refuse(Reason.NOVEL, ~guards.is_within(code, x, lows, code.table("highs", self.guard.highs)))
        scores, basis, highest = code.array("scores", 1), None, None
        if isinstance(self.model, Polynomial):
            scores[0] = self.model.lower_sum(code, basis := self.model.lower_basis(code, x))
        else:
            highest = self.model.lower_with_highest(code, x, scores)
        is_finite = scores[0] <= LARGEST_LOGARITHM if self.target.logarithm else apply("is_finite", scores[0])
        code.refuse(Reason.NOVEL, ~is_finite)
        target = Input(self.target.name, self.target.unit)
        prediction = Variable("prediction", Type.REAL, comment=f"Of {heading(target)}; none if there is a reason.")
        outputs, results = [Output(prediction, math.nan)], [scores[0]]
        if self.interval:
            half = self.interval.lower(code, x, scores[0], basis if self.interval.root else None, highest)
            ends = (Variable(end, Type.REAL, comment=f"The {end} end of its 95% interval.") for end in ("low", "high"))
            outputs += [Output(end, math.nan, extra=True) for end in ends]
            results += [scores[0] - half, scores[0] + half]
        for output, value in zip(outputs, results, strict=True):
            reading = apply("exp", apply("min", value, LARGEST_LOGARITHM)) if self.target.logarithm else value
            Value(output.variable, code).set(reading)
        return {"outputs": outputs, "target": target}

    @staticmethod
    def checks_of(rule: fitted.Regression, rows: Floats) -> list[PredictionCheck]:
        found = rule.decide(rows)
        reasons = [REASON_NAMES[reason] for reason in found.reasons]
        numbers = map(with_gaps, (found.values, *rule.interval(rows).T))
        return list(map(PredictionCheck, map(cells_of, rows), reasons, *numbers))

    def outputs_of(self, check: PredictionCheck) -> list[Any]:
        numbers = [check.prediction, *[check.low, check.high] * bool(self.interval)]
        return [math.nan if number is None else number for number in numbers]

    def tolerance(self) -> float:
        values = [check.prediction for check in self.checks if check.prediction is not None] or [0.0]
        return TOLERANCE * (max(values) - min(values) + TOLERANCE * max(map(abs, values)))

    @staticmethod
    def typical(rule: fitted.Regression, random: np.random.Generator) -> tuple[list[Floats], Floats, Floats]:
        lows, highs = rule.lows, rule.highs
        reach = (highs - lows) / 2 / (2 * REACH + 1)
        reach = reach if rule.polynomial is None else np.minimum(rule.polynomial.scale, (highs - lows) / 2)
        return [lows / 2 + highs / 2 + reach * random.uniform(-1, 1, (50, len(lows)))], lows, highs

    @staticmethod
    def outcomes(rule: fitted.Regression, points: Floats) -> tuple[Ints, Ints, Floats]:
        found = rule.decide_points(points)
        return found.reasons, np.zeros_like(found.reasons), found.values
