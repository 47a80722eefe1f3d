"""The compiled loops behind `measuring`. `Measure` in the rule file's schema defines each series and statistic."""

from __future__ import annotations

import math
from typing import get_args

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.compiling import compiled
from algorithms.expressions.curves import FLOOR, LARGEST, NOISE, QUIET, Series, Statistic

LEVEL, _, _, _, SPECTRUM, ENVELOPE, AUTOCORRELATION = range(len(get_args(Series)))
(
    MEAN, MAX, MIN, DEVIATION, SPREAD, RMS, TOTAL, PEAK, CREST, SHARE, SKEWNESS, KURTOSIS, POSITIVE, CROSSINGS,
    PLACE, CENTROID, ABOVE, QUANTILE, DISTANCE, LIKENESS,
) = range(len(get_args(Statistic)))  # fmt: skip


@compiled
def count_pinned(curves: Floats) -> Ints:
    """For each row, the samples at its greatest plus those at its least; −1 if one is a gap or over range."""
    counts = np.empty(len(curves), np.int64)
    for row in range(len(curves)):
        x = curves[row]
        low, high, zero, count = _least(x), _greatest(x), 0.0, 0
        for i in range(len(x)):
            count += int(x[i] == low) + int(x[i] == high)
            zero += x[i] * 0.0
        counts[row] = count if zero == 0 and max(high, -low) < LARGEST else -1
    return counts


@compiled
def tapered(curves: Floats, taper: Floats, rectify: bool) -> Floats:
    """Each row less its mean, or that rectified and less its own mean, times the taper, whose end pads it."""
    found = np.zeros((len(curves), len(taper)))
    for row in range(len(curves)):
        x, out, mean = curves[row], found[row, : curves.shape[1]], _mean(curves[row])
        for i in range(len(x)):
            out[i] = abs(x[i] - mean) if rectify else x[i] - mean
        mean = _mean(out)
        for i in range(len(x)):
            out[i] = (out[i] - mean) * taper[i]
    return found


@compiled
def measure(curves: Floats, spectra: Floats, envelopes: Floats, steps: Ints, numbers: Floats, found: Floats) -> None:
    """Fills rows × steps. A step is its series, width, start, stop, statistic, and the span of its `numbers`.

    Steps on the same series, and then on the same interval, should be neighbours: they share work. Each series is
    made from the curve less its mean, in its standard deviations, so that no offset costs digits.
    """
    n = curves.shape[1]
    work = np.empty((6, n + 1))
    scores, sums, series = work[3], work[4], work[5]
    for row in range(len(curves)):
        x = curves[row]
        level = _mean(x)
        sigma = _deviation(x, level)
        inverse = 1 / sigma if sigma > 0 else 0.0
        mean = deviation = sums[0] = 0.0
        for i in range(n):
            scores[i] = (x[i] - level) * inverse
            sums[i + 1] = sums[i] + scores[i]
        for s in range(len(steps)):
            kind, width, start, stop, statistic = steps[s, 0], steps[s, 1], steps[s, 2], steps[s, 3], steps[s, 4]
            is_new = s == 0 or kind != steps[s - 1, 0] or width != steps[s - 1, 1]
            if kind == AUTOCORRELATION:
                _correlate(scores[:n], start, stop, series)
            elif is_new and kind >= SPECTRUM:
                _scale(spectra[row] if kind == SPECTRUM else envelopes[row], inverse, series)
            elif is_new:
                _differences(sums, kind, width, series)
            part = series[start:stop]
            unit, offset = 1.0 if kind == AUTOCORRELATION else sigma, level if kind == LEVEL else 0.0
            if is_new := is_new or start != steps[s - 1, 2] or stop != steps[s - 1, 3]:
                mean = _mean(part)
                deviation = _deviation(part, mean)
            if statistic == QUANTILE and (is_new or steps[s - 1, 4] != QUANTILE):
                _sort(part, work[0])
            if statistic >= ABOVE:
                own = numbers[steps[s, 5] : steps[s, 6]]
                found[row, s] = _with_values(part, statistic, width, own, unit, offset, work)
            elif statistic <= CREST:
                found[row, s] = _size(part, statistic, mean, deviation, unit, offset)
            else:
                found[row, s] = _shape(part, statistic, mean, deviation, start)


@compiled
def finish(curves: Floats, most_pinned: int, places: Ints, scales: Floats, mark: Floats, found: Floats) -> None:
    """Puts what `measure` found in the order of `places` and in its units. A flawed row gets `mark[0]`."""
    pinned = count_pinned(curves)
    for row in range(len(curves)):
        own = found[row].copy()
        for j in range(len(own)):
            found[row, j] = own[places[j]] * scales[j] if 0 <= pinned[row] <= most_pinned else mark[0]


@compiled
def _scale(values: Floats, factor: float, series: Floats) -> None:
    for i in range(len(values)):
        series[i] = values[i] * factor


@compiled
def _differences(sums: Floats, order: int, width: int, series: Floats) -> None:
    length, later = len(sums) - width, sums[width:]
    for i in range(length):
        series[i] = (later[i] - sums[i]) * (1 / width)
    for _ in range(order):
        length -= width
        for i in range(np.uint64(length)):
            series[i] = series[i + np.uint64(width)] - series[i]


@compiled
def _correlate(scores: Floats, start: int, stop: int, series: Floats) -> None:
    for lag in range(start, stop):
        total, later = 0.0, scores[lag:]
        for i in range(len(later)):
            total += scores[i] * later[i]
        series[lag] = total / len(scores)


