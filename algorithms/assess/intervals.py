"""95% intervals that stay sensible with few mistakes, and that count a batch of like rows for less than its size."""

from __future__ import annotations

import numpy as np
import scipy

from algorithms.assess.dependence import Clusters, Margins
from algorithms.base.arrays import Floats

TAIL = 0.025
Z = 1.959963984540054  # the normal quantile that leaves TAIL
FEW_MISTAKES = 20  # with about this many, the mistakes themselves start to show how they bunch
FEW_CLUSTERS = 5  # with fewer, the scores say more than the clusters' own scatter can


def share_bounds(means: Floats, rows: Floats, squares: Floats | None = None) -> Floats:
    """Lower and upper bounds (2 × …) on the mean of values from 0 to 1, given also the mean of their squares.

    One more row is imagined at 0 for the lower bound and at 1 for the upper, and a beta distribution is matched to
    the mean. For values that are all 0 or 1 this is exactly Clopper and Pearson's interval.
    """
    extra = np.array([[0.0], [1.0]])
    mean = (rows * means + extra) / (rows + 1)
    variance = ((rows * (means if squares is None else squares) + extra) / (rows + 1) - mean * mean) / (rows + 2)
    varies = (variance > 0) & (mean > 0) & (mean < 1)
    strength = np.where(varies, mean * (1 - mean), 2) / np.where(varies, variance, 1) - 1
    inner = np.where(varies, mean, 0.5)
    bounds = scipy.special.betaincinv(inner * strength, (1 - inner) * strength, np.array([[TAIL], [1 - TAIL]]))
    bounds = np.where(varies, bounds, mean)
    return np.array([np.minimum(bounds[0], means), np.maximum(bounds[1], means)])


def effective_sizes(clusters: Clusters, misses: Floats, class_weights: Floats | None = None) -> Floats:
    """Each class's effective sample size: how many independent parts would say as much about its miss rate.

    `misses` is clusters × classes. `class_weights` (cost × prior) place the boundary among the clusters' margins.
    """
    sizes: Floats = clusters.sizes.sum(axis=0)
    if clusters.cells is None:
        return sizes
    rates = misses.sum(axis=0) / np.where(sizes, sizes, 1)
    count = np.count_nonzero(clusters.sizes, axis=0)
    # The design effect: how much more the rate varies from cluster to cluster than independent parts would let it.
    spread = sizes * rates * (1 - rates)
    between = ((misses - clusters.sizes * rates) ** 2).sum(axis=0) * count / np.maximum(count - 1, 1)
    observed = np.maximum(between / np.where(spread > 1e-9, spread, np.inf), 1)
    least = sizes / (1 + clusters.companions)  # if each group were one part
    say = FEW_MISTAKES / (FEW_MISTAKES + sizes * np.minimum(rates, 1 - rates))
    likeness = np.array([own.likeness for own in clusters.margins] or 0.0)
    effective = sizes
    for _ in range(4):
        implied = 1 + say * clusters.companions * _error_correlation(likeness, share_bounds(rates, effective))
        effective = np.maximum(sizes / np.maximum(observed, implied) / _few_clusters_factor(count), least)
    if class_weights is None:
        return effective
    # Batches can only go wrong together if they lie near enough to the boundary.
    plain = np.maximum(sizes / observed / _few_clusters_factor(np.maximum(count, FEW_CLUSTERS)), least)
    log_weights = np.log(np.maximum(class_weights, 1e-300))
    exposed = [_exposure(own, log_weights[k] - log_weights, count[k]) for k, own in enumerate(clusters.margins)]
    highest = np.minimum(share_bounds(rates, plain)[1] + exposed, 1)
    reachable = Z * Z * highest * (1 - highest) / np.maximum(highest - rates, 1e-12) ** 2  # Wilson's bound, inverted
    return np.asarray(np.maximum(effective, np.minimum(reachable, plain)))


def _few_clusters_factor(count: Floats) -> Floats:
    """Korn and Graubard's factor on a variance that was seen in few clusters. One alone counts as one part."""
    return np.where(count > 1, (scipy.special.stdtrit(np.maximum(count - 1, 1), TAIL) / Z) ** 2, np.inf)


def _error_correlation(likeness: Floats, bounds: Floats) -> Floats:
    """The correlation of two rows' mistakes, if their scores are normal and a mistake is a score past a limit.

    Scores show that groups differ even where no row was misjudged. The rate is the least favourable within bounds.
    """
    rate = np.clip(np.clip(0.5, *bounds), 1e-12, 1 - 1e-12)
    apart = 2 * scipy.special.owens_t(scipy.special.ndtri(rate), np.sqrt((1 - likeness) / (1 + likeness)))
    correlation: Floats = 1 - apart / (rate * (1 - rate))
    return correlation


def _exposure(margins: Margins, advantages: Floats, count: int) -> float:
    """The further share of a class that would cross the boundary, if clusters differ as much as they still may."""
    if count < 2 or not len(margins.values):
        return 1.0
    distances = margins.values + advantages[margins.rivals]
    between = margins.spreads * np.sqrt(margins.likeness + count / len(distances))
    shift = -scipy.special.stdtrit(count - 1, TAIL) / np.sqrt(count)
    widening = np.sqrt((count - 1) / scipy.special.chdtri(count - 1, 1 - TAIL) - 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        crossing = scipy.special.ndtr((shift - np.nan_to_num(distances / between, posinf=1e9, neginf=-1e9)) / widening)
    return max(float(crossing.mean() - (distances < 0).mean()), 0.0)


def risk_bounds(
    clusters: Clusters,
    losses: Floats,
    squares: Floats,
    spans: Floats,
    priors: Floats,
    effective: Floats,
    inflation: float,
) -> Floats:
    """Bounds on Σ_k priors_k × the mean loss of class k, where that class's losses run from 0 to spans_k.

    `losses` are sums (clusters × classes), `squares` each class's mean squared loss, and `effective` its size as in
    `effective_sizes`. If the priors are these parts' own shares, the bounds allow for their being uncertain too.
    """
    sizes = clusters.sizes.sum(axis=0)
    seen, top = sizes > 0, float(priors @ spans)
    if not top:
        return np.zeros(2)
    means = losses.sum(axis=0) / np.where(seen, sizes, 1)
    risk, effective = float(priors @ means), np.where(seen, effective, np.inf)
    centres = np.full(len(means), risk) if np.allclose(priors, sizes / sizes.sum(), rtol=1e-9, atol=0) else means
    variance = float(priors**2 @ ((squares - means**2) / effective) + priors @ (means - centres) ** 2 / sizes.sum())
    if (count := len(losses)) > 1:
        strays = (losses - clusters.sizes * (centres if clusters.mixed else means)) @ (
            priors / np.where(seen, sizes, 1)
        )
        scatter = strays @ strays * count / (count - 1)
        variance = max(variance, float(scatter * _few_clusters_factor(np.array(max(count, FEW_CLUSTERS)))))
    # As Fay and Feuer do, imagine one more mistake of the dearest kind. For equal weights this is Clopper and Pearson.
    mean, variance = risk / top, variance * inflation / top**2
    rows = top / float((priors * spans / effective).max()) / inflation
    rows = min(rows, mean * (1 - mean) / variance) if variance > 0 else rows
    bounds: Floats = top * share_bounds(np.array([mean]), np.array([rows]), np.array([mean**2 + variance * rows]))[:, 0]
    return bounds
