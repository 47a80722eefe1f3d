"""Carrying a training set's units and missing codes over to new data, which may not show them.

A test set takes them straight from the training set, and a saved rule keeps them in its file.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from algorithms.base.phrases import listed
from workbench.data.dataset import Column, Dataset, number_text
from workbench.data.edits import Edits, with_cell_edits
from workbench.data.matching import loose_name
from workbench.data.missing_codes import code_number, recoded

if TYPE_CHECKING:
    from workbench.export.rulefile.reading import Correction


def corrections_in(raw: Dataset, edits: Edits) -> list[Correction]:
    """One for each column whose unit the user set, or that has missing codes, whether found or set."""
    from workbench.export.rulefile.reading import Correction

    read = raw.take(slice(0))
    with_unit = {column.name for name, _ in edits.units for column in read.columns_called(name)}
    typed = {column.name: codes for name, codes in edits.missing_codes for column in read.columns_called(name)}
    return [
        Correction(
            old.name,
            old.unit if old.name in with_unit else None,
            tuple(map(number_text, new.missing_codes)) if new.numeric else typed.get(old.name, ()),
            only_these=old.name in typed,
        )
        for old, new in zip(read.columns, with_cell_edits(read, edits.corrections).columns, strict=True)
        if new.missing_codes or old.name in with_unit or old.name in typed
    ]


def with_corrections(dataset: Dataset, corrections: Iterable[Correction], units: Mapping[str, str]) -> Dataset:
    """The data set with those corrections made whose columns have their true unit in `units`."""
    by_name = {loose_name(each.name): each for each in corrections if each.name in units}
    if not by_name:
        return dataset
    columns, gappier = list(dataset.columns), dict[str, None]()
    for place, column in enumerate(dataset.columns):
        if correction := by_name.get(loose_name(column.name)):
            columns[place] = _corrected(column, correction, units[correction.name])
            if (columns[place].gaps() > column.gaps()).any():
                gappier[column.title] = None
    notes = [f"The rule's missing codes were read as missing in {listed(list(gappier))}."] if gappier else []
    return replace(dataset, columns=tuple(columns), notes=(*dataset.notes, *notes))


def _corrected(column: Column, correction: Correction, unit: str) -> Column:
    if correction.missing_codes or correction.only_these:
        # A column of words in the training file may hold only numbers or gaps in this one.
        known = [code for code in correction.missing_codes if not column.numeric or code_number(code) is not None]
        found = () if correction.only_these else map(number_text, column.missing_codes)
        column = recoded(column, (*known, *found))
    return replace(column, unit=unit) if column.unit == correction.read_unit else column
