"""From the lines that the search found to those that someone signs: limits at the least cost, in round numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from algorithms.base.arrays import Bools, Floats
from algorithms.checklist.cuts import Cut, DraftLine, Ranking, as_checks, gap_between
from algorithms.checklist.growing import tuner_for
from algorithms.checklist.pool import QuantityPool
from algorithms.checklist.quantities import Quantity, QuantityForm, SearchRows
from algorithms.models.checklist import deciding_lines
from algorithms.policy import NO_DECISION, Policy

FINE_ZOOMS = 10
LEAST_CLEAN, CLEAN, FEW_ALARMS = 10, 0.95, 3  # rows that a limit takes, the share that are hits, and rows
MIDWAY = 0.3  # the share of a gap, about its middle, in which a round number is sought
# How far a variant's limit may stray from the shared one, in its spread: to save cost, and to become round.
NUDGE, ROUNDING = 0.4, 0.1


def retuned(pool: QuantityPool, readings: SearchRows, drafts: Sequence[DraftLine]) -> list[DraftLine]:
    """With the limits and weights found again on `readings`, and the weights rounded."""
    found, rows = list(drafts), np.ones(len(readings), bool)
    for index, draft in enumerate(found):
        found[index] = tuner_for(pool, readings, rows, found, index).tuned(draft, FINE_ZOOMS)
    for index, draft in enumerate(found):
        found[index] = tuner_for(pool, readings, rows, found, index).with_round_weights(draft)
    return found


def supported(pool: QuantityPool, readings: SearchRows, drafts: Sequence[DraftLine]) -> list[DraftLine]:
    """Without the lines that these rows do not prove, as when the costs shrink one to a stray fault. One stays."""
    found, rows = list(drafts), np.ones(len(readings), bool)
    for index in reversed(range(len(found))):
        if len(found) > 1 and tuner_for(pool, readings, rows, found, index).worth(found[index]) <= 0:
            del found[index]
    return found


class Costs:
    """Works out the expected cost of lines on some rows, and moves their limits to lower it."""

    def __init__(self, pool: QuantityPool, readings: SearchRows, policy: Policy) -> None:
        self.pool, self.readings = pool, readings
        parts = np.bincount(readings.y, readings.weights, readings.classes)
        self._stakes = (policy.priors / np.where(parts, parts, 1))[readings.y] * readings.weights
        self._charges = policy.charges.copy()
        if policy.fallback is not None:
            self._charges[:, NO_DECISION] = policy.losses[:, policy.fallback]
        self._has_gaps = bool(np.isnan(readings.points).any())
        self._trifle = 1e-9 * float(self._stakes @ policy.worst_losses[readings.y])

    def total(self, drafts: Sequence[DraftLine]) -> float:
        """The expected cost of a part. One that a gap leaves undecided is charged too."""
        verdicts = np.array([*(draft.verdict for draft in drafts), self.readings.otherwise, NO_DECISION])
        decisions = verdicts[deciding_lines(*as_checks(drafts, self.readings))]
        return float(self._charges[self.readings.y, decisions] @ self._stakes)

    def cheapest(self, drafts: Sequence[DraftLine]) -> list[DraftLine]:
        """Each limit where it costs least given the others, without the lines that save nothing. One always stays."""
        found = [self._in_order(draft) for draft in drafts]
        for _ in range(2):
            for index in reversed(range(len(found))):
                savings = self._savings(found, index)
                for place in reversed(range(len(found[index].terms))):
                    found[index] = self._placed(found[index], place, savings)
                without = found[:index] + found[index + 1 :]
                saved = float(savings @ found[index].holds(self.readings))
                if self._has_gaps:
                    saved = self.total(without) - self.total(found)
                if without and saved <= self._trifle:
                    found = without
        return sorted(found, key=self._impurity) if len({draft.verdict for draft in found}) == 1 else found

    def _impurity(self, draft: DraftLine) -> float:
        """Where order changes no decision, the surest lines go first, so that their rows get their posteriors."""
        taken = self.readings.y[draft.holds(self.readings)]
        return (np.count_nonzero(taken != draft.verdict) + 1) / (len(taken) + 2)

    def rounded(self, drafts: Sequence[DraftLine]) -> list[DraftLine]:
        """With a line for each variant where limits differ by variant, and every limit a round number."""
        leeways = [each for draft in drafts for each in self._for_each_variant(draft)]
        found = [draft for draft, _ in leeways]
        for index, (_, leeway) in enumerate(leeways):
            savings = self._savings(found, index)
            if leeway < math.inf:
                found[index] = self._nudged(found[index], savings, leeway * NUDGE / ROUNDING)
            matters = savings != 0
            for place, term in enumerate(found[index].terms):
                if term.quantity.form != QuantityForm.CATEGORY:
                    rows = matters & self._region(found[index], place)
                    found[index] = found[index].with_term(place, self._round(term, rows, leeway))
        return found

    def _in_order(self, draft: DraftLine) -> DraftLine:
        """The limit first and its condition second: a formula is a limit, and a category a condition."""
        ranks = {QuantityForm.CATEGORY: 2, QuantityForm.READING: 1}
        terms = sorted(draft.terms, key=lambda term: (ranks.get(term.quantity.form, 0), term.quantity.columns))
        return DraftLine(draft.verdict, tuple(terms))

    def _savings(self, drafts: Sequence[DraftLine], index: int) -> Floats:
        """What each row saves if that line holds for it. A gap in a later line is no reason to take a row."""
        verdicts = np.full(len(self.readings), self.readings.otherwise)
        for draft in reversed(drafts[index + 1 :]):
            verdicts[draft.holds(self.readings)] = draft.verdict
        savings = self._charges[self.readings.y, verdicts] - self._charges[self.readings.y, drafts[index].verdict]
        for draft in drafts[:index]:
            savings[draft.holds(self.readings)] = 0
        weighted: Floats = savings * self._stakes
        return weighted

    def _region(self, draft: DraftLine, place: int) -> Bools:
        rest = draft.with_term(place, None)
        return rest.holds(self.readings) if rest.terms else np.ones(len(self.readings), bool)

    def _placed(self, draft: DraftLine, place: int, savings: Floats) -> DraftLine:
        """With that term's limit at its cheapest; without the term, if it is one of two and shuts nothing out."""
        term = draft.terms[place]
        values = term.sign * self.readings.values(term.quantity)
        rows = np.flatnonzero((savings != 0) & self._region(draft, place) & ~np.isnan(values))
        if not len(rows):
            return draft
        ranking = Ranking.of(values[None, rows], np.array([self.pool.readings.grain(term.quantity)]))
        saved = np.where(ranking.can_cut, ranking.running(savings[rows]), -np.inf)[0]
        best = int((saved >= saved.max() - self._trifle).argmax())
        taken = int(np.count_nonzero(ranking.values[0] > term.bound))
        if _is_for_a_stray(savings[rows][ranking.order[0]] > 0, taken, best + 1):
            best = taken - 1
        if best == len(rows) - 1 and len(draft.terms) > 1:
            return draft.with_term(place, None)
        if term.quantity.form == QuantityForm.CATEGORY:
            return draft.with_term(place, replace(term, bound=term.sign / 2))
        if saved[best] <= self._trifle:  # no cut pays, so the limit lies beyond every row
            bound = sum(gap_between(float(ranking.values[0, 0]), np.nan, ranking.values[0])) / 2
            return draft.with_term(place, replace(term, bound=bound))
        return draft.with_term(place, replace(term, bound=ranking.bound(0, best)))

    def _nudged(self, draft: DraftLine, savings: Floats, leeway: float) -> DraftLine:
        """A variant's level is only an estimate, so its own rows may move its limit, to save half a miss or more."""
        term = draft.terms[0]
        near = np.abs(term.sign * self.readings.values(term.quantity) - term.bound) < leeway
        moved = self._placed(draft, 0, savings * near).terms[0]
        if moved.quantity != term.quantity:  # every row nearby should be taken
            moved = replace(term, bound=term.bound - leeway)
        bound = min(max(moved.bound, term.bound - leeway), term.bound + leeway)
        nudged = draft.with_term(0, replace(term, bound=bound))
        saved = savings @ nudged.holds(self.readings) - savings @ draft.holds(self.readings)
        return nudged if saved > savings.max() / 2 else draft

    def _for_each_variant(self, draft: DraftLine) -> list[tuple[DraftLine, float]]:
        """The lines that say the same in plain readings, each with how far its limit may move."""
        term = draft.terms[0]
        if term.quantity.form != QuantityForm.BY_VARIANT:
            return [(draft, math.inf)]
        column, text = term.quantity.columns
        values = term.sign * self.readings.values(term.quantity)
        half_gap = float(np.abs(values[np.isfinite(values)] - term.bound).min())
        found = []
        for level in term.quantity.levels:
            limit = Cut(
                Quantity(QuantityForm.READING, (column,)),
                term.sign,
                term.sign * level.centre + term.bound * level.scale,
            )
            variant = Cut(Quantity(QuantityForm.CATEGORY, (text,), category=level.category), 1.0, 0.5)
            found.append(
                (DraftLine(draft.verdict, (limit, variant)), max(ROUNDING * level.spread, half_gap * level.scale))
            )
        return found

    def _round(self, term: Cut, rows: Bools, leeway: float) -> Cut:
        values = term.sign * self.readings.values(term.quantity)[rows]
        below = float(values[values <= term.bound].max(initial=term.bound - leeway))
        above = float(values[values > term.bound].min(initial=term.bound + leeway))
        ends = np.sort(term.sign * np.array(gap_between(below, above, values) if len(values) else (below, above)))
        if not np.isfinite(ends).all():
            return term
        middle = ends.mean() + MIDWAY * (ends - ends.mean())
        feature = self.readings.features[term.quantity.columns[0]]
        if term.quantity.form == QuantityForm.READING and feature.logarithm:
            return replace(term, bound=term.sign * math.log(roundest(*feature.to_readings(middle).tolist())))
        return replace(term, bound=term.sign * roundest(*middle.tolist()))


def _is_for_a_stray(is_hit: Bools, taken: int, wanted: int) -> bool:
    """Whether a limit that parts the classes cleanly would move in among the good rows for the sake of one fault."""
    is_clean = taken >= LEAST_CLEAN and is_hit[:taken].mean() >= CLEAN
    return bool(is_clean and wanted - taken > FEW_ALARMS and np.count_nonzero(is_hit[taken:wanted]) == 1)


def roundest(low: float, high: float) -> float:
    """The number in this range that a person would write: the fewest digits, a last digit of 5, nearest the middle."""
    middle = (low + high) / 2
    if low <= 0 <= high:
        return 0.0
    first = math.floor(math.log10(abs(middle))) + 1
    for power in range(first, first - 17, -1):
        for digit in (5, 1):
            number = float(f"{round(middle / (digit * 10.0**power)) * digit}e{power}")
            if low <= number <= high:
                return number
    return middle
