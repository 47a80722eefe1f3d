"""Regularised discriminant analysis: between one spread for each class and one for all."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

from algorithms.base.arrays import Floats
from algorithms.base.blocks import parallel_map
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import percent
from algorithms.base.traces import Chart
from algorithms.densities.plugin import NormalOptions, fit_lda, fit_qda, linear_discriminant
from algorithms.models.covariance import RIDGE, correlation_of, pooled_variances
from algorithms.models.model import Model
from algorithms.models.normals import Normals
from algorithms.rules.fits import Context, Fit
from algorithms.sampling.folds import make_folds
from algorithms.sampling.moments import Moments
from algorithms.sampling.sample import WIDE, Sample
from algorithms.sampling.scoring import brier_losses, near_best, tuning_weights

POOLINGS = (0.0, 0.1, 0.3, 0.6, 0.85, 1.0)
SHRINKAGES = (0.0, 0.002, 0.01, 0.04, 0.12, 0.3, 0.6, 1.0)
TUNING_ROWS = 12_000
LEAST_VARIANCE = 1e-4  # of the pooled one, for a feature that is constant in one class
SEARCH = Chart("Regularisation search", "shrinkage toward the diagonal", "error score (held-out)")


class RegularizedOptions(NormalOptions, frozen=True):
    pooling: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | None,
        Meta(
            title="Pooling",
            description="0 gives each class its own spread and a curved boundary; 1 gives all the same "
            "spread and a straight one.",
        ),
    ] = None
    shrinkage: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | None,
        Meta(title="Shrinkage", description="0 trusts the correlations between features; 1 ignores them."),
    ] = None


def fit_rda(sample: Sample, options: RegularizedOptions, context: Context) -> Fit:
    moments, pooling, shrinkage = sample.moments, options.pooling, options.shrinkage
    if pooling is None or shrinkage is None:
        poolings = POOLINGS if pooling is None else (pooling,)
        shrinkages = SHRINKAGES if shrinkage is None else (shrinkage,)
        pooling, shrinkage = _tune(sample, poolings, shrinkages, context.monitor)
    chosen = {"pooling": pooling, "shrinkage": shrinkage}
    summary = f"Pooling {percent(pooling)}, shrinkage {percent(shrinkage)}."
    if shrinkage == 0 and pooling in (0, 1):
        plain = (fit_lda if pooling else fit_qda)(sample, options, context)
        return Fit(plain.model, notes=plain.notes, summary=summary, chosen=chosen)
    return Fit(regularized(moments, pooling, shrinkage, options.unbiased), summary=summary, chosen=chosen)


def regularized(moments: Moments, pooling: float, shrinkage: float, unbiased: bool = True) -> Model:
    """Σ_k(λ) = (1−λ) Σ_k + λ Σ, and then (1−γ) Σ_k(λ) + γ diag Σ_k(λ)."""
    blends = _blends(moments, pooling, unbiased)
    shrinkage = max(shrinkage, RIDGE)
    blends *= (1 - shrinkage) + shrinkage * np.eye(blends.shape[1])
    normals = Normals.of(moments.means, blends)
    return linear_discriminant(moments, normals.factors[0]) if pooling == 1 else normals


def grid_log_densities(moments: Moments, points: Floats, pooling: float, shrinkages: Sequence[float]) -> Floats:
    """`regularized` for every shrinkage at once: shrinkages × classes × rows.

    On the correlation scale shrinking only moves eigenvalues, so one decomposition serves them all.
    """
    amounts = np.maximum(shrinkages, RIDGE)[:, None]
    densities = np.full((len(shrinkages), len(moments.counts), points.shape[1]), -np.inf)
    blends = _blends(moments, pooling, unbiased=True)
    for index, blend in enumerate(blends):
        sigmas = np.sqrt(blend.diagonal())
        eigenvalues, axes = np.linalg.eigh(correlation_of(blend))
        spreads = (1 - amounts) * np.maximum(eigenvalues, 0) + amounts
        log_volumes = 0.5 * np.log(spreads).sum(axis=1, keepdims=True) + np.log(sigmas).sum()
        for k in range(len(moments.counts)) if len(blends) == 1 else [index]:
            if moments.counts[k]:
                along = (axes.T / sigmas) @ (points - moments.means[k, :, None])
                densities[:, k] = (-0.5 / spreads) @ (along * along) - log_volumes
    return densities


def _few_rows_log_densities(training: Sample, points: Floats, pooling: float, shrinkages: Sequence[float]) -> Floats:
    """`grid_log_densities` for fewer rows than features, with no matrix larger than rows × features.

    On the correlation scale a blend is AᵀA, where A holds the weighted rows. With A Aᵀ = U Λ Uᵀ, Woodbury's identity
    gives zᵀ((1−γ) AᵀA + γI)⁻¹z = (|z|² − Σ_i (UᵀAz)_i² (1−γ) / ((1−γ) Λ_i + γ)) / γ.
    """
    moments, amounts = training.diagonal_moments, np.maximum(shrinkages, RIDGE)[:, None]
    offsets = training.points().T - moments.means[training.y]
    densities = np.full((len(shrinkages), len(moments.counts), points.shape[1]), -np.inf)
    for k in np.flatnonzero(moments.counts).tolist():
        share = pooling if moments.counts[k] > 1 else 1.0
        say = share / max(moments.pooled_freedom, 1) + (training.y == k) * (1 - share) / max(moments.counts[k] - 1, 1)
        rows = offsets[say > 0] * np.sqrt(say[say > 0, None])
        own, least = np.square(rows).sum(axis=0), _least_variances(moments, unbiased=True)
        sigmas, varying = np.sqrt(np.maximum(own, least)), own >= least  # the others have no correlations to shrink
        rows *= varying / sigmas
        eigenvalues, axes = np.linalg.eigh(rows @ rows.T)
        spreads = (1 - amounts) * np.maximum(eigenvalues, 0) + amounts
        z = (points - moments.means[k, :, None]) / sigmas[:, None]
        along, squares = axes.T @ (rows @ z), z * z
        distances = (varying @ squares - (1 - amounts) / spreads @ (along * along)) / amounts + ~varying @ squares
        log_determinants = np.log(spreads).sum(axis=1, keepdims=True) + (varying.sum() - len(rows)) * np.log(amounts)
        densities[:, k] = -0.5 * (distances + log_determinants) - np.log(sigmas).sum()
    return densities


def _least_variances(moments: Moments, unbiased: bool) -> Floats:
    steady = moments.diagonal().pooled(unbiased) <= 0
    return np.where(steady, 1, LEAST_VARIANCE) * pooled_variances(moments, unbiased)


def _blends(moments: Moments, pooling: float, unbiased: bool) -> Floats:
    """A covariance for each class, with positive variances; just one when all is pooled."""
    pooled = moments.pooled(unbiased)
    np.fill_diagonal(pooled, pooled_variances(moments, unbiased))
    if pooling == 1:
        return pooled[None]
    shares = np.where(moments.counts > 1, pooling, 1.0)[:, None, None]
    blends: Floats = (1 - shares) * moments.covariances(unbiased) + shares * pooled
    own = np.einsum("kii->ki", blends)
    np.maximum(own, _least_variances(moments, unbiased), out=own)
    return blends


def _tune(
    sample: Sample, poolings: Sequence[float], shrinkages: Sequence[float], monitor: Monitor
) -> tuple[float, float]:
    """The pooling and shrinkage with the best cross-validated score. Costs play no part, so they need no refit."""
    sample = sample.thinned(max(TUNING_ROWS // len(sample.classes), 4 * len(sample.features)))
    weights = tuning_weights(sample.counts)
    row_weights = (weights / sample.counts)[sample.y]
    splits = list(make_folds(sample, 5).splits(sample))

    def score(pooling: float) -> Floats:
        total = np.zeros(len(shrinkages))
        for training, held_out in splits:
            monitor.check()
            points = sample.points(held_out)
            if max(len(training), WIDE) < len(points):
                densities = _few_rows_log_densities(training, points, pooling, shrinkages)
            else:
                densities = grid_log_densities(training.moments, points, pooling, shrinkages)
            total += brier_losses(densities, sample.y[held_out], weights) @ row_weights[held_out]
        for shrinkage, value in zip(shrinkages, total, strict=True):
            monitor.journal.point(SEARCH, f"pooling {percent(pooling)}", shrinkage, value)
        return total

    row, column = np.argwhere(near_best(np.array(parallel_map(score, poolings))))[-1]  # the plainest of equals
    monitor.journal.choose(SEARCH, f"pooling {percent(poolings[row])}", shrinkages[column])
    return poolings[row], shrinkages[column]
