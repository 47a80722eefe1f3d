"""Choosing a screen's shape without any faults: by how well it tells held-out good rows from made-up odd ones."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.lazy import lazy
from algorithms.base.monitor import Monitor
from algorithms.densities.em.unseen import ROUGH
from algorithms.densities.mixture import fit_mixture
from algorithms.models.oddness import ShapeName
from algorithms.models.warps import Warp, warped
from algorithms.screen.calibration import stragglers
from algorithms.screen.shapes import MOST_CORRELATED, Recipe, shrunk_normal, spreads_of, unskewing

SHAPES: tuple[ShapeName, ...] = ("limits", "normal", "mixture", "neighbours")  # simplest first
TRIAL_ROWS = 1500
DECOYS = 300  # of each sort
AS_GOOD = 1.1  # times the best shape's share of decoys that look no odder than a good row
SLIGHT = 0.002  # of that share
ERRORS = 2.0  # standard errors, by which stored rows must be ahead, since no PLC can hold them
RELATED = 0.8  # the correlation of the typical feature with its closest fellow
CORE = 0.88  # of the rows: these are taken to hold no faults
MOST_CLUSTERED, ROWS_PER_FEATURE = 30, 6  # features, and the rows that a cluster needs for each


@dataclass(frozen=True, eq=False)
class GoodRows:
    """Rows to learn from, with their folds. Points are features × rows."""

    points: Floats  # with gaps imputed
    as_read: Floats  # with gaps as NaN
    folds: Ints
    batches: Ints | None
    monitor: Monitor

    def __len__(self) -> int:
        return len(self.folds)

    def take(self, rows: Ints | Bools) -> GoodRows:
        batches = None if self.batches is None else self.batches[rows]
        return GoodRows(self.points[:, rows], self.as_read[:, rows], self.folds[rows], batches, self.monitor)

    @lazy
    def warps(self) -> tuple[Warp | None, ...]:
        return unskewing(self.points)

    def recipe(self, name: ShapeName, warps: tuple[Warp | None, ...], clusters: Ints | None = None) -> Recipe:
        return Recipe(name, self.points, warps, clusters, self.batches is not None)

    def held_out(
        self, recipe: Recipe, trusted: Bools | None = None, others: Floats | None = None, is_final: bool = False
    ) -> Floats:
        """Each row's distance from the shape of the `trusted` rows in the other folds; then those of `others`.

        Distances that set the limit are `is_final`, and owe nothing to their own rows, not even a warp.
        """
        others = self.points[:, :0] if others is None else others
        folds, points = np.append(self.folds, np.resize(self.folds, others.shape[1])), np.hstack([self.as_read, others])
        distances = np.empty(len(folds))
        for fold in np.unique(self.folds):
            self.monitor.check()
            rest = self.folds != fold
            rows = np.flatnonzero(rest if trusted is None else rest & trusted)
            rows = rows if len(rows) > 2 else np.arange(len(self))
            shape = (recipe.blind_to_all_but(rows) if is_final else recipe).fit(rows)
            distances[folds == fold] = shape.distances(points[:, folds == fold])
        return distances


def unmarked_faults(good: GoodRows) -> Bools:
    """The rows that lie far from a normal fitted to the core of the rows, where they cannot hide each other."""
    everything = np.arange(len(good))
    distances = good.recipe("limits", good.warps).fit(everything).distances(good.as_read)
    recipe = good.recipe("normal", good.warps)
    for _ in range(2):
        distances = good.held_out(recipe, distances <= np.quantile(distances, CORE))
    return stragglers(distances, good.batches)


def chosen_recipe(good: GoodRows, wanted: ShapeName | None) -> Recipe:
    """The simplest shape that is as good as any, or the best form of the `wanted` one."""
    random = np.random.default_rng(0)
    rows = np.sort(random.permutation(len(good))[:TRIAL_ROWS])
    few, plain = good.take(rows), (None,) * len(good.points)
    decoys, trials = _decoys(few.points, good.warps, random), []
    for name in (wanted,) if wanted else SHAPES[_are_related(few.points) :]:
        good.monitor.report(f"Trying a screen by {name}", SHAPES.index(name) / len(SHAPES))
        for warps in (plain, good.warps) if any(good.warps) else (plain,):
            for recipe in _recipes(name, good, rows, warps, insist=bool(wanted)):
                clusters = None if recipe.clusters is None else recipe.clusters[rows]
                distances = few.held_out(replace(recipe, points=few.points, clusters=clusters), others=decoys)
                trials.append((_confusion(distances[: len(few)], distances[len(few) :]), recipe))
    if compact := [shares for shares, recipe in trials if recipe.name != "neighbours"]:
        rival = min(compact, key=np.mean)
        trials = [(own, recipe) for own, recipe in trials if recipe.name != "neighbours" or _surely_less(own, rival)]
    best = min(shares.mean() for shares, _ in trials)
    chosen = next(recipe for shares, recipe in trials if shares.mean() <= AS_GOOD * best + SLIGHT)
    # Neighbours meet the other shapes on equal terms. But they follow skew unaided, and a warp would squash its tail.
    return replace(chosen, warps=plain) if chosen.name == "neighbours" else chosen


def _are_related(points: Floats) -> bool:
    """Whether most features follow another closely. Limits on each would then be blind to a broken relation."""
    varying = points[np.ptp(points, axis=1) > 0]
    if not 1 < len(varying) <= MOST_CORRELATED:
        return False
    return bool(np.median(np.sort(abs(np.corrcoef(varying)), axis=1)[:, -2]) > RELATED)


def _recipes(
    name: ShapeName, good: GoodRows, rows: Ints, warps: tuple[Warp | None, ...], insist: bool
) -> Iterator[Recipe]:
    """The shape's recipe, unless it is a mixture and these `rows` show no clusters."""
    if name != "mixture":
        yield good.recipe(name, warps)
    elif (clusters := _clusters(warped(good.points, warps), rows, good.monitor)) is not None:
        yield good.recipe(name, warps, clusters)
    elif insist:
        yield good.recipe("normal", warps)


