import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from algorithms.base.errors import InputError
from tests.driving import entry_of, settle
from workbench.analysis.origin import Origin
from workbench.analysis.settings import Settings
from workbench.state.views.rates import completed, rate_of
from workbench.ui.dialogs.rates import RatesDialog


@pytest.fixture
def dialog(hub, show, tmp_path):
    """Opened at once, before the classes are known."""
    for shift, (name, rows) in enumerate((("PASS", 30), ("FAIL", 10))):
        (tmp_path / f"{name}.csv").write_text("u\n" + "".join(f"{shift + i * 7 % 11 / 9:.3f}\n" for i in range(rows)))
    origin = Origin(paths=(str(tmp_path / "PASS.csv"), str(tmp_path / "FAIL.csv")))
    hub.session.put("Open", entry_of(origin, settings=Settings(method="lda")))
    return show(RatesDialog)


def test_one_typed_rate_sets_both_priors(hub, dialog):
    assert not dialog.ok.isEnabled()
    QTest.keyClicks(dialog.focusWidget(), "1 in 500")
    assert dialog.fields["PASS"].placeholderText() == "99.8%"
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    assert settle(hub).policy.priors.tolist() == pytest.approx([0.002, 0.998])


@pytest.mark.parametrize(("choice", "rate"), [("equal", 0.5), ("as_counted", 0.25)])
def test_the_ready_answers(hub, dialog, choice, rate):
    getattr(dialog, choice).click()
    assert settle(hub).settings.stakes.priors == {"FAIL": rate, "PASS": 1 - rate}


def test_rates_that_do_not_add_up_say_so(dialog):
    for field in dialog.fields.values():
        QTest.keyClicks(field, "30")
    assert "add up to 60%" in dialog.hint.text() and not dialog.ok.isEnabled()


@pytest.mark.parametrize(
    ("typed", "rate"),
    [
        ("2", 0.02),
        ("0,5 %", 0.005),
        ("1 in 2,000", 5e-4),
        ("3/1000", 0.003),
        ("1,500 PPM", 0.0015),
        ("0,125 in 10", 0.0125),
    ],
)
def test_rates_as_they_are_said(typed, rate):
    assert rate_of(typed) == pytest.approx(rate)


@pytest.mark.parametrize("typed", ["0", "100%", "-1", "1 in 0", "3 in 2", "rare"])
def test_what_is_no_rate(typed):
    with pytest.raises(InputError, match=typed):
        rate_of(typed)


def test_empty_classes_share_the_rest_equally():
    assert completed({"A": 0.8}, "ABC") == pytest.approx({"A": 0.8, "B": 0.1, "C": 0.1})
