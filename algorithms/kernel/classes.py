"""A radial basis network for a label: least squares on each class's indicator, calibrated on held-out rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import scipy

from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import single_threaded_blas
from algorithms.base.monitor import Monitor
from algorithms.base.options import Options
from algorithms.base.phrases import counted, listed
from algorithms.kernel.network import MOST_CENTRES, Centres, NetworkFit, fit_network
from algorithms.kernel.widths import Widths, tuned_widths
from algorithms.models.radial import RadialNetwork
from algorithms.rules.fits import Context, Fit
from algorithms.sampling.folds import make_folds
from algorithms.sampling.sample import Sample, fair_share
from algorithms.sampling.says import class_says
from algorithms.sampling.scoring import tuning_weights

WIDTH_ROWS, TRIAL_ROWS, FINAL_ROWS = 1700, 4000, 50_000
LEAST_OF_A_CLASS = 5
FOLDS = 5
FIRST_CENTRES = 125
WORTH_DOUBLING = 0.97  # of the held-out squared error
FIRST_LOG_NOISE = -1.5  # where the search starts: labels are noisier than readings
RESTRAINT = 4.0  # a label says less than a number does, so widths would otherwise follow chance


class NetworkOptions(Options, frozen=True):
    centres: Centres = MOST_CENTRES


def class_widths(sample: Sample, rows: int, monitor: Monitor, select: bool = True) -> Widths:
    """Tuned on about so many rows, among which rare classes stay whole."""
    if sample.twins is not None:  # they would make the noise look smaller than it is
        sample = sample.take(np.flatnonzero(sample.twins == np.arange(len(sample))))
    few = _thinned(sample, rows)
    outputs = _indicators(few)
    return tuned_widths(
        few.points(),
        outputs - outputs.mean(axis=0),
        monitor,
        select,
        restraint=RESTRAINT,
        log_noise=FIRST_LOG_NOISE,
    )


@dataclass(frozen=True, eq=False)
class ClassNetwork:
    """A network on trial rows. Class k's log-density is `gain` × its output + `shifts[k]`."""

    fit: NetworkFit
    weights: Floats  # of the classes
    rows: int
    gain: float
    shifts: Floats
    held_out: Floats  # log-densities, classes × rows, of each row without its fold

    @staticmethod
    def on(
        sample: Sample, weights: Floats, of_row: Ints, widths: Widths, centres: int, monitor: Monitor
    ) -> ClassNetwork:
        """`sample` has the features that `widths` kept."""
        says, outputs = class_says(sample, weights), _indicators(sample)
        fit = fit_network(sample.points(), outputs, says, of_row, widths, centres, monitor)
        held_out = _for_each_class((outputs - fit.residuals).T)
        gain, shifts = _calibration(held_out, sample, says)
        shifts -= np.log(weights)
        return ClassNetwork(fit, weights, len(sample), gain, shifts, gain * held_out + shifts[:, None])

    def model(self, whole: Sample, monitor: Monitor) -> RadialNetwork:
        """With weights from all of `whole`, of which the trial rows are a part, and the calibration folded in."""
        network = self.fit.network
        if len(whole) > self.rows:
            many = _thinned(whole, FINAL_ROWS)
            network = self.fit.refitted(many.points(), _indicators(many), class_says(many, self.weights), monitor)
        weights, offsets = _for_each_class(network.weights), _for_each_class(network.offsets)
        return replace(network, weights=self.gain * weights, offsets=self.gain * offsets + self.shifts)


@single_threaded_blas()
def fit_class_network(sample: Sample, options: NetworkOptions, context: Context) -> Fit:
    monitor = context.monitor
    monitor.report("Tuning the network", 0)
    few = _thinned(sample, TRIAL_ROWS)
    widths = class_widths(few, WIDTH_ROWS, monitor)
    monitor.report("Training the network", 0.5)
    of_row, weights = make_folds(few, FOLDS).of_row, tuning_weights(sample.counts)
    trial = _grown(partial(ClassNetwork.on, few.select(widths.columns), weights, of_row, widths), options, monitor)
    model = trial.model(sample.select(widths.columns), monitor)
    names = listed([sample.features[j] for j in widths.columns], 6)
    summary = f"Fitted a radial basis network of {counted(len(model.centres), 'centre')} on {names}."
    return Fit(model, widths.columns, summary=summary)


def _grown(network: Callable[[int, Monitor], ClassNetwork], options: NetworkOptions, monitor: Monitor) -> ClassNetwork:
    """The centres are doubled while held-out rows gain from it. Noisy labels seldom repay more than a few hundred."""
    found = network(most := min(FIRST_CENTRES, options.centres), monitor)
    while len(found.fit.network.centres) == most < options.centres:
        last, found = found, network(most := min(2 * most, options.centres), monitor)
        if found.fit.error > WORTH_DOUBLING * last.fit.error:
            break
    return found


def _thinned(sample: Sample, rows: int) -> Sample:
    return sample.thinned(max(fair_share(sample.counts, rows), LEAST_OF_A_CLASS))


def _indicators(sample: Sample) -> Floats:
    """Rows × outputs: ½ for a row's class and −½ for the others. Two classes need only the second's."""
    outputs: Floats = np.eye(len(sample.classes))[sample.y] - 0.5
    return outputs[:, 1:] if len(sample.classes) == 2 else outputs


def _for_each_class(outputs: Floats) -> Floats:
    return np.concatenate([-outputs, outputs]) if len(outputs) == 1 else outputs


def _calibration(outputs: Floats, sample: Sample, says: Floats) -> tuple[float, Floats]:
    """The gain and shifts under which the softmax of `outputs` (classes × rows) makes the labels likeliest.

    As in Platt's method each label is a little in doubt, which keeps the gain finite where the classes lie apart.
    """
    classes, doubts = len(outputs), 1 / (says.sum() + 2)
    masses = np.bincount(sample.y, says, classes) / says.sum()
    labels, says = np.eye(classes)[:, sample.y] * (1 - doubts) + doubts * masses[:, None], says / says.sum()

    def loss(values: Floats) -> tuple[float, Floats]:
        logs = scipy.special.log_softmax(10 * values[0] * outputs + values[1:, None], axis=0)
        errors = (np.exp(logs) - labels) * says
        return -float(np.vdot(labels * says, logs)), np.append(10 * np.vdot(errors, outputs), errors.sum(axis=1))

    bounds = [(0, None), *[(None, None)] * classes]
    start = np.append(0.3, np.zeros(classes))
    found = scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-10).x
    return 10 * float(found[0]), found[1:]
