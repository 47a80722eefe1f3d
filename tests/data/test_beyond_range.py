"""Cells that say on which side of the range a reading lies."""

import numpy as np
import pytest

from algorithms.expressions.features import Input
from workbench.data.matching import matched
from workbench.data.options import ReadOptions
from workbench.data.reading import read
from workbench.data.writing import save

OVER = ["9.9E+37", "+9.90000000E+37", "OVER", "OL", "O.L", "OVLD", "Overload", "over range", ">1000", "> 10 MΩ", "inf"]
UNDER = ["-9.9E+37", "-OL", "UNDER", "<0.05", "< 0,05", "≤0.05", "<LOD"]
GAPS = ["9.91E+37", "OPEN", "n/a"]


def log_with(cell, every, rows=60):
    return "id;R;V\n" + "".join(f"{i};{cell if i % every == 1 else 100 + i / 8};{i % 7}.5\n" for i in range(rows))


@pytest.mark.parametrize("cell", OVER + UNDER + GAPS)
def test_the_side_is_kept_and_stays_out_of_the_mean(written, cell):
    column = read(written(log_with(cell, 2))).column("R")
    side = np.inf if cell in OVER else -np.inf if cell in UNDER else np.nan
    np.testing.assert_array_equal(column.values, np.where(np.arange(60) % 2, side, 100 + np.arange(60) / 8))
    assert (column.summary.mean, column.summary.beyond) == (100 + 29 / 8, 0 if cell in GAPS else 30)


def test_a_word_that_earlier_blocks_showed_keeps_its_side(written, small_blocks):
    assert np.isposinf(read(written(log_with("OL", 20, 3000))).column("R").values).sum() == 150


@pytest.mark.parametrize("cell", ["OVER", "9.9E+37"])
def test_the_user_can_call_it_missing(written, cell):
    assert read(written(log_with(cell, 3)), ReadOptions(missing=(cell,))).column("R").summary.missing == 20


@pytest.mark.parametrize("suffix", [".csv", ".h5"])
def test_it_survives_saving(written, tmp_path, suffix):
    dataset = read(written(log_with("OL", 3).replace("100.0;", "<0.05;")))
    save(dataset, tmp_path / f"saved{suffix}")
    assert dataset.column("R").values[:2].tolist() == [-np.inf, np.inf]
    np.testing.assert_array_equal(read(tmp_path / f"saved{suffix}").column("R").values, dataset.column("R").values)


def test_a_column_of_nothing_else_is_text_until_a_rule_needs_its_numbers(written):
    dataset = read(written("V,W,R\n" + "1.5,2.5,>50K\n2.5,3.5,<=50K\n" * 5))
    assert not dataset.column("R").numeric
    assert matched(dataset, [Input("R")])[0][:2, 0].tolist() == [np.inf, -np.inf]
