"""Judging a regression on rows that it has not seen, against always predicting the mean."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import scipy

from algorithms.assess.dependence import STRETCHES
from algorithms.assess.intervals import TAIL
from algorithms.assess.validation import USUAL, Validation, rows_to_refit, split_groups_note
from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import row_blocks
from algorithms.base.errors import InputError, Unlearnable
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted
from algorithms.regression.drift import drift_range
from algorithms.regression.factor import factor_of
from algorithms.regression.readings import Readings
from algorithms.regression.rule import Regression
from algorithms.regression.solution import independent_columns, solve
from algorithms.regression.training import RegressionLearner
from algorithms.sampling.folds import Folds, has_several_groups, stretches
from algorithms.sampling.order import sorted_by
from algorithms.sampling.sample import Sample
from algorithms.sampling.twins import first_rows

PIVOTAL = 0.99  # a row with more leverage than this is refitted: the formula would divide by nearly nothing
SLIGHTLY_BETTER = 0.9  # times the error of the mean


@dataclass(frozen=True, eq=False)
class Accuracy:
    """A regression's errors in the target's unit, over the rows that got a prediction; NaN if none did."""

    rows: Ints  # of the readings, increasing: those that were held out and have a target
    measured: Floats
    predicted: Floats  # NaN for no prediction
    unpredicted: int
    rmse: float
    rmse_interval: tuple[float, float]  # 95%
    mean_rmse: float  # of always predicting the mean of the training rows
    bias: float  # the mean of predicted − measured
    description: str  # such as "5 folds by Batch"
    notes: tuple[str, ...] = ()
    on_training_rows: bool = False
    coverage: float = math.nan  # the share of measurements inside their 95% intervals, where those were worked out
    drift: tuple[float, float] | None = None  # see `drift_range`, for measured − predicted

    @property
    def r_squared(self) -> float:
        """Negative if the mean predicts better."""
        return 1 - (self.rmse / self.mean_rmse) ** 2 if self.mean_rmse else math.nan


def hold_out(
    readings: Readings,
    learner: RegressionLearner,
    monitor: Monitor,
    validation: Validation = USUAL,
    group_name: str = "group",
) -> Accuracy:
    """Cross-validate a regression."""
    if not (has_curves := bool(readings.mapping.curves)):  # whose features only a fit chooses
        learner.prepare(readings, monitor)
    rows = _with_target(readings)
    known = readings if len(rows) == len(readings) else readings.take(rows)
    sample = known.as_sample()
    ends: list[Floats] = []
    notes: set[str] = set()
    if learner.options.follows_drift and validation.scheme in ("auto", "time") and not has_curves:
        kind, description = "time", "one step ahead"
        judged, predicted, means = _one_step_ahead(known, learner, monitor, validation)
    elif validation.scheme == "loo":
        kind, description = "loo", "leave-one-out"
        judged, predicted, means = _leave_one_out(known, learner, monitor, notes)
    else:
        folds = validation.divide(sample)
        kind, description = folds.kind, folds.description(group_name)
        judged, (predicted, *ends), means = _by_folds(known, learner, monitor, folds, group_name, notes)
    clusters = _clusters(sample.take(judged), in_time=kind in ("contiguous", "time"))
    accuracy = _accuracy(
        rows[judged], known.measured()[judged], predicted[judged], means[judged], clusters, description
    )
    accuracy = _with_coverage(accuracy, [end[judged] for end in ends])
    if sorted_by(sample) is None:
        accuracy = replace(accuracy, drift=drift_range(accuracy.measured - accuracy.predicted))
    if has_several_groups(sample) and kind in ("stratified", "contiguous", "loo"):
        notes.add(split_groups_note(group_name))
    return replace(accuracy, notes=(*accuracy.notes, *sorted(notes)))


def judged_on(
    rule: Regression,
    readings: Readings,
    kind: Literal["test", "training"],
    monitor: Monitor,
    mean: float | None = None,
) -> Accuracy:
    """The accuracy of a finished rule. `mean` is that of the training target; by default, of these rows."""
    rows = _with_target(readings)
    if not len(rows):
        raise InputError(f"There is no row with a value of {rule.target.name} to judge the rule on.")
    known = readings.take(rows)
    measured = known.measured()
    means = np.full(len(rows), measured.mean() if mean is None else mean)
    description = "a separate test set" if kind == "test" else "the training rows"
    clusters = _clusters(known.as_sample(), in_time=True)
    predicted, *ends = _predictions(rule, known, monitor)
    accuracy = _with_coverage(_accuracy(rows, measured, predicted, means, clusters, description), ends)
    accuracy = replace(accuracy, drift=None if sorted_by(known.as_sample()) else drift_range(measured - predicted))
    return replace(accuracy, on_training_rows=kind == "training")


def _clusters(sample: Sample, in_time: bool) -> Ints | None:
    """A code for each row, shared by those that may err together."""
    firsts = None if sample.parts is None else first_rows(sample.parts)
    if not (has_several_groups(sample) or sample.ordered or in_time):
        return firsts
    codes = sample.groups if has_several_groups(sample) else stretches(sample.y, STRETCHES)
    return codes if firsts is None or codes is None else codes[firsts]


def _with_target(readings: Readings) -> Ints:
    return np.flatnonzero(np.isfinite(readings.targets(slice(None))))


def _predictions(rule: Regression, readings: Readings, monitor: Monitor) -> Floats:
    """3 × rows: the predictions, and the low and high ends of their intervals."""
    values = np.empty((3, len(readings)))
    for block in rule.blocks(len(readings)):
        monitor.check()
        points = rule.mapping.points(readings.X, readings.source(block), rule.columns)
        values[0, block] = rule.decide_points(points).values
        values[1:, block] = rule.interval_around(points, values[0, block]).T
    return values


def _refitted(
    readings: Readings, training: Ints, tested: Ints, learner: RegressionLearner, monitor: Monitor, notes: set[str]
) -> Floats:
    """`_predictions` for the `tested` rows. If the others give no rule, it is their mean, and a note is added."""
    try:
        rule = learner.train_on(readings.take(training), monitor.quiet())
    except Unlearnable:
        notes.add("Some rounds of validation gave no rule, so the mean of the other rows stood in for one.")
        return np.outer([readings.take(training).measured().mean(), math.nan, math.nan], np.ones(len(tested)))
    return _predictions(rule, readings.take(tested), monitor)


def _by_folds(
    readings: Readings, learner: RegressionLearner, monitor: Monitor, folds: Folds, group_name: str, notes: set[str]
) -> tuple[Ints, Floats, Floats]:
    """The rows that were held out and, for every row, its `_predictions` and the mean of what was trained on."""
    measured = readings.measured()
    predicted, means = np.full((3, len(readings)), math.nan), np.full(len(readings), math.nan)
    for fold in range(folds.count):
        monitor.report(*folds.stage(fold, group_name))
        training, tested = np.flatnonzero(folds.trains(fold)), np.flatnonzero(folds.of_row == fold)
        predicted[:, tested] = _refitted(readings, training, tested, learner, monitor, notes)
        means[tested] = measured[training].mean()
    return np.flatnonzero(folds.of_row >= 0), predicted, means


def _one_step_ahead(
    readings: Readings, learner: RegressionLearner, monitor: Monitor, validation: Validation
) -> tuple[Ints, Floats, Floats]:
    """Each row is predicted from those before it. As with folds in time order, the first period only trains."""
    monitor.report("Validating, one step ahead", 0)
    complete, design = learner.prepare(readings, monitor)
    errors = learner.fit(complete, design, learner.options, monitor.quiet()).errors_ahead
    assert errors is not None
    measured = readings.measured()
    means = measured[0] + np.append(0, np.cumsum(measured - measured[0])[:-1] / np.arange(1, len(measured)))
    first = max(len(readings) // (validation.folds + 1), 1)
    return np.arange(first, len(readings)), _from_errors(readings, complete, errors), means


def _leave_one_out(
    readings: Readings, learner: RegressionLearner, monitor: Monitor, notes: set[str]
) -> tuple[Ints, Floats, Floats]:
    monitor.report("Validating, one row at a time", 0)
    everyone: Ints = np.arange(len(readings))
    measured = readings.measured()
    predicted, left = np.full(len(readings), math.nan), everyone
    if learner.options.is_least_squares and not readings.mapping.curves:
        predicted, left = _by_leverage(readings, learner, monitor)
    for row in rows_to_refit(left, learner.method, monitor):
        predicted[row] = _refitted(readings, np.delete(everyone, row), everyone[[row]], learner, monitor, notes)[0, 0]
    mean = measured.mean()
    return everyone, predicted, mean - (measured - mean) / (len(measured) - 1)


def _by_leverage(readings: Readings, learner: RegressionLearner, monitor: Monitor) -> tuple[Floats, Ints]:
    """Leave-one-out predictions, by residual / (1 − leverage), and the rows that need a refit after all."""
    complete, design = learner.prepare(readings, monitor)
    factor = factor_of(complete, design, monitor)
    kept = independent_columns(factor, monitor)
    errors = np.full(len(complete), math.nan)
    if len(kept) < len(complete):
        model, root = solve(factor, complete.features, monitor).model, factor.of_columns(kept, monitor)
        for block in row_blocks(len(complete), len(design.columns)):
            monitor.check()
            axes = scipy.linalg.solve_triangular(root, design.weighted_values(complete, block)[kept], trans="T")
            leverages = np.einsum("ij,ij->j", axes, axes)
            residuals = complete.targets(block) - model.predict(complete.inputs(block))
            errors[block] = residuals / np.where(leverages < PIVOTAL, 1 - leverages, math.nan)
    return _from_errors(readings, complete, errors), readings.places_of(complete)[np.isnan(errors)]


def _from_errors(readings: Readings, complete: Readings, errors: Floats) -> Floats:
    """A prediction for each of the readings, from the model's errors on those that are complete."""
    fitted = complete.targets(slice(None)) - errors
    predicted = np.full(len(readings), math.nan)
    predicted[readings.places_of(complete)] = readings.target.to_readings(fitted)
    return predicted


