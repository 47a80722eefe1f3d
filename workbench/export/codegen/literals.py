"""Values and users' text as source code. Whatever a name holds, it stays text."""

import math
import re
import textwrap
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

from algorithms.expressions.features import Input

MARK = "Written by Quadric"  # tells a file that an export may replace
WIDTH = 100
_LONGEST_C_STRING = 4095  # that C99 promises to take
_LONGEST_WORD = 40  # in an identifier


def nested(value: Any, spell: Callable[[Any], str], brackets: str, indent: int = 0, taken: int = 30) -> str:
    """A value, or lists of them to any depth. A list stays on one line if it fits beside the columns `taken`."""
    if not isinstance(value, list):
        return spell(value)
    items = [nested(item, spell, brackets, indent + 4, taken=3) for item in value]
    line, margin = ", ".join(items) + "," * (len(items) == 1 and brackets == "()"), "\n" + " " * indent
    if indent + taken + len(line) <= WIDTH and "\n" not in line:
        return brackets[0] + line + brackets[1]
    lines = [f"{item}," for item in items] if isinstance(value[0], list) else filled(items, WIDTH - indent - 4)
    return brackets[0] + "".join(f"{margin}    {line}" for line in lines) + margin + brackets[1]


def finite(value: float, beyond: float, gap: float) -> float:
    """The value, with `beyond` in place of infinity and `gap` in place of NaN."""
    return gap if math.isnan(value) else max(-beyond, min(value, beyond)) if math.isinf(value) else value


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts)) + "\n"


def heading(quantity: Input) -> str:
    return f"{quantity.name} [{quantity.unit}]" if quantity.unit else quantity.name


def c_string(label: object) -> str:
    """UTF-8 in octal escapes, which every compiler reads alike. Escaping '?' leaves no trigraph."""
    content = str(label).encode(errors="replace")
    if len(content) > _LONGEST_C_STRING:
        return "(const char[])" + nested([*content, 0], "'\\{:o}'".format, "{}")
    characters = (
        "\\" + chr(byte) if byte in b'"\\?' else chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}" for byte in content
    )
    return f'"{"".join(characters)}"'


def visible(text: object) -> str:
    """On one line, with line breaks, controls and marks of direction spelled out. Safe after Python's '#'."""
    return "".join(mark if mark.isprintable() else mark.encode("unicode_escape").decode() for mark in str(text))


def commented(text: object) -> str:
    """Text that is safe in a comment of C or Structured Text: it cannot end one, begin one or form a trigraph."""
    return re.sub(r"(?<=\*)(?=[/)])|(?<=[/(])(?=\*)|(?<=\?)(?=\?)", " ", visible(text))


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


def category_constants(inputs: Sequence[Input]) -> list[tuple[Input, list[str]]]:
    """Each text input, with a distinct ending of an identifier for each of its categories: CATEGORY_TYPE_L."""
    texts = [each for each in inputs if each.categories]
    words = iter(constants([f"{each.name} {category}" for each in texts for category in each.categories]))
    return [(each, [f"CATEGORY_{next(words)}" for _ in each.categories]) for each in texts]


def category_text(read: Input, index: float) -> str:
    """The category at this index. For any other index, a text that is longer than all of them."""
    is_known = index in range(len(read.categories))
    return read.categories[int(index)] if is_known else f"?{max(read.categories, key=len)}?"


def filled(items: list[str], width: int) -> list[str]:
    lines = [f"{items[0]},"]
    for item in items[1:]:
        if len(lines[-1]) + len(item) + 2 > width:
            lines.append(f"{item},")
        else:
            lines[-1] += f" {item},"
    return lines
