from dataclasses import replace

import numpy as np
import pytest

from algorithms.base.monitor import Monitor
from workbench.data.columns import number_column
from workbench.data.combining import combined
from workbench.data.dataset import Dataset, Source
from workbench.data.reading import read, read_chunks
from workbench.data.spec_limits import SpecLimits
from workbench.data.writing import save


def lot(name, unit, limits):
    column = replace(number_column("U", [1.0, 2.0, 3.0], unit), limits=limits)
    return Dataset(name, (column,), (Source(None, name),))


def test_limits_are_kept_by_row_only_if_they_change():
    steady = SpecLimits.of_rows([1, np.nan, 1], [np.inf, np.nan, np.nan])
    assert (steady.low, steady.high, steady.by_row) == (1, None, None)
    changed = SpecLimits.of_rows([1, 2, np.nan], [5, 5, np.nan])
    assert (changed.low, changed.high) == (2, 5) and changed.take([0]).by_row.tolist() == [[1, 5]]
    assert SpecLimits.of_rows([np.nan], [np.nan]) is None


def test_limits_are_converted_stacked_and_saved(tmp_path):
    lots = [lot("a", "V", SpecLimits(1.0, 4.0)), lot("b", "mV", SpecLimits(None, 3000.0))]
    both = combined(lots, "stack", Monitor())
    save(both, tmp_path / "both.h5")
    expected = np.repeat([[1, 4], [np.nan, 3]], 3, axis=0)
    for dataset in both, read(tmp_path / "both.h5"):
        limits = dataset.column("U").limits
        assert limits.low is None and limits.high == pytest.approx(3)
        np.testing.assert_allclose(limits.by_row, expected)
    chunks = [chunk.column("U").limits.by_row for chunk in read_chunks(tmp_path / "both.h5", rows=4)]
    np.testing.assert_allclose(np.vstack(chunks), expected)
