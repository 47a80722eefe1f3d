"""The user's work as one immutable value. Undo keeps old ones, and a project file stores one."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace

from workbench.analysis.entry import Entry, NamedRule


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
        """Whether nothing that is saved differs. Which data set is active does not count."""
        return (self.entries, self.test_key, self.rules) == (other.entries, other.test_key, other.rules)
