"""The minimum covariance determinant: the tightest half of a class, and from it the rows that do not belong.

The search is Rousseeuw and Van Driessen's (1999), with all its starts stepping together.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from algorithms.base.arrays import Bools, Floats
from algorithms.base.blocks import parallel_map, row_blocks
from algorithms.base.monitor import Monitor
from algorithms.densities.clumps import Clump, find_clump
from algorithms.densities.em.forms import full_form
from algorithms.models.normals import Normals

FIRST_ROWS = 400  # that every start is tried on, or eight for each feature
FINALISTS = 10
MOST_STEPS = 100
REWEIGHTING = 0.975  # the share of a normal class that each refit keeps
ORDINARY = 0.999  # the share of a normal class that is not called an outlier
MANY = 0.25  # of a class; more outliers than this are seldom mere bad readings
DOUBT = 16  # how fast the limit on the squared distance grows with the share set aside beyond MANY
WILD = 7  # robust sigmas in one feature; skew alone often reaches five
FARTHEST = 1e6  # robust sigmas; a row beyond is drawn in, so that its square leaves digits for the others
RIDGE = 1e-9  # of a robust variance: lets a subset that lies on a plane be inverted
TIE = 1e-7
MOST_CLUMPS = 3


@dataclass(frozen=True, eq=False)
class RobustScale:
    """Each feature's median and robust standard deviation."""

    medians: Floats
    sigmas: Floats
    coarse: Bools  # a quarter of the rows or more share one reading: a flag, a clipped sensor or coarse rounding

    @staticmethod
    def of(points: Floats) -> RobustScale:
        ordered, rows = np.sort(points, axis=1), points.shape[1]
        medians = (ordered[:, rows // 2] + ordered[:, (rows - 1) // 2]) / 2
        run = max(rows // 4, 1)
        coarse = (ordered[:, run:] == ordered[:, :-run]).any(axis=1)
        deviations = np.sort(np.abs(ordered - medians[:, None]), axis=1)
        # Rows at the median itself are skipped, or a mostly steady feature would have no spread.
        middles = np.minimum((rows + (deviations == 0).sum(axis=1)) // 2, rows - 1)
        sigmas = 1.4826 * deviations[np.arange(len(points)), middles]
        return RobustScale(medians, np.where(sigmas > 0, sigmas, np.inf), coarse)

    def standardised(self, points: Floats) -> Floats:
        z = np.subtract(points, self.medians[:, None], order="C")
        z /= self.sigmas[:, None]
        return np.clip(z, -FARTHEST, FARTHEST, out=z)


@dataclass(frozen=True, eq=False)
class OutlierTest:
    """An outlier test for one class. Without `normal`, each feature is judged alone."""

    scale: RobustScale
    normal: Normals | None  # on standardised features
    limit: float  # on the squared distance
    tightest: Bools | None = None  # the subset of least determinant
    clumps: tuple[Clump, ...] = ()  # on standardised features

    def outlying(self, points: Floats) -> Bools:
        z = self.scale.standardised(points)
        distances: Floats = (z * z).max(axis=0) if self.normal is None else self.normal.squared_distance(0, z)
        return (distances > self.limit) | _in_any(self.clumps, z)


def has_enough_rows(rows: int, n: int) -> bool:
    """Whether there are rows enough for n features. With fewer, some half always lies nearly on a plane."""
    return rows >= 3 * (n + 1) + 4


def fit_outlier_test(points: Floats, coverage: float, monitor: Monitor, *, seek_clumps: bool = True) -> OutlierTest:
    """Fit the outlier test. `coverage` is the share of the rows that are taken to be sound, from a half up."""
    n, rows = points.shape
    scale = RobustScale.of(points)
    if not has_enough_rows(rows, n):
        # A median deviation is worth about 37% of as many rows of a standard deviation.
        sigmas = float(scipy.special.stdtrit(1 + 0.37 * rows, 1 - (1 - ORDINARY) / (2 * n)))
        return OutlierTest(scale, None, max(sigmas, WILD) ** 2)
    z = scale.standardised(points)
    # The tightest half would shrink onto a repeated reading, and make outliers of all the rest.
    padding = np.diag(np.where(scale.coarse, 0.5, RIDGE))
    size = max((rows + n + 1) // 2, int(coverage * rows))
    kept = tightest = _tightest(z, size, padding, monitor)
    share = size / rows
    for _ in range(12):
        monitor.check()
        count, normal = int(kept.sum()), _normal_of(z[:, kept], share, padding)
        kept, share = normal.squared_distance(0, z) <= _reach(n, count, REWEIGHTING), REWEIGHTING
        if abs(kept.sum() - count) <= rows // 500:
            break
    kept = normal.squared_distance(0, z) <= _reach(n, count, ORDINARY)
    normal, limit = _readmitted(z, kept, padding, monitor)
    # Rows far beyond those taken back would only blur the view of a clump.
    clumps = _clumps(z[:, normal.squared_distance(0, z) <= 4 * limit], size, padding, monitor) if seek_clumps else ()
    if clumps:
        free = ~_in_any(clumps, z)
        # A tight clump may have been the heart of the tightest half, and what is left of that too small to start from.
        start = kept[free] if has_enough_rows(int(kept[free].sum()), n) else free[free]
        normal, limit = _readmitted(z[:, free], start, padding, monitor)
    return OutlierTest(scale, normal, limit, tightest, clumps)


def _clumps(z: Floats, sound: int, padding: Floats, monitor: Monitor) -> tuple[Clump, ...]:
    """The clusters of outliers, as far as they leave at least `sound` rows."""
    clumps: list[Clump] = []
    while len(clumps) < MOST_CLUMPS and z.shape[1] > sound:
        monitor.check()
        rounding = RIDGE * z.var(axis=1).sum() * np.eye(len(z))
        if not (clump := find_clump(z, padding + rounding, min(MANY, 1 - sound / z.shape[1]))):
            break
        clumps.append(clump)
        z = z[:, ~clump.holds(z)]
    return tuple(clumps)


def _in_any(clumps: Sequence[Clump], z: Floats) -> Bools:
    inside = np.zeros(z.shape[1], bool)
    for clump in clumps:
        inside |= clump.holds(z)
    return inside


def _readmitted(z: Floats, kept: Bools, padding: Floats, monitor: Monitor) -> tuple[Normals, float]:
    """Take back every row that can be reached from the core in steps, and give the last step's normal and limit.

    The tightest half of a small, skewed or clumpy class is far tighter than the class. Only a gap marks outliers.
    """
    n, rows = z.shape
    for _ in range(MOST_STEPS):
        monitor.check()
        count = int(kept.sum())
        apart = 1 - count / rows
        normal = _rounded(_normal_of(z[:, kept], ORDINARY, padding), min(2 * n / rows + apart / 2, 1))
        limit = _reach(n, count, ORDINARY) * (1 + DOUBT * max(apart - MANY, 0))
        kept = kept | (normal.squared_distance(0, z) <= limit)
        if kept.sum() - count <= rows // 2000:
            break
    return normal, limit


def _rounded(normal: Normals, amount: float) -> Normals:
    """The normal with its thin axes shrunk toward one sigma, on a log scale so that an exact relation stays tight."""
    variances, axes = np.linalg.eigh(normal.covariances[0])
    variances = np.maximum(variances, RIDGE)
    return Normals.of(normal.centres, ((axes * np.maximum(variances, variances ** (1 - amount))) @ axes.T)[None])


def trimming_loss(n: int, share: float) -> float:
    """The consistency factor: the part of a normal's variance that is left in its innermost `share`."""
    return float(scipy.special.chdtr(n + 2, scipy.special.chdtri(n, 1 - share))) / share if share < 1 else 1.0


def _normal_of(z: Floats, share: float, padding: Floats) -> Normals:
    centre = z.mean(axis=1)
    offsets = z - centre[:, None]
    covariance = offsets @ offsets.T / ((z.shape[1] - 1) * trimming_loss(len(z), share))
    return Normals.of(centre[None], _invertible(covariance[None], centre[None], padding))


def _reach(n: int, rows: int, share: float) -> float:
    """The squared distance within which that share of new rows falls, for a normal estimated from `rows`."""
    return float(scipy.special.fdtri(n, rows - n, share)) * n * (rows * rows - 1) / (rows * (rows - n))


def _invertible(covariances: Floats, centres: Floats, padding: Floats) -> Floats:
    rounding = 1e-13 * (np.trace(covariances, axis1=1, axis2=2) + np.vecdot(centres, centres))
    added: Floats = padding + np.multiply.outer(rounding, np.eye(len(padding)))
    return covariances + added


def _tightest(z: Floats, size: int, padding: Floats, monitor: Monitor) -> Bools:
    """The subset of least determinant. Many starts take two steps on a subsample; the best few finish on all rows."""
    n, rows = z.shape
    rng = np.random.default_rng(0)
    some = z[:, rng.permutation(rows)[: max(FIRST_ROWS, 8 * n)]]
    trial = _Concentration(some, math.ceil(size * some.shape[1] / rows), padding, monitor)
    normals = trial.normals_of(trial.starts(rng))
    for _ in range(2):
        normals = trial.normals_of(trial.nearest(normals))
    final = _Concentration(z, size, padding, monitor)
    normals = _best(normals, int(np.clip(1e8 / (rows * final.form.width), 1, FINALISTS)))
    heights = np.full(len(normals), -np.inf)
    for _ in range(MOST_STEPS):
        subsets = final.nearest(normals)
        normals, before = final.normals_of(subsets), heights
        heights = normals.log_peaks
        if (heights - before).max() < TIE:
            break
    tightest: Bools = subsets[heights.round(6).argmax()]
    return tightest


def _best(normals: Normals, count: int) -> Normals:
    """The `count` normals with the least determinants, without repeats."""
    return normals[np.unique(-normals.log_peaks.round(6), return_index=True)[1][:count]]


class _Concentration:
    """The C step: the rows nearest to a subset's normal are a subset with no larger a determinant."""

    def __init__(self, z: Floats, size: int, padding: Floats, monitor: Monitor) -> None:
        self.z, self.size, self.padding, self.monitor = z, size, padding, monitor
        self.form = full_form(len(z))
        self.blocks = row_blocks(z.shape[1], min(self.form.width // 4, 80))
        self.terms = [self.form.terms(z[:, block]) for block in self.blocks]

    def starts(self, rng: np.random.Generator) -> Bools:
        """All rows; those nearest the medians; and random sets, as small as can be so that some hold no outlier."""
        n, rows = self.z.shape
        count = int(np.clip(2e7 / (rows * (self.form.width + 500)) * (1 + 300 / rows), 0, 500))
        chances = np.vstack([np.zeros(rows), (self.z * self.z).sum(axis=0), rng.random((count, rows))])
        return np.vstack([_least(chances[:2], self.size), _least(chances[2:], n + 1)])

    def normals_of(self, subsets: Bools) -> Normals:
        parts = parallel_map(
            lambda index: self.form.sums(subsets[:, self.blocks[index]].astype(float), self.terms[index]),
            range(len(self.blocks)),
            self.monitor,
        )
        sums = sum(parts[1:], parts[0])
        centres, squares = np.hsplit(sums[:, 1:] / sums[:, :1], [self.form.n])
        return Normals.of(centres, _invertible(self.form.covariances_of(centres, squares), centres, self.padding))

    def nearest(self, normals: Normals) -> Bools:
        score = self.form.scorer(np.ones(len(normals)), normals, self.padding)
        return _least(-np.hstack(parallel_map(score, self.terms, self.monitor)), self.size)


def _least(values: Floats, count: int) -> Bools:
    """A mask of the `count` least values in each row, and any that tie with them."""
    least: Bools = values <= np.partition(values, count - 1, axis=1)[:, count - 1, None] + TIE
    return least
