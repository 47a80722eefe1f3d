import hashlib
from dataclasses import replace

import numpy as np
import pytest

from algorithms.base.monitor import Monitor
from algorithms.stakes import Stakes
from tests.driving import entry_of, generated
from tests.reports import Page
from workbench.analysis import pipeline
from workbench.analysis.entry import NamedRule
from workbench.analysis.origin import Origin
from workbench.analysis.pipeline import problem_for
from workbench.analysis.problem import problem_of
from workbench.analysis.provenance import stored_rule
from workbench.analysis.settings import Settings
from workbench.data.dataset import Role
from workbench.data.edits import Edits, LimitLabel, edited
from workbench.export.report import as_html
from workbench.state.document import Document
from workbench.state.report import report_of
from workbench.state.snapshot import Snapshot

LDA = Settings(method="lda")


def parts(path, names=("U [V]", "I [A]", "Result"), classes=("PASS", "FAIL"), seed=0):
    """60 good parts near 1 V, and 20 bad ones near 2 V, of which the last reads like a good one."""
    values = np.random.default_rng(seed).normal(1, 0.05, (80, 2))
    values[60:79, 0] += 1

    def quoted(text):
        return '"' + text.replace('"', '""') + '"'

    rows = [f"{u},{i},{quoted(classes[row >= 60])}" for row, (u, i) in enumerate(values)]
    path.write_text("\n".join([",".join(map(quoted, names)), *rows]), encoding="utf-8")
    return entry_of(Origin(paths=(str(path),)), settings=LDA)


def outcome_of(entry, test=None):
    dataset = edited(entry.raw, entry.edits)
    if entry.applied:
        fitted = pipeline.applied(entry.applied, problem_for(entry.applied.stored.rule, dataset), Monitor())
        return pipeline.decide(fitted, Stakes())
    return pipeline.analyse(problem_of(dataset), entry.settings, Monitor(), test and test.raw)


def page_of(entry, test=None, reader="browser"):
    outcome = outcome_of(entry, test)
    document = Document((entry, test) if test else (entry,), entry.key, test and test.key)
    return Page(as_html(report_of(Snapshot(document, problem=outcome.problem, outcome=outcome)), (), reader))


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_it_records_the_file_the_counts_and_the_stakes(tmp_path):
    stakes = Stakes(costs={"FAIL": 50}, priors={"FAIL": 0.02}, novelty=False)
    page = page_of(replace(parts(tmp_path / "parts.csv"), settings=LDA.but(stakes=stakes)))
    assert page.facts["SHA-256"] == sha256(tmp_path / "parts.csv")
    assert page.facts["Classes"] == "20 FAIL and 60 PASS"
    assert page.facts["Novelty guard"].startswith("Off")
    assert ["FAIL", "1", "19"] in page.rows
    assert ["PASS", "60", "0"] in page.rows
    assert ["FAIL", "20", "1", "0", "5%"] in [row[:5] for row in page.rows]
    assert ["FAIL", "2%", "your setting", "50"] in page.rows
    assert ["PASS", "98%", "the remainder", "1"] in page.rows
    assert "Costs 50 per 1,000 rows" in page.blocks  # 2% × 5% × 50
    assert "--cost FAIL=50" in page.text


def test_it_says_what_was_left_out(tmp_path):
    edits = Edits(excluded=(0, 4), roles=(("I", Role.ignored),))
    page = page_of(replace(parts(tmp_path / "parts.csv"), edits=edits))
    assert page.facts["Rows excluded"] == "2 rows: no. 1 and 5"
    assert page.facts["Ignored columns"] == "I"
    assert page.facts["Rows judged"] == "78"


def test_it_gives_the_limits_that_made_the_label(tmp_path):
    edits = Edits().with_limit_label(LimitLabel("U", 0.5, 1.5))
    page = page_of(replace(parts(tmp_path / "parts.csv"), edits=edits))
    assert page.facts["Label"] == "PASS when 0.5 V ≤ U ≤ 1.5 V, otherwise FAIL"


def test_a_test_set_has_its_own_hash_and_no_folds(tmp_path):
    page = page_of(parts(tmp_path / "a.csv"), parts(tmp_path / "b.csv", seed=1))
    assert [row[1] for row in page.rows if row[0] == "SHA-256"] == [sha256(tmp_path / f"{name}.csv") for name in "ab"]
    assert "Folds" not in page.facts


@pytest.mark.parametrize("labelled", [True, False])
def test_an_applied_rule_names_the_rows_that_it_came_from(tmp_path, labelled):
    first = parts(tmp_path / "a.csv")
    rule = NamedRule("a.json", stored_rule(outcome_of(first), first))
    later = parts(tmp_path / "b.csv", classes=("PASS", "FAIL") if labelled else ("x", "y"), seed=1)
    page = page_of(replace(later, applied=rule))
    assert [row[1] for row in page.rows if row[0] == "SHA-256"] == [sha256(tmp_path / f"{name}.csv") for name in "ab"]
    assert ("Confusion matrix" in page.blocks) == labelled
    assert ("has not been judged" in page.text) != labelled
    assert "No drift in 80 rows." in page.text


def test_an_applied_rule_tells_what_has_moved(tmp_path):
    first = parts(tmp_path / "a.csv")
    rule = NamedRule("a.json", stored_rule(outcome_of(first), first))
    page = page_of(replace(parts(tmp_path / "b.csv", ("U [V]", "I [mA]", "Result"), seed=1), applied=rule))
    assert "I has moved." in page.text and ["I", "level"] in [row[:2] for row in page.rows]
    assert "Drift" not in page_of(first).blocks


@pytest.mark.parametrize("classes", [3, 14])
def test_a_loss_matrix_is_given_whole(tmp_path, classes):
    rows = [f"{k + row / 40},k{k}" for k in range(classes) for row in range(10)]
    (tmp_path / "kinds.csv").write_text("\n".join(["U,Class", *rows]))
    settings = LDA.but(stakes=Stakes(losses={"k1": {"k2": 7}}))
    page = page_of(entry_of(Origin(paths=(str(tmp_path / "kinds.csv"),)), settings=settings))
    wanted = [["k1", "1", "0", "7"]] if classes == 3 else [["k1", "k2", "7"], ["k1", "any other class", "1"]]
    assert all(row in page.rows for row in wanted)


def test_a_regression_has_its_coefficients():
    entry = generated("plant", 300)
    X, y = entry.raw.matrix(entry.raw.names[:-1]), entry.raw.columns[-1].values
    expected = np.linalg.lstsq(np.column_stack([np.ones(len(y)), X]), y)[0]
    rows = [row for row in page_of(entry).rows if len(row) == 4 and row[2].startswith("±")]
    volts = [float(row[1].replace("−", "-")) / (1000 if row[3] == "mV" else 1) for row in rows]
    assert volts == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("reader", ["browser", "paper"])
def test_names_stay_text(tmp_path, reader):
    names = ("<script>alert(1)</script>", '<img src="x"> {{ 7*7 }}', "Result")
    classes = ("</td>Годен &amp;", "=1+1\u202e")
    page = page_of(parts(tmp_path / "a&lt;b.csv", names, classes), reader=reader)
    assert not page.tags & {"script", "img"}
    assert not page.addresses
    assert {*names, "a&lt;b.csv", "</td>Годен &amp;", "=1+1\\u202e"} <= set(page.blocks)
