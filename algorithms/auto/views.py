"""Views of the features: as they are, unskewed or as ranks; all of them, or a selected few."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from algorithms.assess.bench import Bench
from algorithms.auto.partial import Partial
from algorithms.auto.stepwise import relevance
from algorithms.base.arrays import Floats, Ints
from algorithms.densities.parzen_space import rank_warp
from algorithms.models.model import Model
from algorithms.models.understudy import with_marginals
from algorithms.models.warps import Asinh, Warp, warped
from algorithms.rules.census import Census
from algorithms.sampling.sample import Sample, fair_share

Scale = Literal["plain", "unskewed", "ranks"]

COVARIANCE_CELLS = 600_000  # classes × features²: features beyond that are screened one by one
SKEW_ROWS = 600
SKEW_EVIDENCE = 8.0  # the log-likelihood that a warp must add
BORROWED_ROWS = 10
# An asinh's centre (0 is the low end of the readings, 1 their median, 2 the high end) and its scale over their range.
SHAPES = (*((end, scale) for end in (0, 2) for scale in (0.5, 0.15, 0.05, 0.015)), (1, 0.25), (1, 0.08))


@dataclass(frozen=True, eq=False)
class Split:
    """One fold: its training rows and its held-out rows."""

    training: Sample
    rows: Ints  # of the bench, held out
    points: Floats  # those rows; any imputed value knows its class, so candidates are compared through `judged`
    partial: Partial | None = None

    def select(self, columns: list[int]) -> Split:
        if len(columns) == len(self.points):
            return self
        partial = self.partial and self.partial.select(columns)
        return Split(self.training.select(columns), self.rows, self.points[columns], partial)

    def judged(self, models: Sequence[Model], known: Ints | slice = slice(None)) -> Floats:
        """The held-out log-densities (models × classes × rows) of models that were fitted to the `known` classes."""
        densities = np.full((len(models), len(self.training.classes), len(self.rows)), -np.inf)
        for own, model in zip(densities, models, strict=True):
            found = model.log_densities(self.points)
            if self.partial and len(rows := self.partial.rows):
                stand_in = with_marginals(model, self.training)
                found[:, rows] = stand_in.marginal_log_densities(self.partial.points[:, rows])
            own[known] = found
        return self.partial.judged(densities) if self.partial else densities


@dataclass(frozen=True, eq=False)
class View:
    """Some features on one scale, split into folds. Each fold selects its own, so selection is cross-validated."""

    scale: Scale
    columns: tuple[int, ...]  # of the bench: those that a final rule would read
    warps: tuple[Warp | None, ...]  # one for each
    sample: Sample  # the bench's rows in those columns, warped
    splits: tuple[Split, ...]
    census: Census | None = None  # of the lapses in `sample`

    @staticmethod
    def of(bench: Bench, scale: Scale, columns: list[int], warps: tuple[Warp | None, ...]) -> View:
        sample = bench.sample.select(columns).transformed(lambda points: warped(points, warps))
        splits = tuple(Split(training, rows, sample.points(rows)) for training, rows in bench.folds.splits(sample))
        if not bench.censuses:
            return View(scale, tuple(columns), warps, sample, splits)
        *of_folds, whole = (census.select(columns) for census in bench.censuses)
        splits = tuple(
            replace(split, partial=Partial(census, sample.as_read.points(split.rows), bench.weights))
            for split, census in zip(splits, of_folds, strict=True)
        )
        return View(scale, tuple(columns), warps, sample, splits, whole)

    @property
    def samples(self) -> list[Sample]:
        """The training sample of each fold and, last, the whole sample."""
        return [*(split.training for split in self.splits), self.sample]

    @property
    def censuses(self) -> list[Census | None]:
        """One for each of `samples`."""
        return [*(split.partial.census if split.partial else None for split in self.splits), self.census]

    def keeping(self, picks: Iterable[Iterable[int]]) -> View:
        """The view with only some features: `picks` has a list of them for each of `samples`."""
        *of_folds, kept = map(sorted, picks)
        return replace(
            self,
            columns=tuple(self.columns[j] for j in kept),
            warps=tuple(self.warps[j] for j in kept),
            sample=self.sample.select(kept),
            census=self.census and self.census.select(kept),
            splits=tuple(split.select(own) for split, own in zip(self.splits, of_folds, strict=True)),
        )


def whole_views(bench: Bench) -> Iterator[View]:
    """A view of all the features on each scale, the plain one first."""
    picks = _screened(bench)
    columns = np.unique(picks)
    sample = bench.sample.select(columns.tolist())

    def view(scale: Scale, warps: tuple[Warp | None, ...]) -> View:
        return View.of(bench, scale, columns.tolist(), warps).keeping(np.searchsorted(columns, picks).tolist())

    yield view("plain", (None,) * len(columns))
    if any(warps := unskewing(sample, bench)):
        yield view("unskewed", warps)
    yield view("ranks", tuple(rank_warp(row) if np.ptp(row) else None for row in sample.points()))


def widest(views: Sequence[View]) -> View:
    """The plain view with the most features."""
    return max((view for view in views if view.scale == "plain"), key=lambda view: len(view.columns))


def _screened(bench: Bench) -> Ints:
    """The most relevant features of each fold and of the whole bench, as many as a covariance has room for."""
    n, most = len(bench.sample.features), math.isqrt(COVARIANCE_CELLS // len(bench.weights))
    if n <= most:
        return np.tile(np.arange(n), (bench.folds.count + 1, 1))
    samples = [*(training for training, _ in bench.folds.splits(bench.sample)), bench.sample]
    gains = np.array([relevance(sample.diagonal_moments, bench.weights) for sample in samples])
    if bench.censuses:
        gains += [census.side_gains / len(bench.sample) for census in bench.censuses]
    return np.argsort(-gains, kind="stable")[:, :most]


def unskewing(sample: Sample, bench: Bench) -> tuple[Asinh | None, ...]:
    """For each feature, the asinh warp that makes the classes most nearly normal, or None if none is needed."""
    few = sample.thinned(max(fair_share(sample.counts, SKEW_ROWS), BORROWED_ROWS))
    points = few.points()
    anchors = np.quantile(points, [0.02, 0.5, 0.98], axis=1)
    ranges = anchors[2] - anchors[0]
    # On a handful of levels the likelihood would only reward squeezing them.
    graded = np.flatnonzero((np.count_nonzero(np.diff(np.sort(points)), axis=1) >= 4) & (ranges > 0))
    points, anchors, ranges = points[graded], anchors[:, graded, None], ranges[graded, None]
    likelihoods = [_normal_likelihoods((points - anchors[1]) / ranges, few) + SKEW_EVIDENCE]
    for anchor, scale in SHAPES:
        bench.monitor.check()
        u = (points - anchors[anchor]) / (scale * ranges)
        jacobians = -0.5 * np.log(scale**2 * (1 + u * u)).sum(axis=1)
        likelihoods.append(_normal_likelihoods(np.arcsinh(u), few) + jacobians)
    warps: list[Asinh | None] = [None] * len(sample.features)
    for index, best in enumerate(np.argmax(likelihoods, axis=0)):
        if best:
            anchor, scale = SHAPES[best - 1]
            warps[graded[index]] = Asinh(float(anchors[anchor, index, 0]), scale * float(ranges[index, 0]))
    return tuple(warps)


def _normal_likelihoods(points: Floats, sample: Sample) -> Floats:
    members, counts = np.eye(len(sample.classes))[sample.y], sample.counts
    scatter = (points - (points @ members / counts)[:, sample.y]) ** 2 @ members
    pooled = scatter.sum(axis=1) / len(sample) + 1e-6 * points.var(axis=1)
    likelihoods: Floats = -0.5 * np.log((scatter + BORROWED_ROWS * pooled[:, None]) / (counts + BORROWED_ROWS)) @ counts
    return likelihoods
