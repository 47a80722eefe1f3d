"""Wild readings: a few outliers many times farther out than all the others, as when a tester misreads a part.

A tail thins out by degrees, however heavy it is. Only a wide gap with next to nothing beyond it marks a misreading.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import along_rows, row_blocks
from algorithms.base.phrases import counted, listed
from algorithms.sampling.sample import Sample

# A gap is a ratio of distances from the median: that of the nearest reading beyond it to that of the farthest within.
WILD_GAP = 3  # the novelty guard ignores what lies beyond
GROSS_GAP = 10  # and beyond this, so does the fit
CHANCE = 5000  # fewer rows need a wider gap: a tail that falls off as the cube loses one row in this many to it
LEAST_ROWS = 5
SPARSE_GAP = 5  # times wider still, if fewer than LEAST_ROWS of the other readings differ from the median
CALIBRATION_ROWS = 4000  # of each class: the guard is fitted to them, and they show which features need a closer look
RARE = 4  # a class is rare if another has this many times its rows
UNLIKE = 2  # a ratio of spreads that chance does not explain


@dataclass(frozen=True, eq=False)
class Wild:
    """Rows with a wild reading."""

    rows: Ints
    gross: Ints  # those among them that no fit should learn from
    columns: tuple[int, ...] = ()  # the features in which those are wild


def misread_note(rows: int, features: Sequence[str]) -> str:
    return f"Set aside {counted(rows, 'row')} as misread: far beyond all the others in {listed(features, joint='or')}."


def most_wild(rows: int) -> int:
    """The most readings among `rows` that can be wild. More beyond a gap are a kind of part, and no accident."""
    return max(min(rows // 10, 5 + rows // 100), int(rows >= LEAST_ROWS))


def beyond_gaps(points: Floats, features: int, steps: Floats | None = None) -> tuple[Bools, Bools]:
    """Which readings are wild, and which of those grossly so. All three are features × rows.

    `features` counts all that had the chance to show a gap. `steps` gives a scale to those that hardly ever vary.
    """
    rows = points.shape[1]
    few = most_wild(rows)
    distances = abs(points - np.median(points, axis=1, keepdims=True))
    ordered = np.sort(distances, axis=1)[:, ::-1]
    outer, inner = ordered[:, :few], ordered[:, 1 : few + 1]
    sparse = np.count_nonzero(distances, axis=1)[:, None] - np.arange(1, few + 1) < min(LEAST_ROWS, rows // 2)
    inner = np.where(sparse, SPARSE_GAP * np.maximum(inner, 0 if steps is None else steps[:, None]), inner)

    def beyond(gap: float, most: int) -> Bools:
        gaps = (inner > 0) & (outer / _least_gap(gap, rows, features) > inner)
        found: Bools = distances >= outer[:, :most].min(axis=1, where=gaps[:, :most], initial=np.inf, keepdims=True)
        return found

    gross = beyond(GROSS_GAP, few)
    return gross | beyond(WILD_GAP, 3 + rows // 500), gross


def wild_rows(sample: Sample) -> Wild:
    """Find the wild rows of each class. The sample must have no gaps, and moments of its own rows."""
    none: Ints = np.empty(0, np.intp)
    wild, gross, columns = [none], [none], set[int]()
    for k in np.flatnonzero(sample.counts >= LEAST_ROWS).tolist():
        if not (suspects := _suspects(sample, k)):
            continue
        rows, part = sample.rows_of(k), sample.select(suspects)
        far, farther = beyond_gaps(along_rows(part.points(rows)), len(sample.features), _steps(part, k))
        found = rows[far.any(axis=0)]
        if len(found) and 2 * len(found) < len(rows) and not _is_mixed(sample, k, len(found)):
            wild.append(found)
            gross.append(rows[farther.any(axis=0)])
            columns.update(np.compress(farther.any(axis=1), suspects).tolist())
    return Wild(np.sort(np.concatenate(wild)), np.sort(np.concatenate(gross)), tuple(sorted(columns)))


def _least_gap(usual: float, rows: int, features: int) -> float:
    return max(usual, math.cbrt(CHANCE * features / rows))


def _suspects(sample: Sample, k: int) -> list[int]:
    """The features that may hold a wild reading in class k: a quick screen on a subsample."""
    moments, count, n = sample.diagonal_moments, int(sample.counts[k]), len(sample.features)
    rows, mean, variances = sample.rows_of(k, CALIBRATION_ROWS), moments.means[k, :, None], moments.scatter[k] / count
    farthest, total = np.zeros((2, n))
    for block in row_blocks(len(rows), n, least=16):
        squares = along_rows(sample.points(rows[block])) - mean
        np.square(squares, out=squares)
        np.maximum(farthest, squares.max(axis=1), out=farthest)
        if len(rows) < count:
            total += squares.sum(axis=1)
    # Wild readings swell the variance, so they need lie no more sigmas out than this.
    share, gap = most_wild(count) / count, _least_gap(WILD_GAP, count, n)
    suspect = farthest > 0.8 / (share + 1 / (2 * gap) ** 2) * variances
    if suspect.any():
        # They also draw the mean toward them, which narrows their gap.
        columns = np.flatnonzero(suspect)
        squares = (sample.select(columns.tolist()).points(rows) - mean[columns]) ** 2
        far = squares > (1 / gap + 2 * share) ** 2 * farthest[columns, None]
        suspect[columns] = far.sum(axis=1) <= most_wild(len(rows))
    if len(rows) < count:
        suspect |= total < 0.8 * len(rows) * variances
    return [j for j in np.flatnonzero(suspect).tolist() if not sample.feature(j).categories]


def _steps(sample: Sample, k: int) -> Floats:
    """How far from class k's median the other classes' readings usually lie, where they differ from it."""
    others = np.flatnonzero(sample.y != k)
    if not len(others):
        return np.zeros(len(sample.features))
    centres = np.median(sample.points(sample.rows_of(k, CALIBRATION_ROWS)), axis=1, keepdims=True)
    distances = np.sort(abs(sample.points(others[:: 1 + len(others) // CALIBRATION_ROWS]) - centres), axis=1)
    steps: Floats = distances[np.arange(len(distances)), -1 - np.count_nonzero(distances, axis=1) // 2]
    return steps


def _is_mixed(sample: Sample, k: int, wild: int) -> bool:
    """Whether the class looks like several kinds of fault, so that its far rows are only the rarest kinds.

    Such a class is no commoner than another, and wider. Also, misreadings would not single out a rare class.
    """
    counts = sample.counts
    usual = int(np.argmax(np.where(np.arange(len(counts)) == k, -1, counts)))
    if usual == k or counts[k] > 1.25 * counts[usual]:
        return False
    (core, own), (_, other) = _spreads(sample, k), _spreads(sample, usual)
    wider = (own > UNLIKE * other) & (other > 0)
    if RARE * counts[k] > counts[usual]:
        return bool((wider & (own > UNLIKE * core)).any())
    return bool(wider.any() or (wild > 1 and not (other > UNLIKE * own).any()))


def _spreads(sample: Sample, k: int) -> tuple[Floats, Floats]:
    """Two robust estimates of each feature's sigma: from its quartiles, and from all but its farthest readings."""
    ordered = np.sort(sample.points(sample.rows_of(k, CALIBRATION_ROWS)), axis=1)
    rows = ordered.shape[1]

    def sigmas(cut: int) -> Floats:
        normal = -2 * float(scipy.special.ndtri((cut + 0.625) / (rows + 0.25)))
        spreads: Floats = (ordered[:, -1 - cut] - ordered[:, cut]) / (normal or math.inf)
        return spreads

    return sigmas(rows // 4), sigmas(most_wild(rows))
