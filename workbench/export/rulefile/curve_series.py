"""Lowers the measures of a rule's curves: the checks on the samples, and each series that is read."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence

from algorithms.expressions.curves import DIFFERENCES, LARGEST, SPECTRA, Curve, Measure
from algorithms.expressions.measuring import hann_scale
from algorithms.policy import Reason
from workbench.export.codegen.builder import Builder, Value, apply, function
from workbench.export.rulefile.curve_statistics import deviation_of, lower_statistic, mean_of


def lower_measures(
    code: Builder, measures: Sequence[Measure], places: Mapping[str, int], values: Value
) -> dict[Measure, Value]:
    """The value of each measure. `places` says where each input is in `values`. A flawed curve is refused."""
    if not measures:
        return {}
    curves = dict.fromkeys(each.curve for each in measures)
    for curve in curves:
        _refuse_flaws(code, curve, values, places[curve.samples[0]])
    measured = code.array("measured", len(measures))
    found = {each: measured[i] for i, each in enumerate(measures)}
    lengths = dict.fromkeys(map(len, curves))  # channels take turns in the same arrays, to spare the stack
    work = {n: (code.array("standard", n), code.array("series", n + 1)) for n in lengths}
    for curve in curves:
        own = sorted((each for each in measures if each.curve == curve), key=_series_of)
        scores, series = work[len(curve)]
        level, sigma = _standardise(code, values, places[curve.samples[0]], scores)
        for _, group in itertools.groupby(own, _series_of):
            _lower_series(code, (sharing := list(group))[0], scores, series)
            for each in sharing:
                unit = Value(1.0) if each.series == "autocorrelation" else sigma
                value = lower_statistic(code, each, series, unit, level if each.series == "level" else Value(0.0))
                found[each].set(value * each.scale)
    return found


def _series_of(measure: Measure) -> tuple[str | int, ...]:
    """Only the lags that are read of an autocorrelation are worked out."""
    return measure.series, measure.width, *(measure.start, measure.stop) * (measure.series == "autocorrelation")


def _refuse_flaws(code: Builder, curve: Curve, values: Value, first: int) -> None:
    n = len(curve)
    code.add(f"Is the waveform {curve.name} whole, and neither silent nor clipped?".replace("  ", " "))
    gaps, end = code.let("gaps", 0), code.let("end", 0)
    low, high = code.let("lowest", math.inf), code.let("highest", -math.inf)
    with code.loop("i", n) as i:
        with code.when(apply("is_gap", values[i + first])):
            gaps += 1
        with code.otherwise():
            end.set(i + 1)
            low.set(apply("min", low, values[i + first]))
            high.set(apply("max", high, values[i + first]))
    code.refuse(Reason.SHORT, (gaps > 0) & (end > 0) & (end + gaps).equals(n))
    code.refuse(Reason.MISSING, gaps > 0)
    code.refuse(Reason.CLIPPED, (low <= -LARGEST) | (high >= LARGEST))
    if curve.most_pinned is not None:
        pinned = code.let("pinned", 0)
        with code.loop("i", n) as i:
            for extreme in (low, high):
                with code.when(values[i + first].equals(extreme)):
                    pinned += 1
        code.refuse(Reason.SILENT, pinned > max(curve.most_pinned, n))
        code.refuse(Reason.CLIPPED, pinned > curve.most_pinned)


def _standardise(code: Builder, values: Value, first: int, scores: Value) -> tuple[Value, Value]:
    """Fills in the samples as standard scores, and gives their mean and their standard deviation."""
    start, stop = Value(first), Value(first + scores.size)
    level = mean_of(code, values, start, stop)
    sigma = deviation_of(code, values, start, stop)
    divisor = code.let("divisor", apply("choose", sigma > 0, sigma, 1.0))
    with code.loop("i", scores.size) as i:
        scores[i] = (values[i + first] - level) / divisor
    return level, sigma


def _lower_series(code: Builder, measure: Measure, scores: Value, series: Value) -> None:
    if measure.series in DIFFERENCES:
        _differences(code, scores, Value(measure.width), Value(DIFFERENCES.index(measure.series)), series)
    elif measure.series in SPECTRA:
        _spectrum(code, measure.curve, scores, Value(measure.series == "envelope"), series)
    else:
        _autocorrelation(code, scores, Value(measure.start), Value(measure.stop), series)


@function("differences")
def _differences(code: Builder, z: Value, width: Value, order: Value, out: Value) -> None:
    """The moving mean over `width` samples and then, `order` times, its change over as many."""
    with code.when(width.equals(1)), code.loop("i", z.size) as i:
        out[i] = z[i]
    with code.otherwise():
        out[0] = 0.0
        with code.loop("i", z.size) as i:
            out[i + 1] = out[i] + z[i]
        with code.loop("i", z.size + 1 - width) as i:
            out[i] = (out[i + width] - out[i]) / width
    with code.loop("k", order) as k, code.loop("i", z.size + 1 - (k + 2) * width) as i:
        out[i] = out[i + width] - out[i]


@function("autocorrelation")
def _autocorrelation(code: Builder, z: Value, start: Value, stop: Value, out: Value) -> None:
    """For the lags from start up to stop."""
    with code.loop("lag", stop, start) as lag:
        out[lag] = code.sum("sum", z.size - lag, lambda i: z[i] * z[i + lag]) / z.size


@function("spectrum")
def _spectrum(code: Builder, curve: Curve, z: Value, rectify: Value, out: Value) -> None:
    """The RMS in each bin, under a Hann window."""
    n, re, im = z.size, code.array("re", curve.padded), code.array("im", curve.padded)
    with code.loop("i", n) as i:
        out[i] = apply("choose", rectify, apply("abs", z[i]), z[i])
    centre = mean_of(code, out, Value(0), Value(n))
    with code.loop("i", n) as i:
        rest, mirrored = code.let("rest", i), code.let("mirrored", 0)
        with code.loop("bit", curve.padded.bit_length() - 1):
            mirrored.set(2 * mirrored + rest % 2)
            rest.set(rest // 2)
        taper = code.let("taper", apply("sin", (i + 0.5) * (math.pi / n)))
        re[mirrored] = (out[i] - centre) * taper * taper * hann_scale(curve)
    _fourier(code, re, im)
    with code.loop("k", curve.padded // 2 + 1) as k:
        out[k] = apply("sqrt", re[k] * re[k] + im[k] * im[k])


@function("fourier")
def _fourier(code: Builder, re: Value, im: Value) -> None:
    """The fast Fourier transform, in place, of values in bit-reversed order."""
    half = code.let("half", 1)
    with code.loop("stage", re.size.bit_length() - 1):
        with code.loop("k", half) as k:
            angle = code.let("angle", -math.pi * k / half)
            c, s = code.let("c", apply("cos", angle)), code.let("s", apply("sin", angle))
            with code.loop("group", Value(re.size // 2) // half) as group:
                a = code.let("a", 2 * half * group + k)
                b = code.let("b", a + half)
                u, v = code.let("u", c * re[b] - s * im[b]), code.let("v", c * im[b] + s * re[b])
                re[b], im[b] = re[a] - u, im[a] - v
                re[a], im[a] = re[a] + u, im[a] + v
        half.set(2 * half)
