"""Parzen windows as a candidate. Their cost grows as rows², so settings are first compared on a subsample."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import scipy

from algorithms.assess.bench import Bench
from algorithms.auto.candidates import Candidate, Family
from algorithms.auto.emphasis import emphasis
from algorithms.auto.views import Split, View
from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import row_blocks
from algorithms.densities.parzen import ParzenOptions, fit_in_space, mate_codes
from algorithms.densities.parzen_space import Space, symmetric_whitening
from algorithms.models.covariance import pooled_variances
from algorithms.models.parzen import Distance, partial_distances, scaled
from algorithms.rules.fits import Context, Fit
from algorithms.sampling.sample import Sample, fair_share

HEAT_ROWS = 700
LEAST_HEAT_ROWS = 15  # per class
WITHIN_REACH = 1.5  # times the best score so far: windows gain more than other rules from more rows
OUT_OF_REACH = 2.0  # likewise, before any metric but the usual one is tried
WEIGHING_ROWS = 1500
MOST_FEATURES = 100  # for any metric but the usual one
WHITENING_SHRINKAGE = 0.3
WIDEST = 2.0
WIDTHS = 12  # each √2 narrower than the last


@dataclass(frozen=True)
class Metric:
    """A scaling of the features and a distance. Euclidean takes a Gaussian kernel, and city-block an exponential."""

    scaling: Literal["standardised", "weighted", "whitened"]
    distance: Distance

    def space(self, sample: Sample, bench: Bench, most_rows: int) -> Space:
        moments = sample.diagonal_moments
        variances = pooled_variances(moments)
        if self.scaling == "whitened":
            pooled = sample.moments.pooled()
            np.fill_diagonal(pooled, variances)
            return Space(moments.centre, symmetric_whitening(pooled, WHITENING_SHRINKAGE))
        factor = 1 / np.sqrt(np.where(moments.total() > 0, moments.total(), variances))
        if self.scaling == "weighted":
            rows = np.flatnonzero(_entered(sample, most_rows))
            z = scaled(sample.points(rows), moments.centre, factor)
            factor *= emphasis(z, sample.y[rows], mate_codes(sample)[rows], bench.weights, bench.monitor)
        return Space(moments.centre, factor)


USUAL = Metric("standardised", "city-block")
WEIGHTED = Metric("weighted", "city-block")
OTHERS = (WEIGHTED, Metric("whitened", "city-block"), Metric("standardised", "euclidean"))


def windows(bench: Bench, views: Sequence[View], leader: Floats) -> list[Candidate]:
    """The Parzen candidate: the best view, then the best metric for it. Empty if it is far behind `leader`'s losses."""
    entered = _entered(bench.sample, HEAT_ROWS)
    heat = bench.within(entered)
    trials = [(view, USUAL) for view in views]
    found = [_judged(heat, view, metric, entered) for view, metric in trials]
    scores = heat.scores(np.array([losses for losses, _ in found]))
    if scores.min() > OUT_OF_REACH * heat.score(leader):
        return []
    view = views[heat.best(np.array([losses for losses, _ in found]))]
    # Weights can play down a weak feature, so they may do better with more features than the usual metric.
    wider = [
        other
        for other, score in zip(views, scores, strict=True)
        if other.scale == view.scale and len(other.columns) > len(view.columns) and score < WITHIN_REACH * scores.min()
    ]
    # Whitening mixes the features, so that a missing one cannot be left out.
    others = [metric for metric in OTHERS if metric.scaling != "whitened" or view.sample.as_read.complete.all()]
    for trial in [*((view, metric) for metric in others), *((other, WEIGHTED) for other in wider)]:
        if 1 < len(trial[0].columns) <= MOST_FEATURES:
            trials.append(trial)
            found.append(_judged(heat, *trial, entered))
    best = heat.best(np.array([losses for losses, _ in found]))
    (view, metric), (losses, densities) = trials[best], found[best]
    if not entered.all():
        if heat.score(losses) > WITHIN_REACH * heat.score(leader):
            return []
        losses, densities = _judged(bench, view, metric, np.ones(len(entered), bool))

    def fit(whole: Sample, context: Context) -> Fit:
        space = metric.space(view.sample, bench, WEIGHING_ROWS)
        space = replace(space, warps=view.warps if any(view.warps) else None)
        kernel: Literal["gaussian", "exponential"] = "gaussian" if metric.distance == "euclidean" else "exponential"
        options = ParzenOptions(kernel=kernel, distance=metric.distance)
        fitted = fit_in_space(whole, space, options, context.monitor, bench.weights)
        settings = {"kernel": kernel, "distance": metric.distance, "metric": metric.scaling}
        return replace(fitted, chosen={"method": "parzen", **settings, **fitted.chosen})

    return [Candidate(Family.WINDOWS, view, losses, fit, held_out=densities.__getitem__)]


