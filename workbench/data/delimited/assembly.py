"""Collecting parsed blocks into columns, with the numbers in one block of memory."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Sequence

import numpy as np

from workbench.data.columns import unique_names
from workbench.data.dataset import Column, number_text
from workbench.data.delimited.fields import TextField
from workbench.data.delimited.findings import LineFaults
from workbench.data.delimited.parsing import ParsedBlock
from workbench.data.limits import check_memory
from workbench.data.numbers import MISSING
from workbench.data.texts import Texts, joined
from workbench.data.vocabulary import hint


class Assembly:
    """A table's columns, as they grow block by block."""

    def __init__(self, fields: Sequence[TextField], where: str) -> None:
        self.rows, self.findings = 0, LineFaults()
        self._fields, self._where = fields, where
        numeric = [index for index, field in enumerate(fields) if field.style]
        self._places = {index: place for place, index in enumerate(numeric)}
        self._block = np.empty((len(numeric), 0))
        self._stretches: list[tuple[int, int]] = []  # the first line and row of each run of lines
        self._parts: list[tuple[slice, dict[int, Texts]]] = []

    def add(self, part: ParsedBlock, progress: float) -> None:
        """Append a block's rows. `progress`, the share of all rows now read, tells how much room to reserve."""
        self.findings.merge(part.findings)
        if not part.rows:
            return
        rows = slice(self.rows, self.rows + part.rows)
        if rows.stop > self._block.shape[1]:
            self._grow(rows.stop if progress >= 1 else int(1.1 * rows.stop / max(progress, 1e-6)))
        for index, values in part.numbers.items():
            self._block[self._places[index], rows] = values
        self._parts.append((rows, part.texts))
        starts = np.flatnonzero(np.diff(part.lines, prepend=-1) != 1)
        self._stretches += zip(np.asarray(part.lines)[starts].tolist(), (starts + rows.start).tolist(), strict=True)
        self.rows = rows.stop

    def rows_before(self, line: int) -> int:
        """How many rows stand above a line that is no row itself."""
        later = bisect(self._stretches, (line, 0))
        return self._stretches[later][1] if later < len(self._stretches) else self.rows

    def _grow(self, rows: int) -> None:
        check_memory(8 * rows * len(self._fields), self._where)
        # Pages that are never written take no memory, so room to spare costs nothing.
        block = np.empty((len(self._places), rows))
        block[:, : self.rows] = self._block[:, : self.rows]
        self._block = block

    def columns(self) -> list[Column]:
        names = unique_names(field.name for field in self._fields)
        return [self._column(index, name) for index, name in enumerate(names)]

    def _column(self, index: int, name: str) -> Column:
        field = self._fields[index]
        if not field.style:
            codes, levels = joined([texts[index] for _, texts in self._parts])
            if field.empty and MISSING.issuperset(levels) and not (levels and hint(name).names_things):
                # A reading that no part has is still a reading: a rule that needs it gives no decision.
                return Column(name, np.full(self.rows, np.nan), unit=field.unit)
            return Column(name, codes, levels, field.unit)
        values, spelling = self._block[self._places[index], : self.rows], None
        if any(index in texts for _, texts in self._parts):
            pieces = [texts.get(index) or _spelled_out(values[rows].tolist()) for rows, texts in self._parts]
            spelling = Column(name, *joined(pieces))
        return Column(name, values, unit=field.unit, spelling=spelling)


def _spelled_out(values: list[float]) -> Texts:
    return Texts.of(np.arange(len(values)), [number_text(value) for value in values])
