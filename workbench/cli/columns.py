"""The options that give columns their roles and change classes and rows: the window's Data dock."""

from __future__ import annotations

import argparse
import math
import re
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from algorithms.base.errors import InputError
from algorithms.base.phrases import listed
from workbench.analysis import spelling
from workbench.analysis.spelling import flag
from workbench.cli import console
from workbench.cli.files import option
from workbench.cli.parser import Parser
from workbench.data.classes import mergeable_classes
from workbench.data.dataset import Dataset, Role
from workbench.data.edits import ColumnLimits, Edits, LimitLabel, edited
from workbench.data.limit_files import read_limits
from workbench.data.roles.categories import labelling_kinds

MOST_EXCLUDED = 10_000_000


def number(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number such as 50, 0.02 or 2.4e9") from None
    if not math.isfinite(value):
        raise argparse.ArgumentTypeError(f"'{text}' is not a finite number")
    return value


def _limits(text: str) -> LimitLabel:
    column, _, limits = text.rpartition("=")
    if not column or limits.count(":") != 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not COLUMN=LOW:HIGH (one limit may be left empty)")
    low, high = (number(limit) if limit.strip() else None for limit in limits.split(":"))
    return LimitLabel(column, low, high)


def _merger(text: str) -> list[tuple[str, str]]:
    sides = spelling.parts(text, "=")
    if len(sides) != 2 or not spelling.names(sides[0]) or not spelling.unescaped(sides[1]):
        raise argparse.ArgumentTypeError(f"'{text}' is not A,B=CLASS (write \\= for an equals sign in a name)")
    return [(name, spelling.unescaped(sides[1])) for name in spelling.names(sides[0])]


def _assignment(form: str, text: str) -> tuple[list[str], str]:
    """The columns before the equals sign, and what follows it with its backslashes."""
    sides = spelling.parts(text, "=")
    if len(sides) != 2 or not spelling.names(sides[0]):
        raise argparse.ArgumentTypeError(f"'{text}' is not {form} (write \\= for an equals sign in a name)")
    return spelling.names(sides[0]), sides[1]


def _assigning(form: str) -> dict[str, Any]:
    return {"type": partial(_assignment, form), "action": "append", "metavar": form}


def _rows(text: str) -> list[int]:
    rows: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,18})(?:-(\d{1,18}))?\s*", part)
        if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]):
            raise argparse.ArgumentTypeError(f"'{part}' is not a row or a range such as 7 or 10-20, counted from 1")
        stretch = range(int(match[1]) - 1, int(match[2] or match[1]))
        if len(rows) + len(stretch) > MOST_EXCLUDED:
            raise argparse.ArgumentTypeError(f"that is over {MOST_EXCLUDED:,} rows: use --first-line and --last-line")
        rows += stretch
    return rows


