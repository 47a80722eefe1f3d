"""Centres and spreads on a plane: those of the rule's own densities where it has them, else of the rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.models.mixtures import Mixtures
from algorithms.models.normals import Normals
from algorithms.models.warps import Warp, Warped
from algorithms.rules.scorer import Scorer
from algorithms.sampling.moments import moments_of
from workbench.state.views.cloud import Cloud

_TURN = np.linspace(0, 2 * np.pi, 73)
_CIRCLE = np.array([np.cos(_TURN), np.sin(_TURN)])


@dataclass(frozen=True, eq=False)
class Plane:
    """A linear projection to two dimensions: weights · (x − centre)."""

    centre: Floats  # features
    weights: Floats  # 2 × features

    @staticmethod
    def of_features(count: int, x: int, y: int) -> Plane:
        return Plane(np.zeros(count), np.eye(count)[[x, y]])


@dataclass(frozen=True, eq=False)
class Ellipse:
    """A centre and a spread, in the values of the plane."""

    owner: int  # a class
    centre: Floats
    inner: Floats  # 2 × points, at 1σ
    outer: Floats  # at 2σ


def model_ellipses(scorer: Scorer, plane: Plane) -> list[Ellipse] | None:
    """The ellipses of a model's normal components. None if it has none, or says nothing about this plane."""
    model, columns = scorer.model, scorer.columns
    weights, warps = plane.weights[:, list(columns)], list[Warp | None]((None, None))
    if scorer.learnt or np.count_nonzero(weights) != np.count_nonzero(plane.weights):
        return None
    if isinstance(model, Warped):
        if plane.centre.any() or np.count_nonzero(weights) != 2:
            return None
        warps, model = [model.warps[j] for j in weights.argmax(axis=1)], model.inner
    if isinstance(model, Normals):
        normals, owners = model, np.arange(len(model))
    elif isinstance(model, Mixtures):
        normals, owners = model.components, np.asarray(model.owners)
    else:
        return None
    centres = (normals.centres - plane.centre[list(columns)]) @ weights.T
    halves = normals.halves(weights)
    return [
        _ellipse(owner, centre, half @ half.T, warps)
        for owner, centre, half in zip(owners.tolist(), centres, halves, strict=True)
    ]


def row_ellipses(cloud: Cloud) -> list[Ellipse]:
    places, classes = np.delete(cloud.places, cloud.beyond, axis=1), np.delete(cloud.classes, cloud.beyond)
    moments = moments_of(places.T, classes, len(cloud.counts))
    origin, spans = np.array([cloud.x.origin, cloud.y.origin]), np.array([cloud.x.span, cloud.y.span])
    return [
        _ellipse(k, origin + spans * moments.means[k], covariance * spans * spans[:, None], [None, None])
        for k, covariance in enumerate(moments.covariances())
        if cloud.counts[k]
    ]


def _ellipse(owner: int, centre: Floats, covariance: Floats, warps: list[Warp | None]) -> Ellipse:
    sigmas = np.sqrt(np.maximum(covariance.diagonal(), 0))
    correlation = np.clip(covariance[0, 1] / sigmas[0] / sigmas[1], -1, 1) if sigmas.all() else 0.0
    outline = sigmas[:, None] * (np.array([[1, 0], [correlation, np.sqrt(1 - correlation**2)]]) @ _CIRCLE)

    def unwarped(points: Floats) -> Floats:
        return np.array([warp.invert(values) if warp else values for warp, values in zip(warps, points, strict=True)])

    middle = centre[:, None]
    return Ellipse(owner, unwarped(middle)[:, 0], unwarped(middle + outline), unwarped(middle + 2 * outline))
