"""Which features to look at, when the user has not said."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from algorithms.assess.ranking import best_pair
from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.expressions.features import Feature
from algorithms.sampling.imputation import imputed
from algorithms.sampling.sample import Sample
from workbench.analysis.problem import Problem
from workbench.data.spec_limits import VOID_RESULTS
from workbench.state.views.ruler import Ruler

MEAN_ROWS = 20_000
Pair = tuple[int, int | None]  # with only one feature, the other axis is the row number


def usable(problem: Problem, columns: Sequence[int]) -> tuple[Sample, list[int]]:
    """Those columns that vary, with any gaps imputed and without empty classes; and which columns they are."""
    sample = problem.sample.select(columns)
    if not sample.complete.all():
        sample = imputed(sample)
    sample = sample.of_present_classes()[0]
    varying = np.flatnonzero(sample.diagonal_moments.total() > 0).tolist() if len(sample) > 1 else []
    if not varying:
        raise InputError("There is nothing to draw: no feature varies.")
    return sample.select(varying), [columns[j] for j in varying]


def telling_pair(problem: Problem, columns: Sequence[int], monitor: Monitor) -> Pair:
    """The two of `columns` that separate the classes best. A lone one is paired with another feature."""
    pair = list(columns[:2])
    if len(columns) > 2 and problem.label:
        sample, varying = usable(problem, columns)
        if len(sample.classes) > 1:
            pair = [varying[j] for j in best_pair(sample, monitor)]
    if len(pair) == 1 and len(others := [j for j in range(len(problem.features)) if j != pair[0]]):
        pair.append(others[0] if len(others) == 1 else telling_pair(problem, others, monitor)[0])
    return pair[0], pair[1] if len(pair) > 1 else None


def centres_and_rulers(problem: Problem) -> tuple[Floats, list[Ruler]]:
    """Each feature's mean (a test's median, or the commonest category), and a ruler to read and type its values by."""
    rows = np.arange(0, len(problem.sample), len(problem.sample) // MEAN_ROWS + 1)
    finite = [values[np.isfinite(values)] for values in problem.sample.points(rows)]
    rulers = [Ruler.over(feature, values) for feature, values in zip(problem.features, finite, strict=True)]
    centres = np.array(list(map(_centre, problem.features, finite)))
    # A few dead parts can pull a mean outside its limits, and a slice through there would show nothing but FAIL.
    tests = {column.name for column in problem.dataset.columns if column.limits or column.name == VOID_RESULTS}
    for j, (feature, values) in enumerate(zip(problem.features, finite, strict=True)):
        if feature.name in tests and len(values):
            centres[j] = np.median(values)
    return centres, rulers


def _centre(feature: Feature, values: Floats) -> float:
    if not len(values):
        return 0.0
    return float(
        np.bincount(values.astype(int)).argmax() if feature.categories or feature.is_indicator else values.mean()
    )
