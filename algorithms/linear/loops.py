"""The loops that NumPy cannot serve, since each row depends on the one before. Import it on first use: Numba is slow
to load. Each is compiled at its first call and then cached. Callers keep calls short, so that Cancel works.
"""

from __future__ import annotations

import math

import numba
import numpy as np

from algorithms.arrays import Floats, Ints

# Sums may be regrouped, so that they use vector instructions. NaN and infinity keep their meaning.
_compiled = numba.njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract"})

ROUNDING = 1e-12  # of inputs that lie within ±1
LEAST_MEMORY = 0.01  # of what has been known on average about a direction
TILE = 32  # rows
ON_BOUNDARY = 1e-9  # a smaller lead, on standardised features, is a tie


def as_rows(values: Floats) -> Floats:
    """In the one layout that the loops are compiled for: any other would compile them again."""
    rows = np.require(values, np.float64, ["C", "A"]).view()
    rows.flags.writeable = False
    return rows


@_compiled
def widrow_hoff(
    rows: Floats, errors: Floats, centre: Floats, gain: Floats, bias: float, weights: Floats, step: float, cap: float
) -> None:
    """a ← a + h Δ x, with x = ((row − centre) × gain, bias) and h = min(step, cap / |x|²).

    `errors` holds the targets, and is left holding each Δ.
    """
    n = len(centre)
    for i in range(len(rows)):
        answer, energy = weights[n] * bias, bias * bias
        for j in range(n):
            x = (rows[i, j] - centre[j]) * gain[j]
            answer += weights[j] * x
            energy += x * x
        errors[i] -= answer
        if step > 0 and energy > 0:
            move = errors[i] * (step if step * energy <= cap else cap / energy)
            weights[n] += move * bias
            for j in range(n):
                weights[j] += move * ((rows[i, j] - centre[j]) * gain[j])


@_compiled
def givens(rows: Floats, upper: Floats, known: Floats, totals: Floats, seen: int, forgetting: float) -> None:
    """Q ← λQ + x xᵀ on the factors of Q = Uᵀ D U, by Gentleman's rotations, which need no square roots.

    `upper` is U above its unit diagonal and `known` is D. The last column is the target, and the rotations leave Δ
    in it. Forgetting stops at a floor: otherwise an idle input would let D decay until noise threw the weights about.
    """
    # Unsigned indices spare a check for negative ones. Rows go through each column a few at a time: their
    # rotations do not wait for one another, as those along one row do.
    n, one = np.uint64(len(known)), np.uint64(1)
    weights = np.ones(len(rows))
    for start in range(0, len(rows), TILE):
        for j in range(n):
            d, total = known[j], totals[j]
            floor, least = (LEAST_MEMORY, ROUNDING) if j + one < n else (0.0, 0.0)  # the target needs neither
            for i in range(np.uint64(start), np.uint64(min(start + TILE, len(rows)))):
                if forgetting < 1:
                    total += d
                    d = max(forgetting * d, floor * total / (seen + i + 1))
                x = rows[i, j]
                if abs(x) > least:
                    before, d = d, d + weights[i] * x * x
                    inverse = 1 / d
                    keep, take = before * inverse, weights[i] * x * inverse
                    weights[i] *= keep
                    for k in range(j + one, n):
                        old, other = upper[j, k], rows[i, k]
                        upper[j, k] = keep * old + take * other
                        rows[i, k] = other - x * old
            known[j], totals[j] = d, total


@_compiled
def corrections(
    rows: Floats,
    y: Ints,
    centre: Floats,
    gain: Floats,
    judge: Floats,
    weights: Floats,
    dated: Floats,
    start: int,
    stop: int,
) -> tuple[int, int, float]:
    """Visits `start` to `stop` of a round and round the rows. Each row that `judge` gets wrong is added to `weights`.

    Two classes share one row of weights; more have one each. `dated` sums the corrections times their visits.
    It returns the number of mistakes, the visit of the last, and the least lead of a true class over its rival.
    """
    n, single = len(centre), len(judge) == 1
    mistakes, last, least = 0, -1, math.inf
    i = start % len(rows)
    for visit in range(start, stop):
        own, rival, own_score, rival_score = y[i], 0, 0.0, -math.inf
        for k in range(len(judge)):
            score = judge[k, n]
            for j in range(n):
                score += judge[k, j] * ((rows[i, j] - centre[j]) * gain[j])
            if single:
                own_score, rival_score = score * (2 * own - 1), 0.0
            elif k == own:
                own_score = score
            elif score > rival_score + ON_BOUNDARY:
                rival, rival_score = k, score
        least = min(least, own_score - rival_score)
        if own_score - rival_score <= ON_BOUNDARY:
            mistakes, last = mistakes + 1, visit
            k, sign = (0, 2.0 * own - 1) if single else (own, 1.0)
            for _ in range(1 if single else 2):
                weights[k, n] += sign
                dated[k, n] += sign * visit
                for j in range(n):
                    x = sign * ((rows[i, j] - centre[j]) * gain[j])
                    weights[k, j] += x
                    dated[k, j] += x * visit
                k, sign = rival, -1.0
        i = i + 1 if i + 1 < len(rows) else 0
    return mistakes, last, least
