"""A text column is no reading, so no part passes on it alone."""

import numpy as np
import pandas as pd
import pytest

from algorithms import InputError, fit
from algorithms.base.errors import Cancelled
from algorithms.monitor import Monitor

ROWS = np.arange(200)
TABLE = pd.DataFrame({"u": np.where(ROWS % 9, np.random.default_rng(0).normal(size=200), np.nan), "lot": ROWS // 50})
TABLE["lot"] = "L" + TABLE.lot.astype(str)


@pytest.mark.parametrize("method", ["screen", "pat"])
def test_a_part_without_a_reading_gets_no_decision(method):
    new = pd.DataFrame({"u": [0.0, np.nan], "lot": "L1"})
    assert fit(method, TABLE).predict(new).tolist() == ["PASS", None]


def test_lots_alone_give_no_limits():
    with pytest.raises(InputError, match="Nothing to learn from"):
        fit("pat", TABLE[["lot"]])


def test_limits_for_one_lot_can_be_cancelled():
    (monitor := Monitor()).cancel()
    with pytest.raises(Cancelled):
        fit("pat", TABLE[["u"]], monitor=monitor)
