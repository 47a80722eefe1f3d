"""The watch: wide limits on the measurements that the model dropped, so that a dead part cannot pass unnoticed."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import extremes, row_blocks
from algorithms.expressions.features import Input
from algorithms.rules.census import usual_sides
from algorithms.sampling.sample import Sample
from algorithms.sampling.wild import beyond_gaps

SURVEYED_ROWS = 2000  # of each class
RARITY = 3000  # aim to stop one ordinary row in this many, over all the measurements
LEAST_STRETCH = 5.0  # times as far as any training row: nothing nearer is gross
LIGHT_TAIL, HEAVY_TAIL = 0.25, 1.0  # powers γ, as in the guard
LEAST_READINGS = 10
LONG_STRETCHES = 4


@dataclass(frozen=True, eq=False)
class Watch:
    """Wide limits on optional inputs, in their own units. A row that does not give one is not stopped by it."""

    inputs: tuple[Input, ...]
    lows: Floats  # classes × inputs; infinite where readings beyond the range are usual on that side
    highs: Floats

    def among(self, names: Sequence[str]) -> tuple[Watch, list[int]]:
        """The watch on those of its inputs that are in `names`, and where each stands there."""
        places = {name: place for place, name in enumerate(names)}
        kept = [j for j, each in enumerate(self.inputs) if each.name in places]
        inputs = tuple(self.inputs[j] for j in kept)
        return Watch(inputs, self.lows[:, kept], self.highs[:, kept]), [places[each.name] for each in inputs]

    def outside(self, classes: Ints | list[int], readings: Floats) -> Bools:
        """Which readings (inputs × rows) are grossly abnormal for each row's class, or for one class."""
        return (readings < self.lows[classes].T) | (readings > self.highs[classes].T)

    def stops(self, readings: Floats, places: list[int] | slice = slice(None)) -> Bools:
        """Classes × rows: whether the row may not be given that class. Its inputs are at `places` in `readings`."""
        lows, highs = np.full((len(readings), 1), -np.inf), np.full((len(readings), 1), np.inf)
        lows[places, 0], highs[places, 0] = self.lows.max(axis=0), self.highs.min(axis=0)
        stops = np.zeros((len(self.lows), readings.shape[1]), bool)
        least, most = extremes(readings)[:, :, None]
        if not ((least >= lows) & (most <= highs)).all():
            rows = np.flatnonzero(((readings < lows) | (readings > highs)).any(axis=0))
            stops[:, rows] = [self.outside([k], readings[:, rows][places]).any(axis=0) for k in range(len(stops))]
        return stops


def fit_watch(sample: Sample, modelled: Collection[str]) -> Watch | None:
    """On the sample's measurements other than those `modelled`. None if none of them varies."""
    features = [
        (j, feature)
        for j, feature in enumerate(sample.descriptions)
        if feature.name not in modelled and not (feature.formula or feature.categories)
    ]
    if not features:
        return None
    dropped, largest = sample.select([j for j, _ in features]), int(sample.counts.argmax())
    members = [sample.rows_of(k, SURVEYED_ROWS) for k in range(len(sample.classes))]
    bounds = np.empty((2, len(members), len(features)))
    for block in row_blocks(len(features), SURVEYED_ROWS, least=1):
        if sample.monitor:
            sample.monitor.check()
        bounds[:, :, block] = _bounds(dropped.select(range(len(features))[block]), members, len(features))
    kept = np.flatnonzero(np.isfinite(bounds[:, largest]).any(axis=0)).tolist()
    for i in kept:
        bounds[:, :, i] = features[i][1].to_readings(bounds[:, :, i])
    inputs = tuple(Input(features[i][1].name, features[i][1].unit) for i in kept)
    return Watch(inputs, bounds[0][:, kept], bounds[1][:, kept]) if kept else None


