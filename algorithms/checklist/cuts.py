"""Where to cut a quantity, and what a cut is worth."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.checklist.quantities import ROUNDING, Quantity, SearchRows
from algorithms.models.checklist import ChecklistLine, Limit


@dataclass(frozen=True)
class Cut:
    """A one-sided limit during the search. It holds where sign × quantity > bound."""

    quantity: Quantity
    sign: float
    bound: float

    def holds(self, readings: SearchRows) -> Bools:
        return self.sign * readings.values(self.quantity) > self.bound


@dataclass(frozen=True)
class DraftLine:
    """A line while it is searched for: the class is `verdict` where its one or two terms hold."""

    verdict: int
    terms: tuple[Cut, ...]

    @property
    def pairs(self) -> set[frozenset[int]]:
        return {term.quantity.pair for term in self.terms if term.quantity.pair}

    def holds(self, readings: SearchRows) -> Bools:
        holds = self.terms[0].holds(readings)
        return holds & self.terms[1].holds(readings) if len(self.terms) > 1 else holds

    def with_term(self, place: int, term: Cut | None) -> DraftLine:
        return DraftLine(self.verdict, (*self.terms[:place], *([term] if term else []), *self.terms[place + 1 :]))


def as_checks(drafts: Sequence[DraftLine], readings: SearchRows) -> tuple[list[ChecklistLine], Floats]:
    """The lines as a model's checks, and the points that those read: a feature for each term."""
    values: list[Floats] = []
    checks = []
    for draft in drafts:
        limits = [Limit(len(values) + place, high=term.bound) for place, term in enumerate(draft.terms)]
        values += [term.sign * readings.values(term.quantity) for term in draft.terms]
        checks.append(ChecklistLine(draft.verdict, *limits))
    return checks, np.array(values).reshape(len(values), len(readings))


def evidence(hits: Floats, others: Floats, all_hits: Floats, all_others: Floats) -> Floats:
    """The log-likelihood gained by parting some rows from the rest; 0 unless they are richer in hits.

    A hit is a row of the line's own class. All four are counts of parts.
    """
    inside = _log_likelihood(hits, others)
    gains = inside + _log_likelihood(all_hits - hits, all_others - others) - _log_likelihood(all_hits, all_others)
    return np.where(hits * all_others > others * all_hits, gains, 0)


def _log_likelihood(hits: Floats, others: Floats) -> Floats:
    total = hits + others + 1e-9
    found: Floats = hits * np.log(np.maximum(hits / total, 1e-9)) + others * np.log(np.maximum(others / total, 1e-9))
    return found


def worth(gains: Floats, hits: Floats, others: Floats, prices: Floats, effects: Floats, *, sharp: bool) -> Floats:
    """The evidence for a line, less the price of having searched for it.

    A drift can make faults likelier but not certain, so a design effect raises the price only of an impure line.
    With `sharp`, pure lines are favoured: a broad one would take a part of several laws, and hide them all.
    """
    purity = hits / (hits + others + 1)
    net: Floats = gains - prices * (1 + (effects - 1) * (1 - purity) ** 2)
    return np.where(net > 0, net * purity, net) if sharp else net


@dataclass(frozen=True, eq=False)
class Ranking:
    """Several quantities, each with the same rows in falling order. A cut takes the rows up to some place."""

    values: Floats  # quantities × rows
    order: Ints
    can_cut: Bools  # after this place; equal values cannot be parted

    @staticmethod
    @np.errstate(invalid="ignore")
    def of(values: Floats, grains: Floats) -> Ranking:
        """Gaps come last, and no cut takes them."""
        order = np.argsort(-values, axis=1)
        ordered = np.take_along_axis(values, order, 1)
        can_cut = ~np.isnan(ordered)
        above, below = ordered[:, :-1], ordered[:, 1:]
        noise = grains[:, None] + ROUNDING * np.minimum(np.abs(above), np.abs(below))
        can_cut[:, :-1] &= ~((above == below) | (above - below <= noise) & np.isfinite(noise))
        return Ranking(ordered, order, can_cut & (ordered > -np.inf))

    def running(self, amounts: Floats) -> Floats:
        """The sum of a per-row amount over the rows that each cut takes."""
        return np.cumsum(amounts[self.order], axis=1)

    def bound(self, index: int, place: int) -> float:
        """Midway between the last row that the cut takes and the next."""
        values = self.values[index]
        below = values[place + 1] if place + 1 < len(values) else np.nan
        return sum(gap_between(float(below), float(values[place]), values)) / 2


def gap_between(below: float, above: float, values: Floats) -> tuple[float, float]:
    """The gap with finite ends. One that is open or ends over range is taken to be as wide as the values' range."""
    if np.isfinite(below) and np.isfinite(above):
        return below, above
    finite = values[np.isfinite(values)]
    if not len(finite):
        return -1.0, 1.0
    reach = float(np.ptp(finite)) or abs(float(finite[0])) or 1.0
    if np.isfinite(above):
        return above - reach, above
    below = below if np.isfinite(below) else float(finite.max())
    return below, below + reach
