import numpy as np
import pytest

from algorithms.base.errors import InputError
from workbench.data.dataset import Role
from workbench.data.reading import read_many, read_start

BODY = "1.5,7.25\n2.5,6.5\n0.5,9.75\n"
LABELLED = "U,V,Result\n1.5,7.25,PASS\n2.5,6.5,FAIL\n0.5,9.75,PASS\n"


def names(dataset, role):
    return [column.name for column in dataset.having(role)]


def test_a_file_per_class(written):
    dataset = read_many([written("U [V],V\n" + BODY, "PASS.csv"), written("V,U [mV]\n1.5,500\n2.5,250\n", "FAIL.csv")])
    assert dataset.having(Role.label)[0].text() == ["PASS"] * 3 + ["FAIL"] * 2
    assert dataset.matrix(["U", "V"]).T.tolist() == [[1.5, 2.5, 0.5, 0.5, 0.25], [7.25, 6.5, 9.75, 1.5, 2.5]]
    assert (dataset.ordered, dataset.rates_unknown, names(dataset, Role.group)) == (True, True, [])
    assert [source.name for source in dataset.sources] == ["PASS.csv", "FAIL.csv"]
    assert "U in FAIL.csv was converted from mV to V." in dataset.notes


@pytest.mark.parametrize(
    ("files", "grouped"),
    [
        (["rig_good_1.csv", "rig_good_2.csv", "rig_worn_1.csv", "rig_worn_2.csv"], True),
        (["good/1.csv", "good/2.csv", "worn/1.csv", "worn/2.csv"], True),
        (["good1.csv", "good2.csv", "worn.csv"], False),
    ],
)
def test_the_file_is_the_group_only_if_every_class_spans_several(written, files, grouped):
    dataset = read_many([written("U,V\n" + BODY, name) for name in files])
    assert dataset.having(Role.label)[0].coded()[1] == ("good", "worn")
    assert (names(dataset, Role.group), dataset.ordered) == (["file"] * grouped, not grouped)


def test_labelled_files_are_stacked(written):
    paths = [written(LABELLED, "monday.csv"), written(LABELLED.replace("U,", "W,"), "tuesday.csv")]
    dataset = read_many([*paths, paths[0]])
    assert (dataset.rows, names(dataset, Role.label), names(dataset, Role.group)) == (6, ["Result"], ["file"])
    np.testing.assert_array_equal(dataset.column("U").values, [1.5, 2.5, 0.5, np.nan, np.nan, np.nan])
    assert not dataset.rates_unknown
    by_file = read_many(paths, combine="classes")
    assert (names(by_file, Role.label), by_file.column("Result").role) == (["class"], Role.ignored)


@pytest.mark.parametrize(
    ("header", "message"), [("U [A],V", "is in A, which cannot be converted to V"), ("a,b", "in common")]
)
def test_files_that_do_not_go_together(written, header, message):
    with pytest.raises(InputError, match=message):
        read_many([written("U [V],V\n" + BODY, "a.csv"), written(f"{header}\n{BODY}", "b.csv")])


def test_a_preview_reads_only_the_start_of_each_file(written, small_blocks):
    paths = [written("U,V\n" + BODY * 2000, name) for name in ("PASS.csv", "FAIL.csv")]
    dataset = read_start(paths, rows=4)
    assert dataset.column("class").text() == ["PASS"] * 4 + ["FAIL"] * 4
    assert dataset.read_as.last_line is None
