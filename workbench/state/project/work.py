"""What the user has decided, into a project and out again."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.phrases import listed
from workbench.analysis.entry import Entry, NamedRule
from workbench.analysis.origin import Origin
from workbench.analysis.settings import Settings
from workbench.data.dataset import Dataset
from workbench.data.generated import truth_of
from workbench.state.document import Document
from workbench.state.project import records
from workbench.state.project.container import ROWS, Damaged, Reader, Writer, from_utf8, utf8
from workbench.state.project.tables import get_rows

if TYPE_CHECKING:
    from workbench.export.rulefile import StoredRule

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Project:
    document: Document
    fitted: Mapping[int, StoredRule] = field(default_factory=dict)  # by the entry's key
    layout: bytes = b""
    notes: tuple[str, ...] = ()  # on what could not be taken from the file
    seal: str = ""  # of its file, when that was last opened or saved

    @property
    def datasets(self) -> list[Dataset]:
        """The raw data sets, each only once however many entries share it."""
        return list(dict.fromkeys(entry.raw for entry in self.document.entries))


def put_work(writer: Writer, project: Project) -> records.Work:
    """Write the rules and edits, and return their record. Its tables are numbered as in `project.datasets`."""
    from workbench.export import rulefile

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
            msgspec.structs.replace(entry.origin, pasted=None),
            msgspec.structs.replace(entry.edits, excluded=()),
            entry.settings,
            text,
            excluded,
            rules.index(entry.applied) if entry.applied else None,
            writer.content(f"{group}/rule", rulefile.encode(fitted)) if fitted else None,
        )

    return records.Work(
        entries=tuple(map(put_entry, document.entries)),
        rules=tuple(
            records.Rule(rule.name, writer.content(f"rules/{place}", rulefile.encode(rule.stored)))
            for place, rule in enumerate(rules)
        ),
        opened=tuple(map(rules.index, document.rules)),
        active=places.get(document.active_key),
        test=places.get(document.test_key),
        layout=writer.content("layout", project.layout),
    )


def get_work(reader: Reader, work: records.Work, datasets: Sequence[Dataset]) -> Project:
    """Read the work back. A rule or a setting that cannot be used is left out with a note, and the rest stands."""
    from workbench.export import rulefile

    notes: list[str] = []

    def get_rule(stored: records.Array, name: str) -> NamedRule | None:
        try:
            return NamedRule(name, rulefile.decode(reader.content(stored), name))
        except InputError as error:
            notes.append(f"A saved rule was left out, so check the rule that is in use. {error}")
            return None

    rules = [get_rule(rule.json, rule.name) for rule in work.rules]
    entries, fitted = [], {}
    for record in work.entries:
        entry = _get_entry(reader, record, _at(datasets, record.table), rules)
        settings, unknown = _known_settings(entry.settings)
        entries.append(replace(entry, settings=settings))
        if unknown:
            notes.append(f"{entry.name}: this release does not know {listed(unknown)}, and uses its defaults instead.")
        if record.fitted and (rule := get_rule(record.fitted, f"The rule of {entry.name}")):
            fitted[entry.key] = rule.stored
    active, test = (None if place is None else _at(entries, place).key for place in (work.active, work.test))
    opened = tuple(rule for place in work.opened if (rule := _at(rules, place)))
    return Project(Document(tuple(entries), active, test, opened), fitted, reader.content(work.layout), tuple(notes))


def _get_entry(reader: Reader, entry: records.Entry, raw: Dataset, rules: Sequence[NamedRule | None]) -> Entry:
    text, rows = entry.pasted, entry.excluded
    origin = msgspec.structs.replace(entry.origin, pasted=from_utf8(reader.content(text)) if text else None)
    excluded = tuple(get_rows(reader, rows, raw.rows).tolist()) if rows else ()
    edits = msgspec.structs.replace(entry.edits, excluded=excluded)
    if origin.recipe and not _accepted(truth_of, origin.recipe):
        origin = Origin()  # the rows outlive their generator
    applied = None if entry.applied is None else _at(rules, entry.applied)
    return Entry(entry.name, raw, origin, edits, entry.settings, applied)


def _known_settings(settings: Settings) -> tuple[Settings, list[str]]:
    """The settings without whatever this release would refuse, and the names of what was dropped."""
    from algorithms.methods import method_named
    from workbench.analysis.pipeline import validation_of

    unknown = []
    if settings.method and not _accepted(method_named, settings.method):
        unknown.append(f"the method {settings.method}")
        settings = settings.but(method=None)
    if not _accepted(validation_of, settings):
        unknown.append("the settings of the held-out figure")
        settings = settings.but(validation={})
    options = {name: given for name, given in settings.options.items() if _accepted(_parse_options, (name, given))}
    unknown += [f"the options of {name}" for name in settings.options if name not in options]
    return settings.but(options=options), unknown


def _parse_options(named: tuple[str, dict[str, Any]]) -> object:
    from algorithms.methods import method_named
    from workbench.analysis.kinds import KINDS

    name, given = named
    methods = [kind.methods[name] for kind in KINDS if name in kind.methods] or [method_named(name)]
    return [method.learner(method.own_options(given)) for method in methods]


def _accepted(check: Callable[[T], object], value: T) -> bool:
    try:
        check(value)
    except InputError:
        return False
    return True


def _at(items: Sequence[T], place: int) -> T:
    if place >= len(items):
        raise Damaged("it refers to a data set or a rule that is not there")
    return items[place]
