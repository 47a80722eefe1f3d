"""Opening a CSV, with its layout and roles found, against pandas when it is told nothing."""

import atexit
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.harness import Case, Contest
from tests.benchmarks.tables import NAMES, Table
from workbench.data.reading import read

DISTINCT_ROWS = 50_000  # the rest repeat them, since writing numbers is slow


def cases():
    yield Case("open a CSV, 1M × 21", 1 / 1.5, partial(opening, 1_000_000))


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
