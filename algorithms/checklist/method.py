"""The method `checklist`: its options, and a fit that searches for lines or takes the user's own."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated

from msgspec import Meta

from algorithms.assess.bench import Bench
from algorithms.base.options import Options
from algorithms.base.phrases import counted, listed
from algorithms.checklist.lines import EXAMPLE, fit_of, parsed
from algorithms.checklist.quantities import SearchRows
from algorithms.checklist.search import SETTLING_ROWS, ChecklistSearch, usual_class
from algorithms.expressions.tree import Call
from algorithms.models.checklist import Checklist
from algorithms.rules.fits import Context, Fit
from algorithms.sampling.folds import bounded_rows
from algorithms.sampling.sample import Sample

PAIRS, NO_PAIRS = (28, 66), (0, 0)  # all those of eight measurements, and of twelve
LEAST_LINES, LINES_PER_CLASS = 12, 2


class ChecklistOptions(Options, frozen=True):
    formulas: Annotated[
        bool,
        Meta(
            title="Find formulas",
            description="Also try limits on the product, the ratio and the weighted difference of two measurements.",
        ),
    ] = True
    conditions: Annotated[
        bool, Meta(title="Conditions", description="Let a line have one condition, such as a second limit.")
    ] = True
    most_limits: Annotated[
        Annotated[int, Meta(ge=1, le=200)] | None,
        Meta(
            title="Most limits",
            description="How many limits the search may find. A window has two, and one that differs by variant "
            "counts once. Left to itself, 12, or two for each class.",
        ),
    ] = None
    lines: Annotated[
        str, Meta(title="Your own lines", description=f"Lines to use instead of a search, as in: {EXAMPLE}")
    ] = ""

    @property
    def by_hand(self) -> bool:
        return bool(self.lines.strip())


def fit_checklist(sample: Sample, options: ChecklistOptions, context: Context) -> Fit:
    if options.by_hand:
        return _as_written(sample, options.lines, context)
    context.monitor.report("Looking for limits", 0.1)
    most = options.most_limits or most_limits(len(sample.classes))
    search = ChecklistSearch(
        Bench.of(sample, context), context.policy, most, PAIRS if options.formulas else NO_PAIRS, options.conditions
    )
    fit = search.fit(sample, context.monitor.journal)
    return replace(fit, summary=f"Found {in_brief(fit)}.")


def most_limits(classes: int) -> int:
    return max(LEAST_LINES, LINES_PER_CLASS * classes)


def in_brief(fit: Fit) -> str:
    """Such as '4 lines, with the formula U × I'."""
    assert isinstance(fit.model, Checklist)
    formulas = [feature.name for feature in fit.learnt if isinstance(feature.formula, Call)]
    found = f", with the formula{'s' * (len(formulas) > 1)} {listed(formulas, 4)}" if formulas else ""
    return counted(len(fit.model.checks), "line") + found


def _as_written(sample: Sample, text: str, context: Context) -> Fit:
    few = sample.take(bounded_rows(sample, SETTLING_ROWS))
    usual = usual_class(sample, context.policy)
    lines, otherwise = parsed(text, SearchRows.of(few, usual), sample.classes)
    if otherwise is None:
        unnamed = sorted(set(range(len(sample.classes))) - {line.verdict for line in lines})
        otherwise = usual if usual in unnamed or not unnamed else max(unnamed, key=lambda k: sample.counts[k])
    return replace(fit_of(lines, otherwise, few), summary="These lines were set by hand.")
