import csv
import io
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from workbench.cli import main


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))

    @property
    def table(self):
        return list(csv.DictReader(io.StringIO(self.out)))


@pytest.fixture
def quadric(capsys, tmp_path, monkeypatch):
    """Runs a command in a fresh folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        ran = Ran(main([str(argument) for argument in arguments]), *capsys.readouterr())
        assert status in (None, ran.status), ran.err
        return ran

    return run


@pytest.fixture
def write_table(quadric):
    def write(name, columns):
        with Path(name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
        return name

    return write


@pytest.fixture
def parts(write_table):
    """parts.csv, and its columns: 240 parts in 8 batches, of which every fourth fails."""
    rng, fails = np.random.default_rng(1), np.arange(240) % 4 == 0
    columns = {
        "Serial": [f"SN{n:04}" for n in range(240)],
        "Batch": np.arange(240) // 30 + 100,
        "U [mV]": 500 + rng.normal(size=240) * np.where(fails, 30, 8),
        "I [A]": np.exp(rng.normal(size=240) * 0.2 + 0.5 * fails),
        "T [°C]": 23 + rng.normal(size=240),
        "Result": np.where(fails, "FAIL", "PASS"),
    }
    write_table("parts.csv", columns)
    return columns
