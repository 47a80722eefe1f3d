"""The measures that a fit may choose from: a fixed bank for each length of curve, and some learnt from rows."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.expressions.curves import DIFFERENCES, QUIET, Curve, Measure, Series, Statistic
from algorithms.expressions.measuring import Gauge

WHOLE: tuple[Statistic, ...] = ("rms", "spread", "peak", "crest", "skewness", "kurtosis", "crossings", "place")
PARTWISE: tuple[Statistic, ...] = ("mean", "deviation", "max", "min", "positive")
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
MOST_WIDTHS = 7
FINEST_INTERVALS, FINEST_BANDS, FINEST_ENVELOPE_BANDS = 128, 64, 32
LEVELS = 10  # for each series, to be above
STRETCHES, LOWEST_EDGE = 32, 8  # of a survey; in bins, since the RMS of fewer is mostly noise
MOTIFS, MOTIF_POINTS, TEMPLATE_POINTS = 300, (7, 11, 15), 64


class Learnt(NamedTuple):
    """A measure that was made from rows, and so flatters them."""

    measure: Measure
    k: int | None = None  # the class whose typical curve or motif it holds
    row: int | None = None  # that a motif was cut from


@functools.lru_cache(maxsize=16)
def fixed_measures(curve: Curve) -> tuple[Measure, ...]:
    """Those that owe nothing to the rows. The plainest come first, and so win a tie."""
    return tuple(dict.fromkeys([*_whole(curve), *_spectral(curve), *_partwise(curve)]))


def _widths(curve: Curve) -> list[int]:
    """Powers of two up to an eighth of the curve, thinned out for a long one."""
    top = max(len(curve) // 8, 1).bit_length() - 1
    return [1 << power for power in np.unique(np.linspace(0, top, MOST_WIDTHS).round().astype(int)).tolist()]


def _intervals(start: int, stop: int, count: int, overlapping: bool = False) -> list[tuple[int, int]]:
    steps = 2 if overlapping else 1
    edges = np.linspace(start, stop, steps * count + 1).round().astype(int).tolist()
    return [(low, high) for low, high in zip(edges, edges[steps:], strict=False) if low < high]


def _doubling(first: int, last: int) -> list[int]:
    return list(itertools.takewhile(lambda count: count <= last, (first << power for power in itertools.count())))


def _whole(curve: Curve) -> Iterator[Measure]:
    for width, series in itertools.product(_widths(curve), DIFFERENCES):
        length = curve.length_of(series, width)
        for statistic in (*WHOLE, *PARTWISE):
            yield Measure(curve, series, statistic, 0, length, width)
        for share in QUANTILES if width == 1 and series in DIFFERENCES[:2] else ():
            yield Measure(curve, series, "quantile", 0, length, width, (share,))


def _spectral(curve: Curve) -> Iterator[Measure]:
    bins = curve.length_of("spectrum")
    finest: dict[Series, int] = {"spectrum": FINEST_BANDS, "envelope": FINEST_ENVELOPE_BANDS}
    for series, most in finest.items():
        even = [band for count in _doubling(2, min(most, bins // 2)) for band in _intervals(1, bins, count, True)]
        for start, stop in (*even, *_octaves(bins, 1), *_octaves(bins, 3), *_octaves(bins, 6)):
            yield Measure(curve, series, "total", start, stop)
        for start, stop in ((1, bins), *_octaves(bins, 1)[2:]):
            for statistic in ("place", "centroid", "peak", "crest", "share"):
                yield Measure(curve, series, statistic, start, stop)
    for lag in np.unique(np.geomspace(1, curve.length_of("autocorrelation") - 1, 32).round().astype(int)).tolist():
        yield Measure(curve, "autocorrelation", "mean", lag, lag + 1)


def _octaves(bins: int, parts: int) -> list[tuple[int, int]]:
    edges = np.geomspace(1, bins, parts * (bins - 1).bit_length() - parts + 1).round().astype(int)
    return list(itertools.pairwise(np.unique(edges).tolist()))


def _partwise(curve: Curve) -> Iterator[Measure]:
    n = len(curve)
    for count in _doubling(2, 2 * FINEST_INTERVALS):
        for start, stop in _intervals(0, n, min(count, n)):
            yield Measure(curve, "level", "mean", start, stop)
    for count, series in itertools.product(_doubling(16, min(FINEST_INTERVALS, n // 3)), DIFFERENCES[1:3]):
        width = max(n // (2 * count), 1)
        for start, stop in _intervals(0, curve.length_of(series, width), count):
            yield Measure(curve, series, "mean", start, stop, width)
    for width, series in itertools.product(_widths(curve), DIFFERENCES[:3]):
        length = curve.length_of(series, width)
        for count in _doubling(2, min(8, length // max(4, 2 * width))):
            for (start, stop), statistic in itertools.product(_intervals(0, length, count), PARTWISE):
                if series != "level" or statistic != "mean":
                    yield Measure(curve, series, statistic, start, stop, width)


def survey_measures(curve: Curve, samples: Floats) -> list[Measure]:
    """A few dozen that cover the curve, for where no faults show which ones tell. `samples` are rows of good parts.

    Strokes and sweeps are read stretch by stretch. Windows of a vibration start anywhere, so only their spectra count.
    """
    n, bins = len(curve), curve.length_of("spectrum")

    def whole(*statistics: Statistic) -> list[Measure]:
        return [Measure(curve, "level", statistic, 0, n) for statistic in statistics]

    def bands(series: Series, parts: int) -> list[Measure]:
        edges = [1, *(stop for _, stop in _octaves(bins, parts) if stop >= min(LOWEST_EDGE, bins))]
        return [Measure(curve, series, "total", *ends) for ends in itertools.pairwise(edges)]

    if not are_in_step(np.median(samples, axis=0), samples):
        return [*whole("rms", "crest", "kurtosis"), *bands("spectrum", 2), *bands("envelope", 1)]
    # A stroke with a flat top is an odd part, which these measures show. Only a silent one gets no decision.
    curve = replace(curve, most_pinned=curve.most_pinned and n)
    stretches = [Measure(curve, "level", "mean", *ends) for ends in _intervals(0, n, min(STRETCHES, n))]
    spike = Measure(curve, "bend", "peak", 0, curve.length_of("bend"))
    return [*whole("max", "min"), spike, *stretches, *bands("spectrum", 1)[1:]]


def are_in_step(typical: Floats, samples: Floats) -> bool:
    """Whether rows × `samples` follow one course, so that their median, `typical`, has not averaged it away."""
    return bool(typical.std() >= 0.5 * np.median(samples.std(axis=1)))


def learnt_measures(curve: Curve, samples: Floats, y: Ints, are_windows: bool) -> list[Learnt]:
    """Those that are made from rows × `samples`, whose classes are y. Windows of a recording need few motifs."""
    random = np.random.default_rng(0)
    rows = random.permutation(len(y))
    return [
        *_templates(curve, samples, y),
        *_levels(curve, samples[np.resize(rows, LEVELS)], random),
        *_motifs(curve, samples, y, np.resize(rows, MOTIFS // 5 if are_windows else MOTIFS), random),
    ]


def _templates(curve: Curve, samples: Floats, y: Ints) -> Iterator[Learnt]:
    """The distance to each class's typical curve."""
    n, width = len(curve), -(-len(curve) // TEMPLATE_POINTS)
    for k in dict.fromkeys(y.tolist()):
        typical = _averaged(samples[y == k].mean(axis=0), 0, n // width, width)
        yield Learnt(Measure(curve, "level", "distance", 0, n + 1 - width, width, tuple(typical.tolist())), k)


def _levels(curve: Curve, samples: Floats, random: np.random.Generator) -> Iterator[Learnt]:
    """The share of the time that each series is above levels that it has in these rows."""
    for own in samples:
        quantiles = [
            Measure(curve, series, "quantile", 0, curve.length_of(series, width), width, (random.random(),))
            for width, series in itertools.product(_widths(curve), DIFFERENCES)
        ]
        for each, level in zip(quantiles, Gauge(quantiles)(own[None])[0].tolist(), strict=True):
            yield Learnt(replace(each, statistic="above", values=(level / each.scale,)))


def _motifs(curve: Curve, samples: Floats, y: Ints, rows: Ints, random: np.random.Generator) -> Iterator[Learnt]:
    """The best match, anywhere in the curve, to a stretch of one of `rows`: in level and size, or in shape alone."""
    n = len(curve)
    for index, row in enumerate(rows.tolist()):
        points = min(MOTIF_POINTS[index % len(MOTIF_POINTS)], n // 2)
        width = int((n / points) ** random.random())
        motif = _averaged(samples[row], int(random.integers(n + 1 - points * width)), points, width)
        if np.ptp(samples[row]) and (spread := motif.std()) > QUIET * samples[row].std():
            statistic: Statistic = "likeness" if index % 2 else "distance"
            values = ((motif - motif.mean()) / spread).round(3) if statistic == "likeness" else motif
            measure = Measure(curve, "level", statistic, 0, n + 1 - width, width, tuple(values.tolist()))
            yield Learnt(measure, int(y[row]), row)


def _averaged(samples: Floats, start: int, points: int, width: int) -> Floats:
    means: Floats = samples[start : start + points * width].reshape(points, width).mean(axis=1)
    return means
