"""A lowered rule: typed operations on numbers and arrays of fixed size, in bounded loops and small functions.

So that a PLC and a spreadsheet can run it too, every lowering keeps to these terms:
- The bounds of a loop never depend on a reading. An index may.
- Nothing divides by zero or leaves a function's domain. All operands may be worked out, so guard with `When`.
- Infinity may be a target's largest number, and a gap need not spread through arithmetic: ask `is_gap` first.
"""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from algorithms.base.errors import InputError
from algorithms.expressions.curves import Curve
from algorithms.expressions.features import Input
from algorithms.policy import Reason

Type = Enum("Type", "REAL INTEGER BOOLEAN")


class CannotHold(InputError):
    """A target cannot hold a rule. With `is_size`, a smaller rule would do."""

    def __init__(self, cause: str, is_size: bool = True) -> None:
        super().__init__(cause)
        self.is_size = is_size


class Named(int):
    """A whole number that the code calls by name. A `public` one belongs to the code's interface."""

    name: str
    public: bool

    def __new__(cls, value: int, name: str, public: bool = False) -> Named:
        named = super().__new__(cls, value)
        named.name, named.public = name, public
        return named


@dataclass(frozen=True)
class Variable:
    """A number, an array if it has a `shape`, or a constant table if it also has `values`, as nested lists."""

    name: str
    type: Type
    shape: tuple[int, ...] = ()
    read_only: bool = False  # a table, or a parameter that is given one
    values: Any = field(default=None, compare=False)
    comment: str = field(default="", compare=False)


@dataclass(frozen=True)
class Element:
    """One entry of an array, or with fewer indices than axes one of its rows."""

    array: Variable
    indices: tuple[Node, ...]


@dataclass(frozen=True)
class Operation:
    """`name` is a key of each emitter's spellings, or a function that C's and Python's math libraries share."""

    name: str
    operands: tuple[Node, ...]
    type: Type


Node = float | Variable | Element | Operation


@dataclass
class Declare:
    variable: Variable
    value: Node  # an array starts with zero in every entry


@dataclass
class Assign:
    place: Variable | Element
    value: Node


@dataclass
class Loop:
    counter: Variable
    start: Node
    stop: Node  # one past the last
    body: list[Statement]


@dataclass
class When:
    condition: Node
    body: list[Statement]
    otherwise: list[Statement]


@dataclass
class Function:
    """Numbers are passed by value and arrays by reference. Its one exit is at the end, so it can be inlined."""

    name: str = field(compare=False)
    comment: str
    parameters: list[Variable]
    changed: set[Variable]
    body: list[Statement]
    result: Node | None


@dataclass
class Invoke:
    """A call of a function, as a statement."""

    function: Function
    arguments: list[Node]
    result: Variable | None  # which this declares


Statement = Declare | Assign | Loop | When | Invoke | Reason | str  # a Reason ends the judging; text is a comment


@dataclass(frozen=True)
class Output:
    """A field of the result. A whole number is a class, and an array has an entry for each class."""

    variable: Variable
    otherwise: Any  # until it is set; NaN for none
    extra: bool = False  # Python gives it by name alone, so that the result unpacks as it always did


@dataclass(frozen=True)
class CheckRow:
    """A row of the self-test, and what the code must give for it."""

    values: list[float]  # NaN is a gap
    reason: Reason
    outputs: list[Any]  # for each of the program's


@dataclass(frozen=True, kw_only=True)
class Program:
    """All that an emitter needs. `body` reads `values`, which has an entry for each input, and sets the outputs."""

    about: list[str]  # paragraphs for the top of the file; the first is the rule in words
    verb: str  # the name of the entry point
    inputs: tuple[Input, ...]
    optional: int = 0  # how many of them, at the end, a caller may leave out
    curves: tuple[Curve, ...] = ()  # among them
    values: Variable
    outputs: list[Output]
    reasons: tuple[Reason, ...]
    tables: list[Variable]
    body: list[Statement]
    checks: list[CheckRow]
    tolerance: float
    classes: tuple[object, ...] = ()
    target: Input | None = None
    stores_rows: bool = False
    offsets: dict[int, float] = field(default_factory=dict)  # that the caller subtracts, by the input's place
    remarks: tuple[str, ...] = ()  # on this target's accuracy and size

    @property
    def needed(self) -> tuple[Input, ...]:
        return self.inputs[: len(self.inputs) - self.optional]


def type_of(node: Node) -> Type:
    if isinstance(node, float | int):
        return Type.BOOLEAN if isinstance(node, bool) else Type.INTEGER if isinstance(node, int) else Type.REAL
    return node.array.type if isinstance(node, Element) else node.type


def numbered(name: str, taken: Container[str]) -> Iterator[str]:
    """name, name_2, name_3 and so on, without those that are taken."""
    return (each for each in itertools.chain([name], (f"{name}_{i}" for i in itertools.count(2))) if each not in taken)
