from pathlib import Path

import numpy as np
import pytest

from tests.shell import words_of
from tests.variants import motors
from workbench.analysis.command_line import fit_command
from workbench.analysis.entry import Entry
from workbench.analysis.origin import Origin
from workbench.analysis.settings import Settings
from workbench.analysis.streaming import passing, sampling
from workbench.data.dataset import Role
from workbench.data.edits import Edits
from workbench.data.reading import read
from workbench.export.rulefile import read_rule

POWER = ("--derive", "U = Supply voltage - Drop", "--derive", "P = U * I")


@pytest.fixture(autouse=True)
def files(quadric):
    """The new parts have their current in mA, and their variants in capitals."""
    motors().to_csv("old.csv", index=False)
    new = motors(300, 1).rename(columns={"I [A]": "I [mA]"})
    new["I [mA]"] *= 1000
    new["Variant"] = new["Variant"].str.upper()
    new.loc[0, "Variant"], new.loc[1, "Variant"] = "Huge", None
    new.to_csv("new.csv", index=False)


def test_a_rule_takes_the_raw_columns_and_the_variant(quadric):
    said = quadric("fit", "old.csv", *POWER, "--features", "P,Variant", "--method", "lda", "-o", "r.json").out
    assert "P = (Supply voltage − 0.001 × Drop) × I" in said
    rule = read_rule(Path("r.json")).rule
    assert {each.name for each in rule.inputs} == {"Variant", "Supply voltage", "Drop", "I"}
    ran, truth = quadric("apply", "r.json", "new.csv"), motors(300, 1).Result
    assert [row["reason"] for row in ran.table[:2]] == ["unknown category", "missing value"]
    assert "never seen “Huge”" in ran.err
    assert np.mean([row["decision"] for row in ran.table][2:] == truth[2:]) > 0.98
    alone = quadric("evaluate", "old.csv", *POWER, "--features", "P", "--method", "lda", "--json").json
    assert alone["risk"] > 0.1


def test_a_formula_as_the_source_of_limits_and_as_a_target(quadric):
    limits = ("--limits", "P=:20", "--derive", "Q = 2 * P", "--method", "lda", "--test", "new.csv", "--json")
    found, new = quadric("evaluate", "old.csv", *POWER, *limits).json, motors(300, 1)
    power = (new["Supply voltage [V]"] - new["Drop [mV]"] / 1000) * new["I [A]"]
    assert [sum(row) for row in found["confusion"]] == [sum(power > 20), sum(power <= 20)]
    assert not {"P", "Q"} & set(found["features"])
    target = ("--target", "P", "--log", "P,U,I", "--features", "U,I", "--method", "least-squares")
    found = quadric("evaluate", "old.csv", *POWER, *target, "--test", "new.csv", "--json").json
    assert (found["rows"], found["rmse"]) == (300, pytest.approx(0, abs=1e-9))


@pytest.mark.parametrize(
    "options",
    [
        ("--features", "P,I", "--log", "P", "--method", "qda"),
        ("--limits", "P=:20", "--ignore", "Variant", "--method", "lda"),
        ("--features", "P,Variant", "--log", "P", "--method", "lda"),
        ("--target", "P", "--features", "U,I,Variant", "--method", "least-squares"),
    ],
)
def test_a_stream_learns_from_every_row(quadric, monkeypatch, options):
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 300)
    found = []
    for way in ("--stream", "--no-stream"):
        quadric("fit", "old.csv", *POWER, *options, way, "-o", f"r{way}.json")
        table = quadric("apply", f"r{way}.json", "new.csv").table
        found.append([float(row.get("prediction") or row["p_PASS"]) for row in table[2:]])
    np.testing.assert_allclose(*found, atol=1e-6)


def test_a_stream_takes_a_category_that_comes_late(quadric, monkeypatch):
    monkeypatch.setattr(passing, "chunk_rows", lambda columns: 200)
    table = motors()
    table.iloc[np.argsort(table.Variant == "Large", kind="stable")].to_csv("old.csv", index=False)
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 400)
    ran = quadric(
        "evaluate",
        "old.csv",
        *POWER,
        "--features",
        "P,Variant",
        "--method",
        "lda",
        "--stream",
        "--validation",
        "random",
        "--json",
    )
    assert ran.json["features"] == ["Variant", "P"]
    assert "every category" in ran.err
    assert ran.json["risk"] < 0.02


def test_a_wrong_formula_is_pointed_at(quadric):
    said = quadric("fit", "old.csv", "--derive", "P = Drop * Curent", "-o", "r.json", status=None)
    assert said.status and "P = Drop * Curent\n" + " " * 13 + "^^^^^^" in said.err


def test_the_copied_command_gives_the_same_rule(quadric):
    edits = Edits(formulas=('P = "Supply voltage" * I',), roles=(("I", Role.ignored), ("Operator", Role.feature)))
    entry = Entry("old", read(Path("old.csv")), Origin(paths=("old.csv",)), edits, Settings(method="lda"))
    quadric(*words_of(fit_command(entry))[1:])
    subjects = {feature.subject for feature in read_rule(Path("old-rule.json")).rule.model_features}
    assert subjects == {"Variant", "Operator", "Supply voltage", "Drop", "P"}


@pytest.mark.parametrize("method", ["threshold", "lda"])
def test_a_category_alone(quadric, method):
    options = ("--set", "feature=Variant", "--keep", "Variant") if method == "threshold" else ("--features", "Variant")
    found = quadric("evaluate", "old.csv", *POWER, "--limits", "P=:23.5", "--method", method, *options, "--json").json
    assert found["features"] == ["Variant"]
    assert found["risk"] < 0.03


def test_a_common_gap_is_a_category_in_the_folds_too(quadric):
    table = motors()
    table.assign(Variant=table.Variant.mask(table.Variant == "Medium")).to_csv("old.csv", index=False)
    found = quadric("evaluate", "old.csv", *POWER, "--ignore", "U,I,Drop", "--method", "lda", "--json").json
    assert (found["undecided"], found["risk"] < 0.02) == (0, True)
