"""The plug-in normal rules: estimates of mean and covariance, put into the Bayes rule."""

from __future__ import annotations

from typing import Annotated

import numpy as np
from msgspec import Meta

from algorithms.base.arrays import Floats
from algorithms.base.options import Options
from algorithms.models.covariance import class_normals, pooled_covariance, pooled_variances
from algorithms.models.linear import Linear
from algorithms.models.wide import WideRows, is_wide
from algorithms.rules.fits import Context, Fit
from algorithms.sampling.moments import Moments
from algorithms.sampling.sample import Sample

Standardize = Annotated[
    bool,
    Meta(
        title="Standardise",
        description="Measure each feature in its own standard deviations. Turn off to use the raw units, "
        "which only makes sense if all features share one.",
    ),
]


class NormalOptions(Options, frozen=True):
    unbiased: Annotated[
        bool,
        Meta(
            title="Unbiased spread",
            description="Divide by the number of rows less one, as is usual. Turn off for maximum likelihood.",
        ),
    ] = True


class NearestMeanOptions(NormalOptions, frozen=True):
    standardize: Standardize = True


def fit_nearest_mean(sample: Sample, options: NearestMeanOptions, context: Context) -> Fit:
    moments = sample.diagonal_moments
    units = moments.total() if options.standardize else np.ones(len(sample.features))
    variances = units * (pooled_variances(moments, options.unbiased) / units).mean()
    return Fit(linear_discriminant(moments, 1 / np.sqrt(variances)))


def fit_naive(sample: Sample, options: NormalOptions, context: Context) -> Fit:
    normals, notes = class_normals(sample.diagonal_moments, sample.classes, sample.features, options.unbiased)
    return Fit(normals, notes=notes)


def fit_lda(sample: Sample, options: NormalOptions, context: Context) -> Fit:
    if is_wide(sample):
        rows = WideRows.of(sample, options.unbiased)
        return Fit(linear_discriminant(rows.moments, rows.pooled_factor()), notes=rows.notes)
    pooled = pooled_covariance(sample.moments, sample.features, options.unbiased)
    return Fit(linear_discriminant(sample.moments, pooled.factor), notes=pooled.notes)


def fit_qda(sample: Sample, options: NormalOptions, context: Context) -> Fit:
    if is_wide(sample):
        normals, notes = WideRows.of(sample, options.unbiased).class_normals(sample.classes)
    else:
        normals, notes = class_normals(sample.moments, sample.classes, sample.features, options.unbiased)
    return Fit(normals, notes=notes)


def linear_discriminant(moments: Moments, factor: Floats) -> Linear:
    """With one Σ⁻¹ = WᵀW the squares cancel: ln p_k = (Σ⁻¹ d_k)·(x − c) − ½ |W d_k|², where d_k = μ_k − c."""
    offsets = moments.means - moments.centre
    whitened = offsets * factor if factor.ndim == 1 else offsets @ factor.T
    weights = whitened * factor if factor.ndim == 1 else whitened @ factor
    return Linear(moments.centre, weights, -0.5 * (whitened * whitened).sum(axis=1), factor)
