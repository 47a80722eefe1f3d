"""Writes the tree of operations from ordinary-looking arithmetic. rulefile/forms/linear.py is a short example."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

from algorithms.policy import Reason
from workbench.export.codegen import tree
from workbench.export.codegen.tree import Element, Node, Operation, Statement, Type, Variable, type_of

P = ParamSpec("P")
R = TypeVar("R")
_TESTS = {"<", "<=", ">", ">=", "==", "!=", "and", "or", "not", "is_finite", "is_gap"}
_KEEP_INTEGERS = {"+", "-", "*", "//", "%", "negate", "min", "max", "abs", "choose", *_TESTS}
_IDLE = {"+": 0, "-": 0, "*": 1, "/": 1}  # right operands that change nothing


def apply(name: str, *operands: Operand) -> Value:
    """Such as apply("log", x), or apply("choose", test, a, b). Whole numbers become reals where they meet one."""
    nodes = [_node(operand) for operand in operands]
    if name not in _KEEP_INTEGERS or Type.REAL in map(type_of, nodes):
        nodes = [_converted(node, Type.REAL) for node in nodes]
    if name in _IDLE and isinstance(last := nodes[1], float | int):
        if last == _IDLE[name]:
            return Value(nodes[0])
        if last < 0 and name in "+-":
            name, nodes[1] = "-" if name == "+" else "+", -last
    kind = Type.BOOLEAN if name in _TESTS else Type.INTEGER if name == "integer" else type_of(nodes[-1])
    return Value(Operation(name, tuple(nodes), kind))


def _operator(name: str) -> Callable[[Value, Operand], Value]:
    return lambda left, right: apply(name, left, right)


def _reflected(name: str) -> Callable[[Value, Operand], Value]:
    return lambda right, left: apply(name, left, right)


class Value:
    """A number or an array in the generated code. Tests combine with &, | and ~. Assign with `set`, += or [...] =."""

    __array_ufunc__ = None  # so that NumPy's numbers leave the arithmetic to this class
    __add__, __sub__, __mul__, __truediv__ = _operator("+"), _operator("-"), _operator("*"), _operator("/")
    __radd__, __rsub__, __rmul__, __rtruediv__ = _reflected("+"), _reflected("-"), _reflected("*"), _reflected("/")
    __lt__, __le__, __gt__, __ge__ = _operator("<"), _operator("<="), _operator(">"), _operator(">=")
    __floordiv__, __mod__, __and__, __or__ = _operator("//"), _operator("%"), _operator("and"), _operator("or")
    equals, differs = _operator("=="), _operator("!=")

    def __init__(self, node: Node, code: Builder | None = None) -> None:
        self.node, self._code = node, code
        self.root = node.array if isinstance(node, Element) else node
        self._indices = node.indices if isinstance(node, Element) else ()
        self.shape = self.root.shape[len(self._indices) :] if isinstance(self.root, Variable) else ()
        self.size, self.is_computed = self.shape[0] if self.shape else 0, isinstance(node, Operation)

    def __neg__(self) -> Value:
        return apply("negate", self)

    def __invert__(self) -> Value:
        return apply("not", self)

    def __bool__(self) -> bool:
        raise TypeError("a value is known only when the code runs: use `when`, & or |")

    def __getitem__(self, index: Operand) -> Value:
        assert isinstance(self.root, Variable) and self.shape
        return Value(Element(self.root, (*self._indices, _node(index))), self._code)

    def __setitem__(self, index: Operand, value: Operand) -> None:
        self[index].set(value)

    def __iadd__(self, value: Operand) -> Value:
        self.set(self + value)
        return self

    def set(self, value: Operand) -> None:
        assert self._code and isinstance(self.node, Variable | Element) and not self.shape
        if _node(value) != self.node:
            self._code.add(tree.Assign(self.node, _converted(_node(value), type_of(self.node))), changes=[self])


Operand = Value | float


class Builder:
    """Collects statements in the order in which they are written. A name that is taken gets a number."""

    def __init__(self) -> None:
        self.body: list[Statement] = []
        self._visible = {"values", "result"}
        self._names = set(self._visible)  # of everything, so that no variable hides a table or a function
        self.globals: dict[str, Any] = {}  # tables and functions
        self._changed: set[Any] = set()
        self._in_function = False
        self.stores_rows = False  # a form sets it if its tables are training rows

    def add(self, statement: Statement, changes: list[Value] | None = None) -> None:
        """Text is a comment, and may hold users' names."""
        self.body.append(statement)
        self._changed.update(value.root for value in changes or ())

    def table(self, name: str, values: Any, comment: str = "") -> Value:
        """Constants of one type, in an array or nested lists. A table that nothing reads is left out of the code."""
        entries = np.array(values, object)
        assert entries.size and entries.ndim
        kind, listed = type_of(_node(entries.flat[0])), entries.tolist()
        name = self._global_name(name, lambda old: isinstance(old, Variable) and old.values == listed)
        return Value(self.globals.setdefault(name, Variable(name, kind, entries.shape, True, listed, comment)))

    def let(self, name: str, value: Operand) -> Value:
        """A new variable of the value's type: write 0.0 for a real."""
        variable = self._local(name, type_of(_node(value)))
        self.add(tree.Declare(variable, _node(value)))
        return Value(variable, self)

    def array(self, name: str, *shape: int, type: Type = Type.REAL) -> Value:
        """A new array of zeros, on the stack."""
        variable = self._local(name, type, shape)
        self.add(tree.Declare(variable, {Type.REAL: 0.0, Type.INTEGER: 0, Type.BOOLEAN: False}[type]))
        return Value(variable, self)

    @contextmanager
    def loop(self, name: str, stop: Operand, start: Operand = 0) -> Iterator[Value]:
        body: list[Statement] = []
        with self._block(body):
            counter = self._local(name, Type.INTEGER)
            yield Value(counter)
        self.add(tree.Loop(counter, _node(start), _node(stop), body))

    def when(self, condition: Value) -> AbstractContextManager[None]:
        self.add(branch := tree.When(condition.node, [], []))
        return self._block(branch.body)

    def otherwise(self) -> AbstractContextManager[None]:
        """Straight after a `when`."""
        return self._block(cast(tree.When, self.body[-1]).otherwise)

    def refuse(self, reason: Reason, condition: Value) -> None:
        """Stop with this reason if the condition holds. Outputs keep what they have been set to."""
        assert not self._in_function, "a function has one exit: return a flag, and refuse outside"
        self.add(tree.When(condition.node, [reason], []))

    def sum(self, name: str, stop: Operand, term: Callable[[Value], Operand], start: Operand = 0) -> Value:
        """A variable that holds Σ term(i). The counter is named after the parameter of `term`."""
        total = self.let(name, 0.0)
        with self.loop(term.__code__.co_varnames[0], stop, start) as i:
            total += term(i)
        return total

    def invoke(self, lower: Callable[..., Any], arguments: dict[str, Any], name: str, result: str) -> Value | None:
        """Lower a function once, and add a call of it. The decorator `function` calls this."""
        passed = {key: value for key, value in arguments.items() if isinstance(value, Value)}
        body: list[Statement] = []
        with self._block(body):
            outer, self._visible, self._changed = (self._changed, self._in_function), {"result"}, set()
            parameters, self._in_function = {key: self._parameter(key, value) for key, value in passed.items()}, True
            answer = lower(**arguments | {key: Value(variable, self) for key, variable in parameters.items()})
            changed, (self._changed, self._in_function) = self._changed & {*parameters.values()}, outer
        returned = None if answer is None else _node(answer)
        made = tree.Function(name, inspect.getdoc(lower) or "", list(parameters.values()), changed, body, returned)
        made.name = self._global_name(name, lambda old: old == made)
        variable = None if returned is None else self._local(result, type_of(returned))
        call = tree.Invoke(self.globals.setdefault(made.name, made), [v.node for v in passed.values()], variable)
        self.add(call, [value for key, value in passed.items() if value.shape and parameters[key] in changed])
        return None if variable is None else Value(variable, self)

    def _parameter(self, name: str, value: Value) -> Variable:
        read_only = bool(value.shape) and isinstance(value.root, Variable) and value.root.read_only
        self._visible.add(name := next(tree.numbered(name, {*self._visible, *self.globals})))
        self._names.add(name)
        return Variable(name, type_of(value.node), value.shape, read_only)

    def _local(self, name: str, type: Type, shape: tuple[int, ...] = ()) -> Variable:
        self._visible.add(name := next(tree.numbered(name, {*self._visible, *self.globals})))
        self._names.add(name)
        return Variable(name, type, shape)

    def _global_name(self, name: str, is_same: Callable[[Any], bool]) -> str:
        return next(tree.numbered(name, self._names | {key for key, old in self.globals.items() if not is_same(old)}))

    @contextmanager
    def _block(self, body: list[Statement]) -> Iterator[None]:
        outer, self.body, self._visible = (self.body, self._visible), body, set(self._visible)
        yield
        self.body, self._visible = outer


def function(name: str, result: str = "value") -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Makes a lowering a function of the generated code, with its docstring as the comment.

    Arguments that are a `Value` become parameters; the rest, which include `code`, only shape the body.
    What it returns arrives in a new variable called `result`.
    """

    def decorate(lower: Callable[P, R]) -> Callable[P, R]:
        @functools.wraps(lower)
        def call(*args: P.args, **kwargs: P.kwargs) -> Any:
            arguments = inspect.signature(lower).bind(*args, **kwargs).arguments
            return arguments["code"].invoke(lower, arguments, name, result)

        return call

    return decorate


def _node(operand: Operand) -> Node:
    plain: Node = operand.item() if isinstance(operand, np.generic) else operand  # type: ignore[assignment]
    return operand.node if isinstance(operand, Value) else plain


def _converted(node: Node, wanted: Type) -> Node:
    if (type_of(node), wanted) != (Type.INTEGER, Type.REAL):
        return node
    return float(node) if isinstance(node, int) else Operation("real", (node,), Type.REAL)
