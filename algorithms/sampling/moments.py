"""Counts, means and scatter of several classes, found in one pass and mergeable across row blocks."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import SHORT_RUN, is_by_column, parallel_map, points_of, row_blocks
from algorithms.base.lazy import lazy
from algorithms.base.monitor import Monitor

BLOCKS_PER_TASK = 4


@dataclass(frozen=True, eq=False)
class Moments:
    """The count, mean and scatter matrix of each class. Adding two merges their rows."""

    counts: Ints  # classes
    means: Floats  # classes × features
    scatter: Floats  # Σ (x−μ)(x−μ)ᵀ: classes × features × features, or only its diagonals

    @property
    def is_diagonal(self) -> bool:
        return self.scatter.ndim == 2

    def diagonal(self) -> Moments:
        if self.is_diagonal:
            return self
        return Moments(self.counts, self.means, self.scatter.diagonal(axis1=1, axis2=2))

    def __add__(self, other: Moments) -> Moments:
        # S = S₁ + S₂ + δδᵀ n₁n₂/n adds only positive terms, so a large offset costs no digits.
        counts = self.counts + other.counts
        share = other.counts / np.maximum(counts, 1)
        with np.errstate(invalid="ignore", over="ignore"):
            step = other.means - self.means
            between = _outer(step * np.sqrt(self.counts * share)[:, None], self.is_diagonal)
            return Moments(counts, self.means + share[:, None] * step, self.scatter + other.scatter + between)

    def of_classes(self, classes: slice | Ints) -> Moments:
        return Moments(self.counts[classes], self.means[classes], self.scatter[classes])

    def of_columns(self, columns: list[int]) -> Moments:
        scatter = self.scatter[:, columns]
        return Moments(self.counts, self.means[:, columns], scatter if self.is_diagonal else scatter[:, :, columns])

    def covariances(self, unbiased: bool = True) -> Floats:
        divisors = np.maximum(self.counts - unbiased, 1)
        return self.scatter / divisors.reshape(-1, *[1] * (self.scatter.ndim - 1))

    @property
    def rows(self) -> int:
        return int(self.counts.sum())

    @property
    def pooled_freedom(self) -> int:
        return self.rows - int(np.count_nonzero(self.counts))

    def pooled(self, unbiased: bool = True) -> Floats:
        total: Floats = self.scatter.sum(axis=0)
        return total / max(self.pooled_freedom if unbiased else self.rows, 1)

    @lazy
    def centre(self) -> Floats:
        """The mean of all rows; exact for a constant column."""
        origin: Floats = self.means[self.counts.argmax()]
        centre: Floats = origin + self.counts @ (self.means - origin) / self.rows
        return centre

    def total(self) -> Floats:
        """The covariance of all rows, whatever their class."""
        spread = (self.means - self.centre) * np.sqrt(self.counts)[:, None]
        between = (spread * spread).sum(axis=0) if self.is_diagonal else spread.T @ spread
        total: Floats = self.scatter.sum(axis=0) + between
        return total / max(self.rows - 1, 1)


def moments_of(X: Floats, codes: Ints, classes: int, *, monitor: Monitor | None = None) -> Moments:
    """The moments of each class of X. A gap makes its class's moments non-finite, a cheap way to find gaps."""
    return moments_over(lambda block: X[block].T, X.shape[1], codes, classes, diagonal=False, monitor=monitor)


def moments_over(
    points: Callable[[slice], Floats], n: int, codes: Ints, classes: int, diagonal: bool, monitor: Monitor | None
) -> Moments:
    """`moments_of` for rows that `points` reads a block at a time, as n features × rows."""

    def accumulate(blocks: list[slice]) -> Moments:
        sums = _Sums(classes, n, diagonal)
        with np.errstate(invalid="ignore", over="ignore"):
            for block in blocks:
                if monitor:
                    monitor.check()
                sums.add(points(block).T, codes[block])
            return sums.moments()

    # Blocks of twice the usual size, since each is split among the classes.
    blocks = row_blocks(len(codes), n // 2, least=classes * (64 if diagonal else max(256, 2 * n)))
    tasks = [blocks[start : start + BLOCKS_PER_TASK] for start in range(0, len(blocks), BLOCKS_PER_TASK)]
    return functools.reduce(Moments.__add__, parallel_map(accumulate, tasks or [[]]))


class _Sums:
    """Running sums, measured from each class's first row: offsets cancel, and a constant column gives exactly 0."""

    def __init__(self, classes: int, n: int, diagonal: bool) -> None:
        self.diagonal = diagonal
        self.counts = np.zeros(classes, np.int64)
        self.origins, self.sums = np.zeros((2, classes, n))
        self.products = np.zeros((classes, n) if diagonal else (classes, n, n))

    def add(self, rows: Floats, codes: Ints) -> None:
        order, ones = codes.argsort(kind="stable"), np.ones(len(codes))
        ends = codes.searchsorted(np.arange(len(self.counts), dtype=codes.dtype), "right", order).tolist()
        members = {k: order[start:end] for k, (start, end) in enumerate(itertools.pairwise([0, *ends])) if start < end}
        for k, own in members.items():
            if not self.counts[k]:
                self.origins[k] = rows[own[0]]
            self.counts[k] += len(own)
        for k, offsets in zip(members, self._offsets(rows, codes, members), strict=True):
            # `dot` lets other threads run; `@` does so only if its answer is large.
            each = ones[: offsets.shape[1]]
            self.sums[k] += offsets.dot(each)
            self.products[k] += np.square(offsets, out=offsets).dot(each) if self.diagonal else offsets.dot(offsets.T)

    def _offsets(self, rows: Floats, codes: Ints, members: Mapping[int, Ints]) -> Iterator[Floats]:
        """Each class's x − origin, as features × rows. Each layout has its own way to read memory in long runs."""
        by_column = is_by_column(rows)
        if not by_column and rows.shape[1] <= SHORT_RUN:
            offsets = self.origins.take(codes, axis=0)
            np.subtract(rows, offsets, out=offsets)
            yield from (offsets.take(own, axis=0).T for own in members.values())
            return
        packed = np.asarray(rows, order="F" if by_column else "C")
        for k, own in members.items():
            points = points_of(packed, own)
            yield np.subtract(points, self.origins[k, :, None], out=points)

    def moments(self) -> Moments:
        divisors = np.maximum(self.counts, 1)[:, None]
        self.products -= _outer(self.sums / np.sqrt(divisors), self.diagonal)
        return Moments(self.counts, self.origins + self.sums / divisors, self.products)


def _outer(vectors: Floats, diagonal: bool) -> Floats:
    return vectors * vectors if diagonal else vectors[:, :, None] * vectors[:, None, :]
