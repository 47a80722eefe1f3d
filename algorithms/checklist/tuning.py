"""Making one line as good as it can be on the exact values: its limits, the form of its formulas, and their weights."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.lazy import lazy
from algorithms.checklist.cuts import Cut, DraftLine, Ranking, evidence, worth
from algorithms.checklist.pool import QuantityPool
from algorithms.checklist.quantities import Quantity, QuantityForm, SearchRows

TURN = np.arange(8) * math.pi / 4
NUDGES = np.array([-1, 1])  # steps about the best angle so far
ZOOMS = 5  # each with half the step before
FAR_BEHIND = 0.25  # the share of a rival's worth that finer angles will not make up, halved at each zoom
MOST_DIGITS = 6  # of a weight, as formulas are spelled
AS_GOOD = 2.0  # log-likelihood
SHARE_FOR_PLAINNESS = 0.02  # of a line's evidence, which a plainer form may lose
AS_GOOD_FOR_ONE = 5.0  # a fitted weight also gains from rows that happen to lie along the limit

Signed = tuple[Quantity, float]


@dataclass(frozen=True, eq=False)
class Tuner:
    """Scores and refines a line for one class, on the rows that the other lines leave."""

    pool: QuantityPool
    readings: SearchRows  # the pool's own, or more rows of the same features
    rows: Bools
    verdict: int
    known: frozenset[Quantity]  # in other lines already
    sharp: bool

    def worth(self, draft: DraftLine) -> float:
        hits, others, all_hits, all_others = self._counts(draft, self.rows)
        price = sum(self.price(term.quantity) for term in draft.terms)
        effect = max(self.pool.effect(term.quantity) for term in draft.terms)
        gain = evidence(hits, others, all_hits, all_others)
        return float(worth(gain, hits, others, np.array(price), np.array(effect), sharp=self.sharp))

    def price(self, quantity: Quantity) -> float:
        return self.pool.price(quantity, quantity in self.known)

    def tuned(self, draft: DraftLine, zooms: int = ZOOMS) -> DraftLine:
        """Each term at its best given the other, and without a term that does not pay its price."""
        for place in reversed(range(len(draft.terms))):
            draft = draft.with_term(place, self._best_term(draft, place, zooms))
        if len(draft.terms) == 1:
            return draft
        second = draft.terms[1]
        draft = draft.with_term(1, _Slot(self, draft, 1).best([(second.quantity, second.sign)])[1])
        for place, term in enumerate(draft.terms):
            alone, rest = DraftLine(self.verdict, (term,)), draft.with_term(place, None)
            if evidence(*self._counts(alone, self.rows & rest.holds(self.readings))) < self.price(term.quantity):
                return self.tuned(rest, zooms)
        return draft

    def without(self, draft: DraftLine, pair: frozenset[int]) -> DraftLine:
        """The line with the best limit on one of the pair's measurements, in place of each formula of them."""
        plain = _either_way([Quantity(QuantityForm.READING, (j,)) for j in sorted(pair)])
        for place, term in enumerate(draft.terms):
            if term.quantity.pair == pair:
                draft = draft.with_term(place, _Slot(self, draft, place).best(plain)[1])
        return draft

    def as_product(self, draft: DraftLine) -> DraftLine | None:
        """The line with a product or ratio in place of its weighted differences, if it has any."""
        for place, term in enumerate(draft.terms):
            pair = term.quantity.pair
            if (
                pair
                and term.quantity.form == QuantityForm.DIFFERENCE
                and (forms := self.pool.readings.products(*sorted(pair)))
            ):
                if all(each.quantity.pair == pair for each in draft.terms):
                    draft, place = DraftLine(draft.verdict, (term,)), 0
                return draft.with_term(place, _Slot(self, draft, place).best(_either_way(forms))[1])
        return None

    def with_round_weights(self, draft: DraftLine) -> DraftLine:
        """A weight that the rows cannot tell from 1 becomes 1, and any other gets as few digits as will do.

        A limit on a ratio is a weighted difference too, whose weight is the limit.
        """
        for place, term in enumerate(draft.terms):
            if choices := self._roundings(term.quantity, term.sign):
                draft = draft.with_term(place, self._roundest(draft, place, choices))
        return draft

    def _roundest(self, draft: DraftLine, place: int, choices: Sequence[Signed]) -> Cut:
        slot = _Slot(self, draft, place, priced=False)
        one = slot.best(choices[:1])[1]
        # Readings come in steps. The rows on the steps beside the limit differ only by what was rounded away.
        values = one.sign * self.readings.values(one.quantity) - one.bound
        distances, rest = np.abs(np.nan_to_num(values, nan=np.inf)), draft.with_term(place, None)
        nearest = distances[self.rows & rest.holds(self.readings) if rest.terms else self.rows].min(initial=np.inf)
        clear = _Slot(replace(self, rows=self.rows & (distances > nearest * (1 + 1e-6))), draft, place, priced=False)
        if clear.best(choices[:1])[0] >= (1 - SHARE_FOR_PLAINNESS) * clear.best(choices[-1:])[0] - AS_GOOD_FOR_ONE:
            return one
        gains, terms = zip(*(slot.best([choice]) for choice in choices[1:]), strict=True)
        found: Cut = terms[int((np.array(gains) >= gains[-1] - AS_GOOD).argmax())]
        return found

    def _roundings(self, quantity: Quantity, sign: float) -> list[Signed]:
        """From a weight of 1 to the quantity as it is. A difference is written the way round that reads best."""
        if quantity.form == QuantityForm.RATIO and len({self.readings.features[j].unit for j in quantity.columns}) == 1:
            return [self._difference(quantity.columns, 1.0, sign), (quantity, sign)]
        if quantity.form != QuantityForm.DIFFERENCE:
            return []
        columns, weight = quantity.columns, quantity.weight
        if abs(weight) < 1:
            columns, weight, sign = columns[::-1], 1 / weight, -sign * math.copysign(1, weight)
        rounded = (float(f"{weight:.{digits}g}") for digits in range(1, MOST_DIGITS + 1))
        return [self._difference(columns, each, sign) for each in (math.copysign(1, weight), *rounded)]

    def _difference(self, columns: tuple[int, ...], weight: float, sign: float) -> Signed:
        centres = self.pool.readings.centres
        if weight == 1 and centres[columns[0]] < centres[columns[1]]:
            columns, sign = columns[::-1], -sign
        return Quantity(QuantityForm.DIFFERENCE, columns, weight), sign

    def _best_term(self, draft: DraftLine, place: int, zooms: int) -> Cut:
        """Among the term's own quantity, the other lines' formulas that include it, and the other forms of its pair."""
        term, slot = draft.terms[place], _Slot(self, draft, place)
        own, pair = term.quantity, term.quantity.pair
        related = [each for each in self.known if each.pair and each.pair >= set(own.columns)]
        rivals = sorted(related, key=lambda each: (each.form.value, each.columns, each.weight))
        if pair:
            plain = [Quantity(QuantityForm.READING, (j,)) for j in sorted(pair)]
            rivals += [*plain, *self.pool.readings.products(*sorted(pair))]
        found, best = slot.best(list(dict.fromkeys([*_either_way(rivals), (own, term.sign)])))
        if pair and (difference := slot.best_difference(min(pair), max(pair), zooms, found))[0] > found:
            return difference[1]
        return best

    def split(self, draft: DraftLine) -> list[DraftLine]:
        """The line, or two simpler ones that are as good.

        A sum can catch two unrelated faults at once, or both tails of a product. It then hides what is going on.
        """
        quantity = draft.terms[0].quantity
        if len(draft.terms) > 1 or not quantity.pair or quantity in self.known:
            return [draft]
        simpler = [[Quantity(QuantityForm.READING, (j,)) for j in sorted(quantity.pair)]]
        if quantity.form == QuantityForm.DIFFERENCE:
            simpler += [[each] for each in self.pool.readings.products(*sorted(quantity.pair))]
        hits, others = self.parts
        _, _, all_hits, all_others = own = self._counts(draft, self.rows)
        for quantities in simpler:
            tuner, found = self, []
            for _ in range(2):
                found.append(draft.with_term(0, _Slot(tuner, draft, 0).best(_either_way(quantities))[1]))
                tuner = replace(tuner, rows=tuner.rows & ~found[-1].holds(self.readings))
            caught = self.rows & ~tuner.rows
            both = evidence(hits @ caught, others @ caught, all_hits, all_others)
            if both >= (1 - SHARE_FOR_PLAINNESS) * evidence(*own) - AS_GOOD and found[0] != found[1]:
                return found
        return [draft]

    def _counts(self, draft: DraftLine, rows: Bools) -> tuple[Floats, Floats, Floats, Floats]:
        """The hits and the others that the line takes, and all that it can judge: gaps themselves prove nothing."""
        hits, others = self.parts
        judged = self.judged(draft.terms, rows)
        taken = judged & draft.holds(self.readings)
        return hits @ taken, others @ taken, hits @ judged, others @ judged

    def judged(self, terms: Sequence[Cut], rows: Bools) -> Bools:
        for term in terms:
            rows = rows & ~np.isnan(self.readings.values(term.quantity))
        return rows

    @lazy
    def parts(self) -> Floats:
        """2 × rows: what each row counts as a hit, and as another."""
        hits = self.readings.weights * (self.readings.y == self.verdict)
        return np.array([hits, self.readings.weights - hits])


