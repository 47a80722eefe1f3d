"""Checks that a reopened project, which is fitted again for its plots and figures, gives the rule that was saved."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from algorithms.base.monitor import Monitor
from workbench.analysis.entry import Entry, NamedRule
from workbench.analysis.settings import Settings
from workbench.data.dataset import Dataset
from workbench.data.edits import Edits
from workbench.state.project.work import Project
from workbench.state.session import Session
from workbench.state.snapshot import Phase, Snapshot

if TYPE_CHECKING:
    from workbench.analysis.outcome import Outcome
    from workbench.export.rulefile import StoredRule


@dataclass(frozen=True, eq=False)
class Saved:
    edits: Edits
    settings: Settings
    stored: StoredRule

    def belongs_to(self, entry: Entry) -> bool:
        """Whether the entry still has the edits and settings that gave this rule. Validation has no bearing."""
        settings = entry.settings.but(validation=self.settings.validation)
        return not entry.applied and (entry.edits, settings) == (self.edits, self.settings)


class SavedRules:
    """Holds each rule from the file until a fit has given it again. Call from the session's thread."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._unproven = WeakKeyDictionary[Dataset, list[Saved]]()
        self._on_trial: Saved | None = None

    def expect(self, project: Project) -> None:
        self._unproven.clear()
        for entry in project.document.entries:
            if stored := project.fitted.get(entry.key):
                self._unproven.setdefault(entry.raw, []).append(Saved(entry.edits, entry.settings, stored))

    def unproven(self) -> dict[int, StoredRule]:
        """The saved rules that no fit has given again yet, by the entry's key."""
        entries = self._session.snapshot.document.entries
        return {entry.key: saved.stored for entry in entries if (saved := self._saved_for(entry))}

    def to_save(self) -> Callable[[], dict[int, StoredRule]]:
        """The rule that each data set has now. Packing them is slow, so call the answer on a worker."""
        from workbench.analysis.provenance import stored_rule

        snapshot, unproven = self._session.snapshot, self.unproven()
        fresh = [(entry, o) for entry, o in self._session.finished_rules() if o.stakes == entry.settings.stakes]
        if snapshot.entry and (outcome := _fitted_outcome(snapshot)):
            fresh.append((snapshot.entry, outcome))
        return lambda: {entry.key: stored_rule(outcome, entry) for entry, outcome in fresh} | unproven

    def follow(self) -> None:
        """Compare a finished fit with its saved rule. Call whenever the snapshot has changed."""
        snapshot, jobs = self._session.snapshot, self._session.jobs
        entry, outcome = snapshot.entry, _fitted_outcome(snapshot)
        saved = self._saved_for(entry) if entry else None
        if not saved or (saved is self._on_trial and jobs.running(self)):
            return
        if outcome:
            self._on_trial = saved
            jobs.start(
                self,
                lambda monitor: reproduces(outcome, saved.stored, monitor),
                lambda same: self._settle(saved, "" if same else "now gives another rule"),
                failed=lambda _: self._settle(saved, "now gives another rule"),
            )
        elif snapshot.phase == Phase.FAILED:
            self._settle(saved, "now fails")

    def _saved_for(self, entry: Entry) -> Saved | None:
        return next((saved for saved in self._unproven.get(entry.raw, ()) if saved.belongs_to(entry)), None)

    def _settle(self, saved: Saved, difference: str) -> None:
        document = self._session.snapshot.document
        if not (document.active and self._saved_for(document.active) is saved):
            return
        entry = document.active
        self._unproven[entry.raw].remove(saved)
        if difference:
            rule = NamedRule(f"{entry.name} as saved", saved.stored)
            document = replace(document.with_entry(replace(entry, applied=rule)), rules=(*document.rules, rule))
            self._session.change("Keep the saved rule", document)
            self._session.refuse(
                f"Fitting {entry.name} {difference}, as can happen with another release of Quadric or on another "
                "computer. The saved rule is applied instead, so its decisions stand. "
                "To fit a new one, choose a method in Rule."
            )


def reproduces(outcome: Outcome, saved: StoredRule, monitor: Monitor) -> bool:
    """Whether the two rules agree on the check rows and on every row of the data set."""
    from workbench.analysis.pipeline import problem_for
    from workbench.export.rulefile import checks, encode

    old, new, file = saved.rule, outcome.rule.narrowed(), saved.document
    if type(old) is not type(new) or old.features != new.features:
        return False
    if encode(replace(saved, rule=new)) == encode(saved):
        return True
    if checks.failures(file, new, saved.check_rows):
        return False
    rows = problem_for(old, outcome.problem.dataset).matrix[:, : len(old.inputs)]
    answers = zip(old.results(rows, monitor)[:2], new.results(rows, monitor)[:2], strict=True)
    slack = file.tolerance()
    return all(np.allclose(a.values, b.values, 0, 0 if a.levels else slack, equal_nan=True) for a, b in answers)


def _fitted_outcome(snapshot: Snapshot) -> Outcome | None:
    """The active data set's own rule, once it answers to the settings. Its figures may be yet to come."""
    outcome = snapshot.outcome
    ready = outcome and snapshot.phase != Phase.FITTING and outcome.stakes == snapshot.settings.stakes
    return outcome if ready and outcome and not outcome.fitted.applied else None
