"""A user's formulas, such as `P = Torque * Speed`, as features of the raw inputs."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace

from algorithms.base.errors import InputError
from algorithms.base.names import suggestion
from algorithms.base.phrases import counted
from algorithms.expressions import terms
from algorithms.expressions.features import Feature, Input
from algorithms.expressions.syntax import MOST_DEPTH, FormulaError, Syntax, TokenKind, head_of, parsed, spellings
from algorithms.expressions.terms import UnitTerm

MOST_FORMULAS = 200
CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e}
_OPERATORS = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide", ast.Pow: "power"}


@dataclass(frozen=True)
class Function:
    """A function that a formula may call. It takes so many `values`, or any number from two on if that is None."""

    values: int | None
    build: Callable[[Sequence[UnitTerm]], UnitTerm]


def _operation(name: str, values: int = 1) -> Function:
    return Function(values, lambda operands: terms.applied(name, operands))


def _joined(operation: str, operands: Sequence[UnitTerm]) -> UnitTerm:
    """By halves, which keeps the tree shallow."""
    if len(operands) == 1:
        return operands[0]
    half = (len(operands) + 1) // 2
    return terms.applied(operation, (_joined(operation, operands[:half]), _joined(operation, operands[half:])))


def _over(term: UnitTerm, number: float) -> UnitTerm:
    return terms.applied("divide", (term, UnitTerm.number(number)))


def _length(operands: Sequence[UnitTerm]) -> UnitTerm:
    squares = [terms.applied("power", (term, UnitTerm.number(2))) for term in operands]
    return terms.applied("sqrt", [_joined("add", squares)])


FUNCTIONS = {
    **{name: _operation(name) for name in ("abs", "sqrt", "exp", "ln", "log10")},
    "log": _operation("ln"),
    "log2": Function(1, lambda operands: _over(terms.applied("ln", operands), math.log(2))),
    "pow": _operation("power", 2),
    **{name: _operation(name) for name in ("sin", "cos", "tan", "asin", "acos", "atan")},
    "atan2": _operation("atan2", 2),
    "min": Function(None, lambda operands: _joined("min", operands)),
    "max": Function(None, lambda operands: _joined("max", operands)),
    "sum": Function(None, lambda operands: _joined("add", operands)),
    "mean": Function(None, lambda operands: _over(_joined("add", operands), len(operands))),
    "hypot": Function(None, _length),
}


@dataclass(frozen=True)
class Derived:
    """A formula that has been read. The feature's own formula reads raw inputs only."""

    text: str
    feature: Feature
    uses: frozenset[str]  # the inputs and the other formulas that it rests on
    notes: tuple[str, ...]  # on units that were converted


class Scope:
    """The names that a formula may use: the inputs but for those that hold `texts`, and each formula added."""

    def __init__(self, inputs: Sequence[Input], texts: Container[str]) -> None:
        self._units = {each.name: each.unit for each in inputs}
        self._texts = texts
        self._formulas: dict[str, tuple[UnitTerm, frozenset[str]]] = {}

    def add(self, text: str) -> Derived:
        """Read `NAME = EXPRESSION` or `NAME [UNIT] = EXPRESSION`. A wrong one raises `FormulaError`."""
        head = head_of(text)
        if head.name in self._units:
            raise FormulaError(f"There is a column “{head.name}” already. Choose another name.", text, 0, head.end - 1)
        if len(self._formulas) >= MOST_FORMULAS:
            raise FormulaError(f"A table may have {MOST_FORMULAS} formulas.", text, 0, len(text))
        syntax = parsed(text, head.end, spellings(self._units), FUNCTIONS)
        term = self._term(syntax, syntax.root, 1)
        if term.constant is not None:
            raise syntax.error("This reads no column, so it is the same in every row.", syntax.root)
        term = _located(syntax, syntax.root, lambda: terms.finished(term, head.unit))
        named = {token.value for token in syntax.owners if token.kind == TokenKind.column}
        uses = frozenset(named).union(*(self._formulas[name][1] for name in named & self._formulas.keys()))
        self._units[head.name] = unit = head.unit or ("" if term.is_guessed else str(term.unit or ""))
        self._formulas[head.name] = replace(term, notes=()), uses
        return Derived(text, Feature(head.name, unit, formula=term.expression), uses, term.notes)

    def _term(self, syntax: Syntax, node: ast.expr, depth: int) -> UnitTerm:
        if depth > MOST_DEPTH:
            raise syntax.error(f"A formula may be {MOST_DEPTH} steps deep. For a long sum, use sum(a, b, …).", node)

        def inner(*nodes: ast.expr) -> list[UnitTerm]:
            return [self._term(syntax, each, depth + 1) for each in nodes]

        match node:
            case ast.Name():
                return _located(syntax, node, lambda: self._value(syntax, node))
            case ast.Constant(int(exponent)):
                return UnitTerm.number(float(exponent))
            case ast.UnaryOp(ast.UAdd(), operand):
                return inner(operand)[0]
            case ast.UnaryOp(ast.USub(), operand):
                operation, operands = "multiply", [UnitTerm.number(-1.0), *inner(operand)]
            case ast.BinOp(left, operator, right):
                operation, operands = _OPERATORS[type(operator)], inner(left, right)
            case ast.Call(ast.Name() as name, values):
                function, operands = _function(syntax, name, len(values)), inner(*values)
                return _located(syntax, node, lambda: function.build(operands))
            case _:
                raise syntax.error("This is not arithmetic.", node)
        return _located(syntax, node, lambda: terms.applied(operation, operands))

    def _value(self, syntax: Syntax, node: ast.Name) -> UnitTerm:
        token = syntax.token(node)
        name = token.value
        if token.kind == TokenKind.number:
            return UnitTerm.number(float(name.replace("−", "-")))
        if name in self._formulas:
            return self._formulas[name][0]
        if name in self._texts:
            raise InputError(f"“{name}” holds text, and a formula needs numbers.")
        if name in self._units:
            return UnitTerm.reading(name, self._units[name])
        if token.kind == TokenKind.word and name in CONSTANTS:
            return UnitTerm.number(CONSTANTS[name])
        if token.kind == TokenKind.word and name in FUNCTIONS:
            raise InputError(f"{name} is a function, so write {name}(…).")
        raise InputError(f"The table has no column or earlier formula “{name}”. {suggestion(name, list(self._units))}")


def _function(syntax: Syntax, node: ast.Name, given: int) -> Function:
    name = syntax.token(node).value
    if (function := FUNCTIONS.get(name.lower())) is None:
        raise syntax.error(f"The list of functions has no “{name}”. {suggestion(name, list(FUNCTIONS))}", node)
    if given != (function.values or max(given, 2)):
        wanted = counted(function.values, "value") if function.values else "two values or more"
        raise syntax.error(f"{name} takes {wanted}, not {given}.", node)
    return function


def _located(syntax: Syntax, node: ast.expr, build: Callable[[], UnitTerm]) -> UnitTerm:
    try:
        return build()
    except InputError as error:
        raise syntax.error(str(error), node) from None
