"""What each line of a checklist catches and costs on the rows in hand, and the settings for lines that were changed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from algorithms.base.blocks import row_blocks
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.checklist.lines import WrittenLine, lines_of, written
from algorithms.models.checklist import Checklist, tally
from algorithms.rules.rule import Rule
from workbench.analysis.problem import Problem
from workbench.analysis.settings import Settings
from workbench.analysis.wording import counts_errors, risk_number
from workbench.export.checklists import line_in_words

METHOD = "checklist"


@dataclass(frozen=True)
class LineFigures:
    """What one line catches and costs. A row counts for the first line that holds, and risks are per part."""

    catches: int  # rows of the line's own class
    false_alarms: int
    cost: float  # of the false alarms
    saving: float  # by how much the risk would rise without the line

    def texts(self, rule: Rule) -> list[str]:
        saving = "−" * (self.saving < 0) + risk_number(abs(self.saving), rule.policy)
        return [f"{self.catches:,}", f"{self.false_alarms:,}", risk_number(self.cost, rule.policy), saving]


def checklist_of(rule: Rule | None) -> Checklist | None:
    return rule.fitted.model if rule and isinstance(rule.fitted.model, Checklist) else None


def lines_in(rule: Rule | None) -> list[WrittenLine]:
    """The lines of a checklist, or none for any other rule."""
    model = checklist_of(rule)
    return lines_of(model, rule.model_features) if rule and model else []


def line_figures(problem: Problem, rule: Rule, monitor: Monitor | None = None) -> list[LineFigures]:
    """The figures of each line, or none for rows without a label. Slow, so ask on a worker."""
    model, policy = checklist_of(rule), rule.policy
    if model is None or not problem.label or not len(problem.sample):
        return []
    sample, checks = problem.sample.select(rule.fitted.columns), model.checks
    classes, count = len(rule.classes), len(checks)
    lists = [model, *(replace(model, checks=checks[:i] + checks[i + 1 :]) for i in range(count))]
    rows, parts = np.zeros((classes, count + 2)), [np.zeros((classes, len(each.checks) + 2)) for each in lists]
    for block in row_blocks(len(sample), count):
        points, y = rule.fitted.model_points(sample.points(block)), sample.y[block]
        rows += tally(checks, points, y, classes)
        for each, counts in zip(lists, parts, strict=True):
            if monitor:
                monitor.check()
            counts += tally(each.checks, points, y, classes, None if sample.weights is None else sample.weights[block])
    whole, *without = (each.risk(counts, policy) for each, counts in zip(lists, parts, strict=True))
    shares = policy.priors[:, None] * parts[0] / np.maximum(parts[0].sum(axis=1, keepdims=True), 1e-9)
    return [
        LineFigures(
            int(rows[check.verdict, i]),
            int(rows[:, i].sum() - rows[check.verdict, i]),
            float(shares[:, i] @ policy.losses[:, check.verdict]),
            without[i] - whole,
        )
        for i, check in enumerate(checks)
    ]


def headings(rule: Rule) -> list[str]:
    """The headings for `LineFigures.texts`."""
    per = "" if counts_errors(rule.policy) else " per 1,000"
    return ["Catches", "False alarms", f"Costs{per}", f"Saves{per}"]


def line_table(problem: Problem, rule: Rule) -> list[list[str]]:
    """The lines with their figures, under a heading. Empty for a rule that is no checklist."""
    lines, figures = lines_in(rule), line_figures(problem, rule)
    rows = [[rule.class_names[line.verdict], line_in_words(line)] for line in lines]
    for row, own in zip(rows, figures, strict=False):
        row += own.texts(rule)
    return [["Class", "If", *headings(rule) * bool(figures)], *rows] if rows else []


def with_lines(settings: Settings, problem: Problem, rule: Rule, lines: Sequence[WrittenLine]) -> Settings:
    """The settings under which these lines, set by hand, are the rule."""
    model = checklist_of(rule)
    if model is None or not lines:
        raise InputError("A checklist needs at least one line.")
    if rule.curves:
        raise InputError("Each fit chooses its own features of a waveform, so lines on them cannot be set by hand.")
    for bounds in (each for line in lines for each in line.bounds):
        if not bounds.low < bounds.high:
            raise InputError(f"The lower limit of {bounds.feature.name} must lie below the upper one.")
    text = written(lines, model.otherwise, rule.class_names, set(problem.sample.features))
    return settings.with_method(METHOD, settings.options.get(METHOD, {}) | {"lines": text})


def is_by_hand(settings: Settings) -> bool:
    return settings.method == METHOD and bool(settings.options.get(METHOD, {}).get("lines"))


def searching_again(settings: Settings) -> Settings:
    options = settings.options.get(METHOD, {})
    return settings.with_method(METHOD, {name: value for name, value in options.items() if name != "lines"})
