"""Parzen windows as a candidate. Their cost grows as rows², so settings are first compared on a subsample."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from algorithms.assess.bench import Bench, is_plentiful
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


@dataclass(frozen=True, eq=False)
class _Trial:
    """A view and a metric at their best window width."""

    view: View
    metric: Metric
    spaces: list[Space]  # of each fold
    width: float
    losses: Floats
    densities: dict[Split, Floats]


def windows(bench: Bench, views: Sequence[View], leader: Floats) -> list[Candidate]:
    """The Parzen candidate: the best view, then the best metric for it. Empty if it is far behind `leader`'s losses."""
    entered = _entered(bench.sample, HEAT_ROWS)
    heat = bench.within(entered)

    def tried(view: View, metric: Metric) -> _Trial:
        spaces = [metric.space(split.training, bench, HEAT_ROWS) for split in view.splits]
        return _judged(heat, view, metric, spaces, entered)

    def best() -> _Trial:
        return trials[heat.best(np.array([trial.losses for trial in trials]))]

    trials = [tried(view, USUAL) for view in views]
    scores = heat.scores(np.array([trial.losses for trial in trials]))
    if scores.min() > OUT_OF_REACH * heat.score(leader):
        return []
    view = best().view
    # Weights can play down a weak feature, so they may do better with more features than the usual metric.
    wider = [
        other
        for other, score in zip(views, scores, strict=True)
        if other.scale == view.scale and len(other.columns) > len(view.columns) and score < WITHIN_REACH * scores.min()
    ]
    # Whitening mixes the features, so that a missing one cannot be left out.
    others = [metric for metric in OTHERS if metric.scaling != "whitened" or view.sample.as_read.complete.all()]
    further = [*((view, metric) for metric in others), *((other, WEIGHTED) for other in wider)]
    trials += [tried(own, metric) for own, metric in further if 1 < len(own.columns) <= MOST_FEATURES]
    found = best()
    view, metric = found.view, found.metric
    if not entered.all():
        if heat.score(found.losses) > WITHIN_REACH * heat.score(leader):
            return []
        found = _judged(bench, view, metric, found.spaces, np.ones(len(entered), bool))

    def fit(whole: Sample, context: Context) -> Fit:
        space = metric.space(view.sample, bench, WEIGHING_ROWS)
        space = replace(space, warps=view.warps if any(view.warps) else None)
        kernel: Literal["gaussian", "exponential"] = "gaussian" if metric.distance == "euclidean" else "exponential"
        near = found.width if len(whole) <= 2 * len(bench.sample) else None  # more rows may want a far narrower one
        settled = near if is_plentiful(bench.sample) else None  # leave-one-out would be slow, and find much the same
        options = ParzenOptions(kernel=kernel, distance=metric.distance, width=settled)
        fitted = fit_in_space(whole, space, options, context.monitor, bench.weights, near)
        settings = {"kernel": kernel, "distance": metric.distance, "metric": metric.scaling}
        return replace(fitted, chosen={"method": "parzen", **settings, **fitted.chosen})

    return [Candidate(Family.WINDOWS, view, found.losses, fit, held_out=found.densities.__getitem__)]


def _entered(sample: Sample, rows: int) -> Bools:
    """A mask of about `rows` rows, in which small classes stay whole."""
    quota = max(fair_share(sample.counts, rows), LEAST_HEAT_ROWS)
    entered = np.zeros(len(sample), bool)
    entered[np.concatenate([sample.rows_of(k, quota) for k in range(len(sample.classes))])] = True
    return entered


def _judged(bench: Bench, view: View, metric: Metric, spaces: list[Space], entered: Bools) -> _Trial:
    def judge(split: Split, space: Space) -> tuple[Ints, Floats]:
        training = split.training
        stored, asked = np.flatnonzero(np.delete(entered, split.rows)), entered[split.rows]
        z, y = space(training.points(stored)), training.y[stored]
        partial = split.partial and split.partial.of_rows(np.flatnonzero(asked))
        densities = _ladder(bench, space(partial.points if partial else split.points[:, asked]), z, y, metric.distance)
        return split.rows[asked], partial.judged(densities) if partial else densities

    parts = {split: judge(split, space) for split, space in zip(view.splits, spaces, strict=True)}
    losses = bench.losses(parts.values())
    best = bench.best(losses)
    densities = {split: own[[best]] for split, (_, own) in parts.items()}
    return _Trial(view, metric, spaces, _width(bench.scores(losses), best), losses[best], densities)


def _width(scores: Floats, best: int) -> float:
    """The width at the foot of the parabola through the best step of the ladder and its neighbours."""
    step = float(best)
    if 0 < best < WIDTHS - 1:
        wider, narrower = np.maximum(scores[[best - 1, best + 1]] - scores[best], 1e-4 * scores[best])
        step += round(float((wider - narrower) / (wider + narrower)) / 2, 1)
    return float(f"{WIDEST / 2 ** (step / 2):.3g}")


def _ladder(bench: Bench, queries: Floats, z: Floats, y: Ints, distance: Distance) -> Floats:
    """Log-densities, widths × classes × queries. Squaring a kernel narrows it, so two `exp` serve all widths."""
    classes = len(bench.weights)
    padded = classes if classes <= 2 else classes + -classes % 4  # BLAS is twice as quick on 8 columns as on 7
    members = (np.eye(padded)[y] / np.maximum(np.bincount(y, minlength=padded), 1)).astype(np.float32)
    sums = np.zeros((WIDTHS, len(queries), padded), np.float32)
    stored, unit = np.asfortranarray(z), 2 * WIDEST**2 if distance == "euclidean" else WIDEST
    for block in row_blocks(len(queries) if len(z) else 0, len(z), least=16):
        bench.monitor.check()
        spans = partial_distances(queries[block], stored, distance)
        if distance == "euclidean":
            spans *= spans
        # From the nearest row, whose kernel then stays at 1 however narrow the window.
        spans -= spans.min(axis=1, keepdims=True)
        falls = np.minimum(spans, 80 * unit, out=spans).astype(np.float32)
        falls *= -1 / unit
        ladders = [np.exp(falls)] if distance == "euclidean" else [np.exp(falls), np.exp(falls * 2**0.5)]
        for step in range(WIDTHS):
            kernels = ladders[step % len(ladders)]
            sums[step, block] = kernels @ members
            kernels *= kernels
    with np.errstate(divide="ignore"):
        return np.log(sums.mT[:, :classes].astype(np.float64))
