import numpy as np
import pytest

from algorithms.expressions.features import Input
from workbench.analysis.kinds.screen import ScreenKind
from workbench.data.columns import number_column, text_column
from workbench.data.dataset import Dataset, Role
from workbench.data.edits import Edits, LimitLabel, edited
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


def test_a_telling_category_is_no_giveaway_whatever_its_name():
    cells = np.where(FAILS & (np.arange(ROWS) % 2 == 0), "bare", any_of("zinc", "nickel", "chrome"))
    assert proposed("Coating", cells).column("Coating").role == Role.feature


def test_many_kinds_that_read_unlike_are_no_group():
    words = any_of(*["oak", "ash", "elm", "fir", "yew", "pine", "teak", "birch", "beech"])
    level = np.unique(words, return_inverse=True)[1] * 7 % 9

    def role(cells):
        readings = number_column("Density", level + np.random.default_rng(1).normal(size=ROWS))
        columns = (text_column("Timber", list(cells)), readings, text_column("Result", np.where(FAILS, "NG", "OK")))
        return with_proposed_roles(Dataset("log", columns)).column("Timber").role

    assert role(words) == Role.feature
    assert role(np.char.add("T", level.astype(str))) == Role.group


def unjudged(name, cells):
    other = number_column("I", np.random.default_rng(2).normal(size=ROWS))
    return with_proposed_roles(Dataset("log", (text_column(name, list(cells)), READING, other)))


@pytest.mark.parametrize("name", ["Supplier", "Type", "Coating"])
@pytest.mark.parametrize("edits", [Edits(roles=(("I", Role.target),)), Edits(limit_label=LimitLabel("I", high=1))])
def test_a_kind_that_stood_in_for_the_label_is_a_feature_again(name, edits):
    raw = unjudged(name, any_of("North", "South", "West"))
    assert raw.column(name).role == Role.label
    assert edited(raw, edits).column(name).role == Role.feature


def test_an_old_label_that_may_give_the_answer_away_is_not():
    assert (
        edited(unjudged("Q", any_of("OK", "NG")), Edits(roles=(("I", Role.target),))).column("Q").role == Role.ignored
    )
    restating = unjudged("Size", np.where(READING.values > 1, "large", "small"))
    assert edited(restating, Edits(limit_label=LimitLabel("U", high=1))).giveaways == ("Size",)


def test_a_screen_takes_every_supplier_for_good_unless_told():
    raw, screens = unjudged("Supplier", any_of("North", "South", "West")), ScreenKind()
    problem = screens.pose(edited(raw, Edits()))
    assert problem.label is None and "Supplier" in [each.name for each in problem.mapping.inputs]
    assert screens.pose(edited(raw, Edits(roles=(("Supplier", Role.label),)))).label.name == "Supplier"


def test_only_a_target_costs_a_column_with_many_gaps():
    gappy = number_column("R", np.where(FAILS | SLIPS, np.nan, np.random.default_rng(3).normal(size=ROWS)))
    raw = with_proposed_roles(Dataset("log", (*unjudged("Q", any_of("a", "b")).columns[1:], gappy)))
    target = ("I", Role.target)
    assert raw.column("R").role == Role.feature
    assert edited(raw, Edits(limit_label=LimitLabel("I", high=1))).column("R").role == Role.feature
    assert edited(raw, Edits(roles=(target,))).column("R").role == Role.ignored
    assert edited(raw, Edits(roles=(target, ("R", Role.feature)))).column("R").role == Role.feature
