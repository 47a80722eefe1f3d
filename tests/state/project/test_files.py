import json
import re
import subprocess
import sys
import zlib
from dataclasses import fields, replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from algorithms.base.errors import Cancelled, InputError
from algorithms.base.monitor import Monitor
from algorithms.methods import METHODS, Regressor
from algorithms.stakes import Stakes
from tests.driving import entry_of, generated
from tests.projects import HOSTILE, facts, outcome_of, pasted_parts, varied_project
from workbench.analysis.checklists import lines_in, with_lines
from workbench.analysis.entry import Entry
from workbench.analysis.origin import Origin
from workbench.analysis.pipeline import problem_for
from workbench.analysis.problem import taking
from workbench.analysis.provenance import stored_rule
from workbench.analysis.settings import Settings
from workbench.data.columns import number_column, number_columns, text_column
from workbench.data.dataset import Column, Dataset, Role, Source
from workbench.data.edits import ColumnLimits, Edits, LimitLabel, edited
from workbench.data.generated import Recipe
from workbench.data.options import ReadOptions
from workbench.export.rulefile import encode
from workbench.privacy import full_path
from workbench.state.document import Document
from workbench.state.project import container, records
from workbench.state.project.files import read_project, write_project
from workbench.state.project.saved_rules import reproduces
from workbench.state.project.work import Project

ROOT = Path(__file__).parents[3]
FIXTURES = ROOT / "tests" / "fixtures" / "projects"


@pytest.fixture(scope="module")
def varied():
    return varied_project()


@pytest.fixture
def saved(varied, tmp_path):
    write_project(varied, tmp_path / "work.quadric", Monitor())
    return tmp_path / "work.quadric"


def alone(entry, **more):
    return Project(Document((entry,), entry.key), **more)


def reopened(project, folder):
    write_project(project, folder / "again.quadric", Monitor())
    return read_project(folder / "again.quadric", Monitor())


def test_everything_comes_back(varied, saved):
    again = read_project(saved, Monitor())
    assert facts(again.document) == facts(varied.document)
    assert again.layout == varied.layout
    assert [encode(rule) for rule in again.fitted.values()] == [encode(rule) for rule in varied.fitted.values()]
    assert list(again.fitted) == [entry.key for entry in again.document.entries[:3]]


def test_an_empty_project_comes_back(tmp_path):
    assert facts(reopened(Project(Document()), tmp_path).document) == facts(Document())


@pytest.mark.parametrize(("live", "record"), [(Dataset, "Dataset"), (Column, "Column"), (Source, "Source")])
def test_the_format_has_a_place_for_every_fact_of_a_data_set(live, record):
    remade = {"derived", "label_chosen"}  # from the edits, as the next test shows
    assert {field.name for field in fields(live) if field.init} - remade <= set(
        getattr(records, record).__struct_fields__
    )


def test_a_formulas_column_and_a_chosen_label_are_made_again_from_the_edits(tmp_path):
    entry = replace(pasted_parts(), edits=Edits(formulas=("Q = U * C",), limit_label=LimitLabel("U", -np.inf, 0.1)))
    again = reopened(alone(entry), tmp_path).document.active
    before, after = (edited(each.raw, each.edits).column("Q") for each in (entry, again))
    assert again.raw.names == entry.raw.names and "Q" not in again.raw.names
    assert (after.derived.text, after.unit) == ("Q = U * C", before.unit)
    np.testing.assert_array_equal(after.values, before.values)
    assert edited(again.raw, again.edits).label_chosen and not again.raw.label_chosen


@given(
    rows=st.lists(st.tuples(st.floats(), st.text(st.characters(), max_size=4), st.integers(0, 2**62)), max_size=8),
    name=st.text(st.characters(), max_size=5) | st.just(HOSTILE + "\udcff"),
)
@example(rows=[], name="\\")
def test_any_cells_and_names_come_back(rows, name, tmp_path):
    numbers, words, serials = ([row[place] for row in rows] for place in range(3))
    columns = (
        number_column(name + "1", numbers, name),
        text_column(name + "2", words, Role.label),
        number_column(name + "3", np.array(serials, np.int64), role=Role.identifier),
    )
    sources = (Source(Path("/data/parts.csv").absolute(), name, "ab" * 32, name),)
    dataset = Dataset(name, columns, sources, (name,), (name,), (name,), True, True, True, ReadOptions(missing=(name,)))
    settings = Settings(options={"threshold": {"feature": name}}, stakes=Stakes(costs={name: 1e-300}, undecided=name))
    edits = Edits(limit_label=LimitLabel(name, -np.inf, 0.1), left_out=(name,))
    entry = Entry(
        name,
        replace(dataset, excluded=np.arange(len(rows)) == 1),
        Origin(paths=(str(full_path(f"{name}.csv")),)),
        edits,
        settings,
    )
    again = reopened(alone(entry), tmp_path).document.active
    assert again.settings == settings
    bare = [replace(one, settings=Settings(), key=1) for one in (again, entry)]
    assert facts(Document((bare[0],))) == facts(Document((bare[1],)))


