"""A checklist as rows of a table, the changes that can be made to it, and the rows that one of its limits decides."""

from __future__ import annotations

import csv
import io
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.blocks import row_blocks
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.checklist.lines import FeatureLimit, WrittenLine
from algorithms.expressions.features import Feature
from algorithms.expressions.tree import names_read
from algorithms.rules.rule import Rule
from workbench.analysis.checklists import LineFigures, checklist_of, headings, lines_in
from workbench.analysis.problem import Problem
from workbench.analysis.wording import risk_axis
from workbench.data.columns import guarded
from workbench.export.checklists import readings, scale_of, subject

AS_IT_IS = "A rule from a file is applied as it is."
OUTDATED = "The checklist is still being worked out, so this change was not made. Make it again in a moment."


class Spot(NamedTuple):
    """A line's limit (part 0), or its condition (part 1)."""

    line: int
    part: int


def spots(lines: Sequence[WrittenLine]) -> list[Spot]:
    return [Spot(index, part) for index, line in enumerate(lines) for part in range(len(line.bounds))]


def with_bounds(lines: Sequence[WrittenLine], spot: Spot, bounds: FeatureLimit | None) -> list[WrittenLine]:
    """With other bounds at that spot. A spot without a limit is dropped, and so is a line that is left empty."""
    line = lines[spot.line]
    kept = [bounds] if bounds and (math.isfinite(bounds.low) or math.isfinite(bounds.high)) else []
    parts = [*line.bounds[: spot.part], *kept, *line.bounds[spot.part + 1 :]]
    return [*lines[: spot.line], *([WrittenLine(line.verdict, *parts)] if parts else []), *lines[spot.line + 1 :]]


def with_typed(bounds: FeatureLimit, is_upper: bool, typed: str) -> FeatureLimit:
    """An empty text removes that limit."""
    limit = math.inf if is_upper else -math.inf
    if typed.strip():
        limit = float(bounds.feature.to_model(np.array(scale_of(bounds).parse(typed))))
        if math.isnan(limit):
            raise InputError(f"{bounds.feature.name} is used as a logarithm, so a limit must be above zero.")
    return replace(bounds, high=limit) if is_upper else replace(bounds, low=limit)


def spreadsheet_text(rule: Rule, lines: Sequence[WrittenLine], figures: Sequence[LineFigures], point: str = ".") -> str:
    """Cells parted by tabs, with bare numbers in the file's units. `point` is the user's decimal mark."""

    def number(value: float | None, digits: int = 15) -> str:
        return "" if value is None else f"{value:.{digits}g}".replace(".", point)

    def cells(bounds: FeatureLimit | None) -> list[str]:
        if bounds is None:
            return [""] * 4
        return [guarded(subject(bounds)), *map(number, readings(bounds)), guarded(bounds.feature.unit)]

    _, unit, factor = risk_axis(rule.policy)
    limits = ["Below", "Above", "Unit"]
    rows = [["Class", "If", *limits, "Condition", *limits, *headings(rule) * bool(figures)]]
    rows += [[guarded(rule.class_names[line.verdict]), *cells(line.limit), *cells(line.condition)] for line in lines]
    for row, own in zip(rows[1:], figures, strict=False):
        risks = (number(factor * risk, 4) + unit for risk in (own.cost, own.saving))
        row += [str(own.catches), str(own.false_alarms), *risks]
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue()


def plane_of(problem: Problem, rule: Rule, chosen: Spot | None) -> tuple[int, int] | None:
    """The two features that show the chosen line; without one, the first line that two features settle alone."""
    learnt, lines, names = rule.fitted.learnt, lines_in(rule), problem.sample.features
    read = learnt.features if learnt else [Feature(names[j]) for j in rule.fitted.columns]
    model, planes = checklist_of(rule), []
    for check in model.checks if model else ():
        own = (name for limit in check.limits for name in names_read(read[limit.column].expression))
        planes.append([names.index(name) for name in dict.fromkeys(own)])
    wanted = [planes[chosen.line][:2]] if chosen and chosen.line < len(lines) else []
    return next(((plane[0], plane[1]) for plane in (*wanted, *planes) if len(plane) == 2), None)


def values_at(problem: Problem, rule: Rule, spot: Spot, monitor: Monitor) -> Floats:
    """For each row, the feature that the limit is on; NaN where the limit makes no difference to the row."""
    model = checklist_of(rule)
    assert model is not None
    sample, values = problem.sample.select(rule.fitted.columns), np.empty(len(problem.sample))
    own = model.checks[spot.line]
    rivals = [c for i, c in enumerate(model.checks) if i < spot.line or (i > spot.line and c.verdict == own.verdict)]
    for block in row_blocks(len(sample), len(sample.features)):
        monitor.check()
        points = rule.fitted.model_points(sample.points(block))
        values[block] = points[own.limits[spot.part].column]
        for rival in rivals:
            values[block][rival.holds(points)] = np.nan
        if own.condition:
            values[block][~own.limits[1 - spot.part].holds(points)] = np.nan
    return values
