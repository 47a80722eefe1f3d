"""What a finite training sample costs the linear discriminant, by the Kolmogorov–Deev asymptotics."""

from __future__ import annotations

import math

from algorithms.models.roots import normal_mass


def kolmogorov_deev(
    distance: float, features: int, counts: tuple[int, int], weights: tuple[float, float] = (0.5, 0.5)
) -> float:
    """The expected risk of `lda` on two normal classes with one covariance, at this Mahalanobis distance.

    `counts` are the training rows of each class, and a weight is cost × prior. The result is NaN where the
    pooled covariance would be singular. With m rows of each class and equal weights it comes down to
    Φ(−(r/2) / √((1 + 2n/(m r²)) (1 + n/(2m−n)))).
    """
    first, second = counts
    rows = first + second
    if rows - 2 < features:
        return math.nan
    if min(weights) == 0:
        return 0.0
    # The fitted log-ratio of the densities is nearly normal in each class. Inverting an estimated covariance
    # inflates it, and the noise of the estimated centres adds to its variance and favours the larger class.
    inflation = rows / (rows - features)
    sigma = math.sqrt(inflation**3 * (distance**2 + features / first + features / second))
    bias = features / second - features / first
    cut = math.log(weights[1]) - math.log(weights[0])
    first_missed = normal_mass(-math.inf, cut, inflation * (bias + distance**2) / 2, sigma)
    second_missed = normal_mass(cut, math.inf, inflation * (bias - distance**2) / 2, sigma)
    return weights[0] * first_missed + weights[1] * second_missed
