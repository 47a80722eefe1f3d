"""A rule's decisions as CSV, for `quadric apply` and for the window."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import IO

import numpy as np

from algorithms.base.arrays import Ints
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import after_count, counted, listed
from algorithms.policy import Decisions, Reason
from algorithms.regression.rule import Predictions, Regression
from algorithms.rules.rule import Rule
from workbench.data.columns import coded_column, number_column, unique_names
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.matching import matched
from workbench.data.writing import write_csv

VALUES_AT_ONCE = 1_000_000


@dataclass
class Counts:
    rows: int = 0
    classes: Counter[str] = field(default_factory=Counter)  # empty for a regression
    reasons: Counter[Reason] = field(default_factory=Counter)  # also where the class for undecided rows stepped in
    undecided: int = 0

    @property
    def text(self) -> str:
        """'5,000 rows: 120 FAIL, 4,877 PASS and 3 with no decision (missing value: 3).'"""
        results = [f"{n:,} {after_count(name)}" for name, n in self.classes.items() if n]
        if not self.classes:
            results.append(f"{self.rows - self.undecided:,} predicted")
        causes = "; ".join(f"{reason.text}: {count:,}" for reason, count in sorted(self.reasons.items()) if count)
        if self.undecided:
            results.append(f"{self.undecided:,} with no {'decision' if self.classes else 'prediction'} ({causes})")
        replaced = f" Given the class for undecided rows: {causes}." if causes and not self.undecided else ""
        return f"{counted(self.rows, 'row')}: {listed(results, 12)}.{replaced}"


def write_decisions(
    rule: Rule | Regression, chunks: Iterable[Dataset], stream: IO[bytes], monitor: Monitor
) -> tuple[tuple[str, ...], Counts]:
    """A line for every row, excluded ones too. The notes say which columns were converted or taken for others."""
    rule, counts, notes = rule.narrowed(), Counts(), dict[str, None]()
    wanted = [(each.name, each.unit) for each in rule.inputs]
    step = max(VALUES_AT_ONCE // (len(wanted) + (len(rule.classes) if isinstance(rule, Rule) else 1)), 1)
    for chunk in chunks:
        for start in range(0, chunk.rows, step):
            monitor.check()
            if start:  # between chunks, their reader reports
                monitor.report("Writing decisions", start / chunk.rows)
            part = replace(chunk, columns=tuple(column.take(slice(start, start + step)) for column in chunk.columns))
            matrix, remarks = matched(part, wanted)
            notes |= dict.fromkeys(remarks)
            answers = rule.decide(matrix, monitor)
            results = _result_columns(rule, answers)
            write_csv(stream, [*_identifiers(part, results), *results], not counts.rows, monitor.quiet())
            _add(counts, rule, answers)
    return tuple(notes), counts


def _result_columns(rule: Rule | Regression, answers: Decisions | Predictions) -> list[Column]:
    reason = coded_column("reason", answers.reasons, (reason.text for reason in Reason))
    if isinstance(answers, Predictions):
        return [number_column("prediction", answers.values), reason]
    classes = _class_names(rule)
    posteriors = [number_column(f"p_{name}", values) for name, values in zip(classes, answers.posteriors, strict=True)]
    return [coded_column("decision", answers.choices, classes), reason, *posteriors]


def _identifiers(part: Dataset, results: list[Column]) -> list[Column]:
    """Each unit goes into its name, so that there is one line of headings. The results keep their names."""
    columns = part.having(Role.identifier)
    headings = unique_names([*(column.name for column in results), *(column.heading for column in columns)])
    return [replace(column, name=name, unit="") for column, name in zip(columns, headings[len(results) :], strict=True)]


def _add(counts: Counts, rule: Rule | Regression, answers: Decisions | Predictions) -> None:
    reasons = _tally(answers.reasons, len(Reason))
    counts.rows += len(answers.reasons)
    counts.reasons.update({reason: reasons[reason] for reason in Reason if reason and reasons[reason]})
    if isinstance(answers, Predictions):
        counts.undecided += sum(reasons[1:])
        return
    classes = _class_names(rule)
    undecided, *decided = _tally(answers.choices + 1, len(classes) + 1)
    counts.undecided += undecided
    counts.classes.update(dict(zip(classes, decided, strict=True)))


def _class_names(rule: Rule | Regression) -> tuple[str, ...]:
    assert isinstance(rule, Rule)
    return rule.class_names


def _tally(codes: Ints, size: int) -> list[int]:
    tally: list[int] = np.bincount(codes, minlength=size).tolist()
    return tally
