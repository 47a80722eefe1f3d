"""Adding, changing and removing a formula, with all the other edits that name its column."""

from __future__ import annotations

from msgspec.structs import replace

from algorithms.base.errors import InputError
from algorithms.base.phrases import listed
from algorithms.expressions.formulas import FUNCTIONS
from algorithms.expressions.spelling import typed
from algorithms.expressions.syntax import Token, TokenKind, head_of, spellings, tokens
from workbench.data.dataset import Dataset
from workbench.data.edits import Edits


def formulas_by_name(edits: Edits) -> dict[str, str]:
    return {head_of(text).name: text for text in edits.formulas}


def with_formula(edits: Edits, raw: Dataset, text: str, old_name: str | None) -> Edits:
    """With a new formula, or with one in place of `old_name`. A change of name is made everywhere."""
    if old_name is None:
        return replace(edits, formulas=(*edits.formulas, text))
    name, limits, formulas = head_of(text).name, edits.limit_label, formulas_by_name(edits)
    for user, mentions in _mentions(edits, raw, old_name).items() if name != old_name else ():
        for token in reversed(mentions):
            formulas[user] = formulas[user][: token.start] + typed(name) + formulas[user][token.end :]
    new_names = {old_name: name}
    if limits and limits.column == old_name:
        limits = replace(limits, column=name, name=limits.label_name if name != old_name else limits.name)
    return replace(
        edits,
        formulas=tuple((formulas | {old_name: text}).values()),
        roles=tuple((new_names.get(column, column), role) for column, role in edits.roles),
        logarithms=tuple(new_names.get(column, column) for column in edits.logarithms),
        limit_label=limits,
    )


def without_formula(edits: Edits, raw: Dataset, name: str) -> Edits:
    if users := list(_mentions(edits, raw, name)):
        raise InputError(f"{name} is used by {listed(users)}. Change or remove that first.")
    if edits.limit_label and edits.limit_label.column == name:
        edits = edits.with_limit_label(None)
    return replace(
        edits,
        formulas=tuple(text for own, text in formulas_by_name(edits).items() if own != name),
        roles=tuple(pair for pair in edits.roles if pair[0] != name),
        logarithms=tuple(column for column in edits.logarithms if column != name),
    )


def _mentions(edits: Edits, raw: Dataset, name: str) -> dict[str, list[Token]]:
    """Where each formula that names this one does so."""
    units, found = {column.name: column.unit for column in raw.columns} | dict(edits.units), {}
    for own, text in formulas_by_name(edits).items():
        read = tokens(text, head_of(text).end, spellings(units), FUNCTIONS) if name in units else ()
        if mentions := [token for token in read if token.kind == TokenKind.column and token.value == name]:
            found[own] = mentions
        units[own] = ""
    return found