def test_long_columns_come_back_and_the_features_need_no_copy(tmp_path):
    rows = 600_000
    a, b = number_columns(["a", "b"], np.random.default_rng(0).random((rows, 2)))
    stamps = text_column("time", (f"é{row // 12}" for row in range(rows)))
    columns = (a, number_column("serial", np.arange(rows), role=Role.identifier), stamps, b)
    project = alone(Entry("long", Dataset("long", columns), Origin(), Edits(excluded=tuple(range(0, rows, 7)))))
    again = reopened(project, tmp_path).document
    assert facts(again) == facts(project.document)
    assert np.shares_memory(again.active.raw.matrix(["a", "b"]), again.active.raw.column("b").values)


def test_overloads_formulas_limits_and_edited_lines_come_back(tmp_path):
    random = np.random.default_rng(0)
    u, i = random.normal(5, 0.3, 500), random.normal(2, 0.2, 500)
    lines = ["Serial,U [V],I [A],R [Ω],Result", "LSL,4,1,,", "USL,6,3,120,"]
    for row in range(500):
        r = "OVER" if row % 25 == 0 else "<0.05" if row == 7 else f"{random.normal(100, 3):.2f}"
        lines.append(
            f"S{row},{u[row]:.3f},{i[row]:.3f},{r},{'FAIL' if r == 'OVER' or u[row] * i[row] > 11.5 else 'PASS'}"
        )
    edits = Edits(formulas=("P = U * I",), spec_limits=(ColumnLimits("P", None, 11.5),))
    entry = entry_of(Origin(pasted="\n".join(lines)), edits=edits, settings=Settings(method="checklist"))
    strict = [replace(c, limits=c.limits and replace(c.limits, inclusive=(True, False))) for c in entry.raw.columns]
    entry = replace(entry, raw=replace(entry.raw, columns=tuple(strict)))
    found = outcome_of(entry)
    typed = with_lines(entry.settings, found.problem, found.rule, lines_in(found.rule)[::-1])
    lines = re.sub(r"11\.\d+", "11.125", typed.options["checklist"]["lines"])
    entry = replace(entry, settings=typed.with_method("checklist", {"lines": lines}))
    before = outcome_of(entry)
    assert "11.125" in lines and not np.array_equal(before.decisions.choices, found.decisions.choices)

    again = reopened(alone(entry, fitted={entry.key: stored_rule(before, entry)}), tmp_path)
    after, kept = outcome_of(again.document.active), again.fitted[again.document.active_key]
    assert not again.notes and reproduces(after, kept, Monitor())
    assert lines_in(after.rule) == lines_in(kept.rule) == lines_in(before.rule)
    np.testing.assert_array_equal(after.decisions.choices, before.decisions.choices)
    columns = {column.name: column for column in after.problem.dataset.columns if column.limits}
    assert {name: (c.limits.low, c.limits.high, c.limits.inclusive) for name, c in columns.items()} == {
        "U": (4, 6, (True, False)),
        "I": (1, 3, (True, False)),
        "R": (None, 120, (True, False)),
        "P": (None, 11.5, None),
    }
    assert columns["R"].values[[0, 7]].tolist() == [np.inf, -np.inf]


def test_a_duplicate_is_stored_once(tmp_path):
    entry = generated("stand", 2000)
    reopened(alone(entry), tmp_path)
    size = (tmp_path / "again.quadric").stat().st_size
    first, second = reopened(Project(Document((entry, entry.copy("copy")), entry.key)), tmp_path).document.entries
    assert first.raw is second.raw and first.key != second.key
    assert (tmp_path / "again.quadric").stat().st_size < size + 2000


