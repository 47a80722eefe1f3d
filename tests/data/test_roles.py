import numpy as np
import pytest

from workbench.data.columns import number_column, text_column
from workbench.data.dataset import Dataset, Role
from workbench.data.roles import NO_LABEL, with_proposed_roles

ROWS = 120
NOISE = np.random.default_rng(0).normal(size=(3, ROWS))
COUNT = np.arange(ROWS)
SHUFFLED = np.random.default_rng(0).permutation(ROWS)
COUNTS = np.random.default_rng(0).poisson(400, ROWS)
VERDICT = text_column("Result", ["PASS", "PASS", "FAIL"] * 40)


def proposed(*columns):
    dataset = with_proposed_roles(Dataset("made", columns))
    return [column.role for column in dataset.columns], dataset.notes


@pytest.mark.parametrize(
    ("name", "unit", "values", "role"),
    [
        ("Serial No.", "", SHUFFLED, Role.identifier),
        ("S/N", "", SHUFFLED, Role.identifier),
        ("PartID", "", SHUFFLED, Role.identifier),
        ("Zeit", "s", COUNT / 10, Role.identifier),
        ("whatever", "", COUNT + 500, Role.identifier),
        ("logged", "", 1.7e9 + np.cumsum(np.abs(NOISE[0])), Role.identifier),
        ("Lot #", "", COUNT // 20, Role.group),
        ("Charge", "", COUNT // 20, Role.group),
        ("Station", "", COUNT % 3, Role.ignored),
        ("Soft bin", "", COUNT % 3, Role.ignored),
        ("unused", "", COUNT * np.nan, Role.ignored),
        ("条码", "", COUNTS, Role.identifier),
        ("Auftragsnummer", "", COUNTS, Role.identifier),
        ("shuffled rows", "", SHUFFLED + 1, Role.identifier),
        ("column 1", "", SHUFFLED * 3, Role.identifier),
        ("T_TIME", "ms", NOISE[0] + 900, Role.identifier),
        ("Time", "ms", COUNT % 10, Role.identifier),
        ("Month", "", COUNT // 10, Role.ignored),
        ("Vout_USL", "V", COUNT // 60 + 0.5, Role.ignored),
        ("Vout_pass", "", COUNT % 2, Role.ignored),
        ("why", "", (COUNT % 3 == 2) * (100 + COUNT % 4), Role.ignored),
        ("why", "mV", (COUNT % 3 == 2) * (100 + COUNT % 4), Role.feature),
        ("teeth", "", 20 + 4 * (COUNT % 3), Role.feature),
        ("cracks", "", (COUNT % 3 == 2) * (COUNT % 4), Role.feature),
        ("Elastic limit", "MPa", NOISE[0], Role.feature),
        ("Time", "ms", NOISE[0] + 9, Role.feature),
        ("x_coord", "", COUNT % 7, Role.feature),
        ("Charge", "mC", COUNT // 20, Role.feature),
        ("Id", "mA", SHUFFLED, Role.feature),
        ("S/N", "dB", NOISE[0], Role.feature),
        ("Rise time", "ns", NOISE[0], Role.feature),
        ("Refractive index", "", NOISE[0], Role.feature),
        ("Dew point", "", COUNTS, Role.feature),
        ("Cell count", "", COUNTS, Role.feature),
        ("y", "", COUNT % 4, Role.feature),
    ],
)
def test_role_of_a_numeric_column(name, unit, values, role):
    roles, _ = proposed(number_column(name, values, unit), number_column("U", NOISE[1]), VERDICT)
    assert roles == [role, Role.feature, Role.label]


def test_a_last_column_of_few_whole_values_is_the_label():
    feature = number_column("U", NOISE[0])
    assert proposed(feature, number_column("k", COUNT % 3)) == ([Role.feature, Role.label], ())
    for last in (number_column("k", COUNT % 3, "V"), number_column("k", SHUFFLED), number_column("Result", NOISE[1])):
        assert proposed(feature, last) == ([Role.feature] * 2, (NO_LABEL,))


def test_a_verdict_beats_other_text_wherever_it_stands():
    others = text_column("Operator", "ab" * 60), text_column("colour", "xyz" * 40)
    roles, _ = proposed(text_column("Q", ["ok", "nok"] * 60), number_column("U", NOISE[0]), *others)
    assert roles == [Role.label, Role.feature, Role.ignored, Role.feature]


def test_coordinates_in_a_production_log_are_no_readings():
    place, site = number_column("X_COORD", COUNT % 7), number_column("Site", COUNT % 2)
    roles, _ = proposed(place, site, number_column("U", NOISE[0]), VERDICT)
    assert roles == [Role.ignored, Role.ignored, Role.feature, Role.label]


@pytest.mark.parametrize(
    ("first", "second"), [("Result", "Iq Result"), ("Overall Result", "Result"), ("label", "predicted_label")]
)
def test_the_final_verdict_is_the_label(first, second):
    verdicts = (text_column(name, VERDICT.text()) for name in (first, second))
    assert proposed(number_column("U", NOISE[0]), *verdicts)[0] == [Role.feature, Role.label, Role.ignored]


def test_a_classifier_keeps_columns_with_gaps_unless_they_are_nearly_empty():
    sparse, empty = np.where(COUNT % 2, NOISE[0], np.nan), np.where(COUNT % 40, np.nan, NOISE[1])
    roles, notes = proposed(number_column("a", sparse), number_column("b", empty), VERDICT)
    assert roles == [Role.feature, Role.ignored, Role.label]
    assert notes[0].endswith("almost no readings: b.")


def test_for_a_target_sparse_columns_are_left_out():
    sparse, gappy = np.where(COUNT % 2, NOISE[0], np.nan), np.where(COUNT % 40, NOISE[1], np.nan)
    columns = (number_column("a", sparse), number_column("b", gappy), number_column("c", NOISE[2]))
    roles, notes = proposed(*columns, number_column("t", NOISE[0]).used_as(Role.target))
    assert roles == [Role.ignored, Role.feature, Role.feature, Role.target]
    assert notes[-1].endswith("gaps: a.")
