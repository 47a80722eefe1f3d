"""Parting a line whose limit differs by variant, as where a weaker type breaks under less strain.

The search sees too few good rows to tell, so this is done afterwards, on all the rows.
"""

from __future__ import annotations

import numpy as np

from algorithms.checklist.cuts import Cut, DraftLine, evidence
from algorithms.checklist.growing import tuner_for
from algorithms.checklist.quantities import QuantityForm
from algorithms.checklist.settling import Costs, supported


def parted_by_variant(costs: Costs, drafts: list[DraftLine], most_lines: int) -> list[DraftLine]:
    """Such a line is kept for the variant that it suits, and the others get their own limit, if that costs less."""
    for index in reversed(range(len(drafts))):
        if index < len(drafts) < most_lines and (variant := _surest_variant(costs, drafts, index)):
            own = DraftLine(drafts[index].verdict, (*drafts[index].terms, variant))
            rival = costs.cheapest([*drafts[:index], own, *drafts[index:]])
            drafts = min(drafts, supported(costs.pool, costs.readings, rival), key=costs.total)
    return drafts


def _surest_variant(costs: Costs, drafts: list[DraftLine], index: int) -> Cut | None:
    """The category in which a plain line is right more often than in the others, beyond chance."""
    pool, readings, draft = costs.pool, costs.readings, drafts[index]
    terms = [
        Cut(each, sign, sign / 2) for each in pool.singles if each.form == QuantityForm.CATEGORY for sign in (1.0, -1.0)
    ]
    if (
        not terms
        or len(draft.terms) > 1
        or draft.terms[0].quantity.form in (QuantityForm.CATEGORY, QuantityForm.BY_VARIANT)
    ):
        return None
    taken = tuner_for(pool, readings, np.ones(len(readings), bool), drafts, index).rows & draft.holds(readings)
    inside, is_hit = np.array([term.holds(readings)[taken] for term in terms]), readings.y[taken] == draft.verdict
    hits, others = readings.weights[taken] * is_hit, readings.weights[taken] * ~is_hit
    gains = evidence(inside @ hits, inside @ others, hits.sum(keepdims=True), others.sum(keepdims=True))
    best = terms[int(gains.argmax())]
    return best if gains.max() > pool.price(best.quantity) + pool.price(draft.terms[0].quantity, known=True) else None
