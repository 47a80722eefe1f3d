"""Reading a formula's text into a syntax tree. It is never compiled or run.

Python's parser sees only brackets, operators and placeholders, so a column may have any name.
"""

from __future__ import annotations

import ast
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from algorithms.base.errors import InputError

MOST_CHARACTERS = 2_000
MOST_TOKENS = 400
MOST_DEPTH = 32

_QUOTED = re.compile(r'"(?:[^"]|"")*"|\'(?:[^\']|\'\')*\'|`[^`]*`|“[^”]*”|\[[^\]]*\]')
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?")
_WORD = re.compile(r"[^\W²³]+")
_SIGN = re.compile(r"\*\*|[-+*/^(),−–×·⋅÷²³]")
_PYTHON_SIGNS = {"^": "**", "−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "÷": "/", "²": "**2", "³": "**3"}
_HEAD = re.compile(rf"\s*(?:(?P<quoted>{_QUOTED.pattern})\s*|(?P<bare>[^=]*?))(?:\[(?P<unit>[^\[\]=]*)\]\s*)?=")
_SHOWN_AROUND = 40


class FormulaError(InputError):
    """A wrong formula. `reason` is about `text[start:end]`, and the message points there."""

    def __init__(self, reason: str, text: str, start: int, end: int) -> None:
        self.reason, self.text, self.start, self.end = reason, text, start, end
        first, last = max(start - _SHOWN_AROUND, 0), min(end, start + _SHOWN_AROUND)
        shown = "".join(each if each.isprintable() else " " for each in text[first : last + _SHOWN_AROUND])
        marks = " " * (start - first) + "^" * max(last - start, 1)
        super().__init__(f"At character {start + 1:,} of the formula: {reason}\n  {shown}\n  {marks}")


class TokenKind(Enum):
    """The kinds of word and symbol in a formula."""

    column = auto()
    word = auto()  # a function, a constant, or a name that no column has
    number = auto()
    sign = auto()


@dataclass(frozen=True)
class Token:
    """One word or symbol of a formula."""

    kind: TokenKind
    value: str
    start: int
    end: int


@dataclass(frozen=True)
class Head:
    """What stands before the equals sign. `unit` is None where none is stated."""

    name: str
    unit: str | None
    end: int


@dataclass(frozen=True)
class Syntax:
    """`root` holds only Name, Constant, UnaryOp, BinOp and Call nodes. Each Name stands for a token."""

    text: str
    root: ast.expr
    owners: tuple[Token, ...]  # of each character that the parser saw

    def token(self, node: ast.expr) -> Token:
        return self.owners[node.col_offset]

    def span(self, node: ast.expr) -> tuple[int, int]:
        return self.token(node).start, self.owners[(node.end_col_offset or 0) - 1].end

    def error(self, reason: str, node: ast.expr) -> FormulaError:
        return FormulaError(reason, self.text, *self.span(node))


def head_of(text: str) -> Head:
    if len(text) > MOST_CHARACTERS:
        raise FormulaError(f"A formula may have {MOST_CHARACTERS:,} characters.", text, MOST_CHARACTERS, len(text))
    match = _HEAD.match(text)
    name = match and (_unquoted(match["quoted"]) if match["quoted"] else match["bare"]).strip()
    if not match or not name or not name.isprintable():
        raise FormulaError("Begin with a name and an equals sign, as in P = Torque * Speed.", text, 0, 1)
    return Head(name, match["unit"] and match["unit"].strip(), match.end())


def parsed(text: str, start: int, names: Mapping[str, str], functions: Collection[str]) -> Syntax:
    """The expression from `start` on. `names` gives the column that each spelling means."""
    found = list(tokens(text, start, names, functions))
    if len(found) > MOST_TOKENS:
        reason = f"A formula may have {MOST_TOKENS} names, numbers and signs."
        raise FormulaError(reason, text, found[MOST_TOKENS].start, len(text))
    _check_order(text, found)
    _check_brackets(text, found)
    pieces = [(_PYTHON_SIGNS.get(t.value, t.value) if t.kind == TokenKind.sign else "x") + " " for t in found]
    owners = tuple(token for token, piece in zip(found, pieces, strict=True) for _ in piece)
    return Syntax(text, ast.parse("".join(pieces), mode="eval").body, owners)


def spellings(units: Mapping[str, str]) -> dict[str, str]:
    """The ways to write columns that have these units: by name, by heading, or with letters that look the same."""
    loose: dict[str, set[str]] = {}
    for name, unit in units.items():
        for spelling in (name, f"{name} [{unit}]", f"{name} ({unit})") if unit else (name,):
            alike = unicodedata.normalize("NFKC", spelling)
            for variant in (spelling, alike, alike.replace("μ", "µ")):
                loose.setdefault(variant, set()).add(name)
    return {spelling: meant.pop() for spelling, meant in loose.items() if len(meant) == 1} | {n: n for n in units}


def tokens(text: str, start: int, names: Mapping[str, str], functions: Collection[str]) -> Iterator[Token]:
    bare = [name for name in names if name in text and any(map(str.isalpha, name)) and not _NUMBER.fullmatch(name)]
    bare.sort(key=len, reverse=True)
    while (start := len(text) - len(text[start:].lstrip())) < len(text):
        token = _bare_name(text, start, bare, names, functions) or _other_token(text, start, names)
        yield token
        start = token.end


def _bare_name(
    text: str, start: int, bare: list[str], names: Mapping[str, str], functions: Collection[str]
) -> Token | None:
    """The longest name that stands here without quotes."""
    for name in bare:
        end = start + len(name)
        if not text.startswith(name, start) or (_WORD.match(name[-1]) and _WORD.match(text, end)):
            continue
        if name.lower() in functions and text[end:].lstrip().startswith("("):
            continue
        pieces = [piece.strip() for piece in _SIGN.split(name)]
        if len(pieces) > 1 and all(not p or p in names or p in functions or _NUMBER.fullmatch(p) for p in pieces):
            reason = f"“{name}” is both a column and arithmetic. Put the column or columns that you mean in quotes."
            raise FormulaError(reason, text, start, end)
        return Token(TokenKind.column, names[name], start, end)
    return None


def _other_token(text: str, start: int, names: Mapping[str, str]) -> Token:
    if match := _QUOTED.match(text, start):
        name = _unquoted(match[0])
        return Token(TokenKind.column, names.get(name, name), *match.span())
    for kind, pattern in ((TokenKind.number, _NUMBER), (TokenKind.sign, _SIGN), (TokenKind.word, _WORD)):
        if match := pattern.match(text, start):
            return Token(kind, match[0], *match.span())
    if text[start] in "\"'`“[":
        raise FormulaError("This quote or bracket is never closed.", text, start, start + 1)
    reason = f"“{text[start]}” has no meaning here. A formula has columns, numbers, + − * / ^ and functions."
    raise FormulaError(reason, text, start, start + 1)


def _unquoted(text: str) -> str:
    return text[1:-1].replace(text[0] * 2, text[0]) if text[0] in "\"'" else text[1:-1]


def _check_order(text: str, found: list[Token]) -> None:
    """Values and operators must take turns."""
    wants_value, before = True, None
    for token in found:
        sign = _PYTHON_SIGNS.get(token.value, token.value) if token.kind == TokenKind.sign else ""
        if wants_value and sign not in ("", "(", "+", "-"):
            raise FormulaError(f"A column or a number is missing before “{token.value}”.", text, token.start, token.end)
        if before and not wants_value and (not sign or (sign == "(" and before.kind != TokenKind.word)):
            if before.kind == TokenKind.word or (token.kind == TokenKind.word and before.kind == TokenKind.column):
                reason = f"There is no column “{text[before.start : token.end]}”, or an operator is missing in it."
                raise FormulaError(reason, text, before.start, token.end)
            raise FormulaError("An operator such as * is missing before this.", text, token.start, token.end)
        wants_value, before = sign not in ("", ")", "**2", "**3"), token
    if wants_value:
        raise FormulaError("A column or a number is missing at the end.", text, len(text), len(text))


def _check_brackets(text: str, found: list[Token]) -> None:
    opened: list[int] = []
    for place, token in enumerate(found):
        sign, reason = token.value if token.kind == TokenKind.sign else "", ""
        if sign == "(":
            opened.append(place)
            reason = f"Brackets may be {MOST_DEPTH} deep." * (len(opened) > MOST_DEPTH)
        elif sign == ")":
            reason = "This bracket was never opened." * (not opened)
            del opened[-1:]
        elif sign == "," and not (opened and opened[-1] and found[opened[-1] - 1].kind == TokenKind.word):
            reason = "A comma goes only between a function's values. Write decimals with a point."
        if reason:
            raise FormulaError(reason, text, token.start, token.end)
    if opened:
        raise FormulaError("This bracket is never closed.", text, found[opened[-1]].start, found[opened[-1]].end)
