"""Finding the lines: add the best one for the rows that are left, until none is worth its price.

Lines are chosen by likelihood, which is far steadier than the cost of a few faults. `settling` then applies the costs.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from algorithms.base.arrays import Bools, Floats
from algorithms.checklist.cuts import Cut, DraftLine, as_checks, evidence, worth
from algorithms.checklist.pool import BinnedQuantities, QuantityPool
from algorithms.checklist.quantities import SearchRows
from algorithms.checklist.tuning import Tuner
from algorithms.models.checklist import tally

SEEDS = 3  # the plain terms for which a partner is sought, beside the best term of all
WITHIN_REACH = 0.85  # of a tuned line's worth, from which two terms are tuned as well
A_PART, MUCH_THE_SAME = 0.3, 0.95  # of a difference's worth: between them, a product is given a fresh start
HOPELESS = -4.0  # the worth below which tuning will not save a line


@dataclass(frozen=True, eq=False)
class Growth:
    """Greedy rule induction (sequential covering) on some of the pool's rows."""

    pool: QuantityPool
    rows: Bools
    most_lines: int
    conditions: bool = True
    allowed: Collection[frozenset[int]] | None = None  # the pairs whose formulas may be used; None is any

    def grown(self, start: Sequence[DraftLine] = ()) -> list[DraftLine]:
        """The lines, in order. There is at least one, if any quantity varies."""
        panel = self.pool.panel(self._left_by(start), self.allowed)
        best = self._extended(list(start), panel)
        # A weighted difference can straddle two laws, and no change to one line at a time then gets away from it.
        for draft in tuple(best):
            if draft in best:
                index = best.index(draft)
                tuner = replace(tuner_for(self.pool, self.pool.readings, self.rows, best, index), sharp=True)
                rival = tuner.as_product(draft)
                if rival and A_PART < tuner.worth(rival) / max(tuner.worth(draft), 1) < MUCH_THE_SAME:
                    others = self._extended([*best[:index], rival, *best[index + 1 :]], panel)
                    best = max(best, others, key=self._worth_of_all)
        return best

    def _worth_of_all(self, drafts: list[DraftLine]) -> float:
        """The log-likelihood of the rows, given the line that takes each, less the prices."""
        readings = self.pool.readings
        counts = tally(*as_checks(drafts, readings), readings.y, readings.classes, readings.weights * self.rows)
        counts = np.column_stack([counts[:, :-2], counts[:, -2:].sum(axis=1)]) + 1e-9
        quantities = [term.quantity for draft in drafts for term in draft.terms]
        prices = sum(self.pool.price(each, each in quantities[:i]) for i, each in enumerate(quantities))
        return round(float((counts * np.log(counts / counts.sum(axis=0))).sum()) - prices, 6)

    def _extended(self, drafts: list[DraftLine], panel: BinnedQuantities) -> list[DraftLine]:
        screened_at = len(drafts)
        for _ in range(2 * self.most_lines):
            if len(drafts) >= self.most_lines:
                break
            scan = _Scan.of(self, panel, self._left_by(drafts), drafts, sharp=True)
            if best := scan.best_line():
                for line in replace(scan.tuner, verdict=best.verdict).split(best)[: self.most_lines - len(drafts)]:
                    drafts = _with_line(drafts, line)
            elif self.pool.is_screened and len(drafts) > screened_at:  # the common faults may have hidden rare ones
                panel, screened_at = self.pool.panel(scan.rows, self.allowed, again=True), len(drafts)
            elif not drafts:
                return scan.best_plain_line()
            else:
                break
        return self._revised(drafts, panel)

    def _revised(self, drafts: list[DraftLine], panel: BinnedQuantities) -> list[DraftLine]:
        """Each line found again given all the others, since the first ones were found among every kind of fault."""
        index = 0
        while index < len(drafts):
            tuner = tuner_for(self.pool, self.pool.readings, self.rows, drafts, index)
            draft, others = drafts[index], drafts[:index] + drafts[index + 1 :]
            rivals = [draft]
            if self.conditions and not _is_pure(draft, tuner):
                scan = _Scan.of(self, panel, tuner.rows, others, sharp=False)
                rivals += [scan.with_partner(draft.verdict, term)[1] for term in draft.terms]
            best = tuner.tuned(max(rivals, key=tuner.worth))
            if tuner.worth(best) > 0 or not others:
                drafts[index : index + 1] = tuner.split(best) if len(drafts) < self.most_lines else [best]
                index += 1
            else:
                del drafts[index]
        return drafts

    def _left_by(self, drafts: Sequence[DraftLine]) -> Bools:
        return _left(self.pool.readings, self.rows, drafts)


def tuner_for(pool: QuantityPool, readings: SearchRows, rows: Bools, drafts: Sequence[DraftLine], index: int) -> Tuner:
    """For the line at `index`, on the rows whose class it settles."""
    verdict = drafts[index].verdict
    rivals = [*drafts[:index], *(draft for draft in drafts[index + 1 :] if draft.verdict == verdict)]
    known = frozenset(term.quantity for i, draft in enumerate(drafts) if i != index for term in draft.terms)
    return Tuner(pool, readings, _left(readings, rows, rivals), verdict, known, sharp=False)


def _left(readings: SearchRows, rows: Bools, drafts: Sequence[DraftLine]) -> Bools:
    for draft in drafts:
        rows = rows & ~draft.holds(readings)
    return rows


def _is_pure(draft: DraftLine, tuner: Tuner) -> bool:
    """Whether a plain limit takes only its own class, so that no partner could improve it."""
    taken = tuner.readings.y[tuner.rows & draft.holds(tuner.readings)]
    return len(draft.terms) == 1 and bool((taken == draft.verdict).all())


