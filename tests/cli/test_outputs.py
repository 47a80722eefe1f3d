"""A command replaces only its own output."""

from pathlib import Path

import pytest

from workbench.data.reading import read
from workbench.data.writing import save

COMMANDS = {
    "apply rule.json parts.csv -o out.csv": "out.csv",
    "generate moons --rows 20 -o out.csv": "out.csv",
    "generate moons --rows 20 -o out.h5": "out.h5",
    "fit parts.csv --method lda -o out.json": "out.json",
    "report parts.csv --method lda -o out.html": "out.html",
    "report parts.csv --method lda -o out.pdf": "out.pdf",
    "export rule.json --to c -o .": "rule.c",
    "export rule.json --to python -o .": "rule.py",
    "export rule.json --to st -o .": "rule.st",
    "export rule.json --to xlsx -o .": "rule.xlsx",
}
LAB_FILES = [
    b"Serial,U,decision\n1,0.5,PASS\n",
    b"Serial,decision,reason\n1,PASS,\n2,FAIL,cracked\n",
    b"Serial,decision,reason,p_in,p_out\n1,PASS,,0.2,0.8\n",
    b"Serial,decision,reason,p_FAIL,p_PASS\n1,PASS,,0.2,0.8\n2,FAIL,cracked,0.2,0.8\n",
    b"Serial,decision,reason,p_FAIL,p_PASS,Checked by\n1,PASS,,0.2,0.8,QA\n",
    b"Serial,prediction,reason\n1,rain,\n",
    b"Serial,prediction,reason\n",
    b"\xff\xfe\0\1\n",
]


@pytest.fixture
def rule(quadric, parts):
    quadric("fit", "parts.csv", "--method", "lda", "-o", "rule.json")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_foreign_file_takes_force_and_an_own_one_does_not(desktop, quadric, rule, command):
    path = Path(COMMANDS[command])
    path.write_text(theirs := '{"made by": "someone else"}\n')
    before = set(Path().iterdir())
    assert "--force" in quadric(*command.split(), status=2).err
    assert path.read_text() == theirs and set(Path().iterdir()) == before
    quadric(*command.split(), "--force")
    assert path.read_bytes() != theirs.encode()
    quadric(*command.split())


def test_a_lab_file_with_our_column_names_is_not_our_output(quadric, rule):
    for content in LAB_FILES:
        Path("lab.csv").write_bytes(content)
        quadric("apply", "rule.json", "parts.csv", "-o", "lab.csv", status=2)
        assert Path("lab.csv").read_bytes() == content


def test_any_decisions_give_way_to_any_others(quadric, parts, write_table):
    awkward = [{"PASS": "=ok", "FAIL": 'bad, "very"\nbad'}[result] for result in parts["Result"]]
    gappy = ["", 1e9, *parts["I [A]"][2:]]
    write_table("odd.csv", parts | {"Result": awkward, "I [A]": gappy, "reason": parts["Batch"]})
    Path("out.csv").touch()
    for options in ("--method qda", "--target U", "--method lda --undecided =ok", "--target T"):
        quadric("fit", "odd.csv", "--features", "I", "--exclude-rows", "2", *options.split(), "-o", "rule.json")
        quadric("apply", "rule.json", "odd.csv", "--keep", "T,reason", "-o", "out.csv")


@pytest.mark.parametrize("name", ["stand.csv", "stand.h5"])
def test_generated_rows_give_way_but_measured_ones_with_the_same_columns_do_not(quadric, name, monkeypatch, tmp_path):
    command = ("generate", "stand", "--rows", "50", "-o", name)
    quadric(*command, "--seed", "1")
    quadric(*command)
    monkeypatch.setenv("QUADRIC_HOME", str(tmp_path / "another computer"))
    quadric(*command)
    Path("measured.csv").write_text(quadric(*command[:4], "--seed", "2", "-o", "-").out, encoding="utf-8")
    save(read(Path("measured.csv")), name)
    measured = Path(name).read_bytes()
    quadric(*command, status=2)
    assert Path(name).read_bytes() == measured


def test_a_signed_report_is_not_replaced(desktop, quadric, parts):
    command = ("report", "parts.csv", "--method", "lda", "-o", "out.pdf")
    quadric(*command)
    with Path("out.pdf").open("ab") as report:
        report.write(b"99 0 obj\n<< /Type /Sig >>\nendobj\n%%EOF\n")
    assert "--force" in quadric(*command, status=2).err
