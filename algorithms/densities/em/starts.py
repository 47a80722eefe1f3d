"""Initialisations for EM. A start is the responsibilities, here called shares: components × rows.

Only distances between standardised rows are used, and near ties are shared, so no start depends on units or order.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.lazy import lazy
from algorithms.densities.em.steps import WhitenedRows, to_shares
from algorithms.models.mixtures import Mixtures

TIE = 1e-7  # squared distances between standardised rows that differ by less are equal
PICKS = 6
POCKET_TRIALS = 96
POCKET_SHARE = 0.03


@dataclass(frozen=True, eq=False)
class Seeder:
    """Makes starts for one class. Each method gives `count` of them: starts × components × rows."""

    cloud: WhitenedRows
    rng: np.random.Generator

    def partitions(self, k: int, count: int) -> Floats:
        """Starts in which each row goes to the nearest of k centres, picked as in k-means++.

        Every other start takes the best of several picks and then recentres. The rest stay rough, for variety.
        """
        distances = np.empty((count, k, self.cloud.rows))
        odds = distances[:, 0] = self._distances(self._z.T[self.rng.integers(self.cloud.rows, size=count)])
        for j in range(1, k):
            picks = self._distances(self._z.T[self._draw(odds, PICKS)])
            totals = np.minimum(picks, odds[:, None]).sum(axis=2)
            best = (totals <= totals.min(axis=1, keepdims=True) + TIE).argmax(axis=1)
            best[1::2] = 0
            distances[:, j] = picks[np.arange(count), best]
            odds = np.minimum(odds, distances[:, j])
        shares = _nearest(distances)
        for _ in range(2):
            centres = (shares[::2] @ self._z.T) / np.maximum(shares[::2].sum(axis=2, keepdims=True), 1)
            shares[::2] = _nearest(self._distances(centres))
        return shares

    def splits(self, shares: Floats, count: int) -> Floats:
        """Starts in which one component, heaviest first, is cut in two across a direction in which it is long."""
        parents = np.resize(np.argsort(-shares.sum(axis=1).round(6), kind="stable"), count)
        starts = np.repeat(np.vstack([shares, shares[:1]])[None], count, axis=0)
        for start, parent in zip(starts, parents, strict=True):
            own = shares[parent]
            offsets = self._z - (self._z @ own / own.sum())[:, None]
            along = self.rng.normal(size=len(own))
            for _ in range(4):  # power iteration
                along = (offsets @ (own * along)) @ offsets
                along /= np.sqrt(own @ (along * along) / own.sum()) + TIE
            start[-1] = own * (0.5 + 0.5 * np.tanh(4 * along))
            start[parent] = own - start[-1]
        return starts

    def pockets(self, shares: Floats, log_densities: Floats, count: int) -> Floats:
        """Starts with a new component on a neighbourhood that is far denser than `log_densities` say."""
        rows, n = self.cloud.rows, len(self._z)
        size = min(max(int(POCKET_SHARE * rows), 3 * self.cloud.form.least_rows // 2), rows // 2)
        trials = self.rng.permutation(rows)[:POCKET_TRIALS]
        distances = self._distances(self._z.T[trials])
        reaches = np.partition(distances, size, axis=1)[:, size] + TIE
        inside = distances <= reaches[:, None]
        surprises = -0.5 * n * np.log(reaches) - inside @ log_densities / inside.sum(axis=1)
        surprises = (surprises - surprises.max()).round(5)
        chosen = []
        for _ in range(count):
            chosen.append(int(surprises.argmax()))
            surprises[inside[chosen[-1], trials]] -= 1e3  # the next one lies elsewhere
        pockets = inside[chosen, None, :]
        return np.concatenate([shares * ~pockets, pockets], axis=1)

    def explained_by(self, mixture: Mixtures) -> tuple[Floats, Floats]:
        """The components' shares of the rows, and each row's log-density."""
        shares = mixture.components.log_densities(self.cloud.points(slice(None))) + np.log(mixture.weights[:, None])
        return shares, to_shares(shares)

    @lazy
    def _z(self) -> Floats:
        whole = self.cloud.whole
        return np.multiply(self.cloud.points(slice(None)) - whole.centres.T, 1 / whole.sigmas.T, order="C")

    @lazy
    def _lengths(self) -> Floats:
        lengths: Floats = np.einsum("ij,ij->j", self._z, self._z)
        return lengths

    def _distances(self, centres: Floats) -> Floats:
        self.cloud.monitor.check()
        distances = (-2 * centres) @ self._z
        distances += self._lengths
        distances += np.vecdot(centres, centres)[..., None]
        return np.maximum(distances, 0, out=distances)

    def _draw(self, odds: Floats, count: int) -> Ints:
        """Draw `count` rows for each start, with chances in proportion to `odds`."""
        running = odds.cumsum(axis=1)[:, None]
        rows: Ints = (running >= self.rng.random((len(odds), count, 1)) * running[:, :, -1:]).argmax(axis=2)
        return rows


def _nearest(distances: Floats) -> Floats:
    nearest = distances <= distances.min(axis=1, keepdims=True) + TIE
    shares: Floats = nearest / nearest.sum(axis=1, keepdims=True)
    return shares
