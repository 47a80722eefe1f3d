"""The options that say how to read files, and the care that is due to files read and written."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from algorithms.base.errors import InputError
from algorithms.base.notes import Topic, as_note
from algorithms.base.options import describe
from algorithms.base.phrases import listed
from workbench.analysis import spelling
from workbench.analysis.spelling import flag
from workbench.cli.parser import Parser, plain_help
from workbench.data.dataset import Dataset
from workbench.data.limit_files import parted
from workbench.data.options import Ambiguous, ReadOptions
from workbench.data.roles.giveaways import giveaway_note, references
from workbench.export.rulefile import is_rule_file
from workbench.state.project import PROJECT_SUFFIX

NO_LABEL_ADVICE = (
    "No column looks like a label. Name one with --label, or a number to predict with --target; "
    "make one with --limits; or add a file of labels, or give one file for each class."
)
_METAVARS = {"table": "NAME", "window": "SAMPLES"}
_SHAPES: dict[str, dict[str, Any]] = {
    "text": {"metavar": "TEXT"},
    "integer": {"type": int, "metavar": "N"},
    "number": {"type": float, "metavar": "HERTZ"},
    "texts": {"type": spelling.names, "action": "extend", "metavar": "A,B"},
    "switch": {"action": argparse.BooleanOptionalAction},
}


def declare_reading(parser: Parser, prefix: str = "", *, several: bool = True, guesses: bool = True) -> None:
    """Add the reading options. With a prefix they are the test set's, and are left out of the help."""
    group = parser.add_argument_group("reading (each is found from the file unless given)")
    for option in describe(ReadOptions):
        shape: dict[str, Any] = _SHAPES[option.kind] | (
            {"metavar": _METAVARS[option.name]} if option.name in _METAVARS else {}
        )
        text = argparse.SUPPRESS if prefix else plain_help(option.help)
        group.add_argument(flag(option.name, prefix), help=text, **shape)
    if several:
        text = "Several files are stacked, or each is one class. By default, files that have a label are stacked."
        group.add_argument(
            flag("combine", prefix),
            choices=("auto", "stack", "classes"),
            default="auto",
            help=argparse.SUPPRESS if prefix else text,
        )
    if guesses and not prefix:
        text = "Go on although a file could be read in another way. Without this, such a file is refused."
        group.add_argument("--accept-guesses", action="store_true", help=text)


def option(given: argparse.Namespace, name: str, prefix: str = "") -> Any:
    return getattr(given, (prefix + name).replace("-", "_"))


def read_options(given: argparse.Namespace, prefix: str = "") -> ReadOptions:
    values = {name: option(given, name, prefix) for name in ReadOptions.__struct_fields__}
    if wrong := [name for name in ("window", "rate") if values[name] is not None and not 0 < values[name] <= 1e15]:
        raise InputError(f"{flag(wrong[0], prefix)} must be a number above zero, not {values[wrong[0]]}.")
    return msgspec.convert(values, ReadOptions)


def reading_notes(dataset: Dataset, prefix: str = "") -> list[str]:
    """The doubts and notes from reading, with advice that names options where the window's would not."""
    notes = [*doubts_of(dataset, prefix), *(note for note in dataset.notes if as_note(note).topic != Topic.no_label)]
    if giveaway_note(dataset) and not prefix:
        keep = spelling.shell_line(spelling.option("keep", spelling.joined(dataset.giveaways)))
        notes.append(f"{giveaway_note(dataset)} To learn from such a column even so, give {keep}")
    return notes


def no_label_advice(dataset: Dataset, more: str = "") -> str:
    """How to name a label or a target. It ends on the likeliest option, where that is easy to copy."""
    if not (known := [column.name for column in references(dataset)]):
        return NO_LABEL_ADVICE + more
    target = spelling.shell_line(spelling.option("target", known[0]))
    calibration = f"True values seem to be in {listed(known, 8)}: for a calibration give, say, {target}"
    return f"{NO_LABEL_ADVICE}{more} {calibration}"


def doubts_of(dataset: Dataset, prefix: str = "") -> list[str]:
    """The data set's doubts, each followed by the options that settle it."""
    return [text + _settling(as_note(text).options, dataset.read_as, prefix) for text in dataset.doubts]


def checked(dataset: Dataset, given: argparse.Namespace, prefix: str = "") -> Dataset:
    """The data set, unless it was read on a guess that could change the numbers and --accept-guesses is absent."""
    if dataset.doubts and not given.accept_guesses:
        doubts = "".join(f"\n  {text}" for text in doubts_of(dataset, prefix))
        raise InputError(
            f"It is not certain how to read {dataset.name}.{doubts}\n"
            "`quadric inspect` shows this reading, and --accept-guesses goes on with it."
        )
    return dataset


@contextmanager
def offering_tables(prefix: str = "") -> Iterator[None]:
    try:
        yield
    except Ambiguous as error:
        choices = "".join(f"\n  {flag('table', prefix)} {spelling.quoted(name)}" for name in error.tables)
        raise InputError(f"{error}{choices}") from None


def data_among(given: argparse.Namespace, paths: Sequence[Path], prefix: str = "") -> list[Path]:
    """The data files. Any file of limits that stands among them is moved to --spec-file."""
    check_data(paths)
    data, limits = parted(paths) if len(paths) > 1 else ([], {})
    if data and limits:
        name = f"{prefix}spec_file".replace("-", "_")
        setattr(given, name, [*limits, *(getattr(given, name) or ())])
    return data or list(paths)


def check_data(paths: Iterable[Path]) -> None:
    """Refuse rule files and projects given as data, in which the readers would find a table of sorts."""
    for path in paths:
        if is_rule_file(path):
            raise InputError(f"{path.name} is a rule, not data. `quadric apply` and `quadric evaluate` take it first.")
        if path.suffix.lower() == PROJECT_SUFFIX:
            raise InputError(f"{path.name} is a project, not data. Open it in the window, and save its data set.")


def _settling(fields: tuple[str, ...], read_as: ReadOptions, prefix: str) -> str:
    if not fields:
        return ""
    words = [word for name in fields for word in spelling.read_option(name, getattr(read_as, name), prefix)]
    flags = " and ".join(flag(name, prefix) for name in fields)
    return f" Settle it with {flags}" + (f"; this reading is {spelling.shell_line(words)}" if words else ".")
