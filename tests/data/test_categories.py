import numpy as np
import pytest

from algorithms.expressions.features import Input
from workbench.data.columns import number_column, text_column
from workbench.data.dataset import Dataset, Role
from workbench.data.edits import Edits, edited
from workbench.data.matching import matched
from workbench.data.roles import with_proposed_roles

ROWS = 600
RANDOM = np.random.default_rng(0)
FAILS = RANDOM.random(ROWS) < 0.2
SLIPS = RANDOM.random(ROWS) < 0.08
READING = number_column("U", RANDOM.normal(size=ROWS) + FAILS)


def any_of(*texts):
    return np.random.default_rng(len(texts)).choice(texts, ROWS)


def proposed(name, cells, classes=("FAIL", "PASS")):
    columns = (text_column(name, list(cells)), READING, text_column("Result", np.where(FAILS, *classes), Role.label))
    return with_proposed_roles(Dataset("log", columns))


@pytest.mark.parametrize(
    "name", ["Variant", "Type", "Supplier", "Supplier ID", "Fixture", "Part number", "Lieferant", "coating"]
)
def test_kinds_of_part_are_features(name):
    assert proposed(name, any_of("A-1", "B-2", "C-3")).column(name).role == Role.feature


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *((name, any_of("A", "B", "C")) for name in ("Operator", "Station", "Site", "Shift", "Comment", "Lot")),
        *((name, any_of("A", "B", "C")) for name in ("Failure type", "Grade", "Repair action", "Error")),
        ("Step 3", any_of("OK", "NG")),
        ("Built", any_of("2024-03-01", "2024-03-02")),
        ("Variant", [f"V{n}" for n in range(ROWS)]),
        ("Text", [f"{n % 7} words" for n in range(ROWS)]),
        ("Observed", np.where(SLIPS, any_of("scratch", "dent"), "")),
        ("Q", np.repeat(["first", "second", "third"], ROWS // 3)),
    ],
)
def test_other_text_is_not(name, cells):
    assert proposed(name, cells).column(name).role != Role.feature


@pytest.mark.parametrize(
    "cells",
    [
        np.where(FAILS, any_of("open", "short"), any_of("stock", "ship", "hold")),
        np.where(FAILS & (RANDOM.random(ROWS) < 0.5), any_of("open", "short"), "none"),
        np.where(FAILS ^ SLIPS, "worn", "new"),
    ],
    ids=["a route", "a mode for half the faults", "a second opinion"],
)
def test_text_that_gives_the_label_away_is_set_aside(cells):
    dataset = proposed("Q", cells, ("worn", "new"))
    assert (dataset.column("Q").role, dataset.giveaways) == (Role.ignored, ("Q",))
    assert edited(dataset, Edits(roles=(("Q", Role.feature),))).column("Q").role == Role.feature


def test_a_worse_supplier_is_no_giveaway():
    cells = np.where(RANDOM.random(ROWS) < np.where(FAILS, 0.8, 0.2), "North", "South")
    assert proposed("Supplier", cells).column("Supplier").role == Role.feature
    cells = np.where(FAILS & (np.arange(ROWS) % 2 == 0), "West", cells)
    assert proposed("Supplier", cells).column("Supplier").role == Role.feature


def test_a_slip_of_spelling_is_no_category():
    cells = ["small ", *any_of("Small", "Large")[1:]]
    assert proposed("Variant", cells).column("Variant").coded()[1] == ("Large", "Small")


def test_categories_are_matched_by_spelling():
    texts, numbers = text_column("V", ["aa", "Aa", "AA", "b 2", "", "c"]), number_column("V", [1, 2, np.nan])
    found = matched(Dataset("new", (texts,)), [Input("V", categories=("Aa", "aa", "B2"))])[0]
    np.testing.assert_array_equal(found[:, 0], [1, 0, -1, 2, np.nan, -1])
    found = matched(Dataset("new", (numbers,)), [Input("V", categories=("A", "01"))])[0]
    np.testing.assert_array_equal(found[:, 0], [1, -1, np.nan])
