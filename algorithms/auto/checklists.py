"""The checklist as a candidate, and the formulas that its search finds as features for the normal rules."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from algorithms.assess.bench import CLEARLY, Bench
from algorithms.auto.candidates import FEW_CLASSES, Candidate, Family, normal_rules
from algorithms.auto.narrowing import narrowed
from algorithms.auto.views import View, whole_views
from algorithms.base.arrays import Floats
from algorithms.checklist.lines import feature_of
from algorithms.checklist.quantities import Quantity, QuantityForm
from algorithms.checklist.search import ChecklistSearch
from algorithms.expressions.features import Feature
from algorithms.rules.fits import Context, Fit
from algorithms.sampling.sample import Sample

PAIRS = (10, 36)  # fewer than `checklist` tries, unless many measurements tell
MOST_CLASSES = 12
FAR_AHEAD = 0.75  # of a rival's score
WITHIN_REACH, DECISIVELY = 1.0, 3.0  # standard errors


def suits_a_checklist(whole: Sample) -> bool:
    """Many classes do only if most rows are of one, as where faults are binned by their cause."""
    classes = len(whole.classes)
    return classes <= FEW_CLASSES or (classes <= MOST_CLASSES and 2 * whole.counts.max() > len(whole))


def is_far_ahead(bench: Bench, losses: Floats, rival: Floats, errors: float = CLEARLY) -> bool:
    return bench.score(losses) < FAR_AHEAD * bench.score(rival) and bench.beats(losses, rival, errors)


def checklist(search: ChecklistSearch, view: View, leader: Floats) -> list[Candidate]:
    """The candidate, or nothing as soon as it is clearly behind the losses of the `leader`.

    Its fit takes the sample with its text columns. Its search allows for drift itself, so its view has no columns.
    """
    bench = search.bench
    if not search.drafts or not bench.rivals(search.hopeful_losses, leader, WITHIN_REACH):
        return []
    losses = np.zeros(len(leader))
    for fold in range(bench.folds.count):
        losses += search.held_out_losses(fold)
        done = bench.folds.of_row <= fold
        if bench.beats(leader * done, losses, CLEARLY):
            return []
        if is_far_ahead(bench, losses, leader * done, DECISIVELY):  # the other folds would change nothing
            losses = np.where(done, losses, search.hopeful_losses)
            break

    def fit(sample: Sample, context: Context) -> Fit:
        return replace(search.fit(sample, bench.monitor.journal), chosen={"method": "checklist"})

    return [Candidate(Family.CHECKLIST, replace(view, columns=()), losses, fit)]


def with_formulas(
    search: ChecklistSearch, bench: Bench, features: Sequence[Feature], leader: Floats
) -> tuple[list[Candidate], list[Feature]]:
    """Normal rules that also read products and ratios, if they clearly beat the `leader`; and those formulas.

    `bench` has the numeric `features`. Weighted differences are left out, since such rules form their own.
    """
    quantities = [term.quantity for draft in search.drafts for term in draft.terms]
    wanted = [each for each in dict.fromkeys(quantities) if each.form in (QuantityForm.PRODUCT, QuantityForm.RATIO)]
    found = _tried(search, bench, features, wanted, leader)
    if found[0] and (proven := [each for each in wanted if each.pair and search.is_proven(each.pair)]) != wanted:
        return _tried(search, bench, features, proven, leader)
    return found


def _tried(
    search: ChecklistSearch, bench: Bench, features: Sequence[Feature], quantities: Sequence[Quantity], leader: Floats
) -> tuple[list[Candidate], list[Feature]]:
    formulas = [feature_of(quantity, search.readings) for quantity in quantities]
    sample = search.bench.sample.mapped([*features, *formulas])
    if not formulas or not sample.complete.all():
        return [], []
    bench = replace(bench, sample=sample, monitor=bench.monitor.quiet())
    views, singles = narrowed(bench, whole := next(whole_views(bench)))
    tried = [*singles, *(each for view in views or [whole] for each in normal_rules(bench, view))]
    wins = [c for c in tried if max(c.view.columns) >= len(features) and bench.beats(c.losses, leader, CLEARLY)]
    return wins, formulas
