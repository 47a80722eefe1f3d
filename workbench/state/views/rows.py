"""Which rows the table shows, in what order, and what the rule says of each."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.errors import InputError
from algorithms.base.phrases import percent
from algorithms.models.spec import Spec
from algorithms.policy import NO_DECISION, Decisions, Reason
from algorithms.regression.rule import Regression
from algorithms.rules.screen import Screen
from algorithms.sampling.wild import wild_rows
from workbench.analysis.outcome import Outcome
from workbench.analysis.problem import Problem, dataset_rows
from workbench.analysis.wording import fault_class, passing_class
from workbench.data.dataset import Column, Role
from workbench.data.steps.windows import file_column
from workbench.quantities import Scale
from workbench.state.views.planes import usable

MOST_SORTED_NAMES = 50_000
CACHED_CAUSES = 500
TINY = "<0.01%"
FILTERS = {
    "all": "All rows",
    "errors": "Misjudged",
    "missed": "Missed faults",
    "held-out": "Held-out errors",
    "undecided": "No decision",
    "outliers": "Outliers",
    "selected": "Selected",
    "excluded": "Excluded",
}


@dataclass(frozen=True, eq=False)
class RowColumn:
    """A column of the table."""

    heading: str
    text: Callable[[int], str]  # of a row of the data set
    keys: Callable[[], Floats | Ints]  # to sort by; may be slow
    numeric: bool = True
    example: int = 0  # a row that shows how wide it is
    widest: str = ""  # or a text that does


@dataclass(frozen=True, eq=False)
class RowTable:
    problem: Problem
    fields: tuple[RowColumn, ...]
    rows: Ints  # of the data set, in the order shown
    wrong: Bools  # for each row of the data set
    decision_field: int | None


def filters_for(problem: Problem, outcome: Outcome | None) -> dict[str, str]:
    """Those that can list anything."""
    is_judged = bool(problem.label and outcome)
    can = dict.fromkeys(("errors", "missed", "held-out"), is_judged) | {"undecided": bool(outcome)}
    return {name: title for name, title in FILTERS.items() if can.get(name, True)}


def table_of(
    problem: Problem, outcome: Outcome | None, wanted: str, selection: Ints, sort: tuple[str, bool] | None
) -> RowTable:
    """The rows that pass the filter `wanted`. `sort` is a column's heading, and whether the largest comes first."""
    dataset = (outcome.measured.problem if outcome else problem).dataset
    names = [files] if (files := file_column(dataset)) else dataset.having(Role.identifier)
    answers = [column for column in dataset.columns if column is problem.label or column.role == Role.target]
    numbers = RowColumn("Row", lambda row: f"{row + 1:,}", lambda: np.arange(dataset.rows))
    first = [numbers, *map(_field, (*names[:1], *answers))]
    rest = [_field(column) for column in dataset.columns if not column.curve and column not in (*names[:1], *answers)]
    fields = (*first, *(_rule_fields(outcome) if outcome else ()), *rest)
    truth, choices = _truth(problem), _choices(outcome)
    wrong = (truth >= 0) & (choices != truth) if choices is not None else np.zeros(dataset.rows, bool)
    rows = selection if wanted == "selected" else _filtered(problem, outcome, wanted, truth, wrong)
    for field in [field for field in fields if sort and field.heading == sort[0]][:1]:
        keys = field.keys()[rows].astype(float)
        rows = rows[np.argsort(-keys if sort and sort[1] else keys, kind="stable")]
    return RowTable(problem, fields, rows, wrong, len(first) if outcome else None)


def _filtered(problem: Problem, outcome: Outcome | None, wanted: str, truth: Ints, wrong: Bools) -> Ints:
    excluded = problem.dataset.excluded
    if wanted == "all":
        return np.arange(problem.dataset.rows)
    if wanted == "excluded" and excluded is not None:
        return np.flatnonzero(excluded)
    if wanted == "outliers":
        return np.sort(outcome.fitted.outliers) if outcome and not outcome.fitted.applied else _wild(problem)
    if outcome is None or wanted == "excluded":
        return np.empty(0, int)
    if wanted == "undecided":
        return np.flatnonzero(outcome.decisions.reasons)
    if wanted == "held-out":
        rows, assessment = outcome.fitted.held_out_rows, outcome.assessment
        return np.empty(0, int) if rows is None or not assessment else rows[assessment.decisions.choices != truth[rows]]
    if wanted == "missed" and (rule := outcome.classifier):
        return np.flatnonzero(wrong & (truth == fault_class(problem.classes, rule.policy, passing_class(rule))))
    return np.flatnonzero(wrong)


