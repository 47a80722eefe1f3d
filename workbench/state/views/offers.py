"""Which other data sets' rules are worth offering for the active one."""

from __future__ import annotations

from functools import partial
from weakref import WeakKeyDictionary, ref

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.analysis.entry import Entry, NamedRule
from workbench.analysis.outcome import Outcome
from workbench.analysis.problem import Problem
from workbench.analysis.provenance import stored_rule
from workbench.analysis.settings import Settings
from workbench.analysis.wording import passing_class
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

    def earlier(self, session: Session) -> Entry | None:
        """The data set of which the active one looks like a later lot, until the user sets about a rule of its own."""
        entry, problem, document = session.snapshot.entry, session.snapshot.problem, session.snapshot.document
        if not (entry and problem and problem.truth) or entry.applied or entry.settings != Settings() or document.test:
            return None
        before = document.entries[: document.entries.index(entry)]
        for other, outcome in reversed(session.finished_rules()):
            if other in before and _is_later_lot(problem, outcome) and self._suits(outcome, entry, problem):
                return other
        return None

    def apply(self, session: Session, key: int) -> None:
        """Judge the active data set by the rule of the one with this key."""
        active = session.snapshot.document.active_key

        def take(outcome: Outcome, rule: NamedRule) -> None:
            if session.snapshot.document.active_key == active:
                self._taken[outcome] = rule
                session.apply(rule)

        for other, outcome in session.finished_rules():
            if other.key == key:
                work, stage = partial(named_rule, other, outcome), f"Applying the rule of {other.name}"
                session.jobs.start(self, work, partial(take, outcome), stage=stage)

    def _suits(self, outcome: Outcome, entry: Entry, problem: Problem) -> bool:
        known = self._fits.get(outcome)
        if known is None or known[0]() is not problem:
            known = self._fits[outcome] = ref(problem), _finds_readings(outcome, entry)
        return known[1]


def named_rule(entry: Entry, outcome: Outcome, _: Monitor) -> NamedRule:
    """A data set's rule, to be applied to another. It sums up the training rows, so call it on a worker."""
    return entry.applied or NamedRule(entry.name, stored_rule(outcome, entry))


def _is_later_lot(problem: Problem, outcome: Outcome) -> bool:
    """Whether these rows are from other files than a learnt rule's own, and say what is right in the same terms."""
    old = outcome.problem
    files, old_files = ({source.sha256 for source in each.dataset.sources} for each in (problem, old))
    if not files - old_files or passing_class(outcome.classifier) is not None:
        return False
    return problem.target == old.target and set(problem.classes) <= set(old.classes)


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
