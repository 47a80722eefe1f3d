"""Labelled rows to learn from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import parallel_map, points_of, row_blocks
from algorithms.base.errors import InputError, Unlearnable
from algorithms.base.lazy import lazy
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import listed
from algorithms.expressions.categories import indicators
from algorithms.expressions.curves import Curve
from algorithms.expressions.features import Feature, FeatureMap
from algorithms.sampling.moments import Moments, moments_over
from algorithms.sampling.twins import Tallied, first_copies, first_twins

MOST_COVARIANCES = 100_000_000  # classes × features²; a fit needs some six times as many numbers
WIDE = 64  # with more features than this, a full covariance is found only for those who ask


@dataclass(frozen=True, eq=False)
class Sample(Tallied):
    """Labelled rows: a selection of rows and columns of `source`, which copies nothing until `X` is read.

    It may hold gaps (NaN) and readings over range (±inf). `Learner.train` imputes those before a method sees them.
    A method that can judge them itself reads `as_read`.
    """

    source: Floats  # rows × columns
    y: Ints  # a class index for each row of the sample, in int16
    classes: tuple[str, ...]
    features: tuple[str, ...]
    groups: Ints | None = None  # rows that share a code, such as a batch, are never split across folds
    ordered: bool = False  # the rows are known to be a recording, so folds are stretches whatever the readings show
    rows: Ints | None = None  # into `source`; None is all of them
    columns: tuple[int, ...] | None = None
    # Merged from parts. They may cover more rows than the sample holds, as when a file is streamed.
    known_moments: Moments | None = None
    monitor: Monitor | None = field(default=None, repr=False)  # lets the pass over the rows be cancelled
    described: tuple[Feature, ...] = ()  # the unit and expression behind each name, where they are known
    parts: Ints | None = None  # rows that share a code are runs of one part
    targets: Floats | None = None  # for a regression, the number to predict in each row
    original: Floats | None = None  # `source` before anything was imputed
    curves: tuple[Curve, ...] = ()  # among the features; a fit reads measures of these, and not their samples
    # Measures of those, by curve and row of `source`. Selections share it, so that all folds work each out once.
    measured: dict[Curve, dict[int, Floats]] = field(default_factory=dict, repr=False)

    @lazy
    def X(self) -> Floats:
        """Rows × features. Never write to it."""
        if self.rows is None and self.columns is None:
            return self.source
        copy = np.empty((len(self.features), len(self)))
        for block in row_blocks(len(self), self.source.shape[1]):
            copy[:, block] = self.points(block)
        return copy.T

    def feature(self, j: int) -> Feature:
        return next((each for each in self.described if each.name == self.features[j]), Feature(self.features[j]))

    @property
    def descriptions(self) -> list[Feature]:
        known = {each.name: each for each in self.described}
        return [known.get(name) or Feature(name) for name in self.features]

    @property
    def as_read(self) -> Sample:
        """The same rows with their gaps and over-range readings."""
        return self if self.original is None else replace(self, source=self.original, original=None, known_moments=None)

    @property
    def mapping(self) -> FeatureMap:
        """The features as the inputs of a further map, which takes them as they are here, with logarithms taken."""
        known = {each.name: Feature(each.name, each.model_unit, categories=each.categories) for each in self.described}
        return FeatureMap.of([known.get(name) or Feature(name) for name in self.features])

    def numeric_features(self) -> list[Feature]:
        """For `mapped`: the features, with each category as the indicators of the values that these rows have."""
        numeric = [
            made
            for j, feature in enumerate(self.mapping.features)
            for made in (indicators(feature, self.select([j]).points()[0]) if feature.categories else [feature])
        ]
        if not numeric:
            raise Unlearnable(f"Nothing to learn from: {listed(self.features)} never changes, or never repeats.")
        return numeric

    def mapped(self, learnt: Sequence[Feature]) -> Sample:
        """The same rows under `learnt`, whose formulas read this sample's features by name."""
        mapping = FeatureMap(self.mapping.inputs, tuple(learnt))
        values = mapping.points(self.points().T).T
        original = None if self.original is None else mapping.points(self.as_read.points().T).T
        if original is not None:  # a gap needs no imputing where it is a category of its own
            values = np.where(np.isfinite(original), original, values)
        own = {each.name: each for each in self.described}
        described = tuple(each if each.formula else own.get(each.name, each) for each in learnt)
        return replace(self.with_values(values, tuple(each.name for each in learnt), original), described=described)

    def points(self, rows: slice | Ints = slice(None)) -> Floats:
        """Features × rows in float64, without making `X`. Never write to it."""
        return points_of(self.source, rows if self.rows is None else self.rows[rows], self.columns)

    def readings(self, rows: slice | Ints) -> Floats:
        """`points` in the features' own units, with any logarithms undone."""
        if not any(each.logarithm for each in self.described):
            return self.points(rows)
        pairs = zip(self.descriptions, self.points(rows), strict=True)
        return np.array([feature.to_readings(values) for feature, values in pairs])

    @lazy
    def twins(self) -> Ints | None:
        """For each row, the first row that is a copy of it or a run of the same part. None if there are none."""
        outcomes = self.y if self.targets is None else self.targets
        return first_twins(self.parts, first_copies(self.as_read.points, len(self.features), outcomes, self.monitor))

    @lazy
    def moments(self) -> Moments:
        return self.known_moments or self.moments_by(self.y, len(self.classes))

    @lazy
    def diagonal_moments(self) -> Moments:
        if len(self.features) <= WIDE or self._moments_at_hand:
            return self.moments.diagonal()
        return self.moments_by(self.y, len(self.classes), diagonal=True)

    @property
    def is_streamed(self) -> bool:
        """Whether its moments cover a whole file, of which these rows are only a sample."""
        return self.diagonal_moments.rows != len(self)

    def moments_by(self, codes: Ints, count: int, diagonal: bool = False) -> Moments:
        """The moments of `count` groups of rows, where `codes` gives each row's group."""
        n = len(self.features)
        if not diagonal and count * n * n > max(MOST_COVARIANCES, len(self) * n):
            raise InputError(
                f"{n:,} features are too many to learn how each varies with every other, in {len(self.classes)} "
                "classes. Use fewer features, or the method auto, naive or nearest-mean."
            )
        return moments_over(self.points, n, codes, count, diagonal, self.monitor)

    @property
    def _moments_at_hand(self) -> Moments | None:
        moments: Moments | None = self.__dict__.get("moments", self.known_moments)
        return moments

    def rows_of(self, k: int, most: int | None = None) -> Ints:
        """The rows of class k or, if there are over `most`, that many spread through the file."""
        rows: Ints = (self.y == k).nonzero()[0]
        return rows if most is None or len(rows) <= most else rows[spread_rows(len(rows), most)]

    def shuffled_rows(self, seed: int = 0) -> Ints:
        rows = np.arange(len(self), dtype=np.int32)
        np.random.default_rng(seed).shuffle(rows)
        return rows

    def take(self, rows: Ints, moments: Moments | None = None) -> Sample:
        """A sample of these rows. Pass their `moments` if they are known."""
        return replace(
            self,
            y=self.y[rows],
            groups=None if self.groups is None else self.groups[rows],
            parts=None if self.parts is None else self.parts[rows],
            targets=None if self.targets is None else self.targets[rows],
            rows=rows if self.rows is None else self.rows[rows],
            known_moments=moments,
        )

    def without(self, rows: Ints) -> Sample:
        """A sample of all but these rows."""
        return self.take(np.delete(np.arange(len(self)), rows))

    def thinned(self, per_class: int) -> Sample:
        """A subsample with at most `per_class` rows of each class. Rare classes stay whole, so the shares change."""
        if self.counts.max() <= per_class:
            return self
        return self.take(np.sort(np.concatenate([self.rows_of(k, per_class) for k in range(len(self.classes))])))

    def select(self, columns: Sequence[int]) -> Sample:
        """A sample of these features."""
        chosen = list(columns)
        if chosen == list(range(len(self.features))):
            return self
        moments = self._moments_at_hand
        return replace(
            self,
            features=tuple(self.features[j] for j in chosen),
            columns=tuple(chosen if self.columns is None else (self.columns[j] for j in chosen)),
            known_moments=moments and moments.of_columns(chosen),
        )

    def with_values(self, X: Floats, features: tuple[str, ...] | None = None, original: Floats | None = None) -> Sample:
        """The same rows and labels with other feature values, such as a projection or a warp."""
        names = features or self.features
        return replace(
            replace(self, measured={}) if self.curves else self,
            source=X,
            features=names,
            rows=None,
            columns=None,
            known_moments=None,
            monitor=None,
            original=original,
        )

    def transformed(self, change: Callable[[Floats], Floats]) -> Sample:
        """A copy whose points, imputed and as read alike, have been through `change`."""
        original = None if self.original is None else change(self.as_read.points()).T
        return self.with_values(change(self.points()).T, original=original)

    def of_present_classes(self) -> tuple[Sample, Ints]:
        """The sample without its empty classes, and the old index of each class that is left."""
        present = np.flatnonzero(self.counts)
        if len(present) == len(self.classes):
            return self, present
        moments = self._moments_at_hand
        compact = replace(
            self,
            y=(np.cumsum(self.counts > 0) - 1).astype(np.int16)[self.y],
            classes=tuple(self.classes[k] for k in present),
            known_moments=moments and moments.of_classes(present),
        )
        return compact, present

    @lazy
    def complete(self) -> Bools:
        """Which rows have no gap."""
        complete, suspects = np.ones(len(self), bool), self
        if moments := self.__dict__.get("diagonal_moments", self._moments_at_hand):
            if not (columns := np.flatnonzero(~np.isfinite(moments.means).all(axis=0)).tolist()):
                return complete
            suspects = self.select(columns)

        def look(block: slice) -> None:
            if not (finite := np.isfinite(suspects.points(block))).all():
                complete[block] = finite.all(axis=0)

        parallel_map(look, row_blocks(len(self), len(suspects.features) // 2), self.monitor)
        return complete

    @lazy
    def appearance(self) -> Ints:
        """Each class's rank by its first row: an order for seeds and ties that no renaming changes."""
        first_rows = [int((self.y == k).argmax()) for k in range(len(self.classes))]
        return np.argsort(first_rows, kind="stable").argsort().astype(np.int16)

    @property
    def rarest(self) -> int:
        """The class with the fewest rows, of those that have any. Of equals, the one that appears last."""
        return int(np.lexsort((-self.appearance, self.counts, self.counts == 0))[0])


def fair_share(counts: Ints, total: int) -> int:
    """The cap on rows per class that keeps `total` rows in all. Classes under the cap stay whole."""
    ordered = np.sort(counts)
    shares = (total - (np.cumsum(ordered) - ordered)) // np.arange(len(ordered), 0, -1)
    return int(shares.max())


def spread_rows(rows: int, most: int) -> Ints:
    """One row from each of `most` stretches, at random: a fixed stride could lock on to a period in the data."""
    edges = np.arange(most + 1) * rows // most
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])
