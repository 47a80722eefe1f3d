"""The E and M steps, for several starts at once. A start's whole state is its sums: components × terms."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import parallel_map, row_blocks
from algorithms.base.lazy import lazy
from algorithms.base.monitor import Monitor
from algorithms.densities.em.forms import CovarianceForm
from algorithms.models.mixtures import Mixtures
from algorithms.models.normals import Normals, whitening

FLOOR = 1e-12  # of a component's mean |z|²: the least variance that its sums resolve
FLAT = 0.02  # a whitened variance under this means that the class's own spread there was borrowed
TASKS = 16  # fixed, so that the rounding is the same on any number of cores


@dataclass(frozen=True, eq=False)
class WhitenedRows:
    """The rows of one class, whitened by the one normal density that fits them all."""

    points: Callable[[slice], Floats]  # features × rows, in the file's units
    rows: int
    whole: Normals
    form: CovarianceForm
    monitor: Monitor

    def terms(self, block: slice) -> Floats:
        return self.form.terms(self.whitened(block))

    def whitened(self, block: slice) -> Floats:
        return self.whole.whitened(0, self.points(block))

    def total(self, part: Callable[[slice, Floats], Floats], components: int) -> Floats:
        """The sum of `part(block, terms)` over all rows. Each task keeps a running sum, since parts can be large."""
        blocks = row_blocks(self.rows, max(components, self.form.width // 2))

        def running(task: list[slice]) -> Floats:
            total = part(task[0], self.terms(task[0]))
            for block in task[1:]:
                self.monitor.check()
                total += part(block, self.terms(block))
            return total

        totals = parallel_map(running, [blocks[i::TASKS] for i in range(min(TASKS, len(blocks)))], self.monitor)
        return sum(totals[1:], totals[0])

    @lazy
    def second_moment(self) -> Floats:
        """The mean of zzᵀ, or its diagonal."""
        total = np.zeros(self.whole.factors.shape[1:])
        for block in row_blocks(self.rows, self.form.n):
            self.monitor.check()
            z = self.whitened(block)
            total += np.vecdot(z, z) if self.form.is_diagonal else z @ z.T
        return total / self.rows

    @lazy
    def identity(self) -> Floats:
        return np.ones(self.form.n) if self.form.is_diagonal else np.eye(self.form.n)

    @lazy
    def padding(self) -> Floats:
        """The class's borrowed spread, in directions where its rows have none. Every component gets it."""
        if self.form.is_diagonal:
            return self.identity * (self.second_moment < FLAT)
        if whitening(self.second_moment - FLAT * self.identity) is not None:
            return 0 * self.identity
        variances, axes = np.linalg.eigh(self.second_moment)
        flat: Floats = axes[:, variances < FLAT]
        return flat @ flat.T

    def sums(self, shares: Floats) -> Floats:
        """The sufficient statistics, from the responsibilities: starts × components × rows."""
        flat = shares.reshape(-1, self.rows)
        sums = self.total(lambda block, terms: self.form.sums(flat[:, block], terms), len(flat))
        return sums.reshape(*shares.shape[:2], -1)

    def mixture(self, sums: Floats) -> Mixtures:
        """One start's mixture, in the file's units."""
        weights, normals, _ = maximise(self, sums[None])
        whole = self.whole
        if self.form.is_diagonal:
            offsets, factors = normals.centres / whole.factors, normals.factors * whole.factors
        else:
            offsets, factors = normals.centres @ whole.roots[0].T, normals.factors @ whole.factors
        return Mixtures(Normals(whole.centres + offsets, factors), weights[0], (len(sums),))


def maximise(cloud: WhitenedRows, sums: Floats) -> tuple[Floats, Normals, Bools]:
    """The M step: weights (starts × components), the components, and which starts have collapsed."""
    form, (starts, k, _) = cloud.form, sums.shape
    counts = np.maximum(sums[:, :, 0], 1e-9)
    weights = counts / counts.sum(axis=1, keepdims=True)
    means = (sums / counts[:, :, None]).reshape(starts * k, -1)
    centres = means[:, 1 : 1 + form.n]
    covariances = form.covariances(weights, centres, means[:, 1 + form.n :], cloud.second_moment)
    floors = FLOOR * (form.n + np.vecdot(centres, centres)).reshape(len(covariances), -1).max(axis=1)
    covariances += np.multiply.outer(floors, cloud.identity) + cloud.padding
    factors = Normals.of(centres, covariances).factors
    # The columns of W give the variance that is left to each feature once all the others are known.
    precisions = factors * factors if form.is_diagonal else (factors * factors).sum(axis=1)
    # A few wild rows may share a component, if it is wider in every direction than the class as a whole.
    wide = (precisions.max(axis=1) < 1).reshape(starts, -1)
    starved = (counts < np.where(wide, form.least_rows / 2, form.least_rows)).any(axis=1)
    spiked = (precisions.max(axis=1) * floors > 0.1 / form.n).reshape(starts, -1).any(axis=1)
    if len(factors) < len(centres):
        factors = factors.repeat(k, axis=0)
    return weights, Normals(centres, factors), spiked | starved


