"""One data set, with all that the user has decided about it."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from workbench.analysis.origin import Origin
from workbench.analysis.settings import Settings
from workbench.data.dataset import Dataset
from workbench.data.edits import Edits

if TYPE_CHECKING:
    from workbench.export.rulefile import StoredRule

_keys = itertools.count(1)


@dataclass(frozen=True, eq=False)
class NamedRule:
    """A finished rule, from a file or from another data set."""

    name: str
    stored: StoredRule

    @property
    def label(self) -> str:
        """The name of the column that it learnt its classes from, if that is known."""
        return str(self.stored.provenance.settings.get("label", ""))

    @property
    def source_hashes(self) -> set[str]:
        """The SHA-256 of each file that it was learnt from."""
        return {source.sha256 for source in self.stored.provenance.sources if source.sha256}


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
