"""A program as one list of steps, with no loops, branches or changing variables.

A workbook writes the steps as formulas, and NumPy runs them on many rows at once, in either precision.
"""

import functools
import operator
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.policy import Reason
from workbench.export.codegen import tree
from workbench.export.codegen.inlining import Inlined
from workbench.export.codegen.tree import CannotHold, Element, Node, Operation, Program, Statement, Type, Variable

# Any other operation is NumPy's function of that name.
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "//": np.floor_divide, "%": np.mod,
    "<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal, "==": np.equal, "!=": np.not_equal,
    "and": np.logical_and, "or": np.logical_or, "not": np.logical_not, "negate": np.negative, "choose": np.where,
    "min": np.fmin, "max": np.fmax, "is_finite": np.isfinite, "is_gap": np.isnan, "real": np.float64,
    "integer": np.int64, "pick": lambda index, *items: np.select([index == i for i in range(len(items))], items),
    "stop": lambda earlier, test, reason: np.where(earlier, earlier, test * reason),
}  # fmt: skip


def _arithmetic(name: str) -> Callable[..., Any]:
    return _ARITHMETIC.get(name) or getattr(np, name)


class Unrolled:
    """Each step is one operation on numbers, inputs, entries of tables and earlier steps.

    Two operations are new: pick(index, items...), and stop(the reason so far, a test, the reason if it holds).
    """

    def __init__(self, program: Program, most_operations: int) -> None:
        self.program, self._most = program, most_operations
        self.steps: dict[Variable, Operation | Element] = {}
        self.labels: dict[Variable, str] = {}  # the variable that first held a step
        self.stopped: dict[Variable, Node] = {}  # the reason so far: unless it is 0, the step does not matter
        self.counts = Counter[str]()  # of the operations on reals, as if every branch were taken
        self.reason: Node = 0
        self._made: dict[Operation | Element, Variable] = {}
        self._outputs = [output.variable for output in program.outputs]
        self._state: dict[Variable, Any] = {o.variable: _copied(o.otherwise) for o in program.outputs}
        self._branches: dict[Variable, Node] = {}  # in which each variable was declared
        self._work, self._has_ended = 0, False
        self._run(Inlined(program).body, True)
        self.outputs: list[list[Node]] = [self._state[v] if v.shape else [self._state[v]] for v in self._outputs]
        self.uses = Counter[Node]([self.reason, *(node for output in self.outputs for node in output)])
        for step in reversed(list(self.steps)):
            if self.uses[step]:
                self.uses.update(operands_of(self.steps[step]))
            else:
                del self.steps[step]

    @np.errstate(all="ignore")
    def run(self, rows: Floats, real: type[np.floating[Any]]) -> tuple[Floats, list[Floats]]:
        """The reasons, and each output as entries × rows, for rows × inputs."""
        columns, known, uses = np.array(rows.T, real, order="C"), dict[Variable, Any](), self.uses.copy()
        tables = {t: np.array(t.values, real if t.type is Type.REAL else int) for t in self.program.tables}

        def value(node: Node) -> Any:
            if isinstance(node, Variable):
                uses[node] -= 1
                return known[node] if uses[node] else known.pop(node)
            if isinstance(node, Element):
                array = tables.get(node.array, columns)
                return array[
                    tuple(np.clip(value(i), 0, n - 1) for i, n in zip(node.indices, array.shape, strict=False))
                ]
            if isinstance(node, Operation):
                found = _arithmetic(node.name)(*map(value, node.operands))
                return np.asarray(found, real) if node.type is Type.REAL else found
            return real(node) if isinstance(node, float) else node

        def whole(node: Node) -> Floats:
            return np.broadcast_to(value(node), len(rows)).astype(float)

        for step, node in self.steps.items():
            known[step] = value(node)
        return whole(self.reason), [np.array(list(map(whole, output))) for output in self.outputs]

    def _run(self, statements: list[Statement], live: Node) -> None:
        """`live` says whether the branch is taken."""
        for statement in statements:
            if live is False or self._has_ended:
                return
            match statement:
                case tree.Declare(variable, node):
                    self._branches[variable] = live
                    first = self._labelled(self._value(node), variable, [])
                    self._state[variable] = np.full(variable.shape, first, object).tolist()
                case tree.Assign(place, node):
                    self._assign(place, self._value(node), live)
                case tree.Loop(counter, start, stop, body):
                    for count in range(self._value(start), self._value(stop)):
                        self._state[counter] = count
                        self._run(body, live)
                case tree.When(condition, body, otherwise):
                    test = self._value(condition)
                    self._run(body, self._test("and", live, test))
                    self._run(otherwise, otherwise != [] and self._test("and", live, self._test("not", test)))
                case Reason():
                    self.reason = self._operate("stop", Type.INTEGER, self.reason, live, int(statement))
                    self._has_ended = live is True

    def _assign(self, place: Variable | Element, new: Node, live: Node) -> None:
        root, indices = (
            (place.array, list(map(self._value, place.indices))) if isinstance(place, Element) else (place, [])
        )
        if self._branches.get(root) == live:
            live = True
        elif root in self._outputs:
            is_going = self._test("==", self.reason, 0)
            live = is_going if live is True else self._test("choose", is_going, live, False)

        def store(holder: Any, key: Any, rest: list[Node], live: Node) -> None:
            if not rest:
                holder[key] = self._labelled(self._operate("choose", root.type, live, new, holder[key]), root, indices)
                if root in self._outputs and live is not True and holder[key] in self.stopped:
                    self.stopped[holder[key]] = 0  # an output matters even in a row that has stopped
            elif isinstance(rest[0], int):
                store(holder[key], rest[0], rest[1:], live)
            else:
                for i in range(len(holder[key])):
                    store(holder[key], i, rest[1:], self._test("and", live, self._test("==", rest[0], i)))

        store(self._state, root, indices, live)

    def _value(self, node: Node) -> Any:
        if isinstance(node, Operation):
            operands = list(map(self._value, node.operands))
            self.counts[node.name] += Type.REAL in map(tree.type_of, node.operands)
            return self._operate(node.name, node.type, *operands)
        if not isinstance(node, Element):
            return self._state[node] if isinstance(node, Variable) else node
        array, indices = node.array, tuple(map(self._value, node.indices))
        if array in self._state:
            return self._picked(self._state[array], indices, array.type)
        if not all(isinstance(index, int) for index in indices):
            return self._step(Element(array, indices), array.type)
        is_structure = array.values is not None and array.type is not Type.REAL  # such as the bounds of a loop
        return functools.reduce(operator.getitem, indices, array.values) if is_structure else Element(array, indices)

    def _picked(self, held: Any, indices: tuple[Node, ...], kind: Type) -> Any:
        if not indices:
            return held
        if isinstance(indices[0], int):
            return self._picked(held[indices[0]], indices[1:], kind)
        return self._operate("pick", kind, indices[0], *(self._picked(item, indices[1:], kind) for item in held))

    def _test(self, name: str, *operands: Node) -> Node:
        return self._operate(name, Type.BOOLEAN, *operands)

    def _operate(self, name: str, kind: Type, *operands: Node) -> Node:
        """Whatever is known already is worked out here."""
        self._work += len(operands) // 2
        if self._work > self._most:
            raise CannotHold(f"it takes more than {self._most:,} operations")
        if all(isinstance(operand, int | float) for operand in operands):
            with np.errstate(all="ignore"):
                known: Node = np.asarray(_arithmetic(name)(*operands)).item()
            return known
        match name, operands:
            case "choose", (bool(test), yes, no):
                return yes if test else no
            case "and" | "or", (bool(flag), other) | (other, bool(flag)):
                return other if flag == (name == "and") else flag
            case ("+", (0, other)) | ("+" | "-", (other, 0)) | ("stop", (other, False, _)):
                return other
        return self._step(Operation(name, operands, kind), kind)

    def _step(self, node: Operation | Element, kind: Type) -> Variable:
        if node not in self._made:
            self._made[node] = step = Variable(str(len(self.steps)), kind)
            self.steps[step], self.stopped[step] = node, self.reason
        return self._made[node]

    def _labelled(self, node: Node, variable: Variable, indices: list[Node]) -> Node:
        if isinstance(node, Variable):
            self.labels.setdefault(node, variable.name + "".join(f"[{i:d}]" for i in indices if isinstance(i, int)))
        return node


def operands_of(node: Operation | Element) -> Iterator[Variable]:
    """The earlier steps that a step reads."""
    parts = node.operands if isinstance(node, Operation) else node.indices
    return (part for part in parts if isinstance(part, Variable))


def _copied(value: Any) -> Any:
    return list(value) if isinstance(value, list) else value
