"""The quantities that a search looks through, binned so that one pass over the rows tries every limit on them all."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from algorithms.assess.bench import Bench
from algorithms.assess.design_effects import design_effects
from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import parallel_map, row_blocks
from algorithms.base.lazy import lazy
from algorithms.checklist.cuts import evidence
from algorithms.checklist.levels import by_variant, scalings
from algorithms.checklist.quantities import ROUNDING, Quantity, QuantityForm, SearchRows

CUTS = 40  # for each quantity, closer together in the tails; the one that is chosen is then placed exactly
BINS = CUTS + 2  # the last is for gaps
ANGLES = np.arange(6) * math.pi / 6
MOST_CATEGORIES = 40  # of one text column
MOST_SINGLES = 40
MOST_RELATED = 600  # measurements among which broken relations are sought
AGAIN = 6  # the least pairs, when the rows that the lines leave are screened again
RELATED_SHARE = 0.25  # of the pairs
# Prices, in log-likelihood. To each is added the logarithm of the number of quantities to choose from.
PRICE_OF_A_LIMIT = 4.0
PRICE_OF_A_WEIGHT = 2.0
PRICE_OF_A_CATEGORY = 2.0
REBATE = 0.5


@dataclass(frozen=True, eq=False)
class BinnedQuantities:
    """Some quantities with each row's histogram bin in each, so that one pass counts the rows beyond every cut."""

    quantities: list[Quantity]
    edges: Floats  # quantities × CUTS
    cells: Ints  # rows × quantities: the bin, plus BINS × the quantity's place
    effects: Floats

    def counts(self, rows: Bools, weights: Floats | None) -> Floats:
        """2 × quantities × CUTS + 1: the parts below each edge and above it. The last entry is all without a gap."""
        is_most = weights is None and 2 * np.count_nonzero(rows) > len(rows)
        counts = self._of_all - self._histograms(~rows, None) if is_most else self._histograms(rows, weights)
        below = np.cumsum(counts[:, :-1], axis=1)
        sides = np.array([below, below[:, -1:] - below], np.float32)
        sides[1, :, -1] = sides[0, :, -1]
        return sides

    @lazy
    def _of_all(self) -> Floats:
        return self._histograms(np.ones(len(self.cells), bool), None)

    def _histograms(self, rows: Bools, weights: Floats | None) -> Floats:
        chosen, width = np.flatnonzero(rows), len(self.quantities)
        counts = np.zeros(width * BINS)
        for block in row_blocks(len(chosen), 2 * width, least=64):
            shares = None if weights is None else weights[chosen[block]].repeat(width)
            counts += np.bincount(self.cells[chosen[block]].ravel(), shares, width * BINS)
        return counts.reshape(width, BINS)


