"""Writes each function of a program into the place of its call, for targets that cannot pass arrays."""

from dataclasses import replace

from workbench.export.codegen import tree
from workbench.export.codegen.tree import Element, Node, Operation, Program, Statement, Variable

Scope = dict[Variable, Node]  # what each variable of one call stands for


class Inlined:
    """A program's body with no calls left in it. `variables` are all that it declares, each with its own name."""

    def __init__(self, program: Program) -> None:
        self._homes: dict[tuple[Variable, int], Variable] = {}
        self._names = {program.values.name, *(output.variable.name for output in program.outputs)}
        self.body = self._block(program.body, {}, 0)
        self.variables = list(self._homes.values())

    def _block(self, statements: list[Statement], scope: Scope, depth: int) -> list[Statement]:
        return [made for statement in statements for made in self._statement(statement, scope, depth)]

    def _statement(self, statement: Statement, scope: Scope, depth: int) -> list[Statement]:
        match statement:
            case tree.Declare(variable, value):
                value = _resolved(value, scope)
                return [tree.Declare(self._home(variable, scope, depth), value)]
            case tree.Assign(place, value):
                target = _resolved(place, scope)
                assert isinstance(target, Variable | Element)
                return [tree.Assign(target, _resolved(value, scope))]
            case tree.Loop(counter, start, stop, body):
                bounds = _resolved(start, scope), _resolved(stop, scope)
                return [tree.Loop(self._home(counter, scope, depth), *bounds, self._block(body, scope, depth))]
            case tree.When(condition, body, otherwise):
                test = _resolved(condition, scope)
                return [tree.When(test, self._block(body, scope, depth), self._block(otherwise, scope, depth))]
            case tree.Invoke():
                return self._call(statement, scope, depth)
        return [statement]

    def _call(self, call: tree.Invoke, scope: Scope, depth: int) -> list[Statement]:
        function, inner = call.function, Scope()
        made: list[Statement] = [function.comment] if function.comment else []
        for parameter, argument in zip(function.parameters, call.arguments, strict=True):
            inner[parameter] = given = _resolved(argument, scope)
            if not parameter.shape and (parameter in function.changed or isinstance(given, Element | Operation)):
                made.append(tree.Declare(self._home(parameter, inner, depth + 1), given))
        made += self._block(function.body, inner, depth + 1)
        if call.result and function.result is not None:
            made.append(tree.Declare(self._home(call.result, scope, depth), _resolved(function.result, inner)))
        return made

    def _home(self, variable: Variable, scope: Scope, depth: int) -> Variable:
        """Calls at one depth never overlap, so they share their variables."""
        if (variable, depth) not in self._homes:
            name = next(tree.numbered(variable.name, self._names))
            self._names.add(name)
            self._homes[variable, depth] = replace(variable, name=name)
        scope[variable] = home = self._homes[variable, depth]
        return home


def _resolved(node: Node, scope: Scope) -> Node:
    if isinstance(node, Operation):
        return replace(node, operands=tuple(_resolved(operand, scope) for operand in node.operands))
    if isinstance(node, Element):
        array, indices = scope.get(node.array, node.array), tuple(_resolved(index, scope) for index in node.indices)
        if isinstance(array, Element):
            return Element(array.array, array.indices + indices)
        assert isinstance(array, Variable)
        return Element(array, indices)
    return scope.get(node, node) if isinstance(node, Variable) else node