def _with_line(drafts: list[DraftLine], new: DraftLine) -> list[DraftLine]:
    """A line that only widens the last one takes its place."""

    def shape(draft: DraftLine) -> tuple[object, ...]:
        return draft.verdict, *((term.quantity, term.sign) for term in draft.terms)

    widens = drafts and len(new.terms) == 1 and shape(drafts[-1]) == shape(new)
    return [*drafts[: -1 if widens else None], new]


@dataclass(frozen=True, eq=False)
class _Scan:
    """Every binned limit on every quantity of a panel, for the rows that are left."""

    growth: Growth
    panel: BinnedQuantities
    rows: Bools
    tuner: Tuner
    prices: Floats  # quantities × 1
    counts: dict[int, tuple[Floats, Floats]]  # for each class that can have a line: its hits, and the others

    @staticmethod
    def of(growth: Growth, panel: BinnedQuantities, rows: Bools, drafts: Sequence[DraftLine], *, sharp: bool) -> _Scan:
        pool, y = growth.pool, growth.pool.readings.y
        known = frozenset(term.quantity for draft in drafts for term in draft.terms)
        prices = np.array([pool.price(quantity, quantity in known) for quantity in panel.quantities], np.float32)
        in_order = np.argsort(pool.bench.sample.appearance).tolist()
        own = {k: panel.counts(rows & (y == k), pool.weights) for k in in_order}
        everyone = np.sum(list(own.values()), axis=0)
        counts = {k: (hits, everyone - hits) for k, hits in own.items() if k != pool.readings.otherwise}
        tuner = Tuner(pool, pool.readings, rows, 0, known, sharp)
        return _Scan(growth, panel, rows, tuner, prices[:, None], counts)

    def best_line(self) -> DraftLine | None:
        """The better of the best term and the best two terms, once both are tuned. None if it is not worth a line."""
        singles, seeds = [], []
        is_plain = np.array([quantity.pair is None for quantity in self.panel.quantities])
        for verdict, (hits, others) in self.counts.items():
            gains = evidence(hits, others, hits[..., -1:], others[..., -1:])
            worths = self._worths(gains, hits, others)
            singles.append((float(worths.max()), DraftLine(verdict, (self._term(worths),))))
            net = gains[..., :-1] - self.prices
            tops = net.max(axis=2)
            leaders = np.argsort(-np.where(is_plain, tops, -np.inf), axis=None, kind="stable")[:SEEDS]
            for side, place in (divmod(int(i), len(is_plain)) for i in dict.fromkeys([tops.argmax(), *leaders])):
                term = self._term_at(side, place, int(net[side, place].argmax()))
                seeds.append((float(tops[side, place]), verdict, term))
        finalists = [max(singles, key=_first)]
        if self.growth.conditions:
            seeds = sorted(seeds, key=_first, reverse=True)[: SEEDS + len(self.counts)]
            pairs = [self.with_partner(verdict, term) for _, verdict, term in seeds]
            pairs = sorted(pairs, key=_first, reverse=True)[:2]
            finalists.append(max((self.with_partner(each.verdict, each.terms[0]) for _, each in pairs), key=_first))
        lead = max(map(_first, finalists))
        tuned: list[tuple[float, DraftLine]] = []
        for found, draft in finalists:
            if found > max(HOPELESS, lead / 2 + HOPELESS) and not (tuned and found < WITHIN_REACH * tuned[0][0]):
                tuner = replace(self.tuner, verdict=draft.verdict)
                best = tuner.tuned(draft)
                tuned.append((tuner.worth(best), best))
        found, line = max(tuned, key=_first, default=(0.0, None))
        return line if found > 0 else None

    def best_plain_line(self) -> list[DraftLine]:
        """The best limit on a measurement or a category, however little it proves."""
        is_plain = np.array([len(quantity.columns) == 1 for quantity in self.panel.quantities])[:, None]
        found = []
        for verdict, (hits, others) in self.counts.items():
            gains = np.where(is_plain, evidence(hits, others, hits[..., -1:], others[..., -1:]), -1)[..., :-1]
            found.append((float(gains.max()), DraftLine(verdict, (self._term(gains),))))
        return [max(found, key=_first)[1]]

    def with_partner(self, verdict: int, term: Cut) -> tuple[float, DraftLine]:
        """The best line of this term and another, with its worth. The new term comes first."""
        pool = self.growth.pool
        inside, is_hit = self.rows & term.holds(pool.readings), pool.readings.y == verdict
        hits, others = (self.panel.counts(inside & own, pool.weights) for own in (is_hit, ~is_hit))
        gains = evidence(hits, others, *(each[..., -1:] for each in self.counts[verdict]))
        worths = self._worths(gains, hits, others, self.tuner.price(term.quantity), pool.effect(term.quantity))
        return float(worths.max()), DraftLine(verdict, (self._term(worths), term))

    def _worths(self, gains: Floats, hits: Floats, others: Floats, paid: float = 0, effect: float = 1) -> Floats:
        effects = np.maximum(self.panel.effects, effect)[:, None]
        return worth(gains, hits, others, self.prices + paid, effects, sharp=self.tuner.sharp)[..., :-1]

    def _term(self, worths: Floats) -> Cut:
        return self._term_at(*map(int, np.unravel_index(worths.argmax(), worths.shape)))

    def _term_at(self, side: int, place: int, cut: int) -> Cut:
        sign = 1.0 if side else -1.0
        return Cut(self.panel.quantities[place], sign, sign * float(self.panel.edges[place, cut]))


def _first(item: tuple[float, *tuple[object, ...]]) -> float:
    return item[0]