def _either_way(quantities: Sequence[Quantity]) -> list[Signed]:
    return [(quantity, sign) for quantity in quantities for sign in (1.0, -1.0)]


class _Slot:
    """One place in a line, with the line's other term held as it is."""

    def __init__(self, tuner: Tuner, draft: DraftLine, place: int, priced: bool = True) -> None:
        self._tuner, self._term, self._priced = tuner, draft.terms[place], priced
        rest = draft.with_term(place, None).terms
        judged = tuner.judged(rest, tuner.rows)
        self._rows: Ints = np.flatnonzero(judged & rest[0].holds(tuner.readings) if rest else judged)
        self._all_parts, self._parts = tuner.parts * judged, tuner.parts[:, self._rows]
        self._paid = sum(tuner.price(term.quantity) for term in rest)
        self._effect = max([1.0, *(tuner.pool.effect(term.quantity) for term in rest)])

    def best(self, choices: Sequence[Signed]) -> tuple[float, Cut]:
        """The best limit on any of these, and its worth. The first wins a tie."""
        values = np.array([sign * self._tuner.readings.values(quantity) for quantity, sign in choices])
        return self._best_of(choices, values)[:2]

    @np.errstate(invalid="ignore", over="ignore")
    def best_difference(self, first: int, second: int, zooms: int, rival: float) -> tuple[float, Cut]:
        """By bisection of the angle, which is given up once it cannot reach the `rival` worth."""
        points, best, angles, step = self._tuner.readings.points, (-math.inf, self._term), TURN, float(TURN[1])
        for zoom in range(zooms + 1):
            quantities, signs = self._tuner.pool.readings.differences(first, second, angles)
            weights = np.array([quantity.weight for quantity in quantities])
            values = signs[:, None] * (points[first] - weights[:, None] * points[second])
            found, term, index = self._best_of(list(zip(quantities, signs.tolist(), strict=True)), values)
            if found > best[0] or not zoom:
                best, angle = (found, term), angles[index]
            if zoom and best[0] < rival - abs(rival) * FAR_BEHIND * 2.0 ** (2 - zoom):
                break
            step /= 2
            angles = angle + step * NUDGES
        return best

    def _best_of(self, choices: Sequence[Signed], values: Floats) -> tuple[float, Cut, int]:
        tuner, pool = self._tuner, self._tuner.pool
        pool.bench.monitor.check()
        ranking = Ranking.of(values[:, self._rows], np.array([pool.readings.grain(each) for each, _ in choices]))
        # A best cut ends on a hit, or on a run of equal values.
        tried = (self._parts[0] > 0)[ranking.order]
        tried[:, 1:] |= ~ranking.can_cut[:, :-1]
        which, places = np.nonzero(tried & ranking.can_cut)
        if not len(which):
            return -math.inf, self._term, 0
        hits, others = (ranking.running(own)[which, places] for own in self._parts)
        totals, gaps = self._all_parts.sum(axis=1)[:, None], np.isnan(values)
        found = evidence(hits, others, *((totals - self._all_parts @ gaps.T)[:, which] if gaps.any() else totals))
        if self._priced:
            prices = np.array([self._paid + tuner.price(each) for each, _ in choices])
            effects = np.array([max(self._effect, pool.effect(each)) for each, _ in choices])
            found = worth(found, hits, others, prices[which], effects[which], sharp=tuner.sharp)
        found = np.round(found, 6)
        index, place = int(which[found.argmax()]), int(places[found.argmax()])
        return float(found.max()), Cut(*choices[index], ranking.bound(index, place)), index
