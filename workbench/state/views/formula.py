"""What a formula gives, while it is being typed."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from algorithms.base.phrases import counted
from algorithms.expressions.formulas import FUNCTIONS
from algorithms.expressions.spelling import spelled, typed
from algorithms.expressions.tree import names_read
from workbench.data.dataset import Column, Dataset
from workbench.data.edits import Edits, edited
from workbench.quantities import Scale
from workbench.state.views.spread import Spread, spread_of

SHOWN_ROWS, SHOWN_INPUTS = 6, 3
MOST_COMPLETIONS = 50


@dataclass(frozen=True, eq=False)
class FormulaPreview:
    heading: str  # such as "P, in W"
    meaning: str  # the formula on the raw columns, with its conversions
    remarks: str
    table: list[list[str]]  # the headings, then the first rows
    spread: Spread | None  # None if no row has a value


def preview_of(raw: Dataset, edits: Edits, name: str) -> FormulaPreview:
    """It raises `InputError` if any of the edits cannot be made. Call it on a worker."""
    dataset = edited(raw, edits)
    made = dataset.column(name)
    assert made.derived and made.derived.feature.formula
    formula = made.derived.feature.formula
    inputs = [dataset.column(each) for each in dict.fromkeys(names_read(formula))]
    gaps, remarks = int(made.gaps().sum()), list(made.derived.notes)
    if gaps:
        remarks.append(f"No value in {counted(gaps, 'row')}, from a gap or an undefined result such as x / 0.")
    if name in dataset.giveaways:
        remarks.append("It rests on the answer, so the rule will not use it.")
    shown = [*inputs[:SHOWN_INPUTS], made]
    return FormulaPreview(
        f"{name}, in {made.unit}" if made.unit else f"{name}, with no unit",
        f"{name} = {spelled(formula)}",
        " ".join(remarks),
        [[column.heading for column in shown], *map(list, zip(*map(_first_cells, shown), strict=True))],
        spread_of(made) if np.isfinite(made.values).any() else None,
    )


def completions(before: str, names: list[str]) -> tuple[int, list[str]]:
    """How many characters of a name stand before the cursor, and what may take their place, the likeliest first."""
    expression = before.partition("=")[2]
    if expression.count('"') % 2:
        begun = expression[expression.rindex('"') :]
    else:
        begun = re.split(r'[-+*/^(),"×−÷]', expression)[-1].lstrip()
    wanted = begun.lstrip('"').casefold()
    if not any(map(str.isalpha, wanted)) or begun.strip() in names:
        return 0, []
    offers = [(name, typed(name)) for name in names if wanted in name.casefold()]
    offers += [(name, f"{name}(") for name in FUNCTIONS if name.startswith(begun)]
    offers.sort(key=lambda offer: not offer[0].casefold().startswith(wanted))
    return len(begun), [text for _, text in offers[:MOST_COMPLETIONS]]


def _first_cells(column: Column) -> list[str]:
    return ["" if np.isnan(value) else Scale(0, "").number(value) for value in column.values[:SHOWN_ROWS].tolist()]
