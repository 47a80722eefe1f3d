"""A rule as one row of spreadsheet formulas. '#' stands for the row's number."""

import math
from dataclasses import replace
from typing import ClassVar

from xlsxwriter.utility import xl_col_to_name, xl_range_abs, xl_rowcol_to_cell

from algorithms.policy import Reason
from algorithms.rules.base import OVERLOAD
from workbench.export.codegen import literals
from workbench.export.codegen.emitter import BEYOND, GAP, Emitter
from workbench.export.codegen.literals import heading
from workbench.export.codegen.tree import CannotHold, Element, Node, Operation, Program, Type, Variable
from workbench.export.codegen.unrolling import Unrolled, operands_of

MOST_OPERATIONS = 60_000
MOST_COLUMNS, MOST_CHOICES = 16_384, 254  # Excel's own limits
LARGEST_CELL = 24  # operations in one formula: well within Excel's limits on length and nesting
CONSTANTS = "Constants"  # the sheet that holds the tables
_OVER, _UNDER = ("OVER", "OL", "OVLD", "OVERLOAD", "INF"), ("UNDER", "-OVER", "-OL", "-OVLD", "-INF")
_SCPI_NAN = 9.91e37


class RowFormulas(Emitter):
    """The formulas of one row. The readings stand first, and the `workings` (heading, formula) from column `first`."""

    lacks = ("log1p", "is_gap")
    calls = ("choose", "and", "or", "not", "//", "%")
    # A power is never written with ^, which Excel binds more loosely than a minus sign.
    spellings: ClassVar = {
        "choose": "IF({}, {}, {})", "negate": "-{}", "==": "{} = {}", "!=": "{} <> {}", "//": "QUOTIENT({}, {})",
        "%": "MOD({}, {})", "real": "({})", "integer": "TRUNC({})", "floor": "INT({})", "log": "LN({})",
        "pow": "POWER({}, {})", "atan2": "ATAN2({1}, {0})", "is_finite": "IFERROR(ABS({}) < 1E+300, FALSE)",
        "stop": "IF({0} > 0, {0}, IF(IFERROR({1}, TRUE), {2}, 0))",  # an overflow never lets a row through
    }  # fmt: skip

    def __init__(self, program: Program, first: int) -> None:
        super().__init__(program, "")
        self.workings: list[tuple[str, str]] = []
        self.places: dict[Variable, int] = {}  # the row of each table on its sheet, below a row for its name
        self._first, self._next_row = first, 0
        self._readings = [self._column(each.name, self._reading(j)) for j, each in enumerate(program.inputs)]
        self._cells: dict[Variable, str] = {}
        self._inlined: dict[Node, tuple[Node, int]] = {}  # steps without a cell, and how many operations each holds
        unrolled = Unrolled(program, MOST_OPERATIONS)
        for step, node in unrolled.steps.items():
            self._place(step, node, unrolled)
        reason = self.text(unrolled.reason)
        texts = self.texts("reason_texts", [each.text for each in Reason], "Why there is no result, from reason 0 on.")
        self.reason = f'IF({reason} = 0, "", INDEX({texts}, {reason} + 1))'
        self.results = [[self._result(node) for node in output] for output in unrolled.outputs]

    def texts(self, name: str, values: list[object], comment: str) -> str:
        """The range of a new table of users' texts, which therefore stand in no formula."""
        return self._range(Variable(name, Type.INTEGER, (len(values),), True, values, comment))

    def _reading(self, j: int) -> str:
        """A cell as a number, with the codes for over range, under range and a gap."""
        cell, beyond, gap = f"${xl_col_to_name(j)}#", self.atom(BEYOND), self.atom(GAP)

        if names := self.program.inputs[j].categories:
            return f'IF(TRIM({cell}) = "", {gap}, {self._category(cell, j, list(names))})'

        def says(sign: str, words: tuple[str, ...]) -> str:
            tests = ", ".join(f'TRIM({cell}) = "{word}"' for word in words)
            return f'OR(LEFT(TRIM({cell})) = "{sign}", {tests})'

        coded = f"IF({cell} = {self.atom(_SCPI_NAN)}, {gap}, SIGN({cell}) * {beyond})"
        number = f"IF(ABS({cell}) < {self.atom(OVERLOAD)}, {cell}, {coded})"
        text = f"IF({says('>', _OVER)}, {beyond}, IF({says('<', _UNDER)}, -{beyond}, {gap}))"
        return f"IF(ISNUMBER({cell}), {number}, IF(ISTEXT({cell}), {text}, {gap}))"

    def _category(self, cell: str, j: int, categories: list[object]) -> str:
        """A text's index, forgiving case and spaces where that leaves no doubt, or -1. MATCH would obey wildcards."""
        names, index = self.texts(f"categories_{j + 1}", categories, heading(self.program.inputs[j])), "-1"
        for key in ('LOWER(SUBSTITUTE({}, " ", ""))', "{}"):
            same = f"EXACT({key.format(names)}, {key.format(cell)})"
            index = f"IF(SUMPRODUCT(1 * {same}) = 1, SUMPRODUCT({same} * COLUMN({names})) - 1, {index})"
        return index

    def _place(self, step: Variable, node: Operation | Element, unrolled: Unrolled) -> None:
        """A step gets a cell if several others read it, or if the formula would grow too long."""
        size = 1 + sum(self._inlined[each][1] for each in operands_of(node) if each in self._inlined)
        if isinstance(node, Element):
            node = replace(node, indices=tuple(map(self._whole, node.indices)))
        else:
            node = replace(node, operands=tuple(map(self._whole, node.operands)))
        if isinstance(node, Operation) and node.name == "stop":
            self._cells[step] = self._column("reason", self.text(node))
        elif unrolled.uses[step] == 1 and size < LARGEST_CELL:
            self._inlined[step] = node, size
        else:
            formula, stopped = self.text(node), unrolled.stopped[step]
            formula = f"IF({self.text(stopped)} > 0, 0, {formula})" if stopped else formula
            self._cells[step] = self._column(unrolled.labels.get(step, "step"), formula)

    def _whole(self, node: Node) -> Node:
        return self._inlined[node][0] if node in self._inlined else node

    def _result(self, node: Node) -> str:
        """An output as the user sees it: a class by its name, and nothing for none."""
        cell = self._column("result", self.text(self._whole(node)))
        if isinstance(node, float) or getattr(node, "type", None) is Type.REAL:
            return f'IF({cell} > {self.atom(BEYOND)}, "", {cell})'
        classes = self.texts("class_names", list(self.program.classes), "The classes, from class 0 on.")
        return f'IF({cell} < 0, "", INDEX({classes}, {cell} + 1))'

    def _column(self, label: str, formula: str) -> str:
        if (column := self._first + len(self.workings)) >= MOST_COLUMNS:
            raise CannotHold(f"it needs more than Excel's {MOST_COLUMNS:,} columns")
        self.workings.append((label, formula))
        return f"${xl_col_to_name(column)}#"

    def _row_of(self, table: Variable) -> int:
        if table not in self.places:
            if table.shape[-1] > MOST_COLUMNS:
                raise CannotHold(f"it needs more than Excel's {MOST_COLUMNS:,} columns")
            self.places[table] = self._next_row + 1
            self._next_row += math.prod(table.shape[:-1]) + 2
        return self.places[table]

    def _range(self, table: Variable) -> str:
        top = self._row_of(table)
        area = xl_range_abs(top, 0, top + math.prod(table.shape[:-1]) - 1, table.shape[-1] - 1)
        return f"{CONSTANTS}!{area}"

    def element(self, node: Element) -> str:
        table, (*outer, column) = node.array, node.indices
        if table == self.program.values:
            if isinstance(column, int):
                return self._readings[column]
            return f"INDEX({self._readings[0]}:{self._readings[-1]}, 1, {self.text(column)} + 1)"
        strides = [math.prod(table.shape[axis + 1 : -1]) for axis in range(len(outer))]
        row = sum(index * stride for index, stride in zip(outer, strides, strict=True) if isinstance(index, int))
        moving = [f"{self.text(i, 5)} * {n} + " for i, n in zip(outer, strides, strict=True) if not isinstance(i, int)]
        if isinstance(column, int) and not moving:
            return f"{CONSTANTS}!{xl_rowcol_to_cell(self._row_of(table) + row, column, True, True)}"
        place = column + 1 if isinstance(column, int) else f"{self.text(column, 4)} + 1"
        return f"INDEX({self._range(table)}, {''.join(moving).replace(' * 1 ', ' ')}{row + 1}, {place})"

    def operation(self, node: Operation) -> str:
        if node.name == "pick":
            if len(node.operands) > MOST_CHOICES + 1:
                raise CannotHold(f"it chooses among more than Excel's {MOST_CHOICES} values")
            return f"CHOOSE({self.text(node.operands[0], 4)} + 1, {', '.join(map(self.text, node.operands[1:]))})"
        if node.name == "stop" and node.operands[0] == 0:
            return f"IF(IFERROR({self.text(node.operands[1])}, TRUE), {self.text(node.operands[2])}, 0)"
        return super().operation(node)

    def function(self, name: str) -> str:
        return name.upper()

    def atom(self, node: float | Variable | Reason) -> str:
        if isinstance(node, Variable):
            return self._cells[node]
        if isinstance(node, bool):
            return str(node).upper()
        return (
            f"{node:d}"
            if isinstance(node, int)
            else repr(literals.finite(node, BEYOND, GAP)).upper().removesuffix(".0")
        )
