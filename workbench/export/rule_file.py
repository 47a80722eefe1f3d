"""The rule file: one rule in JSON, with where it came from and rows to check it by."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.regression.rule import Regression
from algorithms.rules.rule import Rule
from workbench import atomic
from workbench.export import checks, json_text
from workbench.export.document import FORMAT, VERSION, Document, Envelope, Provenance, Source
from workbench.export.packing import packed
from workbench.export.unpacking import unpacked

__all__ = [
    "Provenance",
    "Source",
    "StoredRule",
    "decode",
    "encode",
    "is_rule_file",
    "read_rule",
    "stored",
    "write_rule",
]

MOST_BYTES = 256 * 2**20
_GLANCE = 2**16  # bytes read from each end of a file to tell whether it is a rule
_MARK = re.compile(rb'"format"\s*:\s*"%b"' % FORMAT.encode())


@dataclass(frozen=True, eq=False)
class StoredRule:
    rule: Rule | Regression  # reads all of its features
    provenance: Provenance
    check_rows: Floats  # rows × features in the file's units; NaN is a gap

    @property
    def document(self) -> Document:
        return packed(self.rule, self.provenance, self.check_rows)


def stored(rule: Rule | Regression, provenance: Provenance | None = None, rows: ArrayLike | None = None) -> StoredRule:
    """The rule on only the features that it reads. `rows` has a raw column for each of `rule.features`."""
    matrix = np.empty((0, len(rule.inputs))) if rows is None else rule.matrix(rows)
    columns = rule.mapping.places_of(rule.used_inputs)
    few, narrow = matrix[:: len(matrix) // checks.MOST_CANDIDATES + 1, columns], rule.narrowed()
    return StoredRule(narrow, provenance or Provenance(), checks.telling_rows(narrow, few))


def encode(stored: StoredRule) -> bytes:
    fields = msgspec.to_builtins(stored.document, enc_hook=_plain)
    return json_text.indented({"format": FORMAT, "version": VERSION} | fields)


def decode(content: bytes, name: str) -> StoredRule:
    """`name` says in a complaint where the content came from."""
    content = content.removeprefix(codecs.BOM_UTF8)
    try:
        _check_version(content, name)
        file: Document = msgspec.json.decode(content, type=Document)
        rule, rows = unpacked(file)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).replace("`", "").rpartition(" - at $")
        fault = f"{cause} (at {place.lstrip('.')})" if cause else place
        raise InputError(f"{name} is not a valid rule file. {fault}.") from None
    except msgspec.DecodeError as error:
        raise InputError(f"{name} is not a rule file, or is damaged: {_syntax_fault(error, content)}.") from None
    except (UnicodeDecodeError, RecursionError):
        raise InputError(f"{name} is not a rule file: it is not plain JSON in UTF-8.") from None
    if not file.checks:
        return stored(rule, file.provenance)
    if failed := checks.failures(file, rule, rows):
        raise InputError(
            f"{name} was changed after it was saved: its rule no longer gives what check row {failed[0] + 1} says. "
            'Export it again or, if the change is meant, set "checks" to [].'
        )
    return StoredRule(rule, file.provenance, rows)


def write_rule(stored: StoredRule, path: Path) -> None:
    """Never leaves a file that cannot be opened, and never half of one."""
    content = encode(stored)
    _check_size(len(content), path)
    decode(content, f"The rule for {path.name}")
    atomic.write_bytes(path, content)


def read_rule(path: Path) -> StoredRule:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"Cannot open {path}: it is a folder or a device, not a file.")
        _check_size(path.stat().st_size, path)
        return decode(path.read_bytes(), path.name)
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror or error}.") from error


def is_rule_file(path: Path) -> bool:
    """Whether the file claims to be a rule, of any version and however damaged. It reads little."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(_GLANCE)
            # A tool that sorts the keys moves the mark behind the checks and the features.
            is_json = start.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{")
            return is_json and bool(_MARK.search(start) or _MARK.search(start + file.read(64 * _GLANCE)))
    except OSError:
        return False


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"a rule file cannot hold a {type(value).__name__}")


def _check_size(size: int, path: Path) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"{path} is too large for a rule file: {size >> 20:,} MB, and the limit is {MOST_BYTES >> 20} MB."
        )


def _check_version(content: bytes, name: str) -> None:
    """Comes first, since a newer version may differ in everything else."""
    is_object = re.match(rb"\s*{", content)
    envelope = msgspec.json.decode(content, type=Envelope) if is_object else Envelope()
    if envelope.format != FORMAT:
        raise InputError(f'{name} is not a rule file: it is not JSON with "format": "{FORMAT}".')
    if isinstance(envelope.version, int) and envelope.version > VERSION:
        raise InputError(
            f"{name} is from a newer Quadric: it has version {envelope.version} of the rule file, "
            f"and this release reads up to version {VERSION}. Update Quadric to open it."
        )


def _syntax_fault(error: msgspec.DecodeError, content: bytes) -> str:
    """msgspec counts bytes, but an editor shows lines."""
    match = re.fullmatch(r"JSON is malformed: (.*) \(byte (\d+)\)", str(error))
    if not match:
        return "it is not in UTF-8" if "UTF-8" in str(error) else "it ends too soon"
    line = content.count(b"\n", 0, int(match[2])) + 1
    return f"{match[1]} in line {line}"
