"""Linear scores on standardised features, and how they become a model that gives posteriors and obeys costs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import parallel_map, points_of, row_blocks
from algorithms.base.monitor import Monitor
from algorithms.base.options import Options
from algorithms.models.covariance import GAP_IN_SIGMAS
from algorithms.models.line import Direction, Intervals, Line
from algorithms.models.linear import Linear
from algorithms.models.normals import Normals
from algorithms.sampling.sample import Sample

CALIBRATION_SCORES = 60_000  # classes × rows
NEWTON_STEPS = 30
WEAK_SLOPE = 0.1  # log-odds per standard deviation of a score that says next to nothing


class HyperplaneOptions(Options, frozen=True):
    cut: Annotated[
        Literal["fitted", "plain"],
        Meta(
            title="Cut",
            description="fitted: the threshold on the score is fitted to the rows, and moves with priors and costs. "
            "plain: the hyperplane as it was learnt; with two classes, priors and costs then leave it alone.",
        ),
    ] = "fitted"
    shuffle: Annotated[
        bool,
        Meta(
            title="Shuffle",
            description="Go through the rows in a fixed random order. A file sorted by class learns badly without.",
        ),
    ] = True


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The training rows of the perceptron and of Widrow's rule. Weights act on ((row − centre) × gain, 1).

    Two classes share one row of weights, which is positive for class 1; more have a row each.
    Classes are numbered by their first row, so that no tie depends on their names.
    """

    rows: Floats  # rows × features, in the order of learning
    y: Ints
    centre: Floats
    gain: Floats
    sample: Sample

    @staticmethod
    def of(sample: Sample, shuffle: bool, monitor: Monitor) -> TrainingSet:
        order = sample.shuffled_rows() if shuffle else None
        rows, y = np.empty((len(sample), len(sample.features)), sample.source.dtype), np.empty(len(sample), np.int16)

        def fill(block: slice) -> None:
            chosen = block if order is None else order[block]
            rows[block], y[block] = sample.points(chosen).T, sample.appearance.take(sample.y[chosen])

        parallel_map(fill, row_blocks(*rows.shape), monitor)
        moments = sample.diagonal_moments
        return TrainingSet(rows, y, moments.centre.copy(), 1 / np.sqrt(moments.total()), sample)

    @property
    def outputs(self) -> int:
        return len(self.sample.classes) if len(self.sample.classes) > 2 else 1

    def scores(self, weights: Floats, rows: slice | Ints) -> Floats:
        """Classes × rows. Of two classes, the first always scores zero."""
        return self._linear(weights).log_densities(points_of(self.rows, rows))

    def _linear(self, weights: Floats) -> Linear:
        if len(weights) == 1:
            weights = np.concatenate([np.zeros_like(weights), weights])
        return Linear(self.centre, weights[:, :-1] * self.gain, weights[:, -1].copy())

    def plain(self, weights: Floats) -> Line | Linear:
        """The model of the weights as they stand, for a frame of the replay. Its posteriors are not calibrated."""
        return self._model(weights, 1.0, np.zeros(len(self.sample.classes)), 1.0, fixed=True)

    def fitted(self, weights: Floats, cut: str, monitor: Monitor) -> Line | Linear:
        """The calibrated model: posteriors are a softmax of slope × score + shift. Separated classes stay so."""
        classes, sample = len(self.sample.classes), self.sample
        weights = without_rounding(weights)
        rows, row_weights = self._calibration_rows()
        scores, y = self.scores(weights, rows), self.y[rows]
        slope, spread = _normal_slope(scores, y)
        unit = max(abs(slope), WEAK_SLOPE / spread)
        shifts: Floats = np.zeros(classes)
        if not _leads(scores, y) or (gap := self._gap(weights, monitor)) is None:
            slope, shifts = _logistic(scores, y, row_weights, slope, unit, monitor)
        elif classes == 2:
            shifts[1] = -slope * gap
        if cut == "plain" and len(sample.classes) > 2:
            slope, shifts = max(slope, WEAK_SLOPE / spread), np.zeros(classes)
        return self._model(weights, slope, shifts, spread, fixed=cut == "plain")

    def _calibration_rows(self) -> tuple[slice | Ints, Floats]:
        """Some rows of each class, and how many rows each stands for."""
        classes = len(self.sample.classes)
        most = max(CALIBRATION_SCORES // classes**2, 20)
        if self.sample.counts.max() <= most:
            return slice(None), np.ones(len(self.y))
        recoded = Sample(self.rows, self.y, self.sample.classes, self.sample.features)
        rows = np.concatenate([recoded.rows_of(k, most) for k in range(classes)])
        return rows, np.maximum(self.sample.counts[self.sample.appearance.argsort()] / most, 1)[self.y[rows]]

    def _gap(self, weights: Floats, monitor: Monitor) -> float | None:
        """For two classes the score midway between them, and for more zero; None if some row is on the wrong side."""

        def edges(block: slice) -> tuple[float, float]:
            scores, y = self.scores(weights, block), self.y[block]
            if len(weights) > 1:
                return (-1, 1) if _leads(scores, y) else (1, -1)
            return scores[1].max(where=y == 0, initial=-np.inf), scores[1].min(where=y == 1, initial=np.inf)

        below, above = zip(*parallel_map(edges, row_blocks(*self.rows.shape), monitor), strict=True)
        return float(max(below) + min(above)) / 2 if max(below) < min(above) else None

    def _model(self, weights: Floats, slope: float, shifts: Floats, spread: float, fixed: bool) -> Line | Linear:
        # The softmax holds under the class shares. Taking those out leaves densities, for any priors.
        linear, ranks = self._linear(weights), self.sample.appearance
        shifts = shifts[ranks] - np.log(self.sample.counts)
        if len(weights) > 1:
            return Linear(self.centre, slope * linear.weights[ranks], slope * linear.offsets[ranks] + shifts)
        # t is the distance from the centre in standard deviations, and rises toward the second class.
        length = float(np.linalg.norm(weights[0, :-1])) or 1.0
        sign = 1.0 if ranks[1] else -1.0
        direction = Direction(self.centre, sign * linear.weights[1] / length)
        plane, rise, sigma = -sign * float(linear.offsets[1]) / length, slope * length, spread / length
        # Two normals of one spread have a log-ratio that is linear in t, as the softmax has.
        # A score that says nothing gives both classes one density, and no cut for rounding to place.
        middle, rise = (plane - (shifts[1] - shifts[0]) / rise, rise) if abs(rise * sigma) > 1e-6 else (0.0, 0.0)
        centres = middle + np.array([[-0.5], [0.5]]) * rise * sigma**2
        densities = Normals(centres, np.full((2, 1), 1 / sigma))
        return Line(direction, densities, Intervals((plane,), (0, 1)) if fixed else None)


def without_rounding(weights: Floats) -> Floats:
    """The weights with rounding noise set to zero, so that terms that cancel point nowhere."""
    return np.where(abs(weights) < 1e-12 * max(abs(weights).max(), 1), 0.0, weights)


def _leads(scores: Floats, y: Ints) -> bool:
    """Whether the scores part the classes: for two, with some threshold; for more, as they are."""
    if len(scores) == 2:
        return bool(scores[1, y == 0].max() < scores[1, y == 1].min())
    return bool((scores.argmax(axis=0) == y).all())


def _normal_slope(scores: Floats, y: Ints) -> tuple[float, float]:
    """The slope that is right if the scores are normal, and the spread within classes of a difference of two."""
    classes = len(scores)
    scores = scores - scores.sum(axis=0) / classes
    means = np.array([np.bincount(y, own) for own in scores]) / np.bincount(y)
    lead = 2 * float(means.trace()) / (classes - 1)
    scores -= means[:, y]
    variance = 2 * float(np.vdot(scores, scores)) / (classes - 1) / max(len(y) - classes, 1)
    variance = max(variance, (lead / GAP_IN_SIGMAS) ** 2) or 1.0
    return lead / variance, variance**0.5


def _logistic(
    scores: Floats, y: Ints, row_weights: Floats, slope: float, unit: float, monitor: Monitor
) -> tuple[float, Floats]:
    """The slope and shifts of a logistic calibration, by Newton's method. A weak prior keeps them finite."""
    classes = len(scores)
    scores = (scores - scores.sum(axis=0) / classes) * unit
    totals = np.bincount(y, row_weights)
    wanted = np.append(totals, scores[y, np.arange(len(y))] @ row_weights)
    start = np.append(np.log(totals), slope / unit)
    pull = np.append(np.full(classes, 1e-3), 0.1)

    def loss_and_shares(point: Floats) -> tuple[float, Floats]:
        logits = point[-1] * scores + point[:-1, None]
        peaks = logits.max(axis=0)
        shares = np.exp(logits - peaks)
        sums = shares.sum(axis=0)
        return float(
            (np.log(sums) + peaks) @ row_weights - wanted @ point + pull @ (point - start) ** 2 / 2
        ), shares / sums

    point, (loss, shares) = start, loss_and_shares(start)
    for _ in range(NEWTON_STEPS):
        monitor.check()
        weighted, expected = shares * row_weights, (shares * scores).sum(axis=0)
        gradient = np.append(weighted.sum(axis=1), expected @ row_weights)
        deviations = scores - expected
        hessian = np.diag(gradient + pull)
        hessian[:-1, :-1] -= weighted @ shares.T
        hessian[-1, :-1] = hessian[:-1, -1] = (weighted * deviations).sum(axis=1)
        hessian[-1, -1] = np.vdot(weighted * deviations, deviations) + pull[-1]
        gradient += pull * (point - start) - wanted
        move = np.linalg.solve(hessian, gradient)
        if move @ gradient < 1e-2:  # within a tenth of a standard error
            point = point - move
            break
        while (trial := loss_and_shares(point - move))[0] > loss:
            move /= 2
        point, (loss, shares) = point - move, trial
    return float(point[-1]) * unit, point[:-1]
