"""The 95% interval of a prediction. It widens where the noise does, and away from the training rows."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np
import scipy

from algorithms.base.arrays import Floats

COVERAGE = 0.95
EMPIRICAL_ROWS = 60  # with this many residuals, their own quantile counts as much as Student's
MOST_DRIVERS = 4
ORIGINS = (-1.0, -0.3, 0.0, 0.25, 0.5, 0.75, 1.0, 1.3, 2.0)  # where the noise is least, in ranges from the low end
GROWTHS = (1.0, 2.0, 4.0, 8.0, 20.0, 60.0)  # of the noise over one range, in units of its least
EVIDENCE = 16.0  # the deviance that a growing noise must gain over a steady one
TAIL_FREEDOM = 6  # the noise is fitted as Student's t, so that a few large errors do not shape it


@dataclass(frozen=True)
class Noise:
    """The measurement noise, which may grow along one value v: the prediction, or else feature number `driver`.

    Its variance is floor² + (slope × (v − origin))².
    """

    floor: float
    slope: float = 0.0
    origin: float = 0.0
    driver: int | None = None

    def variances(self, points: Floats, predictions: Floats) -> Floats:
        v = predictions if self.driver is None else points[self.driver]
        return self.floor * self.floor + np.square(self.slope * (v - self.origin))


@dataclass(frozen=True)
class Remoteness:
    """How a network's error grows away from its centres.

    Its variance is near² × d + (far × max(d − usual, 0))², where d is 1 − the row's highest bump.
    """

    near: float
    far: float
    usual: float

    def variances(self, d: Floats) -> Floats:
        variances: Floats = self.near**2 * d + (self.far * np.maximum(d - self.usual, 0)) ** 2
        return variances


@dataclass(frozen=True)
class Band:
    """A prediction interval: the prediction ± multiplier × √(the noise's variance + the model's own)."""

    multiplier: float
    noise: Noise
    remoteness: Remoteness | None = None  # of a network. A polynomial's variance follows from its coefficients'.


def steady_band(sigma: float, freedom: float) -> Band:
    """The textbook's, for normal noise of one size."""
    return Band(float(scipy.special.stdtrit(max(freedom, 1), (1 + COVERAGE) / 2)), Noise(sigma))


def calibrated_band(
    residuals: Floats, points: Floats, predictions: Floats, freedom: float, remoteness: Floats | None = None
) -> Band:
    """From held-out residuals, their rows (features × rows) and predictions. `remoteness` is a network's d."""
    size = float(abs(residuals).max())
    if not size:
        return Band(0.0, Noise(0.0))
    squares = (residuals / size) ** 2
    noise, near = _noise_shape(squares, points, predictions, remoteness)
    shapes = noise.variances(points, predictions) + (0 if remoteness is None else near**2 * remoteness)
    ratios = np.sqrt(squares / shapes)
    typical = math.sqrt(np.mean(ratios * ratios))
    student = steady_band(1, freedom).multiplier
    rank = math.ceil(COVERAGE * (len(ratios) + 1))
    say = len(ratios) / (len(ratios) + EMPIRICAL_ROWS) * (rank < len(ratios))
    multiplier = (1 - say) * student + say * float(np.sort(ratios)[min(rank, len(ratios)) - 1]) / typical
    unit = size * typical
    noise = replace(noise, floor=unit, slope=unit * noise.slope)
    if remoteness is None:
        return Band(multiplier, noise)
    usual = min(float(np.quantile(remoteness, 0.99)), 0.9)
    return Band(multiplier, noise, Remoteness(unit * near, float(predictions.std()) / (1 - usual), usual))


def _noise_shape(
    squares: Floats, points: Floats, predictions: Floats, remoteness: Floats | None
) -> tuple[Noise, float]:
    """The noise with a floor of 1, and the `near` of a network, under which the squared residuals are likeliest."""
    base, near = np.ones(len(squares)), 0.0
    if remoteness is not None and remoteness.any():
        nears = np.array([0, 0.5, 1, 2, 4]) / math.sqrt(remoteness.mean())
        near = float(nears[_deviances(squares, 1 + np.outer(nears**2, remoteness)).argmin()])
        base += near**2 * remoteness
    best, least = Noise(1.0), float(_deviances(squares, base[None])[0]) - EVIDENCE
    grid = np.array(list(itertools.product(ORIGINS, GROWTHS)))
    for driver in (None, *_likely_drivers(squares, points)):
        values = predictions if driver is None else points[driver]
        if not (span := float(np.ptp(values))):
            continue
        places = (values - values.min()) / span
        deviances = _deviances(squares, base + (grid[:, 1:] * (places - grid[:, :1])) ** 2)
        if deviances.min() < least - 1:  # of drivers that say the same, the first
            origin, growth = grid[deviances.argmin()].tolist()
            best, least = Noise(1.0, growth / span, float(values.min()) + origin * span, driver), float(deviances.min())
    return best, near


def _likely_drivers(squares: Floats, points: Floats) -> list[int]:
    """The features that the size of the residuals follows most, in a line or a bowl."""
    sizes = np.sqrt(squares) - np.sqrt(squares).mean()
    sigmas = points.std(axis=1, keepdims=True)
    z = (points - points.mean(axis=1, keepdims=True)) / np.where(sigmas, sigmas, 1)
    strengths = np.maximum(abs(z @ sizes), abs(abs(z) @ sizes))
    return sorted(np.argsort(-strengths, kind="stable")[:MOST_DRIVERS].tolist())


def _deviances(squares: Floats, shapes: Floats) -> Floats:
    """For each row of `shapes`, which are variances up to a factor, −2 ln likelihood at the best factor."""
    ratios = squares / shapes
    scales = ratios.mean(axis=1, keepdims=True)
    for _ in range(3):
        scales = ((TAIL_FREEDOM + 1) * ratios / (TAIL_FREEDOM + ratios / scales)).mean(axis=1, keepdims=True)
    terms = np.log(shapes * scales) + (TAIL_FREEDOM + 1) * np.log1p(ratios / (TAIL_FREEDOM * scales))
    deviances: Floats = terms.sum(axis=1)
    return deviances