def _wild(problem: Problem) -> Ints:
    """The rows with a reading far beyond all the others."""
    try:
        sample, _ = usable(problem, [j for j, feature in enumerate(problem.features) if not feature.categories])
    except InputError:  # nothing varies
        return np.empty(0, int)
    return dataset_rows(problem.sample, wild_rows(sample).rows)


def _truth(problem: Problem) -> Ints:
    """Each row's class, or −1 where it has none or does not count."""
    truth = np.full(problem.dataset.rows, -1, np.int16)
    if problem.label:
        truth[dataset_rows(problem.sample, np.arange(len(problem.sample)))] = problem.sample.y
    return truth


def _choices(outcome: Outcome | None) -> Ints | None:
    return outcome.decisions.choices if outcome and isinstance(outcome.decisions, Decisions) else None


def _rule_fields(outcome: Outcome) -> list[RowColumn]:
    rule, found, classes = outcome.classifier, outcome.decisions, outcome.problem.classes
    reasons = found.reasons
    why = [RowColumn("Why none", lambda row: Reason(reasons[row]).text, lambda: reasons, False)] * bool(reasons.any())
    why += _cause_field(outcome)
    if not isinstance(found, Decisions):
        unit = outcome.rule.target.unit if isinstance(outcome.rule, Regression) else ""
        return [_field(Column("Prediction", found.values, unit=unit)), *why]
    choices, posteriors = found.choices, found.posteriors

    def decision(row: int) -> str:
        return "none" if choices[row] == NO_DECISION else classes[choices[row]]

    def share(value: float) -> str:
        return "" if np.isnan(value) else TINY if value < 1e-4 else percent(value)

    if isinstance(rule, Screen):
        scores = rule.score(outcome.problem.matrix)
        sureness = RowColumn("Score", lambda row: "" if np.isnan(scores[row]) else f"{scores[row]:.2f}", lambda: scores)
    elif len(classes) == 2 and rule:
        k = fault_class(classes, rule.policy)
        heading = f"Chance of {classes[k]}"
        sureness = RowColumn(heading, lambda row: share(posteriors[k, row]), lambda: posteriors[k], widest=TINY)
    else:
        sureness = RowColumn(
            "Sureness", lambda row: share(posteriors[:, row].max()), lambda: posteriors.max(axis=0), widest=TINY
        )
    decided = RowColumn("Decision", decision, lambda: choices, False, widest=max(classes, key=len))
    is_certain = rule is not None and isinstance(rule.fitted.model, Spec)  # limits leave nothing to chance
    return [decided, *[sureness] * (not is_certain), *why]


def _cause_field(outcome: Outcome) -> list[RowColumn]:
    """Worked out only for the rows in view, unless the table is sorted by it."""
    rule: Any = outcome.rule
    matrix, found = outcome.problem.matrix, outcome.decisions
    has_cause = rule.has_cause(found)

    @functools.lru_cache(CACHED_CAUSES)
    def text(row: int) -> str:
        return str(rule.causes(matrix, found, np.array([row]))[0]) if has_cause[row] else ""

    def keys() -> Floats:
        rows, order = np.flatnonzero(has_cause), np.full(len(has_cause), np.nan)
        order[rows] = np.unique(rule.causes(matrix, found, rows), return_inverse=True)[1]
        return order

    return [RowColumn("Cause", text, keys, False, int(has_cause.argmax()))] * bool(has_cause.any())


def _field(column: Column) -> RowColumn:
    if not column.numeric or column.role in (Role.identifier, Role.group, Role.label):
        keys = (lambda: column.values) if column.numeric else (lambda: _text_order(column))
        return RowColumn(column.heading, lambda row: column.text([row])[0], keys, False)
    summary = column.summary
    largest = max(-summary.min, summary.max)
    scale = Scale.of(largest, column.unit)
    # Enough to resolve a ten-thousandth of the spread, however large the offset.
    digits = int(np.clip(np.log10(largest / summary.sd) + 6, 6, 15)) if 0 < summary.sd < np.inf else 9

    def text(row: int) -> str:
        value = float(column.values[row])
        if np.isinf(value):
            return "over range" if value > 0 else "under range"
        return "" if np.isnan(value) else f"{value * scale.factor:.{digits}g}"

    return RowColumn(f"{column.name} [{scale.unit}]" if scale.unit else column.name, text, lambda: column.values)


def _text_order(column: Column) -> Floats:
    """Sort keys for text: by name or, with as many values as serial numbers have, as they first appear."""
    codes = column.coded()[0] if column.summary.distinct <= MOST_SORTED_NAMES else column.values
    return np.where(codes < 0, np.nan, codes)
