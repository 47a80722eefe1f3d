"""Lowers the statistics of an interval of a series: the entries of v from `start` up to `stop`."""

from __future__ import annotations

import math
from collections.abc import Callable

from algorithms.expressions.curves import FLOOR, NOISE, QUIET, SIZES, Measure, Statistic
from workbench.export.codegen.builder import Builder, Value, apply, function

HALVINGS = 64  # leave no digit of a quantile open


def lower_statistic(code: Builder, measure: Measure, series: Value, unit: Value, offset: Value) -> Value:
    """The series is in multiples of `unit`, less `offset`."""
    part, count = (code, series, Value(measure.start), Value(measure.stop)), measure.stop - measure.start
    width, values = Value(measure.width), measure.values
    lowerings: dict[Statistic, Callable[[], Value]] = {
        "mean": lambda: mean_of(*part) * unit + offset,
        "max": lambda: _greatest(*part) * unit + offset,
        "min": lambda: _least(*part) * unit + offset,
        "quantile": lambda: _ranked(*part, Value(int(values[0] * (count - 1) + 0.5))) * unit + offset,
        "deviation": lambda: deviation_of(*part) * unit,
        "spread": lambda: _spread(*part) * unit,
        "rms": lambda: _rms(*part, unit, offset),
        "total": lambda: _rms(*part, unit, offset) * math.sqrt(count),
        "peak": lambda: _peak(*part, unit, offset),
        "distance": lambda: _distance(*part, width, code.table("motif", values), unit, offset),
        "crest": lambda: _crest(*part, unit, offset),
        "above": lambda: _share_above(*part, unit, NOISE * unit + values[0] - offset),
        "share": lambda: apply("max", _rms(*part, Value(1.0), Value(0.0)) * math.sqrt(count), FLOOR),
        "skewness": lambda: _moment(*part, Value(3)),
        "kurtosis": lambda: apply("max", _moment(*part, Value(4)), 1.0),
        "positive": lambda: _share_above(*part, Value(1.0), Value(NOISE)),
        "crossings": lambda: _crossings(*part),
        "place": lambda: _place(*part),
        "centroid": lambda: _centroid(*part),
        "likeness": lambda: _likeness(*part, width, code.table("motif", values)),
    }
    value = lowerings[measure.statistic]()
    return apply("max", value, FLOOR * unit) if measure.statistic in SIZES else value


def _average(code: Builder, start: Value, stop: Value, term: Callable[[Value], Value]) -> Value:
    return code.sum("sum", stop, term, start) / (stop - start)


@function("mean_of", "mean")
def mean_of(code: Builder, v: Value, start: Value, stop: Value) -> Value:
    """Measured from the first value, so that a constant has exactly its own mean."""
    return v[start] + _average(code, start, stop, lambda i: v[i] - v[start])


@function("deviation_of", "deviation")
def deviation_of(code: Builder, v: Value, start: Value, stop: Value) -> Value:
    """The standard deviation."""
    mean = mean_of(code, v, start, stop)
    return apply("sqrt", _average(code, start, stop, lambda i: _square(v[i] - mean)))


@function("spread_of", "spread")
def _spread(code: Builder, v: Value, start: Value, stop: Value) -> Value:
    """The mean distance from the mean."""
    mean = mean_of(code, v, start, stop)
    return _average(code, start, stop, lambda i: apply("abs", v[i] - mean))


@function("greatest_of", "greatest")
def _greatest(code: Builder, v: Value, start: Value, stop: Value) -> Value:
    """The greatest value."""
    return _extreme(code, "max", v, start, stop)


@function("least_of", "least")
def _least(code: Builder, v: Value, start: Value, stop: Value) -> Value:
    """The least value."""
    return _extreme(code, "min", v, start, stop)


def _extreme(code: Builder, operation: str, v: Value, start: Value, stop: Value) -> Value:
    best = code.let("best", v[start])
    with code.loop("i", stop, start) as i:
        best.set(apply(operation, best, v[i]))
    return best


@function("rms_of", "rms")
def _rms(code: Builder, v: Value, start: Value, stop: Value, unit: Value, offset: Value) -> Value:
    """The root of the mean square."""
    return apply("sqrt", _average(code, start, stop, lambda i: _square(v[i] * unit + offset)))


@function("peak_of", "peak")
def _peak(code: Builder, v: Value, start: Value, stop: Value, unit: Value, offset: Value) -> Value:
    """The greatest distance from zero."""
    high, low = _greatest(code, v, start, stop) * unit + offset, _least(code, v, start, stop) * unit + offset
    return apply("max", apply("max", high, -low), FLOOR * unit)


