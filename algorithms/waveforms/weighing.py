"""Linear rules on a pool of measures: a few that are picked one by one, or hundreds that each count a little.

Z is rows × measures, in standard scores. `weights` give each class its say, and sum to one over the rows.
"""

from __future__ import annotations

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.models.linear import Linear
from algorithms.models.warps import Knots, Warped
from algorithms.sampling.sample import Sample
from algorithms.sampling.scoring import tuning_weights

KNOTS = 7
LEAST_STEP = 1e-3  # between knots, of the feature's range
FAR = 100  # ranges of the feature
PENALTIES = np.geomspace(1e-3, 10, 9)  # times the mean square of a row
STEP_PENALTY, SHARING_PENALTY = 0.02, 20.0  # times the variance of one measure
ROUNDS = 15
SHARE_OF_A_COLUMN = 0.05  # an ordinary column counts as much as this share of all the measures


def row_weights(y: Ints, classes: int) -> Floats:
    counts = np.bincount(y, minlength=classes)
    weights: Floats = tuning_weights(counts)[y] / counts[y]
    return weights


def rank_knots(values: Floats) -> Floats:
    """Knots × features: quantiles, moved apart where they tie."""
    quantiles = np.sort(values, axis=0)[np.linspace(0, len(values) - 1, KNOTS).round().astype(int)]
    knots: Floats = quantiles + np.outer(np.arange(KNOTS) - KNOTS // 2, LEAST_STEP * np.ptp(quantiles, axis=0))
    return knots


def ranked(values: Floats, knots: Floats) -> Floats:
    """From 0 at the first knot to `KNOTS` − 1 at the last, so that no long tail outweighs the rest."""
    ranks = np.empty(values.shape[::-1])
    for own, column, xs in zip(ranks, values.T, knots.T, strict=True):
        own[:] = np.interp(column, xs, np.arange(KNOTS))
    return ranks.T


def standardised(values: Floats) -> Floats:
    centred: Floats = values - values.mean(axis=0)
    spreads = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(values))
    centred /= np.where(spreads > 0, spreads, np.inf)
    return centred


def _weighted(values: Floats, weights: Floats) -> Floats:
    centred: Floats = values - weights @ values
    centred *= np.sqrt(weights)[:, None]
    return centred


def stepwise(
    Z: Floats, targets: Floats, weights: Floats, says: Floats, count: int, penalty: float = STEP_PENALTY
) -> list[int]:
    """Measures in the order in which each adds most to a least-squares fit of `targets` (rows × any).

    What each adds is multiplied by its entry of `says`.
    """
    A = _weighted(Z, weights)
    links, rests = A.T @ _weighted(targets, weights), np.einsum("ij,ij->j", A, A) + penalty
    chosen: list[int] = []
    factor = np.zeros((min(count, A.shape[1]), A.shape[1]))  # rows of a Cholesky factor of AᵀA + penalty
    for step in range(len(factor)):
        gains = np.einsum("jk,jk->j", links, links) / rests * says
        gains[chosen] = -1
        chosen.append(j := int((gains >= gains.max() * (1 - 1e-6)).argmax()))
        factor[step] = (A[:, j] @ A - factor[:step, j] @ factor[:step]) / np.sqrt(rests[j])
        links = links - np.outer(factor[step], links[j] / np.sqrt(rests[j]))
        rests = np.maximum(rests - factor[step] ** 2, penalty)
    return chosen


def gathered(Z: Floats, targets: Floats, weights: Floats, count: int) -> list[int]:
    """Measures in batches, each best for what is still unexplained. A heavy penalty lets alike ones share the work."""
    A, Y = _weighted(Z, weights), _weighted(targets, weights)
    chosen: list[int] = []
    residuals, batch = Y, -(-min(count, A.shape[1]) // ROUNDS)
    gram = np.empty((0, 0))
    while room := min(batch, min(count, A.shape[1]) - len(chosen)):
        gains = ((residuals.T @ A) ** 2).sum(axis=0)
        gains = (gains / (gains.max() or 1)).round(9)  # so that rounding breaks no tie
        gains[chosen] = -1
        chosen += np.argsort(-gains, kind="stable")[:room].tolist()
        B = A[:, chosen]
        gram = np.pad(gram, (0, room))
        gram[-room:] = B[:, -room:].T @ B
        gram[:, -room:] = gram[-room:].T
        residuals = Y - B @ np.linalg.solve(gram + SHARING_PENALTY * np.eye(len(chosen)), B.T @ Y)
    return sorted(chosen)


def ridge(Z: Floats, targets: Floats, weights: Floats) -> Floats:
    """Measures × targets: the slopes at the penalty with the least leave-one-out error."""
    A, Y = _weighted(Z, weights), _weighted(targets, weights)
    squares, vectors = np.linalg.eigh(A @ A.T if (is_wide := len(A) < A.shape[1]) else A.T @ A)
    squares, vectors = squares[kept := squares > 1e-10 * squares[-1]], vectors[:, kept]
    U = vectors if is_wide else A @ vectors / np.sqrt(squares)
    parts, leverages = U.T @ Y, U * U

    def error(penalty: float) -> float:
        shares = squares / (squares + penalty)
        return float((((Y - U @ (shares[:, None] * parts)) / (1 - weights - leverages @ shares)[:, None]) ** 2).sum())

    penalty = min(PENALTIES * squares.sum() / len(A), key=error)
    slopes: Floats = A.T @ (U @ (parts / (squares + penalty)[:, None]))
    return slopes


def weighted_sum(sample: Sample, sharpness: float) -> Warped:
    """A ridge rule on the ranks of all the features. `sharpness` turns its scores into log-densities."""
    values, classes = sample.X, len(sample.classes)
    knots, weights = rank_knots(values), row_weights(sample.y, classes)
    ranks, is_ordinary = ranked(values, knots), np.array([each.formula is None for each in sample.descriptions])
    scales = np.where(is_ordinary, np.sqrt(SHARE_OF_A_COLUMN * len(is_ordinary)), 1) / ranks.std(axis=0)
    slopes = ridge(ranks * scales, np.eye(classes)[sample.y], weights) * scales[:, None]
    shares = tuning_weights(sample.counts)
    inner = Linear(weights @ ranks, sharpness * slopes.T, sharpness * shares - np.log(shares))
    # A far knot at each end levels the map off, so that one stray feature cannot outvote the rest.
    reach, ys = FAR * (knots[-1] - knots[0]), np.r_[-1.0, np.arange(KNOTS + 1)]
    return Warped(tuple(Knots(xs, ys) for xs in np.vstack([knots[0] - reach, knots, knots[-1] + reach]).T), inner)