_NAMES: dict[str, Any] = {"type": spelling.names, "action": "extend", "metavar": "A,B"}
_CORRECTIONS: dict[str, tuple[dict[str, Any], str]] = {
    "unit": (_assigning("COLUMN=UNIT"), "The unit that a column's numbers are in, or nothing for none."),
    "missing_in": (
        _assigning("COLUMN=CODE,..."),
        "The codes that mean no reading in a column, in place of those found, or nothing for none.",
    ),
}
_SPEC_LIMITS: dict[str, tuple[dict[str, Any], str]] = {
    "spec": (
        {"type": _limits, "action": "append", "metavar": "COLUMN=LOW:HIGH"},
        "A column's spec limits, in its own unit. Leave a side empty for no limit.",
    ),
    "spec_file": (
        {"type": Path, "action": "append", "metavar": "FILE"},
        "A file of spec limits, with a line for each test. It may also stand among the data files.",
    ),
}
_OPTIONS: dict[str, tuple[dict[str, Any], str]] = {
    **_CORRECTIONS,
    **_SPEC_LIMITS,
    "derive": (
        {"action": "append", "metavar": "'NAME = EXPRESSION'"},
        "Make a column by a formula, such as 'P = Torque * Speed'. It is a feature unless you give it another role.",
    ),
    "label": ({"metavar": "COLUMN"}, "The column that holds each row's class."),
    "target": ({"metavar": "COLUMN"}, "A column of numbers to predict, instead of a class."),
    "weights": (
        {"metavar": "COLUMN"},
        "For a target: each row's weight, one over its variance.",
    ),
    "features": (_NAMES, "The columns to learn from. Write \\, for a comma in a name."),
    "keep": (_NAMES, "Columns to learn from as well as the proposed ones, such as those that were set aside."),
    "ignore": (_NAMES, "Columns not to use."),
    "group": ({"metavar": "COLUMN"}, "Rows that share its value, such as a batch, are held out together."),
    "no_group": ({"action": "store_true"}, "Use no group column."),
    "log": (_NAMES, "Columns whose logarithm the rule works on."),
    "limits": (
        {"type": _limits, "metavar": "COLUMN=LOW:HIGH"},
        "Make the label from a column's limits, in its own unit. One may be left empty.",
    ),
    "inside": ({"metavar": "CLASS"}, "The class within those limits (PASS)."),
    "outside": ({"metavar": "CLASS"}, "The class beyond them (FAIL)."),
    "limits_name": ({"metavar": "NAME"}, "A name for that label."),
    "merge": ({"type": _merger, "action": "extend", "metavar": "A,B=CLASS"}, "Merge or rename classes."),
    "leave_out": (_NAMES, "Classes to leave out, named as they are after merging."),
    "exclude_rows": (
        {"type": _rows, "action": "extend", "metavar": "7,10-20"},
        "Rows to leave out. The first row of data is 1.",
    ),
}


def declare_columns(parser: Parser, prefix: str = "") -> None:
    group = parser.add_argument_group("columns, classes and rows (roles are proposed from the file unless given)")
    for name, (shape, text) in _OPTIONS.items():
        group.add_argument(flag(name, prefix), help=argparse.SUPPRESS if prefix else text, **shape)


def declare_corrections(parser: Parser, *, limits: bool = False) -> None:
    """Add only --unit and --missing-in, for the commands that take no other option for columns."""
    group = parser.add_argument_group("columns")
    for name, (shape, text) in (_CORRECTIONS | (_SPEC_LIMITS if limits else {})).items():
        group.add_argument(flag(name), help=text, **shape)


def corrections_of(given: argparse.Namespace, raw: Dataset) -> Edits:
    """The edits that --unit and --missing-in ask for."""
    edits = Edits()
    for names, unit in given.unit or ():
        for name in column_names(names, raw):
            edits = edits.with_unit(name, spelling.unescaped(unit))
    for names, codes in given.missing_in or ():
        for name in column_names(names, raw):
            edits = edits.with_missing_codes(name, tuple(spelling.names(codes)))
    return edits


def corrected(raw: Dataset, given: argparse.Namespace) -> Dataset:
    return edited(raw, corrections_of(given, raw))


def with_spec_limits(given: argparse.Namespace, raw: Dataset, edits: Edits) -> Edits:
    """The edits with the limits of --spec-file, and over those the limits of --spec."""
    dataset = edited(raw, edits) if given.spec_file or given.spec else raw
    for path in given.spec_file or ():
        limits, notes = read_limits(path).matched(dataset)
        edits = edits.with_spec_limits(limits)
        console.note(notes)
    return edits.with_spec_limits(
        [ColumnLimits(dataset.column(e.column).name, e.low, e.high) for e in given.spec or ()]
    )


def has_edits(given: argparse.Namespace, prefix: str = "") -> bool:
    return any(option(given, name, prefix) for name in _OPTIONS)


