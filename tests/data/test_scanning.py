"""The compiled reader of large files gives just what pandas does, or leaves the block to pandas."""

import io
import random

import numpy as np
import pandas as pd
import pytest

from workbench.data.delimited import parsing, reader
from workbench.data.delimited.plain import plain_columns
from workbench.data.reading import read


def some_number(rng):
    def digits(least, most):
        return "".join(rng.choices("0123456789", k=rng.randint(least, most)))

    body = rng.choice([digits(1, 15), f"{digits(1, 7)}.{digits(0, 8)}", f"{digits(0, 1)}.{digits(1, 13)}"])
    return rng.choice(["", "-", "+"]) + body + rng.choice(["", "", f"e{rng.randint(0, 22):02}", f"E-{digits(1, 1)}"])


@pytest.mark.parametrize(("separator", "decimal"), [",.", ";,"])
def test_plain_cells_are_read_to_the_bit_as_by_pandas(separator, decimal):
    rng = random.Random(0)
    words = ["", "007", "a b", "µ#", "NaN"]
    rows = [(some_number(rng), rng.choice(words), rng.choice(["", some_number(rng)])) for _ in range(3000)]
    data = "".join(separator.join(cell.replace(".", decimal) for cell in row) + "\n" for row in rows).encode()
    settings = {"header": None, "dtype": {1: object}, "keep_default_na": False, "na_values": [""]}
    theirs = pd.read_csv(io.BytesIO(data), sep=separator, decimal=decimal, **settings)
    first, words, last = plain_columns(data, len(rows), separator, decimal, [True, False, True])
    np.testing.assert_array_equal([first, last], theirs[[0, 2]].to_numpy(float).T)
    assert list(map(str, words)) == list(map(str, theirs[1]))


@pytest.mark.parametrize(
    "line",
    [
        "1,a", "1,a,2,3", "", "-,a,2", ".,a,2", "1e,a,2", "e5,a,2", "1e23,a,2", "1.2.3,a,2", "1 ,a,2", "NaN,a,2",
        '1,"a",2', "1, a,2", "1234567890123456,a,2", "1,a,2\n1,a,2",
    ],
)  # fmt: skip
def test_anything_less_plain_is_left_to_pandas(line):
    assert plain_columns(f"1,a,2\n{line}\n".encode(), 2, ",", ".", [True, False, True]) is None


@pytest.mark.parametrize("odd_line", ["0.5,,7,FAIL", "OVLD,0.5,7,FAIL", "# a remark", ",,,", "0.5,0.5"])
def test_a_file_is_the_same_whether_or_not_it_counts_as_large(odd_line, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    lines = [
        f"{rng.normal():.9f},{rng.normal():.3e},{rng.integers(9)},{rng.choice(['PASS', 'FAIL'])}" for _ in range(200)
    ]
    path = tmp_path / "parts.csv"
    path.write_text("\n".join(["a,b,c,Result", *lines[:150], odd_line, *lines[150:]]))
    small, tried = read(path), []
    monkeypatch.setattr(reader, "LEAST_BYTES", 0)
    monkeypatch.setattr(parsing, "plain_columns", lambda *block: tried.append(block) or plain_columns(*block))
    large = read(path)
    assert tried and large.notes == small.notes
    for ours, theirs in zip(large.columns, small.columns, strict=True):
        np.testing.assert_array_equal(ours.values, theirs.values)
        assert ours.levels == theirs.levels
