"""Working out many measures of a curve together, so that they share each series."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Sequence
from types import ModuleType
from typing import get_args

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import row_blocks
from algorithms.base.reasons import Reason
from algorithms.expressions.curves import SPECTRA, Curve, Measure, Series, Statistic
from algorithms.expressions.refusals import UNDEFINED

_SERIES, _STATISTICS = get_args(Series), get_args(Statistic)
_UNDEFINED = np.array([UNDEFINED])  # in an array, so that its mark reaches compiled code


def hann_scale(curve: Curve) -> float:
    """The factor on the Hann window that makes the squares of a spectrum add up to the curve's variance."""
    return math.sqrt(16 / (3 * len(curve) * curve.padded))


def pinned_counts(samples: Floats) -> Ints:
    """For each row, the samples at its greatest plus those at its least; −1 if one is a gap or over range."""
    counts: Ints = _loops().count_pinned(np.require(samples, np.float64, ["C", "W"]))
    return counts


@functools.cache
def _loops() -> ModuleType:
    """Numba is slow to load."""
    from algorithms.expressions import measuring_loops

    return measuring_loops


def _most_pinned(curve: Curve) -> int:
    return 2 * len(curve) if curve.most_pinned is None else curve.most_pinned


def flaws_of(curve: Curve, samples: Floats) -> Ints:
    """For each row of `samples` (rows × samples), the `Reason` why it cannot be measured, or 0."""
    pinned, most = pinned_counts(samples), _most_pinned(curve)
    flaws = np.zeros(len(samples), np.intp)
    if len(rows := ((pinned > most) | (pinned < 0)).nonzero()[0]):
        some = samples[rows]
        gaps = np.isnan(some)
        ends_early = ~gaps[:, 0] & (gaps[:, 1:] >= gaps[:, :-1]).all(axis=1)
        cases = [gaps[:, -1] & ends_early, gaps.any(axis=1), pinned[rows] > len(curve)]
        flaws[rows] = np.select(cases, [Reason.SHORT, Reason.MISSING, Reason.SILENT], Reason.CLIPPED)
    return flaws


class Gauge:
    """Some measures of one curve, prepared for use on many rows."""

    def __init__(self, measures: Sequence[Measure]) -> None:
        self.curve = measures[0].curve
        ends = itertools.pairwise([0, *itertools.accumulate(len(each.values) for each in measures)])
        steps = np.array(
            [
                (_SERIES.index(each.series), each.width, each.start, each.stop, _STATISTICS.index(each.statistic), *own)
                for each, own in zip(measures, ends, strict=True)
            ]
        )
        order = np.lexsort(steps.T[::-1])
        self._steps, self._places = steps[order], order.argsort()
        self._numbers = np.array([value for each in measures for value in each.values], float)
        self._scales = np.array([each.scale for each in measures])
        self._spectra = [any(each.series == series for each in measures) for series in SPECTRA]
        self._taper, n = np.zeros(self.curve.padded), len(self.curve)
        self._taper[:n] = np.sin(np.pi * (np.arange(n) + 0.5) / n) ** 2 * hann_scale(self.curve)

    def __call__(self, samples: Floats) -> Floats:
        """Rows × measures from rows × samples. A flawed row is `UNDEFINED`."""
        values = np.empty((len(samples), len(self._steps)))
        for block in row_blocks(len(samples), 2 * self.curve.padded, least=1):
            self._fill(np.array(samples[block], np.float64, order="C"), values[block])
        return values

    @np.errstate(all="ignore")
    def _fill(self, samples: Floats, values: Floats) -> None:
        loops, (has_spectrum, has_envelope) = _loops(), self._spectra
        spectrum = abs(np.fft.rfft(loops.tapered(samples, self._taper, False))) if has_spectrum else samples
        envelope = abs(np.fft.rfft(loops.tapered(samples, self._taper, True))) if has_envelope else samples
        loops.measure(samples, spectrum, envelope, self._steps, self._numbers, values)
        loops.finish(samples, _most_pinned(self.curve), self._places, self._scales, _UNDEFINED, values)