def _entered(sample: Sample, rows: int) -> Bools:
    """A mask of about `rows` rows, in which small classes stay whole."""
    quota = max(fair_share(sample.counts, rows), LEAST_HEAT_ROWS)
    entered = np.zeros(len(sample), bool)
    entered[np.concatenate([sample.rows_of(k, quota) for k in range(len(sample.classes))])] = True
    return entered


def _judged(bench: Bench, view: View, metric: Metric, entered: Bools) -> tuple[Floats, dict[Split, Floats]]:
    """Each row's cross-validated loss and each fold's log-densities, at the best window width."""

    def judge(split: Split) -> tuple[Ints, Floats]:
        training = split.training
        space = metric.space(training, bench, HEAT_ROWS)
        stored, asked = np.flatnonzero(np.delete(entered, split.rows)), entered[split.rows]
        z, y = space(training.points(stored)), training.y[stored]
        partial = split.partial and split.partial.of_rows(np.flatnonzero(asked))
        densities = _ladder(bench, space(partial.points if partial else split.points[:, asked]), z, y, metric.distance)
        return split.rows[asked], partial.judged(densities) if partial else densities

    parts = {split: judge(split) for split in view.splits}
    losses = bench.losses(parts.values())
    best = bench.best(losses)
    return losses[best], {split: densities[[best]] for split, (_, densities) in parts.items()}


def _ladder(bench: Bench, queries: Floats, z: Floats, y: Ints, distance: Distance) -> Floats:
    """Log-densities, widths × classes × queries. Squaring a kernel narrows it, so two `exp` serve all widths."""
    classes = len(bench.weights)
    members = (np.eye(classes)[y] / np.maximum(np.bincount(y, minlength=classes), 1)).astype(np.float32)
    sums = np.zeros((WIDTHS, len(queries), classes), np.float32)
    for block in row_blocks(len(queries) if len(z) else 0, len(z), least=16):
        bench.monitor.check()
        if not np.isfinite(queries[block]).all():
            exponents = partial_distances(queries[block], z, distance) / WIDEST
            exponents = exponents**2 / 2 if distance == "euclidean" else exponents
        elif distance == "euclidean":
            exponents = scipy.spatial.distance.cdist(queries[block], z, "sqeuclidean") / (2 * WIDEST**2)
        else:
            exponents = scipy.spatial.distance.cdist(queries[block], z, "cityblock") / WIDEST
        # From the nearest row, whose kernel then stays at 1 however narrow the window.
        falls = np.maximum(exponents.min(axis=1, keepdims=True) - exponents, -80).astype(np.float32)
        ladders = [np.exp(falls)] if distance == "euclidean" else [np.exp(falls), np.exp(falls * 2**0.5)]
        for step in range(WIDTHS):
            kernels = ladders[step % len(ladders)]
            sums[step, block] = kernels @ members
            kernels *= kernels
    with np.errstate(divide="ignore"):
        return np.log(sums.mT.astype(np.float64))
