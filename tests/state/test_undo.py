"""A random run of edits undoes to the start and redoes to the end."""

import random
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from algorithms.base.monitor import Monitor
from tests.driving import generated, settle
from tests.projects import HOSTILE, facts, pasted_parts
from workbench.data.dataset import Role
from workbench.data.edits import edited
from workbench.state.document import Document
from workbench.state.project.files import read_project, write_project
from workbench.state.project.work import Project

KINDS = (
    "role",
    "logarithm",
    "merge",
    "exclude",
    "method",
    "option",
    "cost",
    "prior",
    "add",
    "rename",
    "remove",
    "test",
)


def make_change(session, kind, chance, stock):
    document, entry = session.snapshot.document, session.snapshot.entry
    if kind == "add" or entry is None:
        return session.put("add", chance.choice(stock).copy("more"))
    column, edits, settings = chance.choice(entry.raw.names), entry.edits, entry.settings
    labels = edited(entry.raw, edits).having(Role.label)
    classes = labels[0].coded()[1] if labels else ("none",)
    name = chance.choice(classes)
    changes = {
        "role": lambda: session.edit(kind, edits.with_role(column, chance.choice(list(Role)))),
        "logarithm": lambda: session.edit(kind, msgspec.structs.replace(edits, logarithms=(column,))),
        "merge": lambda: session.edit(kind, edits.with_merged([name, classes[0]], classes[0])),
        "exclude": lambda: session.exclude(np.array(chance.sample(range(entry.raw.rows), 3))),
        "method": lambda: session.configure(kind, settings.but(method=chance.choice(["lda", "qda", "naive"]))),
        "option": lambda: session.configure(
            kind, settings.with_method("mixture", {"components": chance.randint(1, 2)})
        ),
        "cost": lambda: session.configure(kind, settings.with_cost(name, chance.uniform(1, 50))),
        "prior": lambda: session.configure(kind, settings.with_prior(name, chance.uniform(0.1, 0.6), classes)),
        "rename": lambda: session.put(kind, replace(entry, name=f"{HOSTILE}{chance.random()}")),
        "remove": lambda: session.change(kind, document.without(entry.key)),
        "test": lambda: session.change(kind, replace(document, test_key=chance.choice(document.entries).key)),
    }
    return changes[kind]()


def rule_at_rest(hub):
    outcome = settle(hub).final
    return outcome and outcome.words


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.usefixtures("no_search")
def test_a_random_run_undoes_to_the_start_and_redoes_to_the_end(hub, seed, tmp_path):
    chance, session = random.Random(seed), hub.session
    stock = [pasted_parts(), generated("many-classes", 120)]
    session.load(Document((stock[0],), stock[0].key))
    first_rule, states = rule_at_rest(hub), [facts(session.snapshot.document)]
    for kind in chance.sample(KINDS * 6, len(KINDS) * 6):
        make_change(session, kind, chance, stock)
        if len(session.snapshot.history.past) == len(states):
            states.append(facts(session.snapshot.document))
        assert facts(session.snapshot.document) == states[-1], "a change that Undo does not know of"
    assert len(states) > 40
    last_rule = rule_at_rest(hub)
    for state in reversed(states[:-1]):
        session.undo()
        assert facts(session.snapshot.document) == state
    assert rule_at_rest(hub) == first_rule and not session.snapshot.unsaved
    for state in states[1:]:
        session.redo()
        assert facts(session.snapshot.document) == state
    assert rule_at_rest(hub) == last_rule
    write_project(Project(session.snapshot.document), tmp_path / "end.quadric", Monitor())
    assert facts(read_project(tmp_path / "end.quadric", Monitor()).document) == states[-1]