class QuantityPool:
    """All that a search on the bench's rows may put limits on. The folds share it, since binning needs no labels.

    Where there are more pairs than `least_pairs`, only the promising ones are ever worked out.
    """

    def __init__(self, bench: Bench, readings: SearchRows, least_pairs: int, most_pairs: int) -> None:
        self.bench, self.readings, self.least_pairs, self.most_pairs = bench, readings, least_pairs, most_pairs
        self.weights = bench.sample.weights
        self.singles = [
            *(Quantity(QuantityForm.READING, (j,)) for j in readings.measurements),
            *(
                Quantity(QuantityForm.CATEGORY, (j,), category=k)
                for j, seen in readings.seen.items()
                for k in (seen[1:] if len(seen) <= 2 else seen[:MOST_CATEGORIES])
            ),
            *(each for deviation, _ in by_variant(readings).values() for each in scalings(deviation)),
        ]
        self._binned: dict[Quantity, tuple[Floats, Ints]] = {}
        self._formulas: dict[tuple[int, int], list[Quantity]] = {}

    @property
    def is_screened(self) -> bool:
        """Whether a panel holds only a choice of the quantities."""
        return len(self.singles) > MOST_SINGLES or 0 < self.least_pairs < math.comb(len(self.readings.measurements), 2)

    def price(self, quantity: Quantity, known: bool = False) -> float:
        """What the best of so many limits seldom gains by luck. It is less for a quantity that another line has."""
        plain = PRICE_OF_A_LIMIT + math.log(2 * len(self.singles))
        if quantity.form == QuantityForm.CATEGORY:
            return plain - PRICE_OF_A_LIMIT + PRICE_OF_A_CATEGORY
        if known or quantity.form == QuantityForm.READING:
            return plain - REBATE * known
        weight = PRICE_OF_A_WEIGHT * (quantity.form in (QuantityForm.DIFFERENCE, QuantityForm.BY_VARIANT))
        return plain + weight + (math.log(3 * len(self.readings.measurements)) if quantity.pair else 0)

    def effect(self, quantity: Quantity) -> float:
        return max(self._effects[j] for j in quantity.columns)

    def panel(
        self, rows: Bools, allowed: Collection[frozenset[int]] | None, *, again: bool = False
    ) -> BinnedQuantities:
        """The quantities that promise most on these rows. If pairs are `allowed`, only those give formulas."""
        singles, pairs = (
            self._screened(rows, AGAIN if again else self.least_pairs)
            if self.is_screened
            else (self.singles, self._all_pairs)
        )
        if allowed is not None:
            pairs = sorted((min(pair), max(pair)) for pair in allowed)
        for pair in pairs:
            if pair not in self._formulas:
                self._formulas[pair] = self.readings.products(*pair) + self.readings.differences(*pair, ANGLES)[0]
        return self._panel([*singles, *(each for pair in pairs for each in self._formulas[pair])])

    @property
    def _all_pairs(self) -> list[tuple[int, int]]:
        return list(itertools.combinations(self.readings.measurements, 2)) if self.most_pairs else []

    def _screened(self, rows: Bools, least: int) -> tuple[list[Quantity], list[tuple[int, int]]]:
        """The best singles; the pairs among the best measurements; and the pairs whose relation faults break."""
        readings, panel = self.readings, self._all_singles
        counts = [panel.counts(rows & (readings.y == k), self.weights) for k in range(readings.classes)]
        everyone = np.sum(counts, axis=0)
        gains = np.zeros((2, len(self.singles)))
        for k, hits in enumerate(counts):
            if k != readings.otherwise:
                others = everyone - hits
                gains = np.maximum(gains, evidence(hits, others, hits[..., -1:], others[..., -1:]).max(axis=2))
        promise = np.round(gains.sum(axis=0) / np.sqrt(panel.effects), 3)
        order = np.argsort(-promise, kind="stable").tolist()
        telling = sum(gain > self.price(each) for each, gain in zip(self.singles, promise.tolist(), strict=True))
        count = min(max(math.comb(telling + 1, 2), least), self.most_pairs)
        ranked = [self.singles[i].columns[0] for i in order if self.singles[i].form == QuantityForm.READING]
        related = self._related(rows, ranked[:MOST_RELATED])[: math.ceil(RELATED_SHARE * count)]
        leading = ((min(a, b), max(a, b)) for place, b in enumerate(ranked[:MOST_SINGLES]) for a in ranked[:place])
        pairs = list(dict.fromkeys([*related, *leading]))[:count]
        return [self.singles[i] for i in sorted(order[:MOST_SINGLES])], sorted(pairs)

    def _related(self, rows: Bools, columns: list[int]) -> list[tuple[int, int]]:
        """Pairs, by how much farther out the other classes lie once the ordinary rows' correlation is allowed for."""
        readings, columns = self.readings, sorted(columns)
        ordinary = readings.y == readings.otherwise
        if not (self.most_pairs and (rows & ordinary).any() and (rows & ~ordinary).any()):
            return []
        scores = readings.scores[columns].astype(np.float32)
        good, bad = scores[:, rows & ordinary], scores[:, rows & ~ordinary]
        centres, spreads = good.mean(axis=1, keepdims=True), np.maximum(good.std(axis=1, keepdims=True), 0.1)
        good, bad = (good - centres) / spreads, (bad - centres) / spreads
        r, moments = np.clip(good @ good.T / good.shape[1], -0.9999, 0.9999), bad @ bad.T / bad.shape[1]
        apart = np.add.outer(moments.diagonal(), moments.diagonal())
        excess = np.triu((apart - 2 * r * moments) / (1 - r * r) - apart, 1).ravel()
        best = np.argpartition(-excess, min(self.most_pairs, len(excess) - 1))[: self.most_pairs]
        places = (divmod(int(i), len(columns)) for i in best[np.argsort(-excess[best])] if excess[i] > 0)
        return [(columns[a], columns[b]) for a, b in places]

    @lazy
    def _all_singles(self) -> BinnedQuantities:
        return self._panel(self.singles)

    def _panel(self, quantities: Sequence[Quantity]) -> BinnedQuantities:
        readings, new = self.readings, [each for each in quantities if each not in self._binned]
        grains = {each: readings.grain(each) for each in new}
        found = parallel_map(lambda each: _binned(readings.worked_out(each), grains[each]), new, self.bench.monitor)
        self._binned.update(zip(new, found, strict=True))
        edges, bins = zip(*(self._binned[quantity] for quantity in quantities), strict=True)
        offsets = (BINS * np.arange(len(bins))).astype(np.min_scalar_type(BINS * len(bins)))
        effects = np.array([self.effect(each) for each in quantities], np.float32)
        return BinnedQuantities(
            list(quantities), np.array(edges), np.add(np.array(bins).T, offsets, order="C"), effects
        )

    @lazy
    def _effects(self) -> list[float]:
        """Retests are left out of them, since the rows' weights allow for those."""
        sample = replace(self.bench.sample.with_values(self.readings.scores.T), parts=None)
        effects: list[float] = design_effects(sample, self.bench.folds.kind).tolist()
        return effects


_SHARES = (1 - np.cos(np.linspace(0, math.pi, CUTS))) / 2


@np.errstate(invalid="ignore")
def _binned(values: Floats, grain: float) -> tuple[Floats, Ints]:
    """Edges that lie just above some of the values, and the bin of each value."""
    order = np.argsort(values)
    ordered = values[order]
    known = int(np.searchsorted(ordered, np.nan))
    edges = ordered[np.round(_SHARES * max(known - 2, 0)).astype(np.intp)]
    edges = np.nextafter(np.where(np.isfinite(edges), edges + ROUNDING * np.abs(edges) + grain, edges), np.inf)
    ends = np.minimum(np.searchsorted(ordered, edges, "right"), known)
    bins = np.empty(len(values), np.uint8)
    bins[order] = np.arange(BINS, dtype=np.uint8).repeat(np.diff([0, *ends.tolist(), known, len(values)]))
    return edges, bins
