"""Rows with a numeric target, and what one pass over them shows: their range and their gaps."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import extremes, parallel_map, row_blocks
from algorithms.base.errors import InputError, Unlearnable
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import listed
from algorithms.expressions.categories import indicators
from algorithms.expressions.features import Feature, FeatureMap, Input
from algorithms.expressions.tables import as_matrix
from algorithms.sampling.sample import Sample, spread_rows
from algorithms.sampling.wild import GROSS_GAP, LEAST_ROWS, beyond_gaps

SCREENED_ROWS = 256


@dataclass(frozen=True, eq=False)
class Extent:
    """The ranges and gap counts of some rows. Each vector has an entry per feature, and a last for the target."""

    lows: Floats  # over the complete rows
    highs: Floats
    gaps: Ints
    rows: int  # complete ones
    skipped: int
    misread: int = 0  # rows that are not counted as complete, though they have no gap
    misread_in: frozenset[int] = frozenset()  # features

    def __add__(self, other: Extent) -> Extent:
        lows, highs = np.minimum(self.lows, other.lows), np.maximum(self.highs, other.highs)
        counts = self.gaps + other.gaps, self.rows + other.rows, self.skipped + other.skipped
        return Extent(lows, highs, *counts, self.misread + other.misread, self.misread_in | other.misread_in)


@dataclass(frozen=True, eq=False)
class Readings:
    """A regression's training rows, in the file's own units. Selecting rows copies nothing."""

    X: Floats
    y: Floats
    mapping: FeatureMap
    target: Feature
    rows: Ints | None = None  # None is all of them
    weights: Floats | None = None  # like `y`, for every row of X: one over the variance of its target, up to a factor
    layout: Sample | None = None  # the selected rows, for their groups and parts

    @staticmethod
    def of(X: ArrayLike, y: ArrayLike, features: tuple[Feature, ...] | FeatureMap, target: Feature) -> Readings:
        mapping = features if isinstance(features, FeatureMap) else FeatureMap.of(features)
        matrix = as_matrix(X)
        try:
            values = as_matrix(y, [Input(target.name)])[:, 0]
        except InputError:
            raise InputError(f"The target {target.name} must be one real number for each row.") from None
        if len(values) != len(matrix):
            raise InputError(f"X has {len(matrix)} rows, but {target.name} has {len(values)}.")
        return Readings(matrix, values, mapping, target)

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.mapping.features

    def __len__(self) -> int:
        return len(self.y if self.rows is None else self.rows)

    def take(self, rows: Ints) -> Readings:
        layout = None if self.layout is None else self.layout.take(rows)
        return replace(self, rows=rows if self.rows is None else self.rows[rows], layout=layout)

    def thinned(self, most: int) -> Readings:
        """At most so many rows, spread through the file."""
        return self if len(self) <= most else self.take(spread_rows(len(self), most))

    def with_features(self, features: Sequence[Feature]) -> Readings:
        return replace(self, mapping=FeatureMap(self.mapping.inputs, tuple(features)))

    def weighted(self, weights: ArrayLike, name: str = "weights") -> Readings:
        """With a weight for each row of X. A row whose weight is zero or missing is not learnt from."""
        try:
            values = as_matrix(weights, [Input(name)])[:, 0].astype(np.float64)
        except InputError:
            raise InputError(f"{name} must be one real number for each row.") from None
        if len(values) != len(self.y):
            raise InputError(f"X has {len(self.y)} rows, but {name} has {len(values)}.")
        if len(wrong := np.flatnonzero((values < 0) | np.isinf(values))):
            raise InputError(f"A weight cannot be negative, but {name} is {values[wrong[0]]:g} in row {wrong[0] + 1}.")
        return replace(self, weights=values)

    def as_sample(self) -> Sample:
        """The rows as a sample of one class, so that folds are dealt as for a classifier."""
        names, y = tuple(each.name for each in self.mapping.inputs), np.zeros(len(self), np.int16)
        sample, layout = Sample(self.X, y, ("",), names, rows=self.rows, targets=self.measured()), self.layout
        return replace(sample, groups=layout.groups, ordered=layout.ordered, parts=layout.parts) if layout else sample

    @property
    def sources(self) -> Ints:
        """The selected rows of X."""
        return np.arange(len(self)) if self.rows is None else self.rows

    def says(self, block: slice) -> Floats:
        """The rows' weights, which are 1 unless given."""
        return np.ones(len(range(len(self))[block])) if self.weights is None else self.weights[self.source(block)]

    def with_indicators(self) -> Readings:
        """With each category as the indicators of the values that these rows have."""
        if not any(feature.categories for feature in self.features):
            return self
        rows, numeric = self.source(slice(None)), list[Feature]()
        for feature in self.features:
            is_text = bool(feature.categories)
            numeric += indicators(feature, self.mapping.readings(self.X, rows, feature)) if is_text else [feature]
        if not numeric:
            names = listed([feature.name for feature in self.features])
            raise Unlearnable(f"Nothing to learn from: {names} never changes, or never repeats.")
        return self.with_features(numeric)

    def inputs(self, block: slice) -> Floats:
        """Features × rows. Never write to it."""
        return self.mapping.points(self.X, self.source(block))

    def targets(self, block: slice) -> Floats:
        return self.target.to_model(self.y[self.source(block)].astype(np.float64, copy=False))

    def measured(self) -> Floats:
        """The target as it was read, with no logarithm."""
        return self.y[self.source(slice(None))].astype(np.float64, copy=False)

    def places_of(self, part: Readings) -> Ints:
        """Where the rows of a part lie among these. Both must be in the order of the file."""
        return part.sources if self.rows is None else np.searchsorted(self.rows, part.sources)

    def points(self, block: slice) -> Floats:
        """A new array of the inputs, with the target as its last row."""
        targets = self.targets(block)
        points = np.empty((len(self.features) + 1, len(targets)))
        points[:-1], points[-1] = self.inputs(block), targets
        return points

    def usable(self, monitor: Monitor) -> tuple[Readings, Extent]:
        """The rows with no gap and no gross misreading, which would ruin the fit and its guard, and their extent."""
        complete, extent = self.without_gaps(monitor)
        suspects = complete._suspects(extent)
        if not suspects:
            return complete, extent
        monitor.check()
        points = self.mapping.points(self.X, complete.source(slice(None)), suspects)
        gross = beyond_gaps(np.ascontiguousarray(points), len(self.features))[1]
        # A far reading that the target follows is a real one.
        targets = complete.targets(slice(None))
        others = targets[~gross.any(axis=0)]
        if 2 * len(others) <= len(targets):
            return complete, extent
        gross &= abs(targets - (others.max() / 2 + others.min() / 2)) <= np.ptp(others)
        misread = gross.any(axis=0)
        if not misread.any():
            return complete, extent
        sound, narrower = complete.take(np.flatnonzero(~misread)).without_gaps(monitor)
        features = frozenset(np.compress(gross.any(axis=1), suspects).tolist())
        counts = extent.gaps, narrower.rows, extent.skipped
        return sound, Extent(narrower.lows, narrower.highs, *counts, int(misread.sum()), features)

    def _suspects(self, extent: Extent) -> list[int]:
        """The features whose whole range is far wider than that of most rows."""
        if len(self) < LEAST_ROWS:
            return []
        some = np.sort(self.inputs(slice(None, None, 1 + len(self) // SCREENED_ROWS)), axis=1)
        cut = max(some.shape[1] // 10, 1)
        ranges = (extent.highs / 2 - extent.lows / 2)[:-1]
        suspects: list[int] = np.flatnonzero(ranges / GROSS_GAP > some[:, -1 - cut] / 4 - some[:, cut] / 4).tolist()
        return suspects

    def without_gaps(self, monitor: Monitor) -> tuple[Readings, Extent]:
        blocks = row_blocks(len(self), len(self.features) // 2) or [slice(0, 0)]
        parts = parallel_map(self._survey, blocks, monitor)
        extent = functools.reduce(Extent.__add__, (extent for extent, _ in parts))
        if not extent.skipped:
            return self, extent
        complete = np.ones(len(self), bool)
        complete[np.concatenate([holed for _, holed in parts])] = False
        return self.take(np.flatnonzero(complete)), extent

    def _survey(self, block: slice) -> tuple[Extent, Ints]:
        inputs, targets = self.inputs(block), self.targets(block)
        if self.weights is not None:
            targets = np.where(self.says(block) > 0, targets, np.nan)
        bounds = np.hstack([extremes(inputs), extremes(targets[None])])
        gaps, holed = np.zeros(bounds.shape[1], np.int64), np.empty(0, np.intp)
        if not np.isfinite(bounds).all():
            points = np.vstack([inputs, targets])
            missing = ~np.isfinite(points)
            gaps, holed = missing.sum(axis=1), np.flatnonzero(missing.any(axis=0))
            bounds = extremes(np.delete(points, holed, axis=1))
        rows = block.stop - block.start - len(holed)
        return Extent(bounds[0], bounds[1], gaps, rows, len(holed)), holed + block.start

    def source(self, block: slice) -> slice | Ints:
        return block if self.rows is None else self.rows[block]
