"""Widrow's adaptive summator as a classifier: it learns to answer +1 for a class and −1 for the rest."""

from __future__ import annotations

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.blocks import row_blocks
from algorithms.linear.hyperplane import HyperplaneOptions, TrainingSet
from algorithms.linear.paths import MOST_PATHS, Paths
from algorithms.linear.summator import Normalized, Passes, Step, Summator
from algorithms.models.covariance import RIDGE
from algorithms.rules.fits import Context, Fit
from algorithms.sampling.sample import Sample

FEW_ROWS = 4  # for each feature; with fewer, the least squared error is reached by learning the rows' noise
ENOUGH = 0.15  # of the targets' variance: the squared error at which such a fit stops

MOST_COMPARED = 1000  # features; with more, the least-squares answer to draw beside the paths costs more than the fit


class WidrowOptions(HyperplaneOptions, frozen=True):
    step: Step = None
    normalized: Normalized = False
    passes: Passes = None


def fit_widrow(sample: Sample, options: WidrowOptions, context: Context) -> Fit:
    training, monitor = TrainingSet.of(sample, options.shuffle, context.monitor), context.monitor
    summator = Summator(training.centre, training.gain, training.outputs, True, options.step, options.normalized)
    owners = np.arange(len(sample.classes))[-training.outputs :, None]
    # The paths are those of the last summator, and so say which class it answers for.
    shown = sample.classes[int(sample.appearance.argmax())]
    names = [f"{name} for {shown}" for name in sample.features[:MOST_PATHS]]
    compared = monitor.journal.recording and len(sample.features) <= MOST_COMPARED
    paths = Paths(monitor, names, _least_squares(training) if compared else None)
    blocks = row_blocks(len(sample), summator.weights.size // 8)

    def targets(rows: slice) -> Floats:
        return np.where(training.y[rows] == owners, 1.0, -1.0)

    def one_pass() -> float:
        for stretch in paths.stretches(len(sample), blocks[0].stop):
            error = summator.learn(training.rows[stretch], targets(stretch))
            if paths.due:
                with np.errstate(over="ignore", invalid="ignore"):
                    paths.add(error, summator.weights[-1], lambda: training.plain(summator.weights))
            summator.check(error, paths.seen)
        total = 0.0
        for block in blocks:
            monitor.check()
            total += summator.measure(training.rows[block], targets(block)) * (block.stop - block.start)
        return total / len(sample)

    shares, scarce = sample.counts / len(sample), len(sample) < FEW_ROWS * len(sample.features)
    goal = ENOUGH * float(np.mean(4 * shares * (1 - shares))) if scarce and options.passes is None else 0.0
    error, summary = summator.descend(one_pass, len(sample), options.passes, goal)
    if error < goal:
        summary += " With so few rows for each feature it stops early, before it learns their noise."
    model = training.fitted(summator.weights, options.cut, monitor)
    paths.finish(model)
    return Fit(model, notes=summator.notes, summary=summary)


def _least_squares(training: TrainingSet) -> tuple[float, Floats]:
    """The least mean squared error of all the summators, and the last one's weights that give it."""
    moments, rows = training.sample.moments.of_classes(training.sample.appearance.argsort()), len(training.y)
    shares = (moments.counts / rows)[-training.outputs :]
    products = 2 * shares[:, None] * (moments.means[-training.outputs :] - training.centre) * training.gain
    correlations = moments.total() * training.gain * training.gain[:, None] * ((rows - 1) / rows)
    weights = np.linalg.solve(correlations + RIDGE * np.eye(len(correlations)), products.T).T
    return float(np.mean(4 * shares * (1 - shares) - (weights * products).sum(axis=1))), weights[-1]
