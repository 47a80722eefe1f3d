"""The rule file: one rule in JSON. Each part's struct knows how to pack, unpack and lower itself."""

import codecs
import functools
import json
import operator
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.drift.summary import baseline_of
from algorithms.regression.rule import Regression
from algorithms.rules.rule import Rule
from algorithms.rules.screen import Screen
from workbench import access, atomic
from workbench.export.rulefile import checks, classifier, json_text, regression, screen
from workbench.export.rulefile.document import FORMAT, VERSION, Document
from workbench.export.rulefile.document import Provenance as Provenance
from workbench.export.rulefile.document import Source as Source
from workbench.export.rulefile.migration import migrated
from workbench.export.rulefile.reading import Reading

KINDS: dict[type, type[Document]] = {
    Rule: classifier.Classifier,
    Regression: regression.Regression,
    Screen: screen.Screen,
}
_ANY_KIND: Any = functools.reduce(operator.or_, KINDS.values())

MOST_BYTES = 256 * 2**20
_GLANCE = 2**16  # bytes read from each end of a file to tell whether it is a rule
_MARK = re.compile(rb'"format"\s*:\s*"%b"' % FORMAT.encode())


@dataclass(frozen=True, eq=False)
class StoredRule:
    """A rule with all else that its file holds."""

    rule: Rule | Regression  # reads all of its features
    provenance: Provenance
    check_rows: Floats  # rows × inputs in the file's units; NaN is a gap
    reading: Reading = field(default_factory=Reading)

    @property
    def rule_with_codes(self) -> Rule | Regression:
        """The rule for bare arrays, in which no reader has turned the missing codes into gaps."""
        return replace(self.rule, missing_codes=self.reading.codes_of(self.rule))

    @property
    def document(self) -> Document:
        document = KINDS[type(self.rule)].pack(self.rule, self.provenance, self.check_rows)
        return msgspec.structs.replace(document, reading=self.reading)


def stored(rule: Rule | Regression, provenance: Provenance | None = None, rows: ArrayLike | None = None) -> StoredRule:
    """A rule made ready for its file, on only the features that it reads. `rows` are readings for its checks."""
    matrix = np.empty((0, len(rule.inputs))) if rows is None else rule.matrix(rows)
    columns = rule.mapping.places_of(rule.used_inputs)
    few, narrow = matrix[:: len(matrix) // checks.MOST_CANDIDATES + 1, columns], rule.narrowed()
    narrow = replace(narrow, learnt_from=baseline_of(rule), missing_codes={})
    check_rows = checks.telling_rows(KINDS[type(rule)], narrow, few)
    return StoredRule(narrow, provenance or Provenance(), check_rows, Reading.of_codes(rule.missing_codes))


def encode(stored: StoredRule) -> bytes:
    fields = msgspec.to_builtins(stored.document, enc_hook=lambda value: value.tolist())
    if not fields.get("reading"):
        fields.pop("reading", None)
    long = {
        key: fields.pop(key) for key in ("provenance", "baseline", "checks") if key in fields
    }  # a reader wants these last
    return json_text.indented({"format": FORMAT, "version": VERSION} | fields | long)


def decode(content: bytes, name: str) -> StoredRule:
    """The rule in a file's bytes, once it has passed its check rows. `name` is the file's, for complaints."""
    try:
        file: Document = msgspec.convert(migrated(_parsed(content.removeprefix(codecs.BOM_UTF8), name)), _ANY_KIND)
        rule: Any
        rule, rows = file.unpack()
    except msgspec.ValidationError as error:
        fault = re.sub(r" - at \$\.?(\S*)$", r" (at \1)", str(error).replace("`", ""))
        raise InputError(f"{name} is not a valid rule file. {fault}.") from None
    except (UnicodeDecodeError, RecursionError):
        raise InputError(f"{name} is not a rule file: it is not plain JSON in UTF-8.") from None
    if not file.checks:
        return replace(stored(rule, file.provenance), reading=file.reading)
    if failed := checks.failures(file, rule, rows):
        raise InputError(
            f"{name} was changed after it was saved: its rule no longer gives what check row {failed[0] + 1} says. "
            'Export it again or, if the change is meant, set "checks" to [].'
        )
    return StoredRule(rule, file.provenance, rows, file.reading)


def write_rule(stored: StoredRule, path: Path) -> None:
    """Save a rule. It never leaves a file that cannot be opened, nor half of one."""
    content = encode(stored)
    _check_size(len(content), path)
    decode(content, f"The rule for {path.name}")
    atomic.write_bytes(path, content)


def read_rule(path: Path) -> StoredRule:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"Cannot open {path}: it is a folder or a device, not a file.")
        _check_size(path.stat().st_size, path)
        return decode(access.patiently(path.read_bytes), path.name)
    except OSError as error:
        raise InputError(f"Cannot open {path}: {access.cause(error)}.") from error


def is_rule_file(path: Path) -> bool:
    """Whether the file claims to be a rule, of any version and however damaged. It reads little."""
    try:
        if not path.is_file():
            return False
        with access.opened(path) as file:
            start = file.read(_GLANCE)
            # A tool that sorts the keys moves the mark behind the checks and the features.
            is_json = start.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{")
            return is_json and bool(_MARK.search(start) or _MARK.search(start + file.read(64 * _GLANCE)))
    except OSError:
        return False


def _check_size(size: int, path: Path) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"{path} is too large for a rule file: {size >> 20:,} MB, and the limit is {MOST_BYTES >> 20} MB."
        )


def _parsed(content: bytes, name: str) -> dict[str, Any]:
    """The JSON, if it is a rule file that this release knows. A newer version may differ in everything else."""
    try:
        file = msgspec.json.decode(content) if re.match(rb"\s*{", content) else {}
    except msgspec.DecodeError as error:
        raise InputError(f"{name} is not a rule file, or is damaged: {_syntax_fault(content) or error}.") from None
    if file.get("format") != FORMAT:
        raise InputError(f'{name} is not a rule file: it is not JSON with "format": "{FORMAT}".')
    if isinstance(file.get("version"), int) and file["version"] > VERSION:
        raise InputError(
            f"{name} is from a newer Quadric: it has version {file['version']} of the rule file, "
            f"and this release reads up to version {VERSION}. Update Quadric to open it."
        )
    return file


def _syntax_fault(content: bytes) -> str:
    """msgspec counts bytes, but an editor shows lines. Empty for what only strict JSON forbids, such as NaN."""
    try:
        json.loads(text := content.decode(), parse_int=float)
    except json.JSONDecodeError as error:
        return "it ends too soon" if error.pos >= len(text.rstrip()) else f"it is not JSON in line {error.lineno}"
    return ""


def schema() -> dict[str, Any]:
    """The JSON Schema. It cannot say that lengths must agree; reading a file checks that too."""
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": f"Quadric rule file, version {VERSION}"}
    return head | msgspec.json.schema(_ANY_KIND)
