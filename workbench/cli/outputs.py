"""A command replaces a file only if it is that command's own output, or under --force. It never replaces an input."""

from __future__ import annotations

import argparse
import csv
import hashlib
import io
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from algorithms.base.errors import InputError
from algorithms.policy import Reason
from workbench import memory
from workbench.atomic import check_target, is_null_device, is_same_file
from workbench.cli.parser import Parser

STANDARD_OUTPUT = Path("-")
_GLANCE = 2**20  # bytes read from the start of a file to tell what it is
_GENERATED = "generated"
_PDF_CREATOR = b"/Creator (\xfe\xff%b)" % "Quadric".encode("utf-16-be")


def declare_force(parser: Parser) -> None:
    parser.add_argument("--force", action="store_true", help="replace a file that this command did not write")


def check_output(given: argparse.Namespace, path: Path, inputs: Iterable[Path], is_own: Callable[[Path], bool]) -> None:
    """Refuse a path that must not be written. Call it before the work, so that a slip costs no time."""
    if path == STANDARD_OUTPUT or is_null_device(path):
        return
    if any(is_same_file(path, source) for source in inputs):
        raise InputError(f"Cannot write {path}: it is an input of this command. Give -o another name.")
    if not path.absolute().parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    check_target(path)
    if not given.force and path.is_file() and path.stat().st_size and not is_own(path):
        raise InputError(
            f"Cannot write {path}: it exists, and does not look like this command's own output. "
            "Give -o another name, or add --force to replace it."
        )


def is_decisions(path: Path) -> bool:
    """Whether the file ends in the columns that `apply` writes, and its first rows hold only what it puts there."""
    start = _start(path)
    try:
        header, *rows = csv.reader(io.StringIO(start[: start.rindex(b"\n")].decode("utf-8-sig"), newline=""))
        place = header.index("reason")
        if header[-1] == "cause":  # which is free text
            header, rows = header[:-1], [row[:-1] for row in rows]
    except (ValueError, csv.Error):
        return False
    answer, shares = header[place - 1] if place else "", header[place + 1 :]
    if len(start) == _GLANCE:
        del rows[-1:]  # it may be cut off within quotes
    predicts = answer == "prediction" and shares in ([], ["low", "high"])
    scores = shares == ["score"]  # a screen's, whose classes no column names
    decides = answer == "decision" and shares and (scores or all(name.startswith("p_") for name in shares))
    if not (predicts or decides):
        return False
    reasons = {reason.text for reason in Reason}

    def is_own(row: list[str]) -> bool:
        decided, reason, *numbers = row[place - 1 :]
        if predicts:
            return reason in reasons and _are_numbers([decided, *numbers]) and bool(decided) != bool(reason)
        is_class = f"p_{decided}" in shares or f"p_{decided[1:]}" in shares  # it may be guarded by an apostrophe
        return reason in reasons and _are_numbers(numbers) and (is_class or scores if decided else bool(reason))

    return bool(rows) and all(len(row) == len(header) and is_own(row) for row in rows)


def is_code(path: Path) -> bool:
    return bool(re.search(rb"^(/\* | \* )?Written by Quadric\b", _start(path), re.MULTILINE))


def is_report(path: Path) -> bool:
    """Whether Quadric wrote this report. A PDF that was signed or annotated since has a second end mark."""
    start = _start(path)
    if start.startswith(b"%PDF"):
        return _PDF_CREATOR in start and path.read_bytes().count(b"%%EOF") == 1
    return bool(re.search(rb">Made by Quadric \S+ on ", start))


def is_generated(path: Path) -> bool:
    """Whether `generate` wrote this file. Its rows carry no mark, so it is known by its hash."""
    return _sha256(path) in memory.recall(_GENERATED)


def remember_generated(path: Path, generator: str) -> None:
    if (digest := _sha256(path)) not in memory.recall(_GENERATED):
        memory.remember(_GENERATED, {digest: generator})


def _sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _start(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(_GLANCE)


def _are_numbers(cells: list[str]) -> bool:
    return all(re.fullmatch(r"(-?(\d[\d.e+-]*|inf))?", cell) for cell in cells)
