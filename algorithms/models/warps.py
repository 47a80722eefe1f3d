"""Increasing maps of single features, which tame skew and heavy tails before a model sees them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.models.model import Model


@dataclass(frozen=True)
class Asinh:
    """asinh((x − centre) / scale): straight near the centre and logarithmic far from it."""

    centre: float
    scale: float

    def __call__(self, values: Floats) -> Floats:
        return np.arcsinh((values - self.centre) / self.scale)

    def invert(self, warped: Floats) -> Floats:
        return np.sinh(warped) * self.scale + self.centre

    @property
    def size(self) -> int:
        return 2


@dataclass(frozen=True, eq=False)
class Knots:
    """Straight between knots, and beyond them at the slope from the first knot to the last."""

    xs: Floats  # strictly increasing, at least two
    ys: Floats  # likewise

    def __call__(self, values: Floats) -> Floats:
        xs, ys = self.xs, self.ys
        beyond = values - np.clip(values, xs[0], xs[-1])
        warped: Floats = np.interp(values, xs, ys) + beyond * ((ys[-1] - ys[0]) / (xs[-1] - xs[0]))
        return warped

    def invert(self, warped: Floats) -> Floats:
        return Knots(self.ys, self.xs)(warped)

    @property
    def size(self) -> int:
        return 2 * len(self.xs)


Warp = Asinh | Knots


@dataclass(frozen=True, eq=False)
class Warped(Model):
    """A model of warped features. The Jacobian is the same for every class, so it is left out."""

    warps: tuple[Warp | None, ...]  # one per feature
    inner: Model

    def log_densities(self, points: Floats) -> Floats:
        return self.inner.log_densities(warped(points, self.warps))

    @property
    def has_marginals(self) -> bool:
        return self.inner.has_marginals

    def marginal_log_densities(self, points: Floats) -> Floats:
        return self.inner.marginal_log_densities(warped(points, self.warps))

    @property
    def size(self) -> int:
        return self.inner.size + sum(warp.size for warp in self.warps if warp)


def warped(points: Floats, warps: tuple[Warp | None, ...]) -> Floats:
    return np.array([warp(values) if warp else values for warp, values in zip(warps, points, strict=True)])
