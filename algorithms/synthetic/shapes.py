"""Problems in the plane that one normal density to a class does not describe."""

from __future__ import annotations

import math
from typing import Annotated

import numpy as np
from msgspec import Meta

from algorithms.base.arrays import Floats
from algorithms.base.options import Options
from algorithms.models.normals import Normals
from algorithms.synthetic.geometries import EVEN, Distance
from algorithms.synthetic.populations import NormalClasses, SplitCloud
from algorithms.synthetic.truth import Truth, plain_truth

Blur = Annotated[
    float, Meta(title="Noise", description="The standard deviation of the scatter round the shape.", ge=0.1, le=3)
]
BEAD_SPACING = 1.5  # in sigmas; a row of normals this close has a ripple of 0.03%
ACROSS = np.array([0.8, 0.6])  # a slanted cut, so that neither feature is enough alone


class ClusterOptions(Options, frozen=True):
    spread: Annotated[float, Meta(title="Spread", description="Scales the width of every cluster.", ge=0.1, le=5)] = 1.0

    def truth(self) -> Truth:
        weights, x1, x2, sigma1, sigma2, correlations = np.array(
            [
                [0.45, -3.0, 0.0, 0.8, 1.3, 0.4],
                [0.35, 2.0, 3.0, 1.3, 0.7, -0.3],
                [0.20, 3.0, -3.0, 0.7, 0.7, 0.0],
                [0.65, 0.5, -0.3, 1.3, 1.0, 0.5],
                [0.35, -2.0, 4.0, 0.8, 0.8, 0.0],
            ]
        ).T
        cross = correlations * sigma1 * sigma2
        covariances = self.spread**2 * np.array([[sigma1**2, cross], [cross, sigma2**2]]).T
        return plain_truth(NormalClasses(Normals.of(np.column_stack([x1, x2]), covariances), weights, (3, 2)), 2, EVEN)


class XorOptions(Options, frozen=True):
    noise: Blur = 0.5

    def truth(self) -> Truth:
        return plain_truth(NormalClasses.blobs([[[-1, -1], [1, 1]], [[-1, 1], [1, -1]]], self.noise), 2, EVEN)


class RingsOptions(Options, frozen=True):
    noise: Blur = 0.25

    def truth(self) -> Truth:
        circles = [_arc(radius, 2 * math.pi, self.noise) for radius in (1, 2)]
        return plain_truth(NormalClasses.blobs(circles, self.noise), 2, EVEN)


class MoonsOptions(Options, frozen=True):
    noise: Blur = 0.2

    def truth(self) -> Truth:
        upper = _arc(1, math.pi, self.noise)
        return plain_truth(NormalClasses.blobs([upper, np.array([1, 0.5]) - upper], self.noise), 2, EVEN)


def _arc(radius: float, angle: float, sigma: float) -> Floats:
    """Centres along an arc, so close that their blobs merge. As a mixture, the band has an exact density."""
    beads = max(math.ceil(radius * angle / (BEAD_SPACING * sigma)), 8)
    angles = (np.arange(beads) + 0.5) * angle / beads
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles)])


class SeparableOptions(Options, frozen=True):
    margin: Annotated[
        float, Meta(title="Margin", description="The width of the empty band between the halves.", ge=0, le=10)
    ] = 0.5

    def truth(self) -> Truth:
        return NotSeparableOptions(margin=self.margin, strays=0).truth()


class NotSeparableOptions(SeparableOptions, frozen=True):
    strays: Annotated[
        float, Meta(title="Strays", description="The share of each class that lies on the wrong side.", ge=0, le=0.5)
    ] = 0.05

    def truth(self) -> Truth:
        return plain_truth(SplitCloud(ACROSS, self.margin, self.strays), 2, EVEN)


class ContaminatedOptions(Options, frozen=True):
    distance: Distance = 3.0
    share: Annotated[
        float, Meta(title="Wild share", description="ε, the share of rows that are wild readings.", ge=0.001, le=0.45)
    ] = 0.03
    reach: Annotated[
        float, Meta(title="Reach", description="The wild readings' sigma over the sound ones'.", ge=1, le=1000)
    ] = 20.0

    def truth(self) -> Truth:
        """Tukey's (1 − ε) N(μ, I) + ε N(μ, reach² I) for each class."""
        centres = np.repeat([[0, 0], self.distance * ACROSS], 2, axis=0)
        variances = np.tile([[1.0], [self.reach**2]], (2, 2))
        weights = np.tile([1 - self.share, self.share], 2)
        return plain_truth(NormalClasses(Normals.of(centres, variances), weights, (2, 2)), 2, EVEN)