@pytest.mark.parametrize("method", METHODS)
def test_a_reopened_project_gives_identical_decisions(method, tmp_path):
    classifies = not isinstance(METHODS[method], Regressor)
    settings = Settings(method=method, stakes=Stakes(costs={"FAIL": 50.0} if classifies else {}))
    edits = Edits(excluded=(5, 6), spec_limits=(ColumnLimits("f_res", 2.395e9),) * (method == "spec"))
    entry = generated("stand" if classifies else "plant", 1200, settings=settings, edits=edits)
    before = outcome_of(entry)
    again = reopened(alone(entry, fitted={entry.key: stored_rule(before, entry)}), tmp_path)
    after, kept = outcome_of(again.document.active), again.fitted[again.document.active_key]
    dataset = after.problem.dataset
    from_file = taking(kept.rule, dataset, []).decide(problem_for(kept.rule, dataset).matrix)
    for decisions in (after.decisions, from_file):
        if classifies:
            np.testing.assert_array_equal(decisions.choices, before.decisions.choices)
        else:
            np.testing.assert_allclose(decisions.values, before.decisions.values, rtol=1e-12)
        np.testing.assert_array_equal(decisions.reasons, before.decisions.reasons)
    assert reproduces(after, kept, Monitor())


def test_other_programs_can_read_it(varied, saved):
    with h5py.File(saved) as file:
        assert dict(file.attrs) == {"format": "quadric-project", "version": 2}
        column = json.loads(file["contents"][:].tobytes())["tables"][0]["columns"][1]
        assert (column["name"], column["unit"]) == ("U", "mV")
        np.testing.assert_array_equal(file[column["values"]["path"]], varied.document.active.raw.column("U").values)
        assert json.loads(file["entries/0/rule"][:].tobytes())["format"] == "quadric-rule"


@pytest.mark.parametrize("version", [1, 2])
def test_every_released_version_still_opens(version):
    """Never make these files again: they stand for those that users have."""
    project = read_project(FIXTURES / f"version-{version}.quadric", Monitor())
    document = project.document
    parts, by_limits, plant, tested = document.entries
    assert not project.notes
    assert [entry.name for entry in document.entries] == ["parts", HOSTILE, "Drifting plant", "next month"]
    assert (document.active, document.test, tested.applied) == (parts, tested, document.rules[0])
    assert parts.raw is by_limits.raw and plant.origin.recipe == Recipe("plant", 40)
    assert (parts.raw.column("Serial").text([0]), parts.raw.column("Ток").unit) == (["00007"], "A")
    assert (parts.edits.excluded, parts.edits.logarithms, by_limits.edits.limit_label.high) == ((3, 17), ("C",), 102)
    assert (parts.settings.method, parts.settings.stakes.costs) == ("rda", {"bad": 20})
    expected = json.loads((FIXTURES / "version-1.json").read_text())
    for entry, answers in zip((parts, by_limits, plant), expected, strict=True):
        rule = project.fitted[entry.key].rule
        found = rule.predict(problem_for(rule, edited(entry.raw, entry.edits)).matrix)
        assert list(found) == pytest.approx(answers)


def test_what_version_2_added_still_opens():
    entry = read_project(FIXTURES / "version-2.quadric", Monitor()).document.entries[3]
    assert (entry.edits.units, entry.edits.missing_codes) == ((("Ток", "mA"),), (("C", ("-999",)),))
    assert (entry.origin.options.hidden_rows, Path(entry.origin.paths[0]).name) == (True, "parts.csv")
    assert (entry.raw.giveaways, entry.raw.column("U").limits.high) == (("Serial",), 102)


def resealed(path, change):
    """As a faulty program might write it: the seal is right, and the contents are not."""
    content = path.read_bytes()
    mark, version, offset, length, _ = container.SEAL.unpack_from(content)
    record = json.loads(content[offset : offset + length])
    change(record)
    text = json.dumps(record).encode()
    body = content[container.SEAL.size :] + text
    path.write_bytes(container.SEAL.pack(mark, version, len(content), len(text), zlib.crc32(body)) + body)