def expect(
    cloud: WhitenedRows, weights: Floats, normals: Normals, draws: np.random.Generator | None = None
) -> tuple[Floats, Floats]:
    """The E step: each start's new sums, and its mean log-likelihood. With `draws`, each row goes to one component."""
    score = cloud.form.scorer(weights, normals, cloud.second_moment)
    chances = None if draws is None else draws.random((len(weights), 1, cloud.rows))

    def part(block: slice, terms: Floats) -> Floats:
        shares = score(terms).reshape(*weights.shape, -1)
        log_likelihoods = to_shares(shares).sum(axis=1)
        if chances is not None:
            shares = np.diff(shares.cumsum(axis=1) > chances[:, :, block], axis=1, prepend=0.0)
        sums = cloud.form.sums(shares.reshape(weights.size, -1), terms)
        return np.concatenate([log_likelihoods, sums.ravel()])

    totals, starts = cloud.total(part, weights.size), len(weights)
    return totals[starts:].reshape(*weights.shape, -1), totals[:starts] / cloud.rows


def to_shares(scores: Floats) -> Floats:
    """Turn ln w_j N_j (… × components × rows) into responsibilities in place, and return ln Σ_j w_j N_j."""
    peaks = scores.max(axis=-2, keepdims=True)
    scores -= peaks
    np.maximum(scores, -100, out=scores)  # arithmetic near underflow is many times slower
    totals = np.exp(scores, out=scores).sum(axis=-2, keepdims=True)
    scores *= 1 / totals
    log_densities: Floats = (np.log(totals) + peaks)[..., 0, :]
    return log_densities


class Runs:
    """Several EM runs that step together. One that collapses has a log-likelihood of −∞ from then on."""

    def __init__(self, cloud: WhitenedRows, sums: Floats) -> None:
        self.cloud = cloud
        self.sums = sums  # those whose mixtures have `log_likelihoods`
        self.log_likelihoods = np.full(len(sums), -np.inf)
        self.gains = np.full(len(sums), np.inf)  # in the last step
        self.paths: list[list[float]] = [[] for _ in sums]
        self.snapshots: list[dict[int, Floats]] = [{} for _ in sums]  # sums by step, for the replay
        self._next = sums.copy()

    def step(self, which: Ints, draws: np.random.Generator | None = None) -> None:
        sums = self._next[which]
        weights, normals, collapsed = maximise(self.cloud, sums)
        following, log_likelihoods = expect(self.cloud, weights, normals, draws)
        log_likelihoods[collapsed] = -np.inf
        if draws is not None:
            starved = following[:, :, 0].min(axis=1) < self.cloud.form.least_rows
            following[starved] = sums[starved]  # an unlucky draw is made again
        self.gains[which] = np.inf
        if draws is None:
            self.gains[which] = np.where(collapsed, 0, log_likelihoods) - self.log_likelihoods[which]
        self.gains[which[collapsed]] = np.nan
        self.sums[which], self._next[which], self.log_likelihoods[which] = sums, following, log_likelihoods
        for start, value in zip(which.tolist(), log_likelihoods.tolist(), strict=True):
            self.paths[start].append(value)
        if self.cloud.monitor.journal.recording:
            self._keep(which[~collapsed])

    def rising(self, which: Ints, tolerance: float) -> Ints:
        return which.compress(np.abs(self.gains[which]) > tolerance)

    def ranked(self, which: Ints) -> Ints:
        """These starts, best first, without those that have collapsed."""
        sound = which[~np.isnan(self.gains[which])]
        ranked: Ints = sound[np.argsort(-self.log_likelihoods[sound], kind="stable")]
        return ranked

    def disqualify(self, start: int) -> None:
        self.log_likelihoods[start], self.gains[start] = -np.inf, np.nan

    def _keep(self, which: Ints) -> None:
        """Keep snapshots for the replay: every early step, and ever fewer later ones."""
        spacing = 1.15 if self.sums.size < 50_000 else 4
        for start in which.tolist():
            step, kept = len(self.paths[start]) - 1, self.snapshots[start]
            if step >= spacing * next(reversed(kept), 0):
                kept[step] = self.sums[start].copy()
