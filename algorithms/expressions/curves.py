"""A curve among a rule's inputs, and a measure: one number that is worked out from its samples."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

LEAST_SAMPLES = 8
LARGEST = 1e150  # a sample beyond this cannot be squared, and counts as over range
# In standard deviations of the whole curve, so that units never matter.
FLOOR = 1e-5  # no spread or size is less than this, so that each has a logarithm
NOISE = 1e-6  # values within this of each other differ only by rounding
QUIET = 0.02  # a stretch that varies by less is like no motif

# What a measure is taken of: the curve, one of its first three differences, or one of its transforms.
Series = Literal["level", "slope", "bend", "ripple", "spectrum", "envelope", "autocorrelation"]
Statistic = Literal[
    "mean", "max", "min", "deviation", "spread", "rms", "total", "peak", "crest", "share", "skewness", "kurtosis",
    "positive", "crossings", "place", "centroid", "above", "quantile", "distance", "likeness",
]  # fmt: skip
DIFFERENCES: tuple[Series, ...] = ("level", "slope", "bend", "ripple")  # by their order
SPECTRA: tuple[Series, ...] = ("spectrum", "envelope")
LEVELS: tuple[Statistic, ...] = ("mean", "max", "min", "quantile")  # these and the sizes are in the series' unit
SIZES: tuple[Statistic, ...] = ("deviation", "spread", "rms", "total", "peak", "distance")


@dataclass(frozen=True)
class Curve:
    """One channel of a waveform: the inputs that are its samples, in order and evenly spaced."""

    name: str  # of the channel; it may be empty if there is only one
    samples: tuple[str, ...] = field(hash=False, repr=False)
    unit: str = ""
    rate: float | None = None  # samples per second
    # Learnt by a fit: with more samples than this at its greatest and its least, a curve is clipped. Each sample of
    # a silent one counts twice. None allows both.
    most_pinned: int | None = None
    is_guess: bool = field(default=False, compare=False)  # only the look of its columns says that it is a curve

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def padded(self) -> int:
        """The length of its Fourier transform: the next power of two."""
        return 1 << (len(self) - 1).bit_length()

    def length_of(self, series: Series, width: int = 1) -> int:
        if series in DIFFERENCES:
            return len(self) + 1 - (DIFFERENCES.index(series) + 1) * width
        return self.padded // 2 + 1 if series in SPECTRA else len(self) // 2


@dataclass(frozen=True)
class Region:
    """The part of a curve that a feature reads.

    In "time" the ends are the first and last sample, counted from 0. For "autocorrelation" they are lags.
    In a "spectrum" or the "envelope" spectrum they are cycles per sample: multiply by the curve's rate for hertz.
    """

    feature: str
    curve: Curve
    domain: Literal["time", "spectrum", "envelope", "autocorrelation"]
    low: float
    high: float
    is_whole: bool  # it reads all of that domain


@dataclass(frozen=True)
class Measure:
    """An expression: a statistic of the entries from `start` up to `stop` of a series that is made from a curve."""

    curve: Curve
    series: Series
    statistic: Statistic
    start: int
    stop: int
    width: int = 1  # the curve is first averaged over so many samples, and differences are taken so far apart
    values: tuple[
        float, ...
    ] = ()  # a quantile's share; a level to be above; or a motif, whose points lie `width` apart

    @property
    def scale(self) -> float:
        """What turns the bare statistic into seconds, hertz, or a change per second or per sample."""
        rate = self.curve.rate or 1.0
        if self.statistic in ("place", "centroid"):
            return rate / self.curve.padded if self.series in SPECTRA else 1 / rate
        if self.statistic in (*LEVELS, *SIZES) and self.series in DIFFERENCES:
            return (rate / self.width) ** DIFFERENCES.index(self.series)
        return rate if self.statistic == "crossings" else 1.0

    def region(self, feature: str) -> Region:
        curve, length = self.curve, self.curve.length_of(self.series, self.width)
        is_whole = self.stop == length and self.start <= (self.series not in DIFFERENCES)
        if self.series == "spectrum" or self.series == "envelope":
            low, high = max(self.start - 0.5, 0) / curve.padded, min((self.stop - 0.5) / curve.padded, 0.5)
            return Region(feature, curve, self.series, low, high, is_whole)
        if self.series == "autocorrelation":
            return Region(feature, curve, self.series, self.start, self.stop - 1, is_whole)
        return Region(feature, curve, "time", self.start, self.stop - 1 + len(curve) - length, is_whole)
