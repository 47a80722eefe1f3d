"""A rule's curves, and the measures that its features take of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from algorithms.expressions import curves as fitted
from algorithms.expressions.curves import DIFFERENCES, LEAST_SAMPLES, Series, Statistic
from algorithms.expressions.features import Input
from workbench.export.rulefile.parts import Count, Part, Place, Positive


class Curve(Part, frozen=True):
    """A waveform, whose samples are the input `first` and those that follow it."""

    name: str
    first: str
    samples: Annotated[int, Meta(ge=LEAST_SAMPLES)]
    rate: Positive | None
    most_pinned: Count | None

    @staticmethod
    def pack(curve: fitted.Curve) -> Curve:
        return Curve(curve.name, curve.samples[0], len(curve), curve.rate, curve.most_pinned)

    def unpack(self, inputs: Sequence[Input], at: Place) -> fitted.Curve:
        names = [each.name for each in inputs]
        at.require(self.first in names, f"{self.first!r} is not one of the inputs")
        own = inputs[names.index(self.first) :][: self.samples]
        is_whole = len(own) == self.samples and not any(each.categories for each in own)
        at.require(is_whole, f"Expected {self.samples} inputs of numbers from {self.first!r} on")
        return fitted.Curve(self.name, tuple(each.name for each in own), own[0].unit, self.rate, self.most_pinned)


class Measure(Part, frozen=True):
    """A statistic of the entries from `start` up to `stop` of a series that is made from a curve."""

    series: Series
    statistic: Statistic
    start: Count
    stop: Count
    width: Annotated[int, Meta(ge=1)] = 1

    @staticmethod
    def pack(measure: fitted.Measure) -> Measure:
        return Measure(measure.series, measure.statistic, measure.start, measure.stop, measure.width)

    def unpack(self, curve: fitted.Curve, values: Sequence[float | None], at: Place) -> fitted.Measure:
        numbers = tuple(value for value in values if value is not None)
        at.require(self.width == 1 or self.series in DIFFERENCES, f"The {self.series} has no width")
        is_inside = self.start < self.stop <= curve.length_of(self.series, self.width)
        at.require(is_inside, "The interval is empty, or runs past the end of its series")
        if self.statistic in ("distance", "likeness"):
            fits = 0 <= (len(numbers) - 1) * self.width < self.stop - self.start
        elif self.statistic == "quantile":
            fits = len(numbers) == 1 and 0 <= numbers[0] <= 1
        else:
            fits = len(numbers) == (self.statistic == "above")
        at.require(fits and len(numbers) == len(values), f"The values do not suit the statistic {self.statistic!r}")
        return fitted.Measure(curve, self.series, self.statistic, self.start, self.stop, self.width, numbers)
