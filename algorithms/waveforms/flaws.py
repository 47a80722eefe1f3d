"""Learning what counts as a clipped or silent curve, and leaving such rows out of a fit."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from algorithms.base.arrays import Ints
from algorithms.base.blocks import row_blocks
from algorithms.base.errors import Unlearnable
from algorithms.base.monitor import Monitor
from algorithms.base.notes import omission
from algorithms.base.phrases import counted, listed
from algorithms.base.reasons import Reason
from algorithms.expressions.curves import Curve
from algorithms.expressions.measuring import flaws_of, pinned_counts
from algorithms.sampling.sample import Sample
from algorithms.waveforms.pool import samples_of

SURVEYED_ROWS = 500  # of each class
USUAL = 0.9  # what more than the rest of a class shows is a trait of it, and no flaw
LEAST_PINNED, LEEWAY = 10, 5


def with_limit(curve: Curve, sample: Sample) -> Curve:
    """With its `most_pinned`: a square wave is not clipped, and a dead part may well be silent."""
    usual, n = 0, len(curve)
    for k in range(len(sample.classes)):
        counts = pinned_counts(samples_of(sample, curve, sample.rows_of(k, SURVEYED_ROWS)))
        usual = max(usual, int(np.quantile(counts, USUAL, method="lower")) if len(counts) else 0)
    return replace(curve, most_pinned=None if usual > n else min(max(LEEWAY * usual, LEAST_PINNED, n // 100), n))


def sound_rows(sample: Sample, curves: list[Curve], monitor: Monitor) -> tuple[Ints, tuple[str, ...]]:
    """The rows whose curves can all be measured, and a note on any others."""
    flaws = np.zeros(len(sample), np.intp)
    for block in row_blocks(len(sample), len(sample.features) // 4):
        monitor.check()
        for curve in curves:
            flaws[block] = np.where(flaws[block], flaws[block], flaws_of(curve, samples_of(sample, curve, block)))
    rows = np.flatnonzero(flaws == 0)
    for k in np.setdiff1d(sample.y, sample.y[rows]).tolist():
        raise Unlearnable(f"No waveform of {sample.classes[k]} can be used: {_tally(flaws[sample.y == k])}.")
    lost = len(sample) - len(rows)
    return rows, (omission(f"Left out {counted(lost, 'row')}: {_tally(flaws)}."),) if lost else ()


def _tally(flaws: Ints) -> str:
    return listed([f"{Reason(code).text} ({n:,})" for code, n in enumerate(np.bincount(flaws).tolist()) if code and n])
