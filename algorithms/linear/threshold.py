"""Limits on one feature or on one projection.

By default they lie where the weighted normal curves cross: c₁ P₁ N(t; m₁, s₁) = c₂ P₂ N(t; m₂, s₂), a quadratic in t.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from algorithms.base.arrays import Floats
from algorithms.base.blocks import parallel_map, row_blocks
from algorithms.base.errors import InputError, Unlearnable
from algorithms.base.phrases import counted, listed
from algorithms.densities.plugin import NormalOptions, Standardize
from algorithms.linear.projection import canonical_axes, centre_axes
from algorithms.models.covariance import class_normals, pooled_variances
from algorithms.models.line import Direction, Intervals, Line
from algorithms.models.mixtures import Mixtures
from algorithms.models.model import Model
from algorithms.models.normals import Normals
from algorithms.rules.fits import Context, Fit
from algorithms.sampling.sample import Sample
from algorithms.sampling.scoring import brier_losses, tuning_weights

MOST_KERNELS = 200  # per class; beyond that, neighbouring rows share one
Cut = Literal["normal", "equal-variance", "midpoint", "kernel"]
PLAIN = Direction(np.zeros(1), np.ones(1))


class ThresholdOptions(NormalOptions, frozen=True):
    direction: Annotated[
        Literal["feature", "fisher", "centres"],
        Meta(
            title="Direction",
            description="What to put limits on: one feature, Fisher's best-separating combination of them "
            "all, or the line between the class centres.",
        ),
    ] = "feature"
    feature: Annotated[
        str | None,
        Meta(
            title="Feature",
            description="The feature to put limits on. Left to itself, the one that separates best.",
            extra={"feature": True, "when": {"direction": ["feature"]}},
        ),
    ] = None
    cut: Annotated[
        Cut,
        Meta(
            title="Cut",
            description="Where the limits go: where the weighted normal curves cross; the same with one "
            "spread for all classes; midway between the centres, whatever the costs; or where smoothed "
            "histograms cross.",
        ),
    ] = "normal"
    limits: Annotated[
        tuple[float, ...],
        Meta(title="Limits", description="Your own limits, in the file's units, instead of the cut."),
    ] = ()
    winners: Annotated[
        tuple[str, ...],
        Meta(
            title="Winners",
            description="With your own limits: the class for each interval, from low to high. Left empty, "
            "each goes to the class that is most at home there.",
        ),
    ] = ()
    standardize: Annotated[Standardize, Meta(extra={"when": {"direction": ["centres"]}})] = True

    @property
    def by_hand(self) -> bool:
        return bool(self.limits)

    def needs(self, features: tuple[str, ...]) -> list[int]:
        if self.direction != "feature" or self.feature is None:
            return super().needs(features)
        if self.feature in features:
            return [features.index(self.feature)]
        if self.feature.isdecimal() and int(self.feature) < len(features):
            return [int(self.feature)]
        raise InputError(f"There is no feature '{self.feature}'. The features are {listed(features, 12)}.")


def fit_threshold(sample: Sample, options: ThresholdOptions, context: Context) -> Fit:
    columns, chosen, direction = None, {}, PLAIN
    if options.direction == "feature":
        if options.limits and len(sample.features) > 1:
            raise InputError("Say which feature the limits are for, with the option feature=NAME.")
        columns = (int(feature_scores(sample).argmin()),)
        along = sample.select(columns)
        chosen = {"feature": along.features[0]}
    else:
        axes = canonical_axes(sample) if options.direction == "fisher" else centre_axes(sample, options.standardize)
        direction = axes.direction(0)
        along = projected(sample, direction)
    densities, notes = line_densities(along, options.cut, options.unbiased)
    intervals = None
    if options.limits or options.winners:
        intervals = _given_intervals(along, options, densities)
    elif options.cut == "midpoint":
        intervals = midpoints(along.moments.means[:, 0])
    return Fit(Line(direction, densities, intervals), columns, notes, chosen=chosen)


def projected(sample: Sample, direction: Direction) -> Sample:
    """The sample with its projection on `direction` as its one feature."""
    blocks = row_blocks(len(sample), len(sample.features))
    t = np.concatenate(parallel_map(lambda block: direction(sample.points(block)), blocks, sample.monitor))
    return sample.with_values(t[:, None], ("the projection",))


def feature_scores(sample: Sample) -> Floats:
    """How badly each feature separates the classes on its own, with one limit or two. Lower is better."""
    if len(sample.features) == 1:
        return np.zeros(1)
    normals, _ = class_normals(sample.diagonal_moments, sample.classes, sample.features)
    few = sample.thinned(max(4000 // len(sample.classes), 50))
    weights = tuning_weights(few.counts)
    row_weights = (weights / few.counts)[few.y]
    points, centres, factors = few.points(), normals.centres.T[:, :, None], normals.factors.T[:, :, None]

    def score(features: slice) -> Floats:
        z = (points[features, None] - centres[features]) * factors[features]
        return brier_losses(np.log(factors[features]) - 0.5 * z * z, few.y, weights) @ row_weights

    blocks = row_blocks(len(points), len(few) * len(few.classes), least=1)
    scores: Floats = np.concatenate(parallel_map(score, blocks, sample.monitor))
    # Among perfect features, prefer the one whose classes lie farthest apart.
    return scores + 1e-6 * pooled_variances(sample.diagonal_moments) / sample.diagonal_moments.total()


def line_densities(
    along: Sample, cut: Cut, unbiased: bool = True, narrowing: float = 1.0
) -> tuple[Normals | Mixtures, tuple[str, ...]]:
    """The classes' densities for a sample of one feature, and notes on any repair."""
    moments = along.diagonal_moments
    if cut in ("equal-variance", "midpoint"):
        variances = np.tile(pooled_variances(moments, unbiased), (len(along.classes), 1))
        return Normals.of(moments.means, variances), ()
    normals, notes = class_normals(moments, along.classes, along.features, unbiased)
    if cut == "normal":
        return normals, notes
    kernels = [
        _kernels(along.points(along.rows_of(k))[0], 1 / normals.factors[k, 0], narrowing)
        for k in range(len(along.classes))
    ]
    centres, widths, weights = (np.concatenate(part) for part in zip(*kernels, strict=True))
    counts = tuple(len(own) for own, _, _ in kernels)
    return Mixtures(Normals(centres[:, None], 1 / widths[:, None]), weights, counts), notes


