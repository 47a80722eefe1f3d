"""The loops that NumPy cannot serve, since each row depends on the one before. Import it on first use: Numba is slow
to load. Each is compiled at its first call and then cached. Callers keep calls short, so that Cancel works.
"""

from __future__ import annotations

import math

import numba
import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.compiling import compiled

_inlined = numba.njit(inline="always")

ROUNDING = 1e-12  # of inputs that lie within ±1
LEAST_MEMORY = 0.01  # of what has been known on average about a direction
TILE = 32  # rows
ON_BOUNDARY = 1e-9  # a smaller lead, on standardised features, is a tie


def as_rows(values: Floats) -> Floats:
    """The array in the one layout that the loops are compiled for: any other would compile them again."""
    rows = np.require(values, None, ["C", "A"]).view()
    rows.flags.writeable = False
    return rows


@compiled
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


@compiled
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


@compiled
def corrections(
    rows: Floats,
    y: Ints,
    centre: Floats,
    gain: Floats,
    judge: Floats,
    sums: Floats,
    online: bool,
    start: int,
    stop: int,
) -> tuple[int, int, float]:
    """The perceptron's visits `start` to `stop`, cycling through the rows. Each mistake of `judge` goes into `sums`.

    Two classes share one row of weights; more have one each. `sums` holds the weights, and the corrections times
    their visits; it is empty for a mere count. `online` says that `judge` is those very weights.
    It returns the number of mistakes, the visit of the last, and the least lead of a true class over its rival.
    """
    n, single = len(centre), len(judge) == 1
    slopes = np.empty(judge.shape)
    for k in range(len(judge)):
        _unscale(judge, k, gain, slopes)
    mistakes, last, least = 0, -1, math.inf
    for lap in range(start - start % len(rows), stop, len(rows)):
        for i in range(np.uint64(max(start - lap, 0)), np.uint64(min(stop - lap, len(rows)))):
            own, rival = y[i], 0
            if single:
                lead = (2 * own - 1) * _score(rows, i, centre, slopes, 0)
            else:
                lead, rival = _lead(rows, i, centre, slopes, own)
            least = min(least, lead)
            if lead > ON_BOUNDARY:
                continue
            mistakes, last = mistakes + 1, int(lap + np.int64(i))
            k, sign = (0, 2.0 * own - 1) if single else (own, 1.0)
            for _ in range(0 if not len(sums) else 1 if single else 2):
                sums[0, k, n] += sign
                sums[1, k, n] += sign * last
                for j in range(n):
                    x = sign * ((rows[i, j] - centre[j]) * gain[j])
                    sums[0, k, j] += x
                    sums[1, k, j] += x * last
                if online:
                    _unscale(judge, k, gain, slopes)
                k, sign = rival, -1.0
    return mistakes, last, least


@_inlined
def _unscale(weights: Floats, k: int, gain: Floats, slopes: Floats) -> None:
    """Weights per unit of each feature, which save scaling every row. A loop compiles far sooner than a slice."""
    slopes[k, len(gain)] = weights[k, len(gain)]
    for j in range(len(gain)):
        slopes[k, j] = weights[k, j] * gain[j]


@_inlined
def _score(rows: Floats, i: int, centre: Floats, slopes: Floats, k: int) -> float:
    score: float = slopes[k, len(centre)]
    for j in range(len(centre)):
        score += slopes[k, j] * (rows[i, j] - centre[j])
    return score


@_inlined
def _lead(rows: Floats, i: int, centre: Floats, slopes: Floats, own: int) -> tuple[float, int]:
    """The margin of row i's own class over its nearest rival, and which class that is."""
    rival, own_score, rival_score = 0, 0.0, -math.inf
    for k in range(len(slopes)):
        score = _score(rows, i, centre, slopes, k)
        # Choices, and not branches: the processor cannot foresee them.
        is_rival = (k != own) & (score > rival_score + ON_BOUNDARY)
        own_score = score if k == own else own_score
        rival = k if is_rival else rival
        rival_score = score if is_rival else rival_score
    return own_score - rival_score, rival
