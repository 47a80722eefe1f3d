"""The report's parts on the rule and on how good it is."""

from __future__ import annotations

import itertools

from algorithms.base.notes import Topic, as_note
from algorithms.base.phrases import listed
from algorithms.methods import title_of
from workbench.analysis.findings import Finding
from workbench.analysis.outcome import Outcome
from workbench.analysis.wording import UNPRICED
from workbench.data.dataset import Dataset
from workbench.data.roles.giveaways import giveaway_note
from workbench.export.report_parts import Fact, Part, Table, Text
from workbench.export.rulefile import Source
from workbench.state.snapshot import Snapshot
from workbench.state.views.result import extra_lines

MOST_READ = 12  # features in one sentence; the table of columns marks them all


def summary(outcome: Outcome, snapshot: Snapshot) -> list[Part]:
    parts: list[Part] = [Text(outcome.words, "words")]
    findings = [part for finding in outcome.findings() for part in _finding(finding)]
    if figures := outcome.figures():
        parts += [
            Text(figures.headline, "headline"),
            Text(figures.basis, "muted"),
            *findings,
            *map(Text, figures.lines),
        ]
        if figures.unpriced:
            parts.append(Text(f"{UNPRICED} Give the cost of an escape before the rule is used."))
    elif outcome.fitted.applied or not outcome.problem.truth:
        parts.append(Text("These rows do not say what is right, so the rule has not been judged on them.", "muted"))
    else:
        parts.append(Text(f"The rule has not been judged on held-out rows. {snapshot.failure}".strip(), "note"))
    parts += [] if figures else findings
    parts += map(Text, extra_lines(outcome, snapshot.truth))
    if figures and figures.assumptions:
        parts.append(Text(figures.assumptions, "muted"))
    of_data = tuple(data_notes(outcome.problem.dataset))
    return parts + [Text(note, "note") for note in outcome.notes if not note.startswith(of_data)]


def data_notes(dataset: Dataset) -> list[str]:
    """How the file was read. These are no warnings, so they stand with the data and not on top."""
    notes = filter(None, (*dataset.notes, giveaway_note(dataset)))
    return [note for note in notes if as_note(note).topic not in (Topic.no_label, Topic.damaged)]


def _finding(finding: Finding) -> list[Part]:
    table: list[Part] = [Table(finding.table, tuple(range(finding.words)))] if finding.table else []
    return [Text(finding.text, "finding"), *table]


def figures(outcome: Outcome) -> list[Part]:
    if (held_out := outcome.fitted.held_out) is None:
        return []
    return outcome.report_figures([("Judged on", held_out.description), ("Rows judged", f"{len(held_out.rows):,}")])


def description(outcome: Outcome) -> list[Part]:
    rule, applied = outcome.rule, outcome.fitted.applied
    facts: list[Fact] = []
    if applied:
        facts.append(("Rule", f"{applied.name}, fitted earlier and applied here unchanged"))
        for source in applied.stored.provenance.sources:
            facts += source_facts("Fitted to", source)
    facts.append(("Method", title_of(rule.method)))
    facts += [("The fit", rule.summary)] * bool(rule.summary)
    inputs = [f.subject + f" [{f.unit}]" * bool(f.unit) + " (logarithm)" * f.logarithm for f in rule.model_features]
    facts.append(("It reads", listed(list(dict.fromkeys(inputs)), MOST_READ) or "nothing"))
    mapping = rule.model_mapping
    for each in mapping.inputs:
        if each.categories:
            known = list(itertools.compress(each.categories, mapping.known_categories[each.name]))
            facts.append(("Categories", f"{each.name} is {listed(known, len(known), 'or')}. No other is judged."))
    return outcome.report_rule(facts)


def source_facts(title: str, source: Source) -> list[Fact]:
    facts: list[Fact] = [(title, source.name), ("SHA-256", Text(source.sha256, "code"))]
    return facts if source.sha256 else facts[:1]
