import numpy as np
import pytest

from workbench.data.columns import number_column, text_column
from workbench.data.dataset import Dataset, Role
from workbench.data.parts import part_codes, part_count
from workbench.data.roles import with_proposed_roles


def log(truth, **cells):
    """Rows that measure the parts in `truth`, with these further columns."""
    random = np.random.default_rng(len(truth))
    readings = random.normal(size=(2, truth.max() + 1))[:, truth] + random.normal(0, 0.1, (2, len(truth)))
    columns = [
        text_column(name, values) if isinstance(values, list) else number_column(name, values)
        for name, values in (cells | {"U": readings[0], "I": readings[1]}).items()
    ]
    return with_proposed_roles(Dataset("log", (*columns, text_column("Result", np.where(truth % 5, "PASS", "FAIL")))))


def assert_parts(dataset, truth):
    codes = part_codes(dataset)
    assert sorted(set(codes)) == list(range(len(set(truth))))
    assert len(set(zip(codes, truth, strict=True))) == len(set(truth)) == part_count(dataset)


RETESTED = np.r_[np.arange(200), np.arange(0, 200, 9), np.arange(0, 200, 9)]
ROUNDS = np.tile(np.arange(40), 4)


@pytest.mark.parametrize("name", ["SN", "Serial", "S/N", "DUT", "Part ID", "UUT", "barcode", "Seriennummer", "ID"])
@pytest.mark.parametrize("truth", [RETESTED, ROUNDS])
@pytest.mark.parametrize("spelled", [True, False])
def test_rows_of_one_serial_are_one_part(name, truth, spelled):
    dataset = log(truth, **{name: [f"A{part:04}" for part in truth] if spelled else truth + 1})
    assert dataset.column(name).role == Role.identifier
    assert_parts(dataset, truth)


@pytest.mark.parametrize(
    "cells",
    [
        {"Serial": np.arange(160)},
        {"Date": [f"2026-03-{1 + row // 20:02}" for row in range(160)]},
        {"when": [f"2026-03-01 10:{row // 60:02}:{row % 60 // 2:02}" for row in range(160)]},
        {"Test time": ROUNDS},
        {"Index": ROUNDS},
        {"No.": ROUNDS},
        {"Part number": [f"74HC{part}" for part in ROUNDS]},
        {"Part No": ROUNDS + 4711},
        {"DUT": ROUNDS % 4},
        {"Tester serial": ROUNDS % 4 + 9000},
        {"Serial": ["A1"] * 160},
    ],
)
def test_what_identifies_no_repeated_part(cells):
    dataset = log(np.arange(160), **cells)
    assert part_codes(dataset) is None
    assert part_count(dataset) == 160


@pytest.mark.parametrize("blank", ["", "N/A", "NOREAD", "no read", "---", "000000", "XXXX", "unknown"])
def test_a_placeholder_is_a_part_of_its_own(blank):
    truth = np.r_[RETESTED, 200:210]
    assert_parts(log(truth, Serial=[f"SN{part:03}" if part < 200 else blank for part in truth]), truth)


@pytest.mark.parametrize("name", ["Part ID", "Serial", "Part No"])
def test_numbers_that_restart_in_each_lot_name_different_parts(name):
    assert_parts(log(RETESTED, Lot=RETESTED // 100, Wafer=RETESTED // 50 % 2, **{name: RETESTED % 50 + 1}), RETESTED)
    uneven = np.arange(130)
    assert part_codes(log(uneven, Lot=uneven // 100, **{name: uneven % 100 + 1})) is None


@pytest.mark.parametrize("batch", ["Run", "Lot"])
@pytest.mark.parametrize("name", ["Serial", "DUT"])
def test_a_serial_retested_in_another_batch_is_the_same_part(batch, name):
    assert_parts(log(ROUNDS, **{batch: np.arange(160) // 40, name: ROUNDS + 1}), ROUNDS)
    assert_parts(log(RETESTED, **{batch: np.arange(len(RETESTED)) // 200, name: RETESTED + 1}), RETESTED)


@pytest.mark.parametrize(("x", "y"), [("X", "Y"), ("X_COORD", "Y_COORD"), ("DieX", "DieY"), ("Col", "Row")])
def test_a_die_is_known_by_its_wafer_and_place(x, y):
    place = {x: RETESTED % 10 - 4, y: RETESTED // 10 % 5}
    lots = {"Lot": RETESTED // 100, "Wafer": RETESTED // 50 % 2}
    assert_parts(log(RETESTED, PART_ID=np.arange(len(RETESTED)), **lots, **place), RETESTED)
    assert part_codes(log(RETESTED, **place)) is None
