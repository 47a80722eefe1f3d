"""What the emitters of source text share: brackets, indentation, and noting which tables and functions are used."""

from typing import ClassVar

from algorithms.policy import Reason
from workbench.export.codegen import tree
from workbench.export.codegen.literals import commented
from workbench.export.codegen.tree import Element, Named, Node, Operation, Program, Statement, Variable

# How tightly each operator binds. Any other operation is written as a call.
_BINDING = {"choose": 0, "or": 1, "and": 1, "not": 2, "+": 4, "-": 4, "*": 5, "/": 5, "//": 5, "%": 5, "negate": 5}
_BINDING |= dict.fromkeys(["<", "<=", ">", ">=", "==", "!="], 3)
_TIGHTEST = 9


class Emitter:
    spellings: ClassVar[dict[str, str]]  # of statements, and of operations that are not written 'a + b' or 'name(a, b)'
    library = ""  # what comes before the name of a mathematical function

    def __init__(self, program: Program, name: str) -> None:
        self.program, self.name = program, name
        self.outputs = {output.variable for output in program.outputs}
        self.constants: dict[str, Named] = {}
        self.functions: dict[str, str] = {}  # the text of each, after that of any that it calls
        self.used: set[str | Variable] = set()  # operations, variables and tables

    def files(self) -> dict[str, str]:
        raise NotImplementedError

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
            return self.text(node.array) + "".join(f"[{self.text(index)}]" for index in node.indices)
        if isinstance(node, Operation):
            text, own = self._operation(node), _BINDING.get(node.name, _TIGHTEST)
        else:
            if isinstance(node, Named):
                self.constants[node.name] = node
            text, own = self.atom(node), _BINDING["negate"] if node < 0 else _TIGHTEST
        return text if own >= binding else f"({text})"

    def _operation(self, node: Operation) -> str:
        self.used.add(name := node.name)
        if name not in _BINDING:
            operands = [self.text(operand) for operand in node.operands]
            return self.spellings.get(name, f"{self.library}{name}({', '.join(operands)})").format(*operands)
        bindings = [_TIGHTEST if name in ("not", "negate") else _BINDING[name] + 1] * len(node.operands)
        if _BINDING[name] > 3 and len(bindings) == 2:
            bindings[0] -= 1  # arithmetic runs from left to right
        return self.spellings.get(name, f"{{}} {name} {{}}").format(*map(self.text, node.operands, bindings))
