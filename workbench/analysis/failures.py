"""Which tests each run of a tester failed: by the limits, except where the tester's log says otherwise."""

from __future__ import annotations

import numpy as np

from algorithms.base.arrays import Ints
from algorithms.base.monitor import Monitor
from workbench.analysis.spec_limits import failures_of, limited
from workbench.data.dataset import Dataset, Role
from workbench.data.named_tests import ALSO_FAILED, FIRST_FAILED, WAIVED, named_rows
from workbench.data.verdicts import passed_rows


def failed_rows(dataset: Dataset, monitor: Monitor) -> dict[str, Ints]:
    """The rows in which each test failed, for the tests that ever did. Some have no column, having no reading."""
    found, waived = dict[str, Ints](), named_rows(dataset, WAIVED)
    for column in limited(dataset):
        monitor.check()
        failed = failures_of(column)
        failed[waived.get(column.name, [])] = False
        found[column.name] = np.flatnonzero(failed)
    read = {column.name: column for column in limited(dataset)}
    # Where there is a reading, the limits speak: the user may have changed them.
    first = {
        name: rows[read[name].gaps()[rows]] if name in read else rows
        for name, rows in named_rows(dataset, FIRST_FAILED).items()
    }
    # A step that only steers the test program fails in good runs too.
    passed = next(map(passed_rows, dataset.having(Role.label)), np.zeros(dataset.rows, bool))
    also = {name: rows[~passed[rows]] for name, rows in named_rows(dataset, ALSO_FAILED).items()}
    for name, rows in (*first.items(), *also.items()):
        found[name] = np.union1d(found.get(name, rows), rows)
    return {name: rows for name, rows in found.items() if len(rows)}
