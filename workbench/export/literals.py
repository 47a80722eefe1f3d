"""Values and users' text as source code. Whatever a name holds, it stays text."""

from __future__ import annotations

import re
import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

WIDTH = 100
_LONGEST_C_STRING = 4095  # that C99 promises to take
_LONGEST_WORD = 40  # in an identifier


@dataclass(frozen=True)
class Syntax:
    """How a language writes a table of numbers."""

    brackets: str
    gap: str  # a missing value

    def number(self, value: float | None) -> str:
        """The shortest digits that give back the same double."""
        return self.gap if value is None else repr(value)

    def row(self, values: Sequence[float | str | None], indent: int = 0, taken: int = 40) -> str:
        """On one line if it fits beside the columns already `taken`. A string in `values` is source already."""
        items = [value if isinstance(value, str) else self.number(value) for value in values]
        line = ", ".join(items) + ("," if len(items) == 1 and self.brackets == "()" else "")
        if indent + taken + len(line) <= WIDTH:
            return self.brackets[0] + line + self.brackets[1]
        return self._block(_filled(items, WIDTH - indent - 4), indent)

    def table(self, rows: Sequence[Sequence[float]], indent: int = 0) -> str:
        return self._block([self.row(row, indent + 4, taken=3) + "," for row in rows], indent)

    def run(self, rows: Sequence[Sequence[float]], indent: int = 0) -> str:
        """Rows of different lengths as one flat table, each beginning a line."""
        return self._block([line for row in rows for line in _filled(list(map(repr, row)), WIDTH - indent - 4)], indent)

    def _block(self, lines: list[str], indent: int) -> str:
        margin = "\n" + " " * indent
        return self.brackets[0] + "".join(f"{margin}    {line}" for line in lines) + margin + self.brackets[1]


C = Syntax("{}", "NAN")
PYTHON = Syntax("()", "None")


def signed(value: float) -> str:
    """'+ 2.5' or '- 2.5', to follow another operand."""
    return f"{'-' if value < 0 else '+'} {abs(value)!r}"


def c_string(label: object) -> str:
    """UTF-8 in octal escapes, which every compiler reads alike. Escaping '?' leaves no trigraph."""
    content = str(label).encode(errors="replace")
    if len(content) > _LONGEST_C_STRING:
        return "(const char[])" + C.row([f"'\\{byte:o}'" for byte in content + b"\0"])
    characters = (
        "\\" + chr(byte) if byte in b'"\\?' else chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}" for byte in content
    )
    return f'"{"".join(characters)}"'


def visible(text: object) -> str:
    """On one line, with line breaks, controls and marks of direction spelled out. Safe after Python's '#'."""
    return "".join(mark if mark.isprintable() else mark.encode("unicode_escape").decode() for mark in str(text))


def c_comment(text: object) -> str:
    """It can neither end the comment, begin another, form a trigraph nor join the next line."""
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", visible(text))


def docstring(text: object) -> str:
    return visible(text).replace("\\", "\\\\").replace('"', '\\"')


def wrapped(text: str, margin: str = "") -> str:
    """Broken only at spaces, so that no escape is cut in two."""
    lines = textwrap.wrap(text, WIDTH - len(margin), break_long_words=False, break_on_hyphens=False)
    return f"\n{margin}".join(lines)


def identifier(text: object) -> str:
    """Lower-case ASCII words joined by underscores. It may be empty, or begin with a digit."""
    plain = unicodedata.normalize("NFKD", str(text)).encode("ascii", "ignore").decode()
    return "_".join(re.findall("[a-z0-9]+", plain.lower()))[:_LONGEST_WORD].rstrip("_")


def constants(names: Sequence[object]) -> list[str]:
    """A distinct ending of an identifier for each name: numbered, if the names alone do not give that."""
    words = [identifier(name).upper() for name in names]
    if all(words) and len(set(words)) == len(words):
        return words
    return [f"{i}_{word}".rstrip("_") for i, word in enumerate(words)]


def _filled(items: list[str], width: int) -> list[str]:
    lines = [f"{items[0]},"]
    for item in items[1:]:
        if len(lines[-1]) + len(item) + 2 > width:
            lines.append(f"{item},")
        else:
            lines[-1] += f" {item},"
    return lines
