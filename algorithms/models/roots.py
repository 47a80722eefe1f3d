"""Where weighted normal densities cross on a line, and who wins between the crossings."""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from algorithms.base.errors import InputError

_Class = tuple[float, float, float]  # mean, sigma, weight
_Cut = tuple[list[float], list[int | None]]


@dataclass(frozen=True)
class NormalThreshold:
    """The limits between normal classes on a line, who wins between them, and the risk."""

    roots: tuple[float, ...]  # increasing; a double root stands once, with the same winner on both sides
    winners: tuple[int | None, ...]  # a class index per interval, left to right; None where classes tie
    risk: float  # Σ weight × the share of that class that lies in the others' intervals


def normal_threshold(
    means: Sequence[float], sigmas: Sequence[float], weights: Sequence[float] | None = None
) -> NormalThreshold:
    """The Bayes rule for normal classes on a line. A weight is cost × prior; by default all are equal."""
    weights = [1 / max(len(means), 1)] * len(means) if weights is None else weights
    if not len(means) == len(sigmas) == len(weights) >= 2:
        raise InputError("Give a mean, a sigma and a weight for each of two or more classes.")
    classes = [(float(m), float(s), float(w)) for m, s, w in zip(means, sigmas, weights, strict=True)]
    if not all(math.isfinite(m) and 0 < s < math.inf and 0 <= w < math.inf for m, s, w in classes):
        raise InputError("Means must be finite, sigmas above zero, and weights zero or more.")
    roots, winners = _crossings(classes, 0, 1) if len(classes) == 2 else _envelope(classes)
    risk = math.fsum(
        weight * normal_mass(low, high, mean, sigma)
        for (low, high), winner in zip(itertools.pairwise([-math.inf, *roots, math.inf]), winners, strict=True)
        for k, (mean, sigma, weight) in enumerate(classes)
        if k != winner
    )
    twins = {k for k, own in enumerate(classes) if classes.count(own) > 1}
    return NormalThreshold(tuple(roots), tuple(None if k in twins else k for k in winners), risk)


def normal_mass(low: float, high: float, mean: float, sigma: float) -> float:
    """The share of N(mean, sigma²) between low and high, taken so that tiny masses keep their digits."""
    width, low, high = (high - low) / sigma, (low - mean) / sigma, (high - mean) / sigma
    if width < 1e-6:
        return width * math.exp(-(low + high) * (low + high) / 8) / math.sqrt(2 * math.pi)
    if low < 0 < high:
        return 0.5 * (math.erf(high / math.sqrt(2)) - math.erf(low / math.sqrt(2)))
    if high <= 0:
        low, high = -high, -low
    return 0.5 * (math.erfc(low / math.sqrt(2)) - math.erfc(high / math.sqrt(2)))


def _crossings(classes: list[_Class], i: int, j: int) -> _Cut:
    """Where the weighted densities of classes i and j cross, and the winner of each interval.

    With u in sigmas of the narrower class, (1−ρ²) u² + 2ρd u − (d² + 2L) = 0. Here ρ = s₁/s₂, d = (m₂−m₁)/s₂, and L is
    the log of the ratio of the weighted peaks.
    """
    narrow, wide = (i, j) if classes[i][1] <= classes[j][1] else (j, i)
    (m1, s1, w1), (m2, s2, w2) = classes[narrow], classes[wide]
    if w1 == 0 or w2 == 0 or (s1 == s2 and m1 == m2):
        return [], [narrow if w1 >= w2 else wide]
    ratio, d = s1 / s2, (m2 - m1) / s2
    log_peaks = math.log(w1 / w2) + math.log1p((s2 - s1) / s1)
    a = (s2 - s1) / s2 * (1 + ratio)
    discriminant = d * d + 2 * a * log_peaks
    if a == 0:
        return [m1 + s1 * (d / 2 + log_peaks / d)], [narrow, wide] if d > 0 else [wide, narrow]
    if discriminant < 0:
        return [], [wide]
    if discriminant == 0:
        return [m1 - s1 * ratio * d / a], [wide, wide]
    # The two terms of q have one sign, so nothing cancels: as a → 0 one root stays and the other leaves.
    q = -(ratio * d + math.copysign(math.sqrt(discriminant), d))
    return sorted(m1 + s1 * u for u in (q / a, -(d * d + 2 * log_peaks) / q)), [wide, narrow, wide]


def _envelope(classes: list[_Class]) -> _Cut:
    """The crossings of three or more classes: from the left, the lead passes to whichever overtakes first."""
    roots: list[float] = []
    winners: list[int | None] = [leader := 0]
    position, beaten_here = -math.inf, {0}
    while True:
        overtaken_at, successor = min(
            (_overtakes(classes, k, leader, position, k in beaten_here), k) for k in range(len(classes)) if k != leader
        )
        if overtaken_at == math.inf:
            return roots, winners
        if overtaken_at > position:
            roots.append(overtaken_at)
            winners.append(successor)
            position, beaten_here = overtaken_at, {leader}
        winners[-1] = leader = successor
        beaten_here.add(leader)


def _overtakes(classes: list[_Class], rival: int, leader: int, position: float, only_later: bool) -> float:
    roots, winners = _crossings(classes, leader, rival)
    starts = [-math.inf, *roots]
    first = bisect.bisect_right(roots, position) + only_later
    return next((max(starts[i], position) for i in range(first, len(starts)) if winners[i] == rival), math.inf)