def _bounds(sample: Sample, members: list[Ints], watched: int) -> Floats:
    """(low, high) × classes × features. Every class has at least the room of the largest, which is known best."""
    points = [np.ascontiguousarray(sample.points(rows)) for rows in members]
    groups = [None if sample.groups is None else sample.groups[rows] for rows in members]
    lows, highs = np.stack([_range(*pair, watched, len(sample)) for pair in zip(points, groups, strict=True)], axis=1)
    largest = sample.counts == sample.counts.max()
    lows, highs = np.fmin(lows, lows[largest].min(axis=0)), np.fmax(highs, highs[largest].max(axis=0))
    unknown = np.isnan(lows[largest]).any(axis=0)
    read = np.array([(~np.isnan(own)).sum(axis=1) for own in points])
    # A gap in a logarithm may be a reading of zero or less, which lies below every limit.
    logged = np.array([[each.logarithm] for each in sample.descriptions])
    for limits, end, maybe_zero in ((lows, -np.inf, logged), (highs, np.inf, np.False_)):
        beyond = np.array([((own == end) | (np.isnan(own) & maybe_zero)).sum(axis=1) for own in points])
        limits[usual_sides(beyond, read, sample.counts) | unknown | np.isnan(limits)] = end
    return np.array([lows, highs])


@np.errstate(invalid="ignore", divide="ignore", over="ignore")
def _range(points: Floats, groups: Ints | None, watched: int, run: int) -> Floats:
    """(low, high) × features for one class, out of a `run` of rows. NaN where readings are too few, or never vary."""
    rows, each, known = points.shape[1], np.arange(len(points)), np.isfinite(points)
    counts, ordered = known.sum(axis=1), np.sort(np.where(known, points, np.nan))
    low, high = ordered[each, counts // 10], ordered[each, counts - 1 - counts // 10]
    middle = ordered[each, (counts - 1) // 2] / 2 + ordered[each, counts // 2] / 2
    offsets = np.where(known, points - middle[:, None], 0)
    normal = (high - low) / 2.56 * np.sqrt(2 * np.log(counts))  # about the farthest of so many normal readings
    # A misreading must not open the limits. Where many rows have one, spikes are simply what these sensors give.
    if len(suspects := np.flatnonzero(abs(offsets).max(axis=1) > 3 * normal)):
        wild = beyond_gaps(offsets[suspects], watched)[1]
        if np.count_nonzero(wild.any(axis=1)) <= 2:
            offsets[suspects] *= ~wild
    farthest = np.array([-offsets.min(axis=1), offsets.max(axis=1)])
    powers = np.clip(LIGHT_TAIL * (1 + 1.5 * np.log(farthest.max(axis=0) / normal)), LIGHT_TAIL, HEAVY_TAIL)
    independent = np.minimum(counts, rows / _design_effects(offsets, groups))
    # A short run may be a single batch, and then shows nothing of how far the next one lies.
    least = LEAST_STRETCH * max(SURVEYED_ROWS / run, 1) ** 0.4
    stretches = np.maximum((RARITY * watched / independent) ** powers, least)
    # A long tail on one side says little of the other.
    reaches = np.maximum(farthest, np.where(normal > 0, np.minimum(normal, farthest.max(axis=0)), farthest.max(axis=0)))
    reaches = np.where((counts >= LEAST_READINGS) & farthest.any(axis=0), reaches * stretches, np.nan)
    return np.array([middle - reaches[0], middle + reaches[1]])


def _design_effects(offsets: Floats, groups: Ints | None) -> Floats:
    """How many rows count as one, for a measurement that wanders by batch or with time."""
    ordered = offsets if groups is None else offsets[:, groups.argsort(kind="stable")]
    signs, rows = np.sign(ordered), ordered.shape[1]
    effects: Floats = np.ones(len(signs))
    for length in {math.isqrt(rows), rows // LONG_STRETCHES + 1}:
        sums = np.add.reduceat(signs, np.arange(0, rows, length), axis=1)
        effects = np.maximum(effects, np.vecdot(sums, sums) / rows)
    return effects