def _with_coverage(accuracy: Accuracy, ends: list[Floats]) -> Accuracy:
    if not ends or not (known := ~np.isnan(ends[0])).any():
        return accuracy
    inside = (ends[0] <= accuracy.measured) & (accuracy.measured <= ends[1])
    return replace(accuracy, coverage=float(inside[known].mean()))


def _accuracy(
    rows: Ints, measured: Floats, predicted: Floats, means: Floats, clusters: Ints | None, description: str
) -> Accuracy:
    given = np.isfinite(predicted)
    missed, notes = len(rows) - int(given.sum()), []
    if missed:
        notes.append(
            f"{missed:,} of {counted(len(rows), 'row')} got no prediction, for a gap or a value far out of range. "
            "The figures leave them out."
        )
    rmse, mean_rmse, bias, interval = math.nan, math.nan, math.nan, (math.nan, math.nan)
    if given.any():
        errors = (predicted - measured)[given]
        rmse, mean_rmse, bias = _rms(errors), _rms((means - measured)[given]), float(errors.mean())
        low, high = _rmse_bounds((errors / (rmse or 1)) ** 2, None if clusters is None else clusters[given])
        interval = (rmse * low, rmse * high)
    if rmse >= mean_rmse:
        notes.append("The rule predicts no better than the mean of the training rows does.")
    elif SLIGHTLY_BETTER * mean_rmse < rmse and mean_rmse <= interval[1]:
        notes.append("The rule may predict no better than the mean of the training rows does: these rows cannot tell.")
    return Accuracy(rows, measured, predicted, missed, rmse, interval, mean_rmse, bias, description, tuple(notes))


def _rms(errors: Floats) -> float:
    largest = float(abs(errors).max())
    return largest * math.sqrt(np.mean((errors / largest) ** 2)) if largest else 0.0


def _rmse_bounds(squares: Floats, clusters: Ints | None) -> tuple[float, float]:
    """95% bounds on the RMSE, as multiples of it, from squared errors whose mean is one.

    Their mean is taken to follow χ², with the degrees of freedom that match its variance (Satterthwaite).
    Heavy tails and clusters that err together lower them; nothing raises them above those of normal errors.
    """
    rows, units = len(squares), len(squares)
    variance = max(float(squares.var()), 2) / rows
    if clusters is not None and (count := int(np.count_nonzero(np.bincount(clusters)))) > 1:
        sums = np.bincount(clusters, squares - squares.mean())
        variance, units = max(variance, float(sums @ sums) / rows**2 * count / (count - 1)), count
    if units > 2:  # the variance is itself a guess, from so many independent parts
        variance *= float(scipy.special.stdtrit(units - 1, TAIL) / scipy.special.ndtri(TAIL)) ** 2
    freedom = max(2 / variance, 1)
    low, high = np.sqrt(freedom / scipy.special.chdtri(freedom, [TAIL, 1 - TAIL])).tolist()
    return low, high
