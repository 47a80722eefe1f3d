"""How names are spelled in a command's options, for the one who writes a command and the one who reads it."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Iterable

_PIECE = re.compile(r"\\[\\,:=\s]|.", re.DOTALL)  # a character, with its backslash if it is escaped


def flag(field: str, prefix: str = "") -> str:
    return f"--{prefix}{field}".replace("_", "-")


def escaped(name: str) -> str:
    return re.sub(r"[\\,:=]|^\s|\s\Z", r"\\\g<0>", name)


def joined(names: Iterable[str]) -> str:
    return ",".join(map(escaped, names))


def parts(text: str, mark: str) -> list[str]:
    """Cut at each mark that has no backslash before it. The parts keep their backslashes."""
    found = [""]
    for piece in _PIECE.findall(text):
        if piece == mark:
            found.append("")
        else:
            found[-1] += piece
    return found


def unescaped(part: str) -> str:
    """A name without its backslashes. Spaces at the ends count only if they are escaped."""
    pieces = _PIECE.findall(part.lstrip())
    while pieces and pieces[-1].isspace():
        pieces.pop()
    return "".join(piece[-1] for piece in pieces)


def names(text: str) -> list[str]:
    return [name for part in parts(text, ",") if (name := unescaped(part))]


def setting(value: object) -> str:
    """A method's or a generator's option, as --set takes it."""
    if isinstance(value, tuple | list):
        return joined(map(setting, value))
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    return "auto" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def option(field: str, value: str, prefix: str = "") -> list[str]:
    name = flag(field, prefix)
    return [f"{name}={value}"] if value.startswith("-") or not value else [name, value]


def read_option(field: str, value: object, prefix: str = "") -> list[str]:
    """The words that set one field of `ReadOptions`."""
    if value is None:
        return []
    if isinstance(value, bool):
        return [flag(field, prefix if value else f"no-{prefix}")]
    return option(field, setting(value), prefix)


def shell_line(words: Iterable[str]) -> str:
    return " ".join(map(quoted, words))


def quoted(word: str) -> str:
    """One argument, quoted for the Command Prompt on Windows and for a POSIX shell elsewhere."""
    if sys.platform != "win32":
        return shlex.quote(word)
    if re.fullmatch(r"[\w./\\:=+-]+", word):
        return word
    # Backslashes count double before a quote, and a per cent sign is safe only outside the quotes.
    stretches = (re.sub(r'(\\+)(?="|\Z)', r"\1\1", stretch).replace('"', '""') for stretch in word.split("%"))
    return "^%".join(f'"{stretch}"' if stretch else "" for stretch in stretches) or '""'
