"""Measurements whose normal level is set by a category, as where each variant has its own nominal value."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from algorithms.base.arrays import Ints
from algorithms.checklist.quantities import Level, Quantity, QuantityForm, SearchRows, centre_and_spread
from algorithms.expressions.tree import GAP

MOST_VARIANTS = 40
LEAST_ROWS = 3  # of a variant, for it to have a level of its own
LEAST_SHARE = 0.1  # of a measurement's variance, that the variants must explain
LEAST_F = 5.0  # the ratio of the variances between and within variants


def by_variant(readings: SearchRows) -> dict[int, tuple[Quantity, float]]:
    """For each measurement that a category sets, its deviation from the level, and the share of variance explained."""
    found: dict[int, tuple[Quantity, float]] = {}
    rows = readings.ordinary
    for text, seen in readings.seen.items():
        if not 1 < len(seen) <= MOST_VARIANTS:
            continue
        codes = np.nan_to_num(readings.points[text], nan=GAP)
        members = (codes[rows, None] == np.array(seen)).astype(float)
        scores = readings.scores[readings.measurements][:, rows]
        scores -= scores.mean(axis=1, keepdims=True)
        between = (scores @ members) ** 2 @ (1 / np.maximum(members.sum(axis=0), 1))
        shares = between / np.maximum((scores * scores).sum(axis=1), 1e-9)
        beyond_chance = shares * (len(rows) - len(seen)) > LEAST_F * (1 - shares) * (len(seen) + 1)
        for j, share, clear in zip(readings.measurements, shares.tolist(), beyond_chance, strict=True):
            if clear and share > (found[j][1] if j in found else LEAST_SHARE):
                levels = _levels(readings, j, [np.flatnonzero(codes == k) for k in seen], seen)
                found[j] = Quantity(QuantityForm.BY_VARIANT, (j, text), levels=levels), share
    return found


def scalings(deviation: Quantity) -> list[Quantity]:
    """The deviation in the measurement's unit, in each variant's own spread, and as a share of its level."""
    levels = deviation.levels
    scales = [[level.spread for level in levels]]
    if all(level.centre > 0 for level in levels) or all(level.centre < 0 for level in levels):
        scales.append([abs(level.centre) for level in levels])
    rescaled = (tuple(replace(level, scale=s) for level, s in zip(levels, own, strict=True)) for own in scales)
    return [deviation, *(replace(deviation, levels=own) for own in rescaled)]


def _levels(readings: SearchRows, column: int, members: list[Ints], seen: list[int]) -> tuple[Level, ...]:
    """From each variant's ordinary rows or, where it has too few of those, from all its rows."""
    values, found = readings.points[column], []
    for rows in members:
        own = rows[np.isfinite(values[rows])]
        ordinary = own[readings.y[own] == readings.otherwise]
        own = ordinary if len(ordinary) >= min(LEAST_ROWS, len(own) / 2) else own
        centre, spread = centre_and_spread(values[own] if len(own) else values, values)
        found.append((centre, spread, len(own) if len(own) >= LEAST_ROWS else 0))
    centres, spreads, counts = np.array(found).T
    pooled = np.log(spreads) @ (counts + 1e-9) / (counts + 1e-9).sum()
    # Spreads are drawn together only as far as chance could have parted them, since ranges may lie decades apart.
    strays, chance = np.log(spreads) - pooled, 1 / np.maximum(counts, 1e-9)
    spreads = np.exp(pooled + strays * strays**2 / (strays**2 + chance))
    return tuple(Level(k, c, 1.0, s) for k, c, s in zip(seen, centres.tolist(), spreads.tolist(), strict=True))
