"""A model's densities on the readings that a row has, with the others integrated out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import row_blocks, spans_of
from algorithms.models.average import Average, averaged
from algorithms.models.covariance import pooled_covariance
from algorithms.models.linear import Linear
from algorithms.models.mixtures import Mixtures, log_sum_exp
from algorithms.models.model import Model
from algorithms.models.normals import Normals
from algorithms.models.parzen import Parzen
from algorithms.models.trees import Trees
from algorithms.models.warps import Warped, warped
from algorithms.sampling.sample import WIDE, Sample


def has_marginals(model: Model) -> bool:
    if isinstance(model, Warped):
        return has_marginals(model.inner)
    if isinstance(model, Average):
        return all(has_marginals(each.model) for each in model.members)
    return isinstance(model, Normals | Mixtures | Trees) or (isinstance(model, Parzen) and model.factor.ndim == 1)


def with_marginals(model: Model, sample: Sample) -> Model:
    """The model, or else normal classes with one covariance, which a linear discriminant is exactly."""
    if has_marginals(model):
        return model
    if isinstance(model, Warped):
        inner = with_marginals(model.inner, sample.with_values(warped(sample.points(), model.warps).T))
        return replace(model, inner=inner)
    if isinstance(model, Average):
        members = (
            replace(each, model=with_marginals(each.model, sample.select(each.columns))) for each in model.members
        )
        return replace(model, members=tuple(members))
    if isinstance(model, Linear) and model.pooled_factor is not None:
        shape = Normals.alike(model.weights, model.pooled_factor)
        return replace(shape, centres=model.centre + model.weights @ shape[:1].covariances[0])
    moments = sample.moments if len(sample.features) <= WIDE else sample.diagonal_moments
    return Normals.alike(moments.means, pooled_covariance(moments, sample.features).factor)


def marginal_log_densities(model: Model, points: Floats) -> Floats:
    """Classes × rows, from each row's finite values, for a model that `has_marginals`."""
    match model:
        case Warped():
            return marginal_log_densities(model.inner, warped(points, model.warps))
        case Trees():
            return model.log_densities(points)
        case Average():
            parts = [marginal_log_densities(each.model, points[list(each.columns)]) for each in model.members]
            return averaged(parts, model.weights)
        case Normals():
            squares, log_determinants = marginal_distances(model, points)
            return log_determinants - 0.5 * squares
        case Mixtures():
            terms = marginal_log_densities(model.components, points) + np.log(model.weights)[:, None]
            return np.array([log_sum_exp(terms[own]) for own in spans_of(model.counts)])
    assert isinstance(model, Parzen)
    return model.marginal_log_densities(points)


def marginal_distances(normals: Normals, points: Floats) -> tuple[Floats, Floats]:
    """Squared distances and −½ ln|Σ| over each row's finite values. Both are densities × rows."""
    squares, log_determinants = np.empty((2, len(normals), points.shape[1]))
    for j, (whitened, own) in enumerate(marginal_offsets(normals, points)):
        squares[j], log_determinants[j] = np.square(whitened).sum(axis=0), own
    return squares, log_determinants


def marginal_offsets(normals: Normals, points: Floats) -> Iterator[tuple[Floats, Floats]]:
    """For each density, W (x − μ) with every absent value at its likeliest, and −½ ln|Σ| over the others.

    With the precision Λ = WᵀW and the absent features a, the distance is the least that any values of those give, and
    the determinant loses that of Λ_aa. So the work for a row grows only with the number of its gaps.
    """
    absent = ~np.isfinite(points)
    groups = [] if normals.is_diagonal else list(_by_count(absent))
    for centre, factor, whole in zip(normals.centres, normals.factors, normals.log_determinants, strict=True):
        scales = factor if normals.is_diagonal else np.linalg.norm(factor, axis=0)  # units drop out
        offsets = np.where(absent, 0, points - centre[:, None]) * scales[:, None]
        log_determinants = whole - np.log(scales) @ absent
        if not normals.is_diagonal:
            root = factor / scales
            precision = root.T @ root
            pulls = precision @ offsets
            for rows, gaps in groups:
                among = precision[gaps[:, :, None], gaps[:, None, :]]
                offsets[gaps, rows] = -np.linalg.solve(among, pulls[gaps, rows, None])[:, :, 0]
                log_determinants[rows[:, 0]] -= 0.5 * np.linalg.slogdet(among).logabsdet
            offsets = root @ offsets
        yield offsets, log_determinants


def _by_count(absent: Bools) -> Iterator[tuple[Ints, Ints]]:
    """Blocks of rows with equally many gaps: the rows as a column, and each one's absent features."""
    counts = absent.sum(axis=0)
    for count in np.unique(counts[counts > 0]).tolist():
        rows = np.flatnonzero(counts == count)
        for block in row_blocks(len(rows), count * count, least=1):
            yield rows[block, None], absent.T[rows[block]].nonzero()[1].reshape(-1, count)
