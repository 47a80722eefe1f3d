"""Reading new files as a rule's own file was read: the same table steps, units and missing codes, with no new guess."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import listed
from workbench.analysis.corrections import corrections_in, with_corrections
from workbench.analysis.origin import Origin
from workbench.analysis.recordings import as_learnt
from workbench.data.classes import renamed_classes
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.edits import Edits
from workbench.data.folders import files_in
from workbench.data.matching import loose_name, matched
from workbench.data.options import GUESS, ReadOptions
from workbench.data.reading import column_names, read_start
from workbench.data.steps import STEPS
from workbench.data.steps.long_log import COLUMN_OPTIONS
from workbench.data.steps.windows import is_cut

if TYPE_CHECKING:  # `apply` starts faster without the methods, which an entry's settings import
    from algorithms.expressions.features import Input
    from workbench.analysis.entry import Entry
    from workbench.export.rulefile import StoredRule

_REPEATED = ("missing", "hexadecimal", *(name for step in STEPS if step.repeated for name in step.options))
_NAMING_COLUMNS = (*COLUMN_OPTIONS, "one_hot", "hexadecimal")


def with_reading(stored: StoredRule, entry: Entry) -> StoredRule:
    """The rule with a record of how the data set that it was learnt from was read."""
    from workbench.export.rulefile.reading import Reading

    units = stored.rule.column_units
    corrections = tuple(each for each in corrections_in(entry.raw, entry.edits) if each.name in units)
    return replace(stored, reading=Reading(_steps_of(entry), corrections))


def repeated(stored: StoredRule, origin: Origin) -> Origin:
    """The origin with the rule's options wherever the user gave none. It may read the start of the first file."""
    try:
        recorded = msgspec.convert(stored.reading.options, ReadOptions)
    except msgspec.ValidationError as error:
        raise InputError(f"The rule's reading options cannot be used: {error}.") from None
    return _with_steps(recorded, origin)


def repeated_for_test(training: Entry, origin: Origin) -> Origin:
    """A test set's origin with the training set's options wherever the user gave none."""
    if not (origin.paths and training.origin.is_read):
        return origin
    return _with_steps(msgspec.convert(_steps_of(training), ReadOptions), origin)


def has_same_steps(entry: Entry, other: Entry) -> bool:
    first, second = (
        {name: own for name, own in _steps_of(each).items() if own is not False} for each in (entry, other)
    )
    return first == second


def _steps_of(entry: Entry) -> dict[str, Any]:
    given, done = (msgspec.structs.asdict(options) for options in (entry.origin.options, entry.raw.read_as))
    options = {name: given[name] if done[name] is None else done[name] for name in _REPEATED}
    return {name: own for name, own in options.items() if own is not None}


def _with_steps(recorded: ReadOptions, origin: Origin) -> Origin:
    given = msgspec.to_builtins(origin.options)
    if any(getattr(recorded, name) for name in _NAMING_COLUMNS) and origin.paths:
        recorded = _as_far_as_present(recorded, column_names(files_in(origin.paths, Monitor())[0], origin.options))
    if recorded.join and _are_alike(origin):
        recorded = recorded.but(join=None, join_key=None)
    if not (recorded.pivot or any(given.get(name) for name in COLUMN_OPTIONS)):
        recorded = recorded.but(pivot=False)
    if not (is_cut(recorded) or is_cut(origin.options)):
        recorded = recorded.but(recordings="rows")
    # A table of waveforms keeps the rate that it states, so that `as_recorded` can check it.
    recorded = recorded if is_cut(recorded) else recorded.but(rate=None)
    return msgspec.structs.replace(origin, options=msgspec.convert(msgspec.to_builtins(recorded) | given, ReadOptions))


def origin_for(stored: StoredRule, origin: Origin, monitor: Monitor) -> Origin:
    """The origin read as the rule records, if that gives the rule's inputs. Else these are other data: as it is."""
    with suppress(InputError):
        same = repeated(stored, origin)
        # A table that needs no step is left without options.
        for trial in (origin, same) if same.options == GUESS.but(pivot=False, recordings="rows") else (same,):
            with suppress(InputError):
                start = read_start(trial.paths, trial.options, trial.combine, monitor=monitor)
                matched(as_recorded(stored, start), stored.rule.inputs)
                return trial
    return origin


def as_recorded(stored: StoredRule, dataset: Dataset) -> Dataset:
    """The data set with the rule's units and missing codes, and with gaps for the tests that a long log never made."""
    dataset = with_corrections(as_learnt(stored, dataset), stored.reading.corrections, stored.rule.column_units)
    return _with_unmade_tests(dataset, stored.rule.inputs) if dataset.read_as.pivot else dataset


def with_recorded_mergers(stored: StoredRule, dataset: Dataset, label_name: str) -> Dataset:
    """The data set with its classes merged and renamed as the rule's own were. It comes after the user's edits."""
    try:
        merged = msgspec.convert(stored.provenance.settings.get("edits", {}), Edits).merged
    except msgspec.ValidationError:  # anyone may write anything there
        return dataset
    names = {old: new for old, new in merged if old not in {new for _, new in merged}}
    if not names:
        return dataset
    labels = [c for c in dataset.columns if c.role == Role.label or loose_name(c.name) == loose_name(label_name)]
    return replace(dataset, columns=tuple(renamed_classes(c, names) if c in labels else c for c in dataset.columns))


def _with_unmade_tests(dataset: Dataset, inputs: tuple[Input, ...]) -> Dataset:
    present = set(map(loose_name, dataset.names))
    absent = [each for each in inputs if loose_name(each.name) not in present]
    if not 0 < len(absent) < len(inputs):
        return dataset
    gaps = (Column(each.name, np.full(dataset.rows, np.nan), unit=each.unit) for each in absent)
    note = f"No line measures {listed([each.name for each in absent])}, so every run has a gap there."
    return replace(dataset, columns=(*dataset.columns, *gaps), notes=(*dataset.notes, note))


def _are_alike(origin: Origin) -> bool:
    """Whether the files are more parts to stack, and not the halves of a join."""
    files = [path for path in origin.paths[:2] if Path(path).is_file()]
    return len(files) < 2 or column_names(files[0], origin.options) == column_names(files[1], origin.options)


def _as_far_as_present(options: ReadOptions, names: tuple[str, ...]) -> ReadOptions:
    """A new file may lack the limits or the verdicts, spell a name in capitals, or be wide already."""
    own = {loose_name(name): name for name in names} | {name: name for name in names}
    changes: dict[str, object] = {}
    for field in _NAMING_COLUMNS:
        if value := getattr(options, field):
            found = [
                own.get(name) or own.get(loose_name(name)) for name in ([value] if isinstance(value, str) else value)
            ]
            changes[field] = None if None in found else found[0] if isinstance(value, str) else tuple(found)
    options = options.but(**changes)
    is_long = options.pivot and options.test_columns and options.value_column
    return options if is_long else options.but(pivot=None, **dict.fromkeys(COLUMN_OPTIONS))