@compiled
def _size(part: Floats, statistic: int, mean: float, deviation: float, unit: float, offset: float) -> float:
    """A statistic that is in the curve's unit, or the crest factor."""
    least = FLOOR * unit
    if statistic == MEAN:
        return mean * unit + offset
    if statistic == MAX:
        return float(_greatest(part) * unit + offset)
    if statistic == MIN:
        return float(_least(part) * unit + offset)
    if statistic == DEVIATION:
        return max(deviation * unit, least)
    if statistic == SPREAD:
        total = 0.0
        for i in range(len(part)):
            total += abs(part[i] - mean)
        return max(total / len(part) * unit, least)
    rms = math.sqrt((deviation * unit) ** 2 + (mean * unit + offset) ** 2)
    if statistic in (RMS, TOTAL):
        return max(rms * math.sqrt(len(part) if statistic == TOTAL else 1), least)
    peak = max(_greatest(part) * unit + offset, -_least(part) * unit - offset, least)
    return peak if statistic == PEAK else peak / max(rms, least) if peak > 0 else 1.0


@compiled
def _shape(part: Floats, statistic: int, mean: float, deviation: float, start: int) -> float:
    """A statistic that changes with neither the curve's unit nor its level."""
    n, total, count = len(part), 0.0, 0
    if statistic == SHARE:
        return max(math.sqrt((deviation**2 + mean**2) * n), FLOOR)
    if statistic == SKEWNESS:
        for i in range(n):
            total += (part[i] - mean) ** 3
        return total / n / max(deviation, FLOOR) ** 3
    if statistic == KURTOSIS:
        for i in range(n):
            total += (part[i] - mean) ** 4
        return max(total / n / max(deviation, FLOOR) ** 4, 1.0)
    if statistic == POSITIVE:
        return float(_share_above(part, NOISE, 1.0))
    if statistic == CROSSINGS:
        for i in range(n - 1):
            count += (part[i] > mean + NOISE) != (part[i + 1] > mean + NOISE)
        return count / n
    if statistic == PLACE:
        top = _greatest(part) - NOISE
        while count < n - 1 and part[count] < top:
            count += 1
        return float(start + count)
    weight = 0.0
    for i in range(n):
        total += i * (part[i] ** 2 + FLOOR**2)
        weight += part[i] ** 2 + FLOOR**2
    return start + total / weight


@compiled
def _with_values(
    part: Floats, statistic: int, width: int, own: Floats, unit: float, offset: float, work: Floats
) -> float:
    """A statistic that has numbers of its `own`. For a quantile, the first row of `work` is the part in order."""
    if statistic == ABOVE:
        return float(_share_above(part, own[0] - offset + NOISE * unit, unit))
    if statistic == QUANTILE:
        return float(work[0, int(own[0] * (len(part) - 1) + 0.5)] * unit + offset)
    if statistic == DISTANCE:
        return float(_distance(part, width, own, unit, offset, work[0]))
    return float(_likeness(part, width, own, work[0], work[1], work[2]))


@compiled
def _share_above(part: Floats, limit: float, unit: float) -> float:
    count = 0
    for i in range(len(part)):
        count += part[i] * unit > limit
    return count / len(part)


@compiled
def _distance(part: Floats, width: int, motif: Floats, unit: float, offset: float, squares: Floats) -> float:
    places = len(part) - (len(motif) - 1) * width
    for i in range(places):
        squares[i] = 0.0
    for j in range(len(motif)):
        seen, wanted = part[j * width :], motif[j] - offset
        for i in range(places):
            squares[i] += (seen[i] * unit - wanted) ** 2
    return max(math.sqrt(_least(squares[:places]) / len(motif)), FLOOR * unit)


@compiled
def _likeness(part: Floats, width: int, motif: Floats, products: Floats, sums: Floats, squares: Floats) -> float:
    m, places, centre = len(motif), len(part) - (len(motif) - 1) * width, _mean(motif)
    for i in range(places):
        products[i] = sums[i] = squares[i] = 0.0
    for j in range(m):
        seen, wanted = part[j * width :], motif[j] - centre
        for i in range(places):
            products[i] += seen[i] * wanted
            sums[i] += seen[i]
            squares[i] += seen[i] * seen[i]
    for i in range(places):
        products[i] /= math.sqrt(m * squares[i] - sums[i] ** 2 + (m * QUIET) ** 2)
    return float(_greatest(products[:places]))


@compiled
def _sort(part: Floats, ordered: Floats) -> None:
    """Shell's sort, since Numba takes many seconds to compile its own."""
    gap = len(part)
    for i in range(len(part)):
        ordered[i] = part[i]
    while gap > 1:
        gap = (gap * 3 // 8) | 1
        for i in range(gap, len(part)):
            value, j = ordered[i], i
            while j >= gap and ordered[j - gap] > value:
                ordered[j] = ordered[j - gap]
                j -= gap
            ordered[j] = value


@compiled
def _mean(values: Floats) -> float:
    """Measured from the first value, so that a constant has exactly its own mean."""
    total = 0.0
    for i in range(len(values)):
        total += values[i] - values[0]
    return float(values[0] + total / len(values))


@compiled
def _deviation(values: Floats, mean: float) -> float:
    total = 0.0
    for i in range(len(values)):
        total += (values[i] - mean) ** 2
    return math.sqrt(total / len(values))


@compiled
def _greatest(values: Floats) -> float:
    """From both ends at once, since each comparison has to wait for the last."""
    left, right = values[0], values[-1]
    for i in range((len(values) + 1) // 2):
        left, right = max(left, values[i]), max(right, values[-1 - i])
    return float(max(left, right))


@compiled
def _least(values: Floats) -> float:
    left, right = values[0], values[-1]
    for i in range((len(values) + 1) // 2):
        left, right = min(left, values[i]), min(right, values[-1 - i])
    return float(min(left, right))
