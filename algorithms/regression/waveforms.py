"""The step in front of a regression: which measures of the curves it is given, judged on held-out rows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import Unlearnable
from algorithms.base.monitor import Monitor
from algorithms.regression.readings import Readings
from algorithms.sampling.folds import Folds, make_folds
from algorithms.waveforms.choosing import FOLDS, MOST_ROWS, summary_of, without_lapses
from algorithms.waveforms.flaws import sound_rows, with_limit
from algorithms.waveforms.pool import MeasurePool
from algorithms.waveforms.trial import COUNTS
from algorithms.waveforms.weighing import standardised, stepwise

LEAST_ROWS = 4
TRIFLE = 0.02  # of the least squared error


def with_measures(readings: Readings, monitor: Monitor) -> tuple[Readings, str, tuple[str, ...]]:
    """The rows with sound curves, under a few measures of those and the ordinary features; a summary; and notes."""
    readings = readings.take(np.flatnonzero(np.isfinite(readings.targets(slice(None)))))
    if len(readings) < LEAST_ROWS:
        raise Unlearnable(f"A regression on a waveform needs at least {LEAST_ROWS} rows with a target.")
    whole = replace(readings.as_sample(), classes=("curve",))
    curves = [with_limit(curve, whole) for curve in readings.mapping.curves]
    rows, notes = sound_rows(whole, curves, monitor)
    samples = {name for curve in curves for name in curve.samples}
    ordinary = [each for each in readings.features if each.name not in samples]
    few = readings.take(rows).thinned(MOST_ROWS)
    sample = replace(few.as_sample(), classes=whole.classes)
    monitor.report("Measuring the waveforms", 0)
    pool = MeasurePool.of(sample, curves, monitor)
    try:
        beside = few.with_features(ordinary).with_indicators().inputs(slice(None))
    except Unlearnable:  # they are only texts that tell nothing
        beside = np.empty((0, len(few)))
    if not (pool.entries or ordinary):
        raise Unlearnable("Nothing to learn from: the waveform never changes from row to row.")
    Z, y = standardised(np.hstack([without_lapses(beside.T), pool.values])), few.targets(slice(None))
    says = np.append(np.ones(len(beside)), pool.says)
    picks = _picked(Z, y, says, _fewest(Z, y, says, make_folds(sample, FOLDS), monitor))
    measures = pool.features([j - len(beside) for j in picks if j >= len(beside)], sample)
    return readings.take(rows).with_features([*measures, *ordinary]), summary_of(len(measures), pool), notes


def _picked(Z: Floats, y: Floats, says: Floats, count: int) -> list[int]:
    return stepwise(Z, standardised(y[:, None]), np.full(len(y), 1 / len(y)), says, count, penalty=1e-4)


def _fewest(Z: Floats, y: Floats, says: Floats, folds: Folds, monitor: Monitor) -> int:
    """The fewest picks whose held-out error is within a standard error of the least."""
    counts = [count for count in COUNTS if count <= max(len(y) // 4, 1)]
    squares, y = np.zeros((len(counts), len(y))), y - y.mean()
    for trains in filter(np.any, map(folds.trains, range(folds.count))):
        monitor.check()
        design = np.c_[np.ones(len(y)), Z[:, _picked(Z[trains], y[trains], says, counts[-1])]]
        for own, count in zip(squares, counts, strict=True):
            weights = np.linalg.lstsq(design[trains, : count + 1], y[trains])[0]
            own[~trains] = (design[~trains, : count + 1] @ weights - y[~trains]) ** 2
    gaps = squares - squares[squares.mean(axis=1).argmin()]
    leeway = gaps.std(axis=1) / np.sqrt(len(y)) + TRIFLE * squares.mean(axis=1).min()
    return counts[int((gaps.mean(axis=1) <= leeway).argmax())]
