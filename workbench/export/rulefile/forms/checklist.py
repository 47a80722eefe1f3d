"""A checklist: lines of limits, of which the first that holds decides."""

import functools
import math
import operator
from typing import Annotated, Self

from msgspec import structs

from algorithms.base.arrays import Floats
from algorithms.models import checklist
from algorithms.policy import Reason
from workbench.export.codegen.builder import Builder, Value, apply, function
from workbench.export.rulefile.forms.form import Classes, Form, Packer
from workbench.export.rulefile.parts import Count, Label, NotEmpty, Part, Place


class Limit(Part, frozen=True):
    """It holds where the feature with this index is less than `below`, or more than `above`.

    A gap never holds.
    """

    feature: Count
    below: float | None = None
    above: float | None = None

    @staticmethod
    def pack(limit: checklist.Limit) -> "Limit":
        return Limit(limit.column, *(float(end) if math.isfinite(end) else None for end in (limit.low, limit.high)))

    def unpack(self, at: Place) -> checklist.Limit:
        (at / "feature").require(self.feature < at.sizes["feature"], "There is no feature with this index")
        at.require((self.below, self.above) != (None, None), "Expected `below`, `above` or both")
        low, high = -math.inf if self.below is None else self.below, math.inf if self.above is None else self.above
        at.require(low <= high, "`below` lies above `above`")
        return checklist.Limit(self.feature, low, high)

    def less(self, offsets: Floats) -> Self:
        below, above = (None if end is None else end - float(offsets[self.feature]) for end in (self.below, self.above))
        return structs.replace(self, below=below, above=above)

    def is_gap(self, x: Value) -> Value:
        return apply("is_gap", x[self.feature])

    def holds(self, x: Value) -> Value:
        value = x[self.feature]
        sides = [] if self.below is None else [value < self.below]
        sides += [] if self.above is None else [value > self.above]
        return ~self.is_gap(x) & functools.reduce(operator.or_, sides)


class Check(Part, frozen=True):
    """A line. It gives its decision where the limit holds, and the condition too."""

    decision: Label
    limit: Limit
    condition: Limit | None = None

    def unpack(self, at: Place) -> checklist.ChecklistLine:
        condition = self.condition.unpack(at / "condition") if self.condition else None
        return checklist.ChecklistLine(
            _index(self.decision, at / "decision"), self.limit.unpack(at / "limit"), condition
        )

    def holds(self, x: Value) -> Value:
        return self.limit.holds(x) & self.condition.holds(x) if self.condition else self.limit.holds(x)

    def is_unjudged(self, x: Value) -> Value:
        if self.condition is None:
            return self.limit.is_gap(x)
        return self.condition.is_gap(x) | (self.condition.holds(x) & self.limit.is_gap(x))


class Checklist(Form, frozen=True, kw_only=True, tag="checklist"):
    """Lines of limits. The first that holds decides; if none does, and each could be judged, `otherwise` does.

    Let i be the first line whose limit and condition both hold. Its `decision` is the one candidate. If there is none,
    the row is `missing` if any line has a gap in its condition, or in its limit while the condition holds or is absent.
    Otherwise i is the number of lines, and the candidate is `otherwise`. g[k] = log_shares[k][i].

    No other gap or overload makes a row `missing`. Such a row needs only the guard's box, and an overload is usual for
    every class but `otherwise`.
    """

    lines: Annotated[list[Check], NotEmpty]
    otherwise: Label
    log_shares: list[list[float]]

    @classmethod
    def pack(cls, model: checklist.Checklist, packer: Packer) -> Self:
        lines = [Check(packer.labels[check.verdict], *map(Limit.pack, check.limits)) for check in model.checks]
        return cls(lines=lines, otherwise=packer.labels[model.otherwise], log_shares=model.log_shares.tolist())

    def unpack(self, at: Place) -> checklist.Checklist:
        at.require(not at.depth, "A checklist cannot lie inside another model")
        at = at.sized(line=len(self.lines), outcome=len(self.lines) + 1)
        checks = tuple(line.unpack(place) for line, place in at.each(self, "lines", "line"))
        shares = at.array(self, "log_shares", "class", "outcome")
        return checklist.Checklist(checks, _index(self.otherwise, at / "otherwise"), shares)

    def lower(self, code: Builder, x: Value, scores: Value) -> None:
        line = self._deciding_line(code, x)
        code.refuse(Reason.MISSING, line.equals(checklist.UNJUDGED))
        shares = code.table("log_shares", self.log_shares, "For each class: each line's share of it, and the rest.")
        with code.loop("k", scores.size) as k:
            scores[k] = shares[k][line]

    def lower_candidates(self, code: Builder, x: Value, classes: Classes, candidates: Value) -> bool:
        labels = [*(line.decision for line in self.lines), self.otherwise]
        verdicts = code.table("verdicts", [classes[label] for label in labels], "Of each line, and of none.")
        verdict = code.let("verdict", verdicts[self._deciding_line(code, x)])
        with code.loop("k", candidates.size) as k:
            candidates[k] = k.equals(verdict)
        return True

    @function("deciding_line", "line")
    def _deciding_line(self, code: Builder, x: Value) -> Value:
        """The first line that holds, from 0. With none it is the number of lines, or -1 if one lacks a reading."""
        line = code.let("line", len(self.lines))
        for check in self.lines:
            with code.when(check.is_unjudged(x)):
                line.set(checklist.UNJUDGED)
        for index, check in reversed(list(enumerate(self.lines))):
            with code.when(check.holds(x)):
                line.set(index)
        return line


def _index(label: Label, at: Place) -> int:
    index = at.index(label)
    assert index is not None
    return index
