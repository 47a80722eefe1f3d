import re
import shlex
from pathlib import Path

import algorithms
import workbench
from workbench.cli import COMMANDS

DOCS = Path(__file__).parents[2] / "docs"


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


def examples(name, language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE))


def test_the_commands_in_the_manual_run(quadric, desktop):
    lines = [shlex.split(line, comments=True) for line in examples("command-line.md", "sh").splitlines()]
    assert {words[1] for words in lines} == set(COMMANDS)
    for words in lines:
        ran = quadric(*words[1:])
        assert Path(words[-1]).exists() if "-o" in words else ran.out


def test_the_manual_names_only_options_that_exist(quadric, monkeypatch):
    monkeypatch.setenv("COLUMNS", "10000")  # so that no line breaks inside a name
    offered = {name for command in COMMANDS for name in re.findall(r"--[a-z-]+", quadric(command, "--help").out)}
    pages = {path.name for path in DOCS.glob("*.md")} - {"architecture.md", "building.md", "performance.md"}
    described = {option for name in pages for option in re.findall(r"--[a-z][a-z-]*", page(name))}
    assert described - offered == set()


def test_the_python_in_the_manual_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(examples("python.md", "python"), {})
    assert all(name in page("python.md") for name in (*algorithms.__all__, *workbench.__all__))


def test_the_study_in_the_manual_runs(capsys):
    exec(examples("generators.md", "python"), {})
    assert capsys.readouterr().out


def test_the_commands_in_the_tutorial_run(quadric):
    for line in examples("tutorial.md", "sh").splitlines():
        quadric(*shlex.split(line)[1:])
    assert len(Path("decisions.csv").read_text(encoding="utf-8").splitlines()) == 5001
    assert Path("firmware/stand_rule.c").exists()
