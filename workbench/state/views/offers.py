"""Which other data sets' rules are worth offering for the active one."""

from __future__ import annotations

from weakref import WeakKeyDictionary, ref

from algorithms.base.errors import InputError
from workbench.analysis.entry import Entry, NamedRule
from workbench.analysis.outcome import Outcome
from workbench.analysis.problem import Problem
from workbench.analysis.provenance import stored_rule
from workbench.data.matching import loose_name, matched
from workbench.state.session import Session


class Offers:
    """The rules that find their readings in the active data set. Answers are kept, since a drag asks again."""

    def __init__(self) -> None:
        self._fits: WeakKeyDictionary[Outcome, tuple[ref[Problem], bool]] = WeakKeyDictionary()
        self._taken: WeakKeyDictionary[Outcome, NamedRule] = WeakKeyDictionary()

    def of(self, session: Session) -> list[Entry]:
        entry, problem = session.snapshot.entry, session.snapshot.problem
        if not (entry and problem):
            return []
        fresh = [
            pair
            for pair in session.finished_rules()
            if not entry.applied or self._taken.get(pair[1]) is not entry.applied
        ]
        return [other for other, outcome in fresh if self._suits(outcome, entry, problem)]

    def take(self, entry: Entry, outcome: Outcome) -> NamedRule:
        self._taken[outcome] = rule = NamedRule(entry.name, stored_rule(outcome, entry))
        return rule

    def _suits(self, outcome: Outcome, entry: Entry, problem: Problem) -> bool:
        known = self._fits.get(outcome)
        if known is None or known[0]() is not problem:
            known = self._fits[outcome] = ref(problem), _finds_readings(outcome, entry)
        return known[1]


def _finds_readings(outcome: Outcome, entry: Entry) -> bool:
    """Quick, and so by names alone where a rule's own way of reading might settle the rest."""
    inputs, names = outcome.rule.used_inputs, set(map(loose_name, entry.raw.names))
    found = [loose_name(each.name) in names for each in inputs]
    if all(found) or (any(found) and entry.raw.read_as.pivot):  # a long log has gaps for the tests that it never made
        return True
    try:
        matched(entry.raw.take(slice(1)), inputs)
    except InputError:
        return False
    return True