def edits_of(given: argparse.Namespace, raw: Dataset, prefix: str = "") -> Edits:
    """The edits that the options ask for. `raw` need only be the first rows of the data."""
    own = argparse.Namespace(**{name: option(given, name, prefix) for name in _OPTIONS})
    formulas = tuple(own.derive or ())
    edits = msgspec.structs.replace(corrections_of(own, raw), formulas=formulas, limit_label=_limit_label(own))
    edits = with_spec_limits(own, raw, edits)
    edits = msgspec.structs.replace(edits, roles=_roles(own, edited(raw, edits)))
    dataset = edited(raw, edits)
    if (own.merge or own.leave_out) and not dataset.having(Role.label):
        raise InputError(f"{raw.name} has no label, so it has no classes to merge or leave out.")
    return msgspec.structs.replace(
        edits,
        logarithms=tuple(dataset.column(name).name for name in own.log or ()),
        merged=tuple(own.merge or ()),
        left_out=tuple(own.leave_out or ()),
        excluded=tuple(sorted(set(own.exclude_rows or ()))),
    )


def column_names(names: list[str], dataset: Dataset) -> list[str]:
    """The columns that these names mean. A name that was cut at its own unescaped commas is put together again."""
    whole = {",".join(spelling.names(name)): name for name in dataset.names if "," in name}
    known, found, start = {*dataset.names, *dataset.curves}, [], 0
    while start < len(names):
        ends = () if names[start] in known else range(len(names), start + 1, -1)
        end = next((end for end in ends if ",".join(names[start:end]) in whole), None)
        name = whole[",".join(names[start:end])] if end else names[start]
        found.append(name if name in known else dataset.column(name).name)
        start = end or start + 1
    return found


def merge_offers(dataset: Dataset) -> list[str]:
    return [
        f"{listed(alike)} are spelled nearly alike, and were kept apart. If they are one class, give "
        + spelling.shell_line(spelling.option("merge", f"{spelling.joined(alike)}={spelling.escaped(alike[0])}"))
        for label in dataset.having(Role.label)
        for alike in mergeable_classes(label)
    ]


def _limit_label(own: argparse.Namespace) -> LimitLabel | None:
    words = {"inside": own.inside, "outside": own.outside, "name": own.limits_name}
    chosen = {field: word for field, word in words.items() if word is not None}
    if own.limits is None:
        if chosen:
            raise InputError("--inside, --outside and --limits-name go with --limits COLUMN=LOW:HIGH.")
        return None
    label: LimitLabel = msgspec.structs.replace(own.limits, **chosen)
    return label


def _roles(own: argparse.Namespace, dataset: Dataset) -> tuple[tuple[str, Role], ...]:
    if own.label is not None and own.target is not None:
        raise InputError("Give --label, for classes, or --target, for a number to predict, but not both.")
    if own.group is not None and own.no_group:
        raise InputError("Give --group or --no-group, but not both.")
    if own.features == []:
        raise InputError("--features names no column.")
    single = {Role.label: own.label, Role.target: own.target, Role.group: own.group, Role.weights: own.weights}
    asked = [
        *((name, Role.feature) for name in column_names(own.features or [], dataset)),
        *((name, Role.feature) for name in column_names(own.keep or [], dataset)),
        *((name, Role.ignored) for name in column_names(own.ignore or [], dataset)),
        *((dataset.column(name).name, role) for role, name in single.items() if name is not None),
    ]
    roles: dict[str, Role] = {}
    for name, role in asked:
        if roles.setdefault(name, role) != role:
            raise InputError(f"Column “{name}” cannot have two roles: {roles[name]} and {role}.")
    displaced = [Role.feature] * bool(own.features) + [Role.group] * own.no_group
    kinds = labelling_kinds(dataset) if own.features and (own.label or own.target) else []
    unwanted = (column.title for column in dataset.columns if column.role in displaced or column in kinds)
    dropped = dict.fromkeys(title for title in unwanted if title not in roles)
    return (*((name, Role.ignored) for name in dropped), *roles.items())
