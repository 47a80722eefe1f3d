"""What goes into a rule file beside the rule: its sources, its settings and its held-out figures."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import msgspec

from algorithms.drift.summary import baseline_of, with_excerpt
from workbench.analysis.entry import Entry
from workbench.analysis.outcome import AnyRule, Outcome
from workbench.analysis.repeating import with_reading
from workbench.data.dataset import Role
from workbench.export.rulefile import Provenance, Source, StoredRule, stored


def stored_rule(outcome: Outcome, entry: Entry) -> StoredRule:
    """The rule on screen, ready to be written."""
    from workbench.analysis.pipeline import validation_of

    fitted, problem = outcome.fitted, outcome.problem
    if fitted.applied:
        return fitted.applied.stored
    assert fitted.learner is not None
    curves = {column.name: column.curve for column in problem.dataset.columns if column.curve}  # each is named once
    settings = {
        "method": fitted.learner.method,
        "options": msgspec.to_builtins(fitted.learner.options),
        "chosen": dict(fitted.fit.chosen) if fitted.fit else {},
        **{
            str(role): column.name
            for role in (Role.label, Role.target, Role.group, Role.weights)
            for column in problem.dataset.having(role)
        },
        "features": list(dict.fromkeys(curves.get(feature.name, feature.name) for feature in problem.features)),
        "stakes": msgspec.to_builtins(problem.own_stakes(outcome.stakes)),
        "validation": msgspec.to_builtins(validation_of(entry.settings)),
        "edits": msgspec.to_builtins(entry.edits),
        "read_as": msgspec.to_builtins(entry.origin.options),
    }
    sources = tuple(Source(source.name, source.sha256) for source in problem.dataset.sources)
    provenance = Provenance(sources, settings, held_out_figures(outcome))
    return with_reading(stored(_with_baseline(outcome), provenance, problem.matrix), entry)


def _with_baseline(outcome: Outcome) -> AnyRule:
    rule, problem, judged = outcome.rule, outcome.problem, outcome.assessment
    if not rule.learnt_from:  # a streamed fit has its own excerpt
        rule = with_excerpt(rule, problem.matrix, problem.sample, problem.label is not None, problem.targets)
    return replace(rule, learnt_from=baseline_of(rule, judged.part_confusion if judged else None))


def held_out_figures(outcome: Outcome) -> dict[str, Any]:
    """The held-out figures and the notes, as JSON takes them. Empty if the rule has not been judged."""
    scores = outcome.scores()
    return scores and scores | {"notes": list(map(str, outcome.notes))}
