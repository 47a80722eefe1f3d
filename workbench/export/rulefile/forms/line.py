"""Limits on one feature, or on one weighted sum of features."""

from typing import Self

from msgspec import structs

from algorithms.base.arrays import Floats
from algorithms.models import line
from algorithms.policy import TIE
from workbench.export.codegen.builder import Builder, Value, function
from workbench.export.rulefile.forms.form import Classes, Form, Packer
from workbench.export.rulefile.forms.normals import Mixtures, Normals
from workbench.export.rulefile.parts import Label, Part, Place


class Intervals(Part, frozen=True):
    """Limits from low to high, and the class that wins below, between and above them.

    `winners[i]` is the class between `limits[i−1]` and `limits[i]`, or null where classes tie.
    """

    limits: list[float]
    winners: list[Label | None]

    def unpack(self, at: Place) -> line.Intervals:
        (at / "limits").require(self.limits == sorted(self.limits), "Expected limits from low to high")
        winners = at.sized(interval=len(self.limits) + 1).each(self, "winners", "interval")
        return line.Intervals(tuple(self.limits), tuple(place.index(label) for label, place in winners))

    @function("find_winners")
    def lower(self, code: Builder, t: Value, rounding: float, classes: Classes, candidates: Value) -> None:
        """The winner of the interval that holds t. On a limit, to within rounding, both neighbours are candidates."""
        limits = code.table("limits", self.limits, "From low to high, and who wins below, between and above them.")
        winners = code.table("winners", [classes[winner] for winner in self.winners])
        below, above = code.let("below", 0), code.let("above", 0)
        with code.loop("i", limits.size) as i:
            with code.when(limits[i] < t - rounding):
                below += 1
            with code.when(limits[i] <= t + rounding):
                above += 1
        with code.loop("k", candidates.size) as k:
            candidates[k] = k.equals(winners[below]) | k.equals(winners[above])


class Line(Form, frozen=True, kw_only=True, tag="line"):
    """Intervals along one direction, and the classes' densities along it.

    The row's position is t = Σⱼ weights[j] × (x[j] − centre[j]). For limits on one feature the weight is 1 and the
    centre 0, so t is that feature. The scores are those of `densities` at the vector (t).

    Let ε be 10⁻¹⁰ divided by the largest `diagonal[0]` in `densities`. Let p be the number of limits below t − ε, and q
    the number at or below t + ε. The candidates are `winners[p]` and `winners[q]`, leaving out null. They differ only
    for a row on a limit. A line inside a `warped` model has no `intervals`, and every other line has them.
    """

    intervals: Intervals | None = None
    centre: list[float]
    weights: list[float]
    densities: Normals | Mixtures

    @classmethod
    def pack(cls, model: line.Line, packer: Packer) -> Self:
        intervals = None
        if model.intervals:
            winners = [None if k is None else packer.labels[k] for k in model.intervals.winners]
            intervals = Intervals(list(map(float, model.intervals.limits)), winners)
        centre, weights = model.direction.centre.tolist(), model.direction.weights.tolist()
        return cls(intervals=intervals, centre=centre, weights=weights, densities=packer.model(model.densities))

    def unpack(self, at: Place) -> line.Line:
        at.require((not self.intervals) == (at.depth > 0), "A line has intervals, unless it lies inside another model")
        direction = line.Direction(at.array(self, "centre", "feature"), at.array(self, "weights", "feature"))
        densities = self.densities.unpack(at.sized(feature=1) / "densities")
        return line.Line(direction, densities, self.intervals.unpack(at / "intervals") if self.intervals else None)

    def less(self, offsets: Floats) -> Self:
        if (self.weights, self.centre) != ([1], [0]):
            return structs.replace(self, centre=(self.centre - offsets).tolist())
        own = self.intervals and Intervals((self.intervals.limits - offsets).tolist(), self.intervals.winners)
        return structs.replace(self, intervals=own, densities=self.densities.less(offsets))

    def lower(self, code: Builder, x: Value, scores: Value) -> None:
        along = code.array("along", 1)
        along[0] = self._position(code, x)
        self.densities.lower(code, along, scores)

    def lower_candidates(self, code: Builder, x: Value, classes: Classes, candidates: Value) -> bool:
        assert self.intervals
        if self.intervals.limits:
            rounding = TIE / max(normal.diagonal[0] for normal in self.densities.components())
            self.intervals.lower(code, self._position(code, x), rounding, classes, candidates)
        elif (winner := self.intervals.winners[0]) is not None:
            candidates[classes[winner]] = True
        return True

    def _position(self, code: Builder, x: Value) -> Value:
        return x[0] if (self.weights, self.centre) == ([1], [0]) else self._project(code, x)

    @function("position", "t")
    def _project(self, code: Builder, x: Value) -> Value:
        """Where the row lies along the rule's direction."""
        centre, weights = code.table("centre", self.centre), code.table("weights", self.weights)
        return code.sum("sum", x.size, lambda j: weights[j] * (x[j] - centre[j]))
