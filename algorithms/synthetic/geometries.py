"""Problems with one normal density to a class."""

from __future__ import annotations

import math
from typing import Annotated

import numpy as np
from msgspec import Meta

from algorithms.base.options import Options
from algorithms.expressions.features import Feature
from algorithms.synthetic.populations import LogNormal, NormalClasses
from algorithms.synthetic.truth import Truth, plain_truth

Distance = Annotated[
    float,
    Meta(title="Distance", description="Between the class centres, in standard deviations (Mahalanobis).", ge=0, le=20),
]
Features = Annotated[int, Meta(title="Features", description="How many measurements a row has.", ge=1, le=2000)]
Shift = Annotated[
    float, Meta(title="Shift", description="Of the faulty parts' mean, in sigmas of the good parts.", ge=-20, le=20)
]
Spread = Annotated[
    float, Meta(title="Spread", description="The wide class's sigma over the narrow class's.", ge=1, le=20)
]
FaultRate = Annotated[
    float, Meta(title="Fault rate", description="The share of parts that are faulty.", ge=0.001, le=0.999)
]
EVEN = (1, 1)


class OneRootOptions(Options, frozen=True):
    shift: Shift = 3.0
    fault_rate: FaultRate = 0.5

    def truth(self) -> Truth:
        return TwoRootsOptions(shift=self.shift, spread=1, fault_rate=self.fault_rate).truth()


class TwoRootsOptions(Options, frozen=True):
    shift: Shift = 1.0
    spread: Spread = 3.0
    fault_rate: FaultRate = 0.5

    def truth(self) -> Truth:
        nominal, sigma = 5.0, 0.05
        classes = NormalClasses.of(
            [[nominal + self.shift * sigma], [nominal]], np.square([[self.spread * sigma], [sigma]])
        )
        priors = np.array([self.fault_rate, 1 - self.fault_rate])
        return Truth((Feature("U_out", "V"),), ("FAIL", "PASS"), priors, classes)


class NoRootOptions(TwoRootsOptions, frozen=True):
    spread: Spread = 1.5
    fault_rate: FaultRate = 0.8


class SphericalOptions(Options, frozen=True):
    distance: Distance = 3.0
    features: Features = 2

    def truth(self) -> Truth:
        return plain_truth(_two_spheres(self.distance, self.features), self.features, EVEN)


class WideOptions(SphericalOptions, frozen=True):
    distance: Distance = 4.0
    features: Features = 100


def _two_spheres(distance: float, features: int) -> NormalClasses:
    """Two round normal classes, with an equal part of the distance along every feature."""
    return NormalClasses.blobs([np.zeros((1, features)), np.full((1, features), distance / math.sqrt(features))], 1)


class NoiseOptions(Options, frozen=True):
    features: Features = 27

    def truth(self) -> Truth:
        return SphericalOptions(distance=0, features=self.features).truth()


class CorrelatedOptions(Options, frozen=True):
    distance: Distance = 3.0
    correlation: Annotated[
        float, Meta(title="Correlation", description="Between the two features, within a class.", ge=-0.999, le=0.999)
    ] = 0.85

    def truth(self) -> Truth:
        """The centres differ in x1 alone, and yet the best rule needs x2."""
        covariance = [[1, self.correlation], [self.correlation, 1]]
        shift = self.distance * math.sqrt(1 - self.correlation**2)
        return plain_truth(NormalClasses.of([[0.0, 0.0], [shift, 0.0]], [covariance] * 2), 2, EVEN)


class UnequalPriorsOptions(Options, frozen=True):
    distance: Distance = 2.5
    rare_share: Annotated[
        float, Meta(title="Share of B", description="The prior of the rare class.", ge=0.001, le=0.5)
    ] = 0.1

    def truth(self) -> Truth:
        return plain_truth(_two_spheres(self.distance, 2), 2, (1 - self.rare_share, self.rare_share))


class UnequalCovariancesOptions(Options, frozen=True):
    shift: Annotated[
        float, Meta(title="Shift", description="Of the wide class's centre, in sigmas of the narrow.", ge=0, le=20)
    ] = 2.5
    spread: Spread = 3.0

    def truth(self) -> Truth:
        narrow, wide = np.array([[1, 0.5], [0.5, 1]]), self.spread**2 * np.array([[1, -0.3], [-0.3, 1]])
        return plain_truth(NormalClasses.of([[0.0, 0.0], [self.shift, 0.0]], [narrow, wide]), 2, EVEN)


class ManyClassesOptions(Options, frozen=True):
    classes: Annotated[int, Meta(title="Classes", description="How many classes there are.", ge=3, le=26)] = 6
    spacing: Annotated[
        float, Meta(title="Spacing", description="Between neighbouring centres, in typical sigmas.", ge=0, le=20)
    ] = 4.0

    def truth(self) -> Truth:
        """Centres lie like a sunflower's seeds, evenly for any count, and each ellipse has its own tilt."""
        index = np.arange(self.classes)
        turns = index * math.pi * (3 - math.sqrt(5))
        centres = 0.6 * self.spacing * np.sqrt(index + 0.5) * np.array([np.cos(turns), np.sin(turns)])
        axes = np.array([np.cos(turns + index), np.sin(turns + index)]).T
        covariances = 0.5 * np.eye(2) + 1.3 * axes[:, :, None] * axes[:, None, :]
        return plain_truth(NormalClasses.of(centres.T, covariances), 2, [1] * self.classes)


class CollinearOptions(Options, frozen=True):
    distance: Distance = 3.0
    copies: Annotated[int, Meta(title="Copies", description="How many more sensors repeat x1.", ge=1, le=50)] = 6
    jitter: Annotated[
        float, Meta(title="Jitter", description="Each copy's own noise, in sigmas of x1.", ge=1e-6, le=1)
    ] = 0.01

    def truth(self) -> Truth:
        """x1 and x2 are `spherical`. The others are x1 plus a little noise, so they add nothing."""
        features = 2 + self.copies
        mixing = np.diag([1, 1, *[self.jitter] * self.copies])
        mixing[2:, 0] = 1
        centre = mixing[:, :2].sum(axis=1) * self.distance / math.sqrt(2)
        return plain_truth(NormalClasses.of([np.zeros(features), centre], [mixing @ mixing.T] * 2), features, EVEN)


class SkewedOptions(Options, frozen=True):
    distance: Distance = 3.0
    skew: Annotated[
        float, Meta(title="Skew", description="The standard deviation of each feature's logarithm.", ge=0.01, le=3)
    ] = 0.6

    def truth(self) -> Truth:
        step = self.skew * self.distance / math.sqrt(2)
        return plain_truth(LogNormal(NormalClasses.blobs([[[0, 0]], [[step, step]]], self.skew), (0, 1)), 2, EVEN)
