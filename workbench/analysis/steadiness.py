"""Whether the process stood still while the rows were logged. If it did not, a rule may not last."""

from __future__ import annotations

import numpy as np
import scipy

from algorithms.base.arrays import Bools
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import percent
from algorithms.regression.drift import CHANCE, wandering
from algorithms.sampling.folds import has_several_groups
from algorithms.sampling.order import sorted_by
from algorithms.sampling.sample import Sample
from workbench.analysis.findings import Finding, Offer
from workbench.analysis.problem import Problem

PERIODS = 10
LEAST_SPELLS = 20  # of faults; with fewer, the rows may have been sorted by class
LEAST_RATIO = 3  # of the highest fault rate to the lowest
MANY = 0.25  # of the measurements
MOST_ROWS, MOST_VALUES = 5000, 2_000_000


def drift_findings(problem: Problem, is_in_time_order: bool, monitor: Monitor) -> list[Finding]:
    """A finding if a process with two classes drifts. Batches differ anyway, and are held out whole, so give none."""
    sample = problem.sample
    if len(sample.classes) != 2 or sample.curves or has_several_groups(sample):
        return []
    faulty = sample.y == int(sample.counts.argmin())
    if np.count_nonzero(faulty[1:] & ~faulty[:-1]) < LEAST_SPELLS or sorted_by(sample):
        return []
    rates, (moving, measured) = _rates(faulty), _wandering(sample, faulty, monitor)
    if not rates and moving < max(MANY * measured, 2):
        return []
    signs = [f"the rate of faults runs from {' to '.join(map(percent, rates))}"] if rates else []
    signs += [f"{moving:,} of {measured:,} measurements wander"] * bool(moving)
    text = f"The process drifts: along the file, {', and '.join(signs)}. A rule may not hold on later parts."
    return [Finding(text, offer=None if is_in_time_order else Offer("Judge it on later rows only", scheme="time"))]


def _rates(faulty: Bools) -> tuple[float, ...]:
    """The lowest and highest share of faults in a period, if they differ beyond chance and by enough to matter."""
    periods, overall = np.array_split(faulty, PERIODS), faulty.mean()
    rates, sizes = np.array([(period.mean(), len(period)) for period in periods]).T
    chance = scipy.special.chdtrc(PERIODS - 1, sizes @ (rates - overall) ** 2 / (overall * (1 - overall)))
    differ = chance < CHANCE and rates.max() >= LEAST_RATIO * rates.min()
    return (float(rates.min()), float(rates.max())) if differ else ()


def _wandering(sample: Sample, faulty: Bools, monitor: Monitor) -> tuple[int, int]:
    """How many measurements of the good parts wander, and how many there are."""
    good, most = np.flatnonzero(~faulty), max(min(MOST_ROWS, MOST_VALUES // len(sample.features)), 200)
    points = sample.points(good[:: len(good) // most + 1])
    monitor.check()
    moving = wandering(points[[not feature.categories for feature in sample.mapping.features]])[0]
    return int(moving.sum()), len(moving)
