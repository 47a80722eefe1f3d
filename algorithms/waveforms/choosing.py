"""The step in front of a method: which measures of the curves it is given, judged on held-out rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import parallel_map, row_blocks
from algorithms.base.errors import Unlearnable
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted
from algorithms.expressions.features import Feature, FeatureMap
from algorithms.sampling.folds import make_folds
from algorithms.sampling.sample import Sample, fair_share
from algorithms.waveforms.flaws import sound_rows, with_limit
from algorithms.waveforms.pool import MeasurePool
from algorithms.waveforms.trial import MeasureTrial

MOST_ROWS, LEAST_OF_A_CLASS = 800, 20  # that the choice is made on
FOLDS = 5
ROOM_FOR_MANY = 2.0  # of hundreds of measures, some have far longer tails than they show
ROOM_FOR_RECORDINGS, ENOUGH_RECORDINGS = 2.0, 5  # the next one differs by more than the windows of a few do

Picks = tuple[list[int], float | None]  # places in a pool and, if they are many, the sharpness of their sum


@dataclass(frozen=True, eq=False)
class MeasureChoice:
    """The measures that were chosen, followed by the ordinary columns, and the sample with those as features."""

    features: tuple[Feature, ...]  # their formulas read the features of the sample that was given
    sample: Sample
    rows: Ints  # of the given sample: those whose curves are sound
    sharpness: float | None  # where hundreds are to be weighed together, for `weighted_sum`
    room: float  # times the guard's usual reach
    summary: str
    notes: tuple[str, ...]


def choose_features(whole: Sample, may_weigh_many: bool, monitor: Monitor) -> MeasureChoice | None:
    """The fewest measures that are as good as any. None if the sample has no whole curve."""

    def best(pool: MeasurePool, few: Sample, ordinary: list[int]) -> Picks:
        monitor.report("Choosing features of the waveforms", 0.1)
        says = pool.says * pool.steadiness(few.y)
        trial = MeasureTrial(pool.values, says, _numbers(few.select(ordinary)), few.y, len(few.classes), monitor)
        return trial.choice(make_folds(few, FOLDS), may_weigh_many)

    return _choice(whole, best, monitor)


def survey_features(good: Sample, monitor: Monitor) -> MeasureChoice | None:
    """Measures that cover the curves of good parts, for a screen. None if the sample has no whole curve."""
    return _choice(good, None, monitor)


def _choice(
    whole: Sample, pick: Callable[[MeasurePool, Sample, list[int]], Picks] | None, monitor: Monitor
) -> MeasureChoice | None:
    names = set(whole.features)
    if not (curves := [with_limit(curve, whole) for curve in whole.curves if names.issuperset(curve.samples)]):
        return None
    names.difference_update(*(curve.samples for curve in curves))
    ordinary = [j for j, name in enumerate(whole.features) if name in names]
    rows, notes = sound_rows(whole, curves, monitor)
    sample = whole.take(rows)
    surveyed = _surveyed(sample)
    few = sample.take(surveyed)
    monitor.report("Measuring the waveforms", 0)
    pool = MeasurePool.of(few, curves, monitor, is_survey=pick is None)
    if not (pool.entries or ordinary):
        raise Unlearnable("Nothing to learn from: the waveform never changes from row to row.")
    chosen, sharpness = pick(pool, few, ordinary) if pick and pool.entries else (list(range(len(pool.entries))), None)
    measures, beside = pool.features(chosen, sample), sample.select(ordinary)
    values = np.empty((len(sample), len(measures) + len(ordinary)))
    values[surveyed, : len(measures)], values[:, len(measures) :] = pool.values[:, chosen], beside.points().T
    _measure(sample, measures, np.setdiff1d(np.arange(len(sample)), surveyed), values, monitor)
    described = (*measures, *beside.descriptions)
    measured = replace(sample, curves=()).with_values(values, tuple(each.name for each in described))
    features, summary = (*measures, *beside.mapping.features), summary_of(len(chosen), pool, sharpness is not None)
    room = ROOM_FOR_MANY if sharpness is not None else 1.0
    room = ROOM_FOR_RECORDINGS if pool.windows and _has_few_recordings(sample) else room
    return MeasureChoice(features, replace(measured, described=described), rows, sharpness, room, summary, notes)


def _has_few_recordings(sample: Sample) -> bool:
    groups = sample.groups
    return groups is None or any(len(set(groups[sample.y == k])) < ENOUGH_RECORDINGS for k in np.unique(sample.y))


def _surveyed(sample: Sample) -> Ints:
    quota = max(fair_share(sample.counts, MOST_ROWS), LEAST_OF_A_CLASS)
    return np.sort(np.concatenate([sample.rows_of(k, quota) for k in range(len(sample.classes))]))


def _numbers(sample: Sample) -> Floats:
    """Rows × ordinary columns, with text as indicators."""
    try:
        return without_lapses(sample.mapped(sample.numeric_features()).X)
    except Unlearnable:  # there are none, or only texts that tell nothing
        return np.empty((len(sample), 0))


def without_lapses(table: Floats) -> Floats:
    """A copy with its column's median in place of each gap and over-range reading."""
    values = np.array(table)
    for column in values.T:
        known = np.isfinite(column)
        column[~known] = np.median(column[known]) if known.any() else 0
    return values


def _measure(sample: Sample, measures: list[Feature], rows: Ints, values: Floats, monitor: Monitor) -> None:
    """Fill in the first columns of `values` for these rows."""
    mapping = FeatureMap(sample.mapping.inputs, tuple(measures))

    def fill(block: slice) -> None:
        values[rows[block], : len(measures)] = mapping.points(sample.points(rows[block]).T).T

    parallel_map(fill, row_blocks(len(rows), len(sample.features), least=16), monitor)


def summary_of(chosen: int, pool: MeasurePool, are_many: bool = False) -> str:
    if chosen == (tried := len(pool.entries)):
        return f"Took {counted(tried, 'feature')} of the waveform."
    if not are_many:
        return f"Took {chosen} of {counted(tried, 'feature')} of the waveform."
    return (
        f"Chose a weighted sum of the ranks of {chosen} of {tried:,} features of the waveform: "
        "on held-out rows, no handful of them was surely as good."
    )
