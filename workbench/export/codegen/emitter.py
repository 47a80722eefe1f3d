"""What the emitters of source text share: brackets, indentation, and noting which tables and functions are used."""

import math
from collections.abc import Callable
from typing import ClassVar

from algorithms.policy import Reason
from workbench.export.codegen import tree
from workbench.export.codegen.builder import Value, apply
from workbench.export.codegen.literals import commented
from workbench.export.codegen.tree import Element, Named, Node, Operation, Program, Statement, Variable

# How tightly each operator binds. Any other operation is written as a call.
_BINDING = {"choose": 0, "or": 1, "and": 1, "not": 2, "+": 4, "-": 4, "*": 5, "/": 5, "//": 5, "%": 5, "negate": 5}
_BINDING |= dict.fromkeys(["<", "<=", ">", ">=", "==", "!="], 3)
_TIGHTEST = 9

BEYOND, GAP = 1e300, 2e300  # stand for infinity and NaN where there are none


def _angle(rise: Value, run: Value) -> Value:
    """By the half angle, which needs no case for a run of zero."""
    angle = 2.0 * apply("atan", rise / (apply("sqrt", rise * rise + run * run) + apply("abs", run)))
    return apply("choose", run < 0, apply("choose", rise < 0, -math.pi, math.pi) - angle, angle)


def _floor(x: Value) -> Value:
    whole = apply("integer", apply("max", -2e9, apply("min", x, 2e9))) * 1.0
    return apply("choose", apply("abs", x) > 2e9, x, apply("choose", whole > x, whole - 1.0, whole))


# What stands in for an operation that a target lacks.
_SUBSTITUTES: dict[str, Callable[..., Value]] = {
    "log1p": lambda x: apply("log", 1.0 + x),
    "asinh": lambda x: apply("choose", x < 0, -1.0, 1.0) * apply("log", apply("abs", x) + apply("sqrt", x * x + 1.0)),
    "atan2": _angle,
    "floor": _floor,
    "is_finite": lambda x: apply("abs", x) < BEYOND,
    "is_gap": lambda x: x > BEYOND,
}


class Emitter:
    """Writes a program as text. A subclass gives one language's spellings, and puts its files together."""

    spellings: ClassVar[dict[str, str]]  # of statements, and of operations that are not written 'a + b' or 'name(a, b)'
    library = "{}"  # the name of a mathematical function
    lacks: ClassVar[tuple[str, ...]] = ()
    calls: ClassVar[tuple[str, ...]] = ()  # operators that it writes as calls

    def __init__(self, program: Program, name: str) -> None:
        self.program, self.name = program, name
        self.outputs = {output.variable for output in program.outputs}
        self.constants: dict[str, Named] = {}
        self.functions: dict[str, str] = {}  # the text of each, after that of any that it calls
        self.used: set[str | Variable] = set()  # operations, variables and tables

    def files(self) -> dict[str, str | bytes]:
        raise NotImplementedError

    def example(self) -> str:
        """A few lines that show how to use the files."""
        raise NotImplementedError

    def preview(self) -> str:
        """What a file that is not text holds."""
        return ""

    def atom(self, node: float | Variable | Reason) -> str:
        raise NotImplementedError

    def declaration(self, variable: Variable, value: str) -> str:
        raise NotImplementedError

    def definition(self, function: tree.Function, body: list[str]) -> str:
        raise NotImplementedError

    def tables(self) -> list[Variable]:
        return [table for table in self.program.tables if table in self.used]

    def block(self, statements: list[Statement]) -> list[str]:
        return [f"    {line}" for statement in statements for line in self.statement(statement) if line]

    def statement(self, statement: Statement) -> list[str]:
        spelt, text = self.spellings, self.text
        match statement:
            case tree.Declare(variable, value):
                line = self.declaration(variable, text(value))
            case tree.Assign(place, Operation("+" | "-" as sign, (left, right))) if left == place and "+=" in spelt:
                line = spelt["+="].format(text(place), sign, text(right))
            case tree.Assign(place, value):
                line = spelt["assign"].format(text(place), text(value))
            case tree.Invoke(function, arguments, result):
                end = [] if function.result is None else [f"    return {text(function.result)}{spelt['end']}"]
                self.functions.setdefault(function.name, self.definition(function, self.block(function.body) + end))
                line = spelt["call"].format(function.name, ", ".join(map(text, arguments)))
                line = self.declaration(result, line) if result else line
            case Reason():
                line = f"return {self.atom(statement)}"
            case tree.Loop(counter, start, stop, body):
                head = spelt["loop"].format(text(counter), text(start), text(stop, 4))
                return [head, *self.block(body), spelt["end loop"]]
            case tree.When(condition, body, otherwise):
                rest = [spelt["otherwise"], *self.block(otherwise)] if otherwise else []
                return [spelt["when"].format(text(condition)), *self.block(body), *rest, spelt["end when"]]
            case str():
                return [spelt["comment"].format(commented(statement))]
        return [line + spelt["end"]]

    def text(self, node: Node, binding: int = 0) -> str:
        """In brackets unless it binds at least as tightly as `binding`."""
        if isinstance(node, Variable):
            self.used.add(node)
            return self.atom(node)
        if isinstance(node, Element):
            return self.element(node)
        if isinstance(node, Operation):
            if node.name in self.lacks:
                return self.text(_SUBSTITUTES[node.name](*map(Value, node.operands)).node, binding)
            text = self.operation(node)
            own = _TIGHTEST if node.name in self.calls else _BINDING.get(node.name, _TIGHTEST)
        else:
            if isinstance(node, Named):
                self.constants[node.name] = node
            text, own = self.atom(node), _BINDING["negate"] if node < 0 else _TIGHTEST
        return text if own >= binding else f"({text})"

    def element(self, node: Element) -> str:
        return self.text(node.array) + "".join(f"[{self.text(index)}]" for index in node.indices)

    def function(self, name: str) -> str:
        return self.library.format(name)

    def operation(self, node: Operation) -> str:
        self.used.add(name := node.name)
        if name not in _BINDING or name in self.calls:
            operands = [self.text(operand) for operand in node.operands]
            return self.spellings.get(name, f"{self.function(name)}({', '.join(operands)})").format(*operands)
        bindings = [_TIGHTEST if name in ("not", "negate") else _BINDING[name] + 1] * len(node.operands)
        if _BINDING[name] > 3 and len(bindings) == 2:
            bindings[0] -= 1  # arithmetic runs from left to right
        return self.spellings.get(name, f"{{}} {name} {{}}").format(*map(self.text, node.operands, bindings))
