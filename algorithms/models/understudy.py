"""A stand-in for a model that cannot score rows with gaps, since it has no marginal densities."""

from __future__ import annotations

from dataclasses import replace

from algorithms.models.average import Average
from algorithms.models.covariance import pooled_covariance
from algorithms.models.linear import Linear
from algorithms.models.model import Model
from algorithms.models.normals import Normals
from algorithms.models.warps import Warped, warped
from algorithms.sampling.sample import WIDE, Sample


def with_marginals(model: Model, sample: Sample) -> Model:
    """The model, or else normal classes with one covariance, which a linear discriminant is exactly."""
    if model.has_marginals:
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
