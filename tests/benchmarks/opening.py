"""Opening a CSV, with its layout and roles found, against pandas when it is told nothing."""

import atexit
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from algorithms.base.monitor import Monitor
from tests.benchmarks.harness import Case, Contest
from tests.benchmarks.tables import NAMES, Table
from workbench.data.columns import coded_column, number_column
from workbench.data.dataset import Dataset
from workbench.data.options import GUESS
from workbench.data.reading import read
from workbench.data.steps.pivot import pivoted

DISTINCT_ROWS = 50_000  # the rest repeat them, since writing numbers is slow


def cases():
    yield Case("open a CSV, 1M × 21", 1 / 1.5, partial(opening, 1_000_000))
    yield Case("long to wide, 5M lines", 2, partial(long_to_wide, 50_000, 100))


def opening(rows):
    X, y = Table(DISTINCT_ROWS, 20).make()
    names = [f"x{j + 1}" for j in range(X.shape[1])]
    table = pd.DataFrame(X, columns=names).assign(result=NAMES[y])
    header, body = table.to_csv(index=False, float_format="%.6g").split("\n", 1)
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    path = Path(folder.name) / "large.csv"
    path.write_text(f"{header}\n{body * (rows // DISTINCT_ROWS)}")

    def agree(dataset, frame):
        numbers = all(np.allclose(dataset.column(name).values, frame[name], rtol=1e-14, atol=0) for name in names)
        return numbers and list(dataset.column("result").text(slice(None))) == list(frame["result"])

    return Contest(partial(read, path), partial(pd.read_csv, path), agree, 8 * rows * len(names))


def long_to_wide(parts, tests):
    """Both start from the table in memory, with text as codes. Ours also finds units, limits and verdicts."""
    part, test = np.divmod(np.arange(parts * tests), tests)
    serials, names = [f"SN{n:06}" for n in range(parts)], [f"T{n:03}" for n in range(tests)]
    values = np.random.default_rng(0).normal(test, 0.3)
    columns = (
        coded_column("Serial", part, serials),
        coded_column("Test", test, names),
        number_column("Value", values),
        coded_column("Unit", test % 2, ["V", "A"]),
        number_column("Low", test - 1),
        number_column("High", test + 1),
        coded_column("Result", abs(values - test) > 1, ["PASS", "FAIL"]),
    )
    coded = pd.Categorical.from_codes
    frame = pd.DataFrame({"Serial": coded(part, serials), "Test": coded(test, names), "Value": values})
    return Contest(
        partial(pivoted, Dataset("log", columns), GUESS, Monitor()),
        partial(frame.pivot_table, "Value", "Serial", "Test", observed=True),
        lambda dataset, wide: np.array_equal(dataset.matrix(names), wide.to_numpy()),
        values.nbytes,
    )
