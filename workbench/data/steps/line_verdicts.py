"""What the verdicts on a long log's lines say that their readings and limits do not."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from workbench.data.columns import coded_column
from workbench.data.dataset import Column, Role
from workbench.data.named_tests import ALSO_FAILED, BETWEEN_TESTS, WAIVED
from workbench.data.verdicts import Verdict


def exceptions(
    verdicts: Ints, values: Floats, sides: Sequence[Floats], runs: Ints, tests: Ints, names: Sequence[str]
) -> Iterator[Column]:
    """Columns that name, for each run, the tests that failed with no reading outside their limits, and the reverse.

    The arrays have a cell for each line, and `sides` are the low and the high limits.
    """
    failed, passed, count = verdicts == Verdict.FAILED, verdicts == Verdict.PASSED, int(runs.max()) + 1
    has_failed, has_passed = (np.bincount(runs[lines], minlength=count) > 0 for lines in (failed, passed))
    if has_failed.any() and not (has_failed & has_passed).any():  # every line repeats the verdict on its run
        return

    def column(heading: str, lines: Bools) -> Column:
        named = defaultdict[int, list[str]](list)
        for run, test in zip(runs[lines].tolist(), tests[lines].tolist(), strict=True):
            named[run].append(names[test])
        codes = np.full(count, -1)
        codes[list(named)] = np.arange(len(named))
        return coded_column(heading, codes, map(BETWEEN_TESTS.join, named.values()), Role.ignored)

    low, high = sides
    if np.isnan(low).all() and np.isnan(high).all():
        return
    if (lines := failed & ~((values <= low) | (values >= high))).any():
        yield column(ALSO_FAILED, lines)
    if (lines := passed & ((values < low) | (values > high))).any():
        yield column(WAIVED, lines)