def _clusters(points: Floats, rows: Ints, monitor: Monitor) -> Ints | None:
    """Each row's cluster, by a mixture of some `rows`. None if there is one, or too few rows for more."""
    points = points[np.ptp(points[:, rows], axis=1) > 0]
    least = ROWS_PER_FEATURE * (len(points) + 1)
    if not 0 < len(points) <= MOST_CLUSTERED or len(rows) < 2 * least:
        return None
    standard = (points - points.mean(axis=1, keepdims=True)) / points.std(axis=1, keepdims=True)
    rough = {"starts": 2, "steps": ROUGH.steps, "tolerance": ROUGH.tolerance}
    mixture = fit_mixture(standard[:, rows].T, None, monitor=monitor.quiet(), **rough)
    large = np.flatnonzero(mixture.weights * len(rows) >= least / 2)
    if len(large) < 2:
        return None
    clusters: Ints = (mixture.components[large].log_densities(standard).T + np.log(mixture.weights[large])).argmax(1)
    return clusters


def _decoys(points: Floats, warps: tuple[Warp | None, ...], random: np.random.Generator) -> Floats:
    """Odd rows of three sorts: readings of different parts put together, one reading off, and all a little off."""
    (n, rows), spreads = points.shape, spreads_of(points) * (np.ptp(points, axis=1) > 0)
    mixed = np.take_along_axis(points, random.integers(rows, size=(n, DECOYS)), axis=1)
    shifted, which = points[:, random.integers(rows, size=DECOYS)], random.integers(n, size=DECOYS)
    # A skewed reading, such as a leak, goes wrong along its tail. Its short side often cannot be crossed at all.
    tails = np.sign(points.mean(axis=1) - np.median(points, axis=1)) * [bool(warp) for warp in warps]
    sides = np.where(tails[which], tails[which], random.choice([-1, 1], DECOYS))
    shifted[which, np.arange(DECOYS)] += spreads[which] * sides * random.uniform(3, 4, DECOYS)
    if rows < 2 * n:  # a normal fitted to so few rows draws ones that are less odd than new good parts
        return np.hstack([mixed, shifted])
    normal, noise = shrunk_normal(points, spreads_of(points)), 1.2 * random.standard_normal((n, DECOYS))
    offsets = noise / normal.factors.T if normal.is_diagonal else normal.roots[0] @ noise
    lows = np.where(tails > 0, points.min(axis=1), -np.inf)[:, None]
    highs = np.where(tails < 0, points.max(axis=1), np.inf)[:, None]
    return np.hstack([mixed, shifted, np.clip(normal.centres.T + offsets * (spreads > 0)[:, None], lows, highs)])


def _confusion(good: Floats, odd: Floats) -> Floats:
    """For each good row, the share of the odd ones that lie no farther out."""
    return np.searchsorted(np.sort(odd * (1 - 1e-9)), good, "right") / len(odd)


def _surely_less(shares: Floats, rival: Floats) -> bool:
    leads = rival - shares
    return bool(leads.mean() > ERRORS * leads.std() / math.sqrt(len(leads) - 1))
