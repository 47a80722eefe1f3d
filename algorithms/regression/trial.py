"""A bounded sample of a regression's rows with its folds, on which models are tried and intervals are calibrated."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.regression.readings import Readings
from algorithms.sampling.folds import make_folds

FOLDS = 10  # more than the headline's, so that each fit is nearer the final one


@dataclass(frozen=True, eq=False)
class TrialRows:
    """A subsample of complete rows with their folds, held in memory while models are tried."""

    readings: Readings
    points: Floats  # features × rows
    targets: Floats  # as the model gives them
    says: Floats  # each row's weight, with a mean of 1
    of_row: Ints  # each row's fold
    distinct: Ints  # the rows that are no other row's twin

    @staticmethod
    def of(complete: Readings, most: int) -> TrialRows:
        readings = complete.thinned(most)
        sample, everything = readings.as_sample(), slice(None)
        says, twins = readings.says(everything), sample.twins
        distinct = np.arange(len(readings)) if twins is None else np.unique(twins)
        points = np.ascontiguousarray(readings.inputs(everything))
        of_row = make_folds(sample, FOLDS).of_row
        return TrialRows(readings, points, readings.targets(everything), says / says.mean(), of_row, distinct)

    def __len__(self) -> int:
        return len(self.targets)
