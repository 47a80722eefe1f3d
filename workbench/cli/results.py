"""A judged rule, as sentences and as JSON."""

from __future__ import annotations

from typing import Any

from algorithms.base.phrases import listed
from workbench.analysis import spelling
from workbench.analysis.applying import Counts
from workbench.analysis.findings import Finding
from workbench.analysis.outcome import Outcome
from workbench.analysis.provenance import held_out_figures
from workbench.analysis.wording import UNPRICED, confusion_rows
from workbench.cli import console
from workbench.data.dataset import Role

MOST_LISTED, LONGEST_LIST = 12, 160  # names, letters


def lines(outcome: Outcome) -> list[str]:
    """The outcome as text. It names every column's role, since no window shows the guesses."""
    rule, figures = outcome.rule, outcome.figures()
    used = list(dict.fromkeys(f.subject if f.is_indicator else f.model_name for f in rule.model_features))
    offered = 0 if outcome.problem.mapping.curves or rule.curves else len(outcome.problem.features)
    setup = [[role.capitalize(), name] for role, name in _roles(outcome).items()]
    named = listed(used, MOST_LISTED if len(", ".join(used[:MOST_LISTED])) < LONGEST_LIST else 4)
    setup.append(["Features", named + f" (of {offered:,})" * (len(used) < offered)])
    setup.append(["Method", f"{rule.method}. {rule.summary}" if rule.summary else rule.method])
    sections = [console.table(setup, left=2), [outcome.words]]
    if equation := outcome.equation():
        sections.append(console.table(equation, left=2))
    if figures:
        sections.append([f"{figures.headline}.", figures.basis])
    sections += map(_finding, outcome.findings())
    if figures:
        sections += [[]] * bool(outcome.findings())
        sections[-1] += [*figures.lines, *filter(None, [figures.assumptions])]
        if figures.unpriced:
            cost = spelling.shell_line(spelling.option("cost", f"{figures.unpriced}=50"))
            sections[-1].append(f"{UNPRICED} If it costs 50 times as much, say, give {cost}")
    if beside := outcome.beside_limits():
        sections.append(console.table(beside))
    if (limits := outcome.fitted.limits) and limits.restatement:
        sections.append(list(limits.restatement))
    if outcome.fitted.held_out is None:
        sections.append([_counts(outcome).text])
    if outcome.assessment:
        sections.append(console.table(confusion_rows(outcome.problem.classes, outcome.assessment.confusion)[0]))
    return [line for section in filter(None, sections) for line in (*section, "")][:-1]


def _finding(finding: Finding) -> list[str]:
    offer = [f"{finding.offer.title}: add {finding.offer.options}"] if finding.offer else []
    return [finding.text, *(f"  {line}" for line in console.table(finding.table, finding.words)), *offer]


def facts(outcome: Outcome) -> dict[str, Any]:
    rule, figures = outcome.rule, held_out_figures(outcome)
    if not figures:
        counts = _counts(outcome)
        figures = {"rows": counts.rows, "decisions": dict(counts.results), "notes": list(outcome.notes)}
    return figures | {
        "method": rule.method,
        **_roles(outcome),
        "features": list(dict.fromkeys(feature.subject for feature in rule.model_features)),
        "rule": outcome.words,
        "findings": [{"text": each.text, "table": each.table} for each in outcome.findings()],
    }


def _counts(outcome: Outcome) -> Counts:
    """What a rule made of rows that have no label to judge it by."""
    return Counts().add(outcome.rule.results(outcome.problem.matrix))


def _roles(outcome: Outcome) -> dict[str, str]:
    problem = outcome.problem
    named = {
        "label": problem.label,
        "target": problem.target,
        "group": next(iter(problem.dataset.having(Role.group)), None),
    }
    return {role: column.name for role, column in named.items() if column}
