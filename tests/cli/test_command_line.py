"""The command that the window offers must give the window's rule."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.stakes import Stakes
from tests.shell import words_of
from workbench.analysis import spelling
from workbench.analysis.command_line import fit_command
from workbench.analysis.entry import Entry, NamedRule
from workbench.analysis.origin import Origin
from workbench.analysis.pipeline import analyse
from workbench.analysis.problem import problem_of
from workbench.analysis.provenance import stored_rule
from workbench.analysis.relabelling import prepared
from workbench.analysis.settings import Settings
from workbench.data.dataset import Role
from workbench.data.edits import Edits, LimitLabel, edited
from workbench.data.generated import Recipe
from workbench.data.options import ReadOptions
from workbench.export.rulefile import encode

NUMBERS = ["-U", "I, peak", "a=b:c", "it's $T\\"]
CLASSES = ["-1", "a,b", "x:y=z", "Брак \\"]
LIMITS = [LimitLabel("-U", -0.5, 1e-1), LimitLabel("a=b:c", high=0.3, inside="-in", outside="o=t", name="a, label")]
METHODS = [
    ("qda", {}),
    ("lda", {"unbiased": False}),
    ("rda", {"pooling": 1 / 3, "shrinkage": None}),
    ("threshold", {"feature": "I, peak", "limits": (-0.25, 1e-3), "winners": ("a,b", "-1", "x:y=z")}),
    ("threshold", {"direction": "fisher", "cut": "midpoint"}),
    ("checklist", {"lines": '"a,b" if "I, peak" < -0.25 or > 0.001; otherwise "x:y=z"'}),
    ("least-squares", {"degree": 2}),
]
classes, numbers, amounts = st.sampled_from(CLASSES), st.sampled_from(NUMBERS), st.floats(0.01, 0.2)


@st.composite
def random_edits(draw):
    edits = Edits(limit_label=draw(st.sampled_from([None, None, None, *LIMITS])))
    roles = st.tuples(numbers, st.sampled_from([Role.ignored, Role.identifier, Role.feature, Role.target]))
    others = [("Batch", Role.feature), ("Batch", Role.ignored), ("Line", Role.group), ("Line", Role.label)]
    for name, role in draw(st.lists(roles | st.sampled_from(others), max_size=3)):
        edits = edits.with_role(name, role)
    own_classes = not edits.limit_label and ("Line", Role.label) not in edits.roles
    return Edits(
        roles=edits.roles,
        limit_label=edits.limit_label,
        logarithms=draw(st.sampled_from([(), (NUMBERS[3],)])),
        merged=draw(st.sampled_from([(), ((CLASSES[3], "a,b"),), ((CLASSES[3], " new, = "),)])) * own_classes,
        left_out=draw(st.sampled_from([(), ("x:y=z",)])) * own_classes,
        excluded=tuple(draw(st.sets(st.integers(0, 12)))),
    )


@st.composite
def random_settings(draw):
    stakes = Stakes(
        priors=draw(st.dictionaries(classes, amounts, max_size=2)),
        costs=draw(st.dictionaries(classes, st.floats(0.5, 1e6), max_size=2)),
        losses=draw(st.sampled_from([{}, {"x:y=z": {"-1": 0.1 + 0.2}, "-1": {"a,b": 4.0}}])),
        reject_cost=draw(st.none() | amounts),
        undecided=draw(st.none() | classes),
        novelty=draw(st.booleans()),
    )
    validation = draw(st.sampled_from([{}, {"scheme": "random", "seed": 7, "folds": 3}, {"scheme": "time"}]))
    return Settings(stakes=stakes, validation=validation).with_method(*draw(st.sampled_from(METHODS)))


def entry_from(origin, **rest):
    return Entry(origin.title, origin.load(Monitor()), origin, **rest)


def rule_on_screen(entry, test=None):
    test_set = test and prepared(test.raw, test.edits, entry.raw, entry.edits)
    return stored_rule(analyse(problem_of(edited(entry.raw, entry.edits)), entry.settings, Monitor(), test_set), entry)


def check_command(quadric, entry, rule, test=None):
    for line in fit_command(entry, test).splitlines():
        program, *arguments = words_of(line)
        assert program == "quadric"
        quadric(*arguments)
    made, expected = json.loads(Path(arguments[-1]).read_bytes()), json.loads(encode(rule))
    # The same roles can be reached by other edits, and generated rows now have a file.
    for document in (made, expected):
        provenance = document.pop("provenance")
        document["figures"] = [provenance["held_out"].get(name) for name in ("rows", "confusion", "risk", "rmse")]
    assert rounded(made) == rounded(expected)


def rounded(document):
    return json.loads(json.dumps(document), parse_float=lambda text: float(f"{float(text):.9g}"))


@pytest.fixture
def odd(write_table):
    rng, y = np.random.default_rng(3), np.arange(120) % 4
    X = rng.normal(size=(4, 120)) + y / 2 + [[0], [0], [0], [9]]
    others = {
        "Batch": np.arange(120) // 20,
        "Line": rng.choice(["L1", "L2", "L3"], 120),
        "Result": np.array(CLASSES)[y],
    }
    return write_table("-odd one.csv", dict(zip(NUMBERS, X, strict=True)) | others)


@settings(max_examples=40)
@given(
    edits=random_edits(),
    chosen=random_settings(),
    options=st.sampled_from([ReadOptions(), ReadOptions(last_line=100, missing=("-9999", "n,a"), transposed=False)]),
    test_edits=st.sampled_from([None, None, Edits(), Edits(excluded=(1, 2), left_out=("-1",))]),
)
def test_the_command_gives_the_rule(quadric, odd, edits, chosen, options, test_edits):
    entry = entry_from(Origin(paths=(odd,), options=options), edits=edits, settings=chosen)
    test = test_edits and entry_from(Origin(paths=(odd,), options=ReadOptions(first_line=60)), edits=test_edits)
    try:
        rule = rule_on_screen(entry, test)
    except InputError:
        assume(False)
    check_command(quadric, entry, rule, test)


@pytest.mark.parametrize("recipe", [Recipe("stand", 600, 4, {"skewed": True}), Recipe("plant", 300)])
def test_generated_rows_are_generated_first(quadric, recipe):
    entry = entry_from(Origin(recipe=recipe))
    check_command(quadric, entry, rule_on_screen(entry))


def test_what_no_command_can_give(quadric, odd):
    pasted = entry_from(Origin(pasted=Path(odd).read_text(encoding="utf-8")), settings=Settings(method="lda"))
    with pytest.raises(InputError, match="in no file"):
        fit_command(pasted)
    with pytest.raises(InputError, match="finished rule"):
        fit_command(replace(pasted, applied=NamedRule("old", rule_on_screen(pasted))))


@settings(max_examples=200)
@given(st.lists(st.text(" ,:=\\a\n-", min_size=1)))
def test_any_names_can_be_spelled(names):
    assert spelling.names(spelling.joined(names)) == names


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"C:\data\a.csv", r"C:\data\a.csv"),
        ("A,B & C", '"A,B & C"'),
        ('5" disc', '"5"" disc"'),
        ("a b\\", '"a b\\\\"'),
        ("%PATH%", '^%"PATH"^%'),
        ("", '""'),
    ],
)
def test_quoting_for_the_command_prompt(monkeypatch, word, quoted):
    monkeypatch.setattr("sys.platform", "win32")
    assert spelling.quoted(word) == quoted
