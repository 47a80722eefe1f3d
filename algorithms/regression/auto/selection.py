"""Stepwise selection of terms by BIC. It works on the triangular factor, so its cost does not grow with the rows."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from algorithms.base.arrays import Floats, Ints

MOST_AT_ONCE = 3  # terms that one step may add
DEPENDENT = 1e-9  # a term with less than this share of its length to itself follows from those chosen


def stepwise(
    columns: Floats,
    target: Floats,
    rows: int,
    groups: Sequence[tuple[int, ...]],
    prices: Mapping[int, float],
    most: int,
    rounding: float,
) -> list[int]:
    """The columns that earn their `prices` in deviance, in their order of entry.

    `columns` and `target` are columns of one triangular factor, without the constant. Each of `groups` is a column
    with all that it needs beside it, itself last. A residual shorter than `rounding` counts as none.
    """
    chosen: list[int] = []
    lengths = np.linalg.norm(columns, axis=0)
    left, residual = columns / np.where(lengths, lengths, 1), target.copy()
    while len(chosen) < min(most, rows - 3) and residual @ residual > rounding**2:
        steps = {new for group in groups if 0 < len(new := tuple(j for j in group if j not in chosen)) <= MOST_AT_ONCE}
        profit, best = 0.0, tuple[int, ...]()
        for size in range(1, min(MOST_AT_ONCE, rows - 3 - len(chosen)) + 1):
            if same := sorted(step for step in steps if len(step) == size):
                remaining = _remaining(left, residual, np.array(same)) + rounding**2
                gains = (rows - len(chosen) - size - 2) * np.log((residual @ residual + rounding**2) / remaining)
                profits = (gains - [sum(prices[j] for j in step) for step in same]).round(6)
                if profits.max() > profit:
                    profit, best = float(profits.max()), same[profits.argmax()]
        if not best:
            break
        for j in best:
            axis = left[:, j] / np.linalg.norm(left[:, j])
            for _ in range(2):  # twice, for accuracy
                left -= np.outer(axis, axis @ left)
                residual -= axis * (axis @ residual)
        chosen += best
    return _pruned(columns, target, rows, chosen, groups, prices, rounding)


def triangle_of(matrix: Floats) -> Floats:
    """The R of its QR decomposition."""
    return np.asarray(np.linalg.qr(matrix, "r"))


def _remaining(left: Floats, residual: Floats, steps: Ints) -> Floats:
    """The squared residual after each step (steps × columns), or all of it if the step adds a dependent column."""
    axes, triangles = np.linalg.qr(left[:, steps].transpose(1, 0, 2))
    rests = residual - np.matvec(axes, residual @ axes)
    sound = (abs(triangles.diagonal(axis1=1, axis2=2)) > DEPENDENT).all(axis=1) & (len(left) >= steps.shape[1])
    return np.where(sound, np.vecdot(rests, rests), residual @ residual)


def _pruned(
    columns: Floats,
    target: Floats,
    rows: int,
    chosen: list[int],
    groups: Sequence[tuple[int, ...]],
    prices: Mapping[int, float],
    rounding: float,
) -> list[int]:
    """Without the columns that later ones have made idle."""
    needs = {group[-1]: group[:-1] for group in groups}
    while len(chosen) > 1:
        triangle = triangle_of(np.column_stack([columns[:, chosen], target]))
        inverse = np.linalg.inv(triangle[: len(chosen), :-1])
        squares = float(np.sum(triangle[len(chosen) :, -1] ** 2)) + rounding**2
        rises = (inverse @ triangle[: len(chosen), -1]) ** 2 / np.vecdot(inverse, inverse)
        profits = (rows - len(chosen) - 2) * np.log1p(rises / squares) - [prices[j] for j in chosen]
        needed = {j for each in chosen for j in needs[each]}
        profits[[j in needed for j in chosen]] = math.inf
        if profits.min() > 0:
            break
        del chosen[int(profits.argmin())]
    return chosen