def _kernels(values: Floats, sigma: float, narrowing: float) -> tuple[Floats, Floats, Floats]:
    """Centres, widths and weights of a kernel estimate, with Silverman's width times `narrowing`."""
    low, middle, high = np.quantile(values, [0.25, 0.5, 0.75])
    width = narrowing * 0.9 * min(sigma, (high - low) / 1.349 or sigma) * len(values) ** -0.2
    centres, counts = np.unique(values, return_counts=True)
    cells = np.arange(len(centres))
    while cells[-1] >= MOST_KERNELS:
        positions = np.round((centres - middle) / (width / 2))
        cells = np.concatenate([[0], np.cumsum(positions[1:] != positions[:-1])])
        width *= 1.25 if cells[-1] >= MOST_KERNELS else 1
    sizes = np.bincount(cells, counts)
    merged = middle + np.bincount(cells, counts * (centres - middle)) / sizes
    return merged, np.full(len(sizes), width), sizes / len(values)


def midpoints(centres: Floats) -> Intervals:
    """Limits midway between neighbouring class centres."""
    distinct = np.unique(centres)
    owners = [np.flatnonzero(centres == centre) for centre in distinct]
    winners = tuple(int(own[0]) if len(own) == 1 else None for own in owners)
    return Intervals(tuple(((distinct[1:] + distinct[:-1]) / 2).tolist()), winners)


def _given_intervals(along: Sample, options: ThresholdOptions, densities: Model) -> Intervals:
    limits = tuple(along.feature(0).to_model(np.sort(options.limits)).tolist())
    if any(map(math.isnan, limits)):
        raise InputError(f"{along.features[0]} is used as a logarithm, so its limits must be above zero.")
    if options.winners:
        if len(options.winners) != len(limits) + 1:
            raise InputError(
                f"With {counted(len(limits), 'limit')} there are {len(limits) + 1} intervals, "
                f"but winners names {len(options.winners)}."
            )
        if unknown := [name for name in options.winners if name not in along.classes]:
            raise Unlearnable(f"winners names {listed(unknown)}, but the classes are {listed(along.classes, 12)}.")
        return Intervals(limits, tuple(along.classes.index(name) for name in options.winners))
    values = along.points()[0]
    ordered = [np.sort(values[along.y == k]) for k in range(len(along.classes))]
    return Intervals(limits, likeliest_winners(limits, ordered, densities))


def likeliest_winners(limits: Sequence[float], ordered: Sequence[Floats], densities: Model) -> tuple[int, ...]:
    """For each interval, the class with the largest share of its rows there; without rows, the densest.

    `ordered` holds each class's values, sorted.
    """
    shares = np.array([np.diff([0, *np.searchsorted(own, limits), len(own)]) / max(len(own), 1) for own in ordered])
    ends = np.array([limits[0], *limits, limits[-1]] if limits else [0.0, 0.0])
    inside = densities.log_densities(((ends[1:] + ends[:-1]) / 2)[None])
    return tuple(np.lexsort(np.array([inside.T, shares.T]))[:, -1].tolist())
