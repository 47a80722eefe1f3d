"""Projects to test with, and ways to compare them."""

from dataclasses import fields, replace

import msgspec
import numpy as np

from algorithms.base.monitor import Monitor
from algorithms.stakes import Stakes
from tests.driving import entry_of, generated, settle
from workbench.analysis import pipeline
from workbench.analysis.entry import NamedRule
from workbench.analysis.origin import Origin
from workbench.analysis.problem import problem_of
from workbench.analysis.provenance import stored_rule
from workbench.analysis.settings import Settings
from workbench.data.dataset import Role
from workbench.data.edits import Edits, LimitLabel, edited
from workbench.export.rulefile import encode
from workbench.state.document import Document
from workbench.state.project.work import Project
from workbench.ui.question import Question

HOSTILE = "<script>\"a\" */ =1+1 & 'б'\nДатчик/..\0"


def outcome_of(entry):
    problem = problem_of(edited(entry.raw, entry.edits))
    return pipeline.decide(pipeline.fit(problem, entry.settings, Monitor()), entry.settings.stakes)


def pasted_parts(rows=60):
    random = np.random.default_rng(1)
    lines = ["Serial,U [mV],C [pF],Ток [A],Result"]
    for row in range(rows):
        kind = ("PASS", "PASS", "<b>short</b>", "open")[row % 4]
        u, c, i = random.normal([100 + 4 * (kind != "PASS"), 5, 2], [1, 0.1, 0.2])
        lines.append(f"{row + 7:05},{u:.3f},{'' if row == 9 else f'{c:.4f}'},{i:.3f},{kind}")
    return entry_of(Origin(pasted="\n".join(lines)))


def varied_project():
    """Every part of the format is in use."""
    stakes = Stakes(priors={"PASS": 0.9}, costs={"bad": 20.0}, losses={"PASS": {"bad": 2.0}}, reject_cost=0.8)
    parts = replace(
        pasted_parts(),
        name="parts",
        edits=Edits(
            roles=(("Serial", Role.identifier),),
            logarithms=("C",),
            merged=(("<b>short</b>", "bad"), ("open", "bad")),
            excluded=(3, 17),
        ),
        settings=Settings(
            method="rda", options={"threshold": {"feature": "U"}}, stakes=stakes, validation={"folds": 4}
        ),
    )
    by_limits = replace(
        parts.copy(HOSTILE),
        edits=Edits(limit_label=LimitLabel("U", high=102.0)),
        settings=Settings(method="lda"),
    )
    plant = generated("plant", 40)
    fitted = {entry.key: stored_rule(outcome_of(entry), entry) for entry in (parts, by_limits, plant)}
    opened = NamedRule("parts.json", fitted[parts.key])
    tested = replace(parts.copy("next month"), applied=opened)
    return Project(Document((parts, by_limits, plant, tested), parts.key, tested.key, (opened,)), fitted, b"\0docks")


def column_facts(column):
    levels = None if column.levels is None else list(column.levels)
    cells = (column.values.dtype, column.values.tobytes(), levels, column.spelling and column_facts(column.spelling))
    return column.name, column.unit, column.role, column.logarithm, cells


def dataset_facts(dataset):
    mask = None if dataset.excluded is None else dataset.excluded.tolist()
    plain = {field.name: getattr(dataset, field.name) for field in fields(dataset)}
    return plain | {"columns": [column_facts(column) for column in dataset.columns], "excluded": mask}


def facts(document):
    """All that a document says, without its keys, as plain values."""

    def rule(named):
        return named and (named.name, encode(named.stored), named in document.rules)

    entries = [
        (e.name, dataset_facts(e.raw), e.origin, e.edits, msgspec.json.encode(e.settings), rule(e.applied))
        for e in document.entries
    ]
    marks = [(e.key == document.active_key, e.key == document.test_key) for e in document.entries]
    return entries, marks, [rule(named) for named in document.rules]


def start_work(window, cost=50.0):
    """A data set with one change that is worth saving. Of the plots, which take most of the time, only one is open."""
    for title in ("Projection", "Decision regions", "Compare", "Rows", "Convergence"):
        window.workspace.docks[title].close()
    window.session.put("Open", generated("two-roots", 200, settings=Settings(method="qda")))
    set_cost(window, cost)
    return settle(window.hub)


def set_cost(window, cost):
    name = window.session.snapshot.entry.raw.having(Role.label)[0].coded()[1][0]
    window.session.configure("Change cost", window.session.snapshot.settings.with_cost(name, float(cost)))


def shown(window, kind):
    return [dialog for dialog in window.findChildren(kind) if dialog.isVisible()]


def answer(window, text):
    (question,) = shown(window, Question)
    question.buttons[text].click()
