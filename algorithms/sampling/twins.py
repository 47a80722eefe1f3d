"""Twins: rows that are runs of one part, or copies of one another. No fold may train on a held-out row's twin."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import scipy

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import BLOCK_VALUES, parallel_map, row_blocks
from algorithms.base.lazy import lazy
from algorithms.base.monitor import Monitor

COMMON_SHARE = 0.05  # readings that more rows than this have in common are a usual value, and no copy
COMMON_SINGLE = 10  # the same in rows, where there is only one reading to go by
COUNTED_ROWS = 5000  # serve to count how common each value is

PointReader = Callable[[slice | Ints], Floats]


class Tallied:
    """A base for labelled rows, which counts them by row and by part."""

    y: Ints
    classes: tuple[str, ...]
    parts: Ints | None

    def __len__(self) -> int:
        return len(self.y)

    @lazy
    def counts(self) -> Ints:
        if len(self.y) > BLOCK_VALUES and len(self.classes) <= 8:  # `bincount` would first copy the codes
            return np.array([np.count_nonzero(self.y == k) for k in range(len(self.classes))])
        return np.bincount(self.y, minlength=len(self.classes))

    @lazy
    def weights(self) -> Floats | None:
        """Row weights that sum to one for each part. None if every row is a part of its own."""
        return None if self.parts is None else run_weights(self.parts)

    @lazy
    def part_counts(self) -> Floats:
        """Like `counts`, but a part that was measured several times counts once."""
        if self.weights is None:
            return self.counts.astype(float)
        return np.bincount(self.y, self.weights, len(self.classes)).astype(float)


def first_rows(codes: Ints) -> Ints:
    """For each row, the first row that has its code."""
    firsts = np.full(int(codes.max(initial=0)) + 1, len(codes))
    np.minimum.at(firsts, codes, np.arange(len(codes)))
    return firsts[codes]


def run_weights(parts: Ints) -> Floats:
    """Row weights that sum to one for each part, so that a part counts once however often it was measured."""
    weights: Floats = 1 / np.bincount(parts)[parts]
    return weights


def first_twins(parts: Ints | None, copies: Ints | None) -> Ints | None:
    """For each row, the first row that it is linked to through parts and copies. None if every row stands alone."""
    if parts is None or copies is None:
        firsts = copies if parts is None else first_rows(parts)
    else:
        rows = np.arange(len(parts))
        ends = np.tile(rows, 2), np.concatenate([first_rows(parts), copies])
        links = scipy.sparse.coo_array((np.ones(2 * len(rows), bool), ends), shape=(len(rows), len(rows)))
        firsts = first_rows(scipy.sparse.csgraph.connected_components(links, directed=False)[1])
    return None if firsts is None or (firsts == np.arange(len(firsts))).all() else firsts


def first_copies(points: PointReader, features: int, outcomes: Floats | Ints, monitor: Monitor | None) -> Ints | None:
    """For each row, the first with the same readings and outcome. None if no row is a copy.

    Coarse readings also match by chance. New parts will match them too, so such rows are not counted as copies.
    """
    rows = len(outcomes)
    if not features or rows < 2:
        return None
    multipliers = np.random.default_rng(0).integers(2**63, size=features + 1, dtype=np.uint64) * 2 + 1

    def hashed(block: slice) -> Ints:
        values = np.vstack([points(block), outcomes[block]])
        bits = np.add(values, 0.0, out=values).view(np.uint64)  # −0 becomes 0
        bits ^= bits >> 32  # whole numbers differ only in their high bits, which a product would lose
        hashes: Ints = multipliers @ bits
        return hashes

    hashes = np.concatenate(parallel_map(hashed, row_blocks(rows, features), monitor))
    if np.diff(np.sort(hashes)).all():
        return None
    _, firsts, patterns, counts = np.unique(hashes, return_index=True, return_inverse=True, return_counts=True)
    most = max(COMMON_SHARE * rows, 2) if features > 1 else min(COMMON_SHARE * rows, COMMON_SINGLE)
    copied = (counts > 1) & (counts <= most)
    if features > 1:
        copied[copied] = _are_rare(points, firsts[copied], rows, features, monitor)
    return np.where(copied[patterns], firsts[patterns], np.arange(rows)) if copied.any() else None


def _are_rare(points: PointReader, asked: Ints, rows: int, features: int, monitor: Monitor | None) -> Bools:
    """Whether independent features would give an asked row's readings less than once in the whole file."""
    counted = np.sort(points(np.random.default_rng(0).choice(rows, min(rows, COUNTED_ROWS), replace=False)))

    def expected(block: slice) -> Floats:
        matches = [
            np.searchsorted(values, own, "right") - np.searchsorted(values, own)
            for values, own in zip(counted, points(asked[block]), strict=True)
        ]
        return np.asarray(rows * (np.maximum(matches, 1) / counted.shape[1]).prod(axis=0))

    return np.concatenate([np.empty(0), *parallel_map(expected, row_blocks(len(asked), features), monitor)]) < 1
