"""Spec limits as a model."""

import math
from typing import Self

import numpy as np
from msgspec import structs

from algorithms.base.arrays import Floats
from algorithms.models import spec
from algorithms.policy import NO_DECISION, Reason
from workbench.export.codegen.builder import Builder, Value, apply, function
from workbench.export.rulefile.forms.form import Classes, Form, Packer
from workbench.export.rulefile.parts import Count, Label, Part, Place


class Limits(Part, frozen=True, kw_only=True):
    """One test. A reading below `low`, above `high` or over range gives the class `fails_as`."""

    low: float | None = None
    high: float | None = None
    optional: bool = False
    fails_as: Label

    def moved(self, by: float) -> Self:
        low, high = (None if limit is None else limit + by for limit in (self.low, self.high))
        return structs.replace(self, low=low, high=high)


class Spec(Form, frozen=True, kw_only=True, tag="spec"):
    """Limits on every feature. The first test that fails gives the class, and with none the row `passes_as`.

    `tests` has an entry for each feature, which may be missing or over range here. A test fails if its value is
    infinite, below its `low` or above its `high`. The only candidate is the `fails_as` of the first test that fails. If
    none does it is `passes_as`, unless there are under `fewest` values, or one is missing that is not `optional`: then
    the reason is `missing`. With the candidate at place c of `classes`, g[k] = log_shares[k][c].
    """

    tests: list[Limits]
    passes_as: Label
    fewest: Count
    classes: list[Label]  # the order of both axes of `log_shares`
    log_shares: list[list[float]]

    @classmethod
    def pack(cls, model: spec.Spec, packer: Packer) -> Self:
        lows, highs = ([x if math.isfinite(x) else None for x in side.tolist()] for side in (model.lows, model.highs))
        tests = [
            Limits(low=low, high=high, optional=bool(optional), fails_as=packer.labels[k])
            for low, high, optional, k in zip(lows, highs, model.optional, model.verdicts, strict=True)
        ]
        good, shares = packer.labels[model.otherwise], model.log_shares.tolist()
        return cls(tests=tests, passes_as=good, fewest=model.fewest, classes=packer.labels, log_shares=shares)

    def unpack(self, at: Place) -> spec.Spec:
        at.require(at.depth == 0, "Spec limits cannot lie inside another model")
        (at / "classes").require(tuple(self.classes) == at.labels, "Expected the rule's classes")
        tests, (lows, highs) = at.each(self, "tests", "feature"), self._bounds()
        for (_, place), low, high in zip(tests, lows, highs, strict=True):
            place.require(low <= high, "The lower limit is above the upper")
        verdicts = np.array([(place / "fails_as").index(test.fails_as) for test, place in tests])
        optional, good = np.array([test.optional for test in self.tests]), (at / "passes_as").index(self.passes_as)
        assert good is not None
        shares = at.array(self, "log_shares", "class", "class")
        return spec.Spec(np.array(lows), np.array(highs), optional, verdicts, good, self.fewest, shares)

    def less(self, offsets: Floats) -> Self:
        tests = [test.moved(-offset) for test, offset in zip(self.tests, offsets.tolist(), strict=True)]
        return structs.replace(self, tests=tests)

    def lower(self, code: Builder, x: Value, scores: Value) -> None:
        given = self._verdict(code, x)
        code.refuse(Reason.MISSING, given < 0)
        shares = code.table("log_shares", self.log_shares, "A row for each true class and a column for each verdict.")
        with code.loop("k", scores.size) as k:
            scores[k] = shares[k][given]

    def lower_candidates(self, code: Builder, x: Value, classes: Classes, candidates: Value) -> bool:
        candidates[self._verdict(code, x)] = True
        return True

    def _bounds(self) -> tuple[list[float], list[float]]:
        lows = [-math.inf if test.low is None else float(test.low) for test in self.tests]
        return lows, [math.inf if test.high is None else float(test.high) for test in self.tests]

    @function("check_limits", "verdict")
    def _verdict(self, code: Builder, x: Value) -> Value:
        """The class of the first test that fails; else the good class, or -1 if a reading that is needed is missing."""
        lows, highs = (code.table(name, side) for name, side in zip(("lows", "highs"), self._bounds(), strict=True))
        needed = code.table(
            "needed", [int(not test.optional) for test in self.tests], "0 for a test that may be skipped."
        )
        fails_as = code.table("fails_as", [self.classes.index(test.fails_as) for test in self.tests])
        verdict, readings, lacking = code.let("verdict", NO_DECISION), code.let("readings", 0), code.let("lacking", 0)
        with code.loop("j", x.size) as j:
            with code.when(apply("is_gap", x[j])):
                lacking += needed[j]
            with code.otherwise():
                readings += 1
                with code.when((verdict < 0) & ((x[j] < lows[j]) | (x[j] > highs[j]) | ~apply("is_finite", x[j]))):
                    verdict.set(fails_as[j])
        with code.when((verdict < 0) & lacking.equals(0) & (readings >= self.fewest)):
            verdict.set(self.classes.index(self.passes_as))
        return verdict
