"""The search itself: try the families from simple to flexible, and keep the simplest that is as good as any."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Literal

from msgspec import Meta, structs

from algorithms.assess.bench import CLEARLY, LEEWAY, Bench
from algorithms.auto.averages import average
from algorithms.auto.bulky import LEAST_ROWS, bulky_rule, bulky_rules
from algorithms.auto.candidates import Candidate, Family, best_of, normal_rules, shaped_limits
from algorithms.auto.checklists import PAIRS, checklist, is_far_ahead, suits_a_checklist, with_formulas
from algorithms.auto.clusters import is_slow_to_cluster, mixtures
from algorithms.auto.explanation import FAMILIES, SCALES, UNJUDGED, explained, record
from algorithms.auto.narrowing import drifting_suspects, narrowed, without_gaps
from algorithms.auto.numbers import numeric_features
from algorithms.auto.views import View, whole_views, widest
from algorithms.base.arrays import Floats
from algorithms.base.blocks import single_threaded_blas
from algorithms.base.options import Options
from algorithms.checklist.method import NO_PAIRS, most_limits
from algorithms.checklist.search import ChecklistSearch
from algorithms.densities.plugin import NormalOptions, fit_lda
from algorithms.expressions.features import Feature
from algorithms.expressions.tree import Call
from algorithms.rules.fits import Context, Fit
from algorithms.sampling.sample import WIDE, Sample

# In standard errors, where the usual leeway for a simpler rule does not fit.
LEEWAY_OF_LIMITS = 1.0  # anyone can read them, and any test program can hold them
BEYOND_DOUBT = 2.5  # a few spells of faults line up with some drift more often than the standard error suggests
# Clusters have convinced BIC already. The rest store many numbers.
LEEWAY_AGAINST = {Family.MIXTURE: 0.0} | {family: 1.0 for family in Family if family > Family.MIXTURE}
PINNED = {  # the values of `rules` that ask for one family
    "limits": Family.LIMITS,
    "checklist": Family.CHECKLIST,
    "straight": Family.LINEAR,
    "curved": Family.QUADRATIC,
    "clusters": Family.MIXTURE,
    "trees": Family.TREES,
    "kernel": Family.NETWORK,
    "windows": Family.WINDOWS,
    "average": Family.AVERAGE,
}
ON_THE_READINGS = ("limits", "checklist", "trees", "kernel")  # those that need no other scale


class AutoOptions(Options, frozen=True):
    select: Annotated[
        bool,
        Meta(title="Drop features", description="Leave out the features that do not help. Turn off to use them all."),
    ] = True
    formulas: Annotated[
        bool,
        Meta(title="Find formulas", description="Also try products, ratios and weighted differences of two features."),
    ] = True
    rules: Annotated[
        Literal[
            "any", "compact", "linear",
            "limits", "checklist", "straight", "curved", "clusters", "trees", "kernel", "windows", "average",
        ],
        Meta(
            title="Kinds of rule",
            description="compact leaves out trees, networks, windows and averages, which may be too large for "
            "firmware; on waveforms so does any. linear allows only limits and straight boundaries, on the readings "
            "as they are. "
            "Each of the others asks for the best rule of that one kind.",
        ),
    ] = "any"  # fmt: skip

    @property
    def selects_features(self) -> bool:
        return True

    def for_measures(self) -> AutoOptions:
        """The same rows chose the measures, which flatters the flexible rules. Nor could firmware hold them."""
        return structs.replace(self, rules="compact") if self.rules == "any" else self

    def may_weigh_many(self) -> bool:
        return self.rules != "linear"


def fit_auto(sample: Sample, options: AutoOptions, context: Context) -> Fit:
    with_text = Bench.of(sample, context)
    search = ChecklistSearch(
        with_text, context.policy, most_limits(len(sample.classes)), PAIRS if options.formulas else NO_PAIRS
    )
    features = numeric_features(search.readings)
    bench = replace(with_text, sample=with_text.sample.mapped(features)) if search.readings.seen else with_text
    inner = replace(context, monitor=context.monitor.quiet())
    if not bench.can_judge:
        fit = _fitted(lambda own, context: fit_lda(own, NormalOptions(), context), sample, features, inner)
        return replace(fit, summary=UNJUDGED, chosen={"method": "lda"})
    with single_threaded_blas():
        candidates, views = _normal_candidates(bench, options)
        if options.rules in PINNED:
            candidates += _pinned(bench, candidates, views, search, options, inner)
        elif options.rules != "linear":
            wanted = options.select and suits_a_checklist(sample)
            candidates += _flexible(bench, candidates, views, search if wanted else None, options, inner)
            if wanted:
                others, formulas = with_formulas(search, bench, features, best_of(bench, candidates).losses)
                candidates, features = [*candidates, *others], [*features, *formulas]
        candidates = _without_hidden_limits(candidates, features)
        asked = [candidate for candidate in candidates if candidate.family == PINNED.get(options.rules)]
        winner = _simplest_good(bench, asked) if asked else _winner(bench, candidates, views)
        record(bench, candidates, winner)
        context.monitor.report("Fitting the chosen rule", 0.9)
        if winner.family == Family.CHECKLIST:
            fit = winner.fit(sample, inner)
        else:
            fit = _fitted(winner.fit, sample, [features[j] for j in winner.view.columns], inner)
    if options.rules in PINNED and not asked:
        note = f"These rows do not support {FAMILIES[PINNED[options.rules]]}, so a plainer rule was chosen."
        fit = replace(fit, notes=(*fit.notes, note), chosen={**fit.chosen, "instead_of": options.rules})
    return replace(fit, summary=explained(bench, candidates, winner, fit, asked=bool(asked)))


def _are_plain(features: list[Feature]) -> bool:
    return not any(feature.formula for feature in features)


def _fitted(fit: Callable[[Sample, Context], Fit], sample: Sample, features: list[Feature], context: Context) -> Fit:
    if not _are_plain(features):
        return replace(fit(sample.mapped(features), context), columns=None, learnt=tuple(features))
    places = {name: j for j, name in enumerate(sample.features)}
    columns = tuple(places[feature.name] for feature in features)
    return replace(fit(sample.select(columns), context), columns=columns)


def _winner(bench: Bench, candidates: list[Candidate], views: list[View]) -> Candidate:
    """The simplest candidate that is about as good as the best; the simplest of all, if none beats guessing."""
    candidates = _trusted(bench, candidates, widest(views))
    best = best_of(bench, candidates)
    if not bench.rivals(bench.guess, best.losses, LEEWAY_OF_LIMITS):
        return _simplest_good(bench, candidates)
    return _simplest(bench, candidates)


def _simplest_good(bench: Bench, candidates: list[Candidate]) -> Candidate:
    best = best_of(bench, candidates)
    good = [c for c in candidates if bench.rivals(c.losses, best.losses, _leeway(c, best))]
    # The wide leeway against a bulky rule must not let a poor rule past a better one that is small too.
    if best.family > Family.MIXTURE and (smaller := [c for c in good if c.complexity < best.complexity]):
        return _simplest_good(bench, smaller)
    return _simplest(bench, good)


def _simplest(bench: Bench, candidates: list[Candidate]) -> Candidate:
    simplest = min(candidate.complexity for candidate in candidates)
    return best_of(bench, [candidate for candidate in candidates if candidate.complexity == simplest])


def _trusted(bench: Bench, candidates: list[Candidate], whole: View) -> list[Candidate]:
    """The candidates that read no drifting feature, or all of them if one that does is better beyond doubt."""
    suspects = drifting_suspects(bench, whole)
    steady = [candidate for candidate in candidates if suspects.isdisjoint(candidate.view.columns)]
    if steady and bench.rivals(best_of(bench, steady).losses, best_of(bench, candidates).losses, BEYOND_DOUBT):
        return steady
    return candidates


def _leeway(candidate: Candidate, best: Candidate) -> float:
    if candidate.family == Family.SHAPED_LIMITS and best.family == Family.WINDOWS and len(best.view.columns) == 1:
        return CLEARLY  # all but the same rule, in a form that can be read
    if best.family == Family.AVERAGE and candidate.family <= Family.MIXTURE:
        return CLEARLY  # the best of many averages is a little lucky
    return LEEWAY_OF_LIMITS if candidate.family < Family.CHECKLIST else LEEWAY_AGAINST.get(best.family, LEEWAY)


def _normal_candidates(bench: Bench, options: AutoOptions) -> tuple[list[Candidate], list[View]]:
    """Limits and boundaries, and the views that they were tried on."""
    candidates: list[Candidate] = []
    views: list[View] = []
    for index, whole in enumerate(whole_views(bench)):
        bench.monitor.report(f"Trying normal rules {SCALES[whole.scale]}", 0.15 * index)
        narrow, singles = narrowed(bench, whole) if options.select or len(whole.columns) == 1 else ([], [])
        if options.select and (steady := without_gaps(whole, narrow or [whole])):
            fewer, others = narrowed(bench, steady)
            narrow, singles = [*narrow, *(fewer or [steady])], [*singles, *others]
        candidates += singles
        for view in (*narrow, whole):
            if view.scale == "plain" or any(view.warps):
                views.append(view)
                is_raced = narrow and len(view.columns) > WIDE
                candidates += normal_rules(
                    bench, view, best_of(bench, candidates).losses if is_raced and candidates else None
                )
        if options.rules == "linear":
            return [candidate for candidate in candidates if candidate.family <= Family.LINEAR], views
        if options.rules in ON_THE_READINGS:
            break
    if any(len(view.columns) == 1 for view in views):
        candidates.append(
            shaped_limits(bench, best_of(bench, [c for c in candidates if c.family == Family.LIMITS]).view)
        )
    return candidates, views


def _flexible(
    bench: Bench,
    normal: list[Candidate],
    views: list[View],
    search: ChecklistSearch | None,
    options: AutoOptions,
    context: Context,
) -> list[Candidate]:
    """A checklist, mixtures and the bulky rules. Each is slow, and is spared where another makes it needless."""

    def clusters() -> list[Candidate]:
        bench.monitor.report("Looking for clusters", 0.6)
        return mixtures(bench, view, context, leader())

    def leader() -> Floats:
        return best_of(bench, [*normal, *found]).losses

    bench.monitor.report("Looking for limits and formulas", 0.5)
    found: list[Candidate] = []
    hopes = search.hopeful_losses if search and search.drafts else None
    deferred = hopes is not None and is_far_ahead(bench, hopes, leader())
    view, any_size = _view_for_clusters(bench, normal), options.rules == "any"
    on_evidence = any_size and not deferred and is_slow_to_cluster(view)
    found += [] if deferred or on_evidence else clusters()
    if any_size:
        found += bulky_rules(bench, views, hopes if hopes is not None and deferred else leader(), options.select)
    if on_evidence and is_far_ahead(bench, leader(), best_of(bench, normal).losses):  # boundaries miss some shape
        found += clusters()
    lists = checklist(search, views[0], leader()) if search else []
    if deferred and not (lists and is_far_ahead(bench, lists[0].losses, leader())):
        found += clusters()
        if any_size and not any(each.family == Family.NETWORK for each in found):  # spared on a false hope
            found += bulky_rules(bench, views, best_of(bench, [*normal, *found, *lists]).losses, options.select)
    found += average(bench, [*normal, *found]) if any_size and len(bench.sample) >= LEAST_ROWS else []
    return [*lists, *found]


def _pinned(
    bench: Bench,
    normal: list[Candidate],
    views: list[View],
    search: ChecklistSearch,
    options: AutoOptions,
    context: Context,
) -> list[Candidate]:
    """The rules of the family that was asked for, if it is not among the normal ones."""
    family = PINNED[options.rules]
    if family == Family.CHECKLIST:
        return checklist(search, views[0], bench.guess)
    if family == Family.MIXTURE:
        return mixtures(bench, _view_for_clusters(bench, normal), context)
    return bulky_rule(bench, family, views, normal, options.select) if family > Family.MIXTURE else []


def _without_hidden_limits(candidates: list[Candidate], features: list[Feature]) -> list[Candidate]:
    """Limits on a formula, or by variant, are plainer as a checklist, if there is one."""
    if not any(candidate.family == Family.CHECKLIST for candidate in candidates):
        return candidates
    return [
        c
        for c in candidates
        if c.family >= Family.CHECKLIST or not isinstance(features[c.view.columns[0]].formula, Call)
    ]


def _view_for_clusters(bench: Bench, candidates: list[Candidate]) -> View:
    """The view to fit mixtures on: the fewest features that score well, and not ranks, which flatten clusters."""
    smooth = [c for c in candidates if c.view.scale != "ranks" and c.family >= Family.LINEAR]
    leader = best_of(bench, smooth)
    near = [candidate for candidate in smooth if bench.rivals(candidate.losses, leader.losses, CLEARLY)]
    fewest = min(len(candidate.view.columns) for candidate in near)
    return best_of(bench, [candidate for candidate in near if len(candidate.view.columns) == fewest]).view
