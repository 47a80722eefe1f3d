"""The user's work as one immutable value. Undo keeps old ones, and a project file stores one."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec

from algorithms.stakes import Stakes
from workbench.data.dataset import Dataset
from workbench.data.edits import Edits
from workbench.export.rule_file import StoredRule
from workbench.state.origin import Origin

_keys = itertools.count(1)


class Settings(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How to fit and judge a rule. Whatever is not given has the same default in every interface."""

    method: str | None = None
    options: dict[str, dict[str, Any]] = {}  # by method, so that trying another one loses nothing
    stakes: Stakes = msgspec.field(default_factory=Stakes)
    validation: dict[str, Any] = {}
    screened: tuple[str, ...] = ()  # features that the user took from a search of these same rows

    def but(self, **changes: Any) -> Settings:
        return msgspec.structs.replace(self, **changes)

    def with_method(self, method: str, options: dict[str, Any]) -> Settings:
        return self.but(method=method, options=self.options | {method: options})

    def with_stakes(self, **changes: Any) -> Settings:
        return self.but(stakes=msgspec.structs.replace(self.stakes, **changes))

    def with_cost(self, name: str, cost: float) -> Settings:
        """One cost for every way of misjudging this class."""
        losses = {true: row for true, row in self.stakes.losses.items() if true != name}
        return self.with_stakes(costs=self.stakes.costs | {name: cost}, losses=losses)

    def with_prior(self, name: str, prior: float | None, classes: tuple[str, ...]) -> Settings:
        """The classes without a prior of their own make room; if they cannot, all the others do."""
        others = {other: p for other, p in self.stakes.priors.items() if other != name and other in classes}
        if prior is None:
            return self.with_stakes(priors=others)
        if len(others) == len(classes) - 1 or sum(others.values()) + prior >= 1:
            whole = len(others) == len(classes) - 1 > 1 and prior < 1
            others = {other: p * (1 - prior) / sum(others.values()) for other, p in others.items() if whole}
        return self.with_stakes(priors=others | {name: prior})


@dataclass(frozen=True, eq=False)
class NamedRule:
    """A finished rule, from a file or from another data set."""

    name: str
    stored: StoredRule

    @property
    def label(self) -> str:
        """The name of the column that it learnt its classes from, if that is known."""
        return str(self.stored.provenance.settings.get("label", ""))


@dataclass(frozen=True, eq=False)
class Entry:
    """A data set as it was read, and all that the user has decided about it."""

    name: str
    raw: Dataset
    origin: Origin
    edits: Edits = field(default_factory=Edits)
    settings: Settings = field(default_factory=Settings)
    applied: NamedRule | None = None  # used instead of fitting
    key: int = field(default_factory=lambda: next(_keys))

    def copy(self, name: str) -> Entry:
        return replace(self, name=name, key=next(_keys))


@dataclass(frozen=True, eq=False)
class Document:
    entries: tuple[Entry, ...] = ()
    active_key: int | None = None
    test_key: int | None = None  # this data set judges the rules of the others
    rules: tuple[NamedRule, ...] = ()  # opened from rule files

    @property
    def active(self) -> Entry | None:
        return self.entry(self.active_key)

    @property
    def test(self) -> Entry | None:
        """The test set for the active data set, which is never that data set itself."""
        return None if self.test_key == self.active_key else self.entry(self.test_key)

    def entry(self, key: int | None) -> Entry | None:
        return next((entry for entry in self.entries if entry.key == key), None)

    def with_entry(self, entry: Entry) -> Document:
        """Replace the entry with this key, or add it under a name of its own and make it active."""
        if self.entry(entry.key):
            return replace(self, entries=tuple(entry if old.key == entry.key else old for old in self.entries))
        taken = {old.name for old in self.entries}
        names = itertools.chain([entry.name], (f"{entry.name} ({count})" for count in itertools.count(2)))
        named = replace(entry, name=next(name for name in names if name not in taken))
        return replace(self, entries=(*self.entries, named), active_key=entry.key)

    def without(self, key: int) -> Document:
        entries = tuple(entry for entry in self.entries if entry.key != key)
        active = self.active_key if self.active_key != key else entries[-1].key if entries else None
        return Document(entries, active, None if self.test_key == key else self.test_key, self.rules)

    def same_work(self, other: Document) -> bool:
        """Looking at another data set is no change."""
        return (self.entries, self.test_key, self.rules) == (other.entries, other.test_key, other.rules)