def test_a_newer_version_is_refused(varied, saved, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(container, "VERSION", 3)
        write_project(varied, saved, Monitor())
    with pytest.raises(InputError, match=r"work\.quadric.*newer Quadric.*version 3.*Update"):
        read_project(saved, Monitor())


def test_any_changed_byte_or_cut_is_refused(saved):
    content = saved.read_bytes()
    places = [*range(container.SEAL.size + 2), *np.random.default_rng(0).integers(len(content), size=100).tolist()]
    for place in places:
        flipped = content[:place] + bytes([content[place] ^ 0x11]) + content[place + 1 :]
        for damaged in (flipped, content[:place]):
            saved.write_bytes(damaged)
            with pytest.raises(InputError, match=r"Cannot open work\.quadric"):
                read_project(saved, Monitor())


@pytest.mark.parametrize(
    "change",
    [
        lambda record: record["work"].update(active=9),
        lambda record: record["work"].update(surprise=1),
        lambda record: record["work"]["layout"].update(length=10**30),
        lambda record: record["work"]["entries"][0].update(table=7),
        lambda record: record["work"]["entries"][0]["excluded"].update(offset=0),
        lambda record: record["tables"][0].update(rows=59),
        lambda record: record["tables"][0].update(rows=10**15),
        lambda record: record["tables"][0].update(columns=[]),
        lambda record: record["tables"][0]["columns"][1].update(name="C"),
        lambda record: record["tables"][0]["columns"][-1]["values"].update(offset=0),
        lambda record: record["tables"][0]["columns"][-1]["levels"]["text"].update(length=1),
    ],
)
def test_contents_that_make_no_sense_are_refused(saved, change):
    resealed(saved, change)
    with pytest.raises(InputError, match=r"Cannot open work\.quadric"):
        read_project(saved, Monitor())


def test_a_rule_or_a_setting_that_cannot_be_used_costs_only_itself(varied, saved):
    def change(record):
        settings = record["work"]["entries"][0]["settings"]
        settings.update(method="gone", validation={"folds": "many"})
        settings["options"].update(qda={"withdrawn": 1}, gone={})
        record["work"]["rules"][0]["json"].update(offset=0)

    resealed(saved, change)
    project, before = read_project(saved, Monitor()), varied.document.active
    assert project.document.active.settings == before.settings.but(method=None, validation={})
    assert project.document.active.edits == before.edits and len(project.fitted) == 3
    assert (project.document.rules, project.document.test.applied) == ((), None)
    assert all(words in " ".join(project.notes) for words in ("parts.json", "method gone", "options of qda"))


def test_the_rows_outlive_their_generator(saved):
    resealed(saved, lambda record: record["work"]["entries"][2]["origin"]["recipe"].update(name="gone"))
    plant = read_project(saved, Monitor()).document.entries[2]
    assert (plant.origin, plant.raw.rows) == (Origin(), 40)


def test_other_files_are_refused(tmp_path):
    path = tmp_path / "other.quadric"
    with pytest.raises(InputError, match="No such file"):
        read_project(path, Monitor())
    with h5py.File(path, "w") as file:
        file["X"] = np.eye(3)
    with pytest.raises(InputError, match="not a Quadric project"):
        read_project(path, Monitor())
    with pytest.raises(InputError, match="folder"):
        read_project(tmp_path, Monitor())


def test_cancel_at_any_point_leaves_the_previous_file(varied, saved):
    class Impatient(Monitor):
        def check(self):
            self.checks_left -= 1
            if self.checks_left < 0:
                raise Cancelled

    before, counter = saved.read_bytes(), Impatient()
    counter.checks_left = 10**6
    write_project(varied, saved.with_name("counted"), counter)
    saved.with_name("counted").unlink()
    checks = 10**6 - counter.checks_left
    for counter.checks_left in (0, 1, checks // 2, checks - 2, checks - 1):
        with pytest.raises(Cancelled):
            write_project(replace(varied, layout=b"other"), saved, counter)
        assert saved.read_bytes() == before and list(saved.parent.iterdir()) == [saved]


SAVER = """
import os, resource, signal, sys
from pathlib import Path
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.state.project.files import read_project, write_project

path = Path(sys.argv[1])
project = read_project(path, Monitor())
"""


def run_saver(code, path):
    return subprocess.run([sys.executable, "-c", SAVER + code, path], cwd=ROOT, capture_output=True, text=True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_killing_the_process_during_a_save_leaves_the_previous_file(saved):
    before = saved.read_bytes()
    code = "write_project(project, path, Monitor(lambda _, done: done > 0.5 and os.kill(os.getpid(), signal.SIGKILL)))"
    ended = run_saver(code, saved)
    assert (ended.returncode, ended.stderr) == (-9, "")
    assert saved.read_bytes() == before
    (unfinished,) = saved.parent.glob("*.part")
    assert 0 < unfinished.stat().st_size < len(before), "the kill must come in mid-write"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits")
def test_a_full_disk_at_any_point_leaves_the_previous_file(saved):
    before = saved.read_bytes()
    code = """
import h5py
for limit in range(0, path.stat().st_size, path.stat().st_size // 12 + 1):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    try:
        write_project(project, path, Monitor())
    except InputError as error:
        print(error)
resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
write_project(project, path.with_name("later.quadric"), Monitor())
"""
    ended = run_saver(code, saved)
    assert (ended.returncode, ended.stderr) == (0, "")
    assert ended.stdout.splitlines() == [f"Cannot write {saved}: File too large."] * 12
    assert saved.read_bytes() == before
    assert sorted(path.name for path in saved.parent.iterdir()) == ["later.quadric", "work.quadric"]
    assert read_project(saved.with_name("later.quadric"), Monitor()).document.active.name == "parts"