@function("crest_of", "crest")
def _crest(code: Builder, v: Value, start: Value, stop: Value, unit: Value, offset: Value) -> Value:
    """The peak over the RMS."""
    rms, crest = apply("max", _rms(code, v, start, stop, unit, offset), FLOOR * unit), code.let("crest", 1.0)
    with code.when(rms > 0):
        crest.set(_peak(code, v, start, stop, unit, offset) / rms)
    return crest


@function("moment_of", "moment")
def _moment(code: Builder, v: Value, start: Value, stop: Value, power: Value) -> Value:
    """The mean of a power of the standard scores."""
    mean, deviation = mean_of(code, v, start, stop), apply("max", deviation_of(code, v, start, stop), FLOOR)
    return _average(code, start, stop, lambda i: apply("pow", (v[i] - mean) / deviation, power))


@function("share_above", "share")
def _share_above(code: Builder, v: Value, start: Value, stop: Value, unit: Value, limit: Value) -> Value:
    """The share of the values that lie above the limit."""
    return _average(code, start, stop, lambda i: apply("choose", v[i] * unit > limit, 1.0, 0.0))


@function("crossings_of", "crossings")
def _crossings(code: Builder, v: Value, start: Value, stop: Value) -> Value:
    """How often the values cross their mean, per value."""
    middle = code.let("middle", mean_of(code, v, start, stop) + NOISE)

    def crosses(i: Value) -> Value:
        rises, falls = (v[i] <= middle) & (v[i + 1] > middle), (v[i] > middle) & (v[i + 1] <= middle)
        return apply("choose", rises | falls, 1.0, 0.0)

    return code.sum("sum", stop - 1, crosses, start) / (stop - start)


@function("place_of", "place")
def _place(code: Builder, v: Value, start: Value, stop: Value) -> Value:
    """The first place of the greatest value."""
    top, place = _greatest(code, v, start, stop) - NOISE, code.let("place", math.inf)
    with code.loop("i", stop, start) as i, code.when(v[i] >= top):
        place.set(apply("min", place, i))
    return place


@function("centroid_of", "centroid")
def _centroid(code: Builder, v: Value, start: Value, stop: Value) -> Value:
    """The mean place, weighted by the squares."""
    weight = code.sum("weight", stop, lambda i: _square(v[i]) + FLOOR**2, start)
    return code.sum("sum", stop, lambda i: i * (_square(v[i]) + FLOOR**2), start) / weight


@function("ranked", "quantile")
def _ranked(code: Builder, v: Value, start: Value, stop: Value, rank: Value) -> Value:
    """The value that has `rank` others before it in order, by halving the range that holds it."""
    low, high = _least(code, v, start, stop), _greatest(code, v, start, stop)
    with code.loop("step", HALVINGS):
        middle, count = code.let("middle", (low + high) / 2.0), code.let("count", 0)
        with code.loop("i", stop, start) as i, code.when(v[i] <= middle):
            count += 1
        with code.when(count > rank):
            high.set(middle)
        with code.otherwise():
            low.set(middle)
    return high


@function("distance_to", "distance")
def _distance(
    code: Builder, v: Value, start: Value, stop: Value, width: Value, points: Value, unit: Value, offset: Value
) -> Value:
    """The least RMS difference from the points, which lie `width` apart, as they slide along."""
    best = code.let("best", math.inf)
    with code.loop("i", stop - width * (points.size - 1), start) as i:
        squares = code.sum("sum", points.size, lambda j: _square(v[i + j * width] * unit - (points[j] - offset)))
        best.set(apply("min", best, squares))
    return apply("sqrt", best / points.size)


@function("likeness_to", "likeness")
def _likeness(code: Builder, v: Value, start: Value, stop: Value, width: Value, points: Value) -> Value:
    """The greatest correlation with the points, which lie `width` apart, as they slide along."""
    m, best = points.size, code.let("best", -math.inf)
    centre = mean_of(code, points, Value(0), Value(m))
    with code.loop("i", stop - width * (m - 1), start) as i:
        products, total, squares = (code.let(name, 0.0) for name in ("products", "total", "squares"))
        with code.loop("j", m) as j:
            seen = code.let("seen", v[i + j * width])
            products += seen * (points[j] - centre)
            total += seen
            squares += seen * seen
        best.set(apply("max", best, products / apply("sqrt", m * squares - total * total + (m * QUIET) ** 2)))
    return best


def _square(value: Value) -> Value:
    return value * value
