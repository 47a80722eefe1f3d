"""The columns in which a tester's log names tests, where readings and limits do not tell which of them failed."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from algorithms.base.arrays import Ints
from workbench.data.dataset import Dataset

FIRST_FAILED = "First failed test"
ALSO_FAILED = "Also failed"  # with no reading outside their limits
WAIVED = "Passed outside limits"
BETWEEN_TESTS = " | "


def named_rows(dataset: Dataset, heading: str) -> dict[str, Ints]:
    """For each test that a reader has named in the column of this heading, the rows in which it does so."""
    found = defaultdict[str, list[int]](list)
    for column in dataset.columns:
        if column.name == heading and not column.numeric:
            rows = np.flatnonzero(~column.gaps())
            for row, cell in zip(rows.tolist(), column.text(rows), strict=True):
                for name in [cell] if heading == FIRST_FAILED else cell.split(BETWEEN_TESTS):
                    found[name].append(row)
    return {name: np.array(rows) for name, rows in found.items()}
