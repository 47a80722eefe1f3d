import shlex
from pathlib import Path

import numpy as np
import pytest

FILES = {
    "missing.csv": (None, "No such file"),
    "empty.csv": (b"", "empty"),
    "binary.csv": (np.random.default_rng(0).bytes(5000), "binary"),
    "words.csv": (b"Name,Colour\n" + b"ash,red\nelm,green\noak,red\n", "label"),
}
# Each follows `quadric fit parts.csv -o rule.json`.
OPTIONS = {
    "--cost FAIL=-5": "cannot be negative",
    "--cost FAIL=nan": "not a finite number",
    "--cost FAIL=1,5": "not a number",
    "--cost 50": "should look like FAIL=50",
    "--cost Fial=50": "no class 'Fial'",
    "--prior BAD=0.1": "no class 'BAD'",
    "--prior FAIL=2": "leaves nothing for PASS",
    "--loss FAIL:OK=2": "no class 'OK'",
    "--loss FAIL=2": "should look like",
    "--reject-cost -1": "cannot be negative",
    "--undecided SCRAP": "no class 'SCRAP'",
    "--method svm": "no method 'svm'",
    "--method rls": "--target",
    "--method qda --target U": "needs --label",
    "--target U --cost FAIL=2": "no priors, costs",
    "--target U --label Result": "not both",
    "--target Result": "holds text",
    "--method qda --set width=3": "no option 'width'",
    "--method rda --set pooling=2": "pooling cannot be '2'",
    "--set novelty=perhaps": "novelty cannot be",
    "--set novelty": "OPTION=VALUE",
    "--label Reslt": "Did you mean “Result”",
    "--label Serial": "240 different values",
    "--features U,Volts": "no column “Volts”",
    "--features ''": "names no column",
    "--features U --label U": "two roles",
    "--ignore U,I,T": "--features",
    "--group Batch --no-group": "not both",
    "--merge BAD=FAIL": "no class “BAD”",
    "--merge PASS=FAIL": "only one class",
    "--leave-out FAIL": "only one class",
    "--target U --leave-out FAIL": "no label",
    "--exclude-rows 241": "240 rows",
    "--exclude-rows 0": "counted from 1",
    "--exclude-rows 1-99999999999": "over 10,000,000",
    "--limits U=510:490": "must be below",
    "--limits U": "COLUMN=LOW:HIGH",
    "--inside OK": "go with --limits",
    "--folds 1": "folds cannot be '1'",
    "--folds loo --validation time": "cannot go with",
    "--test-table x": "go with --test",
    "--test nowhere.csv": "nowhere.csv",
    "--encoding klingon": "klingon",
    "--header-line x": "invalid int",
    "--feature U": "unrecognized",
    "--stream --target U --method lms": "all the rows in memory",
    "--stream --merge BAD=FAIL": "no class “BAD”",
    "--stream --exclude-rows 241": "240 rows",
    "--stream --cost Fial=50": "no class 'Fial'",
    "--stream --leave-out FAIL,PASS": "no row left",
}


@pytest.mark.parametrize("name", FILES)
def test_a_bad_file_is_named_with_its_cause(quadric, parts, name):
    content, cause = FILES[name]
    if content is not None:
        Path(name).write_bytes(content)
    quadric("fit", "parts.csv", "--method", "lda", "-o", "rule.json")
    commands = ["fit -o out.json", "fit --stream -o out.json", "evaluate", "compare", "report -o out.html"]
    for command in commands + ["inspect", "apply rule.json -o out.csv"] * (name != "words.csv"):
        ran = quadric(*command.split(), name, status=2)
        assert (name in ran.err, cause in ran.err.replace(name, ""), ran.out) == (True, True, ""), ran.err
    assert not list(Path().glob("*out*"))


@pytest.mark.parametrize("options", OPTIONS)
def test_a_bad_option_is_refused_and_the_old_rule_stays(quadric, parts, options):
    Path("rule.json").write_text(old := '{"format": "quadric-rule"}')
    assert OPTIONS[options] in quadric("fit", "parts.csv", "-o", "rule.json", *shlex.split(options), status=2).err
    assert Path("rule.json").read_text() == old


def test_one_class(quadric, parts, write_table):
    write_table("good.csv", parts | {"Result": ["PASS"] * 240})
    assert "only one class, PASS" in quadric("fit", "good.csv", "-o", "rule.json", status=2).err


def test_a_rule_that_does_not_suit_the_file(quadric, parts, write_table):
    quadric("fit", "parts.csv", "--method", "lda", "-o", "rule.json")
    volts = parts.pop("U [mV]")
    write_table("lacking.csv", parts)
    write_table("other.csv", parts | {"U [kg]": volts})
    assert "lacks a column that the rule needs: U" in quadric("apply", "rule.json", "lacking.csv", status=2).err
    assert "cannot be converted" in quadric("apply", "rule.json", "other.csv", status=2).err
    assert "not a rule file" in quadric("apply", "parts.csv", "rule.json", status=2).err
    assert "is a rule, not data" in quadric("fit", "rule.json", "-o", "new.json", status=2).err
    assert "--cost does not apply" in quadric("evaluate", "rule.json", "parts.csv", "--cost", "FAIL=2", status=2).err


@pytest.mark.parametrize(
    "command",
    [
        "fit parts.csv -o ./parts.csv",
        "fit parts.csv -o link.html",
        "fit -o other.csv parts.csv",
        "fit parts.csv --test other.csv -o other.csv",
        "fit parts.csv -o nowhere/rule.json",
        "apply rule.json parts.csv -o parts.csv",
        "apply rule.json parts.csv -o rule.json",
        "report parts.csv -o link.html",
        "export my_rule.py --to python -o .",
    ],
)
def test_no_input_is_overwritten(quadric, parts, write_table, command):
    quadric("fit", "parts.csv", "--method", "lda", "-o", "rule.json")
    write_table("other.csv", parts)
    Path("link.html").hardlink_to("parts.csv")
    Path("my_rule.py").write_bytes(Path("rule.json").read_bytes())
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "Cannot write" in quadric(*command.split(), *["--force"] * ("-o other.csv p" not in command), status=2).err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_control_characters_do_not_reach_the_terminal(quadric, parts):
    assert "\x1b" not in quadric("fit", "parts.csv", "--label", "\x1b[2J", "-o", "rule.json", status=2).err
