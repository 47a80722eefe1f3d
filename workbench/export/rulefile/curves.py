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
    """A waveform, whose samples are the input `first` and those that follow it.

    It has N = `samples` of them, at a `rate` r in hertz; if that is null, r = 1. After the text inputs have been looked
    up, the first flawed curve leaves the row missing, with the first of these reasons that holds:

    1. It has gaps: `short` if they are its last samples and not all of them, and otherwise `missing`.
    2. A sample is 10¹⁵⁰ or more from zero: `clipped`.
    3. The samples at its greatest plus those at its least outnumber `most_pinned`, if that is not null: `silent` if all
       are equal, and otherwise `clipped`.
    """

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
    """A statistic of the entries from `start` up to `stop` of a series that is made from a curve.

    Let μ and σ be the curve's mean and standard deviation (dividing by N), c the samples less μ, P the least power of
    two that is at least N, and w the `width`. Entry i of each `series` is:

    - `level`: μ + the mean of c[i] … c[i+w−1].
    - `slope`, `bend`, `ripple`: entry i + w less entry i of the series before it in this list. Their order d is 1, 2
      and 3; any other series has d = 0.
    - `spectrum`: √(16/(3NP)) × |Σⱼ c[j] sin²(π(j + ½)/N) exp(−2π√−1 ij/P)|, for i ≤ P/2.
    - `envelope`: the same, of |c| less its mean.
    - `autocorrelation`: Σⱼ c[j] c[j+i] / (Nσ²), or 0 if σ is. Below, its σ is 1.

    Let s be the entries from `start` up to but without `stop`, L their number, and z those entries without μ and over σ
    (0 if σ is). A size is at least 10⁻⁵σ. A size or a level is then multiplied by (r/w)ᵈ. A place is an index, times
    r/P in the two spectra and otherwise over r. With the `values` of the `Call`, each `statistic` is:

    - The levels `mean`, `max`, `min` and `quantile`: of s. A quantile is entry ⌊values[0] × (L − 1) + ½⌋ in rising
      order.
    - The sizes `deviation`, `spread`, `rms`, `total` and `peak`: the standard deviation of s, the mean of |s − its
      mean|, √(Σs²/L), √Σs², and the greatest |s|.
    - The size `distance`: the least RMS of s[p + jw] − values[j], over every p at which the m values fit.
    - `likeness`: the greatest of Σⱼ z[p + jw] × (values[j] − their mean) / (m √(the variance of those z + 0.02²)).
    - `crest`: `peak` over `rms`, or 1 if both are 0.
    - `share`: √Σz², at least 10⁻⁵.
    - `skewness`, `kurtosis`: the mean cube, and the mean fourth power but at least 1, of (z − its mean) / max(its
      standard deviation, 10⁻⁵).
    - `positive`, `above`: the share with z > 10⁻⁶, and with s > values[0] + 10⁻⁶σ.
    - `crossings`: r/L × the number of neighbours of which just one has z > its mean + 10⁻⁶.
    - The places `place` and `centroid`: the first with z within 10⁻⁶ of the greatest, and the mean place, weighted by
      z² + 10⁻¹⁰.
    """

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
