"""The window judges a rule on another data set just as the command line does."""

from dataclasses import replace

import pytest

from tests.driving import generated
from workbench.analysis.entry import NamedRule
from workbench.analysis.provenance import stored_rule
from workbench.analysis.settings import Settings
from workbench.data.dataset import Role
from workbench.data.edits import Edits, LimitLabel

LDA = Settings(method="lda")


def judged(desk, edits, own_edits):
    test = replace(generated("stand", 400, settings=LDA), edits=own_edits)
    desk.session.put("Open", test)
    desk.session.put("Open", replace(generated("stand", 900, settings=LDA), edits=edits))
    desk.session.change("Test set", replace(desk.session.snapshot.document, test_key=test.key))
    return desk.settle()


@pytest.mark.parametrize("excluded", [(), (0, 1, 2)])
@pytest.mark.parametrize(
    "edits",
    [
        Edits(merged=(("FAIL", "scrap"), ("PASS", "ship"))),
        Edits(limit_label=LimitLabel("Temp", 23, None, "warm", "cool")),
    ],
    ids=["renamed", "limits"],
)
def test_it_takes_over_the_label_and_the_classes(desk, edits, excluded):
    snapshot = judged(desk, edits, Edits(excluded=excluded))
    assert (snapshot.failure, snapshot.final.assessment.rows) == ("", 400 - len(excluded))


def test_its_own_classes_stand(desk):
    snapshot = judged(desk, Edits(merged=(("FAIL", "scrap"),)), Edits(merged=(("FAIL", "other"),)))
    assert any("does not know other" in note for note in snapshot.final.notes)


def test_a_finished_rule_finds_its_label_by_name(desk):
    desk.session.put("Open", generated("stand", 900, settings=LDA))
    rule = NamedRule("rule", stored_rule(desk.settle().final, desk.session.snapshot.entry))
    unlabelled = Edits(roles=(("Result", Role.ignored),))
    desk.session.put("Open", replace(generated("stand", 400), edits=unlabelled, applied=rule))
    assert desk.settle().final.assessment.rows == 400
