"""What the user has decided, into a project and out again."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import msgspec
import numpy as np

from algorithms.errors import InputError
from algorithms.methods import method_named
from workbench.data.dataset import Dataset
from workbench.data.edits import Edits
from workbench.data.generated import truth_of
from workbench.export import rule_file
from workbench.export.rule_file import StoredRule
from workbench.state.analysis import validation_of
from workbench.state.document import Document, Entry, NamedRule, Settings
from workbench.state.origin import Origin
from workbench.state.project import records
from workbench.state.project.container import ROWS, Damaged, Reader, Writer, from_utf8, utf8
from workbench.state.project.tables import get_rows

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Project:
    document: Document
    fitted: Mapping[int, StoredRule] = field(default_factory=dict)  # by the entry's key
    layout: bytes = b""

    @property
    def datasets(self) -> list[Dataset]:
        """Each only once, however many entries share it."""
        return list(dict.fromkeys(entry.raw for entry in self.document.entries))


def put_work(writer: Writer, project: Project) -> records.Work:
    """Its tables are counted as in `project.datasets`."""
    document, datasets = project.document, project.datasets
    rules = list(dict.fromkeys([*document.rules, *(entry.applied for entry in document.entries if entry.applied)]))
    places: dict[int | None, int] = {entry.key: place for place, entry in enumerate(document.entries)}

    def put_entry(entry: Entry) -> records.Entry:
        group, fitted = f"entries/{places[entry.key]}", project.fitted.get(entry.key)
        pasted, rows = entry.origin.pasted, np.array(entry.edits.excluded, ROWS)
        text = None if pasted is None else writer.content(f"{group}/pasted", utf8(pasted))
        excluded = writer.array(f"{group}/excluded", rows, ROWS) if len(rows) else None
        return records.Entry(
            entry.name,
            datasets.index(entry.raw),
            _recast(entry.origin, records.Origin, pasted=text),
            _recast(entry.edits, records.Edits, excluded=excluded),
            _recast(entry.settings, records.Settings),
            rules.index(entry.applied) if entry.applied else None,
            writer.content(f"{group}/rule", rule_file.encode(fitted)) if fitted else None,
        )

    return records.Work(
        entries=tuple(map(put_entry, document.entries)),
        rules=tuple(
            records.Rule(rule.name, writer.content(f"rules/{place}", rule_file.encode(rule.stored)))
            for place, rule in enumerate(rules)
        ),
        opened=tuple(map(rules.index, document.rules)),
        active=places.get(document.active_key),
        test=places.get(document.test_key),
        layout=writer.content("layout", project.layout),
    )


def get_work(reader: Reader, work: records.Work, datasets: Sequence[Dataset]) -> Project:
    rules = [NamedRule(rule.name, rule_file.decode(reader.content(rule.json), rule.name)) for rule in work.rules]
    entries = [_get_entry(reader, entry, _at(datasets, entry.table), rules) for entry in work.entries]
    active, test = (None if place is None else _at(entries, place).key for place in (work.active, work.test))
    fitted = {
        entry.key: rule_file.decode(reader.content(record.fitted), f"The rule of {entry.name}")
        for entry, record in zip(entries, work.entries, strict=True)
        if record.fitted
    }
    document = Document(tuple(entries), active, test, tuple(_at(rules, place) for place in work.opened))
    return Project(document, fitted, reader.content(work.layout))


def _get_entry(reader: Reader, entry: records.Entry, raw: Dataset, rules: Sequence[NamedRule]) -> Entry:
    text, rows = entry.origin.pasted, entry.edits.excluded
    origin = _recast(entry.origin, Origin, pasted=from_utf8(reader.content(text)) if text else None)
    edits = _recast(entry.edits, Edits, excluded=tuple(get_rows(reader, rows, raw.rows).tolist()) if rows else ())
    settings = _recast(entry.settings, Settings)
    # The window takes these two for granted. Any other fault in the settings is shown in Result.
    validation_of(settings)
    if settings.method:
        method_named(settings.method)
    applied = None if entry.applied is None else _at(rules, entry.applied)
    return Entry(entry.name, raw, _with_known_recipe(origin), edits, settings, applied)


def _with_known_recipe(origin: Origin) -> Origin:
    """The rows outlive a generator that this release no longer has."""
    try:
        if origin.recipe:
            truth_of(origin.recipe)
    except InputError:
        return Origin()
    return origin


def _recast(struct: msgspec.Struct, kind: type[T], **bulky: Any) -> T:
    """The same fields in another struct. The `bulky` ones are given as they are to be, and are not walked through."""
    fields = {name: value for name, value in msgspec.structs.asdict(struct).items() if name not in bulky}
    recast: Any = msgspec.convert(msgspec.to_builtins(fields), kind)
    return msgspec.structs.replace(recast, **bulky)  # type: ignore[no-any-return]


def _at(items: Sequence[T], place: int) -> T:
    if place >= len(items):
        raise Damaged("it refers to a data set or a rule that is not there")
    return items[place]
